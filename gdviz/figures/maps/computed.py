"""A basin map or a sweep just as it was computed, with no scene behind it."""

import math
from dataclasses import replace

import numpy as np

from gdviz.analysis.maps.basins import Basins
from gdviz.analysis.maps.sweeps import Span, Sweep, find_setting, stability_edge
from gdviz.arrays import Floats
from gdviz.figures.axes import linear_axes, linear_axis, plot_area
from gdviz.figures.legend import bounds, in_rows
from gdviz.figures.maps.basins import marked_minima, minimum_marks
from gdviz.figures.maps.key import beside_key, key_figure, painted
from gdviz.figures.maps.sweep import Curve, Swept, curves_figure, fate_legend, heat_figure
from gdviz.figures.marks import Axis, Box, Entry, Figure, Page
from gdviz.figures.theme import Theme
from gdviz.notation import symbol
from gdviz.problems.problem import HasVariables

_STRIP_HEIGHT = 130


def computed_page(found: Basins | Sweep, box: Box, theme: Theme) -> Page:
    is_heat = isinstance(found, Sweep) and len(found.settings) == 2
    name = Entry(
        found.ensemble.method.optimizer.title,
        theme.pen(0).colour,
        None,
        None if is_heat or isinstance(found, Basins) else (),
    )
    legend = in_rows([name, *(fate_legend(theme) if is_heat else ())], box.inset(10, 4, 10))
    room = box.inset(top=bounds(legend).bottom - box.top)
    with np.errstate(all="ignore"):
        figures = _basins(found, room, theme) if isinstance(found, Basins) else (_sweep(found, room, theme),)
    return Page(box[2:], figures, legend)


def _basins(basins: Basins, box: Box, theme: Theme) -> tuple[Figure, ...]:
    problem = basins.ensemble.problem
    assert isinstance(problem, HasVariables)
    box, key_box = beside_key(box)
    names, area = [symbol(each) for each in problem.variables], plot_area(box)
    places, window = marked_minima(basins)[:, :2], basins.window
    if len(window) == 1:
        area, window = area.inset(bottom=area.height - _STRIP_HEIGHT), (window[0], (0, 1))
        places = np.column_stack([places, np.full(len(places), 0.5)])
        axes = linear_axis(names[0], window[0], area.width), Axis("", ())
    else:
        axes = linear_axes((names[0], names[1]), window, area)
    figure = Figure(area, window, tuple(minimum_marks(basins, places, theme)), (painted(basins, theme).image,), axes)
    return figure, key_figure(basins, key_box, theme)


def _span(found: Sweep, name: str, values: Floats) -> Span:
    low, high = float(values.min()), float(values.max())
    setting = find_setting(found.ensemble.method, name)
    is_log = low > 0 and (setting.scale == "rate" or high > 30 * low)
    if low == high:
        low, high = (low / 2, 2 * high) if is_log else (low - 0.5, high + 0.5)
    return Span(setting, low, high, is_log)


def _in_order(found: Sweep) -> Sweep:
    """The values may have been given in any."""
    orders = [np.argsort(values, kind="stable") for values in found.settings.values()]
    cells = np.arange(math.prod(found.shape)).reshape(found.shape)[np.ix_(*orders[::-1])].ravel()
    settings = {name: np.sort(values) for name, values in found.settings.items()}
    return replace(found, settings=settings, runs=found.runs.taken(cells))


def _sweep(found: Sweep, box: Box, theme: Theme) -> Figure:
    found = _in_order(found)
    swept = Swept(0, tuple(_span(found, *each) for each in found.settings.items()), found, stability_edge(found))
    if len(found.settings) == 2:
        return heat_figure(swept, "auto", box, theme)
    return curves_figure([Curve(swept, theme.pen(0), math.nan, True)], "auto", box, theme)
