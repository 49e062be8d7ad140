"""One key goes through a slide's steps and on to the next slide, and another goes back."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from gdviz.figures.phases import phases_of
from gdviz.gui.document import Document
from gdviz.gui.panels.inspector import walk_phase
from gdviz.gui.widgets import HtmlView
from gdviz.scene.clicks import pauses_of

_PAGE = 0.85
_MARGIN = 8
"""Pixels at the end of a text that hold no words."""


class Clicker:
    def __init__(self, document: Document, details: QWidget) -> None:
        self._document, self._details = document, details

    @property
    def _pauses(self) -> Sequence[int]:
        document = self._document
        return pauses_of(document.scene, self._last_step, is_alone=len(document.deck.slides) == 1)

    @property
    def _last_step(self) -> int:
        """Until the runs have ended, as far as they may go, so that a quick click skips nothing."""
        result = self._document.result
        if result and (result.finished or self._document.fault):
            return result.last_step
        return 0 if self._document.fault else self._document.scene.steps

    @property
    def _step(self) -> int:
        place = self._document.playhead.place
        return self._last_step if place is None else min(place, self._last_step)

    def begin_slide(self) -> None:
        """A slide that was left in a walk through phases goes on from there."""
        self._rewind()
        if self._document.scene.display.phase is None:
            self._document.playhead.seek(self._pauses[0])

    def forward(self) -> None:
        document, playhead, pauses = self._document, self._document.playhead, self._pauses
        following = bisect_right(pauses, self._step)
        if playhead.goal is not None:
            playhead.seek(playhead.goal)
        elif self._walks(forward=True):
            walk_phase(document, True)
        elif self._scrolls(1):
            return
        elif following < len(pauses):
            self._rewind()
            playhead.play_to(pauses[following])
        else:
            document.go_to(document.index + 1)

    def back(self) -> None:
        document, pauses = self._document, self._pauses
        # On its way to a pause, the playhead counts as there.
        earlier = bisect_left(pauses, document.playhead.goal or self._step)
        if self._walks(forward=False):
            walk_phase(document, False)
        elif self._scrolls(-1):
            return
        elif earlier and document.scene.display.phase is None:
            document.playhead.seek(pauses[earlier - 1])
        elif document.index:
            document.go_to(document.index - 1)
            if document.scene.display.phase is None:
                document.playhead.seek(self._pauses[-1])

    def _scrolls(self, way: int) -> bool:
        """Moves on by most of a page, if words in view do not fit their panel."""
        for view in self._details.findChildren(HtmlView):
            bar = view.verticalScrollBar()
            left = bar.maximum() - bar.value() if way > 0 else bar.value()
            if view.isVisible() and left > _MARGIN:
                bar.setValue(bar.value() + way * round(_PAGE * bar.pageStep()))
                return True
        return False

    def _rewind(self) -> None:
        for view in self._details.findChildren(HtmlView):
            view.verticalScrollBar().setValue(0)

    def _walks(self, forward: bool) -> bool:
        """Whether a walk through phases has one more before the slide ends, or begins."""
        result, phase, pauses = self._document.result, self._document.scene.display.phase, self._pauses
        if phase is None or result is None or result.focus is None or not result.variables:
            return False
        if not (step := min(self._step, result.focus.trace.steps)):
            return False
        if forward:
            return step < min(pauses[-1], result.focus.trace.steps) or phase + 1 < len(phases_of(result, step))
        return phase > 0 or step > max(1, pauses[0])
