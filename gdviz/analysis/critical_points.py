"""Critical points, found by Newton's method from many starts."""

from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.caching import cached_with_owner
from gdviz.optim.critical import Nearby, examine, newton_steps
from gdviz.optim.outcomes import OUTCOMES, Outcome, kinds
from gdviz.optim.probing import headings, level_along, on_plateau, rise
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.projection import minimized
from gdviz.problems.constraints.stationarity import GradientMapping, mapping_of
from gdviz.problems.problem import HasVariables, Limits, is_cheap

MOST_VARIABLES = 12
_ITERATIONS = 16


class CriticalPoint(NamedTuple):
    point: Floats
    value: float
    kind: Outcome


def search(problem: HasVariables, starts: Floats, reach: Floats) -> list[CriticalPoint]:
    """Distinct critical points, lowest first. No step is longer than its start's `reach`."""
    if isinstance(problem, GradientMapping):
        return _kkt_points(problem, starts, reach)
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
    return _distinct(nearby, values, codes, settled, reach)


def _distinct(nearby: Nearby, values: Floats, codes: Ints, settled: Mask, reach: Floats) -> list[CriticalPoint]:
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
    if isinstance(problem, GradientMapping):
        return optima(problem, limits) if problem.feasible else within(problem.problem, limits)
    if isinstance(problem, Constrained):
        return _within_constraints(problem, limits)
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


def _kkt_points(problem: GradientMapping, points: Floats, reach: Floats) -> list[CriticalPoint]:
    """Those next to the points, which must already lie on their faces."""
    with np.errstate(all="ignore"):
        nearby = examine(problem, points, reach)
        values = problem.values(nearby.points)
        settled = nearby.found & np.isfinite(values) & (norms(nearby.points - points) < 0.05 * reach)
    return _distinct(nearby, values, kinds(nearby), settled, reach)


@cached_with_owner(4)
def optima(problem: GradientMapping, limits: Limits) -> list[CriticalPoint]:
    """The constrained optima to which SLSQP leads from across the limits, the best first. They may lie beyond."""
    feasible, sign, whole = problem.feasible, problem.sign, problem.problem
    assert feasible
    low, high = np.array(limits).T
    reach, shares = float(norms(high - low)), np.random.default_rng(0).random((8 if len(low) <= 4 else 3, len(low)))

    def objective(point: Floats) -> tuple[float, Floats]:
        leaves = whole.layout.split(point)
        return sign * whole.value(leaves), sign * whole.layout.join(whole.gradient(leaves))

    with np.errstate(all="ignore"):
        seeds = feasible.project(low + shares * (high - low))
        # Halfway to their middle, since f often has no slope on the boundary, as x·log(x) has none at 0.
        seeds = np.where(np.isfinite(norms(whole.gradients(seeds)))[:, None], seeds, (seeds + seeds.mean(axis=0)) / 2)
        ends = np.array([minimized(feasible.pieces, objective, seed, reach / 4) for seed in seeds])
        ends = ends[norms(ends - seeds) < 1e6 * reach]
        if not len(ends):
            return []
        # SLSQP ends a hair inside the constraints that bind, and a short step puts it on them.
        slopes = whole.gradients(ends)
        ends = feasible.project(ends - np.nan_to_num(sign * 1e-6 * reach * slopes / norms(slopes)[:, None]))
    wrong = (Outcome.SADDLE, Outcome.MAXIMUM if sign > 0 else Outcome.MINIMUM)
    return [each for each in _kkt_points(problem, ends, np.full(len(ends), reach))[::sign] if each.kind not in wrong]


def _within_constraints(problem: Constrained, limits: Limits) -> list[CriticalPoint]:
    low, high = np.array(limits).T
    with np.errstate(all="ignore"):
        free = [each for each in within(problem.free, limits) if problem.feasible.contains(each.point)]
        found = [each for sign in (1, -1) for each in optima(mapping_of(problem, sign), limits)]
    apart = 1e-4 * norms(high - low)
    held = [each for each in found if all(norms(each.point - other.point) > apart for other in free)]
    shown = [each for each in free + held if ((low <= each.point) & (each.point <= high)).all()]
    return sorted(shown, key=lambda each: each.value)
