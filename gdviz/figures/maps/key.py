"""A basin map's pixels, and the key beside it that lists the minima."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gdviz.analysis.maps.basins import NOWHERE, Basin, Basins
from gdviz.analysis.maps.ensemble import ARRIVED
from gdviz.caching import cached_with_owner
from gdviz.figures.maps.colours import (
    FATES,
    as_pixels,
    basin_colour,
    fate_colours,
    near_colours,
    outcome_colours,
    shades,
)
from gdviz.figures.marks import Box, Dots, Figure, Image, Mark, Pair, Text
from gdviz.figures.theme import Theme, as_hex, rgb_of
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.outcomes import OUTCOMES, Outcome

_COLUMN = 118.0
_LOW_KEY = 84.0
_SHADES_HEIGHT = 30.0
_LEVELS = 48
_LINE = 13.5
_SIZE = 10.5
_LONGEST = 22


class Painted(NamedTuple):
    image: Image
    steps: tuple[int, int]
    """Those of the lightest and the darkest shade."""
    fates: dict[str, float]
    """The share of each, among the starts that reach no minimum."""


@cached_with_owner(2)
def painted(basins: Basins, theme: Theme) -> Painted:
    runs, (minima, labels) = basins.runs, basins.division
    has_arrived = runs.are(*ARRIVED) & (labels != NOWHERE)
    taken = runs.steps[has_arrived]
    sample = taken[:: 1 + len(taken) // 4000] if len(taken) else np.zeros(1)
    fewest, most = np.quantile(sample, [0.01, 0.99]).round().astype(int).tolist()
    slowness = np.log((runs.steps + 1) / (fewest + 1)) / np.log((most + 1) / (fewest + 1)) if most > fewest else 0.5
    levels = np.where(has_arrived, (np.clip(slowness, 0, 1) * (_LEVELS - 1)).astype(int), _LEVELS)
    colours = np.array([rgb_of(basin_colour(each.colour, theme)) for each in minima]).reshape(-1, 3)
    ramps = np.hstack([shades(colours, np.linspace(0, 1, _LEVELS), theme), near_colours(colours, theme)[:, None]])
    indices = np.where(labels == NOWHERE, runs.codes, len(OUTCOMES) + labels * (_LEVELS + 1) + levels)
    shape = basins.steps.shape
    pixels = as_pixels(np.vstack([outcome_colours(theme), ramps.reshape(-1, 3)]), indices.reshape(-1, shape[-1]))
    # Each start is the middle of its pixel.
    extent = [
        (low - (half := (high - low) / (side - 1) / 2), high + half)
        for (low, high), side in zip(basins.window, shape[::-1], strict=True)
    ]
    counts = np.bincount(runs.codes[~has_arrived], minlength=len(OUTCOMES)) / len(labels)
    fates = {fate: float(sum(counts[each.code] for each in outcomes)) for fate, outcomes in FATES.items()}
    return Painted(Image(pixels, (*extent, (0.0, 1.0))[:2]), (fewest, most), fates)


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


class _Row(NamedTuple):
    colour: str
    lines: tuple[str, ...]


def _basin_row(basins: Basins, basin: Basin, theme: Theme) -> _Row:
    colour, name = basin_colour(basin.colour, theme), symbol(basins.ensemble.problem.name)[:4]
    share = percent(basin.share)
    if basin.near_share > basin.share:
        colour, share = as_hex(near_colours(rgb_of(colour), theme)), f"{percent(basin.share + basin.near_share)} near"
    places = [rounded_point(basin.point, digits, most) for most in (3, 2) for digits in (3, 2)]
    place = next((text for text in places if len(text) < _LONGEST - 1), places[-1])
    # Rounding leaves 1e-31 where the minimum is 0.
    value = 0.0 if abs(basin.value) < 1e-24 * np.abs(basin.point).max() else basin.value
    if basin.is_valley:
        place = "a valley" if basins.ensemble.method.sign > 0 else "a ridge"
    flat = ", flat" if not basin.is_valley and basin.kind == Outcome.STATIONARY else ""
    return _Row(colour, (f"{place} ★" if basin.is_best else place, f"{name} = {rounded(value, 4)}, {share}{flat}"))


def beside_key(box: Box, headroom: float = 0, wide: bool = False) -> tuple[Box, Box]:
    """The map's box and the key's, which stands at the right or below: whichever leaves the larger map."""
    ratio = 1.5 if wide else 1.0
    if min(box.width - _COLUMN, ratio * box.height) >= min(box.width, ratio * (box.height - _LOW_KEY)):
        return box.inset(right=_COLUMN + 8), box.inset(box.width - _COLUMN, max(8, headroom), 0, 4)
    return box.inset(bottom=_LOW_KEY + 6), box.inset(10, box.height - _LOW_KEY, 4, 0)


def _flowed(heights: list[float], box: Box, columns: int) -> list[Pair] | None:
    """The corners of items that run down the columns, under the heading. None if they do not fit."""
    corners, column, top = [], 0, _LINE + 4
    for height in heights:
        if top + height > box.height + 4:
            column, top = column + 1, _LINE + 4
        corners.append((column * box.width / columns, top))
        top += height
    return corners if column < columns else None


@cached_with_owner(2)
def key_figure(basins: Basins, box: Box, theme: Theme) -> Figure:
    """Its data coordinates are page units, with y counted down from 0. It lists as many minima as it has room for."""
    picture, minima, columns = painted(basins, theme), basins.division.basins, max(1, int(box.width / 112))
    goal, best = ("Maxima", "highest") if basins.ensemble.method.maximize else ("Minima", "lowest")
    fates = [
        _Row(fate_colours(theme)[fate], (f"{fate}, {percent(share)}",))
        for fate, share in picture.fates.items()
        if share
    ]
    listed = [_basin_row(basins, basin, theme) for basin in minima[: columns * int(box.height / (2 * _LINE))]]
    has_shades = picture.steps[1] > picture.steps[0]
    for count, shaded in (
        *((count, has_shades) for count in range(len(listed), 0, -1)),
        (len(listed[:1]), False),
        (0, False),
    ):
        rows = [*listed[:count], *_rest_row(minima, count), *fates]
        heights = [len(row.lines) * _LINE + 4 for row in rows] + ([_SHADES_HEIGHT] if shaded else [])
        if corners := _flowed(heights, box, columns):
            break
    corners = corners or [(0, top) for top in accumulate(heights, initial=_LINE + 4)]
    heading, width = f"{goal} (★ {best})" if minima else f"No {goal.lower()} reached", box.width / columns
    marks: list[Mark] = [Text((0, 0), heading, theme.ink, (0, 0), size=_SIZE + 0.5)]
    for (left, top), (colour, lines) in zip(corners, rows, strict=False):
        if colour:
            marks.append(Dots(np.array([[left + 6.5, -top - _LINE / 2]]), colour, 11.0, "square", theme.rule))
        for index, line in enumerate(lines):
            size, ink = _SIZE * min(1, (width - 17) / (5.8 * len(line))), theme.muted if index else theme.ink
            marks.append(Text((left + 17, -top - index * _LINE), line, ink, (0, 0), size=size))
    if shaded:
        marks += _shade_bar(picture.steps, corners[len(rows)], width - 12, theme)
    return Figure(box, ((0, box.width), (-box.height, 0)), ground=tuple(marks))


def _rest_row(minima: list[Basin], listed: int) -> list[_Row]:
    if not (others := minima[listed:]):
        return []
    arrived, near = sum(each.share for each in others), sum(each.near_share for each in others)
    share = percent(arrived) if arrived else f"{percent(near)} near"
    return [_Row("", (f"{len(others):,} {'more' if listed else 'in all'}, {share}",))]


def _shade_bar(steps: tuple[int, int], corner: Pair, width: float, theme: Theme) -> list[Mark]:
    ramp = shades(rgb_of("#808890")[None], np.linspace(0, 1, _LEVELS), theme)[0]
    left, below = corner[0], -corner[1] - 12
    return [
        Image(as_pixels(ramp, np.arange(_LEVELS)[None]), ((left + 1, left + width), (below + 2, below + 10))),
        Text((left, below), f"{steps[0]:,}", theme.muted, (0, 0), size=_SIZE),
        Text((left + width / 2, below), "steps", theme.muted, (0.5, 0), size=_SIZE),
        Text((left + width, below), f"{steps[1]:,}", theme.muted, (1, 0), size=_SIZE),
    ]
