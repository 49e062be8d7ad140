"""A grid as a map: bands, relief, contour lines with a few numbers, and a colour bar."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gdviz.analysis.grids import Grid, blurred
from gdviz.analysis.levels import index_levels, supplementary_levels
from gdviz.arrays import Floats, Ints, norms
from gdviz.caching import cached_with_owner
from gdviz.figures.axes import number
from gdviz.figures.geometry import Trails, clipped, length, subdivided
from gdviz.figures.marks import ColourBar, Image, Lines, Mark, Pair, Polygon, Shading, Text
from gdviz.figures.theme import Theme, as_hex, blend, faded, rgb_of
from gdviz.problems.problem import Limits

_MOST_POINTS = 90_000
_PLAIN, _INDEX, _SUPPLEMENTARY = (0.2, 0.7, ()), (0.5, 1.0, ()), (0.34, 0.7, (5.0, 5.0))
"""Strength, width and dashes. Added lines are dashed, as on a map, so that close lines still mean a steep slope."""
_LABEL_SIZE = 10.0


def joined(lines: list[Floats]) -> Floats:
    return np.concatenate([np.empty((0, 2)), *lines])


def _parted(points: Floats | None, offsets: Ints | None) -> Floats:
    if points is None or offsets is None:
        return np.empty((0, 2))
    return np.insert(points, offsets[1:].astype(int), np.nan, axis=0)


def _tracer(values: Floats) -> Any:
    from contourpy import contour_generator

    # In shares of the window, since the tracer's own arithmetic fails on a window far from the origin.
    ys, xs = (np.linspace(0, 1, side) for side in values.shape)
    return contour_generator(xs, ys, values, line_type="ChunkCombinedOffset", fill_type="ChunkCombinedOffset")


def _across(window: Limits, found: Iterable[Any]) -> list[Floats]:
    low, high = np.array(window).T
    return [low + _parted(points[0], offsets[0]) * (high - low) for points, offsets in found]


def traced(window: Limits, values: Floats, levels: Floats, filled: bool) -> list[Floats]:
    """Of values on an even grid across the window: the lines at each level, or the bands between levels."""
    tracer = _tracer(values)
    return _across(window, tracer.multi_filled(levels) if filled else tracer.multi_lines(levels) if len(levels) else [])


def regions_above(window: Limits, values: Floats, levels: Floats) -> list[Floats]:
    tracer = _tracer(values)
    return _across(window, (tracer.filled(level, np.inf) for level in levels))


def level_lines(window: Limits, values: Floats, levels: Floats) -> Floats:
    """With NaN between the lines."""
    return joined(traced(window, values, levels, filled=False))


@cached_with_owner(1)
def contour_lines(grid: Grid) -> list[Floats]:
    """For each level, or none if the function is so rough that an image serves better."""
    lines = traced(grid.window, grid.values, grid.levels, filled=False)
    return lines if sum(map(len, lines)) <= _MOST_POINTS else []


@cached_with_owner(1)
def contour_bands(grid: Grid) -> list[Floats]:
    if len(grid.levels) and not contour_lines(grid):
        return []
    return traced(grid.window, grid.values, np.r_[-np.inf, grid.levels, np.inf], filled=True)


@cached_with_owner(2)
def band_colours(grid: Grid, theme: Theme) -> Floats:
    """Deep colours are kept for the lowest ground: where that is wide, the ramp leaves them sooner."""
    if not len(grid.levels):
        return blend(theme.ramp, np.array([0.7]))
    shares = np.linspace(0, 1, len(grid.levels) + 1)
    sample = grid.values[::3, ::3]
    below = np.searchsorted(np.sort(sample, axis=None), grid.levels) / max(np.isfinite(sample).sum(), 1)
    return blend(theme.ramp, np.maximum(shares, 0.45 * shares + 0.55 * np.sqrt(np.append(0, below))))


def _ink(ground: Floats, strength: float) -> tuple[str, float]:
    """Light on dark ground, and dark on light."""
    return ("#ffffff", 0.9 * strength) if ground @ (0.3, 0.59, 0.11) < 0.5 else ("#141414", strength)


def line_colour(ground: Floats, strength: float) -> str:
    return faded(*_ink(ground, strength))


@cached_with_owner(2)
def _fills(grid: Grid, theme: Theme) -> tuple[Mark, ...]:
    bands, colours = contour_bands(grid), band_colours(grid, theme)
    hatching = _hatching(grid, theme) if np.isnan(grid.values).any() else ()
    if not bands:
        rgba = np.dstack([colours[np.searchsorted(grid.levels, np.nan_to_num(grid.values))], np.isfinite(grid.values)])
        return *hatching, Image((255 * rgba).astype(np.uint8), grid.window)
    fills = (Polygon(band, as_hex(colour)) for band, colour in zip(bands, colours, strict=True))
    return *hatching, *fills


@cached_with_owner(2)
def _shading(grid: Grid, theme: Theme) -> Shading:
    """Lit from the top left, as maps are."""
    up, across = np.gradient(blurred(grid.share_of(grid.values, grid.is_steep).clip(0, 1), 2)[::2, ::2])
    facing = np.asarray(np.nan_to_num(across - up)) * (len(grid.xs) / 2)
    light = np.tanh(facing / max(1.6 * float(np.quantile(np.abs(facing[::2, ::2]), 0.85)), 1.5))
    return Shading(theme.relief * light * np.where(light > 0, 0.1 if theme.name == "dark" else 0.2, 0.17), grid.window)


def _hatching(grid: Grid, theme: Theme) -> tuple[Mark, ...]:
    """Under the bands, so that it shows only where the function is undefined."""
    low, high = np.array(grid.window).T
    shares = np.array([[(shift, 0), (shift + 1, 1), (np.nan, np.nan)] for shift in np.linspace(-1, 1, 61)])
    return (Lines(low + shares.reshape(-1, 2) * (high - low), theme.rule),)


@cached_with_owner(2)
def _along(grid: Grid, trails: Trails) -> list[Floats]:
    """Each trail as points at even distances, in shares of the window."""
    low, high = np.array(grid.window).T
    with np.errstate(all="ignore"):
        paths = [clipped((each - low) / (high - low), ((0, 1), (0, 1))) for each in trails.paths]
    evened = (subdivided(each, max(0.008, length(each) / 600)) for each in paths)
    return [each[np.isfinite(each[:, 0])] for each in evened]


def _supplementary(grid: Grid, trails: Trails) -> list[float]:
    levels = grid.levels
    for places in _along(grid, trails):
        values = grid.at(places)
        levels = np.union1d(levels, list(supplementary_levels(levels, places, values)))
    return [level for level in levels.tolist() if level not in grid.levels]


@cached_with_owner(4)
def contour_marks(grid: Grid, theme: Theme, units: Pair, trails: Trails) -> tuple[Mark, ...]:
    """The bands depend on the grid alone. The trails add lines where they need them, and keep the numbers off."""
    if not (lines := contour_lines(grid)):
        return _fills(grid, theme)
    extra, colours = _supplementary(grid, trails), band_colours(grid, theme)
    levels = [*grid.levels.tolist(), *extra]
    lines = [*lines, *traced(grid.window, grid.values, np.array(extra), filled=False)]
    is_index = [*index_levels(grid.levels).tolist(), *(False for _ in extra)]
    labeller = _Labeller(grid, units, joined(_along(grid, trails)))
    strokes: dict[tuple[str, float, tuple[float, ...]], list[Lines]] = {}
    labels: list[Mark] = []
    for level, line, is_strong in zip(levels, lines, is_index, strict=True):
        ground = colours[np.searchsorted(grid.levels, level)]
        if is_strong:
            line, label = labeller.labelled(line, number(level, 12), line_colour(ground, 0.85))
            labels += label
        strength, width, dash = _INDEX if is_strong else _SUPPLEMENTARY if level in extra else _PLAIN
        ink, opacity = _ink(ground, strength)
        # It lies half on the band below it, unless it is within a band.
        under = (ground + colours[np.searchsorted(grid.levels, level, "right")]) / 2
        opaque = Lines(line, as_hex(under + opacity * (rgb_of(ink) - under)), width, dash)
        strokes.setdefault((faded(ink, opacity), width, dash), []).append(opaque)
    drawn = (Lines(joined([each.points for each in own]), *pen, opaque=tuple(own)) for pen, own in strokes.items())
    return *_fills(grid, theme), *drawn, *([_shading(grid, theme)] if theme.relief else []), *labels


class _Labeller:
    """Puts a number on a line where that is straight, and clear of the edges, the paths and other numbers."""

    def __init__(self, grid: Grid, units: Pair, paths: Floats) -> None:
        self._low, high = np.array(grid.window).T
        self._units, self._size = np.array(units), (high - self._low) * units
        self._taken = paths[:: 1 + len(paths) // 300] * self._size

    def labelled(self, line: Floats, text: str, colour: str) -> tuple[Floats, list[Text]]:
        """The line with a gap, and the number for it, if there is room."""
        points, half = (line - self._low) * self._units, 0.3 * _LABEL_SIZE * len(text) + 4
        spacing = length(points) / max(len(points), 1)
        reach = int(half / spacing) + 1 if spacing > 0 else len(points)
        if len(text) > 8 or len(points) < 6 * reach:
            return line, []
        at = np.arange(reach, len(points) - reach, 1 + len(points) // 120)
        gaps = np.cumsum(np.isnan(points[:, 0]))
        at = at[(gaps[at + reach] == gaps[at - reach]) & np.isfinite(points[at - reach, 0])]
        middles, chords = points[at], points[at + reach] - points[at - reach]
        bends = norms(points[at + reach] + points[at - reach] - 2 * middles)
        edge = np.minimum(middles - (40, 22), self._size - middles - (10, 36)).min(axis=1, initial=np.inf)
        apart = abs(np.subtract.outer(middles @ (1, 1j), self._taken @ (1, 1j)))
        room = np.minimum(apart.min(axis=1, initial=np.inf), 2 * edge) - half
        fits = (room > 10) & (bends < 0.5 * half) & (norms(chords) > half)
        if not fits.any():
            return line, []
        upright = np.abs(chords[:, 0]) / np.maximum(norms(chords), 1e-9)
        best = int(np.argmax(np.where(fits, np.minimum(room, 70) - 6 * bends + 25 * upright, -np.inf)))
        self._taken = np.vstack([self._taken, middles[best]])
        angle = (float(np.degrees(np.arctan2(chords[best, 1], chords[best, 0]))) + 90) % 180 - 90
        x, y = line[at[best]].tolist()
        is_under = norms(points - middles[best]) < half - 1
        return np.where(is_under[:, None], np.nan, line), [Text((x, y), text, colour, size=_LABEL_SIZE, angle=angle)]


@cached_with_owner(2)
def colour_bar(grid: Grid, theme: Theme, label: str) -> ColourBar:
    levels = grid.levels
    colours = tuple(map(as_hex, band_colours(grid, theme)))
    if not len(levels):
        return ColourBar(label, colours, ((0.5, number(grid.extent[0], 4)),) if np.isfinite(grid.values).any() else ())
    places = np.flatnonzero(index_levels(levels))
    # Zoomed in on a minimum, the levels differ only far down, so they count from one of them.
    is_fine = any(number(level, 6) != number(level, 14) for level in levels[places])
    offset = min(levels[places].tolist(), key=lambda level: len(number(level, 14))) if is_fine else 0.0
    label = f"{label} {'−' if offset > 0 else '+'} {number(abs(offset), 14)}" if is_fine else label
    digits = 3 if is_fine else 6
    ticks = tuple(((index + 1) / len(colours), number(levels[index] - offset, digits)) for index in places.tolist())
    return ColourBar(label, colours, ticks)
