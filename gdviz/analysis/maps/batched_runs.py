"""Many runs on a formula, stepped together: by the kernel, or by NumPy from the same equations."""

import time
from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.optim.kernel import BLOCK, block_kernel, block_source, is_compiled
from gdviz.optim.kernel_step import MOST_STATEMENTS, constants_of, form_of, split_step, whole_step
from gdviz.optim.method import Method
from gdviz.optim.optimizer import WEIGHT_DECAY
from gdviz.optim.recipe import NO_RECIPE
from gdviz.optim.stopping import RUNNING, Stopping, keep_noisy_runs, statuses
from gdviz.optim.unrolling import compiled
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.formula import Symbolic, noise_draws

STATUS, STEPS = -2, -1
_PIECE_SECONDS = 0.008
_PAGE = 2048
_WORTH_COMPILING = 600_000_000
"""Statements that NumPy would have to work through, counted for each run and step."""
_RUNS_PER_CALL = 1000
"""Calling NumPy at all costs as much as this many more runs."""


class BatchedRuns:
    """Steps arrays whose columns are runs, and whose rows are x, the rest of the state, STATUS and STEPS.

    Callers silence NumPy's warnings.
    """

    def __init__(
        self, problem: Symbolic, method: Method, stopping: Stopping, seed: int, varied: tuple[str, ...]
    ) -> None:
        # A clip or a decay that is swept must be in the equations, even if this run has none.
        method = method.with_values(**{each.name: 1.0 for each in method.optimizer.treatments if each.name in varied})
        self.problem, self.method, self.stopping, self.seed = problem, method, stopping, seed
        self.constants = constants_of(problem, method, stopping)
        noisy = "noise" in varied or self.constants["noise"] > 0
        # The rate always counts as varied, so that maps, sweeps of the rate and tuning share one kernel.
        self.split = split_step(
            whole_step(problem.calculus, method.recipe, stopping.test, noisy, form_of(problem)),
            tuple(sorted({"lr", *varied})),
        )
        self._source = block_source(self.split)
        self._kernel = block_kernel(self._source) if is_compiled(self._source) else None
        self._standing = split_step(whole_step(problem.calculus, NO_RECIPE, "gradient", False), ())
        self._page = lru_cache(maxsize=64)(self._shared_page)
        self._pace = 0.0
        """Steps of one run in a second, once measured."""

    @property
    def is_compiled(self) -> bool:
        return self._kernel is not None

    @property
    def can_compile(self) -> bool:
        return len(self.split.statements) <= MOST_STATEMENTS

    @property
    def cost(self) -> int:
        """Of a step of one run, in plain statements."""
        return max(20, len(self.split.statements)) + 120 * self.split.library_calls

    def is_worth_compiling(self, count: int) -> bool:
        """Not if NumPy gives the very same numbers for `count` runs sooner."""
        work = (count + _RUNS_PER_CALL) * self.stopping.steps * self.cost
        return self.can_compile and not self._kernel and (self.split.library_calls > 0 or work > _WORTH_COMPILING)

    def compile(self) -> None:
        if self.can_compile and not self._kernel:
            if self.split.library_calls:
                block_kernel(block_source(self._standing))
            self._kernel, self._pace = block_kernel(self._source), 0.0

    def is_noisy(self, varied: Mapping[str, Floats]) -> Mask:
        return np.asarray(np.greater(varied.get("noise", self.constants["noise"]), 0))

    def decay(self, varied: Mapping[str, Floats]) -> Floats | float:
        return varied.get(WEIGHT_DECAY.name, self.method.decay) if self.method.decay else 0.0

    def released(self, starts: Floats, varied: Mapping[str, Floats]) -> Floats:
        problem, size = self.problem, starts.shape[1]
        runs = np.zeros((len(self.split.own) + 2, len(starts)))
        runs[:size] = problem.placed(starts).T
        points, settings = runs[:size].T, self.constants | dict(varied)
        gradients = self._gradients(points)
        runs[size : 2 * size] = gradients.T
        if self.split.step.draws:
            runs[size : 2 * size] += settings["noise"] * noise_draws(self.seed, 0, 1, size).T
        slots = compiled(self.method.recipe, problem.layout).first_slots.for_arrays()(runs[:size])[:-1]
        for row, first in enumerate([*slots, *(settings[name] for name in self.split.varied)], 2 * size):
            runs[row] = first
        values = problem.values(points)
        if isinstance(measure := self.method.measure(problem), GradientMapping):
            gradients = measure.of(points, gradients)
        status = statuses(self.stopping, points, np.full((1, size), np.nan), gradients, values)
        runs[STATUS] = keep_noisy_runs(status, values, self.is_noisy(varied))
        return runs

    def _gradients(self, points: Floats) -> Floats:
        if not (self._kernel and self.split.library_calls):
            return self.problem.gradients(points)
        # NumPy's exp is not the C library's, and one wrong bit at the start can grow.
        size = points.shape[1]
        runs = np.zeros((2 * size + 2, len(points)))
        runs[:size] = points.T
        shared = self._standing.shared.for_floats(*(self.constants[name] for name in self._standing.fixed))(0, ())
        block_kernel(block_source(self._standing))(runs, np.array([shared], dtype=float), 0)
        return runs[size : 2 * size].T

    def advancing(self, runs: Floats, done: int, until: int) -> Iterator[int]:
        """Steps the runs in place, and yields the step reached every few milliseconds."""
        while done < until and (live := int(np.count_nonzero(runs[STATUS] == RUNNING))):
            load = live + (BLOCK // 8 if self._kernel else _RUNS_PER_CALL)
            pace = self._pace or (6e10 if self._kernel else 1e9) / self.cost
            shared = self._shared(done, max(1, min(until - done, int(pace * _PIECE_SECONDS / load))))
            began = time.perf_counter()
            with np.errstate(all="ignore"):
                self._advance(runs, shared, done)
            if len(shared) > 4:
                self._pace = min(load * len(shared) / (time.perf_counter() - began), 2 * pace)
            yield (done := done + len(shared))

    def replayed(self, checkpoint: Floats, done: int, which: Ints) -> Floats:
        """Some runs' points from step `done` to the last, as (runs, points, variables)."""
        runs, size = checkpoint.take(which, axis=1), self.problem.layout.size
        points = np.empty((self.stopping.steps + 1 - done, size, len(which)))
        points[0] = runs[:size]
        for row, step in enumerate(range(done, self.stopping.steps), 1):
            self._advance(runs, self._shared(step, 1), step)
            points[row] = runs[:size]
        return points.transpose(2, 0, 1)

    def _shared(self, done: int, count: int) -> Floats:
        """What the runs share in the next `count` steps, or in as many of them as lie on one page."""
        page, row = divmod(done, _PAGE)
        return self._page(page)[row : row + count]

    def _shared_page(self, page: int) -> Floats:
        split, first = self.split, page * _PAGE + 1
        shared = split.shared.for_floats(*(self.constants[name] for name in split.fixed))
        count = min(_PAGE, self.stopping.steps + 1 - first)
        draws = split.step.drawn(self.seed, first, count).tolist() if split.step.draws else [()] * count
        return np.array([shared(step, row) for step, row in enumerate(draws, first)], dtype=float)

    def _advance(self, runs: Floats, shared: Floats, done: int) -> None:
        if self._kernel:
            self._kernel(runs, shared, done)
        else:
            self._advance_arrays(runs, shared, done)

    def _advance_arrays(self, runs: Floats, shared: Floats, done: int) -> None:
        advance = self.split.advance.for_arrays()
        columns: Ints = np.flatnonzero(runs[STATUS] == RUNNING)
        own = list(runs[:STATUS].take(columns, axis=1))
        for step, row in enumerate(shared.tolist(), done + 1):
            *changed, status = advance(own, row)
            own[: len(changed)] = changed
            is_last = step == done + len(shared)
            if is_last or np.count_nonzero(status):
                block = np.empty((len(runs), len(columns)))
                for index, values in enumerate([*own, status, step]):
                    block[index] = values
                leaving = (block[STATUS] != RUNNING) | is_last
                runs[:, columns[leaving]] = block[:, leaving]
                if leaving.all():
                    return
                columns, own = columns[~leaving], list(block[:STATUS].compress(~leaving, axis=1))
