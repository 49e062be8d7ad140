"""Many starts released together, and where each is at each step."""

from dataclasses import dataclass

import numpy as np

from gdviz.analysis.maps.batched_runs import BatchedRuns
from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.maps.work import Work
from gdviz.arrays import Floats, Ints
from gdviz.optim.kernel import STATUS
from gdviz.optim.stopping import BROKEN, FARTHEST
from gdviz.problems.problem import Limits

USUAL_COUNT = 2500
COUNT_BY_DRIVER = 100
"""For methods that take each run through the driver."""
MOST_NUMBERS = 8_000_000
_MOST_MARKS = 1000
_FEWEST_MARKS = 50


@dataclass(frozen=True, eq=False)
class Swarm:
    steps: Ints
    """The steps that were kept: all of a short run, and ever fewer of a long one."""
    points: Floats
    """(steps, starts, variables). A run stays where it stopped, and is NaN once it diverged or left the domain."""

    def index_at(self, step: int) -> int:
        return int(np.searchsorted(self.steps, step, "right")) - 1

    def at(self, step: int) -> Floats:
        """The points at the last kept step that is not after `step`."""
        return np.asarray(self.points[max(0, self.index_at(step))])

    def __repr__(self) -> str:
        return f"<gdviz.Swarm of {self.points.shape[1]:,} starts over {self.steps[-1]:,} steps>"


def scattered(window: Limits, count: int, seed: int) -> Floats:
    """Spread evenly, but on no grid, whose rows would move as stripes: multiples of an irrational step."""
    root = 2.0
    for _ in range(40):
        root = (1 + root) ** (1 / (len(window) + 1))
    strides = root ** -np.arange(1.0, len(window) + 1)
    shares = (np.random.default_rng(seed).random(len(window)) + np.arange(count)[:, None] * strides) % 1
    low, high = np.array(window).T
    return np.asarray(low + shares * (high - low))


def kept_steps(steps: int, numbers: int) -> Ints:
    most = int(np.clip(MOST_NUMBERS // numbers, _FEWEST_MARKS, _MOST_MARKS))
    if steps <= most:
        return np.arange(steps + 1)
    return np.union1d(np.arange(most // 2), np.geomspace(most // 2, steps, most // 2).round().astype(int))


def release(ensemble: Ensemble, starts: Floats) -> Work[Swarm]:
    steps = kept_steps(ensemble.stopping.steps, starts.size)
    swarm = Swarm(steps, np.empty((len(steps), *starts.shape)))
    batched = ensemble.batched()
    yield from _together(batched, starts, swarm) if batched else _one_by_one(ensemble, starts, swarm)
    return swarm


def _together(batched: BatchedRuns, starts: Floats, swarm: Swarm) -> Work[None]:
    with np.errstate(all="ignore"):
        runs = batched.released(starts, {})
    done = 0
    for index, step in enumerate(swarm.steps.tolist()):
        for _ in batched.advancing(runs, done, step):
            yield index / len(swarm.steps)
        swarm.points[index] = np.where(runs[STATUS] == BROKEN, np.nan, runs[: starts.shape[1]]).T
        done = step


def _one_by_one(ensemble: Ensemble, starts: Floats, swarm: Swarm) -> Work[None]:
    for index, start in enumerate(starts):
        for chunk in ensemble.chunks(start):
            rows = chunk.rows
            has_value = np.isfinite(rows.values) & np.isfinite(rows.gradient_norms)
            if rows.measured is not None:
                # A large table's loss is measured only at a stride, and is NaN in between.
                has_value |= ~rows.measured
            is_sound = has_value & (np.abs(rows.points).max(axis=1) < FARTHEST)
            first = chunk.last.step + 1 - len(is_sound)
            later = swarm.steps >= first
            points = np.where(is_sound[:, None], rows.points, np.nan)
            swarm.points[later, index] = points[np.minimum(swarm.steps[later] - first, len(points) - 1)]
            yield index / len(starts)
