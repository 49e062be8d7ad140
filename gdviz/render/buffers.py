"""NumPy arrays as Qt's geometry and images, without a Python loop."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage, QPainterPath, QPolygonF

import gdviz.render.qt  # noqa: F401 (chooses pyqtgraph's binding)
from gdviz.arrays import Floats

# isort: split
from pyqtgraph import functions


def as_polygon(points: Floats) -> QPolygonF:
    polygon: QPolygonF = functions.create_qpolygonf(len(points))
    if len(points):
        functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


def as_path(points: Floats) -> QPainterPath:
    gaps = np.flatnonzero(np.isnan(points[:, 0] + points[:, 1]))
    firsts, ends = np.append(0, gaps + 1), np.append(gaps, len(points))
    runs = ends - firsts > 1
    path, polygon = QPainterPath(), as_polygon(points)
    for first, count in zip(firsts[runs].tolist(), (ends - firsts)[runs].tolist(), strict=True):
        path.addPolygon(polygon.mid(first, count) if len(gaps) else polygon)
    return path


def as_array(image: QImage) -> NDArray[np.uint8]:
    """A view, valid while the image lives."""
    pixels: NDArray[np.uint8] = functions.ndarray_from_qimage(image)
    return pixels


def encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    # Qt reads a PNG's "quality" as less compression; this is several times faster than its default.
    image.save(buffer, "PNG", 70)  # type: ignore[call-overload]
    return bytes(buffer.data().data())
