"""How a map reaches the screen: a sketch at once, then ever finer ones, while the last good one stays up."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.maps.work import Work, finished, watched
from gdviz.figures.marks import Figure
from gdviz.figures.page import message_page
from gdviz.figures.view import Draft, Frame, NotReady
from gdviz.problems.problem import NUMPY_CALL, is_cheap

T = TypeVar("T")

_PATIENCE = 0.3
"""Seconds before progress is worth showing, and before a newer sketch may cancel one that is under way."""
_MOST_SECONDS = 8.0
_MOST_COST = 1e10
"""About as many seconds of a usual machine."""
_LANES, _INTERPRETED, _RULE_COST, _SETTING_UP = 20, 30, 30, 30 * NUMPY_CALL
"""Compiled runs go side by side. A run through the driver is interpreted, and takes some setting up."""
_SKETCH_WORK = 3e8
_QUICK_WORK = 1e10
"""In statements, counted for each run and step."""
_MOST_SKETCHED = 10_000


@dataclass(frozen=True)
class MapRequest(Generic[T]):
    """A map as a Refinement. `make` takes about how many runs to use."""

    ensemble: Ensemble
    varied: tuple[str, ...]
    make: Callable[[int], Work[T]]
    finest: int
    by_driver: Sequence[int]
    """The numbers of runs to go through where each needs the driver."""
    mean_steps: Callable[[T], float]
    """How long the runs of a map went on."""
    is_demanded: bool = False
    """The finest is wanted however long it takes."""

    @property
    def is_slow(self) -> bool:
        return not (is_cheap(self.ensemble.problem) and self.ensemble.method.is_elementwise)

    def sketch(self) -> Iterator[Draft[T]]:
        count = self.by_driver[0]
        if batched := self.ensemble.batched(self.varied):
            work = batched.cost * max(200, self.ensemble.stopping.steps)
            count = int(max(256, min(_SKETCH_WORK / work, _MOST_SKETCHED)))
        for share, value in patiently(self.make(min(count, self.finest))):
            yield Draft(value, f"Computing… {share:.0%}" if value is None else "")

    def finer(self) -> Iterator[Draft[T]]:
        return self._levels()

    def final(self) -> Draft[T]:
        """For an export, which must be the same on any machine: the clock has no say in how fine it is."""
        first, *finer = [self.finest] if self.is_demanded else self._counts()
        trial = finished(self.make(first))
        cost_each = self._run_cost(self.mean_steps(trial))
        affordable = [count for count in finer if count * cost_each <= _MOST_COST]
        return Draft(finished(self.make(affordable[-1])) if affordable else trial)

    def _run_cost(self, steps: float) -> float:
        """In arithmetic operations, as a problem counts them."""
        if batched := self.ensemble.batched(self.varied):
            return batched.cost * steps / _LANES
        problem = self.ensemble.problem
        per_step = NUMPY_CALL + problem.cost if self.is_slow else _INTERPRETED * (problem.cost + _RULE_COST)
        return _SETTING_UP + steps * per_step

    def _counts(self) -> list[int]:
        if batched := self.ensemble.batched(self.varied):
            work = self.finest * batched.cost * self.ensemble.stopping.steps
            counts = [self.finest // 4**level for level in range(5, 0, -1) if work > _QUICK_WORK * 4 ** (level - 1)]
            return [*(count for count in counts if count >= 64), self.finest]
        if self.is_demanded:
            return [*(count for count in self.by_driver[1:] if count < self.finest), self.finest]
        return list(self.by_driver[1:])

    def _levels(self) -> Iterator[Draft[T]]:
        """Ever finer, until the next would take too long."""
        began, latest, seconds_each = time.perf_counter(), None, 0.0
        for count in self._counts():
            if seconds_each * count > _MOST_SECONDS and not self.is_demanded:
                break
            started = time.perf_counter()
            for share, value in watched(self.make(count)):
                latest = latest if value is None else value
                yield Draft(latest, f"Sharpening… {share:.0%}" if time.perf_counter() - began > _PATIENCE else "")
            seconds_each = (time.perf_counter() - started) / count
        yield Draft(latest)


class _Pending(NotReady):
    """There is no map yet, but there is progress to tell."""


def telling_progress(build: Callable[[Frame], Sequence[Figure]]) -> Callable[[Frame], Sequence[Figure]]:
    def built(frame: Frame) -> Sequence[Figure]:
        try:
            return build(frame)
        except _Pending as pending:
            return message_page(str(pending), frame.box).figures

    return built


def sharpened(frame: Frame, name: str, key: Hashable, request: MapRequest[T]) -> tuple[T, tuple[str, ...]]:
    """The best map so far, and a note on what is still to come."""
    value, note = frame.store.refine(name, key, request)
    if value is None:
        raise _Pending(note) if note else NotReady
    return value, (note,) if note else ()


def patiently(work: Work[T]) -> Iterator[tuple[float, T | None]]:
    """Quick work gives only its result, so the last picture stays up and a steady drag still gets pictures."""
    began = time.perf_counter()
    for share, value in watched(work):
        if value is not None or time.perf_counter() - began > _PATIENCE:
            yield share, value
