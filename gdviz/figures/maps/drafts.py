"""How a map reaches the screen: a sketch at once, then ever finer ones, while the last good one stays up."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.maps.work import Work, finished, watched
from gdviz.figures.marks import Figure
from gdviz.figures.page import message_page
from gdviz.figures.view import Frame, Immediate, NotReady
from gdviz.problems.problem import is_cheap

T = TypeVar("T")

_PATIENCE = 0.3
"""Seconds before progress is worth showing, and before a newer sketch may cancel one that is under way."""
_MOST_SECONDS = 8.0
_SKETCH_WORK = 3e8
_LULL = 0.04
_QUICK_WORK = 1e10
"""In statements, counted for each run and step."""
_MOST_SKETCHED = 10_000
_SKETCH_BY_NUMPY = 484
"""On more than 500 numbers NumPy releases the GIL, and would wait to get it back from the compiler at every call."""
_LONGEST_SKETCH = 600_000


class Plan(NamedTuple, Generic[T]):
    """`make` takes about how many runs to use, and whether it may compile."""

    ensemble: Ensemble
    varied: tuple[str, ...]
    make: Callable[[int, bool], Work[T]]
    finest: int
    by_driver: Sequence[int]
    """The numbers of runs to go through where each needs the driver."""
    is_demanded: bool = False
    """The finest is wanted however long it takes."""


class Draft(NamedTuple, Generic[T]):
    key: Hashable
    value: T | None
    note: str = ""


@dataclass
class _Shelf:
    value: Any = None


class _Pending(NotReady):
    """There is no map yet, but there is progress to tell."""


def telling_progress(build: Callable[[Frame], Sequence[Figure]]) -> Callable[[Frame], Sequence[Figure]]:
    def built(frame: Frame) -> Sequence[Figure]:
        try:
            return build(frame)
        except _Pending as pending:
            return message_page(str(pending), frame).figures

    return built


def sharpened(frame: Frame, name: str, key: Hashable, plan: Plan[T]) -> tuple[T, tuple[str, ...]]:
    """The best map so far, which may be that of an earlier key, and a note on what is still to come."""
    if isinstance(frame.store, Immediate):
        return frame.store.need(name, key, lambda: _final(key, plan)), ()
    shelf = frame.once(f"{name} shelf", None, _Shelf)
    is_slow = not (is_cheap(plan.ensemble.problem) and plan.ensemble.method.is_elementwise)
    sketch = frame.store.need(f"{name} sketch", key, lambda: _sketches(key, plan), slow=is_slow)
    # Finer work waits for the sketch, and is dropped as soon as the sketch is out of date.
    may_go_on = sketch.key == key and not sketch.note
    try:
        finer = frame.store.need(
            name, (key, may_go_on), lambda: _finer(key, plan) if may_go_on else [Draft(None, None)], slow=True
        )
    except NotReady:
        finer = Draft(None, None)
    drafts = [finer, sketch] if may_go_on and finer.key == key else [sketch]
    shelf.value = next((draft.value for draft in drafts if draft.value is not None), shelf.value)
    if shelf.value is None:
        raise _Pending(drafts[0].note) if drafts[0].note else NotReady
    return shelf.value, (drafts[0].note,) if drafts[0].note else ()


def _sketches(key: Hashable, plan: Plan[T]) -> Iterator[Draft[T]]:
    count = plan.by_driver[0]
    if batched := plan.ensemble.batched(plan.varied):
        work = batched.cost * max(200, plan.ensemble.stopping.steps)
        if work > _LONGEST_SKETCH and not batched.is_compiled and batched.can_compile:
            yield Draft(key, None)
            return
        count = int(max(256, min(_SKETCH_WORK / work, _MOST_SKETCHED))) if batched.is_compiled else _SKETCH_BY_NUMPY
    for share, value in patiently(plan.make(min(count, plan.finest), False)):
        yield Draft(key, value, f"Computing… {share:.0%}" * (value is None))


def patiently(work: Work[T]) -> Iterator[tuple[float, T | None]]:
    """Quick work gives only its result, so the last picture stays up and a steady drag still gets pictures."""
    began = time.perf_counter()
    for share, value in watched(work):
        if value is not None or time.perf_counter() - began > _PATIENCE:
            yield share, value


def _final(key: Hashable, plan: Plan[T]) -> list[T]:
    """For a picture that nobody watches take shape."""
    if plan.is_demanded:
        return [finished(plan.make(plan.finest, True))]
    return [draft.value for draft in deque(_levels(key, plan), 1) if draft.value is not None]


def _finer(key: Hashable, plan: Plan[T]) -> Iterator[Draft[T]]:
    yield Draft(key, None)
    # In a drag the next change is already on its way, and its sketch needs the cores.
    time.sleep(_LULL)
    yield Draft(key, None)
    batched = plan.ensemble.batched(plan.varied)
    if batched and batched.is_worth_compiling(plan.finest):
        yield from _announced(Draft(key, None, "Compiling…"))
    for draft in _levels(key, plan):
        yield draft
    if batched and batched.can_compile and plan.finest > _MOST_SKETCHED and not batched.is_compiled:
        # NumPy was quicker for one map, but a drag needs the kernel.
        yield from _announced(draft)
        batched.compile()


def _announced(draft: Draft[T]) -> Iterator[Draft[T]]:
    """Fills a worker's batch, so that the draft is on screen, or the job dropped, before compiling ties it up."""
    yield draft
    time.sleep(0.012)
    yield draft


def _counts(plan: Plan[T]) -> list[int]:
    if batched := plan.ensemble.batched(plan.varied):
        if batched.is_worth_compiling(plan.finest):
            batched.compile()
        work = plan.finest * batched.cost * plan.ensemble.stopping.steps * (1 if batched.is_compiled else 20)
        counts = [plan.finest // 4**level for level in range(5, 0, -1) if work > _QUICK_WORK * 4 ** (level - 1)]
        return [*(count for count in counts if count >= 64), plan.finest]
    if plan.is_demanded:
        return [*(count for count in plan.by_driver[1:] if count < plan.finest), plan.finest]
    return list(plan.by_driver[1:])


def _levels(key: Hashable, plan: Plan[T]) -> Iterator[Draft[T]]:
    """Ever finer, until the next would take too long."""
    began, latest, seconds_each = time.perf_counter(), None, 0.0
    for count in _counts(plan):
        if seconds_each * count > _MOST_SECONDS and not plan.is_demanded:
            break
        started = time.perf_counter()
        for share, value in watched(plan.make(count, True)):
            latest = latest if value is None else value
            yield Draft(key, latest, f"Sharpening… {share:.0%}" * (time.perf_counter() - began > _PATIENCE))
        seconds_each = (time.perf_counter() - started) / count
    yield Draft(key, latest)
