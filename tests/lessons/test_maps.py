"""What the lessons with basins, sweeps and tuning claim."""

import numpy as np
from msgspec.structs import replace
from pytest import approx
from scipy import ndimage

import gdviz
from tests.lessons.support import descend, runs, slide

STARTS = np.meshgrid(np.linspace(-5, 5, 64), np.linspace(-5, 5, 64))


def hills(x, y):
    return x / 6 + 1.5 * np.cos(1.5 * x) * np.cos(1.5 * y), y / 6 - 1.5 * np.sin(1.5 * x) * np.sin(1.5 * y)


def himmelblau(x, y):
    a, b = x**2 + y - 11, x + y**2 - 7
    return 4 * x * a + 2 * b, 2 * a + 4 * y * b


def test_local_minima():
    each = runs("local-minima", 2, "Only one")
    ends = np.array([run.points[-1] for run in each])
    assert ends == approx(descend(hills, np.array([run.points[0] for run in each]).T, 0.08, 500)[-1].T, abs=1e-5)
    assert len(np.unique(ends.round(2), axis=0)) == 5 and {run.outcome for run in each} == {"minimum"}
    x, y = descend(hills, STARTS, 0.08, 300)[-1]
    values = (x**2 + y**2) / 12 + np.sin(1.5 * x) * np.cos(1.5 * y)
    slide("local-minima", 3, "about a tenth")
    slide("local-minima", 4, "-0.91")
    assert values.min() == approx(-0.91, abs=0.005) and (values < values.min() + 0.01).mean() == approx(0.1, abs=0.01)
    assert sum(run.values[-1] < values.min() + 0.01 for run in each) == 1


def test_basins_of_attraction():
    scene = slide("basins-of-attraction", 3, "more than a tenth")
    plain, momentum = (gdviz.basins(replace(scene, runs=(run,)), grid=64) for run in scene.runs)
    assert len(plain.minima) == 4
    assert [ndimage.label(plain.labels == index, np.ones((3, 3)))[1] for index in range(4)] == [1] * 4
    ends = [np.moveaxis(descend(himmelblau, STARTS, *each)[-1], 0, -1) for each in ((0.01, 200), (0.004, 200, 0.8))]
    np.testing.assert_allclose([plain.ends, momentum.ends], ends, atol=1e-3)
    assert (np.abs(ends[0] - ends[1]).max(axis=-1) > 1).mean() > 0.1


def test_rate_and_momentum():
    sweep = gdviz.sweep(slide("rate-and-momentum", 4, "three times"), over=("lr", "beta"), grid=160)
    rates, betas = np.meshgrid(sweep.settings["lr"], sweep.settings["beta"])
    assert (sweep.outcomes[rates > 1.001 * (1 + betas)] == "diverged").all()
    assert (sweep.outcomes[rates < 0.999 * (1 + betas)] != "diverged").all()
    steps = np.where(sweep.outcomes == "minimum", sweep.steps, np.inf)
    assert steps[betas == 0].min() > 3 * steps.min()


def test_the_best_rate_and_momentum_are_polyaks():
    momentum, plain = runs("rate-and-momentum", 3, "1.34", "0.63", "0.90", tol=0, steps=300)
    least, most = np.sqrt([0.1, 2])
    best = [4 / (most + least) ** 2, ((most - least) / (most + least)) ** 2, 2 / (0.1 + 2)]
    assert [momentum.method.rate, momentum.run.settings["beta"], plain.method.rate] == approx(best, abs=1e-3)
    paces = [(np.hypot(*run.points[300]) / np.hypot(*run.points[0])) ** (1 / 300) for run in (momentum, plain)]
    assert paces == approx([0.63, 0.90], abs=0.015)


def test_a_fair_race():
    plain, momentum, adam = each = runs("a-fair-race", 2, "Momentum ends lowest, and Adam highest")
    assert {run.method.rate for run in each} == {0.01} and momentum.values[-1] < plain.values[-1] < adam.values[-1]
    slide("a-fair-race", 3, "1.5 of the 4")
    assert np.abs(np.diff(adam.points, axis=0)).max() < 0.0105 and adam.points[-1, 0] < -4 + 1.5
    tuned = gdviz.tune(slide("a-fair-race", 4, "a thousand times")).scene
    plain, momentum, adam = (run.values[-1] for run in gdviz.run(tuned).runs)
    assert max(momentum, adam) < plain / 1000
