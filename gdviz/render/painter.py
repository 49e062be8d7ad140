"""The one painter of pages: axes, colour bar, notes, legend and title around the marks."""

from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import Self

import numpy as np
from PySide6.QtCore import QByteArray, QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gdviz.figures.legend import SWATCH_WIDTH
from gdviz.figures.marks import Box, Dots, Entry, Figure, Lines, Page, Text
from gdviz.figures.theme import Theme, faded
from gdviz.render.axes import paint_axes, paint_colour_bar, paint_grid_lines, paint_notes
from gdviz.render.marks import MarkPainter, MeshPainter, make_pen
from gdviz.render.panning import PannedGround, is_pan
from gdviz.render.text import elided, text_width

_ORDINARY_SIZES = (9.0, 16.0)


class PagePainter(MarkPainter):
    def with_type_size(self, size: float | None) -> Self:
        self.type_size = size
        return self

    def text(self, mark: Text, keep_within: Box | None = None) -> None:
        super().text(self.sized(mark), keep_within)

    def sized(self, mark: Text) -> Text:
        is_ordinary = _ORDINARY_SIZES[0] <= mark.size <= _ORDINARY_SIZES[1]
        return replace(mark, size=self.type_size) if self.type_size and is_ordinary else mark


def paint_page(painter: QPainter, page: Page, theme: Theme, vector: bool = False) -> None:
    """The painter is already scaled to page units."""
    marks = PagePainter(painter, quick=False, vector=vector).with_type_size(page.type_size)
    _paint_ground(marks, page, theme)
    _paint_marks(marks, page, theme)


class CachingPainter:
    """Paints frame after frame, keeping what lies under the paths as an image."""

    def __init__(self, meshes: MeshPainter | None = None, is_film: bool = False) -> None:
        """A film's ground, if it stands still, is painted as finely as a still's."""
        self._meshes, self._is_film = meshes, is_film
        self._key: Hashable = None
        self._ground = QImage()
        self._repaints = 0
        self._frame = QImage()
        self._shown: Hashable = None
        self._look: Hashable = None
        self._figures: tuple[Figure, ...] = ()
        self._panned: dict[int, PannedGround] = {}

    def image(self, page: Page, theme: Theme, scale: float) -> QImage:
        """Valid until the next is asked for."""
        if (page, theme, scale) != self._shown:
            self._shown = page, theme, scale
            if self._frame.size() != (size := QSize(round(page.size[0] * scale), round(page.size[1] * scale))):
                self._frame = QImage(size, QImage.Format.Format_RGB32)
            with QPainter(self._frame) as painter:
                painter.scale(scale, scale)
                self.paint(painter, page, theme)
        return self._frame

    def paint(self, painter: QPainter, page: Page, theme: Theme) -> None:
        marks = PagePainter(painter, quick=True).with_type_size(page.type_size)
        scale = marks.pixels_per_unit
        standing = tuple((each.area, each.window, each.ground, each.axes, each.colour_bar) for each in page.figures)
        if (key := (standing, page.size, theme, scale)) != self._key:
            is_moved = (
                not self._is_film and self._look == (page.size, theme, scale) and is_pan(self._figures, page.figures)
            )
            self._key, self._ground = key, self._painted_ground(page, theme, scale, is_moved)
            self._look, self._figures = (page.size, theme, scale), page.figures
            self._repaints += 1
        else:
            self._repaints = 0
        painter.save()
        painter.scale(1 / scale, 1 / scale)
        painter.drawImage(0, 0, self._ground)
        painter.restore()
        _paint_marks(marks, page, theme)

    def _painted_ground(self, page: Page, theme: Theme, scale: float, is_moved: bool) -> QImage:
        kind = QImage.Format.Format_ARGB32_Premultiplied if theme.transparent else QImage.Format.Format_RGB32
        image = QImage(round(page.size[0] * scale), round(page.size[1] * scale), kind)
        image.fill(QColor("#00000000" if theme.transparent else theme.paper))
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            quick = not self._is_film or self._repaints > 0
            marks = PagePainter(painter, quick, meshes=self._meshes).with_type_size(page.type_size)
            marks.is_hurried = self._repaints > 0 and not self._meshes
            if is_moved:
                self._paint_moved(marks, page, theme)
            else:
                self._panned = {}
                _paint_ground(marks, page, theme, paper=False)
        return image

    def _paint_moved(self, marks: MarkPainter, page: Page, theme: Theme) -> None:
        """In a pan each ground is painted once with a margin, and then only shifted."""
        for index, figure in enumerate(page.figures):
            ground = self._panned.get(index)
            if not (ground and ground.covers(figure)):
                ground = self._panned[index] = PannedGround(figure, theme, marks.pixels_per_unit)
            ground.paint(marks.painter, figure)
            paint_frame(marks, figure, theme)


def _paint_ground(marks: MarkPainter, page: Page, theme: Theme, paper: bool = True) -> None:
    if paper and not theme.transparent:
        marks.painter.fillRect(QRectF(-1, -1, page.size[0] + 2, page.size[1] + 2), QColor(theme.paper))
    for figure in page.figures:
        if figure.axes and figure.grid_lines:
            paint_grid_lines(marks, figure, figure.axes, theme)
        marks.paint(figure, figure.ground)
        paint_frame(marks, figure, theme)


def paint_frame(marks: MarkPainter, figure: Figure, theme: Theme) -> None:
    if figure.axes:
        paint_axes(marks, figure, figure.axes, theme)
    if figure.colour_bar:
        paint_colour_bar(marks, figure.area, figure.colour_bar, theme)


def _paint_marks(marks: MarkPainter, page: Page, theme: Theme) -> None:
    for figure in page.figures:
        marks.paint(figure, figure.marks)
        paint_notes(marks, figure, theme)
    paint_legend(marks, page, theme)
    for text in page.texts:
        MarkPainter.text(marks, text)


def paint_legend(marks: MarkPainter, page: Page, theme: Theme) -> None:
    if page.legend_backing:
        marks.painter.setPen(make_pen(theme.rule, 0.8))
        marks.painter.setBrush(QColor(faded(theme.paper, 0.9)))
        marks.painter.drawRoundedRect(QRectF(*page.legend_backing.inset(-2, -2, -3, -2)), 2, 2)
    for box, entry in page.legend:
        _legend_entry(marks, box, entry, theme, page.type_size)


def _renderer(svg: str, colour: str) -> QSvgRenderer:
    # Without a width of 0, a PDF outlines each glyph with the pen that was last used.
    svg = svg.replace('"black"', f'"{colour}"').replace("<svg ", f'<svg fill="{colour}" stroke-width="0" ', 1)
    return QSvgRenderer(QByteArray(svg.encode()))


@lru_cache(maxsize=8)
def svg_size(svg: str) -> tuple[float, float]:
    size = _renderer(svg, "black").viewBoxF().size()
    return size.width(), size.height()


def paint_svg(painter: QPainter, svg: str, box: Box, colour: str, scale: float, align: float = 0.5) -> None:
    """Typeset mathematics, shrunk to fit if need be."""
    renderer = _renderer(svg, colour)
    size = renderer.viewBoxF().size()
    scale = min(scale, box.width / max(size.width(), 1), box.height / max(size.height(), 1))
    width, height = scale * size.width(), scale * size.height()
    painter.save()
    renderer.render(
        painter,
        QRectF(box.left + align * (box.width - width), box.top + (box.height - height) / 2, width, height),
    )
    painter.restore()


def svg_image(svg: str, colour: str, scale: float, pixel_ratio: float) -> QImage:
    renderer = _renderer(svg, colour)
    image = QImage(
        (renderer.viewBoxF().size() * scale).toSize() * pixel_ratio, QImage.Format.Format_ARGB32_Premultiplied
    )
    image.fill(0)
    with QPainter(image) as painter:
        renderer.render(painter)
    image.setDevicePixelRatio(pixel_ratio)
    return image


def _legend_entry(marks: MarkPainter, box: Box, entry: Entry, theme: Theme, type_size: float | None) -> None:
    middle, room, weight = box.top + box.height / 2, box.width - SWATCH_WIDTH, 0.8 if type_size else 1.0
    line = np.array([(box.left + 2, middle), (box.left + SWATCH_WIDTH - 5, middle)])
    centre = line.mean(axis=0, keepdims=True)
    if entry.dash is not None:
        marks.lines(line, Lines(line, entry.colour, 2 * weight, entry.dash))
    if entry.shape:
        marks.dots(centre, Dots(centre, entry.colour, weight * (7 if entry.dash is not None else 11), entry.shape))
    size = type_size or 11.5 * max(0.75, min(1, room / max(text_width(entry.text, 11.5), 1)))
    marks.text(Text((box.right - room, middle), elided(entry.text, size, room + 1), theme.ink, (0, 0.5), size=size))
