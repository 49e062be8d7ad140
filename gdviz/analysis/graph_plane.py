"""A network's loss on the principal plane of its runs' paths through weight space."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.analysis.graph_snapshot import network_of
from gdviz.analysis.grids import Grid, defined
from gdviz.analysis.planes import Plane, principal_plane
from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.optim.trace import Trace
from gdviz.problems import gcn
from gdviz.problems.gcn_problem import GcnProblem
from gdviz.problems.problem import Limits

_MOST_SAMPLES = 120
_MOST_A_RUN = 40
_MOST_NUMBERS = 12_000_000
_FARTHEST = 1e60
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
    """The runs whose weights overflowed."""


_surveys: WeakKeyDictionary[Trace, tuple[object, Slice, list[Path | None]]] = WeakKeyDictionary()


def surveying(extents: Extents) -> Iterator[Survey | None]:
    """None for as long as weights are being replayed, and then the survey. The last one is remembered."""
    traces = [trace for trace, _ in extents]
    key = tuple((trace.stepper, last) for trace, last in extents)
    if _surveys.get(traces[0], (None,))[0] != key:
        problem = network_of(traces[0])
        count = min(_MOST_A_RUN, min(_MOST_SAMPLES, _MOST_NUMBERS // problem.size) // len(extents))
        samples: list[dict[int, Floats]] = []
        for trace, last in extents:
            samples.append({})
            for step in _sampled_steps(trace, last, max(count, 3)):
                samples[-1][step] = problem.point(trace.state_at(step)[1])
                yield None
        _surveys[traces[0]] = key, *_fitted(problem, traces, samples)
    _, on_plane, paths = _surveys[traces[0]]
    drawn = {trace: path for trace, path in zip(traces, paths, strict=True) if path}
    yield Survey(on_plane, drawn, [trace for trace in traces if trace not in drawn])


def _sampled_steps(trace: Trace, last: int, count: int) -> list[int]:
    """Among those with a measured loss, and closer together early, where the weights move fastest."""
    measured = np.union1d(np.flatnonzero(np.isfinite(trace.values[: last + 1])), [0])
    if len(measured) > count:
        measured = np.unique(measured[np.round(np.linspace(0, 1, count) ** 1.6 * (len(measured) - 1)).astype(int)])
    return [int(step) for step in measured]


def _fitted(
    problem: GcnProblem, traces: Sequence[Trace], samples: list[dict[int, Floats]]
) -> tuple[Slice, list[Path | None]]:
    points = [np.array(list(each.values())) for each in samples]
    sound = [bool(np.abs(each).max() < _FARTHEST) for each in points]
    kept = [each for each, is_sound in zip(points, sound, strict=True) if is_sound]
    if not kept:
        raise InputError("The weights overflowed, so there is no path to draw. Lower the learning rate.")
    plane = principal_plane(kept, np.concatenate(kept).mean(axis=0))
    return Slice(problem, plane), [
        Path(np.array(list(steps)), plane.project(own), trace.values[list(steps)]) if is_sound else None
        for trace, steps, own, is_sound in zip(traces, samples, points, sound, strict=True)
    ]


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
