"""Compares a person's iterates with a run, and looks for the slip behind the first wrong one."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdviz.analysis.explanation import explain
from gdviz.analysis.homework import read_homework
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


class _Answer(NamedTuple):
    step: int
    point: Floats
    units: Floats

    def fits(self, truth: Floats, scale: Floats | float = 0.0) -> Mask:
        """For each coordinate. `scale` is the size of the numbers that the truth was worked out from."""
        noise = _ROUNDING * np.abs(truth) + 1e-15 * np.abs(scale)
        is_rounded = np.abs(self.point - truth) <= self.units / 2 + noise
        dropped = np.sign(truth) * (truth - self.point)
        is_cut_short = (np.abs(self.point) >= 100 * self.units) & (dropped >= 0) & (dropped < self.units - noise)
        return np.asarray(is_rounded | is_cut_short)


def mark_text(stepper: Stepper, text: str, label: str) -> Marking:
    """An iterate is right if it fits the exact path, or follows from the rounded iterates before it."""
    problem = stepper.problem
    if not problem.variables:
        raise InputError("This problem has too many parameters to check by hand.")
    answers = list(map(_Answer, *read_homework(text, problem.variables)))
    with np.errstate(all="ignore"):
        exact = theirs = stepper.first()
        if not answers[0].fits(problem.point(exact[1])).all():
            given, start = rounded_point(answers[0].point, 10), rounded_point(problem.point(exact[1]), 10)
            return Marking(0, f"The first line must be the start (step 0), {start}, but it is {given}.")
        for earlier, answer in pairwise(answers):
            before = stepper.reach(exact, answer.step - 1)
            exact, theirs = stepper.reach(before, answer.step), stepper.reach(theirs, answer.step)
            right = np.any([answer.fits(problem.point(each[1]), earlier.point) for each in (exact, theirs)], axis=0)
            if not right.all():
                return _wrong(stepper, answer, before, right, label)
            theirs = _moved(stepper, theirs, answer.point)
    return Marking(None, f"All right: {counted(len(answers) - 1, 'step')} of {label}, to the digits given.")


def _moved(stepper: Stepper, state: State, point: Floats) -> State:
    x = stepper.problem.leaves(point)
    g, memory = stepper.estimator.estimate(state[0], x, state[4])
    return state[0], x, g, state[3], memory


def _wrong(stepper: Stepper, answer: _Answer, before: State, right: Mask, label: str) -> Marking:
    explanation, given = explain(stepper, before), answer.point
    truth, names = explanation.point + explanation.move, list(map(symbol, stepper.problem.variables))
    digits = int(np.clip(np.log10(np.abs(given) / answer.units + 1).max() + 2, 6, 17))
    faults = [
        f"{names[i]} should be {rounded(truth[i], digits)}, not {rounded(given[i], digits)}"
        for i in np.flatnonzero(~right)
    ]
    likely = next(
        (slip for slip, guess in _slips(stepper, answer, before, truth, ~right) if answer.fits(guess).all()), ""
    )
    summary = f"The first wrong iterate is step {answer.step}: {listed(faults)}."
    return Marking(answer.step, summary, likely and f"Likely slip: {likely}.", as_text(explanation, label, digits))


def _slips(
    stepper: Stepper, answer: _Answer, before: State, truth: Floats, wrong: Mask
) -> Iterator[tuple[str, Floats]]:
    """Common mistakes, each with the iterate that it would give."""
    problem, method, (done, x, g, slots, memory) = stepper.problem, stepper.method, before
    point, given = problem.point(x), answer.point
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
    yield "the coordinates are in the wrong order", truth[::-1]
    yield "a step is skipped: this is the next iterate", after(stepper.advance(before, 1)[0])
    yield "the previous iterate is repeated", point
    if len(point) == 2:
        halfway = _moved(stepper, before, np.array([truth[0], point[1]]))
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
