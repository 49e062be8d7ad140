"""Runs whose iterates are not recorded, on the principal plane of a sample of them that is replayed."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.analysis.planes import principal_plane
from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.optim.replay import Replay
from gdviz.problems.plane import Plane

_MOST_SAMPLES = 96
_MOST_A_RUN = 40
_MOST_NUMBERS = 12_000_000
_FARTHEST = 1e30

Extents = tuple[tuple[Replay, int | None], ...]
"""Runs, each with the last step to use, or None if it diverged."""


class Path(NamedTuple):
    steps: Ints
    places: Floats
    losses: Floats
    """The true loss, which is not that of the plane beneath."""


class PathProjection(NamedTuple):
    plane: Plane
    paths: list[Path | None]
    """None for a run that diverged."""


# By the first run, so that the contours and the surface share one. A value holds no run, or it would never go.
_projections: WeakKeyDictionary[Replay, tuple[object, PathProjection]] = WeakKeyDictionary()


def project_paths(extents: Extents) -> Iterator[PathProjection | None]:
    """None for as long as iterates are being replayed, and then the projection."""
    first, key = extents[0][0], tuple((replay.solver, last) for replay, last in extents)
    if (known := _projections.get(first)) is None or known[0] != key:
        samples = min(_MOST_SAMPLES, _MOST_NUMBERS // first.solver.problem.layout.size)
        count, paths = max(3, min(_MOST_A_RUN, samples // len(extents))), []
        for replay, last in extents:
            paths.append(None if last is None else (yield from _sampled(replay, last, count)))
        if not any(paths):
            raise InputError("Training diverged, so there is no path to draw. Lower the learning rate.")
        plane = _principal(np.concatenate([path.places for path in paths if path]))
        projected = [path and path._replace(places=plane.project(path.places)) for path in paths]
        known = _projections[first] = key, PathProjection(plane, projected)
    yield known[1]


def _sampled(replay: Replay, last: int, count: int) -> Generator[None, None, Path | None]:
    """At steps that are closer together early, where the iterates move fastest."""
    problem = replay.solver.problem
    steps = np.arange(last + 1) if last < count else np.unique(np.round(np.linspace(0, 1, count) ** 1.6 * last))
    path = Path(steps.astype(int), np.empty((len(steps), problem.layout.size)), np.empty(len(steps)))
    for row, step in enumerate(path.steps.tolist()):
        path.places[row] = problem.layout.join(x := replay.state_at(step).x)
        if not np.abs(path.places[row]).max() < _FARTHEST:
            return None
        path.losses[row] = problem.value(x)
        yield None
    return path


def _principal(points: Floats) -> Plane:
    """Found within the span of the few points, which is far quicker than among all the weights. Overwrites them."""
    centre = points.mean(axis=0)
    points -= centre
    squares, vectors = np.linalg.eigh(points @ points.T)
    kept = squares > 1e-12 * squares[-1]
    if kept.sum() < 2:
        return principal_plane([points[[0, -1]]], centre)
    spreads, vectors = np.sqrt(squares[kept]), vectors[:, kept]
    small = principal_plane([vectors * spreads], np.zeros(len(spreads)))
    basis = (small.basis / spreads) @ vectors.T @ points
    # The start lies to the lower left, so that the picture does not flip as the runs grow.
    return replace(small, origin=centre, basis=basis * np.where(basis @ points[0] > 0, -1, 1)[:, None])
