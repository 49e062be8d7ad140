"""The solver of rules: the equations alone, or after a direction and a line search."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdviz.formula.compiling import Compiled, Function
from gdviz.optim.recipe import compiled
from gdviz.optim.searches import SEARCHES, Line, Trial, curved_heading
from gdviz.optim.solver import Explanation, Oracle, Solver
from gdviz.optim.workings import work_through
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Problem
from gdviz.problems.state import State, States

if TYPE_CHECKING:
    from gdviz.optim.method import Method


class Slots(NamedTuple):
    rule: tuple[Any, ...]
    """Each leaf's state, and last the rate used."""
    direction: Any = None


class _Choice(NamedTuple):
    """What is decided before the equations run."""

    heading: Leaves
    """The gradient estimate, or the direction."""
    rate: float
    trials: list[Trial]
    memory: Any = None


class RuleSolver(Solver):
    def __init__(self, problem: Problem, method: "Method", start: Sequence[float], seed: int) -> None:
        super().__init__(problem, method, start, seed)
        self._functions, self._constants = compiled(method.recipe, len(self.start)), method.constants[1:]
        self._update = self._bound(self._functions.update, method.rate) if method.is_elementwise else None

    def _bound(self, function: Function, rate: float) -> Compiled:
        # The rate is always a recipe's first parameter.
        return (function.for_floats if self.problem.layout.is_scalar else function.for_arrays)(rate, *self._constants)

    def init(self, oracle: Oracle, x: Leaves) -> State:
        slots = self._functions.first_slots.for_arrays()(x)
        slots = tuple(map(float, slots)) if self.problem.layout.is_scalar else slots
        return oracle.state(x, slots if self._update else Slots(slots))

    def advance(self, state: State, count: int) -> States:
        """Where the equations are the whole step, this is the hot loop."""
        if not (update := self._update):
            return super().advance(state, count)
        estimate, states = self.estimator.estimate, []
        x, g, slots, memory = state.x, state.gradient, state.slots, state.memory
        for step in range(state.step + 1, state.step + count + 1):
            x, slots = update(step, x, g, slots)
            g, memory = estimate(step, x, memory)
            states.append((step, x, g, slots, slots[-1], memory, 1))
        return States(states)

    def step(self, oracle: Oracle, state: State) -> State:
        choice = self._choose(oracle, state)
        x, slots = self._apply(self._functions.update, state, choice)
        return oracle.state(tuple(x), slots if self._update else Slots(slots, choice.memory), slots[-1])

    def explain(self, before: State) -> Explanation:
        oracle, point = Oracle(self, before), self.problem.layout.join(before.x)
        with np.errstate(all="ignore"):
            choice = self._choose(oracle, before)
            results = self._apply(self._functions.workings, before, choice)
            bare = Explanation(self, before, point, point, oracle.notes, choice.trials)
            return work_through(bare, choice.heading, self._slots(before), choice.rate, results)

    def _slots(self, state: State) -> Any:
        return state.slots if self._update else state.slots.rule

    def _apply(self, function: Function, state: State, choice: _Choice) -> Any:
        return self._bound(function, choice.rate)(state.step + 1, state.x, choice.heading, self._slots(state))

    def _choose(self, oracle: Oracle, state: State) -> _Choice:
        method, layout, choice = self.method, self.problem.layout, _Choice(state.gradient, self.method.rate, [])
        if method.direction:
            point, g = layout.join(state.x), oracle.estimate_in(state)
            d, memory = method.direction(oracle, point, g, state.slots.direction, method.search != "none")
            choice = choice._replace(heading=layout.split(d), memory=memory)
        if method.search == "none":
            return choice
        line = self._line(oracle, state, choice)
        # Momentum can point uphill, where there is nothing to search for.
        trials = SEARCHES[method.search](line, choice.rate) if line.start_slope < 0 else []
        return choice._replace(rate=trials[-1].rate if trials else choice.rate, trials=trials)

    def _line(self, oracle: Oracle, state: State, choice: _Choice) -> Line:
        join, curved = self.problem.layout.join, curved_heading(self.method.recipe, len(state.x))
        inputs = state.step + 1, state.x, choice.heading, self._slots(state)

        def after(rate: float) -> Leaves:
            return tuple(self._bound(self._functions.update, rate)(*inputs)[0])

        # A long probe, so that the heading is not lost in the rounding of x.
        probe = choice.rate * 2.0**20
        straight = (join(after(probe)) - join(after(0.0))) / probe

        def slope(x: Leaves, rate: float) -> float:
            # Just past 0, where a rule may have a kink or an infinite derivative.
            heading = join(self._bound(curved, rate or choice.rate * 2.0**-40)(*inputs)) if curved else straight
            return float(oracle.gradient(x) @ heading)

        def finite_slope(rate: float) -> float:
            return found if math.isfinite(found := slope(after(rate), rate)) else float(np.nan_to_num(found, nan=-1.0))

        return Line(lambda rate: oracle.value(after(rate)), finite_slope, oracle.value(state.x), slope(state.x, 0.0))
