"""Least squares and the logistic loss. Callers silence NumPy's warnings."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np

from gdviz.arrays import Floats, Ints, unit_diagonal
from gdviz.problems.layout import Leaves
from gdviz.problems.residuals import Residuals
from gdviz.problems.sums.loss import MOST_ROWS, LossWithHessian, Minimum, Smoothness, sample_rows

_NEWTON_STEPS = 30
_NEGLIGIBLE_EIGENVALUE = 1e-13


class OneOutput(LossWithHessian):
    """The model gives one number for a row."""

    @abstractmethod
    def _row_slopes(self, outputs: Floats, target: Floats) -> Floats:
        """Of each row's loss, with respect to its output."""

    def _jacobian(self, point: Floats, inputs: Floats) -> Floats:
        return inputs

    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats:
        # On small arrays, dot takes half the time of @.
        gradients: Floats = self._row_slopes(points.dot(inputs.T), target).dot(inputs)
        return gradients

    def row_gradients(self, point: Floats, rows: Ints) -> Floats:
        inputs = self.inputs[rows]
        slopes = self._row_slopes(self.outputs(point, inputs), self.target[rows])
        return slopes[:, None] * self._jacobian(point, inputs) + self.penalty * point


class SquaredErrors(OneOutput):
    def _row_losses(self, outputs: Floats, target: Floats) -> Floats:
        return self.weight / 2 * (outputs - target) ** 2

    def _row_slopes(self, outputs: Floats, target: Floats) -> Floats:
        return outputs - target if self.weight == 1 else self.weight * (outputs - target)

    def residuals(self) -> Residuals:
        """The rows' errors, and one more for each parameter under a penalty."""
        ridge = np.sqrt(self.penalty * len(self.target) / self.weight)

        def at(x: Leaves) -> Floats:
            errors = self.outputs(x[0], self.inputs) - self.target
            return np.concatenate([errors, ridge * x[0]]) if self.is_penalised else errors

        def jacobian(x: Leaves) -> Iterator[Floats]:
            for row in range(0, len(self.target), MOST_ROWS):
                yield self._jacobian(x[0], self.inputs[row : row + MOST_ROWS])
            if self.is_penalised:
                yield np.diag(ridge)

        return Residuals(self.weight / 2 / len(self.target), at, jacobian)


class LinearLoss(LossWithHessian):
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

    def on_rows(self, inputs: Floats, target: Floats) -> Self:
        return type(self)(inputs, target, np.zeros_like(self.penalty), self.weight)

    def minimum(self) -> Minimum:
        return Minimum(self._centre, self._is_regular)


class CrossEntropy(LinearLoss):
    @abstractmethod
    def _separates(self, point: Floats) -> bool: ...

    def _newton_step(self, point: Floats) -> tuple[Floats, bool]:
        """And whether it is the only one."""
        return self._solved(self.hessians(point[None])[0], point)

    def _solved(self, hessian: Floats, point: Floats) -> tuple[Floats, bool]:
        inverse, is_regular = pseudo_inverse(hessian)
        return inverse @ self.gradients(point), is_regular

    def minimum(self) -> Minimum | None:
        """By Newton's method. None if a boundary separates the classes, so that J falls for ever."""
        count, point = len(self.target), np.zeros(len(self.penalty))
        if count > 8 * MOST_ROWS and (rough := self.subset(sample_rows(count, 4 * MOST_ROWS)).minimum()):
            point = rough.point
        value, was_regular = self.values(point), False
        for _ in range(_NEWTON_STEPS):
            step, is_regular = self._newton_step(point)
            if was_regular and not is_regular:
                # The curvature has died away along a direction in which J still falls.
                break
            # The error after a step is about the square of its length.
            if np.abs(self.outputs(step, self.inputs)).max() < 1e-6:
                return Minimum(point - step, is_regular)
            while (lower := self.values(point - step)) > value * (1 + 1e-12):
                step /= 2
            point, value, was_regular = point - step, lower, is_regular
            if not self.is_penalised and self._separates(point):
                break
        return None


class Logistic(CrossEntropy, OneOutput):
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

    @property
    def observed(self) -> Floats:
        return (self.target + 1) / 2

    def on_rows(self, inputs: Floats, target: Floats) -> Self:
        return super().on_rows(inputs, 2 * target - 1)

    def _separates(self, point: Floats) -> bool:
        return bool((self.target * (self.inputs @ point) > 0).all())


def pseudo_inverse(hessian: Floats) -> tuple[Floats, bool]:
    """And whether it is a true inverse. The features' units make no difference to that."""
    balanced, scales = unit_diagonal(hessian.T)
    eigenvalues, vectors = np.linalg.eigh(balanced.T)
    kept = eigenvalues > _NEGLIGIBLE_EIGENVALUE * eigenvalues[-1]
    scaled = scales[:, None] * vectors[:, kept]
    return (scaled / eigenvalues[kept]) @ scaled.T, bool(kept.all())
