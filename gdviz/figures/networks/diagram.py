"""Where a network's units, edges and buttons lie on the page."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.marks import Box, Pair
from gdviz.problems.networks.architecture import Weight

BUTTON = 18.0
_LARGEST_TILE = 70.0
_LEAST_PITCH = 17.0
_MOST_DRAWN = 16
_NEAR = 5.0


class Button(NamedTuple):
    at: Pair
    layer: int | None
    """The hidden layer whose units it changes, or None if it changes the number of layers."""
    change: int


class Column(NamedTuple):
    x: float
    ys: Floats
    """Of the units that are drawn, which are the first."""
    tile: float
    units: int


@dataclass(frozen=True, eq=False)
class Diagram:
    area: Box
    columns: list[Column]
    edges: list[Floats]
    """For each layer of weights, curves of shape (units, inputs, points, 2), from left to right."""
    buttons: list[Button]
    heading_y: float
    footing_y: float

    @property
    def boldness(self) -> float:
        """Few edges between large units can be drawn wider."""
        count = sum(each[..., 0, 0].size for each in self.edges)
        return float(np.clip(min(self.columns[1].tile / 26, (220 / count) ** 0.5), 1, 2.4))

    def button_at(self, at: Pair) -> Button | None:
        return next((each for each in self.buttons if np.abs(np.subtract(each.at, at)).max() <= BUTTON / 2 + 2), None)

    def unit_at(self, at: Pair) -> tuple[int, int] | None:
        """Its column, where that of the inputs is 0, and its place there."""
        for index, (x, ys, tile, _) in enumerate(self.columns):
            nearest = int(np.abs(ys - at[1]).argmin())
            if max(abs(x - at[0]), abs(ys[nearest] - at[1])) <= tile / 2:
                return index, nearest
        return None

    def weight_at(self, at: Pair) -> Weight | None:
        """A unit stands for its bias."""
        if found := self.unit_at(at):
            return Weight(found[0] - 1, found[1], None) if found[0] else None
        for layer, curves in enumerate(self.edges):
            left, right = curves[0, 0, [0, -1], 0]
            if left < at[0] < right:
                gaps = np.abs(along(curves, (at[0] - left) / (right - left))[..., 1] - at[1])
                unit, source = np.unravel_index(gaps.argmin(), gaps.shape)
                return Weight(layer, int(unit), int(source)) if gaps.min() <= 2 * _NEAR else None
        return None


def _eased(shares: Floats) -> Floats:
    return shares * shares * (3 - 2 * shares)


def along(curves: Floats, shares: Floats | float) -> Floats:
    """The point of each curve at a share of its way across."""
    across = np.asarray(shares)
    return np.asarray(
        curves[..., 0, :] + np.stack([across, _eased(across)], -1) * (curves[..., -1, :] - curves[..., 0, :])
    )


@lru_cache(maxsize=8)
def diagram_of(sizes: tuple[int, ...], area: Box, margins: Pair, has_buttons: bool) -> Diagram:
    """`margins` are for the names of the inputs and of the outputs."""
    heading_y, footing_y = area.top + (38 if has_buttons else 12), area.bottom - 30
    top, height = heading_y + 15, max(footing_y - heading_y - 27, _LEAST_PITCH)
    width = max(area.width - sum(margins), 10.0 * len(sizes))
    widest = min(_LARGEST_TILE, 0.42 * width / (len(sizes) - 0.58))
    most = int(np.clip(height // _LEAST_PITCH, 1, _MOST_DRAWN))
    drawn = [min(units, most) for units in sizes]
    # A few units leave room between them for their numbers.
    usual = min(widest, (0.86 if max(drawn) > 3 else 0.58) * height / max(drawn))
    # The inputs and the outputs may be larger than the hidden units, since there are seldom many.
    tiles = [
        min(widest, 1.6 * usual, 0.8 * height / count) if index in (0, len(sizes) - 1) else usual
        for index, count in enumerate(drawn)
    ]
    gap = (width - sum(tiles)) / (len(sizes) - 1)
    columns, left = [], area.left + margins[0]
    for units, count, tile in zip(sizes, drawn, tiles, strict=True):
        pitch = min(height / count, 2.2 * tile)
        columns.append(
            Column(left + tile / 2, top + height / 2 + pitch * (np.arange(count) - (count - 1) / 2), tile, units)
        )
        left += tile + gap
    buttons = []
    if has_buttons:
        middle = area.left + area.width / 2
        buttons = [Button((middle + 62 * change, area.top + 12), None, change) for change in (-1, 1)]
        reach = min(21.0, (usual + gap) / 2 - BUTTON / 2 - 1)
        for layer, column in enumerate(columns[1:-1] if reach >= BUTTON / 2 else ()):
            buttons += [Button((column.x + reach * change, heading_y), layer, change) for change in (-1, 1)]
    shares = np.linspace(0, 1, int(np.clip(1400 / np.dot(drawn[1:], drawn[:-1]), 11, 25)))
    edges = [_curves(*pair, shares) for pair in pairwise(columns)]
    return Diagram(area, columns, edges, buttons, heading_y, footing_y)


def _curves(before: Column, after: Column, shares: Floats) -> Floats:
    ends = np.empty((len(after.ys), len(before.ys), 1, 2, 2))
    ends[..., 0] = before.x + before.tile / 2, after.x - after.tile / 2
    # Fanned out along the units' sides, so that each edge can be told from the next.
    ends[:, :, 0, 0, 1] = before.ys + 0.5 * before.tile * _spread(len(after.ys))[:, None]
    ends[:, :, 0, 1, 1] = after.ys[:, None] + 0.5 * after.tile * _spread(len(before.ys))
    return along(ends, shares)


def _spread(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count - 0.5
