"""Where the camera of the 3D view stands when the user has not placed it."""

import numpy as np

from gdviz.figures.geometry import Trails
from gdviz.figures.surface_projection import Relief, SurfaceProjection
from gdviz.scene.scene import Camera

_AZIMUTHS = (18.0, -18.0, 162.0, -162.0, 72.0, -72.0, 108.0, -108.0)
_ELEVATIONS = (34.0, 45.0, 58.0)
_RAYS = 44
_GOOD_ENOUGH = 1.34


def showing(relief: Relief, trails: Trails) -> Camera:
    """The camera that hides least of the paths and the ground. A low one from the front is preferred."""
    floor, parts = relief.draped(trails.paths)
    paths = [floor[part][np.isfinite(floor[part, 0])] for part in parts]
    paths = [
        np.concatenate([each[:: 1 + len(each) // 60], np.repeat(each[[0, -1]], 5, 0)]) for each in paths if len(each)
    ]
    stride = 1 + len(relief.places) // 16
    ground = relief.floor(relief.places[::stride, ::stride]).reshape(-1, 2)
    points = np.concatenate([ground, *paths])
    scores: dict[Camera, float] = {}
    for tilt, elevation in enumerate(_ELEVATIONS):
        for turn, azimuth in enumerate(_AZIMUTHS):
            camera = Camera(azimuth, elevation)
            seen = SurfaceProjection(relief, camera, _RAYS).is_visible(points)
            of_paths = float(seen[len(ground) :].mean()) if paths else 1.0
            scores[camera] = of_paths + 0.4 * float(seen[: len(ground)].mean()) - 0.08 * tilt - 0.07 * min(turn // 2, 1)
            if scores[camera] > _GOOD_ENOUGH:
                return camera
    return max(scores, key=scores.__getitem__)
