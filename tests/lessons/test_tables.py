"""What the lessons on learning from data claim."""

import numpy as np
from pytest import approx

import gdviz
from gdviz.analysis.bounds import theory_of
from gdviz.analysis.bounds_study import study
from tests.lessons.support import descend, runs, slide, turns, with_set


def floor(run):
    return np.sqrt(np.mean(run.trace.gradient_norms[-300:] ** 2))


def columns(run):
    data = run.trace.problem.data
    return data.features[:, 0], data.target


def test_why_scale_features():
    scene = slide("why-scale-features", 2, "0.052", "200 steps", "0.07")
    run = gdviz.run(scene).runs[0]
    x, y = columns(run)
    assert 0 <= x.min() < 1 and 9 < x.max() <= 10
    by_hand = descend(lambda a, b: (np.mean(a + b * x - y), np.mean((a + b * x - y) * x)), (-2, 0), 0.052, 200)
    assert run.points == approx(by_hand) and run.outcome == "step-limit" and (turns(run.points[:8]) > 2.5).all()
    assert with_set(scene, lr=0.07).outcome == "diverged"
    slide("why-scale-features", 3, "over 100")
    assert np.linalg.cond([[1, x.mean()], [x.mean(), np.mean(x**2)]]) > 100
    scaled = gdviz.run(slide("why-scale-features", 4, "within 30 steps"), standardize=True).scene
    for rate, steps in ((0.5, 30), (1.0, 1)):
        run = with_set(scaled, lr=rate)
        assert (run.outcome, run.trace.steps <= steps) == ("minimum", True)
        assert run.findings["coefficients"] == approx(np.polyfit(x, y, 1)[::-1], rel=1e-6)


def test_batch_stochastic_and_mini_batch():
    whole, single, mini = runs("batch-stochastic-and-mini-batch", 2, "60 rows", "in ten")
    assert turns(whole.points[:20]).mean() < 1e-6 < turns(mini.points[:20]).mean() < turns(single.points[:20]).mean()
    assert (single.trace.extras["epochs"][60], whole.trace.extras["epochs"][10]) == (1, 10)
    assert single.values[60] < min(whole.values[10], mini.values[8])
    x, y = columns(whole)
    each_row = -y[:, None] * np.column_stack([np.ones(60), (x - x.mean()) / x.std()])
    assert each_row.mean(axis=0) == approx(whole.gradients[0])
    assert (each_row @ whole.gradients[0] > 0).mean() > 0.6


def test_noise_floor():
    fast, slow, decaying = runs("noise-floor", 2, "A tenth of the rate")
    assert floor(fast) / floor(slow) == approx(np.sqrt(10), rel=0.35) and floor(slow) > floor(decaying)
    assert floor(fast) == approx(np.sqrt(np.mean(fast.trace.gradient_norms[100:400] ** 2)), rel=0.3)
    assert max(fast.trace.gradient_norms[20], decaying.trace.gradient_norms[20]) < slow.trace.gradient_norms[20] / 2
    averaged = with_set(slide("noise-floor", 4, "batch of 10"), batch=10.0)
    assert floor(averaged) == approx(floor(slow), rel=0.35)


def test_variance_reduction():
    plain, svrg, sarah = runs("variance-reduction", 2)
    assert floor(plain) > 0.1
    x, y = columns(plain)
    for run in (svrg, sarah):
        assert run.findings["coefficients"] == approx(np.polyfit(x, y, 1)[::-1], rel=1e-6)
    *_, found = study(sarah.replay.solver, 1500)
    assert found.theory.is_biased and not found.theory.failure
    assert (found.means <= found.theory.bound(found.counts)).all()
    longer = with_set(slide("variance-reduction", 4, "Make it 9"), inner=9.0)
    assert "inner loop" in theory_of(longer.replay.solver).failure and longer.outcome == "minimum"


def test_four_times_the_rows_halve_the_fan():
    scene = slide("batch-stochastic-and-mini-batch", 4, "to 4, and then to 16")

    def spread(batch):
        # At so small a rate, every step samples the gradient at the start.
        moves = np.diff(with_set(scene, batch=batch, lr=1e-9).points, axis=0)
        return np.sqrt(moves.var(axis=0).sum())

    assert spread(4.0) / spread(16.0) == approx(2, rel=0.2)
