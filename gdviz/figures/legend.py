"""Where a legend's entries go: in rows beside the plots, or in a corner of one."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np

from gdviz.figures.geometry import inside
from gdviz.figures.marks import LETTER_WIDTH, Box, Dots, Entry, Figure, Lines, Text
from gdviz.formula.mathmode import as_seen

Legend = tuple[tuple[Box, Entry], ...]
Width = Callable[[str], float]

CORNERS = ("upper-right", "upper-left", "lower-left", "lower-right")
SWATCH_WIDTH = 28.0
ROW_HEIGHT = 16.0
_GAP = 12.0
_NARROWEST = 110.0
_SHARE = 0.3
_INSET = 6.0


def rough_width(text: str) -> float:
    """In coarse steps, so that dragging a rate does not make the plot jump."""
    return LETTER_WIDTH * 4 * math.ceil(len(as_seen(text)) / 4)


def bounds(legend: Legend) -> Box:
    return union([box for box, _ in legend])


def union(boxes: Sequence[Box]) -> Box:
    left, top = min(box.left for box in boxes), min(box.top for box in boxes)
    return Box(left, top, max(box.right for box in boxes) - left, max(box.bottom for box in boxes) - top)


def moved(legend: Legend, across: float, down: float) -> Legend:
    return tuple((box._replace(left=box.left + across, top=box.top + down), entry) for box, entry in legend)


def _table(entries: Sequence[Entry], columns: int, width: Width, widest: float = math.inf) -> Legend:
    """From the origin, with each column as wide as its entries."""
    widths = [
        min(widest, SWATCH_WIDTH + 1 + max(width(entry.text) for entry in entries[column::columns]))
        for column in range(min(columns, len(entries)))
    ]
    lefts = list(accumulate((each + _GAP for each in widths), initial=0.0))
    return tuple(
        (Box(lefts[index % columns], index // columns * ROW_HEIGHT, widths[index % columns], ROW_HEIGHT), entry)
        for index, entry in enumerate(entries)
    )


def _at_most(entries: Sequence[Entry], room: int) -> Sequence[Entry]:
    if len(entries) <= room:
        return entries
    return [*entries[: room - 1], Entry(f"and {len(entries) - room + 1} more", "#00000000", None, None)]


def in_rows(entries: Sequence[Entry], box: Box, width: Width = rough_width) -> Legend:
    """Centred at the top of the box, in as few rows as will do."""
    if not entries:
        return ()
    most_rows = max(1, int(_SHARE * box.height / ROW_HEIGHT))
    tables = (_table(entries, math.ceil(len(entries) / rows), width) for rows in range(1, most_rows + 1))
    if (legend := next((each for each in tables if bounds(each).width <= box.width), None)) is None:
        columns = max(1, min(math.ceil(len(entries) / most_rows), int(box.width / _NARROWEST)))
        legend = _table(_at_most(entries, columns * most_rows), columns, width, (box.width + _GAP) / columns - _GAP)
    return moved(legend, box.left + (box.width - bounds(legend).width) / 2, box.top)


def in_column(entries: Sequence[Entry], box: Box, width: Width, widest: float) -> Legend:
    """At the origin, and no higher than the box."""
    return _table(_at_most(entries, max(1, int(box.height / ROW_HEIGHT))), 1, width, widest)


def in_corner(entries: Sequence[Entry], area: Box, corner: str, width: Width) -> Legend:
    room = area.inset(_INSET, _INSET, _INSET, _INSET)
    size = bounds(legend := in_column(entries, room, width, room.width))
    left = room.left if corner.endswith("left") else room.right - size.width
    return moved(legend, left, room.top if corner.startswith("upper") else room.bottom - size.height)


def hidden_by(legend: Legend, figure: Figure, colours: set[str]) -> int:
    """About how much of the figure's words, and of its marks in these colours, the legend would cover."""
    box, count = bounds(legend).inset(-4, -4, -4, -4), 0
    for mark in figure.marks:
        if isinstance(mark, Text):
            points = figure.to_page(np.array([mark.at])) + mark.offset
        elif isinstance(mark, Lines | Dots) and mark.colour[-6:] in colours:
            points = figure.to_page(mark.points)
        else:
            continue
        if isinstance(mark, Lines):
            with np.errstate(all="ignore"):
                points = np.linspace(points[:-1], points[1:], 12).reshape(-1, 2)
        count += int(inside(points, ((box.left, box.right), (box.top, box.bottom))).sum())
    return count
