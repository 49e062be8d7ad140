"""Changes of settings that help a run. None is offered until a trial run has shown that it does."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.notation import rounded
from gdviz.optim.method import Method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.probing import rise
from gdviz.optim.stopping import Stopping
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.stationarity import unmapped
from gdviz.problems.problem import HasVariables, Limits, is_cheap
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


class FinishedRun(NamedTuple):
    """A run on named variables that can be repeated."""

    problem: HasVariables
    """As the verdict saw it: with constraints or thresholds, the gradient mapping."""
    method: Method
    stopping: Stopping
    seed: int
    is_exact: bool
    outcome: Outcome | None
    steps: int
    points: Floats
    values: Floats
    gradient_norms: Floats
    rates: Floats

    @staticmethod
    def of(trace: Trace) -> "FinishedRun | None":
        if not (isinstance(trace.problem, HasVariables) and trace.replay):
            return None
        solver, columns = trace.replay.solver, (trace.columns[name] for name in FinishedRun._fields[-4:])
        setup = solver.method, trace.replay.stopping, solver.seed, solver.estimator.exact
        assert isinstance(solver.measure, HasVariables)
        return FinishedRun(solver.measure, *setup, trace.outcome, trace.steps, *columns)


class Trials:
    """Repeats a run with changes: whole where that is quick, and else in part. Callers silence NumPy's warnings."""

    def __init__(self, run: FinishedRun) -> None:
        self.run, self.method, self.problem = run, run.method, unmapped(run.problem).subsampled()
        is_quick = is_cheap(self.problem) and self.method.is_elementwise
        self.steps = min(run.stopping.steps, _QUICK_STEPS if is_quick else _DEAR_STEPS)
        # What troubles a long run at its end does not show in its first steps.
        self.start = run.points[-1 if run.steps > self.steps and run.outcome not in _BROKE else 0]

    def _run(self, change: Change) -> Trace:
        stopping = replace(self.run.stopping, steps=self.steps, tol=change.tol or self.run.stopping.tol)
        solver = self.method.with_values(**change.settings).solver(self.problem, self.start.tolist(), self.run.seed)
        return Trace.of(solver, stopping)

    def _height(self, run: FinishedRun | Trace) -> float:
        """Above the start, and over the last steps, so that no lucky one decides."""
        count = 1 if run.steps < self.steps else min(100, 1 + run.steps // 5)
        return float(self.method.sign * rise(self.problem, self.start, run.points[-count:]).mean())

    @cached_property
    def _height_to_beat(self) -> float:
        if self.run.outcome in _BROKE:
            return 0.0
        is_whole = self.problem is unmapped(self.run.problem) and self.run.steps <= self.steps
        return self._height(self.run if is_whole else self._run(Change("")))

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
                trial.outcome == Outcome.OSCILLATING and self.run.outcome != Outcome.OSCILLATING
            )
            # A slower run towards a cliff only breaks later.
            is_as_bad |= self.run.outcome in _BROKE and not trial.gradient_norms[-1] < trial.gradient_norms[0]
            is_as_bad |= bool(norms(trial.points[-1] - self.run.points[-1]) < farther)
            if height < least and not is_as_bad:
                words, least = change.words, height
            elif words and height > least:
                break
        return f"{words[0].upper()}{words[1:]}." if words else ""


def _round_down(number: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    decade = math.floor(math.log10(number))
    return max(each for digit in (0.5, 1, 2, 5) if (each := float(f"{digit}e{decade}")) <= number * (1 + 1e-12))


def _rates(run: FinishedRun, verb: str, rates: Iterable[float]) -> Iterator[Change]:
    if run.method.optimizer.uses_rate and run.method.search != "exact":
        for rate in dict.fromkeys(_round_down(each) for each in rates if 1e-300 < each < 1e300):
            yield Change(f"{verb} the rate to {rounded(rate)}", {"lr": rate})


def _rate_to_cross(run: FinishedRun, limits: Limits, step: int) -> float:
    """The rate at which that step would have crossed the view."""
    length = norms(run.points[step + 1] - run.points[step]) if step < run.steps else 0.0
    unit = length / run.method.rate if length > 0 else run.gradient_norms[step]
    return float(norms(np.ptp(limits, axis=1)) / unit)


def calming(run: FinishedRun, limits: Limits, stable: float = math.inf) -> str:
    """For a run that overshoots. `stable` is the highest rate that theory allows."""
    return Trials(run).best(_calmer(run, limits, stable))


def _calmer(run: FinishedRun, limits: Limits, stable: float) -> Iterator[Change]:
    method = run.method
    if method.direction and method.search == "none":
        yield Change("add search=armijo", {"search": "armijo"})
    top = np.fmin(min(method.rate, stable) / 2, _rate_to_cross(run, limits, 0))
    yield from _rates(run, "lower", top * np.array([1, 0.4, 0.1, 0.02, 2e-3, 1e-4]))


def going_farther(run: FinishedRun, limits: Limits) -> str:
    """For a run that stops short. A change that gains less than can be seen is no help."""
    return Trials(run).best(_bolder(run, limits), 0.01 * float(norms(np.ptp(limits, axis=1))))


def _bolder(run: FinishedRun, limits: Limits) -> Iterator[Change]:
    stopping, rate = run.stopping, run.method.rate
    tighter = []
    if run.steps < stopping.steps and stopping.test == "digits":
        digits = min(17, stopping.tol + 6)
        tighter = [Change(f"ask for {digits:g} digits", tol=digits)]
    elif run.steps < stopping.steps:
        met = run.gradient_norms[-1] if stopping.test == "gradient" else stopping.tol
        if met > 1e-140:
            tol = float(f"1e{math.floor(math.log10(met)) - 5}")
            tighter = [Change(f"lower the tolerance to {rounded(tol)}", tol=tol)]
    ladder = _rate_to_cross(run, limits, max(0, run.steps - 1)) * np.array([1e-4, 1e-3, 0.01, 0.05])
    raised = list(_rates(run, "raise", sorted(each for each in (3 * rate, *ladder) if each >= 3 * rate)))
    if run.method.has_natural_rate:
        raised = []
    yield from tighter
    yield from (tighter[0].plus(each) if tighter else each for each in raised)
