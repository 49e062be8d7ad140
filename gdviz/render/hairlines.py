"""Wide lines as one-pixel lines side by side, which Qt draws many times faster."""

import math
from functools import lru_cache

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen

from gdviz.arrays import Floats
from gdviz.render.buffers import Complexes, as_complex, as_path, as_segments, draw_segments

_CROWD = 150


class Hairlines:
    """A polyline on the page, ready to be drawn in several widths."""

    def __init__(self, points: Floats, pixels_per_unit: float) -> None:
        self._scale = pixels_per_unit
        self._points = _without_crowding(points, pixels_per_unit) if len(points) > _CROWD else points
        self._segments = as_segments(self._points)

    def draw(self, painter: QPainter, colour: str, width: float, dash: tuple[float, ...] = ()) -> None:
        offsets = _ring(pixels := width * self._scale) / self._scale
        painter.setPen(_pen(colour, pixels / len(offsets), tuple(each * pixels for each in dash)))
        if not dash:
            draw_segments(painter, np.add.outer(offsets, self._segments))
            return
        path = as_path(self._points)
        for offset in offsets.tolist():
            painter.strokePath(path.translated(offset.real, offset.imag), painter.pen())

    def draw_edges(self, painter: QPainter, colour: str, width: float, edge: float) -> None:
        """Only what shows of a casing beside a solid line of that width."""
        count = max(1, round(1.3 * edge * self._scale))
        reaches = width / 2 + edge * (np.arange(count) + 0.45) / count
        along = self._segments[:, 1:] - self._segments[:, :1]
        across = 1j * along / abs(along)
        painter.setPen(_pen(colour, 1, ()))
        draw_segments(painter, np.multiply.outer([*reaches, *-reaches], across) + self._segments)
        # A slanting hairline is thinner, so one more goes on each side.
        slanting = (abs(across.real * across.imag) > 0.4).nonzero()[0]
        inner = np.multiply.outer((width / 2, -width / 2), across.take(slanting, 0))
        draw_segments(painter, inner + self._segments.take(slanting, 0))


@lru_cache(maxsize=64)
def _ring(pixels: float) -> Complexes:
    """Offsets on a ring as wide as the line, and its centre where the ring would leave a gap."""
    if pixels <= 1.4:
        return np.zeros(1, complex)
    radius, count = (pixels - 1) / 2 + 0.1, max(3, round(1.6 * pixels))
    ring = radius * np.exp(1j * (math.pi / 4 + 2 * math.pi * np.arange(count) / count))
    return np.append(ring, 0) if pixels > 2.5 else ring


@lru_cache(maxsize=256)
def _pen(name: str, share: float, dash: tuple[float, ...]) -> QPen:
    colour = QColor(name)
    # Translucent copies add up, to the strength of the one wide line that they stand for.
    colour.setAlphaF(1 - (1 - colour.alphaF()) ** share)
    pen = QPen(colour, 1, c=Qt.PenCapStyle.FlatCap)
    if dash:
        pen.setDashPattern(dash)
    pen.setCosmetic(True)
    return pen


def _without_crowding(points: Floats, pixels_per_unit: float) -> Floats:
    """One point for each pixel that the line enters."""
    cells = as_complex(np.floor(points * pixels_per_unit))
    moves = np.ones(len(points), bool)
    np.not_equal(cells[1:], cells[:-1], out=moves[1:])
    return points.compress(moves, axis=0)
