"""Reads a formula as a constant plus weighted squares."""

import math
from collections.abc import Collection, Iterator

from gdviz.errors import InputError
from gdviz.formula.printing import show
from gdviz.formula.tree import ONE, Node, call, fold, number, size

_MOST_NODES = 200_000
_LONGEST_SHOWN = 24

Square = tuple[Node, Node]
"""A weight, in which no variable appears, and what is squared."""


def squares_of(tree: Node, variables: Collection[str]) -> list[Square]:
    """Raises an InputError with a clause on the first term that is no square."""
    return list(_Reader(tree, variables).squares(tree))


class _Reader:
    def __init__(self, tree: Node, variables: Collection[str]) -> None:
        self.varies: dict[Node, bool] = {}
        fold(tree, lambda node, args: any(args) or (node.op == "name" and node.name in variables), self.varies)
        if size(tree) > _MOST_NODES:
            raise InputError("this formula has too many terms to take apart")

    def squares(self, tree: Node) -> Iterator[Square]:
        # Not recursive, because a long sum is a tree thousands deep.
        terms = [(ONE, tree)]
        while terms:
            weight, term = terms.pop()
            if not self.varies[term]:
                continue
            if parts := self._parts(weight, term):
                terms += reversed(parts)
            elif square := self._square(term):
                yield call("*", weight, square[0]), square[1]
            else:
                shown = show(term, "text") if size(term) <= _LONGEST_SHOWN else "one of its terms"
                raise InputError(f"{shown} is not a square")

    def _parts(self, weight: Node, term: Node) -> list[Square]:
        match term.op, term.args:
            case "+", (a, b):
                return [(weight, a), (weight, b)]
            case "-", (a, b):
                return [(weight, a), (call("neg", weight), b)]
            case "neg", (a,):
                return [(call("neg", weight), a)]
            case "*", (a, b) if not self.varies[a]:
                return [(call("*", weight, a), b)]
            case "*" | "/", (a, b) if not self.varies[b]:
                return [(call(term.op, weight, b), a)]
            case "^", (a, b) if a.op == "sqrt" and b.equals(2) and self._is_sum(a.args[0]):
                # A norm squared, whose root has no derivative at a perfect fit.
                return [(weight, a.args[0])]
        return []

    def _is_sum(self, tree: Node) -> bool:
        try:
            return bool(list(self.squares(tree)))
        except InputError:
            return False

    def _square(self, term: Node) -> Square | None:
        """A product is one if each factor is a constant, an even power, or one of a like pair."""
        weight, root, factors, unpaired = ONE, ONE, [("*", term)], dict[tuple[str, str], Node]()
        while factors:
            op, factor = factors.pop()
            if not self.varies[factor]:
                weight = call(op, weight, factor)
            elif factor.op == "neg":
                weight = call("neg", weight)
                factors.append((op, factor.args[0]))
            elif factor.op in ("*", "/"):
                factors += [(op, factor.args[0]), ("*" if op == factor.op else "/", factor.args[1])]
            elif half := _half_power(factor):
                root = call(op, root, half)
            elif unpaired.pop(key := (op, show(factor)), None):
                root = call(op, root, factor)
            else:
                unpaired[key] = factor
        return None if unpaired else (weight, root)


def _half_power(node: Node) -> Node | None:
    if node.op != "^" or node.args[1].op != "number" or math.fmod(node.args[1].value, 2):
        return None
    base, power = node.args[0], node.args[1].value / 2
    base = base.args[0] if base.op == "abs" else base
    return base if power == 1 else call("^", base, number(power))
