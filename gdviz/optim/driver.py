"""The one driver. It steps in short batches, so that a caller can show progress or stop."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.kernel_sprint import Stretch, sprinter_for
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge
from gdviz.optim.stepper import Stepper
from gdviz.optim.stopping import RUNNING, Stopping, statuses, with_a_chance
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
    # Steps past the stop are wasted, and Newton's method or a search needs few and dear ones.
    growth = _GROWTH if stepper.method.is_elementwise else 2
    tail = np.empty((0, len(problem.variables)))
    state: State | None = None
    sprinter = sprinter_for(stepper, stopping)
    while True:
        with np.errstate(all="ignore"):
            stretch = None
            if state and sprinter and sprinter.is_worth_it(state[0]):
                stretch = sprinter.sprint(state, stopping.steps)
            if stretch is None:
                began = time.perf_counter()
                stretch = _stepped(stepper, stopping, state, count, tail)
                fitting = int(count * BATCH_SECONDS / max(time.perf_counter() - began, 1e-9))
                count = max(1, min(growth * count, _LARGEST_COUNT, fitting))
            rows, rates, state, status = stretch
            tail = np.concatenate([tail, rows.points[-TAIL:]])[-TAIL:]
            finished = status != RUNNING or state[0] == stopping.steps
            outcome = _verdict(stepper, stopping, tail, status, rows.slopes[-1]) if finished else None
        yield Batch(rows, rates, state, outcome)
        if finished:
            return


def _stepped(stepper: Stepper, stopping: Stopping, state: State | None, count: int, tail: Floats) -> Stretch:
    states = [] if state else [stepper.first()]
    state = state or states[0]
    states += stepper.advance(state, min(count, stopping.steps - state[0]))
    rows = stepper.problem.record(states, stepper.estimator.exact, states[-1][0] == stopping.steps)
    rates = np.array([each[3][-1] for each in states], dtype=float)
    status = _statuses(stepper, stopping, rows, rates, tail)
    if not len(stops := np.flatnonzero(status)):
        return Stretch(rows, rates, states[-1], RUNNING)
    last = stops[0]
    return Stretch(_head(rows, last + 1), rates[: last + 1], states[last], int(status[last]))


def _statuses(stepper: Stepper, stopping: Stopping, rows: Rows, rates: Floats, tail: Floats) -> Floats:
    points, gradients, estimated = rows.points, rows.gradients, not stepper.estimator.exact
    if not stepper.problem.variables:
        points, gradients, tail = np.zeros((len(points), 1)), rows.slopes[:, None], np.zeros((len(tail), 1))
    before = np.concatenate([tail[-1:] if len(tail) else np.full_like(points[:1], np.nan), points[:-1]])
    status = statuses(stopping, points, before, gradients, rows.values, rates if estimated else None)
    if rows.measured is not None:
        status[~rows.measured] = RUNNING
    if estimated and not len(tail):
        status[:1] = with_a_chance(status[:1], rows.values[:1], estimated)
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
    endings = Endings(
        start[None], tail[-1:], np.array([status]), np.array([slope]), lambda _: tail[None], not stepper.estimator.exact
    )
    return OUTCOMES[int(judge(stepper.problem, stopping, stepper.method.sign, endings)[0])]
