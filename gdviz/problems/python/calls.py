"""Calls into the user's function: one point at a time, or many where that is sure to give the same."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError, UserCodeError
from gdviz.notation import counted, rounded_point
from gdviz.problems.python.lanes import in_lanes

Tolerated = tuple[type[Exception], ...]
"""Exceptions that only mean that the function has no value there."""

_FARTHEST = 1e100
_SAMPLES = 6
_WORTH_CHECKING = 400
_LEAST_AT_ONCE = 24
_MOST_AT_ONCE = 16_384
_MOST_NUMBERS = 1_000_000


def _is_undefined(error: Exception) -> bool:
    """`math` raises where NumPy gives NaN. Its words changed in Python 3.14."""
    words = ("math domain error", "expected a positive input", "expected a nonnegative input", "expected a number in")
    return type(error) is ValueError and str(error).startswith(words)


def _hint(error: Exception) -> str:
    """For a function that expects other arguments than it is handed."""
    if isinstance(error, TypeError) and "required positional argument" in str(error):
        return ". It is handed one vector: for f(x, y), pass lambda v: f(*v)."
    if isinstance(error, TypeError) and "Tensor" in str(error) and "numpy" in str(error):
        return ". For a function written in torch, give a tensor as the start."
    return ""


class Calls:
    """A function from a vector to `width` numbers. Callers silence NumPy's warnings."""

    def __init__(self, function: Callable[[Any], Any], name: str, shape: tuple[int, ...], width: int) -> None:
        self.function, self.name, self.shape, self.width = function, name, shape, width
        self.is_batched = False
        self.fault: UserCodeError | None = None
        """The first exception that was tolerated."""
        self.precision = float(np.finfo(float).eps)
        self._known: Floats | None = None

    def _call(self, point: Floats) -> Any:
        # A copy, since it may change its argument.
        return self.function(point.reshape(self.shape).copy()[()])

    def _call_many(self, points: Floats) -> Floats:
        return in_lanes(self.function, points, self.shape)

    def _error(self, error: Exception, point: Floats, hint: str = "") -> UserCodeError:
        return UserCodeError(self.name, error, f" at {rounded_point(point)}{hint}")

    def _numbers(self, result: Any) -> Floats:
        if self.width == 1 and isinstance(result, float):
            return np.array([result])
        with suppress(TypeError, ValueError, RuntimeError):
            if (array := np.asarray(result)).dtype.kind in "fiucO" and array.size == self.width and result is not None:
                if array.dtype == np.float32:
                    self.precision = float(np.finfo(np.float32).eps)
                # Python's power of a negative number is complex, where NumPy's is NaN.
                array = np.where(array.imag == 0, array.real, np.nan) if array.dtype.kind == "c" else array
                return array.astype(float).ravel()
        given = counted(result.size, "number") if isinstance(result, np.ndarray) else f"a {type(result).__name__}"
        hint = " Pass its gradient apart, as gradient=." if isinstance(result, tuple) and self.width == 1 else ""
        raise InputError(f"{self.name} must return {counted(self.width, 'number')}, but it returned {given}.{hint}")

    def first(self, point: Floats) -> Floats:
        """At a point where any exception is a fault."""
        try:
            result = self._call(point)
        except Exception as error:
            raise self._error(error, point, _hint(error)) from error
        self._known = point
        return self._numbers(result)

    def one(self, point: Floats, tolerated: Tolerated = ()) -> Floats:
        if not math.hypot(*point.tolist()) < _FARTHEST:
            return np.full(self.width, np.nan)
        try:
            result = self._call(point)
        except OverflowError:
            return np.full(self.width, np.inf)
        except Exception as error:
            if isinstance(error, FloatingPointError) and np.geterr()["under"] == "raise":
                # The caller has asked NumPy to tell of underflow.
                raise
            if _is_undefined(error):
                return np.full(self.width, np.nan)
            if not isinstance(error, tolerated):
                raise self._error(error, point) from error
            if self._known is not None:
                # If it now fails where it worked before, the point is not the cause.
                self.first(self._known)
            self.fault = self.fault or self._error(error, point)
            return np.full(self.width, np.nan)
        return self._numbers(result)

    def many(self, points: Floats, tolerated: Tolerated = ()) -> Floats:
        """Shape (..., n) to (..., width)."""
        rows, shape = points.reshape(-1, points.shape[-1]), (*points.shape[:-1], self.width)
        if self.is_batched and len(rows) >= _LEAST_AT_ONCE:
            with suppress(Exception):
                pieces = np.array_split(rows, 1 + max(len(rows) // _MOST_AT_ONCE, rows.size // _MOST_NUMBERS))
                results = np.concatenate([self._call_many(piece) for piece in pieces if len(piece)])
                # A last guard, at the outermost points, against a function that acts otherwise for a batch.
                outermost = [*rows[:, :2].argmin(axis=0), *rows[:, :2].argmax(axis=0)]
                if len(rows) < _WORTH_CHECKING or self._are_right(rows[outermost], results[outermost]):
                    return results.reshape(shape)
        return np.array([self.one(row, tolerated) for row in rows]).reshape(shape)

    def try_batches(self, near: Floats) -> None:
        """A function that is random, or asks for its argument's type, gives other numbers and is not batched."""
        points = near * (1 + 1e-3 * np.random.default_rng(0).normal(size=(_SAMPLES, len(near))))
        points += 1e-3 * np.random.default_rng(1).random(points.shape) * (near == 0)
        with suppress(Exception):
            self.is_batched = self._are_right(points, self._call_many(points))

    def _are_right(self, points: Floats, together: Floats) -> bool:
        apart = np.array([self.one(point) for point in points])
        slack = 1e3 * self.precision * np.abs(apart[np.isfinite(apart)]).max(initial=0)
        return together.shape == apart.shape and np.allclose(together, apart, 0, slack, equal_nan=True)
