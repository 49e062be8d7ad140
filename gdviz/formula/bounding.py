"""Where a formula is sure to be finite, for less work than its value takes."""

import math
from collections.abc import Mapping

from gdviz.formula.parser import builtin
from gdviz.formula.tree import CONSTANTS, Node, call, fold, substitute

_LARGEST = 1e300
_BOUNDED = ("sin", "cos", "tanh", "atan", "erf", "sign")
_MAGNITUDES = {
    **dict.fromkeys(_BOUNDED, "2 + 0*u"),
    **dict.fromkeys(("asinh", "cbrt", "softplus"), "1 + abs(u)"),
    **dict.fromkeys(("log", "log2", "log10"), "if(u > 0, 1100, 1/0) + 0*u"),
    "log1p": "if(u > -1, 1100, 1/0) + 0*u",
    "logaddexp": "1 + abs(u) + abs(v)",
    "^": "if(u >= 0, 2*(1 + u)^4, 1/0)",
}


def magnitude(tree: Node) -> Node:
    """No less than |tree|, and finite only where that is. It spares calls that the gradient may not need."""

    def visit(node: Node, parts: list[Node | None]) -> Node | None:
        is_root = (
            node.op == "^" and node.args[1].op == "number" and node.args[1].value % 1 > 0 and 0 < node.args[1].value < 4
        )
        if node.op in _MAGNITUDES and (is_root or node.op != "^"):
            return substitute(builtin(_MAGNITUDES[node.op]), dict(zip("uv", node.args, strict=False)))
        if not any(parts):
            return None
        sizes = [part or call("abs", each) for part, each in zip(parts, node.args, strict=True)]
        if node.op in ("+", "-", "*"):
            return call("*" if node.op == "*" else "+", *sizes)
        if node.op == "/" and parts[0]:
            return call("/", sizes[0], call("abs", node.args[1]))
        return sizes[0] if node.op == "neg" else None

    return fold(tree, visit) or tree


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
