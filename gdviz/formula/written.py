"""A text as it was written: its function, its definitions, the sizes that it states and its constraints."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from gdviz.formula.cursor import NOT_A_FUNCTION
from gdviz.formula.decoration import NUMPY_PREFIX
from gdviz.formula.lexer import passage_of, tokenize
from gdviz.formula.parser import parse
from gdviz.formula.statements import EQUALS, INEQUALITY, MEMBERSHIP, NAME, Script, Statement
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import ZERO, FormulaError, Node, Span, call, names, nodes, spanning
from gdviz.notation import name_parts

_MATLAB = re.compile(r"\.[*/^](?!\*)|(?:^|[=;\n])\s*@\(|[\w)\]]'(?![,)])|\bend\b(?!\{)")
_REALS = re.compile(
    r"\s*[R\u211d]\s*(?P<plus>_\s*\{?\+\}?|\u208a)?(?P<power>.*?)(?P<after>_\s*\{?\+\}?|\u208a)?\s*", re.DOTALL
)
_INTERVAL = re.compile(r"\s*[\[(](?P<ends>\0*)[\])](?P<power>.*)", re.DOTALL)
_INFINITE = re.compile(r"(?i)[-+−]?\s*(inf|∞|\\infty)")
_NO_OBJECTIVE = "There is no function to minimise here. Add one, such as f(x, y) = x^2 + y^2."


class Definition(NamedTuple):
    parameters: tuple[str, ...]
    tree: Node
    span: Span
    """Of its name."""


@dataclass(eq=False)
class Written:
    text: str
    objective: Node = ZERO
    name: str = ""
    declared: tuple[str, ...] = ()
    """The variables that a header names."""
    equals: Span = (0, 0)
    definitions: dict[str, Definition] = field(default_factory=dict)
    sizes: dict[str, tuple[Node, ...]] = field(default_factory=dict)
    """From x ∈ R^3. A number has none."""
    constraints: list[Node] = field(default_factory=list)
    """Comparisons, perhaps chained by `and`, perhaps within an `each`."""
    passages: list[Passage] = field(default_factory=list)

    @property
    def trees(self) -> list[Node]:
        return [self.objective, *self.constraints, *(each.tree for each in self.definitions.values())]

    @property
    def is_numpy(self) -> bool:
        return bool(
            NUMPY_PREFIX.search(self.text) or re.search(r"\bsp\.sinc|\blambda \w+.*:|\bdef |\brange\(", self.text)
        )

    @property
    def is_matlab(self) -> bool:
        return not self.is_numpy and bool(_MATLAB.search(self.text))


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


def stem_of(name: str) -> str:
    return name_parts(name)[0] if name_parts(name)[1] else name


def read_written(text: str, known: Collection[str] = ()) -> Written:
    return _Reader(text, known).read()


class _Equation(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    left: Span
    equals: Span
    right: Span
    section: str


class _Reader:
    def __init__(self, text: str, known: Collection[str]) -> None:
        self.script = Script(text)
        self.written = Written(text)
        self.known = {*known}
        self.parameters: set[str] = set()
        self.equations: dict[str, _Equation] = {}

    def read(self) -> Written:
        script, written = self.script, self.written
        others = [each for each in script.statements if not self._took_equation(each)]
        self.parameters = {*self.known, *(name for each in self.equations.values() for name in each.parameters)}
        self.known |= {*self.equations, *written.declared, *self.parameters}
        bare = [each for each in others if each.section == "main" and not script.has_relation(each.span)]
        bare = [each for each in bare if each is bare[0] or not self._is_name(each.span)]
        if len(bare) > 1:
            raise FormulaError(
                "This is a second formula. Join the two with an operator, or give one a name.", bare[1].span
            )
        if not bare and not self.equations:
            self._parse(script.statements[0].span)
            raise FormulaError(_NO_OBJECTIVE, script.statements[0].span)
        for name, equation in self.equations.items():
            written.definitions[name] = Definition(equation.parameters, self._parse(equation.right, own=name), equation.left)
        if bare:
            written.objective = self._parse(bare[0].span)
        self._read_conditions([each for each in others if each not in bare])
        self._choose_objective(bool(bare))
        return written

    def _parse(self, span: Span, is_condition: bool = False, own: str = "") -> Node:
        """`own` is being defined. Left unknown, the f of f(x) = ref·x does not split that word."""
        calls = [name for name, each in self.equations.items() if each.parameters and name != own]
        known = self.known if own in self.parameters else self.known - {own}
        passage = passage_of(self.script.text, known, span=span, calls=calls)
        if is_condition:
            for at in passage.outermost(0, len(passage.tokens)):
                if passage.kind(at) == "=":
                    passage.tokens[at] = passage.tokens[at]._replace(kind="==")
            passage.counters.update("ij")
        self.written.passages.append(passage)
        return parse(passage, is_condition)

    def _is_name(self, span: Span) -> bool:
        return bool(re.fullmatch(NAME, self.script.typed(span)))

    def _took_equation(self, statement: Statement) -> bool:
        script, (start, end) = self.script, statement.span
        if statement.section == "goal":
            return self._took_goal(statement.span)
        if anonymous := re.compile(r"\s*(@)\([\w\s,]+\)").match(script.text, start, end):
            header = read_header(script.text.replace("@", "f"), anonymous.span())
            left, equals = anonymous.span(), (anonymous.end(), anonymous.end())
        elif (sign := script.find(EQUALS, statement.span)) and statement.section != "each":
            left, equals = (start, sign.start()), sign.span()
            header = read_header(script.text, left)
        else:
            return False
        value = script.typed((equals[1], end))
        is_range = script.find(re.compile(r"\.\.|…|dots"), statement.span) and statement.section == "subject"
        if not header or is_range or (statement.section == "subject" and not self._defines(*header, value)):
            return False
        if header[0] in self.equations:
            raise FormulaError(f"{header[0]} is defined twice.", left)
        self.equations[header[0]] = _Equation(*header, left, equals, (equals[1], end), statement.section)
        return True

    def _took_goal(self, span: Span) -> bool:
        """The variables below a min. Anything more there is a size or a constraint as well."""
        listed = re.compile(rf"\s*{NAME}(\s*,\s*{NAME})*").match(self.script.text, *span)
        if listed:
            tokens = tokenize(self.script.text, strict=True, span=listed.span())
            self.written.declared = tuple(dict.fromkeys(token.text for token in tokens if token.kind == "name"))
        return not self.script.has_relation(span)

    def _defines(self, name: str, parameters: tuple[str, ...], value: str) -> bool:
        """Among constraints, A = [1 2] and r = 2 are definitions, and y = 1, xy = 1 and Ax = b are not."""
        if parameters or (re.fullmatch(r"[A-Za-z]?[xyzw]{1,3}", name) and len(name) > 1):
            return False
        headed = [each.parameters for each in self.equations.values() if each.parameters]
        is_array = bool(re.match(r"\[|\([^()]*,|\\begin|(array|diag|eye|ones)\(", value))
        if declared := self.written.declared or (headed[-1] if headed else ()):
            return stem_of(name) not in declared and name not in declared and not self._mentions(value, declared)
        if is_array:
            return name != "x"
        main = " ".join(self.script.typed(each.span) for each in self.script.statements if each.section == "main")
        variables = "xyz" if self._mentions(main, "xyz") else re.findall(r"[^\W\d_]+", main)
        return stem_of(name) not in variables and not self._mentions(value, variables)

    def _mentions(self, text: str, stems: Collection[str]) -> bool:
        return any(token.kind == "name" and stem_of(token.text) in stems for token in tokenize(text.replace(";", " ")))

    def _read_conditions(self, statements: list[Statement]) -> None:
        script, written = self.script, self.written
        sharing: list[Span] = []
        newest = 0
        for statement in statements:
            span = statement.span
            if statement.section == "each" or re.match(r"[ijk]\s*=.*(\.\.|…|dots)", script.typed(span)):
                written.constraints[newest:] = [self._for_each(each, span) for each in written.constraints[newest:]]
            elif self._is_name(span):
                # In x, y ≥ 0 the names share what follows.
                sharing.append(span)
            else:
                newest = len(written.constraints)
                written.constraints += self._conditions(statement, [self._parse(each) for each in sharing])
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
            sign = script.find(EQUALS, statement.span)
            reason = f"{NOT_A_FUNCTION} For a constraint, write s.t. before it."
            raise (
                FormulaError(reason, sign.span())
                if sign
                else FormulaError("Write a definition here, such as a = 2.", statement.span)
            )
        tree = self._parse(self._without_label(statement.span), is_condition=True)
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
        if newest and len(self.written.constraints) > newest:
            first, second = self.written.constraints[newest - 1 : newest + 1]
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
            self.written.sizes[subject.name] = self._dimensions(match.span("power"))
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

    def _choose_objective(self, is_bare: bool) -> None:
        """Of equations alone, it is the one that no other needs."""
        written, definitions = self.written, self.written.definitions
        sizes = [size for each in written.sizes.values() for size in each]
        uses = {name: _used(each.tree) - {name} for name, each in definitions.items()}
        used = set().union(_used(call("all", written.objective, *written.constraints, *sizes)), *uses.values())
        spare = [name for name in definitions if name not in used and name.lower() not in used]
        functions = [
            name for name in spare if definitions[name].parameters or set(names(definitions[name].tree)) & {*"xyz"}
        ]
        if not is_bare:
            choices = functions or [name for name in spare if uses[name]] or spare or list(definitions)
            main = [name for name in choices if self.equations[name].section == "main"]
            if not main:
                raise FormulaError(_NO_OBJECTIVE, (0, len(written.text)))
            written.name = main[-1]
            parameters, written.objective, _ = definitions.pop(written.name)
            written.declared, written.equals = parameters or written.declared, self.equations[written.name].equals
            if any(node.op == "apply" and node.name == written.name for node in nodes(*written.trees)):
                reason = (
                    f"{written.name} cannot be used inside its own formula. For a product, write * before the bracket."
                )
                raise FormulaError(reason, written.equals)
        for name in spare:
            if name in definitions and (name in functions or re.fullmatch(r"[A-Za-z][xyz]{1,3}", name)):
                reason = f"{name} is defined but never used. For a constraint, write s.t. before it."
                raise FormulaError(reason, definitions[name].span)


def _used(tree: Node) -> set[str]:
    found = {node.name for node in nodes(tree) if node.op in ("name", "apply")}
    return found | {stem_of(name) for name in found}
