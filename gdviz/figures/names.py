"""Names beside the heads of paths, clear of one another."""

import math
from bisect import bisect
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.geometry import clipped, inside, length, subdivided
from gdviz.figures.marks import Box, Figure, Lines, Mark, Pair, Text
from gdviz.figures.theme import Theme, as_hex, blend, faded, rgb_of
from gdviz.formula.mathmode import as_seen, cut_to
from gdviz.problems.problem import Limits

_SIZE = 12.0
_LONGEST = 28
_MOST = 12
_SAMPLES = 60
_WAYS = ((0, -1), (1, -1), (1, 0), (-1, -1), (0, 1), (1, 1), (-1, 0), (-1, 1))
_REACHES = (10.0, 26.0, 44.0, 64.0, 88.0)
_COVERING = 3.2
"""What it costs to cover a path, beside the cost of distance."""
_Spot = tuple[float, float, float, float]
"""A centre and half a size."""


class _Place(NamedTuple):
    cost: float
    reach: float
    way: tuple[int, int]
    move: Pair


_PLACES = sorted(
    _Place(reach / 12 + 0.06 * rank, reach, (x, y), (x * reach / math.hypot(x, y), y * reach / math.hypot(x, y)))
    for reach in _REACHES
    for rank, (x, y) in enumerate(_WAYS)
)


class Named(NamedTuple):
    name: str
    colour: str
    points: Floats
    """In the figure's coordinates. The name goes by the last that is in view."""


@lru_cache(maxsize=256)
def _width(text: str) -> float:
    """Generous, for the bold face."""

    def share(letter: str) -> float:
        if letter in "mwMW" or letter > "\u2e7f":
            return 1.0
        return 0.42 if letter in " .,:;()ijlrtI" else 0.75 if letter.isupper() else 0.66

    return 3 + _SIZE * sum(map(share, as_seen(text)))


def _extent(text: Text, figure: Figure) -> _Spot:
    size = np.array([_width(text.text), 1.2 * _SIZE]) * text.size / _SIZE
    x, y = (figure.to_page(np.array(text.at)) + text.offset + np.subtract(0.5, text.anchor) * size).tolist()
    return x, y, size[0] / 2, size[1] / 2


def ending(points: Floats, window: Limits) -> Floats:
    """The last stretch of a path that is in the window, with its last point there at the end."""
    (x0, x1), (y0, y1) = window
    if len(points) and not (x0 <= points[-1, 0] <= x1 and y0 <= points[-1, 1] <= y1):
        points = clipped(points, window)
        points = np.clip(points[: np.flatnonzero(np.isfinite(points[:, 0])).max(initial=-1) + 1], *np.array(window).T)
    points = points[::-1][:: 1 + len(points) // _SAMPLES][::-1]
    is_within = inside(points, window)
    return points if is_within.all() else np.where(is_within[:, None], points, np.nan)


def _on_page(points: Floats, figure: Figure, room: Box) -> Floats:
    """A path that has left the picture is named where it nears the edge."""
    page = figure.to_page(points)
    box = figure.area if len(page) and figure.area.contains(page[-1]) else room.inset(8, 8, 8, 14)
    return ending(page, ((box.left, box.right), (box.top, box.bottom)))


@lru_cache(maxsize=64)
def legible(colour: str, theme: Theme) -> str:
    """A yellow that suits a line is too pale for letters on white."""
    is_pale = theme.name != "dark" and rgb_of(colour) @ (0.3, 0.59, 0.11) > 0.6
    return as_hex(blend((colour, "#000000"), np.array(0.25))) if is_pale else colour


def _best_place(
    head: Pair, half: Pair, room: Box, taken: list[_Spot], inked: list[list[float]]
) -> tuple[_Place, _Spot] | None:
    """The nearest free one, unless a slightly farther one covers no path. `inked` has x, rising, and y."""
    (across, up), (xs, ys), nearest = half, inked, None
    left, right, top, bottom = room.left + across, room.right - across, room.top + up, room.bottom - up
    for place in _PLACES:
        if nearest and place.cost >= nearest[0].cost + _COVERING:
            break
        x, y = head[0] + place.move[0] + place.way[0] * across, head[1] + place.move[1] + place.way[1] * up
        if not (left <= x <= right and top <= y <= bottom):
            continue
        if any(abs(x - u) < across + width and abs(y - v) < up + height for u, v, width, height in taken):
            continue
        low, high = y - up - 2, y + up + 2
        if not any(low < v < high for v in ys[bisect(xs, x - across) : bisect(xs, x + across)]):
            return place, (x, y, across, up)
        nearest = nearest or (place, (x, y, across, up))
    return nearest


def name_marks(
    paths: Sequence[Named], figure: Figure, theme: Theme, avoid: Floats | None = None, others: Sequence[Mark] = ()
) -> list[Mark]:
    """Earlier paths choose first. A name with no free place is left out.

    The points in `avoid`, and the texts among `others`, stay uncovered.
    """
    area = figure.area
    room: Box = (
        area.inset(26, figure.headroom + 2, 3, 20) if figure.ticks_inside else area.inset(2, figure.headroom, 2, 2)
    )
    pages = [_on_page(each.points, figure, room) for each in paths[:_MOST]]
    heads = [(path, page[-1].tolist()) for path, page in zip(paths, pages, strict=False) if len(page) and path.name]
    gap = np.full((1, 2), np.nan)
    lines = np.concatenate([gap, *(part for page in pages for part in (page, gap))])
    ink = subdivided(lines, max(6.0, length(lines) / 250))
    inked = ink.take(ink[:, 0].argsort()[: np.isfinite(ink[:, 0]).sum()], axis=0).T.tolist()
    spots = [head for _, head in heads] + ([] if avoid is None else figure.to_page(avoid).tolist())
    taken = [
        *((x, y, 8.0, 8.0) for x, y in spots),
        *(_extent(each, figure) for each in others if isinstance(each, Text)),
    ]
    leaders, names = list[Mark](), list[Mark]()
    for path, (x, y) in heads:
        text = cut_to(path.name, _LONGEST)
        if not (best := _best_place((x, y), (_width(text) / 2, 0.62 * _SIZE), room, taken, inked)):
            continue
        (_, reach, (across, _), (right, down)), spot = best
        taken.append(spot)
        u, v = figure.to_data((x + right, spot[1])).tolist()
        colour = legible(path.colour, theme)
        names.append(Text((u, v), text, colour, (0.5 - across / 2, 0.5), size=_SIZE, face="bold", halo=theme.paper))
        if reach > _REACHES[0]:
            ends = [figure.to_data((x + share * right, y + share * down)) for share in (8 / reach, 1)]
            leaders.append(Lines(np.array(ends), faded(path.colour, 0.9)))
    return leaders + names
