"""What the contour and the surface both draw: a plane, the function on it, and the paths across it."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from gdviz.analysis.framing import as_limits, check_limits, snapped
from gdviz.analysis.grids import Grid, refine_grid
from gdviz.analysis.planes import axis_plane, principal_plane
from gdviz.analysis.projection import Path, project_paths
from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.figures.contours import contour_bands
from gdviz.figures.geometry import Trails
from gdviz.figures.paths import Track, projected_track, settled_steps, tracks_on, trail_of
from gdviz.figures.view import Choice, Frame, NotReady, chosen
from gdviz.notation import counted, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits, is_cheap
from gdviz.problems.stored import Stored
from gdviz.scene.edits import with_start
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene, with_display

T = TypeVar("T")
Shaping = Callable[[Limits], Limits]
_FEW_VARIABLES = 6
_PATIENCE = 0.02
PLANE = Choice("plane", "Plane", {"axes": "Two variables", "principal": "Principal plane of the paths"})
DIRECTIONS = Choice(
    "plane", "Plane", {"principal": "Principal plane of the paths", "random": "Random directions, filter-normalized"}
)
_RANDOM_WINDOW = (-1.0, 1.0), (-1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Terrain:
    plane: Plane
    window: Limits
    """The grid's may lag behind it."""
    grid: Grid
    tracks: list[Track]
    starts: Floats
    trails: Trails
    """As they were before any drag that is under way."""
    notes: tuple[str, ...] = ()
    is_behind: bool = False
    """The paths were projected before the runs had reached the playhead."""


class Start(NamedTuple):
    point: Floats
    run: int | None
    """Whose own start it is."""


def _most_moved_first(result: Result) -> list[str]:
    """A problem that frames itself knows along which two variables its paths move most."""
    names, framing = result.variables, result.problem.defaults.framing
    if len(names) < 3 or framing is None:
        return names
    moves = np.abs(np.mean(framing.limits, axis=1) - framing.start) / np.ptp(framing.limits, axis=1)
    first = sorted(np.argsort(-moves.round(6), kind="stable")[:2].tolist())
    return [*(names[index] for index in first), *(name for index, name in enumerate(names) if index not in first)]


def axis_choices(result: Result) -> list[Choice]:
    names = _most_moved_first(result)
    across = Choice("across", "Horizontal variable", {name: symbol(name) for name in names})
    taken = chosen(result.scene, across)
    return [across, Choice("up", "Vertical variable", {name: symbol(name) for name in names if name != taken})]


def plane_choices(result: Result) -> list[Choice]:
    if isinstance(result.problem, Stored):
        return []
    if not result.variables:
        return [DIRECTIONS]
    if len(result.variables) < 3:
        return []
    return [PLANE, *(axis_choices(result) if chosen(result.scene, PLANE) == "axes" else [])]


def is_sound(run: RunResult) -> bool:
    return run.outcome not in (None, Outcome.DIVERGED, Outcome.UNDEFINED)


def plane_of(result: Result) -> Plane:
    """A slice passes through the end of the run in focus, once that is known."""
    if isinstance(result.problem, Stored):
        return result.problem.plane
    variables, focus = result.variables, result.focus
    through = focus.points[-1] if focus and is_sound(focus) else np.array(result.scene.start)
    if len(variables) > 2 and chosen(result.scene, PLANE) == "principal":
        return _principal(tuple(run.trace for run in result.shown if is_sound(run)), tuple(through))
    across, up = (variables.index(chosen(result.scene, choice)) for choice in axis_choices(result))
    return axis_plane(variables, (across, up), through)


@lru_cache(maxsize=2)
def _principal(traces: tuple[Trace, ...], through: tuple[float, ...]) -> Plane:
    return principal_plane([trace.points for trace in traces] or [np.array([through])], np.array(through))


def window_of(result: Result, plane: Plane) -> Limits:
    if plane.axes:
        return result.limits[plane.axes[0]], result.limits[plane.axes[1]]
    return result.scene.display.plane_limits or around(plane.project(sound_points(result)))


def sound_points(result: Result) -> Floats:
    """Samples of the paths. Of one that ran away, only its first moves."""
    start = np.array([result.scene.start])
    reach = 3 * norms(np.ptp(result.limits, axis=1))
    paths = [start]
    for run in result.shown:
        points = np.concatenate([run.points[:500], run.points[:: 1 + run.trace.count // 500], run.points[-1:]])
        with np.errstate(all="ignore"):
            paths.append(points if is_sound(run) else points[norms(points - run.points[0]) < reach])
    return np.concatenate(paths)


def around(points: Floats) -> Limits:
    low, high = points.min(axis=0), points.max(axis=0)
    size = float((high - low).max()) or 2.0
    pad = np.maximum(0.12 * (high - low), np.maximum(size / 5 - (high - low) / 2, 1e-12 * np.abs(high) + 1e-90))
    return as_limits(low - pad, high + pad)


def with_window(scene: Scene, axes: tuple[int, ...] | None, window: Limits) -> Scene:
    """Past the limits of floating point, the view stays as it is."""
    try:
        check_limits(window)
    except InputError:
        return scene
    if axes is None:
        return with_display(scene, plane_limits=window)
    changed = dict(zip(axes, window, strict=True))
    return with_display(scene, limits=tuple(changed.get(i, old) for i, old in enumerate(scene.display.limits or ())))


def fitted(frame: Frame) -> Scene:
    limits = around(sound_points(frame.result))
    return with_window(with_display(frame.scene, plane_limits=None), tuple(range(len(limits))), limits)


def reframed(frame: Frame) -> Scene:
    return with_display(frame.scene, limits=None, plane_limits=None)


def starts_of(scene: Scene) -> list[Start]:
    own = [Start(np.array(run.start), index) for index, run in enumerate(scene.runs) if run.start and run.visible]
    is_used = not own or any(run.visible and not run.start for run in scene.runs)
    return [*own, Start(np.array(scene.start), None)] if is_used else own


def clicked_start(scene: Scene) -> Start:
    """A click moves the start of the run in focus."""
    starts = starts_of(scene)
    return next((start for start in starts if start.run == scene.display.focus), starts[-1])


def moved_on(plane: Plane, point: Floats, place: Floats, window: Limits) -> Floats:
    """The point, moved within the plane to a round place."""
    spans = np.ptp(window, axis=1)
    if plane.axes is None:
        return snapped(point + (place - plane.project(point)) @ plane.basis, np.full(len(point), spans.min()), 3000)
    moved = point.copy()
    moved[list(plane.axes)] = snapped(place, spans)
    return moved


def with_start_at(frame: Frame, start: Start, point: Floats) -> Scene | None:
    if frame.scene.runs and all(run.path for run in frame.scene.runs):
        return None
    with np.errstate(all="ignore"):
        is_defined = np.isfinite(frame.subsampled.values(point))
    return with_start(frame.scene, point.tolist(), start.run) if is_defined else None


def is_light(frame: Frame) -> bool:
    """It can afford a finer grid."""
    return is_cheap(frame.problem) and frame.problem.layout.size <= _FEW_VARIABLES


def grid_of(
    frame: Frame,
    plane: Plane,
    window: Limits,
    name: str,
    side: int,
    prepare: Callable[[Grid], object] = contour_bands,
    like: Grid | None = None,
) -> Grid:
    """With the levels of `like`."""
    problem, maximize = frame.problem, frame.scene.maximize

    def grids() -> Iterator[Grid | None]:
        began, shown, best = time.perf_counter(), None, None
        for grid in refine_grid(problem, plane, window, side, maximize):
            best = (replace(grid, given_levels=like.levels) if grid and like else grid) or best
            # Quick work gives only its result, and traces its contours before it is painted.
            if time.perf_counter() - began > _PATIENCE and best:
                prepare(shown := best)
                yield shown
        if best and best is not shown:
            prepare(best)
            yield best

    return _ready(frame.store.need(name, (problem, plane, window, maximize, like), grids, slow=not is_cheap(problem)))


def _map_grid(frame: Frame, plane: Plane, window: Limits, name: str, side: int) -> Grid:
    """During a pan, a wider grid with the old levels, which lasts for many frames."""
    rested, spans = frame.store.steady(f"{name} window", window), np.ptp(window, axis=1)
    if not np.allclose(np.ptp(rested, axis=1), spans, 1e-3, 0):
        return grid_of(frame, plane, window, name, side)
    grid = grid_of(frame, plane, rested, name, side)
    if grid.window == window or not np.allclose(np.ptp(grid.window, axis=1), spans, 1e-3, 0):
        return grid
    origin, quarter = np.array(grid.window)[:, 0], np.ptp(grid.window, axis=1) / 4
    low = origin + quarter * (np.round((np.array(window)[:, 0] - origin) / quarter) - 1)
    with suppress(NotReady):
        return grid_of(frame, plane, as_limits(low, low + 6 * quarter), f"{name} in a pan", side, like=grid)
    return grid


def _ready(value: T | None) -> T:
    if value is None:
        raise NotReady
    return value


def _sampled(
    frame: Frame, plane: Plane, window: Limits, name: str, side: int, shown: Shaping | None
) -> tuple[Limits, Grid]:
    if shown:
        return (window := shown(window)), _map_grid(frame, plane, window, name, side)
    # The surface waits until a pan has ended.
    window = frame.store.steady(f"{name} window", window)
    return window, grid_of(frame, plane, window, name, side, lambda grid: contour_bands(grid.coarser))


def terrain_of(frame: Frame, name: str, side: int, shown: Shaping | None = None) -> Terrain:
    """For a flat picture, `shown` widens a window to its shape."""
    if not isinstance(frame.problem, HasVariables):
        return _projected_terrain(frame, name, side, shown)
    plane = plane_of(frame.result)
    window, grid = _sampled(frame, plane, window_of(frame.result, plane), name, side, shown)
    starts = plane.project(np.array([start.point for start in starts_of(frame.scene)]))
    trails = frame.store.steady(f"{name} trails", Trails.of(trail_of(run, plane) for run in frame.result.shown))
    notes = ("The axes are weights of standardized features.",) if frame.problem.facts().get("standardized") else ()
    if (cause := frame.problem.why_undefined()) and np.isnan(grid.values).any():
        notes = (cause,)
    return Terrain(plane, window, grid, tracks_on(frame, plane, window), starts, trails, notes)


def _projected_terrain(frame: Frame, name: str, side: int, shown: Shaping | None) -> Terrain:
    if not (runs := frame.result.shown):
        raise InputError("The plane is that of the paths, so it needs a visible run.")
    extents = tuple((run.trace, None if run.outcome == Outcome.DIVERGED else settled_steps(run)) for run in runs)
    focus = next((place for place, run in enumerate(runs) if run is frame.result.focus), 0)
    centre = focus if frame.choice(DIRECTIONS) == "random" and not isinstance(frame.problem, Stored) else None

    def project() -> Iterator[tuple[Plane, dict[Trace, Path | None]] | None]:
        for found in project_paths(extents, centre):
            yield found and (
                found.plane,
                {trace: path for (trace, _), path in zip(extents, found.paths, strict=True)},
            )

    plane, paths = _ready(frame.store.need(f"{name} paths", (extents, centre), project, slow=True))
    drawn = [path for path in paths.values() if path]
    usual = around(np.concatenate([path.places for path in drawn])) if centre is None else _RANDOM_WINDOW
    window = frame.scene.display.plane_limits or usual
    window, grid = _sampled(frame, plane, window, name, side, shown)
    pairs = [(run, path) for run in runs if (path := paths.get(run.trace))]
    diverged = sum(paths.get(run.trace, True) is None for run in runs)
    notes = (
        f"Left out: {counted(diverged, 'run')} that diverged." if diverged else "",
        *(f"{run.name} diverged after this path." for run, _ in pairs if run.outcome == Outcome.DIVERGED),
        "" if frame.on_paper else frame.problem.facts().get("landscape"),
    )
    return Terrain(
        plane,
        window,
        grid,
        [projected_track(frame, run, path) for run, path in pairs],
        drawn[0].places[:1],
        Trails.of(path.places for path in drawn),
        tuple(filter(None, notes)),
        any(path.steps[-1] < frame.step_of(run) for run, path in pairs if run.outcome != Outcome.DIVERGED),
    )


def true_loss_notes(terrain: Terrain, how: str) -> tuple[str, ...]:
    return "Catching up with the training…" if terrain.is_behind else how, *terrain.notes
