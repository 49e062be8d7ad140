"""A learning rate that suits a problem, found by short trial runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.optim.method import Method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.schedules import is_factor
from gdviz.optim.solvers.newton import newton
from gdviz.optim.stopping import Stopping
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.problem import Constrained, constrained_of
from gdviz.problems.problem import HasVariables, Limits, Problem, is_cheap

_TRIAL_STEPS = 80
_RUNGS = 90
_MOST_LOWERINGS = 36
_USUAL_STEPS = 500
_LONGEST_TRIAL = 20_000
_ARRIVED = (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE, Outcome.STATIONARY)
_LONGEST_STEP = 0.14
"""As a share of the view's diagonal: the best rate on a bowl takes one step, which shows nothing."""
_FIRST_SHARE = 0.55
"""The most of its whole way that a run may go in its first step."""


class _Trial(NamedTuple):
    is_stable: bool
    has_arrived: bool
    has_succeeded: bool
    """It arrived at what it sought, and not on a saddle or the opposite."""
    fall: float
    tail: Floats
    """The last three points."""


def choose_rate(
    problem: Problem, method: Method, start: Sequence[float], limits: Limits, stopping: Stopping, seed: int
) -> float:
    """The suggested rate, lowered until the whole run neither oscillates nor diverges."""
    rate = suggested = suggest_rate(problem, method, start, limits, seed)
    if not isinstance(problem, HasVariables) or _is_part_of_the_method(method):
        return rate
    problem = problem.subsampled()

    @cache
    def trial(rate: float, steps: int = _USUAL_STEPS) -> _Trial:
        return _trial(problem, method.with_values(lr=rate), start, replace(stopping, steps=steps), seed)

    def lowered(top: float, steps: int) -> float:
        return next((each for each in _ladder(top)[:_MOST_LOWERINGS] if trial(each, steps).is_stable), top)

    if method.direction is newton:
        return _newtons_rate(lambda each: trial(each, min(stopping.steps, _USUAL_STEPS)))
    if rates := _lucky_rates(problem, method, start, limits):
        succeeding = (each for each in rates if trial(each).has_succeeded)
        return next(succeeding, None) or max(rates, key=lambda each: _merit(trial(each), trial(rates[0])))
    if method.search != "none" and not method.recipe.state:
        return _first_trial(trial, problem, start, limits)
    if not method.has_natural_rate:
        # Whatever the step limit, a run has the rate of a usual one if it can.
        with np.errstate(all="ignore"):
            rate = _best_nearby(trial, lowered(rate, _USUAL_STEPS), limits)
    steps = min(stopping.steps, _LONGEST_TRIAL if is_cheap(problem) else _USUAL_STEPS)
    if steps != _USUAL_STEPS or method.has_natural_rate:
        rate = lowered(rate, steps)
    if method.recipe.is_normalized and rate < suggested and not trial(rate, steps).has_arrived:
        rate = _highest_stable(lambda each: trial(each, steps), rate)
    if steps < stopping.steps and rate < suggested / 4 and not trial(rate, steps).has_arrived:
        # Such a rule keeps its pace at the bottom, so the way there has to last for the whole run.
        return _ladder(rate * steps / stopping.steps)[0]
    return rate


def _is_part_of_the_method(method: Method) -> bool:
    """A search's first trial of Newton's full step, or the factor of a schedule that has its own numbers."""
    is_guarded = method.direction is newton and method.search != "none"
    return is_guarded or is_factor(str(method.values.get("schedule", "constant")))


def _newtons_rate(trial: Callable[[float], _Trial]) -> float:
    """The full step, unless that diverges or oscillates and a shorter one does not."""
    if trial(1.0).is_stable:
        return 1.0
    rates = _ladder(0.5)[:_MOST_LOWERINGS]
    arriving = next((each for each in rates[:9] if trial(each).has_arrived), None)
    return arriving or next((each for each in rates if trial(each).is_stable), 1.0)


def _lucky_rates(problem: Problem, method: Method, start: Sequence[float], limits: Limits) -> list[float]:
    """Rates to try in turn, for the rules that size their own steps. With those, a lower rate need be no safer."""
    if not method.optimizer.is_built_in or method.search != "none":
        return []
    if method.has_goal:
        return [1.0, 0.5, 0.2, 0.1, 0.05]
    with np.errstate(all="ignore"):
        usual = _LONGEST_STEP * norms(np.ptp(limits, axis=1)) / norms(problem.gradients(np.array(start, dtype=float)))
    if method.optimizer.name != "barzilai-borwein" or not 1e-280 < usual < 1e280:
        return []
    # Only the first step has this rate, and it should end where f is convex.
    factors = 1.25 ** np.array([-2, -1, 0, 1, 2, 3, 4, 5, 6, -4, -6, -9, -12])
    return list(dict.fromkeys(float(f"{usual * each:.{digits}g}") for digits in (1, 2) for each in factors))


def _merit(trial: _Trial, first: _Trial) -> tuple[bool, bool, float]:
    """The first choice stands, unless another gets clearly lower."""
    return trial.fall > 0, trial.is_stable, trial.fall + (0.01 * abs(first.fall) if trial is first else 0)


def _highest_stable(trial: Callable[[float], _Trial], low: float) -> float:
    """Steps of one length swing once they arrive, and a round rate that avoids this may get only half the way."""
    high = _ladder(2.6 * low)[0]
    for _ in range(5):
        middle = float(f"{math.sqrt(low * high):.2g}")
        is_better = trial(middle).is_stable and trial(middle).fall >= trial(low).fall
        low, high = (middle, high) if is_better else (low, middle)
    return low


def _first_trial(trial: Callable[[float], _Trial], problem: Problem, start: Sequence[float], limits: Limits) -> float:
    """Where a search begins: at 1, unless the slopes are so faint that it would get nowhere from there."""
    with np.errstate(all="ignore"):
        rate = _LONGEST_STEP * norms(np.ptp(limits, axis=1)) / norms(problem.gradients(np.array(start, dtype=float)))
    # Towards a corner, f may be a straight incline all the way.
    is_worth_it = 4 < rate < 1e280 if isinstance(problem, Constrained) else is_cheap(problem) and 50 < rate < 1e280
    if not is_worth_it or trial(1.0).has_arrived:
        return 1.0
    # Halving a power of two passes through 1, which is the right rate once BFGS has learnt the curvature.
    power = 2.0 ** math.floor(math.log2(rate))
    return power if trial(power).has_arrived else 1.0


def _best_nearby(trial: Callable[[float], _Trial], rate: float, limits: Limits) -> float:
    """At the edge of stability a run neither settles nor is seen to swing, and from a steep wall it crawls."""
    if (own := trial(rate)).has_arrived:
        return rate
    is_zigzagging = len(own.tail) == 3 and np.diff(own.tail, axis=0).prod(axis=0).sum() < 0
    nearby = _ladder(rate)[1] if is_zigzagging else _ladder(2.6 * rate)[0]
    other, (low, high) = trial(nearby), np.array(limits).T
    is_in_view = ((low < other.tail) & (other.tail < high)).all()
    return nearby if other.has_arrived or (other.is_stable and is_in_view and other.fall > 1.2 * own.fall > 0) else rate


def _trial(problem: HasVariables, method: Method, start: Sequence[float], stopping: Stopping, seed: int) -> _Trial:
    trace = Trace.of(solver := method.solver(problem, start, seed), stopping)
    outcome, values = trace.outcome, method.sign * trace.values
    values = values[~np.isnan(values)]
    fall = float(values[0] - values[-1]) if len(values) else 0.0
    # Where f has no floor, running away is what a good rate does. Noise and kinks keep a run swinging at any rate.
    is_flung = outcome == Outcome.DIVERGED and fall <= 0
    is_flung |= outcome == Outcome.UNDEFINED and constrained_of(problem) is not None
    is_swinging = outcome == Outcome.OSCILLATING and (problem.smooth or solver.thresholds) and solver.estimator.exact
    tail, goal = trace.points[-3:], Outcome.MAXIMUM if method.maximize else Outcome.MINIMUM
    return _Trial(not (is_flung or is_swinging), outcome in _ARRIVED, outcome == goal, fall, tail)


def suggest_rate(problem: Problem, method: Method, start: Sequence[float], limits: Limits, seed: int) -> float:
    """The round rate that does best in a short trial run, with steps short enough to watch."""
    if method.has_natural_rate:
        return 1.0
    if not isinstance(problem, HasVariables):
        rate = problem.defaults.rates.get(method.optimizer.name)
        return float(f"{rate * problem.defaults.rate_factor(method.values):.2g}") if rate else method.rate
    problem = problem.subsampled()
    low, high = np.array(limits).T
    longest = _LONGEST_STEP * float(norms(high - low))
    sign = method.sign

    def trial_run(rate: float, steps: int, on: Problem = problem) -> Floats:
        solver = method.with_values(lr=rate).solver(on, start, seed)
        states = solver.advance(first := solver.first(), steps).after(first)
        return np.array(states.column("x")).reshape(steps + 1, -1)

    def first_stride(rate: float) -> float:
        if method.recipe.is_selective and method.optimizer.is_built_in:
            # Its first step is along one coordinate, which may be the flattest.
            return rate * float(norms(problem.gradients(np.array(start, dtype=float))))
        # Before its projection, which would make any step look short.
        return float(
            norms(np.diff(trial_run(rate, 1, problem.free if isinstance(problem, Constrained) else problem), axis=0))[0]
        )

    with np.errstate(all="ignore"):
        # On a faint slope, a step at a rate of 1 is lost in the rounding of x.
        lengths = (first_stride(probe) / probe for probe in (1.0, 1e12, 1e24, 1e36))
        unit_step = next(filter(None, lengths), 0.0)
        if not 0 < unit_step < math.inf:
            return method.rate
        # A rule with memory gathers speed, or keeps it on any slope, so it sets off more gently.
        ladder = _ladder(longest / unit_step / (3 if method.recipe.state else 1))
        best: tuple[float, float] | None = None
        height = sign * float(problem.values(np.array(start, dtype=float)))
        for rate in ladder:
            path = trial_run(rate, _TRIAL_STEPS)
            values = sign * problem.values(path)
            strides = norms(np.diff(path, axis=0))
            is_watchable = strides.max() <= 2 * longest and strides[0] <= _FIRST_SHARE * norms(path - path[0]).max()
            if not (is_watchable and np.isfinite(values).all()):
                continue
            score = float(values[-_TRIAL_STEPS // 4 :].mean())
            if best and score > best[0] - 1e-4 * abs(height - best[0]):
                if best[0] < height:
                    break
                continue
            best = score, rate
    # Where none lowers f, it has no domain that way or the start is already at the bottom.
    return best[1] if best and best[0] < height - 1e-14 * abs(height) else ladder[3]


def _ladder(top: float) -> list[float]:
    """Rates of the form 1, 2 or 5 times a power of ten, from `top` down."""
    decade = math.floor(math.log10(max(top, 1e-280)))
    rungs = [float(f"{digit}e{decade - down}") for down in range(_RUNGS) for digit in (5, 2, 1)]
    return [rate for rate in rungs if rate <= max(top, 1e-280)][:_RUNGS]
