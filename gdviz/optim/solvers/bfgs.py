"""The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno."""

from dataclasses import replace

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.directions import steepest
from gdviz.optim.ideas import Quadratic
from gdviz.optim.rules import direction_rule
from gdviz.optim.solver import Oracle
from gdviz.problems.settings import Setting

SCALE = Setting("scale", 1.0, "B starts as this times the identity", low=0, brackets="()", scale="rate", is_minor=True)
_FEW_VARIABLES = 100
Memory = tuple[Floats, Floats, Floats]


def _updated(inverse: Floats, s: Floats, y: Floats) -> Floats:
    if len(s) <= _FEW_VARIABLES:
        mix = np.eye(len(s)) - np.outer(s, y) / (s @ y)
        return np.asarray(mix @ inverse @ mix.T + np.outer(s, s) / (s @ y))
    # The same two products, each as a change of rank one: n² operations in place of n³.
    ratio = s / (s @ y)
    half = inverse - np.outer(ratio, y @ inverse)
    half -= np.outer(half @ y - s, ratio)
    return half


def bfgs(oracle: Oracle, x: Floats, g: Floats, memory: Memory | None, downhill: bool) -> tuple[Floats, Memory]:
    first = np.diag(np.full(len(x), scale := float(oracle.settings.get(SCALE.name, 1))))
    if memory is None and scale != 1:
        oracle.notes += [("B starts as the identity times the scale", scale), ("d = −B·g", d := -scale * g)]
        return d, (x, g, first)
    if memory is None:
        return steepest(oracle, g, "B starts as the identity."), (x, g, first)
    last_x, last_g, inverse = memory
    oracle.notes += [("s = x − x′", s := x - last_x), ("y = g − g′", y := g - last_g)]
    if s @ y > 1e-10 * np.linalg.norm(s) * np.linalg.norm(y):
        inverse = _updated(inverse, s, y)
        oracle.notes.append(("B ← (I − syᵀ/sᵀy)·B·(I − ysᵀ/sᵀy) + ssᵀ/sᵀy", inverse))
    else:
        # Keeping B here makes a backtracking search crawl along curved valleys.
        inverse = first
        oracle.notes.append(
            (f"sᵀy is not positive, so B is reset to {'the identity' if scale == 1 else 'its start'}.", None)
        )
    oracle.notes.append(("d = −B·g", d := -inverse @ g))
    oracle.idea = Quadratic(g, lambda: np.linalg.inv(inverse).astype(float))
    return d, (x, g, inverse)


_RULE = direction_rule(
    bfgs, "BFGS: quasi-Newton. The direction is d = -B g, where B learns the inverse Hessian.", "armijo", rank=2
)
OPTIMIZER = replace(_RULE, settings=(*_RULE.settings, SCALE))
