"""The part of a graph that one pass of the network reads. Making one costs only as much as it holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import Graph, Sparse, places_in, runs_of, sparse


@dataclass(frozen=True, eq=False)
class Subgraph:
    levels: tuple[Ints, ...]
    """The nodes that each layer reads, and last the targets. The first level holds all the others."""
    hops: tuple[Sparse, ...]
    """For each layer, the weights with which the next level gathers from this one."""
    features: Sparse
    labels: Ints
    shares: Floats
    """The weight in the loss of each of the first targets. Any further ones are only predicted."""

    @property
    def nodes(self) -> Ints:
        return self.levels[0]

    @property
    def targets(self) -> Ints:
        return self.levels[-1]

    @cached_property
    def reverse_hops(self) -> tuple[Sparse, ...]:
        return tuple(hop.T for hop in self.hops)

    def edges(self) -> Ints:
        """Rows of two nodes, for every edge that carries a message. Some come more than once."""
        pairs = [
            np.column_stack([np.repeat(upper, np.diff(hop.indptr)), lower[hop.indices]])
            for lower, upper, hop in zip(self.levels, self.levels[1:], self.hops, strict=False)
        ]
        edges = np.concatenate(pairs)
        return np.asarray(edges[edges[:, 0] != edges[:, 1]])


class Links(NamedTuple):
    """The edges among some sorted nodes, in both directions, ordered by row."""

    rows: Ints
    columns: Ints
    entries: Ints
    """Their places in the whole graph's adjacency."""


def neighbourhood(
    graph: Graph, targets: Ints, layers: int, fanout: int | None = None, random: np.random.Generator | None = None
) -> Subgraph:
    """All that the targets' predictions depend on, or with `random` at most `fanout` neighbours a node and layer.

    A node with d neighbours keeps k at even spacing from a random offset. Each is kept with probability
    k/d and then weighs d/k times as much, so the sum over them is unbiased.
    """
    levels = [targets]
    hops: list[Sparse] = []
    for _ in range(layers):
        upper = levels[0]
        degrees = graph.degrees[upper]
        kept = degrees if fanout is None else np.minimum(degrees, fanout)
        rows, places = runs_of(kept)
        boosts = degrees[rows] / kept[rows]
        if random is not None:
            offsets = (random.random(len(upper)) * degrees).astype(np.int64)
            places = (offsets[rows] + places * degrees[rows]) // kept[rows]
        entries = graph.adjacency.indptr[upper][rows] + places
        neighbours, boosts = graph.adjacency.indices[entries], boosts * graph.adjacency.data[entries]
        lower, columns = np.unique(np.concatenate([upper, neighbours]), return_inverse=True)
        scales = graph.scales[upper]
        weights = np.concatenate([scales**2, boosts * scales[rows] * graph.scales[neighbours]])
        hops.insert(0, _hop(rows, kept, columns, weights, len(lower)))
        levels.insert(0, lower)
    shares = np.full(len(targets), 1 / len(targets))
    return Subgraph(tuple(levels), tuple(hops), graph.features[levels[0]], graph.labels[targets], shares)


def links_among(graph: Graph, nodes: Ints) -> Links:
    rows, places = runs_of(graph.degrees[nodes])
    entries = graph.adjacency.indptr[nodes][rows] + places
    columns, inside = places_in(nodes, graph.adjacency.indices[entries])
    return Links(rows[inside], columns[inside], entries[inside])


def induced(graph: Graph, nodes: Ints, targets: Ints, shares: Floats, layers: int, boosts: Floats | None) -> Subgraph:
    """The sorted `nodes` and every edge among them.

    With `boosts`, a factor for each entry of the adjacency, edges keep the whole graph's weights times
    that. Without, the subgraph is normalised by its own degrees, as if nothing else existed.
    """
    rows, columns, entries = links_among(graph, nodes)
    counts, ties = np.bincount(rows, minlength=len(nodes)), graph.adjacency.data[entries]
    scales = 1 / np.sqrt(np.bincount(rows, ties, len(nodes)) + 1.0) if boosts is None else graph.scales[nodes]
    ties = ties if boosts is None else ties * boosts[entries]
    weights = np.concatenate([scales**2, scales[rows] * scales[columns] * ties])
    hop = _hop(rows, counts, np.concatenate([np.arange(len(nodes)), columns]), weights, len(nodes))
    hops = (*[hop] * (layers - 1), hop[np.searchsorted(nodes, targets)])
    return Subgraph((*[nodes] * layers, targets), hops, graph.features[nodes], graph.labels[targets], shares)


def _hop(rows: Ints, counts: Ints, columns: Ints, weights: Floats, width: int) -> Sparse:
    """`columns` and `weights` list each row's self-loop, and then the edges, whose `rows` are in order."""
    starts = np.concatenate([[0], np.cumsum(counts + 1)])
    order = np.empty(len(columns), dtype=np.int64)
    order[np.concatenate([starts[:-1], np.arange(len(rows)) + rows + 1])] = np.arange(len(columns))
    return sparse((weights[order], columns[order], starts), shape=(len(counts), width))
