"""One step of a run: direction, rate, rule, then the next gradient estimate."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gdviz.formula.compiling import Compiled, Function
from gdviz.optim.directions import DIRECTIONS, Direction
from gdviz.optim.method import Method
from gdviz.optim.recipe import compiled
from gdviz.optim.searches import SEARCHES, Line, Trial, curved_heading
from gdviz.problems.problem import Leaves, Problem, State

Slots = tuple[Any, ...]


class Choice(NamedTuple):
    """What is decided before the rule's equations run."""

    gradient: Leaves
    """The gradient estimate, or the direction."""
    slots: Slots
    rate: float
    direction: Direction | None
    trials: list[Trial]


class Stepper:
    """Holds no state of the run, so any thread may replay any step. Callers silence NumPy's warnings."""

    def __init__(self, problem: Problem, method: Method, start: Sequence[float], seed: int) -> None:
        self.problem, self.method, self.seed = problem, method, seed
        self.estimator = problem.estimator(method.values, seed)
        self.start = problem.first_leaves(start, seed)
        self.functions = compiled(method.recipe, len(self.start))
        self.update = self.bound(self.functions.update, method.rate) if method.is_elementwise else self._update

    def bound(self, function: Function, rate: float) -> Compiled:
        # The rate is always a recipe's first parameter.
        bind = function.for_floats if self.problem.scalar_leaves else function.for_arrays
        return bind(rate, *self.method.constants[1:])

    def first(self) -> State:
        slots = self.functions.first_slots.for_arrays()(self.start)
        slots = tuple(map(float, slots)) if self.problem.scalar_leaves else slots
        g, memory = self.estimator.estimate(0, self.start, None)
        return 0, self.start, g, slots if self.method.is_elementwise else (slots, None, np.nan), memory

    def advance(self, state: State, count: int) -> list[State]:
        """The next `count` states. This is the hot loop."""
        update, estimate = self.update, self.estimator.estimate
        done, x, g, slots, memory = state
        states = []
        for step in range(done + 1, done + count + 1):
            x, slots = update(step, x, g, slots)
            g, memory = estimate(step, x, memory)
            states.append((step, x, g, slots, memory))
        return states

    def reach(self, state: State, step: int) -> State:
        # A few at a time, since a network's states are large.
        while state[0] < step:
            state = self.advance(state, min(step - state[0], 32))[-1]
        return state

    def _update(self, step: int, x: Leaves, g: Leaves, slots: Slots) -> tuple[Leaves, Slots]:
        choice = self.choose(step, x, g, slots)
        x, inner = self.bound(self.functions.update, choice.rate)(step, x, choice.gradient, choice.slots)
        return x, (inner, choice.direction.memory if choice.direction else None, inner[-1])

    def choose(self, step: int, x: Leaves, g: Leaves, slots: Slots) -> Choice:
        if self.method.is_elementwise:
            return Choice(g, slots, self.method.rate, None, [])
        problem, sign = self.problem, self.method.sign
        choice = Choice(g, slots[0], self.method.rate, None, [])
        if name := self.method.rule.direction:
            point = problem.point(x)
            direction = DIRECTIONS[name](
                point,
                sign * problem.point(g),
                lambda: sign * problem.hessians(point[None])[0],
                slots[1],
                self.method.search != "none",
            )
            choice = choice._replace(gradient=problem.leaves(direction.d), direction=direction)
        if self.method.search == "none":
            return choice
        line = self._line(step, x, choice, sign)
        # Momentum can point uphill, where there is nothing to search for.
        trials = SEARCHES[self.method.search](line, choice.rate) if line.start_slope < 0 else []
        return choice._replace(rate=trials[-1].rate if trials else choice.rate, trials=trials)

    def _line(self, step: int, x: Leaves, choice: Choice, sign: int) -> Line:
        problem = self.problem

        def after(rate: float) -> Leaves:
            return tuple(self.bound(self.functions.update, rate)(step, x, choice.gradient, choice.slots)[0])

        # A long probe, so that the heading is not lost in the rounding of x.
        probe = choice.rate * 2.0**20
        straight = (problem.point(after(probe)) - problem.point(after(0.0))) / probe
        curved = curved_heading(self.method.recipe, len(x))

        def slope(at: Leaves, rate: float) -> float:
            heading = straight
            if curved:
                # Just past 0, where a rule may have a kink or an infinite derivative.
                bound = self.bound(curved, rate or choice.rate * 2.0**-40)
                heading = problem.point(tuple(bound(step, x, choice.gradient, choice.slots)))
            return sign * float(problem.point(problem.gradient(at)) @ heading)

        def finite_slope(rate: float) -> float:
            found = slope(after(rate), rate)
            return found if math.isfinite(found) else float(np.nan_to_num(found, nan=-1.0))

        return Line(
            lambda rate: sign * problem.value(after(rate)), finite_slope, sign * problem.value(x), slope(x, 0.0)
        )
