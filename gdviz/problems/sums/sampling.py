"""J of a large table, estimated from a sample of its rows and from what is known at the minimum."""

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.problems.sums.loss import Loss, sample_rows

ESTIMATED_FROM = 2_000
FEWEST_ROWS = 50_000
"""A smaller table is always measured in full."""


class SampledLoss:
    """For a loss that is convex on every row. The error is a few percent of J − J*, however small that is."""

    def __init__(self, loss: Loss, minimum: Floats) -> None:
        self._minimum, self._share = minimum, ESTIMATED_FROM / len(loss.target)
        self._part = part = loss.subset(sample_rows(len(loss.target), ESTIMATED_FROM))
        self._offset, self._tilt = loss.values(minimum) - part.values(minimum), part.gradients(minimum)

    def at(self, points: Floats, tolerance: float) -> tuple[Floats, Floats, Mask]:
        """J, ‖∇J‖, and whether that is certainly finite and above the tolerance."""
        offsets, gradients = points - self._minimum, self._part.gradients(points) - self._tilt
        values = self._part.values(points) - offsets @ self._tilt + self._offset
        # Away from the minimum each row's slope only rises, so the sample's rows alone put a floor under ‖∇J‖.
        floor = self._share * np.einsum("ij,ij->i", offsets, gradients) / norms(offsets)
        return values, norms(gradients), (floor > 2 * tolerance + 1e-10) & (norms(offsets) < 1e30)
