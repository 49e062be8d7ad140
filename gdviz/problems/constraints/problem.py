"""A formula with constraints, and the landscapes that a penalty or a barrier makes of it."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, reduce
from typing import Any

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.formula.calculus import Calculus, calculus_of
from gdviz.formula.functions import KINKED
from gdviz.formula.tree import Node, call, named, nodes, number
from gdviz.problems.constraints.feasible import FeasibleSet
from gdviz.problems.formula import FormulaProblem
from gdviz.problems.problem import NUMPY_CALL, HasVariables, Problem
from gdviz.problems.settings import Setting, Values

RELAXATIONS = ("penalty", "barrier")
CONSTRAINT = Setting(
    "constraint",
    "project",
    "Project each step onto the set, or descend f plus a penalty or a barrier",
    ("project", *RELAXATIONS),
    numeric=False,
)
WEIGHT = Setting(
    "weight",
    1.0,
    "μ in the penalty (μ/2)Σmax(0, c)², or in the barrier −μΣlog(−c)",
    low=0,
    brackets="()",
    scale="rate",
    only_with=("constraint", RELAXATIONS),
)
_CLEARANCE = 10.0
"""A barrier's start is moved this many times as far inside as the barrier would hold it."""


class Constrained(HasVariables):
    """Its values and gradients are f's own, inside the feasible set and out."""

    feasible: FeasibleSet
    free: HasVariables
    """The same without its constraints."""

    @abstractmethod
    def relaxed(self, kind: str, weight: float) -> "Relaxed": ...

    def placed(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.feasible.project(points)


class ConstrainedFormula(Constrained, FormulaProblem):
    settings = (CONSTRAINT, WEIGHT, *FormulaProblem.settings)

    def __init__(self, text: str, sliders: Mapping[str, float] | None = None) -> None:
        super().__init__(text, sliders)
        self.free, self.feasible = FormulaProblem(text, sliders), FeasibleSet(self.formula, self.sliders)
        if not self.feasible.form:
            self.cost = max(self.cost, NUMPY_CALL)

    def relaxed(self, kind: str, weight: float) -> "Relaxed":
        return _relaxed(self, kind, weight)


class Relaxed(FormulaProblem):
    """f plus a penalty or a barrier: a formula like any other, whose minimum is near the constrained one."""

    def __init__(self, original: ConstrainedFormula, kind: str, weight: float) -> None:
        self.original, self.kind, self.weight = original, kind, weight
        calculus = _relaxed_calculus(original, kind, weight > 0)
        super().__init__(original.title, original.sliders | {calculus.formula.sliders[-1]: abs(weight)}, calculus)
        self.settings = original.settings
        # The penalty's own kink is in its curvature only.
        self.smooth = original.smooth and not any(node.op in KINKED for node in nodes(*original.feasible.pieces.trees))

    def placed(self, points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            placed, is_out = points.copy(), ~np.isfinite(self.values(points))
            if is_out.any():
                nearest = self.original.placed(points[is_out])
                placed[is_out] = self._inside(nearest) if self.kind == "barrier" else nearest
        return placed

    def _inside(self, points: Floats) -> Floats:
        """From the boundary, part of the way to a point that is well inside, if the set is convex enough for that."""
        feasible = self.original.feasible
        clearances = _CLEARANCE * abs(self.weight) / norms(self.original.gradients(points))
        ways = (centre := self._centre) - points
        moved = points + np.fmin(clearances / norms(ways), 0.5)[:, None] * ways
        for row in np.flatnonzero(~np.isfinite(self.values(moved))):
            inside = feasible.inward(points[row], float(np.fmin(clearances[row], norms(ways[row]))))
            moved[row] = centre if inside is None else inside
        return np.asarray(moved)

    @cached_property
    def _centre(self) -> Floats:
        feasible = self.original.feasible
        clearance = 3 * _CLEARANCE * abs(self.weight) / float(norms(self.original.gradients(feasible.known)) or np.nan)
        if (inside := feasible.inward(feasible.known, clearance if 0 < clearance < np.inf else 1.0)) is None:
            raise InputError("A barrier needs room inside the feasible set, and it has none. Use constraint=penalty.")
        return inside

    def findings(self, point: Floats) -> dict[str, Any]:
        multipliers = self.original.feasible.by_constraint(self.pushes(point))
        return {"multipliers": multipliers.tolist(), "objective": float(self.original.values(point))}

    def pushes(self, point: Floats) -> Floats:
        """Each piece's multiplier, as the penalty or the barrier estimates it."""
        pieces = self.original.feasible.pieces
        values = pieces.values(point)
        if self.kind == "barrier":
            return -self.weight / values
        return self.weight * np.where(pieces.is_equality, values, np.maximum(values, 0)) + 0.0


_relaxed = lru_cache(maxsize=16)(Relaxed)


@lru_cache(maxsize=16)
def _relaxed_calculus(problem: ConstrainedFormula, kind: str, is_added: bool) -> Calculus:
    formula, pieces = problem.formula, problem.feasible.pieces
    taken = {*formula.variables, *formula.sliders}
    weight = next(name for name in ("mu", *(f"mu{index}" for index in range(len(taken)))) if name not in taken)

    def term(tree: Node, is_equality: bool) -> Node:
        if kind == "barrier":
            return call("log", call("neg", tree))
        return call("/", call("^", tree if is_equality else call("relu", tree), number(2)), number(2))

    terms = reduce(lambda a, b: call("+", a, b), map(term, pieces.trees, pieces.is_equality))
    tree = call("+" if is_added == (kind == "penalty") else "-", formula.computed, call("*", named(weight), terms))
    name = "P" if kind == "penalty" else "B"
    sliders = (*formula.sliders, weight)
    return Calculus(replace(formula, name=name, sliders=sliders, typed=tree, computed=tree, constraints=()))


def formula_problem(text: str, sliders: Mapping[str, float] | None = None) -> FormulaProblem:
    return (ConstrainedFormula if calculus_of(text).formula.constraints else FormulaProblem)(text, sliders)


def constrained_of(problem: Problem) -> Constrained | None:
    """The problem with its constraints, whether a run descends that or a relaxation of it."""
    problem = problem.original if isinstance(problem, Relaxed) else problem
    return problem if isinstance(problem, Constrained) else None


def descended(problem: Problem, settings: Values, sign: int) -> Problem:
    """What a run with these settings really works on. Under ascent a penalty is taken away."""
    if not (original := constrained_of(problem)):
        return problem
    if (kind := str(settings.get("constraint"))) not in RELAXATIONS:
        return original
    return original.relaxed(kind, sign * float(settings["weight"]))
