"""The forward and the backward pass of one network on some rows. Each array has a column for each row."""

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.networks.activations import Activation
from gdviz.problems.networks.architecture import Architecture
from gdviz.problems.networks.heads import Head


class Passes:
    """Its arrays and their views are made once, since that costs more than a small step. For one thread."""

    def __init__(self, architecture: Architecture, activation: Activation, head: Head, rows: int) -> None:
        self._architecture, self._activation, self._head = architecture, activation, head
        self._point, self._gradient = np.empty((2, architecture.size))
        self.layers, self.gradients = architecture.layers(self._point), architecture.layers(self._gradient)
        self.sums = [np.empty((units, rows)) for units in architecture.sizes[1:]]
        self.deltas = list(self.sums)
        """After `backward`: the slope of the rows' scaled losses with respect to each sum."""
        self.fed = [np.ones((units + 1, rows)) for units in architecture.sizes[:-1]]
        """What each layer takes in, over a row of ones for its bias."""
        self.activities = [each[:-1] for each in self.fed[1:]]
        self._upward = list(zip(self.layers, self.sums, self.activities, self.fed[1:], strict=False))
        self._downward = [
            (index, self.gradients[index], self.layers[index].T, self.fed[index].T, z, a)
            for index, (z, a) in enumerate(zip(self.sums, self.activities, strict=False), 1)
        ][::-1]

    def forward(self, point: Floats, inputs: Floats) -> Floats:
        """Gives the scores. `inputs` has a row for each row, which ends in a 1."""
        self._point[:], apply = point, self._activation.apply
        fed = self.fed[0] = inputs.T
        for layer, z, a, following in self._upward:
            apply(layer.dot(fed, z), a)
            fed = following
        scores: Floats = self.layers[-1].dot(fed, self.sums[-1])
        return scores

    def backward(self, target: Floats, scale: Floats | float) -> Floats:
        """The gradient of the rows' summed losses, times `scale`."""
        delta, slope = self._head.slopes(self.sums[-1], target), self._activation.slope
        delta *= scale
        for index, gradient, transposed, fed, z, a in self._downward:
            self.deltas[index] = delta
            delta.dot(fed, gradient)
            delta = transposed.dot(delta)[:-1]
            delta *= slope(z, a)
        self.deltas[0] = delta
        delta.dot(self.fed[0].T, self.gradients[0])
        return self._gradient.copy()

    def hessian_product(self, vector: Floats, scale: float) -> Floats:
        """After `backward`: how its gradient changes along the vector. This is Pearlmutter's R operator."""
        nudges, product = self._architecture.layers(vector), np.empty(len(vector))
        hidden = list(zip(self.sums, self.activities, strict=False))
        slopes = [self._activation.slope(z, a) for z, a in hidden]
        z_changes, a_changes = [nudges[0] @ self.fed[0]], []
        for index, slope in enumerate(slopes, 1):
            a_changes.append(slope * z_changes[-1])
            z_changes.append(nudges[index] @ self.fed[index] + self.layers[index][:, :-1] @ a_changes[-1])
        change = scale * self._head.slope_changes(self.sums[-1], z_changes[-1])
        for index, part in reversed(list(enumerate(self._architecture.layers(product)))):
            part[:] = change @ self.fed[index].T
            if index:
                delta, weights, below = self.deltas[index], self.layers[index][:, :-1], index - 1
                part[:, :-1] += delta @ a_changes[below].T
                bent = (weights.T @ delta) * self._activation.curvature(*hidden[below]) * z_changes[below]
                change = (weights.T @ change + nudges[index][:, :-1].T @ delta) * slopes[below] + bent
        return product
