"""A view, a start and a penalty's weight that suit a constrained problem. Callers silence NumPy's warnings."""

import numpy as np

from gdviz.analysis.critical_points import MOST_VARIABLES, optima, within
from gdviz.arrays import Floats, Mask, norms
from gdviz.errors import InputError
from gdviz.optim.outcomes import Outcome
from gdviz.problems.constraints.feasible import FeasibleSet
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.stationarity import mapping_of
from gdviz.problems.problem import Limits

_VAST = 8.0
"""A set this many times wider than f's own view is shown only in part."""
_MOST_PROJECTED = 24


def _limits(low: Floats, high: Floats) -> Limits:
    return tuple(zip(low.tolist(), high.tolist(), strict=True))


def _extent(feasible: FeasibleSet, near: Floats, scale: float) -> Floats:
    """The least and the greatest of each coordinate in the set, or NaN where there is none."""
    size = len(near)
    if size > MOST_VARIABLES and not feasible.form:
        return np.full((2, size), np.nan)
    ways = np.array([-np.eye(size), np.eye(size)])
    far, farther = (np.einsum("wii->wi", feasible.project(near + reach * scale * ways)) for reach in (1e6, 3e7))
    return np.where(np.abs(farther - far) <= 0.02 * np.abs(far - near) + 1e-7 * scale, farther, np.nan)


def subject(problem: Constrained, sign: int, free: Limits | None) -> tuple[Floats, Floats, Floats]:
    """The centre and the half-widths of what is worth seeing, and the best point there, if any.

    That is the set if it is bounded, the optimum, and f's own optimum if it is near. `free` is f's own view.
    """
    feasible, goal = problem.feasible, Outcome.MINIMUM if sign > 0 else Outcome.MAXIMUM
    low, high = np.array(free).T if free else (feasible.known - 3, feasible.known + 3)
    wells = [each for each in within(problem.free, free) if each.kind in (goal, Outcome.STATIONARY)] if free else []
    centre = min(wells, key=lambda each: sign * each.value).point if wells else (low + high) / 2
    # A kink is a well too, though no search for a zero gradient finds it.
    has_well = bool(wells) or not problem.smooth
    half, near = (high - low) / 2, feasible.project(centre)
    extent = _extent(feasible, near, float(norms(half) + norms(near - centre)))
    widths, half = extent[1] - extent[0], np.maximum(half, 0.6 * np.abs(near - centre))
    is_whole = (widths > 1e-18 * half) & ((widths < 2 * _VAST * half) | (not has_well and np.isfinite(widths).all()))
    if is_whole.any():
        # Along an axis on which the set has no end, it is shown on the scale that it has along the others.
        half = np.where(
            is_whole, widths / 2, half if has_well else np.fmax(np.abs(near - centre), widths[is_whole].max() / 2)
        )
    middle = np.where(is_whole, extent.mean(axis=0), near)
    found = optima(mapping_of(problem, sign), _limits(middle - half, middle + half))
    best = [each.point for each in found[:1]]
    reach = np.fmax(half, np.abs(best[0] - middle)) if best else half
    shown = [near, *best, *np.where(is_whole, extent, near + np.outer([-0.6, 0.6], half))]
    shown += list(np.where(np.abs(extent - middle) <= 2 * reach, extent, near))
    if has_well and (np.abs(centre - middle) <= 4 * reach).all():
        shown.append(centre)
    least, most = np.min(shown, axis=0), np.max(shown, axis=0)
    return (least + most) / 2, 0.72 * (most - least), np.array(best).reshape(-1, len(near))


def _is_usable(problem: Constrained, points: Floats) -> Mask:
    return np.asarray(np.isfinite(problem.values(points) + norms(problem.gradients(points))))


def feasible_start(problem: Constrained, sign: int, limits: Limits, points: Floats, goals: Floats) -> Floats:
    """Of the points in order of preference, a feasible one that is well away from the goal and falls towards it."""
    feasible, spans = problem.feasible, np.ptp(limits, axis=1)
    is_inside = feasible.contains(points)
    points = np.concatenate(
        [points[is_inside][: 4 * _MOST_PROJECTED], feasible.project(points[~is_inside][:_MOST_PROJECTED])]
    )
    if not _is_usable(problem, points).any():
        # Projections land on the boundary, where f may have no value, as an entropy has none on a simplex's.
        points = feasible.project((points + points.mean(axis=0)) / 2)
    slopes = norms(mapping_of(problem, sign).gradients(points))
    if not (usable := _is_usable(problem, points)).any():
        raise InputError(
            f"{problem.name} has no real value at any feasible point tried. Give a start where it has one."
        )
    is_steep = slopes > 0.1 * np.quantile(slopes[usable], 0.8)
    merits = 1.0 + 2 * is_steep + 2 * ~feasible.active(points).any(axis=1)
    if len(goals):
        distances = norms((points - goals[0]) / spans)
        heights = sign * problem.values(points + np.linspace(0, 1, 9)[:, None, None] * (goals[0] - points))
        is_apart = distances >= 0.55 * distances[usable].max()
        # A run that heads straight for the goal never slides along the boundary.
        pulls, ways = -sign * problem.gradients(points), goals[0] - points
        is_askew = (pulls * ways).sum(axis=1) < 0.99 * norms(pulls) * norms(ways)
        merits += 4 * is_apart + 3 * (np.diff(heights, axis=0) <= 0).all(axis=0) + 0.5 * is_askew
    # Without the projection's rounding.
    start = points[np.argmax(usable * merits)]
    return np.array(
        [0.0 if abs(x) < 1e-14 * span else float(f"{x:.14g}") for x, span in zip(start, spans, strict=True)]
    )


def _typical(values: Floats) -> np.floating:
    return np.float64(np.nan) if np.isnan(values).all() else np.nanmedian(values)


def weight_for(problem: Constrained, sign: int, kind: str, limits: Limits) -> float:
    """The μ that leaves a run's end off the boundary by a hundredth of the view, where that can just be seen."""
    feasible, (low, high) = problem.feasible, np.array(limits).T
    samples = low + np.random.default_rng(0).random((_MOST_PROJECTED // 2, len(low))) * (high - low)
    gap, found = 0.01 * float((high - low).min()), optima(mapping_of(problem, sign), limits)
    points, ease = feasible.project(samples), 0.3
    if found and (pushes := mapping_of(problem, sign).pushes(found[0].point)).any():
        points, ease = found[0].point[None], 1.0
        steepness = norms(feasible.pieces.at(points).normals)[:, pushes != 0].max()
    else:
        steepness = _typical(norms(feasible.pieces.at(samples).normals).max(axis=1))
    slope = ease * _typical(norms(problem.gradients(points)))
    weight = float(slope / (gap * steepness**2) if kind == "penalty" else slope * gap)
    return float(f"{weight:.0e}") if 0 < weight < np.inf else 1.0
