import json

import numpy as np
import pytest

import gdviz
from gdviz.scene.reports import REPORTS


def finals(source, spec, seeds, **options):
    return np.array([gdviz.run(source, optimizers=spec, seed=seed, **options).runs[0].values[-1] for seed in seeds])


def test_each_seed_is_the_run_that_it_gives_alone(tmp_path):
    result = gdviz.run("x^2+y^2", optimizers=["gd:lr=0.1,noise=1", "gd:lr=0.1"], seed=3, seeds=4, steps=40)
    noisy, exact = json.loads("".join(REPORTS["json"](result, None)))["runs"]
    assert noisy["final_values"] == finals("x^2+y^2", "gd:lr=0.1,noise=1", range(3, 7), steps=40).tolist()
    assert exact["final_values"] == [exact["values"][-1]] * 4
    gdviz.save(result, tmp_path / "a.gdviz")
    assert gdviz.run(tmp_path / "a.gdviz").runs[0].final_values.tolist() == noisy["final_values"]


@pytest.mark.parametrize(
    ("options", "words"),
    [({"seeds": 101}, "limit of 100"), ({"seeds": 0}, "at least 1"), ({"seeds": 100, "steps": 10**6}, "runs or seeds")],
)
def test_limits(options, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run("x^2", optimizers="gd:lr=0.1,noise=1", **options)


@pytest.mark.parametrize(
    ("source", "spec"), [("rosenbrock", "momentum:noise=1"), ("himmelblau", "gd:noise=5"), ("beale", "adam:noise=1")]
)
def test_tuning_promises_what_fresh_seeds_deliver(source, spec):
    tuned = gdviz.tune(source, spec, tol=0).runs[0]
    fresh = finals(source, tuned.optimizer, range(500, 540), tol=0)
    assert fresh.max() < 1
    assert np.percentile(fresh, 15) < tuned.value < np.percentile(fresh, 85)
    assert not set(tuned.best.chosen_on) & set(range(100))


def test_a_tuned_rate_is_near_the_best_in_expectation():
    # x ← (1 − η)x + η·noise, so E x² has a closed form.
    rates = np.geomspace(1e-3, 1, 2000)
    decay = (1 - rates) ** 400
    expected = decay + rates / (2 - rates) * (1 - decay)
    run = gdviz.run("x^2/2", start=1, steps=200, optimizers="gd:noise=1,lr=tuned").runs[0]
    assert np.interp(run.method.rate, rates, expected) < 2 * expected.min()
    assert run.run.settings["lr"] == run.method.rate
