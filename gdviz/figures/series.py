"""Quantities against the step: the loss, the gradient's norm, the rate, and each coordinate."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.figures.axes import Scale, linear_axis, padded, plot_area
from gdviz.figures.marks import Dots, Entry, Figure, Lines, Mark, Pair
from gdviz.figures.paths import settled_count
from gdviz.figures.terrain import is_sound
from gdviz.figures.theme import Pen, faded
from gdviz.figures.view import Choice, Frame, Gesture, View, has
from gdviz.notation import rounded, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.problem import HasVariables
from gdviz.scene.results import Result, RunResult

SCALE = Choice("scale", "Scale", {"auto": "Automatic", "linear": "Linear", "log": "Logarithmic"})
_BINS = 500
_MOST_NAMED = 8


class Series(NamedTuple):
    run: RunResult
    quantity: str | int
    """The name of a column, or the index of a coordinate."""
    pen: Pen
    width: float = 2.0


def _column(trace: Trace, quantity: str | int) -> Floats:
    if isinstance(quantity, int):
        return trace.points[:, quantity]
    return trace.columns[quantity]


@cached_with_owner(110)
def _outline(trace: Trace, quantity: str | int, count: int) -> Ints:
    """The steps that give a long series its shape: the lowest and highest of each narrow bin."""
    column = _column(trace, quantity)[:count]
    steps = np.flatnonzero(np.abs(column) <= 1e300)
    if len(steps) <= 2 * _BINS:
        return steps
    width = -(-len(steps) // _BINS)
    bins = np.pad(steps, (0, -len(steps) % width), "edge").reshape(-1, width)
    rows = np.arange(len(bins))
    return np.unique(
        [*steps[:2], *bins[rows, column[bins].argmin(axis=1)], *bins[rows, column[bins].argmax(axis=1)], steps[-1]]
    )


def _scale(choice: str, values: Floats) -> Scale:
    if choice == "auto":
        positive = values[values > 0]
        spans_decades = len(positive) and (values >= 0).all() and positive.max() > 200 * positive.min()
        choice = "log" if spans_decades else "linear"
    return Scale.logarithmic(values) if choice == "log" and len(values) else Scale()


def series_figure(
    frame: Frame, series: Sequence[Series], label: str, scale: str = "linear", x_axis: str = ""
) -> Figure:
    """`x_axis` names an extra to use in place of the step. A run that diverges leaves the top of the
    plot, rather than flattening the others."""
    area = plot_area(frame.box)
    outlines = [_outline(each.run.trace, each.quantity, settled_count(each.run.trace)) for each in series]
    values = [_column(each.run.trace, each.quantity)[steps] for each, steps in zip(series, outlines, strict=True)]
    has_sound_run = any(is_sound(each.run) for each in series)
    runs_away = [has_sound_run and each.run.outcome == Outcome.DIVERGED for each in series]
    ranged = np.concatenate(
        [np.zeros(0), *(own[:2] if away else own for own, away in zip(values, runs_away, strict=True))]
    )
    transform = _scale(scale, ranged)
    scaled = transform(ranged)
    heights = padded(float(scaled.min()), float(scaled.max())) if len(ranged) else (0.0, 1.0)

    bottom, top = heights
    for own in compress(values, runs_away):
        # Some room to be seen leaving.
        room, last = 0.35 * (top - bottom), float(np.nan_to_num(transform(own[-1:])[0], nan=bottom))
        heights = (
            (heights[0], max(heights[1], min(last, top + room)))
            if last > top
            else (min(heights[0], max(last, bottom - room)), heights[1])
        )

    def times(run: RunResult, steps: Ints) -> Floats:
        return run.trace.extras[x_axis][steps] if x_axis else steps.astype(float)

    def placed(run: RunResult, quantity: str | int, steps: Ints) -> Floats:
        return np.column_stack(
            [times(run, steps), np.clip(transform(_column(run.trace, quantity)[steps]), -1e300, 1e300)]
        )

    end = max((float(times(each.run, np.array([each.run.trace.steps]))[0]) for each in series), default=1.0) or 1.0
    lines: list[Mark] = []
    heads: list[Mark] = []
    for (run, quantity, pen, width), outline in zip(series, outlines, strict=True):
        now = frame.step_of(run)
        if now < run.trace.steps and width > 1:
            # What is still to come shows faintly, or the first steps would leave the plot empty.
            lines.insert(0, Lines(placed(run, quantity, outline[outline >= now]), faded(pen.colour, 0.25)))
        steps = outline[outline < now]
        steps = np.append(steps, now) if np.isfinite(_column(run.trace, quantity)[now]) else steps
        points = placed(run, quantity, steps)
        lines.append(Lines(points, pen.colour, width, pen.dash))
        if width > 1:
            lines += [Dots(points, pen.colour, 5.0, pen.shape)] if run.trace.steps <= end <= 40 else []
            heads.append(Dots(points[-1:], pen.colour, 8.0, pen.shape, frame.theme.paper))
    if not x_axis:
        lines.insert(0, Lines(np.column_stack([[frame.step] * 2, heights]), faded(frame.theme.muted, 0.5)))
    window = (-0.015 * end, 1.015 * end), heights
    across = linear_axis(frame.problem.report.x_axes.get(x_axis, "step"), window[0], area.width, whole=not x_axis)
    return Figure(
        area,
        window,
        (*lines, *heads),
        (),
        (across, transform.axis(label, heights, 1.4 * area.height)),
        True,
        subject=x_axis,
    )


def _quantities(result: Result) -> Choice:
    name = symbol(result.problem.name)
    options = {
        "values": f"loss {name}" if name == "f" else name,
        "slopes": f"gradient norm ‖∇{name}‖",
        "rates": "learning rate η",
    }
    return Choice("quantity", "Show", options | dict(result.problem.report.series))


def _x_axes(result: Result) -> Choice:
    return Choice("against", "Against", {"step": "step", **result.problem.report.x_axes})


def _loss(frame: Frame) -> list[Figure]:
    quantities = _quantities(frame.result)
    quantity, x_axis = frame.choice(quantities), frame.choice(_x_axes(frame.result))
    column = "gradient_norms" if quantity == "slopes" else quantity
    series = [Series(run, column, frame.pen(run)) for run in frame.result.shown if column in run.trace.columns]
    label = symbol(frame.problem.name) if quantity == "values" else quantities.options[quantity]
    return [series_figure(frame, series, label, frame.choice(SCALE), "" if x_axis == "step" else x_axis)]


def _coordinate_pens(frame: Frame) -> list[Pen]:
    return [frame.theme.pen(index % _MOST_NAMED) for index in range(frame.problem.layout.size)]


def _coordinates(frame: Frame) -> list[Figure]:
    run, pens = frame.result.focus, _coordinate_pens(frame)
    series = (
        [Series(run, index, pen, 2.0 if len(pens) <= _MOST_NAMED else 1.0) for index, pen in enumerate(pens)]
        if run
        else []
    )
    return [series_figure(frame, series, f"coordinates of {run.name[:24]}" if run else "")]


def _coordinate_legend(frame: Frame) -> list[Entry]:
    pairs = list(zip(frame.variables, _coordinate_pens(frame), strict=True))
    return [Entry(symbol(name), pen.colour, pen.shape, pen.dash) for name, pen in pairs if len(pairs) <= _MOST_NAMED]


def seek(frame: Frame, figure: Figure, gesture: Gesture) -> int | None:
    """Clicking or dragging along the steps moves the playhead."""
    return None if gesture.kind == "wheel" or figure.subject else round(figure.to_data(gesture.at)[0])


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    run = frame.result.focus
    if run is None or figure.subject:
        return ""
    step = int(np.clip(round(figure.to_data(at)[0]), 0, run.trace.steps))
    return f"{run.name}, step {step:,}:  {symbol(frame.problem.name)} = {rounded(run.values[step])}"


LOSS = View(
    "loss",
    "Loss",
    lambda problem: True,
    _loss,
    controls=lambda result: [_quantities(result), SCALE, *([_x_axes(result)] if result.problem.report.x_axes else [])],
    respond=seek,
    readout=_readout,
)
COORDINATES = View(
    "coordinates", "Coordinates", has(HasVariables), _coordinates, "named variables", _coordinate_legend, respond=seek
)
