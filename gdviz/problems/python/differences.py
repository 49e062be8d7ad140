"""Derivatives from values alone, with each gap fitted to the function's own scale at that point."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask

_OFFSETS = np.array([-2.0, -1.0, 1.0, 2.0])
_FIRST_SHARE = 1e-4
_NOISY_SHARE = 0.05
_FACTOR = 16.0
_MOST_CHANGES = 10
_AT_ONCE = 500_000


class _Stencil(NamedTuple):
    slopes: Floats
    errors: Floats
    """As a share of what the slope and the curvature account for."""
    is_fine: Mask
    """The gap is short beside the distance over which the curvature changes."""
    is_faint: Mask
    """Rounding takes digits that a longer gap would keep."""


class Differences:
    """Five-point central differences. Callers silence NumPy's warnings."""

    def __init__(self, values: Callable[[Floats], Floats], near: Floats, precision: float, noise: float) -> None:
        """`near` is a typical point, `precision` the relative rounding of a value, and `noise` its randomness."""
        self._precision, self._noise = precision, noise
        usual = np.where(near != 0, np.abs(near), np.abs(near).max() or 1.0)
        self._share = max(_FIRST_SHARE, precision**0.3, _NOISY_SHARE if noise else 0)
        self._least = self._share * usual
        rows, axes = np.tile(near, (len(near), 1)), np.arange(len(near))
        centres, gaps = np.repeat(values(near[None]), len(near)), self._least.copy()
        # A start of 1e-9 or of 0 says nothing of the scale.
        is_open = self._stencil(values, rows, axes, centres, gaps).is_faint & (not noise)
        for _ in range(2 * _MOST_CHANGES):
            if not is_open.any():
                break
            found = self._stencil(values, rows, axes, centres, gaps := gaps * _FACTOR)
            is_open &= found.is_fine
            self._least = np.where(is_open & (found.errors < np.inf), gaps, self._least)
            is_open &= found.is_faint

    def _stencil(
        self,
        values: Callable[[Floats], Floats],
        rows: Floats,
        axes: np.typing.NDArray[np.intp],
        centres: Floats,
        gaps: Floats,
    ) -> _Stencil:
        probes = np.repeat(rows[None], 4, axis=0)
        probes[:, np.arange(len(rows)), axes] += _OFFSETS[:, None] * gaps
        a, b, c, d = rises = values(probes) - centres
        slope, bend = (8 * (c - b) - (d - a)) / 12, np.abs(b + c)
        rest = np.abs(d - a - 2 * (c - b)) + np.abs(a + d - 4 * (b + c))
        noise, signal = 16 * self._precision * (np.abs(centres) + np.abs(rises).max(axis=0)), np.abs(slope) + bend
        errors = np.where(signal > 0, (rest + noise) / signal, np.inf)
        is_fine = rest <= 3e-3 * bend + 1e-7 * np.abs(slope) + 2 * noise + 32 * self._noise
        return _Stencil(slope / gaps, errors, is_fine, noise >= 1e5 * self._precision * (np.abs(slope) + 1e4 * bend))

    def at(self, points: Floats, values: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The gradients at points of shape (m, n), and the gap that each partial derivative took."""
        rows, axes = np.divmod(np.arange(points.size), points.shape[1])
        centres, sizes = values(points)[rows], np.abs(points).ravel()
        # A power of two is added without rounding.
        gaps = np.exp2(np.round(np.log2(np.maximum(self._least[axes], self._share * sizes))))
        slopes, errors, is_fine, _ = self._stencil(values, points[rows], axes, centres, gaps)
        which, trying = np.flatnonzero(~is_fine & np.isfinite(centres)), gaps.copy()
        for _ in range(_MOST_CHANGES):
            if not len(which := which[trying[which] >= _FACTOR * np.spacing(sizes[which])]):
                break
            trying[which] /= _FACTOR
            found = self._stencil(values, points[rows[which]], axes[which], centres[which], trying[which])
            is_better = (found.errors < errors[which]) | ~np.isfinite(slopes[which])
            better = which[is_better]
            slopes[better], errors[better], gaps[better] = (
                found.slopes[is_better],
                found.errors[is_better],
                trying[better],
            )
            which = which[~found.is_fine]
        return slopes.reshape(points.shape), gaps.reshape(points.shape)


def second_differences(points: Floats, gaps: Floats, values: Callable[[Floats], Floats]) -> Floats:
    """The Hessians at points of shape (m, n), from n² + n + 1 values each."""
    size, centres = points.shape[1], values(points)
    firsts, seconds = np.tril_indices(size)
    bends = np.empty((len(points), size, size))
    count = 1 + _AT_ONCE // max(1, points.size)
    for first in range(0, len(firsts), count):
        rows, columns = firsts[first : first + count], seconds[first : first + count]
        moves = gaps[:, None] * np.maximum(np.eye(size)[rows], np.eye(size)[columns])
        ahead, behind = values(points[:, None] + np.multiply.outer([1, -1], moves)) - centres[:, None]
        bends[:, rows, columns] = bends[:, columns, rows] = ahead + behind
    own = np.einsum("mii->mi", bends)
    mixed = (bends - own[:, :, None] - own[:, None, :]) / 2
    return np.where(np.eye(size, dtype=bool), bends, mixed) / gaps[:, :, None] / gaps[:, None, :]
