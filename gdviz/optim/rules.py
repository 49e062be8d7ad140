"""An update rule is a text of equations. This reads one."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from gdviz.errors import InputError, suggestion
from gdviz.formula.lexer import tokenize
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse_expression
from gdviz.formula.printing import show
from gdviz.formula.reading import check_length
from gdviz.formula.tree import ONE, ZERO, FormulaError, Node, Span, call, fold, names, nodes
from gdviz.notation import counted, read_number
from gdviz.optim.directions import Direction
from gdviz.optim.optimizer import CLIP, RATE, WEIGHT_DECAY, Family, Optimizer
from gdviz.problems.problem import HasHessian
from gdviz.problems.settings import Setting

_RESERVED = ("schedule", "search", "noise", "batch", "estimator", "sampler", "lr_t")
REDUCTIONS = ("norm", "dot", "sum")
"""Each gives one number from all the coordinates."""
_ARITIES = {"dot": 2, "sum": 1, "grad": 1}
GOAL = Setting("f_star", 0.0, "The best value of f", scale="none")
# The value, the coordinate's index and their count, unless the rule has such a name of its own.
_GIVEN = ("f", "i", "n")
# A rule may use these without declaring them.
_CUSTOMARY = {
    "lr": RATE,
    GOAL.name: GOAL,
    "eps": Setting("eps", 1e-8, low=0, is_minor=True),
    **{
        name: Setting(name, default, low=0, high=1, brackets="[)")
        for name, default in {"beta": 0.9, "beta1": 0.9, "beta2": 0.999, "rho": 0.9}.items()
    },
}
# These must be declared, but custom says what the rule language has no words for.
_DECLARED = {"psi": Setting(is_minor=True), "gamma": Setting(scale="decay"), "period": Setting(scale="steps")}
_SYNONYMS = {"theta": "x", "eta": "lr", "epsilon": "eps", "grad": "g"}
_CALLED = {
    "g": "g is the gradient at x. For the gradient elsewhere, write grad(…)",
    "f": "f is the value at x, and cannot be taken elsewhere. Write f alone",
}
_CALL = re.compile(r"(?<![A-Za-z_\\])([fg])\(")
_SPACED_CALL = re.compile(r"(?<![A-Za-z_])grad\s+\(")
_FIRST_VALUE = "A first value comes before its use, and is a number or a formula in x, one coordinate at a time."
_LINE = re.compile(
    r"\s*(?P<init>init\s+)?(?P<target>[^=←<]*?)\s*(?P<sign>←|<-|:=|[-+*/]?=)(?P<value>.*?)"
    r"(?:\sin\s*(?P<open>[\[(])(?P<low>[^,]*),(?P<high>[^,]*)(?P<close>[\])]))?\s*;?\s*"
)


class Equation(NamedTuple):
    """A reduction or a grad(…) is an equation of its own, whose target starts with #."""

    target: str
    typed: Node
    computed: Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Optimizer):
    state: Mapping[str, Node]
    """What carries over between steps, with its first value: a number or a tree over x."""
    equations: tuple[Equation, ...]
    given: tuple[str, ...] = ()
    """Which of f, i and n it reads."""
    direction_name: str = ""
    direction: Direction | None = None
    """The method that supplies `d`, if the rule is not elementwise."""
    search: str = "none"
    """The line search that it has unless told otherwise."""

    @cached_property
    def uses_rate(self) -> bool:
        return any("lr" in names(equation.typed) for equation in self.equations)

    @property
    def has_goal(self) -> bool:
        """It sizes its steps by how far f is from its best value."""
        return "f" in self.given and any(each.name == GOAL.name for each in self.settings)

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
    return replace(rule, direction=direction, search=search, needs=HasHessian, family=Family.CURVATURE, rank=rank)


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
        self.given: set[str] = set()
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
            treatments=tuple(each for each in (CLIP, WEIGHT_DECAY) if each.name not in self.targets),
            text=self.text,
            settings=tuple(self.settings.values()),
            state=self.state,
            equations=tuple(self.equations),
            given=tuple(sorted(self.given)),
            direction_name=self.direction,
            is_built_in=False,
        )

    def _read(self, line: _Line) -> None:
        typed, calls = self._without_calls(self._expression(line))
        computed = lower(typed)
        is_first = line.target not in {*self.inputs, *self.state, *(each.target for each in self.equations)}
        if line.match["init"] or (computed.op == "number" and is_first and self._changes_later(line)):
            if set(names(computed)) - {"x"} or not is_first:
                raise FormulaError(_FIRST_VALUE, line.span)
            self.state[line.target] = computed
        elif computed.op == "number" and is_first and line.target != self.result:
            self.settings[line.target] = self._setting(line, computed.value)
        elif line.match["open"]:
            raise FormulaError("Only a parameter, set once to a number, has an interval.", line.span)
        else:
            for equation in (*calls, Equation(line.target, typed, computed)):
                for node in nodes(equation.typed):
                    if node.op == "name":
                        self._resolve(node)
                self.equations.append(equation)

    def _without_calls(self, tree: Node) -> tuple[Node, list[Equation]]:
        """Names each reduction and grad(…), innermost first. One that is typed twice is computed once."""
        calls: dict[str, Equation] = {}

        def visit(node: Node, args: list[Node]) -> Node:
            node = node.with_args(args)
            if node.op not in (*REDUCTIONS, "grad"):
                return node
            equation = Equation(f"#call {len(self.equations) + len(calls)}", node, node.with_args(map(lower, args)))
            return Node("name", name=calls.setdefault(show(node), equation).target, span=node.span)

        return fold(tree, visit), list(calls.values())

    def _changes_later(self, line: _Line) -> bool:
        return line.target != "lr" and self.targets.count(line.target) > 1

    def _expression(self, line: _Line) -> Node:
        for called in _CALL.finditer(self.text, *line.match.span("value")):
            if called[1] == "g" or "f" not in self.targets:
                raise FormulaError(f"{_CALLED[called[1]]}. For a product, write * before the bracket.", called.span())
        span = line.match.span("value")
        if spaced := _SPACED_CALL.search(self.text, *span):
            reason = (
                "For the gradient elsewhere, write grad(…) with no space. For a product, write * before the bracket."
            )
            raise FormulaError(reason, spaced.span())
        tree = fold(parse_expression(self.text, self.known, True, span, keep=REDUCTIONS, calls=["grad"]), _in_own_words)
        if (operator := line.match["sign"][0]) in "+-*/":
            return Node(operator, (Node("name", name=line.target, span=line.span), tree), span=line.span)
        return tree

    def _resolve(self, node: Node) -> None:
        if node.name in {*self.inputs, *self.settings, *self.state, *(each.target for each in self.equations)}:
            return
        later = next((line for line in self.lines if line.target == node.name), None)
        if later is None and node.name in _GIVEN:
            self.given.add(node.name)
        elif later is None and node.name in _CUSTOMARY:
            self.settings[node.name] = _CUSTOMARY[node.name]
        elif later is None:
            hint = suggestion(node.name, self.known) or f" Declare it on a line above, such as {node.name} = 0.5."
            raise FormulaError(f"Unknown name '{node.name}'.{hint}", node.span)
        elif self._changes_later(later) or lower(self._without_calls(self._expression(later))[0]).op != "number":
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


def _in_own_words(node: Node, args: list[Node]) -> Node:
    """With one name for each thing, and only the Euclidean norm."""
    if node.op == "name":
        return replace(node, name=_SYNONYMS.get(node.name, node.name))
    if node.op == "norm" and len(args) == 2 and not args[1].equals(2):
        if not (args[1].op == "number" and 1 <= args[1].value < math.inf):
            raise FormulaError("In a rule, the order of a norm is a finite number, at least 1.", node.span)
        size = call("abs", args[0])
        total = Node("sum", (size if args[1].equals(1) else call("^", size, args[1]),), span=node.span)
        return total if args[1].equals(1) else call("^", total, call("/", ONE, args[1]))
    if node.op == "norm":
        return Node("norm", (args[0],), span=node.span)
    op = "grad" if node.op == "apply" else node.op
    if op in _ARITIES and len(args) != _ARITIES[op]:
        raise FormulaError(f"{op} takes {counted(_ARITIES[op], 'argument')}, not {len(args)}.", node.span)
    return Node(op, tuple(args), span=node.span) if op == "grad" else node.with_args(args)


def _bound(text: str) -> float:
    word = text.strip().replace("∞", "inf")
    return float(word) if word in ("inf", "-inf") else read_number(text, "The end of an interval")
