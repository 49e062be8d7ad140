"""The critical point near a given point, and its kind. Works on many points at once."""

import math
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.problems.problem import Problem

_NEWTON_STEPS = 8
_MANY = 100
_CROWD = 1e-3
_NEGLIGIBLE_EIGENVALUE = 1e-11


class Nearby(NamedTuple):
    points: Floats
    found: Mask
    """Newton's method closes in on a point, rather than running off along a plateau."""
    rising: Mask
    """f surely curves up in some direction."""
    falling: Mask
    regular: Mask
    """The second-derivative test is conclusive in every direction."""


def _balanced(hessians: Floats) -> tuple[Floats, Floats]:
    """Hessians with a unit diagonal, and the scales used. This keeps the eigenvalues' signs and
    makes them independent of the variables' units."""
    hessians = np.where(np.isfinite(hessians), hessians, 0.0)
    diagonal = np.abs(np.einsum("...ii->...i", hessians))
    scales = 1 / np.sqrt(np.where(diagonal > 1e-300, diagonal, 1.0))
    return np.clip(hessians * scales[..., None] * scales[..., None, :], -1e150, 1e150), scales


def _significant(eigenvalues: Floats) -> Mask:
    sizes = np.abs(eigenvalues)
    return np.asarray(sizes > _NEGLIGIBLE_EIGENVALUE * sizes.max(axis=-1, keepdims=True))


def newton_steps(problem: Problem, points: Floats) -> tuple[Floats, Mask]:
    """Newton's step from each point, and whether it accounts for the whole gradient."""
    hessians, scales = _balanced(problem.hessians(points))
    eigenvalues, vectors = np.linalg.eigh(hessians)
    pull = np.einsum("mij,mi->mj", vectors, scales * problem.gradients(points))
    curved = _significant(eigenvalues)
    steps = -scales * np.einsum("mij,mj->mi", vectors, np.where(curved, pull / eigenvalues, 0.0))
    return steps, np.abs(np.where(curved, 0.0, pull)).max(axis=1) <= 1e-6 * np.abs(pull).max(axis=1)


def clustered(points: Floats, cell: float) -> tuple[Ints, Ints]:
    """Groups the points by the cells of a grid. Gives a point of each group, and each point's group."""
    # Shifted, so that a round point lies inside a cell and not on its corner.
    cells = np.floor(points / cell + 0.3819660112501051)
    keys = sum(column * math.sqrt(2.1 + index) for index, column in enumerate(cells.T))
    # Neighbours on a map mostly end together, which leaves few to sort.
    firsts = np.flatnonzero(np.diff(keys, prepend=np.nan) != 0)
    _, leaders, groups = np.unique(np.take(keys, firsts), return_index=True, return_inverse=True)
    return firsts[leaders], np.repeat(groups, np.diff(firsts, append=len(points)))


def examine(problem: Problem, points: Floats) -> Nearby:
    """Where many points crowd around one regular critical point, it is examined once."""
    if len(points) < _MANY:
        return _examined(problem, points)
    leaders, groups = clustered(points, _CROWD)
    if len(leaders) > len(points) // 2:
        return _examined(problem, points)
    led = _examined(problem, points[leaders])
    nearby = Nearby._make(part.take(groups, axis=0) for part in led)
    if len(strays := np.flatnonzero(~_follow(problem, points, led, groups))):
        for whole, part in zip(nearby, _examined(problem, points[strays]), strict=True):
            whole[strays] = part
    return nearby


def _follow(problem: Problem, points: Floats, led: Nearby, groups: Ints) -> Mask:
    """Whether the quadratic model at its group's critical point accounts for the gradient at each point."""
    hessians, scales = _balanced(problem.hessians(led.points))
    sure = led.found & led.regular & (np.abs(np.linalg.det(hessians)) > 0)
    inverses = np.full_like(hessians, np.nan)
    inverses[sure] = np.linalg.inv(hessians[sure]) * scales[sure, :, None] * scales[sure, None, :]
    # Variables first, so that NumPy's inner loops run along the many points.
    offsets = points.T - led.points.T.take(groups, axis=1)
    gradients = np.ascontiguousarray(problem.gradients(points).T)
    misses = offsets - (inverses.transpose(1, 2, 0).take(groups, axis=2) * gradients).sum(axis=1)
    return np.asarray(norms(misses.T) <= 0.05 * norms(offsets.T) + _resolution(led.points).take(groups))


def _resolution(points: Floats) -> Floats:
    return 1e-9 + 1e-14 * norms(points)


def _examined(problem: Problem, points: Floats) -> Nearby:
    steps, found = newton_steps(problem, points)
    first_lengths, points = norms(steps), points + steps
    # Rounding in an ill-conditioned Hessian keeps the steps from ever reaching the resolution.
    resolution, noise = _resolution(points), 1e-10 * norms(points)
    for _ in range(_NEWTON_STEPS - 1):
        moving = np.flatnonzero(norms(steps) > resolution)
        if not len(moving):
            break
        earlier, steps[moving] = norms(steps[moving]), newton_steps(problem, points[moving])[0]
        # Where there is no root, the steps shrink for a while and then leap.
        found[moving] &= norms(steps[moving]) <= np.maximum(earlier, 1e-3 * first_lengths[moving]) + noise[moving]
        points[moving] += steps[moving]
    found &= norms(steps) <= np.maximum(resolution + noise, 0.7 * first_lengths)
    # Along no axis or diagonal, so that no special direction hides a kink.
    askew = np.cos(np.arange(1, points.shape[1] + 1))
    return _classified(problem, points, found, 3 * steps + resolution[:, None] * askew)


def _classified(problem: Problem, points: Floats, found: Mask, offsets: Floats) -> Nearby:
    """A curvature counts only if it is much the same at the point and on both sides of it."""
    count, size = points.shape
    probes = np.concatenate([points - offsets, points, points + offsets])
    raw = problem.hessians(probes).reshape(3, count, size, size)
    scales = _balanced(np.abs(raw).max(axis=0))[1]
    balanced = np.clip(np.nan_to_num(raw * scales[..., None] * scales[..., None, :]), -1e150, 1e150)
    curvatures = np.linalg.eigvalsh(balanced)
    centre = curvatures[1]
    sure = _significant(centre) & (np.abs(curvatures - centre) <= 0.5 * np.abs(centre)).all(axis=0)
    gradients = problem.gradients(probes).reshape(3, count, size)
    expected = np.einsum("smij,mj->mi", np.abs(raw), np.abs(offsets))
    has_no_kink = norms(gradients[2] - gradients[0]) <= 4 * norms(expected)
    sure &= has_no_kink[:, None]
    return Nearby(points, found, (sure & (centre > 0)).any(axis=1), (sure & (centre < 0)).any(axis=1), sure.all(axis=1))
