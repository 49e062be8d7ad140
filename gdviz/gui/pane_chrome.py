"""What surrounds a plot: its rounded edge, and the controls that float on it."""

from functools import cache
from itertools import product

from PySide6.QtCore import QMargins, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPaintEvent, QPixmap
from PySide6.QtWidgets import QWidget

from gdviz.gui.look import GAP, RADIUS, TIGHT, WIDE, Chrome, chrome
from gdviz.gui.widgets import Button, Combo, ElidedLabel, row, toned
from gdviz.render.canvas import Canvas

CONTROLS_HEIGHT = 30
"""A view that does not fill its pane begins below this."""


_INSET = QMargins(TIGHT + 1, 2, TIGHT + 1, 2)


@cache
def _corners(colours: Chrome, pixel_ratio: float) -> QPixmap:
    """The four corners of a rounded edge, side by side around a clear middle."""
    side = 2 * RADIUS + 2
    picture, outside, whole = QPixmap(QSize(side, side) * pixel_ratio), QPainterPath(), QRectF(0, 0, side, side)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(Qt.GlobalColor.transparent)
    outside.addRect(whole)
    outside.addRoundedRect(whole, RADIUS, RADIUS)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(outside, QColor(colours.ground))
        painter.setPen(QColor(colours.edge))
        painter.drawRoundedRect(whole.adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
    return picture


class _Chip(QWidget):
    """Opaque, so that the plot's frames do not repaint its controls. The canvas draws its rounded edge."""

    def __init__(self, pane: QWidget, *controls: QWidget) -> None:
        super().__init__(pane)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setLayout(row(*controls, spacing=0))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(chrome().card))


class RoundedCanvas(Canvas):
    chips: tuple[QWidget, ...] = ()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        colours, ratio, half = chrome(), self.devicePixelRatioF(), RADIUS + 1
        width, height = self.viewport().size().toTuple()
        painter.save()
        painter.resetTransform()
        for side in ((0, 0, width, 1), (0, height - 1, width, 1), (0, 0, 1, height), (width - 1, 0, 1, height)):
            painter.fillRect(QRect(*side), QColor(colours.edge))
        for right, down in product((0, 1), repeat=2):
            part = QRectF(right * half * ratio, down * half * ratio, half * ratio, half * ratio)
            painter.drawPixmap(QPointF(right * (width - half), down * (height - half)), _corners(colours, ratio), part)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(colours.edge))
        painter.setBrush(QColor(colours.card))
        for chip in self.chips:
            if chip.isVisible():
                painter.drawRoundedRect(QRectF(chip.geometry() + _INSET).adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        painter.restore()


class PaneControls:
    """Apart from one another, so that the plot between them takes the mouse."""

    def __init__(self, pane: QWidget, canvas: RoundedCanvas, chooser: Combo, *buttons: Button) -> None:
        self._pane, self._canvas, self._chooser, self._is_shown = pane, canvas, toned(chooser, "title"), True
        font = chooser.font()
        font.setBold(True)
        chooser.setFont(font)
        self.readout = toned(ElidedLabel(), "card")
        self.readout.setParent(pane)
        self.readout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()
        self._title, self._tools = canvas.chips = _Chip(pane, chooser), _Chip(pane, *buttons)

    def set_shown(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._title.setVisible(is_shown)
        self._tools.setVisible(is_shown)

    def tell(self, text: str) -> None:
        self.readout.setText(text)
        self.readout.setVisible(bool(text) and self._is_shown)
        if text:
            self._place_readout()

    def arrange(self) -> None:
        tools = self._tools.sizeHint().grownBy(_INSET)
        right, height = self._pane.width() - GAP - tools.width(), tools.height()
        self._tools.setGeometry(QRect(right, GAP, tools.width(), height) - _INSET)
        self._title.setGeometry(QRect(GAP, GAP, min(self._chooser.snug_width(), right - 2 * GAP), height) - _INSET)
        self._canvas.viewport().update()

    def _place_readout(self) -> None:
        """Between the controls, or below them if it is too long."""
        title, tools = self._title.geometry() + _INSET, self._tools.geometry() + _INSET
        wanted = self.readout.fontMetrics().horizontalAdvance(self.readout.text()) + WIDE
        if wanted <= tools.left() - title.right() - 2 * GAP:
            self.readout.setGeometry(title.right() + GAP, GAP, wanted, title.height())
        else:
            self.readout.setGeometry(
                GAP, title.bottom() + GAP, min(wanted, self._pane.width() - 2 * GAP), title.height()
            )
