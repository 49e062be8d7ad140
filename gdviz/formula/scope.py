"""Where an expansion stands: the values of its counters, what it is inside, and what it knows of sizes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from gdviz.formula.arrays import Algebra, Value
from gdviz.formula.sizing import Sizing
from gdviz.formula.tree import Node, fold

MAX_VARIABLES = 100


class Scope(Algebra, ABC):
    def __init__(self, sizing: Sizing) -> None:
        super().__init__()
        self.sizing, self.written = sizing, sizing.written
        self.counters: dict[str, Node] = {}
        self.context = ""
        """`sum` in a sum of entries, `range` in a counter's values, and `vector` in a norm or the like."""
        self.has_matrix = False
        self._counted: dict[Node, frozenset[str]] = {}

    @abstractmethod
    def value(self, node: Node) -> Value:
        """The node written out."""

    def components(self, name: str) -> tuple[str, ...]:
        if (length := self.sizing.lengths[name]) > MAX_VARIABLES:
            raise self.fault(f"The formula has {length:,} variables, past the limit of {MAX_VARIABLES}.")
        return tuple(f"{name}{self.sizing.origin + at}" for at in range(length))

    @contextmanager
    def within(self, context: str) -> Iterator[None]:
        outer, self.context = self.context, context
        yield
        self.context = outer

    def vector(self, node: Node, length: int | None = None, context: str = "vector") -> Value:
        """The value of what ought to be a vector or a matrix."""
        with self.within(context):
            value = self.value(node)
        if isinstance(value, Node):
            self.sizing.needs_vector(node, length)
        return value

    def counters_in(self, root: Node) -> frozenset[str]:
        def visit(node: Node, inner: list[frozenset[str]]) -> frozenset[str]:
            if node.op == "name":
                return frozenset({node.name} & self.sizing.counters)
            if node.op == "each":
                return (inner[0] - {node.name}).union(*inner[1:])
            return frozenset[str]().union(*inner)

        return self._counted[root] if root in self._counted else fold(root, visit, self._counted)
