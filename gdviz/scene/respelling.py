"""Rewrites the texts of a version 1 scene, so that they still mean what they meant.

Version 1 took everything for arithmetic on numbers. What looks like vector notation is rewritten here, token by
token, whatever today's grammar makes of it. What today's grammar finds ambiguous takes the literal reading that its
refusal offers. So the grammar may grow as long as these stay as they are: `x^(T)` is a power, `x*(1)` a product and
`| |x| |` an absolute value, a declared name hides a function, and a new function is a whole word before a bracket.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from gdviz.errors import InputError
from gdviz.formula.ambiguities import AmbiguityError
from gdviz.formula.decoration import undecorated
from gdviz.formula.functions import WHOLE_WORDS
from gdviz.formula.lexer import passage_of
from gdviz.formula.reading import read_curve_formula, read_formula
from gdviz.formula.statements import EQUALS, read_header
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import Span
from gdviz.optim.rules import read_rule, right_sides
from gdviz.optim.schedules import SCHEDULE, SCHEDULED_RATE

_Edit = tuple[Span, str]


def formula(text: str) -> str:
    def passages() -> list[Passage]:
        plain = undecorated(text)
        declared, start = _header(plain)
        return [passage_of(plain, [*declared, "Sigma"], span=(start, len(text)))]

    return _respelled(text, passages, read_formula)


def curve(text: str, features: tuple[str, ...]) -> str:
    def passages() -> list[Passage]:
        declared, start = _header(undecorated(text))
        return [passage_of(text, [*declared, *features, "Sigma"], span=(start, len(text)))]

    return _respelled(text, passages, lambda text: read_curve_formula(text, features))


def rule(text: str, result: str = "x") -> str:
    def passages() -> Iterator[Passage]:
        known, spans = right_sides(text, result)
        plain = _edited(text, [(span, undecorated(text[slice(*span)])) for span in spans])
        return (passage_of(plain, known, True, span) for span in spans)

    return _respelled(text, passages, lambda text: read_rule(text, "", result))


def schedule(text: str) -> str:
    if text in SCHEDULE.words:
        return text
    start = f"{SCHEDULED_RATE} = "
    return rule(start + text, SCHEDULED_RATE).removeprefix(start)


def _header(text: str) -> tuple[tuple[str, ...], int]:
    """The names that it declares, and where the expression starts."""
    if not (sign := EQUALS.search(text)):
        return (), 0
    header = read_header(text, (0, sign.start()))
    return header[1] if header else (), sign.end()


def _respelled(text: str, passages: Callable[[], Iterable[Passage]], read: Callable[[str], object]) -> str:
    """A text that needs no change is kept as typed. So is a faulty one, whose fault is reported when it is used."""
    try:
        plain, edits = text, []
        for passage in passages():
            plain = passage.text + plain[len(passage.text) :]
            edits += [edit for at in range(len(passage.tokens) - 1) for edit in _edits(passage, at)]
        new = _settled(_edited(plain, edits), read)
    except InputError:
        return text
    return text if new == plain else re.sub(r"(?<=\S) {2,}(?=[^\s#])", " ", new).strip(" ")


def _settled(text: str, read: Callable[[str], object]) -> str:
    # Each pass settles one doubt, and a text has fewer doubts than characters.
    for _ in range(len(text)):
        try:
            read(text)
        except AmbiguityError as doubt:
            text = _edited(text, [(doubt.span, doubt.literal)])
        else:
            break
    return text


def _edited(text: str, edits: Iterable[_Edit]) -> str:
    for (start, end), new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def _edits(passage: Passage, at: int) -> Iterator[_Edit]:
    token, typed = passage.tokens[at], passage.typed(at)
    start = token.span[0], token.span[0]
    if at > 0 and "\n" in passage.gap(at):
        yield (passage.tokens[at - 1].span[1], token.span[0]), " "
    if typed.startswith("Σ") and not passage.in_rule:
        # Σ is a sum today, unless it is declared, as it is for these passages.
        yield (token.span[0], token.span[0] + 1), "\\Sigma " if typed == "Σ" else "\\Sigma"
    if token.kind == "order":
        yield token.span, " "
    elif token.kind == "function" and typed in WHOLE_WORDS and typed[-1] in passage.known:
        # With a variable r, tr(x) was t·r·x.
        yield (token.span[1], token.span[1]), "*"
    elif token.kind == "name" and re.fullmatch("(?i)m(in|ax)imi[sz]e", typed) and passage.is_undeclared(at):
        yield token.span, f"{typed}_1"
    elif token.text == "|":
        single = re.sub(r"\\\||[‖∣]|\\[vV]ert", "|", typed).replace("Vert", "vert")
        is_doubled = at > 0 and passage.tokens[at - 1].text == "|" and not passage.gap(at)
        yield token.span, f" {single}" if is_doubled else single
    elif token.kind == "name" and token.text.startswith("T") and passage.kind(at - 1) == "^":
        yield token.span, f"({typed})"
    elif token.kind == "open":
        if passage.kind(at - 1) == "name" and token.text != "{" and not _awaits_bracket(passage, at - 1):
            yield start, "*"
        end = passage.end_of_group(at)
        is_transpose = passage.spelled(at - 1, end) == "^{T}"
        # Log[2, x] and log3[x] would change their base in round brackets.
        is_argument = passage.kind(at - 2 if passage.kind(at - 1) == "number" else at - 1) == "function"
        is_list = token.text == "[" and not is_argument and not _has_comma(passage, at, end)
        if is_transpose or is_list:
            yield token.span, "("
            yield passage.tokens[end - 1].span, ")"


def _awaits_bracket(passage: Passage, name: int) -> bool:
    """In sin^n(x) and \\frac a(b) the bracket is no factor."""
    before = name - 2 if passage.kind(name - 1) == "-" else name - 1
    is_power = passage.kind(before) == "^" and passage.kind(before - 1) in ("function", "base")
    return is_power or passage.kind(name - 1) == "frac"


def _has_comma(passage: Passage, opening: int, end: int) -> bool:
    at = opening + 1
    while at < end - 1 and passage.kind(at) != ",":
        at = passage.end_of_group(at)
    return at < end - 1
