"""Runs whose iterates are not all recorded, on a plane through a sample of them, kept or replayed."""

from collections.abc import Generator, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary, ref

import numpy as np

from gdviz.analysis.planes import random_plane
from gdviz.analysis.principal import on_principal_plane
from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.optim.samples import SampleMatrix, Samples
from gdviz.optim.trace import Trace
from gdviz.problems.plane import Plane
from gdviz.problems.stored import Stored

_MOST_SAMPLES = 96
_MOST_A_RUN = 40
_MOST_NUMBERS = 12_000_000
_FARTHEST = 1e30

Extents = tuple[tuple[Trace, int | None], ...]
"""Runs, each with the last step to use, or None if it diverged. Kept samples are used whole."""


class Path(NamedTuple):
    steps: Ints
    places: Floats
    losses: Floats
    """The true loss, which is not that of the plane beneath."""


class PathProjection(NamedTuple):
    plane: Plane
    paths: list[Path | None]
    """None for a run that diverged."""
    shares: Floats | None = None
    """Of the paths' variance, along each direction of a principal plane."""


class _Sampled(NamedTuple):
    samples: Samples
    losses: Floats


# By the first run, so that the contours and the surface share one. A value holds no run, or it would never go.
_projections: WeakKeyDictionary[Trace, tuple[object, PathProjection]] = WeakKeyDictionary()


def project_paths(extents: Extents, around: int | None = None) -> Iterator[PathProjection | None]:
    """None for as long as the work goes on, and then the projection.

    The plane is the principal one, or else a random one `around` the end of that run.
    """
    if isinstance(problem := extents[0][0].problem, Stored):
        yield _stored(problem.plane, [trace.provenance.projected for trace, _ in extents])
        return
    first, key = extents[0][0], (around, *((ref(trace), last) for trace, last in extents))
    if (known := _projections.get(first)) is None or known[0] != key:
        size = first.problem.layout.size
        count, runs = max(3, min(_MOST_A_RUN, min(_MOST_SAMPLES, _MOST_NUMBERS // size) // len(extents))), []
        for trace, last in extents:
            runs.append((yield from _sampled(trace, last, count)))
        if not (sound := [run.samples for run in runs if run]):
            raise InputError("Training diverged, so there is no path to draw. Lower the learning rate.")
        if around is None:
            plane, places, shares = yield from on_principal_plane(sound, size)
        else:
            centre = run.samples if (run := runs[around]) else sound[0]
            seed = first.replay.solver.seed if first.replay else 0
            plane, shares = random_plane(_point(centre, len(centre.steps) - 1), first.problem.filters, seed), None
            places = np.array([plane.project(_point(each, row)) for each in sound for row in range(len(each.steps))])
        parts = iter(np.split(places, np.cumsum([len(each.steps) for each in sound])))
        paths = [Path(run.samples.steps, next(parts), run.losses) if run else None for run in runs]
        known = _projections[first] = key, PathProjection(plane, paths, shares)
    yield known[1]


def _point(samples: Samples, row: int) -> Floats:
    return np.array(samples.block(slice(row, row + 1), slice(None))[0])


def _stored(plane: Plane, tables: list[Floats | None]) -> PathProjection:
    paths = [None if rows is None else Path(rows[:, 0].astype(int), rows[:, 1:3], rows[:, 3]) for rows in tables]
    if not any(paths):
        raise InputError("Training diverged, so there is no path to draw.")
    return PathProjection(plane, paths, None)


def _sampled(trace: Trace, last: int | None, count: int) -> Generator[None, None, _Sampled | None]:
    """Replayed at steps that are closer together early, where the iterates move fastest."""
    if trace.samples is not None:
        return _Sampled(trace.samples, trace.values[trace.samples.steps])
    if last is None:
        return None
    problem = trace.problem
    steps = np.arange(last + 1) if last < count else np.unique(np.round(np.linspace(0, 1, count) ** 1.6 * last))
    points, losses = np.empty((len(steps), problem.layout.size)), np.empty(len(steps))
    for row, step in enumerate(steps.astype(int).tolist()):
        points[row] = problem.layout.join(x := trace.state_at(step).x)
        if not np.abs(points[row]).max() < _FARTHEST:
            return None
        losses[row] = problem.value(x)
        yield None
    return _Sampled(SampleMatrix(steps.astype(int), points), losses)
