"""Reads iterates that a person worked out, keeping how many digits each was given to."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import SUPERSCRIPTS, counted

MAX_BYTES = 2_000_000

_PLAIN = {raised: plain for plain, raised in zip("0123456789-+", "0123456789-+".translate(SUPERSCRIPTS), strict=True)}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE | re.ASCII)
_POWER_OF_TEN = re.compile(r"\s*(?:×|x|\*|·|\\times)\s*10\s*(?:\^\s*[({]?([+-]?\d+)[)}]?|([⁺⁻]?[⁰¹²³⁴-⁹]+))")
_LABELS = re.compile(
    r"(?:^\s*(?:step|iter\w*|t|k)?\s*=?\s*\d+\s*(?::|[.)]\s))|(?:[^\W\d]\w*(?:\^?[\[({]\w+[\])}]+)?|\(\w+(?:,\s*\w+)+\))\s*[=≈:]"
    r"|(?:np\.)?(?:array|tensor|float\d\d)(?=\()|,?\s*(?:dtype|grad_fn|requires_grad)=[\w.<>]+",
    re.IGNORECASE,
)


class Homework(NamedTuple):
    points: Floats
    units: Floats
    """The place value of each number's last digit."""


@lru_cache(maxsize=4)
def read_homework(text: str, size: int) -> Homework:
    """One iterate of `size` numbers a line, the start first. Labels, brackets and step numbers may be there."""
    rows: list[tuple[int, str]] = []
    for number, line in enumerate(text.splitlines(), 1):
        cleaned = _cleaned(line)
        words = [cell for cell in _split(cleaned, False) if not _NUMBER.fullmatch(cell)]
        is_heading = not rows and words and cleaned[:1] not in "+-.0123456789"
        if cleaned and not is_heading:
            rows.append((number, cleaned))
    if not rows:
        raise InputError("There are no iterates to check. Give one a line, the start first.")
    readings = [_fitted([_split(line, comma) for _, line in rows], size) for comma in (False, True)]
    fitting = [reading for reading in readings if reading is not None]
    if not fitting:
        raise _fault(rows, size)
    if len(fitting) == 2 and fitting[0] != fitting[1]:
        raise InputError(
            f"Line {rows[0][0]}: a comma may be a decimal mark or a separator here. Write decimals with a point."
        )
    numbers = [[Decimal(cell) for cell in row] for row in fitting[0]]
    points = np.array(numbers, dtype=float)
    if not np.isfinite(points).all():
        raise InputError(f"Line {rows[int(np.argmin(np.isfinite(points).all(axis=1)))][0]}: the number is too large.")
    return Homework(points, np.array([[_unit(each) for each in row] for row in numbers]))


def _cleaned(line: str) -> str:
    line = re.sub("[−–]", "-", line.partition("#")[0])
    line = _POWER_OF_TEN.sub(lambda match: "e" + (match[1] or "".join(map(_PLAIN.__getitem__, match[2]))), line)
    return re.sub(r"""[][(){}"'|$]""", " ", _LABELS.sub(" ", line)).strip(" \t,;\xa0")


def _split(line: str, decimal_comma: bool) -> list[str]:
    if decimal_comma:
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    return re.split(r"[\s,;]+", line)


def _fitted(rows: list[list[str]], size: int) -> list[list[str]] | None:
    if not all(_NUMBER.fullmatch(cell) for row in rows for cell in row):
        return None
    if all(len(row) == size for row in rows):
        return rows
    counts = [float(row[0]) - index for index, row in enumerate(rows)]
    is_numbered = counts[0] in (0, 1) and len(set(counts)) == 1 and len({len(row) for row in rows}) == 1
    return [row[1 : size + 1] for row in rows] if is_numbered and len(rows[0]) > size else None


def _fault(rows: list[tuple[int, str]], size: int) -> InputError:
    for number, line in rows:
        if stray := next((cell for cell in _split(line, False) if not _NUMBER.fullmatch(cell)), None):
            return InputError(f"Line {number}: '{stray[:40]}' is not a number.")
    usual = len(_split(rows[0][1], False))
    odd = [row for row in rows if len(_split(row[1], False)) != (usual if usual == size + 1 else size)]
    number, line = (odd or rows)[0]
    return InputError(f"Line {number} has {counted(len(_split(line, False)), 'number')}, but an iterate has {size}.")


def _unit(number: Decimal) -> float:
    unit = 10.0 ** max(-320, min(300, int(number.as_tuple().exponent)))
    # Whoever writes 1 does not mean 0.6.
    return 0.1 if unit == 1 and abs(number) < 10 else unit
