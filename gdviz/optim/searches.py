"""Line searches. Each chooses a rate, given how f changes with it."""

import math
from collections.abc import Callable
from typing import NamedTuple

SUFFICIENT_DECREASE = 1e-4
_MOST_TRIALS = 60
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
    from scipy.optimize import brentq

    trials: list[Trial] = []
    low, low_value, high = 0.0, line.start_value, math.inf
    for _ in range(_MOST_TRIALS):
        value, slope = line.value(rate), line.slope(rate)
        trials.append(Trial(rate, value, low_value, False))
        if slope >= 0 and math.isfinite(value):
            root = float(brentq(line.slope, low, rate, xtol=1e-300, rtol=1e-14, disp=False))
            if (lowest := line.value(root)) <= low_value + _ROUNDING * abs(low_value):
                return [*trials, Trial(root, lowest, low_value, True)]
        if slope < 0 and value <= low_value + _ROUNDING * abs(low_value):
            low, low_value = rate, value
        else:
            high = rate
        rate = 2 * rate if math.isinf(high) else (low + high) / 2
    return [*trials, Trial(low, low_value, line.start_value, True)]


SEARCHES = {"armijo": armijo, "exact": exact}
