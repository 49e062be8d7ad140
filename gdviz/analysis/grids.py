"""A problem sampled over a window, with contour levels that show its valleys."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.plane import Plane
from gdviz.problems.problem import Limits, Problem, is_cheap

BANDS = 15
_COARSE = (9, 17, 33)
"""Each holds every point of the one before."""
_PIECE = 2e7


@dataclass(frozen=True, eq=False)
class Grid:
    xs: Floats
    ys: Floats
    values: Floats
    """Indexed [y, x]; NaN where the function is undefined."""
    maximize: bool = False

    @property
    def window(self) -> Limits:
        return (float(self.xs[0]), float(self.xs[-1])), (float(self.ys[0]), float(self.ys[-1]))

    @cached_property
    def extent(self) -> tuple[float, float]:
        return robust_range(self.values)

    @cached_property
    def levels(self) -> Floats:
        """Between even in value and even in area, and closer together near the optimum."""
        stride = 1 + len(self.xs) // 100
        values = self.values[::stride, ::stride]
        low, high = self.extent
        steepness = np.nan_to_num(np.hypot(*np.gradient(np.clip(values, low, high))))
        # A wide plateau would otherwise take most of the levels.
        sloping = np.sort(values[steepness > 3e-3 * np.quantile(steepness, 0.98)])
        if len(sloping) < 8 or high - low < 1e-13 * max(abs(low), abs(high)):
            return np.empty(0)
        sloping = np.clip(np.concatenate([[low], sloping[np.isfinite(sloping)], [high]]), low, high)
        shares = 0.7 * np.linspace(0, 1, len(sloping)) + 0.3 * (sloping - low) / (high - low)
        wanted = (np.arange(1, BANDS) / BANDS) ** 1.7
        levels = np.unique(np.interp(1 - wanted if self.maximize else wanted, shares, sloping))
        return np.unique(_rounded(levels[(low < levels) & (levels < high)]))


def _rounded(levels: Floats) -> Floats:
    if len(levels) < 2:
        return levels
    gaps = np.diff(levels)
    unit = 10 ** np.floor(np.log10(np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps)) / 2))
    return np.asarray(np.round(levels / unit) * unit)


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


def refine_grid(problem: Problem, plane: Plane, window: Limits, side: int, maximize: bool) -> Iterator[Grid | None]:
    """Ever finer grids, up to `side` or the finest that the problem affords, with None between pieces of work."""
    on_plane, known = problem.on_plane(plane), np.empty((0, 0))
    finest = min(side, on_plane.finest)
    for count in [each for each in _COARSE if each < finest and not is_cheap(problem)] + [finest]:
        places, values = grid_over(window, count), np.empty((count, count))
        is_new = np.ones(values.shape, dtype=bool)
        if count == 2 * len(known) - 1:
            values[::2, ::2], is_new[::2, ::2] = known, False
        wanted, found = places[is_new], []
        # In pieces, so that a hundred variables do not need a hundred full grids at once, and the work can be dropped.
        pieces = 1 + problem.layout.size // 8 if is_cheap(problem) else 1 + int(len(wanted) * problem.cost / _PIECE)
        for piece in np.array_split(wanted, min(pieces, count)):
            with np.errstate(all="ignore"):
                found.append(on_plane.values(piece))
            yield None
        values[is_new], known = np.concatenate(found), values
        yield Grid(places[0, :, 0], places[:, 0, 1], defined(values), maximize)
