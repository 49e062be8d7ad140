"""Exact derivatives: each function's is in a table, and the chain rule joins them here.

Keeping the typed structure makes the cost linear in the formula, and keeps the rounding that of
the formula as written, where an expanded form would cancel.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from gdviz.formula.functions import FUNCTIONS, SMOOTH_SLOPES
from gdviz.formula.parser import builtin, parse_expression
from gdviz.formula.tree import CONDITIONS, ONE, ZERO, Node, call, fold, nodes, number, substitute

# Neither these nor their slopes are ever infinite for finite arguments of a usual size.
_TAME = {
    "number",
    "name",
    "constant",
    "+",
    "-",
    "*",
    "neg",
    "sin",
    "cos",
    "tanh",
    "abs",
    "sigmoid",
    "softplus",
}


def gradient(tree: Node, variables: Sequence[str]) -> list[Node]:
    rules = _Rules([tree])
    return [rules.along({name: ONE})[0] for name in variables]


def directional(trees: Sequence[Node], direction: Mapping[str, Node]) -> list[Node]:
    """Each tree's rate of change when every name moves at the rate given."""
    return _Rules(trees).along(direction)


def degree(tree: Node, variables: Collection[str]) -> float:
    """As a polynomial in the variables, going by its form. Infinite if it is none."""

    def visit(node: Node, degrees: list[float]) -> float:
        if not any(degrees):
            return float(node.op == "name" and node.name in variables)
        if node.op in ("+", "-", "neg") or (node.op == "/" and not degrees[1]):
            return max(degrees)
        if node.op == "^" and node.args[1].op == "number" and node.args[1].value in range(1, 100):
            return degrees[0] * node.args[1].value
        return sum(degrees) if node.op == "*" else math.inf

    return fold(tree, visit)


@cache
def _smooth_slope(function: str, argument: int) -> Node:
    return parse_expression(SMOOTH_SLOPES[function][argument], ["u", "v"])


def slope(node: Node, argument: int) -> Node:
    """The derivative of a power or a function with respect to one of its own arguments."""
    if node.op == "^":
        base, exponent = node.args
        if argument == 1:
            is_e = base.op == "constant" and base.name == "e"
            return node if is_e else _times(node, call("log", base), guarded=True)
        if exponent.op != "number":
            return _times(exponent, call("^", base, call("-", exponent, ONE)), guarded=True)
        power = exponent.value - 1
        return _times(exponent, ONE if power == 0 else base if power == 1 else call("^", base, number(power)))
    own = FUNCTIONS[node.op].slopes
    template = builtin(own[argument]) if own else _smooth_slope(node.op, argument)
    return substitute(template, dict(zip("uv", node.args, strict=False)))


class _Rules:
    def __init__(self, roots: Sequence[Node]) -> None:
        self.roots = roots
        self.order = nodes(*roots)
        self.slopes: dict[tuple[Node, int], Node] = {}
        self.wild: set[Node] = set()
        for node in self.order:
            whole_power = node.op == "^" and node.args[1].op == "number" and node.args[1].value in range(100)
            if not (node.op in _TAME or whole_power) or not self.wild.isdisjoint(node.args):
                self.wild.add(node)

    def along(self, direction: Mapping[str, Node]) -> list[Node]:
        rates: dict[Node, Node] = {}
        for node in self.order:
            if node.op == "name" and node.name in direction:
                rates[node] = direction[node.name]
            elif not rates.keys().isdisjoint(node.args) and node.op not in CONDITIONS:
                rates[node] = self.rate(node, [rates.get(arg, ZERO) for arg in node.args])
        return [rates.get(root, ZERO) for root in self.roots]

    def rate(self, node: Node, rates: list[Node]) -> Node:
        guarded = node in self.wild
        match node.op:
            case "+":
                return _plus(*rates)
            case "-":
                return _minus(*rates)
            case "neg":
                return _minus(ZERO, rates[0])
            case "*" | "times":
                return _plus(_times(rates[0], node.args[1], guarded), _times(node.args[0], rates[1], guarded))
            case "/":
                return call("/", _minus(rates[0], _times(node, rates[1], guarded)), node.args[1])
            case "if":
                return ZERO if all(rate.equals(0) for rate in rates) else call("if", node.args[0], *rates[1:])
        total = ZERO
        for argument, rate in enumerate(rates):
            if not rate.equals(0):
                if (node, argument) not in self.slopes:
                    self.slopes[node, argument] = slope(node, argument)
                total = _plus(total, _times(self.slopes[node, argument], rate, guarded))
        return total


def _plus(a: Node, b: Node) -> Node:
    return b if a.equals(0) else a if b.equals(0) else call("+", a, b)


def _minus(a: Node, b: Node) -> Node:
    if b.equals(0):
        return a
    if a.equals(0):
        return number(-b.value) if b.op == "number" else call("neg", b)
    return call("-", a, b)


def _times(a: Node, b: Node, guarded: bool = False) -> Node:
    """Guarded, 0 × ∞ is 0: that gives the subgradient 0 at the tip of a cone such as √(x² + y²)."""
    if a.equals(0) or b.equals(0):
        return ZERO
    if a.equals(1) or b.equals(1):
        return b if a.equals(1) else a
    return call("times" if guarded and "number" not in (a.op, b.op) else "*", a, b)
