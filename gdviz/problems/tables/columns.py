"""Turns cells into columns of numbers and columns of text."""

import io
from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Ints
from gdviz.errors import InputError
from gdviz.problems.tables.layout import Layout
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.numbers import Numbers
from gdviz.problems.tables.spelling import decimal_mark, holds_numbers, is_garbled, trimmed
from gdviz.problems.tables.split import Block, Sheet
from gdviz.problems.tables.totals import refuse_other_totals, without_totals
from gdviz.problems.tables.types import (
    MISSING_TEXT,
    Column,
    NumberColumn,
    Table,
    TextColumn,
    distinct_names,
    made_up_name,
    quoted,
)


def typed_table(sheet: Sheet, lenient: bool) -> Table:
    header, skipped = sheet.layout.header, list(sheet.layout.skipped)
    if not lenient and (garbled := next(filter(is_garbled, header), None)):
        raise InputError(
            f"{sheet.name} has a column whose name reads as {quoted(garbled)}, so its text is in an encoding that "
            "gdviz does not read. Save as UTF-8 (in Excel, CSV UTF-8), or retype the name."
        )
    gathered, lines = _gather(sheet, sheet.filled_blocks() if lenient else _data_blocks(sheet, skipped), not lenient)
    # An empty column with no name is only the separator at the start or end of each line.
    kept = [index for index, name in enumerate(header) if name or _used(gathered[index])]
    names = distinct_names([header[index] or made_up_name(place) for place, index in enumerate(kept)])
    columns = tuple(_column(name, gathered[index], sheet, index) for name, index in zip(names, kept, strict=True))
    table = Table(sheet.name, columns, lines, sheet.layout.has_header, tuple(skipped), lenient)
    refuse_other_totals(table)
    return table


def typed_frame(data: bytes, name: str) -> Table:
    """From Arrow's file format. Lines are counted from 1, with no header."""
    try:
        frame = pl.read_ipc(io.BytesIO(data))
        if not frame.height or not set(frame.dtypes) <= {pl.Float64(), pl.String()}:
            raise pl.exceptions.SchemaError
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name} in this scene is damaged.") from None
    sheet, lines = Sheet(name, Layout(tuple(frame.columns), True, 1, False), "", ()), np.arange(1, frame.height + 1)

    def column(index: int, cells: pl.Series) -> Column:
        title = cells.name or made_up_name(index)
        if cells.dtype == pl.Float64 and not cells.is_infinite().any():
            return NumberColumn(title, cells.to_numpy())
        return _column(title, _judge_whole(cells.cast(pl.String), lines, ".", sheet, True), sheet, index)

    return Table(name, tuple(column(*each) for each in enumerate(frame)), lines, True)


def _data_blocks(sheet: Sheet, skipped: list[str]) -> Iterator[Block]:
    blocks = sheet.filled_blocks()
    if (last := next(blocks, None)) is None:
        return
    for block in blocks:
        if block.cells.height < 10:
            last = Block(pl.concat([last.cells, block.cells]), np.concatenate([last.lines, block.lines]))
        else:
            yield last
            last = block
    last, totals = without_totals(last)
    skipped += totals
    yield last


def _gather(sheet: Sheet, blocks: Iterator[Block], units: bool) -> tuple[list[Numbers | pl.Series], Ints]:
    numbers: dict[int, Numbers] = {}
    texts: dict[int, list[pl.Series]] = {}
    lines: list[Ints] = []
    mark = None if sheet.separator else "."  # a workbook's numbers have no locale
    for block in blocks:
        columns = block.cells.get_columns()
        if not lines:
            numbers = {index: Numbers(units) for index, cells in enumerate(columns) if holds_numbers(cells, units)}
            texts = {index: [] for index in range(len(columns)) if index not in numbers}
        if mark is None and numbers:
            mark = decimal_mark(pl.concat([columns[index] for index in numbers], rechunk=True), sheet.separator, units)
        for index, column in numbers.items():
            column.add(columns[index], block.lines, mark)
        for index, parts in texts.items():
            parts.append(columns[index])
        lines.append(block.lines)
    if not lines:
        raise InputError(f"{sheet.name} has no rows of data{' below its header' if sheet.layout.has_header else ''}.")
    every_line = np.concatenate(lines)
    late = {index: _judge_whole(pl.concat(parts), every_line, mark, sheet, units) for index, parts in texts.items()}
    gathered = numbers | late
    return [gathered[index] for index in sorted(gathered)], every_line


def _judge_whole(cells: pl.Series, lines: Ints, mark: str | None, sheet: Sheet, units: bool) -> Numbers | pl.Series:
    """A column's numbers may all come after the first block."""
    if not holds_numbers(cells, units):
        return trimmed(cells)
    numbers = Numbers(units)
    numbers.add(cells, lines, mark or decimal_mark(cells, sheet.separator, units))
    return numbers


def _used(cells: Numbers | pl.Series) -> bool:
    return isinstance(cells, Numbers) or (cells != "").any()


def _column(name: str, cells: Numbers | pl.Series, sheet: Sheet, index: int) -> Column:
    if isinstance(cells, Numbers):
        return cells.finish(name, sheet, index)
    missing = cells.str.to_lowercase().is_in(MISSING_TEXT)
    if missing.all():
        return NumberColumn(name, np.full(cells.len(), np.nan))
    return TextColumn(name, cells.set(missing, "").str.normalize("NFC").to_list())
