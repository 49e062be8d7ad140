"""Multinomial logistic regression. The parameters are a row of weights for each class, one row after another."""

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.regression.losses import CrossEntropy
from gdviz.problems.sums.classes import cross_entropy, cross_entropy_slopes, softmax
from gdviz.problems.sums.loss import Minimum, Smoothness


class Softmax(CrossEntropy):
    """The target is the index of a class."""

    def outputs(self, points: Floats, inputs: Floats) -> Floats:
        """Shape (..., n) to (..., rows, classes), with a class's rows side by side for quick reductions."""
        scores = points.reshape(-1, inputs.shape[1]) @ inputs.T
        return scores.reshape(*points.shape[:-1], points.shape[-1] // inputs.shape[1], len(inputs)).swapaxes(-1, -2)

    def _row_losses(self, outputs: Floats, target: Floats) -> Floats:
        return cross_entropy(outputs, target)

    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats:
        slopes = cross_entropy_slopes(self.outputs(points, inputs), target)
        return (slopes.swapaxes(-1, -2) @ inputs).reshape(points.shape)

    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        chances, width = self.predictions(point, inputs), inputs.shape[1]
        weighted = (chances[:, :, None] * inputs[:, None]).reshape(len(inputs), -1)
        hessian = -(weighted.T @ weighted)
        for index, chance in enumerate(chances.T):
            own = slice(index * width, (index + 1) * width)
            hessian[own, own] = (inputs.T * (chance * (1 - chance))) @ inputs
        return np.asarray(hessian)

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        return softmax(self.outputs(point, inputs))

    def smoothness(self) -> Smoothness:
        # By Böhning's bound, no row's loss curves more than ½ with its scores.
        whole = np.linalg.eigvalsh(self.inputs.T @ self.inputs)[-1] / len(self.inputs)
        longest = np.einsum("ij,ij->i", self.inputs, self.inputs).max()
        return Smoothness(float(whole / 2 + self.penalty.max()), float(longest / 2 + self.penalty.max()))

    def _separates(self, point: Floats) -> bool:
        return bool((self.classes(point, self.inputs) == self.target).all())

    def _newton_step(self, point: Floats) -> tuple[Floats, bool]:
        """Adding the same to every class changes nothing, so that direction is given a curvature of its own."""
        width = self.inputs.shape[1]
        count, hessian = len(point) // width, self.hessians(point[None])[0]
        scales = np.diag(hessian).reshape(count, width).mean(axis=0)
        return self._solved(hessian + np.kron(np.ones((count, count)), np.diag(scales / count)), point)

    def minimum(self) -> Minimum | None:
        """That whose weights sum to zero over the classes, which descent from zero reaches."""
        if (found := super().minimum()) is None:
            return None
        weights = found.point.reshape(-1, self.inputs.shape[1])
        return found._replace(point=(weights - weights.mean(axis=0)).ravel())
