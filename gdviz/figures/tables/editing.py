"""How the pointer moves, adds and paints a table's points."""

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import snapped
from gdviz.arrays import Floats, norms
from gdviz.figures.landscape import GRAB_RADIUS
from gdviz.figures.marks import Figure, Pair
from gdviz.figures.tables.scatter import MOST_POINTS, Scatter, scatter_of
from gdviz.figures.view import Action, Choice, Frame, Gesture
from gdviz.problems.sums.predicting import Predicts
from gdviz.scene.edits import with_source
from gdviz.scene.scene import Scene
from gdviz.scene.table_source import Edit, TableSource

_BRUSH_GAP = 14.0
_BRUSH_SPREAD = 6.0
_CLASS_RADIUS = 6.0
"""Closer than for other things, so that there is room to paint among the points."""


def added_class(problem: Predicts) -> Choice:
    return Choice("adds", "A click adds", {str(index): label for index, label in enumerate(problem.data.labels or ())})


def _unedited(frame: Frame) -> Scene:
    source = frame.scene.source
    return with_source(frame.scene, replace(source, edits=()), True) if isinstance(source, TableSource) else frame.scene


RESTORE = Action("Put the points back", _unedited)


def nearest_point(scatter: Scatter, figure: Figure, at: Pair) -> int | None:
    """Among those drawn."""
    distances = norms(figure.to_page(scatter.places()) - at)
    radius = _CLASS_RADIUS if scatter.kind == "boundary" else GRAB_RADIUS
    return int(distances.argmin()) if distances.min() <= radius else None


def edit_points(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    """A drag moves a point. Clear of them, a click adds one and a drag paints many."""
    scatter, source = scatter_of(frame.problem_as(Predicts)), frame.scene.source
    if not (scatter.is_editable and isinstance(source, TableSource)) or gesture.kind == "wheel":
        return None
    data, row = scatter.data, nearest_point(scatter, figure, gesture.pressed_at)
    if row is not None and gesture.kind == "drag":
        return replace(frame.scene, source=source.with_edit(_edit(scatter, figure, row, gesture.at, data.target[row])))
    if row is not None and scatter.kind == "curve":
        return None
    places = np.array([gesture.at]) if gesture.kind == "click" else _dabs(gesture, len(data.target))
    label = float(frame.choice(added_class(scatter.problem))) if scatter.kind != "curve" else 0.0
    rows = range(len(data.target), MOST_POINTS)
    added = [_edit(scatter, figure, row, (x, y), label) for row, (x, y) in zip(rows, places.tolist(), strict=False)]
    return replace(frame.scene, source=replace(source, edits=(*source.edits, *added))) if added else None


def _dabs(gesture: Gesture, seed: int) -> Floats:
    """Scattered along the stroke. Those already made stay where they are as it grows."""
    stroke = np.array([gesture.pressed_at, *gesture.trail, gesture.at])
    along = np.concatenate([[0], np.cumsum(norms(np.diff(stroke, axis=0)))])
    stops = np.arange(0, along[-1] + 1e-9, _BRUSH_GAP)
    centres = np.column_stack([np.interp(stops, along, each) for each in stroke.T])
    return np.asarray(centres + np.random.default_rng(seed).normal(0, _BRUSH_SPREAD, centres.shape))


def _edit(scatter: Scatter, figure: Figure, row: int, at: Pair, label: float) -> Edit:
    data, (low, high) = scatter.data, np.array(figure.window).T
    margin = 0.02 * (high - low)
    x, y = snapped(np.clip(figure.to_data(at), low + margin, high - margin), high - low).tolist()
    target = float(label) if scatter.kind != "curve" else float(y > 0.5) if data.labels else y
    features = (x, y) if scatter.kind == "boundary" else (x,)
    return Edit(row, features, data.class_numbers[int(target)] if data.class_numbers else target)
