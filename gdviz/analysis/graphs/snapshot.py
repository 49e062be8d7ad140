"""What the network makes of the drawn nodes at one step of a run. The weights are replayed from a checkpoint."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.graphs.layout import MOST_EDGES, Drawing, drawing_of
from gdviz.analysis.planes import Plane, principal_plane
from gdviz.arrays import Floats, Ints, Mask
from gdviz.optim.trace import Trace
from gdviz.problems.graphs import gcn
from gdviz.problems.graphs.graph import Graph, places_in
from gdviz.problems.graphs.problem import GcnProblem
from gdviz.problems.graphs.subgraphs import Subgraph, neighbourhood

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


def network_of(trace: Trace) -> GcnProblem:
    problem = trace.stepper.problem
    assert isinstance(problem, GcnProblem)
    return problem


@lru_cache(maxsize=2)
def _field(graph: Graph, layers: int) -> Subgraph:
    return neighbourhood(graph, drawing_of(graph).nodes, layers)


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


def snapshot(trace: Trace, step: int) -> Snapshot:
    """The subgraph is that of the step that led here, as in the inspector. At the start it is the first step's."""
    problem = network_of(trace)
    graph, (_, weights, _, _, drawn) = problem.graph, trace.state_at(step)
    drawing, field = drawing_of(graph), _field(graph, problem.model.layers)
    with np.errstate(all="ignore"):
        done = gcn.forward(weights, field)
        chances, embedding = np.exp(gcn.log_softmax(done.logits)), gcn.embedding(field, done)
    is_finite = bool(np.isfinite(chances).all() and np.abs(embedding).max() < _FARTHEST)
    if not is_finite:
        chances, embedding = np.full_like(chances, 1 / len(graph.classes)), np.zeros_like(embedding)
    sample = _sample(problem.subgraph(drawn.plan, drawn.seed, max(0, step - 1)), drawing)
    return Snapshot(graph, drawing, step, chances, embedding, sample, is_finite, drawn.plan == problem.whole_plan)


def projection(trace: Trace, last: int) -> Projection:
    """One plane for the whole run, so that only learning moves the nodes: the principal one of the last embedding."""
    first, final = snapshot(trace, 0), snapshot(trace, last)
    first_points, final_points = first.centred, (final if final.is_finite else first).centred
    # Interleaved pieces, since a long path would be thinned.
    plane = principal_plane([final_points[each::8] for each in range(8)], final_points.mean(axis=0))
    return Projection(plane, plane.project(np.concatenate([first_points, final_points])))
