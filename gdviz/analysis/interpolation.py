"""Doubling a grid of a smooth function, and knowing where that can be trusted."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gdviz.arrays import Floats, Mask

_GAIN = 4
"""By how much the error falls when the spacing is halved. It is 16 where the function is smooth, and 2 at a kink."""


class Guess(NamedTuple):
    values: Floats
    is_log: bool

    def misses(self, found: Floats) -> Floats:
        """As shares of the whole rise, on the scale that was interpolated. Infinite where either has no value."""
        with np.errstate(all="ignore"):
            guessed, found = (np.log(each) if self.is_log else each for each in (self.values, found))
            finite = found[np.isfinite(found)]
            rise = np.ptp(finite) if finite.size else 0
            return np.nan_to_num(np.abs(guessed - found) / (rise or 1), nan=np.inf)


def _with_midpoints(rows: Floats) -> Floats:
    """By the cubic through the four nearest."""
    doubled = np.empty((2 * len(rows) - 1, rows.shape[1]))
    doubled[::2] = rows
    doubled[3:-3:2] = (9 * (rows[1:-2] + rows[2:-1]) - rows[:-3] - rows[3:]) / 16
    doubled[1], doubled[-2] = (np.array([5, 15, -5, 1]) @ edge / 16 for edge in (rows[:4], rows[:-5:-1]))
    return doubled


def doubled(known: Floats) -> Guess:
    """A loss is interpolated by its logarithm, which keeps it positive and keeps a deep valley's floor."""
    is_log = not (known <= 0).any()
    with np.errstate(all="ignore"):
        fine = _with_midpoints(_with_midpoints(np.log(known) if is_log else known).T).T
        values = np.exp(fine) if is_log else fine
    values[::2, ::2] = known
    return Guess(values, is_log)


def doubtful(misses: Floats, tolerance: float) -> Mask:
    """The points of the next grid that lie beside a point which was guessed too badly on this one."""
    is_bad = np.zeros((2 * len(misses) - 1,) * 2, dtype=bool)
    is_bad[::2, ::2] = misses > _GAIN * tolerance
    return np.asarray(sliding_window_view(np.pad(is_bad, 2), (5, 5)).any(axis=(2, 3)))
