"""Puts definitions where they are used, and turns subscripts into the indices that they stand for."""

import re

from gdviz.formula.arrays import MAX_OPERATIONS
from gdviz.formula.cursor import MAX_NESTING
from gdviz.formula.tree import FormulaError, Node, call, fold, names, nodes, spanning
from gdviz.formula.written import Written
from gdviz.notation import counted, name_parts, symbol


class Inliner:
    """A definition becomes a `defined` node, which keeps the name and the place of its use."""

    def __init__(self, written: Written, counters: set[str]) -> None:
        self.written, self.counters = written, counters
        self._done: dict[str, Node] = {}
        self._open: list[str] = []
        self._copied = 0
        self._whole = {
            arg.name
            for node in nodes(call("all", *written.trees))
            for arg in (node.args[1:] if node.op == "index" else node.args)
            if arg.op == "name"
        }

    def inlined(self, tree: Node, parameters: tuple[str, ...] = ()) -> Node:
        def visit(node: Node, args: list[Node]) -> Node:
            if node.op == "apply":
                return self._applied(node, args)
            if node.op == "index" and node.name == "_" and self._stands_for_entries(node.args[0]):
                args[0] = self._name(Node("name", name=node.args[0].name.upper(), span=node.args[0].span), parameters)
            return self._name(node, parameters) if node.op == "name" else node.with_args(args)

        return fold(tree, visit)

    def _name(self, node: Node, parameters: tuple[str, ...]) -> Node:
        name, definitions = node.name, self.written.definitions
        if name in parameters:
            return node
        if name in definitions:
            return spanning("defined", self._definition(node), name=name, span=node.span)
        stem, subscript = name_parts(name)
        base = Node("name", name=stem, span=node.span)
        is_counted = bool(subscript) and not subscript.isdigit() and {*subscript} - {*"0123456789"} <= self.counters
        if is_counted and self._stands_for_entries(base):
            base = Node("name", name=stem.upper(), span=node.span)
        is_held = base.name in parameters or (stem in definitions and name not in names(definitions[stem].tree))
        if is_counted or (is_held and (subscript.isdigit() or subscript in ("n", "N"))):
            style = "[" if self.written.text[: node.span[1]].endswith("]") else "_"
            return spanning(
                "index", self._name(base, parameters), *_positions(subscript, node), name=style, span=node.span
            )
        return node

    def _stands_for_entries(self, node: Node) -> bool:
        """a_ij and a_i are the entries and the rows of A, where a is nothing else."""
        definitions, name = self.written.definitions, node.name
        is_free = name not in (*definitions, *self.written.declared, *self.written.sizes)
        return (
            node.op == "name" and is_free and name.upper() in definitions and (name != "x" or name not in self._whole)
        )

    def _definition(self, use: Node) -> Node:
        name = use.name
        if name in self._open:
            raise FormulaError(f"{symbol(name)} is defined in terms of itself.", use.span)
        if len(self._open) >= MAX_NESTING:
            raise FormulaError(f"Definitions are nested past the limit of {MAX_NESTING}.", use.span)
        if name not in self._done:
            definition = self.written.definitions[name]
            self._open.append(name)
            self._done[name] = self.inlined(definition.tree, definition.parameters)
            self._open.pop()
        return self._done[name]

    def _applied(self, use: Node, args: list[Node]) -> Node:
        parameters = self.written.definitions[use.name].parameters
        if len(args) != len(parameters):
            raise FormulaError(f"{use.name} takes {counted(len(parameters), 'argument')}, not {len(args)}.", use.span)
        values, body = dict(zip(parameters, args, strict=True)), self._definition(use)
        self._copied += len(nodes(body))
        if self._copied > MAX_OPERATIONS:
            raise FormulaError(
                f"Written out, the formula is past the limit of {MAX_OPERATIONS:,} operations.", use.span
            )
        body = fold(body, lambda node, args: values.get(node.name, node) if node.op == "name" else node.with_args(args))
        return spanning("defined", body, name=use.name, span=use.span)


def _positions(subscript: str, node: Node) -> list[Node]:
    """In x_{2i} a product, and in A_{ij} one for each axis."""
    parts = [
        Node("number", value=float(part), span=node.span) if part.isdigit() else Node("name", name=part, span=node.span)
        for part in re.findall(r"\d+|.", subscript)
    ]
    return [spanning("*", *parts, name="subscript")] if [part.op for part in parts] == ["number", "name"] else parts
