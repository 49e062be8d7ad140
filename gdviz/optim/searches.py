"""Line searches. Each chooses a rate, given how f changes with it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from gdviz.problems.settings import Setting

SUFFICIENT_DECREASE = 1e-4
FLATTENING = 0.9
"""Wolfe's curvature condition: the slope may be at most this share of the first."""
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
    slope: float = math.nan


class Line(NamedTuple):
    """The objective, negated under ascent, after a step at a given rate."""

    value: Callable[[float], float]
    slope: Callable[[float], float]
    start_value: float
    start_slope: float
    precision: float = 0.0
    """The relative rounding of f's own arithmetic, as a problem states it."""

    @property
    def rounding(self) -> float:
        return max(_ROUNDING, 8 * self.precision)

    def is_no_higher(self, value: float, other: float) -> bool:
        return value <= other + self.rounding * abs(other)


def armijo(line: Line, rate: float) -> list[Trial]:
    """Halves the rate until f falls by a share of what its slope promises. The last trial is the one taken."""
    trials: list[Trial] = []
    while len(trials) < _MOST_TRIALS and not (trials and trials[-1].accepted):
        value, bound = line.value(rate), line.start_value + SUFFICIENT_DECREASE * rate * line.start_slope
        # Where rounding hides the change in f, the slope tells the same.
        is_hidden = abs(value - line.start_value) <= line.rounding * abs(value) < math.inf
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
            if line.is_no_higher(lowest := line.value(root), low_value):
                return [*trials, Trial(root, lowest, low_value, True)]
            if (budget := budget - cost) <= 0:
                break
        if slope < 0 and line.is_no_higher(value, low_value):
            low, low_value = rate, value
        else:
            high = rate
        rate = 2 * rate if math.isinf(high) else (low + high) / 2
    return [*trials, Trial(low, low_value, line.start_value, True) if low else _by_magnitude(line, rate)]


def _level_point(line: Line, low: float, high: float) -> tuple[float, float]:
    """A root of the slope, and the evaluations that it took: infinitely many where they did not suffice."""
    from scipy.optimize import brentq

    share = max(1e-14, line.precision**0.5)
    root, report = brentq(line.slope, low, high, xtol=1e-300, rtol=share, disp=False, full_output=True)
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
    return still if line.is_no_higher(still.value, best.value) else best


def wolfe(line: Line, rate: float) -> list[Trial]:
    """Finds a rate at which f has fallen enough and its slope has flattened: the strong Wolfe conditions.

    It lengthens the step until such rates are bracketed, then interpolates (Nocedal and Wright, section 3.5).
    """
    value_0, slope_0, trials = line.start_value, line.start_slope, list[Trial]()
    low, high = Trial(0.0, value_0, value_0, False, slope_0), None
    while len(trials) < 2 * _MOST_TRIALS:
        value, slope, bound = line.value(rate), line.slope(rate), value_0 + SUFFICIENT_DECREASE * rate * slope_0
        # Where rounding hides the change in f, the slope tells the same.
        noise = line.rounding * abs(value)
        is_hidden = abs(value - value_0) <= noise < math.inf and value - bound <= noise
        is_enough = slope <= (2 * SUFFICIENT_DECREASE - 1) * slope_0 if is_hidden else value <= bound
        trials.append(trial := Trial(rate, value, bound, is_enough and abs(slope) <= -FLATTENING * slope_0, slope))
        if trial.accepted:
            return trials
        if is_enough and slope < 0 and line.is_no_higher(value, low.value):
            low = trial
        else:
            high = trial
        rate = _between(low, high) if high else 4 * rate
        if not low.rate < rate < (high.rate if high else math.inf):
            break
    # At a kink, a wall or an endless incline no slope is flat enough.
    return [*trials, low._replace(accepted=True)]


def _between(low: Trial, high: Trial) -> float:
    """The minimum of the cubic through both, kept clear of the ends."""
    width = high.rate - low.rate
    fall = -low.slope * width
    if not (fall > 0 and math.isfinite(high.value + high.slope)):
        return low.rate + width / (2 if low.rate else 10)
    # In these units the cubic is −t + bt² + at³.
    rise, slope = (high.value - low.value) / fall, high.slope * width / fall
    b, a = 3 * rise + 2 - slope, slope - 1 - 2 * rise
    divisor = b + math.sqrt(square) if (square := b * b + 3 * a) >= 0 else 0.0
    return low.rate + width * (min(max(1 / divisor, 0.1), 0.9) if divisor > 0 else 0.5)


SEARCHES = {"armijo": armijo, "exact": exact, "wolfe": wolfe}
SEARCH = Setting("search", "none", "Line search for each step's rate", ("none", *SEARCHES), numeric=False)
