"""The cells of a spreadsheet workbook."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from gdviz.errors import InputError
from gdviz.problems.tables.layout import SAMPLE_ROWS, Row, find_layout
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.preamble import layout_below_preamble
from gdviz.problems.tables.spelling import is_number, trim
from gdviz.problems.tables.split import Block, Sheet, without_blank_rows
from gdviz.problems.tables.xlsx import Irregulars, Merge, Place, find_irregulars


def split_workbook(data: bytes, name: str, header: bool | None, lenient: bool) -> Sheet:
    """With `lenient`, errors, formulas with no value and the rest of a merged cell are empty."""
    sheet, frame, left = _first_sheet(data, name)
    irregulars = Irregulars() if lenient else find_irregulars(data, sheet)
    frame, left = _with_texts(frame, left, irregulars.texts)
    block = without_blank_rows(Block(frame, np.arange(1, frame.height + 1)))
    cells, lines = _unmerged(block, left, irregulars.merges, across=False)
    opening = zip(lines.tolist(), cells.head(SAMPLE_ROWS if lenient else 3 * SAMPLE_ROWS).iter_rows(), strict=False)
    sample = [Row(line, [trim(cell or "") for cell in row]) for line, row in opening]
    layout = find_layout(sample, "", header, name) if lenient else layout_below_preamble(sample, "", name)
    start = int(np.searchsorted(lines, layout.first_line))
    # Only now, since a title that is spread across the columns would pass for a row.
    body = _unmerged(Block(cells[start:], lines[start:]), left, irregulars.merges, across=True)
    return Sheet(name, layout, "", [body], left)


def _first_sheet(data: bytes, name: str) -> tuple[str, pl.DataFrame, int]:
    """The first visible sheet with more than notes on it: its name, its cells as text, and its first column."""
    import fastexcel

    notes = None
    try:
        book = fastexcel.read_excel(data)
        for sheet in book.sheet_names:
            text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            if text.visible == "visible" and text.width:
                numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float")
                frame = pl.DataFrame(list(map(_with_all_digits, text.to_polars(), numbers.to_polars())))
                found = sheet, frame, text.selected_columns[0].absolute_index
                if frame.width > 1 or any(map(is_number, frame.to_series().drop_nulls())):
                    return found
                notes = notes or found
    except fastexcel.FastExcelError:
        raise InputError(f"{name} cannot be opened as a workbook. Save it again, or as CSV.") from None
    if notes is None:
        raise InputError(f"{name} is empty.")
    return notes


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number when it writes it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)


def _with_texts(frame: pl.DataFrame, left: int, texts: Mapping[Place, str]) -> tuple[pl.DataFrame, int]:
    """The frame grows to hold them, so its first column may change."""
    # A stray formula far from the table is no part of it, and would make the frame vast.
    reach = len({column for _, column in texts})
    texts = {
        (row, column): text
        for (row, column), text in texts.items()
        if row < frame.height + len(texts) and left - reach <= column < left + frame.width + reach
    }
    if not texts:
        return frame, left
    by_column: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in texts.items():
        by_column[column][row] = text
    height = max(frame.height, 1 + max(row for row, _ in texts))
    present = dict(enumerate(frame, left))
    places = range(min(left, *by_column), max(*present, *by_column) + 1)
    columns = []
    for place in places:
        cells = present.get(place, pl.Series(dtype=pl.String))
        cells = cells.extend_constant(None, height - cells.len()).alias(str(place))
        columns.append(cells.scatter(list(new), list(new.values())) if (new := by_column.get(place)) else cells)
    return pl.DataFrame(columns), places.start


def _unmerged(block: Block, left: int, merges: Sequence[Merge], across: bool) -> Block:
    """A merged cell's value holds in each of its rows. A number also holds in each column, where a word is a remark."""
    if not merges:
        return block
    columns = block.cells.get_columns()
    filled: dict[int, dict[int, str]] = defaultdict(dict)
    for (top, first), (bottom, last) in merges:
        start, end = np.searchsorted(block.lines, [top + 1, bottom + 2]).tolist()
        if start == end or block.lines[start] != top + 1 or not 0 <= first - left < len(columns):
            continue
        value = columns[first - left][start] or ""
        width = last - first + 1 if across and is_number(value) else 1
        for column in range(first - left, min(first - left + width, len(columns))):
            filled[column] |= dict.fromkeys(range(start, end), value)
    for column, new in filled.items():
        columns[column] = columns[column].clone().scatter(list(new), list(new.values()))
    return Block(pl.DataFrame(columns), block.lines)
