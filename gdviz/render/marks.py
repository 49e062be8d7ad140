"""Paints marks with a QPainter. Points are mapped to the page first, so every target gets the same."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

import numpy as np
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QPaintEngine,
    QPainter,
    QPen,
)

from gdviz.arrays import Floats
from gdviz.figures.contours import regions_above
from gdviz.figures.geometry import clipped, inside, length, simplified
from gdviz.figures.marks import Arrows, Box, Dots, Figure, Image, Lines, Mark, Mesh, Polygon, Shading, Shape, Text
from gdviz.figures.theme import faded
from gdviz.problems.problem import Limits
from gdviz.render.buffers import as_complex, as_path, as_polygon, as_segments, draw_segments
from gdviz.render.hairlines import Hairlines
from gdviz.render.quads import paint_quads
from gdviz.render.text import paint_text, stamp_text, text_width

MeshPainter = Callable[[Floats, Floats, Box, float, bool], QImage | None]
"""(page points with depth, colours, area, pixels per unit, whether it is a draft) to a picture of the area."""

_SHADE_STEP = 0.014
_MANY_POINTS = 200
_UNSEEN = 0.04
_UNSEEN_IN_A_VEIL = 0.5
CASING = 1.1
_RUN_LENGTH = 24
_FEW_DOTS = 8
_STREAKY = 5.0
"""In a line of more pixels, hairlines side by side can be told apart."""
_LOST_IN_A_CROWD = 0.15
_SHORT_PATH = 600.0
_SHAFT_TAIL, _SHAFT_HEAD = np.array([1, 0, np.nan]), np.array([0, 0.8, np.nan])
_BARBS = np.array([0, 1 - 0.42j, 1 + 0.42j, 0, np.nan])
"""An arrow's points from its tip, as multiples of its whole length or its head's. NaN lifts the pen."""


def _regular(corners: int, turn: float, radius: float, inner: float = 0) -> Floats:
    angles = turn + np.arange(2 * corners if inner else corners) * np.pi / corners * (1 if inner else 2)
    radii = np.resize([radius, inner or radius], len(angles))
    return np.column_stack([radii * np.sin(angles), -radii * np.cos(angles)])


_SHAPES: dict[Shape, Floats] = {
    "square": _regular(4, np.pi / 4, 0.63),
    "triangle": _regular(3, 0, 0.7),
    "down": _regular(3, np.pi, 0.7),
    "diamond": _regular(4, 0, 0.68),
    "cross": _regular(4, np.pi / 4, 0.8, 0.22),
    "plus": _regular(4, 0, 0.8, 0.22),
    "star": _regular(5, 0, 0.8, 0.33),
}


@lru_cache(maxsize=256)
def make_pen(colour: str, width: float, dash: tuple[float, ...] = (), is_round: bool = True) -> QPen:
    """Shared, so it must not be changed."""
    pen = QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
    if not is_round:
        pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
    if dash or not is_round:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if dash:
        pen.setDashPattern(dash)
    return pen


class MarkPainter:
    """With `quick`, long lines and meshes trade a little polish for the frame rate."""

    type_size: float | None = None
    """The size of all ordinary words, on a page that has a font size."""

    def __init__(self, painter: QPainter, quick: bool, vector: bool = False, meshes: MeshPainter | None = None) -> None:
        self.painter, self.quick, self.vector, self.meshes = painter, quick, vector, meshes
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        self.is_hurried = False
        """The ground changes with every frame."""
        self._labels: list[QRectF] = []
        self.pixels_per_unit = painter.deviceTransform().m11()

    def paint(self, figure: Figure, marks: tuple[Mark, ...]) -> None:
        area, painter = figure.area, self.painter
        reach = ((area.left - 20, area.right + 20), (area.top - 20, area.bottom + 20))
        painter.save()
        painter.setClipRect(QRectF(*area), Qt.ClipOperation.IntersectClip)
        if self.vector and painter.paintEngine().type() == QPaintEngine.Type.Pdf:
            marks = tuple(each for mark in marks for each in (isinstance(mark, Lines) and mark.opaque) or (mark,))
        placed = _placed(figure, marks, reach)
        cased: dict[Mark, Hairlines | None] = {}
        for index, mark in enumerate(marks):
            match mark:
                case Lines():
                    if mark.casing and mark not in cased:
                        cased = self._casings(marks[index:], placed)
                    self.lines(placed[mark], mark, cased.get(mark))
                case Dots():
                    self.dots(placed[mark], mark)
                case Polygon():
                    self.polygon(figure.to_page(mark.points), mark.colour)
                case Arrows():
                    tails, heads = figure.to_page(np.array([mark.tails, mark.heads]))
                    kept = inside(tails, reach) & (np.abs(heads) < 1e5).all(axis=1)
                    self.arrows(tails[kept], heads[kept], mark)
                case Text():
                    for x, y in placed[mark].tolist():
                        self.text(replace(mark, at=(x, y)), area)
                case Image():
                    self.image(figure.to_page(np.array(mark.extent).T), mark)
                case Shading():
                    self.shading(figure.to_page(np.array(mark.extent).T), mark.light)
                case Mesh():
                    points = np.dstack([figure.to_page(mark.points[..., :2]), mark.points[..., 2]])
                    self.mesh(points, mark, area)
        painter.restore()

    def _casings(self, marks: tuple[Mark, ...], placed: dict[Mark, Floats]) -> dict[Mark, Hairlines | None]:
        """Paints those of the lines with which `marks` begins."""
        cased: dict[Mark, Hairlines | None] = {}
        for mark in takewhile(lambda each: isinstance(each, Lines) and each.casing, marks):
            assert isinstance(mark, Lines)
            cased[mark] = hairlines = self._as_hairlines(points := placed[mark])
            if hairlines and not mark.dash:
                hairlines.draw_edges(self.painter, mark.casing, mark.width, CASING)
            else:
                self.lines(points, Lines(points, mark.casing, mark.width + 2 * CASING), hairlines)
        return cased

    def _as_hairlines(self, points: Floats) -> Hairlines | None:
        is_long = self.quick and len(points) > 4 and (len(points) > _RUN_LENGTH or length(points) > _SHORT_PATH)
        return Hairlines(points, self.pixels_per_unit) if is_long else None

    def lines(self, points: Floats, mark: Lines, hairlines: Hairlines | None = None) -> None:
        painter, pixels = self.painter, mark.width * self.pixels_per_unit
        if len(points) < 2:
            return
        points = points if self.quick else self._lean(points)
        # Round corners cost much and cannot be seen on a thin line, and round ends would overlap.
        is_round = mark.width >= 1.5
        is_hairline = pixels <= 1 and not (self.vector or mark.dash)
        if is_hairline or (mark.builds_up and not (self.quick and pixels <= 2.5)):
            painter.setPen(make_pen(mark.colour, mark.width, is_round=False))
            # In the thick of a crowd no single line shows, and smoothing would take most of the time.
            if is_rough := self.quick and mark.builds_up and QColor(mark.colour).alphaF() < _LOST_IN_A_CROWD:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            draw_segments(painter, as_segments(points))
            if is_rough:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        elif self.vector or pixels <= 1 or len(points) < 5:
            painter.strokePath(as_path(points), make_pen(mark.colour, mark.width, mark.dash, is_round))
        elif pixels > _STREAKY and not (mark.casing or hairlines or mark.dash) and _is_in_short_pieces(points):
            pen = make_pen(mark.colour, mark.width, is_round=False)
            for piece in np.split(points, np.flatnonzero(np.isnan(points[:, 0])) + 1):
                painter.strokePath(as_path(piece), pen)
        elif hairlines := hairlines or self._as_hairlines(points):
            hairlines.draw(painter, mark.colour, mark.width, mark.dash)
        else:
            pen = make_pen(mark.colour, mark.width, mark.dash, is_round)
            # One wide antialiased stroke takes quadratic time on a zigzag; short runs do not.
            run = len(points) if mark.dash else _RUN_LENGTH * (1 if is_round else 8)
            for first in range(0, len(points) - 1, run):
                painter.strokePath(as_path(points[first : first + run + 1]), pen)

    def _lean(self, points: Floats) -> Floats:
        """Without points and digits that make no visible difference."""
        points = simplified(points, _UNSEEN) if len(points) > _MANY_POINTS else points
        return points.round(2) if self.vector else points

    def polygon(self, points: Floats, colour: str) -> None:
        points = self._lean(points) if self.vector else points
        if len(points) > 2:
            # Bands meet edge to edge, where antialiasing would let the paper show through.
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(points) < 100)
            self.painter.fillPath(as_path(np.clip(points, -1e5, 1e5)), QColor(colour))
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def dots(self, points: Floats, mark: Dots) -> None:
        painter = self.painter
        if not len(points):
            return
        if self.quick and len(points) > _FEW_DOTS:
            self._stamps(points, mark)
            return
        if mark.shape == "circle" and not mark.outline and not self.vector:
            painter.setPen(make_pen(mark.colour, mark.size))
            painter.drawPoints(as_polygon(points))
            return
        painter.setPen(make_pen(mark.outline, 1.5) if mark.outline else Qt.PenStyle.NoPen)
        painter.setBrush(QColor(mark.colour))
        for x, y in points.tolist():
            if mark.shape == "circle":
                painter.drawEllipse(QPointF(x, y), mark.size / 2, mark.size / 2)
            else:
                painter.drawPolygon(as_polygon(_SHAPES[mark.shape] * mark.size + (x, y)))

    def _stamps(self, points: Floats, mark: Dots) -> None:
        """Copies of one small image at whole pixels, which is ten times faster than drawing each dot."""
        stamp = _stamp(mark.colour, mark.size, mark.shape, mark.outline, self.pixels_per_unit)
        base = self.painter.transform()
        self.painter.scale(1 / self.pixels_per_unit, 1 / self.pixels_per_unit)
        draw = self.painter.drawImage
        for x, y in np.rint(points * self.pixels_per_unit - stamp.width() / 2).astype(int).tolist():
            draw(QPoint(x, y), stamp)
        self.painter.setTransform(base)

    def arrows(self, tails: Floats, heads: Floats, mark: Arrows) -> None:
        tips, along = as_complex(heads), as_complex(tails - heads)
        kept = (abs(along) > 0.5).nonzero()[0]
        tips, along = tips[kept, None], along[kept, None]
        back = along * np.minimum((2.5 + 3.2 * mark.width) / abs(along), 0.7)
        shafts = (tips + along * _SHAFT_TAIL + back * _SHAFT_HEAD).view(float).reshape(-1, 2)
        self.lines(shafts, Lines(shafts, mark.colour, mark.width))
        self.painter.fillPath(as_path((tips + back * _BARBS).view(float).reshape(-1, 2)), QColor(mark.colour))

    def text(self, mark: Text, keep_within: Box | None = None) -> None:
        painter, (x, y) = self.painter, mark.at
        width, height = text_width(mark.text, mark.size, mark.face), 1.2 * mark.size
        left, top = mark.offset[0] - mark.anchor[0] * width, mark.offset[1] - mark.anchor[1] * height
        if keep_within and keep_within.contains((x, y)) and not mark.angle:
            left = max(keep_within.left + 2, min(x + left, keep_within.right - width - 2)) - x
            top = max(keep_within.top + 1, min(y + top, keep_within.bottom - height - 1)) - y
        if keep_within and mark.backing:
            top = self._clear_of_labels(QRectF(x + left, y + top, width, height), keep_within).top() - y
        base = painter.transform()
        painter.translate(x, y)
        painter.rotate(-mark.angle)
        if mark.backing:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(mark.backing))
            painter.drawRoundedRect(QRectF(left - 3, top, width + 6, height), 3, 3)
        painter.translate(left, top + 0.95 * mark.size)
        if self.quick and mark.halo:
            stamp_text(painter, mark, self.pixels_per_unit)
        else:
            paint_text(painter, mark, as_outline=not (self.quick or self.vector))
        painter.setTransform(base)

    def _clear_of_labels(self, wanted: QRectF, area: Box) -> QRectF:
        """Arrows that point the same way would otherwise have their labels on top of each other."""
        places = (wanted.translated(0, rows * wanted.height()) for rows in (0, 1, -1, 2, -2))
        free = (each for each in places if QRectF(*area).contains(each) and not any(map(each.intersects, self._labels)))
        place = next(free, wanted)
        # With the margins of two backings.
        self._labels.append(place.adjusted(-6, 0, 6, 0))
        return place

    def image(self, corners: Floats, mark: Image) -> None:
        (left, bottom), (right, top) = corners
        if not np.abs(corners).max() < 1e6:
            return
        pixels = np.ascontiguousarray(mark.pixels[::-1])
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBA8888)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, mark.is_smooth)
        self.painter.drawImage(QRectF(left, top, right - left, bottom - top), image.copy() if self.vector else image)

    def shading(self, corners: Floats, light: Floats) -> None:
        (left, bottom), (right, top) = corners.tolist()
        if not np.abs(corners).max() < 1e6:
            return
        if self.vector:
            # As veils that lie one on another, so that the file holds no bitmap.
            for sign, colour in ((1, "#ffffff"), (-1, "#000000")):
                levels = np.arange(_SHADE_STEP / 2, (sign * light).max(), _SHADE_STEP)
                for veil in regions_above(((left, right), (bottom, top)), sign * light, levels):
                    self.polygon(simplified(veil, _UNSEEN_IN_A_VEIL), faded(colour, _SHADE_STEP))
            return
        opacity = np.round(255 * np.abs(light[::-1])).astype(np.uint32)
        pixels = np.ascontiguousarray(opacity * np.where(light[::-1] > 0, np.uint32(0x01010101), np.uint32(0x01000000)))
        image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_ARGB32_Premultiplied)
        self.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.painter.drawImage(QRectF(left, top, right - left, bottom - top), image)

    def mesh(self, points: Floats, mark: Mesh, area: Box) -> None:
        painter = self.painter
        # Drawn larger and scaled down, which smooths the silhouette.
        scale = self.pixels_per_unit * (1 if mark.is_draft or self.pixels_per_unit >= 2 else 2)
        if self.meshes and (picture := self.meshes(points, mark.colours, area, scale, mark.is_draft)):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(*area), picture)
        else:
            paint_quads(painter, points, mark.colours, self.vector, self.is_hurried or mark.is_draft)


def _is_in_short_pieces(points: Floats) -> bool:
    """Such as a network's edges, which are quick to stroke one by one."""
    gaps = np.flatnonzero(np.isnan(points[:, 0]))
    return 0 < len(gaps) < _MANY_POINTS and np.diff(gaps, prepend=-1, append=len(points)).max() <= 2 * _RUN_LENGTH


def _placed(figure: Figure, marks: tuple[Mark, ...], reach: Limits) -> dict[Mark, Floats]:
    """What is within reach of the lines, dots and texts, on the page. All at once, since most marks are small."""
    drawn = [mark for mark in marks if isinstance(mark, Lines | Dots | Text)]
    given = [np.array([mark.at]) if isinstance(mark, Text) else mark.points for mark in drawn]
    points = figure.to_page(np.concatenate([np.empty((0, 2)), *given]))
    is_within, is_gap = inside(points, reach), np.isnan(points[:, 0])
    strays, gaps = (~(is_within | is_gap)).nonzero()[0].tolist(), is_gap.nonzero()[0].tolist()
    placed: dict[Mark, Floats] = {}
    end = 0
    for mark, own in zip(drawn, given, strict=True):
        first, end = end, end + len(own)
        placed[mark], has_strays = points[first:end], bisect_left(strays, first) < bisect_left(strays, end)
        if isinstance(mark, Lines):
            placed[mark] = clipped(placed[mark], reach) if has_strays else placed[mark]
        elif has_strays or bisect_left(gaps, first) < bisect_left(gaps, end):
            placed[mark] = placed[mark][is_within[first:end]]
    return placed


@lru_cache(maxsize=128)
def _stamp(colour: str, size: float, shape: Shape, outline: str, scale: float) -> QImage:
    side = math.ceil((1.6 * size + (2 if outline else 0)) * scale)
    image, centre = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied), np.full((1, 2), side / 2 / scale)
    image.fill(0)
    with QPainter(image) as painter:
        painter.scale(scale, scale)
        MarkPainter(painter, quick=False).dots(centre, Dots(centre, colour, size, shape, outline))
    return image
