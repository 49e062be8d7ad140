"""The data, with each run's current line, curve or decision boundary."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from gdviz.arrays import Floats
from gdviz.caching import cached_with_owner
from gdviz.figures.axes import linear_axes, plot_area
from gdviz.figures.geometry import segments
from gdviz.figures.marks import Axis, Box, Dots, Entry, Figure, Lines, Mark, Pair
from gdviz.figures.tables.classes import boundaries, canvas, class_dots, class_pen, probability_curves, shading
from gdviz.figures.tables.editing import RESTORE, added_class, edit_points, nearest_point
from gdviz.figures.tables.overlays import current_batch
from gdviz.figures.tables.scatter import Scatter, scatter_of
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Action, Choice, Frame, View, has, run_legend
from gdviz.notation import counted, rounded_point
from gdviz.optim.trace import Trace
from gdviz.problems.problem import Limits
from gdviz.problems.sums.predicting import Predicts, metrics_text
from gdviz.scene.results import Result, RunResult

RESIDUALS = Choice("residuals", "Residuals", {"shown": "Shown", "hidden": "Hidden"})
_MOST_RINGED = 256
_MOST_RESIDUALS = 300
_MOST_NAMED = 12
_MOST_TERMS = 4


def parameters_at(frame: Frame, run: RunResult) -> Floats:
    return _parameters(run.trace, frame.step_of(run))


@cached_with_owner(3)
def _parameters(trace: Trace, step: int) -> Floats:
    """Iterates that are too large to record are replayed."""
    point: Floats = trace.points[step]
    return point if len(point) else trace.problem.layout.join(trace.state_at(step).x)


def _dot_size(scatter: Scatter) -> float:
    return 8.0 if len(scatter.rows) <= 200 else 6.0 if len(scatter.rows) <= 500 else 5.0


@lru_cache(maxsize=4)
def _data_marks(problem: Predicts, theme: Theme) -> tuple[Mark, ...]:
    scatter = scatter_of(problem)
    size, places, is_held = _dot_size(scatter), scatter.places(), scatter.is_held
    if problem.is_classifier:
        return tuple(class_dots(scatter, theme, size))
    if scatter.kind == "predicted":
        return (Lines(np.column_stack([scatter.window[0]] * 2), theme.muted, 1.2, (4, 3)),)
    return Dots(places[~is_held], faded(theme.ink, 0.7), size), Dots(
        places[is_held], theme.paper, size, outline=theme.ink
    )


def _model_marks(frame: Frame, scatter: Scatter, run: RunResult) -> Iterator[Mark]:
    point, pen, is_focus = parameters_at(frame, run), frame.pen(run), run is frame.result.focus
    if scatter.kind == "predicted":
        colour, places, size = faded(pen.colour, 0.85 if is_focus else 0.45), scatter.places(point), _dot_size(scatter)
        yield Dots(places[~scatter.is_held], colour, size - 0.5, pen.shape)
        yield Dots(places[scatter.is_held], frame.theme.paper, size - 0.5, pen.shape, colour)
    elif scatter.kind == "boundary":
        casing = faded(frame.theme.paper, 0.8) if is_focus else ""
        yield Lines(boundaries(scatter, point), pen.colour, 2.2 if is_focus else 1.4, pen.dash, casing)
    elif scatter.kind == "curve":
        places, inputs = canvas(scatter.problem)
        yield Lines(np.column_stack([places, _heights(scatter, point, inputs)]), pen.colour, 2.4, pen.dash)
    elif is_focus:
        yield from probability_curves(scatter, point, frame.theme)


def _heights(scatter: Scatter, point: Floats, inputs: Floats) -> Floats:
    """The prediction, or the probability of the second class."""
    found = scatter.predictions(point, inputs)
    return found if found.ndim == 1 else found[:, 1]


def _residual_mark(frame: Frame, scatter: Scatter, run: RunResult) -> Mark:
    point, places = parameters_at(frame, run), scatter.places(parameters_at(frame, run))
    if scatter.kind in ("boundary", "lanes"):
        is_wrong = scatter.problem.loss.classes(point, scatter.inputs) != scatter.target
        colour = frame.theme.paper if frame.theme.patterned else frame.theme.ink
        return Dots(places[is_wrong], colour, 0.7 * _dot_size(scatter), "cross")
    ends = _heights(scatter, point, scatter.inputs) if scatter.kind == "curve" else scatter.target
    some = slice(None, None, -(-len(places) // _MOST_RESIDUALS))
    return Lines(
        segments(places[some], np.column_stack([places[:, 0], ends])[some]), faded(frame.pen(run).colour, 0.45)
    )


def _marks(frame: Frame, scatter: Scatter) -> Iterator[Mark]:
    focus, problem = frame.result.focus, scatter.problem
    focus = focus if focus and focus.run.visible else None
    residuals = [_residual_mark(frame, scatter, focus)] if focus and frame.choice(RESIDUALS) == "shown" else []
    if focus and problem.is_classifier:
        yield shading(scatter, parameters_at(frame, focus), frame.theme)
    yield from (mark for mark in residuals if isinstance(mark, Lines))
    for run in sorted(frame.result.shown, key=lambda run: run is focus):
        yield from _model_marks(frame, scatter, run)
    if problem.is_classifier:
        yield from _data_marks(problem, frame.theme)
    yield from (mark for mark in residuals if isinstance(mark, Dots))
    if drawn := current_batch(frame):
        rows, data, point = drawn.rows[:_MOST_RINGED], problem.data, parameters_at(frame, drawn.run)
        places = scatter.placed(data.features[rows], data.target[rows], problem.loss.inputs[rows], point)
        fill = faded(frame.pen(drawn.run).colour, 0.0 if problem.is_classifier else 0.55)
        yield Dots(places, fill, _dot_size(scatter) + 6, outline=frame.theme.ink)


def _window(frame: Frame, scatter: Scatter) -> Limits:
    """It reaches out to a fit that starts clear of the data, and closes in as the fit does."""
    if scatter.problem.is_classifier:
        return scatter.window
    low, high = scatter.window[1]
    margin, levels = 0.08 * (high - low), [low, high]
    for run in frame.result.shown:
        points = _parameters(run.trace, 0), parameters_at(frame, run)
        first, now = (float(np.median(scatter.predictions(point, scatter.inputs))) for point in points)
        if np.isfinite([first, now]).all():
            # No farther than its start, or a run that diverges would flatten the data.
            now = min(max(now, min(first, low + margin)), max(first, high - margin))
            room = 0.08 * (max(high, now) - min(low, now))
            levels += [now - room, now + room]
    return scatter.window[0], (min(levels), max(levels))


def _axes(scatter: Scatter, window: Limits, area: Box) -> tuple[Axis, Axis]:
    data = scatter.data
    names = [
        f"{name} ({data.units[name]})" if name in data.units else name
        for name in (*data.feature_names, data.target_name)
    ]
    if scatter.projection:
        labels = "first discriminant", "second discriminant" if len(data.labels or ()) > 2 else "widest other direction"
    elif scatter.kind == "predicted":
        labels = f"actual {names[-1]}", "predicted"
    elif data.labels and scatter.kind != "boundary":
        labels = names[0], "probability" if scatter.kind == "lanes" else f"P({data.target_name} = {data.labels[1]})"
    else:
        labels = names[0], names[1]
    across, up = linear_axes(labels, window, area)
    if scatter.kind == "lanes":
        up = up._replace(ticks=tuple(tick for tick in up.ticks if tick[0] > -1e-9))
    return across, up


def _notes(frame: Frame, scatter: Scatter) -> Iterator[str]:
    data, count = scatter.data, len(scatter.rows)
    if scatter.projection:
        yield f"A plane through {len(data.feature_names)} features."
    if count < len(data.target):
        yield f"{count:,} of {len(data.target):,} rows are drawn."
    if count > _MOST_RESIDUALS and scatter.kind in ("curve", "predicted") and frame.choice(RESIDUALS) == "shown":
        yield f"Residuals are drawn for 1 in {-(-count // _MOST_RESIDUALS)}."
    if (drawn := current_batch(frame)) and len(drawn.rows) > _MOST_RINGED:
        yield f"{_MOST_RINGED} of the batch's {len(drawn.rows):,} rows are ringed."
    if data.rows_left_out:
        yield f"{counted(data.rows_left_out, 'row')} with missing cells left out."


def _score(frame: Frame, problem: Predicts, run: RunResult) -> str:
    if frame.step_of(run) == run.trace.steps and "metrics" in run.findings:
        return metrics_text(run.findings["metrics"])
    sample = problem.subsampled()
    return metrics_text(sample.metrics(parameters_at(frame, run))) + ("" if sample is problem else " on a sample")


def _build(frame: Frame) -> list[Figure]:
    problem, focus = frame.problem_as(Predicts), frame.result.focus
    # In an audience's type, two scores take two lines.
    area = plot_area(frame.box.inset(top=26 if frame.for_audience and problem.held_out else 12))
    scatter, heading = scatter_of(problem), ""
    with np.errstate(all="ignore"):
        marks, window = tuple(_marks(frame, scatter)), _window(frame, scatter)
        if focus:
            heading = f"{focus.name}:  {_score(frame, problem, focus)}{' (hollow points)' if problem.held_out else ''}"
            # By the count of terms, so that it does not come and go with the digits.
            equation = problem.equation(parameters_at(frame, focus)) if problem.layout.size <= _MOST_TERMS else ""
            heading = f"{heading};  {equation}" if equation else heading
    ground = () if problem.is_classifier else _data_marks(problem, frame.theme)
    axes, notes = _axes(scatter, window, area), tuple(_notes(frame, scatter))
    return [Figure(area, window, marks, ground, axes, notes=notes, heading=heading, notes_on_top=True)]


def _legend(frame: Frame) -> list[Entry]:
    problem, theme = frame.problem_as(Predicts), frame.theme
    kind, entries = scatter_of(problem).kind, []
    if not frame.is_under_controls and kind != "lanes":
        entries += run_legend(frame)
    for index, label in enumerate((problem.data.labels or ())[:_MOST_NAMED] if problem.is_classifier else ()):
        pen = class_pen(theme, index)
        entries.append(Entry(label, pen.colour, pen.shape, None))
    if kind in ("boundary", "lanes") and frame.choice(RESIDUALS) == "shown":
        entries.append(Entry("misclassified", theme.ink, "cross", None))
    return entries


def _controls(result: Result) -> Sequence[Choice | Action]:
    assert isinstance(result.problem, Predicts)
    scatter = scatter_of(result.problem)
    adds = [added_class(scatter.problem)] if scatter.kind != "curve" and scatter.is_editable else []
    return [RESTORE, RESIDUALS, *adds] if scatter.data.unedited else [RESIDUALS, *adds]


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    scatter = scatter_of(frame.problem_as(Predicts))
    if scatter.kind == "predicted":
        return ""
    if (index := nearest_point(scatter, figure, at)) is None:
        return "Click to add a point, drag to paint many, or move one." if scatter.is_editable else ""
    data, row = scatter.data, scatter.rows[index]
    if data.labels and scatter.kind != "curve":
        return f"line {data.lines[row]:,}: {data.labels[int(data.target[row])]} at {rounded_point(data.features[row])}"
    return f"line {data.lines[row]:,}: {rounded_point(scatter.places()[index])}"


VIEW = View("fit", "Fit", has(Predicts), _build, "a table", _legend, _controls, edit_points, _readout)
