"""A problem as its constraints and L1 terms make it look to a verdict. Callers silence NumPy's warnings.

Its gradient is the gradient mapping, which is zero exactly where the KKT conditions hold. On one face, where the same
constraints bind and the same kinks hold, it is smooth, and the usual tests of a critical point apply.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.problems.constraints.feasible import FeasibleSet
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.l1 import L1, l1_of
from gdviz.problems.problem import HasVariables

_ROUNDING = 1e-14
_STEEPEST = 1e150


class _View(HasVariables):
    def __init__(self, problem: HasVariables) -> None:
        self.problem = problem
        self.name, self.title, self.variables = problem.name, problem.title, problem.variables
        self.cost, self.smooth = problem.cost, problem.smooth

    def values(self, points: Floats) -> Floats:
        return self.problem.values(points)

    def overflows(self, points: Floats) -> Mask:
        return self.problem.overflows(points)


class GradientMapping(_View):
    def __init__(self, problem: HasVariables, sign: int, feasible: FeasibleSet | None, l1: L1 | None = None) -> None:
        super().__init__(problem)
        self.sign, self.feasible, self.l1 = sign, feasible, l1

    def values(self, points: Floats) -> Floats:
        """NaN outside the set. A ray along a boundary strays from it by the rounding of its heading."""
        values = self.problem.values(points)
        return np.where(self.feasible.contains(points, 1e-9), values, np.nan) if self.feasible else values

    def gradients(self, points: Floats) -> Floats:
        return self.of(points, self.problem.gradients(points))

    def hessians(self, points: Floats) -> Floats:
        return self.problem.hessians(points)

    def of(self, points: Floats, gradients: Floats) -> Floats:
        """Given f's own gradients."""
        lowered = self._past_kinks(points, gradients)
        return self.sign * (self.feasible.residuals(points, lowered) if self.feasible else lowered)

    def _past_kinks(self, points: Floats, gradients: Floats) -> Floats:
        # An infinite slope into a wall, as that of √x at 0, is held like any other.
        lowered = np.clip(self.sign * gradients, -_STEEPEST, _STEEPEST) if self.feasible else self.sign * gradients
        return self.l1.residuals(points, lowered) if self.l1 else lowered

    def pushes(self, point: Floats) -> Floats:
        """Each piece's multiplier in f + Σλc."""
        assert self.feasible
        lowered = self._past_kinks(point, self.problem.gradients(point))
        pushes = self.feasible.pushes(point[None], lowered[None])[0][0]
        return np.asarray(self.sign * np.where(np.abs(pushes) < 1e-9 * _STEEPEST, pushes, pushes * np.inf) + 0.0)

    def face(self, point: Floats) -> HasVariables:
        return next(self.faces(point[None], np.zeros(1)))[0]

    def findings(self, point: Floats) -> dict[str, Any]:
        if not self.feasible:
            return {}
        is_active = self.feasible.by_constraint(self.feasible.active(point).astype(float)) > 0
        active = [each.text for each, is_on in zip(self.feasible.constraints, is_active, strict=True) if is_on]
        return {"multipliers": self.feasible.by_constraint(self.pushes(point)).tolist(), "active": active}

    def faces(self, points: Floats, lengths: Floats) -> Iterator[tuple[HasVariables, Ints]]:
        """The faces on which the points are held, each with the indices of its points."""
        size = points.shape[1]
        lowered = self._past_kinks(points, self.problem.gradients(points))
        held = self.l1.at_kinks(points) & (lowered == 0) if self.l1 else np.zeros(points.shape, dtype=bool)
        if self.feasible:
            binding = (self.feasible.pushes(points, lowered)[0] != 0) | self.feasible.pieces.is_equality
            held = np.column_stack([held, binding])
        keys = np.ascontiguousarray(np.packbits(held, axis=1))
        _, firsts, groups = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True)
        for group, first in enumerate(firsts):
            face = Face(self, held[first, :size], held[first, size:], points[first], float(lengths[first]))
            yield face if held[first].any() else self.problem, np.flatnonzero(groups == group)


class Face(_View):
    """Along the face it has the Lagrangian's slope and curvature. Across, it is a bowl that leads back to the face."""

    def __init__(self, whole: GradientMapping, kinks: Mask, binding: Mask, sample: Floats, length: float) -> None:
        super().__init__(whole.problem)
        self._whole, self._kinks, self._binding, self._sample, self._length = whole, kinks, binding, sample, length

    def _walls(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """The distances beyond what holds the face, its unit normals, and the lengths of the pieces' normals."""
        l1, feasible, size = self._whole.l1, self._whole.feasible, points.shape[-1]
        distances = (points - (l1.centres if l1 else 0))[..., self._kinks]
        units = np.broadcast_to(np.eye(size)[self._kinks], (*distances.shape, size))
        if not feasible:
            return distances, units, distances[..., :0]
        values, normals, _ = feasible.pieces.at(points)
        lengths = norms(normals := normals[..., self._binding, :])
        distances = np.concatenate([distances, values[..., self._binding] / lengths], axis=-1)
        return distances, np.concatenate([units, normals / lengths[..., None]], axis=-2), lengths

    def _parts(self, points: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The gradients, the projectors along the face, the ways off it, and the binding pieces' multipliers."""
        distances, units, lengths = self._walls(points)
        units = np.where(np.isfinite(units), units, 0.0)
        duals = np.swapaxes(units, -1, -2) if units.shape[-2] == 1 else np.linalg.pinv(units, 1e-10)
        gradients = np.clip(self.problem.gradients(points), -_STEEPEST, _STEEPEST)
        along = np.eye(points.shape[-1]) - duals @ units
        along[np.abs(along) < _ROUNDING] = 0
        pushes = -np.einsum("...nk,...n->...k", duals, gradients)[..., units.shape[-2] - lengths.shape[-1] :] / lengths
        return gradients, along, np.einsum("...nk,...k->...n", duals, distances), pushes

    def tangent(self, point: Floats, heading: Floats) -> Floats:
        return np.asarray(self._parts(point)[1] @ heading)

    def _curvatures(self, points: Floats) -> tuple[Floats, Floats]:
        """The Lagrangian's Hessians along the face, and the projectors along it."""
        (_, along, _, pushes), hessians = self._parts(points), self.problem.hessians(points)
        if feasible := self._whole.feasible:
            weights = np.zeros((len(points), len(self._binding)))
            weights[:, self._binding] = pushes
            bends = feasible.pieces.curvature(points, weights)
            total = hessians + bends
            hessians = np.where(np.abs(total) > 1e-12 * np.abs(bends), total, 0.0)
        return along @ np.where(np.isfinite(hessians), hessians, 0.0) @ along, along

    @cached_property
    def _steepness(self) -> float:
        """Of the bowl. With only equalities there is no inside, so it must not make a saddle of a maximum."""
        whole, sample = self._whole, self._sample
        curvature, slope = self._curvatures(sample[None])[0][0], float(norms(self._parts(sample)[0]))
        length = max(self._length, 1e-3 * float(norms(sample))) or 1.0
        steepness = float(np.abs(curvature).max())
        steepness = steepness if steepness > 1e-12 * slope / length else slope / length or 1.0
        has_inside = self._kinks.any() or (
            whole.feasible and not whole.feasible.pieces.is_equality[self._binding].all()
        )
        return steepness * (whole.sign if has_inside else np.sign(np.trace(curvature)) or whole.sign)

    def gradients(self, points: Floats) -> Floats:
        gradients, along, away, _ = self._parts(points)
        slopes = np.einsum("...ij,...j->...i", along, gradients)
        noise = _ROUNDING * np.einsum("...ij,...j->...i", np.abs(along), np.abs(gradients))
        return np.where(np.abs(slopes) <= noise, 0.0, slopes) + self._steepness * away

    def hessians(self, points: Floats) -> Floats:
        curvatures, along = self._curvatures(points)
        return curvatures + self._steepness * (np.eye(points.shape[1]) - along)


@lru_cache(maxsize=8)
def mapping_of(problem: HasVariables, sign: int, thresholds: bool = False) -> GradientMapping:
    """With `thresholds`, for a method that takes the L1 terms exactly."""
    feasible = problem.feasible if isinstance(problem, Constrained) else None
    return GradientMapping(problem, sign, feasible, l1_of(problem, sign) if thresholds else None)


def unmapped(problem: HasVariables) -> HasVariables:
    return problem.problem if isinstance(problem, GradientMapping) else problem
