"""The syntax tree, and the one traversal that every pass over it uses."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from gdviz.errors import InputError

T = TypeVar("T")
Span = tuple[int, int]

CONSTANTS = {"pi": math.pi, "e": math.e, "undefined": math.nan}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = (*COMPARISONS, "and", "or")


class FormulaError(InputError):
    """A fault in typed text, with the characters to underline."""

    def __init__(self, reason: str, span: Span, place: str = "") -> None:
        super().__init__(f"{place or f'Position {span[0] + 1}'}: {reason}")
        self.reason = reason
        self.span = span

    def at(self, place: str) -> "FormulaError":
        return FormulaError(self.reason, self.span, place)


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Node:
    """`op` is `number`, `name`, `constant`, `neg`, an operator or a function. Subtrees may be shared.

    A tree as written may also hold those in `vectors.NOTATION`, and there an operator's `name` is its spelling.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: float = 0.0
    name: str = ""
    span: Span = (0, 0)

    def equals(self, value: float) -> bool:
        return self.op == "number" and self.value == value

    def with_args(self, args: Iterable["Node"]) -> "Node":
        args = tuple(args)
        return self if args == self.args else Node(self.op, args, self.value, self.name, self.span)


def number(value: float) -> Node:
    return Node("number", value=float(value))


def named(name: str) -> Node:
    return Node("name", name=name)


def call(op: str, *args: Node) -> Node:
    return Node(op, args)


def spanning(op: str, *args: Node, span: Span | None = None, name: str = "") -> Node:
    """A node that reaches from its first argument to its last, unless told otherwise."""
    return Node(op, args, name=name, span=span or (args[0].span[0], args[-1].span[1]))


ZERO, ONE = number(0), number(1)


def fold(root: Node, visit: Callable[[Node, list[T]], T], seen: dict[Node, T] | None = None) -> T:
    """Visits children before parents, each shared node once.

    Not recursive, because a long sum is a tree thousands deep.
    """
    seen = {} if seen is None else seen
    stack = [root]
    while stack:
        node = stack[-1]
        if node in seen:
            stack.pop()
        elif waiting := [arg for arg in node.args if arg not in seen]:
            stack += reversed(waiting)
        else:
            seen[node] = visit(node, [seen[arg] for arg in node.args])
    return seen[root]


def nodes(*roots: Node) -> list[Node]:
    """Every distinct node, children first."""
    seen: dict[Node, None] = {}
    for root in roots:
        fold(root, lambda node, _: None, seen)
    return list(seen)


def names(root: Node) -> list[str]:
    return list(dict.fromkeys(node.name for node in nodes(root) if node.op == "name"))


def size(root: Node) -> int:
    """The number of nodes once written out, counting a shared one each time."""
    return fold(root, lambda _, sizes: 1 + sum(sizes))


def substitute(root: Node, values: Mapping[str, Node]) -> Node:
    def visit(node: Node, args: list[Node]) -> Node:
        return values.get(node.name, node) if node.op == "name" else node.with_args(args)

    return fold(root, visit)
