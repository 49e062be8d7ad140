"""Newton's method within a ball. The subproblem is solved exactly, so it leaves a saddle along its way down."""

from typing import Any

import numpy as np

from gdviz.optim.optimizer import WEIGHT_DECAY, Family, Optimizer
from gdviz.optim.regions import Attempt, Model, RegionSolver
from gdviz.optim.solver import Note, Oracle
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import HasHessian
from gdviz.problems.settings import Setting

RADIUS = Setting("radius", 1.0, "Radius of the first trust region", low=0, brackets="()", scale="rate")


class TrustRegion(RegionSolver):
    def value(self, oracle: Oracle, x: Leaves) -> tuple[float, None]:
        return oracle.value(x), None

    def model(self, oracle: Oracle, x: Leaves, valued: tuple[float, Any], last: Model | None) -> Model:
        hessian = oracle.hessian(self.problem.layout.join(x))
        hessian = np.where(np.isfinite(hessian), hessian, 0.0)
        return Model(x, valued[0], oracle.gradient(x), hessian, np.ones(len(hessian)))

    def first_radius(self, model: Model) -> float:
        return float(self.method.values[RADIUS.name])

    def describe(self, model: Model, taken: Attempt) -> list[Note]:
        return [
            ("The model is gᵀp + ½pᵀHp, with H", model.curvature),
            ("The least damping that leads to its lowest point with ‖p‖ ≤ Δ is λ", taken.damping),
            ("(H + λI)·p = −g gives p", taken.move),
        ]


OPTIMIZER = Optimizer(
    name="trust-region",
    title="Trust region",
    about="Steps to the lowest point of the quadratic model within a radius, which grows while the model proves right.",
    settings=(RADIUS,),
    solver=TrustRegion,
    needs=HasHessian,
    family=Family.CURVATURE,
    rank=4,
    treatments=(WEIGHT_DECAY,),
    is_exact=True,
    length=RADIUS.name,
)
