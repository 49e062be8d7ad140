"""Where a formula is sure to be finite, from its form alone."""

import math
from collections.abc import Mapping

from gdviz.formula.tree import CONSTANTS, Node, fold

_LARGEST = 1e300
_BOUNDED = ("sin", "cos", "tanh", "atan", "erf", "sign")


def is_finite_within(tree: Node, sizes: Mapping[str, float]) -> bool:
    """Whether every part is finite while no name is larger than its size. False where that is not plain to see."""

    def visit(node: Node, parts: list[float]) -> float:
        try:
            bound = sizes[node.name] if node.op == "name" else _bound(node, parts)
        except (OverflowError, ZeroDivisionError):
            return math.inf
        return bound if bound + sum(parts) < _LARGEST else math.inf

    return fold(tree, visit) < math.inf


def _bound(node: Node, parts: list[float]) -> float:
    match node.op:
        case "number" | "constant":
            return abs(CONSTANTS.get(node.name, node.value))
        case "all" | "+" | "-" | "neg" | "abs" | "max" | "min":
            return sum(parts)
        case "*" | "times":
            return math.prod(parts)
        case "/" if node.args[1].op == "number":
            return parts[0] / parts[1]
        case "^" if node.args[1].op == "number" and node.args[1].value >= 0 and parts[1].is_integer():
            return math.pow(*parts)
    return 2.0 if node.op in _BOUNDED else math.inf
