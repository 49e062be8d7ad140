"""Formulas as LaTeX, and LaTeX as SVG outlines."""

import re
from functools import lru_cache

from gdviz.formula.derivatives import gradient
from gdviz.formula.printing import show, show_name
from gdviz.formula.reading import Formula
from gdviz.formula.symbolic import tidy
from gdviz.formula.tree import Node, size

_MOST_NODES = 140
_MOST_PARTIALS = 4
_MOST_NESTING = 9
_MOST_COST = 4_000
_ELLIPSIS = r"\cdots"


@lru_cache(maxsize=256)
def readable_partial(formula: Formula, variable: str) -> Node:
    return tidy(gradient(formula.typed, [variable])[0])


def function_latex(formula: Formula) -> str:
    variables = [show_name(name, "latex") for name in formula.variables]
    if len(variables) > _MOST_PARTIALS:
        variables[1:-1] = [r"\ldots"]
    return f"{show_name(formula.name, 'latex')}({', '.join(variables)}) = {_abridged(formula.typed)}"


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


def _abridged(tree: Node) -> str:
    """A long sum shows its first terms."""
    if size(tree) <= _MOST_NODES:
        return show(tree, "latex")
    spine = [tree]
    while spine[-1].op in ("+", "-"):
        spine.append(spine[-1].args[0])
    head = None
    for prefix in reversed(spine):
        if size(prefix) > _MOST_NODES // 3:
            break
        head = prefix
    return f"{show(head, 'latex')} + {_ELLIPSIS}" if head else _ELLIPSIS


def _shallow(latex: str, most: int = _MOST_NESTING) -> str:
    """Without what is nested deepest, since ziamath's time doubles with each level."""
    kept, depth, cost = [], 0, 0
    for piece in re.split(r"(\\left[(|]|\\right[)|]|\\begin\{cases\}|\\end\{cases\}|\\.|[{}])", latex):
        opens = piece.startswith(("{", r"\left", r"\begin"))
        depth -= piece.startswith(("}", r"\right", r"\end"))
        if depth < most:
            kept.append(piece + _ELLIPSIS * (opens and depth == most - 1))
            cost += 2**depth * len(re.sub(r"\\[a-z]*|\s", "", piece))
        depth += opens
    return "".join(kept) if cost <= _MOST_COST or most <= 3 else _shallow(latex, most - 1)


@lru_cache(maxsize=256)
def typeset(latex: str) -> str:
    """Black outlines at a font size of 24 units. Takes 10 to 150 ms, so never call it per frame."""
    import ziamath

    # QSvgRenderer does not know SVG 2's <symbol>.
    ziamath.config.svg2 = False
    return str(ziamath.Latex(_shallow(latex), size=24).svg())
