"""A row of totals would pass for an observation, and as an outlier it would wreck the fit."""

import re

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.tables.spelling import trim
from gdviz.problems.tables.split import Block
from gdviz.problems.tables.types import NumberColumn, Table, TextColumn, line_error, quoted

_LABEL = re.compile(
    r"(?:(?:grand|overall) )?(?:totals?|totale|sum|summe|gesamt|average|avg\.?|mean|median)(?: \(.*\))?:?",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r"(sub-?|grand )?total:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle)\b|[*†©]", re.IGNORECASE)
_MOST_ROWS = 8


def is_total(label: str) -> bool:
    return _LABEL.fullmatch(label) is not None


def without_totals(block: Block) -> tuple[Block, list[str]]:
    """For a table's last block. A label that other rows have too is a word like any other."""
    skipped: list[str] = []
    cells, lines = block
    while len(skipped) < _MOST_ROWS and cells.height > 1:
        row = [trim(cell or "") for cell in cells.row(-1)]
        place = next((index for index, cell in enumerate(row) if any(map(str.isalpha, cell[:1]))), 0)
        if is_total(row[place]) and (cells.to_series(place) == cells[-1, place]).sum() == 1:
            skipped.insert(0, f"line {lines[-1]} (labelled {quoted(row[place])})")
        elif len(row) > 1 and not any(row[1:]) and _FOOTNOTE.match(row[0]):
            skipped.insert(0, f"line {lines[-1]} (a note)")
        else:
            break
        cells, lines = cells[:-1], lines[:-1]
    return Block(cells, lines), skipped


def refuse_other_totals(table: Table) -> None:
    """Those that are not labelled, or not at the end, and so may be data."""
    for column in table.columns if not table.lenient else ():
        if isinstance(column, TextColumn) and len(words := set(column.values)) > len(table.lines) / 4:
            found = [word for word in words if _SUBTOTAL.fullmatch(word)]
            if found and len(words) > 4:
                row = min(map(column.values.index, found))
                cause = f"this row is labelled {quoted(column.values[row])}. Delete it, or rename it if it is data."
                raise line_error(table.name, int(table.lines[row]), cause)
    numbers = [column.values for column in table.columns if isinstance(column, NumberColumn) and not column.fault]
    filled = [values for values in numbers if not np.isnan(values[-1])]
    if table.rows > 5 and len(filled) > 1 and all(map(_ends_with_sum, filled)):
        cause = "the last row is the sum of the rows above it. Label it Total, or move it up if it is data."
        raise line_error(table.name, int(table.lines[-1]), cause)


def _ends_with_sum(values: Floats) -> bool:
    above = values[:-1]
    with np.errstate(over="ignore", invalid="ignore"):
        is_sum = np.isclose(values[-1], np.nansum(above), rtol=1e-6, atol=0)
    return bool(is_sum and values[-1] != 0 and not (above == values[-1]).any())
