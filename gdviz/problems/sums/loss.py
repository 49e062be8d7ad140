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
MOST_ROWS = 8192


class Minimum(NamedTuple):
    point: Floats
    is_unique: bool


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
        """Shape (..., n) to (..., rows), or with a score for each class to (..., rows, classes)."""

    @abstractmethod
    def _row_losses(self, outputs: Floats, target: Floats) -> Floats: ...

    @abstractmethod
    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats: ...

    @property
    def observed(self) -> Floats:
        """The target as a dataset has it."""
        return self.target

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        """A number a row. From a classifier, the probability of the second class, or a row of them for all."""
        return self.outputs(point, inputs)

    def classes(self, point: Floats, inputs: Floats) -> Ints:
        scores = self.outputs(point, inputs)
        return np.asarray(scores.argmax(axis=1) if scores.ndim == 2 else scores > 0)

    def smoothness(self) -> Smoothness | None:
        """None where no constant holds everywhere."""
        return None

    def subset(self, rows: Ints) -> Self:
        part = copy.copy(self)
        part.inputs, part.target = self.inputs[rows], self.target[rows]
        return part

    def on_rows(self, inputs: Floats, target: Floats) -> Self:
        """The same loss on other rows, with no penalty. The target is as a dataset has it."""
        other = copy.copy(self)
        Loss.__init__(other, inputs, target, np.zeros_like(self.penalty), self.weight)
        return other

    def _mean(self, summed: Callable[[Floats, Floats, Floats], Floats], points: Floats, *shape: int) -> Floats:
        flat, count = points.reshape(-1, points.shape[-1]), len(self.target)
        total, together = np.zeros((len(flat), *shape)), _CELLS // min(count, MOST_ROWS)
        for row in range(0, count, MOST_ROWS):
            part = self.inputs[row : row + MOST_ROWS], self.target[row : row + MOST_ROWS]
            for first in range(0, len(flat), together):
                total[first : first + together] += summed(flat[first : first + together], *part)
        return total.reshape((*points.shape[:-1], *shape)) / count

    def values(self, points: Floats) -> Floats:
        def summed(some: Floats, inputs: Floats, target: Floats) -> Floats:
            return np.asarray(self._row_losses(self.outputs(some, inputs), target).sum(axis=-1))

        return np.asarray(self._mean(summed, points) + points**2 @ self.penalty / 2)

    def gradients(self, points: Floats) -> Floats:
        return self._mean(self._summed_gradients, points, points.shape[-1]) + self.penalty * points

    def mean_gradient(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        """This is the hot loop."""
        gradient = self._summed_gradients(point, inputs, target)
        gradient /= _as_array(len(target))
        return gradient + self.penalty * point if self.is_penalised else gradient

    def batch_gradient(self, point: Floats, rows: Ints) -> Floats:
        return self.mean_gradient(point, self.inputs[rows], self.target[rows])

    def row_gradients(self, point: Floats, rows: Ints) -> Floats:
        """A row each, with the penalty in every one, so that their mean is the batch's gradient."""
        return np.array([self.batch_gradient(point, row) for row in rows[:, None]])


class LossWithHessian(Loss):
    @abstractmethod
    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats: ...

    def hessians(self, points: Floats) -> Floats:
        def summed(some: Floats, inputs: Floats, target: Floats) -> Floats:
            return np.array([self._summed_hessian(point, inputs, target) for point in some])

        return self._mean(summed, points, *points.shape[-1:] * 2) + np.diag(self.penalty)


@lru_cache(maxsize=64)
def _as_array(count: int) -> Floats:
    """NumPy takes longer to convert a Python number than to divide a short vector by it."""
    return np.array(float(count))


def sample_rows(count: int, most: int) -> Ints:
    """All of the rows, or always the same `most` of them."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))
