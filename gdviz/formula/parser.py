"""Tokens to a syntax tree, by recursive descent.

From loosest to tightest: or, and, comparisons, + −, × ÷ and juxtaposition, sign, power.
"""

from collections.abc import Collection
from functools import cache, reduce

from gdviz.formula import ambiguities, brackets, calls, indices, sums, vectors
from gdviz.formula.cursor import Cursor
from gdviz.formula.lexer import passage_of
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import COMPARISONS, CONDITIONS, FormulaError, Node, Span, call, names, nodes, spanning

_OPERAND = {"number", "name", "constant", "function", "iterated", "open", "frac", "cases", "|"}
# Between vectors these differ, so the tree keeps them.
_SPELLINGS = {
    **dict.fromkeys((".*", "⊙", "∘", r"\odot", r"\circ"), ".*"),
    **dict.fromkeys(("·", "⋅", "∙", "•", r"\cdot"), "·"),
    **dict.fromkeys(("×", r"\times"), "×"),
    **{spelling: spelling for spelling in ("*", "**", ".^", "./")},
}
_LOOKS_LIKE_A_CALL = {
    "f": "f cannot be used inside its own formula",
    "sigma": "For the logistic function write sigmoid(…)",
    "Gamma": "The gamma function is not supported",
    "gamma": "The gamma function is not supported",
}


def parse_expression(
    text: str,
    known: Collection[str] = (),
    strict: bool = False,
    span: Span | None = None,
    keep: Collection[str] = (),
    calls: Collection[str] = (),
) -> Node:
    """An expression in single numbers. Of `vectors.NOTATION` it may hold only the operations in `keep`, unexpanded.

    A name in `calls` before a bracket becomes an `apply` node with that name.
    """
    passage = passage_of(text, known, strict, span, calls)
    tree = parse(passage)
    vectors.refuse_notation(tree, {*keep, "apply"}, strict)
    if not strict:
        ambiguities.check_lost_superscripts([passage], tree, False)
    return tree


def parse(passage: Passage, is_condition: bool = False) -> Node:
    """The tree as written, in the whole language."""
    ambiguities.check_tokens(passage)
    tree = Parser(passage).whole()
    _check_conditions(call("and" if is_condition else "root", tree))
    return tree


@cache
def builtin(text: str, names: str = "u v") -> Node:
    """One of gdviz's own expressions, over the given names."""
    return Parser(passage_of(text, names.split(), strict=True)).whole()


def _check_conditions(root: Node) -> None:
    for parent in nodes(root):
        for place, node in enumerate(parent.args):
            wanted = parent.op in ("and", "or") or (parent.op == "if" and place == 0)
            if wanted and node.op not in CONDITIONS:
                raise FormulaError("A comparison is needed here, such as x < 1.", node.span)
            if not wanted and node.op in CONDITIONS:
                raise FormulaError("A comparison belongs at the start of if(condition, a, b).", node.span)


class Parser(Cursor):
    def whole(self) -> Node:
        tree = sums.ranged(self)
        if self.next.kind != "end":
            raise self.unexpected()
        return tree

    def condition(self) -> Node:
        tree = self.comparison()
        while self.accept("or"):
            tree = spanning("or", tree, self.comparison())
        return tree

    def comparison(self) -> Node:
        """Comparisons joined by `and`, where 0 < x < 1 is one such pair."""
        parts: list[Node] = []
        while not parts or self.accept("and"):
            count, left = len(parts), self.sum()
            while operator := self.accept(*COMPARISONS):
                parts.append(spanning(operator.kind, left, left := self.sum()))
            if len(parts) == count:
                parts.append(left)
        return reduce(lambda a, b: spanning("and", a, b), parts)

    def sum(self) -> Node:
        tree = self.product()
        while operator := self.accept("+", "-"):
            tree = spanning(operator.kind, tree, self.product())
        return tree

    def product(self) -> Node:
        factor, tree = self.at, self.signed()
        while True:
            operator = self.accept("*", "/", "@")
            if not operator and not self.juxtaposed(factor):
                return tree
            previous, factor = factor, self.at
            op, spelling = (operator.kind, _SPELLINGS.get(self.typed(operator), "")) if operator else ("*", "")
            tree = spanning(op, tree, self.signed(), name=spelling)
            if tree.op == "/":
                ambiguities.check_divisor(self.passage, tree, (previous, factor, self.at))

    def juxtaposed(self, factor: int) -> bool:
        token, previous = self.next, self.tokens[self.at - 1]
        if token.kind == "number" and previous.kind in ("number", "name", "constant"):
            raise FormulaError(f"An operator is missing before {token.text}.", token.span)
        is_call = token.text == "(" and token.kind == "open" and previous.text not in self.known
        if is_call and previous.kind == "name" and (reason := _LOOKS_LIKE_A_CALL.get(previous.text)):
            raise FormulaError(f"{reason}. For a product, write * before the bracket.", previous.span)
        if token.kind == "frac" and previous.kind == "number" and self.typed(token).isnumeric():
            raise FormulaError("Write a mixed number as a decimal, or with + or *.", (previous.span[0], token.span[1]))
        if token.kind not in _OPERAND or (token.kind == "|" and self.inside_bars):
            return False
        ambiguities.check_juxtaposition(self.passage, factor, self.at)
        return True

    def signed(self) -> Node:
        first, negative = self.next, False
        while sign := self.accept("+", "-"):
            negative ^= sign.kind == "-"
        base, tree = self.at, self.suffixed(self.atom())
        if caret := self.accept("^"):
            start = self.at
            with self.nested("Powers and functions", caret):
                exponent = self.signed()
            # sympy and Mathematica write eˣ as E^x.
            is_euler = tree.name == "E" and "E" not in self.known and names(exponent)
            tree = Node("constant", name="e", span=tree.span) if is_euler else tree
            tree = spanning("^", tree, exponent, name=_SPELLINGS.get(self.typed(caret), ""))
            ambiguities.check_exponent(self.passage, tree, (base, start, self.at), self.in_bare_argument)
        return spanning("neg", tree, span=self.since(first)) if negative else tree

    def suffixed(self, tree: Node) -> Node:
        """With its indices, transposes and methods."""
        while True:
            if self.accept("transpose") or indices.took_raised_t(self, tree):
                tree = spanning("transpose", tree, span=(tree.span[0], self.tokens[self.at - 1].span[1]))
            elif self.next.kind == "method":
                tree = calls.method(self, tree)
            elif indexed := indices.indexed(self, tree):
                tree = indexed
            else:
                return tree

    def atom(self) -> Node:
        token = self.next
        match token.kind:
            case "number":
                return Node("number", value=float(self.take().text), span=token.span)
            case "name" if token.text in self.passage.calls and self.passage.kind(self.at + 1) == "open":
                self.take()
                return spanning("apply", *calls.listed(self), name=token.text, span=self.since(token))
            case "name" if token.text in self.passage.calls and self.passage.kind(self.at + 1) == "transpose":
                raise FormulaError("A formula cannot hold a derivative. Type the function itself.", token.span)
            case "name" | "constant":
                return Node(token.kind, name=self.take().text, span=token.span)
            case "open" | "|":
                return brackets.bracketed(self)
            case "function":
                return calls.function(self)
            case "iterated":
                return sums.iterated(self)
            case "frac":
                with self.nested("Powers and functions", self.take()):
                    return spanning("/", self.atom(), self.atom(), span=self.since(token))
            case "cases":
                with self.nested("Brackets", self.take()):
                    return calls.cases(self)
        raise self.unexpected()
