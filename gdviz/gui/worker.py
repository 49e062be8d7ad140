"""The QThread that computes. Everything here is called from the main thread, but for `run`."""

import threading
import time
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from gdviz.errors import InputError
from gdviz.figures.view import Hint
from gdviz.scene.source import Progress

_BATCH_SECONDS = 0.010
_FIRST_SECONDS = 0.018


class Cancelled(Exception):
    pass


@dataclass(eq=False)
class Job:
    """`produce` runs in the worker. The callbacks run in the main thread, and never after `cancel`.

    `finish` is told of bad input. Any other error is raised after it, and so reaches the crash report.
    """

    produce: Callable[[Progress], Iterable[Any]]
    deliver: Callable[[list[Any]], None]
    finish: Callable[[InputError | None], None]
    progress: Progress = lambda share: None
    is_active: bool = True
    has_begun: bool = False
    has_delivered: bool = False
    has_failed: bool = False

    def cancel(self) -> None:
        self.is_active = False


class Worker(QThread):
    """Takes turns among its jobs. After each batch it waits until the window has used it, since a
    busy Python thread would starve painting of the interpreter's lock."""

    _produced = Signal(object)
    _progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._turns: SimpleQueue[tuple[Job, Generator[Any, None, None]] | None] = SimpleQueue()
        self._credit = threading.Semaphore(0)
        self._is_stopped = False
        self._jobs: WeakSet[Job] = WeakSet()
        self._produced.connect(self._deliver)
        self._progressed.connect(self._report)

    @property
    def is_busy(self) -> bool:
        return any(job.is_active for job in self._jobs)

    def submit(self, job: Job) -> Job:
        def progress(share: float) -> None:
            if not self._wants(job):
                raise Cancelled
            self._progressed.emit((job, share))

        def items() -> Generator[Any, None, None]:
            yield from job.produce(progress)

        if not self._is_stopped:
            self._jobs.add(job)
            self._turns.put((job, items()))
            self.start()
        return job

    def stop(self) -> None:
        self._is_stopped = True
        self._turns.put(None)
        self._credit.release()
        self.wait()

    def _wants(self, job: Job) -> bool:
        return job.is_active and not self._is_stopped

    def run(self) -> None:
        for job, items in iter(self._turns.get, None):
            if not self._wants(job):
                items.close()
                continue
            batch, is_done, error = self._work(job, items)
            if not is_done:
                self._turns.put((job, items))
            self._produced.emit((job, batch, is_done, error))
            self._credit.acquire()
        while not self._turns.empty() and (turn := self._turns.get()):
            turn[1].close()

    def _work(self, job: Job, items: Iterable[Any]) -> tuple[list[Any], bool, Exception | None]:
        # A short job should arrive whole, or the window would paint twice. So a busy machine's delays do not count.
        clock, seconds = (time.perf_counter, _BATCH_SECONDS) if job.has_begun else (time.thread_time, _FIRST_SECONDS)
        batch, deadline, job.has_begun = [], clock() + seconds, True
        try:
            for item in items:
                if item is not Hint.FLUSH:
                    batch.append(item)
                if item is Hint.FLUSH or clock() > deadline or not job.is_active:
                    return batch, False, None
        except Exception as error:
            return batch, True, error
        return batch, True, None

    def _deliver(self, message: tuple[Job, list[Any], bool, Exception | None]) -> None:
        job, batch, is_done, error = message
        # A timer fires after the repaint that this delivery asks for.
        QTimer.singleShot(0, self, self._credit.release)
        if batch and self._wants(job):
            job.has_delivered = True
            job.deliver(batch)
        if is_done and self._wants(job):
            job.is_active, job.has_failed = False, error is not None
            job.finish(refusal := error if isinstance(error, InputError) else None)
            if error and not refusal:
                raise error

    def _report(self, message: tuple[Job, float]) -> None:
        job, share = message
        if job.is_active:
            job.progress(share)
