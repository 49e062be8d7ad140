"""Where the fit view puts a table's rows, and how the pointer edits them."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import including, snapped
from gdviz.arrays import Floats, Ints, norms
from gdviz.figures.axes import padded
from gdviz.figures.landscape import GRAB_RADIUS
from gdviz.figures.marks import Figure
from gdviz.figures.view import Action, Choice, Frame, Gesture
from gdviz.problems.problem import Limits
from gdviz.problems.sums.loss import sample_rows
from gdviz.problems.sums.predicting import Predicts
from gdviz.scene.edits import with_source
from gdviz.scene.scene import Scene
from gdviz.scene.table_source import Edit, TableSource

MOST_POINTS = 1_000
"""A larger table is drawn as a sample, and cannot be edited."""


class Scatter(NamedTuple):
    problem: Predicts
    kind: Literal["curve", "boundary", "predicted"]
    rows: Ints
    window: Limits

    @property
    def is_editable(self) -> bool:
        return self.kind != "predicted" and self.problem.rows <= MOST_POINTS

    def places(self, rows: Ints, point: Floats | None = None) -> Floats:
        """Predicted against actual needs the parameters."""
        data = self.problem.data
        if self.kind == "boundary":
            return data.features[rows]
        if point is None:
            return np.column_stack([data.features[rows, 0], data.target[rows]])
        return np.column_stack([data.target[rows], self.predictions(rows, point)])

    def predictions(self, rows: Ints, point: Floats) -> Floats:
        loss = self.problem.loss
        return np.clip(loss.predictions(point, loss.inputs[rows]), -1e150, 1e150)


@lru_cache(maxsize=2)
def scatter_of(problem: Predicts) -> Scatter:
    data, is_classifier = problem.data, problem.is_classifier
    count, rows = data.features.shape[1], sample_rows(problem.rows, MOST_POINTS)
    # The window is that of the rows as they came, so that it holds still under a dragged point.
    first = data.unedited or data
    some = sample_rows(len(first.target), 20 * MOST_POINTS)
    heights = padded(0, 1, 0.12) if is_classifier else _span(first.target[some])
    if count > 2 or (count == 2 and not is_classifier):
        return Scatter(problem, "predicted", rows, (padded(0, 1, 0.4) if is_classifier else heights, heights))
    window = _span(first.features[some, 0]), heights if count == 1 else _span(first.features[some, 1])
    scatter = Scatter(problem, "curve" if count == 1 else "boundary", rows, window)
    return scatter._replace(window=including(window, scatter.places(rows)))


def _span(values: Floats) -> tuple[float, float]:
    return padded(float(values.min()), float(values.max()), 0.12)


def added_class(problem: Predicts) -> Choice:
    return Choice("adds", "A click adds", dict(zip("01", problem.data.labels or (), strict=False)))


def _unedited(frame: Frame) -> Scene:
    source = frame.scene.source
    return with_source(frame.scene, replace(source, edits=()), True) if isinstance(source, TableSource) else frame.scene


RESTORE = Action("Put the points back", _unedited)


def nearest_row(scatter: Scatter, figure: Figure, at: tuple[float, float]) -> int | None:
    distances = norms(figure.to_page(scatter.places(scatter.rows)) - at)
    return int(scatter.rows[distances.argmin()]) if distances.min() <= GRAB_RADIUS else None


def edit_points(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    """A drag moves a point, and a click clear of them adds one."""
    scatter, source = scatter_of(frame.problem_as(Predicts)), frame.scene.source
    if not (scatter.is_editable and isinstance(source, TableSource)):
        return None
    problem, row = scatter.problem, nearest_row(scatter, figure, gesture.pressed_at)
    if gesture.kind != ("click" if row is None else "drag") or (row is None and problem.rows == MOST_POINTS):
        return None
    low, high = np.array(figure.window).T
    margin = 0.02 * (high - low)
    x, y = snapped(np.clip(figure.to_data(gesture.at), low + margin, high - margin), high - low).tolist()
    features = (x, y) if scatter.kind == "boundary" else (x,)
    if scatter.kind == "boundary":
        y = float(frame.choice(added_class(problem)) if row is None else problem.data.target[row])
    elif problem.data.labels:
        y = float(y > 0.5)
    if problem.data.class_numbers:
        y = problem.data.class_numbers[int(y)]
    return replace(frame.scene, source=source.with_edit(Edit(problem.rows if row is None else row, features, y)))
