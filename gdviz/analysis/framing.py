"""A range and a start for a formula that comes with neither, on the formula's own scales."""

import math

import numpy as np

from gdviz.analysis.anchors import Anchors, anchors_of
from gdviz.analysis.constrained_framing import feasible_start, subject
from gdviz.analysis.critical_points import MOST_VARIABLES, search
from gdviz.analysis.scouting import scouted
from gdviz.analysis.wells import Wells, find_wells, scattered_around
from gdviz.arrays import Floats, Mask, norms
from gdviz.caching import cached_with_owner
from gdviz.errors import InputError
from gdviz.optim.outcomes import Outcome
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.problem import Framing, HasVariables, Limits

_LENGTHS_SHOWN = 3.0
"""Typed lengths on each side of the centre, where f has no width of its own."""
_WIDTHS_SHOWN = 4.0
_FEW = 8
"""More wells than this are ripples or a valley, of which a view shows only some."""
_SQUARED = 5
"""Sides that differ by less than this factor are made equal."""
_ROUND_HALVES = np.array([1, 1.5, 2, 3, 4, 5, 6, 8, 10])


def frame(problem: HasVariables, maximize: bool = False) -> Framing:
    return _frame(problem, -1 if maximize else 1)


@cached_with_owner(2)
def _frame(problem: HasVariables, sign: int) -> Framing:
    if own := problem.defaults.framing:
        return own
    with np.errstate(all="ignore"):
        if isinstance(problem, Constrained):
            return _constrained_frame(problem, sign)
        if start := problem.defaults.start:
            return Framing(start, including(_round_limits(*scouted(problem, sign, start)), np.array([start])))
        anchors = anchors_of(problem)
        centre, half, goals = _subject(problem, sign, anchors)
        limits = _trimmed_to_domain(problem, _round_limits(centre, half), anchors)
        return Framing(_start(problem, sign, limits, goals), limits)


def _constrained_frame(problem: Constrained, sign: int) -> Framing:
    try:
        free = _frame(problem.free, sign).limits
    except InputError:
        free = None
    centre, half, goals = subject(problem, sign, free)
    limits = _round_limits(centre, half, 0.3)
    limits = including(limits, goals) if len(goals) else limits
    return Framing(tuple(feasible_start(problem, sign, limits, _round_points(limits), goals).tolist()), limits)


def including(limits: Limits, points: Floats, margin: float = 0.1) -> Limits:
    """Widens the limits where a point falls outside."""
    low, high = np.array(limits).T
    least, most = points.min(axis=0), points.max(axis=0)
    pad = margin * (np.maximum(high, most) - np.minimum(low, least))
    return as_limits(np.where(least <= low, least - pad, low), np.where(most >= high, most + pad, high))


def as_limits(low: Floats, high: Floats) -> Limits:
    return tuple(zip(low.tolist(), high.tolist(), strict=True))


def random_start(problem: HasVariables, limits: Limits, seed: int) -> tuple[float, ...]:
    low, high = np.array(limits).T
    points = snapped(low + np.random.default_rng(seed).uniform(0.05, 0.95, (500, len(low))) * (high - low), high - low)
    with np.errstate(all="ignore"):
        for point in points:
            if np.isfinite(problem.values(point) + problem.gradients(point).sum()):
                return tuple(point.tolist())
    raise InputError(f"{problem.name} is not defined at any random point of the view. Give a start or a range.")


def snapped(points: Floats, spans: Floats, fineness: float = 300) -> Floats:
    """Rounded to as few decimals as tell apart `fineness` places across each span."""
    decimals = np.ceil(-np.log10(np.maximum(spans, 1e-290) / fineness))
    return np.asarray(np.where(decimals > 0, np.round(points * 10**decimals) / 10**decimals, np.round(points)) + 0.0)


def _subject(problem: HasVariables, sign: int, anchors: Anchors) -> tuple[Floats, Floats, Floats]:
    """The centre and the half-widths of what is worth seeing, and the wells there that a run can reach."""
    centre, half, no_goals = anchors.places[-1], _LENGTHS_SHOWN * anchors.longest, anchors.places[:0]
    if len(centre) > MOST_VARIABLES:
        return centre, half, no_goals
    if len((wells := find_wells(problem, sign, anchors)).points):
        return *_around(problem, wells, anchors), wells.points
    if len((peaks := find_wells(problem, -sign, anchors)).points):
        return *_around(problem, peaks, anchors), no_goals
    seeds = scattered_around(anchors, 1)[::2, 0]
    found = search(problem, seeds, norms(seeds - centre) + norms(half))
    saddles = [each.point for each in found if each.kind == Outcome.SADDLE]
    return min(saddles, key=lambda point: float(norms(point - centre)), default=centre), half, no_goals


def _around(problem: HasVariables, wells: Wells, anchors: Anchors) -> tuple[Floats, Floats]:
    # Of the wells nearest to each anchor, the deepest. The deepest of all may be the last of endless ripples.
    nearest = norms((anchors.places[:, None] - wells.points) / anchors.longest).argmin(axis=1)
    depths = wells.values[nearest]
    anchor = int(np.argmax(depths <= depths.min() + 1e-9 * abs(depths.min())))
    point, _, widths, resolutions = (part[nearest[anchor]] for part in wells)
    half = np.maximum(_half_widths(problem, point, widths, anchors), 10 * resolutions)
    if len(wells.points) > _FEW:
        half = np.maximum(1.2 * half, _LENGTHS_SHOWN * anchors.longest)
        place = anchors.places[anchor]
        return (place if (np.abs(place - point) <= 0.6 * half).all() else point), half
    # Other wells are shown too, unless that would shrink this one to a dot.
    points = wells.points[(np.abs(wells.points - point) <= 8 * half).all(axis=1)]
    spread = np.ptp(points, axis=0) / 2
    return points.min(axis=0) + spread, np.maximum(half, 1.2 * spread + 0.4 * half)


def _half_widths(problem: HasVariables, point: Floats, widths: Floats, anchors: Anchors) -> Floats:
    typed, is_known = _LENGTHS_SHOWN * anchors.longest, np.isfinite(widths)
    if not is_known.any():
        return typed
    half = _WIDTHS_SHOWN * widths
    if not is_known.all():
        # An axis with no width of its own gets that over which f rises as it does along the others.
        axes, rungs = np.eye(len(point)), np.geomspace(1e-6, 1e6, 97)
        bottom = problem.values(point)
        level = np.nanmax(np.abs(problem.values(point + axes * np.nan_to_num(widths) / 2) - bottom))
        is_above = np.abs(problem.values(point + rungs[:, None, None] * axes * typed) - bottom) >= level
        matched = np.where(is_above.any(axis=0), 2 * _WIDTHS_SHOWN * typed * rungs[is_above.argmax(axis=0)], typed)
        # Equal sides, where they will do, keep a ravine looking like one.
        widest = np.nanmax(half)
        half = np.where(
            is_known, half, np.where((matched < _SQUARED * widest) & (widest < _SQUARED * matched), widest, matched)
        )
    # The next kink may lie at any distance, and says little of the whole.
    return half if problem.smooth else np.maximum(half, _LENGTHS_SHOWN * anchors.shortest)


def _round_limits(centre: Floats, half: Floats, rounding: float = 1.0) -> Limits:
    half = np.maximum(half, 1e-9 * np.abs(centre))
    half = np.where(half * _SQUARED > half.max(), half.max(), half)
    decade = 10 ** np.floor(np.log10(half))
    half = decade * _ROUND_HALVES[np.abs(np.log((half / decade)[:, None] / _ROUND_HALVES)).argmin(axis=1)]
    centre = _rounded(np.where(np.abs(centre) < 0.15 * rounding * half, 0.0, centre), rounding * half / 3)
    return as_limits(_rounded(centre - half, half / 10), _rounded(centre + half, half / 10))


def _rounded(points: Floats, steps: Floats) -> Floats:
    """To the power of ten at or below each of `steps`."""
    decimals = -np.floor(np.log10(steps) + 1e-9)
    power = 10 ** np.abs(decimals)
    return np.asarray(np.where(decimals > 0, np.round(points * power) / power, np.round(points / power) * power) + 0.0)


def _trimmed_to_domain(problem: HasVariables, limits: Limits, anchors: Anchors) -> Limits:
    low, high = np.array(limits).T
    points = low + np.random.default_rng(0).random((3000, len(low))) * (high - low)
    defined = np.isfinite(problem.values(points))
    if defined.mean() > 0.8:
        return limits
    if defined.sum() < 3:
        centre = (low + high) / 2
        points = scattered_around(anchors, 32).reshape(-1, len(low))
        points = np.concatenate([points, np.abs(points)])
        points = points[np.isfinite(problem.values(points))]
        if not len(points):
            return limits
        distances = norms(points - centre)
        points = points[distances <= 3 * distances.min() + norms(high - low)]
    else:
        points = points[defined]
    span = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), high - low)
    span = np.maximum(span, 1e-9 * np.abs(points).max(axis=0))
    low, high = points.min(axis=0) - 0.12 * span, points.max(axis=0) + 0.12 * span
    return as_limits(_rounded(low, span / 10), _rounded(high, span / 10))


def _round_points(limits: Limits) -> Floats:
    """Candidates for a start, in order of preference."""
    low, high = np.array(limits).T
    favourite = np.resize([-0.7, 0.6] if len(low) > 1 else [0.7], len(low))
    shares = [favourite * scale * side for scale in (1, 0.7, 0.45, 0.25) for side in (1, -1)]
    shares = [*shares, *np.random.default_rng(0).uniform(-0.9, 0.9, (200, len(low)))]
    return _rounded((low + high) / 2 + np.array(shares) * (high - low) / 2, (high - low) / 20)


def _start(problem: HasVariables, sign: int, limits: Limits, goals: Floats) -> tuple[float, ...]:
    """A round point, well out from the middle, on ground that slopes to a well if there is one."""
    (low, high), points = np.array(limits).T, _round_points(limits)
    values, slopes = sign * problem.values(points), norms(problem.gradients(points) * (high - low))
    usable = np.isfinite(values) & np.isfinite(slopes)
    if not usable.any() and (np.isfinite(values) & np.isinf(slopes)).any():
        raise InputError(
            f"The slope is too large to square in floating point. Divide {problem.name} by a large constant."
        )
    if not usable.any():
        raise InputError(f"{problem.name} has no real value at any point tried. Give a start where it has one.")
    is_steep = slopes >= 0.04 * np.quantile(slopes[usable], 0.9)
    is_high = values >= np.quantile(values[usable], 0.15)
    merits = 1 + 2 * (is_steep & (slopes > 0)) + is_high
    if len(goals := goals[((low < goals) & (goals < high)).all(axis=1)]):
        ends = goals[norms((points[:, None] - goals) / (high - low)).argmin(axis=1)]
        is_apart = norms((points - ends) / (high - low)) > 0.08
        merits += 4 * (is_apart & (slopes > 0) & _leads_down(problem, sign, points, ends))
        if values[usable].min() < (sign * problem.values(goals)).min():
            merits += 8 * _stays_in_view(problem, sign, points, low, high)
    return tuple(points[np.argmax(usable * merits)].tolist())


def _leads_down(problem: HasVariables, sign: int, starts: Floats, ends: Floats) -> Mask:
    """Whether f falls all the way, and from neither a plateau nor a cliff, where no one rate would do."""
    heights = sign * problem.values(starts + np.linspace(0, 1, 13)[:, None, None] * (ends - starts))
    drops = -np.diff(heights, axis=0)
    return np.asarray((drops >= 0).all(axis=0) & (drops[0] > 0.2 * drops.max(axis=0)) & (drops[0] < 6 * drops[5]))


def _stays_in_view(problem: HasVariables, sign: int, points: Floats, low: Floats, high: Floats) -> Mask:
    """Whether the way of steepest descent does, which it may not even where a straight one leads down to a well."""
    for _ in range(40):
        gradients = sign * problem.gradients(points)
        points = points - np.nan_to_num(0.03 * gradients / norms(gradients / (high - low))[:, None])
    return np.asarray(((low < points) & (points < high)).all(axis=1))


def check_limits(limits: Limits) -> None:
    for low, high in limits:
        if not (math.isfinite(low) and max(abs(low), abs(high)) <= 1e100):
            raise InputError("A range must lie within ±1e100.")
        if not high - low >= max(1e-100, 1e-13 * abs(low)):
            raise InputError(f"The range {low:g}:{high:g} is empty or too narrow. Write it as LOW:HIGH.")
