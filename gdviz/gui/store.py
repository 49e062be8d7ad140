"""The window's store: what a figure needs is made by a worker, and the figure is built again when it comes."""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication

from gdviz.errors import InputError
from gdviz.figures.view import Draft, Hint, NotReady, Refinement
from gdviz.gui.document import Document
from gdviz.gui.worker import Job, Worker

T = TypeVar("T")
_NOTHING: Any = object()
_LULL_SECONDS = 0.04
_REST_MILLISECONDS = 160
_WAIT_MILLISECONDS, _MOST_WAITS = 30, 20


@dataclass
class _Slot:
    key: Hashable = _NOTHING
    job: Job | None = None
    value: Any = _NOTHING
    error: InputError | None = None
    best: Any = None
    """Of a refinement: the last draft that had a value."""


class WorkerStore:
    """Main thread only. The work of one that `gives_way` waits a little for the plots, which it would slow."""

    def __init__(self, document: Document, arrived: Callable[[], None], gives_way: bool = False) -> None:
        self._document, self._arrived, self._gives_way = document, arrived, gives_way
        self._slots: dict[str, _Slot] = {}
        self._asked: set[str] = set()
        self._family: Hashable = None
        self._rested: dict[str, Any] = {}
        self._moving: dict[str, Any] = {}
        self._is_preloaded = False
        self._rest = QTimer(document, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._come_to_rest)

    @property
    def is_busy(self) -> bool:
        return any(slot.job and slot.job.is_active for slot in self._slots.values())

    def clear(self) -> None:
        self._drop(*self._slots)
        self._rested, self._moving, self._is_preloaded = {}, {}, False

    def contents(self) -> dict[str, tuple[Hashable, Any]]:
        """By name, the key and the value of what is finished."""
        done = {
            name: slot for name, slot in self._slots.items() if not (slot.error or (slot.job and slot.job.is_active))
        }
        # A refinement's sketch must be made again before the finer drafts follow.
        return {
            name: (_NOTHING if isinstance(slot.value, Draft) else slot.key, slot.value)
            for name, slot in done.items()
            if slot.value is not _NOTHING
        }

    def preload(self, contents: dict[str, tuple[Hashable, Any]]) -> None:
        """Starts afresh, with values that were made ahead."""
        self._follow_problem()
        self.clear()
        self._slots = {name: _Slot(key, None, value) for name, (key, value) in contents.items()}
        self._is_preloaded = bool(contents)

    def drop_unasked(self) -> None:
        """After a whole picture was built: stops the work that it did not ask for."""
        self._drop(*self._slots.keys() - self._asked)
        self._asked = set()

    def _drop(self, *names: str) -> None:
        for name in names:
            if job := self._slots.pop(name, _Slot()).job:
                job.cancel()

    def _follow_problem(self) -> None:
        problem = self._document.result.problem if self._document.result else None
        if (family := problem and (problem.title, problem.layout)) != self._family:
            self._family = family
            self.clear()

    def steady(self, name: str, value: T) -> T:
        self._follow_problem()
        rested: T = self._rested.setdefault(name, value)
        if value != self._moving.get(name, rested):
            self._moving[name] = value
            self._rest.start()
        return rested

    def is_still(self, name: str, value: object) -> bool:
        self._follow_problem()
        self._rested.setdefault(name, value if self._is_preloaded else _NOTHING)
        return self.steady(name, value) == value

    def _come_to_rest(self) -> None:
        if QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._rest.start()
        elif self._moving:
            self._rested, self._moving = self._rested | self._moving, {}
            self._arrived()

    def need(self, name: str, key: Hashable, produce: Callable[[], Iterable[T]], slow: bool = False) -> T:
        self._follow_problem()
        self._asked.add(name)
        slot = self._slots.setdefault(name, _Slot())
        # A job is left to give its first value, or a steady drag would never see one.
        is_starting = slot.job and slot.job.is_active and not slot.job.has_delivered and not self._gives_way
        if slot.key != key and not is_starting:
            self._start(slot, key, produce, slow)
        if slot.error:
            raise slot.error
        if slot.value is _NOTHING:
            raise NotReady
        value: T = slot.value
        return value

    def refine(self, name: str, key: Hashable, work: Refinement[T]) -> Draft[T]:
        def finer() -> Iterator[Any]:
            yield Draft()
            # In a drag the next change is already on its way, and its sketch needs the cores.
            time.sleep(_LULL_SECONDS)
            yield Hint.FLUSH
            yield from work.finer()

        drafts = [self.need(name, key, work.sketch, work.is_slow)]
        slot = self._slots[name]
        # Finer work waits for the sketch, and is dropped as soon as the sketch is out of date.
        if slot.key == key and slot.job and slot.job.has_delivered and not drafts[0].note:
            with suppress(NotReady):
                drafts.insert(0, self.need(f"{name}, finer", key, finer, slow=True))
        else:
            self._drop(f"{name}, finer")
        slot.best = next((draft.value for draft in drafts if draft.value is not None), slot.best)
        return Draft(slot.best, drafts[0].note)

    def _start(self, slot: _Slot, key: Hashable, produce: Callable[[], Iterable[Any]], slow: bool) -> None:
        def deliver(values: list[Any]) -> None:
            slot.value = values[-1]
            self._arrived()

        def finish(error: InputError | None) -> None:
            if error:
                slot.error = error
                self._arrived()

        if slot.job:
            slot.job.cancel()
        worker = self._document.slow_worker if slow else self._document.picture_worker
        slot.key, slot.error, slot.job = key, None, Job(lambda _: produce(), deliver, finish)
        if self._gives_way:
            self._submit_in_a_lull(worker, slot.job, _MOST_WAITS, False)
        else:
            worker.submit(slot.job)

    def _submit_in_a_lull(self, worker: Worker, job: Job, waits: int, was_idle: bool) -> None:
        # Twice in a row, since between the runs and the grids the workers rest for a moment.
        is_idle = not (self._document.is_computing or self._document.picture_worker.is_busy)
        if (is_idle and was_idle) or not waits:
            worker.submit(job)
        elif job.is_active:
            again = partial(self._submit_in_a_lull, worker, job, waits - 1, is_idle)
            QTimer.singleShot(_WAIT_MILLISECONDS, self._document, again)
