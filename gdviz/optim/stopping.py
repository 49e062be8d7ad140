"""When a run ends. The tests are trees, so that single runs and compiled maps share them."""

from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Literal, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.formula.compiling import Compiled, Function
from gdviz.formula.parser import builtin
from gdviz.formula.tree import Node, call, named, substitute

StopTest = Literal["gradient", "step", "digits"]

MAX_STEPS = 1_000_000
DEFAULT_TOLERANCE: dict[StopTest, float] = {"gradient": 1e-6, "step": 1e-6, "digits": 6}
FARTHEST = 1e100
RUNNING, MET, BROKEN = 0, 1, 2

_SHIFT = "10^(tol - 1 - floor(log10(max(abs(x), abs(before)))))"
# Each test is a sum over the coordinates, and what that sum may be at most.
_TESTS: dict[StopTest, tuple[str, str]] = {
    "gradient": ("g^2", "tol^2"),
    "step": ("(x - before)^2", "tol^2"),
    "digits": (f"if(x == before or round(x*{_SHIFT}) == round(before*{_SHIFT}), 0, 1)", "0"),
}
_STATUS = f"if(0*f + faults == 0 and size < {FARTHEST**2}, if(tol > 0 and total <= most, {MET}, {RUNNING}), {BROKEN})"


@dataclass(frozen=True)
class Stopping:
    steps: int = 500
    test: StopTest = "gradient"
    tol: float = DEFAULT_TOLERANCE["gradient"]
    """0 runs every step. For `digits`, the number of digits."""


class StatusTree(NamedTuple):
    x: list[str]
    before: list[str]
    g: list[str]
    tree: Node
    """RUNNING, MET or BROKEN, over the names above, `f`, `tol`, the step's `rate`, and `is_stochastic`, which is
    positive where the step followed an estimate of the gradient."""
    size: Node
    """‖x‖²."""
    is_met: Node


@lru_cache(maxsize=32)
def status_tree(test: StopTest, variables: int, estimated: bool = False) -> StatusTree:
    x, before, g = ([f"{name} {index}" for index in range(variables)] for name in ("x", "before", "g"))

    def summed(text: str) -> Node:
        scopes = [
            dict(zip(("x", "before", "g"), map(named, row), strict=True)) for row in zip(x, before, g, strict=True)
        ]
        terms = [substitute(builtin(text, "x before g tol rate"), scope) for scope in scopes]
        return reduce(lambda a, b: call("+", a, b), terms)

    term, most = _TESTS[test]
    parts = {"faults": summed("0*g"), "size": summed("x^2"), "total": summed(term), "most": builtin(most, "tol")}
    if estimated and test != "gradient":
        # A short step may be one lucky batch, so a step along the true gradient must be short too.
        along = summed(term.replace("before", "(x + rate*g)"))
        both = builtin("if(is_stochastic > 0, max(total, along), total)", "is_stochastic total along")
        parts["total"] = substitute(both, {"total": parts["total"], "along": along})
    tree = substitute(builtin(_STATUS, "f tol faults size total most"), parts)
    is_met = call("<=", parts["total"], substitute(builtin("if(tol > 0, most, -1)", "tol most"), parts))
    return StatusTree(x, before, g, tree, parts["size"], is_met)


@lru_cache(maxsize=32)
def _compiled(test: StopTest, variables: int, estimated: bool) -> Function:
    x, before, g, tree, *_ = status_tree(test, variables, estimated)
    return Function([x, before, g, "f", "rate"], tree, ["tol", "is_stochastic"])


@lru_cache(maxsize=32)
def _bound(test: StopTest, variables: int, estimated: bool, tol: float) -> Compiled:
    return _compiled(test, variables, estimated).for_arrays(tol, 1.0)


def statuses(
    stopping: Stopping, points: Floats, before: Floats, gradients: Floats, values: Floats, rates: Floats | None = None
) -> Floats:
    """A status for each row. Give the steps' `rates` if they followed an estimate, and not the true gradient."""
    status = _bound(stopping.test, points.shape[1], rates is not None, stopping.tol)
    return np.asarray(status(points.T, before.T, gradients.T, values, rates))


def keep_noisy_runs(status: Floats, values: Floats, estimated: Mask | bool) -> Floats:
    """For statuses at the start, where noise gets its chance to shake a run off a saddle."""
    return np.where(estimated & np.isfinite(values), RUNNING, status)
