"""The bridge to sympy. It gets syntax trees of a bounded size, never typed text."""

import math
import operator
from collections.abc import Callable
from typing import Any

from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse_expression
from gdviz.formula.printing import show
from gdviz.formula.tree import (
    CONDITIONS,
    FormulaError,
    Node,
    fold,
    named,
    names,
    nodes,
    size,
    substitute,
)

_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "times": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
}
# Past these, sympy can work for minutes while holding the interpreter's lock.
_MOST_NODES = 160
_MOST_DEGREE = 10_000
_MOST_EXPANDED_DEGREE = 4


def tidy(tree: Node) -> Node:
    """The shortest equal form that sympy finds, for display. Too large a tree stays as it is."""
    if not tree.args or size(tree) > _MOST_NODES or any(node.op in CONDITIONS for node in nodes(tree)):
        return tree
    import sympy

    # Plain made-up names keep their order and cannot collide with sympy's own.
    plain = {name: f"q{index:03}" for index, name in enumerate(sorted(names(tree)))}
    try:
        if (degree := _degree(tree)) > _MOST_DEGREE:
            return tree
        expression = _to_sympy(substitute(tree, {name: named(alias) for name, alias in plain.items()}))
        forms = [expression, sympy.together(expression)]
        if degree <= _MOST_EXPANDED_DEGREE and size(tree) <= _MOST_NODES // 4:
            forms.insert(0, sympy.expand(expression, power_exp=False, log=False))
        shortest = min((_from_sympy(form, list(plain.values())) for form in forms), key=lambda form: len(show(form)))
    except FormulaError:
        # sympy left the real numbers, or a constant overflowed.
        return tree
    if not set(names(shortest)) <= set(plain.values()):
        return tree
    return substitute(shortest, {alias: named(name) for name, alias in plain.items()})


def _degree(tree: Node) -> float:
    def visit(node: Node, degrees: list[float]) -> float:
        if node.op != "^":
            return max(degrees, default=1.0)
        # An exponent with names can still cancel to a huge number, so its own numbers count.
        numbers = [abs(part.value) for part in nodes(lower(node.args[1])) if part.op == "number"]
        return max(degrees) * math.prod(max(1.0, value) for value in numbers)

    return fold(tree, visit)


def _to_sympy(tree: Node) -> Any:
    import sympy

    def visit(node: Node, args: list[Any]) -> Any:
        if node.op == "number":
            whole = node.value.is_integer() and abs(node.value) < 1e6
            return sympy.Integer(int(node.value)) if whole else sympy.Float(repr(node.value))
        if not args:
            return {"pi": sympy.pi, "e": sympy.E}.get(node.name) if node.op == "constant" else sympy.Symbol(node.name)
        if node.op in _OPERATORS:
            return _OPERATORS[node.op](*args)
        return (sympy.Function(node.op) if FUNCTIONS[node.op].slopes else getattr(sympy, node.op))(*args)

    return fold(tree, visit)


def _from_sympy(expression: Any, known: list[str]) -> Node:
    import sympy

    return parse_expression(sympy.sstr(expression.xreplace({sympy.E: sympy.Symbol("e")})), known)
