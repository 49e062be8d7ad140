"""The one painter of pages: axes, colour bar, notes, legend and title around the marks."""

from collections.abc import Hashable, Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QByteArray, QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from gdviz.figures.geometry import segments
from gdviz.figures.marks import FONT_SIZE, Axis, Box, ColourBar, Dots, Entry, Figure, Lines, Page, Piece, Text
from gdviz.figures.theme import Theme, faded
from gdviz.render.buffers import as_path
from gdviz.render.marks import MarkPainter, MeshPainter, elided, make_pen, text_width

_TICK_SIZE = 11.0
_NOTE_SIZE = 11.5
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

    def paint(self, painter: QPainter, page: Page, theme: Theme) -> None:
        marks = MarkPainter(painter, quick=True)
        scale = marks.pixels_per_unit
        standing = tuple((each.area, each.window, each.ground, each.axes, each.colour_bar) for each in page.figures)
        if (key := (standing, page.title, page.size, theme, scale)) != self._key:
            self._key, self._ground = key, self._painted_ground(page, theme, scale)
        painter.drawImage(QRectF(0, 0, self._ground.width() / scale, self._ground.height() / scale), self._ground)
        _paint_marks(marks, page, theme)

    def _painted_ground(self, page: Page, theme: Theme, scale: float) -> QImage:
        kind = QImage.Format.Format_ARGB32_Premultiplied if theme.transparent else QImage.Format.Format_RGB32
        image = QImage(round(page.size[0] * scale), round(page.size[1] * scale), kind)
        image.fill(QColor("#00000000" if theme.transparent else theme.paper))
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            _paint_ground(MarkPainter(painter, quick=True, meshes=self._meshes), page, theme, paper=False)
        return image


def _paint_ground(marks: MarkPainter, page: Page, theme: Theme, paper: bool = True) -> None:
    if paper and not theme.transparent:
        marks.painter.fillRect(QRectF(-1, -1, page.size[0] + 2, page.size[1] + 2), QColor(theme.paper))
    for figure in page.figures:
        if figure.axes and figure.grid_lines:
            _grid_lines(marks, figure, figure.axes, theme)
        marks.paint(figure, figure.ground)
        if figure.axes:
            _axes(marks, figure, figure.axes, theme)
        if figure.colour_bar:
            _colour_bar(marks, figure.area, figure.colour_bar, theme)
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
        _notes(marks, figure, theme)
    for box, entry in page.legend:
        _legend_entry(marks, box, entry, theme)


def _notes(marks: MarkPainter, figure: Figure, theme: Theme) -> None:
    area, pitch = figure.area, 1.2 * _NOTE_SIZE
    lines = [line for note in figure.notes for line in _wrapped(note, area.width - 14)]
    x, y, anchor = area.left + 6, area.bottom - 4 - len(lines) * pitch, (0.0, 0.0)
    if figure.notes_on_top:
        x, y, anchor = area.left + area.width / 2, area.top + 4, (0.5, 0.0)
    backing = faded(theme.paper, 0.85)
    for row, line in enumerate(lines):
        marks.text(Text((x, y + row * pitch), line, theme.ink, anchor, size=_NOTE_SIZE, backing=backing))
    if figure.heading:
        size = _TICK_SIZE * max(0.6, min(1, area.width / text_width(figure.heading, _TICK_SIZE)))
        heading = elided(figure.heading, size, area.width + 1)
        marks.text(Text((area.left, area.top - 3), heading, theme.muted, (0, 1), size=size))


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


def _wrapped(text: str, width: float) -> Iterator[str]:
    line = ""
    for word in text.split(" ") if text_width(text, _NOTE_SIZE) > width else [text]:
        if line and text_width(f"{line} {word}", _NOTE_SIZE) > width:
            yield line
            line = ""
        line = f"{line} {word}" if line else word
    yield elided(line, _NOTE_SIZE, width + 1)


def _tick_places(figure: Figure, axis: Axis, index: int) -> list[float]:
    values = np.array([value for value, _ in axis.ticks])
    places: list[float] = figure.to_page(np.column_stack([values, values]))[:, index].tolist()
    return places


def _grid_lines(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    area = figure.area
    ends = [((x, area.top), (x, area.bottom)) for x in _tick_places(figure, axes[0], 0)]
    ends += [((area.left, y), (area.right, y)) for y in _tick_places(figure, axes[1], 1)]
    if ends:
        points = segments(*np.array(ends).swapaxes(0, 1))
        marks.painter.strokePath(as_path(points), make_pen(faded(theme.rule, 0.6), 1))


def _outline(painter: QPainter, box: Box, theme: Theme) -> None:
    painter.setPen(make_pen(faded(theme.muted, 0.7), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(*box))


def _axes(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    area, painter = figure.area, marks.painter
    _outline(painter, area, theme)
    xs, ys = _tick_places(figure, axes[0], 0), _tick_places(figure, axes[1], 1)
    for tick in (
        *(QLineF(x, area.bottom, x, area.bottom + 4) for x in xs),
        *(QLineF(area.left - 4, y, area.left, y) for y in ys),
    ):
        painter.drawLine(tick)
    for x, (_, text) in zip(xs, axes[0].ticks, strict=True):
        marks.text(Text((x, area.bottom + 5), text, theme.muted, (0.5, 0), size=_TICK_SIZE))
    widest = max((text_width(text, _TICK_SIZE) for _, text in axes[1].ticks), default=0)
    size = _TICK_SIZE * min(1, 42 / max(widest, 1))
    for y, (_, text) in zip(ys, axes[1].ticks, strict=True):
        marks.text(Text((area.left - 6, y), text, theme.muted, (1, 0.5), size=size))
    across, up = elided(axes[0].label, FONT_SIZE, area.width), elided(axes[1].label, FONT_SIZE, area.height + 16)
    marks.text(Text((area.left + area.width / 2, area.bottom + 21), across, theme.ink, (0.5, 0)))
    is_short = len(up) <= 2
    left = area.left - (min(widest, 36) + 14 if is_short else min(widest, 40) + 9)
    anchor = (1, 0.5) if is_short else (0.5, 1)
    marks.text(Text((left, area.top + area.height / 2), up, theme.ink, anchor), upright=is_short)


def _colour_bar(marks: MarkPainter, area: Box, bar: ColourBar, theme: Theme) -> None:
    left, block = area.right + 9, area.height / len(bar.colours)
    for index, colour in enumerate(bar.colours):
        marks.painter.fillRect(QRectF(left, area.top, 11, area.height - index * block), QColor(colour))
    _outline(marks.painter, Box(left, area.top, 11, area.height), theme)
    size = 10 * min(1, 52 / max((text_width(text, 10) for _, text in bar.ticks), default=1))
    for share, text in bar.ticks[:: 1 + int(19 * len(bar.ticks) / area.height)]:
        marks.text(Text((left + 15, area.bottom - share * area.height), text, theme.muted, (0, 0.5), size=size))
    width = text_width(bar.label, FONT_SIZE)
    marks.text(Text((min(left + 5.5, left + 66 - width / 2), area.top - 3), bar.label, theme.ink, (0.5, 1)))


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
