"""A panel of an exported picture: a view, with its own settings, axis names and limits."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from gdviz.errors import InputError
from gdviz.figures.axes import linear_axis
from gdviz.figures.marks import Axis, Box, Figure
from gdviz.figures.styling import with_choices
from gdviz.figures.terrain import plane_of, window_of, with_window
from gdviz.figures.view import Frame, Immediate, View
from gdviz.figures.views import find_view
from gdviz.options import FigureOptions, Span, each_panel, spans_of, views_of
from gdviz.problems.problem import HasVariables, Limits
from gdviz.scene.edits import with_choice
from gdviz.scene.results import Result

OPEN: tuple[Span, Span] = ((None, None), (None, None))
_ON_THE_PLANE = ("landscape", "surface", "basins")


@dataclass(frozen=True, eq=False)
class Panel:
    index: int
    view: View
    choices: dict[str, str]
    names: tuple[str, str]
    limits: tuple[Span, Span]
    keeps_names: bool
    """Its colours are not the runs', so a legend that it shared would give them two meanings."""

    def frame(self, page: Frame, box: Box) -> Frame:
        # Two panels of one view would otherwise take turns in the store.
        store = page.once(f"panel {self.index}", None, Immediate)
        result = with_choices(page.result, self.choices)
        frame = replace(page, result=result, box=box, store=store, axis_names=self.names, limits=self.limits)
        frame = replace(frame, names_runs=page.names_runs or self.keeps_names)
        return _ranged(frame) if self.limits != OPEN and self.view.name in _ON_THE_PLANE else frame

    def build(self, page: Frame, box: Box) -> list[Figure]:
        return [self._adjusted(figure) for figure in self.view.build(self.frame(page, box))]

    def check_limits(self, page: Frame, box: Box) -> None:
        """Refuses limits that would be passed over."""
        if self.limits == OPEN or self.view.name in _ON_THE_PLANE:
            return
        figure = self.view.build(self.frame(page, box))[0]
        for index, span in enumerate(self.limits):
            if span != OPEN[0] and figure.gutter is None and not (figure.axes and _is_linear(figure.axes[index])):
                raise InputError(
                    f"The view {self.view.name} cannot take {'xy'[index]}lim. Give its panel an empty one."
                )

    def _adjusted(self, figure: Figure) -> Figure:
        if figure.axes is None:
            return figure
        axes, window, lengths = list(figure.axes), list(figure.window), (figure.area.width, 1.25 * figure.area.height)
        # A plot against the step, which has a gutter, has taken its limits from the frame.
        for index, (axis, name, span) in enumerate(zip(figure.axes, self.names, self.limits, strict=True)):
            if figure.gutter is None and _is_linear(axis) and (wanted := _closed(span, window[index])) != window[index]:
                window[index], axis = wanted, linear_axis(axis.label, wanted, lengths[index])
            # Far zoomed in, the ticks count from a number that the name must still subtract.
            offset = re.search(r" [+−] [\d.][\d.e−]*$", axis.label)
            axes[index] = axis._replace(label=name + (offset[0] if offset else "")) if name else axis
        return replace(figure, axes=(axes[0], axes[1]), window=(window[0], window[1]))


def panels_of(result: Result, view: str, options: FigureOptions) -> list[Panel]:
    views = views_of(view)
    names = zip(*(each_panel(getattr(options, name), len(views), name) for name in ("xlabel", "ylabel")), strict=True)
    spans = zip(*(spans_of(getattr(options, name), len(views), name) for name in ("xlim", "ylim")), strict=True)
    parts: Sequence[Any] = list(zip(views, names, spans, strict=True))
    return [
        Panel(
            index,
            find_view(name, result.problem),
            choices,
            axis_names,
            limits,
            name == "coordinates" and len(views) > 1,
        )
        for index, ((name, choices), axis_names, limits) in enumerate(parts)
    ]


def _is_linear(axis: Axis) -> bool:
    try:
        return bool(axis.ticks) and all(
            math.isclose(float(text.replace("−", "-")), place, rel_tol=1e-4, abs_tol=1e-300)
            for place, text in axis.ticks
        )
    except ValueError:
        return False


def _closed(span: Span, usual: tuple[float, float]) -> tuple[float, float]:
    low, high = (end if given is None else given for given, end in zip(span, usual, strict=True))
    if low >= high:
        raise InputError(f"That limit leaves nothing to show: the axis runs from {usual[0]:.3g} to {usual[1]:.3g}.")
    return low, high


def _ranged(frame: Frame) -> Frame:
    """A landscape is sampled for its window, so its limits go through the scene."""
    axes: tuple[int, ...] | None = None
    usual: Limits | None = frame.scene.display.plane_limits
    if isinstance(frame.problem, HasVariables):
        plane = plane_of(frame.result) if len(frame.variables) > 1 else None
        axes, usual = (plane.axes, window_of(frame.result, plane)) if plane else ((0,), frame.result.limits)
    elif usual is None and None in (*frame.limits[0], *frame.limits[1]):
        raise InputError("On a principal plane, give both ends of both xlim and ylim.")
    usual = usual or ((-math.inf, math.inf),) * 2
    window = tuple(_closed(span, ends) for span, ends in zip(frame.limits, usual, strict=False))
    scene = with_choice(with_window(frame.scene, axes, window), "aspect", "fill")
    return replace(frame, result=replace(frame.result, scene=scene))
