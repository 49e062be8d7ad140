"""A column of numbers as it is read, a block at a time. Its text is dropped, to save memory."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.notation import exact
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.roles import MOST_WORDS, is_code_name
from gdviz.problems.tables.spelling import is_number, read_numbers, trimmed, why_unread
from gdviz.problems.tables.split import Sheet
from gdviz.problems.tables.types import Column, NumberColumn, TextColumn, quoted
from gdviz.problems.tables.units import has_decimal_point, is_currency, is_unit, undressed

_CODE = re.compile(r"[A-Za-z].*\d.*|\d+[A-Z]|\d+([-/][A-Za-z\d]+)+|\d+[A-Za-z]+\d{2,}\w*")
_RANK = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|(or )?more|plus)|\d+ ?[-–] ?\d+")


class _Cell(NamedTuple):
    line: int
    text: str


@dataclass
class Numbers:
    reads_units: bool
    # Grows in place, where joining parts would hold every number twice.
    buffer: bytearray = field(default_factory=bytearray)
    unread: list[tuple[Ints, pl.Series]] = field(default_factory=list)
    """The places and the text of the cells that are not plain numbers, unless they have the column's unit."""
    first_unread: tuple[_Cell, str | None] | None = None
    """With the decimal mark."""
    units: dict[str, _Cell] = field(default_factory=dict)
    """Where each first occurs. A number with none is under the empty one."""

    def add(self, cells: pl.Series, lines: Ints, mark: str | None) -> None:
        values, unread = read_numbers(cells, mark)
        # Zero is the same in any unit.
        if "" not in self.units and (is_bare := np.isfinite(values) & (values != 0)).any():
            self.units[""] = _Cell(int(lines[is_bare.argmax()]), cells[int(is_bare.argmax())])
        texts = trimmed(cells.filter(pl.Series(unread))) if unread.any() else None
        if texts is not None and self.reads_units:
            texts = self._read_units(texts, values, unread, lines, mark)
        if texts is not None and unread.any():
            row = int(unread.argmax())
            self.first_unread = self.first_unread or (_Cell(int(lines[row]), texts[0]), mark)
            self.unread.append((len(self.buffer) // 8 + np.flatnonzero(unread), texts))
        self.buffer += values.data

    def _read_units(self, texts: pl.Series, values: Floats, unread: Mask, lines: Ints, mark: str | None) -> pl.Series:
        """Fills in the cells that have the column's first unit, and gives the text of the rest."""
        (numbers, units), rows = undressed(texts), np.flatnonzero(unread)
        if not (found := units.is_not_null()).any():
            return texts
        first = int(found.arg_max() or 0)
        unit = self.unit or str(units[first])
        if not (is_unit(unit) or (found.mean() == 1 and "" not in self.units) or self.unit):
            return texts
        self.units.setdefault(unit, _Cell(int(lines[rows[first]]), texts[first]))
        read, _ = read_numbers(numbers, "." if mark is None and has_decimal_point(unit) else mark)
        is_read = np.isfinite(read) & (units == unit).fill_null(False).to_numpy()
        values[rows[is_read]], unread[rows[is_read]] = read[is_read], False
        return texts.filter(pl.Series(~is_read))

    @property
    def unit(self) -> str:
        return next(filter(None, self.units), "")

    def finish(self, name: str, sheet: Sheet, index: int) -> Column:
        values = np.frombuffer(self.buffer, np.float64)
        if self.first_unread is None:
            if "" not in self.units or not self.unit or is_currency(self.unit):
                return NumberColumn(name, values, unit=self.unit)
            odd, other = sorted(self.units.values(), reverse=True)
            return NumberColumn(name, values, f"{sheet.place(odd.line, index)}: {_unlike(odd, other, name)}")
        texts = pl.concat([part for _, part in self.unread])
        if self.reads_units and not self.unit and _are_labels(name, values, texts):
            return self._as_text(name, values, texts)
        (cell, mark), count = self.first_unread, texts.len()
        (number,), (unit,) = undressed(pl.Series([cell.text]))
        if self.unit and unit and unit != self.unit:
            cause = _unlike(cell, self.units[self.unit], name)
        else:
            cause = why_unread(number if unit == self.unit and is_number(number) else cell.text, name, mark)
        others = f" The column has {count:,} cells that cannot be read." if count > 1 else ""
        return NumberColumn(name, values, f"{sheet.place(cell.line, index)}: {cause}{others}", count)

    def _as_text(self, name: str, values: Floats, texts: pl.Series) -> TextColumn:
        cells = [
            f"{value:.0f}" if value.is_integer() else exact(value) if value == value else ""
            for value in values.tolist()
        ]
        for row, text in zip(np.concatenate([rows for rows, _ in self.unread]).tolist(), texts, strict=True):
            cells[row] = text
        return TextColumn(name, cells)


def _unlike(odd: _Cell, other: _Cell, name: str) -> str:
    return (
        f"{quoted(odd.text)} in {quoted(name)} does not have the unit of {quoted(other.text)} on line {other.line}. "
        "Write the whole column in one unit, or with none."
    )


def _are_labels(name: str, values: Floats, unread: pl.Series) -> bool:
    """Codes such as 113803 and PC 17599, or ranks such as 1, 2 and 3+. One odd cell is more likely a slip."""
    numbers = values[np.isfinite(values)]
    if (numbers != np.round(numbers)).any():
        return False
    if is_code_name(name):
        return True
    words = Counter(unread.head(1_000).to_list())
    if unread.len() > 1 and all(map(_RANK.fullmatch, words)):
        return len(np.unique(numbers)) + len(words) <= MOST_WORDS
    coded = sum(_CODE.fullmatch(word) is not None for word in words)
    return coded >= 2 and 4 * coded >= 3 * len(words) and unread.len() >= 0.05 * len(numbers)
