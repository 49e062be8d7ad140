"""Anything that can be minimised, and the capabilities that a view or a solver may ask of it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.settings import Setting, Values
from gdviz.problems.state import Measurements, State, States

Limits = tuple[tuple[float, float], ...]

NUMPY_CALL = 20_000
"""What a value costs at the least, in arithmetic operations, if it takes a few calls into NumPy."""
_GRID_COST = 5e10
VALIDATION = "validation_loss"
"""The name of the recorded series, where a problem holds data out."""
ESTIMATED = "estimated "
"""Before a column's name, for one that fills its gaps from a sample."""


class Demand(NamedTuple):
    """What each step asks for, besides its estimate."""

    probes: int = 0
    """The same estimate, at other points."""
    values: int = 0


class Estimator(NamedTuple):
    estimate: Callable[[int, Leaves, Any], tuple[Leaves, Any]]
    """(step, x, memory) to (gradient, memory). Memory starts as None. Randomness derives from the
    seed and the step alone."""
    exact: bool
    """The estimate is the true gradient."""
    describe: Callable[[State, int], Sequence[str]] = lambda state, digits: ()
    """Lines for the step inspector, on where the state's estimate came from, to so many digits."""
    costs: Callable[[States, Demand], Mapping[str, Floats]] = lambda states, demand: {}
    """Series to record of what the estimates took."""


class Framing(NamedTuple):
    start: tuple[float, ...]
    limits: Limits


class Defaults(NamedTuple):
    """What to use where the user has not chosen, as far as the problem knows better than a search."""

    framing: Framing | None = None
    steps: int | None = None
    tol: float | None = None
    optimizer: str = ""
    """For the first run, where plain descent would take too long."""
    rates: Mapping[str, float] = {}
    """By optimizer, where trial runs to find a rate would cost too much."""
    settings: Mapping[str, float | str] = {}
    """For the runs that the user did not choose."""
    rate_factor: Callable[[Values], float] = lambda settings: 1.0
    """What multiplies one of `rates`, given a run's settings."""
    start: tuple[float, ...] = ()
    """Where to look for a range, if nothing else tells."""


class Report(NamedTuple):
    facts: Mapping[str, Any] = {}
    """Entries for the top of a report."""
    terms: Sequence[str] = ()
    """What each of a run's reported coefficients multiplies."""
    series: Mapping[str, str] = {}
    """Labels of the recorded extras that can be plotted in place of the loss."""
    x_axes: Mapping[str, str] = {}
    """Labels of those that can stand in place of the step number."""
    remark: Callable[[str], str] = lambda outcome: ""
    """Advice that only this kind of problem can give, on a run that ended so."""
    validation: str = ""
    """Which of the series is the loss on held-out data."""


class Monitor:
    """Measures a run. Its work is not the solver's, and is not counted."""

    tolerance = math.inf
    """A step at which the gradient is longer cannot end the run, and need not be measured."""

    def __init__(self, problem: "Problem", estimator: Estimator) -> None:
        self.problem, self.estimator = problem, estimator

    def measure(self, states: States, is_last: bool) -> Measurements:
        """With `is_last`, the final row must be measured."""
        problem, points = self.problem, self.stacked(states, "x")
        is_known = self.estimator.exact and states[0].gradient and states[-1].gradient
        gradients = self.stacked(states, "gradient") if is_known else problem.gradients(points)
        kept = slice(None if isinstance(problem, HasVariables) else 0)
        return Measurements(points[:, kept], problem.values(points), gradients[:, kept], norms(gradients))

    def stacked(self, states: States, field: str) -> Floats:
        layout, rows = self.problem.layout, states.column(field)
        if layout.is_scalar:
            return np.fromiter(chain.from_iterable(rows), float, len(rows) * layout.size).reshape(len(rows), -1)
        return np.array([row[0] if len(row) == 1 else layout.join(row) for row in rows]).reshape(len(rows), -1)

    def findings(self, last: State, measured: Measurements) -> Mapping[str, Any]:
        """Entries for a finished run's part of a report: numbers, or lists or mappings of them."""
        return {}


class Problem(ABC):
    """Safe to use from several threads. Methods may give inf or NaN; callers silence NumPy's warnings."""

    name: str = "f"
    """The symbol of the objective."""
    title: str
    layout: Layout
    cost: float = NUMPY_CALL
    """Of one value, in arithmetic operations."""
    precision = 0.0
    """The relative rounding of a value, where it shows in the gradient: under differences, or in single precision."""
    settings: tuple[Setting, ...] = ()
    """What a run may say about its estimator."""
    defaults = Defaults()
    report = Report()
    takes_batches = False
    """It is no formula, but `gradients` of many points cost little more than one, and are what a step follows."""
    patience = 0
    """If positive, a run ends at its lowest validation loss, once this many steps have brought none lower."""

    @abstractmethod
    def start(self, given: Sequence[float], seed: int) -> Leaves: ...

    @abstractmethod
    def value(self, leaves: Leaves) -> float: ...

    @abstractmethod
    def gradient(self, leaves: Leaves) -> Leaves: ...

    def values(self, points: Floats) -> Floats:
        """Shape (..., n) to (...)."""
        return np.apply_along_axis(lambda point: self.value(self.layout.split(point)), -1, points)

    def gradients(self, points: Floats) -> Floats:
        """Shape (..., n) to (..., n)."""
        return np.apply_along_axis(lambda point: self.layout.join(self.gradient(self.layout.split(point))), -1, points)

    def hessian_products(self, point: Floats) -> Callable[[Floats], Floats]:
        """For unit vectors. By differences of gradients, over a gap so short that it seldom crosses a ReLU's kink."""
        gap, here = 1e-8 * (float(norms(point)) or 1.0), self.gradients(point)
        return lambda vector: (self.gradients(point + gap * vector) - here) / gap

    def named(self, point: Floats) -> Mapping[str, Floats]:
        """The parameters, or anything laid out like them, in the pieces that a user knows."""
        return {f"W{number}": np.asarray(leaf) for number, leaf in enumerate(self.layout.split(point), 1)}

    @property
    def filters(self) -> Ints:
        """For each parameter, the unit that it feeds. Unless a problem knows better, that is a matrix's row."""
        rows = [
            (shape[0], math.prod(shape[1:])) if shape[1:] else (1, math.prod(shape)) for shape in self.layout.shapes
        ]
        widths = [width for count, width in rows for _ in range(count)]
        return np.repeat(np.arange(len(widths)), widths)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        return Estimator(lambda step, x, memory: (self.gradient(x), None), exact=True)

    def exact_estimator(self) -> Estimator:
        """For a solver that compares values, which only the true gradient agrees with."""
        return self.estimator({each.name: each.default for each in self.settings}, 0)

    def monitor(self, estimator: Estimator) -> Monitor:
        return Monitor(self, estimator)

    def on_plane(self, plane: Plane) -> Slice:
        return Slice(lambda places: self.values(plane.lift(places)), max(33, int(math.sqrt(_GRID_COST / self.cost))))

    def for_trials(self) -> "Problem":
        """For runs at settings that gdviz tries, where an exception in the user's code only rules a setting out."""
        return self

    def why_undefined(self) -> str:
        """A note for a landscape with holes."""
        return ""

    def facts(self) -> Mapping[str, Any]:
        return self.report.facts


def is_cheap(problem: Problem) -> bool:
    """A few hundred values or steps take less than a frame."""
    return problem.cost < NUMPY_CALL


class HasHessian(Problem):
    """It has so few parameters that a matrix of them is affordable."""

    smooth: bool = True
    is_singular = False
    """No Hessian of it has an inverse, though rounding may hide that."""

    def hessians(self, points: Floats) -> Floats:
        """Shape (m, n) to (m, n, n). By central differences, unless the problem knows better."""
        gaps = 6e-6 * np.where(points != 0, np.abs(points), 1.0)[..., None]
        nudges = gaps * np.eye(points.shape[1])
        rows = (self.gradients(points[:, None] + nudges) - self.gradients(points[:, None] - nudges)) / (2 * gaps)
        return np.asarray(rows + rows.transpose(0, 2, 1)) / 2


class HasVariables(HasHessian):
    """Its parameters have names. A user places the start, and every iterate is recorded."""

    variables: tuple[str, ...]
    optimum: Floats | None = None
    """The exact minimiser, where it is known."""
    has_only_minima = False
    """It is convex and has a minimum, so any point of zero slope is one, whatever the Hessian says there."""

    @cached_property
    def layout(self) -> Layout:  # type: ignore[override]
        return Layout(((len(self.variables),),))

    @abstractmethod
    def values(self, points: Floats) -> Floats: ...

    @abstractmethod
    def gradients(self, points: Floats) -> Floats: ...

    def start(self, given: Sequence[float], seed: int) -> Leaves:
        return self.layout.split(self.placed(np.array(given, dtype=float)))

    def named(self, point: Floats) -> Mapping[str, Floats]:
        return dict(zip(self.variables, point, strict=True))

    def placed(self, points: Floats) -> Floats:
        """Where runs begin that are given these starts."""
        return points

    def value(self, leaves: Leaves) -> float:
        return float(self.values(self.layout.join(leaves)))

    def gradient(self, leaves: Leaves) -> Leaves:
        return self.layout.split(self.gradients(self.layout.join(leaves)))

    def overflows(self, points: Floats) -> Mask:
        """At points with no finite value: whether that is from overflow, rather than from leaving the domain."""
        return np.ones(len(points), dtype=bool)

    def subsampled(self) -> "HasVariables":
        """A like problem that is cheap enough for a few thousand trial steps."""
        return self
