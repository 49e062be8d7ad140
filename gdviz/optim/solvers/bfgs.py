"""The quasi-Newton method of Broyden, Fletcher, Goldfarb and Shanno."""

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.directions import steepest
from gdviz.optim.rules import direction_rule
from gdviz.optim.solver import Oracle

Memory = tuple[Floats, Floats, Floats]


def bfgs(oracle: Oracle, x: Floats, g: Floats, memory: Memory | None, downhill: bool) -> tuple[Floats, Memory]:
    identity = np.eye(len(x))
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
        inverse = identity
        oracle.notes.append(("sᵀy is not positive, so B is reset to the identity.", None))
    oracle.notes.append(("d = −B·g", d := -inverse @ g))
    return d, (x, g, inverse)


OPTIMIZER = direction_rule(
    bfgs, "BFGS: quasi-Newton. The direction is d = -B g, where B learns the inverse Hessian.", "armijo", rank=2
)
