"""A slider in the colour of what it changes."""

import math
from collections.abc import Callable, Hashable

from PySide6.QtCore import QPointF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from PySide6.QtWidgets import QApplication, QSlider, QStyle

from gdviz.gui.look import chrome
from gdviz.gui.widgets import described

_NOTCHES = 1000
_KNOB = 6
_INSET = _KNOB + 3
_USUAL_TEXT_PIXELS = 16


class Slider(QSlider):
    """`slide` gets the share of the way along, and a gesture that makes one drag one undo."""

    def __init__(self, name: str, slide: Callable[[float, Hashable], object], tip: str = "") -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(_NOTCHES)
        self.setSingleStep(_NOTCHES // 100)
        self.setMinimumSize(QSize(4 * _INSET, 2 * _INSET + 2))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._drag: object = None
        self._mark: float | None = None
        self._colour = ""
        self.valueChanged.connect(lambda value: slide(value / self.maximum(), self._drag or f"sliding {name}"))

    def show_share(self, share: float, mark: float | None = None, colour: str = "") -> None:
        if not self._drag and math.isfinite(share):
            with QSignalBlocker(self):
                self.setValue(round(self.maximum() * min(max(share, 0), 1)))
        if (mark, colour) != (self._mark, self._colour):
            self._mark, self._colour = mark, colour
            self.update()

    @property
    def is_dragged(self) -> bool:
        return self._drag is not None

    @property
    def _zoom(self) -> float:
        """It grows with the text while presenting."""
        return max(1, min(self.fontInfo().pixelSize() / _USUAL_TEXT_PIXELS, self.height() / (2 * _INSET + 2)))

    def sizeHint(self) -> QSize:
        return super().sizeHint().expandedTo(QSize(0, self.fontMetrics().height()))

    def _jump(self, event: QMouseEvent) -> None:
        inset = round(self._zoom * _INSET)
        along = round(event.position().x()) - inset
        self.setValue(QStyle.sliderValueFromPosition(0, self.maximum(), along, self.width() - 2 * inset))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag = object()
            self._jump(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._jump(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _place(self, share: float) -> QPointF:
        return QPointF(_INSET + share * (self.width() / self._zoom - 2 * _INSET), self.height() / self._zoom / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, knob = chrome(), self._place(self.value() / self.maximum())
        colour = QColor(self._colour or colours.accent)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(self._zoom, self._zoom)
            for end, ink in ((self._place(1), QColor(colours.edge)), (knob, colour)):
                painter.setPen(QPen(ink, 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(self._place(0), end)
            painter.setPen(QPen(colour, 2))
            painter.setBrush(colour if self.hasFocus() else QColor(colours.card))
            painter.drawEllipse(knob, _KNOB, _KNOB)
            if self._mark is not None and 0 <= self._mark <= 1:
                x = self._place(self._mark).x()
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QApplication.palette().brightText())
                painter.drawPolygon(QPolygonF([QPointF(x - 4, 0), QPointF(x + 4, 0), QPointF(x, knob.y())]))
