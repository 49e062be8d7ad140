"""Where the fit view puts a table's rows."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from gdviz.analysis.framing import including
from gdviz.arrays import Floats, Ints, Mask
from gdviz.figures.axes import padded
from gdviz.problems.problem import Limits
from gdviz.problems.sums.loss import sample_rows
from gdviz.problems.sums.predicting import Predicts
from gdviz.problems.tables.dataset import Dataset

MOST_POINTS = 1_000
"""A larger table is drawn as a sample, and cannot be edited."""
LANE = 0.07
_HUGE = 1e150


class Projection(NamedTuple):
    """Many features as two numbers, and back to the features that go with those on average."""

    centre: Floats
    down: Floats
    up: Floats


class Scatter(NamedTuple):
    problem: Predicts
    kind: Literal["curve", "lanes", "boundary", "predicted"]
    """Several classes on one feature have a lane each, below their probabilities."""
    rows: Ints
    """Those drawn, among all that are in use."""
    inputs: Floats
    is_held: Mask
    window: Limits
    projection: Projection | None = None

    @property
    def data(self) -> Dataset:
        return self.problem.split.whole

    @property
    def target(self) -> Floats:
        return self.data.target[self.rows]

    @property
    def is_editable(self) -> bool:
        is_plain = self.kind != "predicted" and not (self.projection or self.data.indicators)
        return is_plain and len(self.data.target) <= MOST_POINTS

    def places(self, point: Floats | None = None) -> Floats:
        """Predicted against actual needs the parameters."""
        return self.placed(self.data.features[self.rows], self.target, self.inputs, point)

    def placed(self, features: Floats, target: Floats, inputs: Floats, point: Floats | None) -> Floats:
        if self.kind == "boundary":
            return (features - self.projection.centre) @ self.projection.down if self.projection else features
        if self.kind == "predicted" and point is not None:
            return np.column_stack([target, self.predictions(point, inputs)])
        return np.column_stack([features[:, 0], -LANE * (target + 1) if self.kind == "lanes" else target])

    def inputs_at(self, places: Floats) -> Floats:
        features = self.projection.centre + places @ self.projection.up if self.projection else places
        return self.problem.inputs(features)

    def predictions(self, point: Floats, inputs: Floats) -> Floats:
        return np.clip(self.problem.loss.predictions(point, inputs), -_HUGE, _HUGE)


@lru_cache(maxsize=2)
def scatter_of(problem: Predicts) -> Scatter:
    data = problem.split.whole
    count, rows = data.features.shape[1], sample_rows(len(data.target), MOST_POINTS)
    # The window is that of the rows as they came, so that it holds still under a dragged point.
    first = data.unedited or data
    some = sample_rows(len(first.target), 20 * MOST_POINTS)
    features, heights = first.features[some], _span(first.target[some])
    is_held = np.isin(rows, problem.split.held_rows)
    scatter = Scatter(problem, "predicted", rows, problem.inputs(data.features[rows]), is_held, (heights, heights))
    if count > 1 and not problem.is_classifier:
        return scatter
    if count > 1:
        projection = _discriminants(features, first.target[some]) if count > 2 else None
        scatter = scatter._replace(kind="boundary", projection=projection)
        places = scatter.places() if projection else features
        window = _span(places[:, 0], 0.08), _span(places[:, 1], 0.08)
    else:
        classes = len(data.labels or ()) if problem.is_classifier else 0
        scatter = scatter._replace(kind="lanes" if classes > 2 else "curve")
        heights = (-LANE * (classes + 0.8), 1.1) if classes > 2 else padded(0, 1, 0.12) if classes else heights
        window = _span(features[:, 0]), heights
    places = scatter.places()
    is_inside = all(
        low <= each.min() and each.max() <= high for each, (low, high) in zip(places.T, window, strict=True)
    )
    return scatter._replace(window=window if is_inside else including(window, places))


def _span(values: Floats, margin: float = 0.12) -> tuple[float, float]:
    return padded(float(values.min()), float(values.max()), margin)


def _discriminants(features: Floats, target: Floats) -> Projection:
    """Fisher's two directions that part the classes best. Two classes have one, and then the widest of the rest."""
    centre, spread = features.mean(axis=0), features.std(axis=0)
    spread[spread == 0] = 1
    left, sizes, right = np.linalg.svd((features - centre) / spread, full_matrices=False)
    rank = max(2, int((sizes > 1e-6 * sizes[0]).sum()))
    white, sizes = left[:, :rank], np.maximum(sizes[:rank], 1e-6 * sizes[0])
    means = np.array(
        [white[target == each].sum(axis=0) / np.sqrt((target == each).sum()) for each in np.unique(target)]
    )
    turn = np.linalg.eigh(means.T @ means + 1e-6 * np.diag((sizes / sizes[0]) ** 2))[1][:, :-3:-1]
    down = right[:rank].T / sizes @ turn * np.sqrt(len(features)) / spread[:, None]
    down *= np.sign(down[np.abs(down * spread[:, None]).argmax(axis=0), [0, 1]])
    return Projection(centre, down, np.linalg.lstsq((features - centre) @ down, features - centre, rcond=None)[0])
