"""A page on screen, painted inside a pyqtgraph item. It reports the pointer in page units."""

import time
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent

from gdviz.figures.marks import Page, Pair
from gdviz.figures.theme import LIGHT, Theme
from gdviz.figures.view import Gesture
from gdviz.render.gl import render_mesh
from gdviz.render.painter import CachingPainter

# isort: split
from pyqtgraph import GraphicsView, GraphicsWidget

_DRAG_DISTANCE = 4
_ZOOM_PER_NOTCH = 1.2
_REST = 2.0


def _copy(painter: QPainter, image: QImage) -> None:
    """Rectangle by rectangle, where Qt copies pixels. Under a clip with holes it would blend them."""
    from_device, clip = painter.deviceTransform().inverted()[0], painter.paintEngine().systemClip()
    if clip.isEmpty():
        painter.drawImage(0, 0, image)
    for part in clip:  # type: ignore[attr-defined]
        painter.setClipRect(from_device.mapRect(QRectF(part)))
        painter.drawImage(0, 0, image)


class _PageItem(GraphicsWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.page: Page | None = None
        self.theme, self.zoom = LIGHT, 1.0
        self.pages = CachingPainter(render_mesh)

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.save()
        if self.page is None or self.page.size != (self.width() / self.zoom, self.height() / self.zoom):
            painter.fillRect(QRectF(0, 0, self.width() + 1, self.height() + 1), QColor(self.theme.paper))
        if self.page:
            # Controls cut holes in the widget's clip, under which Qt draws lines at less than half its speed.
            ratio = painter.deviceTransform().m11()
            painter.scale(1 / ratio, 1 / ratio)
            _copy(painter, self.pages.image(self.page, self.theme, ratio * self.zoom))
        painter.restore()


class Canvas(GraphicsView):  # type: ignore[misc]
    """`compose` is asked for a page just before each paint that follows `invalidate` or a resize."""

    pressed = Signal(object)
    gestured = Signal(object)
    hovered = Signal(object)

    def __init__(self, compose: Callable[[Pair], Page | None]) -> None:
        super().__init__(background=None)
        self.item = _PageItem()
        self.setCentralItem(self.item)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAcceptDrops(False)
        # The page covers it all, so nothing need be painted beneath.
        self.setCacheMode(GraphicsView.CacheModeFlag.CacheNone)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 110)
        self._compose = compose
        self._composed_at: Pair | None = None
        self._pressed_at: Pair | None = None
        self._is_dragging = False
        self._rested_at = 0.0

    def invalidate(self, theme: Theme, zoom: float) -> None:
        self.item.theme, self.item.zoom, self._composed_at = theme, zoom, None
        self.viewport().update()

    @property
    def is_stale(self) -> bool:
        return self._composed_at is None

    @property
    def is_held(self) -> bool:
        return self._pressed_at is not None

    @property
    def is_resting(self) -> bool:
        """Another page so soon would give this canvas over a third of the time."""
        return time.perf_counter() < self._rested_at

    def paintEvent(self, event: QPaintEvent) -> None:
        size, began = (self.item.width() / self.item.zoom, self.item.height() / self.item.zoom), time.perf_counter()
        if is_new := size != self._composed_at:
            self._composed_at = size
            self.item.page = self._compose(size) or self.item.page
        super().paintEvent(event)
        if is_new:
            self._rested_at = began + (1 + _REST) * (time.perf_counter() - began)

    def _place(self, position: QPointF) -> Pair:
        return position.x() / self.item.zoom, position.y() / self.item.zoom

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at, self._is_dragging = self._place(event.position()), False
            self.pressed.emit(self._pressed_at)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = self._place(event.position())
        if self._pressed_at is None:
            self.hovered.emit(at)
            return
        self._is_dragging |= abs(at[0] - self._pressed_at[0]) + abs(at[1] - self._pressed_at[1]) >= _DRAG_DISTANCE
        if self._is_dragging:
            self.gestured.emit(Gesture("drag", at, self._pressed_at))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed_at, self._pressed_at = self._pressed_at, None
        if pressed_at and not self._is_dragging:
            self.gestured.emit(Gesture("click", pressed_at, pressed_at))

    def wheelEvent(self, event: QWheelEvent) -> None:
        at = self._place(event.position())
        self.pressed.emit(at)
        self.gestured.emit(Gesture("wheel", at, at, _ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120)))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()
