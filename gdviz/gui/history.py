"""Undo and redo, as lists of scenes."""

import time
from collections.abc import Hashable

from gdviz.scene.scene import Scene

_DEPTH = 500
_PAUSE_SECONDS = 1.5


class History:
    """Edits of one gesture make one entry. A gesture named by a string, such as typing, ends at a
    pause. Any other, such as a drag's token, lasts until an edit comes with a different one."""

    def __init__(self) -> None:
        self.undone: list[Scene] = []
        self.done: list[Scene] = []
        self._gesture: Hashable = None
        self._when = 0.0

    def continues(self, gesture: Hashable) -> bool:
        has_paused = isinstance(gesture, str) and time.monotonic() - self._when > _PAUSE_SECONDS
        return gesture is not None and gesture == self._gesture and not has_paused

    def record(self, before: Scene, gesture: Hashable) -> None:
        if not self.continues(gesture):
            self.done = [*self.done[-_DEPTH:], before]
        self.undone, self._gesture, self._when = [], gesture, time.monotonic()

    def undo(self, present: Scene) -> Scene:
        return self._move(present, self.done, self.undone)

    def redo(self, present: Scene) -> Scene:
        return self._move(present, self.undone, self.done)

    def _move(self, present: Scene, source: list[Scene], target: list[Scene]) -> Scene:
        self._gesture = None
        if not source:
            return present
        target.append(present)
        return source.pop()
