"""A mean over rows as a problem. Its one leaf is the vector of parameters."""

import copy
from functools import cached_property
from typing import Self

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.problems.layout import Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import ESTIMATED, NUMPY_CALL, Estimator, HasVariables, Monitor, Problem, Report
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, States
from gdviz.problems.sums.batches import SETTINGS, Batches, batch_estimator
from gdviz.problems.sums.loss import Loss, Minimum, sample_rows
from gdviz.problems.sums.sampling import FEWEST_ROWS, SampledLoss

SAMPLE_ROWS = 2_000
_ROWS_PER_STEP = 200
"""Measuring J on this many rows costs less than a step."""
_EARLY = 4 ** np.arange(12)


class FiniteSum(Problem):
    name = "J"
    settings = SETTINGS
    report = Report(x_axes={"epochs": "epochs", "evaluations": "per-row gradient evaluations"})
    minimum: Minimum | None = None

    def __init__(self, loss: Loss) -> None:
        self.loss, self.rows = loss, len(loss.target)
        self._start = b"", (np.zeros(0), np.zeros(0))
        self.cost = NUMPY_CALL + len(loss.penalty) * (len(loss.penalty) if loss.is_cheap else self.rows)
        self.stride = (
            1 if loss.is_cheap or self.rows <= SAMPLE_ROWS else int(float(f"{self.rows / _ROWS_PER_STEP:.0e}"))
        )
        """Steps between measurements of the full loss, for a run on batches."""

    def values(self, points: Floats) -> Floats:
        return self.loss.values(points)

    def gradients(self, points: Floats) -> Floats:
        return self.loss.gradients(points)

    def value(self, leaves: Leaves) -> float:
        return float(self.at_start(leaves[0])[0] if self._is_known(leaves[0]) else self.values(leaves[0]))

    def gradient(self, leaves: Leaves) -> Leaves:
        return (self.at_start(leaves[0])[1] if self._is_known(leaves[0]) else self.gradients(leaves[0]),)

    def _is_known(self, point: Floats) -> bool:
        return self.stride > 1 and point.tobytes() == self._start[0]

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
        return self._sampled()

    def _sampled(self) -> Self:
        # Shallow copies, so that least squares keeps the Gram matrix of all the rows.
        problem = copy.copy(self)
        FiniteSum.__init__(problem, Loss.subset(self.loss, sample_rows(self.rows, SAMPLE_ROWS)))
        problem.stride, problem.patience = self.stride, 0
        return problem

    def at_start(self, point: Floats) -> tuple[Floats, Floats]:
        """J and ∇J. The last are kept, since every run is checked and measured at the same start."""
        key, found = self._start
        if key != point.tobytes():
            self._start = _, found = point.tobytes(), (self.values(point), self.gradients(point))
        return found

    @property
    def is_estimated(self) -> bool:
        """On batches, J is measured in full only where a run begins or may end. A minimum implies convexity."""
        return self.stride > 1 and self.rows >= FEWEST_ROWS and self.minimum is not None and not self.patience

    @cached_property
    def sampled_loss(self) -> SampledLoss:
        assert self.minimum
        return SampledLoss(self.loss, self.minimum.point)


class StridedMonitor(Monitor):
    problem: FiniteSum

    def due(self, states: States, is_last: bool) -> Mask:
        """Which of the states to measure."""
        stride = 1 if self.estimator.exact else self.problem.stride
        steps = np.arange(states[0].step, states[-1].step + 1)
        # Steps 1, 4, 16, … come before the first stride, so that a short run has a curve too.
        due: Mask = (steps % stride == 0) | (steps[:, None] == _EARLY[stride > _EARLY]).any(axis=1)
        due[-1] |= is_last
        return due

    def measure(self, states: States, is_last: bool) -> Measurements:
        problem = self.problem
        if self.estimator.exact or problem.stride == 1:
            return super().measure(states, is_last)
        points, measured = self.stacked(states, "x"), self.due(states, is_last)
        values, gradients = np.full(len(points), np.nan), np.full(points.shape, np.nan)
        extras = self._estimates(points, measured, states[0].step == 0, is_last) if problem.is_estimated else {}
        rest = measured.copy()
        if states[0].step == 0:
            (values[0], gradients[0]), rest[0] = problem.at_start(points[0]), False
        if rest.any():
            values[rest], gradients[rest] = problem.values(points[rest]), problem.gradients(points[rest])
        kept, lengths = slice(None if isinstance(problem, HasVariables) else 0), np.full(len(points), np.nan)
        lengths[measured] = norms(gradients[measured])
        return Measurements(points[:, kept], values, gradients[:, kept], lengths, measured, extras)

    def _estimates(self, points: Floats, measured: Mask, is_first: bool, is_last: bool) -> dict[str, Floats]:
        """Clears `measured` where an estimate will do."""
        values, lengths = np.full((2, len(points)), np.nan)
        if len(due := np.flatnonzero(measured[: len(points) - is_last])[is_first:]):
            values[due], lengths[due], goes_on = self.problem.sampled_loss.at(points[due], self.tolerance)
            measured[due[goes_on]] = False
        return {f"{ESTIMATED}values": values, f"{ESTIMATED}gradient_norms": lengths}
