"""A grid as a surface in 3D, seen through an orthographic camera."""

import math
from functools import cached_property

import numpy as np

from gdviz.analysis.grids import Grid
from gdviz.arrays import Floats, Mask
from gdviz.figures.geometry import clipped, inside, length, subdivided
from gdviz.scene.scene import Camera

HEIGHT = 0.9
_HORIZON_SIDE = 140
_MOST_PIECES = 500


class SurfaceProjection:
    """The floor spans −1 to 1 along its longer side, and heights run from 0 to HEIGHT."""

    def __init__(self, grid: Grid, camera: Camera, is_log: bool) -> None:
        self.grid, self.camera, self.is_log = grid, camera, is_log
        low, high = np.array(grid.window).T
        self.centre, self.spans = (low + high) / 2, high - low
        ratio = self.spans / self.spans.max()
        self.half = ratio if ratio.min() > 0.4 else np.ones(2)
        turn, tilt = math.radians(camera.azimuth), math.radians(camera.elevation)
        self.right = np.array([math.cos(turn), math.sin(turn)])
        self.away = np.array([-math.sin(turn), math.cos(turn)])
        self._bearings = np.column_stack([self.right, self.away])
        self.sine, self.cosine = math.sin(tilt), math.cos(tilt)
        self.lowest, highest = grid.extent
        self.rise = highest - self.lowest
        self.knee = max(log_knee(grid), 1e-9) * self.rise
        self.relief = np.clip(self.height_of(grid.values), 0, HEIGHT)

    def height_of(self, values: Floats) -> Floats:
        if not self.rise > 0:
            return 0 * values + HEIGHT / 2
        above = values - self.lowest
        with np.errstate(all="ignore"):
            shares = (
                np.log1p(np.maximum(above, 0) / self.knee) / math.log1p(self.rise / self.knee)
                if self.is_log
                else above / self.rise
            )
        return np.asarray(HEIGHT * shares)

    def floor(self, places: Floats) -> Floats:
        return np.asarray((places - self.centre) * (2 * self.half / self.spans))

    def project(self, floor: Floats, heights: Floats | float) -> Floats:
        """To (across, up, depth)."""
        far, up = floor @ self.away, heights - HEIGHT / 2
        return np.stack(
            [
                floor @ self.right + 0 * up,
                far * self.sine + up * self.cosine,
                far * self.cosine - up * self.sine,
            ],
            axis=-1,
        )

    def heights(self, floor: Floats) -> Floats:
        """Of the drawn surface itself, so that paths neither float nor sink."""
        rows, columns = self.relief.shape
        x, y = (
            _within((floor[..., i] / self.half[i] + 1) * (last / 2), last - 1e-9)
            for i, last in enumerate((columns - 1, rows - 1))
        )
        i, j = x.astype(int), y.astype(int)
        s, t, corner, z = x - i, y - j, j * columns + i, self.relief.ravel()
        near, far = z[corner], z[corner + columns]
        near, far = near + s * (z[corner + 1] - near), far + s * (z[corner + columns + 1] - far)
        return np.asarray(near + t * (far - near))

    @cached_property
    def radius(self) -> float:
        return float(np.hypot(*self.half))

    @cached_property
    def _horizon(self) -> Floats:
        """Along each line of sight over the floor, how high on the page the nearer ground reaches."""
        side = np.linspace(-self.radius, self.radius, _HORIZON_SIDE)
        floor = side[:, None, None] * self.away + side[None, :, None] * self.right
        is_ground = (np.abs(floor) <= self.half).all(axis=-1)
        up = np.where(is_ground, self.project(floor, self.heights(floor))[..., 1], np.nan)
        reach = np.fmax.accumulate(up, axis=0)
        return np.asarray(np.nan_to_num(reach - up, nan=0.0))

    def is_visible(self, floor: Floats) -> Mask:
        middle = (_HORIZON_SIDE - 1) / 2
        cells = _within(floor @ self._bearings * (middle / self.radius) + middle + 0.5, 2 * middle).astype(int)
        return np.asarray(self._horizon[cells[..., 1], cells[..., 0]] <= 0.012)

    def _laid(self, floor: Floats) -> tuple[Floats, Mask]:
        points = floor @ self._bearings
        points[..., 1] = points[..., 1] * self.sine + (self.heights(floor) - HEIGHT / 2) * self.cosine
        points[..., 0] += 0 * points[..., 1]
        return points, self.is_visible(floor)

    def on_surface(self, places: Floats) -> tuple[Floats, Mask]:
        """Where points of the plane appear, with NaN beyond its edges, and whether they can be seen."""
        return self._laid(self.floor(np.where(inside(places, self.grid.window)[..., None], places, np.nan)))

    def draped(self, places: Floats) -> tuple[Floats, Mask]:
        """A polyline laid over the surface, so that a long step goes over a hill and not through it."""
        floor = self.floor(clipped(places, self.grid.window))
        return self._laid(subdivided(floor, max(0.025, length(floor) / _MOST_PIECES)))

    @cached_property
    def places(self) -> Floats:
        return np.stack(np.meshgrid(self.grid.xs, self.grid.ys), axis=-1)

    @cached_property
    def vertices(self) -> Floats:
        return self.project(self.floor(self.places), self.relief)

    def pick(self, seen_at: Floats) -> Floats | None:
        """The place on the plane whose surface shows at a point of the picture."""
        gaps = np.nan_to_num(np.hypot(*np.moveaxis(self.vertices[..., :2] - seen_at, -1, 0)), nan=np.inf)
        if gaps.min() > 0.08:
            return None
        depths = np.where(gaps <= gaps.min() + 0.03, self.vertices[..., 2] + 8 * gaps, np.inf)
        return np.asarray(self.places[np.unravel_index(np.argmin(depths), depths.shape)])


def _within(values: Floats, most: float) -> Floats:
    """Clamped from 0 to `most`, with NaN as 0."""
    return np.asarray(np.fmin(np.fmax(values, 0), most))


def log_knee(grid: Grid) -> float:
    """How high the lowest fiftieth of the ground reaches, as a share of the whole rise."""
    low, high = grid.extent
    finite = grid.values[np.isfinite(grid.values)]
    return float(np.quantile(finite[::7], 0.02) - low) / (high - low) if finite.size and high > low else 1.0
