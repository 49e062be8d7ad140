"""The simplex method of Nelder and Mead, with the coefficients and the choices of scipy's. It needs values only."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from itertools import chain
from operator import add, itemgetter
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.ideas import Simplex
from gdviz.optim.optimizer import WEIGHT_DECAY, Family, Optimizer
from gdviz.optim.solver import Explanation, Note, Oracle, Solver, Working
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import HasVariables
from gdviz.problems.settings import Setting
from gdviz.problems.state import State, States

SIZE = Setting("size", 1.0, "The first simplex reaches this far along each axis", low=0, brackets="()", scale="rate")

Point = tuple[float, ...]
Vertex = tuple[float, Point]
"""The objective's value, and where."""
_value = itemgetter(0)


class Move(NamedTuple):
    """The point a·c + b·w, on the line from the worst vertex w through the centroid c of the others."""

    name: str
    a: float
    b: float
    text: str
    why: str


_REFLECT = Move("reflect", 2.0, -1.0, "2*c - w", "")
_EXPAND = Move("expand", 3.0, -2.0, "3*c - 2*w", "r beats every vertex")
_OUTSIDE = Move("contract outside", 1.5, -0.5, "1.5*c - 0.5*w", "r beats only w")
_INSIDE = Move("contract inside", 0.5, 0.5, "0.5*c + 0.5*w", "r is no better than w")


class _Step(NamedTuple):
    vertices: list[Vertex]
    """The best first."""
    centroid: list[float]
    tried: list[tuple[Move, Vertex]]
    kept: Move | None
    """None if the simplex shrank."""


class NelderMead(Solver):
    """The iterate is the best vertex, but for the start, which is the first."""

    first_chunk = 32

    def init(self, oracle: Oracle, x: Leaves) -> State:
        return oracle.state(x, self._around(oracle, x), gradient=False)

    def _around(self, oracle: Oracle, x: Leaves) -> list[Vertex]:
        start = self.problem.layout.join(x)
        points = [start, *(start + float(self.method.values[SIZE.name]) * np.eye(len(start)))]
        return self._ranked(oracle, (tuple(point.tolist()) for point in points))

    def _ranked(self, oracle: Oracle, points: Iterable[Point], *known: Vertex) -> list[Vertex]:
        return sorted([*known, *(self._vertex(oracle, point) for point in points)], key=_value)

    def _leaves(self, point: Point) -> Leaves:
        return point if self.problem.layout.is_scalar else self.problem.layout.split(np.array(point))

    def _vertex(self, oracle: Oracle, point: Point) -> Vertex:
        value = oracle.value(self._leaves(point))
        return math.inf if math.isnan(value) else value, point

    def _vertices(self, oracle: Oracle, state: State) -> list[Vertex]:
        vertices: list[Vertex] = state.slots
        if not state.gradient or not state.step:
            return vertices
        # Only marking gives a state a gradient. It goes on from the best vertex as that was written.
        return self._ranked(oracle, [tuple(self.problem.layout.join(state.x).tolist())], *vertices[1:])

    def step(self, oracle: Oracle, state: State) -> State:
        vertices = self._step(oracle, self._vertices(oracle, state)).vertices
        return oracle.state(self._leaves(vertices[0][1]), vertices, gradient=False)

    def _step(self, oracle: Oracle, vertices: list[Vertex]) -> _Step:
        *others, (highest, worst) = vertices
        (lowest, best), count = others[0], len(others)
        total = list(best)
        # Added in turn, since the last bit of sum() depends on the version of Python.
        for _, point in others[1:]:
            total = list(map(add, total, point))
        centroid, tried = [each / count for each in total], []

        def attempt(move: Move) -> float:
            a, b = move.a, move.b
            vertex = self._vertex(oracle, tuple([a * c + b * w for c, w in zip(centroid, worst, strict=True)]))
            tried.append((move, vertex))
            return vertex[0]

        if (reflected := attempt(_REFLECT)) < lowest:
            kept = tried[1] if attempt(_EXPAND) < reflected else tried[0]
        elif reflected < others[-1][0]:
            kept = tried[0]
        elif attempt(_OUTSIDE) <= reflected if reflected < highest else attempt(_INSIDE) < highest:
            kept = tried[1]
        else:
            halved = (tuple(b + 0.5 * (v - b) for b, v in zip(best, point, strict=True)) for _, point in vertices[1:])
            return _Step(self._ranked(oracle, halved, vertices[0]), centroid, tried, None)
        others.insert(bisect_right(others, kept[1][0], key=_value), kept[1])
        return _Step(others, centroid, tried, kept[0])

    def rivals(self, states: States) -> Floats:
        points = map(itemgetter(1), chain.from_iterable(states.column("slots")))
        corners = np.fromiter(chain.from_iterable(points), float).reshape(len(states), -1, self.problem.layout.size)
        best, low, high = corners[:, 0], corners.min(axis=1), corners.max(axis=1)
        rivals: Floats = np.where(high - best > best - low, high, low)
        if not states[0].step:
            rivals[0] = np.nan
        return rivals

    def explain(self, before: State) -> Explanation:
        oracle, sign, name = Oracle(self, before), self.method.sign, self.problem.name
        with np.errstate(all="ignore"):
            step = self._step(oracle, vertices := self._vertices(oracle, before))
        old, new = (np.array([point for _, point in each]) for each in (vertices, step.vertices))
        notes: list[Note] = [
            ("From the best b to the worst w, the vertices", old if old.shape[1] > 1 else old[:, 0]),
            (f"There {name}", np.array([sign * value if value < math.inf else math.nan for value, _ in vertices])),
            ("The centroid of all but w is c", np.array(step.centroid)),
        ]
        workings, known = [], {"c": np.array(step.centroid), "w": old[-1], "b": old[0]}
        for letter, (move, (value, place)) in zip("rv", step.tried, strict=False):
            known[letter] = np.array(place)
            workings.append(Working.of(letter, move.text, known[letter], c=known["c"], w=known["w"]))
            action = f"{move.why}, so {move.name} to v" if move.why else "Reflect w through c to r"
            notes.append((f"{action}: {name}({letter})", sign * value if value < math.inf else math.nan))
        kept = "r" if step.kept is _REFLECT else "v"
        shrinks = "That is no gain, so every vertex moves halfway to b."
        notes.append((f"{kept} replaces w." if step.kept else shrinks, None))
        point = self.problem.layout.join(before.x)
        if step.kept or step.vertices[0] is vertices[0]:
            best = "b" if step.vertices[0] is vertices[0] else kept
            workings.append(Working.of("x", best, new[0], x=point, **{best: known[best]}))
        else:
            source = old[np.abs(old[0] + 0.5 * (old - old[0]) - new[0]).sum(axis=1).argmin()]
            notes.append(("The new best comes from the vertex u", source))
            workings.append(Working.of("x", "b + 0.5*(u - b)", new[0], x=point, b=old[0], u=source))
        tried = {move.name: np.array(vertex[1]) for move, vertex in step.tried}
        idea = Simplex(old, new, tried, step.kept.name if step.kept else "shrink")
        return Explanation(self, before, point, new[0] - point, notes, workings=workings, idea=idea)


OPTIMIZER = Optimizer(
    name="nelder-mead",
    title="Nelder–Mead",
    about="Reflects, stretches and shrinks a simplex by comparing values. It asks for no gradient.",
    settings=(SIZE,),
    solver=NelderMead,
    needs=HasVariables,
    family=Family.VALUES,
    rank=6,
    treatments=(WEIGHT_DECAY,),
    is_exact=True,
    length=SIZE.name,
)
