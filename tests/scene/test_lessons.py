"""Each test asserts what a lesson's caption claims."""

import numpy as np
import pytest

import gdviz
from gdviz.analysis.derivation import derive
from gdviz.scene.library import lesson, lesson_files, presets


def ends(result):
    return np.array([run.points[-1] for run in result.runs])


def test_names_are_distinct_and_captions_short():
    assert not presets().keys() & lesson_files().keys()
    assert all(scene.title and 80 < len(scene.caption) < 400 for scene in map(lesson, lesson_files()))


@pytest.mark.parametrize("name", presets())
def test_every_run_of_a_preset_descends(name):
    result = gdviz.run(name)
    assert len(result.runs) >= 3
    assert all(np.nanmin(run.values) < run.values[0] - 0.1 and run.outcome != "undefined" for run in result.runs)


def test_one_variable():
    points = gdviz.run("one-variable").runs[0].points[:, 0]
    assert points[[1, 2, 3, 18]] == pytest.approx([0.6, 0.36, 0.216, 0.00010156], abs=5e-9)
    assert gdviz.run("one-variable", optimizers="gd:lr=0.5").runs[0].points[1, 0] == 0


def test_two_variables():
    points = gdviz.run("two-variables").runs[0].points
    np.testing.assert_allclose(
        points[[1, 2, 20]], [(-0.8, -1.6), (-0.64, -1.28), (-0.011529215, -0.023058430)], atol=5e-10
    )


def test_following_the_tangent():
    run = gdviz.run("following-the-tangent").runs[0]
    slopes, points = run.gradients[:2, 0], run.points[:, 0]
    assert [points[1], *slopes, *(run.values[:2] - slopes * points[:2])] == pytest.approx([1.96, 4, 3.92, -4, -3.8416])
    assert (np.diff(np.abs(np.diff(points))) < 0).all()


def test_derivative_and_partial_derivatives():
    assert gdviz.run("derivative").runs[0].gradients[0].tolist() == [-14]
    assert gdviz.run("partial-derivatives").runs[0].gradients[0].tolist() == [-8, -12]


def test_steepest_descent():
    result = gdviz.run("steepest-descent")
    start, gradient = result.runs[0].points[0], result.runs[0].gradients[0]
    angles = np.arctan2(*gradient[::-1]) + np.radians(np.arange(360))
    nudges = 1e-6 * np.column_stack([np.cos(angles), np.sin(angles)])
    slopes = (result.problem.values(start + nudges) - result.problem.values(start - nudges)) / 2e-6
    np.testing.assert_allclose(slopes, np.linalg.norm(gradient) * np.cos(np.radians(np.arange(360))), atol=1e-6)


def test_chain_rule():
    assert derive(gdviz.run("chain-rule").problem.formula, "x").result == "8x + 4"


def test_learning_rate():
    small, right, large = gdviz.run("learning-rate").runs
    assert (small.outcome, right.outcome, large.outcome) == ("step-limit", "minimum", "diverged")
    assert len(right.points) <= 21
    assert (np.diff(large.values) > 0).all()
    assert gdviz.run("learning-rate", optimizers="gd:lr=1").runs[0].outcome == "oscillating"


def test_decaying_rate():
    constant, decaying = gdviz.run("decaying-rate").runs
    assert constant.outcome == "oscillating"
    assert constant.values[-1] > 10 * decaying.values[-1]


def test_when_to_stop():
    good, tiny = gdviz.run("when-to-stop").runs
    assert (good.outcome, tiny.outcome, len(tiny.points)) == ("minimum", "stalled", 2)
    assert gdviz.run("when-to-stop", stop="gradient").runs[1].outcome == "step-limit"


def test_local_minima():
    result = gdviz.run("local-minima")
    assert {run.outcome for run in result.runs} == {"minimum"}
    assert len(np.unique(ends(result).round(2), axis=0)) == 5
    assert sum("lower one" not in run.advice for run in result.runs) == 1


def test_saddle_points():
    plain, noisy = gdviz.run("saddle-points").runs
    assert (plain.outcome, noisy.values[-1]) == ("saddle", pytest.approx(-1, abs=1e-3))
    assert gdviz.run("saddle-points", start=(-2, 0.001)).runs[0].values[-1] == pytest.approx(-1, abs=1e-3)


def test_gradient_ascent():
    run = gdviz.run("gradient-ascent").runs[0]
    assert [*run.points[-1], run.values[-1]] == pytest.approx([1, 0.5, 4], abs=1e-5)
    assert gdviz.run("gradient-ascent", maximize=False).runs[0].outcome == "diverged"


def test_momentum_in_a_ravine():
    plain, momentum = gdviz.run("momentum-in-a-ravine").runs
    assert (plain.points[:20, 1] * plain.points[1:21, 1] < 0).all()
    assert (plain.outcome, momentum.outcome, len(momentum.points) < len(plain.points) / 4) == (
        "minimum",
        "minimum",
        True,
    )
    assert gdviz.run("momentum-in-a-ravine", optimizers="momentum:lr=0.9,beta=0.95").runs[0].points[:, 0].max() > 2


def test_adaptive_on_a_plateau():
    result = gdviz.run("adaptive-on-a-plateau")
    assert np.linalg.norm(result.runs[0].gradients[0]) < 0.001
    assert np.abs(ends(result)[:2] - result.scene.start).max() < 0.1
    assert np.abs(ends(result)[2:]).max() < 0.05
    assert gdviz.run("adaptive-on-a-plateau", start=(-1, 0.5)).runs[0].outcome == "minimum"


def test_line_search_and_newton():
    search, cg, newton = gdviz.run("line-search-and-newton").runs
    moves = np.diff(search.points[:8], axis=0)
    np.testing.assert_allclose((moves[1:] * moves[:-1]).sum(axis=1), 0, atol=1e-9)
    assert [(len(run.points) - 1, run.outcome) for run in (cg, newton)] == [(2, "minimum"), (1, "minimum")]


def test_trust_regions():
    trusting, newton = gdviz.run("trust-regions").runs
    assert (trusting.outcome, newton.outcome) == ("minimum", "saddle")
    ideas = [trusting.replay.explain(step).idea for step in range(1, trusting.trace.steps + 1)]
    radii = [region.radius for idea in ideas for region in idea.regions]
    assert radii[:4] == pytest.approx([0.25, 0.5, 1, 0.25])
    newtons = -np.linalg.solve(trusting.trace.problem.hessians(trusting.points[-3:-2])[0], trusting.gradients[-3])
    np.testing.assert_allclose(trusting.points[-2] - trusting.points[-3], newtons, rtol=1e-8)


def test_descent_without_gradients():
    simplex, gd = gdviz.run("descent-without-gradients").runs
    assert simplex.points[-1] == pytest.approx([1, 0.5], abs=1e-5)
    assert gd.outcome == "oscillating"
    moves = {simplex.replay.explain(step).idea.move for step in range(1, 20)}
    assert {"reflect", "expand", "contract inside"} <= moves
