"""Arithmetic on vectors and matrices whose entries are trees, within a limit on the work.

A vector is a column, unless it is a matrix of one row. The two are told apart only where a product needs it.
"""

import math
import operator
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from gdviz.formula.lowering import lower
from gdviz.formula.tree import ONE, ZERO, FormulaError, Node, Span

Array: TypeAlias = "np.ndarray[Any, np.dtype[np.object_]]"
Value: TypeAlias = "Node | Array"

MAX_OPERATIONS = 20_000
_MOST_FOR_COFACTORS = 4
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}


class SizeError(FormulaError):
    """Two shapes that do not fit, or more work than the limit."""


def array(entries: Iterable[Any]) -> Array:
    return np.array(list(entries), dtype=object)


def entries(value: Value) -> list[Node]:
    return [value] if isinstance(value, Node) else list(value.ravel())


def shape(value: Value) -> tuple[int, ...]:
    return () if isinstance(value, Node) else value.shape


def is_row(value: Value) -> bool:
    return len(shape(value)) == 2 and shape(value)[0] == 1


def is_matrix(value: Value) -> bool:
    return len(shape(value)) == 2 and not is_row(value)


def is_vector(value: Value) -> bool:
    return bool(shape(value)) and not is_matrix(value)


def settled(value: Any) -> Value:
    """A matrix of one column is a vector, and one of a single entry a number."""
    if isinstance(value, Node) or value.shape in ((), (1, 1)):
        return entries(value)[0]
    result: Array = value[:, 0] if value.shape[1:] == (1,) else value
    return result


def transposed(value: Value) -> Value:
    return value if isinstance(value, Node) else settled(np.atleast_2d(value).T if value.ndim == 2 else value[None])


def described(value: Value) -> str:
    match shape(value):
        case (length,):
            return f"a vector of {length}"
        case (1, length):
            return f"a row of {length}"
        case (rows, columns):
            return f"a {rows}×{columns} matrix"
    return "one number"


def constant(node: Node) -> float | None:
    node = lower(node) if node.args or node.op == "constant" else node
    return node.value if node.op == "number" else None


class Algebra:
    """What it makes, and what it refuses, points at `span`."""

    def __init__(self) -> None:
        self.span: Span = (0, 0)
        self.spent = 0

    def fault(self, reason: str) -> FormulaError:
        return FormulaError(reason, self.span)

    def mismatch(self, first: Value, second: Value, joint: str = "and") -> SizeError:
        return SizeError(f"The sizes do not match: {described(first)} {joint} {described(second)}.", self.span)

    def spend(self, operations: float) -> None:
        if self.spent + operations > MAX_OPERATIONS:
            raise SizeError(f"Written out, the formula is past the limit of {MAX_OPERATIONS:,} operations.", self.span)
        self.spent += int(operations)

    def number(self, value: float) -> Node:
        return Node("number", value=float(value), span=self.span)

    def make(self, op: str, *args: Node) -> Node:
        self.spend(1)
        if all(arg.op == "number" and arg.value.is_integer() and abs(arg.value) < 1e7 for arg in args) and op in _EXACT:
            return self.number(_EXACT[op](args[0].value, args[1].value))
        if op == "neg" and args[0].op == "number":
            return self.number(-args[0].value)
        return Node(op, args, span=self.span)

    def plus(self, a: Node, b: Node, sign: str = "+") -> Node:
        """As a person would write it: 3 − 2x, and not 0 + 3 + (−2)·x."""
        if b.equals(0) or (a.equals(0) and sign == "+"):
            return a if b.equals(0) else b
        factor = b.args[0] if b.op == "*" else b
        if factor.op == "number" and factor.value < 0:
            positive = self.number(-factor.value)
            b, sign = self.times(positive, b.args[1]) if b.op == "*" else positive, "-" if sign == "+" else "+"
        return self.make(sign, a, b)

    def times(self, a: Node, b: Node) -> Node:
        a, b = (b, a) if b.op == "number" else (a, b)
        if a.op == b.op == "name" and a.name == b.name:
            return self.make("^", a, self.number(2))
        return ZERO if a.equals(0) else b if a.equals(1) else self.make("*", a, b)

    def total(self, terms: Iterable[Node]) -> Node:
        result = ZERO
        for term in terms:
            result = self.plus(result, term)
        return result

    def entrywise(self, op: str, *values: Value) -> Value:
        def entry(*args: Node) -> Node:
            if op == "*" and (arrays or args[0].equals(1) or args[1].equals(1)):
                return self.times(*args)
            return self.plus(args[0], args[1], op) if op in ("+", "-") else self.make(op, *args)

        arrays = [value for value in values if not isinstance(value, Node)]
        if not arrays:
            return entry(*values)  # type: ignore[arg-type]
        for other in arrays[1:]:
            if other.shape != arrays[0].shape and not (
                is_vector(other) and is_vector(arrays[0]) and other.size == arrays[0].size
            ):
                raise self.mismatch(arrays[0], other)
        columns = [[value] * arrays[0].size if isinstance(value, Node) else entries(value) for value in values]
        return array(map(entry, *columns)).reshape(min((each.shape for each in arrays), key=len))

    def product(self, left: Array, right: Array) -> Value:
        """The matrix product. A vector stands whichever way fits."""
        first = entries(left)[0] if left.size else ZERO
        if first.op in ("*", "neg") and all(
            each.op == first.op and each.args[:-1] == first.args[:-1] for each in entries(left)
        ):
            # ½xᵀAx is half of a sum, and not a sum of halves.
            rest = array(each.args[-1] for each in entries(left)).reshape(left.shape)
            if left.size > 1 and not any(each.op in ("*", "neg") for each in entries(rest)):
                return self.entrywise(first.op, *first.args[:-1], self.product(rest, right))
        if left.ndim == 1 and is_row(right):
            a, b = left[:, None], right
        else:
            a, b = np.atleast_2d(left), right.reshape(-1, 1) if is_vector(right) else right
        if a.shape[1] != b.shape[0]:
            raise self.mismatch(left, right, "times")
        self.spend(a.size * b.shape[1] // 4)
        return settled(array([self.total(map(self.times, row, column)) for column in b.T] for row in a))

    def norm(self, value: Value, order: Node, is_raised: bool = False) -> Node:
        """With `is_raised`, to the power of its order: ‖x‖² is a sum of squares, which is smooth at 0."""
        parts = entries(value)
        if order.op == "number" and order.value <= 0:
            raise self.fault("The order of a norm must be positive.")
        if order.equals(2) and (is_raised or len(parts) > 1):
            squares = self.total(self.make("^", part, order) for part in parts)
            return squares if is_raised else self.make("sqrt", squares)
        sizes = [self.make("abs", part) for part in parts]
        if order.equals(math.inf) or (len(parts) == 1 and not is_raised):
            return self.chain("max", sizes)
        if order.equals(1):
            return self.total(sizes)
        powers = self.total(self.make("^", size, order) for size in sizes)
        return powers if is_raised else self.make("^", powers, self.make("/", ONE, order))

    def chain(self, op: str, parts: list[Node]) -> Node:
        if not parts:
            raise self.fault("There are no terms here.")
        result = parts[0]
        for part in parts[1:]:
            result = self.make(op, result, part)
        return result

    def square(self, value: Value) -> Array:
        if isinstance(value, Node) or not is_matrix(value) or value.shape[0] != value.shape[1]:
            raise self.fault(f"A square matrix is needed here, not {described(value)}.")
        return value

    def determinant(self, matrix: Array) -> Node:
        if len(matrix) == 1:
            return entries(matrix)[0]
        if len(matrix) > _MOST_FOR_COFACTORS:
            return self.number(np.linalg.det(self._numbers(matrix)))
        return self.total(self.times(matrix[0, at], self._cofactor(matrix, 0, at)) for at in range(len(matrix)))

    def inverse(self, matrix: Array) -> Array:
        count = len(matrix)
        if count > _MOST_FOR_COFACTORS or all(constant(entry) is not None for entry in entries(matrix)):
            numbers = self._numbers(matrix)
            if np.linalg.matrix_rank(numbers) < count:
                raise self.fault("This matrix is singular, so it has no inverse.")
            return array(map(self.number, np.linalg.inv(numbers).flat)).reshape(count, count)
        whole = self.determinant(matrix)
        return array([self.make("/", self._cofactor(matrix, j, i), whole) for j in range(count)] for i in range(count))

    def _cofactor(self, matrix: Array, row: int, column: int) -> Node:
        minor = self.determinant(np.delete(np.delete(matrix, row, 0), column, 1))
        return self.make("neg", minor) if (row + column) % 2 else minor

    def _numbers(self, matrix: Array) -> Any:
        values = [constant(entry) for entry in entries(matrix)]
        if None in values:
            raise self.fault(f"Past {_MOST_FOR_COFACTORS} rows, this needs a matrix of plain numbers.")
        return np.array(values).reshape(matrix.shape)
