"""Tables from files and from pasted text. The reading modules load polars, so they load on first use."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gdviz.files import read_bytes
from gdviz.problems.tables.types import Table

if TYPE_CHECKING:
    from gdviz.problems.tables.cells import Cells
    from gdviz.problems.tables.split import Sheet

Progress = Callable[[float], None]
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MAX_WORKBOOK_BYTES = 500_000_000


def read_table(path: Path, progress: Progress | None = None) -> Table:
    """`progress` hears the fraction done, on the calling thread, and may raise to cancel."""
    from gdviz.problems.tables.columns import typed_table

    report = progress or _ignore
    table = typed_table(_open(path, None, report))
    report(1.0)
    return table


def parse_table(text: str, name: str) -> Table:
    from gdviz.problems.tables.columns import typed_table
    from gdviz.problems.tables.split import split_text
    from gdviz.problems.tables.text import text_blocks

    return typed_table(split_text(text_blocks(text, name), name, None))


def parse_workbook(data: bytes, name: str) -> Table:
    from gdviz.problems.tables.columns import typed_table
    from gdviz.problems.tables.workbook import split_workbook

    return typed_table(split_workbook(data, name, None))


def read_cells(path: Path, header: bool | None = None, progress: Progress | None = None) -> "Cells":
    """The cells as they were written. `header` says whether there is one; None finds out."""
    from gdviz.problems.tables.cells import Cells

    report = progress or _ignore
    cells = Cells(_open(path, header, report))
    report(1.0)
    return cells


def _open(path: Path, header: bool | None, progress: Progress) -> "Sheet":
    from gdviz.problems.tables.split import split_text
    from gdviz.problems.tables.text import file_blocks
    from gdviz.problems.tables.workbook import split_workbook

    progress(0.0)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return split_workbook(read_bytes(path, _MAX_WORKBOOK_BYTES), path.name, header)
    return split_text(file_blocks(path, progress), path.name, header)


def _ignore(_fraction: float) -> None:
    """The progress listener of a caller who gave none."""
