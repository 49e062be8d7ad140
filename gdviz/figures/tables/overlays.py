"""Why SGD wanders: the current batch has a landscape of its own, and other batches point other ways."""

from typing import NamedTuple

import numpy as np

from gdviz.analysis.bounds import regression_of
from gdviz.arrays import Floats, Ints
from gdviz.figures.layer import ARROW_LENGTH, Layer, Overlay, Stage, arrow
from gdviz.figures.marks import Arrows, Lines
from gdviz.figures.theme import faded
from gdviz.figures.view import Frame, Toggle
from gdviz.notation import counted
from gdviz.problems.problem import Problem
from gdviz.problems.regression.problem import SAMPLE_ROWS, Regression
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
    if run is None or not run.run.visible:
        return None
    batches, step = regression_of(run.trace.stepper)[1], max(min(frame.step, run.trace.steps) - 1, 0)
    return None if batches.uses_all(step) else Drawn(run, step, batches.rows(step))


def grid_over(window: tuple[tuple[float, float], ...], side: int) -> Floats:
    return np.stack(np.meshgrid(*(np.linspace(low, high, side) for low, high in window)), axis=-1)


def level_lines(places: Floats, values: Floats, levels: Floats) -> Floats:
    from contourpy import contour_generator

    tracer = contour_generator(places[..., 0], places[..., 1], values, line_type="ChunkCombinedNan")
    traced = [np.asarray(lines[0][0]) for lines in tracer.multi_lines(levels) if lines[0][0] is not None]
    return np.concatenate([np.zeros((0, 2)), *(np.vstack([line, (np.nan, np.nan)]) for line in traced)])


def _no_batch(frame: Frame) -> Layer:
    run = frame.result.focus
    return Layer(notes=(f"This step of {run.name} uses all the rows.",) if run else ())


def _contours(frame: Frame, stage: Stage) -> Layer:
    if (drawn := current_batch(frame)) is None:
        return _no_batch(frame)
    loss = regression_of(drawn.run.trace.stepper)[0].loss

    def traced() -> Floats:
        places, rows = grid_over(stage.window, _SIDE), drawn.rows
        if not loss.is_cheap:
            rows = rows[:: 1 + len(rows) // SAMPLE_ROWS]
        with np.errstate(all="ignore"):
            values = loss.subset(rows).values(stage.plane.lift(places))
            finite = values[np.isfinite(values)]
            return level_lines(places, values, np.unique(np.quantile(finite, _SHARES)) if finite.size else finite)

    key = drawn.run.trace, drawn.step, stage.plane, stage.window
    lines = Lines(frame.once(f"batch on {stage.name}", key, traced), faded(frame.pen(drawn.run).colour, 0.6), 1.0)
    return Layer((lines,), notes=(f"Coloured contours: J on this step's {counted(len(drawn.rows), 'row')} alone.",))


def _fan(frame: Frame, stage: Stage) -> Layer:
    if (drawn := current_batch(frame)) is None:
        return Layer() if frame.shows(BATCH) else _no_batch(frame)
    (problem, batches), theme = regression_of(drawn.run.trace.stepper), frame.theme
    point = drawn.run.points[drawn.step]

    def gradients() -> tuple[Floats, Floats]:
        with np.errstate(all="ignore"):
            rows = drawn.rows, *batches.others(drawn.step, _FAN_SIZE)
            each = [problem.loss.batch_gradient(point, some) for some in rows]
            return point, np.array([problem.gradients(point), *each])

    at, found = frame.once(f"fan on {stage.name}", (drawn.run.trace, drawn.step), gradients)
    tail, pulls = stage.plane.project(at), -found @ stage.plane.basis.T
    # One scale for all, so that near the minimum the true gradient is seen to be lost in the noise.
    pulls *= 1.1 * ARROW_LENGTH / np.sqrt(np.mean([stage.length(pull) ** 2 for pull in pulls]))
    if not np.isfinite(pulls).all():
        return Layer()
    marks = (
        Arrows(np.broadcast_to(tail, pulls[2:].shape), tail + pulls[2:], faded(theme.ink, 0.4), 1.0),
        *arrow(stage, tail, pulls[1], "this batch", frame.pen(drawn.run).colour, theme),
        *arrow(stage, tail, pulls[0], "−∇J", theme.gradient, theme),
    )
    return Layer(marks, notes=("Grey arrows: where other batches would pull.",))


def _is_table(problem: Problem) -> bool:
    return isinstance(problem, Regression)


def _is_sampled(problem: Problem) -> bool:
    return isinstance(problem, Regression) and not problem.loss.is_cheap and problem.rows > SAMPLE_ROWS


def _sampling_note(frame: Frame, stage: Stage) -> Layer:
    return Layer(notes=(f"The background is J on a sample of {SAMPLE_ROWS:,} rows.",))


OVERLAYS = (
    Overlay(_contours, BATCH, _is_table),
    Overlay(_fan, FAN, _is_table),
    Overlay(_sampling_note, None, _is_sampled),
)
