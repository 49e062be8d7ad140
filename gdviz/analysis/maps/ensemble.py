"""Many runs of one method, each with its own start or settings. Only how each ends is kept."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.maps.fleet import STATUS, STEPS, Fleet
from gdviz.analysis.maps.work import Work, side_by_side
from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.optim.driver import Batch, drive
from gdviz.optim.method import Method
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge
from gdviz.optim.stepper import Stepper
from gdviz.optim.stopping import Stopping
from gdviz.problems.formula import FormulaProblem
from gdviz.problems.problem import Problem

_SLAB_NUMBERS = 32_768
"""Runs are taken a slab at a time, which bounds the memory: this many, over the size of a Hessian."""
_MOST_POSTPONED = 2**21
"""Runs that await their verdict keep their whole state, so a map of more numbers is judged as it goes."""
_WORTH_THREADS = 100_000_000


class _Slab(NamedTuple):
    points: Floats
    values: Floats
    steps: Ints
    verdicts: Callable[[], Ints]


class Ends:
    """A row for each run."""

    def __init__(self, count: int, size: int) -> None:
        self.points, self.values, self.steps = np.empty((count, size)), np.empty(count), np.empty(count, int)
        self._codes = np.empty(count, np.int8)
        self._unjudged: list[tuple[slice, Callable[[], Ints]]] = []

    def fill(self, which: slice, slab: _Slab, postpone: bool) -> None:
        for column, part in enumerate(slab.points.T):
            self.points[which, column] = part
        self.values[which], self.steps[which] = slab.values, slab.steps
        if postpone:
            self._unjudged.append((which, slab.verdicts))
        else:
            self._codes[which] = slab.verdicts()

    @property
    def codes(self) -> Ints:
        """Indices into OUTCOMES."""
        for which, verdicts in self._unjudged:
            self._codes[which] = verdicts()
        self._unjudged = []
        return self._codes

    @property
    def outcomes(self) -> NDArray[np.object_]:
        return np.array(OUTCOMES, dtype=object)[self.codes]

    def are(self, *outcomes: Outcome) -> Mask:
        return np.array([outcome in outcomes for outcome in OUTCOMES])[self.codes]


ARRIVED = (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE, Outcome.STATIONARY)
BROKE = (Outcome.DIVERGED, Outcome.UNDEFINED)


@dataclass(frozen=True)
class Ensemble:
    """What the runs have in common. Equal ensembles give equal runs."""

    problem: Problem
    method: Method = field(compare=False)
    stopping: Stopping
    seed: int
    _identity: object = field(init=False)

    def __post_init__(self) -> None:
        method = self.method
        object.__setattr__(self, "_identity", (method.recipe, tuple(method.values.items()), method.maximize))

    def fleet(self, varied: tuple[str, ...] = ()) -> Fleet | None:
        """None where the equations are not the whole step, so that each run needs the driver."""
        if isinstance(self.problem, FormulaProblem) and self.method.is_elementwise:
            return Fleet(self.problem, self.method, self.stopping, self.seed, varied)
        return None

    def batches(self, start: Floats, **settings: float) -> Iterator[Batch]:
        """One of the runs, through the driver."""
        stepper = Stepper(self.problem, self.method.with_values(**settings), start.tolist(), self.seed)
        return drive(stepper, self.stopping)

    def ends(
        self, starts: Floats, varied: Mapping[str, Floats] = {}, may_compile: bool = True, lazily: bool = False
    ) -> Work[Ends]:
        """`varied` has a value for each start. Without compiling, a last bit may differ from the single run's.

        Judging the outcomes takes a third of the time, and `lazily` leaves it until they are asked for.
        """
        count, size = starts.shape
        ends, postpone = Ends(count, size), lazily and starts.size <= _MOST_POSTPONED
        if (fleet := self.fleet(tuple(varied))) and may_compile and fleet.is_worth_compiling(count):
            fleet.compile()
        is_heavy = fleet and fleet.is_compiled and count * self.stopping.steps * fleet.cost > _WORTH_THREADS
        threads = min(os.cpu_count() or 1, 8) if is_heavy else 1
        slab = max(64, min(_SLAB_NUMBERS // max(4, size**2), -(-count // threads))) if fleet else 1

        def filled(which: slice) -> Work[None]:
            own = {name: values[which] for name, values in varied.items()}
            work = self._flown(fleet, starts[which], own) if fleet else self._driven(starts[which][0], own)
            ends.fill(which, (yield from work), postpone and fleet is not None)

        firsts = range(0, count, slab)
        yield from side_by_side((filled(slice(first, first + slab)) for first in firsts), len(firsts), threads)
        return ends

    def _driven(self, start: Floats, varied: Mapping[str, Floats]) -> Work[_Slab]:
        for batch in self.batches(start, **{name: float(values[0]) for name, values in varied.items()}):
            yield batch.last[0] / max(1, self.stopping.steps)
        codes = np.array([(batch.outcome or Outcome.STEP_LIMIT).code])
        return _Slab(batch.rows.points[-1:], batch.rows.values[-1:], np.array([batch.last[0]]), lambda: codes)

    def _flown(self, fleet: Fleet, starts: Floats, varied: Mapping[str, Floats]) -> Work[_Slab]:
        problem, steps = self.problem, self.stopping.steps
        with np.errstate(all="ignore"):
            runs = fleet.released(starts, varied)
        starts = runs[: starts.shape[1]].copy().T
        for done in fleet.advancing(runs, 0, tail_begins := max(0, steps + 1 - TAIL)):
            yield done / steps
        checkpoint = runs.copy()
        for done in fleet.advancing(runs, tail_begins, steps):
            yield done / steps
        points = runs[: starts.shape[1]].T

        def verdicts() -> Ints:
            tails = partial(fleet.replayed, checkpoint, tail_begins)
            with np.errstate(all="ignore"):
                slopes = norms(problem.gradients(points))
                endings = Endings(starts, points, runs[STATUS].astype(int), slopes, tails, fleet.is_noisy(varied))
                return judge(problem, self.stopping, self.method.sign, endings)

        with np.errstate(all="ignore"):
            return _Slab(points, problem.values(points), runs[STEPS].astype(int), verdicts)
