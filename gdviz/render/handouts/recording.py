"""Writes down what the one painter draws, as commands that a browser's canvas repeats."""

import hashlib
import math
from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from gdviz.arrays import Floats
from gdviz.figures.geometry import simplified
from gdviz.figures.marks import Box, Dots, Figure, Image, Lines, Mark, Mesh, Page, Polygon, Shading, Text
from gdviz.figures.theme import Theme
from gdviz.render.axes import paint_grid_lines, paint_notes
from gdviz.render.buffers import elements_of, serial_form
from gdviz.render.handouts.pool import Pool, image_address
from gdviz.render.marks import CASING, MarkPainter
from gdviz.render.painter import paint_frame, paint_legend
from gdviz.render.text import HALO

_MANY_POINTS = 400
_UNSEEN = 0.08
_HEAVY_GROUND = 6_000
_SMOOTH_QUALITY = 70


def css_colour(colour: str | QColor) -> str:
    name = colour if isinstance(colour, str) else colour.name(QColor.NameFormat.HexArgb)
    return f"#{name[-6:]}{name[1:-6].replace('ff', '')}"


def outline_of(path: QPainterPath) -> str:
    """As SVG writes a path."""
    return _outline(serial_form(path))


@lru_cache(maxsize=256)
def _outline(serial: bytes) -> str:
    return "".join(f"{'MLC '[kind]}{round(x, 2):g} {round(y, 2):g}" for kind, x, y in elements_of(serial))


class _Pencil(QPainter):
    """It keeps a painter's state, and notes what it is asked to draw."""

    def __init__(self, pool: Pool) -> None:
        self._nowhere = QImage(1, 1, QImage.Format.Format_RGB32)
        super().__init__(self._nowhere)
        self.pool, self.commands = pool, list[int]()
        self.halo: str | None = None

    def note(self, *command: object) -> None:
        self.commands.append(self.pool.add(command))

    def _placed(self, *command: object) -> None:
        now = self.transform()
        matrix = [round(each, 5) for each in (now.m11(), now.m12(), now.m21(), now.m22())]
        self.note("placed", self.pool.add(command), [*matrix, round(now.dx(), 1), round(now.dy(), 1)])

    def strokePath(self, path: QPainterPath, pen: QPen) -> None:  # type: ignore[override]
        if pen.style() != Qt.PenStyle.NoPen:
            self._placed("stroke", outline_of(path), css_colour(pen.color()), pen.widthF(), pen.dashPattern())

    def fillPath(self, path: QPainterPath, brush: QBrush | QColor) -> None:  # type: ignore[override]
        if (brush := QBrush(brush)).style() != Qt.BrushStyle.NoBrush:
            self._placed("fill", outline_of(path), css_colour(brush.color()))

    def drawPath(self, path: QPainterPath) -> None:
        self.fillPath(path, self.brush())
        self.strokePath(path, self.pen())

    def _shape(self, add: Any, *arguments: object) -> None:
        add(path := QPainterPath(), *arguments)
        path.closeSubpath()
        self.drawPath(path)

    def drawEllipse(self, *arguments: Any) -> None:
        self._shape(QPainterPath.addEllipse, *arguments)

    def drawPolygon(self, polygon: QPolygonF) -> None:  # type: ignore[override]
        self._shape(QPainterPath.addPolygon, polygon)

    def drawRect(self, box: QRectF) -> None:  # type: ignore[override]
        self._shape(QPainterPath.addRect, box)

    def drawRoundedRect(self, *arguments: Any) -> None:
        self._shape(QPainterPath.addRoundedRect, *arguments)

    def fillRect(self, box: QRectF, colour: QColor) -> None:  # type: ignore[override]
        (path := QPainterPath()).addRect(box)
        self.fillPath(path, colour)

    def drawLine(self, *ends: Any) -> None:
        line = QLineF(*ends)
        (path := QPainterPath(line.p1())).lineTo(line.p2())
        self.strokePath(path, self.pen())

    def drawText(self, at: QPointF, text: str) -> None:  # type: ignore[override]
        font = self.font()
        style = f"{'italic' if font.italic() else 'normal'} {'bold' if font.bold() else 'normal'}"
        face = f"{style} {font.pixelSize()}px {', '.join(map(repr, font.families()))}, sans-serif"
        halo = self.halo and (
            self.halo,
            round(2 * HALO / math.hypot(self.transform().m11(), self.transform().m12()), 1),
        )
        self._placed("text", text, round(at.x(), 1), face, css_colour(self.pen().color()), halo)

    def drawImage(self, box: QRectF, image: QImage) -> None:  # type: ignore[override]
        is_smooth = self.testRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self._placed("image", self.pool.image(image, _SMOOTH_QUALITY if is_smooth else None), box.getRect(), is_smooth)


class _Marks(MarkPainter):
    """Lines and dots are many, and go straight from their arrays."""

    painter: _Pencil
    stamps: dict[Hashable, list[int]]
    """The commands for one dot of each look."""
    texts: dict[Hashable, tuple[list[int], list[QRectF]]]
    """The commands for each text in each place, and the room that it takes."""

    def lines(self, points: Floats, mark: Lines, *_: Any, **__: Any) -> None:
        if len(points) > 1:
            kind, points = "segments" if mark.builds_up else "line", _thinned(points)
            self.painter.note(kind, self.painter.pool.points(points), css_colour(mark.colour), mark.width, mark.dash)

    def polygon(self, points: Floats, colour: str) -> None:
        if len(points) > 2:
            self.painter.note("polygon", self.painter.pool.points(_thinned(points)), css_colour(colour))

    def dots(self, points: Floats, mark: Dots) -> None:
        pencil = self.painter
        if not len(points):
            return
        if (look := (mark.colour, round(mark.size, 1), mark.shape, mark.outline)) not in self.stamps:
            before, pencil.commands = pencil.commands, []
            super().dots(np.zeros((1, 2)), mark)
            self.stamps[look], pencil.commands = pencil.commands, before
        pencil.note("dots", pencil.pool.points(points), self.stamps[look])

    def text(self, mark: Text, keep_within: Box | None = None) -> None:
        pencil, first = self.painter, len(self.painter.commands)
        # One with a backing gives way to those before it.
        others = tuple(each.getRect() for each in self._labels) if mark.backing else ()
        if known := self.texts.get(key := (*vars(mark).values(), keep_within, others)):
            pencil.commands += known[0]
            self._labels += known[1]
            return
        pencil.halo, count = css_colour(mark.halo) if mark.halo and "$" not in mark.text else None, len(self._labels)
        super().text(replace(mark, halo="") if pencil.halo else mark, keep_within)
        self.texts[key] = pencil.commands[first:], self._labels[count:]

    def shading(self, corners: Floats, light: Floats) -> None:
        """The haze under a crowded path would cost a picture for every step."""


def _thinned(points: Floats) -> Floats:
    return simplified(points, _UNSEEN) if len(points) > _MANY_POINTS else points


def _is_heavy(ground: tuple[Mark, ...]) -> bool:
    if any(isinstance(mark, Mesh | Shading) for mark in ground):
        return True
    points = sum(len(mark.points) for mark in ground if isinstance(mark, Polygon | Lines))
    return points > _HEAVY_GROUND and not any(isinstance(mark, Image) for mark in ground)


def _digest(figure: Figure) -> bytes:
    """Equal for grounds that look the same."""
    digest = hashlib.sha256(repr((figure.area, figure.window)).encode())
    for value in (each for mark in figure.ground for each in vars(mark).values()):
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.digest()


def _with_casings_apart(marks: tuple[Mark, ...]) -> list[tuple[Mark, Mark]]:
    """What to paint, each with the mark that it belongs to."""
    parts: list[tuple[Mark, Mark]] = []
    for is_cased, group in groupby(marks, lambda mark: isinstance(mark, Lines) and bool(mark.casing)):
        members: list[Any] = list(group)
        if is_cased:
            parts += [(Lines(each.points, each.casing, round(each.width + 2 * CASING, 2)), each) for each in members]
        parts += [(replace(each, casing="") if is_cased else each, each) for each in members]
    return parts


class Recorder:
    def __init__(self, pool: Pool, theme: Theme, owners: Mapping[str, int], made: dict[Hashable, str]) -> None:
        """`owners` has, by six digits of colour, the run whose marks have it. `made` outlasts the slide."""
        self._made = made
        self.pool, self.theme, self.owners = pool, theme, owners
        self.sharpness, self.quality = 2.0, 80
        """Of the grounds that are kept as pictures."""
        self._stamps: dict[Hashable, list[int]] = {}
        self._texts: dict[Hashable, tuple[list[int], list[QRectF]]] = {}
        self._grounds: dict[Hashable, int] = {}

    def record(self, page: Page) -> int:
        pencil = _Pencil(self.pool)
        with pencil:
            marks = _Marks(pencil, quick=False, vector=True)
            marks.stamps, marks.texts = self._stamps, self._texts
            layers = [self._ground(marks, figure) for figure in page.figures]
            pencil.commands = layers
            for figure in page.figures:
                self._paint(marks, figure, figure.marks)
                paint_notes(marks, figure, self.theme)
            paint_legend(marks, page, self.theme)
            return self.pool.add(("group", layers))

    def _ground(self, marks: _Marks, figure: Figure) -> int:
        key = figure.area, figure.window, figure.ground, figure.axes, figure.colour_bar
        if key not in self._grounds:
            marks.painter.commands = commands = list[int]()
            if figure.axes and figure.grid_lines:
                paint_grid_lines(marks, figure, figure.axes, self.theme)
            if _is_heavy(figure.ground):
                if (same := (_digest(figure), self.sharpness, self.quality)) not in self._made:
                    self._made[same] = image_address(self._picture(figure), self.quality)
                marks.painter.note("image", self.pool.add(self._made[same]), figure.area, True)
            else:
                self._paint(marks, figure, figure.ground)
            paint_frame(marks, figure, self.theme)
            self._grounds[key] = self.pool.add(("group", commands))
        return self._grounds[key]

    def _picture(self, figure: Figure) -> QImage:
        area = figure.area
        image = QImage(
            round(self.sharpness * area.width), round(self.sharpness * area.height), QImage.Format.Format_RGB32
        )
        image.fill(QColor(self.theme.paper))
        with QPainter(image) as painter:
            painter.scale(image.width() / area.width, image.height() / area.height)
            painter.translate(-area.left, -area.top)
            MarkPainter(painter, quick=False).paint(figure, figure.ground)
        return image

    def _paint(self, marks: _Marks, figure: Figure, drawn: tuple[Mark, ...]) -> None:
        def owner_of(part: tuple[Mark, Mark]) -> int | None:
            return self.owners.get(getattr(part[1], "colour", "")[-6:])

        pencil, outer = marks.painter, marks.painter.commands
        inner: list[int] = []
        for owner, parts in groupby(_with_casings_apart(drawn), owner_of):
            pencil.commands = inner if owner is None else []
            marks.paint(figure, tuple(part for part, _ in parts))
            if owner is not None:
                inner.append(self.pool.add(("run", pencil.commands, owner)))
        pencil.commands = outer
        pencil.note("clip", inner, figure.area)
