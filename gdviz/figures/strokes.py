"""Paths as strokes that leave one another visible: faint where one crowds itself, and in turns where two coincide."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.framing import as_limits
from gdviz.analysis.grids import blurred
from gdviz.arrays import Floats, Ints, Mask
from gdviz.figures.geometry import Trails, clipped, length, piece_lengths, subdivided
from gdviz.figures.marks import Dots, Lines, Mark, Pair, Shading
from gdviz.figures.theme import Pen, Theme, faded
from gdviz.problems.problem import Limits

PATH_WIDTH = 2.4
_CELL = 12.0
_CROWDS = ((4.0, 0.95), (9.0, 0.6), (30.0, 0.3))
"""From so many passes through a cell, a path is a thin line of at most this opacity."""
_MOST_INK = 12.0
"""Opacity times passes, which leaves the thick of a crowd translucent."""
_OPENING = 8
_FRESH = 3
_LITTLE_INK = 160.0
_KNOT = 14.0
_STRAY = 20
_DOT_SPACING = 8.0
_MOST_DOTS = 60
_HAZE_CELL = 10.0
_LONG_STEP = 110.0
_TURN = 8.0
_MOST_CELLS = 1000
_SMOOTHING = np.full(7, 1 / 14)
_LEAST_PASSES = np.array([least for least, _ in _CROWDS])


class Strokes(NamedTuple):
    clear: Floats
    """The path, with the pen lifted where it is crowded."""
    crowded: list[Lines]
    dots: Floats
    spread: float = 0.0
    """How wide its crowd is."""


def _only(points: Floats, kept: Mask) -> Floats:
    """The kept segments of a polyline."""
    if kept.all():
        return points
    # A stretch ends on the first point of the next segment, and one row of NaN follows it.
    copies, ends = np.zeros(len(points), int), (kept[:-1] > kept[1:]).nonzero()[0] + 1
    copies[:-1] = kept
    copies[1:] |= kept
    copies[ends] = 2
    taken: Floats = points.repeat(copies, axis=0)
    taken[copies.cumsum()[ends] - 1] = np.nan
    return taken


def _lattices(page: Floats) -> Ints:
    """Each point's cell on two staggered lattices, so that neither shows in the picture."""
    places = np.fmin(np.fmax(np.add.outer((1, 1.5), page / _CELL), 0), _MOST_CELLS).astype(int)
    return np.asarray(places[..., 1] * (places[1, :, 0].max() + 1) + places[..., 0])


def _passes(page: Floats, lengths: Floats) -> tuple[Floats, Floats]:
    """For each segment, about how many times the path runs through its neighbourhood: at least, and in a crowd."""
    middles, ink = (page[1:] + page[:-1]) / 2, lengths / _CELL
    lattices = _lattices(middles)
    # A lone long step leaves little of its ink near its middle.
    least = np.add(*(np.bincount(cells, np.minimum(ink, 2))[cells] for cells in lattices))
    return np.convolve(least, _SMOOTHING)[3:-3], np.asarray(np.bincount(lattices[0], np.minimum(ink, 6))[lattices[0]])


def strokes_of(points: Floats, colour: str, units: Pair, window: Limits) -> Strokes:
    """`units` is the page's size of one data unit along each axis."""
    (x0, x1), (y0, y1) = window
    # A little inside, so that nothing needs clipping again.
    margin = 1e-6 * (x1 - x0), 1e-6 * (y1 - y0)
    points = clipped(points, ((x0 + margin[0], x1 - margin[0]), (y0 + margin[1], y1 - margin[1])))
    if len(points) < 2:
        return Strokes(points, [], points[:0])
    page = (points - (x0, y0)) * units
    lengths = piece_lengths(page)
    passes, density = _passes(page, lengths)
    tiers = _LEAST_PASSES.searchsorted(passes)
    # Stray loops out of a crowd belong to it.
    crowd = (tiers >= 2).nonzero()[0]
    if len(crowd) > _STRAY:
        is_amid = np.convolve(tiers > 0, np.ones(2 * _STRAY + 1))[_STRAY:-_STRAY] > _STRAY / 2
        tiers[crowd[0] :] = np.maximum(tiers, 2 * is_amid)[crowd[0] :]
    tiers[:_OPENING] = tiers[-_FRESH:] = 0
    # A few wiggles, or a knot that a head would cover, hide nothing.
    amid = tiers.nonzero()[0]
    x, y = page[:, 0].take(amid), page[:, 1].take(amid)
    spread = float(np.fmax.reduce(np.abs(x - x[-1]) + np.abs(y - y[-1]), initial=0)) if len(amid) else 0.0
    if spread < _KNOT or lengths.take(amid).sum() < _LITTLE_INK:
        tiers[:] = 0
    crowded, counts = [], np.bincount(tiers, minlength=1 + len(_CROWDS)).tolist()
    for tier, (_, most) in enumerate(_CROWDS, 1):
        if counts[tier]:
            kept = tiers == tier
            mean = max(float(density @ kept) / counts[tier], 1)
            opacity = most if tier == 1 else max(0.1, min(most, _MOST_INK / mean))
            crowded.append(Lines(_only(points, kept), faded(colour, opacity), 1.0, builds_up=True))
    is_clear, is_dotted = tiers == 0, lengths >= _DOT_SPACING
    is_dotted[:-1] &= is_dotted[1:]
    dots = points.take(1 + (is_dotted & is_clear).nonzero()[0][:_MOST_DOTS], axis=0)
    return Strokes(_only(points, is_clear), crowded, dots, spread)


@lru_cache(maxsize=64)
def _kept_strokes(path: Trails, colour: str, units: Pair, window: Limits) -> Strokes:
    """Most paths stay as they are while one run's setting is dragged, or once they have ended."""
    return strokes_of(path.paths[0], colour, units, window)


def _in_turns(paths: Sequence[tuple[Floats, str]], units: Pair, window: Limits) -> Iterator[Lines]:
    """Where later paths lie along an earlier one, dashes of that one to go on top."""
    low, high = np.array(window).T
    size = (high - low) * units
    cell = max(2.0, float(size.max()) / _MOST_CELLS)
    pages = [(points - low) * units for points, _ in paths]
    if sum(map(length, pages)) > 6 * size.sum():
        return
    pages = [subdivided(page, cell) for page in pages]
    width = int(size[0] / cell) + 4
    cover, found = np.zeros(width * (int(size[1] / cell) + 4), dtype=np.uint8), []
    for page in reversed(pages):
        cells = np.fmax(page / cell + 0.5, 0).astype(int) @ (1, width)
        nearest = np.fmax(page / cell + 1, 0).astype(int) @ (1, width)
        found.append((nearest, cover[nearest]))
        cover[cells[:, None] + (0, 1, width, width + 1)] += 1
    for page, (_, colour), (cells, above) in zip(pages, paths, reversed(found), strict=True):
        if len(page) < 2 or not above.any():
            continue
        along = np.cumsum(piece_lengths(page))
        bare = np.cumsum(above[1:] == 0)
        # A mere crossing hides nothing.
        around = np.searchsorted(along, along[:, None] + (-_TURN, _TURN)).clip(0, len(along) - 1)
        is_hidden = (bare[around[:, 0]] == bare[around[:, 1]]) & (above[1:] > 0)
        turns = (along / _TURN).astype(int) % np.maximum(cover[cells[1:]], 1)
        if (shown := is_hidden & (turns == above[1:])).any():
            yield Lines(_only(page, shown) / units + low, colour, PATH_WIDTH)


def stroke_marks(
    paths: Sequence[tuple[Pen, Floats]], units: Pair, window: Limits, theme: Theme, has_haze: bool
) -> list[Mark]:
    """Later paths go on top, but every crowd lies under every clear line, and a small crowd on a large one."""
    with np.errstate(all="ignore"):
        drawn = [(pen, _kept_strokes(Trails.of([points]), pen.colour, units, window)) for pen, points in paths]
        crowds = [each.crowded for _, each in sorted(drawn, key=lambda pair: -pair[1].spread)]
        marks: list[Mark] = [line for lines in crowds for line in lines]
        if marks and has_haze:
            marks[:0] = _clearing([line for lines in crowds for line in lines], units, window, theme)
        width = 1.6 if theme.patterned else PATH_WIDTH
        marks += [Lines(each.clear, pen.colour, width, pen.dash, faded(theme.paper, 1)) for pen, each in drawn]
        if len(drawn) > 1 and not theme.patterned:
            marks += _in_turns([(each.clear, pen.colour) for pen, each in drawn], units, window)
    return marks + [Dots(each.dots, pen.colour, 5.4, pen.shape) for pen, each in drawn if len(each.dots)]


def _clearing(lines: list[Lines], units: Pair, window: Limits, theme: Theme) -> list[Mark]:
    """A haze of the paper's colour under thin lines, which have no casing to part them from the ground."""
    low = np.array(window)[:, 0]
    page = (np.concatenate([line.points for line in lines]) - low) * units
    if length(page) > _LONG_STEP * len(page):
        return []
    page = subdivided(page, max(_HAZE_CELL, length(page) / 1500))
    cells = (page[np.isfinite(page[:, 0])] / _HAZE_CELL).astype(int)
    first = cells.min(axis=0, initial=_MOST_CELLS) - 3
    haze = np.zeros((cells.max(axis=0, initial=0) - first + 4).clip(1)[::-1])
    haze[cells[:, 1] - first[1], cells[:, 0] - first[0]] = 1
    corners = low + np.array([first, first + haze.shape[::-1]]) * _HAZE_CELL / np.array(units)
    opacity = 0.6 * np.tanh(1.8 * blurred(haze, 3) ** 1.5)
    return [Shading(-opacity if theme.name == "dark" else opacity, as_limits(*corners))]
