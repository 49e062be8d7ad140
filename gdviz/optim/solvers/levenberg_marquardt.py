"""Levenberg–Marquardt in Moré's form (1978): Gauss–Newton, with the damping that keeps the step in a trust region."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.optim.optimizer import Family, Optimizer
from gdviz.optim.regions import Attempt, Model, RegionSolver
from gdviz.optim.solver import Note, Oracle
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Problem
from gdviz.problems.residuals import HasResiduals, Residuals
from gdviz.problems.settings import Setting

TRUST = Setting("trust", 0.3, "The first radius, as a share of the scaled start", low=0, brackets="()", scale="rate")
_MOST_SHOWN = 8


def _residuals(problem: Problem, sign: int) -> Residuals:
    try:
        if not isinstance(problem, HasResiduals):
            raise InputError("this problem's loss is not one")
        return problem.residuals(sign)
    except InputError as error:
        raise InputError(f"levenberg-marquardt needs a sum of squares, but {error}. Try lbfgs.") from None


class LevenbergMarquardt(RegionSolver):
    @cached_property
    def residuals(self) -> Residuals:
        return _residuals(self.problem, self.method.sign)

    @cached_property
    def _least_sizes(self) -> Floats:
        """A parameter that starts at zero tells nothing of its size."""
        start = np.abs(self.problem.layout.join(self.start))
        return np.where(start > 0, start / 10, np.inf)

    def value(self, oracle: Oracle, x: Leaves) -> tuple[float, Floats]:
        oracle.count(1)
        r = self.residuals.at(x)
        return self.residuals.weight * float(r.dot(r)), r

    def model(self, oracle: Oracle, x: Leaves, valued: tuple[float, Any], last: Model | None) -> Model:
        oracle.count(1)
        (value, r), weight = valued, self.residuals.weight
        pull, gram = self.residuals.normal_equations(x, r)
        columns = np.sqrt(gram.diagonal())
        columns = np.maximum(columns, last.memory) if last else columns
        # By its column alone, a parameter of little influence could leap to where it has none, and never return.
        sizes = np.maximum(np.abs(self.problem.layout.join(x)), self._least_sizes)
        scales = np.maximum(columns, math.sqrt(value / weight) / sizes)
        if not scales.all():
            scales[scales == 0] = scales.max() or 1.0
        return Model(x, value, 2 * weight * pull, 2 * weight * gram, scales, columns)

    def first_radius(self, model: Model) -> float:
        start = math.hypot(*(model.scales * self.problem.layout.join(model.x)).tolist())
        return float(self.method.values[TRUST.name]) * max(start, math.sqrt(model.value / self.residuals.weight))

    def describe(self, model: Model, taken: Attempt) -> list[Note]:
        r, twice = self.residuals.at(model.x), 2 * self.residuals.weight
        notes: list[Note] = [("The residuals are r", r)]
        if len(r) <= _MOST_SHOWN:
            notes.append(("Their Jacobian is J", np.concatenate(list(self.residuals.jacobian(model.x)))))
        return [
            *notes,
            ("The model is w‖r + Jp‖², with w", self.residuals.weight),
            ("JᵀJ", model.curvature / twice),
            ("Jᵀr", model.gradient / twice),
            ("The parameters' scales are D", model.scales),
            ("The least damping that keeps ‖Dp‖ ≤ Δ is λ", taken.damping / twice),
            ("(JᵀJ + λD²)·p = −Jᵀr gives p", taken.move),
        ]


OPTIMIZER = Optimizer(
    name="levenberg-marquardt",
    title="Levenberg–Marquardt",
    about="For sums of squares: Gauss–Newton steps, damped as far as the linearized residuals cannot be trusted.",
    settings=(TRUST,),
    solver=LevenbergMarquardt,
    check=_residuals,
    family=Family.CURVATURE,
    rank=5,
    is_exact=True,
    digits=10,
)
