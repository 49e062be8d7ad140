"""A map's ground as an image with a margin, which a pan shifts in place of painting it again."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from gdviz.figures.marks import Box, Figure, Mesh
from gdviz.figures.theme import Theme
from gdviz.render.marks import MarkPainter

_MARGIN = 0.15


def _is_shifted(before: Figure, now: Figure) -> bool:
    spans = zip(before.window, now.window, strict=True)
    is_alike = before.area == now.area and before.ground == now.ground
    return is_alike and all(math.isclose(old[1] - old[0], new[1] - new[0], rel_tol=1e-5) for old, new in spans)


def is_pan(before: Sequence[Figure], now: Sequence[Figure]) -> bool:
    """Whether only the windows of flat maps have moved."""
    return len(before) == len(now) and all(
        old.window != new.window
        and _is_shifted(old, new)
        and new.ticks_inside
        and not any(isinstance(mark, Mesh) for mark in new.ground)
        for old, new in zip(before, now, strict=True)
    )


class PannedGround:
    def __init__(self, figure: Figure, theme: Theme, scale: float) -> None:
        area, self._figure, self._scale = figure.area, figure, scale
        # On whole pixels, where a copy stays sharp.
        left, top, right, bottom = (
            round(scale * (edge + side * _MARGIN * max(area[2:]))) / scale
            for edge, side in ((area.left, -1), (area.top, -1), (area.right, 1), (area.bottom, 1))
        )
        self._box = box = Box(left, top, right - left, bottom - top)
        (x0, y0), (x1, y1) = figure.to_data((left, bottom)), figure.to_data((right, top))
        self._image = QImage(round(scale * box.width), round(scale * box.height), QImage.Format.Format_RGB32)
        self._image.fill(QColor(theme.paper))
        with QPainter(self._image) as painter:
            painter.scale(scale, scale)
            painter.translate(-left, -top)
            MarkPainter(painter, quick=True).paint(
                replace(figure, area=box, window=((x0, x1), (y0, y1))), figure.ground
            )

    def _place(self, figure: Figure) -> QRectF:
        corner = self._figure.area[:2]
        shift = figure.to_page(self._figure.to_data(corner)) - corner
        return QRectF(*self._box).translated(*(np.round(shift * self._scale) / self._scale).tolist())

    def covers(self, figure: Figure) -> bool:
        return _is_shifted(self._figure, figure) and self._place(figure).contains(QRectF(*figure.area))

    def paint(self, painter: QPainter, figure: Figure) -> None:
        painter.save()
        painter.setClipRect(QRectF(*figure.area))
        painter.drawImage(self._place(figure), self._image)
        painter.restore()
