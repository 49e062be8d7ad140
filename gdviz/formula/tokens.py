"""A token, and a formula's tokens beside the text that they came from."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gdviz.formula.tree import Span

_CLOSING = {"(": ")", "[": "]", "{": "}", "|": "|", "<": ">", "matrix": "matrix"}


class Token(NamedTuple):
    kind: str
    """`number`, `name`, `constant`, `function`, `open`, `close`, `end`, or the symbol itself."""
    text: str
    span: Span


@dataclass(frozen=True)
class Passage:
    """Places are indices of tokens, and a stretch of them leaves out its end."""

    text: str
    tokens: list[Token]
    known: Collection[str]
    """The names that a header, a table or a rule declares."""
    in_rule: bool
    calls: Collection[str] = ()
    """The known names that are functions."""

    @cached_property
    def counters(self) -> set[str]:
        """The names that sums and comprehensions run over."""
        found = set()
        for at, token in enumerate(self.tokens):
            if token.kind == "name" and self.kind(at + 1) in ("=", "in") and self._is_inside_brackets(at):
                found.add(token.text)
            elif token.kind == "_" and self.kind(at - 1) in ("iterated", "function"):
                for each in self.tokens[at + 1 : self.end_of_group(at + 1)]:
                    if each.kind in ("=", "in"):
                        break
                    if each.kind == "name":
                        found.add(each.text)
        return found

    def _is_inside_brackets(self, at: int) -> bool:
        return self.kind(at - 1) in ("open", "for", ",")

    def outermost(self, first: int, end: int) -> list[int]:
        """The places in a stretch that no bracket of its own encloses."""
        places = []
        while first < end:
            places.append(first)
            first = max(self.end_of_group(first), first + 1)
        return places

    def kind(self, at: int) -> str:
        return self.tokens[at].kind if 0 <= at < len(self.tokens) else "end"

    def span(self, first: int, end: int) -> Span:
        return self.tokens[first].span[0], self.tokens[end - 1].span[1]

    def typed(self, first: int, end: int | None = None) -> str:
        return self.text[slice(*self.span(first, first + 1 if end is None else end))]

    def spelled(self, first: int, end: int) -> str:
        """The same for every way to type these tokens."""
        tokens = self.tokens[first:end]
        return "".join(_CLOSING[token.text] if token.kind == "close" else token.text for token in tokens)

    def gap(self, at: int) -> str:
        return self.text[self.tokens[at - 1].span[1] : self.tokens[at].span[0]]

    def touches(self, at: int, *kinds: str) -> bool:
        """Whether the token is of such a kind, with no space before it."""
        return at > 0 and self.kind(at) in kinds and not self.gap(at)

    def is_undeclared(self, at: int) -> bool:
        return self.kind(at) == "name" and self.tokens[at].text not in self.known

    def end_of_group(self, at: int) -> int:
        """Just past this token, or past its partner if it opens a bracket."""
        depth = 0
        for end in range(at, len(self.tokens) - 1):
            depth += {"open": 1, "close": -1}.get(self.kind(end), 0)
            if depth <= 0:
                return end + 1
        return len(self.tokens) - 1

    def end_of_run(self, at: int) -> int:
        """Just past the factors that are written as one word with the one here."""
        end = self.end_of_group(at)
        while True:
            if self.touches(end, "number", "name", "constant", "function", "open"):
                end = self.end_of_group(end)
            elif self.touches(end, "^", "*"):
                end = self.end_of_group(end + 2 if self.kind(end + 1) == "-" else end + 1)
            else:
                return end
