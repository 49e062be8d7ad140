"""How numbers and missing cells are spelled in tables. The patterns suit both `re` and polars."""

import re

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.problems.tables.loading import pl
from gdviz.problems.tables.types import MISSING_TEXT, quoted
from gdviz.problems.tables.units import undressed

# Among words these can be labels, as in + and -.
MISSING_NUMBER = (*MISSING_TEXT, "-nan", "n.a.", "#na", "none", "missing", "\\n", ".", "..", "-", "--", "–", "—")

UNCOMPUTED = "#UNCOMPUTED!"
"""Stands in for a workbook's formula that was saved without its value."""

_SOME = 2_000
_MINUSES = "−–‐‑－"
_GAPS = " '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_INVISIBLE = "\0\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"
_PADDING = " \t\n\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{IDEOGRAPHIC SPACE}" + _INVISIBLE


def _number_pattern(mark: str, thousands: str) -> str:
    grouped = rf"[1-9]\d?\d?(?:[{thousands}{_GAPS}]\d\d\d)+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d\d\d"
    return rf"[+{_MINUSES}-]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eEdD][+{_MINUSES}-]?\d+)?"


_WITH_MARK = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_EITHER = f"(?:{_WITH_MARK['.']}|{_WITH_MARK[',']})"
_NUMBER = re.compile(_EITHER)
# A number with a currency or a unit, or in an accountant's brackets.
_QUANTITY = rf"[-(]?(?:[A-Z]?[$€£¥₹]\s?|(?:USD|EUR|GBP|CHF)\s?)?{_EITHER}\s?(?:[^\d\s.,-]{{1,5}}[23]?)?"

# Western words have accents among plain letters. Other scripts come out as runs of accents and signs, or as controls.
_HIGH = "\xa1-\xff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_GARBAGE = re.compile(
    rf"[\x80-\x9f\ufffd]|Ã[\xa1-\xbf]|(?=[{_HIGH}]{{0,3}}[À-Öà-öø-ÿ])[{_HIGH}]{{4}}|(?<!\S)[À-Öà-öø-ÿ]{{3}}(?!\S)|ƒ.ƒ"
)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_NUMBER and not is_number(cell)


def is_garbled(name: str) -> bool:
    """Whether a name is what Windows-1252 makes of another encoding's bytes."""
    return _GARBAGE.search(name) is not None


def trim(cell: str) -> str:
    return cell.strip(_PADDING)


def trimmed(cells: pl.Series) -> pl.Series:
    return cells.fill_null("").str.strip_chars(_PADDING)


def _matching(cells: pl.Series, pattern: str) -> pl.Series:
    return cells.str.contains(f"^(?:{pattern})$")


def _is_missing(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().is_in(MISSING_NUMBER)


def _are_lettered(cells: pl.Series) -> pl.Series:
    lettered = _matching(cells, r"\d+[A-Z]")
    return lettered & (cells.filter(lettered).str.slice(-1).n_unique() > 2)


def holds_numbers(cells: pl.Series, units: bool) -> bool:
    """Whether the cells were meant as numbers: a word repeated in place of one counts only once."""
    if cells.len() and cells.cast(pl.Float64, strict=False).null_count() == 0:
        return True
    if (cells == UNCOMPUTED).any():
        return True
    if not cells.str.contains(r"\d").any():
        return False
    cells = trimmed(cells)
    cells = cells.filter(~_is_missing(cells))
    numeric = _matching(cells, _QUANTITY) & ~_matching(cells, r"\d+(st|nd|rd|th)")
    if units:
        # Such as 12B, 3/4 and 9:05, which are labels.
        numeric &= ~_matching(cells, r"\d+[/:_+]\d?") & ~_are_lettered(cells)
        found = undressed(cells.head(_SOME)).units.drop_nulls()
        if 2 * found.len() > min(cells.len(), _SOME) and found.n_unique() == 1:
            return True
    return numeric.sum() >= max(cells.filter(~numeric).n_unique(), 1)


def decimal_mark(cells: pl.Series, separator: str, units: bool = False) -> str | None:
    """The mark that most cells can only be read with, or None if nothing tells."""
    marked = cells.filter(cells.str.contains("[.,]"))
    marked = trimmed(marked.gather_every(1 + marked.len() // 20_000))
    if units and not _matching(marked, _EITHER).all():
        marked = undressed(marked).numbers.fill_null(marked)
    point, comma = _matching(marked, _WITH_MARK["."]), _matching(marked, _WITH_MARK[","])
    only_point, only_comma = (point & ~comma).sum(), (comma & ~point).sum()
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    # Semicolons are the habit of places where 1.234 is over a thousand.
    return "." if separator != ";" and marked.filter(point).str.contains(".", literal=True).any() else None


def read_numbers(cells: pl.Series, mark: str | None) -> tuple[Floats, Mask]:
    """The values, NaN where missing, and which cells are neither a number nor missing."""
    values = _as_floats(_pointed(cells, mark))
    unread = ~np.isfinite(values)
    if unread.any():
        rest = trimmed(cells.filter(pl.Series(unread)))
        values[unread] = _as_floats(_pointed(rest, mark))
        unread[unread] = ~np.isfinite(values[unread]) & ~_is_missing(rest).to_numpy()
    if unread.any():
        values[unread] = _read_dressed(trimmed(cells.filter(pl.Series(unread))), mark)
        unread &= ~np.isfinite(values)
    return values, unread


def _as_floats(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64, strict=False).to_numpy(writable=True)


def _pointed(cells: pl.Series, mark: str | None) -> pl.Series:
    """With a point for the decimal mark, and any other point spoiled so that it cannot pass for one."""
    if mark == ".":
        return cells
    spoiled = cells.str.replace(".", "!", literal=True)
    return spoiled.str.replace(",", ".", literal=True) if mark else spoiled


def _read_dressed(cells: pl.Series, mark: str | None) -> Floats:
    """Numbers with thousands marks, a typographic minus or Fortran's exponent."""
    thousands = {".": ",", ",": ".", None: ""}[mark]
    plain = dict.fromkeys(thousands + _GAPS, "") | dict.fromkeys(_MINUSES, "-") | dict.fromkeys("dD", "e")
    values = _as_floats(_pointed(cells.str.replace_many(plain), mark))
    values[~_matching(cells, _WITH_MARK[mark or "."]).to_numpy()] = np.nan
    return values


def why_unread(cell: str, column: str, mark: str | None) -> str:
    """The cause and the fix, for a cell that `read_numbers` refused."""
    cell = trim(cell)
    if cell == UNCOMPUTED:
        return (
            f"the formula in {quoted(column)} was never computed, so the file holds no value for it. "
            "Open the workbook in a spreadsheet program, recalculate it and save it."
        )
    subject = f"{quoted(cell)} in {quoted(column)}"
    if re.fullmatch(rf"[+-]?inf(inity)?|-?∞|{_WITH_MARK['.']}(?<=[e+]\d\d\d)", cell, re.IGNORECASE):
        return f"{subject} is not a finite number. Correct it, or empty the cell to leave the row out."
    if is_number(cell) and cell.isascii() and mark is None:
        whole, fraction = re.sub("[.,]", "", cell), cell.replace(",", ".") + "0"
        return f"{subject} could have a thousands mark or a decimal mark. Write it as {whole} or {fraction}."
    if is_number(cell) and re.search("[.,]", cell) and not re.fullmatch(_WITH_MARK[mark or "."], cell):
        used = "comma" if mark == "," else "point"
        return f"{subject} does not fit the decimal {used} of the other numbers. Use one mark throughout."
    if re.fullmatch(_QUANTITY, cell):
        return f"{subject} is not a plain number. Write it with the digits 0 to 9, in one unit with the rest."
    return f"{subject} is not a number. Correct it, empty the cell, or delete the line if it is not data."
