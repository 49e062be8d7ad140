"""A view, a start and a stopping rule that suit a fit's scale and conditioning."""

import math

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.problems.problem import Defaults, Framing, Limits
from gdviz.problems.regression.losses import pseudo_inverse
from gdviz.problems.sums.loss import LossWithHessian

_PRECISION = 1e-7
"""Of each coefficient, relative to its size."""
_LOOSEST = 1e-6
_STEP_COUNTS = (500, 1_000, 2_000, 5_000, 10_000, 20_000)
_MOST_WORK = 2e9
"""Rows times parameters times steps, where every step visits every row."""
_TYPICAL_FIRST_STEP = 0.05
"""That of a suggested rate, as a share of the view's diagonal."""


def frame_from_zero(loss: LossWithHessian, goal: Floats) -> Framing:
    """Each side spans about the same change in the predictions."""
    stiffness = _stiffness(loss, np.zeros_like(goal))
    half = 0.85 * (float(np.abs(goal * stiffness).max()) or 1.0) / stiffness
    return Framing((0.0,) * len(goal), _limits(0.6 * goal, half))


def frame_around(loss: LossWithHessian, goal: Floats) -> Framing:
    """For a curve, whose parameters may mean nothing at zero. The start is a round point in the fit's basin."""
    half = np.minimum(float(loss.target.std()) / _stiffness(loss, goal), 10 * np.abs(goal) + 1e-3 * norms(goal) + 1e-9)
    half = np.maximum(half, 1e-6 * np.abs(goal))
    # Together the offsets leave the start a better fit than a flat line, so that no plateau is downhill.
    for share in np.array([0.8, -0.8, 0.3, -0.3, 0.03]) / len(goal):
        start = _rounded(goal - share * half * np.sign(goal), abs(share) * half)
        if np.isfinite(loss.values(start) + loss.gradients(start).sum()):
            return Framing(tuple(start.tolist()), _limits(goal, half))
    return Framing(tuple(goal.tolist()), _limits(goal, half))


def _stiffness(loss: LossWithHessian, point: Floats) -> Floats:
    diagonal = np.abs(np.diag(loss.hessians(point[None])[0]))
    return np.sqrt(np.where((diagonal > 0) & np.isfinite(diagonal), diagonal, 1.0))


def _rounded(point: Floats, spans: Floats) -> Floats:
    return np.array([round(x, 1 - math.floor(math.log10(span))) for x, span in zip(point.tolist(), spans, strict=True)])


def _limits(centre: Floats, half: Floats) -> Limits:
    return tuple(zip(_rounded(centre - half, half).tolist(), _rounded(centre + half, half).tolist(), strict=True))


def defaults_for(
    loss: LossWithHessian, rows: int, goal: Floats, to_units: Floats, framing: Framing, may_switch: bool
) -> Defaults:
    """Enough steps for plain descent to pin down each coefficient. Where that is hopeless, `may_switch` allows BFGS."""
    start = np.array(framing.start)
    first, last = np.nan_to_num(loss.hessians(np.array([start, goal])))
    inverse = pseudo_inverse(last)[0]
    wanted = _PRECISION * np.nan_to_num(np.abs(to_units @ goal) / norms(to_units @ inverse), nan=np.inf).min()
    rounding = 1e-12 * float(norms(np.abs(last) @ np.abs(goal)))
    tol = 10.0 ** math.floor(math.log10(min(max(min(wanted, _LOOSEST), rounding, 1e-100), 1e100)))
    slope, steepest = norms(loss.gradients(start)), np.linalg.eigvalsh([first, last]).max()
    rate = min(0.8 / steepest, _TYPICAL_FIRST_STEP * norms(np.ptp(framing.limits, axis=1)) / slope)
    needed = np.log(np.maximum(slope / tol, 1)) * np.linalg.eigvalsh(inverse)[-1] / rate
    most = math.inf if loss.is_cheap else max(_STEP_COUNTS[0], _MOST_WORK / (rows * len(goal)))
    if steps := next((count for count in _STEP_COUNTS if not needed > count and count <= most), 0):
        return Defaults(framing, steps, tol)
    return (
        Defaults(framing, max(_STEP_COUNTS[0], 10 * len(goal)), tol, "bfgs")
        if may_switch
        else Defaults(framing, _STEP_COUNTS[0], tol)
    )
