"""A table's cells as written, for readers that know what each column means."""

from collections.abc import Sequence

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.spelling import decimal_mark, read_numbers, trimmed, why_unread
from gdviz.problems.tables.split import Sheet
from gdviz.problems.tables.types import line_error, made_up_name


class Cells:
    """Columns are counted from 0. A header with no rows below it is allowed."""

    def __init__(self, sheet: Sheet) -> None:
        blocks = list(sheet.filled_blocks())
        header = sheet.layout.header
        empty = [pl.Series(dtype=pl.String) for _ in header]
        columns = pl.concat([block.cells for block in blocks]).get_columns() if blocks else empty
        # Separators at the ends of lines make no column.
        while header and not header[-1] and (trimmed(columns[len(header) - 1]) == "").all():
            header = header[:-1]
        self._columns, self._separator = columns[: len(header)], sheet.separator
        self.name = sheet.name
        self.names = tuple(name or made_up_name(index) for index, name in enumerate(header))
        self.has_header = sheet.layout.has_header
        self.lines: Ints = np.concatenate([block.lines for block in blocks] or [np.zeros(0, np.int64)])

    def text(self, column: int) -> list[str]:
        """Without quotes and padding, and otherwise untouched: 007 and NA stay as they are."""
        return trimmed(self._columns[column]).to_list()

    def numbers(self, columns: Sequence[int]) -> Floats:
        """A matrix of rows by columns, NaN where a cell is missing. Any other word is reported."""
        if not columns:
            return np.zeros((len(self.lines), 0))
        cells = pl.concat([self._columns[column] for column in columns], rechunk=True)
        mark = decimal_mark(cells, self._separator) if self._separator else "."
        values, unread = read_numbers(cells, mark)
        if unread.any():
            first = int(unread.argmax())
            column, row = divmod(first, len(self.lines))
            cause = why_unread(cells[first], self.names[columns[column]], mark)
            raise line_error(self.name, int(self.lines[row]), cause)
        return np.ascontiguousarray(values.reshape(len(columns), len(self.lines)).T)
