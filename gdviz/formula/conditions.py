"""Reads the statements that bound the variables or give their sizes."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from functools import reduce

from gdviz.formula.cursor import NOT_A_FUNCTION
from gdviz.formula.lexer import passage_of
from gdviz.formula.parser import parse
from gdviz.formula.statements import EQUALS, INEQUALITY, MEMBERSHIP, NAME, Script, Statement, read_header
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import ZERO, FormulaError, Node, Span, names, nodes, spanning

_REALS = re.compile(
    r"\s*[R\u211d]\s*(?P<plus>_\s*\{?\+\}?|\u208a)?(?P<power>.*?)(?P<after>_\s*\{?\+\}?|\u208a)?\s*", re.DOTALL
)
_INTERVAL = re.compile(r"\s*[\[(](?P<ends>\0*)[\])](?P<power>.*)", re.DOTALL)
_INFINITE = re.compile(r"(?i)[-+−]?\s*(inf|∞|\\infty)")


class Conditions:
    def __init__(self, script: Script, known: Collection[str], passage: Callable[[Span], Passage]) -> None:
        self.script, self.known, self._passage = script, known, passage
        self.constraints: list[Node] = []
        self.sizes: dict[str, tuple[Node, ...]] = {}

    def read(self, statements: list[Statement]) -> None:
        script = self.script
        sharing: list[Span] = []
        newest = 0
        for statement in statements:
            span = statement.span
            if statement.section == "each" or re.match(r"[ijk]\s*=.*(\.\.|…|dots)", script.typed(span)):
                self.constraints[newest:] = [self._for_each(each, span) for each in self.constraints[newest:]]
            elif script.is_name(span):
                # In x, y ≥ 0 the names share what follows.
                sharing.append(span)
            else:
                newest = len(self.constraints)
                self.constraints += self._conditions(statement, [self._parse(each) for each in sharing])
                self._check_two_sided(newest, span)
                sharing = []
        if sharing:
            raise FormulaError("A comparison is needed here, such as x < 1.", sharing[0])

    def _for_each(self, constraint: Node, span: Span) -> Node:
        counter = re.compile(r"\s*([a-z])\s*(?:=|∈|\\?in\b|$)").match(self.script.text, *span)
        if not counter:
            raise FormulaError("Write the counter and its values, such as i = 1..3.", span)
        rest = (counter.end(), span[1])
        text = re.sub(r"(?<=1),\s*2(?=\s*,)", lambda match: " " * len(match[0]), self.script.text)
        values = [parse(passage_of(text, self.known, span=rest))] if self.script.typed(rest) else []
        return spanning("each", constraint, *values, name=counter[1], span=constraint.span)

    def _conditions(self, statement: Statement, sharing: list[Node]) -> Iterator[Node]:
        script, (start, end) = self.script, statement.span
        if member := script.find(MEMBERSHIP, statement.span):
            left = (start, member.start())
            for span in self._names_in(left) or [left]:
                sharing.append(self._parse(span))
            for subject in sharing:
                yield from self._membership(subject, (member.end(), end))
            return
        if statement.section != "subject" and not script.find(INEQUALITY, statement.span):
            if sign := script.find(EQUALS, statement.span):
                raise FormulaError(f"{NOT_A_FUNCTION} For a constraint, write s.t. before it.", sign.span())
            raise FormulaError("Write a definition here, such as a = 2.", statement.span)
        tree = self._comparison(self._without_label(statement.span))
        self._check_run_on(tree)
        if sharing and (tree.op == "and" or tree.args[0].op != "name"):
            raise FormulaError("A comparison is needed here, such as x < 1.", sharing[0].span)
        yield from (tree.with_args([subject, tree.args[1]]) for subject in sharing)
        yield tree

    def _without_label(self, span: Span) -> Span:
        """In g(x) = x − 1 ≤ 0 the header only names the constraint."""
        sign = self.script.find(EQUALS, span)
        header = (
            sign
            and self.script.has_relation((sign.end(), span[1]))
            and read_header(self.script.text, (span[0], sign.start()))
        )
        return (sign.end(), span[1]) if sign and header and header[1] and header[0] not in self.known else span

    def _check_run_on(self, tree: Node) -> None:
        """x ≥ 1 y ≥ 2 would be a chain with 1·y in its middle."""
        for node in nodes(tree):
            if node.op == "and" and node.args[0].args[-1:] == node.args[1].args[:1]:
                left, middle = node.args[0].args
                if names(left) and re.search(r"\d\s+[^\W\d]", self.script.typed(middle.span)):
                    raise FormulaError("Put a comma between two constraints, or * for a product.", middle.span)

    def _names_in(self, span: Span) -> list[Span]:
        if not re.fullmatch(rf"{NAME}(\s*,\s*{NAME})+", self.script.typed(span)):
            return []
        return [match.span() for match in re.compile(NAME).finditer(self.script.text, *span)]

    def _check_two_sided(self, newest: int, span: Span) -> None:
        if newest and len(self.constraints) > newest:
            first, second = self.constraints[newest - 1 : newest + 1]
            is_pair = {first.op, second.op} <= {"<", "<="} and first.args[1].op == second.args[0].op == "name"
            if is_pair and self.script.text[span[0] - 1] == "," and not names(first.args[0]) + names(second.args[1]):
                low, x, y, high = (self.script.typed(each.span) for each in (*first.args, *second.args))
                if x != y:
                    reason = f"This could bound both {x} and {y} on both sides, or each on one."
                    reason += f" Write {x}, {y} in [{low}, {high}], or {x} >= {low}, {y} <= {high}."
                    raise FormulaError(reason, (first.span[0], span[1]))

    def _membership(self, subject: Node, span: Span) -> Iterator[Node]:
        script, bounds = self.script, []
        if match := _REALS.fullmatch(script.text, *span):
            if match["plus"] or match["after"]:
                bounds.append(spanning(">=", subject, ZERO, span=span))
        elif (match := _INTERVAL.fullmatch(script.outline, *span)) and (ends := self._ends(match.span("ends"))):
            low, high = (None if _INFINITE.fullmatch(script.typed(each)) else self._parse(each) for each in ends)
            bounds += [
                spanning("<=", *pair, span=span) for pair in ((low, subject), (subject, high)) if pair[0] and pair[1]
            ]
        else:
            raise FormulaError("After 'in', write an interval such as [0, 2], or a size such as R^3.", span)
        if subject.op == "name" and (match["power"].strip() or match.re is _REALS):
            self.sizes[subject.name] = self._dimensions(match.span("power"))
        elif match["power"].strip():
            self._dimensions(match.span("power"))
        if bounds:
            yield reduce(lambda a, b: spanning("and", a, b, span=span), bounds)

    def _ends(self, span: Span) -> tuple[Span, Span] | None:
        passage = passage_of(re.sub(r"∞|\\infty", lambda match: "1" * len(match[0]), self.script.text), span=span)
        commas = [
            passage.tokens[at].span for at in passage.outermost(0, len(passage.tokens)) if passage.kind(at) == ","
        ]
        return ((span[0], commas[0][0]), (commas[0][1], span[1])) if len(commas) == 1 else None

    def _dimensions(self, span: Span) -> tuple[Node, ...]:
        typed = unicodedata.normalize("NFKC", self.script.typed(span))
        match = re.fullmatch(
            r"(?:\^|\*\*)?\s*[{(]?\s*(\d+|[A-Za-z])\s*(?:(?:×|x|\*|\\times)\s*(\d+|[A-Za-z])\s*)?[})]?", typed
        )
        if typed and not match:
            raise FormulaError("Write a size as R^3 or R^n, or for a matrix R^(2×3).", span)
        parts = filter(None, match.groups() if match else ())
        return tuple(
            Node("name", name=part, span=span) if part.isalpha() else Node("number", value=float(part), span=span)
            for part in parts
        )

    def _parse(self, span: Span) -> Node:
        return parse(self._passage(span))

    def _comparison(self, span: Span) -> Node:
        """Here = compares, and x(i) is a component even outside a sum."""
        passage = self._passage(span)
        for at in passage.outermost(0, len(passage.tokens)):
            if passage.kind(at) == "=":
                passage.tokens[at] = passage.tokens[at]._replace(kind="==")
        passage.counters.update("ij")
        return parse(passage, is_condition=True)
