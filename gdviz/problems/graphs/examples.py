"""The graphs that need no file: Zachary's karate club, and generated communities."""

import json
from importlib.resources import files

import numpy as np

from gdviz.arrays import Ints
from gdviz.problems.graphs.graph import Graph, Sparse, Split, adjacency_of, one_hot, seeded_split, sparse

_MEAN_DEGREE = 8
_TOPIC_WORDS = 32
_WORDS_A_NODE = 8
_ON_TOPIC = 0.2
"""So low that a node's own words say little, and its neighbours matter."""


def karate_club() -> Graph:
    """Only the two leaders are trained on. A quarter of the other members validate."""
    club = json.loads((files("gdviz.resources") / "data" / "karate.json").read_bytes())
    classes, labels = np.unique(club["clubs"], return_inverse=True)
    size = len(labels)
    others = np.arange(1, size - 1)
    split = Split(np.array([0, size - 1]), others[others % 4 == 0], others[others % 4 != 0])
    adjacency = adjacency_of(np.array(club["edges"]) - 1, size)
    name = "Karate club (Zachary, 1977)"
    return Graph(name, range(1, size + 1), adjacency, one_hot(size), labels, tuple(classes.tolist()), split)


def communities(size: int, count: int, mixing: float, seed: int) -> Graph:
    """`count` equal communities. `mixing` is the share of the edges that join two different ones."""
    random = np.random.default_rng([seed, 0])
    labels = np.arange(size) * count // size
    firsts = np.searchsorted(labels, np.arange(count + 1))
    tails = random.integers(size, size=size * _MEAN_DEGREE // 2)
    shifts = random.integers(1, count, size=len(tails)) * (random.random(len(tails)) < mixing)
    theirs = (labels[tails] + shifts) % count
    heads = firsts[theirs] + (random.random(len(tails)) * np.diff(firsts)[theirs]).astype(int)
    return Graph(
        f"{count} communities",
        range(size),
        adjacency_of(np.column_stack([tails, heads]), size),
        _words(labels, count, random),
        labels,
        tuple(f"community {index + 1}" for index in range(count)),
        seeded_split(labels, seed, train=0.1, val=0.3),
    )


def _words(labels: Ints, count: int, random: np.random.Generator) -> Sparse:
    """A bag of words for each node. Some come from its community's topic, and the rest from any."""
    nodes = np.repeat(np.arange(len(labels), dtype=np.int32), _WORDS_A_NODE)
    topics = np.where(random.random(len(nodes)) < _ON_TOPIC, labels[nodes], random.integers(count, size=len(nodes)))
    words = (topics * _TOPIC_WORDS + random.integers(_TOPIC_WORDS, size=len(nodes))).astype(np.int32)
    return sparse((np.ones(len(nodes)), (nodes, words)), shape=(len(labels), count * _TOPIC_WORDS))
