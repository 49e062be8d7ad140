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
Memory = tuple[Floats, Floats, Floats]


def bfgs(oracle: Oracle, x: Floats, g: Floats, memory: Memory | None, downhill: bool) -> tuple[Floats, Memory]:
    identity = np.eye(len(x))
    first = (scale := float(oracle.settings.get(SCALE.name, 1))) * identity
    if memory is None and scale != 1:
        oracle.notes += [("B starts as the identity times the scale", scale), ("d = −B·g", d := -scale * g)]
        return d, (x, g, first)
    if memory is None:
        return steepest(oracle, g, "B starts as the identity."), (x, g, identity)
    last_x, last_g, inverse = memory
    oracle.notes += [("s = x − x′", s := x - last_x), ("y = g − g′", y := g - last_g)]
    if s @ y > 1e-10 * np.linalg.norm(s) * np.linalg.norm(y):
        mix = identity - np.outer(s, y) / (s @ y)
        inverse = mix @ inverse @ mix.T + np.outer(s, s) / (s @ y)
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
