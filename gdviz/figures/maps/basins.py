"""The basin map: every point is a start for the run in focus."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.analysis.framing import snapped
from gdviz.analysis.grids import Grid
from gdviz.analysis.maps.basins import MAX_SIDE, Basins, map_basins
from gdviz.analysis.maps.ensemble import BROKE, Ensemble
from gdviz.analysis.maps.work import Work
from gdviz.analysis.planes import axis_plane
from gdviz.arrays import Floats
from gdviz.caching import cached_with_owner
from gdviz.figures import curve, feasible, landscape
from gdviz.figures.axes import linear_axes, plot_area
from gdviz.figures.contours import contour_lines, joined
from gdviz.figures.landscape import ASPECT, FRAMING, shown_window, units_of
from gdviz.figures.layer import Viewport
from gdviz.figures.maps.drafts import MapRequest, sharpened, telling_progress
from gdviz.figures.maps.key import beside_key, key_figure, painted
from gdviz.figures.marks import Axis, Box, Dots, Entry, Figure, Lines, Mark, Pair
from gdviz.figures.paths import start_marks, track_marks, track_names, tracks_on
from gdviz.figures.terrain import axis_choices, grid_of, moved_on, window_of
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, Toggle, View, has, run_legend
from gdviz.notation import counted, rounded, rounded_point, symbol
from gdviz.optim.outcomes import OUTCOMES
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits
from gdviz.scene.maps import chosen_run, ensemble_of, start_of
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene

DETAIL = Choice(
    "detail",
    "Starts across",
    {"auto": "Automatic"} | {str(side): f"{side:,}" for side in (32, 64, 128, 256, 512, 1024, MAX_SIDE)},
)
_USUAL_MOST = 512
_STRIP_HEIGHT = 30.0
_CONTOUR_SIDE = 121
_LONGEST_PREVIEW = 2000
_MOST_MARKED = 40


class _Strip(NamedTuple):
    """The subject of the figures of one variable."""

    basins: Basins


class _Mapped(NamedTuple):
    plane: Plane
    basins: Basins


def _basins(frame: Frame, plane: Plane | None, window: Limits, area: Box) -> tuple[Basins, tuple[str, ...]]:
    ensemble, theme, detail = ensemble_of(chosen_run(frame.result)), frame.theme, frame.choice(DETAIL)
    aspect = round(area.height / area.width, 1) or 0.1
    usual = min(_USUAL_MOST, 32 * round(max(area[2:]) / 32) or 32) if plane else 1024
    longest = usual // (1 + frame.problem.layout.size // 10) if detail == "auto" else int(detail)
    finest = round(longest**2 * min(aspect, 1 / aspect)) if plane else longest

    def make(count: int) -> Work[Basins]:
        sides = (math.sqrt(count / aspect), math.sqrt(count * aspect)) if plane else (count,)
        whole = tuple(min(MAX_SIDE, max(2, int(side + 0.02))) for side in sides)
        basins = yield from map_basins(ensemble, plane, window, whole)
        painted(basins, theme)
        return basins

    by_driver = (36, 256, 1024, 4096) if plane else (16, 64, 256)
    request = MapRequest(ensemble, (), make, finest, by_driver, lambda found: found.steps.mean(), detail != "auto")
    return sharpened(frame, "basins", (ensemble, plane, window, finest, aspect), request)


def _plane(frame: Frame) -> Plane:
    """Through the run's start, so that a click gives the very run that its pixel shows."""
    result, variables = frame.result, frame.variables
    across, up = (variables.index(frame.choice(choice)) for choice in axis_choices(result))
    return axis_plane(variables, (across, up), start_of(result, chosen_run(result)))


def _previewed(ensemble: Ensemble, start: Floats) -> Iterator[Floats]:
    pieces = []
    for chunk in ensemble.chunks(start):
        pieces.append(chunk.rows.points)
        yield np.concatenate(pieces)[:_LONGEST_PREVIEW]
        if chunk.last.step >= _LONGEST_PREVIEW:
            return


def _preview(frame: Frame, start: Floats) -> Floats:
    ensemble = ensemble_of(chosen_run(frame.result))
    with suppress(NotReady):
        return frame.store.need("basin preview", (ensemble, start.tobytes()), lambda: _previewed(ensemble, start))
    return start[None]


def _preview_marks(places: Floats, theme: Theme) -> list[Mark]:
    return [
        Lines(places, theme.paper, 3.4),
        Lines(places, theme.ink, 1.4),
        Dots(places[[0, -1]], theme.ink, 6.5, outline=theme.paper),
    ]


def minimum_marks(basins: Basins, places: Floats, theme: Theme) -> list[Mark]:
    is_best = np.array([each.is_best for each in basins.minima[: len(places)]], dtype=bool)
    return [
        Dots(places[~is_best], theme.ink, 6.0, outline=theme.paper),
        Dots(places[is_best], theme.paper, 15.0, "star"),
        Dots(places[is_best], theme.ink, 10.0, "star"),
    ]


def marked_minima(basins: Basins) -> Floats:
    return np.array([each.point for each in basins.minima[:_MOST_MARKED]]).reshape(-1, basins.starts.shape[-1])


def _area_on_paper(box: Box, plane: Plane, window: Limits) -> Box:
    """The key leaves a small panel little room, so the margin is only as wide as the ticks need."""
    area = plot_area(box).inset(top=12 if plane.note else 0, right=-12)
    longest = max((len(text) for _, text in linear_axes(plane.labels, window, area)[1].ticks), default=0)
    return area.inset(left=-6 * max(0, 5 - longest))


def _map(frame: Frame) -> list[Figure]:
    plane, theme, (box, key_box) = _plane(frame), frame.theme, beside_key(frame.box, frame.headroom)
    area = box if frame.in_pane else _area_on_paper(box, plane, window_of(frame.result, plane))
    window = shown_window(frame, window_of(frame.result, plane), area)
    basins, notes = _basins(frame, plane, window, area)
    grid = grid_of(frame, plane, window, "basin contours", _CONTOUR_SIDE, contour_lines)
    tracks = [track for track in tracks_on(frame, plane, window) if track.is_focus]
    start = start_of(frame.result, chosen_run(frame.result))
    units, is_constrained = units_of(window, area), feasible.SET.applies(frame.problem)
    viewport = Viewport("basins", plane, window, units, plane.project)
    marks = [
        *track_marks(tracks, units, theme, window),
        *start_marks(plane.project(start)[None], theme),
        *minimum_marks(basins, plane.project(marked_minima(basins)), theme),
    ]
    ground: tuple[Mark, ...] = painted(basins, theme).image, _outlines(grid, theme)
    ground += feasible.outline(frame, viewport) if is_constrained else ()
    axes = linear_axes(plane.labels, window, area)
    figure = Figure(area, window, (), ground, axes, notes=notes, subject=_Mapped(plane, basins), heading=plane.note)
    figure = replace(figure, ticks_inside=frame.in_pane, headroom=frame.headroom)
    if frame.in_pane:
        marks += track_names(tracks, figure, theme, plane.project(start)[None])
    if frame.hover and area.contains(frame.hover):
        hovered = moved_on(plane, start, figure.to_data(frame.hover), window)
        marks += _preview_marks(plane.project(_preview(frame, hovered)), theme)
    return [replace(figure, marks=tuple(marks)), key_figure(basins, key_box, theme)]


@cached_with_owner(2)
def _outlines(grid: Grid, theme: Theme) -> Lines:
    return Lines(joined(contour_lines(grid)), faded(theme.ink, 0.16), 0.8)


def _strip(frame: Frame) -> list[Figure]:
    theme, (box, key_box) = frame.theme, beside_key(frame.box.inset(top=frame.headroom), 0, wide=True)
    above = curve.curve_figure(frame, plot_area(box.inset(bottom=_STRIP_HEIGHT + 6)))
    span, area = above.window[0], Box(above.area.left, above.area.bottom + 6, above.area.width, _STRIP_HEIGHT)
    basins, notes = _basins(frame, None, (span,), area)
    axes = above.axes or (Axis("", ()), Axis("", ()))
    with np.errstate(all="ignore"):
        marks = minimum_marks(basins, curve.on_curve(frame, marked_minima(basins)), theme)
        if frame.hover:
            start = snapped(above.to_data(frame.hover)[:1], np.ptp([span], axis=1))
            marks += _preview_marks(curve.on_curve(frame, _preview(frame, start)), theme)
    bare = Axis("", tuple((value, "") for value, _ in axes[0].ticks))
    subject, ground = _Strip(basins), (painted(basins, theme).image,)
    return [
        replace(above, marks=(*above.marks, *marks), axes=(bare, axes[1]), notes=notes, subject=subject, headroom=0),
        Figure(area, (span, (0, 1)), (), ground, (axes[0], Axis("", ())), subject=subject),
        key_figure(basins, key_box, theme),
    ]


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    if isinstance(figure.subject, _Mapped):
        return landscape.respond(frame, figure, figure.subject.plane, gesture)
    return curve.respond(frame, figure, gesture) if isinstance(figure.subject, _Strip) else None


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    if not isinstance(figure.subject, _Mapped | _Strip):
        return ""
    basins = figure.subject.basins
    low, high = np.array(basins.window).T
    place, sides = figure.to_data(at)[: len(low)], np.array(basins.steps.shape[::-1])
    cell = tuple(np.clip(np.round((place - low) / (high - low) * (sides - 1)), 0, sides - 1).astype(int)[::-1])
    index = int(np.ravel_multi_index(cell, basins.steps.shape))
    outcome, steps = OUTCOMES[basins.runs.codes[index]], counted(int(basins.steps[cell]), "step")
    value = f", {symbol(frame.problem.name)} = {rounded(basins.values[cell], 4)}" if outcome not in BROKE else ""
    return f"{outcome} after {steps}{value}, from {rounded_point(place, 3)}"


def focus_legend(frame: Frame) -> list[Entry]:
    pairs = zip(frame.result.shown, run_legend(frame), strict=True)
    return [entry for run, entry in pairs if run is frame.result.focus]


def _controls(result: Result) -> Sequence[Choice | Toggle | Action]:
    size = result.problem.layout.size
    return [*FRAMING, DETAIL, *(axis_choices(result) if size > 2 else ()), *([ASPECT] if size > 1 else [])]


VIEW = View(
    "basins",
    "Basins",
    has(HasVariables),
    telling_progress(lambda frame: _map(frame) if frame.problem.layout.size > 1 else _strip(frame)),
    "named variables",
    focus_legend,
    _controls,
    _respond,
    _readout,
    previews=True,
    fills=True,
)
