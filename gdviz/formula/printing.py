"""A syntax tree as source text, readable Unicode or LaTeX, with its terms in the order typed."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from gdviz.formula.tree import COMPARISONS, Node, fold
from gdviz.notation import GREEK, SUPERSCRIPTS, exact, name_parts, rounded, symbol

Style = Literal["source", "text", "latex"]

_OR, _AND, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(8)
_LEVELS = {"or": _OR, "and": _AND, **dict.fromkeys(COMPARISONS, _COMPARISON), "+": _SUM, "-": _SUM}
_SIGNS: dict[Style, dict[str, str]] = {
    "source": {},
    "text": {"-": "−", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠"},
    "latex": {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "and": r"\land", "or": r"\lor"},
}
_LATEX_FUNCTIONS = {
    **{name: f"\\{name}" for name in ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "max", "min")},
    **{"log": r"\ln", "log2": r"\log_{2}", "log10": r"\log_{10}", "exp": r"\exp"},
    **{f"a{name}": f"\\arc{name}" for name in ("sin", "cos", "tan")},
}
_LATEX_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$", "·": r"$\cdot$"},
    **{letter: f"$\\{name}$" for name, letter in GREEK.items()},
    **{chr(ord("₀") + digit): f"$_{digit}$" for digit in range(10)},
}


class _Part(NamedTuple):
    text: str
    level: int = _ATOM


def show(
    tree: Node,
    style: Style = "source",
    values: Mapping[str, float] | None = None,
    digits: int = 6,
    rename: Callable[[str], str] = str,
) -> str:
    """With `values`, each name is shown as its number, to `digits` significant digits."""
    return fold(tree, _Printer(style, values, digits, rename).visit).text


def show_name(name: str, style: Style) -> str:
    if style != "latex":
        return symbol(name) if style == "text" else name
    stem, subscript = name_parts(name)
    if stem not in GREEK and not re.fullmatch("[A-Za-z]", stem):
        stem = rf"\text{{{latex_text(stem)}}}"
    stem = f"\\{stem}" if stem in GREEK else stem
    if subscript == "hat":
        return rf"\hat{{{stem}}}"
    if len(subscript) > 1 and not subscript.isdigit():
        subscript = rf"\text{{{latex_text(subscript)}}}"
    return f"{stem}_{{{subscript}}}" if subscript else stem


def show_number(value: float, style: Style, digits: int | None = None) -> str:
    text = rounded(value, digits or 1) if digits or not math.isfinite(value) else exact(value)
    if style != "latex":
        return text.replace("-", "−") if style == "text" else text
    text = text.replace("−", "-").replace("∞", r"\infty").replace("undefined", r"\text{undefined}")
    return re.sub(r"(?<=\d)e(-?\d+)", r" \\times 10^{\1}", text)


def latex_text(text: str) -> str:
    """Any text, such that LaTeX prints it and runs none of it."""
    return "".join(_LATEX_ESCAPES.get(letter, letter) for letter in " ".join(text.split()))


class _Printer:
    def __init__(
        self, style: Style, values: Mapping[str, float] | None, digits: int, rename: Callable[[str], str]
    ) -> None:
        self.style: Style = style
        self.latex = style == "latex"
        self.values = values
        self.digits = digits
        self.rename = rename

    def visit(self, node: Node, args: list[_Part]) -> _Part:
        match node.op:
            case "number":
                return self.number(node.value, None)
            case "name" if self.values is not None:
                return self.number(self.values[node.name], self.digits)
            case "name":
                return _Part(show_name(self.rename(node.name), self.style))
            case "constant":
                return _Part(show_name(node.name, self.style))
            case "neg":
                return _Part(self.sign("-") + self.within(args[0], _POWER), _SIGN)
            case "*" | "times":
                return self.product(node, *args)
            case "/" if self.latex:
                return _Part(rf"\frac{{{args[0].text}}}{{{args[1].text}}}", _POWER)
            case "/":
                slash = "/" if self.values is None else " / "
                return _Part(self.within(args[0], _PRODUCT) + slash + self.within(args[1], _POWER), _PRODUCT)
            case "^":
                return self.power(*args)
            case op if op in _LEVELS:
                level = _LEVELS[op]
                negative = level == _SUM and args[1].text[0] in "-−"
                right = self.within(args[1], _ATOM if negative else level + 1)
                return _Part(f"{self.within(args[0], level)} {self.sign(op)} {right}", level)
        return self.function(node.op, args)

    def sign(self, op: str) -> str:
        return _SIGNS[self.style].get(op, op)

    def brackets(self, text: str) -> str:
        return rf"\left({text}\right)" if self.latex and re.search(r"\\frac|\\begin", text) else f"({text})"

    def within(self, part: _Part, level: int) -> str:
        return part.text if part.level >= level else self.brackets(part.text)

    def number(self, value: float, digits: int | None) -> _Part:
        text = show_number(value, self.style, digits)
        if r"\times" in text:
            return _Part(text, _PRODUCT)
        return _Part(text, _SIGN if value < 0 else _POWER if "e" in text else _ATOM)

    def product(self, node: Node, left: _Part, right: _Part) -> _Part:
        first, second = self.within(left, _PRODUCT), self.within(right, _POWER)
        if self.style == "source":
            sign = "*"
        elif self.values is not None:
            sign = r" \times " if self.latex else " × "
        elif self.latex:
            ends_in_name = node.args[0].op in ("name", "*") and second.startswith(("(", r"\left("))
            is_wordy = r"\text" in first + second or first.endswith("|")
            sign = r" \cdot " if re.match(r"\d|\\frac", second) or ends_in_name or is_wordy else r"\,"
        else:
            is_coefficient = re.fullmatch(r"−?[\d.]+", first) and not re.match(r"[\de]", second)
            # In 1/(a)(b) the second bracket could be part of the divisor.
            is_between_brackets = (first[-1], second[0]) == (")", "(") and node.args[0].op != "/"
            sign = "" if is_coefficient or is_between_brackets else "·"
        return _Part(first + sign + second, _PRODUCT)

    def power(self, base: _Part, exponent: _Part) -> _Part:
        text = self.within(base, _ATOM)
        if self.latex:
            return _Part(f"{text}^{{{exponent.text}}}", _POWER)
        if self.style == "text" and re.fullmatch(r"−?\d+|t", exponent.text):
            return _Part(text + exponent.text.replace("−", "-").replace("t", "ᵗ").translate(SUPERSCRIPTS), _POWER)
        return _Part(f"{text}^{self.within(exponent, _ATOM)}", _POWER)

    def function(self, name: str, args: list[_Part]) -> _Part:
        inside = ", ".join(arg.text for arg in args)
        if self.style == "text" and name in ("abs", "sqrt"):
            return _Part(f"|{inside}|") if name == "abs" else _Part("√" + self.within(args[0], _ATOM), _POWER)
        if not self.latex:
            return _Part(f"{'ln' if name == 'log' and self.style == 'text' else name}({inside})")
        match name:
            case "abs":
                return _Part(rf"\left|{inside}\right|")
            case "sqrt" | "cbrt":
                return _Part(rf"\sqrt{'[3]' * (name == 'cbrt')}{{{inside}}}", _POWER)
            case "exp" if len(inside) < 30 and r"\frac" not in inside:
                return _Part(f"e^{{{inside}}}", _POWER)
            case "if":
                condition, then, otherwise = (arg.text for arg in args)
                rows = rf"{then} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
                return _Part(rf"\begin{{cases}} {rows} \end{{cases}}", _SUM)
        return _Part(_LATEX_FUNCTIONS.get(name, rf"\operatorname{{{name}}}") + self.brackets(inside))
