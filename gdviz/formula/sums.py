"""The grammar of sums and products over an index, as LaTeX, Python and algebra systems write them."""

import re

from gdviz.formula.cursor import Cursor
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import COMPARISONS, ZERO, FormulaError, Node, Span, names, nodes, spanning
from gdviz.notation import name_parts

_Loop = tuple[str, Node | None]
"""A counter, and its values unless they are those that its vectors have."""

_ENDS_A_TERM = ("+", "-", "close", "end", ",", ";", "&", "row", "=", "for", *COMPARISONS)


def ranged(parser: Cursor) -> Node:
    """An expression, or a range such as 1..n or MATLAB's 1:2:n."""
    parts = [parser.condition()]
    while len(parts) < 3 and parser.accept(":", ".."):
        parts.append(parser.sum())
    return parts[0] if len(parts) == 1 else spanning("through", parts[0], parts[-1], *parts[1:-1], span=_reach(parts))


def _reach(parts: list[Node]) -> Span:
    return parts[0].span[0], parts[-1].span[1]


def _values(parser: Cursor) -> Node:
    """Also 1, 2, …, n."""
    if (
        re.match(r"0,1,|1,2,", parser.passage.spelled(parser.at, parser.at + 4))
        and parser.passage.kind(parser.at + 3) == ".."
    ):
        del parser.tokens[parser.at + 1 : parser.at + 3]
    return ranged(parser)


def _loop(parser: Cursor) -> _Loop:
    counter = parser.expect("name").text
    parser.expect("=", "in")
    return counter, _values(parser)


def _reduced(op: str, term: Node, loops: list[_Loop], span: Span) -> Node:
    for counter, values in reversed(loops):
        each = spanning("each", term, *([values] if values else []), name=counter, span=span)
        term = spanning(f"{op} of" if op in ("max", "min") else op, each, span=span)
    return term


def comprehension(parser: Cursor, term: Node) -> Node:
    """The list that `for` makes of the term before it."""
    token = parser.expect("for")
    counter, values = _loop(parser)
    assert values
    return spanning("each", term, values, name=counter, span=(term.span[0], parser.since(token)[1]))


def reduction(parser: Cursor) -> Node | None:
    """A call that has a counter: sum(i=1..4, …), sum(…, i=1..4), sum(… for i in range(4)), sum(…, i, 1, 4)."""
    passage, token, bracket = parser.passage, parser.next, parser.at + 1
    if passage.kind(bracket) == "_":
        return iterated(parser)
    if passage.kind(bracket) != "open":
        return None
    end = passage.end_of_group(bracket)
    is_listed = passage.tokens[bracket + 1].text == "[" and passage.end_of_group(bracket + 1) == end - 1
    places = passage.outermost(bracket + 1 + is_listed, end - 1 - is_listed)
    if token.text in ("sum", "prod") and not is_listed:
        _respell_positional(passage, places, end - 1)
        places = passage.outermost(bracket + 1, passage.end_of_group(bracket) - 1)
    if not any(_starts_loop(passage, at) for at in places):
        return None
    parser.take()
    with parser.enclosed():
        if is_listed:
            with parser.enclosed():
                term, loops = _term_and_loops(parser)
        else:
            term, loops = _term_and_loops(parser)
    return _reduced(token.text, term, loops, parser.since(token))


def _starts_loop(passage: Passage, at: int) -> bool:
    is_set = passage.kind(at) == "name" and passage.kind(at + 1) in ("=", "in")
    return is_set and passage.tokens[at].text not in ("axis", "dim")


def _respell_positional(passage: Passage, places: list[int], closing: int) -> None:
    """The last arguments i, 1, 4 or (i, 1, 4) become i = 1..4."""
    tokens, last = passage.tokens, places[-1] if places else closing
    is_grouped = passage.kind(last) == "open" and passage.kind(last - 1) == ","
    inner = passage.outermost(last + 1, closing - 1) if is_grouped else []
    commas = [at for at in inner if passage.kind(at) == ","]
    if len(commas) != 2:
        is_grouped, commas = False, [at for at in places if passage.kind(at) == ","][1:]
    if len(commas) != 2 or passage.kind(commas[0] - 1) != "name" or passage.kind(commas[0] - 2) not in (",", "open"):
        return
    passage.counters.add(tokens[commas[0] - 1].text)
    for at, kind in zip(commas, ("=", ".."), strict=True):
        tokens[at] = tokens[at]._replace(kind=kind)
    if is_grouped:
        del tokens[closing - 1], tokens[last]


def _term_and_loops(parser: Cursor) -> tuple[Node, list[_Loop]]:
    loops = []
    while _starts_loop(parser.passage, parser.at):
        loops.append(_loop(parser))
        parser.expect(",", ";")
    term = parser.sum()
    while parser.accept("for", ","):
        loops.append(_loop(parser))
    return term, loops


def iterated(parser: Cursor) -> Node:
    """A sign such as ∑, with its limits and the term that follows."""
    token, counters, values, condition, last = parser.take(), list[str](), None, None, None
    with parser.nested("Powers and functions", token):
        while mark := parser.accept("_", "^"):
            if mark.kind == "^":
                last = parser.atom()
            elif parser.next.kind == "open":
                with parser.enclosed():
                    counters, values, condition = _below(parser)
            else:
                counters = [parser.expect("name").text]
        if last:
            values = spanning("through", values or Node("number", value=1.0, span=last.span), last)
        if not counters:
            parser.passage.counters.update("ijk")
        term = _term(parser, set(counters or "ijk"))
    span = parser.since(token)
    if condition and token.text in ("sum", "prod"):
        term = spanning("if", condition, term, ZERO if token.text == "sum" else Node("number", value=1.0), span=span)
    elif condition:
        raise FormulaError("Only a sum or a product takes a condition.", condition.span)
    counters = counters or unbound(term, True)
    if not counters:
        return spanning(token.text, term, span=span)
    return _reduced(token.text, term, [(counter, values) for counter in counters], span)


def _below(parser: Cursor) -> tuple[list[str], Node | None, Node | None]:
    """i, or i = 1, or i, j = 1..3, or i < j: the counters, their first value or all of them, and a condition."""
    first, counters = parser.at, [parser.expect("name").text]
    if parser.accept("<", ">", "!=", "<=", ">="):
        counters.append(parser.expect("name").text)
        parser.at = first
        return counters, None, parser.condition()
    while parser.accept(",") or parser.next.kind == "name":
        counters.append(parser.expect("name").text)
    return counters, _values(parser) if parser.accept("=", "in") else None, None


def _term(parser: Cursor, counters: set[str]) -> Node:
    """One product, and with it any further ones that would have no meaning outside the sum."""
    term, is_extended = parser.product(), False
    while parser.next.kind in ("+", "-"):
        verdict = _next_term(parser.passage, parser.at + 1, counters)
        if verdict == "constant" and is_extended:
            reason = "It is not clear whether the sum takes in what follows. Put brackets round its terms."
            raise FormulaError(reason, parser.next.span)
        if verdict != "counted":
            break
        term, is_extended = spanning(parser.take().kind, term, parser.product()), True
    return term


def _next_term(passage: Passage, first: int, counters: set[str]) -> str:
    end = first
    while passage.kind(end) not in _ENDS_A_TERM:
        end = passage.end_of_group(end)
    for token in passage.tokens[first:end]:
        if token.kind == "iterated" or token.text in ("sum", "prod"):
            return "sum"
        if token.kind == "name" and (token.text in counters or counters & set(name_parts(token.text)[1])):
            return "counted"
    return "constant"


def unbound(term: Node, takes_bare: bool) -> list[str]:
    """The counters that no sum names, as in ∑ x_i. With `takes_bare`, also those that stand by themselves."""
    parts = [name_parts(name) for name in names(term)]
    letters = {letter for _, subscript in parts if len(subscript) < 3 for letter in subscript}
    places = [term] if takes_bare else [arg for node in nodes(term) if node.op == "index" for arg in node.args[1:]]
    letters.update(name for place in places for name in names(place))
    return sorted(letters & set("ijk") - {node.name for node in nodes(term) if node.op == "each"})
