"""Beck and Teboulle's accelerated soft thresholding, with t₁ = 1 and no restarts."""

import math
from dataclasses import replace
from typing import NamedTuple

from gdviz.arrays import Floats
from gdviz.optim.solver import Oracle
from gdviz.optim.solvers import ista
from gdviz.optim.solvers.proximal import ProximalSolver
from gdviz.problems.layout import Leaves
from gdviz.problems.state import State


class Ahead(NamedTuple):
    """The extrapolated point v, and the gradient there."""

    v: Leaves
    g: Leaves
    t: float


class Fista(ProximalSolver):
    origin = "v"

    def init(self, oracle: Oracle, x: Leaves) -> State:
        state = oracle.state(x)
        return state._replace(gradient=(), slots=Ahead(x, state.gradient, 1.0))

    def departure(self, state: State) -> State:
        return state._replace(x=state.slots.v, gradient=state.slots.g)

    def arrival(self, oracle: Oracle, state: State, x: Floats) -> State:
        layout, t = self.problem.layout, state.slots.t
        later = (1 + math.sqrt(1 + 4 * t * t)) / 2
        v = x + (t - 1) / later * (x - layout.join(state.x))
        oracle.notes += [
            ("The step leaves from the extrapolated point v", layout.join(state.slots.v)),
            ("There, g", oracle.estimate_in(self.departure(state))),
            ("t", t),
            ("t′ = (1 + √(1 + 4t²))/2", later),
            ("The next v = x′ + (t − 1)/t′·(x′ − x)", v),
        ]
        ahead = oracle.state(v, rate=self.method.rate)
        return ahead._replace(x=layout.split(x), gradient=(), slots=Ahead(ahead.x, ahead.gradient, later))


OPTIMIZER = replace(
    ista.OPTIMIZER,
    name="fista",
    title="FISTA",
    about="ISTA from a point extrapolated along the last step, as in Nesterov's acceleration.",
    solver=Fista,
    rank=21,
)
