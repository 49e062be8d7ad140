"""Each operation of a kernel against Python's own, bit for bit."""

import gc
import threading
import weakref

import numpy as np
import pytest

import gdviz
from gdviz.formula.compiling import Function
from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.parser import builtin
from gdviz.formula.tree import ZERO, named
from gdviz.optim import compiled_run, kernel
from gdviz.optim.kernel_step import Step

EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, 5e-324, -1e-310, 1e-300, 1e300, -1.7e308, np.inf, -np.inf, np.nan]
CALLS = [f"{name}({'u, v'[: 3 * each.arity - 2]})" for name, each in FUNCTIONS.items() if name != "if"]


def kernel_for(text):
    tree = builtin(text, "u v c")
    step = Step(["u", "v", "rate"], [], ["c"], Function([], []), [tree, named("v"), ZERO], [ZERO], [], ZERO, ZERO)
    return kernel.Kernel(step, (), False)


def computed(compiled, u, v, c=1.0):
    runs = np.array([u, v, np.zeros(len(u)), np.zeros(len(u))])
    compiled.advance(runs, {"c": c}, 0, 0, 1)
    return runs[0]


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


@pytest.mark.parametrize("text", [*CALLS, "u^v", "2^u", "u^0.5", "u/v", "u*v + u", "if(u < v or u == 1, u, -v)"])
def test_an_operation_rounds_as_python_does(text):
    rng = np.random.default_rng(0)
    u, v = rng.normal(size=(2, 3001)) * 10.0 ** rng.integers(-3, 3, 3001)
    u, v = np.append(u, np.repeat(EDGES, len(EDGES))), np.append(v, np.tile(EDGES, len(EDGES)))
    function = Function(["u", "v"], builtin(text)).for_floats()
    expected = np.array(list(map(function, u.tolist(), v.tolist())))
    assert_same_bits(computed(kernel_for(text), u, v), expected)


@pytest.mark.parametrize("register", [2, 4, 8])
def test_dividing_by_a_shared_number_is_exact(monkeypatch, register):
    monkeypatch.setattr(kernel, "register_width", lambda: register)
    rng, compiled = np.random.default_rng(1), kernel_for("u/c")
    for divisor in [*EDGES, 2 - 2.0**-52, 1 + 2.0**-52, 3.0, 1e-29, *rng.random(200)]:
        with np.errstate(all="ignore"):
            # Some quotients lie next to a number, and some next to halfway between two.
            near = (rng.integers(2**53, 2**54, 500).astype(np.longdouble) * divisor).astype(float)
            u = np.concatenate([np.repeat(EDGES, 32), near, rng.normal(size=500), np.geomspace(1e-320, 1e308, 999)])
            assert_same_bits(computed(compiled, u, u, divisor), u / divisor)


def test_old_code_is_freed():
    compiled = kernel_for("u + v")
    assert computed(compiled, [1.0], [2.0]) == 3
    engine = weakref.ref(compiled._code._engine)
    del compiled
    gc.collect()
    assert engine() is None


def test_a_long_step_compiles_and_runs_on_a_small_stack():
    formula, found = "+".join(f"100(x{i + 1} - x{i}^2)^2 + (1 - x{i})^2" for i in range(1, 100)), []
    given = {"start": [-1.2, 1] * 50, "steps": 50}
    before = threading.stack_size(512 * 1024)
    thread = threading.Thread(target=lambda: found.append(gdviz.sweep(formula, "adam", over={"lr": [0.1]}, **given)))
    thread.start()
    threading.stack_size(before)
    thread.join()
    assert found[0].ensemble.batched()
    assert (
        found[0].ends[0].tolist() == gdviz.run(formula, optimizers="adam:lr=0.1", **given).runs[0].points[-1].tolist()
    )


def test_a_step_that_is_too_long_goes_through_the_driver(monkeypatch):
    monkeypatch.setattr("gdviz.analysis.maps.ensemble.MOST_STATEMENTS", 5)
    basins = gdviz.basins("x^2", "gd:lr=0.25", range=(-2, 2), grid=3, steps=2, tol=0)
    assert basins.ensemble.batched() is None
    assert basins.ends.ravel().tolist() == [-0.5, 0, 0.5]


@pytest.mark.parametrize(
    ("formula", "optimizer"),
    [("(1 - x)^2 + 100(y - x^2)^2 s.t. x <= 0.5", "adam:lr=0.01"), ("relu(1 - x) + relu(-y)", "mine:lr=0.1")],
    ids=["it is lost in rounding", "its sign steers the run"],
)
def test_subnormal_momentum_changes_no_path(monkeypatch, formula, optimizer):
    def run():
        rules = {"mine": "init m = 0\nm = 0.9*m + g\nx = x - lr*sign(m)"}
        return gdviz.run(formula, optimizers=optimizer, rules=rules, start=(0, -1), steps=60_000, tol=0).runs[0].trace

    fast = run()
    monkeypatch.setattr(compiled_run, "SHORT_RUN", np.inf)
    slow = run()
    np.testing.assert_array_equal(fast.points, slow.points)
    assert fast.state_at(60_000) == slow.state_at(60_000)
    if optimizer.startswith("mine"):
        assert 0 < abs(slow.state_at(60_000).slots[0]) < 1e-308
