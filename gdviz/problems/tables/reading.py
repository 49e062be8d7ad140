"""Tables from files and from pasted text. The reading modules load polars, so they load on first use."""

from pathlib import Path
from typing import TYPE_CHECKING

from gdviz.files import Progress, read_bytes, unwatched
from gdviz.problems.tables.types import Table

if TYPE_CHECKING:
    from gdviz.problems.tables.cells import Cells
    from gdviz.problems.tables.split import Sheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MAX_WORKBOOK_BYTES = 500_000_000


def read_table(path: Path, progress: Progress = unwatched, lenient: bool = False) -> Table:
    """`progress` hears the fraction done, on the calling thread, and may raise to cancel.

    `lenient` is the reading of version 1 scenes. A garbled name is kept, a workbook's cell is missing unless it holds
    a value of its own, and no units, totals or long preamble are looked for.
    """
    from gdviz.problems.tables.columns import typed_table

    table = typed_table(_open(path, None, progress, lenient), lenient)
    progress(1.0)
    return table


def parse_table(text: str, name: str, lenient: bool = False) -> Table:
    from gdviz.problems.tables.columns import typed_table
    from gdviz.problems.tables.split import split_text
    from gdviz.problems.tables.text import text_blocks

    return typed_table(split_text(text_blocks(text, name), name, None, lenient), lenient)


def parse_workbook(data: bytes, name: str, lenient: bool = False) -> Table:
    from gdviz.problems.tables.columns import typed_table
    from gdviz.problems.tables.workbook import split_workbook

    return typed_table(split_workbook(data, name, None, lenient), lenient)


def parse_frame(data: bytes, name: str) -> Table:
    from gdviz.problems.tables.columns import typed_frame

    return typed_frame(data, name)


def read_cells(path: Path, header: bool | None = None, progress: Progress = unwatched) -> "Cells":
    """The cells as they were written. `header` says whether there is one; None finds out."""
    from gdviz.problems.tables.cells import Cells

    cells = Cells(_open(path, header, progress, lenient=True))
    progress(1.0)
    return cells


def _open(path: Path, header: bool | None, progress: Progress, lenient: bool) -> "Sheet":
    from gdviz.problems.tables.split import split_text
    from gdviz.problems.tables.text import file_blocks
    from gdviz.problems.tables.workbook import split_workbook

    progress(0.0)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return split_workbook(read_bytes(path, _MAX_WORKBOOK_BYTES), path.name, header, lenient)
    return split_text(file_blocks(path, progress), path.name, header, lenient)
