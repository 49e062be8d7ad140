"""Presenting: the whole screen, large type, a clicker, and edits that are only tried."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QBoxLayout, QMainWindow, QWidget

from gdviz.figures.sheet import TYPE_SIZE
from gdviz.figures.views import staged_parts
from gdviz.gui.clicker import Clicker
from gdviz.gui.document import Document
from gdviz.gui.file_actions import settings
from gdviz.gui.keys import native
from gdviz.gui.look import GAP
from gdviz.gui.lookahead import Lookahead
from gdviz.gui.pane_grid import PaneGrid
from gdviz.gui.panels.caption import Caption
from gdviz.gui.panels.stage_bar import StageBar
from gdviz.gui.panels.transport import Transport
from gdviz.gui.stage import Stage, cells_of
from gdviz.gui.widgets import Button, label, row
from gdviz.scene.results import Result
from gdviz.scene.scene import PARTS

_TEXT_PERCENTS = (2.0, 2.3, 2.6, 3.0, 3.4, 3.9, 4.5)
"""Of the screen's height."""
_USUAL_PERCENT = 3.0
_SETTING = "presenting/text"


@dataclass
class Scenery:
    """The parts of the window that presenting changes."""

    chrome: Sequence[QWidget]
    """Put away meanwhile."""
    column: QBoxLayout
    caption: Caption
    grid: PaneGrid
    transport: Transport
    lookahead: Lookahead


class Presentation:
    def __init__(self, window: QMainWindow, document: Document, scenery: Scenery) -> None:
        self._window, self._document, self._scenery = window, document, scenery
        self.is_on, self.clicker = False, Clicker(document, scenery.grid.details)
        self.bar, self.stage = StageBar(document), Stage(document, [*scenery.grid.panes, scenery.grid.details])
        self.keep = Button("", "Keep", document.keep_tried, "Keep", "Keep what you changed on this slide (K)", "link")
        self.reset = Button("", "Reset", document.reset_tried, "Reset", "Put this slide back as it was", "link")
        self.smaller = Button("format-font-size-decrease", "Smaller text ([)", lambda: self.resize_text(-1))
        self.larger = Button("format-font-size-increase", "Larger text (])", lambda: self.resize_text(1))
        self.leave = Button("fullscreen-exit", f"Leave the presentation ({native('Esc')})", self.end)
        self.number, self.tools = label(tone="muted"), QWidget()
        self.tools.setLayout(
            row(self.keep, self.reset, self.number, self.smaller, self.larger, self.leave, spacing=GAP)
        )
        for widget in (self.bar, self.stage, self.tools):
            widget.hide()
        scenery.column.addWidget(self.bar)
        scenery.column.addWidget(self.stage, 1)
        scenery.transport.layout().addWidget(self.tools)  # type: ignore[union-attr]
        self._hidden: list[QWidget] = []
        self._state_before = window.windowState()
        document.changed.connect(self._refresh)
        document.turned.connect(self._begin_slide)

    @property
    def _percent(self) -> float:
        with suppress(TypeError, ValueError):
            if (percent := float(str(settings().value(_SETTING)))) in _TEXT_PERCENTS:
                return percent
        return _USUAL_PERCENT

    def begin(self) -> None:
        window, scenery = self._window, self._scenery
        self.is_on, self._state_before = True, window.windowState()
        self._hidden = [each for each in (*scenery.chrome, scenery.grid) if not each.isHidden()]
        for widget in self._hidden:
            widget.hide()
        scenery.grid.lend()
        self.stage.borrow()
        self._dress()
        self._document.begin_trying()
        if len(self._document.deck.slides) > 1 or self._document.scene.pauses:
            self.clicker.begin_slide()
        window.setWindowState(window.windowState() | Qt.WindowState.WindowFullScreen)

    def end(self) -> None:
        self.is_on = False
        self._scenery.grid.take_back()
        self._dress()
        for widget in self._hidden:
            widget.show()
        self._document.end_trying()
        self._window.setWindowState(self._state_before)

    def resize_text(self, notches: int) -> None:
        if self.is_on:
            place = _TEXT_PERCENTS.index(self._percent) + notches
            settings().setValue(_SETTING, _TEXT_PERCENTS[max(0, min(place, len(_TEXT_PERCENTS) - 1))])
            self._dress()
            self._document.changed.emit()

    def _dress(self) -> None:
        scenery, margin = self._scenery, GAP if self.is_on else 0
        pixels = math.ceil(self._percent * self._window.screen().size().height() / 100) if self.is_on else None
        for widget in (self.bar, scenery.caption, scenery.transport, scenery.grid.details):
            widget.setStyleSheet(f"QWidget {{ font-size: {pixels}px }}" if pixels else "")
        for pane in scenery.grid.panes:
            pane.set_presenting(self.is_on, pixels / TYPE_SIZE if pixels else 1.0)
        scenery.lookahead.staging = self._pane_sizes if self.is_on else None
        scenery.caption.set_text_size(pixels)
        scenery.grid.details.set_presenting(self.is_on)
        scenery.transport.set_presenting(self.is_on)
        for own in (self.bar, self.stage, self.tools):
            own.setVisible(self.is_on)
        scenery.column.setContentsMargins(margin, margin, 0, 0)
        self._window.setFocus()

    def _pane_sizes(self, result: Result) -> list[QSize | None]:
        """As they will be on that slide, whose words may take more room or less."""
        whole = self._scenery.column.contentsRect()
        words = self._scenery.caption.room_for(result.scene, whole.width()) + self.bar.height_for(result) + GAP
        cells = cells_of(staged_parts(result), whole.size() - QSize(0, words))
        return [cells[part].size() if part in cells and not cells[part].isEmpty() else None for part in PARTS[:-1]]

    def _begin_slide(self) -> None:
        if self.is_on:
            self.clicker.begin_slide()

    def _refresh(self) -> None:
        if self.is_on:
            count = len(self._document.deck.slides)
            self.number.setText(f"\u2003{self._document.index + 1} / {count} " if count > 1 else "")
            for button in (self.keep, self.reset):
                button.setVisible(self._document.has_tried)
