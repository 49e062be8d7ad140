"""Where the camera of the 3D view stands when the user has not placed it."""

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.geometry import Trails
from gdviz.figures.surface_projection import Relief, SurfaceProjection
from gdviz.scene.scene import Camera

_AZIMUTHS = {18.0: 0.0, -18.0: 0.0, 162.0: 0.06, -162.0: 0.06, 72.0: 0.06, -72.0: 0.06, 108.0: 0.07, -108.0: 0.07}
_ELEVATIONS = {34.0: 0.0, 45.0: 0.07, 57.0: 0.16, 72.0: 0.3}
"""Each with what it costs: a low camera at the front shows the shape best."""
_REACHES = np.geomspace(0.02, 2.0, 16)[:, None]
_OF_GROUND = 0.35
_OF_SLOPE = 0.5
"""A hillside is seen best from below."""


def _in_sight(relief: Relief, points: Floats, heights: Floats, eye: Floats) -> Floats:
    """0 for a hidden point, and less than 1 for one that is only just seen over a ridge."""
    towards = eye[:2] - points
    distances = np.hypot(*towards.T)
    floor = points + (_REACHES / distances)[..., None] * towards
    is_ground = (np.abs(floor[..., 0]) <= relief.half[0]) & (np.abs(floor[..., 1]) <= relief.half[1])
    horizon = np.fmax.reduce(np.where(is_ground, (relief.heights(floor) - heights) / _REACHES, -np.inf))
    clearance = np.arctan2(eye[2] - heights, distances) - np.arctan(horizon)
    return np.where(clearance > 0, np.minimum(0.6 + 1.6 * clearance, 1), 0.0)


def showing(relief: Relief, trails: Trails) -> Camera:
    """The camera that hides least of the paths, their ends above all, and of the ground."""
    floor, parts = relief.draped(trails.paths)
    paths = [each for part in parts if len(each := floor[part][np.isfinite(floor[part, 0])])]
    stride = 1 + len(relief.places) // 9
    ground = relief.floor(relief.places[stride // 2 :: stride, stride // 2 :: stride]).reshape(-1, 2)
    samples = [each[np.linspace(0, len(each) - 1, max(8, 120 // len(paths)), dtype=int)] for each in paths]
    points = np.concatenate([ground, *samples])
    along = [np.r_[0.08, np.full(len(each) - 2, 0.7 / (len(each) - 2)), 0.22] / len(paths) for each in samples]
    weights, heights = np.concatenate([np.full(len(ground), _OF_GROUND / len(ground)), *along]), relief.heights(points)
    levels = np.ma.masked_invalid(heights[: len(ground)])
    rise = levels.anom().filled(0) @ ground / (ground**2).sum(axis=0)
    best, least = Camera(), np.inf
    for elevation, for_tilt in _ELEVATIONS.items():
        for azimuth, for_turn in _AZIMUTHS.items():
            if for_tilt + for_turn < least:
                eye = SurfaceProjection(relief, camera := Camera(azimuth, elevation)).eye
                cost = for_tilt + for_turn + weights @ (1 - _in_sight(relief, points, heights, eye))
                cost += _OF_SLOPE * max(0.0, rise @ eye[:2] / np.hypot(*eye[:2]))
                # Only a clear gain is worth leaving the camera that came first.
                best, least = (camera, cost - 0.02) if cost < least else (best, least)
    return best
