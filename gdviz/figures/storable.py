"""A scene with objects from Python, turned into one of numbers alone, which a file can hold."""

from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace

from gdviz.analysis.advice import verdict
from gdviz.analysis.framing import as_limits
from gdviz.analysis.grids import defined, refine_grid
from gdviz.analysis.projection import Path, project_paths
from gdviz.errors import InputError
from gdviz.figures.terrain import around, plane_of, window_of
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.problems.stored import Samples
from gdviz.scene.live import LiveSource, StoredGrid, StoredPlane, StoredSource
from gdviz.scene.recorded import PATH, Packed, RecordedPath
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Run, Scene, computation_key, is_live, with_display
from gdviz.scene.solving import solve

_SIDE = 257
_WIDENINGS = (1.0, 3.0, 9.0)
"""A picture is wider than the range, and may be zoomed out."""
_ROOM = 13_000_000
"""For the paths, before base 64 adds a third."""
_MOST_PROJECTED = 2_000


def storable(scene: Scene, result: Result | None = None, side: int = _SIDE) -> Scene:
    """`result` spares running the scene again, if it is the scene's. The landscape gets at most `side`² samples."""
    if not is_live(scene):
        return scene
    if not (result and result.finished and computation_key(result.scene) == computation_key(scene)):
        scene = (result := solve(scene)).scene
    if failed := next((run for run in result.runs if not run.trace.count), None):
        raise InputError(f"Not saved, since {failed.name} has no path: {failed.trace.fault}. Remove that run.")
    result = Result(scene, result.problem, result.traces, result.repeats)
    if result.variables and not isinstance(scene.source, LiveSource):
        runs = (
            _as_path(run, _points_of(run.trace, run.repeats)) if run.run.factory else run.run for run in result.runs
        )
        return replace(scene, runs=tuple(runs))
    with np.errstate(all="ignore"):
        return _with_variables(result, side) if result.variables else _on_plane(result, side)


def _as_path(run: RunResult, path: RecordedPath) -> Run:
    return Run(PATH, name=run.name, colour=run.run.colour, visible=run.run.visible, path=path)


def _points_of(trace: Trace, repeats: tuple[Trace, ...] = ()) -> RecordedPath:
    columns = {"points": Packed.of(trace.points)}
    return RecordedPath(columns, optimizer=trace.spec, is_noisy=trace.is_noisy, repeats=tuple(map(_points_of, repeats)))


def _whole(trace: Trace, has_points: bool, stride: int = 1, **more: Any) -> RecordedPath:
    """With a `stride`, the rows between are left unmeasured."""
    is_kept = np.arange(trace.count) % stride == 0
    is_kept[-1] = True
    columns = {
        name: Packed.of(column if column.ndim > 1 or name == "calls" else np.where(is_kept, column, np.nan))
        for name, column in trace.columns.items()
        if has_points or column.ndim == 1
    }
    told = {"verdict": verdict(trace), "optimizer": trace.spec, "findings": _plain(dict(trace.findings))}
    return RecordedPath(columns, outcome=trace.outcome, fault=trace.fault, is_noisy=trace.is_noisy, **told, **more)


def _paths(result: Result, has_points: bool, stride: int = 1) -> list[RecordedPath]:
    def path(run: RunResult) -> RecordedPath:
        repeats = tuple(_whole(each, has_points, stride) for each in run.repeats)
        return _whole(run.trace, has_points, stride, advice=run.advice, repeats=repeats)

    return list(map(path, result.runs))


def _fits(paths: list[RecordedPath]) -> bool:
    return len(msgspec.msgpack.encode(paths)) <= _ROOM


def _plain(value: Any) -> Any:
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=lambda each: each.tolist()))


def _with_variables(result: Result, side: int) -> Scene:
    is_curve = len(result.variables) == 1
    if not _fits(paths := _paths(result, True)) and not is_curve:
        return _on_plane(result, side)
    plane = Plane(np.zeros(1), np.array([[1.0], [0.0]]), ("", "")) if is_curve else plane_of(result)
    window = (result.limits[0], (-1.0, 1.0)) if is_curve else window_of(result, plane)
    origin, (first, second) = tuple(plane.origin.tolist()), map(tuple, plane.basis.tolist())
    source = replace(
        _source(result.problem, plane, window, side, is_curve),
        plane=StoredPlane(plane.labels, plane.note, origin, (first, second), plane.axes),
        variables=tuple(result.variables),
        start=result.scene.start,
        limits=result.limits,
    )
    runs = (replace(_as_path(run, path), start=run.run.start) for run, path in zip(result.runs, paths, strict=True))
    return _stored(result.scene, source, tuple(runs))


def _on_plane(result: Result, side: int) -> Scene:
    """Only where the paths lie on the plane is kept. Their curves are thinned until they fit."""
    plane, projected = _projection(result)
    places = [each.places for each in projected if each] or [np.zeros((1, 2))]
    shown = window_of(result, plane) if result.variables else result.scene.display.plane_limits
    window = shown or around(np.concatenate(places))
    stride = 1
    while not _fits(paths := _paths(result, False, stride)) and stride < max(each.count for each in result.traces):
        stride *= 4
    runs = (
        _as_path(run, replace(path, projected=Packed.of(np.column_stack(own)) if own else None))
        for run, path, own in zip(result.runs, paths, projected, strict=True)
    )
    scene = with_display(replace(result.scene, start=None, stop="gradient"), limits=(), plane_limits=shown)
    return _stored(scene, _source(result.problem, plane, window, side, False), tuple(runs))


def _projection(result: Result) -> tuple[Plane, list[Path | None]]:
    def sampled(run: RunResult, plane: Plane) -> Path | None:
        steps = np.unique(np.round(np.linspace(0, 1, _MOST_PROJECTED) ** 2 * run.trace.steps)).astype(int)
        places = plane.project(run.points[steps])
        return Path(steps, places, run.values[steps]) if run.outcome != Outcome.DIVERGED else None

    if isinstance(result.problem, HasVariables):
        return (plane := plane_of(result)), [sampled(run, plane) for run in result.runs]
    extents = tuple((run.trace, None if run.outcome == Outcome.DIVERGED else run.trace.steps) for run in result.runs)
    found = next(filter(None, project_paths(extents)))
    return found.plane, found.paths


def _source(problem: Problem, plane: Plane, window: Limits, side: int, is_curve: bool) -> StoredSource:
    # Far outside the range, an exception must not stand in the way of saving.
    problem = problem.for_trials()
    on_plane, centre, half = problem.on_plane(plane), np.mean(window, axis=1), np.ptp(window, axis=1) / 2

    def grid(widening: float, count: int) -> StoredGrid:
        own = as_limits(centre - widening * half, centre + widening * half)
        if is_curve:
            values = on_plane.values(np.linspace((own[0][0], 0), (own[0][1], 0), min(8 * count, on_plane.finest**2)))
            return StoredGrid.of(Samples(own, defined(values)[None]))
        *_, finest = filter(None, refine_grid(problem, plane, own, count, False))
        return StoredGrid.of(Samples(own, finest.values))

    afforded = min(side, on_plane.finest)
    sides = side, afforded, min(afforded, 65)
    # A costly landscape is known only a little way beyond the picture.
    grids = tuple(map(grid, _WIDENINGS if afforded > 65 else _WIDENINGS[:2], sides))
    report, facts = problem.report, _plain(dict(problem.facts()))
    source = StoredSource(problem.title, problem.name, StoredPlane(plane.labels, plane.note), grids, facts=facts)
    return replace(source, series=dict(report.series), x_axes=dict(report.x_axes))


def _stored(scene: Scene, source: StoredSource, runs: tuple[Run, ...]) -> Scene:
    scene = replace(scene, source=source, runs=runs, rules={}, tol_is_suggested=False, start_is_suggested=False)
    return with_display(scene, overlays=(), phase=None, probe=None)
