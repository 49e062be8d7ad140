"""A stopping tolerance that suits a problem's own units."""

import math

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.optim.critical import newton_steps
from gdviz.optim.stopping import DEFAULT_TOLERANCE, StopTest
from gdviz.problems.problem import HasVariables, Limits, Problem

_PRECISION = 1e-6
_SAMPLES = 512
_FAMILIAR = (0.1, 1000.0)
"""At these scales the textbook's 1e-6 serves, and a run stops where one worked by hand would."""
_SCALES = (1e-144, 1e150)
"""The stopping test squares the tolerance."""


def suggest_tolerance(problem: Problem, test: StopTest, starts: Floats, limits: Limits, sign: int) -> float:
    """A millionth of the slopes, or of the distances, that runs from these starts will meet."""
    if test == "digits" or not isinstance(problem, HasVariables):
        return DEFAULT_TOLERANCE[test]
    problem = problem.subsampled()
    with np.errstate(all="ignore"):
        ways = norms(newton_steps(problem, starts))
        # A start that is a critical point but for rounding says nothing of the scale.
        is_away = ~(ways <= 1e-13 * norms(starts))
        if test == "step":
            scales = np.append(np.ptp(limits, axis=1) / 2, 10 * ways[is_away])
        else:
            scales = np.append(_low_slopes(problem, limits, sign), norms(problem.gradients(starts[is_away])))
    scales = scales[np.isfinite(scales) & (scales > 0)]
    # In single precision a millionth is lost in the gradient's rounding, and a run would never stop.
    share = max(_PRECISION, 1e3 * problem.precision)
    if len(scales) and share > _PRECISION:
        return float(f"1e{math.floor(math.log10(share * scales.min()))}")
    if not len(scales) or _FAMILIAR[0] <= scales.min() < _FAMILIAR[1]:
        return DEFAULT_TOLERANCE[test]
    return float(f"1e{math.floor(math.log10(_PRECISION * np.clip(scales.min(), *_SCALES)))}")


def _low_slopes(problem: HasVariables, limits: Limits, sign: int) -> Floats:
    """Typical slopes along each variable on the low ground in view, where runs end. Walls can be any steepness."""
    low, high = np.array(limits).T
    points = low + np.random.default_rng(0).random((_SAMPLES, len(low))) * (high - low)
    lowest = points[np.argsort(sign * problem.values(points))[: _SAMPLES // 4]]
    slopes = np.abs(problem.gradients(lowest))
    slopes = slopes[np.isfinite(slopes).all(axis=1)]
    if not len(slopes):
        return np.empty(0)
    # Up an exponential wall even the lowest quarter is steep, so the very lowest points have a say.
    return np.append(np.quantile(slopes, 0.75, axis=0), 1e3 * slopes[:8].max(axis=0))
