"""Beck and Teboulle's accelerated soft thresholding, with t₁ = 1 and no restarts."""

import math
from dataclasses import replace
from typing import NamedTuple

from gdviz.arrays import Floats
from gdviz.formula.parser import builtin
from gdviz.formula.tree import ONE, ZERO, named, substitute
from gdviz.optim.solver import Oracle
from gdviz.optim.solvers import ista
from gdviz.optim.solvers.proximal import ProximalSolver, thresholded
from gdviz.optim.unrolling import Request, Unrolled
from gdviz.problems.layout import Leaves
from gdviz.problems.state import State


class Ahead(NamedTuple):
    """The extrapolated point v, and the gradient there."""

    v: Leaves
    g: Leaves
    t: float


class Fista(ProximalSolver):
    origin = "v"

    @staticmethod
    def unrolled(x: list[str], g: list[str]) -> Unrolled:
        """A map finds v at the start of a step, when the last x has been projected."""
        before, answers, points = [f"#last {each}" for each in x], [f"#at v {each}" for each in g], list(map(named, x))
        ahead, scope = builtin("x + k*(x - b)", "x k b"), {"k": named("#share"), "u": named("#t")}
        v = [
            substitute(ahead, scope | {"x": each, "b": named(last)}) for each, last in zip(points, before, strict=True)
        ]
        later = substitute(builtin("(1 + sqrt(1 + 4*u*u))/2"), scope)
        slots = [*points, later, substitute(builtin("(u - 1)/v"), scope | {"v": later}), named("lr")]
        names, firsts = [*before, "#t", "#share", "rate used"], [*points, ONE, ZERO, ZERO]
        next_x = thresholded(v, list(map(named, answers)))
        return Unrolled(x, g, names, [Request("grad", v, answers)], firsts, next_x, slots, [])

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
