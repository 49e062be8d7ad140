"""Two views: one quantity across the runs, and every coordinate of one run."""

import numpy as np

from gdviz.figures.end_labels import gutter_for
from gdviz.figures.marks import Entry, Figure, Pair
from gdviz.figures.quantities import THEORY, coordinates, curvatures_of, plot_of, quantities
from gdviz.figures.series import Across, Series, seek, series_figure, step_at
from gdviz.figures.summaries import Coordinate, summary_of
from gdviz.figures.view import Choice, Frame, Toggle, View, chosen, has, run_legend
from gdviz.formula.mathmode import cut_to
from gdviz.notation import rounded, symbol
from gdviz.problems.problem import HasVariables
from gdviz.scene.results import Result

SCALE = Choice("scale", "Vertical scale", {"auto": "Automatic", "linear": "Linear", "log": "Logarithmic"})
X_SCALE = Choice("x-scale", "Horizontal scale", {"linear": "Linear", "log": "Logarithmic"})
_MOST_NAMED = 8


def _x_axes(result: Result) -> Choice:
    """A problem may count its evaluations in its own way, as a table does by rows."""
    return Choice("against", "Against", {"step": "step", "evaluations": "evaluations", **result.problem.report.x_axes})


def _controls(result: Result) -> list[Choice | Toggle]:
    controls: list[Choice | Toggle] = [quantities(result)]
    if chosen(result.scene, quantities(result)) == "coordinate":
        controls.append(coordinates(result))
    controls += [_x_axes(result), SCALE, X_SCALE]
    return controls if curvatures_of(result) is None else [*controls, THEORY]


def _loss(frame: Frame) -> list[Figure]:
    plot, x_axes, scale = plot_of(frame), _x_axes(frame.result), frame.choice(SCALE)
    across = Across(against := frame.choice(x_axes), x_axes.options[against], frame.choice(X_SCALE) == "log")
    scale = plot.scale if scale == "auto" else scale
    return [series_figure(frame, plot.series, plot.label, scale, across, plot.guides, plot.remarks)]


def _legend(frame: Frame) -> list[Entry]:
    return [] if gutter_for([run.name for run in frame.result.shown], frame) else run_legend(frame)


def _coordinates(frame: Frame) -> list[Figure]:
    if (run := frame.result.focus) is None:
        return [series_figure(frame, [], "")]
    series = []
    for index, name in enumerate(frame.variables):
        each = Series(run, summary_of(run, Coordinate(index)), frame.theme.pen(index % _MOST_NAMED), symbol(name))
        series.append(each if len(frame.variables) <= _MOST_NAMED else each._replace(name="", width=1.0))
    return [series_figure(frame, series, f"coordinates of {cut_to(run.name, 24)}")]


def _coordinate_legend(frame: Frame) -> list[Entry]:
    names = list(map(symbol, frame.variables))
    if len(names) > _MOST_NAMED or gutter_for(names, frame):
        return []
    pens = map(frame.theme.pen, range(len(names)))
    return [Entry(name, pen.colour, pen.shape, pen.dash) for name, pen in zip(names, pens, strict=True)]


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    run, step = frame.result.focus, step_at(figure, figure.to_data(at)[0])
    if run is None or step is None:
        return ""
    step = int(np.clip(step, 0, run.trace.steps))
    return f"{run.name}, step {step:,}:  {symbol(run.trace.problem.name)} = {rounded(run.values[step])}"


LOSS = View("loss", "Loss", lambda problem: True, _loss, "", _legend, _controls, seek, _readout)
COORDINATES = View(
    "coordinates", "Coordinates", has(HasVariables), _coordinates, "named variables", _coordinate_legend, respond=seek
)
