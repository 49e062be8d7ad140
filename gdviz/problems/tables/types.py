"""What a table is, once it has been read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError

MAX_ROWS = 5_000_000
MAX_COLUMNS = 20_000
MISSING_TEXT = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?")


@dataclass(frozen=True, eq=False)
class NumberColumn:
    name: str
    _values: Floats
    # Raised on use rather than on reading, so that a column nobody wants cannot block the file.
    fault: str = ""
    unread: int = 0
    unit: str = ""
    """What its cells were written with, such as $ or kg."""

    @property
    def filled(self) -> int:
        return self.unread + int(np.count_nonzero(~np.isnan(self._values)))

    @property
    def values(self) -> Floats:
        """NaN where a cell is missing. Raises the fault, if a cell was neither that nor a number."""
        if self.fault:
            raise InputError(self.fault)
        return self._values


@dataclass(frozen=True, eq=False)
class TextColumn:
    name: str
    values: list[str]  # empty where a cell is missing


Column = NumberColumn | TextColumn


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    columns: tuple[Column, ...]
    lines: Ints  # where each row starts in the source, from 1
    has_header: bool
    skipped: tuple[str, ...] = ()
    """The lines that were taken not to be data, each with the reason."""
    lenient: bool = False
    """It is from a version 1 scene, and its columns are chosen as they were then."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def rows(self) -> int:
        return len(self.lines)


def made_up_name(index: int) -> str:
    return f"column {index + 1}"


def distinct_names(names: Sequence[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        candidate, copy = name, 1
        while candidate in taken:
            copy += 1
            candidate = f"{name} ({copy})"
        taken[candidate] = None
    return list(taken)


def line_error(name: str, line: int, cause: str) -> InputError:
    return InputError(f"{name}, line {line}: {cause}")


def too_many_rows(name: str) -> InputError:
    return InputError(f"{name} is past the limit of {MAX_ROWS:,} rows.")


def quoted(text: str, most: int = 40) -> str:
    """A cell for a one-line message, with anything invisible spelled out."""
    return repr(text if len(text) <= most else text[:most] + "…")
