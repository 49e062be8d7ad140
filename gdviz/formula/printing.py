"""A syntax tree as source text, readable Unicode or LaTeX, with its terms in the order typed."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from gdviz.formula.tree import COMPARISONS, Node, fold
from gdviz.formula.vectors import NOTATION
from gdviz.notation import GREEK, SUBSCRIPTS, SUPERSCRIPTS, exact, name_parts, rounded, symbol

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

_ITERATED = {"sum": "sum", "prod": "prod", "max of": "max", "min of": "min"}
_MOST_ENTRIES = 6


class _Part(NamedTuple):
    text: str
    level: int = _ATOM
    items: tuple["_Part", ...] = ()
    """Of a list, for the matrix or the sum that holds it."""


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


def _first_few(texts: list[str], ellipsis: str) -> list[str]:
    return texts if len(texts) <= _MOST_ENTRIES else [*texts[:2], ellipsis, texts[-1]]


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
            case "*" | "times" | "@":
                return self.product(node, *args)
            case "/" if self.latex:
                return _Part(rf"\frac{{{args[0].text}}}{{{args[1].text}}}", _POWER)
            case "/":
                slash = "/" if self.values is None else " / "
                return _Part(self.within(args[0], _PRODUCT) + slash + self.within(args[1], _POWER), _PRODUCT)
            case "^":
                return self.power(*args)
            case "and" if node.args[0].args[-1:] == node.args[1].args[:1] and self.style != "source":
                # A chain, such as 0 ≤ x ≤ 2, has its middle once.
                middle = self.within(fold(node.args[1].args[0], self.visit), _COMPARISON)
                return _Part(args[0].text + args[1].text.removeprefix(middle), _COMPARISON)
            case op if op in NOTATION and (part := self.notation(node, args)):
                return part
            case op if op in _LEVELS:
                level = _LEVELS[op]
                negative = level == _SUM and args[1].text[0] in "-−"
                right = self.within(args[1], _ATOM if negative else level + 1)
                return _Part(f"{self.within(args[0], level)} {self.sign(op)} {right}", level)
        name = show_name(node.name, "text") if node.op == "apply" else node.op.removesuffix(" of")
        if self.latex and node.op == "apply":
            return _Part(show_name(node.name, "latex") + self.brackets(", ".join(arg.text for arg in args)))
        return self.function(name, args)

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
        if node.op == "*" and node.args[1].op in _ITERATED and node.args[1].args[0].op == "each":
            second = right.text
        is_matrix_product = node.op == "@" or bool(re.search(r"(ᵀ[A-ZΣ]*|\\top\})$", first))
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
        return _Part(first + sign + second, _PRODUCT)

    def power(self, base: _Part, exponent: _Part) -> _Part:
        text = self.within(base, _ATOM)
        if self.latex:
            return _Part(f"{text}^{{{exponent.text}}}", _POWER)
        if self.style == "text" and re.fullmatch(r"−?\d+|t", exponent.text):
            return _Part(text + exponent.text.replace("−", "-").replace("t", "ᵗ").translate(SUPERSCRIPTS), _POWER)
        return _Part(f"{text}^{self.within(exponent, _ATOM)}", _POWER)

    def notation(self, node: Node, args: list[_Part]) -> _Part | None:
        """Vectors, matrices and sums as a book has them. What it leaves is shown as a function."""
        texts = [arg.text for arg in args]
        match node.op:
            case "transpose":
                return _Part(self.within(args[0], _ATOM) + (r"^{\top}" if self.latex else "ᵀ"), _POWER)
            case "list" | "rows":
                return self.matrix(node, args)
            case "norm":
                order = node.name or "".join(texts[1:]).replace("∞", r"\infty" if self.latex else "∞")
                bars = rf"\left\|{texts[0]}\right\|" if self.latex else f"‖{texts[0]}‖"
                return _Part(bars + self.lowered(order) if order else bars)
            case "dot" if self.latex:
                return _Part(rf"\langle {', '.join(texts)} \rangle")
            case "index" if node.name == "_" or (
                self.latex
                and node.args[0].op == "name"
                and all((arg.op != "slice" and not arg.args[:1]) or arg.op in "+-" for arg in node.args[1:])
                and "end" not in "".join(texts)
            ):
                return _Part(self.within(args[0], _ATOM) + self.lowered(", ".join(texts[1:])))
            case "index":
                opening, closing = "[]" if node.name == "[" else "()"
                return _Part(self.within(args[0], _ATOM) + opening + ", ".join(texts[1:]) + closing)
            case "slice" | "omitted":
                return _Part(("{:}" if self.latex else ":").join(texts))
            case "axis":
                return _Part((r"\text{axis}=" if self.latex else "axis=") + texts[0])
            case "through" if len(args) == 2:
                return _Part((r", \ldots, " if self.latex else "..").join(texts), _SUM, tuple(args))
            case "each":
                values = [
                    f"{node.name} = {text}"
                    if node.args[1].op == "through"
                    else node.name + (r" \in " if self.latex else " in ") + text
                    for text in texts[1:]
                ]
                words = r"\;\text{ for }\;" if self.latex else " for "
                text = (
                    texts[0]
                    + words
                    + (values[0] if values else (r"\text{each }" if self.latex else "each ") + node.name)
                )
                return _Part(
                    text if node.args[0].op in (*COMPARISONS, "and", "each") else f"[{text}]",
                    _ATOM,
                    (*args, _Part("".join(values) or node.name)),
                )
            case op if op in _ITERATED and node.args[0].op == "each":
                return self.iterated(node, *args[0].items)
        return None

    def lowered(self, text: str) -> str:
        if self.latex:
            return f"_{{{text}}}"
        return text.translate(SUBSCRIPTS) if text.isdigit() else f"_{text}" if len(text) == 1 else f"[{text}]"

    def matrix(self, node: Node, args: list[_Part]) -> _Part:
        is_matrix = node.op == "rows" or all(arg.op == "list" for arg in node.args)
        rows = [
            [part.text for part in (arg.items if own.op == "list" else [arg])]
            for own, arg in zip(node.args, args, strict=True)
        ]
        if not self.latex:
            inside = "; ".join(map(", ".join, rows)) if node.op == "rows" else ", ".join(arg.text for arg in args)
            return _Part(f"[{inside}]", _ATOM, tuple(args))
        if not is_matrix:
            inside = r",\, ".join(_first_few([arg.text for arg in args], r"\ldots"))
            return _Part(self.brackets(inside), _ATOM, tuple(args))
        lines = _first_few([" & ".join(_first_few(row, r"\cdots")) for row in rows], r"\vdots")
        return _Part(r"\begin{bmatrix} " + r" \\ ".join(lines) + r" \end{bmatrix}", _ATOM, tuple(args))

    def iterated(self, node: Node, term: _Part, *limits: _Part) -> _Part:
        sign, counter = _ITERATED[node.op], node.args[0].name
        if not self.latex:
            return _Part(f"{sign}({limits[-1].text}, {term.text})")
        if ends := limits[0].items if node.args[0].args[-1].op == "through" else ():
            below = f"_{{{counter}={ends[0].text}}}^{{{ends[1].text}}}"
        else:
            below = f"_{{{limits[-1].text}}}"
        return _Part(rf"\{sign}{below} {self.within(term, _PRODUCT)}", _PRODUCT)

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
