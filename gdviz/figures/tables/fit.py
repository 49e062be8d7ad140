"""The data, with each run's current line, curve or decision boundary."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from gdviz.analysis.grids import grid_over
from gdviz.arrays import Floats, Ints
from gdviz.figures.axes import linear_axes, plot_area
from gdviz.figures.contours import level_lines
from gdviz.figures.geometry import segments
from gdviz.figures.marks import Dots, Figure, Lines, Mark, Pair
from gdviz.figures.tables.overlays import current_batch
from gdviz.figures.tables.scatter import RESTORE, Scatter, added_class, edit_points, nearest_row, scatter_of
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Action, Choice, Frame, View, has
from gdviz.notation import counted, rounded_point
from gdviz.problems.sums.predicting import Predicts
from gdviz.scene.results import Result, RunResult

RESIDUALS = Choice("residuals", "Residuals", {"shown": "Shown", "hidden": "Hidden"})
_CURVE_POINTS = 241
_BOUNDARY_SIDE = 61
_MOST_RINGED = 256
_MOST_RESIDUALS = 300
_JITTER = 0.25


def _dot_size(scatter: Scatter) -> float:
    return 7.0 if len(scatter.rows) <= 150 else 5.0 if len(scatter.rows) <= 400 else 3.5


@lru_cache(maxsize=4)
def _data_marks(problem: Predicts, theme: Theme) -> tuple[Mark, ...]:
    scatter = scatter_of(problem)
    size, target = _dot_size(scatter), scatter.problem.data.target[scatter.rows]
    if scatter.kind == "predicted":
        ideal = [(-_JITTER, 0), (_JITTER, 0), (np.nan,) * 2, (1 - _JITTER, 1), (1 + _JITTER, 1)]
        line = ideal if scatter.problem.is_classifier else np.column_stack([scatter.window[0]] * 2)
        return (Lines(np.array(line), theme.muted, 1.2, (4, 3)),)
    places = scatter.places(scatter.rows)
    if scatter.kind == "curve":
        return (Dots(places, faded(theme.ink, 0.7), size),)
    return (
        Dots(places[target == 0], faded(theme.ink, 0.8), size),
        Dots(places[target == 1], theme.paper, size + 0.5, "triangle", theme.muted),
    )


@lru_cache(maxsize=2)
def _canvas(problem: Predicts) -> tuple[Floats, Floats]:
    """The places at which a model is drawn, and the loss's inputs there."""
    scatter = scatter_of(problem)
    if scatter.kind == "curve":
        places = np.linspace(*scatter.window[0], _CURVE_POINTS)[:, None]
    else:
        places = grid_over(scatter.window, _BOUNDARY_SIDE)
    return places, scatter.problem.inputs(places.reshape(-1, places.shape[-1]))


def _places(scatter: Scatter, rows: Ints, point: Floats) -> Floats:
    if scatter.kind != "predicted":
        return scatter.places(rows)
    places = scatter.places(rows, point)
    if scatter.problem.is_classifier:
        # Spread sideways, or each class would be one line of dots.
        places[:, 0] += 2 * _JITTER * (rows * 0.6180339887 % 1 - 0.5)
    return places


def _model_mark(frame: Frame, scatter: Scatter, run: RunResult) -> Mark:
    point, pen, loss = run.points[frame.step_of(run)], frame.pen(run), scatter.problem.loss
    if scatter.kind == "predicted":
        colour = faded(pen.colour, 0.85 if run is frame.result.focus else 0.45)
        return Dots(_places(scatter, scatter.rows, point), colour, _dot_size(scatter) - 0.5, pen.shape)
    places, inputs = _canvas(scatter.problem)
    if scatter.kind == "curve":
        line = np.column_stack([places, np.clip(loss.predictions(point, inputs), -1e150, 1e150)])
    else:
        line = level_lines(scatter.window, loss.outputs(point, inputs).reshape(places.shape[:2]), np.zeros(1))
    return Lines(line, pen.colour, 2.4, pen.dash)


def _residual_marks(frame: Frame, scatter: Scatter, run: RunResult) -> Iterator[Mark]:
    point, colour, target = run.points[frame.step_of(run)], frame.pen(run).colour, scatter.problem.data.target
    rows = scatter.rows if scatter.kind == "boundary" else scatter.rows[:: -(-len(scatter.rows) // _MOST_RESIDUALS)]
    places, predictions = _places(scatter, rows, point), scatter.predictions(rows, point)
    if scatter.kind == "boundary":
        yield Dots(places[np.abs(predictions - target[rows]) > 0.5], colour, 1.5 * _dot_size(scatter), "cross")
    else:
        ends = np.column_stack([places[:, 0], predictions if scatter.kind == "curve" else target[rows]])
        yield Lines(segments(places, ends), faded(colour, 0.45))


def _marks(frame: Frame, scatter: Scatter) -> Iterator[Mark]:
    focus = frame.result.focus
    if focus and focus.run.visible and frame.choice(RESIDUALS) == "shown":
        yield from _residual_marks(frame, scatter, focus)
    for run in sorted(frame.result.shown, key=lambda run: run is focus):
        yield _model_mark(frame, scatter, run)
    if drawn := current_batch(frame):
        rows = drawn.rows[:: -(-len(drawn.rows) // _MOST_RINGED)]
        places = _places(scatter, rows, drawn.run.points[frame.step_of(drawn.run)])
        yield Dots(places, faded(frame.pen(drawn.run).colour, 0.55), _dot_size(scatter) + 6, outline=frame.theme.ink)


def _build(frame: Frame) -> list[Figure]:
    scatter, area, focus = (
        scatter_of(frame.problem_as(Predicts)),
        plot_area(frame.box.inset(top=12)),
        frame.result.focus,
    )
    problem, data = scatter.problem, scatter.problem.data
    labels = {
        "curve": (data.feature_names[0], data.target_name),
        "boundary": (data.feature_names[0], data.feature_names[-1]),
        "predicted": (f"actual {data.target_name}", "predicted"),
    }
    across, up = linear_axes(labels[scatter.kind], scatter.window, area)
    if data.labels and scatter.kind == "predicted":
        across = across._replace(ticks=((0, data.labels[0][:24]), (1, data.labels[1][:24])))
    if data.labels and scatter.kind != "boundary":
        up = up._replace(label=f"P({data.target_name} = {data.labels[1]})")
    notes = (
        [f"● {data.labels[0]}    △ {data.labels[1]}    × misclassified"]
        if data.labels and scatter.kind == "boundary"
        else []
    )
    if len(scatter.rows) < problem.rows:
        notes.append(f"{len(scatter.rows):,} of {problem.rows:,} rows are drawn.")
    if data.rows_left_out:
        notes.append(f"{counted(data.rows_left_out, 'row')} with missing cells left out.")
    with np.errstate(all="ignore"):
        marks = tuple(_marks(frame, scatter))
    heading = f"{focus.name}:  {problem.equation(focus.points[frame.step_of(focus)])}" if focus else ""
    ground = _data_marks(problem, frame.theme)
    return [
        Figure(
            area, scatter.window, marks, ground, (across, up), notes=tuple(notes), heading=heading, notes_on_top=True
        )
    ]


def _controls(result: Result) -> Sequence[Choice | Action]:
    assert isinstance(result.problem, Predicts)
    scatter = scatter_of(result.problem)
    adds = [added_class(scatter.problem)] if scatter.kind == "boundary" and scatter.is_editable else []
    return [RESTORE, RESIDUALS, *adds] if scatter.problem.data.unedited else [RESIDUALS, *adds]


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    scatter = scatter_of(frame.problem_as(Predicts))
    if scatter.kind == "predicted":
        return ""
    if (row := nearest_row(scatter, figure, at)) is None:
        return "Click to add a point, or drag one." if scatter.is_editable else ""
    return f"line {scatter.problem.data.lines[row]:,}: {rounded_point(scatter.places(np.array([row]))[0])}"


VIEW = View("fit", "Fit", has(Predicts), _build, "a table", controls=_controls, respond=edit_points, readout=_readout)
