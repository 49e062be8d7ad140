"""Each operation of a kernel against Python's own, bit for bit."""

import gc
import re
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.formula.bounding import is_finite_within, magnitude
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
    step = Step(["u", "v", "rate"], [], ["c"], Function([], []), [tree, named("v"), ZERO], [ZERO], [], *[ZERO] * 3)
    return kernel.Kernel(step, (), False)


def computed(compiled, u, v, c=1.0):
    runs = np.array([u, v, np.zeros(len(u)), np.zeros(len(u))])
    compiled.advance(runs, {"c": c}, 0, 0, 1)
    return runs[0]


def assert_same_bits(found, expected):
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[found == 0]), np.signbit(expected[found == 0]))


@pytest.mark.parametrize(
    "text", [*CALLS, "u^v", "2^u", "u^0.5", "u/v", "u/4", "u/0.5", "u*v + u", "if(u < v or u == 1, u, -v)"]
)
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


@pytest.mark.parametrize(
    ("text", "size", "is_sure"),
    [
        ("u^3 - sin(u)/7", 1e99, True),
        ("u^4", 1e99, False),
        ("0*u^4", 1e99, False),
        ("tanh(u^4)", 1e99, False),
        ("u/1e-299", 1e12, False),
        *((text, 1, False) for text in ("u/0", "1/u", "u^0.5", "u^-2", "log(u)", "2^u")),
    ],
)
def test_what_is_surely_finite(text, size, is_sure):
    assert is_finite_within(builtin(text), {"u": size}) == is_sure


@pytest.mark.parametrize(
    "text", [*CALLS, "u^0.5", "u^3.9", "u^-0.5", "u^4.5", "v*log(u) - u", "-sin(u)/v", "u/sin(v)", "1/(1 + cos(u)/v)"]
)
def test_a_magnitude_is_never_too_small(text):
    u, v = np.meshgrid(*[[*EDGES, -0.999999, 2.0, 700.0, 1e70]] * 2)
    with np.errstate(all="ignore"):
        value, bound = np.abs(Function(["u", "v"], [builtin(text), magnitude(builtin(text))]).for_arrays()(u, v))
    assert np.isfinite(bound).any()
    assert (value <= bound)[np.isfinite(bound)].all()


def test_a_processor_without_avx_or_fma_gives_the_same_pixels():
    script = """
from gdviz.optim import kernel_code
from tests.analysis.maps.test_basins import assert_pixels_are_single_runs

llvm = kernel_code._host()[0]
llvm.get_host_cpu_name, kernel_code._host = lambda: "generic", lambda: (llvm, "")
assert kernel_code.register_width() == 2 and not kernel_code.divides_slowly()
for formula in ("x^4/9 - x^2 + y^2/3", "hypot(x - 1, 3y) + floor(x)*sin(y)"):
    assert_pixels_are_single_runs(formula, "adam:lr=0.4", samples=5, tol=0)
"""
    assert subprocess.run([sys.executable, "-c", script], check=False, cwd=Path(__file__).parents[2]).returncode == 0


@pytest.mark.parametrize("is_single", [True, False])
@pytest.mark.parametrize("effort", [0, 1])
def test_the_code_for_apple_silicon_fuses_nothing(monkeypatch, is_single, effort):
    llvm = pytest.importorskip("llvmlite.binding")
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    try:
        target = llvm.Target.from_triple("arm64-apple-darwin")
    except RuntimeError:
        pytest.skip("This llvmlite cannot compile for Arm.")
    monkeypatch.setattr(kernel, "register_width", lambda: 2)
    monkeypatch.setattr(kernel, "divides_slowly", lambda: False)
    basins = gdviz.basins("sin(x) + floor(y) x + y^4", "adam", grid=2, steps=0)
    module = kernel._Loops(kernel.Kernel(basins.ensemble.batched().kernel.step, (), is_single)).module()
    kernel.kernel_of.cache_clear()
    code = target.create_target_machine("apple-m1", opt=effort, jit=True).emit_assembly(llvm.parse_assembly(module))
    assert "fmul" in code and "fsqrt" in code
    assert not re.search(r"\b(fn?madd|fn?msub|fml[as])\b", code)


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
