"""The cells of a spreadsheet workbook."""

import numpy as np
import polars as pl

from gdviz.errors import InputError
from gdviz.problems.tables.layout import SAMPLE_ROWS, Row, find_layout
from gdviz.problems.tables.spelling import trim
from gdviz.problems.tables.split import Block, Sheet, without_blank_rows


def split_workbook(data: bytes, name: str, header: bool | None) -> Sheet:
    frame = _first_sheet(data, name)
    cells, lines = without_blank_rows(Block(frame, np.arange(1, frame.height + 1)))
    opening = zip(lines.tolist(), cells.head(SAMPLE_ROWS).iter_rows(), strict=False)
    sample = [Row(line, [trim(cell or "") for cell in row]) for line, row in opening]
    layout = find_layout(sample, "", header, name)
    start = int(np.searchsorted(lines, layout.first_line))
    return Sheet(name, layout, "", [Block(cells[start:], lines[start:])])


def _first_sheet(data: bytes, name: str) -> pl.DataFrame:
    """The first visible sheet that has anything on it, as text."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        for sheet in book.sheet_names:
            text = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
            if text.visible == "visible" and text.width:
                numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float")
                return pl.DataFrame(list(map(_with_all_digits, text.to_polars(), numbers.to_polars())))
    except fastexcel.FastExcelError:
        raise InputError(f"{name} cannot be opened as a workbook. Save it again, or as CSV.") from None
    raise InputError(f"{name} is empty.")


def _with_all_digits(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """fastexcel rounds a number when it writes it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)
