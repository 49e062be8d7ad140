"""NumPy arrays as Qt's geometry and images, without a Python loop."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QImage, QPainterPath, QPolygonF

import gdviz.render.qt  # noqa: F401 (chooses pyqtgraph's binding)
from gdviz.arrays import Floats

# isort: split
from pyqtgraph import functions


def as_polygon(points: Floats) -> QPolygonF:
    polygon: QPolygonF = functions.create_qpolygonf(len(points))
    functions.ndarray_from_qpolygonf(polygon)[:] = points
    return polygon


def as_path(points: Floats) -> QPainterPath:
    path: QPainterPath = functions.arrayToQPath(points[:, 0], points[:, 1], connect="finite")
    return path


def as_array(image: QImage) -> NDArray[np.uint8]:
    """A view, valid while the image lives."""
    pixels: NDArray[np.uint8] = functions.ndarray_from_qimage(image)
    return pixels
