"""What the lessons on plain descent and its calculus claim, and the answers to what they ask."""

import numpy as np
from pytest import approx

import gdviz
from gdviz.analysis.derivation import derive
from tests.lessons.support import descend, runs, slide, turns, typed, with_set


def test_one_variable():
    points = runs("one-variable", 2, "0.6, 0.36 and 0.216", "0.00010156 after 18")[0].points[:, 0]
    assert points == approx(0.6 ** np.arange(19)) and round(0.6**18, 8) == 0.00010156
    trial = slide("one-variable", 4)
    assert with_set(trial, lr=0.5).points[1, 0] == 0
    assert with_set(trial, lr=1.0).points[:4, 0].tolist() == [1, -1, 1, -1]


def test_two_variables():
    points = runs("two-variables", 2, "(−0.011529215, −0.023058430) after 20")[0].points
    np.testing.assert_allclose(points, np.outer(0.8 ** np.arange(21), (-1, -2)))
    assert points[20] == approx((-0.011529215, -0.023058430), abs=5e-10)
    trial = slide("two-variables", 4, "three times as steep")
    steeper = gdviz.run(trial).runs[0]
    assert gdviz.check(steeper, f"{trial.work}(-0.8, -0.8)\n(-0.64, -0.32)").first_wrong is None
    assert turns(steeper.points[:3])[0] > 0.1


def test_learning_rate():
    small, right, large = each = runs("learning-rate", 2, "still at 0.44", "within 20 steps")
    slide("learning-rate", 3, "0.96, 0.4 and −1.1")
    assert [run.points[1, 0] / 1.5 for run in each] == approx([0.96, 0.4, -1.1])
    assert small.points[30, 0] == approx(0.44, abs=0.005)
    assert (right.outcome, right.trace.steps <= 20, large.outcome) == ("minimum", True, "diverged")
    trial = slide("learning-rate", 4, "2x^2")
    for scene, curvature in ((trial, 2), (typed(trial, "2x^2").scene, 4)):
        signs = [np.sign(with_set(scene, lr=share / curvature).points[1, 0]) for share in (0.99, 1.01)]
        assert (signs, with_set(scene, lr=2 / curvature).outcome) == ([1, -1], "oscillating")


def test_when_to_stop():
    good, tiny = runs("when-to-stop", 2, "a single step")
    assert (good.outcome, tiny.outcome, tiny.trace.steps) == ("minimum", "stalled", 1)
    slide("when-to-stop", 3, r"\sqrt{61}", "0.00078")
    assert np.linalg.norm(tiny.points[1] - tiny.points[0]) == approx(1e-4 * np.hypot(5, 6))
    patient = runs("when-to-stop", 4, "500 steps", stop="gradient")[1]
    assert (patient.outcome, patient.trace.steps) == ("step-limit", 500)


def test_derivative():
    run = runs("derivative", 2, "1.4, 1.12 and 0.896")[0]
    assert np.diff(run.points[:4, 0]) == approx([1.4, 1.12, 0.896])
    secant = slide("derivative", 3, "that is −6", "-14")
    rise = np.diff(run.trace.problem.values(np.array([[-7], [-7 + secant.display.secant]])))[0]
    assert (rise / 8, run.gradients[0, 0]) == (-6, -14)
    near = runs("derivative", 4, "4x - 4", "0.04", "0.1584")[0]
    slope = near.gradients[0, 0]
    assert [slope, near.values[0] - 2 * slope, near.points[1, 0], 4 - near.values[1]] == approx([4, -4, 1.96, 0.1584])


def test_chain_rule():
    run = runs("chain-rule", 2, "32%", "1.5 to 1.02", "0.6936")[0]
    assert run.points[:3, 0] + 0.5 == approx([1.5, 1.02, 0.6936])
    assert derive(run.trace.problem.formula, "x").result == "8x + 4"
    trial = slide("chain-rule", 4, "(2x + y)(y - 3)")
    gaps = typed(trial, "(3x + 1)^2").runs[0].points[:2, 0] + 1 / 3
    assert 1 - gaps[1] / gaps[0] == approx(0.08 * 3**2)
    assert typed(trial, "(2x + y)(y - 3)").runs[0].method.rate == 0.04


def test_partial_derivatives():
    run = runs("partial-derivatives", 2, "(0.8, 1.2)", "1.5 times")[0]
    moves = np.diff(run.points, axis=0)
    assert moves[0] == approx((0.8, 1.2)) and moves[:, 1] / moves[:, 0] == approx(1.5)
    assert runs("partial-derivatives", 3, "= -8", "= -12")[0].gradients[0].tolist() == [-8, -12]


def test_steepest_descent():
    run = runs("steepest-descent", 2, "29°")[0]
    start, gradient = np.array([-2.5, 1.4]), np.array([2 * -2.5 + 1.4, 6 * 1.4 - 2.5])
    assert run.points[1] == approx(start - 0.06 * gradient)
    assert np.degrees(np.arccos(start @ gradient / np.hypot(*start) / np.hypot(*gradient))) == approx(29, abs=0.5)
    angles = np.radians(np.arange(360))
    nudges = 1e-6 * np.column_stack([turn(angles + np.arctan2(*gradient[::-1])) for turn in (np.cos, np.sin)])
    slopes = (run.trace.problem.values(start + nudges) - run.trace.problem.values(start - nudges)) / 2e-6
    np.testing.assert_allclose(slopes, np.hypot(*gradient) * np.cos(angles), atol=1e-6)


def test_gradient_ascent():
    run = runs("steepest-descent", 4, "(1, 0.5)", "f = 4")[0]
    assert [*run.points[-1], run.values[-1]] == approx([1, 0.5, 4], abs=1e-5)
    for start in ((1, 2), (-2, 0.5)):
        assert turns(runs("steepest-descent", 5, start=start)[0].points[:9]).max() < 1e-6
    assert runs("steepest-descent", 5, maximize=False)[0].outcome == "diverged"


def test_saddle_points():
    plain, noisy = runs("saddle-points", 2, "f = -1")
    assert (plain.outcome, plain.points[:, 1].any(), noisy.values[-1]) == ("saddle", False, approx(-1, abs=1e-3))
    near, nearer = (runs("saddle-points", 4, "73 steps", start=(-2, y))[0].points[:, 1] for y in (1e-3, 1e-6))
    assert near[1] / near[0] == approx(1.1) and 1.1**72 < 1000 < 1.1**73
    assert np.argmax(nearer > 1) - np.argmax(near > 1) == approx(73, abs=1)


def test_decaying_rate():
    constant, decaying = runs("decaying-rate", 2, "0.25 and −0.45", "ten times")
    assert constant.points[3::2, 0] == approx(0.25) and constant.points[4::2, 0] == approx(-0.45)
    assert decaying.values[3] > constant.values[3] and constant.values[-1] > 10 * decaying.values[-1]
    assert np.abs(np.diff(decaying.points[:, 0])) == approx(0.7 / np.sqrt(np.arange(1, 401)))
    trial, least = slide("decaying-rate", 4, "x = 0.6"), 1 - 0.7 / 2.35
    assert gdviz.run(trial).runs[0].points[-1, 0] == approx(2.35 - 1.75, abs=1e-6)
    assert with_set(trial, gamma=least - 0.01).points.min() > 0 > with_set(trial, gamma=least + 0.01).points.min()


def test_momentum_in_a_ravine():
    plain, momentum = runs("momentum-in-a-ravine", 2, "less than a quarter")
    slide("momentum-in-a-ravine", 1, "667 steps")
    slide("momentum-in-a-ravine", 3, "98.2%")
    assert plain.trace.steps == np.ceil(np.log(1e-6 / 0.18) / np.log(0.982)) == 667
    assert plain.points[1] / plain.points[0] == approx((0.982, -0.8))
    assert momentum.points[:40] == approx(descend(lambda x, y: (x / 50, 2 * y), (-9, 1.6), 0.9, 39, 0.75))
    assert (momentum.outcome, momentum.trace.steps < 667 / 4) == ("minimum", True)
    assert np.abs(momentum.points[15:25, 1]).max() > 2 * np.abs(plain.points[15:25, 1]).max()
    assert with_set(slide("momentum-in-a-ravine", 4, "0.95"), beta=0.95).points[:, 0].max() > 2


def test_adaptive_on_a_plateau():
    trial = slide("adaptive-on-a-plateau", 4, "by 100")
    assert np.hypot(5.2, 5.2) * np.exp(-(2.6**2) - 2 * 1.3**2) < 0.001
    for each in (runs("adaptive-on-a-plateau", 2, "less than 0.1"), typed(trial, f"({trial.source.text})/100").runs):
        ends = np.array([run.points[-1] for run in each])
        assert np.linalg.norm(ends[:2] - (-2.6, 1.3), axis=1).max() < 0.1 and np.abs(ends[2:]).max() < 0.05
    adam = runs("adaptive-on-a-plateau", 3, "0.05")[3]
    assert adam.points[1] - adam.points[0] == approx((0.05, -0.05), rel=1e-3)
    assert gdviz.run(trial, start=(-1, 0.5)).runs[0].outcome == "minimum"
