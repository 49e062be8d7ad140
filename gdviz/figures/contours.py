"""A grid as bands, outlines and a colour bar."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gdviz.analysis.grids import Grid
from gdviz.arrays import Floats, Ints
from gdviz.figures.marks import ColourBar, Image, Lines, Mark, Polygon
from gdviz.figures.theme import Theme, as_hex, blend, faded
from gdviz.notation import rounded
from gdviz.problems.problem import Limits

_MOST_POINTS = 50_000


class Contours(NamedTuple):
    bands: list[Floats]
    """Empty if the function is so rough that an image serves better."""
    outlines: Floats


def _parted(points: Floats | None, offsets: Ints | None) -> Floats:
    return (
        np.empty((0, 2))
        if points is None or offsets is None
        else np.insert(points, offsets[1:].astype(int), np.nan, axis=0)
    )


def _traced(window: Limits, values: Floats, levels: Floats, filled: bool) -> list[Floats]:
    from contourpy import contour_generator

    # In shares of the window, since the tracer's own arithmetic fails on a window far from the origin.
    ys, xs = (np.linspace(0, 1, side) for side in values.shape)
    tracer = contour_generator(xs, ys, values, line_type="ChunkCombinedOffset", fill_type="ChunkCombinedOffset")
    low, high = np.array(window).T
    found: Any = tracer.multi_filled(levels) if filled else tracer.multi_lines(levels) if len(levels) else []
    return [low + _parted(points[0], offsets[0]) * (high - low) for points, offsets in found]


def level_lines(window: Limits, values: Floats, levels: Floats) -> Floats:
    """Of values on an even grid across the window, with NaN between the lines."""
    return np.concatenate([np.empty((0, 2)), *_traced(window, values, levels, filled=False)])


@lru_cache(maxsize=6)
def contours(grid: Grid) -> Contours:
    if len(outlines := level_lines(grid.window, grid.values, grid.levels)) > _MOST_POINTS:
        return Contours([], np.empty((0, 2)))
    return Contours(_traced(grid.window, grid.values, np.r_[-np.inf, grid.levels, np.inf], filled=True), outlines)


def band_colours(grid: Grid, theme: Theme) -> Floats:
    return blend(theme.ramp, np.linspace(0, 1, len(grid.levels) + 1) if len(grid.levels) else np.array([0.3]))


@lru_cache(maxsize=6)
def contour_marks(grid: Grid, theme: Theme) -> tuple[Mark, ...]:
    bands, outlines = contours(grid)
    colours = band_colours(grid, theme)
    hatching = _hatching(grid, theme) if np.isnan(grid.values).any() else ()
    if not bands:
        rgba = np.dstack([colours[np.searchsorted(grid.levels, np.nan_to_num(grid.values))], np.isfinite(grid.values)])
        return *hatching, Image((255 * rgba).astype(np.uint8), grid.window)
    fills = (Polygon(band, as_hex(colour)) for band, colour in zip(bands, colours, strict=True))
    return *hatching, *fills, Lines(outlines, faded(theme.muted, 0.45), 0.8)


def _hatching(grid: Grid, theme: Theme) -> tuple[Mark, ...]:
    """Under the bands, so that it shows only where the function is undefined."""
    low, high = np.array(grid.window).T
    shares = np.array([[(shift, 0), (shift + 1, 1), (np.nan, np.nan)] for shift in np.linspace(-1, 1, 61)]).reshape(
        -1, 2
    )
    return (Lines(low + shares * (high - low), theme.rule),)


def colour_bar(grid: Grid, theme: Theme, label: str) -> ColourBar:
    levels = grid.levels
    colours = tuple(map(as_hex, band_colours(grid, theme)))
    if not len(levels):
        return ColourBar(label, colours, ((0.5, rounded(grid.extent[0], 4)),) if np.isfinite(grid.values).any() else ())
    digits = next((n for n in range(3, 7) if len({rounded(level, n) for level in levels}) == len(levels)), None)
    # Zoomed in on a minimum, the levels differ only far down, so they count from the lowest.
    offset = 0.0 if digits else float(levels[0])
    label = label if digits else f"{label} {'−' if offset > 0 else '+'} {rounded(abs(offset), 12)}"
    ticks = tuple(
        ((index + 1) / len(colours), rounded(level - offset, digits or 2)) for index, level in enumerate(levels)
    )
    return ColourBar(label, colours, ticks)
