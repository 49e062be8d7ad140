"""Which step each frame of an animation shows."""

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.scene.results import Result, RunResult

_BLOCKS = 240
_SAMPLES_A_BLOCK = 32
_EVEN_SHARE = 0.12
_HELD_SHARE = 0.06
_SLOWEST = 4
"""No step gets more frames than this, unless there are frames to spare."""


def even_steps(first: int, last: int, count: int) -> Ints:
    return np.rint(np.linspace(first, last, count)).astype(int)


def paced_steps(result: Result, first: int, last: int, count: int) -> Ints:
    """Slow where the paths move and quick where they creep or only jitter, with a rest at the end."""
    if last <= first or not result.shown:
        return even_steps(first, last, count)
    # Single steps at first, and then ever longer blocks.
    edges = np.unique(np.rint(np.geomspace(1, last - first + 1, _BLOCKS)).astype(int)) + first - 1
    lengths = np.diff(edges)
    motion = np.sum([_shares(_motion(result, run, edges)) for run in result.shown], axis=0)
    weights = (1 - _EVEN_SHARE) * _shares(motion) + _EVEN_SHARE * _shares(lengths)
    moving = count - int(_HELD_SHARE * count)
    most = lengths * max(_SLOWEST, 1.5 * moving / (last - first)) / moving
    for _ in range(8):
        weights = np.minimum(_shares(weights), most)
    clock = np.append(0, np.cumsum(_shares(weights)))
    steps = np.rint(np.interp(np.linspace(0, 1, moving), clock, edges)).astype(int)
    return np.append(steps, np.full(count - moving, last))


def _shares(amounts: Floats | Ints) -> Floats:
    return np.asarray(amounts / (amounts.sum() or 1.0))


def _motion(result: Result, run: RunResult, edges: Ints) -> Floats:
    """How far the run's mean place moves from block to block. What happens out of view does not count."""
    steps = np.rint(np.linspace(np.append(edges[0], edges[:-1] + 1), edges, _SAMPLES_A_BLOCK)).astype(int)
    steps = np.minimum(steps, run.trace.steps)
    if run.points.shape[1] and result.limits:
        low, high = np.array(result.limits).T
        places = (np.clip(run.points[steps], low, high) - low) / (high - low)
    else:
        # A network's loss may be measured only now and then.
        known = np.flatnonzero(np.isfinite(run.values))
        losses = np.interp(steps, known, run.values[known]) if len(known) else np.zeros(steps.shape)
        places = np.minimum(losses, 2 * abs(losses[0, 0]))[..., None]
    return np.asarray(np.nan_to_num(np.linalg.norm(np.diff(places.mean(axis=0), axis=0), axis=1)))
