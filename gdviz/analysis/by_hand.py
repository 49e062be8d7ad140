"""A run redone as a person might do it: with rounding on the way, or with a common slip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.homework import Homework
from gdviz.arrays import Floats, Mask
from gdviz.notation import rounded, symbol
from gdviz.optim.solver import Solver
from gdviz.problems.problem import HasVariables
from gdviz.problems.state import State

_LONGEST_GAP = 200
"""Nobody rounds by hand through more steps than this without writing one down."""


class Stop(NamedTuple):
    """Where a replay is at a step that the work gives."""

    point: Floats
    estimate: Floats
    before: State


def moved(solver: Solver, state: State, point: Floats, memory: object = None) -> State:
    x = solver.problem.layout.split(point)
    g, memory = solver.estimator.estimate(state.step, x, state.memory if memory is None else memory)
    return state._replace(x=x, gradient=g, memory=memory)


def exactly(solver: Solver, steps: list[int]) -> Iterator[Stop]:
    state, point = solver.first(), solver.problem.layout.join
    for step in steps:
        before = solver.reach(state, step - 1)
        state = solver.reach(before, step)
        yield Stop(point(state.x), point(state.gradient or solver.problem.gradient(state.x)), before)


def carried(solver: Solver, work: Homework, in_gaps: bool, gradients: bool) -> Iterator[Stop]:
    """Goes on from each iterate as written. It may also round those that the work leaves out, and the gradients."""
    problem, state, units = solver.problem, solver.first(), work.iterates.units
    for row, step in enumerate(work.steps):
        # Trailing zeros get dropped, so the finest digit nearby is the one rounded to.
        unit, before = units[max(0, row - 1) : row + 2].min(), state
        while state.step < step:
            if not in_gaps or step - state.step > _LONGEST_GAP:
                state = solver.reach(state, step - 1)
            before, state = state, solver.reach(state, state.step + 1)
            if state.step < step:
                state = moved(solver, state, _rounded_to(problem.layout.join(state.x), unit), before.memory)
        arrived, state = problem.layout.join(state.x), moved(solver, state, work.points[row], before.memory)
        g = problem.layout.join(state.gradient)
        yield Stop(arrived, g, before)
        if gradients:
            used = _rounded_to(g, unit)
            for near in range(min(row + 1, len(work.steps) - 1), row - 1, -1):
                used = np.where(work.gradients[near].fits(g), work.gradients.values[near], used)
            state = state._replace(gradient=problem.layout.split(used))


def _rounded_to(values: Floats, unit: float) -> Floats:
    return np.asarray(np.sign(values) * np.floor(np.abs(values) / unit + 0.5) * unit)


def slips(solver: Solver, before: State, given: Floats, truth: Floats, wrong: Mask) -> Iterator[tuple[str, Floats]]:
    """Common mistakes, each with the iterate that it would give."""
    problem, method, done = solver.problem, solver.method, before.step
    assert isinstance(problem, HasVariables)
    point = problem.layout.join(before.x)
    move = truth - point

    def after(state: State) -> Floats:
        return problem.layout.join(solver.advance(state, 1)[0].x)

    yield (
        "the sign of the step is reversed, so it goes the wrong way along the gradient",
        np.where(wrong, point - move, given),
    )
    yield "a minus sign is lost or added", np.where(wrong, -truth, given)
    if any(target.endswith("_hat") for target, _, _ in method.recipe.equations):
        # Every correction 1 − βᵗ is 1 once t is huge.
        yield "the bias correction is missing", after(before._replace(step=10**9))
        for shift in (-1, 1):
            yield (
                f"the bias correction uses t = {done + 1 + shift}, not {done + 1}",
                after(before._replace(step=done + shift)),
            )
    for power in (1, -1, 2, -2, 3, -3):
        size = f"{10 ** abs(power)} times too {'large' if power > 0 else 'small'}"
        yield f"a misplaced decimal point makes it {size}", np.where(wrong, truth * 10.0**power, given)
    order = ", ".join(map(symbol, problem.variables))
    yield f"the coordinates are in the wrong order. Without labels, the order is {order}", truth[::-1]
    yield "a step is skipped: this is the next iterate", after(solver.advance(before, 1)[0])
    yield "the previous iterate is repeated", point
    if len(point) == 2:
        halfway = moved(solver, before, np.array([truth[0], point[1]]))
        yield "the second coordinate uses the already updated first one", np.array([truth[0], after(halfway)[1]])
    if method.recipe.state and done:
        yield "the rule's memory of earlier steps is left out", after(before._replace(slots=solver.first().slots))
    for setting in method.optimizer.treatments:
        if method.values[setting.name] != setting.default:
            plain = method.with_values(**{setting.name: setting.default}).solver(problem, point.tolist(), solver.seed)
            yield f"{setting.name} is left out", problem.layout.join(plain.advance(before, 1)[0].x)
    if (np.abs(given - truth) <= 1e-5 * np.abs(truth)).all():
        yield "it agrees to five digits or more, so rounding along the way or float32 may explain it", given
    ratio = float((given - point) @ move / (move @ move))
    # With one number to match, a rate of many digits would explain anything.
    for digits in range(1, 2 + min(len(point), 2)):
        if (rate := float(f"{method.rate * ratio:.{digits}g}")) > 0 and rate != method.rate and method.search == "none":
            yield (
                f"the learning rate used is {rounded(rate)}, not {rounded(method.rate)}",
                point + move * rate / method.rate,
            )
