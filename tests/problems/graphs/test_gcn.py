"""The network against dense arithmetic, finite differences and PyTorch."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz
from gdviz.optim.method import make_method
from gdviz.problems.graphs import gcn
from gdviz.problems.graphs.examples import communities, karate_club
from gdviz.problems.graphs.graph import Graph, Split, adjacency_of, sparse
from gdviz.problems.graphs.problem import GcnProblem
from gdviz.problems.graphs.samplers import KINDS, Sampling
from gdviz.problems.state import States
from tests.support import HERE


def untidy(seed):
    """Repeated edges, self-loops, an isolated node, an unlabelled one and a row of zeros: (graph, edges, features)."""
    random = np.random.default_rng(seed)
    edges = np.vstack([random.integers(1, 12, size=(25, 2)), [(3, 3), (4, 5), (5, 4)]])
    features = random.random((12, 5)) * (random.random((12, 5)) < 0.7)
    features[2] = 0
    labels = np.append(random.integers(3, size=11), -1)
    split = Split(np.arange(6), np.arange(6, 9), np.arange(9, 11))
    return (
        Graph("g", range(12), adjacency_of(edges, 12), sparse(features), labels, tuple("abc"), split),
        edges,
        features,
    )


def dense_logits(edges, features, weights):
    links = np.eye(len(features))
    links[edges[:, 0], edges[:, 1]] = links[edges[:, 1], edges[:, 0]] = 1
    links /= np.sqrt(np.outer(links.sum(axis=1), links.sum(axis=1)))
    hidden = features / np.maximum(features.sum(axis=1, keepdims=True), 1e-300)
    for matrix in weights[:-1]:
        hidden = np.maximum(links @ hidden @ matrix, 0)
    return links @ hidden @ weights[-1]


def differences(loss, point):
    return [(loss(point + nudge) - loss(point - nudge)) / 2e-7 for nudge in 1e-7 * np.eye(len(point))]


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 3))
def test_recorded_numbers_are_those_of_the_dense_model(seed, layers):
    graph, edges, features = untidy(seed)
    problem = GcnProblem(graph, gcn.Model(layers, hidden=4, weight_decay=0.01))
    solver = make_method("gd", {}, problem, 1).solver(problem, (), seed)
    state = solver.first()
    rows, logits = (
        problem.monitor(solver.estimator).measure(States([state]), True),
        dense_logits(edges, features, state.x),
    )
    losses = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(12), graph.labels]
    value = losses[:6].mean() + 0.005 * (state.x[0] ** 2).sum()
    assert [rows.values[0], problem.value(state.x)] == pytest.approx([value, value])
    assert rows.extras["val_loss"][0] == pytest.approx(losses[6:9].mean())
    assert rows.extras["test_accuracy"][0] == (logits.argmax(axis=1) == graph.labels)[9:11].mean()
    point = problem.layout.join(state.x)
    assert problem.gradients(point) == pytest.approx(differences(problem.values, point), abs=1e-6)
    assert rows.gradient_norms[0] == pytest.approx(np.linalg.norm(problem.gradients(point)))


@pytest.mark.parametrize("sampler", KINDS)
def test_gradient_of_a_sampled_step_under_dropout(sampler):
    problem = GcnProblem(untidy(1)[0], gcn.Model(layers=3, hidden=4))
    subgraph = problem.subgraph(Sampling(sampler, 3, 3), 0, 0)

    def passed(point):
        return gcn.forward(problem.layout.split(point), subgraph, gcn.Dropout(0.3, np.random.default_rng(5)))

    point = problem.layout.join(problem.start((), 2))
    gradient = problem.layout.join(gcn.backward(problem.layout.split(point), subgraph, passed(point)))
    expected = differences(lambda at: gcn.cross_entropies(passed(at).logits, subgraph.labels) @ subgraph.shares, point)
    assert np.abs(gradient).max() > 1e-3
    assert gradient == pytest.approx(expected, abs=1e-6)


def test_gradient_where_products_are_split_into_blocks():
    problem = GcnProblem(communities(3000, 4, 0.2, 0), gcn.Model(layers=3, hidden=32))
    point = problem.layout.join(problem.start((), 0))
    gradient = problem.gradients(point)
    nudge = 1e-6 * gradient / np.linalg.norm(gradient)
    slope = (problem.values(point + nudge) - problem.values(point - nudge)) / 2e-6
    assert slope == pytest.approx(np.linalg.norm(gradient), rel=1e-4)


def test_against_pytorch(monkeypatch):
    theirs = json.loads((HERE / "data" / "gcn-torch.json").read_text(encoding="utf-8"))
    problem = GcnProblem(karate_club(), gcn.Model(hidden=3, dropout=0))
    start = problem.layout.split(np.concatenate([np.sin(np.arange(1, 103)), np.cos(np.arange(1, 7))]))
    assert problem.layout.join(problem.gradient(start)) == pytest.approx(theirs["gradient"], rel=1e-10)
    monkeypatch.setattr(GcnProblem, "start", lambda *_: start)
    run = gdviz.run("karate-club", sliders={"hidden": 3, "dropout": 0}, optimizers="adam:lr=0.01", steps=10).runs[0]
    assert run.values == pytest.approx(theirs["losses"], rel=1e-9)


def test_dropout_keeps_the_mean():
    dropout = gcn.Dropout(0.3, np.random.default_rng(0))
    assert dropout.gain * dropout.applied(np.ones(100_000)).mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("sampler", KINDS)
def test_any_step_replays_exactly(sampler):
    def train(steps):
        spec = f"adam:lr=0.01,sampler={sampler},batch=4"
        return gdviz.run("communities", sliders={"nodes": 400}, optimizers=spec, steps=steps, seed=3).runs[0].trace

    long, short = train(40), train(17)
    assert long.values[:18].tolist() == short.values.tolist()
    for step in (33, 17, 0):
        assert long.replay.solver.problem.value(long.state_at(step)[1]) == pytest.approx(long.values[step], rel=1e-12)


def test_a_large_graph_trains_with_sampling_and_is_measured_at_a_stride():
    spec = "adam:lr=0.03,sampler=neighbor"
    run = gdviz.run("communities", sliders={"nodes": 100_000}, optimizers=spec, steps=123).runs[0]
    assert np.flatnonzero(np.isfinite(run.values)).tolist() == [0, 5, 10, 20, 50, 100, 123]
    assert run.findings["accuracy"]["test"] > 0.9
    assert run.trace.extras["nodes"].max() <= 32 * 6 * 6


def test_test_labels_change_nothing_but_the_test_accuracy():
    graph = untidy(4)[0]
    labels = graph.labels.copy()
    labels[graph.split.test] = (labels[graph.split.test] + 1) % 3
    ends = []
    for each in (graph, Graph(**vars(graph) | {"labels": labels})):
        problem = GcnProblem(each, gcn.Model())
        solver = make_method("adam", {"sampler": "walk"}, problem, 9).solver(problem, (), 0)
        ends.append(problem.layout.join(solver.advance(solver.first(), 9)[-1][1]).tolist())
    assert ends[0] == ends[1]
    assert not any("test" in name for name in problem.report.series)
