"""The standing parts of the 3D view: the floor with its map, the lit sheet, its contour lines, and the axes."""

from collections.abc import Iterator

import numpy as np

from gdviz.analysis.levels import index_levels
from gdviz.arrays import Floats
from gdviz.figures.axes import Scale, linear_axis
from gdviz.figures.contours import band_colours, contour_bands, contour_lines, joined, line_colour
from gdviz.figures.geometry import segments, subdivided
from gdviz.figures.marks import Axis, Lines, Mark, Mesh, Polygon, Text
from gdviz.figures.surface_projection import FLOOR, HEIGHT, Relief, SurfaceProjection
from gdviz.figures.theme import Theme, as_hex, faded, rgb_of

_FLOOR_TINT = 0.36


def backdrop(
    projection: SurfaceProjection, theme: Theme, labels: tuple[str, str, str], unit: float, is_draft: bool
) -> tuple[Mark, ...]:
    """`unit` is the page's size of one unit of the floor."""
    return (
        *_floor(projection, theme),
        *_floor_axes(projection, theme, labels, unit),
        Mesh(projection.vertices, _lit(projection, theme), is_draft),
        *_lines(projection, theme, is_draft),
        _rim(projection, theme),
        *_height_axis(projection, theme, labels[2], unit),
    )


def _floor(projection: SurfaceProjection, theme: Theme) -> Iterator[Mark]:
    def laid(places: Floats) -> Floats:
        return projection.project(projection.relief.floor(places), FLOOR)[:, :2]

    bands, lines = contour_bands(projection.grid.coarser), contour_lines(projection.grid.coarser)
    colours = _FLOOR_TINT * band_colours(projection.grid, theme) + (1 - _FLOOR_TINT) * rgb_of(theme.paper)
    yield from (Polygon(laid(band), as_hex(colour)) for band, colour in zip(bands, colours, strict=False))
    yield Lines(laid(joined(lines)), faded(theme.ink, 0.13), 0.7)
    yield Lines(projection.project(projection.corners[[0, 1, 2, 3, 0]], FLOOR)[:, :2], theme.rule, 1.0)


def _lines(projection: SurfaceProjection, theme: Theme, is_draft: bool) -> Iterator[Mark]:
    grid = projection.grid
    lines, colours = contour_lines(grid.coarser if is_draft else grid), band_colours(grid, theme)
    strokes: dict[str, list[Floats]] = {}
    for line, colour, is_index in zip(lines, colours, index_levels(grid.levels), strict=False):
        strokes.setdefault(line_colour(colour, 0.36 if is_index else 0.2), []).append(line)
    for pen, each in strokes.items():
        points, seen = projection.laid(projection.relief.floor(joined(each)))
        yield Lines(np.where(seen[:, None], points, np.nan), pen, 0.7)


def _rim(projection: SurfaceProjection, theme: Theme) -> Lines:
    """Pale ground would otherwise melt into the paper."""
    points, seen = projection.laid(subdivided(0.9999 * projection.corners[[0, 1, 2, 3, 0]], 0.012))
    return Lines(np.where(seen[:, None], points, np.nan), faded(theme.ink, 0.3), 0.8)


def _lit(projection: SurfaceProjection, theme: Theme) -> Floats:
    relief, levels, bands = projection.relief, projection.grid.levels, band_colours(projection.grid, theme)
    # By height, which is smooth where the values are not.
    knots = np.concatenate([[0], relief.height_of(levels), [HEIGHT]])
    heights, middles = np.nan_to_num(relief.table), (knots[1:] + knots[:-1]) / 2
    colours = np.dstack([np.interp(heights, middles, channel) for channel in bands.T])
    # The lamp hangs over the viewer's left shoulder, and turns with the camera.
    lamp = np.append(-0.4 * projection.right - 0.3 * projection.away, 0.866)
    halfway = lamp + projection.eye / np.linalg.norm(projection.eye)
    normals = relief.normals
    facing = normals @ projection.eye - (normals[..., :2] * relief.floor(relief.places)).sum(axis=-1)
    underside = np.clip(-2 * (facing - normals[..., 2] * heights), 0, 1)
    shade = np.clip(0.97 - normals @ lamp, 0, 1.1)
    shade += underside * (0.75 - shade)
    gloss = np.maximum(normals @ (halfway / np.linalg.norm(halfway)), 0) ** 24 * (1 - underside)
    # Shadows lean to blue, which keeps pale ground from turning muddy.
    shaded = colours * (1 - shade[..., None] * ((0.36, 0.36, 0.36) if theme.patterned else (0.46, 0.35, 0.29)))
    return np.asarray(shaded + 0.1 * gloss[..., None] * (1 - shaded))


def _height_ticks(relief: Relief, label: str, length: float) -> Axis:
    (low, high), grid = relief.grid.extent, relief.grid
    if not high - low > 1e-13 * abs(low) + 1e-290:
        return Axis(label, ())
    axis, knee = linear_axis(label, (low, high), 2.2 * length), grid.knee * (high - low)
    values = np.array([value for value, _ in axis.ticks])
    if relief.is_log and abs(low) < knee:
        axis = Scale(True).axis(f"{label} (log)", (np.log10(knee), np.log10(high)), 2.2 * length)
        values = 10 ** np.array([at for at, _ in axis.ticks])
    elif relief.is_log:
        axis = axis._replace(label=f"{axis.label} (log)")
    ticks: list[tuple[float, str]] = []
    for height, (_, text) in zip(relief.height_of(values).tolist(), axis.ticks, strict=True):
        if not ticks or (height - ticks[-1][0]) * length > 15:
            ticks.append((height, text))
    return Axis(axis.label, tuple(ticks))


def _beside(at: Floats, outward: Floats, text: str, gap: float, theme: Theme, is_name: bool = False) -> Text:
    x, y = (outward / max(float(np.abs(outward).max()), 1e-9)).tolist()
    place = (float(at[0]), float(at[1])), text
    anchor, offset = (0.5 - x / 2, 0.5 + y / 2), (gap * x, -gap * y)
    if is_name:
        return Text(*place, theme.ink, anchor, offset, 16 if len(text) <= 2 else 13.5, face="math")
    return Text(*place, theme.muted, anchor, offset, 10.5)


def _floor_axes(projection: SurfaceProjection, theme: Theme, labels: tuple[str, ...], unit: float) -> Iterator[Mark]:
    relief = projection.relief
    near = np.where(projection.away >= 0, -1, 1) * relief.half
    for index in (0, 1):
        along, out = np.eye(2)[index], np.eye(2)[1 - index] * near
        ends = projection.project(out + np.outer((-1, 1), along * relief.half), FLOOR)[:, :2]
        span = ends[1] - ends[0]
        outward = np.array([span[1], -span[0]])
        outward *= np.sign(outward @ (ends.mean(axis=0) - projection.project(np.zeros(2), FLOOR)[:2])) or 1
        length = unit * float(np.hypot(*span))
        axis = linear_axis(labels[index], relief.grid.window[index], 1.3 * length)
        shares = (np.array([value for value, _ in axis.ticks]) - relief.centre[index]) * 2 / relief.spans[index]
        ticks = [text for share, (_, text) in zip(shares, axis.ticks, strict=True) if abs(share) < 0.93]
        shares = shares[np.abs(shares) < 0.93]
        floor = out + np.outer(shares, along * relief.half)
        places = projection.project(floor, FLOOR)[:, :2]
        # An axis seen end on has no room for ticks, and at a corner they would meet the other's.
        if length > 70:
            yield Lines(segments(places, projection.project(floor + 0.025 * out, FLOOR)[:, :2]), theme.muted, 0.8)
            yield from (_beside(place, outward, text, 6, theme) for place, text in zip(places, ticks, strict=True))
        yield _beside(ends.mean(axis=0), outward, axis.label, 23, theme, is_name=True)


def height_post(projection: SurfaceProjection) -> Floats:
    """The corner of the floor on which the height axis stands."""
    return np.asarray(projection.corners[np.argmin(projection.project(projection.corners, HEIGHT / 2)[:, 0])])


def _height_axis(projection: SurfaceProjection, theme: Theme, label: str, unit: float) -> Iterator[Mark]:
    if projection.cosine < 0.25:
        return
    corner, left = height_post(projection), np.array([-1.0, 0])

    def at(height: float) -> Floats:
        return projection.project(corner, height)[:2]

    axis = _height_ticks(projection.relief, label, unit * projection.cosine)
    yield Lines(np.array([at(FLOOR), at(0)]), theme.rule)
    yield Lines(np.array([at(0), at(HEIGHT)]), faded(theme.muted, 0.7))
    for height, text in axis.ticks:
        yield Lines(np.array([at(height), at(height) + 4 / unit * left]), theme.muted, 0.8)
        yield _beside(at(height), left, text, 6, theme)
    yield _beside(at(HEIGHT), np.array([-0.4, 1.0]), axis.label, 7, theme, is_name=True)
