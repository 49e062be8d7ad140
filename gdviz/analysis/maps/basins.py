"""Where a method ends from every point of a grid."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.critical_points import CriticalPoint, rises_around, search, within
from gdviz.analysis.framing import frame
from gdviz.analysis.maps.ensemble import ARRIVED, Ends, Ensemble
from gdviz.analysis.maps.work import Work
from gdviz.arrays import Floats, Ints, norms
from gdviz.caching import cached_with_owner
from gdviz.displayed import Displayed
from gdviz.errors import InputError
from gdviz.notation import rounded_point
from gdviz.optim.critical import clustered, examine
from gdviz.optim.outcomes import Outcome
from gdviz.problems.constraints.stationarity import unmapped
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits

MAX_SIDE = 2048
MAX_BYTES = 2 * 1024**3
NOWHERE = -1
_MOST_DEGENERATE = 12
"""More stationary points than this are a valley or a ring, whose points are not told apart."""
_MOST_APPROACHED = 64
_HASHED = 1000


class Basin(NamedTuple):
    point: Floats
    value: float
    kind: Outcome
    share: float
    """Of all starts, those that arrived."""
    near_share: float
    """Those that ended close by without arriving."""
    is_best: bool
    colour: int
    """Follows from the problem and the point alone, so it stays put as settings and the view change."""
    is_valley: bool = False
    """It stands for every point of a line or ring of minima at this height."""


class Division(NamedTuple):
    basins: list[Basin]
    labels: Ints
    """For each start, the index of the basin in which it arrived or ended close by, or NOWHERE."""


@dataclass(frozen=True, eq=False)
class Basins(Displayed):
    """Arrays are indexed [y, x], or [x] for one variable. The grid includes the ends of its range."""

    ensemble: Ensemble
    window: Limits
    starts: Floats
    runs: Ends

    @property
    def ends(self) -> Floats:
        return self.runs.points.reshape(self.starts.shape)

    @property
    def values(self) -> Floats:
        return self.runs.values.reshape(self.starts.shape[:-1])

    @property
    def steps(self) -> Ints:
        return self.runs.steps.reshape(self.starts.shape[:-1])

    @cached_property
    def outcomes(self) -> NDArray[np.object_]:
        return self.runs.outcomes.reshape(self.starts.shape[:-1])

    @property
    def minima(self) -> list[Basin]:
        """Those that some start reached or came close to, the lowest first. Under ascent they are maxima."""
        return [each for each in self.division.basins if not each.is_valley]

    @property
    def labels(self) -> Ints:
        """For each start, the index in `minima` of the one that it reached, or -1."""
        is_point = np.array([not each.is_valley for each in self.division.basins] + [False])
        indices = np.where(is_point, np.cumsum(is_point) - 1, NOWHERE)[self.division.labels]
        return np.where(self.runs.are(*ARRIVED), indices, NOWHERE).reshape(self.starts.shape[:-1])

    @cached_property
    def division(self) -> Division:
        with np.errstate(all="ignore"):
            return _divided(self.ensemble, self.runs, float(norms(np.ptp(self.window, axis=1))))

    def __repr__(self) -> str:
        return f"<gdviz.Basins of {self.ensemble.problem.title}: {' × '.join(map(str, self.steps.shape))} starts>"


def check_grid(sides: tuple[int, ...], variables: int) -> None:
    if max(sides) > MAX_SIDE:
        raise InputError(f"A map of {max(sides):,} a side is past the limit of {MAX_SIDE:,}.")
    if min(sides) < 2:
        raise InputError("A map needs at least 2 points a side.")
    if (needed := 8 * int(np.prod(sides)) * (2 * variables + 6)) > MAX_BYTES:
        raise InputError(
            f"This map in {variables} variables needs {needed / 1024**3:.1f} GB, past the limit of 2 GB. "
            "Use a coarser grid."
        )


def grid_of(plane: Plane | None, window: Limits, sides: tuple[int, ...]) -> Floats:
    """Points across a window on an axis plane. One variable needs no plane."""
    along = [np.linspace(low, high, side) for (low, high), side in zip(window, sides, strict=True)]
    # A start that misses zero by rounding would have a run of its own, a 1e16th the size of its neighbours'.
    along = [np.where(np.abs(each) < 1e-15 * np.ptp(each), 0.0, each) for each in along]
    if plane is None or plane.axes is None:
        return along[0][:, None]
    points = np.empty((sides[1], sides[0], len(plane.origin)))
    points[...] = plane.origin if len(plane.origin) > 2 else 0.0
    points[..., plane.axes[0]], points[..., plane.axes[1]] = along[0], along[1][:, None]
    return points


def map_basins(ensemble: Ensemble, plane: Plane | None, window: Limits, sides: tuple[int, ...]) -> Work[Basins]:
    check_grid(sides, ensemble.problem.layout.size)
    starts = grid_of(plane, window, sides)
    runs = yield from ensemble.ends(starts.reshape(-1, starts.shape[-1]))
    return Basins(ensemble, window, starts, runs)


@cached_with_owner(2)
def _catalogue(problem: HasVariables, goal: Outcome) -> list[CriticalPoint]:
    """The minima around the problem's own range, in an order that a slider seldom changes."""
    try:
        limits = frame(unmapped(problem)).limits
    except InputError:
        return []
    diagonal = float(norms(np.ptp(limits, axis=1)))
    found = [each for each in within(problem, limits) if each.kind == goal or _is_flat(problem, each, goal, diagonal)]
    found = [each for each in found if each.kind == goal] or found[:_MOST_DEGENERATE]
    askew = 0.37 ** np.arange(len(limits))
    return sorted(found, key=lambda each: -float(each.point @ askew))


def _is_flat(problem: HasVariables, critical: CriticalPoint, goal: Outcome, diagonal: float) -> bool:
    """A minimum that the second-derivative test cannot show, such as that of x⁴ but not of x³."""
    sign = 1 if goal == Outcome.MINIMUM else -1
    if critical.kind != Outcome.STATIONARY:
        return False
    return bool((sign * rises_around(problem, critical.point, 0.005 * diagonal)[1] > 0).all())


def _divided(ensemble: Ensemble, runs: Ends, diagonal: float) -> Division:
    problem = ensemble.method.measure(ensemble.problem)
    assert isinstance(problem, HasVariables)
    goal = Outcome.MAXIMUM if ensemble.method.maximize else Outcome.MINIMUM
    labels = np.full(len(runs.codes), NOWHERE)
    arrived = np.flatnonzero(runs.are(goal))
    points, labels[arrived] = _regular(problem, runs.points.take(arrived, axis=0), diagonal)
    kinds = [goal] * len(points)
    catalogue, valleys = _catalogue(problem, goal), range(0)
    if len(level := np.flatnonzero(runs.are(Outcome.STATIONARY))):
        found, nearest, are_valleys = _degenerate(problem, runs.points[level], diagonal, goal)
        labels[level] = np.where(nearest == NOWHERE, NOWHERE, len(points) + nearest)
        if are_valleys:
            valleys = range(len(points), len(points) + len(found))
            catalogue = [each for each in catalogue if each.kind == goal]
        points, kinds = np.concatenate([points, found]), kinds + [Outcome.STATIONARY] * len(found)
    shares = np.bincount(labels + 1, minlength=len(points) + 1)[1:] / len(labels)
    known = np.array([each.point for each in catalogue]).reshape(-1, points.shape[1])
    radius = 0.02 * max(diagonal, float(norms(np.ptp(known, axis=0))) if len(known) else 0.0)
    places = _nearest(points, known, 0.05 * radius)
    places[valleys] = len(known) + np.arange(len(valleys))
    # A run that never settles, as under noise, still shows which minimum it circles.
    missed = [index for index in range(len(known)) if index not in places]
    points, kinds = np.concatenate([points, known[missed]]), kinds + [catalogue[index].kind for index in missed]
    places, shares = np.append(places, missed).astype(int), np.append(shares, np.zeros(len(missed)))
    unsettled = np.flatnonzero(runs.are(Outcome.OSCILLATING, Outcome.STEP_LIMIT, Outcome.STALLED))
    if len(points) <= _MOST_APPROACHED:
        targets = points.copy()
        targets[valleys] = np.nan
        labels[unsettled] = _nearest(runs.points[unsettled], targets, radius)
    near = np.bincount(labels[unsettled] + 1, minlength=len(points) + 1)[1:] / len(labels)
    return _ranked(ensemble, points, kinds, places, shares, near, labels, diagonal, valleys)


def _ranked(
    ensemble: Ensemble,
    points: Floats,
    kinds: list[Outcome],
    places: Ints,
    shares: Floats,
    near: Floats,
    labels: Ints,
    diagonal: float,
    valleys: range,
) -> Division:
    assert isinstance(ensemble.problem, HasVariables)
    values = ensemble.problem.values(points)
    reached = np.flatnonzero(shares + near > 0)
    if not len(reached):
        return Division([], labels)
    heights = ensemble.method.sign * values - (ensemble.method.sign * values[reached]).min()
    heights[heights <= 1e-15 * np.abs(values) + 1e-12 * _relief(ensemble.problem, points[reached[0]], diagonal)] = 0
    order = reached[np.lexsort((-(shares + near)[reached], heights[reached]))]
    basins = [
        Basin(
            points[i], float(values[i]), kinds[i], float(shares[i]), float(near[i]), bool(heights[i] == 0),
            int(places[i]) if places[i] != NOWHERE else _HASHED + _hashed(points[i], diagonal), i in valleys,
        )
        for i in order
    ]  # fmt: skip
    ranks = np.full(len(points) + 1, NOWHERE)
    ranks[order] = np.arange(len(order))
    return Division(basins, ranks[labels])


def _relief(problem: HasVariables, point: Floats, diagonal: float) -> float:
    """How much f changes around a minimum, beside which two heights are the same or not."""
    return float(np.nan_to_num(np.abs(rises_around(problem, point, 0.05 * diagonal)[1]), posinf=0).max())


def _hashed(point: Floats, diagonal: float) -> int:
    return zlib.crc32(rounded_point(np.where(np.abs(point) < 1e-7 * diagonal, 0.0, point), 3).encode()) % _HASHED


def _regular(problem: HasVariables, ends: Floats, diagonal: float) -> tuple[Floats, Ints]:
    """The distinct critical points by which the runs ended, and which is each run's."""
    if not len(ends):
        return ends, np.empty(0, int)
    cell = max(1e-4 * diagonal, 1e-12 * float(np.median(np.abs(ends[:: 1 + len(ends) // 100]))))
    leaders, groups = clustered(ends, cell)
    slabs = np.array_split(ends[leaders], 1 + len(leaders) * ends.shape[1] ** 2 // 250_000)
    exact = np.concatenate([examine(problem, slab, np.full(len(slab), diagonal)).points for slab in slabs])
    distinct, merged = clustered(exact, cell / 10)
    return np.where(np.abs(exact[distinct]) < 1e-10 * cell, 0.0, exact[distinct]), merged[groups]


def _degenerate(problem: HasVariables, ends: Floats, diagonal: float, goal: Outcome) -> tuple[Floats, Ints, bool]:
    """The flat minima by which runs ended, which is each run's, and whether each stands for a whole valley."""
    reach = max(diagonal, float(norms(np.ptp(ends, axis=0)))) / 4
    samples = ends[clustered(ends, reach / 100)[0]]
    samples = samples[:: 1 + len(samples) // 200]
    found = search(problem, samples, np.full(len(samples), reach))
    points = np.array([each.point for each in found]).reshape(-1, ends.shape[1])
    if len(found) > _MOST_DEGENERATE:
        return *_valleys(problem, points, ends, 0.02 * reach, 1 if goal == Outcome.MINIMUM else -1), True
    is_flat = np.array([_is_flat(problem, each, goal, 4 * reach) for each in found], dtype=bool)
    nearest = _nearest(ends, np.concatenate([points[is_flat], points[~is_flat]]), np.inf)
    return points[is_flat], np.where(nearest < is_flat.sum(), nearest, NOWHERE), False


def _valleys(problem: HasVariables, points: Floats, ends: Floats, distance: float, sign: int) -> tuple[Floats, Ints]:
    """A point for each height at which all these stationary points have nothing lower around, and each end's."""
    rises = np.array([sign * rises_around(problem, point, distance)[1] for point in points])
    is_floor = rises.min(axis=1) > -1e-6 * rises.max(axis=1)
    if not is_floor.any():
        return points[:0], np.full(len(ends), NOWHERE)
    values, tolerance = problem.values(points)[:, None], float(np.median(rises[is_floor].max(axis=1)))
    leaders, heights = clustered(values, 1e-3 * tolerance)
    leaders = leaders[np.bincount(heights, ~is_floor) == 0][:_MOST_DEGENERATE]
    return points[leaders], _nearest(problem.values(ends)[:, None], values[leaders], tolerance)


def _nearest(points: Floats, targets: Floats, radius: float) -> Ints:
    """For each point, the nearest target within the radius, or NOWHERE."""
    nearest, least = np.full(len(points), NOWHERE), np.full(len(points), radius)
    points = np.asfortranarray(points)
    for index, target in enumerate(targets):
        distances = norms(points - target)
        nearest, least = np.where(distances < least, index, nearest), np.fmin(least, distances)
    return nearest
