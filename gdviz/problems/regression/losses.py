"""J as a mean over rows, plus a penalty. Callers silence NumPy's warnings."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from gdviz.arrays import Floats, Ints

_CELLS = 1 << 16
"""How many pairs of a point and a row are worked on at once, so that they stay in the cache."""
_MOST_ROWS = 8192
_NEWTON_STEPS = 30
_NEGLIGIBLE_EIGENVALUE = 1e-13


class Smoothness(NamedTuple):
    whole: float
    """The Lipschitz constant of ∇J."""
    row: float
    """The largest such constant of a single row's gradient."""


class Loss(ABC):
    is_cheap = False
    """J and ∇J cost the same however many rows there are."""

    def __init__(self, inputs: Floats, target: Floats, penalty: Floats, weight: float = 1.0) -> None:
        self.inputs, self.target, self.penalty, self.weight = inputs, target, penalty, weight
        self.is_penalised = bool(penalty.any())

    @abstractmethod
    def outputs(self, points: Floats, inputs: Floats) -> Floats:
        """Shape (..., n) to (..., rows)."""

    @abstractmethod
    def _row_losses(self, outputs: Floats, target: Floats) -> Floats: ...

    @abstractmethod
    def _row_slopes(self, outputs: Floats, target: Floats) -> Floats:
        """Of each row's loss, with respect to its output."""

    @abstractmethod
    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats: ...

    def _jacobian(self, point: Floats, inputs: Floats) -> Floats:
        return inputs

    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats:
        # On small arrays, dot takes half the time of @.
        gradients: Floats = self._row_slopes(points.dot(inputs.T), target).dot(inputs)
        return gradients

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        return self.outputs(point, inputs)

    def smoothness(self) -> Smoothness | None:
        """None where no constant holds everywhere."""
        return None

    def subset(self, rows: Ints) -> Self:
        part = copy.copy(self)
        part.inputs, part.target = self.inputs[rows], self.target[rows]
        return part

    def _mean(self, summed: Callable[[Floats, Floats, Floats], Floats], points: Floats, *shape: int) -> Floats:
        flat, count = points.reshape(-1, points.shape[-1]), len(self.target)
        total, together = np.zeros((len(flat), *shape)), _CELLS // min(count, _MOST_ROWS)
        for row in range(0, count, _MOST_ROWS):
            part = self.inputs[row : row + _MOST_ROWS], self.target[row : row + _MOST_ROWS]
            for first in range(0, len(flat), together):
                total[first : first + together] += summed(flat[first : first + together], *part)
        return total.reshape((*points.shape[:-1], *shape)) / count

    def values(self, points: Floats) -> Floats:
        def summed(some: Floats, inputs: Floats, target: Floats) -> Floats:
            return np.asarray(self._row_losses(self.outputs(some, inputs), target).sum(axis=-1))

        return np.asarray(self._mean(summed, points) + points**2 @ self.penalty / 2)

    def gradients(self, points: Floats) -> Floats:
        return self._mean(self._summed_gradients, points, points.shape[-1]) + self.penalty * points

    def hessians(self, points: Floats) -> Floats:
        def summed(some: Floats, inputs: Floats, target: Floats) -> Floats:
            return np.array([self._summed_hessian(point, inputs, target) for point in some])

        return self._mean(summed, points, *points.shape[-1:] * 2) + np.diag(self.penalty)

    def mean_gradient(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        """This is the hot loop."""
        gradient = self._summed_gradients(point, inputs, target)
        gradient /= _as_array(len(target))
        return gradient + self.penalty * point if self.is_penalised else gradient

    def batch_gradient(self, point: Floats, rows: Ints) -> Floats:
        return self.mean_gradient(point, self.inputs[rows], self.target[rows])

    def row_gradients(self, point: Floats, rows: Ints) -> Floats:
        """A row each, with the penalty in every one, so that their mean is the batch's gradient."""
        inputs = self.inputs[rows]
        slopes = self._row_slopes(self.outputs(point, inputs), self.target[rows])
        return slopes[:, None] * self._jacobian(point, inputs) + self.penalty * point


class SquaredErrors(Loss):
    def _row_losses(self, outputs: Floats, target: Floats) -> Floats:
        return self.weight / 2 * (outputs - target) ** 2

    def _row_slopes(self, outputs: Floats, target: Floats) -> Floats:
        return outputs - target if self.weight == 1 else self.weight * (outputs - target)


class Minimum(NamedTuple):
    point: Floats
    is_unique: bool


class LinearLoss(Loss):
    """A loss whose outputs are linear in the parameters, and which is convex."""

    _steepest_row = 1.0
    """The most that a row's loss curves with its output, over the weight."""

    def outputs(self, points: Floats, inputs: Floats) -> Floats:
        return points @ inputs.T

    def smoothness(self) -> Smoothness:
        # Both losses curve most where every output is zero.
        whole = np.linalg.eigvalsh(self.hessians(np.zeros((1, len(self.penalty))))[0])[-1]
        longest = np.einsum("ij,ij->i", self.inputs, self.inputs).max()
        return Smoothness(float(whole), float(self.weight * self._steepest_row * longest + self.penalty.max()))

    @abstractmethod
    def minimum(self) -> Minimum | None: ...


class LeastSquares(LinearLoss, SquaredErrors):
    """Everything about the whole of J comes from the Gram matrix."""

    is_cheap = True

    def __init__(self, inputs: Floats, target: Floats, penalty: Floats, weight: float = 1.0) -> None:
        super().__init__(inputs, target, penalty, weight)
        self._hessian = weight * self._summed_hessian(penalty, inputs, target) / len(target) + np.diag(penalty)
        self._pull = weight * (target @ inputs) / len(target)
        inverse, self._is_regular = pseudo_inverse(self._hessian)
        self._centre = inverse @ self._pull
        self._centre -= inverse @ super().gradients(self._centre)
        # J is expanded about its minimum, since about zero a good fit would cancel to noise.
        self._lowest, self._tilt = super().values(self._centre), super().gradients(self._centre)

    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        return inputs.T @ inputs

    def values(self, points: Floats) -> Floats:
        offsets = points - self._centre
        rise = np.einsum("...i,...i->...", offsets, offsets @ self._hessian / 2 + self._tilt)
        return np.asarray(np.maximum(self._lowest + rise, 0))

    def gradients(self, points: Floats) -> Floats:
        return points @ self._hessian - self._pull

    def hessians(self, points: Floats) -> Floats:
        return np.repeat(self._hessian[None], len(points), axis=0)

    def subset(self, rows: Ints) -> Self:
        return type(self)(self.inputs[rows], self.target[rows], self.penalty, self.weight)

    def minimum(self) -> Minimum:
        return Minimum(self._centre, self._is_regular)


class Logistic(LinearLoss):
    """The mean cross-entropy. The target is −1 or 1."""

    _steepest_row = 0.25

    def _row_losses(self, outputs: Floats, target: Floats) -> Floats:
        return np.asarray(np.maximum(-target * outputs, 0) + np.log1p(np.exp(-np.abs(outputs))))

    def _row_slopes(self, outputs: Floats, target: Floats) -> Floats:
        return np.asarray(target / (-1 - np.exp(target * outputs)))

    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        scaled = inputs / (2 * np.cosh(inputs @ point / 2))[:, None]
        return np.asarray(scaled.T @ scaled)

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        return np.asarray(1 / (1 + np.exp(-self.outputs(point, inputs))))

    def minimum(self) -> Minimum | None:
        """By Newton's method. None if a boundary separates the classes, so that J falls for ever."""
        count, point = len(self.target), np.zeros(len(self.penalty))
        if count > 8 * _MOST_ROWS and (rough := self.subset(sample_rows(count, 4 * _MOST_ROWS)).minimum()):
            point = rough.point
        value = self.values(point)
        for _ in range(_NEWTON_STEPS):
            inverse, is_regular = pseudo_inverse(self.hessians(point[None])[0])
            step = inverse @ self.gradients(point)
            # The error after a step is about the square of its length.
            if np.abs(self.inputs @ step).max() < 1e-6:
                return Minimum(point - step, is_regular)
            while (lower := self.values(point - step)) > value * (1 + 1e-12):
                step /= 2
            point, value = point - step, lower
            if not self.is_penalised and (self.target * (self.inputs @ point) > 0).all():
                break
        return None


@lru_cache(maxsize=64)
def _as_array(count: int) -> Floats:
    """NumPy takes longer to convert a Python number than to divide a short vector by it."""
    return np.array(float(count))


def pseudo_inverse(hessian: Floats) -> tuple[Floats, bool]:
    """And whether it is a true inverse. The features' units make no difference to that."""
    diagonal = np.abs(np.diag(hessian))
    scales = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    eigenvalues, vectors = np.linalg.eigh(np.nan_to_num(hessian * scales * scales[:, None]))
    kept = eigenvalues > _NEGLIGIBLE_EIGENVALUE * eigenvalues[-1]
    scaled = scales[:, None] * vectors[:, kept]
    return (scaled / eigenvalues[kept]) @ scaled.T, bool(kept.all())


def sample_rows(count: int, most: int) -> Ints:
    """All of the rows, or always the same `most` of them."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))
