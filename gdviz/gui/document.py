"""The open slides, the scene in view, its history, its results and its playhead. Main thread only."""

import dataclasses
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer, Signal

from gdviz.errors import InputError, UserCodeError
from gdviz.figures.theme import LIGHT, Theme
from gdviz.files import fingerprint
from gdviz.gui.history import History
from gdviz.gui.ledger import Ledger
from gdviz.gui.playhead import Playhead
from gdviz.gui.reruns import Reruns
from gdviz.gui.worker import Job, Worker
from gdviz.scene.deck import Deck, seen_as, substance
from gdviz.scene.networks import is_new_network
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, Slides, computation_key, inputs_of, with_inputs
from gdviz.scene.solving import chunks, prepare
from gdviz.scene.source import Progress

_STREAM_MILLISECONDS = 80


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
    turning, turned = Signal(), Signal()
    """Before and after another slide comes into view."""

    def __init__(self, slides: Scene | Deck, parent: QObject | None = None, path: Path | None = None) -> None:
        super().__init__(parent)
        self._deck = Deck.of(slides)
        self.scene = scene = self._deck.scene
        self.result_for: Callable[[Scene], Result | None] = lambda scene: None
        """A finished result for a slide, if one was made ahead."""
        self.result: Result | None = None
        """The last good one. It may lag behind the scene."""
        self.message = ""
        self.fault = ""
        """Why the scene has no result, if it has none."""
        self.path = path
        self.fingerprint = fingerprint(path)
        """Of the file, when this window last read or wrote it."""
        self.theme: Theme = LIGHT
        self.ledger, self.playhead = Ledger(self._deck), Playhead(self)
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
    def deck(self) -> Deck:
        return self._deck.with_scene(self.scene)

    @property
    def index(self) -> int:
        return self._deck.index

    @property
    def history(self) -> History:
        return self.ledger.trials if self.is_trying else self.ledger.history

    @property
    def is_trying(self) -> bool:
        """Edits then show, but are neither saved nor a reason to save."""
        return self.ledger.kept is not None

    @property
    def has_tried(self) -> bool:
        """On the slide in view."""
        kept = self.ledger.kept
        return kept is not None and substance(kept.at(self.index).scene) != substance(self.scene)

    @property
    def is_modified(self) -> bool:
        return self.ledger.is_modified(self.ledger.kept or self.deck)

    @property
    def has_unsaved_work(self) -> bool:
        return self.is_modified and not self.ledger.is_example(self.ledger.kept or self.deck)

    @property
    def is_computing(self) -> bool:
        return bool(self._job and self._job.is_active)

    def snapshot(self) -> Scene:
        """The slide in view. It knows the inputs of all, so that no export overwrites one."""
        inputs = [path for scene in self.deck.slides for path in inputs_of(scene)] if self._deck.slides[1:] else []
        return with_inputs(replace(self.scene, step=self.playhead.place), *inputs)

    def as_shown(self) -> Deck:
        """A slide ends where its playhead was left, but not where an audience or a playback has got to."""
        is_passing = self.is_trying or self.playhead.is_playing
        return self.deck if is_passing else self._deck.with_scene(replace(self.scene, step=self.playhead.place))

    def snapshots(self) -> Slides:
        """What is saved."""
        return (self.ledger.kept or self.as_shown()).slides

    def mark_saved(self, path: Path) -> None:
        self.path, self.ledger.saved, self.message = path, self.ledger.kept or self.deck, ""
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
            self.history.record(self.as_shown(), gesture)
        if self.playhead.is_playing and computation_key(scene) != computation_key(self.scene):
            # The whole new path is the answer to an edit.
            self.playhead.seek(None)
        self._set(scene)

    def attempt(self, change: Callable[[Scene], Scene], gesture: Hashable = None) -> None:
        self.succeeds(lambda: self.edit(change(self.scene), gesture))

    def before(self, gesture: Hashable) -> Scene:
        """The scene as the gesture found it, so that what is typed on the way leaves no trace."""
        return self.history.done[-1].scene if self.history.continues(gesture) else self.scene

    def go_to(self, index: int) -> None:
        if (deck := self.as_shown().at(index)).index != self.index:
            self.history.end_gesture()
            self._turn(deck)

    def rearrange(self, change: Callable[[Deck], Deck], gesture: Hashable = None) -> None:
        def apply() -> None:
            if (deck := change(before := self.as_shown())) != before:
                self.history.record(before, gesture)
                self._show(deck)

        self.succeeds(apply)

    def undo(self) -> None:
        self._show(self.history.undo(self.as_shown()))

    def redo(self) -> None:
        if self.history.undone and self.ledger.is_example(self.history.undone[-1]):
            self.leaving.emit()
        self._show(self.history.redo(self.as_shown()))

    def begin_trying(self) -> None:
        self._deck = self.ledger.kept = self.as_shown()
        self.scene, self.ledger.trials = self._deck.scene, History()
        self._set(self.scene)

    def keep_tried(self) -> None:
        """On the slide in view."""
        if self.ledger.kept and self.has_tried:
            self.ledger.history.record(kept := self.ledger.kept.at(self.index), None)
            self.ledger.kept = kept.with_scene(self.scene)
            self.changed.emit()

    def reset_tried(self) -> None:
        if self.ledger.kept:
            self.edit(seen_as(self.ledger.kept.at(self.index).scene, self.scene))
            self.restored.emit()

    def end_trying(self) -> None:
        """What was tried and not kept is one Redo away."""
        tried, kept = self.deck, (self.ledger.kept or self.deck).at(self.index)
        self.ledger.kept = None
        self._show(kept)
        self.playhead.seek(kept.scene.step)
        if tried.substance != kept.substance:
            self.history.undone.append(tried)
            self.tell("What you tried while presenting was not kept. Redo brings it back.")

    def _show(self, deck: Deck) -> None:
        if len(deck.slides) == len(self._deck.slides) and deck.index == self.index:
            self._deck = deck
            self._set(deck.scene)
            self.restored.emit()
        else:
            self._turn(deck)

    def _turn(self, deck: Deck) -> None:
        """Another slide must not be shown with this one's results, not even for a moment."""
        self.turning.emit()
        earlier, was_computing = self.result, self.is_computing
        if self._job:
            self._job.cancel()
        self._deck, self.scene, self._submitted, self._on_arrival = deck, deck.scene, deck.scene, None
        self.message = self.fault = ""
        if ready := self.result_for(deck.scene):
            self._arrive(ready)
        elif earlier and earlier.finished and computation_key(earlier.scene) == computation_key(deck.scene):
            self._arrive(dataclasses.replace(earlier, scene=deck.scene))
        else:
            self._submit(deck.scene)
            self.result = None
            self.playhead.set_extent(0, False)
            if was_computing:
                self.progressed.emit(None)
        if self.result:
            self.playhead.set_extent(self.result.last_step, True)
        # An audience is not shown how a slide ends, and nothing is worked out for a step that will not be seen.
        is_from_start = self.is_trying and deck.scene.display.phase is None
        self.playhead.place = step = 0 if is_from_start else deck.scene.step
        self.restored.emit()
        self.changed.emit()
        self.playhead.seek(step)
        self.turned.emit()

    def load(
        self,
        slides: Scene | Sequence[Scene] | Deck,
        path: Path | None = None,
        *,
        is_new_document: bool = False,
        is_unsaved: bool = False,
    ) -> None:
        """Replaces the slides. A lone scene must first be known to work; until then, and if not, the open one stays.

        In a lecture of the user's own, an example takes the place of the slide in view, and of no other.
        """
        as_read, deck = fingerprint(path), Deck.of(slides)
        is_one_slide = isinstance(slides, Scene) and len(self._deck.slides) > 1 and not is_new_document
        is_one_slide = is_one_slide and not self.ledger.is_example(self.deck)

        def adopt(result: Result) -> None:
            if is_one_slide:
                self.history.record(self.as_shown(), None)
                self.scene = replace(result.scene, title=self.scene.title, caption=self.scene.caption)
                self.result = dataclasses.replace(result, scene=self.scene)
            else:
                self._begin(Deck.of(result.scene), path, as_read, is_new_document, is_unsaved)
                self._deck, self.scene = Deck.of(result.scene), result.scene
            self.playhead.set_extent(0, False)
            self.cue(deck.scene.step)
            self.restored.emit()

        if len(deck.slides) == 1:
            self._submit(deck.scene, adopt)
        else:
            # A fault on one slide must not lock the user out of the others.
            self._begin(deck, path, as_read, is_new_document, is_unsaved)
            self._turn(deck)

    def _begin(self, deck: Deck, path: Path | None, as_read: bytes | None, is_new: bool, is_unsaved: bool) -> None:
        is_clean, ledger = is_new or not self.is_modified, self.ledger
        # Save must not write a lesson over the file that was open before it.
        self.path, self.fingerprint = path, as_read
        if is_new:
            ledger.history, ledger.examples = History(), []
        else:
            self.leaving.emit()
            ledger.examples.append(deck)
            ledger.history.record(ledger.kept or self.as_shown(), None)
        ledger.saved = None if is_unsaved else deck if is_clean else ledger.saved
        if self.is_trying:
            ledger.kept, ledger.trials = deck, History()

    def cue(self, step: int | None) -> None:
        """A saved scene opens where it was left, and a new one plays from the start."""
        if step is None and self.path is None:
            self.playhead.restart()
        else:
            self.playhead.seek(step)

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
            self.ledger.fill_in(self.scene, result.scene)
            if self._deck.slides[1:] and result.scene != self.scene:
                self._deck = self._deck.filled_in(self.scene, result.scene)
            self.scene = result.scene
            if earlier and self.playhead.place is None and is_new_network(earlier, result):
                self.playhead.set_extent(0, False)
                self.playhead.restart(at_once=True)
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
