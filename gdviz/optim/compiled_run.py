"""The long single run: the driver hands whole blocks of steps to a kernel, and gets the same numbers back."""

import sys
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.formula.calculus import Calculus
from gdviz.optim.kernel import MOST_STATEMENTS, STATUS, STEPS, UNSURE, Kernel, kernel_of
from gdviz.optim.kernel_step import constants_of, has_whole_step, is_plain_arithmetic, step_of
from gdviz.optim.solver import Solver
from gdviz.optim.stopping import RUNNING, Stopping
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.formula import Symbolic
from gdviz.problems.state import Measurements, State

SHORT_RUN = 20_000
"""Python takes this many steps in about the time that it takes to load the compiler and use it."""
BRIEF_RUN = 500_000
_BLOCK = 32_768
_BLOCK_COST = 50_000_000
_TRIAL = 64
_FAINT = 1e-100
"""A run with a coordinate or a slope this small may be on its way to where subnormal numbers count."""
_AHEAD: WeakKeyDictionary[Calculus, set[Hashable]] = WeakKeyDictionary()
"""The kinds of run on each formula that `compile_ahead` has made ready."""


class StepBlock(NamedTuple):
    """Consecutive steps, of which only the last may have stopped the run."""

    rows: Measurements
    rates: Floats
    last: State
    status: int


class CompiledRun:
    """Holds no state of the run, so any thread may use it. Callers silence NumPy's warnings."""

    def __init__(self, problem: Symbolic, solver: Solver, stopping: Stopping) -> None:
        self._problem, self._solver, self._stopping = problem, solver, stopping
        self._constants = constants_of(problem, solver.method, stopping)
        self.is_ready = _is_ready(problem, solver, stopping)

    @cached_property
    def _kernel(self) -> Kernel:
        step = step_of(self._problem, self._solver.method, self._stopping.test, not self._solver.estimator.exact)
        return kernel_of(step, (), True, self._stopping.steps < BRIEF_RUN)

    def advance(self, state: State, until: int) -> StepBlock | None:
        """The next few thousand steps, or None if the very next one is for Python to take."""
        # A high step limit alone does not make a run long, since it may converge at once.
        may_be_short = self._stopping.tol and state.step < SHORT_RUN // 4
        if (may_be_short and not self.is_ready) or self._kernel.length > MOST_STATEMENTS:
            return None
        count = min(_BLOCK // (1 + len(state.x) // 4), 1 + _BLOCK_COST // self._kernel.cost, until - state.step)
        dust = self._dust(state)
        if not (block := self._block(_with_slots(state, dict.fromkeys(dust, 0.0)), count)):
            return None
        untouched = {index: each for index, each in dust.items() if not block.last.slots[index]}
        return block._replace(last=_with_slots(block.last, untouched))

    def _dust(self, state: State) -> dict[int, float]:
        """Momentum can decay to a subnormal number and stick there, which makes every step several times slower.

        Such slots can be set aside if that changes no bit of the next points, as it would for a rule that takes a sign.
        """
        dust = {index: each for index, each in enumerate(state.slots[:-1]) if 0 < abs(each) < sys.float_info.min}
        if not dust or any(0 < abs(each) < _FAINT for each in (*state.x, *state.gradient)):
            return {}
        if not (kept := self._block(state, _TRIAL)):
            return {}
        dust = {index: each for index, each in dust.items() if kept.last.slots[index] == each}
        without = self._block(_with_slots(state, dict.fromkeys(dust, 0.0)), _TRIAL)
        return dust if without and np.array_equal(kept.rows.points, without.rows.points) else {}

    def _block(self, state: State, count: int) -> StepBlock | None:
        problem, size = self._problem, len(state.x)
        run = np.array([*state.x, *state.gradient, *state.slots[:-1], RUNNING, state.step], dtype=float)
        record = self._kernel.advance(run[:, None], self._constants, self._solver.seed, state.step, count, True)
        held, status, taken = run[:STATUS].tolist(), int(run[STATUS]), int(run[STEPS]) - state.step
        if status == UNSURE:
            return self._block(state, taken - 1) if taken > 1 else None
        points, gradients = (each[:taken, :, 0] for each in record[:2])
        values, rates, squares = (each[:taken, 0, 0] for each in record[2:])
        if is_plain_arithmetic(problem.calculus):
            gradient_norms = np.sqrt(squares)
        else:
            # The Python loop records these with NumPy's functions.
            values = problem.values(points)
            gradients = problem.gradients(points) if (is_noisy := bool(self._kernel.step.draws)) else gradients
            if isinstance(measure := self._solver.measure, GradientMapping):
                gradient_norms = norms(measure.of(points, gradients))
            else:
                gradient_norms = norms(gradients) if is_noisy or size > 2 else np.sqrt(squares)
        x, gradient, slots = tuple(held[:size]), tuple(held[size : 2 * size]), (*held[2 * size :], float(rates[-1]))
        last = State(state.step + taken, x, gradient, slots, slots[-1], calls=self._solver.method.recipe.calls)
        return StepBlock(Measurements(points, values, gradients, gradient_norms), rates, last, status)


def _with_slots(state: State, changes: dict[int, float]) -> State:
    return state._replace(slots=tuple(changes.get(index, each) for index, each in enumerate(state.slots)))


def _kind(problem: Symbolic, solver: Solver, stopping: Stopping) -> Hashable:
    form = problem.feasible.form if isinstance(problem, Constrained) else None
    return solver.method.recipe, stopping.test, solver.estimator.exact, form


def _is_ready(problem: Symbolic, solver: Solver, stopping: Stopping) -> bool:
    kinds = _AHEAD.get(problem.calculus)
    return bool(kinds and _kind(problem, solver, stopping) in kinds)


def compiled_run(solver: Solver, stopping: Stopping) -> CompiledRun | None:
    problem = solver.problem
    if not solver.method.is_elementwise or not has_whole_step(problem, solver.method):
        return None
    is_worth = stopping.steps >= SHORT_RUN or _is_ready(problem, solver, stopping)
    return CompiledRun(problem, solver, stopping) if is_worth else None


def compile_ahead(solver: Solver, stopping: Stopping) -> None:
    """For a short run that will be taken again and again, from other starts or with other settings."""
    problem = solver.problem
    if solver.method.is_elementwise and has_whole_step(problem, solver.method):
        with np.errstate(all="ignore"):
            CompiledRun(problem, solver, stopping)._block(solver.first(), 1)
        _AHEAD.setdefault(problem.calculus, set()).add(_kind(problem, solver, stopping))
