from itertools import combinations

import numpy as np
import pytest

import gdviz
from gdviz.analysis.bounds import theory_of, variance_at
from gdviz.analysis.bounds_study import SEEDS, study
from gdviz.figures.tables.bounds import with_theory_rate
from gdviz.problems.sums.batches import Batches
from tests.tables import classes, correlated, write_table

X, Y = correlated(9, 2, 0.5)
DESIGN = np.column_stack([np.ones(9), X])


@pytest.fixture
def solve(tmp_path):
    path = write_table(tmp_path, X, Y)
    return lambda spec, **more: gdviz.run(path, optimizers=spec, standardize=False, steps=100, tol=0, **more)


def studied(result):
    return list(study(result.traces[0].replay.solver, result.scene.steps))[-1]


def test_constants(solve):
    plain, biased = (
        theory_of(solve(f"gd:batch=3,estimator={name}").traces[0].replay.solver) for name in ("plain", "sarah")
    )
    assert plain.smoothness == pytest.approx(np.linalg.norm(DESIGN, 2) ** 2 / 9)
    assert biased.smoothness == pytest.approx((DESIGN**2).sum(axis=1).max())
    assert plain.gap == pytest.approx((Y @ Y - np.linalg.lstsq(DESIGN, Y)[1][0]) / 18)


def test_variance_is_that_over_all_batches(solve):
    point = np.array([1.0, -2, 0.5])
    each = (DESIGN @ point - Y)[:, None] * DESIGN
    means = np.array([each[list(rows)].mean(axis=0) for rows in combinations(range(9), 4)])
    assert variance_at(solve("gd").problem, Batches(9, 4), point) == pytest.approx(means.var(axis=0).sum())


def test_the_curves_are_running_means_of_real_runs(solve):
    found = studied(solve("gd:lr=0.1,batch=2", seed=3))
    for index in (0, SEEDS - 1):
        squares = (solve("gd:lr=0.1,batch=2", seed=3 + index).runs[0].gradients ** 2).sum(axis=1)
        assert found.means[index] == pytest.approx([squares[: int(count)].mean() for count in found.counts])


@pytest.mark.parametrize("model", ["linear", "logistic:l2=0.01"])
@pytest.mark.parametrize("spec", ["gd", "gd:batch=1", "gd:batch=6,estimator=svrg", "gd:batch=6,estimator=sarah"])
def test_at_the_theorys_rate_curves_lie_under_their_bounds(tmp_path, model, spec):
    first = gdviz.run(write_table(tmp_path, *classes(80)), model=model, optimizers=spec, steps=400)
    found = studied(gdviz.run(with_theory_rate(first)))
    theory = found.theory
    assert not theory.failure
    assert (found.means.mean(axis=0) <= theory.bound(found.counts)).all()
    if "sarah" in spec:
        assert theory.rate == pytest.approx((5**0.5 - 1) / (2 * theory.smoothness), rel=0.01)
        assert 0 < found.error_sum <= (theory.rate * theory.smoothness) ** 2 * found.estimate_sum


def test_the_best_bounds_fall_as_the_theory_says(solve):
    counts = np.array([1e6, 1e8])
    noisy, exact = (theory_of(solve(spec).traces[0].replay.solver).best_bound(counts) for spec in ("gd:batch=1", "gd"))
    assert (noisy[0] / noisy[1], exact[0] / exact[1]) == pytest.approx((10, 100))


@pytest.mark.parametrize(
    ("spec", "options", "failure"),
    [
        ("gd:lr=5,batch=2", {}, "above 1/L"),
        ("gd:lr=0.5,batch=3,estimator=sarah", {}, "above (√5 − 1)/2L"),
        ("gd:lr=0.01,batch=2,estimator=sarah,inner=3", {}, "longer than the batch"),
        ("gd:lr=0.01,batch=2,sampling=shuffle", {}, "not independent"),
        ("gd:lr=0.01,schedule=cosine", {}, "constant rate"),
        ("adam", {}, "plain rule"),
        ("gd:lr=0.01", {"maximize": True}, "descent"),
        ("gd:lr=0.01", {"model": "a*exp(b*x1)"}, "no L"),
    ],
)
def test_a_failed_assumption_is_named(solve, spec, options, failure):
    assert failure in studied(solve(spec, **options)).theory.failure
