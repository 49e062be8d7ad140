"""A whole formula: its header, its variables and its sliders."""

import re
from dataclasses import dataclass
from functools import lru_cache

from gdviz.formula.lexer import tokenize, undecorated
from gdviz.formula.lowering import lower
from gdviz.formula.parser import NOT_A_FUNCTION, parse_expression
from gdviz.formula.tree import FormulaError, Node, Span, names
from gdviz.notation import natural_key

MAX_LENGTH = 5_000
MAX_VARIABLES = 100

EQUALS = re.compile(r":=|≔|\\coloneqq|(?<![<>=!])=(?!=)")


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    name: str
    variables: tuple[str, ...]
    sliders: tuple[str, ...]
    typed: Node
    """As the user wrote it, for showing."""
    computed: Node


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        reason = f"The text has {len(text):,} characters, past the limit of {MAX_LENGTH:,}."
        raise FormulaError(reason, (MAX_LENGTH, len(text)))


@lru_cache(maxsize=64)
def read_formula(text: str, known: tuple[str, ...] = ()) -> Formula:
    """`known` are names declared elsewhere, such as a table's columns."""
    check_length(text)
    plain = undecorated(text)
    name, declared, equals = read_header(plain)
    typed = parse_expression(plain, [*declared, *known], span=(equals[1], len(text)))
    used = sorted(names(typed), key=natural_key)
    if name and (name in used or not (declared or used)):
        raise FormulaError(NOT_A_FUNCTION, equals)
    computed = lower(typed)
    variables = [part for each in declared for part in _components(each, used)]
    variables = variables or [each for each in used if each in ("x", "y", "z")] or used
    sliders = tuple(each for each in used if each not in variables)
    if not variables:
        raise FormulaError("The formula has no variable. Use x, or a header such as f(x) = 5.", (0, len(text)))
    for kind, count in (("variables", len(variables)), ("sliders", len(sliders))):
        if count > MAX_VARIABLES:
            raise FormulaError(f"The formula has {count} {kind}, past the limit of {MAX_VARIABLES}.", (0, len(text)))
    name = name if declared or name not in ("", *variables) else "f"
    return Formula(text, name, tuple(dict.fromkeys(variables)), sliders, typed, computed)


def read_curve_formula(text: str, features: tuple[str, ...]) -> tuple[Node, tuple[str, ...]]:
    """A model's tree as typed, and the inputs that its header names."""
    check_length(text)
    columns = tuple(name for name in features if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
    equals = EQUALS.search(text)
    declared = read_formula(text, columns).variables if equals and "(" in text[: equals.start()] else ()
    span = (equals.end() if equals else 0, len(text))
    return parse_expression(text, [*declared, *columns], span=span, has_components=len(features) > 1), declared


def read_header(text: str) -> tuple[str, list[str], Span]:
    """The function's name, its variables, and where the equals sign is. All are empty without a header."""
    if not (sign := EQUALS.search(text)):
        return "", [], (0, 0)
    equals = sign.span()
    tokens = tokenize(text, strict=True, span=(0, equals[0]))
    letters = {"name": "n", "constant": "n", "open": "(", "close": ")", ",": ",", "end": ""}
    if not re.fullmatch(r"n(\(n(,n)*\))?", "".join(letters.get(token.kind, "?") for token in tokens)):
        raise FormulaError(NOT_A_FUNCTION, equals)
    declared: list[str] = []
    for token in tokens[2:-1:2]:
        if token.text in declared:
            raise FormulaError(f"The header names {token.text} twice.", token.span)
        declared.append(token.text)
    return tokens[0].text, declared, equals


def _components(name: str, used: list[str]) -> list[str]:
    """In J(θ) = θ₁² + θ₂² the header names a vector."""
    parts = [each for each in used if re.fullmatch(rf"{name}\d+", each)]
    return parts if parts and name not in used else [name]
