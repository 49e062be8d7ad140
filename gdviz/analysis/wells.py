"""A formula's wells, wherever they lie and however wide they are. Callers silence NumPy's warnings."""

from typing import NamedTuple

import numpy as np

from gdviz.analysis.anchors import Anchors
from gdviz.arrays import Floats, Mask, norms
from gdviz.problems.problem import HasVariables

_SEEDS = 96
_ITERATIONS = 24
_MOST_EXAMINED = 32
_NEWTON_MULTIPLES = np.array([1, 2, 3, *4.0 ** np.array([-8, -6, -4, -3, -2, -1, -0.5, 1.5, 2.5, 4])])
_STRIDE_MULTIPLES = 4.0 ** np.arange(-3, 3)
_RUNGS_A_DECADE = 8
_BEND = 0.35
"""A wall has bent where the power by which it rises has changed by this much."""


class Wells(NamedTuple):
    """A row for each."""

    points: Floats
    values: Floats
    widths: Floats
    """Along each axis, how far f keeps the shape that it has at the bottom. NaN where it always does, as in a bowl."""
    resolutions: Floats
    """Along each axis, how far the rise of f is lost in rounding."""


def scattered_around(anchors: Anchors, tries: int) -> Floats:
    """Points at every distance from each anchor, as (distances, tries, variables)."""
    count, size = max(8, _SEEDS // len(anchors.places)), len(anchors.shortest)
    shares = np.linspace(-1, 1, count)[:, None]
    # Most lie within a few typed lengths.
    radii = 2 * anchors.shortest * (anchors.longest / anchors.shortest) ** ((shares + 1) / 2)
    radii = radii * 10 ** (shares + 5 * shares**5)
    offsets = np.random.default_rng(0).normal(size=(len(anchors.places), count, tries, size)) * radii[:, None]
    return np.asarray((anchors.places[:, None, None] + offsets).reshape(-1, tries, size))


def find_wells(problem: HasVariables, sign: int, anchors: Anchors) -> Wells:
    """Distinct local minima of sign·f, those nearest to an anchor first."""
    cloud = scattered_around(anchors, 16)
    seeds = cloud[np.arange(len(cloud)), np.isfinite(problem.values(cloud)).argmax(axis=1)]
    points, values = descended(problem, sign, np.concatenate([anchors.places, seeds]), anchors)
    distances = norms((points[:, None] - anchors.places) / anchors.longest).min(axis=1)
    # Of several that ended at one place, the lowest is the most exact.
    is_same = (np.abs(points[:, None] - points) <= 1e-2 * anchors.shortest + 1e-7 * np.abs(points)).all(axis=2)
    rank = np.argsort(np.argsort(values, kind="stable"))
    kept = np.flatnonzero(~(is_same & (rank < rank[:, None])).any(axis=1))
    kept = kept[np.argsort(distances[kept], kind="stable")[:_MOST_EXAMINED]]
    wells, is_well = _examined(problem, sign, points[kept], anchors)
    return Wells._make(part[is_well] for part in wells)


def descended(problem: HasVariables, sign: int, points: Floats, anchors: Anchors) -> tuple[Floats, Floats]:
    """Where descents come to rest, and sign·f there. Each step is the best of many lengths, so none has a scale."""
    values = sign * problem.values(points)
    strides, farthest = np.full(len(points), anchors.shortest.min()), 1e9 * norms(anchors.longest + anchors.places[-1])
    moving = np.flatnonzero(np.isfinite(values))
    for _ in range(_ITERATIONS):
        if not len(moving):
            break
        here = points[moving]
        gradients = np.nan_to_num(sign * problem.gradients(here))
        downhill = -gradients / np.abs(gradients).max(axis=1, keepdims=True) * strides[moving, None]
        newton = _downhill_newton(problem.hessians(here), gradients)
        steps = [_NEWTON_MULTIPLES[:, None, None] * newton, _STRIDE_MULTIPLES[:, None, None] * downhill]
        trials = here + np.concatenate([np.zeros_like(here)[None], *steps])
        heights = np.nan_to_num(sign * problem.values(trials), nan=np.inf, posinf=np.inf, neginf=-np.inf)
        best = heights.argmin(axis=0), np.arange(len(here))
        points[moving], values[moving], strides[moving] = trials[best], heights[best], norms(trials[best] - here)
        values[norms(points) > farthest] = np.nan
        moving = moving[(strides[moving] > 1e-9 * anchors.shortest.min()) & np.isfinite(values[moving])]
    has_rested = np.isfinite(values)
    has_rested[moving] = strides[moving] < 1e-6 * anchors.shortest.min()
    return points[has_rested], values[has_rested]


def _balanced(hessians: Floats) -> tuple[Floats, Floats]:
    hessians = np.where(np.isfinite(hessians), hessians, 0.0)
    diagonal = np.abs(np.einsum("mii->mi", hessians))
    scales = np.where(diagonal > 1e-300, diagonal, 1.0) ** -0.5
    return np.clip(hessians * scales[:, None] * scales[..., None], -1e150, 1e150), scales


def _downhill_newton(hessians: Floats, gradients: Floats) -> Floats:
    """Newton's step with every curvature taken as positive."""
    balanced, scales = _balanced(hessians)
    curvatures, vectors = np.linalg.eigh(balanced)
    pull = np.einsum("mij,mi->mj", vectors, scales * gradients) / np.maximum(np.abs(curvatures), 1e-10)
    return np.asarray(-scales * np.einsum("mij,mj->mi", vectors, pull))


def _examined(problem: HasVariables, sign: int, points: Floats, anchors: Anchors) -> tuple[Wells, Mask]:
    """Follows f away from each point, both ways along each axis. Arrays are (points, ways, axes, distances)."""
    size, values = points.shape[1], sign * problem.values(points)
    ways = np.array([np.eye(size), -np.eye(size)])[:, :, None]

    def rises(distances: Floats) -> Floats:
        probes = points[:, None, None, None] + ways * distances[..., None]
        return np.asarray(sign * problem.values(probes) - values[:, None, None, None])

    dust = (np.abs(points) + anchors.shortest)[:, None, :, None] * np.geomspace(1e-15, 1e-12, 6)
    noise = np.nan_to_num(np.abs(rises(dust))).max(axis=(1, 2, 3)) + np.spacing(np.abs(values))
    rungs = 10 ** np.arange(-5, 7 + np.log10((anchors.longest / anchors.shortest).max()), 1 / _RUNGS_A_DECADE)
    distances = anchors.shortest[:, None] * rungs
    rise = rises(distances)
    is_clear = ~(np.abs(rise) <= 1e4 * noise[:, None, None, None])
    first = is_clear.argmax(axis=-1)[..., None]
    is_wall = (np.take_along_axis(rise, first, -1)[..., 0] > 0) & is_clear.any(axis=-1)
    is_anchor = (points[:, None] == anchors.places).all(axis=2).any(axis=1)
    # Level ground is a valley if the formula names the place, and otherwise a plateau that underflowed.
    is_valley = ~is_clear.any(axis=(1, 3)) & is_anchor[:, None]
    is_well = (is_wall.all(axis=1) | is_valley).all(axis=1) & is_wall.any(axis=(1, 2))
    if size > 1 and problem.smooth and len(points):
        is_well &= np.linalg.eigvalsh(_balanced(sign * problem.hessians(points))[0])[:, 0] > -1e-3

    powers = np.diff(np.log10(rise), append=np.nan) * _RUNGS_A_DECADE
    has_bent = ~(np.abs(powers - np.take_along_axis(powers, first, -1)) < _BEND) & (np.arange(len(rungs)) >= first)
    # The last rung has no power, so a wall that never bends ends there.
    bends = has_bent.argmax(axis=-1)
    widths = np.where(is_wall & (bends < len(rungs) - 1), anchors.shortest * rungs[bends], np.nan)
    resolutions = anchors.shortest * rungs[first[..., 0].max(axis=1)]
    return Wells(points, values, np.fmin(widths[:, 0], widths[:, 1]), resolutions), is_well
