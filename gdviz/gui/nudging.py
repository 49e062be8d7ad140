"""Moving the start, the probe and the dial from the keyboard."""

import numpy as np

from gdviz.figures.lens import DIRECTIONS
from gdviz.figures.probe import heading_of, probe_is_shown, probe_of
from gdviz.figures.terrain import moved_on, plane_of, window_of
from gdviz.figures.view import Frame, View
from gdviz.problems.plane import Plane
from gdviz.scene.edits import with_start
from gdviz.scene.scene import Scene, takes_runs, with_display

_DEGREES = 5
_SHARE_OF_THE_VIEW = 1 / 50


def nudged(frame: Frame, view: View, right: int, up: int) -> Scene:
    """The dial in its own view. Elsewhere the probe if it is shown, and otherwise the start."""
    scene = frame.scene
    if view.nudge:
        return view.nudge(frame, right, up)
    if not frame.result.variables or scene.start is None or not takes_runs(scene):
        return scene
    with np.errstate(all="ignore"):
        if view.name == DIRECTIONS.name:
            return _turned(frame, plane_of(frame.result), up - right)
        point = probe_of(frame) if probe_is_shown(frame) else np.array(scene.start)
        if len(point) == 1:
            stride = float(f"{_SHARE_OF_THE_VIEW * np.ptp(frame.result.limits[0]):.1g}")
            moved = np.array([float(f"{point[0] + (right + up) * stride:.15g}")])
        else:
            window = window_of(frame.result, plane := plane_of(frame.result))
            stride = _SHARE_OF_THE_VIEW * np.ptp(window, axis=1) * (right, up)
            moved = moved_on(plane, point, plane.project(point) + stride, window)
        if not np.isfinite(frame.subsampled.values(moved)):
            return scene
    if probe_is_shown(frame):
        return with_display(scene, probe=tuple(moved.tolist()))
    return with_start(scene, moved.tolist())


def _turned(frame: Frame, plane: Plane, notches: int) -> Scene:
    x, y = plane.basis @ heading_of(frame, plane)
    angle = _DEGREES * (round(np.degrees(np.arctan2(y, x)) / _DEGREES) + notches)
    return with_display(frame.scene, angle=float((angle + 180) % 360 - 180))
