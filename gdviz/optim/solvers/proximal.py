"""Proximal gradient descent: a step on the smooth part of f, and then the L1 terms and the constraints exactly."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.formula.compiling import Function
from gdviz.formula.parser import builtin
from gdviz.formula.tree import ZERO, Node, call, named, names, substitute
from gdviz.optim.solver import Explanation, Oracle, Solver, Working
from gdviz.optim.unrolling import Unrolled
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.l1 import l1_of
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.state import State

if TYPE_CHECKING:
    from gdviz.optim.method import Method


@cache
def _equations(origin: str, is_shifted: bool) -> list[tuple[str, Node, list[str], Function]]:
    """`origin` names the point from which the step is taken. The kinks are at c."""
    less, plus = (" - c", "c + ") if is_shifted else ("", "")
    texts = {
        "d": f"g - lambda*sign({origin}{less})",
        "u": f"{origin} - lr*d",
        "x": f"{plus}sign(u{less})*max(abs(u{less}) - lr*lambda, 0)",
    }
    trees = {target: builtin(text, "x v g d u c lr lambda") for target, text in texts.items()}
    return [(target, tree, names(tree), Function([names(tree)], tree)) for target, tree in trees.items()]


def thresholded(point: list[Node], gradient: list[Node]) -> list[Node]:
    """The step from a point as trees, over the constants that `kernel_step.constants_of` names."""

    def coordinate(axis: int) -> Node:
        scope = {"x": point[axis], "g": gradient[axis], "s": named("#sign")} | kink(axis)
        scope["g"] = substitute(builtin("s*g + weight_decay*x", "s g weight_decay x"), scope)
        for target, tree, *_ in _equations("x", True):
            scope[target] = call("+", substitute(tree, scope), ZERO)
        return scope["x"]

    return [coordinate(axis) for axis in range(len(point))]


def kink(axis: int) -> dict[str, Node]:
    return {"lambda": named(f"#weight {axis}"), "c": named(f"#centre {axis}")}


class ProximalSolver(Solver):
    """The step of ISTA."""

    projects = thresholds = True
    origin = "x"

    def __init__(self, problem: Problem, method: "Method", start: Sequence[float], seed: int) -> None:
        super().__init__(problem, method, start, seed)
        assert isinstance(problem, HasVariables)
        self._l1 = l1_of(problem, method.sign)
        self._feasible = problem.feasible if isinstance(problem, Constrained) else None
        if self._feasible and not self._feasible.is_box and self._l1.weights.any():
            raise InputError(
                f"{method.optimizer.name} can take L1 terms together with bounds, but not with these constraints: "
                "thresholding and then projecting would miss the optimum. Add constraint=penalty or constraint=barrier."
            )
        self._constants = {
            "lr": np.full(problem.layout.size, method.rate),
            "lambda": self._l1.weights,
            "c": self._l1.centres,
        }
        equations = _equations(self.origin, bool(self._l1.centres.any()))
        self._equations = [(target, tree, inputs, each.for_arrays()) for target, tree, inputs, each in equations]

    @staticmethod
    def unrolled(x: list[str], g: list[str]) -> Unrolled:
        """The same step as trees, for a map."""
        next_x = thresholded(list(map(named, x)), list(map(named, g)))
        return Unrolled(x, g, ["rate used"], [], [ZERO], next_x, [named("lr")], [])

    def departure(self, state: State) -> State:
        """The point that the step leaves from, with the gradient there."""
        return state

    def arrival(self, oracle: Oracle, state: State, x: Floats) -> State:
        return oracle.state(x, rate=self.method.rate)

    def init(self, oracle: Oracle, x: Leaves) -> State:
        return oracle.state(x)

    def _workings(self, oracle: Oracle, state: State) -> Iterator[Working]:
        there = self.departure(state)
        join = self.problem.layout.join
        scope: dict[str, Any] = {"x": join(state.x), self.origin: join(there.x), "g": oracle.estimate_in(there)}
        scope |= self._constants
        for target, tree, inputs, function in self._equations:
            # Adding 0 turns −0 into 0.
            yield Working(target, tree, scope, results := function([scope[name] for name in inputs]) + 0.0, False)
            scope = scope | {target: results}

    def step(self, oracle: Oracle, state: State) -> State:
        *_, last = self._workings(oracle, state)
        return self.arrival(oracle, state, self._feasible.project(last.results) if self._feasible else last.results)

    def explain(self, before: State) -> Explanation:
        oracle, join = Oracle(self, before), self.problem.layout.join
        if self._l1.weights.any():
            oracle.notes.append(("d is the smooth part's gradient. The L1 terms have the weights λ", self._l1.weights))
        else:
            oracle.notes.append((f"{self.problem.name} has no L1 term, so there is nothing to threshold.", None))
        with np.errstate(all="ignore"):
            workings, point = list(self._workings(oracle, before)), join(before.x)
            move = join(self.step(oracle, before).x) - point
        unprojected = workings[-1].results if self._feasible else None
        return Explanation(self, before, point, move, oracle.notes, workings=workings, unprojected=unprojected)
