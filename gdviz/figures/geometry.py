"""Polylines as arrays, in which a row of NaN lifts the pen."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.problems.problem import Limits


def inside(points: Floats, window: Limits) -> Mask:
    (x0, x1), (y0, y1) = window
    x, y = points[..., 0], points[..., 1]
    return np.asarray((x >= x0) & (x <= x1) & (y >= y0) & (y <= y1))


def segments(tails: Floats, heads: Floats) -> Floats:
    return np.stack([tails, heads, np.full(np.shape(tails), np.nan)], axis=1).reshape(-1, np.shape(tails)[-1])


def clipped(points: Floats, window: Limits) -> Floats:
    """The parts of a polyline within the window. Clamping instead would bend the lines."""
    (x0, x1), (y0, y1) = window
    x, y = points[:, 0], points[:, 1]
    if not ((x < x0) | (x > x1) | (y < y0) | (y > y1)).any():
        return points
    within = inside(points, window)
    ends = np.full((len(points) - 1, 3, 2), np.nan)
    ends[:, 0], ends[:, 1] = points[:-1], points[1:]
    is_kept = within[:-1] & within[1:]
    # Few segments can cross an edge: those with both ends beyond the same one cannot.
    sides = (x < x0) + 2 * (x > x1) + 4 * (y < y0) + 8 * (y > y1) + 15 * np.isnan(x)
    crossing = (~is_kept & (sides[:-1] & sides[1:] == 0)).nonzero()[0]
    low, high = np.array(window).T
    with np.errstate(all="ignore"):
        outer, slack = ends[crossing, :2], 1e-9 * (high - low)
        ends[crossing, :2] = met = _entry(outer, outer[:, ::-1], low, high)
        is_kept[crossing] = ((met >= low - slack) & (met <= high + slack)).all(axis=(1, 2))
    # Where one segment runs straight on into the next, the pen stays down.
    is_taken = np.repeat(is_kept, 3).reshape(-1, 3)
    is_taken[(is_kept[:-1] & is_kept[1:] & within[1:-1]).nonzero()[0], 1:] = False
    return ends.reshape(-1, 2).compress(is_taken.ravel(), axis=0)


def _entry(tails: Floats, heads: Floats, low: Floats, high: Floats) -> Floats:
    """Where each segment first meets the box, if it does. Measured from the head, which is exact
    when the head is near and the tail is at 1e100."""
    edge = np.minimum(np.maximum(tails, low), high)
    shares, is_finite = np.where(edge == tails, 1.0, (edge - heads) / (tails - heads)), np.isfinite(heads + tails)
    share = np.minimum(shares[..., :1], shares[..., 1:])
    entry = np.where(share >= 1, tails, heads + share * (tails - heads))
    return np.where((share >= 0) & (share <= 1) & is_finite[..., :1] & is_finite[..., 1:], entry, np.nan)


def subdivided(points: Floats, longest: float) -> Floats:
    """The same polyline, with no piece longer than `longest`."""
    return subdivided_at(points, longest)[0]


def subdivided_at(points: Floats, longest: Floats | float) -> tuple[Floats, Floats]:
    """With the row that each old point now has."""
    if len(points) < 2:
        return points, np.zeros(len(points))
    rows = np.zeros(len(points))
    np.fmax(1, np.ceil(piece_lengths(points) / longest)).cumsum(out=rows[1:])
    wanted = np.arange(rows[-1] + 1)
    return np.column_stack([np.interp(wanted, rows, points[:, 0]), np.interp(wanted, rows, points[:, 1])]), rows


def simplified(points: Floats, tolerance: float) -> Floats:
    """Without most of the points that lie, to within the tolerance, on the way between their neighbours."""
    places = np.ascontiguousarray(points, dtype=float).view(np.complex128)[:, 0]
    for _ in range(3):
        before, after = places[1:-1:2] - places[:-2:2], places[2::2] - places[1:-1:2]
        turns, is_kept = before.conj() * after, np.ones(len(places), bool)
        is_kept[1:-1:2] = ~((abs(turns.imag) < tolerance * abs(before + after)) & (turns.real >= 0))
        places = places[is_kept]
    return places[:, None].view(np.float64)


def piece_lengths(points: Floats) -> Floats:
    """0 where the pen is lifted."""
    # As complex numbers, whose size NumPy finds five times as fast as by hypot.
    moves = np.subtract(points[1:, :2], points[:-1, :2], dtype=float, order="C").view(np.complex128)
    return np.asarray(np.fmax(abs(moves[:, 0]), 0))


def length(points: Floats) -> float:
    return float(piece_lengths(points).sum())


class Trails(NamedTuple):
    """Samples of whole paths on a plane, as a value that a cache can compare."""

    packed: tuple[bytes, ...] = ()

    @staticmethod
    def of(paths: Iterable[Floats]) -> "Trails":
        return Trails(tuple(np.ascontiguousarray(each, dtype=float).tobytes() for each in paths))

    @property
    def paths(self) -> list[Floats]:
        return [np.frombuffer(each).reshape(-1, 2) for each in self.packed]
