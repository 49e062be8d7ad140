"""A rule whose every step is projected onto the feasible set. A line search then follows the projected arc."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.optim.directions import Direction, steepest
from gdviz.optim.solver import Explanation, Oracle
from gdviz.optim.solvers.equations import RuleSolver
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.stationarity import Face, mapping_of
from gdviz.problems.layout import Leaves
from gdviz.problems.state import State

if TYPE_CHECKING:
    from gdviz.optim.method import Method

_FARTHEST = 1e9
"""A step this many times as long as the point is far from the origin comes from rounding."""
_JAMMED = 1e-11


class _Memory(NamedTuple):
    """What a direction method has learnt holds only while the same constraints bind."""

    binding: bytes
    own: Any
    point: Floats


class ProjectedSolver(RuleSolver):
    projects = True

    def __init__(self, problem: Constrained, method: "Method", start: Sequence[float], seed: int) -> None:
        super().__init__(problem, method, start, seed)
        self._feasible, self._mapping = problem.feasible, mapping_of(problem, method.sign)
        project = self._project = problem.feasible.project_floats
        if update := self._update:

            def projected(step: int, x: Leaves, g: Leaves, slots: Any) -> tuple[Leaves, Any]:
                x, slots = update(step, x, g, slots)
                return project(x), slots

            self._update = projected

    def _landed(self, x: Leaves) -> Leaves:
        return self._project(x)

    def _along(self, x: Leaves, heading: Floats) -> Floats:
        return -self._feasible.residuals(np.array(x), -heading)

    def _direction(self, oracle: Oracle, state: State, direction: Direction) -> tuple[Floats, Any]:
        """The method sees only the face on which the run stands."""
        point, whole = np.array(state.x), oracle.estimate_in(state)
        pushes, (g,) = self._feasible.pushes(point[None], whole[None])
        binding, memory = (pushes != 0).tobytes(), state.slots.direction
        if memory and self.method.search != "none" and norms(point - memory.point) <= _JAMMED * norms(point):
            # A constraint that is all but active can bend every direction uphill, except the gradient's own.
            return steepest(oracle, whole, "The last step got nowhere, so this one projects the whole gradient."), None
        if isinstance(face := self._mapping.face(point), Face):
            oracle.notes.append(("Along the binding constraints, H is the Lagrangian's, and g", g))
            oracle.curving = face
        own = memory.own if memory and memory.binding == binding else None
        d, own = direction(oracle, point, g, own, self.method.search != "none")
        if isinstance(face, Face):
            d = face.tangent(point, d)
        if norms(d) > _FARTHEST * norms(point) > 0:
            d, own = steepest(oracle, g, "There is next to no curvature, so the step follows the gradient."), None
        elif self.method.search != "none" and not g @ self._along(state.x, d) < -1e-8 * norms(g) * norms(d):
            d, own = steepest(oracle, g, "Within the constraints that way is not downhill."), None
        return d, _Memory(binding, own, point)

    def explain(self, before: State) -> Explanation:
        free = super().explain(before)
        led = next(each.results for each in reversed(free.workings) if each.target == "x")
        with np.errstate(all="ignore"):
            return replace(free, move=np.array(self._project(led.tolist())) - free.point, unprojected=led)
