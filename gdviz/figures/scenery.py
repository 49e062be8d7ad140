"""The standing parts of the 3D view: the lit mesh, its contour lines, and the labelled box behind it."""

from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.axes import Scale, linear_axis
from gdviz.figures.contours import contours
from gdviz.figures.geometry import segments
from gdviz.figures.marks import Axis, Lines, Mark, Mesh, Text
from gdviz.figures.space import HEIGHT, Space
from gdviz.figures.theme import Theme, blend, faded


def scenery(space: Space, theme: Theme, labels: tuple[str, str, str], unit: float) -> tuple[Mark, ...]:
    """`unit` is the page's size of one unit of the space."""
    floor_axes = [linear_axis(labels[i], space.grid.window[i], 1.5 * unit * space.half[i]) for i in (0, 1)]
    height_axis = _height_axis(space, labels[2], unit)
    lines, seen = space.on_surface(contours(space.grid).outlines)
    return (
        *_box(space, theme, floor_axes, height_axis),
        Mesh(space.vertices, _lit(space, theme)),
        Lines(np.where(seen[:, None], lines, np.nan), faded(theme.ink, 0.22), 0.8),
        *_labels(space, theme, floor_axes, height_axis),
    )


def _lit(space: Space, theme: Theme) -> Floats:
    relief, levels = np.nan_to_num(space.relief), space.grid.levels
    ranks = np.interp(space.grid.values, levels, np.linspace(0, 1, len(levels))) if len(levels) > 1 else relief
    up, across = np.nan_to_num(np.gradient(space.relief, *(2 * space.half[::-1] / (np.array(relief.shape) - 1))))
    normals = np.dstack([-across, -up, np.ones_like(relief)]) / np.sqrt(across**2 + up**2 + 1)[..., None]
    # The lamp hangs over the viewer's left shoulder, and turns with the camera.
    lamp = np.append(-0.5 * space.right - 0.3 * space.away, 0.81)
    eye = np.append(-space.cosine * space.away, space.sine)
    light = 0.5 + 0.5 * np.clip(normals @ lamp, -0.3, 1)
    underside = np.clip(-8 * (normals @ eye), 0, 1)
    light = light + underside * (0.62 + 0.2 * np.abs(normals @ eye) - light)
    return np.asarray(
        blend(theme.relief, np.nan_to_num(0.5 * ranks + 0.5 * relief)) * (0.25 + 0.78 * light[..., None]).clip(0, 1)
    )


def _height_axis(space: Space, label: str, unit: float) -> Axis:
    span, length = (space.lowest, space.lowest + space.rise), 2.2 * unit * space.cosine
    if not space.rise > 1e-13 * abs(space.lowest) + 1e-290:
        return Axis(label, ())
    axis = linear_axis(label, span, length)
    values = np.array([value for value, _ in axis.ticks])
    if space.is_log and abs(space.lowest) < space.knee:
        axis = Scale(True).axis(f"{label} (log)", (np.log10(space.knee), np.log10(span[1])), length)
        values = 10 ** np.array([at for at, _ in axis.ticks])
    elif space.is_log:
        axis = axis._replace(label=f"{axis.label} (log)")
    ticks: list[tuple[float, str]] = []
    for height, (_, text) in zip(space.height_of(values).tolist(), axis.ticks, strict=True):
        if not ticks or (height - ticks[-1][0]) * unit * space.cosine > 15:
            ticks.append((height, text))
    return Axis(axis.label, tuple(ticks))


def _seen(space: Space, *corners: tuple[float, float, float]) -> Floats:
    points = np.array(corners)
    return space.project(points[:, :2], points[:, 2])[:, :2]


def _far_corner(space: Space) -> Floats:
    return np.asarray(np.where(space.away >= 0, 1, -1) * space.half)


def _tick_places(space: Space, axis: Axis, index: int) -> list[float]:
    return [(value - space.centre[index]) * 2 * space.half[index] / space.spans[index] for value, _ in axis.ticks]


def _box(space: Space, theme: Theme, floor_axes: list[Axis], height_axis: Axis) -> Iterator[Mark]:
    a, b = _far_corner(space)
    gap = (np.nan,) * 3
    lines = [
        point
        for x in (*_tick_places(space, floor_axes[0], 0), a, -a)
        for point in ((x, -b, 0), (x, b, 0), (x, b, HEIGHT), gap)
    ]
    lines += [
        point
        for y in (*_tick_places(space, floor_axes[1], 1), -b)
        for point in ((-a, y, 0), (a, y, 0), (a, y, HEIGHT), gap)
    ]
    heights = (*(height for height, _ in height_axis.ticks), HEIGHT)
    lines += [point for z in heights for point in ((-a, b, z), (a, b, z), (a, -b, z), gap)]
    yield Lines(_seen(space, *lines), theme.rule)
    yield Lines(_seen(space, (a, -b, 0), (-a, -b, 0), (-a, b, 0)), theme.muted)


def _labels(space: Space, theme: Theme, floor_axes: list[Axis], height_axis: Axis) -> Iterator[Mark]:
    a, b = _far_corner(space)

    def beside(corner: tuple[float, float, float], outward: Floats, text: str, gap: float, size: float) -> Text:
        x, y = outward / np.hypot(*outward)
        at = _seen(space, corner)[0]
        return Text(
            (at[0], at[1]),
            text,
            theme.ink if size > 11 else theme.muted,
            (0.5 - x / 2, 0.5 + y / 2),
            (gap * x, -gap * y),
            size,
        )

    for index, axis in enumerate(floor_axes):
        edge = np.array([(0, -b), (-a, 0)][index], dtype=float)
        outward = np.array([edge @ space.right, edge @ space.away * max(space.sine, 0.4)])
        # An axis seen end on has no room for ticks.
        has_room = np.hypot(space.right[index], space.away[index] * space.sine) > 0.3
        for place, (_, text) in zip(_tick_places(space, axis, index), axis.ticks, strict=True) if has_room else ():
            yield beside((edge[0], place, 0) if index else (place, edge[1], 0), outward, text, 5, 10.5)
        yield beside((edge[0], edge[1], 0), outward, axis.label, 26, 12)
    if space.cosine > 0.2:
        x, y = min((-a, b), (a, -b), key=lambda corner: float(np.array(corner) @ space.right))
        yield Lines(segments(_seen(space, (x, y, 0)), _seen(space, (x, y, HEIGHT))), theme.muted)
        for height, text in height_axis.ticks:
            if height > 0.06:
                yield beside((x, y, height), np.array([-1.0, 0]), text, 5, 10.5)
        yield beside((x, y, HEIGHT), np.array([0, 1.0]), height_axis.label, 8, 12)
