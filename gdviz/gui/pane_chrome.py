"""What surrounds a plot: its rounded edge, and the controls that float on it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath
from PySide6.QtWidgets import QWidget

from gdviz.gui.look import GAP, RADIUS, WIDE, chrome
from gdviz.gui.widgets import Button, Combo, ElidedLabel, row, toned
from gdviz.render.canvas import Canvas

CONTROLS_HEIGHT = 30
"""A view that does not fill its pane begins below this."""


class RoundedCanvas(Canvas):
    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        whole, corners = QRectF(self.viewport().rect()), QPainterPath()
        corners.addRect(whole)
        corners.addRoundedRect(whole, RADIUS, RADIUS)
        painter.save()
        painter.resetTransform()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(corners, QColor(chrome().ground))
        painter.setPen(QColor(chrome().edge))
        painter.drawRoundedRect(whole.adjusted(0.5, 0.5, -0.5, -0.5), RADIUS, RADIUS)
        painter.restore()


class PaneControls:
    """Apart from one another, so that the plot between them takes the mouse."""

    def __init__(self, pane: QWidget, chooser: Combo, *buttons: Button) -> None:
        self._pane, self._chooser, self._is_shown = pane, chooser, True
        font = chooser.font()
        font.setBold(True)
        chooser.setParent(pane)
        chooser.setFont(font)
        chooser.view().setFont(pane.font())
        self.readout = toned(ElidedLabel(), "card")
        self.readout.setParent(pane)
        self.readout.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.readout.hide()
        self._tools = toned(QWidget(pane), "card")
        self._tools.setLayout(row(*buttons, margin=1, spacing=0))

    def set_shown(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._chooser.setVisible(is_shown)
        self._tools.setVisible(is_shown)

    def tell(self, text: str) -> None:
        self.readout.setText(text)
        self.readout.setVisible(bool(text) and self._is_shown)
        if text:
            self.arrange()

    def arrange(self) -> None:
        height, tools = self._chooser.sizeHint().height(), self._tools.sizeHint().width()
        right = self._pane.width() - GAP - tools
        self._tools.setGeometry(right, GAP, tools, height)
        self._chooser.setGeometry(GAP, GAP, min(self._chooser.snug_width(), right - 2 * GAP), height)
        left = self._chooser.geometry().right() + GAP
        wanted = self.readout.fontMetrics().horizontalAdvance(self.readout.text()) + WIDE
        if wanted <= right - left - GAP:
            self.readout.setGeometry(left, GAP, wanted, height)
        else:
            self.readout.setGeometry(GAP, GAP + height + GAP, min(wanted, self._pane.width() - 2 * GAP), height)
