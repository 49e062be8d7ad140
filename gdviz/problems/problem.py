"""What the driver, the analyses and the figures need from anything that can be minimised."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.problems.settings import Setting, Values

Leaves = tuple[Any, ...]
"""The parameters, split up so that rules act on each piece elementwise: floats or arrays."""

State = tuple[int, Leaves, Leaves, tuple[Any, ...], Any]
"""All that a run needs to go on: step, x, the gradient estimate at x, the rule's slots and the
estimator's memory. Never changed in place, so that any state is a checkpoint."""

Limits = tuple[tuple[float, float], ...]


class Estimator(NamedTuple):
    estimate: Callable[[int, Leaves, Any], tuple[Leaves, Any]]
    """(step, x, memory) to (gradient, memory). Memory starts as None. Randomness derives from the
    seed and the step alone."""
    exact: bool
    """The estimate is the true gradient."""
    describe: Callable[[State, int], Sequence[str]] = lambda state, digits: ()
    """Lines for the step inspector, on where the state's estimate came from, to so many digits."""


@dataclass(frozen=True)
class Rows:
    """What is recorded of consecutive steps, a row each."""

    points: Floats
    values: Floats
    gradients: Floats
    """True gradients, whatever the estimator."""
    slopes: Floats
    """Their norms."""
    measured: Mask | None = None
    """Where values and gradients are worked out only at a stride, which rows have them."""
    extras: Mapping[str, Floats] = field(default_factory=dict)
    """More series, a number a step."""


class Framing(NamedTuple):
    start: tuple[float, ...]
    limits: Limits


class Plan(NamedTuple):
    steps: int
    tol: float
    rule: str = ""
    """For the first run, where plain descent would take too long."""
    search: str = ""
    """The line search that goes with `rule`."""


class Problem(ABC):
    """Safe to use from several threads. Methods may give inf or NaN; callers silence NumPy's warnings."""

    name: str = "f"
    """The symbol of the objective."""
    title: str
    variables: tuple[str, ...]
    """Empty where there are too many parameters to record, as in a network."""
    settings: tuple[Setting, ...] = ()
    """What a run may say about its gradient estimator."""
    series: Mapping[str, str] = {}
    """Labels of the recorded extras that can be plotted in place of the loss."""
    clocks: Mapping[str, str] = {}
    """Labels of the recorded extras that can stand in place of the step number."""
    usual_rates: Mapping[str, float] = {}
    """By rule, where rehearsing to find a rate would cost too much."""
    terms: Sequence[str] = ()
    """What each of a run's reported coefficients multiplies."""
    scalar_leaves: bool = False
    smooth: bool = True
    small_gradient: float = 1e-6
    """A slope at which the ground counts as level."""

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """Shape (..., n) to (...)."""

    @abstractmethod
    def gradients(self, points: Floats) -> Floats:
        """Shape (..., n) to (..., n)."""

    @abstractmethod
    def hessians(self, points: Floats) -> Floats:
        """Shape (m, n) to (m, n, n)."""

    @abstractmethod
    def estimator(self, settings: Values, seed: int) -> Estimator: ...

    @abstractmethod
    def record(self, states: Sequence[State], exact: bool, last: bool) -> Rows:
        """With `exact`, the states hold true gradients. With `last`, the final row must be measured."""

    def leaves(self, point: Floats) -> Leaves:
        return (point,)

    def point(self, leaves: Leaves) -> Floats:
        return np.concatenate([np.ravel(leaf) for leaf in leaves])

    def first_leaves(self, start: Sequence[float], seed: int) -> Leaves:
        return self.leaves(np.array(start, dtype=float))

    def value(self, leaves: Leaves) -> float:
        return float(self.values(self.point(leaves)))

    def gradient(self, leaves: Leaves) -> Leaves:
        return self.leaves(self.gradients(self.point(leaves)))

    def overflows(self, points: Floats) -> Mask:
        """At points with no finite value: whether that is from overflow, rather than from leaving the domain."""
        return np.ones(len(points), dtype=bool)

    def framing(self) -> Framing | None:
        """A start and view limits, where the problem knows better than a search."""
        return None

    def plan(self) -> Plan | None:
        """When to stop, where the problem's scale and conditioning say better than the defaults."""
        return None

    def remark(self, outcome: str) -> str:
        """Advice that only this kind of problem can give, on a run that ended so."""
        return ""

    def optimum(self) -> Floats | None:
        """The exact minimiser, where it is known."""
        return None

    def rehearsal(self) -> "Problem":
        """A like problem that is cheap enough for a few thousand trial steps."""
        return self

    def facts(self) -> Mapping[str, Any]:
        """Entries for the top of a JSON report."""
        return {}

    def findings(self, last: State, extras: Mapping[str, Floats]) -> Mapping[str, Any]:
        """Entries for a finished run's part of a report: numbers, or lists or mappings of them."""
        return {}
