"""The solver of rules: the equations alone, or after a direction and a line search."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.compiling import Compiled, Function
from gdviz.optim.answers import answers
from gdviz.optim.directions import Direction
from gdviz.optim.fused_update import fused_update
from gdviz.optim.searches import SEARCHES, Line, Trial
from gdviz.optim.solver import Explanation, Oracle, Solver
from gdviz.optim.unrolling import compiled, curved_heading
from gdviz.optim.workings import work_through
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Problem
from gdviz.problems.state import State, States

if TYPE_CHECKING:
    from gdviz.optim.method import Method

_UNFUSED_STEPS = 32
_Inputs = tuple[int, Leaves, Leaves, Any]
"""t, x, the heading followed by the answers to the requests, and the slots."""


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
    inputs: _Inputs | None = None
    """Where a search has them already, and they hold at any rate."""
    line: Line | None = None


class RuleSolver(Solver):
    def __init__(self, problem: Problem, method: "Method", start: Sequence[float], seed: int) -> None:
        super().__init__(problem, method, start, seed)
        self._functions, self._constants = compiled(method.recipe, problem.layout), method.constants[1:]
        self._answers = answers(problem, self.estimator) if self._functions.requests else {}
        self._update = self._bound(self._functions.update, method.rate) if method.is_elementwise else None

    def _bound(self, function: Function, rate: float) -> Compiled:
        # The rate is always a recipe's first parameter.
        return (function.for_floats if self.problem.layout.is_scalar else function.for_arrays)(rate, *self._constants)

    def _answerer(self, rate: float) -> Callable[[int, Leaves, Leaves, Any, Any], Leaves]:
        """(t, x, g, slots, memory) to g, followed by the answers to the step's requests."""
        stages = [(self._answers[op], self._bound(function, rate)) for op, function in self._functions.requests]

        def answered(step: int, x: Leaves, g: Leaves, slots: Any, memory: Any) -> Leaves:
            for answer, argument in stages:
                g = (*g, *answer(argument(step, x, g, slots), step - 1, memory))
            return g

        return answered

    @cached_property
    def _curved(self) -> Function | None:
        return curved_heading(self.method.recipe, self.problem.layout)

    @cached_property
    def _fused(self) -> Compiled:
        assert self._update
        return fused_update(self.method.recipe, self.problem.layout, (self.method.rate, *self._constants), self._update)

    def init(self, oracle: Oracle, x: Leaves) -> State:
        slots = self._functions.first_slots.for_arrays()(x)
        slots = tuple(map(float, slots)) if self.problem.layout.is_scalar else slots
        return oracle.state(x, slots if self._update else Slots(slots))

    def advance(self, state: State, count: int) -> States:
        """Where the equations are the whole step, this is the hot loop."""
        if not self._update:
            return super().advance(state, count)
        # A first picture should not wait for the compiler.
        update = self._fused if state.step + count > _UNFUSED_STEPS else self._update
        estimate, states = self.estimator.estimate, []
        x, g, slots, memory = state.x, state.gradient, state.slots, state.memory
        answered, calls = self._answers and self._answerer(self.method.rate), self.method.recipe.calls
        for step in range(state.step + 1, state.step + count + 1):
            x, slots = update(step, x, answered(step, x, g, slots, memory) if answered else g, slots)
            g, memory = estimate(step, x, memory)
            states.append((step, x, g, slots, slots[-1], memory, calls))
        return States(states)

    def step(self, oracle: Oracle, state: State) -> State:
        choice = self._choose(oracle, state)
        inputs = choice.inputs or self._inputs(oracle, state, choice.heading, choice.rate)
        x, slots = self._bound(self._functions.update, choice.rate)(*inputs)
        return oracle.state(self._landed(x), slots if self._update else Slots(slots, choice.memory), slots[-1])

    def explain(self, before: State) -> Explanation:
        oracle, point = Oracle(self, before), self.problem.layout.join(before.x)
        with np.errstate(all="ignore"):
            choice = self._choose(oracle, before)
            inputs = choice.inputs or self._inputs(oracle, before, choice.heading, choice.rate)
            results = self._bound(self._functions.workings, choice.rate)(*inputs)
            bare = Explanation(
                self, before, point, point, oracle.notes, choice.trials, idea=oracle.idea, line=choice.line
            )
            return work_through(bare, choice.heading, self._slots(before), choice.rate, results)

    def remembered(self, state: State) -> Mapping[str, Any]:
        names, layout, slots = self.method.recipe.state, self.problem.layout, self._slots(state)
        memory = None if self._update else state.slots.direction
        found = memory._asdict() if memory is not None and hasattr(memory, "_asdict") else {}
        for index, name in enumerate(names):
            found[name] = layout.join(tuple(map(np.broadcast_to, slots[index : -1 : len(names)], layout.shapes)))
        return found

    def _landed(self, x: Leaves) -> Leaves:
        """Where a step ends, given where the equations lead."""
        return tuple(x)

    def _along(self, x: Leaves, heading: Floats) -> Floats:
        """The way that a step goes on from x, given the way that the equations do."""
        return heading

    def _direction(self, oracle: Oracle, state: State, direction: Direction) -> tuple[Floats, Any]:
        point, g = self.problem.layout.join(state.x), oracle.estimate_in(state)
        return direction(oracle, point, g, state.slots.direction, self.method.search != "none")

    def _slots(self, state: State) -> Any:
        return state.slots if self._update else state.slots.rule

    def _inputs(self, oracle: Oracle, state: State, heading: Leaves, rate: float) -> _Inputs:
        step, slots = state.step + 1, self._slots(state)
        if self._answers:
            oracle.count(self.method.recipe.calls - 1)
            heading = self._answerer(rate)(step, state.x, heading, slots, state.memory)
        return step, state.x, heading, slots

    def _choose(self, oracle: Oracle, state: State) -> _Choice:
        method, layout, choice = self.method, self.problem.layout, _Choice(state.gradient, self.method.rate, [])
        if method.direction:
            d, memory = self._direction(oracle, state, method.direction)
            choice = choice._replace(heading=layout.split(d), memory=memory)
        if method.search == "none":
            return choice
        fixed = None if self._functions.answers_need_rate else self._inputs(oracle, state, choice.heading, choice.rate)
        line = self._line(oracle, state, choice, fixed)
        # Momentum can point uphill, where there is nothing to search for.
        trials = SEARCHES[method.search](line, choice.rate) if line.start_slope < 0 else []
        return _Choice(choice.heading, trials[-1].rate if trials else choice.rate, trials, choice.memory, fixed, line)

    def _line(self, oracle: Oracle, state: State, choice: _Choice, fixed: _Inputs | None) -> Line:
        join, curved = self.problem.layout.join, self._curved

        def after(rate: float) -> Leaves:
            inputs = fixed or self._inputs(oracle, state, choice.heading, rate)
            return tuple(self._bound(self._functions.update, rate)(*inputs)[0])

        def landed(rate: float) -> Leaves:
            return self._landed(after(rate))

        def chord(low: float, high: float) -> Floats:
            return (join(after(high)) - join(after(low))) / (high - low)

        # A long probe, so that the heading is not lost in the rounding of x.
        straight = chord(0.0, choice.rate * 2.0**20) if fixed and not curved else None

        def heading(rate: float) -> Floats:
            if curved and fixed:
                # Just past 0, where a rule may have a kink or an infinite derivative.
                return join(self._bound(curved, rate or choice.rate * 2.0**-40)(*fixed))
            # The rate reaches into a request, which has no derivative at hand.
            gap = (rate or choice.rate) * 2.0**-14
            return chord(max(0.0, rate - gap), rate + gap)

        def slope(x: Leaves, rate: float) -> float:
            return float(oracle.gradient(x) @ self._along(x, heading(rate) if straight is None else straight))

        def finite_slope(rate: float) -> float:
            return found if math.isfinite(found := slope(landed(rate), rate)) else float(np.nan_to_num(found, nan=-1.0))

        at_start = oracle.value(state.x), slope(state.x, 0.0)
        return Line(lambda rate: oracle.value(landed(rate)), finite_slope, *at_start, self.problem.precision)
