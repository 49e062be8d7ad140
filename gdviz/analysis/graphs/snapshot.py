"""What the network makes of the drawn nodes at one step of a run. The weights are replayed from a checkpoint."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.graphs.layout import MOST_EDGES, Drawing, drawing_of
from gdviz.analysis.planes import principal_plane
from gdviz.arrays import Floats, Ints, Mask
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.graphs.graph import Graph, places_in
from gdviz.problems.graphs.subgraphs import Subgraph
from gdviz.problems.plane import Plane
from gdviz.problems.state import State

_FARTHEST = 1e100


@dataclass(frozen=True, eq=False)
class Sample:
    """The part of a step's subgraph that is in the drawing."""

    touched: Mask
    targets: Ints
    edges: Ints
    size: int
    """Its nodes, drawn or not."""
    target_count: int


@dataclass(frozen=True, eq=False)
class Snapshot:
    graph: Graph
    drawing: Drawing
    step: int
    probabilities: Floats
    embedding: Floats
    sample: Sample
    is_finite: bool
    is_whole: bool
    """Every step has this same subgraph."""

    @property
    def predicted(self) -> Ints:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def centred(self) -> Floats:
        """The embedding about its mean, since a drift of all nodes says nothing. It has two columns or more."""
        return np.pad(self.embedding - self.embedding.mean(axis=0), ((0, 0), (0, int(self.embedding.shape[1] < 2))))


class Projection(NamedTuple):
    plane: Plane
    extent: Floats
    """Where the nodes are at the two ends of the run."""


@lru_cache(maxsize=4)
def _sample(subgraph: Subgraph, drawing: Drawing) -> Sample:
    ends, drawn = places_in(drawing.nodes, subgraph.edges())
    size = len(drawing.nodes)
    pairs = np.unique(np.sort(ends[drawn.all(axis=1)], axis=1) @ (size, 1))
    targets, is_drawn = places_in(drawing.nodes, subgraph.targets)
    return Sample(
        places_in(subgraph.nodes, drawing.nodes)[1],
        targets[is_drawn],
        np.column_stack(np.divmod(pairs[:: 1 + len(pairs) // MOST_EDGES], size)),
        len(subgraph.nodes),
        len(subgraph.targets),
    )


def snapshot(problem: ClassifiesNodes, state: State) -> Snapshot:
    graph, drawing = problem.graph, drawing_of(problem.graph)
    with np.errstate(all="ignore"):
        chances, embedding = problem.classify(state.x, drawing.nodes)
    is_finite = bool(np.isfinite(chances).all() and np.abs(embedding).max() < _FARTHEST)
    if not is_finite:
        chances, embedding = np.full_like(chances, 1 / len(graph.classes)), np.zeros_like(embedding)
    subgraph, is_whole = problem.subgraph_before(state)
    return Snapshot(graph, drawing, state.step, chances, embedding, _sample(subgraph, drawing), is_finite, is_whole)


def projection(first: Snapshot, final: Snapshot) -> Projection:
    """One plane for the whole run, so that only learning moves the nodes: the principal one of the last embedding."""
    first_points, final_points = first.centred, (final if final.is_finite else first).centred
    # Interleaved pieces, since a long path would be thinned.
    plane = principal_plane([final_points[each::8] for each in range(8)], final_points.mean(axis=0))
    return Projection(plane, plane.project(np.concatenate([first_points, final_points])))
