"""A long run goes through a kernel, and must be the Python loop's run to the last bit."""

import subprocess
import sys

import numpy as np
import pytest

import gdviz
from gdviz.optim import compiled_run
from gdviz.optim.kernel import kernel_of

ROSENBROCK = "(1 - x)^2 + 100(y - x^2)^2"
CASES = {
    "adam": (ROSENBROCK, "adam:lr=0.01,beta2=0.99", {}),
    "library calls": ("sin(3x) exp(-y^2) + 2^x/9 + (x^2 + y^2)^0.5 + cbrt(y + 9)", "nadam:lr=0.2", {}),
    "noise and a schedule": ("x^2 + log(1 + y^2)", "momentum:lr=0.02,noise=0.3,schedule=inverse-sqrt", {"seed": 4}),
    "hypot": ("hypot(x - 1, 3y) + hypot(x, y - 1)/2", "adam:lr=0.4", {}),
    "a guarded branch": ("if(x > 0, sqrt(x + 1e-3), -x) + exp(y) + exp(-y)", "rmsprop:lr=0.05", {}),
    "another point": ("x^2 + log(1 + y^2)", "sam:lr=0.02,noise=0.3,clip=1,weight_decay=0.01", {"seed": 4}),
    "the value": (f"-({ROSENBROCK})", "polyak:lr=0.1,f_star=0", {"maximize": True}),
    "in turn": (ROSENBROCK, "coordinate:lr=0.0005", {}),
    "stops midway": (ROSENBROCK, "momentum:lr=0.0003", {"tol": 1e-6}),
    "stops on digits": (ROSENBROCK, "momentum:lr=0.0003", {"stop": "digits", "tol": 8}),
    "projected": ("-(x - 2)^2 - y s.t. x^2 + y^2 <= 1", "adam:lr=0.01,noise=0.1", {"maximize": True}),
    "stops on a bound": (f"{ROSENBROCK} s.t. x <= 0.5", "gd:lr=0.0003", {"tol": 1e-6}),
    "only f is undefined": ("log(x + 9)/9 + y^2", "gd:lr=0.05", {}),
    "diverges": ("x^2 + y^2", "gd:lr=1.02", {}),
    "ascent": ("-a x^2 - y^4", "radam:lr=0.01", {"maximize": True, "sliders": {"a": 3}}),
}


@pytest.mark.parametrize(("formula", "optimizer", "options"), CASES.values(), ids=CASES)
def test_the_kernel_repeats_the_python_loop(monkeypatch, formula, optimizer, options):
    def run():
        given = {"start": (-1.2, 1), "steps": 20_000, "tol": 0, "optimizers": optimizer} | options
        return gdviz.run(formula, **given).runs[0].trace

    monkeypatch.setattr(compiled_run, "SHORT_RUN", np.inf)
    slow = run()
    replayed = [slow.state_at(step) for step in (slow.steps // 3, slow.steps - 1)]
    monkeypatch.setattr(compiled_run, "SHORT_RUN", 0)
    for brief in (0, np.inf):
        monkeypatch.setattr(compiled_run, "BRIEF_RUN", brief)
        used = sum(kernel_of.cache_info()[:2])
        fast = run()
        assert sum(kernel_of.cache_info()[:2]) > used
        assert (fast.outcome, fast.steps) == (slow.outcome, slow.steps)
        assert fast.steps > 1000
        for column in ("points", "values", "gradients", "rates"):
            np.testing.assert_array_equal(getattr(fast, column), getattr(slow, column))
        np.testing.assert_allclose(fast.gradient_norms, slow.gradient_norms, rtol=1e-15)
        assert [fast.state_at(state.step) for state in replayed] == replayed


def test_a_million_steps_follow_the_closed_form():
    run = gdviz.run("x^2", start=1, optimizers="gd:lr=1e-6", steps=1_000_000, tol=0).runs[0]
    np.testing.assert_allclose(run.points[:, 0], (1 - 2e-6) ** np.arange(1_000_001), rtol=1e-9)
    assert "1000000" in gdviz.explain(run, 1_000_000).replace(",", "")


def test_launch_and_short_runs_never_load_the_compiler():
    script = f"""
import sys, gdviz, gdviz.gui.window
gdviz.run("{ROSENBROCK}", optimizers="adam", steps=10_000, tol=0)
gdviz.run("x^2 + cos(x)", steps=1_000_000)
sys.exit("llvmlite" in sys.modules or "sympy" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("constraint", ["", " s.t. x^2 + y^2 <= 1", " s.t. x <= 0.5"])
@pytest.mark.parametrize("tol", [0, 1e-3])
def test_a_short_run_that_was_compiled_ahead_is_the_same(monkeypatch, constraint, tol):
    def run(start):
        formula = f"(x - 1)^2 + 3(y - sin(x))^2{constraint}"
        return gdviz.run(formula, start=start, optimizers="adam:lr=0.05", steps=400, tol=tol).runs[0].trace

    monkeypatch.setattr(compiled_run, "_AHEAD", {})
    first, slow = run((-0.3, 0.2)), run((0.1, -0.7))
    compiled_run.compile_ahead(first.replay.solver, first.replay.stopping)
    used = sum(kernel_of.cache_info()[:2])
    fast = run((0.1, -0.7))
    assert sum(kernel_of.cache_info()[:2]) > used
    assert (fast.outcome, fast.steps) == (slow.outcome, slow.steps)
    for column in ("points", "values", "gradients", "rates"):
        np.testing.assert_array_equal(getattr(fast, column), getattr(slow, column))
    assert [fast.state_at(step) for step in (0, 7, slow.steps)] == [slow.state_at(step) for step in (0, 7, slow.steps)]
