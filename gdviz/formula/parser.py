"""Tokens to a syntax tree, by recursive descent.

From loosest to tightest: or, and, comparisons, + −, × ÷ and juxtaposition, sign, power.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache, reduce

from gdviz.formula import ambiguities, vectors
from gdviz.formula.functions import FUNCTIONS, SHORTHANDS
from gdviz.formula.lexer import tokenize, undecorated
from gdviz.formula.tokens import Passage, Token
from gdviz.formula.tree import COMPARISONS, CONDITIONS, ONE, FormulaError, Node, Span, call, names, nodes, number
from gdviz.notation import counted

MAX_NESTING = 40
NOT_A_FUNCTION = "An equation is not a function. Type only the expression to minimise, or f(x, y) = …"

_OPERAND = {"number", "name", "constant", "function", "open", "frac", "cases", "|"}
_INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
_LOOKS_LIKE_A_CALL = {
    "f": "f cannot be used inside its own formula",
    "sigma": "For the logistic function write sigmoid(…)",
    "Gamma": "The gamma function is not supported",
    "gamma": "The gamma function is not supported",
}


def passage_of(text: str, known: Collection[str] = (), strict: bool = False, span: Span | None = None) -> Passage:
    start, end = span or (0, len(text))
    plain = text[:start] + undecorated(text[start:end])
    return Passage(plain, tokenize(text, known, strict, span), known, in_rule=strict)


def parse_expression(
    text: str,
    known: Collection[str] = (),
    strict: bool = False,
    span: Span | None = None,
    has_components: bool = False,
) -> Node:
    """With `has_components`, x2 has a meaning of its own, as a table's second feature does."""
    passage = passage_of(text, known, strict, span)
    ambiguities.check_tokens(passage)
    tree = _Parser(passage).whole()
    _check_conditions(tree)
    if not strict:
        ambiguities.check_lost_superscripts(passage, tree, has_components)
    return tree


@cache
def builtin(text: str, names: str = "u v") -> Node:
    """One of gdviz's own expressions, over the given names."""
    return _Parser(passage_of(text, names.split(), strict=True)).whole()


def _check_conditions(tree: Node) -> None:
    for parent in nodes(call("root", tree)):
        for place, node in enumerate(parent.args):
            wanted = parent.op in ("and", "or") or (parent.op == "if" and place == 0)
            if wanted and node.op not in CONDITIONS:
                raise FormulaError("A comparison is needed here, such as x < 1.", node.span)
            if not wanted and node.op in CONDITIONS:
                raise FormulaError("A comparison belongs at the start of if(condition, a, b).", node.span)


def _node(op: str, *args: Node, span: Span | None = None) -> Node:
    return Node(op, args, span=span or (args[0].span[0], args[-1].span[1]))


class _Parser:
    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.tokens = passage.tokens
        self.known = passage.known
        self.at = 0
        self.depth = {"Brackets": 0, "Powers and functions": 0}
        self.inside_bars = False
        self.in_bare_argument = False

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def since(self, token: Token) -> Span:
        return token.span[0], self.tokens[self.at - 1].span[1]

    def typed(self, token: Token) -> str:
        return self.passage.text[slice(*token.span)]

    @contextmanager
    def nested(self, what: str, token: Token) -> Iterator[None]:
        self.depth[what] += 1
        if self.depth[what] > MAX_NESTING:
            raise FormulaError(f"{what} are nested past the limit of {MAX_NESTING}.", token.span)
        yield
        self.depth[what] -= 1

    def whole(self) -> Node:
        tree = self.condition()
        if self.next.kind != "end":
            raise self.unexpected()
        return tree

    def unexpected(self) -> FormulaError:
        token, previous = self.next, self.tokens[self.at - 1]
        if token.kind == "end" and self.at == 0:
            return FormulaError("The formula is empty. Type a function, such as x^2 + y^2.", token.span)
        if token.kind == "end":
            return FormulaError(f"The formula ends after '{self.typed(previous)}'.", previous.span)
        if token.kind == "=":
            return FormulaError(NOT_A_FUNCTION, token.span)
        if token.kind == "close" and not self.depth["Brackets"]:
            return FormulaError(f"This '{self.typed(token)}' closes no bracket.", token.span)
        place = f"after '{self.typed(previous)}'" if self.at else "at the start"
        return self.decimal_comma(self.at) or FormulaError(f"'{self.typed(token)}' cannot stand {place}.", token.span)

    def decimal_comma(self, at: int) -> FormulaError | None:
        if at == 0 or self.tokens[at].kind != ",":
            return None
        left, _, right = self.tokens[at - 1 : at + 2]
        if left.kind != "number" or right.kind != "number" or right.span[0] != left.span[1] + 1:
            return None
        thousands = f" (or {left.text}{right.text}, with no thousands mark)" if len(right.text) == 3 else ""
        reason = f"Write {left.text}.{right.text}{thousands}: the decimal mark is a point."
        return FormulaError(reason, (left.span[0], right.span[1]))

    def condition(self) -> Node:
        tree = self.comparison()
        while self.accept("or"):
            tree = _node("or", tree, self.comparison())
        return tree

    def comparison(self) -> Node:
        """Comparisons joined by `and`, where 0 < x < 1 is one such pair."""
        parts: list[Node] = []
        while not parts or self.accept("and"):
            count, left = len(parts), self.sum()
            while operator := self.accept(*COMPARISONS):
                parts.append(_node(operator.kind, left, left := self.sum()))
            if len(parts) == count:
                parts.append(left)
        return reduce(lambda a, b: _node("and", a, b), parts)

    def sum(self) -> Node:
        tree = self.product()
        while operator := self.accept("+", "-"):
            tree = _node(operator.kind, tree, self.product())
        return tree

    def product(self) -> Node:
        factor, tree = self.at, self.signed()
        while True:
            operator = self.accept("*", "/")
            if not operator and not self.juxtaposed(factor):
                return tree
            previous, factor = factor, self.at
            tree = _node(operator.kind if operator else "*", tree, self.signed())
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
        base, tree = self.at, self.atom()
        if self.tokens[self.at - 1].kind == "name" and self.next.kind == "open" and self.next.text in "([":
            vectors.check_index(self.passage, self.at)
        if caret := self.accept("^"):
            start = self.at
            vectors.check_transpose(self.passage, tree, start - 1)
            with self.nested("Powers and functions", caret):
                exponent = self.signed()
            # sympy and Mathematica write eˣ as E^x.
            is_euler = tree.name == "E" and "E" not in self.known and names(exponent)
            tree = _node("^", Node("constant", name="e", span=tree.span) if is_euler else tree, exponent)
            ambiguities.check_exponent(self.passage, tree, (base, start, self.at), self.in_bare_argument)
        return _node("neg", tree, span=self.since(first)) if negative else tree

    def atom(self) -> Node:
        token = self.next
        match token.kind:
            case "number":
                return Node("number", value=float(self.take().text), span=token.span)
            case "name" | "constant":
                return Node(token.kind, name=self.take().text, span=token.span)
            case "open" | "|":
                return self.bars() if token.text == "|" else self.bracketed(many=False)[0]
            case "function":
                return self.function()
            case "frac":
                with self.nested("Powers and functions", self.take()):
                    return _node("/", self.atom(), self.atom(), span=self.since(token))
            case "cases":
                with self.nested("Brackets", self.take()):
                    return self.cases()
        raise self.unexpected()

    def bars(self) -> Node:
        first, (inside,) = self.at, self.bracketed(many=False)
        vectors.check_norm(self.passage, inside, first, self.at)
        self.accept("order")
        return _node("abs", inside, span=self.since(self.tokens[first]))

    def bracketed(self, many: bool) -> list[Node]:
        opening, outer = self.take(), (self.inside_bars, self.in_bare_argument)
        self.inside_bars, self.in_bare_argument = opening.kind == "|", False
        with self.nested("Brackets", opening):
            items = [self.condition()]
            while many and self.accept(","):
                items.append(self.condition())
            if self.next.kind not in ("close", "end", opening.kind):
                raise self.unexpected()
        if self.next.text != opening.text:
            raise FormulaError(f"This '{self.typed(opening)}' is not closed.", opening.span)
        self.take()
        self.inside_bars, self.in_bare_argument = outer
        return items

    def function(self) -> Node:
        start, token, base = self.at, self.take(), self.accept("base")
        name, exponent, degree, after_name = token.text, None, None, self.at
        if caret := self.accept("^"):
            with self.nested("Powers and functions", caret):
                exponent = _node("neg", self.atom()) if self.accept("-") else self.atom()
        is_inverse = exponent is not None and exponent.op == "neg" and exponent.args[0].equals(1)
        if is_inverse and name in _INVERSES:
            name, exponent = _INVERSES[name], None
        if self.typed(token) == r"\sqrt" and self.next.text == "[":
            degree = self.atom()
        first = self.at
        args = self.arguments(start)
        if is_inverse:
            ambiguities.check_inverse(self.passage, name, (start, after_name, first, self.at))
        if name == "log" and self.tokens[first].text == "[":
            # Mathematica's Log[b, x] has the base first.
            args.reverse()
        if base:
            args.append(self.base(base))
        if degree:
            name, args = "pow", [*args, _node("/", ONE, degree, span=degree.span)]
        tree = self.applied(name, args, self.since(token), first)
        return _node("^", tree, exponent, span=tree.span) if exponent else tree

    def base(self, token: Token) -> Node:
        try:
            return Node("number", value=float(token.text), span=token.span)
        except ValueError:
            raise FormulaError("The base of a logarithm must be a number.", token.span) from None

    def arguments(self, function: int) -> list[Node]:
        if self.next.kind == "open" and self.next.text != "|":
            return self.bracketed(many=True)
        first, spelling = self.at, self.passage.typed(function)
        with self.nested("Powers and functions", self.tokens[function]):
            if spelling in ("√", "∛") and first == function + 1:
                ambiguities.check_radicand(self.passage, first)
            if spelling in ("√", "∛", r"\sqrt"):
                return [self.atom()]
            outer, self.in_bare_argument = self.in_bare_argument, True
            tree = self.signed()
            while self.continues_argument(tree):
                tree = _node("*", tree, self.signed())
            self.in_bare_argument = outer
            ambiguities.check_argument(self.passage, tree, (function, first, self.at))
            return [tree]

    def continues_argument(self, so_far: Node) -> bool:
        """sin 2x cos y is sin(2x)·cos(y) and sin x eˣ is sin(x)·eˣ, but a number takes a bracket: cos π(x + y)."""
        token = self.next
        if not names(so_far) and token.kind in ("open", "frac", "constant"):
            return True
        return token.kind == "name" or (token.kind == "constant" and token.text == "pi")

    def applied(self, name: str, args: list[Node], span: Span, first: int) -> Node:
        if name in ("max", "min", "hypot") and len(args) > 2:
            return reduce(lambda a, b: _node(name, a, b, span=span), args)
        if name == "log" and len(args) == 2:
            if args[1].equals(2) or args[1].equals(10):
                return _node(f"log{args[1].value:.0f}", args[0], span=span)
            return _node("/", *(_node("log", arg, span=span) for arg in args), span=span)
        arity = SHORTHANDS.get(name) or FUNCTIONS[name].arity
        if len(args) != arity:
            commas = (self.decimal_comma(at) for at in range(first, self.at) if len(args) > arity)
            reason = f"{name} takes {counted(arity, 'argument')}, not {len(args)}."
            raise next(filter(None, commas), FormulaError(reason, span))
        if name == "clip":
            return _node("min", _node("max", *args[:2], span=span), args[2], span=span)
        if name in ("pow", "square"):
            return _node("^", args[0], args[1] if name == "pow" else number(2), span=span)
        return _node(name, *args, span=span)

    def cases(self) -> Node:
        rows: list[tuple[Node, Node]] = []
        tree = Node("constant", name="undefined")
        while not self.accept("endcases"):
            value = self.sum()
            self.accept(",")
            if not self.accept("&"):
                raise self.unexpected()
            if self.accept("otherwise"):
                tree = value
            else:
                rows.append((self.condition(), value))
            self.accept(",")
            self.accept("row")
        for condition, value in reversed(rows):
            tree = _node("if", condition, value, tree, span=value.span)
        return tree
