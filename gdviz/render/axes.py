"""What stands around a figure's marks: axes, grid lines, the colour bar and notes."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from gdviz.figures.geometry import segments
from gdviz.figures.marks import Axis, Box, ColourBar, Figure, Pair, Text
from gdviz.figures.theme import Theme, faded
from gdviz.render.buffers import as_path
from gdviz.render.marks import MarkPainter, make_pen
from gdviz.render.text import elided, text_width

_TICK_SIZE = 11.0
_SMALL_PRINT = 8.8
_NOTE_SIZE = 11.5


def paint_notes(marks: MarkPainter, figure: Figure, theme: Theme) -> None:
    area, pitch, notes = figure.area, 1.2 * _NOTE_SIZE, figure.notes
    if figure.ticks_inside:
        ticks = figure.axes[1].ticks if figure.axes else ()
        left = max([34, *(text_width(text, _TICK_SIZE) + 8 for _, text in ticks)])
        area = area.inset(left=left, bottom=38 if figure.axes and len(figure.axes[0].label) > 4 else 22, right=20)
        notes = (figure.heading, *notes) if figure.heading else notes
    lines = [line for note in notes for line in _wrapped(note, area.width - 14)]
    x, y, anchor = area.left + 6, area.bottom - 4 - len(lines) * pitch, (0.0, 0.0)
    if figure.notes_on_top:
        x, y, anchor = area.left + area.width / 2, area.top + max(4, figure.headroom), (0.5, 0.0)
    backing = faded(theme.paper, 0.85)
    for row, line in enumerate(lines):
        marks.text(Text((x, y + row * pitch), line, theme.ink, anchor, size=_NOTE_SIZE, backing=backing))
    if figure.heading and not figure.ticks_inside and marks.type_size:
        # In print a long heading is a footnote's size, and the margin grows with its lines.
        size, lines = marks.type_size, [figure.heading]
        if text_width(figure.heading, size) > area.width:
            size = _SMALL_PRINT
            if text_width(figure.heading, size) > area.width:
                lines = [line for clause in lines[0].split("; ") for line in _wrapped(clause, area.width + 6, size)]
        for row, line in enumerate(reversed(lines)):
            marks.text(Text((area.left, area.top - 3 - 1.2 * row * size), line, theme.muted, (0, 1), size=size))
    elif figure.heading and not figure.ticks_inside:
        area = area.inset(left=96, right=64) if figure.is_tight else area
        size = _TICK_SIZE * max(0.6, min(1, area.width / text_width(figure.heading, _TICK_SIZE)))
        heading = elided(figure.heading, size, area.width + 1)
        marks.text(
            Text((area.left, area.top - (17 if figure.is_tight else 3)), heading, theme.muted, (0, 1), size=size)
        )


def _wrapped(text: str, width: float, size: float = _NOTE_SIZE) -> Iterator[str]:
    line = ""
    for word in text.split(" ") if text_width(text, size) > width else [text]:
        if line and text_width(f"{line} {word}", size) > width:
            yield line
            line = ""
        line = f"{line} {word}" if line else word
    yield elided(line, size, width + 1)


def _tick_places(figure: Figure, axis: Axis, index: int) -> list[float]:
    values = np.array([value for value, _ in axis.ticks])
    places: list[float] = figure.to_page(np.column_stack([values, values]))[:, index].tolist()
    return places


def paint_grid_lines(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    area = figure.area.inset(right=figure.gutter or 0)
    ends = [((x, area.top), (x, area.bottom)) for x in _tick_places(figure, axes[0], 0) if figure.gutter is None]
    ends += [((area.left, y), (area.right, y)) for y in _tick_places(figure, axes[1], 1)]
    if ends:
        points = segments(*np.array(ends).swapaxes(0, 1))
        marks.painter.strokePath(as_path(points), make_pen(faded(theme.rule, 0.6), 1))


def _outline(painter: QPainter, box: Box, theme: Theme) -> None:
    painter.setPen(make_pen(faded(theme.muted, 0.7), 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(QRectF(*box))


def _name(label: str, room: float) -> tuple[str, float]:
    """An axis's name and its size. A lone letter is larger than words."""
    size = 16.0 if len(label) <= 2 else 13.5
    size *= max(0.8, min(1, room / max(text_width(label, size, "math"), 1)))
    return elided(label, size, room + 1, "math"), size


def paint_axes(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    (_axes_inside if figure.ticks_inside else _axes_outside)(marks, figure, axes, theme)


def _axes_inside(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    area, halo, wide_halo = figure.area, faded(theme.paper, 0.55), faded(theme.paper, 0.85)
    if theme.patterned or not theme.relief:
        _outline(marks.painter, area, theme)

    def tick(line: QLineF, text: str, anchor: Pair, offset: Pair) -> None:
        marks.painter.setPen(make_pen(faded(theme.ink, 0.75), 1))
        marks.painter.drawLine(line)
        marks.text(Text((line.x2(), line.y2()), text, theme.ink, anchor, offset, _TICK_SIZE, halo=halo))

    across, size = _name(axes[0].label, area.width - 60)
    name_width = text_width(across, size, "math")
    # A long name stands above the numbers, and a short one in their row.
    is_raised = name_width > 30
    at = area.right - 8, area.bottom - (21 if is_raised else 4)
    marks.text(Text(at, across, theme.ink, (1, 1), size=size, face="math", halo=wide_halo if is_raised else halo))
    for x, (_, text) in zip(_tick_places(figure, axes[0], 0), axes[0].ticks, strict=True):
        half = text_width(text, _TICK_SIZE) / 2
        if area.left + 6 + half < x < area.right - half - (4 if is_raised else name_width + 14):
            tick(QLineF(x, area.bottom, x, area.bottom - 4), text, (0.5, 1), (0, -1))
    up, size = _name(axes[1].label, area.width - 20)
    top = area.top + max(figure.headroom, 4)
    marks.text(Text((area.left + 8, top), up, theme.ink, (0, 0), size=size, face="math", halo=halo))
    for y, (_, text) in zip(_tick_places(figure, axes[1], 1), axes[1].ticks, strict=True):
        if top + 28 < y < area.bottom - 26:
            tick(QLineF(area.left, y, area.left + 4, y), text, (0, 0.5), (3, 0))


def _stride(places: list[float], extents: list[float]) -> int:
    """Along a short axis, only every so many ticks have room for their numbers."""
    for stride in range(1, len(places)):
        pairs = pairwise(zip(places[::stride], extents[::stride], strict=True))
        if all(abs(after - before) >= (first + second) / 2 for (before, first), (after, second) in pairs):
            return stride
    return max(1, len(places))


def _axes_outside(marks: MarkPainter, figure: Figure, axes: tuple[Axis, Axis], theme: Theme) -> None:
    area, painter = figure.area.inset(right=figure.gutter or 0), marks.painter
    if figure.gutter is None:
        _outline(painter, area, theme)
    else:
        painter.setPen(make_pen(faded(theme.muted, 0.5), 1))
        painter.drawLine(QLineF(area.left, area.bottom, area.right, area.bottom))
    xs, ys = _tick_places(figure, axes[0], 0), _tick_places(figure, axes[1], 1)
    for tick in (
        *(QLineF(x, area.bottom, x, area.bottom + 4) for x in xs),
        *(QLineF(area.left - 4, y, area.left, y) for y in ys if figure.gutter is None),
    ):
        painter.drawLine(tick)
    stride = _stride(xs, [text_width(text, _TICK_SIZE) + 3 for _, text in axes[0].ticks])
    for x, (_, text) in zip(xs[::stride], axes[0].ticks[::stride], strict=True):
        marks.text(
            Text((x, area.bottom + 5), text, theme.muted, (0.5, 0), size=_TICK_SIZE), area.inset(-60, 0, -16, -40)
        )
    widest = max((text_width(text, _TICK_SIZE) for _, text in axes[1].ticks), default=0)
    size = _TICK_SIZE * min(1, 42 / max(widest, 1))
    stride = _stride(ys, [size] * len(ys))
    for y, (_, text) in zip(ys[::stride], axes[1].ticks[::stride], strict=True):
        marks.text(Text((area.left - 6, y), text, theme.muted, (1, 0.5), size=size))
    across, size = _name(axes[0].label, area.width)
    if figure.is_tight:
        marks.text(Text((area.right + 16, area.bottom + 3), across, theme.ink, (0, 0), size=size, face="math"))
    else:
        marks.text(Text((area.left + area.width / 2, area.bottom + 28), across, theme.ink, size=size, face="math"))
    up, size = _name(axes[1].label, area.height + 16)
    is_short = len(up) <= 2
    # A name longer than its axis juts out below, since above it may meet a pane's controls.
    middle = area.top + max(area.height, text_width(up, size, "math")) / 2
    at = area.left - (min(widest, 36) + 14 if is_short else min(widest, 42) + 10), middle
    anchor, angle = ((1, 0.5), 0) if is_short else ((0.5, 1), 90)
    marks.text(Text(at, up, theme.ink, anchor, size=size, face="math", angle=angle))


def paint_colour_bar(marks: MarkPainter, area: Box, bar: ColourBar, theme: Theme) -> None:
    """Its name stands above it, and its numbers take at most 52 units to its right."""
    box = Box(area.right + 9, area.top + 20, 9, max(1, area.height - 20))
    for index, colour in enumerate(bar.colours):
        marks.painter.fillRect(QRectF(*box.inset(bottom=index * box.height / len(bar.colours))), QColor(colour))
    _outline(marks.painter, box, theme)
    size = 10.5 * min(1, 52 / max((text_width(text, 10.5) for _, text in bar.ticks), default=1))
    last = np.inf
    for share, text in bar.ticks:
        if (y := box.bottom - share * box.height) < last - 16:
            last = y
            marks.painter.setPen(make_pen(theme.muted, 1))
            marks.painter.drawLine(QLineF(box.right, y, box.right + 3, y))
            marks.text(Text((box.right + 5, y), text, theme.muted, (0, 0.5), size=size))
    size = 15 if len(bar.label) <= 2 else 12.5
    if text_width(bar.label, size, "math") <= 64:
        marks.text(Text((box.left + 1, box.top - 7), bar.label, theme.ink, (0, 1), size=size, face="math"))
    else:
        name, size = _name(bar.label, area.height)
        at = area.right + 77, area.top + area.height / 2
        marks.text(Text(at, name, theme.ink, (0.5, 1), size=min(size, 12), face="math", angle=90))
