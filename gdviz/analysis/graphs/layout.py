"""Which nodes of a graph are drawn, and where they go when laid out by its structure."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.graphs.graph import Graph, adjacency_of
from gdviz.problems.graphs.subgraphs import links_among, neighbourhood

MOST_NODES = 3_000
MOST_EDGES = 8_000
_SUBSET = 2_000
_SEEDS = 60
_ROUNDS = 300
_ROUNDS_A_PICTURE = 50
_PAIRS_A_ROUND = 36_000
_GRAVITY = 0.12


@dataclass(frozen=True, eq=False)
class Drawing:
    nodes: Ints
    """Sorted. Everything else about a drawing goes by a node's place in this list."""
    edges: Ints


@dataclass(frozen=True, eq=False)
class Layout:
    drawing: Drawing
    places: Floats


_drawings: WeakKeyDictionary[Graph, Drawing] = WeakKeyDictionary()
_finished: WeakKeyDictionary[Drawing, Floats] = WeakKeyDictionary()


def drawing_of(graph: Graph) -> Drawing:
    """The very same object in every thread, for as long as the graph lives."""
    return _drawings.get(graph) or _drawings.setdefault(graph, _drawing(graph))


def _drawing(graph: Graph) -> Drawing:
    random = np.random.default_rng(0)
    nodes = np.arange(graph.size) if graph.size <= MOST_NODES else _surroundings(graph, random)
    rows, columns, _ = links_among(graph, nodes)
    return Drawing(nodes, random.permutation(np.column_stack([rows, columns])[rows < columns])[:MOST_EDGES])


def _surroundings(graph: Graph, random: np.random.Generator) -> Ints:
    """The nodes around a few training nodes. Uniformly random ones would have hardly an edge among them."""
    nodes = np.sort(random.permutation(graph.split.train)[:_SEEDS])
    while len(nodes) < _SUBSET:
        fresh = np.setdiff1d(neighbourhood(graph, nodes, 1).nodes, nodes)
        if len(fresh) < _SEEDS:
            fresh = np.union1d(fresh, np.setdiff1d(random.integers(graph.size, size=_SEEDS), nodes))
        nodes = np.union1d(nodes, random.permutation(fresh)[: _SUBSET - len(nodes)])
    return nodes


def layouts(graph: Graph) -> Iterator[Layout]:
    """Ever more settled. Edges pull in proportion to their length and nodes repel in inverse proportion."""
    drawing = drawing_of(graph)
    if drawing not in _finished:
        for places in _settling(drawing.edges, len(drawing.nodes)):
            yield Layout(drawing, places)
        _finished[drawing] = places
    yield Layout(drawing, _finished[drawing])


def _settling(edges: Ints, size: int) -> Iterator[Floats]:
    random, adjacency = np.random.default_rng(0), adjacency_of(edges, size)
    degrees = np.diff(adjacency.indptr)
    # Points are complex numbers here. Noise that is smoothed along the edges already has the communities apart.
    points = random.normal(size=size) + 1j * random.normal(size=size)
    jitter = 0.05 * points
    for _ in range(12):
        points = (points + adjacency @ points) / (1 + degrees)
    points = jitter + points * np.minimum(1, np.median(np.abs(points)) * 2 / np.abs(points)) / np.median(np.abs(points))
    for done in range(1, _ROUNDS + 1):
        force = adjacency @ points - degrees * points + _repulsion(points, random) - _GRAVITY * points
        move, longest = force / (1 + degrees), 0.3 * (1.01 - done / _ROUNDS) ** 2
        points = points + move * (longest / np.maximum(np.abs(move), longest))
        if done % _ROUNDS_A_PICTURE == 0:
            yield _framed(points)


def _repulsion(points: Floats, random: np.random.Generator) -> Floats:
    """The mean push from all other nodes, or in a large graph from a few random ones."""
    size = len(points)
    count = _PAIRS_A_ROUND // size
    others = np.arange(size)[:, None] if count >= size else random.integers(size, size=(count, size))
    apart = points - points[others]
    return np.asarray((apart * (1 / (apart.real**2 + apart.imag**2 + 1e-3))).mean(axis=0))


def _framed(points: Floats) -> Floats:
    """With the long side level, and stragglers drawn in so that they do not shrink the rest."""
    centred = points - points.mean()
    centred = centred * np.exp(-0.5j * np.angle((centred**2).sum()))
    reach = 1.3 * np.quantile(np.abs(centred), 0.85) + 1e-9
    centred = centred / (1 + (np.abs(centred) / reach) ** 4) ** 0.25
    return np.column_stack([centred.real, centred.imag])
