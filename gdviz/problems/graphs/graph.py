"""An undirected graph with features, labels and a split. SciPy loads when the first one is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask

MAX_NODES = 250_000
UNLABELLED = -1

Sparse = Any
"""A `scipy.sparse.csr_array`."""


class Split(NamedTuple):
    """Labelled nodes, by what they are used for."""

    train: Ints
    val: Ints
    test: Ints


@dataclass(frozen=True, eq=False)
class Graph:
    name: str
    ids: Sequence[str | int]
    adjacency: Sparse
    """Symmetric, of positive weights, with no self-loops: the model adds those."""
    features: Sparse
    labels: Ints
    """Indices into `classes`, or UNLABELLED."""
    classes: tuple[str, ...]
    split: Split
    ignored: tuple[str, ...] = ()
    """Columns of the files that were not used."""
    edges_left_out: int = 0
    """Those that name a node which the node file lacks."""
    weight_column: str = ""

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def edge_count(self) -> int:
        return int(self.adjacency.nnz) // 2

    @cached_property
    def degrees(self) -> Ints:
        return np.asarray(np.diff(self.adjacency.indptr), dtype=np.int64)

    @cached_property
    def scales(self) -> Floats:
        """1/√d, where d sums a node's weights and its self-loop. An edge is multiplied by both its ends' scales."""
        return np.asarray(1 / np.sqrt(self.adjacency.sum(axis=1) + 1.0))

    @cached_property
    def is_training(self) -> Mask:
        return np.isin(np.arange(self.size), self.split.train)


def sparse(*arguments: Any, shape: tuple[int, int] | None = None) -> Sparse:
    from scipy.sparse import csr_array

    return csr_array(*arguments, shape=shape)


def adjacency_of(edges: Ints, size: int, weights: Floats | None = None) -> Sparse:
    """From rows of two nodes, without self-loops. Repeats add up, and of two directions the greater counts."""
    kept = edges[:, 0] != edges[:, 1] if weights is None else (edges[:, 0] != edges[:, 1]) & (weights > 0)
    tails, heads = edges[kept].astype(np.int32).T
    directed = sparse((np.ones(len(tails)) if weights is None else weights[kept], (tails, heads)), shape=(size, size))
    adjacency = directed.maximum(directed.T).tocsr()
    adjacency.sort_indices()
    if weights is None:
        adjacency.data[:] = 1
    return adjacency


def one_hot(size: int) -> Sparse:
    """The features of a graph that has none: each node is told apart by itself alone."""
    return sparse((np.ones(size), np.arange(size), np.arange(size + 1)), shape=(size, size))


def normalised(features: Sparse) -> Sparse:
    """By rows, as suits counts of words. Measurements in different units, such as age and income, go by columns."""
    if features.shape[1] < 2 or features.nnz < 0.5 * features.shape[0] * features.shape[1]:
        return row_normalised(features)
    dense = features.toarray()
    spreads = dense.std(axis=0)
    if spreads.max() <= 10 * spreads[spreads > 0].min(initial=np.inf):
        return row_normalised(features)
    return type(features)((dense - dense.mean(axis=0)) / np.where(spreads > 0, spreads, 1))


def row_normalised(features: Sparse) -> Sparse:
    """Each row's magnitudes sum to 1. A row of zeros stores nothing, and so stays as it is."""
    sums = np.repeat(abs(features).sum(axis=1), np.diff(features.indptr))
    return sparse((features.data / sums, features.indices, features.indptr), shape=features.shape)


def seeded_split(labels: Ints, seed: int, train: float, val: float) -> Split:
    """These shares of each class, and the rest for the test. Every class trains on at least one node."""
    order = np.random.default_rng([seed, 1]).permutation(len(labels))
    parts: list[list[Ints]] = []
    for label in range(int(labels.max()) + 1):
        members = order[labels[order] == label]
        first = max(1, int(train * len(members)))
        parts.append(list(np.split(members, [first, first + round(val * len(members))])))
    return Split(*(np.sort(np.concatenate(part)) for part in zip(*parts, strict=True)))


def runs_of(counts: Ints) -> tuple[Ints, Ints]:
    """For consecutive runs of these lengths: the run that each element is in, and its place within it."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def places_in(members: Ints, nodes: Ints) -> tuple[Ints, Mask]:
    """Where each node is among the sorted `members`, and whether it is one of them."""
    places = np.minimum(np.searchsorted(members, nodes), len(members) - 1)
    return places, members[places] == nodes
