"""The open slides, their file and their history. Main thread only."""

import dataclasses
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from gdviz.figures.theme import LIGHT, Theme
from gdviz.files import fingerprint
from gdviz.gui.computation import Computation
from gdviz.gui.history import History
from gdviz.gui.ledger import Ledger
from gdviz.scene.deck import Deck, seen_as, substance
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, Slides, computation_key, inputs_of, with_inputs


class Document(Computation):
    restored = Signal()
    """The scene was replaced whole, so half-typed text no longer belongs to it."""
    leaving = Signal()
    """A lesson or an example is about to take the scene's place, with no question about saving."""
    turning, turned = Signal(), Signal()
    """Before and after another slide comes into view."""

    def __init__(self, slides: Scene | Deck, parent: QObject | None = None, path: Path | None = None) -> None:
        super().__init__(Deck.of(slides).scene, parent)
        self._deck = Deck.of(slides)
        self.result_for: Callable[[Scene], Result | None] = lambda scene: None
        """A finished result for a slide, if one was made ahead."""
        self.path = path
        self.fingerprint = fingerprint(path)
        """Of the file, when this window last read or wrote it."""
        self.theme: Theme = LIGHT
        self.ledger = Ledger(self._deck)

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
        self._deck = deck
        self._switch_to(deck.scene, self.result_for(deck.scene))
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

    def _fill_in(self, filled: Scene) -> None:
        self.ledger.fill_in(self.scene, filled)
        if self._deck.slides[1:] and filled != self.scene:
            self._deck = self._deck.filled_in(self.scene, filled)
        super()._fill_in(filled)
