"""Turns cells into columns of numbers and columns of text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.problems.tables.spelling import decimal_mark, holds_numbers, is_garbled, read_numbers, trimmed, why_unread
from gdviz.problems.tables.split import Sheet
from gdviz.problems.tables.types import (
    MISSING_TEXT,
    Column,
    NumberColumn,
    Table,
    TextColumn,
    line_error,
    made_up_name,
    quoted,
)

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)


@dataclass
class _Numbers:
    """A number column in the making. Its text is dropped block by block, to save memory."""

    # Grows in place, where joining parts would hold every number twice.
    buffer: bytearray = field(default_factory=bytearray)
    unread: int = 0
    first_unread: tuple[int, str, str | None] | None = None  # line, cell and decimal mark

    def add(self, cells: pl.Series, lines: Ints, mark: str | None) -> None:
        values, unread = read_numbers(cells, mark)
        self.buffer += values.data
        if unread.any():
            row = int(unread.argmax())
            self.first_unread = self.first_unread or (int(lines[row]), cells[row], mark)
            self.unread += int(unread.sum())

    def finish(self, name: str, sheet: Sheet, index: int) -> NumberColumn:
        values = np.frombuffer(self.buffer, np.float64)
        if self.first_unread is None:
            return NumberColumn(name, values)
        line, cell, mark = self.first_unread
        others = f" The column has {self.unread:,} cells that cannot be read." if self.unread > 1 else ""
        return NumberColumn(
            name, values, f"{sheet.place(line, index)}: {why_unread(cell, name, mark)}{others}", self.unread
        )


def typed_table(sheet: Sheet, lenient: bool) -> Table:
    header = sheet.layout.header
    if not lenient and (garbled := next(filter(is_garbled, header), None)):
        raise InputError(
            f"{sheet.name} has a column whose name reads as {quoted(garbled)}, so its text is in an encoding that "
            "gdviz does not read. Save as UTF-8 (in Excel, CSV UTF-8), or retype the name."
        )
    gathered, lines = _gather(sheet)
    # An empty column with no name is only the separator at the start or end of each line.
    kept = [index for index, name in enumerate(header) if name or _used(gathered[index])]
    names = _distinct([header[index] or made_up_name(place) for place, index in enumerate(kept)])
    columns = tuple(_column(name, gathered[index], sheet, index) for name, index in zip(names, kept, strict=True))
    table = Table(sheet.name, columns, lines, sheet.layout.has_header, lenient=lenient)
    _refuse_totals(table)
    return table


def _gather(sheet: Sheet) -> tuple[list[_Numbers | pl.Series], Ints]:
    numbers: dict[int, _Numbers] = {}
    texts: dict[int, list[pl.Series]] = {}
    lines: list[Ints] = []
    mark = None if sheet.separator else "."  # a workbook's numbers have no locale
    for block in sheet.filled_blocks():
        columns = block.cells.get_columns()
        if not lines:
            numbers = {index: _Numbers() for index, cells in enumerate(columns) if holds_numbers(cells)}
            texts = {index: [] for index in range(len(columns)) if index not in numbers}
        if mark is None and numbers:
            mark = decimal_mark(pl.concat([columns[index] for index in numbers], rechunk=True), sheet.separator)
        for index, column in numbers.items():
            column.add(columns[index], block.lines, mark)
        for index, parts in texts.items():
            parts.append(columns[index])
        lines.append(block.lines)
    if not lines:
        raise InputError(f"{sheet.name} has no rows of data{' below its header' if sheet.layout.has_header else ''}.")
    every_line = np.concatenate(lines)
    late = {index: _judge_whole(pl.concat(parts), every_line, mark, sheet) for index, parts in texts.items()}
    gathered = numbers | late
    return [gathered[index] for index in sorted(gathered)], every_line


def _judge_whole(cells: pl.Series, lines: Ints, mark: str | None, sheet: Sheet) -> _Numbers | pl.Series:
    """A column's numbers may all come after the first block."""
    if not holds_numbers(cells):
        return trimmed(cells)
    numbers = _Numbers()
    numbers.add(cells, lines, mark or decimal_mark(cells, sheet.separator))
    return numbers


def _used(cells: _Numbers | pl.Series) -> bool:
    return isinstance(cells, _Numbers) or (cells != "").any()


def _column(name: str, cells: _Numbers | pl.Series, sheet: Sheet, index: int) -> Column:
    if isinstance(cells, _Numbers):
        return cells.finish(name, sheet, index)
    missing = cells.str.to_lowercase().is_in(MISSING_TEXT)
    if missing.all():
        return NumberColumn(name, np.full(cells.len(), np.nan))
    return TextColumn(name, cells.set(missing, "").str.normalize("NFC").to_list())


def _distinct(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken[candidate] = None
    return list(taken)


def _refuse_totals(table: Table) -> None:
    """A row of totals would pass for an observation, and as an outlier it would wreck the fit."""
    texts = [column.values for column in table.columns if isinstance(column, TextColumn)]
    labels = [cells[-1] for cells in texts if _TOTAL.fullmatch(cells[-1]) and cells.count(cells[-1]) == 1]
    if labels or _ends_with_sums(table):
        sign = f"is labelled {quoted(labels[0])}" if labels else "is the sum of the rows above it"
        cause = f"the last row {sign}. Delete it, or move it up if it is data."
        raise line_error(table.name, int(table.lines[-1]), cause)


def _ends_with_sums(table: Table) -> bool:
    numbers = [column.values for column in table.columns if isinstance(column, NumberColumn) and not column.fault]
    filled = [values for values in numbers if not np.isnan(values[-1])]
    return table.rows > 5 and len(filled) > 1 and all(map(_ends_with_sum, filled))


def _ends_with_sum(values: Floats) -> bool:
    above = values[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(values[-1], np.nansum(above), rtol=1e-6, atol=0)
    return bool(is_sum and values[-1] != 0 and not (above == values[-1]).any())
