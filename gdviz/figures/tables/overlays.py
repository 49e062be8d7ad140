"""Why SGD wanders: the current batch has a landscape of its own, and other batches point other ways."""

from typing import NamedTuple

import numpy as np

from gdviz.analysis.bounds import batches_of
from gdviz.analysis.grids import grid_over
from gdviz.arrays import Floats, Ints
from gdviz.figures.contours import level_lines
from gdviz.figures.layer import ARROW_LENGTH, Layer, Overlay, Viewport, arrow, has_plane
from gdviz.figures.marks import Arrows, Lines
from gdviz.figures.theme import faded
from gdviz.figures.view import Frame, Toggle, has
from gdviz.notation import counted
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.sums.problem import SAMPLE_ROWS, FiniteSum
from gdviz.scene.results import RunResult

BATCH = Toggle("batch", "The batch's own contours")
FAN = Toggle("fan", "Other batches' gradients")

_SIDE = 71
_SHARES = (np.arange(1, 8) / 8) ** 2
_FAN_SIZE = 24


class Drawn(NamedTuple):
    run: RunResult
    step: int
    """The iterate at which the batch's gradient was taken."""
    rows: Ints


def current_batch(frame: Frame) -> Drawn | None:
    """That of the step which led the run in focus to the playhead, as in the inspector. None if it used all rows."""
    run = frame.result.focus
    if run is None or not run.run.visible or run.trace.replay is None:
        return None
    batches, step = batches_of(run.replay.solver)[1], max(min(frame.step, run.trace.steps) - 1, 0)
    return None if batches.uses_all(step) else Drawn(run, step, batches.rows(step))


def _no_batch(frame: Frame) -> Layer:
    run = frame.result.focus
    return Layer(notes=(f"This step of {run.name} uses all the rows.",) if run else ())


def _contours(frame: Frame, viewport: Viewport) -> Layer:
    if (drawn := current_batch(frame)) is None:
        return _no_batch(frame)
    loss = frame.problem_as(FiniteSum).loss

    def traced() -> Floats:
        places, rows = grid_over(viewport.window, _SIDE), drawn.rows
        if not loss.is_cheap:
            rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
        with np.errstate(all="ignore"):
            values = loss.subset(rows).values(viewport.plane.lift(places))
            finite = values[np.isfinite(values)]
            return level_lines(
                viewport.window, values, np.unique(np.quantile(finite, _SHARES)) if finite.size else finite
            )

    key = drawn.run.trace, drawn.step, viewport.plane, viewport.window
    lines = Lines(frame.once(f"batch on {viewport.name}", key, traced), faded(frame.pen(drawn.run).colour, 0.6), 1.0)
    some = "a sample of " if not loss.is_cheap and len(drawn.rows) >= SAMPLE_ROWS else ""
    return Layer(
        (lines,), notes=(f"Coloured contours: J on {some}this step's {counted(len(drawn.rows), 'row')} alone.",)
    )


def _fan(frame: Frame, viewport: Viewport) -> Layer:
    if (drawn := current_batch(frame)) is None:
        return Layer() if frame.shows(BATCH) else _no_batch(frame)
    (problem, batches), theme = batches_of(drawn.run.replay.solver), frame.theme
    point = drawn.run.points[drawn.step]

    def gradients() -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            rows = drawn.rows, *batches.others(drawn.step, _FAN_SIZE)
            each = [problem.loss.batch_gradient(point, some) for some in rows]
            return point, np.array([problem.gradients(point), *each])

    at, found = frame.once(f"fan on {viewport.name}", (drawn.run.trace, drawn.step), gradients)
    tail, pulls = viewport.plane.project(at), -found @ viewport.plane.basis.T
    # One scale for all, so that near the minimum the true gradient is seen to be lost in the noise.
    pulls *= 1.1 * ARROW_LENGTH / np.sqrt(np.mean([viewport.length(pull) ** 2 for pull in pulls]))
    if not np.isfinite(pulls).all():
        return Layer()
    marks = (
        Arrows(np.broadcast_to(tail, pulls[2:].shape), tail + pulls[2:], faded(theme.ink, 0.4), 1.0),
        *arrow(viewport, tail, pulls[1], "this batch", frame.pen(drawn.run).colour, theme),
        *arrow(viewport, tail, pulls[0], "−∇J", theme.gradient, theme),
    )
    return Layer(marks, notes=("Grey arrows: where other batches would pull.",))


def _has_named_plane(problem: Problem) -> bool:
    return isinstance(problem, FiniteSum) and has(HasVariables, 2)(problem)


def _is_sampled(problem: Problem) -> bool:
    return (
        isinstance(problem, FiniteSum)
        and has_plane(problem)
        and not problem.loss.is_cheap
        and problem.rows > SAMPLE_ROWS
    )


def _sampling_note(frame: Frame, viewport: Viewport) -> Layer:
    return Layer(notes=(f"The background is J on a sample of {SAMPLE_ROWS:,} rows.",))


OVERLAYS = (
    Overlay(_contours, BATCH, _has_named_plane),
    Overlay(_fan, FAN, _has_named_plane),
    Overlay(_sampling_note, None, _is_sampled),
)
