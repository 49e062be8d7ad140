"""Cuts a text into its statements: the function, definitions, sizes and constraints."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gdviz.formula.ambiguities import ONLY_THE_FUNCTION
from gdviz.formula.decoration import undecorated
from gdviz.formula.lexer import tokenize
from gdviz.formula.tree import FormulaError, Span

EQUALS = re.compile(r":=|≔|\\coloneqq|(?<![<>=!])=(?!=)")
MEMBERSHIP = re.compile(r"∈|\\in(?![A-Za-z])|(?<=\s)in(?=\s*[\[(]|\s+[R\u211d](?![A-Za-z]))")
INEQUALITY = re.compile(
    r"[<>≤≥\u2a7d\u2a7e\u2aaf\u2ab0≠]|[=!]=|\\(?:[lg](?:eq?|eqslant|t)|preceq|succeq|neq?)(?![A-Za-z])"
)
NAME = r"\\?[^\W\d]\w*(?:\{\w+\})?"

_WIDE_SPACE = "\x1f"
"""Stands for LaTeX's \\quad, which may part two statements. It counts as a space."""
_BRACKET = re.compile(r"(?P<open>[(\[{⟨〈]|\\langle|\\begin(?=\{))|[)\]}⟩〉]|\\rangle|\\end(?=\{)")
_SEPARATOR = re.compile(
    r"(?P<subject>(?i:\bs\.\s?t\b\.?|\bsubject\s+to\b|\bsuch\s+that\b):?|(?<=[\s,;])st(?=\s+[^\s=*/^+]))"
    r"|(?P<where>\b(?:where|with)\b(?!\():?)|(?P<each>\bfor(?:\s+(?:all|each))?\b|∀|\\forall)"
    r"|;|\n|&+|\x1f|\\\\|\band\b|(?<!\.\.)(?<!…)(?<!dots),(?!\s*(?:\.\.|…|\\[lc]?dots))"
)
_COMMENT = re.compile(
    r"(?m)#.*|(?:^|(?<=;))[ \t]*%.*|^[ \t]*(?:import \w[\w.]*(?: as \w+)?|from [\w.]+ import [\w, *]+)[ \t]*$"
)
_LAMBDA = re.compile(
    rf"(?:\b(?P<name>\w+)\s*=\s*)?(?:\blambda\s+(?P<python>{NAME}(?:\s*,\s*{NAME})*)\s*:(?!=)"
    r"|(?:(?<==)|(?<![^\n;]))\s*@\((?P<matlab>[\w\s,]+)\))"
)
_GOAL = re.compile(
    r"\s*(?:\\underset\{(?P<under>(?:[^{}]|\{[^{}]*\})*)\}\s*\{\s*\\?min(?:imi[sz]e)?\s*\}"
    r"|(?:\\?arg\s*)?\\?(?i:min(?:imi[sz]e)?)(?:\s*_\s*(?:\{(?P<below>(?:[^{}]|\{[^{}]*\})*)\}|(?P<letter>\\[a-z]+|[^\W\d]))|:|(?=[\s\\])))"
)
_CLIMBING = re.compile(r"\s*(\\?(?i:max(?:imi[sz]e)?))(?:\s+(?![\s(\[_])|_\{?\\?[^ijk{\d])")


class Statement(NamedTuple):
    span: Span
    section: str
    """`main`, `where`, `subject` after "subject to", `each` after "for all", or `goal` below a min."""


class Script:
    """`text` is as long as what was typed, and `outline` is the same with whatever brackets enclose hidden."""

    def __init__(self, typed: str) -> None:
        text = _COMMENT.sub(_blank, typed).replace("\r", " ")
        text = re.sub(r"\\q?quad(?![A-Za-z])", lambda match: _WIDE_SPACE.ljust(len(match[0])), text)
        text = _without_layout(undecorated(text))
        text = re.sub(r"(?s)\bdef\s+(\w+\([\w\s,]*\))\s*:(.*?)\breturn\b", _as_header, text)
        self.text = _LAMBDA.sub(_as_header_of_lambda, text)
        self.outline = outline(self.text)
        if "\\\\" in typed or "\\begin" in typed:
            # Here & aligns, and elsewhere it means "and".
            letters = zip(self.text, self.outline, strict=True)
            self.text = "".join(" " if shown == "&" else letter for letter, shown in letters)
            self.outline = self.outline.replace("&", " ")
        self.statements = [part for statement in self._merged() for part in self._without_goal(statement)]

    def typed(self, span: Span) -> str:
        return self.text[slice(*span)].strip()

    def find(self, pattern: re.Pattern[str], span: Span) -> re.Match[str] | None:
        """Outside all brackets."""
        return pattern.search(self.outline, *span)

    def has_relation(self, span: Span) -> bool:
        return any(self.find(pattern, span) for pattern in (EQUALS, INEQUALITY, MEMBERSHIP))

    def is_name(self, span: Span) -> bool:
        return bool(re.fullmatch(NAME, self.typed(span)))

    def _pieces(self) -> Iterator[tuple[str, Statement]]:
        """Each with the separators before it."""
        start, section, before, is_counted = 0, "main", "", False
        for mark in [*_SEPARATOR.finditer(self.outline), None]:
            if mark and mark[0] in ("st", "with", "for") and not self._is_keyword(mark, section):
                continue
            end = mark.start() if mark else len(self.text)
            if self.text[start:end].strip():
                yield before, Statement((start, end), "each" if is_counted else section)
                before, is_counted = "", False
            elif not mark and section != "main" and re.search("[a-z]", before):
                raise FormulaError(
                    f"The formula ends after '{before.strip().strip(',;')}'.", (max(0, start - 2), start)
                )
            if mark:
                start, before = mark.end(), before + mark[0]
                is_counted |= mark.lastgroup == "each"
                section = mark.lastgroup if mark.lastgroup in ("subject", "where") else section

    def _is_keyword(self, mark: re.Match[str], section: str) -> bool:
        if mark[0] == "for":
            return section == "subject"
        return self.has_relation((mark.end(), len(self.text))) and not re.search(
            r"[-+*/^=]\s*\Z", self.text[: mark.start()]
        )

    def _merged(self) -> list[Statement]:
        statements: list[Statement] = []
        for before, piece in self._pieces():
            if statements and self._continues(statements[-1].span, before, piece.span):
                statements[-1] = statements[-1]._replace(span=(statements[-1].span[0], piece.span[1]))
            else:
                statements.append(piece)
        return statements or [Statement((0, len(self.text)), "main")]

    def _continues(self, earlier: Span, between: str, later: Span) -> bool:
        first, second = self.typed(earlier), self.typed(later)
        if between == "," and re.fullmatch(r"\d,\d", self.text[earlier[1] - 1 : later[0] + 1]):
            # A decimal comma, which the parser will name.
            return not (self.has_relation(earlier) and self.has_relation(later))
        if between == "," and re.match(r"\d+\s*,\s*(\.\.|…|\\[lc]?dots)", second):
            return True
        if not between.strip(_WIDE_SPACE):
            return not (self.has_relation(earlier) and self.has_relation(later))
        if between.strip():
            return False
        if re.search(r"([-+−*/^=@·]|\bmin(imi[sz]e)?)\Z", first) or re.match(r"[*/^=@·]", second):
            return True
        if self.has_relation(later):
            return False
        if not (sign := self.find(EQUALS, earlier)):
            return not self.has_relation(earlier) or second[0] in "+-−"
        name, value = self.typed((earlier[0], sign.start())), self.typed((sign.end(), earlier[1]))
        is_data = re.fullmatch(r"[^A-Za-z]*|\[.*\]'?|(array|diag)\(.*\)", value, re.DOTALL) and "(" not in name
        is_used = re.search(rf"(?<![A-Za-z]){re.escape(name.partition('(')[0])}(?![a-z])", second)
        return second[0] in "+-−" and not (is_data or is_used)

    def _without_goal(self, statement: Statement) -> Iterator[Statement]:
        """Leaves out a leading min, unless it is the function of that name."""
        start, end = statement.span
        if statement.section == "main" and (word := _CLIMBING.match(self.text, start, end)):
            raise FormulaError(f"{ONLY_THE_FUNCTION}.", word.span(1))
        goal = _GOAL.match(self.text, start, end) if statement.section == "main" else None
        if (
            statement.section == "main"
            and not goal
            and self.has_relation((end, len(self.text)))
            and "[" not in self.text
        ):
            goal = re.compile(r"\s*min(?=\()").match(self.text, start, end)
        below = goal.lastgroup if goal else None
        if not goal or (below and re.match(r"\s*[ijk]\b", goal[below])) or _is_a_call(self.text[goal.end() : end]):
            yield statement
            return
        if below:
            first, last = goal.span(below)
            self.outline = self.outline[:first] + outline(goal[below]) + self.outline[last:]
            yield Statement((first, last), "goal")
        yield Statement((goal.end(), end), "main")


def read_header(text: str, span: Span) -> tuple[str, tuple[str, ...]] | None:
    """The name and the parameters, if this is what stands left of a definition's equals sign."""
    try:
        tokens = tokenize(text, strict=True, span=span)
    except FormulaError:
        return None
    letters = {"name": "n", "constant": "n", "open": "(", "close": ")", ",": ",", "end": ""}
    if not re.fullmatch(r"n(\(n(,n)*\))?", "".join(letters.get(token.kind, "?") for token in tokens)):
        return None
    parameters: list[str] = []
    for token in tokens[2:-1:2]:
        if token.text in parameters:
            raise FormulaError(f"The header names {token.text} twice.", token.span)
        parameters.append(token.text)
    return tokens[0].text, tuple(parameters)


def _is_a_call(rest: str) -> bool:
    """Whether a bracket with a comma of its own comes first."""
    rest = rest.lstrip()
    inside = re.match(r"[(\[](\0*)", outline(rest))
    return bool(
        inside
        and "," in outline(rest[1 : inside.end()])
        and not re.match(r".\s*(\^\s*\{?\\?[Tt]|['ᵀ@·])", rest[inside.end() :])
    )


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _without_layout(text: str) -> str:
    """LaTeX lays a problem out in an array, and its constraints behind a brace."""
    for pattern in (
        r"(?s)\A(\s*\\begin\{array\}\{[lcr]+\})(?=[^&]*min).*(\\end\{array\})",
        r"(?s)(?:s\.t\.|subject to)[\s&:]*(\\begin\{cases\}).*?(\\end\{cases\})",
    ):
        if match := re.search(pattern, text):
            for start, end in (match.span(1), match.span(2)):
                text = text[:start] + " " * (end - start) + text[end:]
    return text


def _as_header(match: re.Match[str]) -> str:
    """Python's def: the header moves to where `return` was, behind the lines that it needs."""
    return f"{match[2]}{match[1]}=".rjust(len(match[0]))


def _as_header_of_lambda(match: re.Match[str]) -> str:
    header = f"{match['name'] or 'f'}({match['python'] or match['matlab']})="
    # MATLAB's @(x) is a character shorter than f(x)=, and there @ stands for the name and the sign.
    return header.rjust(len(match[0])) if len(header) <= len(match[0]) else match[0]


def outline(text: str) -> str:
    parts, depth, start = [], 0, 0
    for bracket in _BRACKET.finditer(text):
        depth = depth + 1 if bracket["open"] else depth - 1
        if depth == 1 and bracket["open"]:
            parts.append(text[start : bracket.end()])
            start = bracket.end()
        elif depth == 0:
            parts.append("\0" * (bracket.start() - start))
            start = bracket.start()
        depth = max(depth, 0)
    return "".join(parts) + ("\0" * (len(text) - start) if depth else text[start:])
