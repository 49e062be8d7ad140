"""The contour view."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gdviz.analysis.framing import as_limits
from gdviz.analysis.planes import Plane
from gdviz.arrays import Floats
from gdviz.figures import overlays
from gdviz.figures.axes import linear_axes, plot_area, to_scale
from gdviz.figures.contours import colour_bar, contour_marks, contours
from gdviz.figures.layer import Stage
from gdviz.figures.marks import Box, Figure, Pair
from gdviz.figures.paths import start_marks, track_marks
from gdviz.figures.probe import probe_is_shown, probe_of
from gdviz.figures.terrain import (
    Terrain,
    clicked_start,
    fitted,
    moved_on,
    plane_choices,
    plane_of,
    reframed,
    starts_of,
    terrain_of,
    window_of,
    with_start_at,
    with_window,
)
from gdviz.figures.view import Action, Choice, Frame, Gesture, Toggle, View
from gdviz.notation import rounded, symbol
from gdviz.problems.problem import Limits
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

ASPECT = Choice("aspect", "Axes", {"equal": "One scale on both", "fill": "Stretched to the range"})
FRAMING = (Action("Fit to paths", fitted), Action("Reset the range", reframed))
GRAB_RADIUS = 14.0
_SIDE = 181


def shown_window(frame: Frame, window: Limits, area: Box) -> Limits:
    return to_scale(window, area) if frame.choice(ASPECT) == "equal" else window


def units_of(window: Limits, area: Box) -> Pair:
    return area.width / (window[0][1] - window[0][0]), area.height / (window[1][1] - window[1][0])


def contour_figure(frame: Frame, terrain: Terrain, window: Limits) -> Figure:
    area, theme = plot_area(frame.box, colour_bar=True), frame.theme
    paths = track_marks(terrain.tracks, units_of(window, area), theme)
    heads = len(paths) - len(terrain.tracks)
    return Figure(
        area,
        window,
        (*paths[:heads], *start_marks(terrain.starts, theme), *paths[heads:]),
        contour_marks(terrain.grid, theme),
        linear_axes(terrain.labels, window, area),
        colour_bar=colour_bar(terrain.grid, theme, symbol(frame.problem.name)),
        notes=terrain.notes,
        heading=terrain.heading,
    )


def _build(frame: Frame) -> list[Figure]:
    plane, area = plane_of(frame.result), plot_area(frame.box, colour_bar=True)
    window = shown_window(frame, window_of(frame.result, plane), area)
    figure = contour_figure(frame, terrain_of(frame, plane, window, "contour", _SIDE, contours), window)
    layer = overlays.layers(frame, Stage("contour", plane, window, units_of(window, area)))
    marks, ground, notes = (
        figure.marks + layer.marks,
        figure.ground + layer.ground,
        figure.notes + layer.notes,
    )
    return [replace(figure, marks=marks, ground=ground, notes=notes, subject=plane)]


def navigated(figure: Figure, gesture: Gesture) -> Limits:
    """The window after a pan, or a zoom about the pointer."""
    low, high = np.array(figure.window).T
    here, there = figure.to_data(gesture.at), figure.to_data(gesture.pressed_at)
    return as_limits(there + (low - here) / gesture.zoom, there + (high - here) / gesture.zoom)


def is_grabbed(figure: Figure, place: Floats, gesture: Gesture) -> bool:
    return gesture.kind == "drag" and bool(np.hypot(*(figure.to_page(place) - gesture.pressed_at)) <= GRAB_RADIUS)


def respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    """For any figure whose subject is its plane."""
    plane, place = figure.subject, figure.to_data(gesture.at)
    assert isinstance(plane, Plane)
    for start in starts_of(frame.scene):
        if is_grabbed(figure, plane.project(start.point), gesture):
            return with_start_at(frame, start, moved_on(plane, start.point, place, figure.window))
    probe = probe_of(frame)
    if probe_is_shown(frame) and (gesture.kind == "click" or is_grabbed(figure, plane.project(probe), gesture)):
        return with_display(frame.scene, probe=tuple(moved_on(plane, probe, place, figure.window).tolist()))
    if gesture.kind == "click":
        start = clicked_start(frame.scene)
        return with_start_at(frame, start, moved_on(plane, start.point, place, figure.window))
    return with_window(frame.scene, plane.axes, navigated(figure, gesture))


def value_at(frame: Frame, plane: Plane, place: Floats, window: Limits) -> str:
    with np.errstate(all="ignore"):
        value = float(frame.sketch.values(plane.lift(place)))
    digits = int(np.log10(1 + (np.abs(place) / np.ptp(window, axis=1)).max())) + 4
    names = plane.labels if plane.axes else ("u", "v")
    where = "   ".join(f"{name} = {rounded(at, digits)}" for name, at in zip(names, place, strict=True))
    return f"{where}   {symbol(frame.problem.name)} = {rounded(value, digits + 2)}"


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    assert isinstance(figure.subject, Plane)
    return value_at(frame, figure.subject, figure.to_data(at), figure.window)


def _controls(result: Result) -> Sequence[Choice | Toggle | Action]:
    return [*FRAMING, *overlays.controls(result), *plane_choices(result), ASPECT]


VIEW = View(
    "landscape",
    "Contours",
    lambda problem: len(problem.variables) > 1,
    _build,
    controls=_controls,
    respond=respond,
    readout=_readout,
)
