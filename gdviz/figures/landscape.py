"""The contour view."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gdviz.analysis.framing import as_limits
from gdviz.arrays import Floats, norms
from gdviz.figures import overlays
from gdviz.figures.axes import linear_axes, map_area, to_scale
from gdviz.figures.contours import colour_bar, contour_marks
from gdviz.figures.geometry import inside
from gdviz.figures.layer import Layer, Viewport, label
from gdviz.figures.marks import Box, Figure, Mark, Pair
from gdviz.figures.notes import landscape_notes
from gdviz.figures.paths import Track, track_marks, track_names
from gdviz.figures.probe import probe_is_shown, probe_of
from gdviz.figures.terrain import (
    Terrain,
    clicked_start,
    fitted,
    is_light,
    moved_on,
    plane_choices,
    reframed,
    starts_of,
    terrain_of,
    true_loss_notes,
    with_start_at,
    with_window,
)
from gdviz.figures.theme import COLOUR_MAPS, Theme, with_colour_map
from gdviz.figures.view import Action, Choice, Frame, Gesture, Toggle, View, has
from gdviz.formula.mathmode import cut_to
from gdviz.notation import rounded, symbol
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.problems.stored import Stored
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

ASPECT = Choice("aspect", "Axes", {"auto": "Automatic", "equal": "One scale on both", "fill": "Stretched to the range"})
COLOURS = Choice("colours", "Colour map", COLOUR_MAPS)
PANELS = Choice(
    "panels", "Panels", {"one": "All runs together", "runs": "One for each run"}, lambda result: len(result.shown) > 1
)
FRAMING = (Action("Fit to paths", fitted), Action("Reset the range", reframed))
GRAB_RADIUS = 14.0
_SIDE = 241
_SMALL_SIDE = 181
_NEAR = 10.0
_MOST_WIDENING = 1.8
_LONG = 2.0
_GUTTER = 4.0


def shown_window(frame: Frame, window: Limits, area: Box) -> Limits:
    """At one scale, unless a long, narrow picture would then be mostly ground that nobody asked for."""
    aspect, widened = frame.choice(ASPECT), to_scale(window, area)
    is_lost = (np.ptp(widened, axis=1) / np.ptp(window, axis=1)).max() > _MOST_WIDENING
    is_long = max(area[2:]) > _LONG * min(area[2:])
    # Overlays show angles, which only one scale keeps.
    stretches = aspect == "auto" and is_lost and is_long and not frame.scene.display.overlays
    return window if stretches or aspect == "fill" else widened


def coloured(frame: Frame) -> Theme:
    return with_colour_map(frame.theme, frame.choice(COLOURS))


def units_of(window: Limits, area: Box) -> Pair:
    return area.width / (window[0][1] - window[0][0]), area.height / (window[1][1] - window[1][0])


def _panels(area: Box, count: int) -> list[Box]:
    """A full grid of at least so many, as near to square as they can be."""

    def size(columns: int) -> Pair:
        return (area.width + _GUTTER) / columns, (area.height + _GUTTER) / math.ceil(count / columns)

    columns = max(range(1, count + 1), key=lambda columns: min(size(columns)))
    (width, height), cells = (
        size(columns),
        (divmod(index, columns) for index in range(columns * math.ceil(count / columns))),
    )
    boxes = (Box(area.left + column * width, area.top + row * height, width, height) for row, column in cells)
    return [box.inset(right=_GUTTER, bottom=_GUTTER) if count > 1 else area for box in boxes]


def _build(frame: Frame) -> list[Figure]:
    has_bar, theme = frame.colour_bar and not frame.in_pane, coloured(frame)
    is_parted = frame.choice(PANELS) == "runs"
    areas = _panels(map_area(frame, has_bar), max(1, len(frame.result.shown)) if is_parted else 1)
    terrain = terrain_of(
        frame,
        "contour",
        _SIDE if is_light(frame) else _SMALL_SIDE,
        lambda window: shown_window(frame, window, areas[0]),
    )
    plane, window, units = terrain.plane, terrain.window, units_of(terrain.window, areas[0])
    # Rounded, since a pan moves their last bits, and what is built on them could then not be kept.
    steady_units = float(f"{units[0]:.4g}"), float(f"{units[1]:.4g}")
    ground = contour_marks(terrain.grid, theme, steady_units, terrain.trails)
    is_covered = inside(np.array(window).T, terrain.grid.window).all() and np.ptp(terrain.grid.window[0]) < 2 * np.ptp(
        window[0]
    )
    is_bare = frame.on_paper and not isinstance(frame.problem, HasVariables)
    reach = terrain.grid.window if is_covered else window
    if isinstance(frame.problem, HasVariables):
        layer = overlays.layers(frame, Viewport("contour", plane, window, units, plane.project))
        layer = layer._replace(notes=(*terrain.notes, *layer.notes))
    else:
        layer = Layer(notes=terrain.notes if is_bare else true_loss_notes(terrain, "Labels give the true loss."))

    def panel(area: Box, tracks: list[Track]) -> Figure:
        headroom = frame.headroom if area.top == areas[0].top else 0
        axes = linear_axes(plane.labels, window, area)
        figure = Figure(
            area, window, (), ground + layer.ground, axes, subject=terrain, ticks_inside=not is_bare, headroom=headroom
        )
        named = tracks if is_bare else [track._replace(name=_with_loss(track)) for track in tracks]
        marks = (
            *layer.beneath,
            *track_marks(tracks, steady_units, theme, reach, terrain.starts, has_haze=bool(theme.relief)),
            *(() if is_bare else _loss_labels(tracks, figure, theme)),
            *track_names(named, figure, theme, terrain.starts, (*layer.marks, *landscape_notes(frame, figure))),
            *(layer.marks if not is_parted or any(track.is_focus for track in tracks) else ()),
        )
        return replace(figure, marks=marks)

    groups = [[track] for track in terrain.tracks] if is_parted and terrain.tracks else []
    # A panel to spare has them all.
    groups.append(terrain.tracks)
    figures = [panel(area, tracks) for area, tracks in zip(areas, groups, strict=False)]
    figures[-1] = replace(
        figures[-1], notes=layer.notes, heading="" if is_bare else plane.note, notes_on_top=_is_low(terrain)
    )
    if has_bar:
        last = max(range(len(figures)), key=lambda index: figures[index].area.right)
        figures[last] = replace(figures[last], colour_bar=colour_bar(terrain.grid, theme, symbol(frame.problem.name)))
    return figures


def _is_low(terrain: Terrain) -> bool:
    """Whether the paths begin or end along the bottom, where notes would hide them, and not along the top."""
    low, high = terrain.grid.window[1]
    shares = [(float(path[end, 1]) - low) / (high - low) for path in terrain.trails.paths for end in (0, -1)]
    return any(0 <= share < 0.22 for share in shares) and not any(0.78 < share <= 1 for share in shares)


def _with_loss(track: Track) -> str:
    if not track.true:
        return track.name
    return f"{cut_to(track.name, 18)} {'' if track.true.is_measured else '≈'}{rounded(track.true.path.losses[-1], 3)}"


def _loss_labels(tracks: list[Track], figure: Figure, theme: Theme) -> Iterator[Mark]:
    """Back along the paths from their heads, wherever there is room."""
    projected = [(track.pen, track.points, track.true) for track in tracks if track.true]
    taken = figure.to_page(np.array([points[-1] for _, points, _ in projected]).reshape(-1, 2))
    for back in range(2, 1 + max((len(points) for _, points, _ in projected), default=0)):
        for pen, points, true in projected:
            if back > len(points) or not inside(points[-back], figure.window):
                continue
            at = figure.to_page(points[-back])
            if (np.abs(taken - at) > (110, 60)).any(axis=1).all():
                taken = np.vstack([taken, at])
                yield label(points[-back], rounded(true.path.losses[-back], 3), pen.colour, theme, np.array([1.0, 1.0]))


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
    names = plane.labels if plane.axes else plane.short_labels
    where = "   ".join(f"{name} = {rounded(at, digits)}" for name, at in zip(names, place, strict=True))
    return f"{where}   {stated(frame.problem, _on_slice(frame, plane, place), digits + 2)}"


def stated(problem: Problem, value: float, digits: int = 6) -> str:
    """A stored landscape is known only between its samples."""
    name = symbol(problem.name)
    return f"{name} ≈ {rounded(value, 3)}" if isinstance(problem, Stored) else f"{name} = {rounded(value, digits)}"


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    terrain, name = figure.subject, symbol(frame.problem.name)
    assert isinstance(terrain, Terrain)
    if isinstance(frame.problem, HasVariables):
        return value_at(frame, terrain.plane, figure.to_data(at), figure.window)
    for _, points, _, true, _ in terrain.tracks:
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
        return [
            Action("Fit to paths", lambda frame: with_display(frame.scene, plane_limits=None)),
            *plane_choices(result),
            PANELS,
            COLOURS,
            ASPECT,
        ]
    return [*FRAMING, *overlays.controls(result), *plane_choices(result), PANELS, COLOURS, ASPECT]


VIEW = View(
    "landscape", "Contours", has(Problem, 2), _build, controls=_controls, respond=_respond, readout=_readout, fills=True
)
