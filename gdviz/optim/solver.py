"""What a solver is: `init`, `step` and `explain` over a state. Callers silence NumPy's warnings."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.parser import builtin
from gdviz.formula.tree import Node
from gdviz.optim.ideas import Idea
from gdviz.optim.searches import Line, Trial
from gdviz.problems.constraints.problem import Relaxed
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import HasHessian, Problem
from gdviz.problems.state import State, States

if TYPE_CHECKING:
    from gdviz.optim.method import Method

Note = tuple[str, Floats | float | None]
"""A formula with its value, or a remark."""


class Working(NamedTuple):
    """One equation with its numbers. Every array has an entry for each coordinate."""

    target: str
    """Empty for a part of an equation, such as a bias correction."""
    tree: Node
    inputs: Mapping[str, Floats]
    results: Floats
    shared: bool
    """The same for every coordinate."""

    @staticmethod
    def of(target: str, text: str, results: Floats | float, **inputs: Floats | float) -> "Working":
        """For a solver that is not written as equations. A single number as the result is shared."""
        shape = np.shape(results) or (1,)
        arrays = {name: np.broadcast_to(value, shape) for name, value in inputs.items()}
        tree = _tree(text, " ".join(inputs))
        return Working(target, tree, arrays, np.broadcast_to(results, shape), not np.ndim(results))


_tree = cache(builtin)


@dataclass(frozen=True, eq=False)
class Explanation:
    solver: "Solver"
    before: State
    point: Floats
    move: Floats
    notes: list[Note]
    trials: list[Trial] = field(default_factory=list)
    workings: list[Working] = field(default_factory=list)
    carried: Floats | None = None
    """The part of the move that comes from earlier gradients, if the solver remembers any."""
    rates: Floats | None = None
    """Each coordinate's effective rate, if the solver scales them apart."""
    unprojected: Floats | None = None
    """Where the step led before it was projected, if the run keeps to constraints."""
    idea: Idea | None = None
    line: Line | None = None
    """What the trials were made on."""

    @property
    def step(self) -> int:
        return self.before.step + 1

    @cached_property
    def gradient(self) -> Floats | None:
        """The estimate that the step used."""
        return self.solver.problem.layout.join(self.before.gradient) if self.before.gradient else None


class Oracle:
    """What a solver may ask during one step, of the objective that it lowers: f, or −f under ascent, plus λ/2·‖x‖²."""

    def __init__(self, solver: "Solver", before: State | None) -> None:
        self._problem, self._sign, self._estimate = solver.problem, solver.method.sign, solver.estimator.estimate
        self._step, self._memory = before.step + 1 if before else 0, before.memory if before else None
        self._calls, self._clip, self._decay = 0, solver.method.clip, solver.method.decay
        self.curving = self._problem
        """Whose Hessians are given."""
        self.notes: list[Note] = []
        """For the inspector, on how the step came about."""
        self.idea: Idea | None = None
        self.settings = solver.method.values

    @property
    def calls(self) -> int:
        return self._calls

    def _leaves(self, x: Leaves | Floats) -> Leaves:
        return x if isinstance(x, tuple) else self._problem.layout.split(x)

    def value(self, x: Leaves | Floats) -> float:
        self._calls += 1
        value = self._sign * self._problem.value(leaves := self._leaves(x))
        return value + self._decay / 2 * sum(float(np.vdot(each, each)) for each in leaves) if self._decay else value

    def gradient(self, x: Leaves | Floats) -> Floats:
        self._calls += 1
        leaves = self._leaves(x)
        return self._decayed(self._sign * self._problem.layout.join(self._problem.gradient(leaves)), leaves)

    @property
    def is_singular(self) -> bool:
        return isinstance(self._problem, HasHessian) and self._problem.is_singular

    def hessian(self, point: Floats) -> Floats:
        assert isinstance(self.curving, HasHessian)
        self._calls += 1
        hessian: Floats = self._sign * self.curving.hessians(point[None])[0]
        return hessian + self._decay * np.eye(len(point)) if self._decay else hessian

    def estimate_in(self, state: State) -> Floats:
        g = self._sign * self._problem.layout.join(state.gradient)
        if self._clip and (length := math.hypot(*g)) > self._clip:
            g = g * (self._clip / length)
        return self._decayed(g, state.x)

    def _decayed(self, g: Floats, x: Leaves) -> Floats:
        return g + self._decay * self._problem.layout.join(x) if self._decay else g

    def count(self, calls: int) -> None:
        """For what a solver asks of the problem itself."""
        self._calls += calls

    def state(self, x: Leaves | Floats, slots: Any = (), rate: float = np.nan, *, gradient: bool = True) -> State:
        """The step's result. With `gradient` it holds the run's estimate at x, for the next step to use."""
        leaves = self._leaves(x)
        estimate, memory = self._estimate(self._step, leaves, self._memory) if gradient else ((), self._memory)
        self._calls += gradient
        return State(self._step, leaves, estimate, slots, rate, memory, self._calls)


class Solver(ABC):
    """A method, set up on a problem. It holds no state of the run, so any thread may replay any step."""

    first_chunk: ClassVar[int] = 4
    """Steps to take on a cheap problem before the first look at them. Those past the stop are wasted."""

    projects: ClassVar[bool] = False
    """It can keep to constraints."""
    thresholds: ClassVar[bool] = False
    """It takes L1 terms exactly."""

    def __init__(self, problem: Problem, method: "Method", start: Sequence[float], seed: int) -> None:
        self.problem, self.method, self.seed = problem, method, seed
        self.estimator = (
            problem.exact_estimator() if method.optimizer.is_exact else problem.estimator(method.values, seed)
        )
        self.given, self.start = start, problem.start(start, seed)
        self.measure = method.measure(problem)

    @abstractmethod
    def init(self, oracle: Oracle, x: Leaves) -> State: ...

    @abstractmethod
    def step(self, oracle: Oracle, state: State) -> State: ...

    def explain(self, before: State) -> Explanation:
        """The step that leaves `before`, replayed with the very numbers that the run used."""
        oracle, join = Oracle(self, before), self.problem.layout.join
        with np.errstate(all="ignore"):
            move = join(self.step(oracle, before).x) - join(before.x)
        return Explanation(self, before, join(before.x), move, oracle.notes, idea=oracle.idea)

    def remembered(self, state: State) -> Mapping[str, Any]:
        """What it carries from one step to the next, by name."""
        return state.slots._asdict() if hasattr(state.slots, "_asdict") else {}

    def rivals(self, states: States) -> Floats | None:
        """For a solver whose iterate may rest while it searches on: in each state, the farthest coordinates in play.

        The stopping tests compare the iterate with these, and not with the one before.
        """
        return None

    def findings(self, last: State) -> Mapping[str, Any]:
        """For a report, on how the run's end stands to the constraints."""
        judged = self.problem if isinstance(self.problem, Relaxed) else self.measure
        with np.errstate(all="ignore"):
            return judged.findings(judged.layout.join(last.x)) if isinstance(judged, GradientMapping | Relaxed) else {}

    def first(self) -> State:
        return self.init(Oracle(self, None), self.start)

    def advance(self, state: State, count: int) -> States:
        return States([state := self.step(Oracle(self, state), state) for _ in range(count)])

    def reach(self, state: State, step: int) -> State:
        # A few at a time, since a network's states are large.
        while state.step < step:
            state = self.advance(state, min(step - state.step, 32))[-1]
        return state
