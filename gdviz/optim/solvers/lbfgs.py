"""Limited-memory BFGS (Liu and Nocedal, 1989). Its first trial has the length 1, as in scipy."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.notation import counted
from gdviz.optim.ideas import Quadratic
from gdviz.optim.optimizer import RATE, WEIGHT_DECAY, Family, Optimizer
from gdviz.optim.searches import SEARCH, SEARCHES, Line, Trial
from gdviz.optim.solver import Explanation, Note, Oracle, Solver, Working
from gdviz.problems.layout import Leaves
from gdviz.problems.settings import Setting
from gdviz.problems.state import State

MEMORY = Setting("memory", 10.0, "How many of the last steps it learns the curvature from", low=1, high=100, whole=True)


class History(NamedTuple):
    """The last changes s of x and y of g, oldest first. States share these vectors."""

    s: tuple[Floats, ...] = ()
    y: tuple[Floats, ...] = ()
    products: Floats = np.empty(0)
    """Each pair's sᵀy."""
    inverse: Floats = np.empty((0, 0))
    """Of the upper triangle of SYᵀ."""
    gamma: float = 1.0

    def plus(self, s: Floats, y: Floats, most: int) -> "History":
        product, square = float(s.dot(y)), float(y.dot(y))
        if not (0 < product < math.inf and 0 < square < math.inf):
            return self
        first = max(0, len(self.s) + 1 - most)
        kept, old = self.s[first:], self.inverse[first:, first:]
        inverse = np.zeros((len(kept) + 1, len(kept) + 1))
        if kept:
            inverse[:-1, :-1], inverse[:-1, -1] = old, old.dot(np.array(kept).dot(y)) / -product
        inverse[-1, -1] = 1 / product
        return History((*kept, s), (*self.y[first:], y), 1 / inverse.diagonal(), inverse, product / square)

    def times(self, g: Floats) -> Floats:
        """The inverse Hessian's estimate times g. Each of the usual two loops is one triangular solve."""
        s, y = np.array(self.s), np.array(self.y)
        alpha = self.inverse.dot(s.dot(g))
        r = self.gamma * (g - alpha.dot(y))
        product: Floats = r + (self.products * alpha - y.dot(r)).dot(self.inverse).dot(s)
        return product


class Slots(NamedTuple):
    history: History
    x: Leaves
    value: float
    """At that x."""
    is_stuck: bool = False


class _Step(NamedTuple):
    after: State
    direction: Floats
    is_learnt: bool
    line: Line
    trials: list[Trial]


class Lbfgs(Solver):
    first_chunk = 12

    def init(self, oracle: Oracle, x: Leaves) -> State:
        return oracle.state(x, Slots(History(), x, oracle.value(x)))

    def step(self, oracle: Oracle, state: State) -> State:
        if state.slots.is_stuck and state.slots.x is state.x:
            return oracle.state(state.x, state.slots, 0.0)
        return self._step(oracle, state).after

    def _step(self, oracle: Oracle, state: State) -> _Step:
        method, layout, history = self.method, self.problem.layout, state.slots.history
        point, g = layout.join(state.x), oracle.estimate_in(state)
        # Marking goes on from a point as it was written.
        value = state.slots.value if state.slots.x is state.x else oracle.value(state.x)
        d = -history.times(g) if history.s else g
        if not (is_learnt := -math.inf < (slope := float(g.dot(d))) < 0):
            history, d = History(), _unit(-g)
            slope = float(g.dot(d))
        latest: tuple[float, State, Floats] | None = None

        def reached(rate: float) -> tuple[float, State, Floats]:
            nonlocal latest
            if latest is None or latest[0] != rate:
                there = oracle.state(point + rate * d)
                latest = rate, there, oracle.estimate_in(there)
            return latest

        line = Line(
            lambda rate: oracle.value(point + rate * d),
            lambda rate: float(reached(rate)[2].dot(d)),
            value,
            slope,
            self.problem.precision,
        )
        trials = SEARCHES[method.search](line, method.rate) if method.search != "none" and slope < 0 else []
        rate, there, next_g = reached(trials[-1].rate if trials else method.rate)
        s = layout.join(there.x) - point
        # Where the learnt direction gets nowhere, the gradient has one more try.
        has_moved = bool(np.count_nonzero(s))
        history = history.plus(s, next_g - g, int(method.values[MEMORY.name])) if has_moved else History()
        slots = Slots(history, there.x, trials[-1].value if trials else math.nan, not (has_moved or is_learnt))
        after = State(there.step, there.x, there.gradient, slots, rate, there.memory, oracle.calls)
        return _Step(after, d, is_learnt, line, trials)

    def explain(self, before: State) -> Explanation:
        oracle, join, history = Oracle(self, before), self.problem.layout.join, before.slots.history
        with np.errstate(all="ignore"):
            after, d, is_learnt, line, trials = self._step(oracle, before)
        point, end, idea = join(before.x), join(after.x), None
        notes: list[Note] = [("With no curvature to go by, d = −g/‖g‖", d)]
        if is_learnt:
            notes = [
                (f"B is γI, updated as in BFGS by {counted(len(history.s), 'pair')} of changes in x and g.", None),
                ("The latest has s", history.s[-1]),
                ("and y", history.y[-1]),
                ("γ = sᵀy/yᵀy", history.gamma),
                ("d = −B·g", d),
            ]
            idea = Quadratic(
                oracle.estimate_in(before), lambda: np.linalg.inv([history.times(row) for row in np.eye(len(d))])
            )
        workings = [Working.of("x", "x + lr*d", end, x=point, lr=after.rate, d=d)]
        return Explanation(self, before, point, end - point, notes, trials, workings, idea=idea, line=line)


def _unit(vector: Floats) -> Floats:
    if not (largest := np.abs(vector).max()):
        return vector
    scaled: Floats = vector / largest
    return scaled / math.sqrt(scaled.dot(scaled))


OPTIMIZER = Optimizer(
    name="lbfgs",
    title="L-BFGS",
    about="Quasi-Newton from the last few steps alone. It forms no matrix, so it suits networks too.",
    settings=(replace(RATE, default=1.0), MEMORY, replace(SEARCH, default="wolfe")),
    solver=Lbfgs,
    family=Family.CURVATURE,
    rank=3,
    treatments=(WEIGHT_DECAY,),
    is_exact=True,
)
