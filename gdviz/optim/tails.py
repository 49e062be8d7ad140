"""What the last points of an unfinished run show. Tails are (runs, points, variables)."""

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms, take_rows
from gdviz.optim.probing import FAR, falls_forever, rise
from gdviz.optim.stopping import MAX_STEPS
from gdviz.problems.problem import HasVariables

TAIL = 33
"""How many of its last points are needed to judge a run that used all its steps."""
_CACHED = 16_000


class Tails:
    def __init__(self, problem: HasVariables, sign: int, starts: Floats, points: Floats) -> None:
        self.problem, self.sign, self.starts = problem, sign, starts
        self.half = (points.shape[1] - 1) // 2
        self.points = points[:, -2 * self.half - 1 :]
        self.lengths = np.empty((2 * self.half, len(points))).T
        # Of many runs, a few steps at a time, so that the work stays in the cache.
        for first in range(0, 2 * self.half, count := 1 + _CACHED // points[:, 0].size):
            some = self.points[:, first : first + count + 1]
            self.lengths[:, first : first + count] = norms(some[:, 1:] - some[:, :-1])
        self.late = self.lengths[:, self.half :].sum(axis=1)
        """The length of the path's second half."""
        self.travelled = norms(points[:, -1] - starts)

    def _none(self) -> Mask:
        return np.zeros(len(self.points), dtype=bool)

    def are_within(self, share: float) -> Mask:
        """Whether the late steps add up to no more than this share of the way that the run has come."""
        return np.asarray(self.late <= share * self.travelled) if self.half else self._none()

    def are_stuck(self) -> Mask:
        """Standing still, or so slow that the most steps allowed would change next to nothing."""
        if not self.half:
            return self._none()
        # Coordinate descent may rest until one coordinate's turn comes round.
        stuck = (self.lengths[:, -max(2, self.points.shape[2]) :] == 0).all(axis=1) | self.are_within(1e-8 * self.half)
        ends, way = self.points[:, -1], self.points[:, -1] - self.points[:, self.half]
        if len(which := np.flatnonzero(~stuck & (norms(way) > 0.9 * self.late))):
            ends, way = take_rows(ends, which), take_rows(way, which)
            here, ahead = self.problem.gradients(ends), self.problem.gradients(ends + way * (MAX_STEPS / self.half))
            # Down a straight incline the slope never changes, however fast the run, so f must curve along the way.
            change, along = norms(ahead - here), np.abs(((ahead - here) * way).sum(axis=1)) / norms(way)
            stuck[which] = (along > 1e-4 * change) & (change < 0.01 * norms(here))
            if len(slow := which[stuck[which]]):
                steps = self.points[slow, -1] - self.points[slow, -2]
                stuck[slow] = ~falls_forever(self.problem, self.points[slow, -1], steps, self.sign)
        return np.asarray(stuck)

    def oscillate(self, among: Mask) -> Mask:
        """Going back and forth, no less than before, and gaining next to nothing."""
        half, points = self.half, self.points
        if half < 2:
            return self._none()
        returns = np.minimum(*(norms(points[:, -1] - points[:, first]) for first in (half, half - 1)))
        swings: Mask = among & (returns < 0.25 * self.late) & (self.late >= 0.9 * self.lengths[:, :half].sum(axis=1))
        for first in range(0, len(everyone := np.flatnonzero(swings)), count := 1 + 4 * _CACHED // points[0].size):
            swings[everyone[first : first + count]] = self._gain_nothing(everyone[first : first + count])
        return swings

    def _gain_nothing(self, which: Ints) -> Mask:
        # Runs last, so that NumPy's inner loops go along them.
        half, points = self.half, self.points.transpose(1, 2, 0)[1:].take(which, axis=2).transpose(0, 2, 1)
        values = self.problem.values(points)
        heights = self.sign * (values - values[-1])
        if (is_lost := np.abs(heights).max(axis=0) < 1e-12 * np.abs(values[-1])).any():
            heights[:, is_lost] = self.sign * rise(self.problem, points[-1:, is_lost], points[:, is_lost])
        gain = heights[:half].mean(axis=0) - heights[half:].mean(axis=0)
        # Between two points of one height, a swing shows only in the slope.
        depth = norms(self.problem.gradients(points[-1])) * self.lengths[which, -1]
        return np.asarray(gain <= 0.2 * np.ptp(heights[half:], axis=0) + 1e-6 * depth)

    def run_away(self) -> Mask:
        """Steps grow geometrically, and nothing ahead will turn them back."""
        half = self.half
        if half < 2:
            return self._none()
        flees: Mask = self.lengths[:, -1] > self.lengths[:, -2]
        lengths = take_rows(self.lengths[:, half - 1 :], np.flatnonzero(flees))
        growth = lengths[:, 1:] / lengths[:, :-1]
        flees[flees] = (growth > 1.0001).all(axis=1) & (growth[:, -1] - 1 >= 0.999 * (growth[:, 0] - 1))
        if len(which := np.flatnonzero(flees)):
            flees[which] = self._never_return(self.starts[which], self.points[which, -2], self.points[which, -1])
        return flees

    def _never_return(self, starts: Floats, before: Floats, ends: Floats) -> Mask:
        """Growing steps also leave a saddle and then settle, so look at what lies ahead."""
        problem, steps = self.problem, ends - before
        ahead = ends[:, None] + FAR[:, None] * steps[:, None]
        stiffness = norms(problem.gradients(ends) - problem.gradients(before)) / norms(steps)
        softens = norms(problem.gradients(ahead)) / (FAR * norms(steps)[:, None]) < 0.9 * stiffness[:, None]
        unstable = (self.sign * rise(problem, starts, ends) > 0) & ~softens.any(axis=1)
        return np.asarray(unstable | falls_forever(problem, ends, steps, self.sign))
