"""The one driver. It steps in short chunks, so that a caller can show progress or stop."""

import time
from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.errors import UserCodeError
from gdviz.optim.chunks import StepChunk as StepChunk
from gdviz.optim.compiled_run import StepBlock, compiled_run
from gdviz.optim.early_stopping import until_best
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge
from gdviz.optim.solver import Solver
from gdviz.optim.stopping import FARTHEST, RUNNING, Stopping, keep_noisy_runs, statuses
from gdviz.problems.constraints.stationarity import GradientMapping
from gdviz.problems.problem import Monitor, is_cheap
from gdviz.problems.state import Measurements, State, States

_CHUNK_SECONDS = 0.006
_FIRST_COUNT = 4
_COLLAPSED = 1e-12
_GROWTH = 16
_LARGEST_COUNT = 2048


def drive(solver: Solver, stopping: Stopping) -> Iterator[StepChunk]:
    chunks, patience = _chunks(solver, stopping), solver.problem.patience
    return until_best(solver, chunks, patience) if patience else chunks


def _chunks(solver: Solver, stopping: Stopping) -> Iterator[StepChunk]:
    monitor, kernel = solver.problem.monitor(solver.estimator), compiled_run(solver, stopping)
    if not stopping.tol or (stopping.test == "gradient" and not solver.method.decay):
        monitor.tolerance = stopping.tol
    # A formula's steps are so quick that timing a few of them first would cost more than it saves.
    count = (128 if solver.method.is_elementwise else solver.first_chunk) if is_cheap(solver.problem) else _FIRST_COUNT
    count, most = 0 if kernel and kernel.is_ready else count, _LARGEST_COUNT
    tail: Floats | None = None
    state: State | None = None
    while True:
        with np.errstate(all="ignore"):
            block = kernel.advance(state, stopping.steps) if state and kernel else None
            if block is None:
                began = time.perf_counter()
                try:
                    block = _stepped(solver, monitor, stopping, state, count, tail)
                except UserCodeError:
                    # One step at a time, so that those before the exception are kept, and none past the stop counts.
                    if count == (least := int(state is not None)):
                        raise
                    count, most = least, 1
                    continue
                fitting = int(count * _CHUNK_SECONDS / max(time.perf_counter() - began, 1e-9))
                # Steps past the stop are wasted, and Newton's method or a search needs few and dear ones.
                wanted = _GROWTH * count if solver.method.is_elementwise else max(count, block.last.step // 3)
                count = max(1, min(wanted, most, fitting))
            rows, rates, state, status = block
            points = _progress(solver, rows.points, tail, state)
            tail = (points if tail is None else np.concatenate([tail, points[-TAIL:]]))[-TAIL:]
            if status != RUNNING or state.step == stopping.steps:
                outcome = _verdict(solver, stopping, tail, status, rows.gradient_norms[-1:])
                break
        yield StepChunk(rows, rates, state)
    yield StepChunk(rows, rates, state, outcome, {**monitor.findings(state, rows), **solver.findings(state)})


def _progress(solver: Solver, points: Floats, tail: Floats | None, last: State) -> Floats:
    """The points for the verdict. While a solver has others in play, an iterate that rests is no standstill."""
    rivals = solver.rivals(States([last]))
    if rivals is None or (np.abs(rivals - points[-1]) <= _COLLAPSED * np.abs(points[-1]).max()).all():
        return points
    before = np.concatenate([np.full_like(points[:1], np.nan) if tail is None else tail[-1:], points[:-1]])
    return np.asarray(points[(points != before).any(axis=1)])


def _stepped(
    solver: Solver, monitor: Monitor, stopping: Stopping, state: State | None, count: int, tail: Floats | None
) -> StepBlock:
    first = state or solver.first()
    states = solver.advance(first, min(count, stopping.steps - first.step))
    states = states if state else states.after(first)
    rows, rates = monitor.measure(states, states[-1].step == stopping.steps), np.array(states.column("rate"), float)
    calls = {} if solver.method.is_elementwise else {"calls": np.array(states.column("calls"), float)}
    costs = solver.estimator.costs(states, solver.method.recipe.demand)
    rows = rows._replace(extras={**rows.extras, **costs, **calls})
    tested = rows
    if isinstance(solver.measure, GradientMapping):
        rows = rows._replace(gradient_norms=norms(residuals := solver.measure.of(rows.points, rows.gradients)))
        tested = rows._replace(gradients=residuals)
    status = _statuses(stopping, tested, rates, tail, solver, solver.rivals(states))
    if not len(stops := np.flatnonzero(status)):
        return StepBlock(rows, rates, states[-1], RUNNING)
    last = stops[0]
    return StepBlock(rows.head(last + 1), rates[: last + 1], states[last], int(status[last]))


def _statuses(
    stopping: Stopping, rows: Measurements, rates: Floats, tail: Floats | None, solver: Solver, rivals: Floats | None
) -> Floats:
    estimated = not solver.estimator.exact
    points, gradients = rows.points, rows.gradients
    if not points.shape[1]:
        # Where only the gradient's norm is recorded, it stands for the gradient.
        points, gradients = np.zeros((len(points), 1)), rows.gradient_norms[:, None]
    before = np.concatenate(
        [np.full_like(points[:1], np.nan) if tail is None or not tail.size else tail[-1:], points[:-1]]
    )
    if rivals is not None:
        # Such a solver goes on where there is no gradient.
        before, gradients = rivals, np.where(np.isfinite(gradients), gradients, FARTHEST)
    is_partial = estimated or solver.method.recipe.is_selective
    status = statuses(stopping, points, before, gradients, rows.values, rates if is_partial else None)
    if rows.measured is not None:
        status[~rows.measured] = RUNNING
    if estimated and tail is None:
        status[:1] = keep_noisy_runs(status[:1], rows.values[:1], estimated)
    return status


def _verdict(solver: Solver, stopping: Stopping, tail: Floats, status: int, gradient_norm: Floats) -> Outcome:
    start, is_noisy = solver.problem.layout.join(solver.start), not solver.estimator.exact
    endings = Endings(start[None], tail[-1:], np.array([status]), gradient_norm, lambda _: tail[None], is_noisy)
    endings = endings._replace(decay=solver.method.decay)
    return OUTCOMES[int(judge(solver.measure, stopping, solver.method.sign, endings)[0])]
