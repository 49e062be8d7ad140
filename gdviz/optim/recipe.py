"""All the equations of one step, in order: ascent's sign, the schedule, then the rule."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from gdviz.formula.compiling import Function
from gdviz.formula.tree import Node, call, named, names, substitute
from gdviz.optim.rules import Equation, Rule
from gdviz.optim.schedules import SCHEDULED_RATE


class Unrolled(NamedTuple):
    """One step as trees, over `t`, the parameters, and these names for each leaf's numbers."""

    x: list[str]
    g: list[str]
    slots: list[str]
    first_slots: list[Node]
    next_x: list[Node]
    next_slots: list[Node]
    """The last slot is the rate that the step used."""
    workings: list[list[Node]]
    """For each leaf, the value of each equation."""


@dataclass(frozen=True, eq=False)
class Recipe:
    equations: tuple[Equation, ...]
    parameters: tuple[str, ...]
    state: Mapping[str, Node]
    gradient: str
    """The name of the input: `g`, or `d` under a direction method."""
    rate: str


NO_RECIPE = Recipe((), ("lr",), {}, "g", "lr")


@lru_cache(maxsize=128)
def recipe_of(rule: Rule, schedule: Rule | None, maximize: bool) -> Recipe:
    equations, settings = list(rule.equations), rule.settings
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
        settings += schedule.settings
    if maximize and not rule.direction:
        equations.insert(0, Equation("g", call("neg", named("g")), call("neg", named("g"))))
    parameters = tuple(dict.fromkeys(setting.name for setting in settings))
    gradient = "d" if rule.direction else "g"
    return Recipe(tuple(equations), parameters, rule.state, gradient, SCHEDULED_RATE if schedule else "lr")


@lru_cache(maxsize=128)
def unroll(recipe: Recipe, leaves: int) -> Unrolled:
    step = Unrolled([], [], [], [], [], [], [])
    # t arrives as an integer, and integer powers would wrap around.
    shared = {"t": call("*", named("t"), Node("number", value=1.0))}
    rate = named("lr")
    for leaf in range(leaves):
        scope = shared | {name: named(f"{name} {leaf}") for name in ("x", recipe.gradient, *recipe.state)}
        step.x.append(scope["x"].name)
        step.g.append(scope[recipe.gradient].name)
        step.slots.extend(scope[name].name for name in recipe.state)
        step.first_slots.extend(substitute(first, scope) for first in recipe.state.values())
        step.workings.append([])
        for target, _, computed in recipe.equations:
            scope[target] = substitute(computed, scope)
            step.workings[-1].append(scope[target])
        step.next_x.append(scope["x"])
        step.next_slots.extend(scope[name] for name in recipe.state)
        if recipe.rate in scope and set(names(scope[recipe.rate])) <= {"t", *recipe.parameters}:
            rate = scope[recipe.rate]
    step.slots.append("rate used")
    step.first_slots.append(Node("constant", name="undefined"))
    step.next_slots.append(rate)
    return step


class Compiled(NamedTuple):
    first_slots: Function
    """x to slots."""
    update: Function
    """(t, x, g, slots) to (x, slots)."""
    workings: Function
    """(t, x, g, slots) to each leaf's value of each equation."""


@lru_cache(maxsize=128)
def compiled(recipe: Recipe, leaves: int) -> Compiled:
    """The recipe's parameters are constants of each function, so a slider never recompiles."""
    step = unroll(recipe, leaves)
    arguments = ["t", step.x, step.g, step.slots]
    return Compiled(
        Function([step.x], step.first_slots),
        Function(arguments, (step.next_x, step.next_slots), recipe.parameters),
        Function(arguments, step.workings, recipe.parameters),
    )
