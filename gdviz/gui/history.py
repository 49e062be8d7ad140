"""Undo and redo, as lists of decks."""

import time
from collections.abc import Hashable

from gdviz.scene.deck import Deck, substance

_DEPTH = 500
_PAUSE_SECONDS = 1.5


class History:
    """Edits of one gesture make one entry. A gesture named by a string, such as typing, ends at a
    pause. Any other, such as a drag's token, lasts until an edit comes with a different one."""

    def __init__(self) -> None:
        self.undone: list[Deck] = []
        self.done: list[Deck] = []
        self._gesture: Hashable = None
        self._when = 0.0

    def continues(self, gesture: Hashable) -> bool:
        has_paused = isinstance(gesture, str) and time.monotonic() - self._when > _PAUSE_SECONDS
        return gesture is not None and gesture == self._gesture and not has_paused

    def end_gesture(self) -> None:
        self._gesture = None

    def record(self, before: Deck, gesture: Hashable) -> None:
        if not self.continues(gesture):
            self.done = [*self.done[-_DEPTH:], before]
        self.undone, self._gesture, self._when = [], gesture, time.monotonic()

    def undo(self, present: Deck) -> Deck:
        return self._move(present, self.done, self.undone)

    def redo(self, present: Deck) -> Deck:
        return self._move(present, self.undone, self.done)

    def _move(self, present: Deck, source: list[Deck], target: list[Deck]) -> Deck:
        self._gesture = None
        if not source:
            return present
        other = source.pop()
        if len(other.slides) == len(present.slides):
            changed = [
                index
                for index, pair in enumerate(zip(other.slides, present.slides, strict=True))
                if substance(pair[0]) != substance(pair[1])
            ]
            if len(changed) == 1:
                # Both ways show the slide that changes. The others stay at the steps where they were left.
                present = present.at(changed[0])
                other = present.with_scene(other.slides[changed[0]])
        target.append(present)
        return other
