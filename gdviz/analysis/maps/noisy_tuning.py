"""Tuning under noise or batches: the rate is chosen on some seeds, and what it gives is measured on others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.analysis.maps.ensemble import BROKE, Ensemble
from gdviz.analysis.maps.sweeps import shortened
from gdviz.analysis.maps.tuning import Tried, Tuning, ranking, trials
from gdviz.analysis.maps.work import Work, part
from gdviz.arrays import Floats, Ints
from gdviz.optim.outcomes import Outcome
from gdviz.problems.problem import HasVariables

_APART = 1000
"""How far above the scene's seed those for choosing begin. No figure or report reaches so far."""
_MARGIN = 1.3
"""A rate is trusted only this far below one that failed: nearer, it survives a few seeds by luck."""


class _Effort(NamedTuple):
    decades: float
    """On each side of a usual rate, in the wide search."""
    wide_rates: int
    wide_seeds: int
    close_rates: int
    close_seeds: int
    fresh_seeds: int


def _effort(ensemble: Ensemble) -> _Effort:
    if ensemble.batched():
        return _Effort(6, 97, 4, 41, 16, 31) if ensemble.stopping.steps <= 5000 else _Effort(6, 49, 2, 21, 8, 11)
    if isinstance(ensemble.problem, HasVariables):
        return _Effort(3, 13, 1, 7, 5, 9)
    return _Effort(1.5, 6, 1, 3, 2, 3)


def tune_over_seeds(ensemble: Ensemble, starts: Floats, usual_rate: float, seeds: int = 1) -> Work[Tuning]:
    """The lowest mean wins. The value is the median on at least `seeds` seeds, from the scene's own upward."""
    effort, own_rate, first = _effort(ensemble), ensemble.method.rate, ensemble.seed + _APART
    ladder = _ladder(usual_rate, -effort.decades, effort.decades, max(9, effort.wide_rates // min(len(starts), 2)))
    rates = np.append(own_rate, np.tile(ladder, len(starts)))
    origins = np.append(0, np.repeat(np.arange(len(starts)), len(ladder)))
    wide = yield from part(_averaged(ensemble, starts, rates, origins, range(first, first + effort.wide_seeds)), 0, 3)

    leader = _best(ensemble, starts, wide, wide) if np.isfinite(wide.values).any() else int(np.argmin(rates))
    # More seeds find more failures, so the best rate tends to move down.
    below, above = (-1.0, 0.4) if effort.close_rates > 3 else (-0.3, 0.3)
    ladder = _ladder(float(rates[leader]), below, above, effort.close_rates)
    rates, origins = np.append(own_rate, ladder), np.append(0, np.full(len(ladder), origins[leader]))
    choosing = range(first, first + effort.close_seeds)
    close = yield from part(_averaged(ensemble, starts, rates, origins, choosing), 1, 3)

    tried = Tried._make(np.concatenate([near, far[1:]]) for near, far in zip(close, wide, strict=True))
    best = _best(ensemble, starts, close, tried)
    if np.isnan(close.values).all():
        # Only what held on every seed can be offered.
        tried = tried._replace(values=np.full(len(tried.values), np.nan))
    rate, start = float(rates[best]), starts[origins[best]]
    fresh = range(ensemble.seed, ensemble.seed + max(seeds, effort.fresh_seeds))
    after = yield from part(_endings(ensemble, start, rate, fresh), 4, 6)
    before = after if best == 0 else (yield from part(_endings(ensemble, starts[0], own_rate, fresh), 5, 6))
    value, steps, outcome = _median(after, ensemble.method.sign)
    finals, was = np.array([each[0] for each in after]), _median(before, ensemble.method.sign)[0]
    return Tuning(rate, tuple(start.tolist()), value, steps, outcome, tried, was, choosing, finals)


def _ladder(rate: float, below: float, above: float, count: int) -> Floats:
    return np.unique(shortened(rate * np.logspace(below, above, count), 2))


def _averaged(ensemble: Ensemble, starts: Floats, rates: Floats, origins: Ints, seeds: range) -> Work[Tried]:
    """A run that fails on one seed has no value, and is spared the other seeds."""
    values, steps, codes = np.zeros(len(rates)), np.zeros(len(rates)), np.zeros(len(rates), int)
    for done, seed in enumerate(seeds):
        if not len(rows := np.flatnonzero(~np.isnan(values))):
            break
        work = trials(replace(ensemble, seed=seed), starts, rates[rows], origins[rows])
        tried = yield from part(work, done, len(seeds))
        values[rows] += tried.values / len(seeds)
        steps[rows] += tried.steps
        codes[rows] = tried.codes
    return Tried(rates, origins, values, np.ceil(steps / len(seeds)).astype(int), codes)


def _best(ensemble: Ensemble, starts: Floats, candidates: Tried, known: Tried) -> int:
    is_failure = np.isnan(known.values)
    ratios = known.rates[is_failure] / candidates.rates[:, None]
    is_near = (known.origins[is_failure] == candidates.origins[:, None]) & (ratios > 1 / 2) & (ratios < _MARGIN)
    trusted = np.where(is_near.any(axis=1), np.nan, candidates.values)
    if np.isfinite(trusted).any():
        candidates = candidates._replace(values=trusted)
    return int(ranking(ensemble, starts, candidates)[1][0])


_Ending = tuple[float, int, Outcome]


def _endings(ensemble: Ensemble, start: Floats, rate: float, seeds: range) -> Work[list[_Ending]]:
    """Of single runs, so that each is exactly what its seed gives."""
    endings = []
    for done, seed in enumerate(seeds):
        for chunk in replace(ensemble, seed=seed).chunks(start, lr=rate):
            yield (done + chunk.last.step / max(1, ensemble.stopping.steps)) / len(seeds)
        value = np.nan if chunk.outcome in BROKE else float(chunk.rows.values[-1])
        endings.append((value, chunk.last.step, chunk.outcome or Outcome.STEP_LIMIT))
    return endings


def _median(endings: list[_Ending], sign: int) -> _Ending:
    """Failures rank last. Of two in the middle, the worse."""
    return endings[int(np.argsort([sign * each[0] for each in endings])[len(endings) // 2])]
