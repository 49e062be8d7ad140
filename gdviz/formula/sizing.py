"""Works out which undefined names are vectors, and how long.

A formula is expanded with each such name as one number. What its uses show is noted here, and it is expanded again.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from gdviz.formula.arrays import SizeError
from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.tree import FormulaError, Node, Span, names, nodes
from gdviz.formula.written import Written, stem_of
from gdviz.notation import GREEK, name_parts, symbol

_ENTRYWISE = {"+", "-", "/", "^", "neg", "transpose", "defined", "softmax", "cumsum", *FUNCTIONS}


class UnsizedError(FormulaError):
    """`name` is a vector of a length that the text does not tell."""

    def __init__(self, name: str, span: Span) -> None:
        shown = symbol(name)
        reason = f"{shown} is used as a vector, but nothing tells its size. Add it, as in: where {shown} in R^2."
        super().__init__(f"{reason} For one number, write {shown} in R.", span)
        self.name = name


def undefined(node: Node) -> FormulaError:
    name = symbol(node.name)
    kind, example = ("matrix", "[[3, 2], [2, 6]]") if name[0].isupper() else ("vector", "[2, -8]")
    reason = f"The {kind} {name} is not defined. Add it, as in: where {name} = {example}."
    return FormulaError(f"{reason} If it is one number, write {name} in R, or name it in the header.", node.span)


class Sizing:
    def __init__(self, written: Written, roots: list[Node], counters: set[str]) -> None:
        self.written, self.counters = written, counters
        self.lengths: dict[str, int] = {}
        self.constants: dict[str, int] = {}
        """Such as the n of a sum to n, which is the length of its vectors."""
        self.origin = 1
        self.numbers = {name for name, size in written.sizes.items() if not size}
        self.free = {node.name: node for node in nodes(*roots) if node.op == "name" and node.name not in counters}
        self.candidates = set(written.declared) or set(self.free) & {*"xyz"}
        """The names that may be variables. Any other is a slider, and so one number."""
        if not self.candidates:
            self.candidates = {name for name in self.free if not _is_capital(name)}
        self.candidates |= {name for name, size in written.sizes.items() if size}
        for name in {stem_of(each) for each in written.declared} & set(self.free) - set(written.declared):
            # After f(x1, x2) = …, x is the two of them.
            parts = [each for each in written.declared if stem_of(each) == name]
            if parts == [f"{name}{at + 1}" for at in range(len(parts))]:
                self.lengths[name] = len(parts)
                self.candidates.add(name)
        self.restart()

    def restart(self) -> None:
        self.is_changed = False
        self.wanted: dict[str, Span] = {}
        self.components: dict[str, set[int]] = defaultdict(set)
        self.indexed: set[str] = set()
        self.bare: dict[str, Span] = {}
        self.doubts: list[FormulaError] = []
        self.uncounted: Span | None = None
        """An index in square brackets that could count from 0 or from 1."""
        self.counts_from_one = False

    def set_length(self, name: str, length: int) -> None:
        if name not in self.lengths:
            self.lengths[name], self.is_changed = length, True

    def set_constant(self, name: str, value: int) -> None:
        if name not in self.constants:
            self.constants[name], self.is_changed = value, True

    def count_from_zero(self) -> None:
        self.is_changed |= self.origin == 1
        self.origin = 0

    def open_names(self, node: Node) -> list[Node]:
        """The undefined names that would make this a vector if they were one."""
        return [each for each in self._reached(node) if self.is_open(each.name)]

    def is_open(self, name: str) -> bool:
        is_settled = name in self.lengths or name in self.numbers or name in self.constants or name in self.counters
        return not is_settled and name != "I" and not name[-1].isdigit()

    def has_variables(self, node: Node) -> bool:
        return any(name in self.candidates or stem_of(name) in self.candidates for name in names(node))

    def _reached(self, root: Node) -> Iterator[Node]:
        stack, seen = [root], set()
        while stack:
            if (node := stack.pop()) in seen:
                continue
            seen.add(node)
            if node.op == "name":
                yield node
            elif node.op == "*":
                # In λw and in wᵀw the last factor decides.
                first, last = node.args
                if node.name != "·" and not any(each.op == "transpose" for each in nodes(first)):
                    stack.append(first if self.has_variables(first) and not self.has_variables(last) else last)
            elif node.op in _ENTRYWISE:
                stack += node.args[:1] if node.op in ("/", "^") else node.args

    def needs_vector(self, node: Node, length: int | None = None, is_sure: bool = True) -> None:
        """`node` came out as one number where a vector belongs."""
        found = self.open_names(node)
        variables = [each for each in found if each.name in self.candidates]
        for each in variables:
            self.wanted.setdefault(each.name, each.span)
            if length:
                self.set_length(each.name, length)
        if found and not variables and is_sure:
            self.doubts.append(undefined(found[0]))

    def meets_data(self, node: Node, length: int, is_summed: bool, is_added: bool) -> None:
        """`node` came out as one number, and is joined entry by entry with a vector of constants."""
        found = [each for each in self.open_names(node) if each.name in self.candidates]
        is_alone = len(self.candidates & {*self.free, *map(stem_of, self.free)}) == 1
        for each in found:
            if (is_alone and each.name == "x") or (is_added and not is_summed):
                self.set_length(each.name, length)
            elif is_alone and is_added:
                name = symbol(each.name)
                reason = f"{name} could be one number or a vector of {length}."
                reason += f" Add: where {name} in R, or {name} in R^{length}."
                self.doubts.append(FormulaError(reason, each.span))

    def conclude_after(self, fault: FormulaError) -> None:
        """A fault may only follow from what is still unclear."""
        if self.doubts or (set(self.wanted) - set(self.lengths) and not isinstance(fault, SizeError)):
            self.conclude()

    def conclude(self) -> None:
        """After an expansion that showed nothing new. Either changes something, or raises what is left unclear."""
        for name, span in self.bare.items():
            is_bounded = self.written.constraints and len(self.components[name]) > 1 and not self._in_objective(name)
            if name in self.indexed or is_bounded:
                self.wanted.setdefault(name, span)
        unsized = [name for name in self.wanted if name not in self.lengths]
        for name in unsized:
            if len(found := sorted(self.components[name])) > 1 and found[0] <= 1 and found[-1] - found[0] < len(found):
                self.set_length(name, len(found))
                self.origin = min(self.origin, found[0])
        vectors = {*self.lengths, *unsized} & self.candidates
        if vectors and not self.written.declared and not self.candidates & {*"xyz"} and self.candidates != vectors:
            self.candidates, self.is_changed = vectors, True
        if self.uncounted and self.origin and not self.counts_from_one and self.written.is_numpy:
            self.count_from_zero()
        if self.is_changed:
            return
        if self.doubts:
            raise self.doubts[0]
        if unsized:
            raise UnsizedError(unsized[0], self.wanted[unsized[0]])
        if self.uncounted and self.origin and not self.counts_from_one:
            typed = self.written.text[slice(*self.uncounted)]
            reason = f"{typed} could count from 0, as in NumPy, or from 1. Round brackets or a subscript count from 1."
            raise FormulaError(reason, self.uncounted)

    def _in_objective(self, name: str) -> bool:
        return any(node.op == "name" and node.name == name for node in nodes(self.written.objective))


def _is_capital(name: str) -> bool:
    """By custom such a name is a matrix."""
    stem = name_parts(name)[0]
    return bool(re.fullmatch("[A-Z]", stem)) or (stem in GREEK and stem[0].isupper() and stem != "Theta")


def matrix_names(node: Node) -> list[Node]:
    """The factor at the end of a product, if it is spelled as a matrix."""
    while node.op in ("*", "neg", "transpose"):
        node = node.args[-1]
    return [node] if node.op == "name" and _is_capital(node.name) else []
