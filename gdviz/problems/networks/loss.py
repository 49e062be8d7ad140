"""A perceptron's loss. Its inputs end in a column of ones. Callers silence NumPy's warnings."""

import threading
from collections.abc import Callable, Iterator
from typing import Self

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.networks.activations import Activation
from gdviz.problems.networks.architecture import Architecture
from gdviz.problems.networks.heads import Head
from gdviz.problems.networks.passes import Passes
from gdviz.problems.plane import Plane
from gdviz.problems.sums.loss import Loss

_CELLS = 1 << 15
"""How many of a layer's activities are worked on at once, so that they stay in the cache."""
_MOST_KEPT = 6
_SINGLE_PRECISION_SPREAD = 1e-2


class _Workspaces(threading.local):
    def __init__(self) -> None:
        self.by_rows: dict[int, tuple[Passes, Floats]] = {}


class NetworkLoss(Loss):
    def __init__(
        self,
        architecture: Architecture,
        activation: Activation,
        head: Head,
        inputs: Floats,
        target: Floats,
        l2: float,
        units: tuple[float, float] = (0.0, 1.0),
    ) -> None:
        """The network learns the target less the first of `units`, over the second."""
        penalty = np.zeros(architecture.size)
        for layer in architecture.layers(penalty):
            layer[:, :-1] = l2
        self.architecture, self.activation, self.head, self.units = architecture, activation, head, units
        super().__init__(inputs, self._scaled(target), penalty)
        self._block = max(128, _CELLS // max(architecture.sizes[1:]))
        self._workspaces = _Workspaces()

    def _scaled(self, target: Floats) -> Floats:
        return (target - self.units[0]) / self.units[1]

    @property
    def observed(self) -> Floats:
        return self.units[0] + self.units[1] * self.target

    def on_rows(self, inputs: Floats, target: Floats) -> Self:
        return super().on_rows(inputs, self._scaled(target))

    def passes(self, rows: int) -> Passes:
        return Passes(self.architecture, self.activation, self.head, rows)

    def _workspace(self, rows: int) -> tuple[Passes, Floats]:
        """With one over the rows."""
        kept = self._workspaces.by_rows
        if rows not in kept:
            if len(kept) >= _MOST_KEPT:
                kept.clear()
            kept[rows] = self.passes(rows), np.array(1 / rows)
        return kept[rows]

    def _blocks(self, inputs: Floats, target: Floats) -> Iterator[tuple[Floats, Floats]]:
        for row in range(0, len(target), self._block):
            yield inputs[row : row + self._block], target[row : row + self._block]

    def _scores(self, layers: list[Floats], first_sums: Floats) -> Floats:
        """Of many networks at once. It overwrites the first layer's sums."""
        z = first_sums
        for layer in layers[1:]:
            z = layer[..., :-1] @ self.activation.apply(z, z)
            z += layer[..., -1:]
        return z

    def _scores_of(self, points: Floats, inputs: Floats) -> Floats:
        layers = self.architecture.layers(points)
        return self._scores(layers, layers[0] @ inputs.T)

    def _by_row(self, scores: Floats) -> Floats:
        return scores[..., 0, :] if scores.shape[-2] == 1 else scores.swapaxes(-1, -2)

    def outputs(self, points: Floats, inputs: Floats) -> Floats:
        return self._by_row(self._scores_of(points, inputs))

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        return self.units[0] + self.units[1] * self._by_row(self.head.predictions(self._scores_of(point, inputs)))

    def _row_losses(self, outputs: Floats, target: Floats) -> Floats:
        is_single = self.architecture.sizes[-1] == 1
        return self.head.losses(outputs[..., None, :] if is_single else outputs.swapaxes(-1, -2), target)

    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats:
        return np.apply_along_axis(self._scaled_gradient, -1, points, inputs, target, 1.0)

    def _scaled_gradient(self, point: Floats, inputs: Floats, target: Floats, scale: float) -> Floats:
        gradient = np.zeros(len(point))
        for some, wanted in self._blocks(inputs, target):
            (passes := self._workspace(len(wanted))[0]).forward(point, some)
            gradient += passes.backward(wanted, scale)
        return gradient

    def mean_gradient(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        if (rows := len(target)) > self._block:
            gradient = self._scaled_gradient(point, inputs, target, 1 / rows)
        else:
            passes, scale = self._workspace(rows)
            passes.forward(point, inputs)
            gradient = passes.backward(target, scale)
        return gradient + self.penalty * point if self.is_penalised else gradient

    def gradients(self, points: Floats) -> Floats:
        return self.mean_gradient(points, self.inputs, self.target) if points.ndim == 1 else super().gradients(points)

    def value_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        gradient, scale = self.penalty * point, 1 / len(self.target)
        value = gradient @ point / 2
        for inputs, target in self._blocks(self.inputs, self.target):
            passes = self._workspace(len(target))[0]
            value += scale * self.head.losses(passes.forward(point, inputs), target).sum()
            gradient += passes.backward(target, scale)
        return float(value), gradient

    def _groups(self, count: int) -> Iterator[slice]:
        together = max(1, self._block // len(self.target))
        return (slice(first, first + together) for first in range(0, count, together))

    def values(self, points: Floats) -> Floats:
        flat = points.reshape(-1, points.shape[-1])
        total = np.zeros(len(flat))
        for group in self._groups(len(flat)):
            for inputs, target in self._blocks(self.inputs, self.target):
                total[group] += self.head.losses(self._scores_of(flat[group], inputs), target).sum(axis=-1)
        return (total / len(self.target) + flat**2 @ self.penalty / 2).reshape(points.shape[:-1])

    def hessian_products(self, point: Floats) -> Callable[[Floats], Floats]:
        def product(vector: Floats) -> Floats:
            total, scale = self.penalty * vector, 1 / len(self.target)
            for inputs, target in self._blocks(self.inputs, self.target):
                (passes := self._workspace(len(target))[0]).forward(point, inputs)
                passes.backward(target, scale)
                total += passes.hessian_product(vector, scale)
            return total

        return product

    def on_plane(self, plane: Plane) -> Callable[[Floats], Floats]:
        """The first layer's sums are linear on a plane, so that layer is multiplied out only three times."""
        spanning = np.vstack([plane.origin, plane.basis])
        first, *later = self.architecture.layers(spanning)
        sums, squares = first @ self.inputs.T, (spanning * self.penalty) @ spanning.T / 2

        def means(mixes: Floats) -> Floats:
            spans = [each.astype(mixes.dtype).reshape(3, -1) for each in (sums, *later)]
            layers = [(mixes @ span).reshape(-1, *each.shape[1:]) for span, each in zip(spans[1:], later, strict=True)]
            target, found = self.target.astype(mixes.dtype), np.empty(len(mixes))
            together = max(1, 4 * self._block // len(target))
            for group in (slice(start, start + together) for start in range(0, len(mixes), together)):
                z = (mixes[group] @ spans[0]).reshape(-1, *sums.shape[1:])
                scores = self._scores([first, *(layer[group] for layer in layers)], z)
                found[group] = self.head.losses(scores, target).mean(axis=-1)
            return found

        def values(places: Floats) -> Floats:
            mixes = np.column_stack([np.ones(len(places)), places])
            # A picture needs only single precision, which is much quicker, unless its ground is nearly level.
            found = means(mixes.astype(np.float32)) if len(places) > 8 else np.zeros(1)
            if not (np.isfinite(found).all() and np.ptp(found) > _SINGLE_PRECISION_SPREAD * (found.max() + 0.01)):
                found = means(mixes)
            return np.asarray(found + np.einsum("ij,jk,ik->i", mixes, squares, mixes))

        return values
