"""A problem sampled over a window, with contour levels that show its valleys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gdviz.analysis.planes import Plane
from gdviz.arrays import Floats
from gdviz.problems.problem import Limits, Problem

BANDS = 15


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


def sample(problem: Problem, plane: Plane, window: Limits, side: int, maximize: bool = False) -> Grid:
    xs, ys = (np.linspace(low, high, side) for low, high in window)
    places = np.stack(np.meshgrid(xs, ys), axis=-1)
    with np.errstate(all="ignore"):
        # In strips, so that a hundred variables do not need a hundred full grids at once.
        strips = np.array_split(places, 1 + len(problem.variables) // 8)
        values = np.concatenate([problem.values(plane.lift(strip)) for strip in strips])
    return Grid(xs, ys, defined(values), maximize)
