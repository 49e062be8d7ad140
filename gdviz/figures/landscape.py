"""The contour view."""

from collections.abc import Iterator, Sequence

import numpy as np

from gdviz.analysis.framing import as_limits
from gdviz.arrays import Floats, norms
from gdviz.figures import overlays
from gdviz.figures.axes import linear_axes, plot_area, to_scale
from gdviz.figures.contours import colour_bar, contour_marks
from gdviz.figures.geometry import inside
from gdviz.figures.layer import Layer, Viewport, label
from gdviz.figures.marks import Box, Figure, Mark, Pair
from gdviz.figures.paths import start_marks, track_marks
from gdviz.figures.probe import probe_is_shown, probe_of
from gdviz.figures.terrain import (
    Terrain,
    clicked_start,
    fitted,
    moved_on,
    plane_choices,
    reframed,
    starts_of,
    terrain_of,
    true_loss_notes,
    with_start_at,
    with_window,
)
from gdviz.figures.theme import Theme
from gdviz.figures.view import Action, Choice, Frame, Gesture, Toggle, View, has
from gdviz.notation import rounded, symbol
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

ASPECT = Choice("aspect", "Axes", {"equal": "One scale on both", "fill": "Stretched to the range"})
FRAMING = (Action("Fit to paths", fitted), Action("Reset the range", reframed))
GRAB_RADIUS = 14.0
_SIDE = 181
_NEAR = 10.0


def shown_window(frame: Frame, window: Limits, area: Box) -> Limits:
    return to_scale(window, area) if frame.choice(ASPECT) == "equal" else window


def units_of(window: Limits, area: Box) -> Pair:
    return area.width / (window[0][1] - window[0][0]), area.height / (window[1][1] - window[1][0])


def _build(frame: Frame) -> list[Figure]:
    area, theme = plot_area(frame.box, colour_bar=True), frame.theme
    terrain = terrain_of(frame, "contour", _SIDE, lambda window: shown_window(frame, window, area))
    plane, window, units = terrain.plane, terrain.window, units_of(terrain.window, area)
    paths, heads = track_marks(terrain.tracks, units, theme), 2 * len(terrain.tracks)
    if isinstance(frame.problem, HasVariables):
        layer = overlays.layers(frame, Viewport("contour", plane, window, units, plane.project))
    else:
        labels = _loss_labels(terrain, Figure(area, window), theme)
        layer = Layer(tuple(labels), notes=true_loss_notes(terrain, "Labels give the true loss."))
    figure = Figure(
        area,
        window,
        (*paths[:heads], *start_marks(terrain.starts, theme), *paths[heads:], *layer.marks),
        contour_marks(terrain.grid, theme) + layer.ground,
        linear_axes(plane.labels, window, area),
        colour_bar=colour_bar(terrain.grid, theme, symbol(frame.problem.name)),
        notes=layer.notes,
        subject=terrain,
        heading=plane.note,
    )
    return [figure]


def _loss_labels(terrain: Terrain, figure: Figure, theme: Theme) -> Iterator[Mark]:
    """At the heads first, then back along the paths, wherever there is room."""
    taken = np.zeros((0, 2))
    for back in range(1, 1 + max((len(track.points) for track in terrain.tracks), default=0)):
        for pen, points, _, true in terrain.tracks:
            if not true or back > len(points) or not inside(points[-back], figure.window):
                continue
            at = figure.to_page(points[-back])
            if (np.abs(taken - at) > ((44, 15) if back == 1 else (70, 55))).any(axis=1).all():
                taken = np.vstack([taken, at])
                text = ("≈" if back == 1 and not true.is_measured else "") + rounded(true.path.losses[-back], 3)
                yield label(points[-back], text, pen.colour, theme, np.array([1.0, 1.0]))


def navigated(figure: Figure, gesture: Gesture) -> Limits:
    """The window after a pan, or a zoom about the pointer."""
    low, high = np.array(figure.window).T
    here, there = figure.to_data(gesture.at), figure.to_data(gesture.pressed_at)
    return as_limits(there + (low - here) / gesture.zoom, there + (high - here) / gesture.zoom)


def is_grabbed(figure: Figure, place: Floats, gesture: Gesture) -> bool:
    return gesture.kind == "drag" and bool(np.hypot(*(figure.to_page(place) - gesture.pressed_at)) <= GRAB_RADIUS)


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    assert isinstance(figure.subject, Terrain)
    if isinstance(frame.problem, HasVariables):
        return respond(frame, figure, figure.subject.plane, gesture)
    return None if gesture.kind == "click" else with_window(frame.scene, None, navigated(figure, gesture))


def respond(frame: Frame, figure: Figure, plane: Plane, gesture: Gesture) -> Scene | None:
    place = figure.to_data(gesture.at)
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


def _on_slice(frame: Frame, plane: Plane, place: Floats) -> float:
    with np.errstate(all="ignore"):
        return float(frame.problem.on_plane(plane).values(place[None])[0])


def value_at(frame: Frame, plane: Plane, place: Floats, window: Limits) -> str:
    digits = int(np.log10(1 + (np.abs(place) / np.ptp(window, axis=1)).max())) + 4
    names = plane.labels if plane.axes else ("u", "v")
    where = "   ".join(f"{name} = {rounded(at, digits)}" for name, at in zip(names, place, strict=True))
    return f"{where}   {symbol(frame.problem.name)} = {rounded(_on_slice(frame, plane, place), digits + 2)}"


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    terrain, name = figure.subject, symbol(frame.problem.name)
    assert isinstance(terrain, Terrain)
    if isinstance(frame.problem, HasVariables):
        return value_at(frame, terrain.plane, figure.to_data(at), figure.window)
    for _, points, _, true in terrain.tracks:
        gaps = norms(figure.to_page(points) - at)
        if true and gaps[nearest := int(gaps.argmin())] <= _NEAR:
            loss, beneath = (
                rounded(each, 4)
                for each in (true.path.losses[nearest], _on_slice(frame, terrain.plane, points[nearest]))
            )
            return f"step {true.path.steps[nearest]:,}: {name} = {loss}, slice {beneath} ({true.name})"
    return f"on the slice, {name} = {rounded(_on_slice(frame, terrain.plane, figure.to_data(at)), 4)}"


def _controls(result: Result) -> Sequence[Choice | Toggle | Action]:
    if not isinstance(result.problem, HasVariables):
        return [Action("Fit to paths", lambda frame: with_display(frame.scene, plane_limits=None)), ASPECT]
    return [*FRAMING, *overlays.controls(result), *plane_choices(result), ASPECT]


VIEW = View("landscape", "Contours", has(Problem, 2), _build, controls=_controls, respond=_respond, readout=_readout)
