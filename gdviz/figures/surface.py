"""The 3D view."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from gdviz.analysis.framing import as_limits
from gdviz.analysis.grids import Grid
from gdviz.arrays import Floats
from gdviz.figures import overlays
from gdviz.figures.backdrop import backdrop, height_post
from gdviz.figures.cameras import showing
from gdviz.figures.geometry import inside, segments
from gdviz.figures.landscape import COLOURS, coloured, value_at
from gdviz.figures.layer import Viewport
from gdviz.figures.lifting import lifted, on_floor
from gdviz.figures.marks import Dots, Figure, Lines, Mark, Pair, Polygon
from gdviz.figures.names import Named, ending, name_marks
from gdviz.figures.notes import landscape_notes
from gdviz.figures.paths import Track, track_marks
from gdviz.figures.probe import probe_is_shown, probe_of
from gdviz.figures.surface_projection import FLOOR, HEIGHT, Relief, SurfaceProjection
from gdviz.figures.terrain import (
    Terrain,
    clicked_start,
    is_light,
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
from gdviz.scene.scene import SUGGESTED_CAMERA, Camera, Scene, with_display

HEIGHTS = Choice("height", "Height", {"auto": "Automatic", "linear": "Linear", "log": "Logarithmic"})
FOLLOW = Choice("camera", "Camera", {"fixed": "Stays where it is", "follow": "Follows the run in focus"})
RESET = Action("Reset the camera", lambda frame: with_display(frame.scene, camera=SUGGESTED_CAMERA))
_SIDE = 193
_SMALL_SIDE = 97
_DRAFT_STRIDE = 3
_DEGREES_PER_UNIT = 0.45
_MOST_STRETCH = (1.3, 1.12)
_FOLLOW_ZOOM = 1.9
_FOLLOW_STEPS = 12

_projection = lru_cache(maxsize=4)(SurfaceProjection)
_backdrop = lru_cache(maxsize=4)(backdrop)
_showing = lru_cache(maxsize=4)(showing)


@lru_cache(maxsize=6)
def _relief(grid: Grid, heights: str, is_draft: bool) -> Relief:
    stride = _DRAFT_STRIDE if is_draft and grid.coarser is not grid else 1
    return Relief(grid, heights == "log" or (heights == "auto" and grid.is_steep), stride)


def _camera(frame: Frame, terrain: Terrain) -> Camera:
    """A suggested camera can still be turned, as an orbit does."""
    camera = frame.scene.display.camera
    if not camera.is_suggested:
        return camera
    best = _showing(
        _relief(frame.store.steady("surface grid", terrain.grid), frame.choice(HEIGHTS), False), terrain.trails
    )
    return Camera(
        (best.azimuth + camera.azimuth - SUGGESTED_CAMERA.azimuth + 180) % 360 - 180, best.elevation, camera.zoom
    )


@lru_cache(maxsize=4)
def _bounds(projection: SurfaceProjection) -> tuple[Floats, Floats]:
    sheet = projection.vertices[..., :2].reshape(-1, 2)
    post = projection.project(height_post(projection), HEIGHT)[None, :2]
    points = np.concatenate([sheet, projection.project(projection.corners, FLOOR)[:, :2], post])
    return np.nanmin(points, axis=0), np.nanmax(points, axis=0)


def _window(frame: Frame, projection: SurfaceProjection, target: Floats | None) -> tuple[Limits, float]:
    """Around the picture, with room for its words; and the page's size of one unit."""
    low, high = _bounds(projection)
    box, room = frame.box, frame.box.inset(44, max(24, frame.headroom - 14), 14, 28)
    fits = np.maximum(room[2:] / np.maximum(high - low, 1e-3), 1.0)
    # Heights have no true scale, so the picture may be drawn a little wider or taller to fill its box.
    units = projection.camera.zoom * np.minimum(fits, fits.min() * np.array(_MOST_STRETCH))
    (across, up), (x, y) = (units, (low + high) / 2) if target is None else (_FOLLOW_ZOOM * units, target)
    left, top = x - (room.left + room.width / 2 - box.left) / across, y + (room.top + room.height / 2 - box.top) / up
    return as_limits(np.array([left, top - box.height / up]), np.array([left + box.width / across, top])), float(up)


def _followed(frame: Frame, terrain: Terrain) -> Pair | None:
    """The mean of the latest iterates, so that a zigzag does not shake the camera."""
    track = next((each for each in terrain.tracks if each.is_focus), None)
    if frame.choice(FOLLOW) != "follow" or track is None:
        return None
    recent = np.clip(track.points[-_FOLLOW_STEPS:], *np.array(terrain.window).T)
    x, y = np.average(np.nan_to_num(recent), axis=0, weights=np.arange(1, len(recent) + 1)).tolist()
    return x, y


def _units(projection: SurfaceProjection, unit: float) -> Pair:
    across, up = 2 * unit * projection.relief.half / projection.relief.spans
    return float(across), float(up)


def _tangent_plane(frame: Frame, plane: Plane, projection: SurfaceProjection, theme: Theme) -> list[Mark]:
    probe = probe_of(frame)
    centre = plane.project(probe)
    if not inside(centre, projection.grid.window):
        return []
    point = plane.lift(centre)
    value, slope = frame.subsampled.values(point), plane.basis @ frame.subsampled.gradients(point)
    # On a log axis the plane is drawn tangent to the surface as shown.
    nudge = 1e-6 * np.ptp(projection.grid.extent)
    stretch = (projection.relief.height_of(value + nudge) - projection.relief.height_of(value)) / nudge
    offsets = 0.14 * projection.relief.spans * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])
    rises = stretch * offsets @ slope
    shrink = min(1.0, 0.5 / max(np.abs(rises).max(), 1e-9))
    corners = projection.project(
        projection.relief.floor(centre + shrink * offsets), projection.relief.height_of(value) + shrink * rises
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
    points = projection.project(projection.relief.floor(places), projection.relief.height_of(track.true.path.losses))[
        :, :2
    ]
    points[~inside(places, projection.grid.window)] = np.nan
    return [
        Lines(segments(points[-1:], projection.on_surface(places[-1:])[0]), faded(pen.colour, 0.6)),
        Lines(points, pen.colour, 1.4, (3, 2)),
        Dots(points[-1:], theme.paper, 6.0, pen.shape, pen.colour),
    ]


def _names(
    terrain: Terrain, figure: Figure, projection: SurfaceProjection, theme: Theme, others: list[Mark]
) -> list[Mark]:
    relief, window = projection.relief, terrain.grid.window
    paths = [ending(track.points, window) for track in terrain.tracks]
    floor = relief.floor(np.concatenate([*paths, terrain.starts]))
    *laid, starts = np.split(
        projection.project(floor, relief.heights(floor))[:, :2], np.cumsum([len(each) for each in paths], dtype=int)
    )
    named = [Named(track.name, track.pen.colour, points) for track, points in zip(terrain.tracks, laid, strict=True)]
    return name_marks(named, figure, theme, starts, others)


def _build(frame: Frame) -> list[Figure]:
    terrain, theme = terrain_of(frame, "surface", _SIDE if is_light(frame) else _SMALL_SIDE), coloured(frame)
    plane, camera, followed = terrain.plane, _camera(frame, terrain), _followed(frame, terrain)
    is_draft = not frame.store.is_still("surface pose", (terrain.grid, camera, followed, frame.box))
    projection = _projection(_relief(terrain.grid, frame.choice(HEIGHTS), is_draft), camera)
    with np.errstate(all="ignore"):
        target = None if followed is None else np.nan_to_num(projection.on_surface(np.array(followed))[0])
        window, unit = _window(frame, projection, target)
        usual = plane.short_labels
        across, up = (given or name for given, name in zip(frame.axis_names, usual, strict=True))
        ground = _backdrop(projection, theme, (across, up, symbol(frame.problem.name)), unit, is_draft)
        flat = track_marks(
            terrain.tracks,
            _units(projection, 0.27 * min(frame.box[2:]) * camera.zoom),
            theme,
            terrain.grid.window,
            terrain.starts,
        )
        marks = lifted(flat, projection)
        if isinstance(frame.problem, HasVariables):
            # A fixed size for the viewport keeps overlays from being recomputed as the camera turns.
            viewport = Viewport("surface", plane, terrain.window, _units(projection, 170), plane.project)
            layer = overlays.layers(frame, viewport)
            tangent = _tangent_plane(frame, plane, projection, theme) if probe_is_shown(frame) else []
            marks = [
                *lifted(layer.ground + layer.beneath, projection),
                *tangent,
                *marks,
                *lifted(layer.marks, projection),
            ]
            notes: tuple[str, ...] = ("A slice, with the paths projected on it.",) if plane.note else ()
            notes += terrain.notes
        else:
            marks += [mark for track in terrain.tracks for mark in _at_true_height(projection, track, theme)]
            notes = f"{plane.note}.", *true_loss_notes(terrain, "Dashed: the true loss along each path.")
            notes = terrain.notes if frame.on_paper else notes
        figure = Figure(frame.box, window, (), ground, notes=notes, subject=projection, headroom=frame.headroom)
        names = _names(terrain, figure, projection, theme, [*marks, *landscape_notes(frame, figure)])
        marks = [*on_floor(terrain.tracks, projection), *marks, *names]
    return [replace(figure, marks=tuple(marks))]


def _orbit(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    assert isinstance(figure.subject, SurfaceProjection)
    camera = figure.subject.camera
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
        return [RESET, FOLLOW, HEIGHTS, COLOURS, *plane_choices(result)]
    return [RESET, *overlays.controls(result), FOLLOW, HEIGHTS, COLOURS, *plane_choices(result)]


VIEW = View(
    "surface",
    "3D surface",
    has(Problem, 2),
    _build,
    "a function of two or more variables",
    controls=_controls,
    respond=_respond,
    readout=_readout,
    fills=True,
)
