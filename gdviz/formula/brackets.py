"""The grammar of what brackets hold: a group, a vector, a matrix, an inner product, an absolute value or a norm."""

import math
import re
import unicodedata
from itertools import pairwise

from gdviz.formula import sums
from gdviz.formula.cursor import Cursor
from gdviz.formula.functions import ARRAY_FUNCTIONS
from gdviz.formula.tokens import Passage, Token
from gdviz.formula.tree import FormulaError, Node, spanning

_ENDS_AN_ENTRY = ("number", "name", "constant", "close", "transpose")
_STARTS_AN_ENTRY = ("number", "name", "constant", "open", "function")


def bracketed(parser: Cursor) -> Node:
    if parser.next.text == "|":
        return _bars(parser)
    is_spaced = parser.next.text == "[" and _part_at_spaces(parser.passage, parser.at)
    is_latex = parser.next.text == "matrix"
    across, down = ("&", "row") if is_latex else (",", ";")
    with parser.enclosed() as opening:
        rows = [[sums.ranged(parser)]]
        if parser.next.kind == "for":
            rows = [[sums.comprehension(parser, rows[0][0])]]
        while (mark := parser.accept(across, down)) and parser.next.kind != "close":
            if mark.kind == down:
                rows.append([])
            rows[-1].append(sums.ranged(parser))
    span = parser.since(opening)
    if opening.text == "<":
        if [len(row) for row in rows] != [2]:
            raise FormulaError("An inner product takes two vectors, with a comma between them.", span)
        return spanning("dot", *rows[0], span=span)
    name = " " if is_spaced or is_latex or len(rows) > 1 else ""
    lines = [spanning("list", *row, name=name, span=span) if len(row) > 1 else row[0] for row in rows]
    return spanning("rows", *lines, span=span) if len(rows) > 1 else lines[0]


def _part_at_spaces(passage: Passage, opening: int) -> bool:
    """Puts in the commas and semicolons that MATLAB leaves out, unless the brackets only group, as in [2 x + 1]."""
    end = passage.end_of_group(opening)
    places = passage.outermost(opening + 1, end - 1)
    kinds = {passage.kind(at) for at in places}
    gaps = [at for at in places[1:] if _starts_entry(passage, at)]
    if not gaps or "for" in kinds:
        return False
    signs = [at for at in places[1:] if passage.kind(at) in ("+", "-") and at not in gaps]
    inside = passage.tokens[opening + 1 : end - 1]
    is_plain = all(token.kind in ("number", "name", "+", "-", "/") or token.text == "[" for token in inside)
    is_alone = passage.kind(end) == "transpose" or (
        opening == 0 and passage.text[: passage.tokens[0].span[0]].rstrip().endswith("=")
    )
    is_argument = opening > 1 and passage.tokens[opening - 2].text in ARRAY_FUNCTIONS
    has_two_numbers = any(passage.kind(a) == passage.kind(b) == "number" for a, b in pairwise(places))
    is_vector = has_two_numbers or (
        not signs and (is_plain or is_argument or (is_alone and passage.kind(end) in ("end", "transpose")))
    )
    if "," in kinds and ";" not in kinds:
        gaps = [at for at in gaps if "\n" in passage.gap(at)]
    elif ";" not in kinds and not is_vector:
        return False
    is_nested = all(passage.tokens[at].text == "[" for at in places)
    for at in reversed(gaps):
        mark = ";" if "\n" in passage.gap(at) or is_nested else ","
        passage.tokens.insert(at, Token(mark, mark, (passage.tokens[at].span[0],) * 2))
    return bool(gaps)


def _starts_entry(passage: Passage, at: int) -> bool:
    is_signed = passage.kind(at) in ("+", "-") and not passage.gap(at + 1)
    starts = is_signed or passage.kind(at) in _STARTS_AN_ENTRY
    return starts and passage.kind(at - 1) in _ENDS_AN_ENTRY and bool(passage.gap(at))


def _bars(parser: Cursor) -> Node:
    """‖v‖, ||v|| and |v|₂ are norms."""
    passage, first = parser.passage, parser.at
    with parser.enclosed() as opening:
        inside = parser.condition()
    is_doubled = (
        inside.op == "abs"
        and inside.span == passage.span(first + 1, parser.at - 1)
        and passage.tokens[first + 1].text == "|"
        and not passage.gap(first + 1)
    )
    order = parser.accept("order")
    span = parser.since(opening)
    if not (is_doubled or order or re.search(r"[‖∥]|\\\||Vert", parser.typed(opening))):
        return spanning("abs", inside, span=span, name="|")
    inside = inside.args[0] if is_doubled else inside
    text = unicodedata.normalize("NFKC", order.text).strip("_{} ") if order else ""
    if not order or text == "F":
        return spanning("norm", inside, span=span, name=text)
    if re.fullmatch(r"\d+(\.\d*)?|\.\d+|∞|inf|\\infty", text):
        value = float(text) if text[0] in "0123456789." else math.inf
        return spanning("norm", inside, Node("number", value=value, span=order.span), span=span)
    if not text.isalpha():
        raise FormulaError("The order of a norm is a number, a letter or ∞.", order.span)
    return spanning("norm", inside, Node("name", name=text, span=order.span), span=span)
