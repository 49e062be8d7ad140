"""The standing parts of the 3D view: the lit mesh, its contour lines, and the labelled box behind it."""

from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.axes import Scale, linear_axis
from gdviz.figures.contours import contours
from gdviz.figures.geometry import segments
from gdviz.figures.marks import Axis, Lines, Mark, Mesh, Text
from gdviz.figures.surface_projection import HEIGHT, SurfaceProjection
from gdviz.figures.theme import Theme, blend, faded


def backdrop(
    projection: SurfaceProjection, theme: Theme, labels: tuple[str, str, str], unit: float
) -> tuple[Mark, ...]:
    """`unit` is the page's size of one unit of the floor."""
    floor_axes = [linear_axis(labels[i], projection.grid.window[i], 1.5 * unit * projection.half[i]) for i in (0, 1)]
    height_axis = _height_axis(projection, labels[2], unit)
    lines, seen = projection.on_surface(contours(projection.grid).outlines)
    return (
        *_box(projection, theme, floor_axes, height_axis),
        Mesh(projection.vertices, _lit(projection, theme)),
        Lines(np.where(seen[:, None], lines, np.nan), faded(theme.ink, 0.22), 0.8),
        *_labels(projection, theme, floor_axes, height_axis),
    )


def _lit(projection: SurfaceProjection, theme: Theme) -> Floats:
    relief, levels = np.nan_to_num(projection.relief), projection.grid.levels
    ranks = np.interp(projection.grid.values, levels, np.linspace(0, 1, len(levels))) if len(levels) > 1 else relief
    up, across = np.nan_to_num(
        np.gradient(projection.relief, *(2 * projection.half[::-1] / (np.array(relief.shape) - 1)))
    )
    normals = np.dstack([-across, -up, np.ones_like(relief)]) / np.sqrt(across**2 + up**2 + 1)[..., None]
    # The lamp hangs over the viewer's left shoulder, and turns with the camera.
    lamp = np.append(-0.5 * projection.right - 0.3 * projection.away, 0.81)
    eye = np.append(-projection.cosine * projection.away, projection.sine)
    light = 0.5 + 0.5 * np.clip(normals @ lamp, -0.3, 1)
    underside = np.clip(-8 * (normals @ eye), 0, 1)
    light = light + underside * (0.62 + 0.2 * np.abs(normals @ eye) - light)
    return np.asarray(
        blend(theme.ramp, np.nan_to_num(0.5 * ranks + 0.5 * relief)) * (0.25 + 0.78 * light[..., None]).clip(0, 1)
    )


def _height_axis(projection: SurfaceProjection, label: str, unit: float) -> Axis:
    span, length = (projection.lowest, projection.lowest + projection.rise), 2.2 * unit * projection.cosine
    if not projection.rise > 1e-13 * abs(projection.lowest) + 1e-290:
        return Axis(label, ())
    axis = linear_axis(label, span, length)
    values = np.array([value for value, _ in axis.ticks])
    if projection.is_log and abs(projection.lowest) < projection.knee:
        axis = Scale(True).axis(f"{label} (log)", (np.log10(projection.knee), np.log10(span[1])), length)
        values = 10 ** np.array([at for at, _ in axis.ticks])
    elif projection.is_log:
        axis = axis._replace(label=f"{axis.label} (log)")
    ticks: list[tuple[float, str]] = []
    for height, (_, text) in zip(projection.height_of(values).tolist(), axis.ticks, strict=True):
        if not ticks or (height - ticks[-1][0]) * unit * projection.cosine > 15:
            ticks.append((height, text))
    return Axis(axis.label, tuple(ticks))


def _seen(projection: SurfaceProjection, *corners: tuple[float, float, float]) -> Floats:
    points = np.array(corners)
    return projection.project(points[:, :2], points[:, 2])[:, :2]


def _far_corner(projection: SurfaceProjection) -> Floats:
    return np.asarray(np.where(projection.away >= 0, 1, -1) * projection.half)


def _tick_places(projection: SurfaceProjection, axis: Axis, index: int) -> list[float]:
    return [
        (value - projection.centre[index]) * 2 * projection.half[index] / projection.spans[index]
        for value, _ in axis.ticks
    ]


def _box(projection: SurfaceProjection, theme: Theme, floor_axes: list[Axis], height_axis: Axis) -> Iterator[Mark]:
    a, b = _far_corner(projection)
    xs, ys = (_tick_places(projection, axis, index) for index, axis in enumerate(floor_axes))
    rules = [((x, -b, 0.0), (x, b, 0.0), (x, b, HEIGHT)) for x in (*xs, a, -a)]
    rules += [((-a, y, 0), (a, y, 0), (a, y, HEIGHT)) for y in (*ys, -b)]
    rules += [((-a, b, z), (a, b, z), (a, -b, z)) for z in (*(height for height, _ in height_axis.ticks), HEIGHT)]
    lines = (point for rule in rules for point in (*rule, (np.nan, np.nan, np.nan)))
    yield Lines(_seen(projection, *lines), theme.rule)
    yield Lines(_seen(projection, (a, -b, 0), (-a, -b, 0), (-a, b, 0)), theme.muted)


def _labels(projection: SurfaceProjection, theme: Theme, floor_axes: list[Axis], height_axis: Axis) -> Iterator[Mark]:
    a, b = _far_corner(projection)

    def beside(corner: tuple[float, float, float], outward: Floats, text: str, gap: float, size: float) -> Text:
        x, y = outward / np.hypot(*outward)
        at, colour = _seen(projection, corner)[0], theme.ink if size > 11 else theme.muted
        return Text((at[0], at[1]), text, colour, (0.5 - x / 2, 0.5 + y / 2), (gap * x, -gap * y), size)

    for index, axis in enumerate(floor_axes):
        edge = np.array([(0, -b), (-a, 0)][index], dtype=float)
        outward = np.array([edge @ projection.right, edge @ projection.away * max(projection.sine, 0.4)])
        # An axis seen end on has no room for ticks.
        has_room = np.hypot(projection.right[index], projection.away[index] * projection.sine) > 0.3
        for place, (_, text) in zip(_tick_places(projection, axis, index), axis.ticks, strict=True) if has_room else ():
            yield beside((edge[0], place, 0) if index else (place, edge[1], 0), outward, text, 5, 10.5)
        yield beside((edge[0], edge[1], 0), outward, axis.label, 26, 12)
    if projection.cosine > 0.2:
        x, y = min((-a, b), (a, -b), key=lambda corner: float(np.array(corner) @ projection.right))
        yield Lines(segments(_seen(projection, (x, y, 0)), _seen(projection, (x, y, HEIGHT))), theme.muted)
        for height, text in height_axis.ticks:
            if height > 0.06:
                yield beside((x, y, height), np.array([-1.0, 0]), text, 5, 10.5)
        yield beside((x, y, HEIGHT), np.array([0, 1.0]), height_axis.label, 8, 12)
