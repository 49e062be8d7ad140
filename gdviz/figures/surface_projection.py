"""A grid as a sheet that floats over a floor, seen in perspective."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gdviz.analysis.grids import Grid, blurred, interpolated
from gdviz.arrays import Floats, Mask
from gdviz.figures.geometry import clipped, inside, piece_lengths, subdivided_at
from gdviz.scene.scene import Camera

HEIGHT = 0.8
FLOOR = -0.4
"""Heights run from 0 to HEIGHT, and the floor lies below them."""
_DISTANCE = 5.2
_MOST_PIECES = 400
_GAP = np.full((1, 2), np.nan)
_SLACK = 0.003


class Relief:
    """What does not depend on the camera. The floor spans −1 to 1 along its longer side."""

    def __init__(self, grid: Grid, is_log: bool, stride: int = 1) -> None:
        self.grid, self.is_log = grid, is_log
        low, high = np.array(grid.window).T
        self.centre, self.spans = (low + high) / 2, high - low
        ratio = self.spans / self.spans.max()
        self.half = ratio if ratio.min() > 0.4 else np.ones(2)
        # On a log scale a valley is narrower than the mesh, and would come out as a row of teeth.
        passes = (3 * stride if is_log else stride // 2) * (len(grid.xs) > 64)
        self.table = blurred(np.clip(self.height_of(grid.values), 0, HEIGHT), passes)[::stride, ::stride]
        self.values = grid.values[::stride, ::stride]
        self.places = np.stack(np.meshgrid(grid.xs[::stride], grid.ys[::stride]), axis=-1)

    def height_of(self, values: Floats) -> Floats:
        return HEIGHT * self.grid.share_of(values, self.is_log)

    def floor(self, places: Floats) -> Floats:
        return np.asarray((places - self.centre) * (2 * self.half / self.spans))

    def heights(self, floor: Floats) -> Floats:
        """Of the drawn surface itself, so that paths neither float nor sink."""
        across, up = (floor[..., i] / (2 * self.half[i]) + 0.5 for i in (0, 1))
        return interpolated(self.table, across, up)

    def draped(self, lines: Sequence[Floats]) -> tuple[Floats, list[slice]]:
        """Polylines on the floor, in pieces so short that a long step goes over a hill and not through it.

        They are in one array, which is far quicker to project, and each has its slice of it.
        """
        within = [clipped(each, self.grid.window) for each in lines]
        counts = np.array([len(each) + 1 for each in within], dtype=int)
        floor = self.floor(np.concatenate([_GAP, *(part for each in within for part in (each, _GAP))]))
        gaps = np.append(0, np.cumsum(counts))
        lengths = np.diff(np.append(0, np.cumsum(piece_lengths(floor)))[gaps])
        points, rows = subdivided_at(floor, np.repeat(np.maximum(0.025, lengths / _MOST_PIECES), counts))
        return points, [slice(first + 1, last) for first, last in pairwise(rows[gaps].astype(int).tolist())]

    @cached_property
    def normals(self) -> Floats:
        cells = 2 * self.half[::-1] / (np.array(self.table.shape) - 1)
        up, across = np.nan_to_num(np.gradient(blurred(self.table, 2 if self.is_log else 0), *cells))
        return np.asarray(np.dstack([-across, -up, np.ones_like(up)]) / np.sqrt(across**2 + up**2 + 1)[..., None])


class _Sight(NamedTuple):
    """Along each line of sight over the floor: the slopes, from the eye, that the nearer sheet covers."""

    angle: float
    nearest: float
    farthest: float
    covered: Floats
    """By how much the sheet here is below the highest of them."""
    lowest: Floats


class SurfaceProjection:
    def __init__(self, relief: Relief, camera: Camera) -> None:
        self.relief, self.grid, self.camera = relief, relief.grid, camera
        self._rays = max(80, len(relief.table))
        turn, tilt = math.radians(camera.azimuth), math.radians(camera.elevation)
        self.right = np.array([math.cos(turn), math.sin(turn)])
        self.away = np.array([-math.sin(turn), math.cos(turn)])
        self.sine, self.cosine = math.sin(tilt), math.cos(tilt)
        self.eye = np.append(-_DISTANCE * self.cosine * self.away, HEIGHT / 2 + _DISTANCE * self.sine)

    def project(self, floor: Floats, heights: Floats | float) -> Floats:
        """To (across, up, depth)."""
        far, up = floor @ self.away, heights - HEIGHT / 2
        depth = far * self.cosine - up * self.sine
        scale = _DISTANCE / np.maximum(_DISTANCE + depth, 0.5)
        return np.stack([floor @ self.right * scale, (far * self.sine + up * self.cosine) * scale, depth], axis=-1)

    @cached_property
    def _sight(self) -> _Sight:
        radius, back = float(np.hypot(*self.relief.half)), _DISTANCE * self.cosine
        angle, nearest = (math.asin(radius / back), back - radius) if back > 1.01 * radius else (math.pi, 0.01)
        turns, reaches = (
            np.linspace(-angle, angle, self._rays),
            np.linspace(nearest, back + radius, self._rays)[:, None],
        )
        bearings = np.outer(np.cos(turns), self.away) + np.outer(np.sin(turns), self.right)
        floor = self.eye[:2] + reaches[..., None] * bearings
        # A little past the rim, so that a point on it finds ground in its cell.
        beyond = np.maximum(*(np.abs(floor[..., i]) - self.relief.half[i] for i in (0, 1)))
        slopes = (self.relief.heights(floor) - self.eye[2]) / reaches
        sheet = np.where(beyond <= 0, slopes, np.nan)
        # Where the eye is high, slopes are steep, and the same slack would hide too much.
        covered = (np.fmax.accumulate(sheet, axis=0) - slopes) / (1 + slopes**2)
        lowest = np.fmin.accumulate(sheet, axis=0)
        return _Sight(angle, nearest, back + radius, np.nan_to_num(covered), np.nan_to_num(lowest, nan=np.inf))

    def _cells(self, floor: Floats) -> tuple[tuple[Floats, Floats], Floats]:
        """Where points are in the tables of `_sight`, and how far from under the eye."""
        sight, offsets = self._sight, floor - self.eye[:2]
        across, far = offsets @ self.right, offsets @ self.away
        reach = np.sqrt(across * across + far * far)
        turn = np.arctan2(across, far) / (2 * sight.angle) + 0.5
        return (turn, (reach - sight.nearest) / (sight.farthest - sight.nearest)), reach

    def is_visible(self, floor: Floats) -> Mask:
        """Of points on top of the sheet."""
        return np.asarray(interpolated(self._sight.covered, *self._cells(floor)[0]) <= _SLACK)

    def laid(self, floor: Floats) -> tuple[Floats, Mask]:
        return self.project(floor, self.relief.heights(floor))[..., :2], self.is_visible(floor)

    def on_surface(self, places: Floats) -> tuple[Floats, Mask]:
        """Where points of the plane appear, with NaN beyond its edges, and whether they can be seen."""
        return self.laid(self.relief.floor(np.where(inside(places, self.grid.window)[..., None], places, np.nan)))

    def on_floor(self, floor: Floats) -> Floats:
        """Where points of the floor appear, with NaN where the sheet is in the way."""
        shares, reach = self._cells(floor)
        turn, far = (np.fmin(np.fmax(each * (self._rays - 1) + 0.5, 0), self._rays - 1).astype(int) for each in shares)
        is_seen = FLOOR - self.eye[2] < self._sight.lowest[far, turn] * np.maximum(reach, 1e-9)
        return np.where(is_seen[:, None], self.project(floor, FLOOR)[:, :2], np.nan)

    @cached_property
    def vertices(self) -> Floats:
        return self.project(self.relief.floor(self.relief.places), self.relief.table)

    @cached_property
    def corners(self) -> Floats:
        return np.asarray(self.relief.half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]))

    def pick(self, seen_at: Floats) -> Floats | None:
        """The place on the plane whose surface shows at a point of the picture."""
        gaps = np.nan_to_num(np.hypot(*np.moveaxis(self.vertices[..., :2] - seen_at, -1, 0)), nan=np.inf)
        if gaps.min() > 0.08:
            return None
        depths = np.where(gaps <= gaps.min() + 0.03, self.vertices[..., 2] + 8 * gaps, np.inf)
        return np.asarray(self.relief.places[np.unravel_index(np.argmin(depths), depths.shape)])
