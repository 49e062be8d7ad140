"""Marks on the plane, laid on the surface and on the floor beneath it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.figures.geometry import length
from gdviz.figures.marks import Arrows, Dots, Lines, Mark, Text
from gdviz.figures.paths import Track
from gdviz.figures.surface_projection import SurfaceProjection
from gdviz.figures.theme import faded
from gdviz.problems.problem import Limits

_HIDDEN_OPACITY = 0.6


def _laid_lines(lines: list[Floats], projection: SurfaceProjection) -> Iterator[tuple[Floats, Mask]]:
    floor, parts = projection.relief.draped(lines)
    points, seen = projection.laid(floor)
    seen |= np.isnan(floor[:, 0])
    return ((points[part], seen[part]) for part in parts)


def _laid_dots(dots: list[Floats], projection: SurfaceProjection) -> Iterator[tuple[Floats, Mask]]:
    ends = accumulate(map(len, dots), initial=0)
    points, seen = projection.on_surface(np.concatenate([np.empty((0, 2)), *dots]))
    return ((points[first:end], seen[first:end]) for first, end in pairwise(ends))


def _places(mark: Mark, window: Limits) -> list[Floats]:
    """The lone points of a mark, in the order in which `lifted` takes them."""
    match mark:
        case Dots():
            return [mark.points]
        case Arrows():
            return [mark.tails, np.clip(mark.heads, *np.array(window).T)]
        case Text():
            return [np.array([mark.at])]
    return []


def lifted(marks: Sequence[Mark], projection: SurfaceProjection) -> list[Mark]:
    """What is behind a hill shows faintly through it."""
    if not marks:
        return []
    lines = _laid_lines([mark.points for mark in marks if isinstance(mark, Lines)], projection)
    dots = _laid_dots([each for mark in marks for each in _places(mark, projection.grid.window)], projection)
    through, shown = list[Mark](), list[Mark]()
    for mark in marks:
        match mark:
            case Lines():
                points, seen = next(lines)
                if not seen.all():
                    if not mark.builds_up:
                        behind = np.where((np.convolve(~seen, (1, 1, 1))[1:-1] > 0)[:, None], points, np.nan)
                        through.append(Lines(behind, faded(mark.colour, _HIDDEN_OPACITY), 1.0, (2, 2)))
                    points = np.where(seen[:, None], points, np.nan)
                shown.append(replace(mark, points=points))
            case Dots():
                points, seen = next(dots)
                if mark.outline and not seen.all():
                    shown.append(Dots(points[~seen], faded(mark.colour, 0.45), 0.8 * mark.size, mark.shape))
                shown.append(replace(mark, points=points[seen]))
            case Arrows():
                tails, heads = next(dots), next(dots)
                kept = tails[1] | (len(mark.tails) == 1)
                shown.append(replace(mark, tails=tails[0][kept], heads=heads[0][kept]))
            case Text():
                shown += [replace(mark, at=(x, y)) for x, y in next(dots)[0].tolist() if math.isfinite(x + y)]
    return through + shown


def on_floor(tracks: Sequence[Track], projection: SurfaceProjection) -> Iterator[Mark]:
    """The longer a path, the fainter."""
    floor, parts = projection.relief.draped([track.points for track in tracks])
    points = projection.on_floor(floor)
    for track, part in zip(tracks, parts, strict=True):
        walked = length(floor[part])
        colour = faded(track.pen.colour, min(0.75, max(0.12, 14 / max(walked, 1))))
        yield Lines(points[part], colour, 1.3 if walked < 12 else 1.0, track.pen.dash, builds_up=walked > 30)
