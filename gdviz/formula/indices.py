"""The grammar of what follows a vector: an index, a slice, or a raised T."""

import re

from gdviz.formula.cursor import Cursor
from gdviz.formula.lexer import tokenize
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import FormulaError, Node, names, nodes, spanning

_OMITTED = Node("omitted")
_USUAL_COUNTERS = {"i", "j", "k", "n"}
_IN_AN_INDEX = {"+", "-", "*", "/", ":", ",", "open", "close", "method"}


def took_raised_t(parser: Cursor, base: Node) -> bool:
    """x^T, x^{T} and x^TAx hold a transpose. x^(T) and e^T are powers."""
    passage, caret = parser.passage, parser.at
    if parser.next.kind != "^" or "T" in parser.known:
        return False
    is_braced = passage.spelled(caret + 1, caret + 4) == "{T}"
    at = caret + 2 if is_braced else caret + 1
    token = parser.tokens[at]
    if not passage.is_undeclared(at) or not re.fullmatch(r"T([A-Z][A-Za-z]*|[a-z])?(?(1)(\d+|_\w+)?)", token.text):
        return False
    if not (names(base) or base.equals(1) or any(node.op in ("list", "rows", "ones") for node in nodes(base))):
        return False
    start, end = token.span
    rest = tokenize(passage.text, parser.known, passage.in_rule, (start + 1, end))[:-1]
    parser.tokens[at : at + 1] = [token._replace(kind="transpose", span=(start, start + 1)), *rest]
    parser.at = at + 2 if is_braced else at + 1
    return True


def indexed(parser: Cursor, base: Node) -> Node | None:
    """The base with the index that comes next, if one does."""
    passage, at = parser.passage, parser.at
    if parser.accept("_"):
        style = "_"
    elif _is_raised_index(passage, at):
        parser.at += 2
        positions = _positions(parser)
        parser.expect("close")
        return spanning("index", base, *positions, name="_", span=(base.span[0], parser.tokens[parser.at - 1].span[1]))
    elif parser.next.kind == "open" and parser.next.text in "([" and _is_index(passage, at):
        style = parser.next.text
    else:
        return None
    positions = _positions(parser) if parser.next.kind == "open" else [parser.atom()]
    return spanning("index", base, *positions, name=style, span=(base.span[0], parser.tokens[parser.at - 1].span[1]))


def _is_raised_index(passage: Passage, at: int) -> bool:
    """x^{(i)} in a sum over i, as machine learning writes its i-th example."""
    match = passage.kind(at) == "^" and re.fullmatch(r"\{\((\w)\)\}", passage.spelled(at + 1, at + 6))
    return bool(match and match[1] in passage.counters)


def _positions(parser: Cursor) -> list[Node]:
    with parser.enclosed():
        positions = [_position(parser)]
        while parser.accept(","):
            positions.append(_position(parser))
    return positions


def _position(parser: Cursor) -> Node:
    first = parser.next
    parts = [_OMITTED if first.kind == ":" else parser.sum()]
    while len(parts) < 3 and parser.accept(":"):
        parts.append(_OMITTED if parser.next.kind in (":", ",", "close") else parser.sum())
    return spanning("slice", *parts, span=parser.since(first)) if len(parts) > 1 else parts[0]


def _is_index(passage: Passage, bracket: int) -> bool:
    """x(2) and x[i + 1] are components, and x(y + 1) is a product."""
    end, before = passage.end_of_group(bracket), passage.tokens[bracket - 1]
    inside, is_square = passage.tokens[bracket + 1 : end - 1], passage.tokens[bracket].text == "["
    spelled = passage.spelled(bracket + 1, end - 1)
    if before.kind != "name":
        if not (is_square and before.kind in ("close", "transpose") and passage.touches(bracket, "open")):
            return False
    elif before.text in passage.counters or "\\" in passage.gap(bracket):
        return False
    elif passage.in_rule and re.fullmatch(r"t([-+]\d+)?", spelled) and before.text not in ("lr", "eta"):
        stem = passage.typed(bracket - 1)
        raise _either(passage, bracket, f"A rule has only the latest {stem}, so keep an earlier one under its own name")
    if any(passage.kind(at) == ":" for at in passage.outermost(bracket + 1, end - 1)):
        return not passage.gap(bracket)
    used = {token.text for token in inside if token.kind == "name"}
    if not inside or not all(
        token.kind in (*_IN_AN_INDEX, "name") or token.text.isdecimal() or token.text in ("len", "mod", "floor")
        for token in inside
    ):
        return False
    if spelled.isdecimal():
        return True
    counters = {*passage.counters, "end"}
    if is_square:
        sizes = {*_USUAL_COUNTERS, "m", "d", "N"}
        is_whole = used <= counters | sizes and "/" not in spelled
        return (
            not passage.gap(bracket)
            and (is_whole or "len(" in spelled)
            and (before.kind == "name" or "," not in spelled)
        )
    if not used:
        return "," in spelled and not passage.gap(bracket)
    if used <= counters | _USUAL_COUNTERS and passage.counters | (used & counters) and "/" not in spelled:
        return not passage.gap(bracket)
    counter = re.fullmatch(r"([ijkn])([-+]\d+)?", spelled)
    if counter and before.text in ("x", "y", "w", "theta") and counter[1] not in passage.known:
        raise _either(passage, bracket, f"For a component, put it in a sum over {counter[1]}")
    return False


def _either(passage: Passage, bracket: int, as_index: str) -> FormulaError:
    end = passage.end_of_group(bracket)
    stem, group = passage.typed(bracket - 1), passage.typed(bracket, end)
    reason = f"{stem}{group} could be an index or a product. {as_index}. For a product, write {stem}*{group}."
    return FormulaError(reason, passage.span(bracket - 1, end))
