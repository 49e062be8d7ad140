"""Kipf and Welling's graph convolutional network: Z = Â·H·W in each layer, ReLU between them, no biases."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import Sparse, sparse
from gdviz.problems.graphs.subgraphs import Subgraph

Weights = Sequence[Floats]

_ONE_THREAD = 250_000


class Model(NamedTuple):
    layers: int = 2
    hidden: int = 16
    dropout: float = 0.5
    weight_decay: float = 5e-4
    """On the first layer only, as in the paper."""
    normalize: bool = True

    def shapes(self, features: int, classes: int) -> list[tuple[int, int]]:
        return list(pairwise([features, *[self.hidden] * (self.layers - 1), classes]))


class Dropout(NamedTuple):
    rate: float
    random: np.random.Generator

    @property
    def gain(self) -> float:
        return 1 / (1 - self.rate)

    def applied(self, values: Floats) -> Floats:
        """Without the gain, which is cheaper to apply to the layer's weights."""
        bits = np.frombuffer(self.random.bytes(2 * values.size), "<u2").reshape(values.shape)
        return np.asarray(values * (bits >= int(self.rate * 2**16)))


class Pass(NamedTuple):
    inputs: list[Any]
    """What each layer read, after dropout."""
    logits: Floats
    gain: float


def glorot(shapes: Sequence[tuple[int, ...]], random: np.random.Generator) -> tuple[Floats, ...]:
    return tuple(random.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)) for shape in shapes)


def forward(weights: Weights, subgraph: Subgraph, dropout: Dropout | None = None) -> Pass:
    features = subgraph.features
    if dropout:
        features = sparse((dropout.applied(features.data), features.indices, features.indptr), shape=features.shape)
    first = first_layer(weights[0], subgraph, features)
    rest = later_layers(first * dropout.gain if dropout else first, weights[1:], subgraph, dropout)
    return rest._replace(inputs=[features, *rest.inputs])


def first_layer(weights: Floats, subgraph: Subgraph, features: Sparse) -> Floats:
    return np.asarray(subgraph.hops[0] @ (features @ weights))


def later_layers(first: Floats, weights: Weights, subgraph: Subgraph, dropout: Dropout | None = None) -> Pass:
    """From the first layer's output, which is linear in its weights."""
    inputs, output, gain = [], first, dropout.gain if dropout else 1.0
    for hop, matrix in zip(subgraph.hops[1:], weights, strict=True):
        hidden = np.maximum(output, 0)
        inputs.append(dropout.applied(hidden) if dropout else hidden)
        output = hop @ _times(inputs[-1], gain * matrix)
    return Pass(inputs, output, gain)


def backward(weights: Weights, subgraph: Subgraph, done: Pass) -> list[Floats]:
    """The gradient of the subgraph's weighted cross-entropy."""
    count = len(subgraph.shares)
    slope = np.zeros_like(done.logits)
    slope[:count] = np.exp(log_softmax(done.logits[:count]))
    slope[np.arange(count), subgraph.labels[:count]] -= 1
    slope[:count] *= subgraph.shares[:, None]
    gradients: list[Floats] = []
    for layer in reversed(range(len(weights))):
        spread = subgraph.reverse_hops[layer] @ (done.gain * slope)
        gradients.insert(0, _inner(done.inputs[layer], spread) if layer else done.inputs[0].T @ spread)
        if layer:
            # An input is positive exactly where both the ReLU and the dropout let it through.
            slope = _times(spread, weights[layer].T) * (done.inputs[layer] > 0)
    return gradients


def _blocks(rows: int, work_a_row: int) -> list[slice]:
    """BLAS shares a larger product among threads, which on these thin matrices is several times slower."""
    height = max(64, _ONE_THREAD // work_a_row)
    return [slice(first, first + height) for first in range(0, rows, height)]


def _times(tall: Floats, matrix: Floats) -> Floats:
    product = np.empty((len(tall), matrix.shape[1]))
    for block in _blocks(len(tall), matrix.size):
        np.matmul(tall[block], matrix, out=product[block])
    return product


def _inner(left: Floats, right: Floats) -> Floats:
    return np.asarray(sum(left[each].T @ right[each] for each in _blocks(len(left), left[0].size * right[0].size)))


def log_softmax(logits: Floats) -> Floats:
    # NumPy reduces along a long axis many times faster than along a short one.
    shifted = logits.T.copy()
    shifted -= shifted.max(axis=0)
    shifted -= np.log(np.exp(shifted).sum(axis=0))
    return shifted.T


def cross_entropies(logits: Floats, labels: Ints) -> Floats:
    return -log_softmax(logits)[np.arange(len(labels)), labels]


def embedding(subgraph: Subgraph, done: Pass) -> Floats:
    """What the last layer classifies: the targets' gathered hidden units, or with one layer the logits.

    As a weighted mean rather than a sum, which changes no prediction and keeps hubs from flying off.
    """
    hop = subgraph.hops[-1]
    return np.asarray((hop @ done.inputs[-1] if len(done.inputs) > 1 else done.logits) / hop.sum(axis=1)[:, None])
