"""What the lessons on graph networks claim."""

import numpy as np
from pytest import approx

from gdviz.analysis.graphs.snapshot import projection, snapshot
from tests.lessons.support import runs, slide, with_set


def ends(run):
    return [snapshot(run.trace.problem, run.trace.state_at(step)) for step in (0, run.trace.steps)]


def test_graph_embeddings():
    run = runs("graph-embeddings", 2, "only member 9")[0]
    graph, (first, last) = run.trace.problem.graph, ends(run)
    assert [graph.ids[node] for node in graph.split.train] == [1, 34]
    assert [graph.ids[node] for node in np.flatnonzero(last.predicted != graph.labels)] == [9]

    def gap(shot):
        return np.linalg.norm(np.subtract(*(shot.embedding[graph.labels == side].mean(axis=0) for side in (0, 1))))

    assert gap(last) > 5 * gap(first)
    slide("graph-embeddings", 3, "three of five")
    sides = graph.labels[np.flatnonzero(graph.adjacency.toarray()[8])]
    assert (len(sides), (sides != graph.labels[8]).sum()) == (5, 3)
    narrow = runs("graph-embeddings", 4, "hidden to 2", sliders={"hidden": 2})[0]
    assert "100.0%" in projection(*ends(narrow)).plane.note and narrow.findings["accuracy"]["test"] > 0.9


def test_choosing_a_subgraph():
    whole, neighbor, node = runs("choosing-a-subgraph", 2, "within 3 points", "more than 8 points")
    assert [run.findings["mean_nodes"] for run in (neighbor, node)] == approx([200, 200], abs=10)
    best, close, poor = (run.findings["accuracy"]["val"] for run in (whole, neighbor, node))
    assert best - close < 0.03 < 0.08 < close - poor
    slide("choosing-a-subgraph", 3, "one time in eight")
    assert node.findings["mean_nodes"] / node.trace.problem.graph.size == approx(1 / 8, abs=0.01)
    assert np.nanmean(node.trace.extras["error"]) > 1.3 * np.nanmean(neighbor.trace.extras["error"])


def test_the_last_run_takes_other_samplers():
    for sampler in ("walk", "cluster"):
        assert with_set(slide("choosing-a-subgraph", 4, sampler), sampler=sampler).findings["accuracy"]["val"] > 0.5
