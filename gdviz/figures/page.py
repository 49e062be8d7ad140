"""A view on its page, under a title and a legend."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from gdviz.errors import InputError
from gdviz.figures.marks import LETTER_WIDTH, Box, Entry, Figure, Page, Piece
from gdviz.figures.view import Frame, View
from gdviz.formula.parser import parse_expression
from gdviz.formula.printing import show
from gdviz.formula.reading import MAX_LENGTH, read_formula
from gdviz.formula.typesetting import function_latex, typeset
from gdviz.scene import respelling

_TITLE_HEIGHT = 40.0
_ROW_HEIGHT = 18.0
_SWATCH_WIDTH = 42.0
_LEGEND_SHARE = 0.3


def compose(view: View, frame: Frame, legend: bool = True, title: str = "") -> Page:
    """`frame.box` is the whole page."""
    size, box, title_box = (frame.box.width, frame.box.height), frame.box, None
    if title:
        title_box, box = Box(12, 6, size[0] - 24, _TITLE_HEIGHT - 6), box.inset(top=_TITLE_HEIGHT)
    entries = _laid_out(view.legend(frame), box.inset(10, 4, 10)) if legend else ()
    if entries:
        box = box.inset(top=entries[-1][0].bottom - box.top)
    return Page(size, tuple(view.build(frame.within(box))), entries, _title_pieces(title), title_box)


def message_page(text: str, frame: Frame) -> Page:
    """In place of a view that cannot be drawn."""
    box = frame.box
    return Page(box[2:], (Figure(box.inset(20, 0, 20, 0.45 * box.height), ((0, 1), (0, 1)), notes=(text,)),))


def _laid_out(entries: Sequence[Entry], box: Box) -> tuple[tuple[Box, Entry], ...]:
    if not entries:
        return ()
    # Widths go in coarse steps, so that dragging a rate does not make the plot jump.
    widths = [_SWATCH_WIDTH + LETTER_WIDTH * 4 * math.ceil(len(entry.text) / 4) for entry in entries]
    if sum(widths) <= box.width:
        lefts = accumulate(widths, initial=box.left + (box.width - sum(widths)) / 2)
        return tuple(
            (Box(left, box.top, width, _ROW_HEIGHT), entry)
            for entry, width, left in zip(entries, widths, lefts, strict=False)
        )
    widest = 0.9 * max(widths)
    most_rows = max(1, int(_LEGEND_SHARE * box.height / _ROW_HEIGHT))
    columns = max(1, min(len(entries), int(box.width / widest)))
    if len(entries) > columns * most_rows:
        columns = max(columns, min(math.ceil(len(entries) / most_rows), int(box.width / 110)))
    if len(entries) > (room := columns * most_rows):
        entries = [*entries[: room - 1], Entry(f"and {len(entries) - room + 1} more", "#00000000", None, None)]
    columns = math.ceil(len(entries) / math.ceil(len(entries) / columns))
    width = min(widest, box.width / columns)
    left = box.left + (box.width - columns * width) / 2
    return tuple(
        (Box(left + index % columns * width, box.top + index // columns * _ROW_HEIGHT, width, _ROW_HEIGHT), entry)
        for index, entry in enumerate(entries)
    )


@lru_cache(maxsize=8)
def _title_pieces(title: str) -> tuple[Piece, ...]:
    """What stands between dollar signs is typeset if it reads as mathematics, as is a title such as `f(x) = x^2`."""
    text = title.strip()[:MAX_LENGTH]
    if re.match(r"\w\([^()]*\)\s*=", text) and (svg := _typeset(text)):
        return (Piece(text, svg),)
    parts = re.split(r"(\$[^$]+\$)", text)
    return tuple(Piece(part, _typeset(part) if index % 2 else "") for index, part in enumerate(parts) if part)


def _typeset(text: str) -> str:
    """A title is only shown, so x^T and the like are set as they stand."""
    with suppress(InputError):
        if re.match(r"\$?[^=]*\)\s*=", text):
            return typeset(function_latex(read_formula(respelling.formula(text))))
    with suppress(InputError):
        sides = (parse_expression(respelling.formula(side)) for side in text.split("="))
        return typeset(" = ".join(show(side, "latex") for side in sides))
    return ""
