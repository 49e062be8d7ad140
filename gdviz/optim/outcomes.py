"""The verdict on a finished run. Works on many runs at once, so a map and a single run agree.

Distances are measured against the way that the run has come, and slopes against those that it met, so a verdict
does not depend on the units or the origin of f or x.
"""

from collections.abc import Callable
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms, take_rows
from gdviz.optim.critical import Nearby, examine, examine_across, newton_steps
from gdviz.optim.probing import falls_forever, headings, on_kink, on_plateau, rise
from gdviz.optim.stopping import BROKEN, FARTHEST, MET, RUNNING, Stopping
from gdviz.optim.tails import TAIL, Tails
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.sums.problem import FiniteSum

__all__ = ["OUTCOMES", "TAIL", "Endings", "Outcome", "falls_forever", "judge", "judge_finished", "kinds"]

_FLUNG = 1e12
# How far from a critical point a run may end, as a share of its way, by why it ended.
_STOPPED = (0.01, 0.05)
"""It met its stopping test: from a tight tolerance to a loose one."""
_STUCK = 3e-3
_UNFINISHED = 1e-5
_SLIGHT = 1e-3
"""No coordinate need be closer than this share of the whole way."""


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
    EARLY_STOP = "early-stop"

    @cached_property
    def code(self) -> int:
        return OUTCOMES.index(self)


OUTCOMES = tuple(Outcome)


class Endings(NamedTuple):
    starts: Floats
    ends: Floats
    statuses: Ints
    gradient_norms: Floats
    """At each end."""
    tails: Callable[[Ints], Floats]
    """For runs by index, their last TAIL points (all, if fewer), as (runs, points, variables)."""
    noisy: Mask | bool = False
    """The steps followed a random estimate of the gradient."""
    decay: Floats | float = 0.0
    """The steps had this weight decay."""


def judge(problem: Problem, stopping: Stopping, sign: int, endings: Endings) -> Ints:
    """An index into OUTCOMES for each run. Callers silence NumPy's warnings."""
    starts, ends, statuses, gradient_norms, tails, noisy, decay = endings
    codes = np.full(len(ends), Outcome.STEP_LIMIT.code)
    if not isinstance(problem, HasVariables):
        # A network's weights are not at hand, but they start at unit scale, and only runaway ones give such a slope.
        cases = {
            Outcome.DIVERGED: (statuses == BROKEN) | (gradient_norms > _FLUNG),
            Outcome.STATIONARY: gradient_norms == 0,
            Outcome.STALLED: statuses == MET,
        }
        return np.select(list(cases.values()), [each.code for each in cases], codes)

    def of(which: Ints) -> tuple[Floats, Floats]:
        return take_rows(starts, which), take_rows(ends, which)

    if (broken := statuses == BROKEN).any():
        codes[broken] = _broken(problem, ends[broken])
    if len(met := np.flatnonzero(statuses == MET)):
        codes[met] = _stopped(problem, stopping, sign, *of(met))
    is_open, noisy = statuses == RUNNING, np.broadcast_to(noisy, len(ends))
    if len(exact := np.flatnonzero(is_open & ~noisy)):
        # A run may be as good as there without having met its test. That needs no tail, which a map must replay.
        level = exact[gradient_norms[exact] <= 1e-6 * _usual_slopes(problem, *of(exact))]
        if len(level):
            codes[level] = _at_rest(problem, sign, *of(level), _UNFINISHED)
            is_open[level] = codes[level] == Outcome.STALLED.code
    if len(running := np.flatnonzero(is_open)):
        codes[running] = _unfinished(Tails(problem, sign, take_rows(starts, running), tails(running)), noisy[running])
    if np.any(decay) and len(held := np.flatnonzero(_rest_on_decay(problem, stopping, sign, endings, codes))):
        codes[held] = _at_rest(problem, sign, *of(held), _UNFINISHED)
    is_adrift = (
        (codes == Outcome.STALLED.code) | (codes == Outcome.STEP_LIMIT.code) | (codes == Outcome.OSCILLATING.code)
    )
    if is_adrift.any() and len(adrift := np.flatnonzero(is_adrift & (norms(ends) > _FLUNG * norms(starts)))):
        codes[adrift[_were_flung(problem, sign, *of(adrift))]] = Outcome.DIVERGED.code
    return codes


def judge_finished(problem: HasVariables, stopping: Stopping, sign: int, endings: Endings) -> Ints:
    """For paths that ended by a test of their own, perhaps in one long last step that landed on the goal."""
    codes = judge(problem, stopping, sign, endings)
    if len(rest := np.flatnonzero((codes == Outcome.STEP_LIMIT.code) | (codes == Outcome.OSCILLATING.code))):
        found = _at_rest(problem, sign, endings.starts[rest], endings.ends[rest], _UNFINISHED)
        codes[rest] = np.where(found == Outcome.STALLED.code, codes[rest], found)
    return codes


def kinds(nearby: Nearby) -> Ints:
    regular = np.where(nearby.rising, Outcome.MINIMUM.code, Outcome.MAXIMUM.code)
    others = np.where(nearby.regular, regular, Outcome.STATIONARY.code)
    return np.where(nearby.rising & nearby.falling, Outcome.SADDLE.code, others)


def _rest_on_decay(problem: HasVariables, stopping: Stopping, sign: int, endings: Endings, codes: Ints) -> Mask:
    """Runs that seem to have arrived, but where the decay cancels the slope. They would never get any closer."""
    arrived = [each.code for each in (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE, Outcome.STATIONARY)]
    is_level = (endings.statuses == MET) & (stopping.test == "gradient")
    left = sign * problem.gradients(endings.ends) + np.reshape(endings.decay, (-1, 1)) * endings.ends
    return np.asarray(np.isin(codes, arrived) & ~is_level & (norms(left) < endings.gradient_norms / 2))


def _broken(problem: HasVariables, ends: Floats) -> Ints:
    fled = norms(ends) >= FARTHEST
    if not fled.all():
        fled |= np.isinf(ends).any(axis=1) | problem.overflows(ends)
    return np.where(fled, Outcome.DIVERGED.code, Outcome.UNDEFINED.code)


def _usual_slopes(problem: HasVariables, starts: Floats, ends: Floats) -> Floats:
    """The steeper of the slopes at the start and halfway, since a run may set out from a plateau."""
    return np.asarray(np.fmax(norms(problem.gradients(starts)), norms(problem.gradients((starts + ends) / 2))))


def _stopped(problem: HasVariables, stopping: Stopping, sign: int, starts: Floats, ends: Floats) -> Ints:
    """A loose tolerance asks for less, and may be met farther from the critical point."""
    if stopping.test == "digits":
        precisions = np.full(len(ends), 10.0 ** (1 - stopping.tol))
    else:
        precisions = stopping.tol / norms(problem.gradients(starts) if stopping.test == "gradient" else ends - starts)
    return _at_rest(problem, sign, starts, ends, np.clip(3 * np.sqrt(precisions), *_STOPPED))


def _unfinished(tails: Tails, noisy: Mask) -> Ints:
    """Noise makes any run go back and forth, so on its noise floor a run has simply used its steps."""
    codes = np.where(tails.oscillate(among=~noisy), Outcome.OSCILLATING.code, Outcome.STEP_LIMIT.code)
    codes[tails.run_away()] = Outcome.DIVERGED.code
    is_stuck = tails.are_stuck() & (~noisy | (tails.late == 0))
    if len(resting := np.flatnonzero(is_stuck | tails.are_within(_UNFINISHED))):
        shares = np.where(is_stuck[resting], _STUCK, _UNFINISHED)
        verdicts = _at_rest(tails.problem, tails.sign, tails.starts[resting], tails.points[resting, -1], shares)
        codes[resting] = np.where(is_stuck[resting] | (verdicts != Outcome.STALLED.code), verdicts, codes[resting])
    return codes


def _at_rest(problem: HasVariables, sign: int, starts: Floats, ends: Floats, share: Floats | float) -> Ints:
    """A run has arrived only if a true critical point is close, compared with the way it came. Else it stalled."""
    lengths, shares = norms(ends - starts), np.broadcast_to(share, len(ends))
    if isinstance(problem, GradientMapping):
        codes = np.empty(len(ends), dtype=int)
        for face, which in problem.faces(ends, lengths):
            codes[which] = _at_rest(face, sign, starts[which], ends[which], shares[which])
        return _within_walls(problem, ends, lengths, codes)
    nearby = examine(problem, ends, lengths)
    arrived = _is_close(problem, starts, ends, nearby, shares)
    codes = np.where(arrived, kinds(nearby), Outcome.STALLED.code)
    if isinstance(problem, FiniteSum) and len(unsure := np.flatnonzero(arrived & ~nearby.regular)):
        # Beside a fit's small coefficient, a share of a large one's way is no small distance, so look closer.
        closer = examine(problem, ends[unsure], np.zeros(len(unsure)))
        codes[unsure] = np.where(closer.found & closer.regular, kinds(closer), codes[unsure])
    if ends.shape[1] > 1 and len(rest := np.flatnonzero(~arrived & ~nearby.regular)):
        across = examine_across(problem, ends[rest], lengths[rest])
        in_valley = _is_close(problem, starts[rest], ends[rest], across, shares[rest]) & ~across.regular
        codes[rest[in_valley]] = Outcome.STATIONARY.code
    if len(flat := np.flatnonzero(codes == Outcome.STATIONARY.code)):
        is_false = on_plateau(problem, ends[flat], lengths[flat], sign)
        is_false |= _flung_onto_slope(problem, sign, starts[flat], ends[flat])
        codes[flat[is_false]] = Outcome.STALLED.code
        if problem.has_only_minima:
            codes[flat[~is_false]] = Outcome.MINIMUM.code
    # Looking for a kink takes many passes over a table.
    for radius in () if isinstance(problem, FiniteSum) and problem.smooth else (1e-6, _SLIGHT):
        if len(rest := np.flatnonzero((codes == Outcome.STALLED.code) & (radius <= shares))):
            codes[rest[on_kink(problem, ends[rest], starts[rest], radius)]] = Outcome.STATIONARY.code
    return codes


def _flung_onto_slope(problem: HasVariables, sign: int, starts: Floats, ends: Floats) -> Mask:
    """Far up a valley the walls are so steep that its slope is lost in the Hessian's rounding."""
    is_flung = (sign * rise(problem, starts, ends) > 0) & (norms(ends - starts) > norms(starts))
    return np.asarray(is_flung & (norms(problem.gradients(ends)) > 1e-4 * norms(problem.gradients(starts))))


def _within_walls(problem: GradientMapping, ends: Floats, lengths: Floats, codes: Ints) -> Ints:
    """A constraint that is active and does not push may yet bar every way down, as x, y ≥ 0 do at the saddle of xy."""
    wrong = Outcome.MAXIMUM if problem.sign > 0 else Outcome.MINIMUM
    if not (feasible := problem.feasible):
        return codes
    for row in np.flatnonzero((codes == Outcome.SADDLE.code) | (codes == wrong.code)):
        end, distance = ends[row], 1e-3 * (lengths[row] or norms(ends[row]) or 1.0)
        if (feasible.active(end) & (problem.pushes(end) == 0) & ~feasible.pieces.is_equality).any():
            around = feasible.project(end + distance * headings(len(end), 8))
            if (problem.sign * rise(problem.problem, end, around) >= 0).all():
                codes[row] = Outcome.STATIONARY.code
    return codes


def _is_close(problem: HasVariables, starts: Floats, ends: Floats, nearby: Nearby, shares: Floats) -> Mask:
    """Each coordinate must have come nearly all of its own way, or a faint slope would hide behind a steep one."""
    # The gradient fades early around a degenerate point, so a run stops farther from it.
    has_stopped = shares >= _STOPPED[0]
    slack = np.where(nearby.regular, 1, 20)
    shares, gaps, travelled = np.minimum(slack * shares, 0.2), np.abs(nearby.points - ends), norms(ends - starts)
    least = np.minimum(shares, slack * _SLIGHT) * travelled + 1e-14 * norms(ends)
    close: Mask = nearby.found & (norms(gaps) <= least)
    if len(rest := np.flatnonzero(nearby.found & ~close)):
        # A coordinate may end where it began, having been pulled away on the road.
        pulls = problem.gradients(starts[rest]) / np.einsum("mii->mi", problem.hessians(ends[rest]))
        ways = np.fmax(np.abs(ends - starts)[rest], np.where(nearby.regular[rest, None], np.abs(pulls), 0))
        allowed = np.maximum(shares[rest, None] * ways, least[rest, None])
        has_come = (gaps[rest] <= allowed).all(axis=1) & (norms(gaps[rest]) <= shares[rest] * travelled[rest])
        # A run that had hardly any way to go is measured against the digits of its coordinates.
        began_there = (np.abs(nearby.points - starts)[rest] <= 1e-6 * np.abs(ends[rest])).all(axis=1)
        close[rest] = has_come | (began_there & has_stopped[rest])
    return close


def _were_flung(problem: HasVariables, sign: int, starts: Floats, ends: Floats) -> Mask:
    """A run can be flung so far that its steps are then lost in rounding."""
    lengths, travelled = np.fmax(norms(starts), norms(newton_steps(problem.subsampled(), starts))), norms(ends - starts)
    if not (is_far := (lengths > 0) & (travelled > _FLUNG * lengths)).any():
        return np.asarray(is_far)
    is_steeper = norms(problem.gradients(ends)) > _FLUNG * norms(problem.gradients(starts))
    is_lost = (sign * rise(problem, starts, ends) > 0) | falls_forever(problem, ends, ends - starts, sign)
    is_lost |= is_steeper & (travelled > _FLUNG**2 * lengths)
    return np.asarray(is_lost & is_far)
