"""A network's loss on the principal plane of its paths, as contours and in 3D."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.analysis.graphs.plane import Extents, Path, Survey, filling, surveying
from gdviz.analysis.grids import Grid
from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.figures.axes import plot_area
from gdviz.figures.contours import contours
from gdviz.figures.geometry import inside, segments
from gdviz.figures.graphs.curves import NEEDS, is_network
from gdviz.figures.graphs.nodes import settled_steps
from gdviz.figures.landscape import ASPECT, contour_figure, navigated, shown_window
from gdviz.figures.layer import label
from gdviz.figures.marks import Dots, Figure, Lines, Mark, Pair
from gdviz.figures.paths import Track
from gdviz.figures.space import Space
from gdviz.figures.surface import HEIGHTS, RESET, orbit, surface_figure
from gdviz.figures.terrain import Terrain, around, with_window
from gdviz.figures.theme import faded
from gdviz.figures.view import Action, Frame, Gesture, NotReady, View
from gdviz.notation import counted, rounded
from gdviz.optim.outcomes import Outcome
from gdviz.problems.problem import Limits
from gdviz.scene.results import RunResult
from gdviz.scene.scene import Scene, with_display

_FIT = Action("Fit to paths", lambda frame: with_display(frame.scene, plane_limits=None))
_NEAR = 10.0


class _Ground(NamedTuple):
    survey: Survey
    grid: Grid


class _Walked(NamedTuple):
    """A run's path up to the playhead."""

    run: RunResult
    path: Path


def _window(frame: Frame, survey: Survey) -> Limits:
    return frame.scene.display.plane_limits or around(np.concatenate([path.places for path in survey.paths.values()]))


def _ground(frame: Frame, name: str, shown: Callable[[Limits], Limits], key: object = None) -> _Ground:
    """`key` changes when `shown` does."""
    extents: Extents = tuple((run.trace, settled_steps(run)) for run in frame.result.shown)
    if not extents:
        raise InputError("The plane is that of the paths, so it needs a visible run.")

    def produce() -> Iterator[_Ground | None]:
        for survey in surveying(extents):
            if survey is None:
                yield None
        assert survey
        best = None
        for grid in filling(survey.slice, shown(_window(frame, survey)), frame.scene.maximize):
            if grid:
                contours(grid)
                best = _Ground(survey, grid)
            yield best

    ground = frame.store.need(name, (extents, frame.scene.display.plane_limits, key), produce, slow=True)
    if ground is None:
        raise NotReady
    return ground


def _walked(frame: Frame, survey: Survey) -> list[_Walked]:
    def so_far(run: RunResult, path: Path) -> Path:
        now = min(frame.step_of(run), int(path.steps[-1]))
        before = path.steps < now
        head = [np.interp(now, path.steps, column) for column in path.places.T]
        loss = np.interp(now, path.steps, path.losses) if np.isnan(run.values[now]) else run.values[now]
        return Path(
            np.append(path.steps[before], now),
            np.vstack([path.places[before], head]),
            np.append(path.losses[before], loss),
        )

    return [
        _Walked(run, so_far(run, survey.paths[run.trace])) for run in frame.result.shown if run.trace in survey.paths
    ]


def _terrain(frame: Frame, ground: _Ground, walked: list[_Walked], remark: str) -> Terrain:
    plane = ground.survey.slice.plane
    tracks = [Track(frame.pen(run), path.places, run is frame.result.focus) for run, path in walked]
    starts = np.array([path.places[0] for path in ground.survey.paths.values()][:1])
    is_behind = any(path.steps[-1] < frame.step_of(run) for run, path in walked if run.outcome != Outcome.DIVERGED)
    diverged = sum(run.trace in ground.survey.left_out for run in frame.result.shown)
    notes = (
        "Catching up with the training…" if is_behind else remark,
        *[f"Left out: {counted(diverged, 'run')} that diverged."] * bool(diverged),
    )
    return Terrain(ground.grid, plane.labels, tracks, starts, notes, plane.note)


def _contours(frame: Frame) -> list[Figure]:
    area = plot_area(frame.box, colour_bar=True)

    def shown(window: Limits) -> Limits:
        return shown_window(frame, window, area)

    ground = _ground(frame, "network contour", shown, (area[2:], frame.choice(ASPECT)))
    walked, window = _walked(frame, ground.survey), shown(_window(frame, ground.survey))
    figure = contour_figure(frame, _terrain(frame, ground, walked, "Labels give the true loss."), window)
    return [replace(figure, marks=(*figure.marks, *_loss_labels(frame, figure, walked)), subject=ground.survey)]


def _loss_labels(frame: Frame, figure: Figure, walked: list[_Walked]) -> Iterator[Mark]:
    """At the heads first, then back along the paths, wherever there is room."""
    taken = np.zeros((0, 2))
    for back in range(1, 1 + max((len(path.steps) for _, path in walked), default=0)):
        for run, path in walked:
            if back > len(path.steps) or not inside(path.places[-back], figure.window):
                continue
            at = figure.to_page(path.places[-back])
            if (np.abs(taken - at) > ((44, 15) if back == 1 else (70, 55))).any(axis=1).all():
                taken = np.vstack([taken, at])
                # On a large graph the head is often between two measurements.
                text = "≈" * (back == 1 and bool(np.isnan(run.values[path.steps[-1]]))) + rounded(path.losses[-back], 3)
                yield label(path.places[-back], text, frame.pen(run).colour, frame.theme, np.array([1.0, 1.0]))


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    return None if gesture.kind == "click" else with_window(frame.scene, None, navigated(figure, gesture))


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    survey = figure.subject
    assert isinstance(survey, Survey)
    for run, path in _walked(frame, survey):
        gaps = norms(figure.to_page(path.places) - at)
        if gaps[nearest := int(gaps.argmin())] <= _NEAR:
            true, beneath = path.losses[nearest], survey.slice.at(*path.places[nearest])
            return f"step {path.steps[nearest]:,}: L = {rounded(true, 4)}, slice {rounded(beneath, 4)} ({run.name})"
    return f"on the slice, L = {rounded(survey.slice.at(*figure.to_data(at)), 4)}"


def _surface(frame: Frame) -> list[Figure]:
    ground = _ground(frame, "network surface", lambda window: window)
    walked = _walked(frame, ground.survey)
    terrain = _terrain(frame, ground, walked, "Dashed: the true loss along each path.")
    figure = surface_figure(frame, terrain)
    assert isinstance(figure.subject, Space)
    true = [mark for each in walked for mark in _at_true_height(frame, figure.subject, ground.survey, each)]
    return [replace(figure, marks=(*figure.marks, *true), notes=(f"{terrain.heading}.", *terrain.notes))]


def _at_true_height(frame: Frame, space: Space, survey: Survey, walked: _Walked) -> list[Mark]:
    places, pen = walked.path.places, frame.pen(walked.run)
    with np.errstate(all="ignore"):
        points: Floats = space.project(space.floor(places), space.height_of(walked.path.losses))[:, :2]
        points[~inside(places, space.grid.window)] = np.nan
        drop = segments(points[-1:], space.on_surface(places[-1:])[0])
    return [
        Lines(drop, faded(pen.colour, 0.6)),
        Lines(points, pen.colour, 1.4, (3, 2)),
        Dots(points[-1:], frame.theme.paper, 6.0, pen.shape, pen.colour),
    ]


LANDSCAPE = View(
    "landscape",
    "Contours",
    is_network,
    _contours,
    NEEDS,
    controls=lambda result: [_FIT, ASPECT],
    respond=_respond,
    readout=_readout,
)
SURFACE = View(
    "surface", "3D surface", is_network, _surface, NEEDS, controls=lambda result: [RESET, HEIGHTS], respond=orbit
)
