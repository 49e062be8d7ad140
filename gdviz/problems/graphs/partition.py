"""Cuts a graph into small, well-connected parts."""

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import Sparse, runs_of, sparse

_ROUNDS = 24


def partition(adjacency: Sparse, most: int) -> Ints:
    """A part for each node, numbered from 0. No part has more than `most` nodes.

    Every node starts as a part. In each round a random half of the parts each join the neighbouring part
    that they are most densely tied to, as in the coarsening phase of a multilevel partitioner.
    """
    random = np.random.default_rng(0)
    parts, ties = np.arange(adjacency.shape[0]), adjacency
    for _ in range(_ROUNDS):
        sizes = np.bincount(parts)
        rows, _ = runs_of(np.diff(ties.indptr))
        # Parts only grow, so a tie that cannot be used now never can.
        usable = (rows != ties.indices) & (sizes[rows] + sizes[ties.indices] <= most)
        if not usable.any():
            break
        rows, columns, counts = rows[usable], ties.indices[usable], ties.data[usable]
        movers, hosts = _best_hosts(rows, columns, counts / sizes[columns], random)
        merged = _merged(sizes, movers, hosts, most)
        parts = merged[parts]
        ties = sparse((counts, (merged[rows], merged[columns])), shape=(int(merged.max()) + 1,) * 2)
    return parts


def _best_hosts(rows: Ints, columns: Ints, densities: Floats, random: np.random.Generator) -> tuple[Ints, Ints]:
    scores = densities * (1 + 1e-3 * random.random(len(rows)))
    best = np.zeros(int(rows[-1]) + 1)
    np.maximum.at(best, rows, scores)
    moves = random.random(len(best)) < 0.5
    chosen = np.flatnonzero((scores == best[rows]) & moves[rows] & ~moves[columns])
    movers, firsts = np.unique(rows[chosen], return_index=True)
    return movers, columns[chosen[firsts]]


def _merged(sizes: Ints, movers: Ints, hosts: Ints, most: int) -> Ints:
    """Each part's new number. A host takes its movers in turn, until it is full."""
    order = np.argsort(hosts, kind="stable")
    movers, hosts = movers[order], hosts[order]
    arrived = np.cumsum(sizes[movers])
    before = (arrived - sizes[movers])[np.searchsorted(hosts, hosts)]
    fits = sizes[hosts] + arrived - before <= most
    merged = np.arange(len(sizes))
    merged[movers[fits]] = hosts[fits]
    return np.unique(merged, return_inverse=True)[1]
