"""Critical points, found by Newton's method from many starts."""

from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.caching import cached_with_owner
from gdviz.optim.critical import examine, newton_steps
from gdviz.optim.outcomes import OUTCOMES, Outcome, kinds
from gdviz.optim.probing import headings, level_along, on_plateau, rise
from gdviz.problems.problem import HasVariables, Limits, is_cheap

MOST_VARIABLES = 12
_ITERATIONS = 16


class CriticalPoint(NamedTuple):
    point: Floats
    value: float
    kind: Outcome


def search(problem: HasVariables, starts: Floats, reach: Floats) -> list[CriticalPoint]:
    """Distinct critical points, lowest first. No step is longer than its start's `reach`."""
    with np.errstate(all="ignore"):
        points, moving = starts.copy(), np.arange(len(starts))
        for _ in range(_ITERATIONS):
            steps = newton_steps(problem, points[moving])
            lengths = norms(steps)
            points[moving] += steps * np.fmin(1, reach[moving] / lengths)[:, None]
            if not len(moving := moving[lengths > 1e-7 * reach[moving]]):
                break
        if not (usable := np.isfinite(problem.values(points))).any():
            return []
        nearby = examine(problem, points[usable], reach[usable])
        values, codes = problem.values(nearby.points), kinds(nearby)
        # Without a sure curvature, a zero gradient may be only a plateau that underflowed.
        curved = nearby.regular.copy()
        if len(flat := np.flatnonzero(nearby.found & ~curved)):
            places, lengths = nearby.points[flat], reach[usable][flat]
            is_level = level_along(problem, places, lengths).all(axis=1)
            curved[flat] = ~is_level & ~on_plateau(problem, places, lengths, 1)
        settled = (
            nearby.found & curved & np.isfinite(values) & (norms(nearby.points - points[usable]) < 0.05 * reach[usable])
        )
    kept: list[int] = []
    for index in sorted(np.flatnonzero(settled).tolist(), key=lambda index: values[index]):
        point = nearby.points[index]
        apart = (1e-5 if nearby.regular[index] else 0.05) * reach.min() + 1e-13 * norms(point)
        if not kept or norms(nearby.points[kept] - point).min() > apart:
            kept.append(index)
    return [
        CriticalPoint(_without_dust(nearby.points[i], reach.min()), float(values[i]), OUTCOMES[codes[i]]) for i in kept
    ]


def rises_around(problem: HasVariables, point: Floats, distance: float) -> tuple[Floats, Floats]:
    """Directions, and how much higher f is that far along each. It settles what second derivatives cannot."""
    directions = headings(len(point), 32)
    with np.errstate(all="ignore"):
        return directions, rise(problem, point, point + distance * directions)


def _without_dust(point: Floats, scale: float) -> Floats:
    return np.where(np.abs(point) < 1e-13 * scale, 0.0, point)


@cached_with_owner(4)
def within(problem: HasVariables, limits: Limits) -> list[CriticalPoint]:
    size = len(limits)
    if not 0 < size <= MOST_VARIABLES:
        return []
    if (optimum := problem.optimum) is not None:
        return [CriticalPoint(optimum, float(problem.values(optimum)), Outcome.MINIMUM)]
    low, high = np.array(limits).T
    if size <= 2 and is_cheap(problem):
        side = np.linspace(0.004, 0.995, 256 if size == 1 else 31)
        shares = np.stack(np.meshgrid(*[side] * size), axis=-1).reshape(-1, size)
    else:
        shares = np.random.default_rng(0).random((128 if is_cheap(problem) else 12, size))
    found = search(problem, low + shares * (high - low), np.full(len(shares), norms(high - low) / 4))
    return [each for each in found if ((low <= each.point) & (each.point <= high)).all()]
