"""A problem sampled over a window, with contour levels that show its valleys."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdviz.analysis.interpolation import doubled, doubtful
from gdviz.analysis.levels import choose_levels
from gdviz.arrays import Floats
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import Limits, Problem, is_cheap

_NESTED = (9, 17, 33, 65, 129)
"""Each holds every point of the one before."""
_PIECE = 2e7


@dataclass(frozen=True, eq=False)
class Grid:
    xs: Floats
    ys: Floats
    values: Floats
    """Indexed [y, x]; NaN where the function is undefined."""
    maximize: bool = False
    given_levels: Floats | None = None
    """Those of another grid, for which this one stands in."""

    @property
    def window(self) -> Limits:
        return (float(self.xs[0]), float(self.xs[-1])), (float(self.ys[0]), float(self.ys[-1]))

    @cached_property
    def extent(self) -> tuple[float, float]:
        return robust_range(self.values)

    @cached_property
    def levels(self) -> Floats:
        if self.given_levels is not None:
            return self.given_levels
        stride = 1 + len(self.xs) // 130
        with np.errstate(all="ignore"):
            return choose_levels(self.values[::stride, ::stride], self.extent, self.maximize)

    @cached_property
    def knee(self) -> float:
        """How high the lowest fiftieth of the ground reaches, as a share of the whole rise."""
        low, high = self.extent
        finite = self.values[np.isfinite(self.values)]
        return (
            max(float(np.quantile(finite[::7], 0.02) - low) / (high - low), 1e-9) if finite.size and high > low else 1.0
        )

    @property
    def is_steep(self) -> bool:
        """Its walls are so high that only a log scale shows its floor."""
        return self.knee < 1.5e-3

    def share_of(self, values: Floats, is_log: bool) -> Floats:
        """From 0 at the lowest ground to 1 at the highest."""
        low, high = self.extent
        if not high > low:
            return 0 * values + 0.5
        with np.errstate(all="ignore"):
            shares = (values - low) / (high - low)
            return np.log1p(np.maximum(shares, 0) / self.knee) / math.log1p(1 / self.knee) if is_log else shares

    def at(self, shares: Floats) -> Floats:
        return interpolated(self.values, shares[..., 0], shares[..., 1])

    @cached_property
    def coarser(self) -> "Grid":
        if len(self.xs) < 130 or len(self.xs) % 3 != 1:
            return self
        return Grid(self.xs[::3], self.ys[::3], self.values[::3, ::3], self.maximize, self.levels)


def interpolated(table: Floats, across: Floats, up: Floats) -> Floats:
    """Bilinearly, at shares of its sides. Beyond them, and at NaN, it is the value at an edge."""
    rows, columns = table.shape
    x, y = (np.fmin(np.fmax(share * last, 0), last - 1e-9) for share, last in ((across, columns - 1), (up, rows - 1)))
    i, j = x.astype(int), y.astype(int)
    s, t, corner, z = x - i, y - j, j * columns + i, table.ravel()
    near, far = z[corner], z[corner + columns]
    near, far = near + s * (z[corner + 1] - near), far + s * (z[corner + columns + 1] - far)
    return np.asarray(near + t * (far - near))


def blurred(table: Floats, passes: int) -> Floats:
    """Edges, and the rims of holes, keep their values along the way out."""
    table = table.copy()
    for _ in range(passes):
        for lines in (table, table.T):
            mean = (lines[:-2] + lines[2:]) / 4 + lines[1:-1] / 2
            np.copyto(lines[1:-1], mean, where=np.isfinite(mean))
    return table


def robust_range(values: Floats) -> tuple[float, float]:
    """The least and greatest value, leaving out the spike of a pole."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return 0.0, 1.0
    inner = np.quantile(finite[:: 1 + finite.size // 5000], [0.04, 0.96])
    spread = float(inner[1] - inner[0])
    return -_highest(-values, -float(inner[0]), spread), _highest(values, float(inner[1]), spread)


def _highest(values: Floats, usual: float, spread: float) -> float:
    peak = np.unravel_index(np.nanargmax(values), values.shape)
    top = float(values[peak])
    # A narrow hill is round at its top, where a pole falls away from its last sample.
    shoulder = float(np.nanmin(values[tuple(slice(max(0, index - 1), index + 2) for index in peak)]))
    is_pole = 0 < 4 * spread < top - usual and shoulder - usual < 0.6 * (top - usual)
    return usual + spread / 2 if is_pole else top


def defined(values: Floats) -> Floats:
    return np.where(np.abs(values) <= 1e300, values, np.nan)


def grid_over(window: Limits, side: int) -> Floats:
    return np.stack(np.meshgrid(*(np.linspace(low, high, side) for low, high in window)), axis=-1)


def _sides(problem: Problem, on_plane: Slice, side: int) -> list[int]:
    if on_plane.tolerance:
        return [each for each in _NESTED if each < 1.4 * side] or [side]
    finest = min(side, on_plane.finest)
    return [each for each in _NESTED[:3] if each < finest and not is_cheap(problem)] + [finest]


def refine_grid(problem: Problem, plane: Plane, window: Limits, side: int, maximize: bool) -> Iterator[Grid | None]:
    """Ever finer grids, up to `side` or the finest that the problem affords, with None between pieces of work.

    With a tolerance, a finer grid is measured only around the points that the one before would have guessed badly.
    """
    on_plane, known, misses = problem.on_plane(plane), np.empty((0, 0)), None
    sides = _sides(problem, on_plane, side)
    measured = max(1, sum(each <= on_plane.finest for each in sides))
    with on_plane.watch() as progress:
        for done, count in enumerate(sides):
            places, values, guess = grid_over(window, count), np.empty((count, count)), None
            is_new = np.ones(values.shape, dtype=bool)
            if count == 2 * len(known) - 1:
                if on_plane.tolerance:
                    values = (guess := doubled(known)).values.copy()
                    is_new = is_new if misses is None else doubtful(misses, on_plane.tolerance)
                    is_new &= count <= on_plane.finest
                values[::2, ::2], is_new[::2, ::2] = known, False
            wanted, found = places[is_new], [np.empty(0)]
            pieces = min(_pieces(problem, len(wanted)), count, len(wanted))
            for piece in np.array_split(wanted, pieces) if pieces else ():
                with np.errstate(all="ignore"):
                    found.append(on_plane.values(piece))
                progress((done + (len(found) - 1) / pieces) / measured)
                yield None
            values[is_new], known = np.concatenate(found), values
            misses = guess.misses(values) if guess else None
            progress(min(1, (done + 1) / measured))
            yield Grid(places[0, :, 0], places[:, 0, 1], defined(values), maximize)


def _pieces(problem: Problem, points: int) -> int:
    """So that a hundred variables do not need a hundred full grids at once, and the work can be dropped."""
    return 1 + problem.layout.size // 8 if is_cheap(problem) else 1 + int(points * problem.cost / _PIECE)
