"""The one driver. It steps in short batches, so that a caller can show progress or stop."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge
from gdviz.optim.stepper import Stepper
from gdviz.optim.stopping import RUNNING, Stopping, statuses
from gdviz.problems.problem import Rows, State

BATCH_SECONDS = 0.006
_FIRST_COUNT = 4
_GROWTH = 16
_LARGEST_COUNT = 2048


class Batch(NamedTuple):
    """Consecutive steps. The first batch begins with the start."""

    rows: Rows
    rates: Floats
    """The rate of the step that led to each row."""
    last: State
    outcome: Outcome | None
    """Set on the final batch."""


def drive(stepper: Stepper, stopping: Stopping) -> Iterator[Batch]:
    problem = stepper.problem
    # A formula's steps are so quick that timing a few of them first would cost more than it saves.
    count = 128 if problem.scalar_leaves and stepper.method.is_elementwise else _FIRST_COUNT
    tail = np.empty((0, len(problem.variables)))
    state: State | None = None
    while True:
        began = time.perf_counter()
        with np.errstate(all="ignore"):
            states = [] if state else [stepper.first()]
            state = state or states[0]
            states += stepper.advance(state, min(count, stopping.steps - state[0]))
            rows = problem.record(states, stepper.estimator.exact, states[-1][0] == stopping.steps)
            status = _statuses(stepper, stopping, rows, tail)
            if len(stops := np.flatnonzero(status)):
                states, rows = states[: stops[0] + 1], _head(rows, stops[0] + 1)
            state, tail = states[-1], np.concatenate([tail, rows.points[-TAIL:]])[-TAIL:]
            finished = len(stops) or state[0] == stopping.steps
            outcome = (
                _verdict(stepper, stopping, tail, int(status[len(states) - 1]), rows.slopes[-1]) if finished else None
            )
        elapsed = time.perf_counter() - began
        count = max(1, min(_GROWTH * count, _LARGEST_COUNT, int(count * BATCH_SECONDS / max(elapsed, 1e-9))))
        yield Batch(rows, np.array([each[3][-1] for each in states], dtype=float), state, outcome)
        if finished:
            return


def _statuses(stepper: Stepper, stopping: Stopping, rows: Rows, tail: Floats) -> Floats:
    points, gradients = rows.points, rows.gradients
    if not stepper.problem.variables:
        points, gradients, tail = np.zeros((len(points), 1)), rows.slopes[:, None], np.zeros((len(tail), 1))
    before = np.concatenate([tail[-1:] if len(tail) else np.full_like(points[:1], np.nan), points[:-1]])
    status = statuses(stopping, points, before, gradients, rows.values)
    if rows.measured is not None:
        status[~rows.measured] = RUNNING
    if not len(tail) and not stepper.estimator.exact and np.isfinite(rows.values[0]):
        # Noise gets its chance to shake a run off the saddle that it starts on.
        status[0] = RUNNING
    return status


def _head(rows: Rows, count: int) -> Rows:
    measured = None if rows.measured is None else rows.measured[:count]
    extras = {name: series[:count] for name, series in rows.extras.items()}
    return Rows(
        rows.points[:count],
        rows.values[:count],
        rows.gradients[:count],
        rows.slopes[:count],
        measured,
        extras,
    )


def _verdict(stepper: Stepper, stopping: Stopping, tail: Floats, status: int, slope: float) -> Outcome:
    start = stepper.problem.point(stepper.start)
    endings = Endings(start[None], tail[-1:], np.array([status]), np.array([slope]), lambda _: tail[None])
    return OUTCOMES[int(judge(stepper.problem, stopping, stepper.method.maximize, endings)[0])]
