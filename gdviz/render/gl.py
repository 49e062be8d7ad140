"""The mesh on screen, drawn by OpenGL. The view stays hidden and gives an image, which the painter
keeps: playback then costs no GL at all, and a machine without GL never gets a black window."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from threading import Event, Thread
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QSizeF
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QMatrix4x4,
    QOffscreenSurface,
    QOpenGLContext,
    QResizeEvent,
    QSurfaceFormat,
)
from PySide6.QtWidgets import QApplication

from gdviz.arrays import Floats
from gdviz.figures.marks import Box
from gdviz.render.buffers import as_array

_DEPTH = 3.0
_TRIANGLES_AT_ONCE = 9000
_IS_STARTED = Event()


@cache
def _start_importing() -> None:
    def load() -> None:
        with suppress(Exception):
            import_module("OpenGL.GL")

    if _may_have_opengl():
        Thread(target=load).start()


def _may_have_opengl() -> bool:
    # Under `offscreen` a context can be made, and drawing in it then crashes.
    return QGuiApplication.platformName() not in ("offscreen", "minimal") and not os.environ.get("GDVIZ_NO_OPENGL")


@cache
def has_opengl() -> bool:
    if not _may_have_opengl():
        return False
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    if not (context.create() and context.makeCurrent(surface)):
        return False
    context.doneCurrent()
    return (context.format().majorVersion(), context.format().minorVersion()) >= (2, 1)


@lru_cache(maxsize=2)
def _triangles(rows: int, columns: int) -> NDArray[np.uint32]:
    first = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    return np.asarray(first + np.array([0, 1, columns + 1, 0, columns + 1, columns]), dtype=np.uint32).reshape(-1, 3)


@cache
def _hidden_view() -> tuple[Any, Any]:
    """One for the whole process, since pyqtgraph keeps its shaders in the first context that it meets."""
    from pyqtgraph import opengl

    class MeshInParts(opengl.GLMeshItem):  # type: ignore[misc]
        """Software OpenGL would otherwise hold every triangle at once, in 30 MB."""

        parts: Sequence[dict[str, Any]] = ()

        def paint(self) -> None:
            for part in self.parts:
                self.setMeshData(**part)
                super().paint()
                QOpenGLContext.currentContext().functions().glFinish()

    view, item = opengl.GLViewWidget(), MeshInParts(computeNormals=False, smooth=True, glOptions="opaque")
    surface = QSurfaceFormat()
    surface.setAlphaBufferSize(8)
    view.setFormat(surface)
    # The vertices arrive already projected.
    view.projectionMatrix = view.viewMatrix = lambda *_: QMatrix4x4()
    view.setBackgroundColor((0, 0, 0, 0))
    view.addItem(item)
    return view, item


def render_mesh(points: Floats, colours: Floats, area: Box, pixels_per_unit: float, is_draft: bool) -> QImage | None:
    """A MeshPainter, for the main thread. Where OpenGL fails it gives nothing, and polygons stand in."""
    # So they do for the first draft, which would otherwise keep the window waiting while OpenGL loads.
    if is_draft and not _IS_STARTED.is_set():
        _start_importing()
        return None
    _IS_STARTED.set()
    centre, half = (
        (area.left + area.width / 2, area.top + area.height / 2, 0),
        (area.width / 2, -area.height / 2, _DEPTH),
    )
    vertices = ((points - centre) / half).reshape(-1, 3)
    faces = _triangles(*points.shape[:2])
    if not np.isfinite(vertices).all():
        faces = faces[np.isfinite(vertices.sum(axis=1)[faces].sum(axis=1))]
    if not len(faces) or not has_opengl():
        return None
    # Drivers fail in ways of their own, and the surface can do without them.
    with suppress(Exception):
        image = _draw(vertices, faces, colours, QSizeF(area.width, area.height) * pixels_per_unit)
        if not _is_blank(image):
            return image
    return None


def _draw(vertices: Floats, faces: NDArray[np.uint32], colours: Floats, pixels: QSizeF) -> QImage:
    view, item = _hidden_view()
    rgba = np.ones((len(vertices), 4), np.float32)
    rgba[:, :3] = colours.reshape(-1, 3)
    places, item.parts = np.nan_to_num(vertices).astype(np.float32), []
    for part in np.array_split(faces, 1 + len(faces) // _TRIANGLES_AT_ONCE):
        first, end = part.min(), part.max() + 1
        item.parts.append({"vertexes": places[first:end], "faces": part - first, "vertexColors": rgba[first:end]})
    if (size := (pixels / view.devicePixelRatioF()).toSize()) != view.size():
        view.resize(size)
        # A hidden widget is not told of its new size, and would keep its old buffer.
        QApplication.sendEvent(view, QResizeEvent(size, size))
    image: QImage = view.grabFramebuffer()
    return image


def _is_blank(image: QImage) -> bool:
    """pyqtgraph only prints an error in painting, and leaves the image clear or black."""
    if image.isNull():
        return True
    samples = as_array(image)[::8, ::8]
    return bool((samples == samples[0, 0]).all())
