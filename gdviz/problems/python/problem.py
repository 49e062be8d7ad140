"""A Python function of one vector as a problem."""

import copy
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np

from gdviz.arrays import Floats, as_floats, is_tensor, norms
from gdviz.errors import InputError, UserCodeError
from gdviz.notation import rounded_point
from gdviz.problems.layout import Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import NUMPY_CALL, Defaults, Estimator, HasVariables, Monitor, Report
from gdviz.problems.python.calls import Calls, Tolerated
from gdviz.problems.python.differences import Differences, second_differences
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, States

Function = Callable[[Any], Any]

MAX_VARIABLES = 200
_MOST_GUESSED = 12
_OPERATIONS_A_SECOND = 2e10
_OUTSIDE_THE_DOMAIN = (ArithmeticError, ValueError, AssertionError)


class FunctionProblem(HasVariables):
    """An exception on a run's own way ends the run. Where gdviz merely looks around, it means that f has no value."""

    _on_the_way: Tolerated = ()
    _for_trials: Self | None = None

    def __init__(self, function: Function, like: Any, gradient: Function | None, is_start: bool) -> None:
        """`like` is an argument that the function takes. With `is_start`, it is where the user's interest lies."""
        near, name = as_floats(like).ravel(), _name_of(function)
        if not 1 <= len(near) <= MAX_VARIABLES:
            raise InputError(
                f"A function has from 1 variable to the limit of {MAX_VARIABLES}, not {len(near):,}. "
                "For a network, use gdviz.Recorder."
            )
        if not np.isfinite(near).all():
            raise InputError("The start must be finite.")
        self.variables = tuple(f"x{index + 1}" for index in range(len(near))) if len(near) > 1 else ("x",)
        self.title = f"{name}({', '.join(self.variables) if len(near) <= 4 else 'x'})"
        self.defaults = Defaults(start=tuple(near.tolist()) if is_start else ())
        self._f, self._given = _calls(function, name, like, gradient)
        with np.errstate(all="ignore"):
            self._f.first(near)
            self._f.try_batches(near)
            self.cost = self._measured_cost(near)
            self._near, self._noise = near, float(np.ptp([self.values(near) for _ in range(3)]))
            self._differences = Differences(self.values, near, self._f.precision, np.nan_to_num(self._noise))
            self._exact = self._given if self._given and self._agrees(self._given, near) else None
            if not (gradient or self._exact) and self._given and not self._given.one(near).any():
                # The function leaves torch on the way, as `item` does.
                self._given = None
        if not self._exact or self._f.precision > np.finfo(float).eps:
            self.precision = self._f.precision
        self.takes_batches = self._f.is_batched and (not self._given or bool(self._exact and self._exact.is_batched))
        how = "given" if gradient else "by autograd" if self._given else "by central differences"
        if self._given and not self._exact:
            how = f"{how}, for the steps; by central differences, for the verdict"
        self._mismatch = self._describe_mismatch(near) if self._given and not self._exact else ""
        self.report = Report({"gradient": how}, remark=lambda outcome: self._mismatch)

    def _measured_cost(self, near: Floats) -> float:
        """Of the quickest of a few tries, and in powers of four, so that it seldom depends on the moment."""
        points, seconds = np.tile(near, (256 if self._f.is_batched else 1, 1)), math.inf
        for _ in range(3):
            began = time.perf_counter()
            self.values(points)
            seconds = min(seconds, (time.perf_counter() - began) / len(points))
        return float(NUMPY_CALL * 4 ** max(0, int(math.log(1 + seconds * _OPERATIONS_A_SECOND / NUMPY_CALL, 4))))

    def _agrees(self, given: Calls, near: Floats) -> bool:
        """At the start, or else beside it, since the start may lie on a kink or where the slope is zero."""
        given.first(near)
        given.try_batches(near)
        beside = near + 1e-3 * np.where(near != 0, near, 1) * np.random.default_rng(0).uniform(0.5, 1, len(near))
        for point in (near, beside):
            ours, gaps = self._differences.at(point[None], self.values)
            theirs = given.one(point, (Exception,))
            noise = 100 * self._f.precision * np.abs(self.values(point)) / gaps
            if not (np.abs(ours - theirs) > 1e-2 * np.abs(theirs) + 1e-4 * norms(ours) + noise).any():
                return True
        # The differences of a random function say nothing.
        return self._noise > 0

    @cached_property
    def smooth(self) -> bool:  # type: ignore[override]
        """Unless the slope jumps at the lowest point along the gradient, as it does on a kink."""
        with np.errstate(all="ignore"):
            heading = (gradient := self.gradients(self._near)) / norms(gradient)
            lengths = (norms(self._near) or 1.0) * 4.0 ** np.arange(-12, 8)

            def slope(length: float) -> float:
                return float(self.gradients(self._near - length * heading) @ heading)

            if (far := next((each for each in lengths if slope(each) < 0), None)) is None:
                return True
            low, high = 0.0, far
            for _ in range(12):
                low, high = ((low + high) / 2, high) if slope((low + high) / 2) > 0 else (low, (low + high) / 2)
            gap = 2 * (high - low)
            return not slope(low - gap) - slope(high + gap) > 0.2 * (slope(0) - slope(far))

    def _describe_mismatch(self, near: Floats) -> str:
        assert self._given
        with np.errstate(all="ignore"):
            theirs, ours = rounded_point(self._given.one(near), 4), rounded_point(self.gradients(near), 4)
        return f"The steps did not follow f's gradient: at {rounded_point(near)} they got {theirs}, not {ours}."

    def _values(self, points: Floats, tolerated: Tolerated) -> Floats:
        return np.asarray(self._f.many(points, tolerated)[..., 0])

    def values(self, points: Floats) -> Floats:
        return self._values(points, (Exception,))

    def gradients(self, points: Floats) -> Floats:
        if self._exact:
            return self._exact.many(points, (Exception,))
        return np.reshape(self._differences.at(points.reshape(-1, points.shape[-1]), self.values)[0], points.shape)

    def hessians(self, points: Floats) -> Floats:
        gaps = self._differences.at(points, self.values)[1]
        if not self._exact:
            return second_differences(points, gaps, self.values)
        gaps = gaps[..., None]
        ahead, behind = self.gradients(points[:, None] + np.multiply.outer([1, -1], gaps * np.eye(points.shape[1])))
        rows = (ahead - behind) / (2 * gaps)
        return np.asarray((rows + rows.transpose(0, 2, 1)) / 2)

    def value(self, leaves: Leaves) -> float:
        return float(self._f.one(leaves[0], self._on_the_way)[0])

    def gradient(self, leaves: Leaves) -> Leaves:
        if self._exact:
            return (self._exact.one(leaves[0], self._on_the_way),)
        if not np.isfinite(gradient := self.gradients(leaves[0])).all():
            self.value(leaves)
        return (gradient,)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        if not (given := self._given) or self._exact:
            return self.exact_estimator()._replace(exact=not self._noise > 0)
        return Estimator(lambda step, x, memory: ((given.one(x[0], self._on_the_way),), None), exact=False)

    def exact_estimator(self) -> Estimator:
        return super().estimator({}, 0)

    def monitor(self, estimator: Estimator) -> Monitor:
        return _PointByPoint(self, estimator)

    def overflows(self, points: Floats) -> Any:
        return np.isinf(self.values(points)) | (norms(points) > 1e30)

    def on_plane(self, plane: Plane) -> Slice:
        """An exception that is no complaint about the point is a fault in the code, and is shown."""
        finest = super().on_plane(plane).finest
        return Slice(lambda places: self._values(plane.lift(places), self._on_the_way or _OUTSIDE_THE_DOMAIN), finest)

    def subsampled(self) -> Self:
        return self.for_trials()

    def for_trials(self) -> Self:
        if self._for_trials is None:
            twin = copy.copy(self)
            twin._on_the_way = (Exception,)
            self._for_trials = twin._for_trials = twin
        return self._for_trials

    def why_undefined(self) -> str:
        return f"Blank where {self._f.fault.summary}" if self._f.fault else ""


class _PointByPoint(Monitor):
    """A run's values are the very ones that the user's own call gives."""

    problem: FunctionProblem

    def measure(self, states: States, is_last: bool) -> Measurements:
        problem, points = self.problem, self.stacked(states, "x")
        is_known = self.estimator.exact and states[0].gradient and states[-1].gradient
        gradients = self.stacked(states, "gradient") if is_known else problem.gradients(points)
        values = np.array([problem.value((point,)) for point in points])
        return Measurements(points, values, gradients, norms(gradients))


def _name_of(function: Function) -> str:
    name = getattr(function, "__name__", "") or getattr(getattr(function, "func", None), "__name__", "")
    return name if name.isidentifier() else "f"


def _calls(function: Function, name: str, like: Any, gradient: Function | None) -> tuple[Calls, Calls | None]:
    size = math.prod(shape := tuple(np.shape(like)))
    if not is_tensor(like):
        return Calls(function, name, shape, 1), Calls(gradient, "The gradient", shape, size) if gradient else None
    from gdviz.problems.python.tensors import Autograd, TensorValues

    given = TensorValues(gradient, "The gradient", like, size) if gradient else Autograd(function, name, like, size)
    return TensorValues(function, name, like), given


def guess_argument(function: Function) -> Floats:
    """A vector that the function takes: of two numbers if it uses both, and else the shortest that works."""

    def value(*numbers: float) -> float:
        with np.errstate(all="ignore"):
            return float(Calls(function, _name_of(function), (len(numbers),), 1).first(np.array(numbers))[0])

    for size in (*range(2, _MOST_GUESSED + 1), 1):
        with suppress(InputError):
            found = value(*(numbers := np.linspace(0.3, 0.7, size)))
            with suppress(InputError):
                if size == 2 and found == value(0.3, 1.9) == value(0.3):
                    return numbers[:1]
            return numbers
    try:
        value(0.3, 0.7)
    except InputError as error:
        advice = "Give a start, so that gdviz knows what the function takes: a tensor, if it is written in torch."
        raise InputError(f"{advice} {error}") from error.__cause__ if isinstance(error, UserCodeError) else None
    return np.array([0.3, 0.7])
