"""A syntax tree as source text, readable Unicode or LaTeX, with its terms in the order typed."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Literal

from gdviz.formula.array_printing import (
    AND,
    ATOM,
    COMPARISON,
    ITERATED,
    OR,
    POWER,
    PRODUCT,
    SIGN,
    SUM,
    ArrayPrinter,
    Part,
)
from gdviz.formula.latex import latex_text
from gdviz.formula.tree import COMPARISONS, Node, fold
from gdviz.formula.vectors import NOTATION
from gdviz.notation import GREEK, SUPERSCRIPTS, exact, indexed, name_parts, rounded, symbol

Style = Literal["source", "text", "latex"]

_LEVELS = {"or": OR, "and": AND, **dict.fromkeys(COMPARISONS, COMPARISON), "+": SUM, "-": SUM}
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
    if parts := indexed(name):
        return show_name(parts[0], style) + parts[1]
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


class _Printer(ArrayPrinter):
    def __init__(
        self, style: Style, values: Mapping[str, float] | None, digits: int, rename: Callable[[str], str]
    ) -> None:
        super().__init__(style == "latex")
        self.style: Style = style
        self.values = values
        self.digits = digits
        self.rename = rename

    def visit(self, node: Node, args: list[Part]) -> Part:
        match node.op:
            case "number":
                return self.number(node.value, None)
            case "name" if self.values is not None:
                return self.number(self.values[node.name], self.digits)
            case "name":
                return Part(show_name(self.rename(node.name), self.style))
            case "constant":
                return Part(show_name(node.name, self.style))
            case "neg":
                return Part(self.sign("-") + self.within(args[0], POWER), SIGN)
            case "*" | "times" | "@":
                return self.product(node, *args)
            case "/" if self.latex:
                return Part(rf"\frac{{{args[0].text}}}{{{args[1].text}}}", POWER)
            case "/":
                slash = "/" if self.values is None else " / "
                return Part(self.within(args[0], PRODUCT) + slash + self.within(args[1], POWER), PRODUCT)
            case "^":
                return self.power(*args)
            case "and" if node.args[0].args[-1:] == node.args[1].args[:1] and self.style != "source":
                # A chain, such as 0 ≤ x ≤ 2, has its middle once.
                middle = self.within(fold(node.args[1].args[0], self.visit), COMPARISON)
                return Part(args[0].text + args[1].text.removeprefix(middle), COMPARISON)
            case op if op in NOTATION and (part := self.notation(node, args)):
                return part
            case op if op in _LEVELS:
                level = _LEVELS[op]
                negative = level == SUM and args[1].text[0] in "-−"
                right = self.within(args[1], ATOM if negative else level + 1)
                return Part(f"{self.within(args[0], level)} {self.sign(op)} {right}", level)
        if node.op == "apply":
            return Part(show_name(node.name, self.style) + self.brackets(", ".join(arg.text for arg in args)))
        return self.function(node.op.removesuffix(" of"), args)

    def sign(self, op: str) -> str:
        return _SIGNS[self.style].get(op, op)

    def number(self, value: float, digits: int | None) -> Part:
        text = show_number(value, self.style, digits)
        if r"\times" in text:
            return Part(text, PRODUCT)
        return Part(text, SIGN if value < 0 else POWER if "e" in text else ATOM)

    def product(self, node: Node, left: Part, right: Part) -> Part:
        first, second = self.within(left, PRODUCT), self.within(right, POWER)
        if node.op == "*" and node.args[1].op in ITERATED and node.args[1].args[0].op == "each":
            second = right.text
        is_matrix_product = node.op == "@" or bool(re.search(r"(ᵀ[A-ZΣ]*|\\top\})$", first))
        if self.latex and re.search(r"\\(sum|prod|max|min)_", first) and node.args[0].op != "/":
            # What follows a sum would seem to be part of its term.
            first = self.brackets(left.text)
        if self.style == "source":
            sign = "@" if node.op == "@" else "*"
        elif node.name in (".*", "·") and self.values is None:
            sign = {".*": (r" \circ ", " .* "), "·": (r" \cdot ", "·")}[node.name][not self.latex]
        elif is_matrix_product and self.values is None:
            sign = r"\," if self.latex else " @ " if node.op == "@" else ""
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
        return Part(first + sign + second, PRODUCT)

    def power(self, base: Part, exponent: Part) -> Part:
        text = self.within(base, ATOM)
        if self.latex:
            return Part(f"{text}^{{{exponent.text}}}", POWER)
        if self.style == "text" and re.fullmatch(r"−?\d+|t", exponent.text):
            return Part(text + exponent.text.replace("−", "-").replace("t", "ᵗ").translate(SUPERSCRIPTS), POWER)
        return Part(f"{text}^{self.within(exponent, ATOM)}", POWER)

    def function(self, name: str, args: list[Part]) -> Part:
        inside = ", ".join(arg.text for arg in args)
        if self.style == "text" and name in ("abs", "sqrt"):
            return Part(f"|{inside}|") if name == "abs" else Part("√" + self.within(args[0], ATOM), POWER)
        if not self.latex:
            return Part(f"{'ln' if name == 'log' and self.style == 'text' else name}({inside})")
        match name:
            case "abs":
                return Part(rf"\left|{inside}\right|")
            case "sqrt" | "cbrt":
                return Part(rf"\sqrt{'[3]' * (name == 'cbrt')}{{{inside}}}", POWER)
            case "exp" if len(inside) < 30 and r"\frac" not in inside:
                return Part(f"e^{{{inside}}}", POWER)
            case "if":
                condition, then, otherwise = (arg.text for arg in args)
                rows = rf"{then} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
                return Part(rf"\begin{{cases}} {rows} \end{{cases}}", SUM)
        return Part(_LATEX_FUNCTIONS.get(name, rf"\operatorname{{{name}}}") + self.brackets(inside))
