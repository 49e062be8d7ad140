"""Which rows each step uses, and the gradient estimators built on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Demand, Estimator
from gdviz.problems.settings import Setting, Values
from gdviz.problems.state import States
from gdviz.problems.sums.loss import Loss

SETTINGS = (
    Setting(
        "batch",
        "all",
        "Rows for each step: all, 1 (stochastic), or any number",
        ("all",),
        low=1,
        whole=True,
        scale="rows",
        variant=lambda size: "" if size == "all" else "SGD",
    ),
    Setting(
        "sampling",
        "random",
        "Draw each batch afresh, or reshuffle the rows each epoch and take them in turn",
        ("random", "shuffle"),
        numeric=False,
        idle_with=("batch", "all"),
    ),
    Setting(
        "estimator",
        "plain",
        "The batch's mean gradient, or one with its variance reduced",
        ("plain", "svrg", "sarah"),
        numeric=False,
        idle_with=("batch", "all"),
        variant=lambda word: "" if word == "plain" else str(word).upper(),
    ),
    Setting(
        "inner",
        "epoch",
        "Steps from one full gradient to the next: one epoch's worth, or any number",
        ("epoch",),
        low=1,
        high=1e9,
        whole=True,
        only_with=("estimator", ("svrg", "sarah")),
        idle_with=("batch", "all"),
    ),
)

_ROWS_AT_ONCE = 1 << 14
_STEPS_AT_ONCE = 256


@dataclass(frozen=True)
class Batches:
    """The rows of any step follow from the seed and the step alone."""

    count: int
    size: int
    shuffled: bool = False
    estimator: str = "plain"
    inner: int = 1
    seed: int = 0

    @staticmethod
    def of(count: int, settings: Values, seed: int) -> "Batches":
        size = count if settings["batch"] == "all" else min(count, int(settings["batch"]))
        if size == count:
            return Batches(count, count)
        inner = -(-count // size) if settings["inner"] == "epoch" else int(settings["inner"])
        return Batches(count, size, settings["sampling"] == "shuffle", str(settings["estimator"]), inner, seed)

    @property
    def is_exact(self) -> bool:
        return self.size == self.count or (self.estimator != "plain" and self.inner == 1)

    def uses_all(self, step: int) -> bool:
        return self.size == self.count or (self.estimator != "plain" and step % self.inner == 0)

    def rows(self, step: int) -> Ints:
        """Those for the estimate at iterate `step`, unless that uses all. No row comes twice in a batch."""
        first, block = self.block(step)
        rows: Ints = block[step - first]
        return rows

    def block(self, step: int) -> tuple[int, Ints]:
        """A run of batches of one size that includes this step's, and the step of its first."""
        together = max(1, min(_STEPS_AT_ONCE, _ROWS_AT_ONCE // self.size))
        if not self.shuffled:
            return step - step % together, _draws(self.count, self.size, together, self.seed, step // together)
        epoch, place = divmod(step, -(-self.count // self.size))
        rest = _shuffle(self.count, self.seed, epoch)[place * self.size :]
        size = min(self.size, len(rest))
        return step, rest[: size * min(together, len(rest) // size)].reshape(-1, size)

    def others(self, step: int, count: int) -> Ints:
        """Batches that the step might have drawn instead."""
        return _distinct(np.random.default_rng([self.seed, step, 1]), self.count, self.size, count)

    def costs(self, steps: Ints) -> tuple[Floats, Floats]:
        """The rows visited, and the per-row gradients evaluated, on the way to each of these iterates."""
        if self.estimator == "plain":
            drawn = self._drawn(steps).astype(float)
            return drawn, drawn
        refreshes = -(-steps // self.inner)
        starts = self.inner * np.arange(refreshes.max(initial=0))
        skipped = np.concatenate([[0], np.cumsum(self._drawn(starts + 1) - self._drawn(starts))])
        drawn = self._drawn(steps) - skipped[refreshes]
        return 1.0 * drawn + refreshes * self.count, 2.0 * drawn + refreshes * self.count

    def _drawn(self, steps: Ints) -> Ints:
        if not self.shuffled:
            return steps * self.size
        epochs, places = np.divmod(steps, -(-self.count // self.size))
        return np.asarray(epochs * self.count + places * self.size)


@lru_cache(maxsize=8)
def _shuffle(count: int, seed: int, epoch: int) -> Ints:
    return np.random.default_rng([seed, epoch]).permutation(count).astype(np.int32)


@lru_cache(maxsize=64)
def _draws(count: int, size: int, batches: int, seed: int, block: int) -> Ints:
    return _distinct(np.random.default_rng([seed, block]), count, size, batches)


def _distinct(random: np.random.Generator, count: int, size: int, batches: int) -> Ints:
    """Most batches of a large table have no repeat by luck, and only the others need the slower draw."""
    rows = np.sort(random.integers(count, size=(batches, size), dtype=np.int32), axis=1)
    for index in np.flatnonzero((rows[:, 1:] == rows[:, :-1]).any(axis=1)):
        rows[index] = np.sort(random.choice(count, size, replace=False))
    return rows


class Memory(NamedTuple):
    batches: Batches
    anchor: tuple[Floats, Floats] | None = None
    """The point and the gradient that this step's estimate corrects."""
    next_anchor: tuple[Floats, Floats] | None = None


def _fetcher(loss: Loss, batches: Batches) -> Callable[[int], tuple[Floats, Floats]]:
    """Gives a step's inputs and target. Gathering them a block at a time is much quicker than step by step."""
    held: tuple[int, list[tuple[Floats, Floats]]] = 0, []

    def fetch(step: int) -> tuple[Floats, Floats]:
        nonlocal held
        # Read once, since another thread may be replaying other steps.
        first, parts = held
        if not 0 <= step - first < len(parts):
            first, rows = batches.block(step)
            parts = list(zip(loss.inputs.take(rows, 0), loss.target.take(rows), strict=True))
            held = first, parts
        return parts[step - first]

    return fetch


def batch_estimator(loss: Loss, batches: Batches) -> Estimator:
    plain, fetch, mean_gradient = Memory(batches), _fetcher(loss, batches), loss.mean_gradient

    def whole(step: int, x: Leaves, memory: Memory | None) -> tuple[Leaves, Memory]:
        return (loss.gradients(x[0]),), plain

    def sampled(step: int, x: Leaves, memory: Memory | None) -> tuple[Leaves, Memory]:
        return (mean_gradient(x[0], *fetch(step)),), plain

    def reduced(step: int, x: Leaves, memory: Memory | None) -> tuple[Leaves, Memory]:
        point, anchor = x[0], memory.next_anchor if memory else None
        if anchor is None or batches.uses_all(step):
            gradient = loss.gradients(point)
            return (gradient,), Memory(batches, None, (point, gradient))
        drawn = fetch(step)
        gradient = mean_gradient(point, *drawn) - mean_gradient(anchor[0], *drawn) + anchor[1]
        # SVRG keeps its snapshot, where SARAH moves it along at every step.
        return (gradient,), Memory(batches, anchor, anchor if batches.estimator == "svrg" else (point, gradient))

    def costs(states: States, demand: Demand) -> dict[str, Floats]:
        visited, evaluated = batches.costs(steps := np.arange(states[0].step, states[-1].step + 1))
        # A value is a pass over all the rows, which a gradient of them all has made already.
        passes = demand.values * steps if batches.size < batches.count else 0
        return {"epochs": visited / batches.count + passes, "evaluations": (1 + demand.probes) * evaluated}

    estimate = whole if batches.size == batches.count else sampled if batches.estimator == "plain" else reduced
    return Estimator(estimate, batches.is_exact, costs=costs)
