"""Cuts a person's work into lines of labelled entries, whether it is a table or running text."""

import re
import unicodedata
from typing import NamedTuple

from gdviz.analysis.labels import STEP_WORD, meaning, meanings
from gdviz.analysis.written import NUMBER
from gdviz.errors import InputError
from gdviz.notation import counted

_LONGEST_LINE = 20_000
_POWER_OF_TEN = re.compile(r" ?(?:×|x|\*|·|\\times|\\cdot) ?10 ?(?:\^ ?[({]?([+-]?\d+)[)}]?|([⁺⁻]?[⁰¹²³⁴-⁹]+))")
_DECORATION = re.compile(
    r"(?<=\d)(?:\.\.\.|…)|^\s*[•*]\s|\\\\|\\(?:hline|\w+rule|left|right|quad|[,;])|\\(?:begin|end)\{.*|\$|\*\*|[\u200b\ufeff]"
)
_WRAPPING = re.compile(
    r"(?:np\.)?(?:array|tensor|float\d\d)(?=\()|,? ?(?:dtype|grad_fn|requires_grad)=[\w.<>]+|(?<=[)\]])\^?T\b"
)
_LEADING_STEP = re.compile(
    rf"\s*(?:(?:after\s+)?({STEP_WORD})\s*[=:]?\s*(\d{{1,9}})\s*(?:[:,;|]|\.?\s|\.?$)"
    r"|(\d{1,9})\s*(?::|\)\s|\.\s(?!.*\d\.(?!\d))))",
    re.IGNORECASE,
)
_NAME = r"(?:[^\W\d]|[\\∂∇])(?:[\w^{}\\∂∇/'′.]|(?<=[tkni])\+1|(?<=grad) |(?<=nabla) |(?<=partial) ){0,60}"
_ARGUMENTS = r"[\[(][^=:()]{0,60}(?:\([^=:()]{0,60}\))?[\])]\}?"
_TUPLE = r"\([^\W\d][^=:,]{0,30}(?:,[^=:,]{1,30}){1,20}?\)"
_LABEL = re.compile(rf"(?<![\w.\\])([|‖]{{0,2}}{_NAME}(?:{_ARGUMENTS}){{0,2}}[|‖]{{0,2}}|{_TUPLE})\s?(?::=|[=≈:←])")
_PIECE = re.compile(r'"[^"]*"|\((?:[^()]|\([^()]*\))*\)|\[[^][]*\]|.')
_CONNECTIVE = re.compile(r"(?<=[\d)\]])\.$|(?:\band|->|=>|[→⇒])$")


class Entry(NamedTuple):
    label: str
    """Empty for numbers that stand alone."""
    cells: list[str]


class Line(NamedTuple):
    number: int
    step: int | None
    entries: list[Entry]


def lines_of(text: str, variables: tuple[str, ...], decimal_comma: bool) -> list[Line]:
    plain = [(number, _plain(number, line)) for number, line in enumerate(text.splitlines(), 1)]
    plain = [(number, line) for number, line in plain if line.strip(' \t,;`|:-=+_"')]
    for place, (_, line) in enumerate(plain[:12]):
        mark = next((mark for mark in "\t;|," if len(_cut(line.strip("|"), mark)) > 1), " ")
        heading = [cell.strip(' "#') or cell.strip() for cell in _cut(line, mark)]
        if _is_heading(heading, variables) and not any(_is_numbers(above) for _, above in plain[:place]):
            below = [(number, row) for number, row in plain[place + 1 :] if row != line]
            if below and (_is_numbers(below[0][1]) or (mark != " " and len(_cut(below[0][1], mark)) == len(heading))):
                if mark == " " and all(len(_cut(row, mark)) < len(heading) for _, row in below):
                    # Headings of several words stand further apart than their words.
                    wide = re.split(r"\s{2,}", text.splitlines()[plain[place][0] - 1].strip())
                    heading = wide if len(wide) > 1 else heading
                return [_under(heading, mark, number, row, decimal_comma) for number, row in below]
    lines = [_running(number, _pointed(line, decimal_comma), variables) for number, line in plain]
    first = next((place for place, line in enumerate(lines) if not _is_title(line, plain[place][1])), len(lines))
    return lines[first:]


def _plain(number: int, line: str) -> str:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"Line {number} is longer than the limit of {_LONGEST_LINE:,} characters.")
    line = _POWER_OF_TEN.sub(lambda match: f"e{match[1] or match[2]}", re.sub("[−–—]", "-", re.sub(" +", " ", line)))
    line = unicodedata.normalize("NFKC", _DECORATION.sub("", line)).replace("−", "-").replace(r"\approx", "≈")
    if re.match(r"\s*#(?![A-Z/0]+[!?]|N/A)", line):
        # NumPy writes a heading as a comment.
        line = "" if re.search(r"[=:]|(?<!\w)\d", line) else re.sub(r"^# (?=\w)", "", line)
    else:
        line = re.sub(r"\s#\s(?![|;,]).*", "", line) if re.search(r"\d\W*\s#", line) else line
    line = re.sub(r"\\d?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2", _WRAPPING.sub("", line))
    return re.sub(r"& ?(?=[=≈])", "", line).replace("&", ";").strip(" ")


def _cut(line: str, mark: str) -> list[str]:
    """At each mark outside brackets and quotes."""
    cells = [""]
    for piece in _PIECE.findall(" ".join(line.split()) if mark == " " else line):
        if piece == mark:
            cells.append("")
        else:
            cells[-1] += piece
    return cells


def _pointed(text: str, decimal_comma: bool) -> str:
    return re.sub(r"(?<=\d),(?=\d)", ".", text) if decimal_comma else text


def _cells(text: str) -> list[str]:
    """Working such as 1 − 0.2 × 2 = 0.6 ends in its result."""
    result = _CONNECTIVE.sub("", re.split("=(?!>)|≈", text)[-1].strip())
    return re.findall(r"""[^][(){}"'|\s,;]+""", result)


def _is_numbers(text: str) -> bool:
    """Mostly, unlike `Homework 3`."""
    are_numbers = [_is_number(cell) for cell in _cells(text)]
    return "=" not in text and 2 * sum(are_numbers) > len(are_numbers)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _is_heading(cells: list[str], variables: tuple[str, ...]) -> bool:
    if any(re.search(r"[=:≈]|^[-+(\[]*\.?\d", cell) for cell in cells):
        return False
    found = [each for cell, each in zip(cells, meanings(tuple(cells), variables), strict=True) if cell]
    known = sum(each.kind != "unknown" for each in found)
    named = {index for each in found if each.kind == "point" for index in each.coordinates}
    return len(cells) > 1 and (len(named) == len(variables) or 0 < known >= len(found) - len(variables))


def _under(heading: list[str], mark: str, number: int, row: str, decimal_comma: bool) -> Line:
    cells = _cut(row, mark)
    if len(cells) < len(heading):
        # A heading may be set out more loosely than its rows.
        cells = max(cells, _cells(_pointed(row, decimal_comma and mark != ",")), key=len)
    if any(cell.strip() for cell in cells[len(heading) :]):
        raise InputError(
            f"Line {number} has {counted(len(cells), 'cell')}, but the heading has {len(heading)}: "
            f"{', '.join(heading)[:80]}."
        )
    entries = []
    for place, (label, cell) in enumerate(zip(heading, cells, strict=False)):
        if cell.strip(' -"'):
            # A data frame's index has no heading.
            unnamed = f"column {place + 1} " if any(heading[:place]) else "#"
            entries.append(Entry(label or unnamed, _cells(_pointed(cell, decimal_comma))))
    return Line(number, None, entries)


def _running(number: int, line: str, variables: tuple[str, ...]) -> Line:
    step = None
    leading = _LEADING_STEP.match(line)
    # A variable may be called t or n.
    if leading and (
        not re.match(r"\s*\w ?[=:]", line) or not leading[1] or meaning(leading[1], variables).kind == "step"
    ):
        step, line = int(leading[2] or leading[3]), line[leading.end() :]
    line = re.sub(r"^\s*([^\W\d]\w*(?:, ?[^\W\d]\w*)+) ?=", r"(\1) =", line)
    entries, label, begin, seen = [], "", 0, 0
    for match in _LABEL.finditer(line):
        before, seen = line[seen : match.start()], match.end()
        cells = _cells(before)
        is_ended = bool(cells) and (all(map(_is_number, cells)) or before.rstrip().endswith((",", ";")))
        if is_ended or not label or (not cells and line[begin - 1] == ":"):
            if is_ended and (label or _is_number(cells[0])):
                entries.append(Entry(label, cells))
            label, begin = match[1], match.end()
    if cells := _cells(line[begin:]):
        entries.append(Entry(label, cells))
    names_point = any(meaning(each.label, variables).kind == "point" for each in entries[1:])
    if names_point and step is None and not entries[0].label:
        entries[0] = Entry("step", entries[0].cells)
    return Line(number, step, entries)


def _is_title(line: Line, text: str) -> bool:
    """Such as `Homework 3` or `f(x) = x^2 + 1`, but not a start with a faulty number in it."""
    cells = [cell for entry in line.entries for cell in entry.cells]
    words = [cell for cell in cells if not _is_number(cell)]
    if line.step is not None or len(words) == len(cells):
        return line.step is None
    if any(entry.label for entry in line.entries):
        return any(re.search(r"[+*^]|^-$", word) for word in words) and any(
            re.search(r"[^\W\d]", word) for word in words
        )
    is_faulty_start = len(words) == 1 and re.search(r"[,;\t]|(?i:\b(nan?|n/a|inf)\b)", text)
    return not _is_number(cells[0]) and not is_faulty_start
