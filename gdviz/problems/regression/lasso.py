"""A linear or logistic regression with the penalty λΣ|θⱼ|."""

from functools import cached_property
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import rounded_point
from gdviz.problems.l1 import L1, HasL1
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Defaults, Estimator
from gdviz.problems.regression.problem import LinearRegression, Regression
from gdviz.problems.residuals import Residuals
from gdviz.problems.settings import Values
from gdviz.problems.state import State

_MOST_STEPS = 20_000


class Lasso(LinearRegression, HasL1):
    """Its `loss` is the smooth part alone."""

    smooth = False

    def __init__(self, unpenalized: LinearRegression) -> None:
        # Shared, since a table's columns and their Gram matrix are dear.
        vars(self).update(vars(unpenalized))
        self._unpenalized = unpenalized
        self._l1 = L1(self.model.l1 * self.is_weight, np.zeros(len(self.terms)))
        self.minimum = self.optimum = None

    def l1(self, sign: int) -> L1:
        return self._l1 if sign > 0 else self._l1._replace(weights=np.zeros(len(self.terms)))

    def values(self, points: Floats) -> Floats:
        return super().values(points) + self._l1.values(points)

    def gradients(self, points: Floats) -> Floats:
        return super().gradients(points) + self._l1.gradients(points)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        smooth = super().estimator(settings, seed)

        def estimate(step: int, x: Leaves, memory: Any) -> tuple[Leaves, Any]:
            (gradient,), memory = smooth.estimate(step, x, memory)
            return (gradient + self._l1.gradients(x[0]),), memory

        def describe(state: State, digits: int) -> list[str]:
            own = self._l1.gradients(state.x[0])
            rows = smooth.describe(state._replace(gradient=(state.gradient[0] - own,)), digits)
            return [*rows, f"The L1 penalty then adds λ·sign(θ) = {rounded_point(own + 0.0, digits)} to g."]

        return smooth._replace(estimate=estimate, describe=describe)

    def residuals(self, sign: int) -> Residuals:
        raise InputError("an L1 penalty is not one")

    @cached_property
    def defaults(self) -> Defaults:  # type: ignore[override]
        """The penalty moves the fit towards zero, which the view of the plain fit holds already."""
        plain = self._unpenalized.defaults
        if plain.steps and not plain.optimizer and self.is_standardized:
            return plain._replace(optimizer="ista")
        return plain._replace(optimizer="fista", steps=_MOST_STEPS)

    def _remark(self, outcome: str) -> str:
        return self._unpenalized.report.remark(outcome) if self._unpenalized.optimum is not None else ""


def with_l1(problem: Regression) -> Regression:
    return Lasso(problem) if problem.model.l1 and isinstance(problem, LinearRegression) else problem
