"""The verdict on a finished run. Works on many runs at once, so a map and a single run agree."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.optim.critical import Nearby, examine
from gdviz.optim.stopping import BROKEN, FARTHEST, MET, RUNNING, Stopping
from gdviz.problems.problem import Problem

TAIL = 33
"""How many of its last points are needed to judge a run that used all its steps."""

_FAR = np.array([1e1, 1e2, 1e4, 1e8, 1e16, 1e24])


class Outcome(StrEnum):
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    SADDLE = "saddle"
    STATIONARY = "stationary"
    STALLED = "stalled"
    OSCILLATING = "oscillating"
    DIVERGED = "diverged"
    UNDEFINED = "undefined"
    STEP_LIMIT = "step-limit"

    @property
    def code(self) -> int:
        return OUTCOMES.index(self)


OUTCOMES = tuple(Outcome)


class Endings(NamedTuple):
    starts: Floats
    ends: Floats
    statuses: Ints
    slopes: Floats
    """The gradient's norm at each end."""
    tails: Callable[[Ints], Floats]
    """For runs by index, their last TAIL points (all, if fewer), as (runs, points, variables)."""


def judge(problem: Problem, stopping: Stopping, sign: int, endings: Endings) -> Ints:
    """An index into OUTCOMES for each run. Callers silence NumPy's warnings."""
    starts, ends, statuses, slopes, tails = endings
    codes = np.full(len(ends), Outcome.STEP_LIMIT.code)
    if not problem.variables:
        # A network's weights are not at hand, but only runaway ones give such a slope.
        cases = {
            Outcome.DIVERGED: (statuses == BROKEN) | (slopes > 1e12),
            Outcome.STATIONARY: slopes == 0,
            Outcome.STALLED: statuses == MET,
        }
        return np.select(list(cases.values()), [each.code for each in cases], codes)
    if (broken := statuses == BROKEN).any():
        codes[broken] = _broken(problem, ends[broken])
    at_rest = (statuses == MET) | ((statuses == RUNNING) & (slopes <= problem.small_gradient))
    if len(running := np.flatnonzero(~broken & ~at_rest)):
        tail = tails(running)
        codes[running] = _unfinished(problem, starts[running], tail, sign)
        at_rest[running] = (tail.shape[1] > 2) & (tail[:, -3:] == tail[:, -1:]).all(axis=(1, 2))
    if len(resting := np.flatnonzero(at_rest)):
        first, last = (points.T.take(resting, axis=1).T for points in (starts, ends))
        codes[resting] = _at_rest(problem, first, last, slopes[resting], stopping.precision)
    # A run can be flung so far that its steps are then lost in rounding.
    if len(far := np.flatnonzero((norms(ends) > 1e12 * np.maximum(norms(starts), 1)) & ~broken)):
        is_uphill = sign * problem.values(ends[far]) > sign * problem.values(starts[far])
        codes[far[is_uphill | falls_forever(problem, ends[far], ends[far] - starts[far], sign)]] = Outcome.DIVERGED.code
    return codes


def kinds(nearby: Nearby) -> Ints:
    return np.select(
        [nearby.rising & nearby.falling, nearby.regular & nearby.rising, nearby.regular],
        [Outcome.SADDLE.code, Outcome.MINIMUM.code, Outcome.MAXIMUM.code],
        Outcome.STATIONARY.code,
    )


def _broken(problem: Problem, ends: Floats) -> Ints:
    fled = norms(ends) >= FARTHEST
    if not fled.all():
        fled |= np.isinf(ends).any(axis=1) | problem.overflows(ends)
    return np.where(fled, Outcome.DIVERGED.code, Outcome.UNDEFINED.code)


def _at_rest(problem: Problem, starts: Floats, ends: Floats, slopes: Floats, precision: float) -> Ints:
    """A run has arrived only if a true critical point is close, compared with the way it came."""
    nearby = examine(problem, ends)
    gap, travelled = norms(nearby.points - ends), norms(ends - starts)
    # The gradient fades early around a degenerate point, so a run stops farther from it.
    share = np.where(nearby.regular, min(0.05, 3 * precision**0.5), 0.1)
    allowed = share * np.maximum(travelled, 1) + 1e-14 * norms(ends)
    # On a shallow bowl the gradient fades early too, but each coordinate has come nearly all of its way.
    allowed_each = np.maximum(0.01 * np.abs(ends - starts).T, allowed)
    arrived = nearby.found & (allowed_each >= np.abs(nearby.points - ends).T).all(axis=0)
    arrived &= (gap <= travelled / 4) | (slopes <= problem.small_gradient)
    if len(level := np.flatnonzero(arrived & ~nearby.rising & ~nearby.falling & (slopes == 0))):
        arrived[level] = ~_on_plateau(problem, ends[level])
    return np.where(arrived, kinds(nearby), Outcome.STALLED.code)


def _on_plateau(problem: Problem, points: Floats) -> Mask:
    """Level all around, though not everywhere: the slope underflowed, or there is lower ground."""
    size = points.shape[1]
    directions = np.concatenate([np.eye(size), -np.eye(size)])
    near = problem.gradients(points[:, None] + 1e-3 * directions)
    spread = (directions[:, None] * np.logspace(-1, 3, 9)[:, None]).reshape(-1, size)
    far = np.concatenate([points[:, None] + spread, points[:, None] * np.linspace(0, 0.9, 10)[:, None]], axis=1)
    rise = problem.values(far) - problem.values(points)[:, None]
    differs = (rise < 0) | (problem.smooth & (rise > 0))
    return np.asarray((near == 0).all(axis=(1, 2)) & differs.any(axis=1))


def _unfinished(problem: Problem, starts: Floats, tails: Floats, sign: int) -> Ints:
    codes = np.full(len(tails), Outcome.STEP_LIMIT.code)
    half = (tails.shape[1] - 1) // 2
    if half < 2:
        return codes
    tails = tails[:, -2 * half - 1 :]
    lengths = norms(tails[:, 1:] - tails[:, :-1])
    early, late = lengths[:, :half].sum(axis=1), lengths[:, half:].sum(axis=1)
    returns = np.minimum(*(norms(tails[:, -1] - tails[:, first]) for first in (half, half - 1))) < 0.25 * late
    if len(swinging := np.flatnonzero(returns & (late >= 0.9 * early))):
        codes[swinging[_gains_nothing(sign * problem.values(tails[swinging, 1:]))]] = Outcome.OSCILLATING.code
    growth = lengths[:, half:] / lengths[:, half - 1 : -1]
    geometric = (growth > 1.0001).all(axis=1) & (growth[:, -1] - 1 >= 0.999 * (growth[:, 0] - 1))
    if len(growing := np.flatnonzero(geometric)):
        codes[growing[_never_returns(problem, starts[growing], tails[growing], sign)]] = Outcome.DIVERGED.code
    return codes


def _gains_nothing(values: Floats) -> Mask:
    half = values.shape[1] // 2
    gain = values[:, :half].mean(axis=1) - values[:, half:].mean(axis=1)
    return np.asarray(gain <= 0.2 * np.ptp(values[:, half:], axis=1) + 1e-14 * np.abs(values[:, -1]))


def _never_returns(problem: Problem, starts: Floats, tails: Floats, sign: int) -> Mask:
    """Growing steps also leave a saddle and then settle, so look at what lies ahead."""
    ends, steps = tails[:, -1], tails[:, -1] - tails[:, -2]
    ahead = ends[:, None] + _FAR[:, None] * steps[:, None]
    stiffness = norms(problem.gradients(ends) - problem.gradients(tails[:, -2])) / norms(steps)
    softens = norms(problem.gradients(ahead)) / (_FAR * norms(steps)[:, None]) < 0.9 * stiffness[:, None]
    unstable = (sign * problem.values(ends) > sign * problem.values(starts)) & ~softens.any(axis=1)
    return np.asarray(unstable | falls_forever(problem, ends, steps, sign))


def falls_forever(problem: Problem, points: Floats, headings: Floats, sign: int) -> Mask:
    """Whether sign·f keeps falling along each ray, with no sign of levelling off, out to 1e24."""
    reach = np.maximum(norms(points), 1) / norms(headings)
    ray = points[:, None] + np.array([0, 0.1, 1, *_FAR])[:, None] * (reach[:, None] * headings)[:, None]
    values = sign * problem.values(ray)
    drops = values[:, :-1] - values[:, 1:]
    bottomless = np.logical_or.accumulate(values[:, 1:] == -np.inf, axis=1)
    return np.asarray(
        ((drops > 0) | bottomless).all(axis=1) & (bottomless[:, -1] | (drops[:, -1] > 0.5 * drops[:, -2]))
    )
