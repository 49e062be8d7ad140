"""The 3D view."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gdviz.analysis.grids import Grid
from gdviz.arrays import Floats
from gdviz.figures import overlays
from gdviz.figures.backdrop import backdrop
from gdviz.figures.geometry import inside, segments
from gdviz.figures.landscape import value_at
from gdviz.figures.layer import Viewport
from gdviz.figures.marks import Arrows, Box, Dots, Figure, Lines, Mark, Pair, Polygon, Text
from gdviz.figures.paths import Track, start_marks, track_marks
from gdviz.figures.probe import probe_is_shown, probe_of
from gdviz.figures.surface_projection import HEIGHT, SurfaceProjection, log_knee
from gdviz.figures.terrain import (
    clicked_start,
    moved_on,
    plane_choices,
    plane_of,
    terrain_of,
    true_loss_notes,
    with_start_at,
)
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Action, Choice, Frame, Gesture, Toggle, View, has
from gdviz.notation import symbol
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.scene.results import Result
from gdviz.scene.scene import Camera, Scene, with_display

HEIGHTS = Choice("height", "Height", {"auto": "Automatic", "linear": "Linear", "log": "Logarithmic"})
RESET = Action("Reset the camera", lambda frame: with_display(frame.scene, camera=Camera()))
_SIDE = 97
_DEGREES_PER_UNIT = 0.45
_HIDDEN_OPACITY = 0.28


@lru_cache(maxsize=4)
def _projection(grid: Grid, camera: Camera, heights: str) -> SurfaceProjection:
    return SurfaceProjection(grid, camera, heights == "log" or (heights == "auto" and log_knee(grid) < 1.5e-3))


_backdrop = lru_cache(maxsize=4)(backdrop)


def _window(projection: SurfaceProjection, box: Box) -> tuple[Limits, float]:
    """The same at every azimuth, so that the picture does not breathe as it turns."""
    half_height = 0.98 * projection.radius * projection.sine + HEIGHT / 2 * projection.cosine
    unit = projection.camera.zoom * max(
        1.0, min((box.width / 2 - 40) / projection.radius, (box.height / 2 - 14) / half_height)
    )
    return (
        ((-box.width / 2 - 10) / unit, (box.width / 2 - 10) / unit),
        ((-box.height / 2 - 8) / unit, (box.height / 2 - 8) / unit),
    ), unit


def lifted(marks: Iterable[Mark], projection: SurfaceProjection) -> Iterator[Mark]:
    """Marks on the plane, laid on the surface. What is behind a hill shows faintly through it."""
    for mark in marks:
        match mark:
            case Lines():
                points, seen = projection.draped(mark.points)
                if not seen.all():
                    behind = np.convolve(~seen, (1, 1, 1))[1:-1] > 0
                    yield Lines(np.where(behind[:, None], points, np.nan), faded(mark.colour, _HIDDEN_OPACITY), 1.0)
                yield replace(mark, points=np.where(seen[:, None], points, np.nan))
            case Dots():
                points, seen = projection.on_surface(mark.points)
                if mark.outline and not seen.all():
                    yield Dots(points[~seen], faded(mark.colour, 0.45), 0.8 * mark.size, mark.shape)
                yield replace(mark, points=points[seen])
            case Arrows():
                low, high = np.array(projection.grid.window).T
                tails, heads = projection.on_surface(mark.tails), projection.on_surface(np.clip(mark.heads, low, high))
                kept = tails[1] | (len(mark.tails) == 1)
                yield replace(mark, tails=tails[0][kept], heads=heads[0][kept])
            case Text() if inside(np.array(mark.at), projection.grid.window):
                x, y = projection.on_surface(np.array(mark.at))[0]
                yield replace(mark, at=(x, y))


def _units(projection: SurfaceProjection, unit: float) -> Pair:
    across, up = 2 * unit * projection.half / projection.spans
    return float(across), float(up)


def _tangent_plane(frame: Frame, plane: Plane, projection: SurfaceProjection, theme: Theme) -> list[Mark]:
    probe = probe_of(frame)
    centre = plane.project(probe)
    if not inside(centre, projection.grid.window):
        return []
    point = plane.lift(centre)
    value, slope = frame.subsampled.values(point), plane.basis @ frame.subsampled.gradients(point)
    # On a log axis the plane is drawn tangent to the surface as shown.
    nudge = 1e-6 * projection.rise
    stretch = (projection.height_of(value + nudge) - projection.height_of(value)) / nudge
    offsets = 0.14 * projection.spans * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    rises = stretch * offsets @ slope
    shrink = min(1.0, 0.5 / max(np.abs(rises).max(), 1e-9))
    corners = projection.project(
        projection.floor(centre + shrink * offsets), projection.height_of(value) + shrink * rises
    )[:, :2]
    return (
        [Polygon(corners, faded(theme.gradient, 0.25)), Lines(corners, theme.gradient, 1.2)]
        if np.isfinite(corners).all()
        else []
    )


def _at_true_height(projection: SurfaceProjection, track: Track, theme: Theme) -> list[Mark]:
    if not track.true:
        return []
    places, pen = track.points, track.pen
    points = projection.project(projection.floor(places), projection.height_of(track.true.path.losses))[:, :2]
    points[~inside(places, projection.grid.window)] = np.nan
    return [
        Lines(segments(points[-1:], projection.on_surface(places[-1:])[0]), faded(pen.colour, 0.6)),
        Lines(points, pen.colour, 1.4, (3, 2)),
        Dots(points[-1:], theme.paper, 6.0, pen.shape, pen.colour),
    ]


def _build(frame: Frame) -> list[Figure]:
    terrain, theme = terrain_of(frame, "surface", _SIDE), frame.theme
    plane, projection = terrain.plane, _projection(terrain.grid, frame.scene.display.camera, frame.choice(HEIGHTS))
    window, unit = _window(projection, frame.box)
    short = ("u", "v") if max(map(len, plane.labels)) > 16 else plane.labels
    ground = _backdrop(projection, theme, (*short, symbol(frame.problem.name)), unit)
    with np.errstate(all="ignore"):
        flat = [
            *start_marks(terrain.starts, theme),
            *track_marks(terrain.tracks, _units(projection, 0.7 * unit), theme, terrain.window),
        ]
        marks = list(lifted(flat, projection))
        if isinstance(frame.problem, HasVariables):
            # A fixed size for the viewport keeps overlays from being recomputed as the camera turns.
            layer = overlays.layers(
                frame, Viewport("surface", plane, terrain.window, _units(projection, 170), plane.project)
            )
            tangent = _tangent_plane(frame, plane, projection, theme) if probe_is_shown(frame) else []
            marks = [*lifted(layer.ground, projection), *tangent, *marks, *lifted(layer.marks, projection)]
            notes: tuple[str, ...] = ("A slice, with the paths projected on it.",) if plane.note else ()
        else:
            marks += [mark for track in terrain.tracks for mark in _at_true_height(projection, track, theme)]
            notes = f"{plane.note}.", *true_loss_notes(terrain, "Dashed: the true loss along each path.")
    return [Figure(frame.box, window, tuple(marks), ground, notes=notes, subject=projection)]


def _orbit(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    camera = frame.scene.display.camera
    across, down = np.subtract(gesture.at, gesture.pressed_at) * _DEGREES_PER_UNIT
    moved = Camera(
        round(float((camera.azimuth - across + 180) % 360 - 180), 1),
        round(float(np.clip(camera.elevation + down, 0, 90)), 1),
        round(float(np.clip(camera.zoom * gesture.zoom, 0.4, 8)), 3),
    )
    return with_display(frame.scene, camera=moved) if gesture.kind != "click" else None


def _picked(frame: Frame, figure: Figure, at: Pair) -> Floats | None:
    assert isinstance(figure.subject, SurfaceProjection)
    return figure.subject.pick(figure.to_data(at)) if isinstance(frame.problem, HasVariables) else None


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    assert isinstance(figure.subject, SurfaceProjection)
    if gesture.kind != "click" or (place := _picked(frame, figure, gesture.at)) is None:
        return _orbit(frame, figure, gesture)
    plane, window, start = plane_of(frame.result), figure.subject.grid.window, clicked_start(frame.scene)
    if probe_is_shown(frame):
        return with_display(frame.scene, probe=tuple(moved_on(plane, probe_of(frame), place, window).tolist()))
    return with_start_at(frame, start, moved_on(plane, start.point, place, window))


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    assert isinstance(figure.subject, SurfaceProjection)
    place = _picked(frame, figure, at)
    return "" if place is None else value_at(frame, plane_of(frame.result), place, figure.subject.grid.window)


def _controls(result: Result) -> Sequence[Choice | Toggle | Action]:
    if not isinstance(result.problem, HasVariables):
        return [RESET, HEIGHTS]
    return [RESET, *overlays.controls(result), HEIGHTS, *plane_choices(result)]


VIEW = View(
    "surface",
    "3D surface",
    has(Problem, 2),
    _build,
    "a function of two or more variables",
    controls=_controls,
    respond=_respond,
    readout=_readout,
)
