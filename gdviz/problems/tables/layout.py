"""Finds a table's separator, header and first row from its opening lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gdviz.errors import InputError
from gdviz.notation import counted
from gdviz.problems.tables.spelling import is_number, is_word, trim
from gdviz.problems.tables.types import MAX_COLUMNS, line_error

SPACES = " "
SAMPLE_ROWS = 200
# Comments, code fences and ruled lines, but not a spreadsheet's #N/A and its kin.
_REMARK = re.compile(r"\s*(#(?!N/?A\b|[A-Z/0]+[!?])|```|[|:+ ]*(---|===)[-=|:+\s]*$)")
_QUOTED_CELL = re.compile(r'(?<![^\n\t;|, ])"(?:[^"]|"")*+"')


class Row(NamedTuple):
    line: int
    cells: list[str]
    remark: bool = False


@dataclass(frozen=True)
class Layout:
    header: tuple[str, ...]  # one name a column, empty where there is none
    has_header: bool
    first_line: int
    starts_with_text: bool
    skipped: tuple[str, ...] = ()

    def is_data(self, row: Row) -> bool:
        """A row may begin with text such as #12, which in a number column is a row commented out."""
        if not row.remark:
            return True
        fits = self.starts_with_text and len(row.cells) == len(self.header)
        return fits and re.match(r"#\w", row.cells[0]) is not None


def split_rows(lines: Sequence[str], first_line: int, separator: str, name: str) -> Iterator[Row]:
    """The rows that are not blank."""
    # The empty last line shows up a quote left open on the line before it.
    lines = [*lines, ""]
    plain = (_prepared(line, separator) for line in lines)
    reader = csv.reader(plain, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1:
                # Only the strict reader tells a cell of several lines from rows swallowed by a stray quote.
                spanned = [_prepared(line, separator) for line in lines[start : reader.line_num]]
                next(csv.reader(spanned, delimiter=separator, skipinitialspace=True, strict=True))
            if any(cells := [trim(cell) for cell in cells]):
                yield Row(first_line + start, cells, _REMARK.match(lines[start]) is not None)
            start = reader.line_num
    except csv.Error:
        cause = "a quote is never closed, or a cell is too long. Close the quote or remove it."
        raise line_error(name, first_line + start, cause) from None


def _prepared(line: str, separator: str) -> str:
    if '"' in line and line.count('"') % 2 and _REMARK.match(line):
        line = line.replace('"', "")
    return (" ".join(line.split()) if separator == SPACES else line) + "\n"


def find_separator(lines: Sequence[str]) -> str:
    text = "\n".join(line for line in lines if trim(line) and not _REMARK.match(line))
    bare = _QUOTED_CELL.sub(_stand_in, text).split("\n")
    scores = {separator: _number_share(bare, separator) for separator in "\t;|, "}
    # Commas and spaces also occur inside cells, so the rarer marks come first.
    for separator in "\t;|":
        if scores[separator] > 0:
            return separator
    if scores[SPACES] == scores[","] > 0 and _heading_is_spaced(bare):
        return SPACES
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] >= 0 else ","


def _heading_is_spaced(lines: Sequence[str]) -> bool:
    """A row such as `oak 1,5` splits as well at the comma as at the space, so its heading decides."""
    if len(lines) < 2 or "," in lines[0]:
        return False
    return len(lines[0].split()) == len(lines[1].split()) and any(map(is_number, lines[1].split()))


def _stand_in(match: re.Match[str]) -> str:
    return "0" if is_number(trim(match[0][1:-1])) else "text"


def _number_share(lines: Sequence[str], separator: str) -> float:
    """The share of cells that are numbers, or -1 if the separator is not on most of the later lines."""
    later = [line for line in lines[len(lines) // 2 :] if separator == SPACES or separator in line]
    rows = [line.split() if separator == SPACES else line.split(separator) for line in later]
    rows = [row[:50] for row in rows if len(row) > 1]
    if 2 * len(rows) <= len(lines) - len(lines) // 2 - (separator == ",") or not rows:
        return -1
    cells = [trim(cell) for row in rows for cell in row]
    # In 1,5 2,5 the comma leaves "5 2", which must not pass for a number with a thousands gap.
    return sum(is_number(cell) and (separator != "," or " " not in cell) for cell in cells) / len(cells)


def find_layout(sample: Sequence[Row], separator: str, header: bool | None, name: str) -> Layout:
    rows = [row for row in sample if not row.remark] or list(sample)
    if not rows:
        raise InputError(f"{name} is empty.")
    body = rows[len(rows) // 2 :]
    width = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise InputError(f"{name} is past the limit of {MAX_COLUMNS:,} columns.")
    numeric = [index for index in range(width) if _mostly_numbers(body, index)]
    if header is None:
        heading = _find_header(rows, numeric, width, separator)
    else:
        heading = next(row for row in rows if _filled(row) > 1 or row is rows[-1]) if header else None
    if heading is None:
        first = rows[0] if header is False else _first_data_row(rows, numeric)
        names = _names_in_comment(sample, first, width, separator) if header is None else []
        width = max(width, len(first.cells)) if separator != SPACES and header is None else width
        start = first.line if header is None and 0 in numeric else _line_after_titles(rows, first)
        return Layout(_padded(names, width), bool(names), start, 0 not in numeric)
    below = [row for row in rows if row.line > heading.line]
    names = _fitted_names(heading, below, width, name)
    start = next((row.line for row in sample if row.line > heading.line), heading.line + 1)
    return Layout(_padded(names, width), True, start, 0 not in numeric)


def _line_after_titles(rows: Sequence[Row], first: Row) -> int:
    return max((row.line for row in rows if row.line < first.line), default=0) + 1


def _padded(names: Sequence[str], width: int) -> tuple[str, ...]:
    return (*(" ".join(name.split()) for name in names), *[""] * (width - len(names)))


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _cells_at(row: Row, columns: Sequence[int]) -> list[str]:
    return [row.cells[index] if index < len(row.cells) else "" for index in columns]


def _mostly_numbers(rows: Sequence[Row], index: int) -> bool:
    cells = [row.cells[index] for row in rows if index < len(row.cells)]
    return sum(map(is_number, cells)) >= max(sum(map(is_word, cells)), 1)


def _find_header(rows: Sequence[Row], numeric: Sequence[int], width: int, separator: str) -> Row | None:
    """The fullest row of words in the last run of them above the numbers."""
    if not numeric:
        return next((row for row in rows if _filled(row) >= min(width, 2)), rows[0])
    first = _first_full_row(rows, numeric)
    run: list[Row] = []
    for row in rows[:first]:
        if _may_be_header(row, numeric, width, separator):
            run = [*run, row] if run and run[-1].line == row.line - 1 else [row]
    if run:
        # The first cell does not count, as a row index has no name.
        return max(run, key=lambda row: sum(map(bool, row.cells[1:])))
    return next((row for row in rows[: first + 1] if _is_numbered_header(row, rows[first + 1 :])), None)


def _first_full_row(rows: Sequence[Row], numeric: Sequence[int]) -> int:
    """The first row with only numbers in the number columns, or failing that the nearest to it."""
    counts = [sum(map(is_number, _cells_at(row, numeric))) for row in rows]
    return counts.index(max(counts))


def _may_be_header(row: Row, numeric: Sequence[int], width: int, separator: str) -> bool:
    cells = _cells_at(row, numeric)
    if any(map(is_number, cells)) or not any(map(is_word, cells)):
        return False
    if separator == SPACES:
        return len(row.cells) == width or len(row.cells) == width - 1 > 1
    return _filled(row) > 1 or width == 1 or not row.cells[0]


def _is_numbered_header(row: Row, below: Sequence[Row]) -> bool:
    """Columns named for successive years, or 0, 1, 2 as a data frame names them."""
    labels = row.cells if row.cells[0].isdecimal() else row.cells[1:]
    if len(labels) < 2 or not below or not re.fullmatch(r"0|(19|20)\d\d", labels[0]):
        return False
    if labels != [str(int(labels[0]) + step) for step in range(len(labels))]:
        return False
    later = [cell for other in below for cell in other.cells[-len(labels) :]]
    if labels[0] != "0":
        return not any(re.fullmatch(r"(19|20)\d\d", cell) for cell in below[0].cells[-len(labels) :])
    whole = sum(cell.lstrip("-").isdecimal() for cell in later)
    return not row.cells[0] or (whole == 0 if len(labels) == 2 else 2 * whole < len(later))


def _first_data_row(rows: Sequence[Row], numeric: Sequence[int]) -> Row:
    return next((row for row in rows if any(map(is_number, _cells_at(row, numeric)))), rows[0])


def _names_in_comment(sample: Sequence[Row], first: Row, width: int, separator: str) -> list[str]:
    """The `# x y` that numpy.savetxt and gnuplot users write, just above the numbers."""
    above = [row for row in sample if row.remark and row.line == first.line - 1]
    names = [above[0].cells[0].lstrip("# "), *above[0].cells[1:]] if above else []
    if separator == SPACES:
        names = [name for name in names if name]
    return names if len(names) == width and not any(map(is_number, names)) else []


def _fitted_names(heading: Row, below: Sequence[Row], width: int, name: str) -> list[str]:
    unnamed = range(len(heading.cells), width)
    if not below or not any(any(_cells_at(row, unnamed)) for row in below):
        return heading.cells
    if len(unnamed) == 1 and _starts_with_row_names(below):
        return ["", *heading.cells]
    cause = (
        f"the header has {counted(len(heading.cells), 'name')}, but the rows have {width} cells. "
        "Name every column; if numbers have commas in them, quote them or separate cells with semicolons."
    )
    raise line_error(name, heading.line, cause)


def _starts_with_row_names(rows: Sequence[Row]) -> bool:
    """R and pandas print no heading above the row names."""
    firsts = [row.cells[0] for row in rows]
    counters = ([str(start + step) for step in range(len(rows))] for start in (0, 1))
    return firsts in counters or (all(map(is_word, firsts)) and len(set(firsts)) == len(firsts))
