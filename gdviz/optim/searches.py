"""Line searches. Each chooses a rate, given how f changes with it."""

import math
from collections.abc import Callable
from typing import NamedTuple

SUFFICIENT_DECREASE = 1e-4
_MOST_TRIALS = 60
_MOST_SLOPES = 600.0
"""For the roots that one exact search finds and then rejects."""
_ROUNDING = 1e-12
"""Of f, when it is a sum over many rows."""


class Trial(NamedTuple):
    rate: float
    value: float
    bound: float
    """The value had to be at most this."""
    accepted: bool


class Line(NamedTuple):
    """The objective, negated under ascent, after a step at a given rate."""

    value: Callable[[float], float]
    slope: Callable[[float], float]
    start_value: float
    start_slope: float


def armijo(line: Line, rate: float) -> list[Trial]:
    """Halves the rate until f falls by a share of what its slope promises. The last trial is the one taken."""
    trials: list[Trial] = []
    while len(trials) < _MOST_TRIALS and not (trials and trials[-1].accepted):
        value, bound = line.value(rate), line.start_value + SUFFICIENT_DECREASE * rate * line.start_slope
        # Where rounding hides the change in f, the slope tells the same.
        is_hidden = abs(value - line.start_value) <= _ROUNDING * abs(value) < math.inf
        is_enough = (
            line.slope(rate) <= (2 * SUFFICIENT_DECREASE - 1) * line.start_slope if is_hidden else value <= bound
        )
        trials.append(Trial(rate, value, bound, is_enough))
        rate /= 2
    return trials


def exact(line: Line, rate: float) -> list[Trial]:
    """Brackets a minimum along the line, then finds where the slope is zero."""
    trials: list[Trial] = []
    low, low_value, high, budget = 0.0, line.start_value, math.inf, _MOST_SLOPES
    for _ in range(_MOST_TRIALS):
        value, slope = line.value(rate), line.slope(rate)
        trials.append(Trial(rate, value, low_value, False))
        if slope >= 0 and math.isfinite(value):
            root, cost = _level_point(line, low, rate)
            if _is_no_higher(lowest := line.value(root), low_value):
                return [*trials, Trial(root, lowest, low_value, True)]
            if (budget := budget - cost) <= 0:
                break
        if slope < 0 and _is_no_higher(value, low_value):
            low, low_value = rate, value
        else:
            high = rate
        rate = 2 * rate if math.isinf(high) else (low + high) / 2
    return [*trials, Trial(low, low_value, line.start_value, True) if low else _by_magnitude(line, rate)]


def _level_point(line: Line, low: float, high: float) -> tuple[float, float]:
    """A root of the slope, and the evaluations that it took: infinitely many where they did not suffice."""
    from scipy.optimize import brentq

    root, report = brentq(line.slope, low, high, xtol=1e-300, rtol=1e-14, disp=False, full_output=True)
    return float(root), report.function_calls if report.converged else math.inf


def _by_magnitude(line: Line, high: float) -> Trial:
    """Where every rate tried was far too long, as beside a cusp, bisects the rate's exponent."""
    still = best = Trial(0.0, line.start_value, line.start_value, True)
    low = math.ulp(0.0)
    for _ in range(_MOST_TRIALS):
        rate = math.sqrt(low) * math.sqrt(high)
        if not low < rate < high:
            break
        if (value := line.value(rate)) <= best.value and line.slope(rate) < 0:
            best, low = best._replace(rate=rate, value=value), rate
        else:
            high = rate
    return still if _is_no_higher(still.value, best.value) else best


def _is_no_higher(value: float, other: float) -> bool:
    return value <= other + _ROUNDING * abs(other)


SEARCHES = {"armijo": armijo, "exact": exact}
