"""Each test asserts what a lesson's caption claims."""

import numpy as np
import pytest

import gdviz
from gdviz.analysis.bounds import theory_of
from gdviz.analysis.bounds_study import study


def turns(points):
    moves = np.diff(points, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    return np.arccos(np.clip((moves[1:] * moves[:-1]).sum(axis=1), -1, 1))


def floor(run):
    return np.sqrt(np.mean(run.trace.gradient_norms[-300:] ** 2))


def test_batch_stochastic_and_mini_batch():
    result = gdviz.run("batch-stochastic-and-mini-batch")
    whole, single, mini = result.runs
    assert result.problem.rows == 60
    assert result.focus is single
    assert turns(whole.points[:20]).mean() < 1e-6 < turns(mini.points[:20]).mean() < turns(single.points[:20]).mean()
    assert (single.trace.extras["epochs"][60], whole.trace.extras["epochs"][10]) == (1, 10)
    assert single.values[60] < whole.values[10]


def test_why_scale_features():
    result = gdviz.run("why-scale-features")
    run = result.runs[0]
    assert (run.method.rate, run.outcome, run.trace.steps) == (0.052, "step-limit", 200)
    assert (turns(run.points[:8]) > 2.5).all()
    assert gdviz.run("why-scale-features", optimizers="gd:lr=0.07").runs[0].outcome == "diverged"
    scaled = gdviz.run("why-scale-features", standardize=True, optimizers="gd:lr=0.5")
    assert scaled.runs[0].outcome == "minimum"
    assert scaled.runs[0].trace.steps <= 30
    np.testing.assert_allclose(scaled.problem.hessians(np.zeros((1, 2)))[0], np.eye(2), atol=1e-12)
    assert scaled.runs[0].findings["coefficients"] == pytest.approx(result.problem.optimum, rel=1e-6)


def test_noise_floor():
    fast, slow, decaying = gdviz.run("noise-floor").runs
    assert floor(fast) > 2 * floor(slow) > 2 * floor(decaying)
    assert floor(fast) == pytest.approx(np.sqrt(np.mean(fast.trace.gradient_norms[100:400] ** 2)), rel=0.3)
    assert max(fast.trace.gradient_norms[20], decaying.trace.gradient_norms[20]) < slow.trace.gradient_norms[20] / 2
    assert floor(gdviz.run("noise-floor", optimizers="gd:lr=0.2,batch=16").runs[0]) < floor(fast) / 2


def test_variance_reduction():
    plain, svrg, sarah = gdviz.run("variance-reduction").runs
    assert floor(plain) > 0.1
    assert (svrg.outcome, sarah.outcome) == ("minimum", "minimum")
    *_, found = study(sarah.replay.solver, 1500)
    assert found.theory.is_biased
    assert not found.theory.failure
    assert (found.means <= found.theory.bound(found.counts)).all()
    longer = gdviz.run("variance-reduction", optimizers="gd:lr=0.15,batch=8,estimator=sarah,inner=9")
    assert "inner loop" in theory_of(longer.traces[0].replay.solver).failure
