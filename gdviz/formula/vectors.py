"""Recognises the notation of vectors, so that it is never taken for arithmetic on numbers.

The parser asks at each power, bracket after a name, and pair of bars. A formula holds only numbers, so each is refused.
"""

import re

from gdviz.formula.tokens import Passage
from gdviz.formula.tree import FormulaError, Node, names

_EACH_COORDINATE = "A rule sees one coordinate at a time, so it has no"
_WORDS = {"norm": "norm", "vecnorm": "norm", "dot": "dot product", "inner": "dot product", "transpose": "transpose"}
_INDICES = {"i", "j", "k", "n"}

SIGNS = {
    "transpose": r"\^?\s*\{?\s*(?:[ᵀ⊤⊺]|\\(?:top|intercal|mathsf\s*\{T\})(?![A-Za-z]))|\.T\b|(?<=[\w)\]}])\.?['′’]",
    "matrix product": r"@(?!\s*\()",
    "dot product": r"[⟨〈]|\\langle|\.dot\b",
    "norm": r"(?:linalg)?\.norm\b",
    "matrix": r"\\begin\{[pbv]?matrix\}",
}
"""Patterns that mean nothing else, by what they stand for."""


def why_refused(what: str, in_rule: bool) -> str:
    if in_rule:
        return f"{_EACH_COORDINATE} {what} of a whole vector."
    example = "sqrt(x1^2 + x2^2)" if what == "norm" else "3x1^2 + 2x1*x2"
    return f"A formula has no vectors or matrices, so no {what}. Write out the components, as in {example}."


def why_word_is_refused(word: str, in_rule: bool) -> str | None:
    """Only for a whole, undeclared word before a bracket. Anywhere else it is a name like any other."""
    return why_refused(_WORDS[word.lower()], in_rule) if word.lower() in _WORDS else None


def check_transpose(passage: Passage, base: Node, caret: int) -> None:
    """x^T and x^{T} are transposes, and x^(T) is a power."""
    is_braced = passage.spelled(caret + 1, caret + 4) == "{T}"
    at = caret + 2 if is_braced else caret + 1
    is_t = passage.is_undeclared(at) and re.fullmatch(r"T([A-Z][A-Za-z]*|[a-z])?", passage.tokens[at].text)
    if is_t and (names(base) or base.equals(1)):
        reason = f"{why_refused('transpose', passage.in_rule)} For a power, write x^(T)."
        raise FormulaError(reason, passage.span(caret, at + 2 if is_braced else at + 1))


def check_index(passage: Passage, bracket: int) -> None:
    """x(2) and x[i + 1] are components, m(t − 1) is an earlier value, and x(y + 1) is a product."""
    end = passage.end_of_group(bracket)
    name, inside = passage.tokens[bracket - 1].text, passage.spelled(bracket + 1, end - 1)
    stem, group = passage.typed(bracket - 1), passage.typed(bracket, end)
    counter = re.fullmatch(r"([a-z])([-+]\d+)?", inside)
    is_square = passage.tokens[bracket].text == "["
    if passage.in_rule and counter and counter[1] == "t" and name not in ("lr", "eta"):
        meaning = f"A rule has only the latest {stem}, so keep an earlier one under a name of its own"
    elif inside.isdecimal() and passage.in_rule:
        meaning = f"{_EACH_COORDINATE} component {inside}: write {stem} alone"
    elif inside.isdecimal():
        meaning = f"For a component, write {stem}_{inside}"
    elif (is_square and re.fullmatch(r"-\d+", inside)) or (
        counter and counter[1] in _INDICES - set(passage.known) and (is_square or name in ("x", "y", "w", "theta"))
    ):
        meaning = f"For components, write each with its number, as in {stem}_1"
    else:
        return
    reason = f"{stem}{group} could be an index or a product. {meaning}. For a product, write {stem}*{group}."
    raise FormulaError(reason, passage.span(bracket - 1, end))


def check_norm(passage: Passage, inside: Node, first: int, end: int) -> None:
    """‖v‖, ||v|| and |v|₂ are norms. The norm of what is surely one number is its absolute value."""
    is_double = (
        inside.op == "abs"
        and inside.span == passage.span(first + 1, end - 1)
        and passage.tokens[first + 1].text == "|"
        and not passage.gap(first + 1)
    )
    has_order = passage.kind(end) == "order"
    if not (is_double or has_order or re.search(r"[‖∥]|\\\||Vert", passage.typed(first))):
        return
    if passage.in_rule or not all(name[-1].isdigit() for name in names(inside)):
        bare = passage.typed(first + 2, end - 2) if is_double else passage.typed(first + 1, end - 1)
        reason = f"{why_refused('norm', passage.in_rule)} For the size of one number, write abs({bare})."
        raise FormulaError(reason, passage.span(first, end + 1 if has_order else end))
