"""Newton's method."""

from contextlib import suppress

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.directions import steepest
from gdviz.optim.ideas import Quadratic
from gdviz.optim.rules import direction_rule
from gdviz.optim.solver import Oracle


def newton(oracle: Oracle, x: Floats, g: Floats, memory: None, downhill: bool) -> tuple[Floats, None]:
    oracle.notes.append(("H", hessian := oracle.hessian(x)))
    formula = "d = −H⁻¹·g"
    is_singular = oracle.is_singular
    d: Floats | None = None
    with suppress(np.linalg.LinAlgError):
        d = None if is_singular else -np.linalg.solve(hessian, g).astype(float)
    if d is None:
        formula = "H has no inverse, so with its pseudoinverse d = −H⁺·g"
        d = -np.linalg.lstsq(np.nan_to_num(hessian), np.nan_to_num(g), 1e-13 if is_singular else None)[0].astype(float)
    if not np.isfinite(d).all() or not d.any():
        return steepest(oracle, g, "H is singular, so the step follows the gradient."), None
    if downhill and d @ g >= 0:
        return steepest(oracle, g, "−H⁻¹g leads the wrong way, which no search can use."), None
    oracle.notes.append((formula, d))
    oracle.idea = Quadratic(g, lambda: hessian)
    return d, None


OPTIMIZER = direction_rule(
    newton, "Newton: steps to where the quadratic model is flat. The direction d solves H d = -g."
)
