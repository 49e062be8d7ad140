"""NumPy arrays as Qt's geometry and images, without a Python loop."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QByteArray, QDataStream, QLineF
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPolygonF
from shiboken6 import Shiboken

import gdviz.render.qt  # noqa: F401 (chooses pyqtgraph's binding)
from gdviz.arrays import Floats

# isort: split
from pyqtgraph import functions

Complexes = NDArray[np.complex128]
"""Points as x + iy, on which NumPy is several times quicker than on rows of two."""

_LONG_STRETCH = 80
_ELEMENT = np.dtype([("kind", ">i4"), ("x", ">f8"), ("y", ">f8")])


def as_complex(points: Floats) -> Complexes:
    return np.ascontiguousarray(points, dtype=float).view(np.complex128)[:, 0]


def as_segments(points: Floats) -> Complexes:
    """The two ends of each piece of a polyline that has a length."""
    places = as_complex(points)
    return places.take(np.add.outer((abs(places[1:] - places[:-1]) > 0).nonzero()[0], (0, 1)))


def draw_segments(painter: QPainter, ends: Complexes) -> None:
    if ends.size:
        ends = np.ascontiguousarray(ends)
        painter.drawLines(Shiboken.wrapInstance(ends.ctypes.data, QLineF), ends.size // 2)  # type: ignore[call-overload]


def as_polygon(points: Floats) -> QPolygonF:
    polygon: QPolygonF = functions.create_qpolygonf(len(points))
    if len(points):
        functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


def as_path(points: Floats) -> QPainterPath:
    is_gap, path = np.isnan(points[:, 0] + points[:, 1]), QPainterPath()
    gaps = is_gap.nonzero()[0].tolist()
    if len(gaps) <= 2 + len(points) // _LONG_STRETCH:
        for before, end in pairwise([-1, *gaps, len(points)]):
            if end - before > 2:
                path.addPolygon(as_polygon(points[before + 1 : end]))
        return path
    # Through Qt's serial form, which costs the same however often the pen is lifted.
    goes_on = np.append(False, ~is_gap[:-1])
    kept = ~is_gap & (goes_on | np.append(~is_gap[1:], False))
    elements = np.empty(np.count_nonzero(kept), dtype=_ELEMENT)
    elements["kind"], elements["x"], elements["y"] = goes_on[kept], points[:, 0][kept], points[:, 1][kept]
    if len(elements):
        data = QByteArray(len(elements).to_bytes(4, "big") + elements.tobytes() + bytes(8))
        QDataStream(data) >> path
    return path


def serial_form(path: QPainterPath) -> bytes:
    data = QByteArray()
    QDataStream(data, QDataStream.OpenModeFlag.WriteOnly) << path
    return bytes(data.data())


def elements_of(serial: bytes) -> list[tuple[int, float, float]]:
    """Of a path's serial form: each one's QPainterPath.ElementType, and its place."""
    return list(np.frombuffer(serial, _ELEMENT, int.from_bytes(serial[:4], "big"), offset=4).tolist())


def as_array(image: QImage) -> NDArray[np.uint8]:
    """A view, valid while the image lives."""
    pixels: NDArray[np.uint8] = functions.ndarray_from_qimage(image)
    return pixels
