"""Reads the steps that a person worked out: iterates, and any values and gradients beside them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from gdviz.analysis.labels import Meaning, index_of, may_be_checked, meanings, stem_of
from gdviz.analysis.worksheet import Entry, Line, lines_of
from gdviz.analysis.written import NUMBER, Written, written
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import counted, listed, symbol
from gdviz.optim.stopping import MAX_STEPS

MAX_BYTES = 2_000_000

_Key = tuple[str, int | str]
"""A kind of quantity, and its coordinate or its label."""


class Homework(NamedTuple):
    steps: list[int]
    """Rising from 0, and perhaps with gaps."""
    first_number: int
    """What the writer calls the start: 0 or 1."""
    iterates: Written
    values: Written
    gradients: Written
    unnamed: dict[str, Written]
    """Columns that only their numbers can show to be f or a partial derivative. One with no heading is `column N`."""
    unread: list[str]
    """The labels of everything else."""

    @property
    def points(self) -> Floats:
        return self.iterates.values


@dataclass
class _Row:
    line: int
    step: int | None
    cells: dict[_Key, str] = field(default_factory=dict)


@lru_cache(maxsize=4)
def read_homework(text: str, variables: tuple[str, ...]) -> Homework:
    """The start comes first. Labels and headings say which number is which, in any order."""
    readings, faults = [], []
    may_have_commas = re.search(r"\d,\d", text) and not re.search(r"\d\.\d", text)
    for decimal_comma in (False, True) if may_have_commas else (False,):
        try:
            readings.append(_rows(lines_of(text, variables, decimal_comma), variables))
        except InputError as fault:
            faults.append(fault)
    if not readings:
        raise faults[0]
    if len(readings) == 2 and any(kind == "unnamed" for kind, _ in readings[0][0].cells):
        del readings[0]
    may_be_thousands = bool(faults) and not re.search(r"(?<![\d,])(0|\d{4,}),\d|\d,(\d\d?|\d{4,})(?!\d)", text)
    if readings[0] != readings[-1] or (may_have_commas and may_be_thousands):
        line = next(number for number, each in enumerate(text.splitlines(), 1) if re.search(r"\d,\d", each))
        raise InputError(f"Line {line}: a comma may be a decimal mark or a separator. Write decimals with a point.")
    return _gathered(readings[0], len(variables))


def _gathered(rows: list[_Row], size: int) -> Homework:
    def columns(kind: str, *which: int | str) -> Written:
        return written([[row.cells.get((kind, each), "") for each in which] for row in rows])

    keys = dict.fromkeys(key for row in rows for key in row.cells)
    return Homework(
        _steps(rows),
        rows[0].step or 0,
        columns("point", *range(size)),
        columns("value", 0)[:, 0],
        columns("gradient", *range(size)),
        {str(label): columns(kind, label)[:, 0] for kind, label in keys if kind == "unnamed"},
        [str(label) for kind, label in keys if kind == "unread"],
    )


def _rows(lines: list[Line], variables: tuple[str, ...]) -> list[_Row]:
    """A row for each step, which may be written over several lines."""
    lines = _with_step_column(lines, len(variables))
    found = [meanings(tuple(entry.label for entry in line.entries), variables) for line in lines]
    # A vector has its coordinates in the order in which the work first names them.
    named = dict.fromkeys(
        index
        for line, own in zip(lines, found, strict=True)
        for entry, each in zip(line.entries, own, strict=True)
        if each.kind == "point" and not _is_vector_as_variable(entry, each)
        for index in each.coordinates
    )
    order = tuple(named if len(named) == len(variables) else range(len(variables)))
    aliases = _aliases(lines, found, order, bool(named))
    rows: list[_Row] = []
    for line, own in zip(lines, found, strict=True):
        row = _row(line, list(_settled(line.entries, own, order, aliases)), variables)
        last = rows[-1] if rows else None
        if (
            last
            and last.cells.keys().isdisjoint(row.cells)
            and (row.step in (None, last.step) or _lacks_point(last, row))
        ):
            last.cells |= row.cells
            last.step = last.step if row.step is None else row.step
        elif row.cells or row.step is not None:
            rows.append(row)
    rows = _with_next([row for row in rows if row.cells])
    if not rows:
        raise InputError("There are no iterates to check. Give one a line, the start first.")
    for row in rows:
        if missing := [symbol(name) for index, name in enumerate(variables) if ("point", index) not in row.cells]:
            others = [str(label) for kind, label in row.cells if kind in ("unread", "unnamed")]
            hint = f" The variables are {listed(map(symbol, variables))}, not {listed(others)[:60]}." if others else ""
            raise InputError(f"Line {row.line} gives no {listed(missing)}.{hint}")
    _steps(rows)
    return rows


def _with_next(rows: list[_Row]) -> list[_Row]:
    """A column of next iterates repeats the row below, and so adds only its last."""
    for row, below in pairwise([*rows, last := _Row(rows[-1].line, None)] if rows else []):
        for (kind, index), cell in list(row.cells.items()):
            if kind == "next" and below.cells.setdefault(("point", index), cell) != cell:
                row.cells["unread", f"the next iterate in line {row.line}"] = ""
    return [*rows, last] if rows and last.cells else rows


def _lacks_point(last: _Row, row: _Row) -> bool:
    return last.step is None and all(kind != "point" for kind, _ in last.cells)


def _with_step_column(lines: list[Line], size: int) -> list[Line]:
    """With no heading, rows that are too long and begin with a rising count are step, iterate, and perhaps more."""
    table = [
        line.entries[0].cells for line in lines if line.step is None and line.entries and not line.entries[0].label
    ]
    if not table or len(table) < len(lines) or len(table[0]) <= size:
        return lines
    counts = [int(cells[0][:9]) if cells[0].isdecimal() else -1 for cells in table]
    if counts[0] not in (0, 1) or len(table) == 1 < len(table[0]) - size or any(a >= b for a, b in pairwise(counts)):
        return lines
    numbered = []
    for line, count, cells in zip(lines, counts, table, strict=True):
        more = [Entry(f"column {place} ", [cell]) for place, cell in enumerate(cells[size + 1 :], size + 2)]
        numbered.append(Line(line.number, count, [Entry("", cells[1 : size + 1]), *more, *line.entries[1:]]))
    return numbered


def _is_vector_as_variable(entry: Entry, each: Meaning) -> bool:
    """Such as θ₂ = (1, 2), where θ₂ is also a variable's name."""
    return each.kind == "point" and len(each.coordinates) == 1 < len(entry.cells)


def _aliases(
    lines: list[Line], found: list[tuple[Meaning, ...]], order: tuple[int, ...], names_variables: bool
) -> dict[str, tuple[int, ...]]:
    """The coordinates that the work's own letters stand for, such as Θ for (x, y), or p and q."""
    has_points = any(each.kind == "point" for own in found for each in own)
    for line, own in zip(lines, found, strict=True):
        counts = {
            stem_of(entry.label): len(entry.cells)
            for entry, each in zip(line.entries, own, strict=True)
            if each.kind == "unknown" and all(map(NUMBER.fullmatch, entry.cells))
        }
        if not counts or any(each.kind == "point" for each in own):
            continue
        first = next(iter(counts))
        # Unlike `Exercise: 3`, a name for the iterate comes again.
        comes_again = any(stem_of(entry.label) == first for entry in lines[-1].entries)
        is_usual = first.lower() in ("θ", "x", "w", "p")
        is_iterate = (is_usual and (len(order) > 1 or not names_variables)) or (comes_again and not has_points)
        if counts[first] == len(order) and is_iterate:
            return {first: order}
        if list(counts.values()) == [1] * len(order) and comes_again and not has_points:
            return {stem: (index,) for index, stem in enumerate(counts)}
    return {}


def _settled(
    entries: list[Entry], found: tuple[Meaning, ...], order: tuple[int, ...], aliases: dict[str, tuple[int, ...]]
) -> Iterator[tuple[Entry, Meaning]]:
    """With the meanings that only the whole work shows."""
    for entry, each in zip(entries, found, strict=True):
        if len(entry.cells) == len(order) and _is_vector_as_variable(entry, each):
            each = Meaning("point", order, index_of(entry.label))
        elif each.kind == "unknown" and stem_of(entry.label) in aliases:
            each = Meaning("point", aliases[stem_of(entry.label)], each.step)
        elif each.kind in ("point", "next", "gradient") and not each.coordinates:
            each = each._replace(coordinates=order)
        yield entry, each


def _row(line: Line, entries: list[tuple[Entry, Meaning]], variables: tuple[str, ...]) -> _Row:
    row = _Row(line.number, line.step)
    for (label, cells), each in entries:
        keys: list[_Key] = [(each.kind, index) for index in each.coordinates or (0,)]
        if each.kind == "setting":
            continue
        if each.kind == "unknown":
            is_candidate = label.startswith("column ") or may_be_checked(label, variables)
            if not (is_candidate and len(cells) == 1 and NUMBER.fullmatch(cells[0])):
                if any(map(NUMBER.fullmatch, cells)):
                    row.cells["unread", label.strip()] = ""
                continue
            keys = [("unnamed", label.strip())]
        if each.kind == "step" and not (len(cells) == 1 and re.fullmatch(r"\d{1,9}(\.0*)?", cells[0])):
            if any(map(NUMBER.fullmatch, cells)):
                row.cells["unread", label] = ""
            continue
        if each.kind == "gradient" and len(cells) == 1 < len(keys):
            # Perhaps its norm.
            row.cells["unread", label] = ""
            continue
        _check_numbers(line.number, label, cells, len(keys))
        if each.kind == "step":
            row.step = int(float(cells[0]))
        elif not row.cells.keys().isdisjoint(keys):
            raise InputError(f"Line {line.number} gives {label or 'an iterate'} twice. Give one iterate a line.")
        else:
            row.cells |= zip(keys, cells, strict=True)
    indices = {each.step for _, each in entries if each.kind == "point"}
    if row.step is None and len(indices) == 1:
        row.step = indices.pop()
    return row


def _check_numbers(line: int, label: str, cells: list[str], count: int) -> None:
    for cell in cells:
        if not NUMBER.fullmatch(cell):
            raise InputError(f"Line {line}: '{cell[:40]}' is not a number.")
        if "/" not in cell and abs(float(cell)) == float("inf"):
            raise InputError(f"Line {line}: the number is too large.")
    if len(cells) != count:
        hint = " Name the columns in a heading." if len(cells) > count and not label else ""
        raise InputError(
            f"Line {line} has {counted(len(cells), 'number')}, but {label or 'an iterate'} has {count}.{hint}"
        )


def _steps(rows: list[_Row]) -> list[int]:
    """The start may be numbered 0 or 1. A line without a number follows on from the one before."""
    if (first := rows[0].step or 0) > 1:
        raise InputError(f"Line {rows[0].line} is step {first}, but the first line must be the start.")
    steps = [0]
    for row in rows[1:]:
        steps.append(steps[-1] + 1 if row.step is None else row.step - first)
        if not steps[-2] < steps[-1] <= MAX_STEPS:
            raise InputError(f"Line {row.line}: the step numbers must rise, to at most {MAX_STEPS:,}.")
    return steps
