"""A run redone as a person might do it: with rounding on the way, or with a common slip."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.homework import Homework
from gdviz.arrays import Floats, Mask
from gdviz.notation import rounded, symbol
from gdviz.optim.stepper import Stepper
from gdviz.problems.problem import State

_LONGEST_GAP = 200
"""Nobody rounds by hand through more steps than this without writing one down."""


class Stop(NamedTuple):
    """Where a replay is at a step that the work gives."""

    point: Floats
    estimate: Floats
    before: State


def moved(stepper: Stepper, state: State, point: Floats, memory: object = None) -> State:
    x = stepper.problem.leaves(point)
    g, memory = stepper.estimator.estimate(state[0], x, state[4] if memory is None else memory)
    return state[0], x, g, state[3], memory


def exactly(stepper: Stepper, steps: list[int]) -> Iterator[Stop]:
    state, point = stepper.first(), stepper.problem.point
    for step in steps:
        before = stepper.reach(state, step - 1)
        state = stepper.reach(before, step)
        yield Stop(point(state[1]), point(state[2]), before)


def carried(stepper: Stepper, work: Homework, in_gaps: bool, gradients: bool) -> Iterator[Stop]:
    """Goes on from each iterate as written. It may also round those that the work leaves out, and the gradients."""
    problem, state, units = stepper.problem, stepper.first(), work.iterates.units
    for row, step in enumerate(work.steps):
        # Trailing zeros get dropped, so the finest digit nearby is the one rounded to.
        unit, before = units[max(0, row - 1) : row + 2].min(), state
        while state[0] < step:
            if not in_gaps or step - state[0] > _LONGEST_GAP:
                state = stepper.reach(state, step - 1)
            before, state = state, stepper.reach(state, state[0] + 1)
            if state[0] < step:
                state = moved(stepper, state, _rounded_to(problem.point(state[1]), unit), before[4])
        arrived, state = problem.point(state[1]), moved(stepper, state, work.points[row], before[4])
        g = problem.point(state[2])
        yield Stop(arrived, g, before)
        if gradients:
            used = _rounded_to(g, unit)
            for near in range(min(row + 1, len(work.steps) - 1), row - 1, -1):
                used = np.where(work.gradients[near].fits(g), work.gradients.values[near], used)
            state = (*state[:2], problem.leaves(used), *state[3:])


def _rounded_to(values: Floats, unit: float) -> Floats:
    return np.asarray(np.sign(values) * np.floor(np.abs(values) / unit + 0.5) * unit)


def slips(stepper: Stepper, before: State, given: Floats, truth: Floats, wrong: Mask) -> Iterator[tuple[str, Floats]]:
    """Common mistakes, each with the iterate that it would give."""
    problem, method, (done, x, g, slots, memory) = stepper.problem, stepper.method, before
    point = problem.point(x)
    move = truth - point

    def after(state: State) -> Floats:
        return problem.point(stepper.advance(state, 1)[0][1])

    yield (
        "the sign of the step is reversed, so it goes the wrong way along the gradient",
        np.where(wrong, point - move, given),
    )
    yield "a minus sign is lost or added", np.where(wrong, -truth, given)
    if any(target.endswith("_hat") for target, _, _ in method.recipe.equations):
        # Every correction 1 − βᵗ is 1 once t is huge.
        yield "the bias correction is missing", after((10**9, x, g, slots, memory))
        for shift in (-1, 1):
            yield (
                f"the bias correction uses t = {done + 1 + shift}, not {done + 1}",
                after((done + shift, x, g, slots, memory)),
            )
    for power in (1, -1, 2, -2, 3, -3):
        size = f"{10 ** abs(power)} times too {'large' if power > 0 else 'small'}"
        yield f"a misplaced decimal point makes it {size}", np.where(wrong, truth * 10.0**power, given)
    order = ", ".join(map(symbol, problem.variables))
    yield f"the coordinates are in the wrong order. Without labels, the order is {order}", truth[::-1]
    yield "a step is skipped: this is the next iterate", after(stepper.advance(before, 1)[0])
    yield "the previous iterate is repeated", point
    if len(point) == 2:
        halfway = moved(stepper, before, np.array([truth[0], point[1]]))
        yield "the second coordinate uses the already updated first one", np.array([truth[0], after(halfway)[1]])
    if method.recipe.state and done:
        yield "the rule's memory of earlier steps is left out", after((done, x, g, stepper.first()[3], memory))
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
