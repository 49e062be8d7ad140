"""Compares a person's iterates with a run, and looks for the slip behind the first wrong one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.explanation import explain
from gdviz.analysis.homework import Homework, read_homework
from gdviz.analysis.narration import as_text
from gdviz.arrays import Floats, Mask
from gdviz.errors import InputError
from gdviz.notation import counted, listed, rounded, rounded_point, symbol
from gdviz.optim.stepper import Stepper
from gdviz.problems.problem import State

_ROUNDING = 1e-11


class Marking(NamedTuple):
    first_wrong: int | None
    summary: str
    slip: str = ""
    arithmetic: str = ""

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.summary, self.slip, self.arithmetic))).rstrip() + "\n"


def mark_text(stepper: Stepper, text: str, label: str) -> Marking:
    if not stepper.problem.variables:
        raise InputError("This problem has too many parameters to check by hand.")
    return mark(stepper, read_homework(text, len(stepper.problem.variables)), label)


def mark(stepper: Stepper, work: Homework, label: str) -> Marking:
    """An iterate is right if it fits the exact path, or follows from the rounded iterates before it."""
    problem = stepper.problem
    exact = theirs = stepper.first()
    with np.errstate(all="ignore"):
        if not _fits(work, 0, problem.point(exact[1])).all():
            given, start = rounded_point(work.points[0], 10), rounded_point(problem.point(exact[1]), 10)
            return Marking(0, f"The first line must be the start (step 0), {start}, but it is {given}.")
        for step in range(1, len(work.points)):
            following, onward = stepper.advance(exact, 1)[0], stepper.advance(theirs, 1)[0]
            right = _fits(work, step, problem.point(following[1])) | _fits(work, step, problem.point(onward[1]))
            if not right.all():
                return _wrong(stepper, work, exact, right, label)
            exact, theirs = following, _moved(stepper, onward, work.points[step])
    return Marking(None, f"All right: {counted(len(work.points) - 1, 'step')} of {label}, to the digits given.")


def _fits(work: Homework, step: int, truth: Floats) -> Mask:
    given, unit = work.points[step], work.units[step]
    noise = _ROUNDING * np.abs(truth) + 1e-15 * np.abs(work.points[max(0, step - 1)])
    is_rounded = np.abs(given - truth) <= unit / 2 + noise
    dropped = np.sign(truth) * (truth - given)
    is_cut_short = (np.abs(given) >= 100 * unit) & (dropped >= 0) & (dropped < unit - noise)
    return np.asarray(is_rounded | is_cut_short)


def _moved(stepper: Stepper, state: State, point: Floats) -> State:
    x = stepper.problem.leaves(point)
    g, memory = stepper.estimator.estimate(state[0], x, state[4])
    return state[0], x, g, state[3], memory


def _wrong(stepper: Stepper, work: Homework, before: State, right: Mask, label: str) -> Marking:
    explanation, step = explain(stepper, before), before[0] + 1
    truth, given = explanation.point + explanation.move, work.points[step]
    digits = int(np.clip(np.log10(np.abs(given) / work.units[step] + 1).max() + 2, 6, 17))
    faults = [
        f"{symbol(stepper.problem.variables[i])} should be {rounded(truth[i], digits)}, not {rounded(given[i], digits)}"
        for i in np.flatnonzero(~right)
    ]
    likely = next((slip for slip, guess in _slips(stepper, work, before, truth) if _near(work, step, guess)), "")
    summary = f"The first wrong iterate is step {step}: {listed(faults)}."
    return Marking(step, summary, likely and f"Likely slip: {likely}.", as_text(explanation, label, digits))


def _near(work: Homework, step: int, guess: Floats) -> bool:
    slack = work.units[step] + 1e-9 * np.abs(guess)
    return bool((np.abs(work.points[step] - guess) < 0.99 * slack).all())


def _slips(stepper: Stepper, work: Homework, before: State, truth: Floats) -> Iterator[tuple[str, Floats]]:
    """Common mistakes, each with the iterate that it would give."""
    problem, method, (done, x, g, slots, memory) = stepper.problem, stepper.method, before
    point, given = problem.point(x), work.points[done + 1]
    move, wrong = truth - point, ~_fits(work, done + 1, truth)

    def after(state: State) -> Floats:
        return problem.point(stepper.advance(state, 1)[0][1])

    yield "the sign of the step is reversed, so it goes the wrong way along the gradient", point - move
    yield "a minus sign is lost or added", np.where(wrong, -truth, truth)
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
        yield f"a misplaced decimal point makes it {size}", np.where(wrong, truth * 10.0**power, truth)
    yield "the coordinates are in the wrong order", truth[::-1]
    yield "a step is skipped: this is the next iterate", after(stepper.advance(before, 1)[0])
    yield "the previous iterate is repeated", point
    if len(point) == 2:
        halfway = _moved(stepper, before, np.array([truth[0], point[1]]))
        yield (
            "the second coordinate uses the already updated first one",
            np.array([truth[0], after(halfway)[1]]),
        )
    if method.recipe.state and done:
        yield (
            "the rule's memory of earlier steps is left out",
            after((done, x, g, stepper.first()[3], memory)),
        )
    if (np.abs(given - truth) <= 1e-5 * np.abs(truth)).all():
        yield "it agrees to five digits or more, so rounding along the way or float32 may explain it", given
    ratio = float((given - point) @ move / (move @ move))
    for digits in range(1, 2 + min(len(point), 2)):
        if (rate := float(f"{method.rate * ratio:.{digits}g}")) > 0 and rate != method.rate and method.search == "none":
            yield (
                f"the learning rate used is {rounded(rate)}, not {rounded(method.rate)}",
                point + move * rate / method.rate,
            )
