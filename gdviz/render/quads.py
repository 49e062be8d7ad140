"""A mesh as depth-sorted polygons, for exports and for machines without OpenGL."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from gdviz.arrays import Floats, Mask, norms
from gdviz.render.buffers import as_polygon

_ROUGH_SIDE = 64
_QUAD_PIXELS = 8
_VECTOR_SIDE = 96
_OVERLAP = 0.45


def _quads(grid: Floats) -> Floats:
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2).reshape(-1, 4, 3)


def _on_silhouette(quads: Floats, shape: tuple[int, int]) -> Mask:
    """Whether each quad is at the rim, beside a hole, or where the sheet turns away."""
    one, other = quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1]
    sides = np.pad(np.sign(one[:, 0] * other[:, 1] - one[:, 1] * other[:, 0]).reshape(shape), 1)
    around = sides[:-2, 1:-1] + sides[2:, 1:-1] + sides[1:-1, :-2] + sides[1:-1, 2:]
    return np.asarray(around != 4 * sides[1:-1, 1:-1]).ravel()


def _overlapping(quads: Floats) -> Floats:
    """A little larger, since a vector viewer would show the seams."""
    sides = quads[:, [1, 0, 3, 2]], quads[:, [3, 2, 1, 0]]
    outward = [(quads - other) / np.maximum(norms(quads - other), 1e-9)[..., None] for other in sides]
    return np.asarray(quads + _OVERLAP * (outward[0] + outward[1]))


def paint_quads(painter: QPainter, points: Floats, colours: Floats, vector: bool, is_rough: bool) -> None:
    side = len(points) - 1
    pixels = float(np.ptp(np.nan_to_num(points[..., 0], nan=0.0))) * painter.deviceTransform().m11()
    most = _VECTOR_SIDE if vector else _ROUGH_SIDE if is_rough else max(_VECTOR_SIDE, int(pixels / _QUAD_PIXELS))
    stride = next(each for each in range(max(1, side // most), side + 1) if side % each == 0)
    stride = stride if stride <= 4 else 1
    quads, shades = (_quads(each[::stride, ::stride]) for each in (points, colours))
    depths = quads[..., 2].mean(axis=1)
    order = np.argsort(-depths)[: np.isfinite(depths).sum()]
    rgb = np.round(255 * shades.mean(axis=1)[order]).astype(int) @ (65536, 256, 1)
    # On pixels, quads meet exactly without antialiasing, and only outlines need a smooth stroke.
    is_stroked = _on_silhouette(quads, (side // stride, side // stride))[order] & (not vector)
    flat = quads[order, :, :2]
    corners = as_polygon((_overlapping(flat).round(2) if vector else flat).reshape(-1, 2))
    pen = QPen(QColor(), 1.3 / painter.deviceTransform().m11(), j=Qt.PenJoinStyle.BevelJoin)
    was_stroked = True
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for index, (packed, has_stroke) in enumerate(zip(rgb.tolist(), is_stroked.tolist(), strict=True)):
        painter.setBrush(colour := QColor(packed))
        if has_stroke:
            pen.setColor(colour)
            painter.setPen(pen)
        elif was_stroked:
            painter.setPen(Qt.PenStyle.NoPen)
        if has_stroke != was_stroked:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, was_stroked := has_stroke)
        painter.drawPolygon(QPolygonF(corners.mid(4 * index, 4)))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
