"""The one painter of pages: axes, colour bar, notes, legend and title around the marks."""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QByteArray, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gdviz.figures.marks import Box, Dots, Entry, Lines, Page, Piece, Text
from gdviz.figures.theme import Theme
from gdviz.render.axes import paint_axes, paint_colour_bar, paint_grid_lines, paint_notes
from gdviz.render.marks import MarkPainter, MeshPainter
from gdviz.render.text import elided, text_width

_TITLE_SIZE = 16.0
_TITLE_SCALE = 0.76


def paint_page(painter: QPainter, page: Page, theme: Theme, vector: bool = False) -> None:
    """The painter is already scaled to page units."""
    marks = MarkPainter(painter, quick=False, vector=vector)
    _paint_ground(marks, page, theme)
    _paint_marks(marks, page, theme)


class CachingPainter:
    """Paints frame after frame, keeping what lies under the paths as an image."""

    def __init__(self, meshes: MeshPainter | None = None) -> None:
        self._meshes = meshes
        self._key: Hashable = None
        self._ground = QImage()
        self._repaints = 0

    def paint(self, painter: QPainter, page: Page, theme: Theme) -> None:
        marks = MarkPainter(painter, quick=True)
        scale = marks.pixels_per_unit
        standing = tuple((each.area, each.window, each.ground, each.axes, each.colour_bar) for each in page.figures)
        if (key := (standing, page.title, page.size, theme, scale)) != self._key:
            self._key, self._ground = key, self._painted_ground(page, theme, scale)
            self._repaints += 1
        else:
            self._repaints = 0
        painter.drawImage(QRectF(0, 0, self._ground.width() / scale, self._ground.height() / scale), self._ground)
        _paint_marks(marks, page, theme)

    def _painted_ground(self, page: Page, theme: Theme, scale: float) -> QImage:
        kind = QImage.Format.Format_ARGB32_Premultiplied if theme.transparent else QImage.Format.Format_RGB32
        image = QImage(round(page.size[0] * scale), round(page.size[1] * scale), kind)
        image.fill(QColor("#00000000" if theme.transparent else theme.paper))
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            marks = MarkPainter(painter, quick=True, meshes=self._meshes)
            marks.is_hurried = self._repaints > 0 and not self._meshes
            _paint_ground(marks, page, theme, paper=False)
        return image


def _paint_ground(marks: MarkPainter, page: Page, theme: Theme, paper: bool = True) -> None:
    if paper and not theme.transparent:
        marks.painter.fillRect(QRectF(-1, -1, page.size[0] + 2, page.size[1] + 2), QColor(theme.paper))
    for figure in page.figures:
        if figure.axes and figure.grid_lines:
            paint_grid_lines(marks, figure, figure.axes, theme)
        marks.paint(figure, figure.ground)
        if figure.axes:
            paint_axes(marks, figure, figure.axes, theme)
        if figure.colour_bar:
            paint_colour_bar(marks, figure.area, figure.colour_bar, theme)
    if page.title_box:
        _title(marks, page.title, page.title_box, theme)


def _title(marks: MarkPainter, pieces: tuple[Piece, ...], box: Box, theme: Theme) -> None:
    texts = [elided(piece.text, _TITLE_SIZE, 2 * box.width) for piece in pieces]
    widths = [
        _TITLE_SCALE * svg_size(piece.svg)[0] if piece.svg else text_width(text, _TITLE_SIZE)
        for piece, text in zip(pieces, texts, strict=True)
    ]
    shrink = min(1, box.width / max(sum(widths), 1))
    left = box.left + (box.width - shrink * sum(widths)) / 2
    for piece, text, width in zip(pieces, texts, widths, strict=True):
        if piece.svg:
            paint_svg(marks.painter, piece.svg, Box(left, box.top, shrink * width, box.height), theme.ink, _TITLE_SCALE)
        else:
            marks.text(Text((left, box.top + box.height / 2), text, theme.ink, (0, 0.5), size=shrink * _TITLE_SIZE))
        left += shrink * width


def _paint_marks(marks: MarkPainter, page: Page, theme: Theme) -> None:
    for figure in page.figures:
        marks.paint(figure, figure.marks)
        paint_notes(marks, figure, theme)
    for box, entry in page.legend:
        _legend_entry(marks, box, entry, theme)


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


def _legend_entry(marks: MarkPainter, box: Box, entry: Entry, theme: Theme) -> None:
    middle = box.top + box.height / 2
    line = np.array([(box.left + 3, middle), (box.left + 27, middle)])
    centre = np.array([(box.left + 15, middle)])
    if entry.dash is not None:
        marks.lines(line, Lines(line, entry.colour, 2, entry.dash))
    if entry.shape:
        marks.dots(centre, Dots(centre, entry.colour, 7 if entry.dash is not None else 11, entry.shape))
    size = 11.5 * max(0.75, min(1, (box.width - 35) / max(text_width(entry.text, 11.5), 1)))
    marks.text(Text((box.left + 32, middle), elided(entry.text, size, box.width - 33), theme.ink, (0, 0.5), size=size))
