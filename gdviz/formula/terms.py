"""A tree as a sum of terms with constant factors, which is how kinks, lines and balls are recognised."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gdviz.formula.compiling import evaluate
from gdviz.formula.tree import ONE, Node, call, fold

_NO_POLYNOMIAL = 99


class Term(NamedTuple):
    factor: Node
    size: float
    """The factor's value."""
    body: Node


def degrees(tree: Node, variables: Sequence[str]) -> dict[Node, int]:
    """Of every subtree, as a polynomial in the variables. Anything else has a high degree."""

    def degree(node: Node, parts: list[int]) -> int:
        if not any(parts):
            return int(node.op == "name" and node.name in variables)
        if node.op in ("+", "-", "neg") or (node.op == "/" and not parts[1]):
            return max(parts)
        if node.op == "^" and node.args[1].op == "number" and node.args[1].value in (1, 2):
            return int(node.args[1].value) * parts[0]
        return sum(parts) if node.op == "*" else _NO_POLYNOMIAL

    found: dict[Node, int] = {}
    fold(tree, degree, found)
    return found


def terms_of(tree: Node, variables: Sequence[str], sliders: Mapping[str, float]) -> list[Term]:
    degree = degrees(tree, variables)
    terms, waiting = [], [Term(ONE, 1.0, tree)]
    while waiting:
        factor, size, body = waiting.pop()
        varies = [degree[arg] > 0 for arg in body.args]
        if not any(varies):
            terms.append(Term(factor, size, body))
        elif body.op in ("+", "-", "neg"):
            last = (factor, size) if body.op == "+" else (call("neg", factor), -size)
            waiting += [Term(*last, body.args[-1]), *(Term(factor, size, arg) for arg in body.args[:-1])]
        elif (body.op == "*" and not all(varies)) or (body.op == "/" and not varies[1]):
            constant, rest = body.args[::-1] if varies[0] else body.args
            value = constant.value if constant.op == "number" else evaluate(constant, sliders)
            scaled = size * value if body.op == "*" else size / value if value else float("nan")
            waiting.append(Term(call(body.op, factor, constant), scaled, rest))
        else:
            terms.append(Term(factor, size, body))
    return terms
