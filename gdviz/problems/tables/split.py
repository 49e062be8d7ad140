"""Splits a table's text into cells, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Ints
from gdviz.errors import InputError
from gdviz.notation import counted
from gdviz.problems.tables.layout import SAMPLE_ROWS, SPACES, Layout, Row, find_layout, find_separator, split_rows
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.preamble import TAIL_ROWS, layout_below_preamble
from gdviz.problems.tables.spelling import trimmed
from gdviz.problems.tables.types import MAX_ROWS, line_error, quoted, too_many_rows
from gdviz.problems.tables.units import without_units

_SAMPLE_SIZE = 60_000
_OPENING_LINES = 1_000
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_REMARK_LINE = r"(?m)^[ \t]*(#|```|[|:+ ]*(---|===))"
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a]")


class Block(NamedTuple):
    cells: pl.DataFrame  # text, perhaps padded, or null
    lines: Ints


@dataclass(frozen=True)
class Sheet:
    """Cells that are yet to be read. `blocks` can be walked once."""

    name: str
    layout: Layout
    separator: str  # empty for a workbook
    blocks: Iterable[Block]
    first_column: int | None = None  # in a workbook, from 0

    def place(self, line: int, column: int) -> str:
        """For a message. A workbook's cell goes by the name that a spreadsheet shows."""
        if self.first_column is None:
            return f"{self.name}, line {line}"
        letters, rest = "", self.first_column + column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{self.name}, cell {letters}{line} on line {line}"

    def filled_blocks(self) -> Iterator[Block]:
        rows = 0
        for block in map(without_blank_rows, self.blocks):
            rows += len(block.lines)
            if rows > MAX_ROWS:
                raise too_many_rows(self.name)
            if len(block.lines):
                yield block


def without_blank_rows(block: Block) -> Block:
    blank = np.arange(len(block.lines))
    for column in block.cells.iter_columns():
        blank = blank[(trimmed(column.gather(blank)) == "").to_numpy()]
        if not blank.size:
            return block
    kept = np.delete(np.arange(len(block.lines)), blank)
    return Block(block.cells[kept], block.lines[kept])


def split_text(texts: Iterator[str], name: str, header: bool | None, lenient: bool) -> Sheet:
    opening = next(texts, "")
    if len(_CONTROL.findall(opening[:2000])) > 20:
        raise InputError(f"{name} is not a text table. Save it as CSV or .xlsx.")
    declared = _DECLARATION.match(opening)
    if declared and declared[1].isascii() and declared[1] != '"':
        opening, separator = "\n" + opening[declared.end() :], declared[1]
    else:
        separator = find_separator(_sample_lines(opening) if lenient else _table_lines(opening))
    if lenient:
        layout = find_layout(
            _sample_rows(opening, separator, name, len(_sample_lines(opening))), separator, header, name
        )
    else:
        layout = layout_below_preamble(
            _sample_rows(opening, separator, name, len(_opening_lines(opening))), separator, name
        )
    body = "".join(opening.split("\n", layout.first_line - 1)[layout.first_line - 1 :])
    return Sheet(name, layout, separator, _blocks(chain([body], texts), layout, separator, name))


def _sample_lines(text: str) -> list[str]:
    """Fewer lines of a wide table, which has as much to tell in them."""
    lines = text.split("\n", SAMPLE_ROWS)[:SAMPLE_ROWS]
    return lines[: max(20, text.count("\n", 0, _SAMPLE_SIZE) + 1)]


def _opening_lines(text: str) -> list[str]:
    """Enough to reach past a long preamble."""
    return text.split("\n", _OPENING_LINES)[: min(_OPENING_LINES, max(20, text.count("\n", 0, _SAMPLE_SIZE) + 1))]


def _table_lines(text: str) -> list[str]:
    """Those that tell the separator: all of the sample, unless its end has another than its middle."""
    lines = [without_units(line) for line in _opening_lines(text) if line.strip()]
    tail = lines[-2 * TAIL_ROWS :]
    is_uniform = len(lines) <= len(tail) or find_separator(tail) == find_separator(lines[:SAMPLE_ROWS])
    return lines[:SAMPLE_ROWS] if is_uniform else tail


def _sample_rows(text: str, separator: str, name: str, wanted: int) -> list[Row]:
    sample: list[Row] = []
    for row in islice(split_rows(text.split("\n"), 1, separator, name), 50 * SAMPLE_ROWS):
        sample.append(row)
        wanted -= not row.remark
        if wanted <= 0:
            break
    return sample


def _blocks(texts: Iterable[str], layout: Layout, separator: str, name: str) -> Iterator[Block]:
    line = layout.first_line
    for text in filter(None, texts):
        cells = _split_regular(text, len(layout.header), separator)
        if cells is None:
            yield _split_irregular(text, line, layout, separator, name)
            line += text.count("\n")
        else:
            yield Block(cells, np.arange(line, line + cells.height))
            line += cells.height


def _split_regular(text: str, width: int, separator: str) -> pl.DataFrame | None:
    """Polars is many times faster than `csv`, but knows no line numbers: it gets text with a row a line."""
    if separator == SPACES:
        text = _single_spaced(text)
    if not _has_row_a_line(text, separator):
        return None
    heading = separator.join(f"c{index}" for index in range(width))
    try:
        cells = pl.read_csv(f"{heading}\n{text}".encode(), separator=separator, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    # Between spaces there are no empty cells, so a short row cannot say which one it lacks.
    return None if separator == SPACES and cells.to_series(width - 1).has_nulls() else cells


def _single_spaced(text: str) -> str:
    lines = pl.Series([text]).str.split("\n").explode().str.strip_chars()
    return str(lines.str.replace_all(r"\s\s+|[^\S ]", " ").str.join("\n").item())


def _has_row_a_line(text: str, separator: str) -> bool:
    whole = pl.Series([text])
    # The search for plain marks is far quicker, and nearly always settles it.
    if whole.str.contains("#|```|---|===").item() and whole.str.contains(_REMARK_LINE).item():
        return False
    if '"' not in text:
        return True
    ends = rf"\x{ord(separator):02x}\n"
    return bool(whole.str.contains(rf'\A(?:(?:"(?:[^"\n]|"")*"|[^"{ends}]*)[{ends}])*\z').item())


def _split_irregular(text: str, first_line: int, layout: Layout, separator: str, name: str) -> Block:
    width = len(layout.header)
    rows = list(filter(layout.is_data, split_rows(text.split("\n"), first_line, separator, name)))
    cells = [_fitted(row, width, separator, name) for row in rows]
    columns = zip(*cells, strict=True) if cells else [()] * width
    frame = pl.DataFrame([pl.Series(f"c{index}", column, pl.String) for index, column in enumerate(columns)])
    return Block(frame, np.array([row.line for row in rows], dtype=np.int64))


def _fitted(row: Row, width: int, separator: str, name: str) -> list[str]:
    count = len(row.cells)
    if any(row.cells[width:]):
        fix = "Remove the extra one, or put quotes around a cell that holds the separator."
    elif count < width and separator == SPACES:
        fix = "Write NA for a missing cell."
    else:
        return row.cells[:width] + [""] * (width - count)
    shown = quoted(separator.join(row.cells))
    raise line_error(name, row.line, f"{shown} has {counted(count, 'cell')}, but the table has {width}. {fix}")
