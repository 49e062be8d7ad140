"""A network's loss on the principal plane of its runs' paths through weight space."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.analysis.graphs.snapshot import network_of
from gdviz.analysis.grids import Grid, defined
from gdviz.analysis.planes import Plane, principal_plane
from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.graphs import gcn
from gdviz.problems.graphs.problem import GcnProblem
from gdviz.problems.problem import Limits

_MOST_SAMPLES = 96
_MOST_A_RUN = 40
_MOST_NUMBERS = 12_000_000
_FARTHEST = 1e30
_SIDES = (5, 9, 17, 33, 65)
"""Each grid holds every point of the one before."""
_MOST_WORK = 50_000_000

Extents = tuple[tuple[Trace, int], ...]
"""Runs, each with the last step to use."""


class Path(NamedTuple):
    steps: Ints
    places: Floats
    losses: Floats
    """The true loss, which is not that of the plane beneath."""


class Slice:
    """The loss on a plane. The first layer is linear in its weights, so it is worked out only three times."""

    def __init__(self, problem: GcnProblem, plane: Plane) -> None:
        self.problem, self.plane = problem, plane
        training, corners = problem.training, [problem.leaves(each) for each in (plane.origin, *plane.basis)]
        self._firsts = [gcn.first_layer(each[0], training, training.features) for each in corners]
        self._laters = [each[1:] for each in corners]
        flat = np.array([each[0].ravel() for each in corners])
        self._products = np.einsum("ik,jk->ij", flat, flat)
        self.work = self._firsts[0].size + sum(hop.nnz for hop in training.hops[1:]) * len(problem.graph.classes)

    def at(self, u: float, v: float) -> float:
        def mixed(origin: Floats, across: Floats, up: Floats) -> Floats:
            return origin + u * across + v * up

        training, mix = self.problem.training, np.array([1, u, v])
        with np.errstate(all="ignore"):
            logits = gcn.later_layers(mixed(*self._firsts), list(map(mixed, *self._laters)), training).logits
            return self.problem.objective(logits, float(mix @ self._products @ mix))


@dataclass(frozen=True, eq=False)
class Survey:
    slice: Slice
    paths: dict[Trace, Path]
    left_out: list[Trace]
    """The runs that diverged."""


class _Replayed(NamedTuple):
    steps: Ints
    points: Floats
    losses: Floats


# By the first run. A value holds no run, or it would keep its own key alive.
_surveys: WeakKeyDictionary[Trace, tuple[object, Slice, list[Path | None]]] = WeakKeyDictionary()


def surveying(extents: Extents) -> Iterator[Survey | None]:
    """None for as long as weights are being replayed, and then the survey. The last one is remembered."""
    traces = [trace for trace, _ in extents]
    key, known = tuple((trace.stepper, trace.outcome, last) for trace, last in extents), _surveys.get(traces[0])
    if known is None or known[0] != key:
        problem, replays = network_of(traces[0]), []
        count = min(_MOST_A_RUN, min(_MOST_SAMPLES, _MOST_NUMBERS // problem.size) // len(extents))
        for trace, last in extents:
            replays.append((yield from _replaying(trace, last, max(count, 3))))
        known = _surveys[traces[0]] = key, *_fitted(problem, replays)
    drawn = {trace: path for trace, path in zip(traces, known[2], strict=True) if path}
    yield Survey(known[1], drawn, [trace for trace in traces if trace not in drawn])


def _replaying(trace: Trace, last: int, count: int) -> Generator[None, None, _Replayed | None]:
    """At steps that are closer together early, where the weights move fastest. None if the run diverged."""
    if trace.outcome == Outcome.DIVERGED:
        return None
    problem = network_of(trace)
    steps = np.arange(last + 1) if last < count else np.unique(np.round(np.linspace(0, 1, count) ** 1.6 * last))
    replayed = _Replayed(steps.astype(int), np.empty((len(steps), problem.size)), np.empty(len(steps)))
    for row, step in enumerate(replayed.steps.tolist()):
        weights = trace.state_at(step)[1]
        replayed.points[row] = problem.point(weights)
        if not np.abs(replayed.points[row]).max() < _FARTHEST:
            return None
        replayed.losses[row] = problem.value(weights)
        yield None
    return replayed


def _fitted(problem: GcnProblem, replays: Sequence[_Replayed | None]) -> tuple[Slice, list[Path | None]]:
    if not any(replays):
        raise InputError("Training diverged, so there is no path to draw. Lower the learning rate.")
    plane = _principal(np.concatenate([each.points for each in replays if each]))
    paths = [Path(each.steps, plane.project(each.points), each.losses) if each else None for each in replays]
    return Slice(problem, plane), paths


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


def filling(on_plane: Slice, window: Limits, maximize: bool) -> Iterator[Grid | None]:
    """Ever finer grids, with None after each row. A costly network stops at a coarser one."""
    values = np.zeros((0, 0))
    for side in _SIDES:
        if side > _SIDES[2] and side**2 * on_plane.work > _MOST_WORK:
            return
        xs, ys = (np.linspace(low, high, side) for low, high in window)
        known, values = values, np.empty((side, side))
        for row, y in enumerate(ys):
            values[row] = [
                known[row // 2, column // 2] if known.size and row % 2 == column % 2 == 0 else on_plane.at(x, y)
                for column, x in enumerate(xs)
            ]
            yield None
        yield Grid(xs, ys, defined(values), maximize)
