"""Names beside the heads of paths, clear of one another."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.geometry import clipped, inside, length, subdivided
from gdviz.figures.marks import Box, Figure, Lines, Mark, Text
from gdviz.figures.theme import Theme, as_hex, blend, faded, rgb_of
from gdviz.formula.mathmode import as_seen, cut_to
from gdviz.problems.problem import Limits

_SIZE = 12.0
_LONGEST = 28
_MOST = 12
_SAMPLES = 60
_MOST_TRIED = 20
_WAYS = np.array([(0, -1), (1, -1), (1, 0), (-1, -1), (0, 1), (1, 1), (-1, 0), (-1, 1)], dtype=float)
_REACHES = (10.0, 26.0, 44.0, 64.0, 88.0)
_DIRECTIONS = np.tile(_WAYS, (len(_REACHES), 1))
_DISTANCES = np.repeat(_REACHES, len(_WAYS))
_MOVES = _DIRECTIONS / np.hypot(*_DIRECTIONS.T)[:, None] * _DISTANCES[:, None]
_COSTS = _DISTANCES / 12 + 0.06 * np.tile(np.arange(len(_WAYS)), len(_REACHES))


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


def _extent(text: Text, figure: Figure) -> Floats:
    """Its centre and half its size."""
    size = np.array([_width(text.text), 1.2 * _SIZE]) * text.size / _SIZE
    return np.append(figure.to_page(np.array(text.at)) + text.offset + np.subtract(0.5, text.anchor) * size, size / 2)


def ending(points: Floats, window: Limits) -> Floats:
    """The last stretch of a path that is in the window, with its last point there at the end."""
    if len(points) and not inside(points[-1], window):
        points = clipped(points, window)
        points = np.clip(points[: np.flatnonzero(np.isfinite(points[:, 0])).max(initial=-1) + 1], *np.array(window).T)
    points = points[::-1][:: 1 + len(points) // _SAMPLES][::-1]
    return np.where(inside(points, window)[:, None], points, np.nan)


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


def _best_place(centres: Floats, half: Floats, room: Box, taken: Floats, inked: Floats) -> int | None:
    """The nearest free one, unless a slightly farther one covers no path."""
    x, y, (across, up) = centres[:, :1], centres[:, 1:], half.tolist()
    is_free = inside(centres, ((room.left + across, room.right - across), (room.top + up, room.bottom - up)))
    is_free &= ~((abs(x - taken[:, 0]) < across + taken[:, 2]) & (abs(y - taken[:, 1]) < up + taken[:, 3])).any(axis=1)
    free = np.flatnonzero(is_free)[:_MOST_TRIED]
    covers = ((abs(x[free] - inked[:, 0]) < across) & (abs(y[free] - inked[:, 1]) < up + 2)).any(axis=1)
    return int(free[np.argmin(_COSTS[free] + 3.2 * covers)]) if len(free) else None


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
    heads = [(path, page[-1]) for path, page in zip(paths, pages, strict=False) if len(page) and path.name]
    lines = np.concatenate([np.empty((0, 2)), *(part for page in pages for part in (page, np.full((1, 2), np.nan)))])
    inked = subdivided(lines, max(6.0, length(lines) / 250))
    spots = [head for _, head in heads] + ([] if avoid is None else list(figure.to_page(avoid)))
    words = [_extent(each, figure) for each in others if isinstance(each, Text)]
    taken = np.array([*((*spot, 8.0, 8.0) for spot in spots), *words]).reshape(-1, 4)
    leaders, names = list[Mark](), list[Mark]()
    for path, head in heads:
        text = cut_to(path.name, _LONGEST)
        half = np.array([_width(text) / 2, 0.62 * _SIZE])
        centres = head + _MOVES + _DIRECTIONS * half
        best = _best_place(centres, half, room, taken, inked)
        if best is None:
            continue
        taken = np.vstack([taken, (*centres[best], *half)])
        (across, down), corner = _DIRECTIONS[best], head + _MOVES[best]
        x, y = figure.to_data((corner[0], corner[1] + down * half[1])).tolist()
        colour = legible(path.colour, theme)
        names.append(Text((x, y), text, colour, (0.5 - across / 2, 0.5), size=_SIZE, face="bold", halo=theme.paper))
        if _DISTANCES[best] > _REACHES[0]:
            ends = head + _MOVES[best] * 8 / _DISTANCES[best], corner
            leaders.append(Lines(np.array([figure.to_data(each) for each in ends]), faded(path.colour, 0.9)))
    return leaders + names
