"""Vectors, matrices and sums as a book has them, and the brackets that all printing shares."""

import re
from typing import NamedTuple

from gdviz.formula.tree import CONDITIONS, Node
from gdviz.notation import SUBSCRIPTS

OR, AND, COMPARISON, SUM, PRODUCT, SIGN, POWER, ATOM = range(8)
ITERATED = {"sum": "sum", "prod": "prod", "max of": "max", "min of": "min"}
_MOST_ENTRIES = 6


class Part(NamedTuple):
    text: str
    level: int = ATOM
    """How tightly it binds."""
    items: tuple["Part", ...] = ()
    """Of a list, for the matrix or the sum that holds it."""


class ArrayPrinter:
    def __init__(self, latex: bool) -> None:
        self.latex = latex

    def brackets(self, text: str) -> str:
        is_tall = self.latex and re.search(r"\\frac|\\begin|\\sum|\\prod", text)
        return rf"\left({text}\right)" if is_tall else f"({text})"

    def within(self, part: Part, level: int) -> str:
        return part.text if part.level >= level else self.brackets(part.text)

    def notation(self, node: Node, args: list[Part]) -> Part | None:
        """None for what is shown as a function."""
        texts = [arg.text for arg in args]
        match node.op:
            case "transpose":
                return Part(self.within(args[0], ATOM) + (r"^{\top}" if self.latex else "ᵀ"), POWER)
            case "list" | "rows":
                return Part(self._matrix(node, args), ATOM, tuple(args))
            case "norm":
                order = node.name or "".join(texts[1:])
                bars = rf"\left\|{texts[0]}\right\|" if self.latex else f"‖{texts[0]}‖"
                return Part(bars + self._lowered(order) if order else bars)
            case "dot" if self.latex:
                return Part(rf"\langle {', '.join(texts)} \rangle")
            case "index":
                return Part(self.within(args[0], ATOM) + self._index(node, ", ".join(texts[1:])))
            case "slice" | "omitted":
                return Part(("{:}" if self.latex else ":").join(texts))
            case "axis":
                return Part(f"{self._words('axis')}={texts[0]}")
            case "through" if len(args) == 2:
                return Part((r", \ldots, " if self.latex else "..").join(texts), SUM, tuple(args))
            case "each":
                return self._each(node, args)
            case op if op in ITERATED and node.args[0].op == "each":
                return self._iterated(node, *args[0].items)
        return None

    def _words(self, text: str) -> str:
        return rf"\text{{{text}}}" if self.latex else text

    def _lowered(self, text: str) -> str:
        if self.latex:
            return f"_{{{text}}}"
        return text.translate(SUBSCRIPTS) if text.isdigit() else f"_{text}" if len(text) == 1 else f"[{text}]"

    def _index(self, node: Node, places: str) -> str:
        """A slice, or a count from the end, keeps the brackets that give it its meaning."""
        is_plain = node.args[0].op == "name" and not re.search(r":|end|^-", places)
        if node.name == "_" or (self.latex and is_plain):
            return self._lowered(places)
        return f"[{places}]" if node.name == "[" else f"({places})"

    def _matrix(self, node: Node, args: list[Part]) -> str:
        rows = [
            [part.text for part in (arg.items if own.op == "list" else [arg])]
            for own, arg in zip(node.args, args, strict=True)
        ]
        if not self.latex:
            return f"[{'; '.join(map(', '.join, rows)) if node.op == 'rows' else ', '.join(arg.text for arg in args)}]"
        if node.op == "list" and any(arg.op != "list" for arg in node.args):
            # In braces, a leading minus is set as a sign.
            return self.brackets(r",\, ".join(_first_few([f"{{{arg.text}}}" for arg in args], r"\ldots")))
        lines = _first_few([" & ".join(_first_few(row, r"\cdots")) for row in rows], r"\vdots")
        return r"\begin{bmatrix} " + r" \\ ".join(lines) + r" \end{bmatrix}"

    def _each(self, node: Node, args: list[Part]) -> Part:
        counter = node.name
        if args[1:]:
            member = r"\in" if self.latex else "in"
            counter += f" {'=' if node.args[1].op == 'through' else member} {args[1].text}"
        text = args[0].text + self._words(" for " if args[1:] else " for each ") + counter
        is_constraint = node.args[0].op in (*CONDITIONS, "each")
        return Part(text if is_constraint else f"[{text}]", ATOM, (*args, Part(counter)))

    def _iterated(self, node: Node, term: Part, *limits: Part) -> Part:
        sign, each = ITERATED[node.op], node.args[0]
        if not self.latex:
            return Part(f"{sign}({limits[-1].text}, {term.text})")
        ends = limits[0].items if each.args[-1].op == "through" else ()
        bounds = f"_{{{each.name}={ends[0].text}}}^{{{ends[1].text}}}" if ends else f"_{{{limits[-1].text}}}"
        return Part(rf"\{sign}{bounds} {self.within(term, PRODUCT)}", PRODUCT)


def _first_few(texts: list[str], ellipsis: str) -> list[str]:
    return texts if len(texts) <= _MOST_ENTRIES else [*texts[:2], ellipsis, texts[-1]]
