"""Formulas as LaTeX, and LaTeX as SVG outlines."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from gdviz.formula.derivatives import gradient
from gdviz.formula.lexer import passage_of
from gdviz.formula.parser import parse
from gdviz.formula.printing import Style, show, show_name
from gdviz.formula.reading import Formula, read_formula
from gdviz.formula.statements import EQUALS, Script, read_header
from gdviz.formula.symbolic import tidy
from gdviz.formula.tree import FormulaError, Node, size
from gdviz.formula.vectors import has_notation

FONT_SIZE = 24
_LEAST_LETTER_WIDTH = 5
_MOST_NODES = 140
_MOST_PARTIALS = 4
_MOST_CLAUSES = 6
_MOST_NESTING = 9
_MOST_COST = 4_000
_SIGN = re.compile(r"\\text\w*\{[^}]*\}|\\,|([(\[=,<>]\s*|\\(?:[lg]eq?|approx|quad)\s*)-")
"""A minus that begins a term. The first two choices pass over what only looks so."""
_ELLIPSIS = r"\cdots"


@lru_cache(maxsize=256)
def readable_partial(formula: Formula, variable: str) -> Node:
    return tidy(gradient(formula.typed, [variable])[0])


def function_latex(formula: Formula) -> str:
    return _statement(formula, "latex")


def title_latex(text: str) -> str:
    """An equation or an expression that is only shown, and so needs no sizes or definitions."""
    script = Script(text)
    signs = [match.span() for match in EQUALS.finditer(script.outline)]
    header = read_header(script.text, (0, signs[0][0])) if signs else None
    if header and header[1]:
        with suppress(FormulaError):
            return function_latex(read_formula(text))
    ends = [0, *chain.from_iterable(signs), len(text)]
    spans = list(zip(ends[::2], ends[1::2], strict=True))[1 if header else 0 :]
    sides = [_abridged(parse(passage_of(script.text, header[1] if header else (), span=span))) for span in spans]
    return " = ".join([_headed(*header, "latex"), *sides] if header else sides)


def _headed(name: str, parameters: Sequence[str], style: Style) -> str:
    parts = [show_name(each, style) for each in parameters]
    if len(parts) > _MOST_PARTIALS and style == "latex":
        parts[1:-1] = [r"\ldots"]
    return show_name(name, style) + (f"({', '.join(parts)})" if parts else "")


def function_text(formula: Formula) -> str:
    """How the formula was read, in one line of plain text."""
    return _statement(formula, "text")


def _statement(formula: Formula, style: Style) -> str:
    def shown(tree: Node) -> str:
        return _abridged(tree) if style == "latex" else show(tree, style)

    written, is_latex = formula.written, style == "latex"
    stems = {
        part: stem
        for stem, parts in formula.vectors.items()
        for part in parts
        if len(parts) > _MOST_PARTIALS or is_latex
    }
    variables = list(dict.fromkeys(stems.get(name, name) for name in formula.variables))
    objective = written.objective if any(map(has_notation, written.trees)) or written.definitions else formula.typed
    definitions = [
        f"{_headed(name, each.parameters, style)} = {shown(each.tree)}" for name, each in written.definitions.items()
    ]
    if not written.definitions or not is_latex:
        member = r"{} \in \mathbb{{R}}^{{{}}}" if is_latex else "{} in R^{}"
        definitions += [
            member.format(show_name(stem, style), len(formula.vectors[stem])) for stem in dict.fromkeys(stems.values())
        ]
    text = f"{_headed(formula.name, variables, style)} = {shown(objective)}"
    for word, parts in (("s.t.", [shown(each) for each in written.constraints]), ("where", definitions)):
        if parts and is_latex:
            parts[_MOST_CLAUSES:] = [_ELLIPSIS] if parts[_MOST_CLAUSES:] else []
            text += rf"\quad\text{{{word}}}\;\; " + r",\;\; ".join(parts)
        elif parts:
            text += f" {word} {', '.join(parts)}"
    return text


def gradient_latex(formula: Formula) -> str:
    name = show_name(formula.name, "latex")
    shown = formula.variables if len(formula.variables) <= _MOST_PARTIALS else formula.variables[:2]
    partials = [_abridged(readable_partial(formula, each)) for each in shown]
    if len(formula.variables) == 1:
        return f"{name}'({show_name(shown[0], 'latex')}) = {partials[0]}"
    if len(shown) < len(formula.variables):
        partials.append(_ELLIPSIS)
    joined = r",\;\; ".join(partials)
    return rf"\nabla {name} = \left({joined}\right)"


def least_gradient_width(formula: Formula) -> float:
    """About the narrowest that it can be once typeset. Found without sympy, which takes long to import."""
    partials = gradient(formula.typed, formula.variables[:2])
    return _LEAST_LETTER_WIDTH * sum(len(_abridged(each, "source")) for each in partials)


def _abridged(tree: Node, style: Style = "latex") -> str:
    """A long sum shows its first terms."""
    if size(tree) <= _MOST_NODES:
        return show(tree, style)
    spine = [tree]
    while spine[-1].op in ("+", "-"):
        spine.append(spine[-1].args[0])
    head = None
    for prefix in reversed(spine):
        if size(prefix) > _MOST_NODES // 3:
            break
        head = prefix
    return f"{show(head, style)} + {_ELLIPSIS}" if head else _ELLIPSIS


def _shallow(latex: str, most: int = _MOST_NESTING) -> str:
    """Without what is nested deepest, since ziamath's time doubles with each level."""
    kept, depth, cost = [], 0, 0
    for piece in re.split(r"(\\left\\?[(|]|\\right\\?[)|]|\\(?:begin|end)\{\w+\}|\\.|[{}])", latex):
        opens = piece.startswith(("{", r"\left", r"\begin"))
        depth -= piece.startswith(("}", r"\right", r"\end"))
        if depth < most:
            kept.append(piece + _ELLIPSIS * (opens and depth == most - 1))
            cost += 2**depth * len(re.sub(r"\\[a-z]*|\s", "", piece))
        depth += opens
    return "".join(kept) if cost <= _MOST_COST or most <= 3 else _shallow(latex, most - 1)


@lru_cache(maxsize=256)
def typeset(latex: str, inline: bool = False) -> str:
    """Black outlines at FONT_SIZE. Takes 10 to 150 ms, so never call it per frame."""
    import ziamath

    # QSvgRenderer does not know SVG 2's <symbol>.
    ziamath.config.svg2 = False
    # It would space every minus as a subtraction.
    latex = _SIGN.sub(lambda found: found[0] if found[1] is None else f"{found[1]}{{-}}", _shallow(latex))
    return str(ziamath.Latex(latex, size=FONT_SIZE, inline=inline).svg())
