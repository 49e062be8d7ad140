"""The critical point near a given point, and its kind. Works on many points at once.

Nothing here depends on the units of f or x. Each point comes with a length, such as the way that a run has come,
beside which a distance counts as small. Callers silence NumPy's warnings.
"""

import math
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms, unit_diagonal
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.problem import HasVariables

_NEWTON_STEPS = 8
_MANY = 100
_CROWD = 1e-3
_NEGLIGIBLE_EIGENVALUE = 1e-11
_ROUNDING = 4e-15
_SLOWEST_RATIO = 0.98
"""Newton's steps shrink by (p − 2)/(p − 1) on |x|ᵖ, and not at all on eˣ, which has no critical point."""


class Nearby(NamedTuple):
    points: Floats
    found: Mask
    """Newton's method closes in on a zero of the gradient, rather than running off along a plateau."""
    rising: Mask
    """f surely curves up in some direction."""
    falling: Mask
    regular: Mask
    """The second-derivative test is conclusive in every direction."""


def askew(size: int) -> Floats:
    """A direction along no axis or diagonal, where a kink or a valley might lie."""
    return np.asarray(np.cos(np.arange(1.0, size + 1)))


def resolution(points: Floats, lengths: Floats) -> Floats:
    """For each coordinate, a distance that is negligible, and yet well clear of rounding."""
    return np.asarray(1e-13 * np.abs(points) + (1e-15 * norms(points) + 1e-11 * lengths + 1e-100)[:, None])


def _finite(numbers: Floats) -> Floats:
    return np.where(np.isfinite(numbers), numbers, 0.0)


def _eigh(matrices: Floats) -> tuple[Floats, Floats]:
    """As NumPy's, which takes several times as long over a map's many 2 × 2 matrices."""
    if matrices.shape[-1] != 2:
        return np.linalg.eigh(matrices)
    (a, b), (_, d) = matrices.T
    # One Jacobi rotation, by at most 45°, which keeps a small eigenvalue's digits.
    tangent = _finite(2 * b / (d - a + np.copysign(np.hypot(d - a, 2 * b), d - a)))
    cosine = 1 / np.sqrt(1 + tangent**2)
    sine, shift = tangent * cosine, tangent * b
    return np.array([a - shift, d + shift]).T, np.array([[cosine, -sine], [sine, cosine]]).T


def _significant(problem: HasVariables, eigenvalues: Floats) -> Mask:
    sizes, share = np.abs(eigenvalues), max(_NEGLIGIBLE_EIGENVALUE, _blur(problem) / 30)
    return np.asarray(sizes > share * sizes.max(axis=-1, keepdims=True))


def newton_steps(problem: HasVariables, points: Floats) -> Floats:
    """Newton's step from each point, or none where the gradient is only rounding."""
    return _newton(problem, points, None)[0]


def _newton(problem: HasVariables, points: Floats, longest: Floats | None) -> tuple[Floats, Mask]:
    """The steps, and whether there is any slope to speak of.

    With `longest`, principal directions that call for a longer step are left out, so that it goes across a valley
    and not along it.
    """
    hessians, gradients = _finite(problem.hessians(points)), problem.gradients(points)
    noise = _ROUNDING * np.einsum("mij,mj->mi", np.abs(hessians), np.abs(points))
    hessians, scales = unit_diagonal(hessians) if longest is None else (hessians, np.ones_like(points))
    eigenvalues, vectors = _eigh(hessians)
    parts = np.einsum("mij,mi->mj", vectors, scales * gradients) / eigenvalues
    slopes = ~(np.abs(gradients) <= noise).all(axis=1)
    is_kept = _significant(problem, eigenvalues) & slopes[:, None]
    if longest is not None:
        is_kept &= np.abs(parts) <= longest[:, None]
    return -scales * np.einsum("mij,mj->mi", vectors, np.where(is_kept, parts, 0.0)), slopes


def clustered(points: Floats, cell: float) -> tuple[Ints, Ints]:
    """Groups the points by the cells of a grid. Gives a point of each group, and each point's group."""
    # Shifted, so that a round point lies inside a cell and not on its corner.
    cells = np.floor((points - np.round(points[0] / cell) * cell) / cell + 0.3819660112501051)
    keys = sum(column * math.sqrt(2.1 + index) for index, column in enumerate(cells.T))
    # Neighbours on a map mostly end together, which leaves few to sort.
    firsts = np.flatnonzero(np.diff(keys, prepend=np.nan) != 0)
    _, leaders, groups = np.unique(np.take(keys, firsts), return_index=True, return_inverse=True)
    return firsts[leaders], np.repeat(groups, np.diff(firsts, append=len(points)))


def examine(problem: HasVariables, points: Floats, lengths: Floats) -> Nearby:
    """Where many points crowd around one regular critical point, it is examined once."""
    if isinstance(problem, GradientMapping):
        nearby = Nearby(points.copy(), *np.zeros((4, len(points)), dtype=bool))
        for face, which in problem.faces(points, lengths):
            for whole, part in zip(nearby, examine(face, points[which], lengths[which]), strict=True):
                whole[which] = part
        return nearby
    cell = _CROWD * float(np.median(lengths[:: 1 + len(lengths) // _MANY])) if len(points) >= _MANY else 0.0
    if not 0 < cell < math.inf:
        return _examined(problem, points, lengths)
    leaders, groups = clustered(points, cell)
    if len(leaders) > len(points) // 2:
        return _examined(problem, points, lengths)
    led = _examined(problem, points[leaders], lengths[leaders])
    nearby = Nearby._make(part.take(groups, axis=0) for part in led)
    if len(strays := np.flatnonzero(~_follow(problem, points, led, lengths[leaders], groups))):
        for whole, part in zip(nearby, _examined(problem, points[strays], lengths[strays]), strict=True):
            whole[strays] = part
    return nearby


def examine_across(problem: HasVariables, points: Floats, lengths: Floats) -> Nearby:
    """The nearest point of a valley of critical points, along which Newton's method itself would slide."""
    return _examined(problem, points, lengths, 0.02 * lengths)


def _follow(problem: HasVariables, points: Floats, led: Nearby, lengths: Floats, groups: Ints) -> Mask:
    """Whether the quadratic model at its group's critical point accounts for the gradient at each point."""
    if not (led.found & led.regular).any():
        return np.zeros(len(points), dtype=bool)
    hessians, scales = unit_diagonal(problem.hessians(led.points))
    sure = led.found & led.regular & (np.abs(np.linalg.det(hessians)) > 0)
    inverses = np.full_like(hessians, np.nan)
    inverses[sure] = np.linalg.inv(hessians[sure]) * scales[sure, :, None] * scales[sure, None, :]
    # Variables first, so that NumPy's inner loops run along the many points.
    offsets = points.T - led.points.T.take(groups, axis=1)
    gradients = np.ascontiguousarray(problem.gradients(points).T)
    misses = offsets - (inverses.transpose(1, 2, 0).take(groups, axis=2) * gradients).sum(axis=1)
    return np.asarray(norms(misses.T) <= 0.05 * norms(offsets.T) + norms(resolution(led.points, lengths)).take(groups))


def _blur(problem: HasVariables) -> float:
    """The share of a length below which Newton's steps follow only the gradient's rounding, and stop shrinking."""
    return min(max(100 * math.sqrt(problem.precision), 1e-12), 3e-4)


def _examined(problem: HasVariables, points: Floats, lengths: Floats, longest: Floats | None = None) -> Nearby:
    steps, slopes = _newton(problem, points, longest)
    points, before, first = points + steps, np.zeros_like(steps), norms(steps)
    enough = np.maximum(1e-6 * first, _blur(problem) * lengths)
    found, moving = np.isfinite(first) & (steps.any(axis=1) | ~slopes), np.flatnonzero(first > enough)
    for _ in range(_NEWTON_STEPS - 1):
        if not len(moving):
            break
        earlier = steps[moving]
        latest = _newton(problem, points[moving], None if longest is None else longest[moving])[0]
        before[moving], steps[moving] = earlier, latest
        points[moving] += latest
        # Where there is no root, the steps shrink for a while and then leap.
        found[moving] = norms(latest) <= np.maximum(norms(earlier), 1e-3 * first[moving])
        moving = moving[found[moving] & (norms(latest) > enough[moving])]
    if len(moving):
        # Towards a degenerate point the steps shrink by a steady ratio, so the rest of them can be summed.
        ratios = steps[moving] / before[moving]
        points[moving] += np.where((ratios > 0.1) & (ratios < _SLOWEST_RATIO), steps[moving] * ratios / (1 - ratios), 0)
        found[moving] = norms(steps[moving]) < _SLOWEST_RATIO * norms(before[moving])
    nearby = Nearby(points, found, *np.zeros((3, len(points)), dtype=bool))
    if len(kept := np.flatnonzero(found)):
        for whole, part in zip(nearby[1:], _classified(problem, points[kept], steps[kept], lengths[kept]), strict=True):
            whole[kept] = part
    return nearby


def _classified(problem: HasVariables, points: Floats, steps: Floats, lengths: Floats) -> tuple[Mask, Mask, Mask, Mask]:
    """The fields of `Nearby` after its points. A curvature counts only if it is much the same on both sides."""
    count, size = points.shape
    offsets = 3 * steps + resolution(points, lengths) * askew(size)
    probes = np.concatenate([points - offsets, points, points + offsets])
    raw = problem.hessians(probes).reshape(3, count, size, size)
    scales = unit_diagonal(np.abs(raw).max(axis=0))[1]
    balanced = np.clip(_finite(raw * scales[..., None] * scales[..., None, :]), -1e150, 1e150)
    curvatures = np.sort(_eigh(balanced)[0]) if size == 2 else np.linalg.eigvalsh(balanced)
    centre = curvatures[1]
    sure = _significant(problem, centre) & (np.abs(curvatures - centre) <= 0.5 * np.abs(centre)).all(axis=0)
    if problem.smooth and sure.all():
        return sure[:, 0], (centre > 0).any(axis=1), (centre < 0).any(axis=1), sure[:, 0]
    gradients = problem.gradients(probes).reshape(3, count, size)
    steepest = np.abs(_finite(raw)).sum(axis=0)
    if not problem.smooth:
        expected = np.einsum("mij,mj->mi", steepest, np.abs(offsets))
        sure &= (norms(gradients[2] - gradients[0]) <= 4 * norms(expected))[:, None]
    # What is left of the gradient must be the search's own error, and not a faint slope or a crease.
    errors = np.abs(steps) + _ROUNDING * (np.abs(points) + lengths[:, None])
    is_explained = (np.abs(gradients[1]) <= np.einsum("mij,mj->mi", steepest, errors)).all(axis=1)
    # At a pole the curvature explains any gradient, but there it peaks.
    sizes = np.abs(_finite(raw)).max(axis=(2, 3))
    is_regular = sure.all(axis=1)
    is_zero = is_regular | (is_explained & (sizes[1] <= 2 * np.maximum(sizes[0], sizes[2])))
    return is_zero, (sure & (centre > 0)).any(axis=1), (sure & (centre < 0)).any(axis=1), is_regular
