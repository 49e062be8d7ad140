"""Contour levels: round numbers that cover the valleys in which paths run, as well as the walls."""

import math
from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats, Mask

_MOST = 26
_FEWEST = 11
_LINES_ACROSS = 52
"""About as many as a straight walk across the picture should meet."""
_BLANK = 0.16
"""A path that moves this share of the picture within one band gets another line there."""


def roundest(low: float, high: float) -> float:
    """The number between the two that is simplest to say."""
    if low <= 0 <= high:
        return 0.0
    first = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(first, max(first - 17, -300), -1):
        for digit in (10, 5, 2):
            unit = digit * 10.0 ** (power - 1)
            if low <= (value := round((low + high) / 2 / unit) * unit) <= high:
                return float(f"{value:.15g}")
    return (low + high) / 2


def choose_levels(values: Floats, extent: tuple[float, float], maximize: bool) -> Floats:
    """Evenly spaced if that leaves no wide band, and otherwise ever closer towards the optimum."""
    low, high = extent
    if maximize:
        return -choose_levels(-values, (-high, -low), False)[::-1] + 0.0
    if not high - low > 1e-13 * max(abs(low), abs(high)) + 1e-290:
        return np.empty(0)
    shares = (np.clip(values, low, high) - low) / (high - low)
    steepness = np.nan_to_num(np.hypot(*np.gradient(shares)))
    # A wide plateau would otherwise take most of the levels.
    sloping = np.sort(shares[(steepness > 3e-3 * np.quantile(steepness, 0.98)) & np.isfinite(shares)])
    if len(sloping) < 8:
        return np.empty(0)
    ranked = np.sort(shares[np.isfinite(shares)])
    if ranked[len(ranked) // 8] > 0.75 / _MOST and np.median(sloping) > 0.12:
        levels = _even(low, high, _count(shares))
        levels = np.append(
            levels, list(_in_the_bowl(levels[levels > low], low, low + (high - low) * ranked[len(ranked) // 200]))
        )
    else:
        knee = max(float(ranked[len(ranked) // 250]), 1e-13 * abs(low) / (high - low), 1e-200)
        known = np.unique(np.concatenate([[0, 1], np.geomspace(knee / 4, 1, 200)]))
        above = ranked[np.searchsorted(ranked, knee) :]
        tones = 0.62 * np.log1p(known / knee) / math.log1p(1 / knee)
        tones += 0.38 * np.searchsorted(above, known) / max(len(above), 1)
        count = _count(np.interp(shares, known, tones))
        wanted = (np.arange(1, count)[:, None] + np.array([-0.36, 0.36])) / count
        levels = np.array([roundest(*pair) for pair in (low + (high - low) * np.interp(wanted, tones, known)).tolist()])
    return np.unique(levels[(low < levels) & (levels < high)])


def _count(tones: Floats) -> int:
    """Fewer on rugged ground. Tones run from 0 to 1."""
    climb = sum(float(np.nansum(np.abs(np.diff(tones, axis=axis)))) for axis in (0, 1)) / sum(tones.shape)
    return int(np.clip(_LINES_ACROSS / max(climb, 1e-9), _FEWEST, _MOST))


def _even(low: float, high: float, count: int) -> Floats:
    rough = (high - low) / count
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 2.5, 5, 10) if digit * power >= 0.72 * rough)
    return np.array([float(f"{index * step:.15g}") for index in range(math.ceil(low / step), int(high // step) + 1)])


def _in_the_bowl(levels: Floats, low: float, small: float) -> Iterator[float]:
    """A few more below the lowest of even levels, until the last encloses only values that are `small`."""
    gap = float(levels[0]) - low if len(levels) else 0.0
    for _ in range(3):
        if gap < 2 * (small - low) or not gap:
            return
        yield (level := roundest(low + 0.38 * gap, low + 0.62 * gap))
        gap = level - low


def index_levels(levels: Floats) -> Mask:
    """The roundest, a few levels apart, which are drawn stronger and carry their number."""

    def plainness(index: int) -> tuple[int, int]:
        digits = f"{abs(levels[index]):.14e}".partition("e")[0].replace(".", "").rstrip("0")
        return len(digits), {"1": 0, "5": 1}.get(digits[-1:], 2)

    is_index = np.zeros(len(levels), dtype=bool)
    gaps = np.diff(levels)[3:-3]
    if len(gaps) > 3 and np.ptp(gaps) < 1e-3 * gaps[0]:
        stride = 5 if f"{gaps[0]:.1e}"[:3] in ("1.0", "2.0") else 4
        turns = (levels - levels[3]) / gaps.mean() + round(levels[3] / float(f"{gaps[0]:.1e}")) % stride
        return np.asarray(np.abs(turns - stride * np.round(turns / stride)) < 0.01)
    for index in sorted(range(len(levels)), key=plainness):
        if is_index.sum() < 4 or plainness(index)[0] <= 1:
            is_index[index] = not is_index[max(0, index - 2) : index + 3].any()
    return is_index


def supplementary_levels(levels: Floats, places: Floats, values: Floats) -> Iterator[float]:
    """More levels where a path would cross blank ground. `places` are evenly along it, in shares of the picture."""
    bands = np.where(np.isnan(values), -1, np.searchsorted(levels, values))
    stretches = [each for each in np.split(np.arange(len(bands)), np.flatnonzero(np.diff(bands)) + 1) if len(each) > 3]
    reaches = [float(np.hypot(*np.ptp(places[each], axis=0))) for each in stretches]
    done = {-1}
    for reach, stretch in sorted(zip(reaches, stretches, strict=True), key=lambda pair: -pair[0]):
        if reach < _BLANK or (band := int(bands[stretch[0]])) in done:
            continue
        done.add(band)
        count = min(6, int(reach / _BLANK))
        wanted = (np.arange(1, count + 1)[:, None] + np.array([-0.25, 0.25])) / (count + 1)
        for first, last in np.quantile(values[stretch], wanted).tolist():
            if last - first > 1e-13 * abs(last) + 1e-290:
                yield roundest(first, last)
