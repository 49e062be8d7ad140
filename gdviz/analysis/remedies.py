"""Changes of settings that help a run. None is offered until a trial run has shown that it does."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gdviz.arrays import norms
from gdviz.notation import rounded
from gdviz.optim.outcomes import Outcome
from gdviz.optim.probing import rise
from gdviz.optim.stepper import Stepper
from gdviz.optim.trace import Trace
from gdviz.problems.problem import Limits
from gdviz.problems.settings import Values

_QUICK_STEPS, _DEAR_STEPS = 2000, 500
_BROKE = (Outcome.DIVERGED, Outcome.UNDEFINED)


@dataclass(frozen=True)
class Change:
    words: str
    """An instruction, in lower case."""
    settings: Values = field(default_factory=dict)
    tol: float | None = None

    def plus(self, other: "Change") -> "Change":
        return Change(f"{self.words} and {other.words}", {**self.settings, **other.settings}, self.tol or other.tol)


class Trials:
    """Repeats a run with changes: whole where that is quick, and else in part. Callers silence NumPy's warnings."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.method, self.problem = trace, trace.stepper.method, trace.stepper.problem.rehearsal()
        is_quick = self.problem.scalar_leaves and self.method.is_elementwise
        self.steps = min(trace.stopping.steps, _QUICK_STEPS if is_quick else _DEAR_STEPS)
        # What troubles a long run at its end does not show in its first steps.
        self.start = trace.points[-1 if trace.steps > self.steps and trace.outcome not in _BROKE else 0]

    def _run(self, change: Change) -> Trace:
        stopping = replace(self.trace.stopping, steps=self.steps, tol=change.tol or self.trace.stopping.tol)
        stepper = Stepper(
            self.problem, self.method.with_values(**change.settings), self.start.tolist(), self.trace.stepper.seed
        )
        return Trace(stepper, stopping).finish()

    def _height(self, trace: Trace) -> float:
        """Above the start, and over the last steps, so that no lucky one decides."""
        count = 1 if trace.steps < self.steps else min(100, 1 + trace.steps // 5)
        return float(self.method.sign * rise(self.problem, self.start, trace.points[-count:]).mean())

    @cached_property
    def _height_to_beat(self) -> float:
        if self.trace.outcome in _BROKE:
            return 0.0
        is_whole = self.problem is self.trace.stepper.problem and self.trace.steps <= self.steps
        return self._height(self.trace if is_whole else self._run(Change("")))

    def best(self, changes: Iterable[Change], farther: float = 0.0) -> str:
        """As a sentence, the first change with which the run arrives, or else the one that gets lowest.

        Short of arriving, it must end at least `farther` from where the run did.
        """
        goal = Outcome.MAXIMUM if self.method.maximize else Outcome.MINIMUM
        words, least = "", self._height_to_beat - 1e-6 * abs(self._height_to_beat)
        for change in changes:
            trial = self._run(change)
            if trial.outcome in _BROKE:
                continue
            height = self._height(trial)
            if trial.outcome == goal or (trial.outcome == Outcome.STATIONARY and height < least):
                words = change.words
                break
            is_as_bad = trial.outcome == Outcome.STALLED or (
                trial.outcome == Outcome.OSCILLATING and self.trace.outcome != Outcome.OSCILLATING
            )
            # A slower run towards a cliff only breaks later.
            is_as_bad |= self.trace.outcome in _BROKE and not trial.slopes[-1] < trial.slopes[0]
            is_as_bad |= bool(norms(trial.points[-1] - self.trace.points[-1]) < farther)
            if height < least and not is_as_bad:
                words, least = change.words, height
            elif words and height > least:
                break
        return f"{words[0].upper()}{words[1:]}." if words else ""


def _round_down(number: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    decade = math.floor(math.log10(number))
    return max(each for digit in (0.5, 1, 2, 5) if (each := float(f"{digit}e{decade}")) <= number * (1 + 1e-12))


def _rates(trace: Trace, verb: str, rates: Iterable[float]) -> Iterator[Change]:
    if trace.stepper.method.rule.uses_rate and trace.stepper.method.search != "exact":
        for rate in dict.fromkeys(_round_down(each) for each in rates if 1e-300 < each < 1e300):
            yield Change(f"{verb} the rate to {rounded(rate)}", {"lr": rate})


def _rate_to_cross(trace: Trace, limits: Limits, step: int) -> float:
    """The rate at which that step would have crossed the view."""
    length = norms(trace.points[step + 1] - trace.points[step]) if step < trace.steps else 0.0
    unit = length / trace.stepper.method.rate if length > 0 else trace.slopes[step]
    return float(norms(np.ptp(limits, axis=1)) / unit)


def calming(trace: Trace, limits: Limits, stable: float = math.inf) -> str:
    """For a run that overshoots. `stable` is the highest rate that theory allows."""
    return Trials(trace).best(_calmer(trace, limits, stable))


def _calmer(trace: Trace, limits: Limits, stable: float) -> Iterator[Change]:
    method = trace.stepper.method
    if method.rule.direction and method.search == "none":
        yield Change("add search=armijo", {"search": "armijo"})
    top = np.fmin(min(method.rate, stable) / 2, _rate_to_cross(trace, limits, 0))
    yield from _rates(trace, "lower", top * np.array([1, 0.4, 0.1, 0.02, 2e-3, 1e-4]))


def going_farther(trace: Trace, limits: Limits) -> str:
    """For a run that stops short. A change that gains less than can be seen is no help."""
    return Trials(trace).best(_bolder(trace, limits), 0.01 * float(norms(np.ptp(limits, axis=1))))


def _bolder(trace: Trace, limits: Limits) -> Iterator[Change]:
    stopping, rate = trace.stopping, trace.stepper.method.rate
    tighter = []
    if trace.steps < stopping.steps and stopping.test == "digits":
        digits = min(17, stopping.tol + 6)
        tighter = [Change(f"ask for {digits:g} digits", tol=digits)]
    elif trace.steps < stopping.steps:
        met = trace.slopes[-1] if stopping.test == "gradient" else stopping.tol
        if met > 1e-140:
            tol = float(f"1e{math.floor(math.log10(met)) - 5}")
            tighter = [Change(f"lower the tolerance to {rounded(tol)}", tol=tol)]
    ladder = _rate_to_cross(trace, limits, max(0, trace.steps - 1)) * np.array([1e-4, 1e-3, 0.01, 0.05])
    raised = list(_rates(trace, "raise", sorted(each for each in (3 * rate, *ladder) if each >= 3 * rate)))
    if trace.stepper.method.has_natural_rate:
        raised = []
    yield from tighter
    yield from (tighter[0].plus(each) if tighter else each for each in raised)
