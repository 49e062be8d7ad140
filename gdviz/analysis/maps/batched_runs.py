"""Many runs stepped together: on a formula, by a kernel."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.optim.kernel import STATUS, kernel_of
from gdviz.optim.kernel_step import constants_of, is_plain_arithmetic, step_of, whole_step
from gdviz.optim.method import Method
from gdviz.optim.optimizer import WEIGHT_DECAY
from gdviz.optim.recipe import NO_RECIPE
from gdviz.optim.stopping import RUNNING, Stopping, keep_noisy_runs, statuses
from gdviz.optim.tails import TAIL
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.formula import Symbolic, noise_draws
from gdviz.problems.problem import Problem

_PIECE = 100_000_000
"""A few milliseconds' work, in statements, counted for each run and step."""
_LONGEST_PIECE = 4096


class BatchedRuns(ABC):
    """Steps arrays whose columns are runs, and whose rows are x, the rest of the state, STATUS and STEPS.

    Callers silence NumPy's warnings.
    """

    constants: dict[str, float]
    cost: int
    """Of one step of one run, in a kernel's statements."""

    def __init__(
        self, problem: Problem, method: Method, stopping: Stopping, seed: int, varied: tuple[str, ...]
    ) -> None:
        # A clip or a decay that is swept must be in the equations, even if this run has none.
        method = method.with_values(**{each.name: 1.0 for each in method.optimizer.treatments if each.name in varied})
        self.problem, self.method, self.stopping, self.seed = problem, method, stopping, seed

    @abstractmethod
    def released(self, starts: Floats, varied: Mapping[str, Floats]) -> Floats: ...

    @abstractmethod
    def _advance(self, runs: Floats, done: int, count: int, records: bool = False) -> Floats:
        """Steps the running columns in place. With `records`, gives their points as (steps, variables, runs)."""

    def is_noisy(self, varied: Mapping[str, Floats]) -> Mask:
        return np.asarray(np.greater(varied.get("noise", self.constants["noise"]), 0))

    def decay(self, varied: Mapping[str, Floats]) -> Floats | float:
        return varied.get(WEIGHT_DECAY.name, self.method.decay) if self.method.decay else 0.0

    def advancing(self, runs: Floats, done: int, until: int) -> Iterator[int]:
        """Steps the runs in place, and yields the step reached every few milliseconds."""
        piece = max(1, min(_PIECE // (self.cost * runs.shape[1]), _LONGEST_PIECE))
        while done < until and (runs[STATUS] == RUNNING).any():
            self._advance(runs, done, count := min(piece, until - done))
            yield (done := done + count)

    def replayed(self, checkpoint: Floats, done: int, which: Ints) -> Floats:
        """Some runs' last points, as (runs, points, variables): those after step `done`, or all of a short run."""
        runs = checkpoint.take(which, axis=1)
        first = runs[None, : self.problem.layout.size].copy()
        points = self._advance(runs, done, self.stopping.steps - done, True)
        return (np.concatenate([first, points]) if len(points) < TAIL else points).transpose(2, 0, 1)


class KernelRuns(BatchedRuns):
    problem: Symbolic

    def __init__(
        self, problem: Symbolic, method: Method, stopping: Stopping, seed: int, varied: tuple[str, ...]
    ) -> None:
        super().__init__(problem, method, stopping, seed, varied)
        self.constants = constants_of(problem, self.method, stopping)
        noisy = "noise" in varied or self.constants["noise"] > 0
        # The rate always counts as varied, so that maps, sweeps of the rate and tuning share one kernel.
        step = step_of(problem, self.method, stopping.test, noisy)
        self.kernel = kernel_of(step, tuple(sorted({"lr", *varied})), False)
        self.cost = self.kernel.cost

    def released(self, starts: Floats, varied: Mapping[str, Floats]) -> Floats:
        problem, size = self.problem, starts.shape[1]
        runs = np.zeros((len(self.kernel.rows), len(starts)))
        runs[:size] = problem.placed(starts).T
        points, settings = runs[:size].T, self.constants | dict(varied)
        gradients = self._gradients(points)
        runs[size : 2 * size] = gradients.T
        if self.kernel.step.draws:
            runs[size : 2 * size] += settings["noise"] * noise_draws(self.seed, 0, 1, size).T
        slots = self.kernel.step.first_slots.for_arrays()(runs[:size])
        for row, first in enumerate([*slots, *(settings[name] for name in self.kernel.varied)], 2 * size):
            runs[row] = first
        # A single run refuses a start with no finite gradient, even where a wall would hold it.
        values = np.where(np.isfinite(gradients).all(axis=1), problem.values(points), np.nan)
        if isinstance(measure := self.method.measure(problem), GradientMapping):
            gradients = measure.of(points, gradients)
        status = statuses(self.stopping, points, np.full((1, size), np.nan), gradients, values)
        runs[STATUS] = keep_noisy_runs(status, values, self.is_noisy(varied))
        return runs

    def _gradients(self, points: Floats) -> Floats:
        if is_plain_arithmetic(self.problem.calculus):
            return self.problem.gradients(points)
        # NumPy's exp is not the C library's, and one wrong bit at the start can grow.
        size = points.shape[1]
        runs = np.zeros((2 * size + 2, len(points)))
        runs[:size] = points.T
        standing = kernel_of(whole_step(self.problem.calculus, NO_RECIPE, "gradient", False), (), False, True)
        standing.advance(runs, self.constants, self.seed, 0, 1)
        return runs[size : 2 * size].T

    def _advance(self, runs: Floats, done: int, count: int, records: bool = False) -> Floats:
        return next(iter(self.kernel.advance(runs, self.constants, self.seed, done, count, records)), runs[:0])
