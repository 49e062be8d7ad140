"""The QThread that computes. Everything here is called from the main thread, but for `run`."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any

from PySide6.QtCore import QObject, QThread, QTimer, Signal

from gdviz.scene.source import Progress

_BATCH_SECONDS = 0.010


class Cancelled(Exception):
    pass


class Job:
    """`produce` runs in the worker. The callbacks run in the main thread, and never after `cancel`.

    A job is one generation of the scene: what a cancelled one has already emitted is dropped.
    """

    def __init__(
        self,
        produce: Callable[[Progress], Iterable[Any]],
        deliver: Callable[[list[Any]], None],
        finish: Callable[[Exception | None], None],
        progress: Progress = lambda share: None,
    ) -> None:
        self.produce, self.deliver, self.finish, self.progress = produce, deliver, finish, progress
        self.cancelled = threading.Event()
        self.has_delivered = False
        self.is_done = False

    def cancel(self) -> None:
        self.cancelled.set()

    @property
    def is_active(self) -> bool:
        return not (self.is_done or self.cancelled.is_set())


class Worker(QThread):
    """Takes turns among its jobs. After each batch it waits until the window has used it, since a
    busy Python thread would starve painting of the interpreter's lock."""

    _produced = Signal(object)
    _progressed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._jobs: deque[tuple[Job, Generator[Any, None, None]]] = deque()
        self._wake, self._stopping, self._credit = (
            threading.Event(),
            threading.Event(),
            threading.Semaphore(0),
        )
        self._produced.connect(self._deliver)
        self._progressed.connect(self._report)

    def submit(self, job: Job) -> Job:
        def progress(share: float) -> None:
            if job.cancelled.is_set() or self._stopping.is_set():
                raise Cancelled
            self._progressed.emit((job, share))

        def items() -> Generator[Any, None, None]:
            yield from job.produce(progress)

        if not self._stopping.is_set():
            self._jobs.append((job, items()))
            self._wake.set()
            if not self.isRunning():
                self.start()
        return job

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        self._credit.release()
        self.wait()

    def run(self) -> None:
        while self._wake.wait() and not self._stopping.is_set():
            self._wake.clear()
            while self._jobs and not self._stopping.is_set():
                job, items = self._jobs.popleft()
                if job.cancelled.is_set():
                    items.close()
                    continue
                batch, is_done, error = self._work(job, items)
                if not is_done:
                    self._jobs.append((job, items))
                self._produced.emit((job, batch, is_done, error))
                self._credit.acquire()
            if self._stopping.is_set():
                break
        for _, items in self._jobs:
            items.close()
        self._jobs.clear()

    def _work(self, job: Job, items: Generator[Any, None, None]) -> tuple[list[Any], bool, Exception | None]:
        batch, deadline = [], time.perf_counter() + _BATCH_SECONDS
        try:
            for item in items:
                batch.append(item)
                if time.perf_counter() > deadline or job.cancelled.is_set():
                    return batch, False, None
        except Exception as error:
            return batch, True, error
        return batch, True, None

    def _deliver(self, message: tuple[Job, list[Any], bool, Exception | None]) -> None:
        job, batch, is_done, error = message
        # A timer fires after the repaint that this delivery asks for.
        QTimer.singleShot(0, self, self._give_credit)
        if batch and job.is_active and not self._stopping.is_set():
            job.has_delivered = True
            job.deliver(batch)
        if is_done and job.is_active and not self._stopping.is_set():
            job.is_done = True
            job.finish(error)

    def _give_credit(self) -> None:
        self._credit.release()

    def _report(self, message: tuple[Job, float]) -> None:
        if message[0].is_active:
            message[0].progress(message[1])
