"""Many runs of one method, each with its own start or settings. Only how each ends is kept."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.maps.batched_runs import BatchedRuns, KernelRuns
from gdviz.analysis.maps.stacked_runs import StackedRuns, can_stack
from gdviz.analysis.maps.work import Work, side_by_side
from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.optim.driver import StepChunk, drive
from gdviz.optim.kernel import MOST_STATEMENTS, STATUS, STEPS
from gdviz.optim.kernel_step import has_whole_step
from gdviz.optim.method import Method
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge
from gdviz.optim.replay import Replay
from gdviz.optim.stopping import Stopping
from gdviz.problems.constraints.problem import WEIGHT
from gdviz.problems.problem import Problem

_SLAB_NUMBERS = 65_536
"""Runs are taken a slab at a time, which bounds the memory: this many, over the size of a Hessian."""
_WORTH_THREADS = 100_000_000


class _Slab(NamedTuple):
    points: Floats
    values: Floats
    steps: Ints
    codes: Ints
    validation: float = np.nan


class Ends:
    """A row for each run."""

    def __init__(self, count: int, size: int) -> None:
        self.points, self.values, self.steps = np.empty((count, size)), np.empty(count), np.empty(count, int)
        self.codes = np.empty(count, np.int8)
        """Indices into OUTCOMES."""
        self.validation = np.empty(count)
        """The last loss on held-out data, or NaN."""

    def taken(self, rows: Ints) -> "Ends":
        ends = Ends(0, 0)
        ends.points, ends.values, ends.steps = self.points[rows], self.values[rows], self.steps[rows]
        ends.codes, ends.validation = self.codes[rows], self.validation[rows]
        return ends

    def fill(self, which: slice, slab: _Slab) -> None:
        for column, part in enumerate(slab.points.T):
            self.points[which, column] = part
        self.values[which], self.steps[which], self.codes[which], self.validation[which] = slab[1:]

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
    method: Method
    stopping: Stopping
    seed: int

    @staticmethod
    def of(replay: Replay) -> "Ensemble":
        return Ensemble(replay.solver.problem, replay.solver.method, replay.stopping, replay.solver.seed)

    def batched(self, varied: tuple[str, ...] = ()) -> BatchedRuns | None:
        """None where each run needs the driver: the equations are not the whole step, or too long to compile."""
        if has_whole_step(problem := self.method.descended(self.problem), self.method) and WEIGHT.name not in varied:
            batched = KernelRuns(problem, self.method, self.stopping, self.seed, varied)
            return batched if batched.kernel.length <= MOST_STATEMENTS else None
        return (
            StackedRuns(problem, self.method, self.stopping, self.seed, varied)
            if can_stack(problem, self.method)
            else None
        )

    def chunks(self, start: Floats, **settings: float) -> Iterator[StepChunk]:
        """One of the runs, through the driver."""
        return drive(self.method.with_values(**settings).solver(self.problem, start.tolist(), self.seed), self.stopping)

    def ends(self, starts: Floats, varied: Mapping[str, Floats] = {}) -> Work[Ends]:
        """`varied` has a value for each start."""
        count, size = starts.shape
        ends = Ends(count, size)
        batched = self.batched(tuple(varied))
        is_heavy = isinstance(batched, KernelRuns) and count * self.stopping.steps * batched.cost > _WORTH_THREADS
        threads = min(os.cpu_count() or 1, 8) if is_heavy else 1
        slab = max(64, min(_SLAB_NUMBERS // max(4, size**2), -(-count // threads))) if batched else 1

        def filled(which: slice) -> Work[None]:
            own = {name: values[which] for name, values in varied.items()}
            work = self._together(batched, starts[which], own) if batched else self._driven(starts[which][0], own)
            ends.fill(which, (yield from work))

        firsts = range(0, count, slab)
        yield from side_by_side((filled(slice(first, first + slab)) for first in firsts), len(firsts), threads)
        return ends

    def _driven(self, start: Floats, varied: Mapping[str, Floats]) -> Work[_Slab]:
        for chunk in self.chunks(start, **{name: float(values[0]) for name, values in varied.items()}):
            yield chunk.last.step / max(1, self.stopping.steps)
        codes = np.array([(chunk.outcome or Outcome.STEP_LIMIT).code])
        held_out = chunk.rows.extras.get(self.problem.report.validation, [np.nan])[-1]
        return _Slab(chunk.rows.points[-1:], chunk.rows.values[-1:], np.array([chunk.last.step]), codes, held_out)

    def _together(self, batched: BatchedRuns, starts: Floats, varied: Mapping[str, Floats]) -> Work[_Slab]:
        problem, measure, steps = batched.problem, self.method.measure(self.problem), self.stopping.steps
        with np.errstate(all="ignore"):
            runs = batched.released(starts, varied)
        starts = runs[: starts.shape[1]].copy().T
        for done in batched.advancing(runs, 0, tail_begins := max(0, steps - TAIL)):
            yield done / steps
        checkpoint = runs.copy()
        for done in batched.advancing(runs, tail_begins, steps):
            yield done / steps
        points, tails = runs[: starts.shape[1]].T, partial(batched.replayed, checkpoint, tail_begins)
        with np.errstate(all="ignore"):
            slopes, is_noisy = norms(measure.gradients(points)), batched.is_noisy(varied)
            endings = Endings(starts, points, runs[STATUS].astype(int), slopes, tails, is_noisy, batched.decay(varied))
            codes = judge(measure, self.stopping, self.method.sign, endings)
            return _Slab(points, problem.values(points), runs[STEPS].astype(int), codes)
