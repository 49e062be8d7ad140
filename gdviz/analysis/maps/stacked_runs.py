"""Many runs on a user's function, which no kernel can call, but which takes all their points at once."""

from collections.abc import Mapping

import numpy as np

from gdviz.analysis.maps.batched_runs import BatchedRuns
from gdviz.arrays import Floats
from gdviz.optim.kernel import STATUS, STEPS
from gdviz.optim.method import Method
from gdviz.optim.stopping import RUNNING, Stopping, statuses
from gdviz.optim.unrolling import Compiled, compiled
from gdviz.problems.layout import Layout
from gdviz.problems.problem import Problem

_MOST_VARIABLES = 20


def _rule(problem: Problem, method: Method) -> Compiled:
    """A formula's step, in which each coordinate is a leaf. Here a leaf holds that coordinate of every run."""
    return compiled(method.recipe, Layout(((),) * problem.layout.size))


def can_stack(problem: Problem, method: Method) -> bool:
    is_plain = method.is_elementwise and not method.recipe.is_selective and problem.layout.size <= _MOST_VARIABLES
    return problem.takes_batches and is_plain and not _rule(problem, method).requests


class StackedRuns(BatchedRuns):
    def __init__(
        self, problem: Problem, method: Method, stopping: Stopping, seed: int, varied: tuple[str, ...]
    ) -> None:
        super().__init__(problem, method, stopping, seed, varied)
        self.constants = dict(zip(self.method.recipe.parameters, self.method.constants, strict=True)) | {"noise": 0.0}
        # A gradient by differences takes a few values for each variable.
        self.cost = int(problem.cost * max(1, problem.layout.size / 2))
        self._rule, self._varied = _rule(problem, self.method), varied

    def released(self, starts: Floats, varied: Mapping[str, Floats]) -> Floats:
        gradients, unknown = self.problem.gradients(starts), np.full_like(starts, np.nan)
        status = statuses(self.stopping, starts, unknown, gradients, self.problem.values(starts))
        slots, settings = self._rule.first_slots.for_arrays()(starts.T), (varied[name] for name in self._varied)
        return np.array(np.broadcast_arrays(*starts.T, *gradients.T, *slots, *settings, status, 0.0))

    def _advance(self, runs: Floats, done: int, count: int, records: bool = False) -> Floats:
        size, last_slot = self.problem.layout.size, STATUS - len(self._varied)
        recorded = np.empty((count if records else 0, size, runs.shape[1]))
        with np.errstate(all="ignore"):
            for index, step in enumerate(range(done + 1, done + count + 1)):
                if len(which := np.flatnonzero(runs[STATUS] == RUNNING)):
                    own = runs.take(which, axis=1)
                    settings = self.constants | dict(zip(self._varied, own[last_slot:STATUS], strict=True))
                    update = self._rule.update.for_arrays(*(settings[name] for name in self.method.recipe.parameters))
                    x, slots = update(step, own[:size], own[size : 2 * size], own[2 * size : last_slot])
                    points = np.stack(np.broadcast_arrays(*x, own[0])[:-1], axis=1)
                    gradients = self.problem.gradients(points)
                    own[STATUS] = statuses(self.stopping, points, own[:size].T, gradients, self.problem.values(points))
                    own[:last_slot] = np.broadcast_arrays(*points.T, *gradients.T, *slots)
                    own[STEPS] = step
                    runs[:, which] = own
                if records:
                    recorded[index] = runs[:size]
        return recorded
