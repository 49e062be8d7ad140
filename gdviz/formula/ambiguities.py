"""Spellings that people mean in two ways. Each is refused with both readings, written so as to leave no doubt."""

import math
import re

from gdviz.formula.tokens import Passage
from gdviz.formula.tree import FormulaError, Node, Span, names, nodes
from gdviz.notation import GREEK

ONLY_THE_FUNCTION = "Type only the function. To climb, set Direction to ascent, or give --maximize"
_PASTING = ", since pasting loses superscripts"
_FUNCTION_LETTERS = {"g", "h", "p", "q", "u", "v", "F", "G", "H", "J", "L", "phi", "psi", "Phi"}
_INVERSES = {
    **{"cot": "atan(1/u)", "sec": "acos(1/u)", "csc": "asin(1/u)", "coth": "atanh(1/u)", "sech": "acosh(1/u)"},
    **{"log": "exp(u)", "log10": "10^u", "log2": "2^u", "exp": "log(u)", "sigmoid": "log(u/(1 - u))"},
}
_MISSING_FUNCTIONS = re.compile(r"(?i)a(cot|sec|csc)h?|csch|erf[ci]|f(mod|min|max)|[lpr]relu|(sin|cos|tan)d|squared")
_NO_NAMES = {
    r"(?i)inf|infinity|nan": "is not a finite number. Write a large one, such as 1e100",
    r"(?i)m(in|ax)imi[sz]e|return": f"is no part of a formula. {ONLY_THE_FUNCTION}",
    r"plus|minus|times|over|cubed": "is a word. Write operators as + - * / and ^",
    r"[a-z]T[A-Z][A-Za-z]*": "looks like a transpose that was lost in pasting. Write it as ^T",
}


class AmbiguityError(FormulaError):
    """`literal` stands in for the span, and is what the grammar alone makes of it."""

    def __init__(self, reason: str, span: Span, literal: str, place: str = "") -> None:
        super().__init__(reason, span, place)
        self.literal = literal

    def at(self, place: str) -> "AmbiguityError":
        return AmbiguityError(self.reason, self.span, self.literal, place)


def _either(passage: Passage, first: int, end: int, other: str, literal: str, cause: str = "") -> AmbiguityError:
    typed, one, two = (" ".join(text.split()) for text in (passage.typed(first, end), other, literal))
    reason = f"{typed} could mean {one} or {two}{cause}. Write the one that you mean."
    return AmbiguityError(reason, passage.span(first, end), literal)


def _bracketed(passage: Passage, first: int, opening: int, closing: int, end: int) -> str:
    """The tokens from `first` to `end`, with brackets round some of them."""
    after = passage.gap(closing) + passage.typed(closing, end) if closing < end else ""
    return f"{passage.typed(first, opening)}({passage.typed(opening, closing)}){after}"


def _starred(passage: Passage, first: int, at: int, end: int) -> str:
    return f"{passage.typed(first, at)}*{passage.typed(at, end)}"


def _is_factor(passage: Passage, at: int) -> bool:
    return passage.touches(at, "name") or (passage.touches(at, "constant") and passage.tokens[at].text == "pi")


def _is_over_a_number(passage: Passage, at: int) -> bool:
    return passage.touches(at, "/") and passage.touches(at + 1, "number")


def check_exponent(passage: Passage, power: Node, places: tuple[int, int, int], in_argument: bool) -> None:
    """e^2x, e^-x^2/2 and x^1/2, but not x^2y or x^2/2. `places` are the base's, the exponent's and what follows."""
    (base, exponent), (first, start, after) = power.args, places
    if re.fullmatch(r"\{\((\d+|[a-z]([-+]\d+)?)\)\}", passage.spelled(start, after)) and names(base):
        typed, literal = passage.typed(first, after), passage.typed(first, start) + passage.typed(start + 1, after - 1)
        reason = f"{typed} could be an index or a power. Write an index as a subscript, and a power as {literal}."
        raise AmbiguityError(reason, passage.span(first, after), literal)
    is_t = passage.spelled(start, after) in ("t", "{t}") and "t" not in passage.known
    if is_t and names(base) and passage.kind(after) == "name" and passage.tokens[after].text.isupper():
        literal = f"{passage.typed(first, start)}(t)"
        reason = f"This looks like a transpose. Write it as ^T, or for a power {literal}."
        raise AmbiguityError(reason, passage.span(first, after), literal)
    if passage.kind(start) in ("open", "frac") or (
        passage.kind(after - 1) in ("close", "|") and passage.kind(start + 1) == "open"
    ):
        return
    is_exponential = not names(base) and (not base.equals(10) or bool(names(exponent)))
    runs_on = _is_factor(passage, after) or (passage.touches(after, "open") and not names(exponent))
    is_root = passage.spelled(start, after) in ("1", "-1") and not base.equals(10)
    is_decay = is_exponential and exponent.op == "neg" and names(exponent)
    if is_exponential and runs_on:
        end = passage.end_of_run(after)
        # A star would also end the argument of a function without brackets.
        literal = _bracketed(passage, first, start, after, end) if in_argument else _starred(passage, first, after, end)
    elif (is_root or is_decay) and _is_over_a_number(passage, after):
        end = after + 2
        literal = _bracketed(passage, first, start, after, end)
    else:
        return
    raise _either(passage, first, end, _bracketed(passage, first, start, end, end), literal)


def check_divisor(passage: Passage, quotient: Node, places: tuple[int, int, int]) -> None:
    """x/2y and 1/2π, but not 1/2x, whose ratio of two numbers is a coefficient."""
    (top, bottom), (first, start, after) = quotient.args, places
    while top.op in ("*", "neg"):
        top = top.args[-1]
    is_coefficient = top.op == bottom.op == "number" and passage.tokens[after].text != "pi"
    if passage.touches(after, "name", "constant", "open", "function") and not is_coefficient:
        end = passage.end_of_run(after)
        other, literal = _bracketed(passage, first, start, end, end), _starred(passage, first, after, end)
        raise _either(passage, first, end, other, literal)


def check_argument(passage: Passage, argument: Node, places: tuple[int, int, int]) -> None:
    """sin pi*x, sin 1/x, sin x/2 and cos a(x + y), but not sin x * cos y or sin x/x."""
    first, start, after = places
    if passage.kind(start) == "+" or (passage.kind(start) == "-" and passage.gap(start + 1)):
        literal = _bracketed(passage, first, start, after, after)
        reason = f"{passage.typed(first, start)} needs an argument. If it is what follows, write {literal}."
        raise AmbiguityError(reason, passage.span(first, after), literal)
    has_operand = passage.kind(after + 1) in ("name", "number", "constant", "open", "frac", "-")
    if not names(argument):
        runs_on = passage.kind(after) in ("*", "/") and has_operand
    elif passage.kind(after - 1) in ("close", "|"):
        return
    else:
        is_times = passage.touches(after, "*") and (
            _is_factor(passage, after + 1) or passage.touches(after + 1, "number")
        )
        runs_on = is_times or _is_over_a_number(passage, after) or passage.touches(after, "open")
    if runs_on:
        end = passage.end_of_run(after if passage.kind(after) == "open" else after + 1)
        other, literal = (_bracketed(passage, first, start, closing, end) for closing in (end, after))
        raise _either(passage, first, end, other, literal)


def check_radicand(passage: Passage, at: int) -> None:
    """√2x, √x²+y² and √1−x², where the bar that showed the root's reach is lost."""
    kind, after = passage.kind(at), at + 1
    is_square = kind == "number" and math.sqrt(float(passage.tokens[at].text)).is_integer()
    runs_on = _is_factor(passage, after) or passage.kind(after) == "^"
    if kind in ("number", "name", "constant") and (runs_on or (is_square and passage.kind(after) in ("+", "-"))):
        root, literal = passage.typed(at - 1), _bracketed(passage, at - 1, at, after, after)
        reason = f"It is not clear where this root ends. Write {root}(…) round all of it, or {literal} for that alone."
        raise AmbiguityError(reason, passage.span(at - 1, after), literal)


def check_inverse(passage: Passage, name: str, places: tuple[int, int, int, int]) -> None:
    """cot^-1 x. `places` are the function's, the caret's, the argument's and what follows."""
    first, caret, start, after = places
    if name in _INVERSES:
        literal = f" pow({passage.typed(first, caret)} {passage.typed(start, after)}, -1)"
        reason = (
            f"{passage.typed(first, start)} could be the inverse function or the reciprocal. "
            f"For the inverse at u write {_INVERSES[name]}, and for the reciprocal write{literal}."
        )
        raise AmbiguityError(reason, passage.span(first, after), literal)


def check_juxtaposition(passage: Passage, first: int, at: int) -> None:
    """The factor at `at` follows the one at `first` with no operator."""
    before, token = passage.tokens[at - 1], passage.tokens[at]
    if "\n" in passage.gap(at):
        reason = "An operator is missing between these lines. For a product write *, and for a fraction /."
        raise AmbiguityError(reason, (before.span[1], token.span[0]), " ")
    if token.kind == "number" and token.text.isdecimal() and passage.typed(at - 1)[-1] in ")]|":
        other, literal = f"{passage.typed(first, at)}^{token.text}", _starred(passage, first, at, at + 1)
        raise _either(passage, first, at + 1, other, literal, _PASTING)
    if token.text == "(" and passage.is_undeclared(at - 1) and passage.touches(at, "open"):
        inside = passage.outermost(at + 1, passage.end_of_group(at) - 1)
        if any(passage.kind(place) == "," and passage.kind(place - 1) != "number" for place in inside):
            reason = f"The function {passage.typed(at - 1)} is not defined. Define it, or for a product write *."
            raise FormulaError(reason, before.span)
    if token.text == "(" and passage.is_undeclared(at - 1) and before.text in _FUNCTION_LETTERS:
        end = passage.end_of_group(at)
        if end == at + 3 and passage.kind(at + 1) == "name":
            literal = _starred(passage, at - 1, at, end)
            reason = f"The function {passage.typed(at - 1)} is not defined. Write it out, or for a product {literal}."
            raise AmbiguityError(reason, passage.span(at - 1, end), literal)


def check_tokens(passage: Passage) -> None:
    """What can be told without the grammar."""
    for at, token in enumerate(passage.tokens):
        if token.kind == "^":
            _check_superscripts(passage, at)
        elif token.kind == "constant" and token.text == "e":
            _check_lost_exponent(passage, at)
        elif token.kind == "frac":
            _check_derivative(passage, at)
        elif token.kind == "function":
            _check_digits_after(passage, at)
        if token.kind in ("name", "function") and not passage.in_rule:
            _check_word(passage, at)


def _check_superscripts(passage: Passage, at: int) -> None:
    """Superscripts have one level only, so e⁻ˣ² does not say what the 2 raises."""
    end = passage.end_of_group(at + 1)
    if all(
        passage.kind(caret) == "^" and passage.tokens[caret].span == passage.tokens[caret + 1].span
        for caret in (at, end)
    ):
        last = passage.end_of_group(end + 1)
        lower, upper = passage.spelled(at + 2, end - 1), passage.spelled(end + 2, last - 1)
        joined = lower + upper if upper[0] in "+-" else f"{lower}^{upper}"
        raise _either(passage, at, last, f"^({joined})", f"^({lower})^({upper})")


def _check_lost_exponent(passage: Passage, at: int) -> None:
    """1/(1 + e−x), but not e − x, x^e-x, or 2e-x, which is typed like 2e-3."""
    if not passage.touches(at + 1, "-") or not passage.touches(at + 2, "name") or passage.kind(at - 1) == "^":
        return
    if passage.typed(at + 1) != "-" or passage.kind(at - 1) != "number":
        other, literal = f"e^(-{passage.typed(at + 2)})", f"{passage.typed(at)} -{passage.typed(at + 2)}"
        raise _either(passage, at, at + 3, other, literal, _PASTING)


def _check_derivative(passage: Passage, at: int) -> None:
    if re.fullmatch(r"\{d\}\{d[a-z]\}", passage.spelled(at + 1, at + 8)) and passage.kind(at + 6) == "name":
        literal = _starred(passage, at, at + 6, at + 8)
        reason = f"A formula cannot hold a derivative. Type the function itself, or for a fraction {literal}."
        raise AmbiguityError(reason, passage.span(at, at + 8), literal)


def _check_digits_after(passage: Passage, at: int) -> None:
    """ln2x, log2x and sin2 x."""
    if not passage.touches(at + 1, "base", "number") or not (digits := passage.typed(at + 1)).isdecimal():
        return
    word = passage.typed(at)
    if passage.kind(at + 1) == "base" and (
        word.lower().endswith("ln") or (digits == "2" and _is_factor(passage, at + 2))
    ):
        reason = f"{word}{digits} could start {word}({digits}…), or be the logarithm to base {digits}, log_{digits}(…)."
        raise AmbiguityError(f"{reason} Write the one that you mean.", passage.span(at, at + 2), f" log_{digits} ")
    is_trigonometric = re.match("sin|cos|tan|cot|sec|csc", passage.tokens[at].text)
    if is_trigonometric and passage.kind(at + 2) in ("name", "open") and passage.gap(at + 2):
        end = passage.end_of_group(at + 2)
        rest = passage.typed(at + 2, end)
        raise _either(passage, at, end, f"{word}^{digits} {rest}", f"{word} {digits} {rest}", _PASTING)


def _check_word(passage: Passage, at: int) -> None:
    name = passage.tokens[at].text
    is_last_argument = passage.kind(at - 1) in (",", "=") and passage.kind(at + 1) == "close"
    if name.lower() == "inf" and is_last_argument and any(token.text == "norm" for token in passage.tokens[:at]):
        return
    for pattern, why in _NO_NAMES.items():
        if passage.is_undeclared(at) and re.fullmatch(pattern, name):
            reason = f"'{name}' {why}. As a name, give it a subscript: {name}_1."
            raise AmbiguityError(reason, passage.tokens[at].span, f"{name}_1")
    is_between_names = passage.kind(at - 1) == passage.kind(at + 1) == "name" and passage.touches(at, "name")
    if name == "T" and passage.is_undeclared(at) and is_between_names and passage.tokens[at - 1].text.islower():
        literal = f"{passage.typed(at - 1)} {passage.typed(at, at + 2)}"
        reason = f"This looks like a transpose that was lost in pasting. Write it as ^T, or {literal}"
        raise AmbiguityError(f"{reason} for a product.", passage.span(at - 1, at + 2), literal)
    starts_word = not passage.text[: passage.tokens[at].span[0]][-1:].isalpha()
    if starts_word and passage.touches(at + 1, "name", "function") and not passage.touches(at + 2, "name", "constant"):
        word, literal = passage.typed(at, at + 2), f"{passage.typed(at)} {passage.typed(at + 1)}"
        is_declared = any(token.text in passage.known for token in passage.tokens[at : at + 2])
        if _MISSING_FUNCTIONS.fullmatch(word) and not is_declared:
            reason = f"There is no function {word}. Write it with other functions, or if you mean two words, {literal}."
            raise AmbiguityError(reason, passage.span(at, at + 2), literal)


def check_lost_superscripts(passages: list[Passage], tree: Node, has_components: bool) -> None:
    """x2 + 3x and x2 + y2, but not x1 + x2. With `has_components`, x2 is at hand even where x1 is not used."""
    used = set(names(tree))
    has_powers = any(node.op == "^" for node in nodes(tree))
    for passage in passages:
        _check_digits_of_names(passage, used, has_powers, has_components)


def _check_digits_of_names(passage: Passage, used: set[str], has_powers: bool, has_components: bool) -> None:
    stems = {"x", "y", "z", *passage.known}
    for at, token in enumerate(passage.tokens):
        parts = re.fullmatch(r"(\D+)([2-9]|2[1-9]|[1-9]2)", token.text) if passage.is_undeclared(at) else None
        typed = passage.typed(at)
        if parts is None or not re.fullmatch(r"\\?[^\W\d_]+[1-9]+", typed):
            continue
        stem, digit = parts.groups()
        if {f"{stem}0", f"{stem}1"} & used or (len(stem) > 1 and stem not in GREEK):
            continue
        if len(digit) == 2:
            # x₁² comes out as x21 or x12, where a matrix's entries would have an x11.
            if not (has_powers or has_components or f"{stem}11" in used):
                other = f"{typed[:-2]}_{digit.replace('2', '', 1)}^2"
                raise _either(passage, at, at + 1, other, f"{typed[:-2]}_{digit}", _PASTING)
            continue
        is_variable = stem in stems or not stems & used
        is_lost = is_variable and (stem in used or not (has_powers or has_components))
        if is_lost or (stem == "e" and _is_factor(passage, at + 1)):
            stem = typed[:-1]
            raise _either(passage, at, at + 1, f"{stem}^{digit}", f"{stem}_{digit}", _PASTING)
