"""All the equations of one step, in order: the schedule, ascent's sign, clipping and decay, then the rule."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from gdviz.formula.parser import builtin
from gdviz.formula.tree import Node, call, named, names, substitute
from gdviz.optim.rules import GOAL, Equation, Rule
from gdviz.optim.schedules import SCHEDULED_RATE
from gdviz.problems.problem import Demand

_LENGTH = "#length of "


class Treatment(NamedTuple):
    """What is done to each gradient before the rule sees it."""

    maximize: bool = False
    clip: bool = False
    weight_decay: bool = False


@dataclass(frozen=True, eq=False)
class Recipe:
    equations: tuple[Equation, ...]
    parameters: tuple[str, ...]
    state: Mapping[str, Node]
    gradient: str
    """The name of the input: `g`, or `d` under a direction method."""
    rate: str
    given: tuple[str, ...] = ()
    """Which of the value f, the index i and the count n it reads."""

    @cached_property
    def demand(self) -> Demand:
        return Demand(sum(each.computed.op == "grad" for each in self.equations), self.given.count("f"))

    @property
    def is_normalized(self) -> bool:
        """The rule itself takes a norm, and so may keep its pace at the bottom."""
        return any(each.computed.op == "norm" and not each.target.startswith(_LENGTH) for each in self.equations)

    @property
    def is_selective(self) -> bool:
        """It may move only some coordinates at a time, so that one short step proves nothing."""
        return "i" in self.given

    @property
    def calls(self) -> int:
        """The values and gradients that a step asks for, with the gradient at its end."""
        return 1 + sum(self.demand)


NO_RECIPE = Recipe((), ("lr",), {}, "g", "lr")


@lru_cache(maxsize=128)
def recipe_of(rule: Rule, schedule: Rule | None, treatment: Treatment) -> Recipe:
    # A direction method has been given the treated gradient already.
    equations = [] if rule.direction else list(_treated("g", named("x"), named("x"), treatment))
    parameters = [setting.name for setting in (*rule.settings, *(schedule.settings if schedule else ()))]
    parameters += [name for name in Treatment._fields[1:] if getattr(treatment, name)]
    if treatment.maximize and "f" in rule.given:
        equations += [_negated(name) for name in ("f", GOAL.name) if name in (*rule.given, *parameters)]
    for equation in rule.equations:
        equations.append(equation)
        if equation.computed.op == "grad":
            equations += _treated(equation.target, equation.typed.args[0], equation.computed.args[0], treatment)
    if schedule:
        scheduled = {"lr": named(SCHEDULED_RATE)}
        equations = [*schedule.equations] + [
            Equation(
                SCHEDULED_RATE if target == "lr" else target,
                substitute(typed, scheduled),
                substitute(computed, scheduled),
            )
            for target, typed, computed in equations
        ]
    gradient, rate = "d" if rule.direction else "g", SCHEDULED_RATE if schedule else "lr"
    return Recipe(tuple(equations), tuple(dict.fromkeys(parameters)), rule.state, gradient, rate, rule.given)


def _negated(name: str) -> Equation:
    return Equation(name, call("neg", named(name)), call("neg", named(name)))


def _treated(name: str, typed_point: Node, point: Node, treatment: Treatment) -> Iterator[Equation]:
    """`name` is the gradient at the point."""
    g, length = named(name), named(_LENGTH + name)
    if treatment.maximize:
        yield _negated(name)
    if treatment.clip:
        yield Equation(length.name, call("norm", g), call("norm", g))
        clipped = substitute(builtin("u*(c/max(v, c))", "u v c"), {"u": g, "v": length, "c": named("clip")})
        yield Equation(name, clipped, clipped)
    if treatment.weight_decay:
        yield Equation(name, *(call("+", g, call("*", named("weight_decay"), x)) for x in (typed_point, point)))


def depends_on(name: str, *trees: Node) -> bool:
    return name in names(call("all", *trees))
