"""Reads iterates that a person worked out, keeping how many digits each was given to."""

import csv
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from itertools import dropwhile, pairwise
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import counted, symbol
from gdviz.optim.stopping import MAX_STEPS

MAX_BYTES = 2_000_000

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?|\d{1,15}/0*[1-9]\d{0,14})", re.IGNORECASE | re.ASCII)
_POWER_OF_TEN = re.compile(r"\s*(?:×|x|\*|·|\\times)\s*10\s*(?:\^\s*[({]?([+-]?\d+)[)}]?|([⁺⁻]?[⁰¹²³⁴-⁹]+))")
_STEP_WORD = r"(?:step|iter\w*|epoch|[tkni#])"
_LEADING_STEP = re.compile(rf"\s*(?:{_STEP_WORD}\s*[=:]?\s*(\d+)\s*[:,;]?\s|(\d+)\s*(?::|[.)]\s))", re.IGNORECASE)
_LABEL = re.compile(r"(\\?[^\W\d][\w^{}]*(?:[\[(]\w+[\])]\}?)?|\([^\W\d]\w*(?:,\s*\w+)+\))\s*[=≈:]")
_AFTERTHOUGHT = re.compile(r"(?<=[\d\s,;|)\]])(?:loss|cost|value|grad\w*|∇\w*|[fJLg])(?:\([^)]*\))?\s*[=≈:].*")
_WRAPPING = re.compile(
    r"(?:np\.)?(?:array|tensor|float\d\d)(?=\()|,?\s*(?:dtype|grad_fn|requires_grad)=[\w.<>]+|(?<=[)\]])\^?T\b"
)


class Homework(NamedTuple):
    steps: list[int]
    """Rising from 0, and perhaps with gaps."""
    points: Floats
    units: Floats
    """The place value of each number's last digit."""


class _Row(NamedTuple):
    line: int
    step: int | None
    text: str


@lru_cache(maxsize=4)
def read_homework(text: str, variables: tuple[str, ...]) -> Homework:
    """One iterate a line, the start first. Labels, brackets, step numbers and a heading may be there."""
    lines = [(number, line) for number, line in enumerate(map(_plain, text.splitlines()), 1) if line.strip(" \t,;`")]
    rows = _under_heading(lines, variables) or list(dropwhile(_is_title, (_row(*line, variables) for line in lines)))
    if not rows:
        raise InputError("There are no iterates to check. Give one a line, the start first.")
    readings = [_fitted(rows, comma, len(variables)) for comma in (False, True)]
    fitting = [reading for reading in readings if reading is not None]
    if not fitting:
        raise _fault(rows, len(variables))
    if len(fitting) == 2 and fitting[0] != fitting[1]:
        raise InputError(
            f"Line {rows[0].line}: a comma may be a decimal mark or a separator. Write decimals with a point."
        )
    numbers = np.array([[_value_and_unit(cell) for cell in cells] for _, cells in fitting[0]])
    if not np.isfinite(numbers).all():
        raise InputError(
            f"Line {rows[int(np.argmin(np.isfinite(numbers).all(axis=(1, 2))))].line}: the number is too large."
        )
    return Homework(_steps(rows, [step for step, _ in fitting[0]]), numbers[..., 0], numbers[..., 1])


def _plain(line: str) -> str:
    line = _POWER_OF_TEN.sub(lambda match: f"e{match[1] or match[2]}", re.sub("[−–]", "-", line))
    line = unicodedata.normalize("NFKC", re.sub(r"(?<![^\s])#\s.*|\\\\|\\hline|\\left|\\right|\$", "", line))
    return _WRAPPING.sub("", line.replace("−", "-")).replace("&", ";")


def _under_heading(lines: list[tuple[int, str]], variables: tuple[str, ...]) -> list[_Row]:
    """If a line names every variable, the columns are taken by name."""
    for place, (_, line) in enumerate(lines[:5]):
        mark = next((mark for mark in "\t;|," if mark in line), " ")
        heading = [cell.strip().replace("_", "") for cell in _cells(line, mark)]
        columns = [_column(heading, name) for name in variables]
        if None in columns:
            continue
        counter = next(
            (
                index
                for index, cell in enumerate(heading)
                if re.fullmatch(_STEP_WORD, cell.lower()) and index not in columns
            ),
            None,
        )
        rows = []
        for number, below in lines[place + 1 :]:
            if len(cells := _cells(below, mark)) != len(heading):
                return []
            step = cells[counter].strip() if counter is not None else ""
            text = "; ".join(cells[index] for index in columns if index is not None)
            rows += [_Row(number, int(step[:9]) if step.isdecimal() else None, text)] * bool(text.strip("-:; "))
        return rows
    return []


def _cells(line: str, mark: str) -> list[str]:
    return line.split() if mark == " " else next(csv.reader([line[:100_000]], delimiter=mark, skipinitialspace=True))


def _column(heading: list[str], name: str) -> int | None:
    spellings = (name.replace("_", ""), unicodedata.normalize("NFKC", symbol(name)))
    return next((index for index, cell in enumerate(heading) if cell in spellings), None)


def _row(number: int, line: str, variables: tuple[str, ...]) -> _Row:
    step = None
    if (leading := _LEADING_STEP.match(line)) and line.partition("=")[0].strip() not in variables:
        step, line = int((leading[1] or leading[2])[:9]), line[leading.end() :]
    if not {"f", "J", "L", "g"} & set(variables):
        line = _AFTERTHOUGHT.sub("", line)
    labels = _LABEL.findall(line)
    # A lone label such as θ₃ counts the steps, where x₁ = …, x₂ = … are coordinates.
    if step is None and len(labels) == 1 and labels[0] not in variables and (index := re.search(r"\d{1,9}", labels[0])):
        step = int(index[0])
    if len(labels) <= 1:
        # Working such as θ₁ = 1 − 0.2 × 2 = 0.6 ends in its result.
        line = re.split("[=≈]", line)[-1]
    return _Row(number, step, re.sub(r"""[][(){}"'|]""", " ", _LABEL.sub(" ", line)).strip(" \t,;"))


def _is_title(row: _Row) -> bool:
    """Such as `Homework 3`, but not a start with a faulty number in it."""
    has_no_number = not any(map(_NUMBER.fullmatch, _split(row.text, False)))
    return row.step is None and (has_no_number or bool(re.fullmatch(r"[^\W\d][^,;\t]*", row.text)))


def _split(text: str, decimal_comma: bool) -> list[str]:
    return re.split(r"[\s,;]+", (re.sub(r"(?<=\d),(?=\d)", ".", text) if decimal_comma else text).strip())


def _fitted(rows: list[_Row], decimal_comma: bool, size: int) -> list[tuple[int | None, list[str]]] | None:
    table = [_split(row.text, decimal_comma) for row in rows]
    if (
        not all(_NUMBER.fullmatch(cell) for cells in table for cell in cells)
        or len({len(cells) for cells in table}) > 1
    ):
        return None
    if len(table[0]) == size:
        return [(row.step, cells) for row, cells in zip(rows, table, strict=True)]
    counts = [int(cells[0][:9]) if cells[0].isdecimal() else -1 for cells in table]
    is_numbered = counts[0] in (0, 1) and all(a < b for a, b in pairwise(counts)) and len(table[0]) > size
    return [(count, cells[1 : size + 1]) for count, cells in zip(counts, table, strict=True)] if is_numbered else None


def _steps(rows: list[_Row], given: list[int | None]) -> list[int]:
    """The start may be numbered 0 or 1. A line without a number follows on from the one before."""
    if (given[0] or 0) > 1:
        raise InputError(f"Line {rows[0].line} is step {given[0]}, but the first line must be the start.")
    steps = [0]
    for row, number in zip(rows[1:], given[1:], strict=True):
        steps.append(steps[-1] + 1 if number is None else number - (given[0] or 0))
        if not steps[-2] < steps[-1] <= MAX_STEPS:
            raise InputError(f"Line {row.line}: the step numbers must rise, to at most {MAX_STEPS:,}.")
    return steps


def _fault(rows: list[_Row], size: int) -> InputError:
    for row in rows:
        if (stray := next((cell for cell in _split(row.text, False) if not _NUMBER.fullmatch(cell)), None)) is not None:
            return InputError(f"Line {row.line}: '{stray[:40]}' is not a number.")
    counts = [len(_split(row.text, False)) for row in rows]
    odd = next(
        (index for index, count in enumerate(counts) if count != (size + 1 if counts[0] == size + 1 else size)), 0
    )
    return InputError(f"Line {rows[odd].line} has {counted(counts[odd], 'number')}, but an iterate has {size}.")


def _value_and_unit(cell: str) -> tuple[float, float]:
    if "/" in cell:
        top, bottom = map(int, cell.split("/"))
        return top / bottom, 1e-15 * abs(top / bottom) + 1e-300
    unit = 10.0 ** max(-300, min(300, int(Decimal(cell).as_tuple().exponent)))
    # Whoever writes 1 does not mean 0.6.
    return float(cell), 0.1 if unit == 1 and abs(float(cell)) < 10 else unit
