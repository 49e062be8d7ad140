"""Nonlinear conjugate gradients."""

from gdviz.arrays import Floats
from gdviz.optim.directions import steepest
from gdviz.optim.rules import direction_rule
from gdviz.optim.solver import Oracle

Memory = tuple[Floats, Floats]


def cg(oracle: Oracle, x: Floats, g: Floats, memory: Memory | None, downhill: bool) -> tuple[Floats, Memory]:
    if memory is None:
        return steepest(oracle, g, "The first step follows the gradient."), (g, -g)
    last_g, last_d = memory
    beta = float(g @ (g - last_g) / (last_g @ last_g))
    d = -g + beta * last_d
    oracle.notes += [("g′", last_g), ("d′", last_d), ("β = g·(g − g′) / (g′·g′)", beta)]
    if not (beta > 0 and d @ g < 0):
        return steepest(oracle, g, "The old direction does not help, so the method restarts."), (g, -g)
    oracle.notes.append(("d = −g + β·d′", d))
    return d, (g, d)


OPTIMIZER = direction_rule(
    cg, "CG: Polak-Ribière conjugate gradients with restarts. The direction is d = -g + beta*d.", "exact", rank=1
)
