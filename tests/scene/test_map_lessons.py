"""What the captions of the lessons on maps claim."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import ndimage

import gdviz
from gdviz.scene.library import lesson


def test_basins_of_attraction():
    scene = lesson("basins-of-attraction")
    plain, momentum = (gdviz.basins(replace(scene, runs=(run,)), grid=64) for run in scene.runs)
    assert [ndimage.label(plain.labels == index, np.ones((3, 3)))[1] for index in range(4)] == [1] * 4
    assert len(plain.minima) == 4
    assert (np.abs(plain.ends - momentum.ends).max(axis=-1) > 1).mean() > 0.1


def test_rate_and_momentum():
    sweep = gdviz.sweep("rate-and-momentum", over=("lr", "beta"), grid=160)
    rates, betas = np.meshgrid(sweep.settings["lr"], sweep.settings["beta"])
    assert (sweep.outcomes[rates > 1.001 * (1 + betas)] == "diverged").all()
    steps = np.where(sweep.outcomes == "minimum", sweep.steps, np.inf)
    assert (rates.flat[steps.argmin()], betas.flat[steps.argmin()]) == pytest.approx((1.3, 0.4), abs=0.05)
    assert steps[betas == 0].min() > 3 * steps.min()


def test_a_fair_race():
    before = gdviz.run("a-fair-race")
    assert {run.method.rate for run in before.runs} == {0.01}
    assert max(before.runs, key=lambda run: run.values[-1]).name == "Adam"
    plain, momentum, adam = (run.values[-1] for run in gdviz.run(gdviz.tune(before).scene).runs)
    assert max(momentum, adam) < plain / 1000
