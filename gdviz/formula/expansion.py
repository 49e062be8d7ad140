"""Writes out a formula's vectors, matrices and sums, leaving a tree of single numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gdviz.formula import array_functions, indexing
from gdviz.formula.arrays import Value, array, described, entries, is_matrix, is_row, is_vector, shape
from gdviz.formula.compiling import evaluate
from gdviz.formula.inlining import Inliner
from gdviz.formula.scope import Scope
from gdviz.formula.sizing import Sizing, matrix_names, undefined
from gdviz.formula.sums import unbound
from gdviz.formula.tree import COMPARISONS, FormulaError, Node, names, nodes, size, spanning
from gdviz.formula.vectors import NOTATION
from gdviz.formula.written import Written
from gdviz.notation import listed, name_parts, symbol

MAX_SYMBOLS = 100_000
_MOST_DEPTH = 130
_PRODUCTS = ("*", "/", "@")


class Expansion(NamedTuple):
    objective: Node
    constraints: list[Node]
    """Comparisons of single numbers."""
    vectors: dict[str, tuple[str, ...]]
    """The components of each undefined name that is used whole."""
    indexed: set[str]
    """The undefined names that are used by their components."""


def expand(written: Written) -> Expansion:
    trees = [written.objective]
    for constraint in written.constraints:
        # x_i ≥ 0 holds for every i.
        for counter in set(unbound(constraint, False)) - set(unbound(written.objective, False)):
            constraint = spanning("each", constraint, name=counter)
        trees.append(constraint)
    counters = {node.name for node in nodes(*trees, *written.trees) if node.op == "each"}
    inliner = Inliner(written, counters)
    roots = [inliner.inlined(tree) for tree in trees]
    sizes = {
        name: [inliner.inlined(node) for node in (Node("name", name=name, span=size[0].span), *size)]
        for name, size in written.sizes.items()
        if size
    }
    sizing = Sizing(written, roots, counters)
    while True:
        sizing.restart()
        try:
            expansion = Expander(sizing).whole(roots, sizes)
        except FormulaError as fault:
            if sizing.is_changed:
                continue
            sizing.conclude_after(fault)
            if not sizing.is_changed:
                raise
        else:
            if not sizing.is_changed:
                sizing.conclude()
            if not sizing.is_changed:
                return expansion


class Expander(Scope):
    def __init__(self, sizing: Sizing) -> None:
        super().__init__(sizing)
        self._depth = 0
        self._values: dict[tuple[object, ...], Value] = {}

    def whole(self, roots: list[Node], sizes: dict[str, list[Node]]) -> Expansion:
        for name, (subject, *dimensions) in sizes.items():
            indexing.declare(self, name, subject, dimensions)
        objective = self.value(roots[0])
        constraints = [each for root in roots[1:] for each in self._comparisons(root)]
        self.span = roots[0].span
        if not isinstance(objective, Node):
            objective = self._only_entry(objective, roots[0])
        if size(spanning("all", objective, *constraints)) > MAX_SYMBOLS:
            raise self.fault(f"Written out, the formula is past the limit of {MAX_SYMBOLS:,} symbols.")
        vectors = {name: self.components(name) for name in self.sizing.lengths}
        return Expansion(objective, constraints, vectors, self.sizing.indexed)

    def _only_entry(self, value: Value, root: Node) -> Node:
        if len(entries(value)) == 1:
            return entries(value)[0]
        loose = [
            symbol(name) for name in names(root) if name not in self.sizing.candidates and self.sizing.is_open(name)
        ]
        hint = f" Nothing defines {listed(loose)}, so it counts as one number." if loose else ""
        if re.search(r"\([^(),]*\d,\d[^(),]*\)", self.written.text) and not self.written.definitions:
            hint = " The decimal mark is a point."
        raise self.fault(f"The formula gives {described(value)}, not one number. Use sum(…), a norm or xᵀy.{hint}")

    def _comparisons(self, node: Node) -> Iterator[Node]:
        self.span = node.span
        if node.op == "and":
            for arg in node.args:
                yield from self._comparisons(arg)
        elif node.op == "each":
            for _ in indexing.counting(self, node):
                yield from self._comparisons(node.args[0])
        elif node.op not in COMPARISONS or node.op == "!=":
            raise self.fault("A constraint is an equality or an inequality: =, ≤ or ≥. It cannot hold ≠ or 'or'.")
        else:
            yield from entries(self.value(node))

    def value(self, node: Node) -> Value:
        if node.op in ("number", "constant"):
            return node
        if node.op == "name":
            return self._named(node)
        key = (node, *(self.counters.get(name) for name in self.counters_in(node)))
        if key not in self._values:
            outer, self.span, self._depth = self.span, node.span, self._depth + 1
            if self._depth > _MOST_DEPTH:
                raise self.fault(f"With its definitions, the formula is nested past the limit of {_MOST_DEPTH}.")
            self._values[key] = value = self._computed(node)
            if 0 in shape(value) and self.context != "range":
                raise FormulaError("This holds no entries.", node.span)
            self.span, self._depth = outer, self._depth - 1
            self.has_matrix |= is_matrix(value)
        return self._values[key]

    def _named(self, node: Node) -> Value:
        name, sizing = node.name, self.sizing
        if name in self.counters:
            return self.counters[name]
        if name in sizing.counters:
            raise FormulaError(f"{name} is used outside its sum. Put brackets round all of the sum's terms.", node.span)
        if name in sizing.constants:
            return self.number(sizing.constants[name])
        if name in sizing.lengths:
            return array(Node("name", name=each, span=node.span) for each in self.components(name))
        stem, subscript = name_parts(name)
        if stem == "I" and sizing.lengths and name not in (*sizing.numbers, *self.written.declared):
            return array_functions.identity(
                self, int(subscript) if subscript.isdigit() else max(sizing.lengths.values())
            )
        if subscript.isdigit() or (subscript in ("n", "N") and stem in sizing.lengths):
            return indexing.component(self, node)
        sizing.bare.setdefault(name, node.span)
        return node

    def _computed(self, node: Node) -> Value:
        if node.op == "defined":
            return array_functions.defined(self, node)
        if node.op in ("+", "-"):
            return self._sum(node)
        if node.op in _PRODUCTS:
            spine = [node]
            while spine[-1].args[0].op in _PRODUCTS:
                spine.append(spine[-1].args[0])
            value = self.value(spine[-1].args[0])
            for step in reversed(spine):
                self.span = step.span
                value = self._product(step, value)
            return value
        if node.op == "^":
            return array_functions.power(self, node)
        if node.op == "index":
            return indexing.indexed(self, node)
        if node.op in NOTATION:
            return array_functions.applied(self, node)
        if (
            node.op == "if"
            and self.counters
            and isinstance(condition := self.value(node.args[0]), Node)
            and not names(condition)
        ):
            return self.value(node.args[1 if evaluate(condition, {}) else 2])
        values = [self.value(arg) for arg in node.args]
        if node.name == "|" and shape(values[0]) and self.context != "sum":
            inside = self.written.text[slice(*node.args[0].span)]
            raise self.fault(
                f"Bars round a vector could mean its norm or each entry's size. Write norm({inside}) or abs({inside})."
            )
        if node.op in COMPARISONS:
            self._meet(list(zip(node.args, values, strict=True)), is_added=True)
        return self.entrywise(node.op, *values)

    def _sum(self, node: Node) -> Value:
        spine = [node]
        while spine[-1].args[0].op in ("+", "-"):
            spine.append(spine[-1].args[0])
        terms = [spine[-1].args[0], *(step.args[1] for step in reversed(spine))]
        values = [self.value(term) for term in terms]
        self._meet(list(zip(terms, values, strict=True)), is_added=True)
        total = values[0]
        for step, value in zip(reversed(spine), values[1:], strict=True):
            self.span = step.span
            total = self.entrywise(step.op, total, value)
        return total

    def _meet(self, terms: list[tuple[Node, Value]], is_added: bool) -> None:
        """What single numbers tell of themselves by standing beside vectors."""
        sizing, arrays = self.sizing, [(term, value) for term, value in terms if shape(value)]
        if not arrays:
            return
        is_data = all(is_vector(value) and not sizing.has_variables(term) for term, value in arrays)
        for term, value in terms:
            if isinstance(value, Node) and is_data:
                sizing.meets_data(term, len(entries(arrays[0][1])), self.context == "sum", is_added)
            is_slider = term.op == "name" and sizing.is_open(term.name) and term.name not in sizing.candidates
            if is_slider and is_added and (self.context == "vector" or self.has_matrix):
                sizing.doubts.append(undefined(term))

    def _product(self, node: Node, left: Value) -> Value:
        first, second = node.args
        is_strict = node.op == "@"
        is_inner = is_strict or (node.op == "*" and node.name not in (".*", "×"))
        with self.within(
            "vector" if is_inner and (is_matrix(left) or is_row(left) or _is_transposed(first)) else self.context
        ):
            right = self.value(second)
        if is_inner and not (shape(left) and shape(right)):
            if _is_transposed(first) and isinstance(left, Node) and left.equals(1):
                return self.total(entries(self.vector(second)))
            self._infer(node, left, right)
        if isinstance(left, Node) or isinstance(right, Node):
            if is_strict and (shape(left) or shape(right)):
                raise self.mismatch(left, right, "times")
            self._meet([(first, left), (second, right)], is_added=False)
            return self.entrywise("*" if is_strict else node.op, left, right)
        if node.op == "/" and is_matrix(right) and node.name != "./" and not self.written.is_numpy:
            raise self.fault("To divide by a matrix, write inv(A), or ./ for entry by entry.")
        if node.name == "×" and is_vector(left) and is_vector(right):
            raise self.fault("× between vectors is not clear. Write dot(a, b), or .* for entry by entry.")
        are_columns = left.ndim == right.ndim == 1
        # People seldom mind whether b in b'*x was typed as a row.
        is_meant_inner = _is_transposed(first) or (
            node.name == "*" and self.written.is_matlab and self.context != "sum"
        )
        if is_inner and is_row(left) and is_row(right) and second.op == "transpose":
            return self.product(left, right)
        if is_inner and are_columns and is_meant_inner:
            return self.product(left, right)
        if node.name == "·" and is_vector(left) and is_vector(right):
            if self.context == "sum":
                raise self.fault(
                    "In a sum of entries, · could be a dot product or not. Write dot(a, b), or .* for entry by entry."
                )
            return self.product(left.ravel(), right.ravel())
        if not is_strict and (not (is_inner or node.name == "×") or are_columns or (is_row(left) and is_row(right))):
            return self.entrywise(node.op, left, right)
        if node.name == "*" and self.written.is_numpy and (is_matrix(left) or is_matrix(right)):
            raise self.fault("NumPy's * multiplies entry by entry. Write @ for the matrix product, or .* for entries.")
        return self.product(left, right)

    def _infer(self, node: Node, left: Value, right: Value) -> None:
        """A matrix or a row needs a vector after it."""
        (first, second), sizing = node.args, self.sizing
        is_strict = node.op == "@"
        if isinstance(right, Node):
            is_dotted = (
                node.name == "·" and is_vector(left) and self.context != "sum" and not sizing.has_variables(first)
            )
            if is_strict or is_dotted or len(shape(left)) == 2 or _is_transposed(first):
                sizing.needs_vector(second, shape(left)[-1] if shape(left) else None, is_strict)
        if isinstance(left, Node):
            is_dotted = (
                node.name == "·" and bool(shape(right)) and self.context != "sum" and not sizing.has_variables(second)
            )
            if is_strict or is_dotted or _is_transposed(first):
                factor = first.args[1] if first.op == "*" else first
                sizing.needs_vector(
                    factor,
                    (len(entries(right)) if is_row(right) else shape(right)[0]) if shape(right) else None,
                    is_strict,
                )
        is_beside_vector = bool(shape(left) or shape(right)) or _is_transposed(first) or self.context == "vector"
        for factor in (*matrix_names(first), *matrix_names(second)):
            if is_beside_vector and sizing.is_open(factor.name) and factor.name not in sizing.candidates:
                sizing.doubts.insert(0, undefined(factor))


def _is_transposed(node: Node) -> bool:
    """Whether a product ends in a transpose."""
    while node.op in ("*", "neg"):
        node = node.args[-1]
    return node.op == "transpose"
