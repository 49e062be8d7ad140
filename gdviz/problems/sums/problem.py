"""A mean over rows as a problem. Its one leaf is the vector of parameters."""

import copy
from abc import abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import NUMPY_CALL, Estimator, HasVariables, Monitor, Problem, Report
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, States
from gdviz.problems.sums.batches import SETTINGS, Batches, batch_estimator
from gdviz.problems.sums.loss import Loss, Minimum, sample_rows
from gdviz.problems.tables.dataset import Dataset

SAMPLE_ROWS = 2_000
_ROWS_PER_STEP = 200
"""Measuring J on this many rows costs less than a step."""


class FiniteSum(HasVariables):
    name = "J"
    settings = SETTINGS
    report = Report(x_axes={"epochs": "epochs", "evaluations": "per-row gradient evaluations"})
    minimum: Minimum | None = None

    def __init__(self, loss: Loss) -> None:
        self.loss, self.rows = loss, len(loss.target)
        self.cost = NUMPY_CALL + len(loss.penalty) * (len(loss.penalty) if loss.is_cheap else self.rows)
        self.stride = (
            1 if loss.is_cheap or self.rows <= SAMPLE_ROWS else int(float(f"{self.rows / _ROWS_PER_STEP:.0e}"))
        )
        """Steps between measurements of the full loss, for a run on batches."""

    def values(self, points: Floats) -> Floats:
        return self.loss.values(points)

    def gradients(self, points: Floats) -> Floats:
        return self.loss.gradients(points)

    def hessians(self, points: Floats) -> Floats:
        return self.loss.hessians(points)

    def batches(self, settings: Values, seed: int) -> Batches:
        return Batches.of(self.rows, settings, seed)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        return batch_estimator(self.loss, self.batches(settings, seed))

    def monitor(self, estimator: Estimator) -> Monitor:
        return StridedMonitor(self, estimator)

    def on_plane(self, plane: Plane) -> Slice:
        return Problem.on_plane(self.subsampled(), plane)

    def subsampled(self) -> Self:
        return self if self.rows <= SAMPLE_ROWS else self._sample

    @cached_property
    def _sample(self) -> Self:
        # Shallow copies, so that least squares keeps the Gram matrix of all the rows.
        problem = copy.copy(self)
        FiniteSum.__init__(problem, Loss.subset(self.loss, sample_rows(self.rows, SAMPLE_ROWS)))
        problem.stride = self.stride
        return problem


class StridedMonitor(Monitor):
    problem: FiniteSum

    def measure(self, states: States, is_last: bool) -> Measurements:
        problem = self.problem
        if self.estimator.exact or problem.stride == 1:
            return super().measure(states, is_last)
        steps, points = np.arange(states[0].step, states[-1].step + 1), self.stacked(states, "x")
        # Steps 1, 4, 16, … come before the first stride, so that a short run has a curve too.
        early = 4 ** np.arange(12)
        measured = (steps % problem.stride == 0) | np.isin(steps, early[early < problem.stride])
        measured[-1] |= is_last
        values, gradients = np.full(len(points), np.nan), np.full(points.shape, np.nan)
        values[measured], gradients[measured] = problem.values(points[measured]), problem.gradients(points[measured])
        return Measurements(points, values, gradients, norms(gradients), measured)


class Predicts(FiniteSum):
    """Its rows are a table's, and its loss can predict their target."""

    data: Dataset
    is_classifier = False
    classes = (0.0, 1.0)
    """The numbers that the table has for a classifier's 0 and 1."""

    def inputs(self, features: Floats) -> Floats:
        """What the loss takes in place of these features, which are in the file's units."""
        return features

    @abstractmethod
    def equation(self, point: Floats) -> str:
        """The model with its numbers, in the file's own units."""
