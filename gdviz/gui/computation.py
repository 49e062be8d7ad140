"""The scene in view, its results as a worker streams them in, and its playhead. Main thread only."""

import dataclasses
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.errors import InputError, UserCodeError
from gdviz.gui.playhead import Playhead
from gdviz.gui.reruns import Reruns
from gdviz.gui.worker import Job, Worker
from gdviz.scene.networks import is_new_network
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, computation_key
from gdviz.scene.solving import chunks, prepare
from gdviz.scene.source import Progress

_STREAM_MILLISECONDS = 80


def _outline(scene: Scene) -> tuple[type, list[str]]:
    """What decides which controls there are."""
    return type(scene.source), [run.rule for run in scene.runs]


class Computation(QObject):
    changed = Signal()
    """The scene, the results, the message or the theme."""
    progressed = Signal(object)
    """The share done of a slow job, or None at its end."""
    raised = Signal(object)
    """The user's own Python has raised this UserCodeError."""
    refused = Signal(object)
    """A scene could not be opened: the scene, the error, and a function that tries another in its place."""

    def __init__(self, scene: Scene, parent: QObject | None) -> None:
        super().__init__(parent)
        self.scene, self.playhead = scene, Playhead(self)
        self.result: Result | None = None
        """The last good one. It may lag behind the scene."""
        self.message = ""
        self.fault = ""
        """Why the scene has no result, if it has none."""
        self.worker, self.picture_worker, self.slow_worker, self.export_worker = (Worker(self) for _ in range(4))
        self.ahead_worker = Worker(self)
        self._job: Job | None = None
        self._reruns = Reruns(self.slow_worker)
        self._submitted = scene
        self._on_arrival: Callable[[Result], None] | None = None
        self._stream = QTimer(self, singleShot=True, interval=_STREAM_MILLISECONDS)
        self._stream.timeout.connect(self._announce)
        self._compute()

    @property
    def is_computing(self) -> bool:
        return bool(self._job and self._job.is_active)

    def tell(self, message: str) -> None:
        self.message = message
        self.changed.emit()

    def report(self, error: InputError | None) -> None:
        if isinstance(error, UserCodeError):
            self.raised.emit(error)
            self.tell(error.headline)
        elif error:
            self.tell(str(error))

    def succeeds(self, action: Callable[[], object]) -> bool:
        try:
            action()
        except InputError as error:
            self.report(error)
            return False
        return True

    def _switch_to(self, scene: Scene, ready: Result | None) -> None:
        """Drops the result at hand, unless it is this scene's too."""
        earlier, was_computing = self.result, self.is_computing
        if self._job:
            self._job.cancel()
        self.scene, self._submitted, self._on_arrival = scene, scene, None
        self.message = self.fault = ""
        if ready:
            self._arrive(ready)
        elif earlier and earlier.finished and computation_key(earlier.scene) == computation_key(scene):
            self._arrive(dataclasses.replace(earlier, scene=scene))
        else:
            self._submit(scene)
            self.result = None
            self.playhead.set_extent(0, False)
            if was_computing:
                self.progressed.emit(None)
        if self.result:
            self.playhead.set_extent(self.result.last_step, True)

    def edit(self, scene: Scene) -> None:
        self._set(scene)

    def close(self) -> None:
        self.playhead.seek(None)
        self._stream.stop()
        for worker in (self.worker, self.picture_worker, self.slow_worker, self.export_worker, self.ahead_worker):
            worker.stop()

    def _set(self, scene: Scene) -> None:
        needs_other_controls = _outline(scene) != _outline(self.scene)
        self.scene, self.message, self.fault = scene, "", ""
        self._compute()
        # Results follow within the frame, and painting twice would halve a drag's frame rate.
        if needs_other_controls or not self.is_computing:
            self._announce()
        elif not self._stream.isActive():
            self._stream.start()

    def _compute(self) -> None:
        result, job = self.result, self._job
        is_streaming = job is not None and job.is_active and job.has_delivered
        if (
            result
            and (result.finished or is_streaming)
            and computation_key(result.scene) == computation_key(self.scene)
        ):
            if job and not is_streaming:
                job.cancel()
            self.result = dataclasses.replace(result, scene=self.scene)
        elif not self.is_computing or is_streaming or self._on_arrival or self._is_another_problem():
            # Otherwise the job at hand is left to give its first paths, or a steady drag would never see any.
            self._submit(self.scene)

    def _is_another_problem(self) -> bool:
        return type(self._submitted.source) is not type(self.scene.source)

    def _submit(self, scene: Scene, on_arrival: Callable[[Result], None] | None = None) -> None:
        earlier = self.result

        def produce(progress: Progress) -> Iterator[Any]:
            result = prepare(scene, earlier, progress)
            steps = chunks(result)
            # A result comes with every run begun, so that no path blinks out.
            yield result, list(islice(steps, sum(not trace.outcome for trace in result.traces)))
            for step in steps:
                yield None, [step]

        if self._job:
            self._job.cancel()
        self._submitted, self._on_arrival = scene, on_arrival
        self._job = self.worker.submit(Job(produce, self._deliver, self._finish, self.progressed.emit))

    def _deliver(self, items: list[Any]) -> None:
        for _, steps in items:
            for trace, chunk in steps:
                trace.append(chunk)
        if arrived := items[0][0]:
            self._arrive(arrived)
        if arrived or (self.result and self.result.finished):
            self._announce()
        elif not self._stream.isActive():
            self._stream.start()

    def _arrive(self, result: Result) -> None:
        if self._on_arrival or self.fault:
            # Any other message came after the edit that this result answers, and must still be read.
            self.message = ""
        self._reruns.count(self.result, result)
        earlier, self.result, self.fault = self.result, result, ""
        self.progressed.emit(None)
        adopt, self._on_arrival = self._on_arrival, None
        if adopt:
            adopt(result)
        elif self.scene is self._submitted:
            self._fill_in(result.scene)
            if earlier and self.playhead.place is None and is_new_network(earlier, result):
                self.playhead.set_extent(0, False)
                self.playhead.restart(at_once=True)
        else:
            self._compute()

    def _fill_in(self, filled: Scene) -> None:
        """Takes gdviz's choices for what the scene left open."""
        self.scene = filled

    def _finish(self, error: InputError | None) -> None:
        if not (self._job and self._job.has_failed):
            return
        self.progressed.emit(None)
        was_loading, self._on_arrival = self._on_arrival, None
        scene = self._submitted
        is_outdated = self.scene is not scene
        if isinstance(error, UserCodeError) and self._job.has_delivered:
            # The runs are there as far as they got, and the scene is as good as ever.
            self.report(error)
            self._announce()
            return
        if is_outdated:
            self._compute()
        if error is None:
            return
        if not is_outdated:
            self.fault = error.headline if isinstance(error, UserCodeError) else str(error)
        if was_loading or self.result is None:
            self.refused.emit(
                (scene, error, lambda other: self._submit(other, was_loading) if was_loading else self.edit(other))
            )
        if was_loading or not is_outdated:
            self.report(error)

    def _announce(self) -> None:
        self._stream.stop()
        if self.result:
            self.playhead.set_extent(self.result.last_step, self.result.finished and not self._on_arrival)
        self.changed.emit()
