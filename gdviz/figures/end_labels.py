"""Names in a gutter at the right of a plot, each as near to its curve's end as the others allow."""

from collections.abc import Sequence

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.marks import Dots, Figure, Lines, Mark, Text
from gdviz.figures.theme import Pen, Theme, faded
from gdviz.figures.view import Frame
from gdviz.formula.mathmode import as_seen

_SIZE = 11.0
_PITCH = 13.0
_LEAD = 18.0
_LEAST_PRINTED = 180.0
"""The width of a plot on paper, with its axis."""
_NARROW = frozenset("ijlrtfI.,:;' ()1")


def gutter_for(names: Sequence[str], frame: Frame) -> float:
    """The width that the names take, or 0 if they need a legend."""
    box, names = frame.box, list(map(as_seen, names)) if frame.names_runs else []
    widths = (sum(4.0 if each in _NARROW else 10.0 if each in "mwMW" else 7.7 for each in name) for name in names)
    # In coarse steps, so that dragging a rate does not make the plot jump.
    width = _LEAD + 8 * float(np.ceil(max(widths, default=0) / 8)) + 4
    room = min(0.36 * box.width, box.width - _LEAST_PRINTED if frame.on_paper else np.inf)
    return width if names and width < room and _PITCH * len(names) < box.height - 44 else 0.0


def spread_out(wanted: Floats, low: float, high: float, pitch: float) -> Floats:
    """The nearest places between `low` and `high` that keep their order and are a pitch apart."""
    order, offsets = np.argsort(wanted, kind="stable"), pitch * np.arange(len(wanted))
    # Pool adjacent violators: labels that would collide move as one block.
    blocks: list[list[float]] = []
    for place in (wanted[order] - offsets).tolist():
        blocks.append([place])
        while len(blocks) > 1 and sum(blocks[-2]) / len(blocks[-2]) > sum(blocks[-1]) / len(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    pooled = np.array([sum(block) / len(block) for block in blocks for _ in block])
    places = np.empty(len(wanted))
    places[order] = np.clip(pooled, low, max(low, high - offsets[-1])) + offsets
    return places


def end_labels(figure: Figure, ends: Sequence[tuple[str, Pen, Floats]], theme: Theme) -> list[Mark]:
    """Faint dots lead from a curve that stops early to its name. One that flees is named as it leaves."""
    area, marks = figure.area, list[Mark]()
    edge = area.right - (figure.gutter or 0)
    placed = np.clip(figure.to_page(np.array([end for _, _, end in ends])), (area.left, area.top), (edge, area.bottom))
    has_fled = np.isin(placed[:, 1], (area.top, area.bottom)) & (placed[:, 0] < edge - 8)
    rows = placed[:, 1].copy()
    if not has_fled.all():
        rows[~has_fled] = spread_out(rows[~has_fled], area.top + 7, area.bottom - 7, _PITCH)
    for (name, pen, _), (x, y), row, fled in zip(ends, placed.tolist(), rows.tolist(), has_fled, strict=True):
        if fled:
            across, up = figure.to_data((x, y)).tolist()
            marks.append(Text((across, up), name, pen.colour, (0, 0), (8, 0), _SIZE, faded(theme.paper, 0.7), "bold"))
            continue
        leader = np.array([figure.to_data(at) for at in ((x, y), (edge + 3, y), (edge + _LEAD - 7, row))])
        if x < edge - 8:
            marks.append(Lines(leader[:2], faded(pen.colour, 0.45), 1.0, (1, 4)))
        marks.append(Lines(leader[1:], faded(pen.colour, 0.45), 0.8))
        if pen.dash or theme.patterned:
            marks.append(Dots(leader[2:], pen.colour, 6.0, pen.shape))
        at = leader[2, 0], leader[2, 1]
        marks.append(Text(at, name, pen.colour, (0, 0.5), (5, 0), _SIZE, face="bold"))
    return marks
