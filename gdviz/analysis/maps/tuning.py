"""The rate, and the start if there is a choice, with which a method ends lowest."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from gdviz.analysis.framing import frame, including
from gdviz.analysis.maps.ensemble import ARRIVED, BROKE, Ends, Ensemble
from gdviz.analysis.maps.sweeps import shortened
from gdviz.analysis.maps.work import Work, part
from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.errors import InputError
from gdviz.optim.outcomes import OUTCOMES, Outcome, falls_forever
from gdviz.problems.problem import HasVariables

_PLENTY = 1500
_MOST_COMPARED = 24
_LONG = 10_000
_EXTREME = 1e200
_FAR = 5
"""In widths of the problem's own range, from its middle."""


class Tried(NamedTuple):
    """A row for each run tried."""

    rates: Floats
    origins: Ints
    """Indices into the starts."""
    values: Floats
    """NaN for a run that fled, overflowed or left the domain."""
    steps: Ints
    codes: Ints


@dataclass(frozen=True, eq=False)
class Tuning:
    rate: float
    start: tuple[float, ...]
    value: float
    steps: int
    outcome: Outcome
    tried: Tried
    """The first row is the run as it was."""
    value_before: float
    """NaN if the run failed."""
    chosen_on: range = range(0)
    """Under noise or batches, the seeds that chose the rate."""
    final_values: Floats = field(default_factory=lambda: np.zeros(0))
    """And what it gives on other seeds, NaN where it fails. `value` is their median."""


class _Effort(NamedTuple):
    runs: int
    """In the first round."""
    decades: float
    """On each side of a usual rate."""
    rounds: int
    leaders: int
    """How many of the best a later round looks around."""
    runs_each: int


def _effort(ensemble: Ensemble, starts: int) -> _Effort:
    """From the problem alone and not from a clock, so that the same question gets the same answer."""
    problem, steps = ensemble.problem, max(1, ensemble.stopping.steps)
    if batched := ensemble.batched():
        runs = int(np.clip(4e9 / (steps * batched.cost), 64, _PLENTY))
        return _Effort(runs * min(starts, 8), 12 if runs > 500 else 6, 7, 3 + runs // 100, 32 if runs > 500 else 12)
    if not isinstance(problem, HasVariables):
        return _Effort(7, 1.5, 3, 1, 2)
    return _Effort(max(21, 9 * starts), 3, 5, 1 + (steps <= 2000), 4)


def tune(ensemble: Ensemble, starts: Floats, usual_rate: float) -> Work[Tuning]:
    """`starts` begins with the run's own. The run as it is takes part, so the result is no worse."""
    effort = _effort(ensemble, len(starts))
    ladder = np.linspace(-1, 1, max(effort.runs // len(starts), 9 if len(starts) > 1 else 1))
    # Closer together near the usual rate, where the best one mostly lies.
    ladder = ladder * (0.35 + 0.65 * ladder**2) if effort.decades > 3 else ladder
    ladder = usual_rate * 10 ** (effort.decades * ladder)
    # Where there is room, every round rate too: a textbook's best one is often exactly 0.5.
    ladder = np.unique([shortened(ladder, digits) for digits in ((2,) if len(ladder) < 200 else (1, 3))])
    rates = np.append(ensemble.method.rate, np.tile(ladder, len(starts)))
    origins = np.append(0, np.repeat(np.arange(len(starts)), len(ladder)))
    # The first round is the largest.
    parts = effort.rounds + 2
    tried = yield from part(trials(ensemble, starts, rates, origins), 0, parts / 2)
    for round_ in range(1, effort.rounds):
        rates, origins = _around_the_best(ensemble, starts, tried, effort)
        if len(rates):
            more = yield from part(trials(ensemble, starts, rates, origins), round_ + 1, parts)
            tried = Tried._make(map(np.concatenate, zip(tried, more, strict=True)))
    best = yield from part(_fastest_of_the_best(ensemble, starts, tried), 2 * parts - 2, 2 * parts)
    rate, start = float(tried.rates[best]), starts[tried.origins[best]]
    # The value is that of the single run, whatever computed the trials.
    for chunk in ensemble.chunks(start, lr=rate):
        yield (parts - 0.5 + 0.5 * chunk.last.step / max(1, ensemble.stopping.steps)) / parts
    outcome = chunk.outcome or OUTCOMES[tried.codes[best]]
    value, before = float(chunk.rows.values[-1]), float(tried.values[0])
    return Tuning(rate, tuple(start.tolist()), value, chunk.last.step, outcome, tried, before)


def trials(ensemble: Ensemble, starts: Floats, rates: Floats, origins: Ints) -> Work[Tried]:
    ends = yield from ensemble.ends(starts[origins], {"lr": rates})
    with np.errstate(all="ignore"):
        is_sound = ~ends.are(*BROKE) & np.isfinite(ends.values) & ~_are_fleeing(ensemble, starts, ends)
    return Tried(rates, origins, np.where(is_sound, ends.values, np.nan), ends.steps, ends.codes)


def _are_fleeing(ensemble: Ensemble, starts: Floats, ends: Ends) -> Mask:
    """Runs that have arrived nowhere, and are far out or on a slope with no bottom."""
    problem, sign = ensemble.problem, ensemble.method.sign
    is_fleeing = np.zeros(len(ends.values), dtype=bool)
    if not isinstance(problem, HasVariables) or not len(rows := np.flatnonzero(~ends.are(*ARRIVED, *BROKE))):
        return is_fleeing
    points = ends.points[rows]
    is_fleeing[rows] = falls_forever(problem, points, -sign * problem.gradients(points), sign)
    with suppress(InputError):
        low, high = np.array(including(frame(problem, ensemble.method.maximize).limits, starts)).T
        is_fleeing[rows] |= (np.abs(points - (low + high) / 2) > _FAR * (high - low)).any(axis=1)
    return is_fleeing


def _tie(ensemble: Ensemble, start: Floats, best: float) -> float:
    """Values closer than this differ by rounding, or by where within the tolerance a run happened to stop."""
    stopping = ensemble.stopping
    rounding = 4 * float(np.spacing(abs(best)))
    if stopping.test != "gradient" or not len(start):
        return rounding
    with np.errstate(all="ignore"):
        # On a bowl, the height above the bottom goes as the square of the slope.
        share = np.fmin(stopping.tol / norms(ensemble.problem.gradients(start)), 1e-6)
        return rounding + float(4 * abs(ensemble.problem.values(start) - best) * share**2)


def ranking(ensemble: Ensemble, starts: Floats, tried: Tried) -> tuple[Ints, Ints]:
    """All rows from the best down, and those that tie for the best, the fewest steps first."""
    scores = np.nan_to_num(ensemble.method.sign * tried.values, nan=np.inf)
    best = int(np.argmin(scores))
    if np.isinf(scores[best]):
        return np.arange(len(scores)), np.zeros(1, int)
    has_stopped = tried.steps < ensemble.stopping.steps
    margins = np.where(has_stopped, _tie(ensemble, starts[0], tried.values[best]), 4 * np.spacing(abs(scores[best])))
    scores[scores <= scores[best] + margins] = scores[best]
    order = np.lexsort((ensemble.method.sign * tried.values, tried.steps, scores))
    return order, order[: np.count_nonzero(scores == scores[best])]


def _around_the_best(ensemble: Ensemble, starts: Floats, tried: Tried, effort: _Effort) -> tuple[Floats, Ints]:
    """New rates between each leader's neighbours, or well past it where it has none."""
    order = ranking(ensemble, starts, tried)[0]
    leaders = order[: effort.leaders] if np.isfinite(tried.values).any() else [int(np.argmin(tried.rates))]
    fresh: dict[tuple[float, int], None] = {}
    for leader in leaders:
        rate, origin = float(tried.rates[leader]), int(tried.origins[leader])
        known = tried.rates[tried.origins == origin]
        low = known[known < rate].max(initial=rate / 10**effort.decades)
        high = known[known > rate].min(initial=rate * 10**effort.decades)
        tie = _tie(ensemble, starts[0], tried.values[leader])
        if not 1 / _EXTREME < low < high < _EXTREME or _is_settled(tried, leader, low, high, tie):
            continue
        half = effort.runs_each // 2
        between = np.concatenate([np.geomspace(low, rate, half + 2)[1:-1], np.geomspace(rate, high, half + 2)[1:-1]])
        digits = int(np.clip(np.ceil(1.5 - np.log10(np.log(high / low) / half)), 2, 12))
        fresh |= dict.fromkeys((each, origin) for each in np.setdiff1d(shortened(between, digits), known).tolist())
    return np.array([rate for rate, _ in fresh]), np.array([origin for _, origin in fresh], dtype=int)


def _is_settled(tried: Tried, leader: int, low: float, high: float, tie: float) -> bool:
    """Its neighbours do as well, so more digits of the rate would buy nothing."""
    beside = (tried.origins == tried.origins[leader]) & np.isin(tried.rates, (low, high))
    value = tried.values[leader]
    is_level = np.abs(tried.values[beside] - value) <= min(1e-3 * abs(value), tie)
    return bool(high < 1.01 * low and is_level.all())


def _that_stay(ensemble: Ensemble, starts: Floats, tried: Tried, rows: Ints) -> Work[Ints]:
    """Of runs that met the stopping test, those that were not merely passing through, if there are any."""
    if not ensemble.batched():
        return rows
    unstopped, rows = replace(ensemble, stopping=replace(ensemble.stopping, tol=0.0)), rows[:_PLENTY]
    if ensemble.stopping.steps > _LONG:
        rows = rows[:_MOST_COMPARED]
    later = yield from trials(unstopped, starts, tried.rates[rows], tried.origins[rows])
    slack = 100 * _tie(ensemble, starts[0], tried.values[rows[0]]) + 1e-12 * np.abs(later.values)
    stays = np.abs(later.values - tried.values[rows]) <= slack
    return rows[stays] if stays.any() else rows


def _fastest_of_the_best(ensemble: Ensemble, starts: Floats, tried: Tried) -> Work[int]:
    """Among runs that end equally low after equally many steps, the one that gets there first and stays."""
    tied = ranking(ensemble, starts, tried)[1]
    if len(tied) == 1:
        return int(tied[0])
    if tried.steps[tied[0]] < ensemble.stopping.steps:
        return int((yield from _that_stay(ensemble, starts, tried, tied))[0])
    count = int(np.clip(100_000 // max(1, ensemble.stopping.steps), 3, _MOST_COMPARED))
    tied = tied[np.argsort(tried.rates[tied], kind="stable")]
    arrivals: dict[int, int] = {}
    low, high = 0, len(tied) - 1
    for zoom in range(3):
        places = np.unique(np.linspace(low, high, count).round().astype(int)).tolist()
        for place in places:
            if place not in arrivals:
                row = tied[place]
                work = _arrival(ensemble, starts[tried.origins[row]], float(tried.rates[row]))
                arrivals[place] = yield from part(work, zoom * count + places.index(place), 3 * count)
        best = min(range(len(places)), key=lambda index: arrivals[places[index]])
        low, high = places[max(best - 1, 0)], places[min(best + 1, len(places) - 1)]
    return int(tied[min(arrivals, key=lambda place: (arrivals[place], tied[place]))])


def _arrival(ensemble: Ensemble, start: Floats, rate: float) -> Work[int]:
    """The last step at which f was not yet at its final value."""
    pieces = []
    for chunk in ensemble.chunks(start, lr=rate):
        pieces.append(chunk.rows.values)
        yield chunk.last.step / max(1, ensemble.stopping.steps)
    values = np.concatenate(pieces)
    return int(np.flatnonzero(np.abs(values - values[-1]) > _tie(ensemble, start, values[-1])).max(initial=-1))
