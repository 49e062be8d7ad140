"""A typed curve on a plot: an expression in the axis across, or an equation in both axes."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.figures.axes import Scale
from gdviz.figures.contours import level_lines
from gdviz.formula.compiling import Function
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse_expression
from gdviz.formula.tree import FormulaError, call, names
from gdviz.notation import listed
from gdviz.problems.problem import Limits

_SAMPLES = 801
_GRID = 181


class AxisNames(NamedTuple):
    """What each axis may be called in a formula, the usual name first."""

    across: tuple[str, ...]
    up: tuple[str, ...]


class _Curve(NamedTuple):
    function: Callable[[Floats, Floats], Floats]
    is_explicit: bool
    """The function is the height. Otherwise the curve is where it is 0."""


@lru_cache(maxsize=64)
def _read(text: str, axes: AxisNames, sliders: tuple[tuple[str, float], ...]) -> _Curve:
    known = [*axes.across, *axes.up, *dict(sliders)]
    if len(sides := text.split("=")) > 2:
        raise InputError("A curve has one = at most.")
    try:
        *left, right = (lower(parse_expression(side, known)) for side in sides)
    except FormulaError as error:
        raise InputError(error.reason) from None
    if unknown := [name for side in (*left, right) for name in names(side) if name not in known]:
        offered = listed([axes.across[0], axes.up[0], *dict(sliders)])
        raise InputError(f"A curve on this plot can use {offered}, but not {unknown[0]}.")
    is_explicit = not set(names(right)) & set(axes.up) and all(s.op == "name" and s.name in axes.up for s in left)
    if not (is_explicit or left):
        raise InputError(f"With {axes.up[0]} in it, a curve needs an =, as in {axes.across[0]}^2 + {axes.up[0]}^2 = 1.")
    tree = right if is_explicit else call("-", left[0], right)
    function = Function([axes.across, axes.up], tree, list(dict(sliders))).for_arrays(*dict(sliders).values())

    def values(across: Floats, up: Floats) -> Floats:
        found = function([across] * len(axes.across), [up] * len(axes.up))
        return np.broadcast_to(np.asarray(found, dtype=float), across.shape)

    return _Curve(values, is_explicit)


def curve_points(
    text: str, axes: AxisNames, sliders: Mapping[str, float], window: Limits, scales: tuple[Scale, Scale]
) -> Floats:
    """In the figure's coordinates, as is the window. A row of NaN lifts the pen."""
    return _traced(_read(text, axes, tuple(sliders.items())), window, scales)


@lru_cache(maxsize=64)
def _traced(curve: _Curve, window: Limits, scales: tuple[Scale, Scale]) -> Floats:
    with np.errstate(all="ignore"):
        return (_graph if curve.is_explicit else _zeros)(curve, window, scales)


def _graph(curve: _Curve, window: Limits, scales: tuple[Scale, Scale]) -> Floats:
    def heights(places: Floats) -> Floats:
        values = scales[0].inverse(places)
        return scales[1](curve.function(values, values))

    across, (bottom, top) = np.linspace(*window[0], _SAMPLES), window[1]
    up, low, high = heights(across), across[:-1], across[1:]
    below, above = up[:-1], up[1:]
    # Halving towards the larger change closes a steep stretch, but not a jump or a pole.
    for _ in range(12):
        there = heights(middle := (low + high) / 2)
        is_left = np.abs(there - below) > np.abs(above - there)
        low, below = np.where(is_left, low, middle), np.where(is_left, below, there)
        high, above = np.where(is_left, middle, high), np.where(is_left, there, above)
    is_jump = np.abs(above - below) > np.maximum(0.5 * np.abs(np.diff(up)), 0.005 * (top - bottom))
    reach = 100 * (top - bottom)
    points = np.column_stack([across, np.clip(up, bottom - reach, top + reach)])
    points[~np.isfinite(up)] = np.nan
    return np.insert(points, np.flatnonzero(is_jump) + 1, np.nan, axis=0)


def _zeros(curve: _Curve, window: Limits, scales: tuple[Scale, Scale]) -> Floats:
    def at(across: Floats, up: Floats) -> Floats:
        return curve.function(scales[0].inverse(across), scales[1].inverse(up))

    values = np.array(at(*np.meshgrid(*(np.linspace(*span, _GRID) for span in window))))
    values[~np.isfinite(values)] = np.nan
    if np.isnan(values).all():
        return np.empty((0, 2))
    points = level_lines(window, values, np.zeros(1)).copy()
    # The sign also changes across a pole. There the size grows towards the line, where at a zero it shrinks.
    (x, y), (dx, dy) = points.T, np.ptp(window, axis=1) / _GRID * 2
    around = np.abs([at(x + dx, y), at(x - dx, y), at(x, y + dy), at(x, y - dy)])
    points[np.abs(at(x, y)) > 0.9 * np.fmax.reduce(around)] = np.nan
    return points
