"""An update rule is a text of equations. This reads one."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from gdviz.errors import InputError, suggestion
from gdviz.formula.lexer import tokenize
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse_expression
from gdviz.formula.reading import check_length
from gdviz.formula.tree import ZERO, FormulaError, Node, Span, names, nodes
from gdviz.notation import read_number
from gdviz.optim.directions import Direction
from gdviz.optim.optimizer import RATE, Optimizer
from gdviz.problems.problem import HasHessian
from gdviz.problems.settings import Setting

_RESERVED = ("schedule", "search", "noise", "batch", "estimator", "sampler", "lr_t")
# A rule may use these without declaring them.
_CUSTOMARY = {
    "lr": RATE,
    "eps": Setting("eps", 1e-8, low=0, is_minor=True),
    **{
        name: Setting(name, default, low=0, high=1, brackets="[)")
        for name, default in {"beta": 0.9, "beta1": 0.9, "beta2": 0.999, "rho": 0.9}.items()
    },
}
# These must be declared, but custom says what the rule language has no words for.
_DECLARED = {"psi": Setting(is_minor=True), "gamma": Setting(scale="decay"), "period": Setting(scale="steps")}
_SYNONYMS = {"theta": "x", "eta": "lr", "epsilon": "eps", "grad": "g"}
_GRADIENT_CALL = re.compile(r"\b(?:g|grad)\(")
_LINE = re.compile(
    r"\s*(?P<init>init\s+)?(?P<target>[^=←<]*?)\s*(?P<sign>←|<-|:=|[-+*/]?=)(?P<value>.*?)"
    r"(?:\sin\s*(?P<open>[\[(])(?P<low>[^,]*),(?P<high>[^,]*)(?P<close>[\])]))?\s*;?\s*"
)


class Equation(NamedTuple):
    target: str
    typed: Node
    computed: Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Optimizer):
    state: Mapping[str, Node]
    """What carries over between steps, with its first value: a number or a tree over x."""
    equations: tuple[Equation, ...]
    direction_name: str = ""
    direction: Direction | None = None
    """The method that supplies `d`, if the rule is not elementwise."""
    search: str = "none"
    """The line search that it has unless told otherwise."""

    @cached_property
    def uses_rate(self) -> bool:
        return any("lr" in names(equation.typed) for equation in self.equations)

    @property
    def sets_own_rate(self) -> bool:
        """A rate that the user wrote into a rule is meant, where a built-in one is only PyTorch's default."""
        return not self.is_built_in and self.settings[0] is not RATE


class _Line(NamedTuple):
    target: str
    span: Span
    match: re.Match[str]
    comment: str


def built_in_rule(text: str, name: str) -> Rule:
    """Its first line is `# Title: what it is.`"""
    title, _, about = (rule := read_rule(text, name)).about.partition(": ")
    return replace(rule, title=title, about=about[0].upper() + about[1:], is_built_in=True)


def direction_rule(direction: Direction, about: str, search: str = "none", rank: int = 0) -> Rule:
    """A step of the rate's length along a direction, named after its function."""
    rule = built_in_rule(f"# {about}\ndirection {direction.__name__}\nlr = 1\n\nx = x + lr*d\n", direction.__name__)
    return replace(rule, direction=direction, search=search, needs=HasHessian, rank=rank)


@lru_cache(maxsize=64)
def read_rule(text: str, name: str, result: str = "x") -> Rule:
    """`result` is what the equations must set."""
    try:
        check_length(text)
        return _Reader(text, result).rule(name)
    except FormulaError as error:
        before = text[: error.span[0]].split("\n")
        raise error.at(f"Line {len(before)}, position {len(before[-1]) + 1}") from None


def right_sides(text: str, result: str = "x") -> tuple[set[str], list[Span]]:
    """The names that a rule declares or is given, and where its expressions are."""
    reader = _Reader(text, result)
    return reader.known, [line.match.span("value") for line in reader.lines]


class _Reader:
    def __init__(self, text: str, result: str) -> None:
        self.text = text
        self.result = result
        self.direction = ""
        self.lines = list(self._lines())
        self.targets = [line.target for line in self.lines]
        self.inputs = {"x", "t", "d" if self.direction else "g"}
        self.known = {*self.targets, *self.inputs, *_CUSTOMARY, *_SYNONYMS}
        self.settings = {"lr": RATE}
        self.state: dict[str, Node] = {}
        self.equations: list[Equation] = []

    def _lines(self) -> Iterator[_Line]:
        for line in re.finditer(r"(?m)^([^#\n]*)#?(.*)$", self.text):
            if words := re.fullmatch(r"\s*direction\s+(\w+)\s*", line[1]):
                self.direction = words[1]
            elif line[1].strip():
                match = _LINE.fullmatch(self.text, *line.span(1))
                if match is None:
                    raise FormulaError("Each line is an equation, such as x = x - lr*g.", line.span(1))
                yield _Line(self._target(match), match.span("target"), match, line[2].strip())

    def _target(self, match: re.Match[str]) -> str:
        tokens = tokenize(self.text, strict=True, span=match.span("target"))
        spelled = match["target"] if re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z]\w*)+", match["target"]) else ""
        if not spelled and (len(tokens) != 2 or tokens[0].kind not in ("name", "constant")):
            raise FormulaError("The left side must be one name, and not a function's.", match.span("target"))
        target = spelled or tokens[0].text
        if target == "t" or (target in _RESERVED and target != self.result):
            raise FormulaError(f"The name {target} is taken. Choose another.", match.span("target"))
        return _SYNONYMS.get(target, target)

    def rule(self, name: str) -> Rule:
        for line in self.lines:
            self._read(line)
        if self.result not in (equation.target for equation in self.equations):
            raise FormulaError("No equation sets x. End with one such as x = x - lr*g.", (0, len(self.text)))
        about = re.match(r"\s*#(.*)", self.text)
        return Rule(
            name=name,
            title=name,
            about=about[1].strip() if about else "",
            text=self.text,
            settings=tuple(self.settings.values()),
            state=self.state,
            equations=tuple(self.equations),
            direction_name=self.direction,
            is_built_in=False,
        )

    def _read(self, line: _Line) -> None:
        typed = self._expression(line)
        computed = lower(typed)
        is_first = line.target not in {*self.inputs, *self.state, *(each.target for each in self.equations)}
        if line.match["init"] or (computed.op == "number" and is_first and self._changes_later(line)):
            if set(names(computed)) - {"x"} or not is_first:
                raise FormulaError("A first value comes before its use, and is a number or a formula in x.", line.span)
            self.state[line.target] = computed
        elif computed.op == "number" and is_first and line.target != self.result:
            self.settings[line.target] = self._setting(line, computed.value)
        elif line.match["open"]:
            raise FormulaError("Only a parameter, set once to a number, has an interval.", line.span)
        else:
            for node in nodes(typed):
                if node.op == "name":
                    self._resolve(node)
            self.equations.append(Equation(line.target, typed, computed))

    def _changes_later(self, line: _Line) -> bool:
        return line.target != "lr" and self.targets.count(line.target) > 1

    def _expression(self, line: _Line) -> Node:
        if called := _GRADIENT_CALL.search(self.text, *line.match.span("value")):
            reason = "g is the gradient at x, and cannot be taken elsewhere. For a product, write * before the bracket."
            raise FormulaError(reason, called.span())
        from_text = parse_expression(self.text, self.known, True, line.match.span("value"))
        renamed = {
            node: replace(node, name=_SYNONYMS[node.name]) for node in nodes(from_text) if node.name in _SYNONYMS
        }
        for node in nodes(from_text):
            renamed.setdefault(node, node.with_args(renamed[arg] for arg in node.args))
        if (operator := line.match["sign"][0]) in "+-*/":
            return Node(operator, (Node("name", name=line.target, span=line.span), renamed[from_text]), span=line.span)
        return renamed[from_text]

    def _resolve(self, node: Node) -> None:
        if node.name in {*self.inputs, *self.settings, *self.state, *(each.target for each in self.equations)}:
            return
        later = next((line for line in self.lines if line.target == node.name), None)
        if later is None and node.name in _CUSTOMARY:
            self.settings[node.name] = _CUSTOMARY[node.name]
        elif later is None:
            hint = suggestion(node.name, self.known) or f" Declare it on a line above, such as {node.name} = 0.5."
            raise FormulaError(f"Unknown name '{node.name}'.{hint}", node.span)
        elif self._changes_later(later) or lower(self._expression(later)).op != "number":
            self.state[node.name] = ZERO
        else:
            self._read(later)

    def _setting(self, line: _Line, default: float) -> Setting:
        setting = replace((_CUSTOMARY | _DECLARED).get(line.target, Setting()), name=line.target, default=default)
        try:
            if line.match["open"] and line.target != "lr":
                low, high = (_bound(line.match[end]) for end in ("low", "high"))
                setting = replace(setting, low=low, high=high, brackets=line.match["open"] + line.match["close"])
            setting.check(default)
        except InputError as error:
            raise FormulaError(str(error), line.match.span()) from None
        return replace(setting, about=line.comment or setting.about)


def _bound(text: str) -> float:
    word = text.strip().replace("∞", "inf")
    return float(word) if word in ("inf", "-inf") else read_number(text, "The end of an interval")
