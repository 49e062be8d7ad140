"""The nearest point of any feasible set. Callers silence NumPy's warnings.

Linear constraints are a least-distance problem, which scipy's NNLS solves exactly (Lawson and Hanson, chapter 23).
Curved ones are a short sequence of those, with scipy's SLSQP behind it.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.problems.constraints.pieces import Pieces

_ITERATIONS = 60
_LEAST_CURVATURE = 0.02


class _Found(NamedTuple):
    point: Floats
    is_sure: bool
    """No point nearby can be nearer."""


def nonnegative_mix(rows: Floats, is_free: Mask, target: Floats) -> Floats:
    """The weights with which the rows come nearest to the target. Only free rows may have negative ones."""
    from scipy.optimize import nnls

    columns = np.concatenate([rows, -rows[is_free]]).T
    if not (columns.size and np.isfinite(columns.sum() + target.sum())):
        return np.full(len(rows), np.nan)
    try:
        weights: Floats = nnls(columns, target, maxiter=30 * columns.shape[1])[0]
    except RuntimeError:
        return np.full(len(rows), np.nan)
    weights[: len(rows)][is_free] -= weights[len(rows) :]
    return weights[: len(rows)]


def _least_distance(normals: Floats, room: Floats, is_equality: Mask) -> tuple[Floats, Floats] | None:
    """The shortest z with normals·z ≤ room, and its multipliers. None if there is no such z."""
    lengths = norms(normals)
    lengths[lengths == 0] = 1.0
    normals, room = normals / lengths[:, None], room / lengths
    if (scale := np.where(is_equality, np.abs(room), -room).max()) <= 0:
        return np.zeros(normals.shape[1]), np.zeros(len(room))
    rows, target = -np.column_stack([normals, np.minimum(room / scale, 1e9)]), np.zeros(normals.shape[1] + 1)
    target[-1] = 1
    weights = nonnegative_mix(rows, is_equality, target)
    if not (miss := 1 - weights @ rows[:, -1]) > 1e-13:
        return None
    # The weights say which rows hold the point. In a thin wedge they are too rough to place it.
    held = weights != 0
    return np.linalg.lstsq(normals[held], room[held])[0], weights * (scale / miss) / lengths


class Projector:
    def __init__(self, pieces: Pieces, low: Floats, high: Floats) -> None:
        self.pieces, self.low, self.high = pieces, low, high
        self.is_linear = max(pieces.degrees) <= 1

    def nearest(self, target: Floats, known: Floats) -> Floats:
        """`known` is any point of the set."""
        if not np.isfinite(target).all() or self.pieces.hold(self.pieces.at(target)):
            return np.clip(target, self.low, self.high)
        best = known
        for first in self._firsts(target, known):
            found = self.settled(target, first)
            if found and norms(found.point - target) <= norms(best - target) * (1 + 1e-12):
                best = found.point
                if found.is_sure:
                    break
        return best

    def _firsts(self, target: Floats, known: Floats) -> Iterator[Floats]:
        yield target
        yield known
        reach = float(norms(target - known))
        yield minimized(self.pieces, lambda x: (float((x - target) @ (x - target)) / 2, x - target), known, reach)
        # A target on a line of symmetry, as inside a parabola, leads straight to a point that is not the nearest.
        yield from target + 0.3 * reach * np.random.default_rng(0).normal(size=(3, len(target)))

    def any_point(self) -> Floats | None:
        """Preferably one near the origin. With curved constraints, None only says that a search found none."""
        size = len(self.low)
        if (self.low > self.high).any():
            return None
        seeds = [np.zeros(size), np.ones(size)]
        if not self.is_linear:
            scales = np.repeat([1, 10, 0.1, 1e3, 1e-3, 1e6, 1e-6], 2)[:, None]
            scattered = scales * np.random.default_rng(0).normal(size=(len(scales), size))
            seeds += [*scattered, *np.abs(scattered)]
        for seed in seeds:
            if found := self.settled(seed, np.clip(seed, self.low, self.high)):
                return found.point
        for seed in seeds[:8] if not self.is_linear else ():
            rough = self._least_broken(seed)
            if found := self.settled(rough, rough):
                return found.point
        return None

    def _least_broken(self, seed: Floats) -> Floats:
        from scipy.optimize import least_squares

        def broken(point: Floats) -> Floats:
            values = self.pieces.values(point)
            return np.where(self.pieces.is_equality, values, np.maximum(values, 0))

        try:
            return np.asarray(least_squares(broken, seed, max_nfev=60).x)
        except (ValueError, np.linalg.LinAlgError):
            return seed

    def settled(self, target: Floats, point: Floats, margins: Floats | float = 0.0) -> _Found | None:
        """Newton's method for the nearest point at which each piece is at most minus its margin."""
        pieces, weights, move = self.pieces, np.zeros(len(self.pieces.trees)), np.zeros_like(point)
        for _ in range(_ITERATIONS):
            values, normals, slack = pieces.at(point)
            if not np.isfinite(values.sum() + normals.sum()):
                if not move.any():
                    return None
                # Outside a constraint's domain.
                point = point - (move := move / 2)
                continue
            axes = self._unit_curvature(point, weights)[0]
            pull, turned = (point - target) @ axes, normals @ axes
            if (found := _least_distance(turned, turned @ pull - values - margins, pieces.is_equality)) is None:
                return None
            move, weights = axes @ (found[0] - pull), found[1]
            point, held = point + move, (weights != 0) | pieces.is_equality
            blur = np.nan_to_num(slack[held] / norms(normals[held]), posinf=0).sum()
            is_there = self.is_linear or norms(move) <= 1e-9 * norms(point - target) + 0.1 * blur
            if is_there and (polished := self._polished(point, held, margins)) is not None:
                return _Found(polished, self._unit_curvature(polished, weights)[1] > 0)
        return None

    def _unit_curvature(self, point: Floats, weights: Floats) -> tuple[Floats, float]:
        """Axes along which the Lagrangian curves by 1, and its least curvature."""
        identity = np.eye(len(point))
        if self.is_linear or not weights.any():
            return identity, 1.0
        hessian = identity + self.pieces.curvature(point, weights)
        if not np.isfinite(hessian).all():
            return identity, 1.0
        curvatures, vectors = np.linalg.eigh(hessian)
        return vectors / np.sqrt(np.maximum(np.abs(curvatures), _LEAST_CURVATURE)), float(curvatures[0])

    def _polished(self, point: Floats, held: Mask, margins: Floats | float) -> Floats | None:
        """On the held pieces to the rounding of the point itself, and exactly on its bounds."""
        for _ in range(4):
            here = self.pieces.at(point := np.clip(point, self.low, self.high))
            here = here._replace(values=here.values + margins)
            if not np.isfinite(here.values.sum() + here.normals[held].sum()):
                return None
            if (np.abs(here.values[held]) <= 0.05 * here.slack[held]).all():
                break
            lengths = np.maximum(norms(here.normals[held]), 1e-300)
            move = np.linalg.lstsq(here.normals[held] / lengths[:, None], here.values[held] / lengths)[0]
            point, dust = point - move, 1e-3 * np.abs(move).max()
            for bound in (self.low, self.high):
                point = np.where(np.abs(point - bound) <= dust, bound, point)
        return point if self.pieces.hold(here) else None


def minimized(
    pieces: Pieces, objective: Callable[[Floats], tuple[float, Floats]], start: Floats, reach: float
) -> Floats:
    """Where SLSQP ends, given a value and its gradient. Its tolerances are fixed, so `reach` is its unit."""
    from scipy.optimize import minimize

    level, slope = objective(start)
    rise = reach * float(norms(slope))
    if not 0 < rise < np.inf:
        return start
    here = pieces.at(start)
    sizes = reach * norms(here.normals) + np.abs(here.values)
    sizes = np.where(sizes > 0, sizes, 1.0)

    def scaled(offset: Floats) -> tuple[float, Floats]:
        value, slope = objective(start + reach * offset)
        return ((value - level) / rise, slope * (reach / rise)) if np.isfinite(value) else (1e10, 0 * offset)

    def constraint(kind: str, which: Mask) -> dict[str, object]:
        return {
            "type": kind,
            "fun": lambda offset: np.nan_to_num(-pieces.values(start + reach * offset) / sizes, nan=-1e10)[which],
            "jac": lambda offset: np.nan_to_num(-reach * pieces.at(start + reach * offset).normals / sizes[:, None])[
                which
            ],
        }

    kinds = {"eq": pieces.is_equality, "ineq": ~pieces.is_equality}
    constraints = [constraint(kind, which) for kind, which in kinds.items() if which.any()]
    options = {"ftol": 1e-14, "maxiter": 100}
    found = minimize(scaled, np.zeros_like(start), jac=True, method="SLSQP", constraints=constraints, options=options)
    return np.asarray(start + reach * found.x)
