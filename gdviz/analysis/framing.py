"""A sensible range and start for a formula that comes with neither."""

import math

import numpy as np

from gdviz.analysis.landmarks import MOST_VARIABLES, search
from gdviz.arrays import Floats, norms
from gdviz.caching import cached_with_owner
from gdviz.errors import InputError
from gdviz.optim.outcomes import Outcome
from gdviz.problems.problem import Framing, Limits, Problem

_SCALES = np.array([1.0, 3, 10, 100, 1e3])
_USUAL_HALF_WIDTH = 3.0


@cached_with_owner(1)
def frame(problem: Problem) -> Framing:
    if own := problem.framing():
        return own
    with np.errstate(all="ignore"):
        limits = _trimmed_to_domain(problem, _around(_interesting_points(problem)))
        return Framing(_start(problem, limits), limits)


def including(limits: Limits, points: Floats, margin: float = 0.1) -> Limits:
    """Widens the limits where a point falls outside."""
    low, high = np.array(limits).T
    least, most = points.min(axis=0), points.max(axis=0)
    pad = margin * (np.maximum(high, most) - np.minimum(low, least))
    return as_limits(np.where(least <= low, least - pad, low), np.where(most >= high, most + pad, high))


def as_limits(low: Floats, high: Floats) -> Limits:
    return tuple(zip(low.tolist(), high.tolist(), strict=True))


def random_start(problem: Problem, limits: Limits, seed: int) -> tuple[float, ...]:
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


def _samples(size: int, count: int) -> tuple[Floats, Floats]:
    scales = np.repeat(_SCALES, count)
    return np.random.default_rng(0).uniform(-1, 1, (len(scales), size)) * scales[:, None], scales


def _interesting_points(problem: Problem) -> Floats:
    size = len(problem.variables)
    starts, scales = _samples(size, 16)
    found = search(problem, starts, np.where(scales < 1e3, 2 * scales, np.inf)) if size <= MOST_VARIABLES else []
    sure = [each.point for each in found if each.kind != Outcome.STATIONARY]
    points = np.array(sure or sorted((each.point for each in found), key=norms)[:1]).reshape(-1, size)
    if len(points):
        distances = norms(points)
        return np.asarray(points[distances <= max(5, 2 * distances.min())])
    return _lowest_by_sampling(problem)[None] if not problem.smooth and size <= MOST_VARIABLES else np.zeros((1, size))


def _lowest_by_sampling(problem: Problem) -> Floats:
    """Newton's method cannot find the tip of |x − 50|."""
    cloud = _samples(len(problem.variables), 60)[0]
    cloud, best = cloud[np.argsort(norms(cloud))], np.zeros(len(problem.variables))
    for shrink in (1, 1, 0.3, 0.1):
        candidates = np.concatenate([best[None], best + shrink * cloud])
        best = candidates[np.argmin(np.nan_to_num(problem.values(candidates), nan=np.inf))]
    return np.where(np.abs(best) < _SCALES[-1] / 2, best, 0.0)


def _around(points: Floats) -> Limits:
    centre, spread = (points.max(axis=0) + points.min(axis=0)) / 2, np.ptp(points, axis=0) / 2
    half = np.maximum(np.maximum(1.4 * spread, 0.6 * np.abs(centre)), _USUAL_HALF_WIDTH)
    half = np.where(half * 5 > half.max(), half.max(), half)
    unit = 10 ** np.floor(np.log10(half / 2))
    centre, half = np.round(centre / unit) * unit, np.ceil(half / unit) * unit
    return as_limits(centre - half, centre + half)


def _trimmed_to_domain(problem: Problem, limits: Limits) -> Limits:
    low, high = np.array(limits).T
    shares = np.random.default_rng(0).random((600, len(low)))
    points = low + shares * (high - low)
    defined = np.isfinite(problem.values(points))
    if defined.mean() > 0.7:
        return limits
    if defined.sum() < 3:
        points = _samples(len(low), 400)[0]
        points = np.concatenate([points / 30, points, np.abs(points)])
        points = points[np.isfinite(problem.values(points))]
        if not len(points):
            return limits
        points = points[norms(points) <= 3 * norms(points).min() + 1]
    else:
        points = points[defined]
    span = np.where(np.ptp(points, axis=0) > 0, np.ptp(points, axis=0), 1.0)
    return as_limits(
        snapped(points.min(axis=0) - 0.1 * span, span, 20), snapped(points.max(axis=0) + 0.1 * span, span, 20)
    )


def _start(problem: Problem, limits: Limits) -> tuple[float, ...]:
    """A round point, well out from the middle, where the ground slopes."""
    low, high = np.array(limits).T
    favourite = np.resize([-0.7, 0.6] if len(low) > 1 else [0.7], len(low))
    shares = [favourite * scale * sign for scale in (1, 0.7, 0.45, 0.25) for sign in (1, -1)]
    shares = [*shares, *np.random.default_rng(0).uniform(-0.9, 0.9, (300, len(low)))]
    points = snapped((low + high) / 2 + np.array(shares) * (high - low) / 2, high - low, 20)
    values, slopes = problem.values(points), norms(problem.gradients(points))
    usable = np.isfinite(values) & np.isfinite(slopes)
    if not usable.any():
        raise InputError(f"{problem.name} has no real value at any point tried. Give a start where it has one.")
    is_steep = slopes >= 0.04 * np.quantile(slopes[usable], 0.9)
    is_high = values >= np.quantile(values[usable], 0.15)
    return tuple(points[np.argmax(usable * (1 + 2 * is_steep + is_high))].tolist())


def check_limits(limits: Limits) -> None:
    for low, high in limits:
        if not (math.isfinite(low) and max(abs(low), abs(high)) <= 1e100):
            raise InputError("A range must lie within ±1e100.")
        if not high - low >= max(1e-100, 1e-13 * abs(low)):
            raise InputError(f"The range {low:g}:{high:g} is empty or too narrow. Write it as LOW:HIGH.")
