"""A method is an optimizer with every setting checked and filled in. It is written `adam:lr=0.05,beta1=0.8`."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from gdviz.errors import InputError, suggestion
from gdviz.notation import rounded, symbol
from gdviz.optim.catalogue import find_optimizer
from gdviz.optim.directions import Direction
from gdviz.optim.optimizer import CLIP, WEIGHT_DECAY, Optimizer
from gdviz.optim.recipe import NO_RECIPE, Recipe, Treatment, recipe_of
from gdviz.optim.rules import Rule
from gdviz.optim.schedules import SCHEDULE, check_rates, find_schedule, is_factor
from gdviz.optim.searches import SEARCH
from gdviz.optim.solver import Solver
from gdviz.optim.solvers.equations import RuleSolver
from gdviz.optim.solvers.projected import ProjectedSolver
from gdviz.problems.constraints.problem import CONSTRAINT, Constrained, constrained_of, descended
from gdviz.problems.constraints.stationarity import mapping_of
from gdviz.problems.l1 import HasL1
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.settings import Setting, Value, Values, spell


@dataclass(frozen=True, eq=False)
class Method:
    optimizer: Optimizer
    schedule: Rule | None
    table: tuple[Setting, ...]
    """Every setting that this run could have."""
    values: Values
    maximize: bool

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self.optimizer, self.schedule, tuple(self.values.items()), self.maximize

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Method) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def solver(self, problem: Problem, start: Sequence[float], seed: int) -> Solver:
        problem = self.descended(problem)
        rule_solver = ProjectedSolver if isinstance(problem, Constrained) else RuleSolver
        return (self.optimizer.solver or rule_solver)(problem, self, start, seed)

    def descended(self, problem: Problem) -> Problem:
        """The problem itself, or what a penalty or a barrier makes of it."""
        return descended(problem, self.values, self.sign)

    def measure(self, problem: Problem) -> Problem:
        """That whose gradient is zero where a run has arrived: with constraints or L1 terms, the gradient mapping."""
        problem, solver = self.descended(problem), self.optimizer.solver
        if solver and solver.thresholds and isinstance(problem, HasL1) and problem.l1(self.sign).weights.any():
            return mapping_of(problem, self.sign, True)
        return mapping_of(problem, self.sign) if isinstance(problem, Constrained) else problem

    @cached_property
    def recipe(self) -> Recipe:
        """Without equations, unless the optimizer is a rule."""
        treatment = Treatment(self.maximize, bool(self.clip), bool(self.decay))
        return recipe_of(self.optimizer, self.schedule, treatment) if isinstance(self.optimizer, Rule) else NO_RECIPE

    @cached_property
    def clip(self) -> float:
        """0 for none."""
        return self._treatment(CLIP)

    @cached_property
    def decay(self) -> float:
        """The run's weight decay, and not one that its rule has for itself."""
        return self._treatment(WEIGHT_DECAY)

    def _treatment(self, setting: Setting) -> float:
        value = self.values[setting.name] if setting in self.optimizer.treatments else 0.0
        return 0.0 if isinstance(value, str) else value

    @property
    def pull(self) -> float:
        """The weight decay that holds the run short of a minimum: the run's, or AdamW's."""
        return self.decay or float(self.values.get(WEIGHT_DECAY.name, 0) if self.optimizer.is_built_in else 0)

    @property
    def has_goal(self) -> bool:
        return isinstance(self.optimizer, Rule) and self.optimizer.has_goal

    @property
    def direction(self) -> Direction | None:
        return self.optimizer.direction if isinstance(self.optimizer, Rule) else None

    @property
    def rate(self) -> float:
        return float(self.values.get("lr", math.nan))

    @property
    def sign(self) -> int:
        """A run lowers sign·f."""
        return -1 if self.maximize else 1

    @property
    def search(self) -> str:
        return str(self.values.get("search", "none"))

    @property
    def is_elementwise(self) -> bool:
        """The recipe's equations are the whole step."""
        return isinstance(self.optimizer, Rule) and not self.direction and self.search == "none"

    @property
    def has_natural_rate(self) -> bool:
        """A rate of 1 is right whatever the problem."""
        is_scaled = self.direction or self.search != "none" or (self.has_goal and self.optimizer.is_built_in)
        return bool(is_scaled) or is_factor(str(self.values.get("schedule", "constant")))

    @property
    def constants(self) -> list[float]:
        return [float(self.values[name]) for name in self.recipe.parameters]

    def with_values(self, **values: Value) -> "Method":
        """For numbers that are known to be valid."""
        return replace(self, values={**self.values, **values})

    def unusual(self) -> dict[str, Value]:
        """The rate, and whatever is not at its default."""
        shown = [
            each
            for each in self.table
            if (self.optimizer.uses_rate if each.name == "lr" else self.values[each.name] != each.default)
        ]
        return {each.name: self.values[each.name] for each in shown if each.applies(self.values)}

    def spec(self) -> str:
        return f"{self.optimizer.name}:" + ",".join(f"{name}={spell(value)}" for name, value in self.unusual().items())

    def summary(self) -> str:
        """The settings for a legend: `η = 0.05, β₁ = 0.8`."""

        def part(name: str, value: Value) -> str:
            if isinstance(value, str):
                return f"{value} {name}" if value.replace("-", "").isalpha() else f"{name} {value}"
            # Backtracking only begins at the rate.
            return f"{symbol(name)} {'≤' if (name, self.search) == ('lr', 'armijo') else '='} {rounded(value)}"

        shown = self.unusual()
        if self.search == "exact" or (self.search == "wolfe" and self.rate == 1):
            shown.pop("lr", None)
        return ", ".join(part(name, value) for name, value in shown.items())


def parse_spec(text: str) -> tuple[str, dict[str, Value]]:
    name, _, rest = text.partition(":")
    pairs: dict[str, Value] = {}
    # A comma starts a new setting only before `name=`, so a formula or a mistyped 0,1 stays whole.
    for item in filter(str.strip, re.split(r",(?=\s*(?!t\s*=)\w+\s*=)|,\s*$", rest)):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals:
            raise InputError(f"In '{text}', write each setting as KEY=VALUE, such as {name}:lr=0.1.")
        if key in pairs:
            raise InputError(f"In '{text}', {key} is given twice.")
        pairs[key] = value
    return name.strip(), pairs


def settings_table(rule: Optimizer, schedule: Rule | None, problem: Problem, steps: int) -> tuple[Setting, ...]:
    if not isinstance(rule, Rule):
        shaping = [each for each in problem.settings if CONSTRAINT.name in (each.name, *(each.only_with or ()))]
        return *rule.settings, *rule.treatments, *(shaping if rule.is_exact else problem.settings)
    own = [each for each in (schedule.settings if schedule else ()) if each.name != "lr"]
    own = [replace(each, default=float(max(steps, 1))) if each.scale == "steps" else each for each in own]
    # Along a boundary a direction's own length means little: f need have no curvature there.
    usual = "exact" if rule.direction and constrained_of(problem) else rule.search
    search = [replace(SEARCH, default=usual)] if isinstance(problem, HasVariables) else []
    table = (*rule.settings, SCHEDULE, *own, *search, *rule.treatments, *problem.settings)
    names = [each.name for each in table]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"The rule {rule.name} has a parameter {twice}, and so has this run. Rename it in the rule.")
    return table


def _untreatable(optimizer: Optimizer, key: str) -> str:
    if isinstance(optimizer, Rule):
        return f"The rule {optimizer.name} computes a {key} of its own, so a run cannot set it. Rename it in the rule."
    return f"{optimizer.name} builds its steps on the true function, so it takes no {key}. A rule such as gd does."


def make_method(
    name: str | Optimizer,
    given: Values,
    problem: Problem,
    steps: int,
    maximize: bool = False,
    own_rules: Mapping[str, str] = {},
) -> Method:
    rule = find_optimizer(name, own_rules) if isinstance(name, str) else name
    if not isinstance(problem, rule.needs):
        raise InputError(f"{rule.name} needs one small vector of named variables, which a network has not. Try lbfgs.")
    rule.check(problem, -1 if maximize else 1)
    schedule = find_schedule(str(SCHEDULE.check(given.get("schedule", "constant"))))
    table = settings_table(rule, schedule, problem, steps)
    names = [each.name for each in table]
    for key in given:
        if key not in names and key in (CLIP.name, WEIGHT_DECAY.name):
            raise InputError(_untreatable(rule, key))
        if key not in names and any(each.name == key for each in problem.settings):
            raise InputError(f"{rule.name} compares true values of {problem.name}, so it takes no {key}.")
        if key not in names:
            raise InputError(
                f"{rule.name} has no setting '{key}' here.{suggestion(key, names)} It has: {', '.join(names)}."
            )
    values = {each.name: each.check(given[each.name]) if each.name in given else each.default for each in table}
    for each in table:
        if each.only_with and each.name in given and not each.applies(values):
            raise InputError(f"{each.name} needs {each.only_with[0]}={' or '.join(each.only_with[1])}.")
    if schedule and values["schedule"] not in SCHEDULE.words:
        check_rates(schedule, float(values["lr"]), steps)
    values |= {each.name: each.default for each in problem.settings if each.name not in values}
    _check_constraint(rule, problem, values)
    return Method(rule, schedule, table, values, maximize)


def _check_constraint(rule: Optimizer, problem: Problem, values: Values) -> None:
    if not (constrained := constrained_of(problem)):
        return
    kind = values.get(CONSTRAINT.name, CONSTRAINT.default)
    if kind == "project" and rule.solver and not rule.solver.projects:
        raise InputError(
            f"{rule.name} chooses its steps without the constraints, so projecting them would miss the optimum. "
            "Add constraint=penalty or constraint=barrier."
        )
    if kind == "barrier" and (equalities := [each for each in constrained.feasible.constraints if each.is_equality]):
        raise InputError(f"A barrier needs room inside, and {equalities[0].text} leaves none. Use constraint=penalty.")
