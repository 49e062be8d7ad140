"""The open scene, its history, its results and its playhead. Main thread only."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.errors import InputError, UserCodeError
from gdviz.figures.theme import LIGHT, Theme
from gdviz.files import fingerprint
from gdviz.gui.history import History
from gdviz.gui.playhead import Playhead
from gdviz.gui.worker import Job, Worker
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, computation_key, with_display
from gdviz.scene.solving import chunks, prepare
from gdviz.scene.source import Progress

_STREAM_MILLISECONDS = 80


def substance(scene: Scene) -> Scene:
    """Without what merely follows the user's eye, which is neither undone nor a reason to save."""
    return with_display(replace(scene, step=None), focus=0, tab="", phase=None)


def _outline(scene: Scene) -> tuple[type, list[str]]:
    """What decides which controls there are."""
    return type(scene.source), [run.rule for run in scene.runs]


class Document(QObject):
    changed = Signal()
    """The scene, the results, the message or the theme."""
    progressed = Signal(object)
    """The share done of a slow job, or None at its end."""
    restored = Signal()
    """The scene was replaced whole, so half-typed text no longer belongs to it."""
    leaving = Signal()
    """A lesson or an example is about to take the scene's place, with no question about saving."""
    raised = Signal(object)
    """The user's own Python has raised this UserCodeError."""
    refused = Signal(object)
    """A scene could not be opened: the scene, the error, and a function that tries another in its place."""

    def __init__(self, scene: Scene, parent: QObject | None = None, path: Path | None = None) -> None:
        super().__init__(parent)
        self.scene = scene
        self.result: Result | None = None
        """The last good one. It may lag behind the scene."""
        self.message = ""
        self.fault = ""
        """Why the scene has no result, if it has none."""
        self.path = path
        self.fingerprint = fingerprint(path)
        """Of the file, when this window last read or wrote it."""
        self.theme: Theme = LIGHT
        self.history, self.playhead = History(), Playhead(self)
        self.worker, self.picture_worker, self.slow_worker, self.export_worker = (Worker(self) for _ in range(4))
        self._saved: Scene | None = scene
        self._examples: list[Scene] = []
        self._job: Job | None = None
        self._submitted = scene
        self._on_arrival: Callable[[Result], None] | None = None
        self._stream = QTimer(self, singleShot=True, interval=_STREAM_MILLISECONDS)
        self._stream.timeout.connect(self._announce)
        self._compute()

    @property
    def is_modified(self) -> bool:
        return self._saved is None or substance(self.scene) != substance(self._saved)

    @property
    def has_unsaved_work(self) -> bool:
        """A lesson or an example, as it came, is nobody's work."""
        return self.is_modified and not self._is_example(self.scene)

    def _is_example(self, scene: Scene) -> bool:
        return substance(scene) in self._examples

    @property
    def is_computing(self) -> bool:
        return bool(self._job and self._job.is_active)

    def snapshot(self) -> Scene:
        return replace(self.scene, step=self.playhead.place)

    def mark_saved(self, path: Path) -> None:
        self.path, self._saved, self.message = path, self.scene, ""
        self.fingerprint = fingerprint(path)
        self.changed.emit()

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

    def edit(self, scene: Scene, gesture: Hashable = None) -> None:
        if scene == self.scene:
            return
        if substance(scene) != substance(self.scene):
            self.history.record(self.scene, gesture)
        if self.playhead.is_playing and computation_key(scene) != computation_key(self.scene):
            # The whole new path is the answer to an edit.
            self.playhead.seek(None)
        self._set(scene)

    def attempt(self, change: Callable[[Scene], Scene], gesture: Hashable = None) -> None:
        self.succeeds(lambda: self.edit(change(self.scene), gesture))

    def before(self, gesture: Hashable) -> Scene:
        """The scene as the gesture found it, so that what is typed on the way leaves no trace."""
        return self.history.done[-1] if self.history.continues(gesture) else self.scene

    def undo(self) -> None:
        self._set(self.history.undo(self.scene))
        self.restored.emit()

    def redo(self) -> None:
        if self.history.undone and self._is_example(self.history.undone[-1]):
            self.leaving.emit()
        self._set(self.history.redo(self.scene))
        self.restored.emit()

    def load(
        self,
        scene: Scene,
        path: Path | None = None,
        *,
        is_new_document: bool = False,
        is_unsaved: bool = False,
    ) -> None:
        """Replaces the scene once it is known to work; until then, and if not, the open one stays."""
        as_read = fingerprint(path)

        def adopt(result: Result) -> None:
            is_clean = is_new_document or not self.is_modified
            # Save must not write a lesson over the file that was open before it.
            self.path, self.fingerprint = path, as_read
            if is_new_document:
                self.history, self._examples = History(), []
            else:
                self.leaving.emit()
                self._examples.append(substance(result.scene))
                self.history.record(self.scene, None)
            self._saved = None if is_unsaved else result.scene if is_clean else self._saved
            self.scene = result.scene
            self.playhead.set_extent(0, False)
            self.cue(scene.step)
            self.restored.emit()

        self._submit(scene, adopt)

    def cue(self, step: int | None) -> None:
        """A saved scene opens where it was left, and a new one plays from the start."""
        if step is None and self.path is None:
            self.playhead.restart()
        else:
            self.playhead.seek(step)

    def close(self) -> None:
        self.playhead.seek(None)
        self._stream.stop()
        for worker in (self.worker, self.picture_worker, self.slow_worker, self.export_worker):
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
        self.result, self.fault = result, ""
        self.progressed.emit(None)
        adopt, self._on_arrival = self._on_arrival, None
        if adopt:
            adopt(result)
        elif self.scene is self._submitted:
            self._saved = result.scene if self._saved is self.scene else self._saved
            self.scene = result.scene
        else:
            self._compute()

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
