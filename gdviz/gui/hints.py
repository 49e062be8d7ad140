"""Two hints, at the first launch only: the start can be dragged, and there are lessons."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, QPoint, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from gdviz.gui.document import Document
from gdviz.gui.file_actions import settings
from gdviz.gui.look import GAP, PAD, RADIUS, WIDE, chrome
from gdviz.gui.pane import Pane
from gdviz.gui.widgets import single_shot

_LIFETIME_MILLISECONDS = 20_000
_FOLLOW_MILLISECONDS = 200
_TIP = 7


class Callout(QWidget):
    """A bubble that points at a place in the window, and lets clicks through."""

    def __init__(self, window: QWidget, text: str, target: Callable[[], QPoint | None], is_above: bool) -> None:
        super().__init__(window)
        self.text, self._target, self._is_above = text, target, is_above
        self.setAccessibleName(text)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        metrics = self.fontMetrics()
        self.resize(metrics.horizontalAdvance(text) + 2 * PAD, metrics.height() + PAD + _TIP)
        self.hide()

    def follow(self) -> None:
        target = self._target()
        self.setVisible(target is not None)
        if target is not None:
            self.move(target.x() - WIDE, target.y() - self.height() if self._is_above else target.y())
            self.raise_()

    def paintEvent(self, event: QPaintEvent) -> None:
        bubble = QRectF(0, 0 if self._is_above else _TIP, self.width(), self.height() - _TIP)
        base, point = (bubble.bottom() - 1, self.height()) if self._is_above else (bubble.top() + 1, 0)
        corners = (WIDE - _TIP, base), (WIDE + _TIP, base), (WIDE, point)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(chrome().accent))
            painter.drawRoundedRect(bubble, RADIUS, RADIUS)
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
            painter.setPen(QColor(chrome().on_accent))
            painter.drawText(bubble, Qt.AlignmentFlag.AlignCenter, self.text)


class Hints(QObject):
    """They go at the first edit, or after a while."""

    def __init__(self, window: QWidget, document: Document, pane: Pane, lessons: QWidget) -> None:
        super().__init__(window)
        self._window, self._document, self._pane, self._lessons = window, document, pane, lessons
        self.callouts = [
            Callout(window, "Drag the start", self._start, is_above=True),
            Callout(window, "New here? Try a lesson", self._below_lessons, is_above=False),
        ]
        self._timer = QTimer(self, interval=_FOLLOW_MILLISECONDS)
        self._timer.timeout.connect(self._follow)
        self._timer.start()
        single_shot(self, _LIFETIME_MILLISECONDS, self._dismiss).start()

    def _start(self) -> QPoint | None:
        pane, start = self._pane, self._document.scene.start
        if not (pane.page and pane.isVisible() and start and len(start) == 2):
            return None
        x, y = pane.page.figures[0].to_page(np.array(start)) * pane.zoom
        return pane.mapTo(self._window, QPoint(round(x), round(y) - PAD)) if 0 < y < pane.height() else None

    def _below_lessons(self) -> QPoint | None:
        button = self._lessons
        return button.mapTo(self._window, QPoint(button.width() // 2, button.height() + GAP // 2))

    def _follow(self) -> None:
        if self._document.history.done or not self._lessons.isVisible():
            self._dismiss()
        else:
            for callout in self.callouts:
                callout.follow()

    def _dismiss(self) -> None:
        self._timer.stop()
        for callout in self.callouts:
            callout.hide()


def is_first_launch() -> bool:
    """True only once."""
    is_first = not settings().contains("hinted")
    settings().setValue("hinted", True)
    return is_first
