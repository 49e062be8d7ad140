"""How a partial derivative is found, as the tree of rules that a teacher would write."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from gdviz.analysis.arithmetic import is_rounded, is_true, without_noise
from gdviz.errors import InputError
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import gradient, slope
from gdviz.formula.lowering import lower
from gdviz.formula.printing import show
from gdviz.formula.reading import Formula
from gdviz.formula.symbolic import tidy
from gdviz.formula.tree import Node, call, named, names, number, size
from gdviz.notation import rounded, symbol

MOST_NODES = 200


@dataclass(frozen=True, eq=False)
class Derivation:
    subject: str
    """Such as `d/dx (2x + 1)²`."""
    rule: str
    working: str
    """The rule applied, with the derivatives of the parts filled in."""
    result: str
    parts: tuple["Derivation", ...]
    inputs: tuple[str, ...]
    function: Function
    tree: Node
    """Of the result."""
    is_rounded: bool

    def __str__(self) -> str:
        return (" ≈ " if self.is_rounded else " = ").join(
            dict.fromkeys(filter(None, (self.subject, self.working, self.result)))
        )

    def shown_value(self, at: Mapping[str, float], digits: int) -> str:
        """After ≈, unless the result gives it at the point as rounded."""
        value = self.value(at)
        is_near = math.isfinite(value) and not is_true(self.tree, at, value, digits)
        return f"≈ {rounded(value, digits)}" if is_near else rounded(value, digits)

    def value(self, at: Mapping[str, float]) -> float:
        return float(self.function.for_floats()([at[name] for name in self.inputs]))


@lru_cache(maxsize=16)
def derive(formula: Formula, variable: str) -> Derivation:
    tree = _pruned(formula.typed, variable) if size(formula.typed) > MOST_NODES // 4 else formula.typed
    if size(tree) > MOST_NODES:
        raise InputError(f"This formula is too long to derive step by step (over {MOST_NODES} symbols).")
    mark = "d" if len(formula.variables) == 1 else "∂"
    return _Teacher(variable, f"{mark}/{mark}{symbol(variable)}").derive(tree)[0]


def _pruned(tree: Node, variable: str, depth: int = 4) -> Node:
    """In a long sum or a multiple of one, the terms without the variable would bury the few that matter."""
    if not depth or variable not in names(tree):
        return tree
    if tree.op in ("+", "-"):
        terms = [(sign, term) for sign, term in _terms(tree) if variable in names(term)]
        return _joined([(sign, _pruned(term, variable, depth - 1)) for sign, term in terms])
    moving = [index for index, arg in enumerate(tree.args) if variable in names(arg)]
    if (tree.op in ("neg", "*") and len(moving) == 1) or (tree.op == "/" and moving == [0]):
        return tree.with_args(_pruned(arg, variable, depth - 1) for arg in tree.args)
    return tree


def _terms(tree: Node) -> list[tuple[str, Node]]:
    terms = []
    while tree.op in ("+", "-"):
        terms.append((tree.op, tree.args[1]))
        tree = tree.args[0]
    return [("+", tree), *reversed(terms)]


def _joined(terms: list[tuple[str, Node]]) -> Node:
    (first_sign, total), *others = terms
    total = total if first_sign == "+" else call("neg", total)
    for sign, term in others:
        total = call(sign, total, term)
    return total


class _Teacher:
    def __init__(self, variable: str, operator: str) -> None:
        self.variable, self.operator = variable, operator

    def derive(self, tree: Node) -> tuple[Derivation, Node]:
        parts: list[Derivation] = []

        def d(part: Node) -> Node:
            derivation, result = self.derive(part)
            parts.append(derivation)
            return result

        rule, working = self.apply(tree, d)
        result = without_noise(tidy(gradient(tree, [self.variable])[0]), tree)
        text = show(tree, "text")
        subject = f"{self.operator} [{text}]" if tree.op in ("+", "-", "neg", "*", "/") else f"{self.operator} {text}"
        inputs = tuple(names(tree))
        function = Function([inputs], gradient(lower(tree), [self.variable])[0])
        working = working and without_noise(working, tree)
        shown = show(working, "text") if working else ""
        is_near = any(is_rounded(each, tree) for each in (working, result) if each)
        return Derivation(
            subject, rule, shown, show(result, "text"), tuple(parts), inputs, function, result, is_near
        ), result

    def varies(self, tree: Node) -> bool:
        return self.variable in names(tree)

    def apply(self, tree: Node, d: Callable[[Node], Node]) -> tuple[str, Node | None]:
        if not self.varies(tree):
            return "held fixed, so a constant" if names(tree) else "a constant", None
        if tree.op == "name":
            return "the variable itself", None
        if tree.op in ("+", "-"):
            return "sum rule", _joined([(sign, d(term)) for sign, term in _terms(tree)])
        if tree.op == "if":
            return "each case by itself", call("if", tree.args[0], d(tree.args[1]), d(tree.args[2]))
        u, v = tree.args[0], tree.args[-1]
        moving = [index for index, arg in enumerate(tree.args) if self.varies(arg)]
        if tree.op == "neg" or (tree.op == "*" and len(moving) == 1) or (tree.op == "/" and moving == [0]):
            if tree.args[moving[0]].op == "name":
                return "constant multiple", None
            return "constant multiple", tree.with_args(d(arg) if self.varies(arg) else arg for arg in tree.args)
        if tree.op == "*":
            return "product rule: u′·v + u·v′", call("+", call("*", d(u), v), call("*", u, d(v)))
        if tree.op == "/":
            top = call("-", call("*", d(u), v), call("*", u, d(v)))
            return "quotient rule: (u′·v − u·v′)/v²", call("/", top, call("^", v, number(2)))
        if len(moving) == 1 and tree.args[moving[0]].op == "name":
            return "power rule" if tree.op == "^" and moving == [0] else "standard derivative", slope(tree, moving[0])
        working = _joined([("+", call("*", slope(tree, index), d(tree.args[index]))) for index in moving])
        return self.chain_rule(tree, moving), working

    def chain_rule(self, tree: Node, moving: list[int]) -> str:
        if len(moving) > 1:
            return "chain rule, once for each argument"
        inner = next((name for name in "uvw" if name not in names(tree)), "inner")
        outer = tree.with_args(named(inner) if index in moving else arg for index, arg in enumerate(tree.args))
        outer_slope, inside = (
            show(without_noise(slope(outer, moving[0]), tree), "text"),
            show(tree.args[moving[0]], "text"),
        )
        return f"chain rule: {inner} = {inside}, and {show(outer, 'text')} has the slope {outer_slope}"
