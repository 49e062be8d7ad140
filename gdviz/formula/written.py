"""A text as it was written: its function, its definitions, the sizes that it states and its constraints."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from gdviz.formula.conditions import Conditions
from gdviz.formula.decoration import NUMPY_PREFIX
from gdviz.formula.lexer import passage_of, tokenize
from gdviz.formula.parser import parse
from gdviz.formula.statements import EQUALS, NAME, Script, Statement, read_header
from gdviz.formula.tokens import Passage
from gdviz.formula.tree import ZERO, FormulaError, Node, Span, call, names, nodes
from gdviz.notation import name_parts

_MATLAB = re.compile(r"\.[*/^](?!\*)|(?:^|[=;\n])\s*@\(|[\w)\]]'(?![,)])|\bend\b(?!\{)")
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
        bare = [each for each in bare if each is bare[0] or not script.is_name(each.span)]
        if len(bare) > 1:
            raise FormulaError(
                "This is a second formula. Join the two with an operator, or give one a name.", bare[1].span
            )
        if not bare and not self.equations:
            parse(self._passage(script.statements[0].span))
            raise FormulaError(_NO_OBJECTIVE, script.statements[0].span)
        for name, equation in self.equations.items():
            written.definitions[name] = Definition(
                equation.parameters, parse(self._passage(equation.right, own=name)), equation.left
            )
        if bare:
            written.objective = parse(self._passage(bare[0].span))
        conditions = Conditions(script, self.known, self._passage)
        conditions.read([each for each in others if each not in bare])
        written.constraints, written.sizes = conditions.constraints, conditions.sizes
        self._choose_objective(bool(bare))
        return written

    def _passage(self, span: Span, own: str = "") -> Passage:
        """`own` is being defined. Left unknown, the f of f(x) = ref·x does not split that word."""
        calls = [name for name, each in self.equations.items() if each.parameters and name != own]
        known = self.known if own in self.parameters else self.known - {own}
        passage = passage_of(self.script.text, known, span=span, calls=calls)
        self.written.passages.append(passage)
        return passage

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
