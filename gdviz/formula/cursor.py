"""A place among a passage's tokens, and the words for finding the wrong one there."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from gdviz.formula.tokens import Passage, Token
from gdviz.formula.tree import FormulaError, Node, Span

MAX_NESTING = 40
NOT_A_FUNCTION = "An equation is not a function. Type only the expression to minimise, or f(x, y) = …"


class Cursor(ABC):
    """The parts of the grammar reach its levels through these methods, which `Parser` supplies."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.tokens = passage.tokens
        self.known = passage.known
        self.at = 0
        self.depth = {"Brackets": 0, "Powers and functions": 0}
        self.inside_bars = False
        self.in_bare_argument = False

    @abstractmethod
    def condition(self) -> Node: ...

    @abstractmethod
    def sum(self) -> Node: ...

    @abstractmethod
    def product(self) -> Node: ...

    @abstractmethod
    def signed(self) -> Node: ...

    @abstractmethod
    def atom(self) -> Node: ...

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, *kinds: str) -> Token | None:
        return self.take() if self.next.kind in kinds else None

    def expect(self, *kinds: str) -> Token:
        if self.next.kind not in kinds:
            raise self.unexpected()
        return self.take()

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

    @contextmanager
    def enclosed(self) -> Iterator[Token]:
        """Takes an opening bracket, and afterwards its partner."""
        opening, outer = self.take(), (self.inside_bars, self.in_bare_argument)
        self.inside_bars, self.in_bare_argument = opening.kind == "|", False
        with self.nested("Brackets", opening):
            yield opening
            if self.next.kind not in ("close", "end", opening.kind):
                raise self.unexpected()
        if self.next.text != opening.text:
            raise FormulaError(f"This '{self.typed(opening)}' is not closed.", opening.span)
        self.take()
        self.inside_bars, self.in_bare_argument = outer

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
