"""The long single run: the driver hands whole blocks of steps to a kernel, and gets the same numbers back."""

from ctypes import POINTER, c_double
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.formula.calculus import Calculus
from gdviz.formula.compiling import Program, Statement
from gdviz.optim.kernel import function_source, is_compiled, machine_code, spelled
from gdviz.optim.kernel_step import (
    MOST_STATEMENTS,
    Step,
    callee,
    calls_library,
    constants_of,
    form_of,
    has_whole_step,
    numbered,
    whole_step,
)
from gdviz.optim.solver import Solver
from gdviz.optim.stopping import RUNNING, Stopping
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.formula import Symbolic
from gdviz.problems.state import Measurements, State

SHORT_RUN = 10_000
"""A run of fewer steps never looks for a kernel."""
_WORTH_COMPILING = 500_000
_LIKELY_TO_GO_ON = 50_000
_BLOCK = 16_384
_DOUBLES = POINTER(c_double)


class StepBlock(NamedTuple):
    """Consecutive steps, of which only the last may have stopped the run."""

    rows: Measurements
    rates: Floats
    last: State
    status: int


@lru_cache(maxsize=64)
def _source(step: Step) -> str:
    """`inputs` holds the steps done, the status, the state, the constants, then the draws. `numbers` takes
    the points, the gradients, the values, the rates and the gradient norms. Empty if no kernel should take the step."""
    size, held = len(step.gradient), ["#done", "#status", *step.state, *step.constants]
    names = numbered([*held, "t", *step.draws], "v")
    program = Program(names)
    value, status, *gradient = (program.add(tree) for tree in (step.value, step.status, *step.gradient))
    residuals = [program.add(tree) for tree in step.residuals]
    state = [program.add(tree) for tree in step.next_state]
    statements, library = program.statements, any(map(calls_library, program.statements))
    # Python has its own hypot, which rounds differently from the C library's.
    if len(statements) > MOST_STATEMENTS or any(callee(each) == "hypot" for each in statements):
        return ""
    # Where Python raises, it repeats the step with NumPy's functions. Such a step is left to it.
    risky = [each.target for each in statements if library and (callee(each) or "/" in each.template)]
    fading = _fading(statements, {names[name] for name in step.constants}, names["t"], {value, *gradient, *state})
    body = [
        f"{names['t']} = v0 + 1.0",
        *(f"{names[draw]} = inputs[{len(held) + i} + {len(step.draws)}*row]" for i, draw in enumerate(step.draws)),
        *(
            f"if not abs({each.target}) <= {fading[each.target]}: {line}" if each.target in fading else line
            for each, line in zip(statements, spelled(statements), strict=True)
        ),
        f"if {' + '.join(['0.0', *(f'0.0*{each}' for each in risky)])} != 0.0: break",
        *(f"numbers[{size}*row + {i}] = {each}" for i, each in enumerate(state[:size])),
        *(f"numbers[{size}*(count + row) + {i}] = {each}" for i, each in enumerate(gradient)),
        f"numbers[{2 * size}*count + row] = {value}",
        f"numbers[{2 * size + 1}*count + row] = {state[-1]}",
        f"numbers[{2 * size + 2}*count + row] = sqrt({' + '.join(f'{each}*{each}' for each in residuals)})",
        f"{', '.join(f'v{i}' for i in range(2 + len(state)))} = {', '.join([names['t'], status, *state])}",
        f"if v1 != {RUNNING}: break",
    ]
    load = [f"v{i} = inputs[{i}]" for i in range(len(held))] + [f"{target} = 1.0" for target in fading]
    store = [f"inputs[{i}] = v{i}" for i in range(2 + len(state))]
    return function_source(load, "row", body, [*store, "return 0"])


def _fading(statements: list[Statement], constants: set[str], t: str, results: set[str]) -> dict[str, float]:
    """Powers such as β^t, each with the size below which it can change nothing ever again.

    They would take most of a step's time. A power that is only taken from 1 is lost in rounding long before it is 0.
    """
    clocks = {each.target for each in statements if each[1:] == ("{0} * {1}", (t, "(1.0)"))}
    powers = [
        each.target
        for each in statements
        if callee(each) == "pow" and each.operands[0] in constants and each.operands[1] in clocks
    ]

    def is_only_taken_from_one(power: str) -> bool:
        uses = {each[1:] for each in statements if power in each.operands}
        return power not in results and uses == {("{0} - {1}", ("(1.0)", power))}

    return {power: 2.0**-60 if is_only_taken_from_one(power) else 0.0 for power in powers}


@lru_cache(maxsize=16)
def _is_plain_arithmetic(calculus: Calculus) -> bool:
    formula = calculus.formula
    program = Program(numbered([*formula.variables, *formula.sliders], "v"))
    for tree in (formula.computed, *calculus.partials):
        program.add(tree)
    return not any(map(calls_library, program.statements))


class CompiledRun:
    """Holds no state of the run, so any thread may use it. Callers silence NumPy's warnings."""

    def __init__(self, problem: Symbolic, solver: Solver, stopping: Stopping) -> None:
        self._problem, self._solver, self._stopping = problem, solver, stopping
        self._step = whole_step(
            problem.calculus, solver.method.recipe, stopping.test, not solver.estimator.exact, form_of(problem)
        )
        self._source = _source(self._step)
        constants = constants_of(problem, solver.method, stopping)
        self._constants = [constants[name] for name in self._step.constants]

    @property
    def is_compiled(self) -> bool:
        return is_compiled(self._source)

    def is_worth_it(self, done: int) -> bool:
        """A high step limit alone does not make a run long, since it may converge at once."""
        is_long = self._stopping.steps >= _WORTH_COMPILING and (not self._stopping.tol or done >= _LIKELY_TO_GO_ON)
        return self.is_compiled or (is_long and bool(self._source))

    def advance(self, state: State, until: int) -> StepBlock | None:
        """The next few thousand steps, or None if the very next one must be taken in Python."""
        problem, size = self._problem, len(state.x)
        count = min(_BLOCK // (1 + size // 4), until - state.step)
        inputs = np.array([state.step, RUNNING, *state.x, *state.gradient, *state.slots, *self._constants], dtype=float)
        if self._step.draws:
            inputs = np.append(inputs, self._step.drawn(self._solver.seed, state.step + 1, count))
        numbers = np.empty((2 * size + 3) * count)
        machine_code(self._source).ctypes(numbers.ctypes.data_as(_DOUBLES), count, inputs.ctypes.data_as(_DOUBLES), 1.0)
        done, status, *held = inputs[: 2 + len(self._step.state)].tolist()
        if not (taken := int(done) - state.step):
            return None
        points, gradients = numbers[: 2 * size * count].reshape(2, count, size)[:, :taken]
        values, rates, gradient_norms = numbers[2 * size * count :].reshape(3, count)[:, :taken]
        if not _is_plain_arithmetic(problem.calculus):
            # The Python loop records these with NumPy's functions.
            values = problem.values(points)
            gradients = problem.gradients(points) if self._step.draws else gradients
            measure = self._solver.measure
            gradient_norms = norms(measure.of(points, gradients) if isinstance(measure, GradientMapping) else gradients)
        last = State(int(done), tuple(held[:size]), tuple(held[size : 2 * size]), tuple(held[2 * size :]), held[-1])
        last = last._replace(calls=self._solver.method.recipe.calls)
        return StepBlock(Measurements(points, values, gradients, gradient_norms), rates, last, int(status))


def compiled_run(solver: Solver, stopping: Stopping) -> CompiledRun | None:
    problem = solver.problem
    if stopping.steps < SHORT_RUN or not has_whole_step(problem, solver.method):
        return None
    return CompiledRun(problem, solver, stopping)
