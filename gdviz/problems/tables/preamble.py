"""Finds where a table begins below a long description, and a row of units under its header."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gdviz.problems.tables.layout import SAMPLE_ROWS, SPACES, Layout, Row, find_layout
from gdviz.problems.tables.spelling import is_number, is_word
from gdviz.problems.tables.units import is_unit, without_units

TAIL_ROWS = 7
_LONGEST_UNIT = 10


class Opening(NamedTuple):
    rows: list[Row]
    """From the header on, with plain numbers, and without the row of units."""
    units_line: int = 0


def table_opening(rows: Sequence[Row], separator: str) -> Opening:
    """The last rows tell the table's shape. Nothing is dropped that has that shape, since it may be data."""
    plain = [row._replace(cells=[*map(_plain, row.cells)]) for row in rows]
    filled = [row for row in plain if not row.remark]
    shapes = Counter(map(_shape, filled[-min(TAIL_ROWS, len(filled) // 2 + 1) :]))
    if not shapes or not any(shape := shapes.most_common(1)[0][0]):
        return Opening(list(rows))
    first = next(index for index, row in enumerate(filled) if _shape(row) == shape)
    headings = [index for index in range(first) if _is_heading(filled[index], shape, separator)]
    strays = [index for index in range(first) if len(filled[index].cells) > len(shape) and any(_shape(filled[index]))]
    if not headings or sum(index > headings[-1] for index in strays) > 2:
        return Opening(_from_line(plain, _start_without_header(plain, filled, first, len(shape))))
    last, units_line = headings[-1], 0
    is_stacked = last - 1 in headings and filled[last].line - filled[last - 1].line <= 2
    if is_stacked and _holds_units(filled[last], shape, is_second=last - 2 not in headings):
        last, units_line = last - 1, filled[last].line
    elif is_stacked and last - 2 not in headings:
        # The second may be data with a word in it, which is reported.
        last -= 1
    original = next(row for row in rows if row.line == filled[last].line)
    if separator == SPACES and len(original.cells) > len(shape):
        original = original._replace(cells=original.cells[1:])
    return Opening([original, *(row for row in plain if original.line < row.line != units_line)], units_line)


def _plain(cell: str) -> str:
    """A number with a unit is replaced by one without."""
    bare = without_units(cell)
    return "1.5" if bare != cell and is_number(bare.strip("()")) else cell


def _shape(row: Row) -> tuple[bool, ...]:
    """Which cells are numbers."""
    return tuple(map(is_number, row.cells))


def _is_heading(row: Row, shape: Sequence[bool], separator: str) -> bool:
    """Between spaces it may follow a word such as `Data:`. A row index has no name."""
    cells = (
        row.cells[1:] if separator == SPACES and len(row.cells) > len(shape) and row.cells[0][-1:] == ":" else row.cells
    )
    if len(cells) != len(shape) or any(map(is_number, cells)):
        return False
    names = [cell for cell, is_numeric in zip(cells, shape, strict=True) if is_numeric]
    return any(map(is_word, names)) and (sum(map(bool, cells)) > 1 or not cells[0] or any(map(is_unit, names)))


def _holds_units(row: Row, shape: Sequence[bool], is_second: bool) -> bool:
    pairs = [(cell, is_numeric) for cell, is_numeric in zip(row.cells, shape, strict=False) if is_word(cell)]
    known = sum(is_unit(cell) for cell, _ in pairs)
    if not is_second:
        return 2 * known > len(pairs)
    return known > 0 or all(is_numeric and len(cell) <= _LONGEST_UNIT for cell, is_numeric in pairs)


def _start_without_header(rows: Sequence[Row], filled: Sequence[Row], first: int, width: int) -> int:
    """The line after the last gap above the numbers, if what is above that is no part of the table."""
    lines = {row.line for row in rows}
    gap = max((line for line in range(1, filled[first].line) if line not in lines), default=0)
    above = [row for row in filled[:first] if row.line < gap]
    return gap if 2 * sum(abs(len(row.cells) - width) <= (not any(_shape(row))) for row in above) < len(above) else 0


def _from_line(rows: Sequence[Row], line: int) -> list[Row]:
    return [row for row in rows if row.line >= line]


def layout_below_preamble(rows: Sequence[Row], separator: str, name: str) -> Layout:
    sample, units_line = table_opening(rows, separator)
    layout = find_layout(sample[: SAMPLE_ROWS + sum(row.remark for row in sample)], separator, None, name)
    above = [row.line for row in rows if row.line < layout.first_line and not row.remark and row.line != units_line]
    # The last is the header, unless that was a comment.
    above = above[:-1] if layout.has_header and any(row.line in above[-1:] for row in sample) else above
    skipped = []
    if above:
        lines = f"lines {above[0]} to {above[-1]}" if len(above) > 1 else f"line {above[0]}"
        skipped.append(f"{lines} (above the table)")
    if units_line:
        skipped.append(f"line {units_line} (units)")
    return replace(layout, first_line=max(layout.first_line, units_line + 1), skipped=tuple(skipped))
