"""The estimators, against loops written straight from their definitions."""

import re
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import gdviz
from gdviz.optim.catalogue import built_in
from gdviz.problems.sums.batches import Batches
from tests.methods import is_exact
from tests.tables import classes, correlated, write_table

X, Y = correlated(10, 2, 0.3)
DESIGN = np.column_stack([np.ones(10), X])


@pytest.fixture
def run(tmp_path):
    path = write_table(tmp_path, X, Y)
    return lambda spec, **more: gdviz.run(path, optimizers=spec, standardize=False, **{"steps": 40} | more).runs[0]


def gradient(point, rows=slice(None)):
    return DESIGN[rows].T @ (DESIGN[rows] @ point - Y[rows]) / len(Y[rows])


def batches_of(run):
    solver = run.replay.solver
    return solver.problem.batches(solver.method.values, solver.seed)


@pytest.mark.parametrize("model", ["linear:l2=0.1", "logistic:l2=0.1", "a*exp(b*x1) + c*x2"])
def test_the_mean_over_all_batches_is_the_full_gradient(tmp_path, model):
    problem = gdviz.run(write_table(tmp_path, X[:7], [0, 1, 1, 0, 1, 0, 0]), model=model, steps=0).problem
    point = np.array([0.3, -0.2, 0.5])
    each = [problem.loss.batch_gradient(point, np.array(rows)) for rows in combinations(range(7), 3)]
    np.testing.assert_allclose(np.mean(each, axis=0), problem.gradients(point), rtol=1e-12)


def test_random_batches_are_uniform_and_have_no_repeats():
    counts = Counter(tuple(Batches(5, 3).rows(step).tolist()) for step in range(5000))
    assert set(counts) == set(combinations(range(5), 3))
    assert all(420 < count < 580 for count in counts.values())


def test_shuffling_visits_each_row_once_an_epoch():
    batches = Batches(10, 4, shuffled=True)
    epochs = [np.concatenate([batches.rows(3 * epoch + step) for step in range(3)]).tolist() for epoch in range(3)]
    assert all(sorted(epoch) == list(range(10)) for epoch in epochs)
    assert epochs[0] != epochs[1] != epochs[2]


@pytest.mark.parametrize("sampling", ["random", "shuffle"])
@pytest.mark.parametrize("estimator", ["plain", "svrg,inner=5", "sarah,inner=5"])
def test_paths_and_costs(run, estimator, sampling):
    found = run(f"gd:lr=0.05,batch=3,sampling={sampling},estimator={estimator}")
    points, costs, anchor = [np.zeros(3)], [(0, 0)], None
    for step in range(40):
        x, rows = points[-1], batches_of(found).rows(step)
        if estimator == "plain":
            v, cost = gradient(x, rows), (len(rows), len(rows))
        elif step % 5 == 0:
            v, cost = gradient(x), (10, 10)
            anchor = x, v
        else:
            v, cost = gradient(x, rows) - gradient(anchor[0], rows) + anchor[1], (len(rows), 2 * len(rows))
            anchor = (x, v) if estimator.startswith("sarah") else anchor
        points.append(x - 0.05 * v)
        costs.append(cost)
    np.testing.assert_allclose(found.points, points, rtol=1e-11)
    np.testing.assert_allclose(found.gradients, [gradient(x) for x in points], atol=1e-12)
    clocks = np.column_stack([10 * found.trace.extras["epochs"], found.trace.extras["evaluations"]])
    np.testing.assert_allclose(clocks, np.cumsum(costs, axis=0))


def test_one_seed_gives_one_path(run):
    first, longer, other = run("adam:batch=2", seed=4), run("adam:batch=2", seed=4, steps=900), run("adam:batch=2")
    assert np.array_equal(first.points, longer.points[:41])
    assert not np.array_equal(first.points, other.points)


@pytest.mark.parametrize("batch", ["batch=10", "batch=500", "estimator=sarah", "batch=2,estimator=svrg,inner=1"])
def test_what_amounts_to_all_the_rows(run, batch):
    assert np.array_equal(run(f"gd:lr=0.1,{batch}").points, run("gd:lr=0.1").points)


@pytest.mark.parametrize("rule", [each for each in built_in() if not is_exact(each)])
def test_every_rule_takes_every_estimator(run, rule):
    for estimator in ("plain", "svrg", "sarah"):
        found = run(f"{rule}:batch=5,estimator={estimator}")
        assert found.values.min() < found.values[0] / 2


def test_only_variance_reduction_reaches_the_minimum(run):
    outcomes = [run(f"gd:lr=0.1,batch=2,estimator={name}", steps=3000).outcome for name in ("svrg", "sarah", "plain")]
    assert outcomes[:2] == ["minimum", "minimum"]
    assert outcomes[2] in ("oscillating", "step-limit")


@pytest.mark.parametrize("stop", ["gradient", "step", "digits"])
def test_a_lucky_batch_stops_nothing(tmp_path, stop):
    # At the start, the gradient of each row with y = 0 is exactly zero.
    path = write_table(tmp_path, range(20), [0] * 19 + [50])
    assert gdviz.run(path, optimizers="gd:lr=0.1,batch=1", steps=30, stop=stop).runs[0].trace.steps == 30


def test_the_inspector_lists_the_batch_and_its_sum(run):
    found = run("gd:lr=0.1,batch=3")
    text, rows = gdviz.explain(found, 5), batches_of(found).rows(4)
    assert re.findall(r"Line (\d+):", text) == [str(row + 2) for row in rows]
    total = re.search(r"Their sum is \((.*?)\)", text)[1].replace("−", "-").split(",")
    assert list(map(float, total)) == pytest.approx(3 * gradient(found.points[4], rows), rel=1e-5)


def test_a_large_logistic_table_is_measured_at_a_stated_stride(tmp_path, cli_json):
    options = "--model", "logistic", "--optimizer", "gd:lr=0.1,batch=8", "--steps", 47
    report = cli_json("run", write_table(tmp_path, *classes(4000)), *options)
    measured = [step for step, value in enumerate(report["runs"][0]["values"]) if value is not None]
    assert (report["loss_stride"], measured) == (20, [0, 1, 4, 16, 20, 40, 47])


@pytest.mark.parametrize(
    ("settings", "message"),
    [("batch=0", "at least 1"), ("batch=1.5", "whole"), ("inner=3", "needs estimator"), ("estimator=saga", "svrg")],
)
def test_bad_settings(run, settings, message):
    with pytest.raises(gdviz.InputError, match=message):
        run(f"gd:{settings}")
