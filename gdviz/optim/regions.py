"""Steps that minimize a quadratic model within a region where it is trusted (Nocedal and Wright, chapter 4).

A step includes the trials that it rejects, so an iterate is repeated only at a standstill.
"""

import math
from abc import abstractmethod
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, unit_diagonal
from gdviz.optim.ideas import Quadratic, Region
from gdviz.optim.solver import Explanation, Note, Oracle, Solver, Working
from gdviz.problems.layout import Leaves
from gdviz.problems.state import State

_ACCEPTED, _POOR, _GOOD = 1e-4, 0.25, 0.75
_MOST_TRIALS = 100
_MOST_NARRATED = 4
_SINGULAR = 1e-14
_ROUNDING = 1e-10
"""Of f, which for a close fit is made of small differences of large numbers."""


class Model(NamedTuple):
    x: Leaves
    value: float
    gradient: Floats
    curvature: Floats
    scales: Floats
    """The region is ‖scales·p‖ ≤ radius."""
    memory: Any = None


class Slots(NamedTuple):
    radius: float
    model: Model


class Attempt(NamedTuple):
    radius: float
    damping: float
    move: Floats
    predicted: float
    actual: float
    is_by_slopes: bool
    """Rounding hides the change in f, so `actual` is from the slopes at both ends."""
    accepted: bool


class Subproblem:
    """In the eigenvectors of the scaled curvature, where each radius costs only a sum."""

    def __init__(self, gradient: Floats, curvature: Floats, scales: Floats) -> None:
        eigenvalues, vectors = np.linalg.eigh(curvature / scales / scales[:, None])
        self._basis = vectors / scales[:, None]
        self._slopes: list[float] = gradient.dot(self._basis).tolist()
        self._bends: list[float] = eigenvalues.tolist()
        floor = _SINGULAR * max(-self._bends[0], self._bends[-1])
        if min(map(abs, self._bends)) < floor and _is_singular(curvature):
            # Or rounding would send the step along a level valley.
            self._bends = [floor if abs(each) < floor else each for each in self._bends]

    def solve(self, radius: float) -> tuple[Floats, float, float, float]:
        """The step, its scaled length, the damping λ that gives it, and the fall that the model predicts."""
        shift = max(0.0, -self._bends[0])
        pairs = [(-slope / radius, bend + shift) for slope, bend in zip(self._slopes, self._bends, strict=True)]
        # From below, Newton's method on 1/‖p‖ rises steadily to the root (Moré and Sorensen).
        extra = max(0.0, *(abs(pull) - bend for pull, bend in pairs))
        for _ in range(50):
            parts = [pull / (bend + extra) if bend + extra else 0.0 for pull, bend in pairs]
            if not (length := math.hypot(*parts)) > 1 + 1e-13:
                break
            slope = sum(part * part / (bend + extra) for part, (_, bend) in zip(parts, pairs, strict=True) if part)
            extra += (length - 1) * length * length / slope
        if shift and length < 1 - 1e-9:
            # The hard case: there is no slope along the direction that curves down.
            parts[0], length = math.copysign(math.sqrt(1 - length * length + parts[0] * parts[0]), parts[0]), 1.0
        parts = [radius * part for part in parts]
        terms = zip(parts, self._slopes, self._bends, strict=True)
        fall = -sum(part * (slope + bend * part / 2) for part, slope, bend in terms)
        return self._basis.dot(parts), radius * length, shift + extra, fall


def _is_singular(curvature: Floats) -> bool:
    """Whatever the units of the variables."""
    sizes = np.abs(np.linalg.eigvalsh(unit_diagonal(curvature)[0]))
    return bool(sizes.min() <= _SINGULAR * sizes.max())


class RegionSolver(Solver):
    @abstractmethod
    def value(self, oracle: Oracle, x: Leaves) -> tuple[float, Any]:
        """The objective but for a constant, and whatever `model` can use again."""

    @abstractmethod
    def model(self, oracle: Oracle, x: Leaves, valued: tuple[float, Any], last: Model | None) -> Model: ...

    @abstractmethod
    def first_radius(self, model: Model) -> float: ...

    @abstractmethod
    def describe(self, model: Model, taken: Attempt) -> list[Note]:
        """The model, and the equation that gave the step."""

    def init(self, oracle: Oracle, x: Leaves) -> State:
        model = self.model(oracle, x, self.value(oracle, x), None)
        return oracle.state(x, Slots(self.first_radius(model), model))

    def step(self, oracle: Oracle, state: State) -> State:
        return self._step(oracle, state)[0]

    def _step(self, oracle: Oracle, state: State) -> tuple[State, Model, list[Attempt]]:
        layout, (radius, model) = self.problem.layout, state.slots
        if model.x is not state.x:
            # Marking goes on from a point as it was written.
            model = self.model(oracle, state.x, self.value(oracle, state.x), model)
        point, attempts, reached = layout.join(state.x), list[Attempt](), model
        subproblem = Subproblem(model.gradient, model.curvature, model.scales) if _is_finite(model) else None
        while subproblem and reached is model and radius > 0 and len(attempts) < _MOST_TRIALS:
            move, length, damping, predicted = subproblem.solve(radius)
            if not predicted > 0 or (end := point + move).tolist() == point.tolist():
                break
            valued = self.value(oracle, x := layout.split(end))
            actual, ahead = model.value - valued[0], None
            is_by_slopes = max(abs(actual), predicted) <= _ROUNDING * abs(model.value)
            if is_by_slopes or actual > _ACCEPTED * predicted:
                ahead = self.model(oracle, x, valued, model)
                if is_by_slopes:
                    actual = -float((model.gradient + ahead.gradient).dot(end - point)) / 2
                if actual > _ACCEPTED * predicted and _is_finite(ahead):
                    reached = ahead
            attempts.append(Attempt(radius, damping, move, predicted, actual, is_by_slopes, reached is ahead))
            radius = _resized(attempts[-1], length)
        after = oracle.state(reached.x, Slots(radius, reached), gradient=False)
        own = reached.gradient - self.method.decay * layout.join(reached.x) if self.method.decay else reached.gradient
        return after._replace(gradient=layout.split(self.method.sign * own)), model, attempts

    def explain(self, before: State) -> Explanation:
        join = self.problem.layout.join
        with np.errstate(all="ignore"):
            after, model, attempts = self._step(Oracle(self, before), before)
            point, end, notes = join(before.x), join(after.x), list[Note]()
            taken = attempts[-1] if attempts and attempts[-1].accepted else None
            rejected = attempts[:-1] if taken else attempts
            if len(rejected) > _MOST_NARRATED:
                notes.append((f"{len(rejected) - _MOST_NARRATED} earlier trials were rejected.", None))
            for each in rejected[-_MOST_NARRATED:]:
                ratio = each.actual / each.predicted
                why = "as the gradient is undefined there, with" if ratio > _ACCEPTED else "for its"
                notes += [("Tried the radius Δ", each.radius), (f"Rejected {why} ρ = actual/predicted", ratio)]
            notes += self._taken(model, taken, after.slots.radius) if taken else [(_STANDSTILL, None)]
        regions = tuple(Region(each.radius, model.scales, each.move, each.accepted) for each in attempts)
        idea = Quadratic(model.gradient, lambda: model.curvature, regions[-_MOST_NARRATED - 1 :])
        workings = _workings(point, end, taken) if taken else []
        return Explanation(self, before, point, end - point, notes, workings=workings, idea=idea)

    def _taken(self, model: Model, taken: Attempt, radius: float) -> list[Note]:
        place = "on the region's edge" if taken.damping else "inside the region, at the model's own minimum"
        fall = "by the slopes at both ends, as rounding hides it" if taken.is_by_slopes else "the fall that came"
        if taken.actual < _POOR * taken.predicted:
            change = "ρ < ¼, so the region shrinks to half of this step: next Δ"
        else:
            change = "ρ > ¾, so it grows to twice this step: next Δ" if radius > taken.radius else "It stays: next Δ"
        return [
            ("The region's radius is Δ", taken.radius),
            *self.describe(model, taken),
            (f"The step ends {place}.", None),
            ("predicted, the model's fall", taken.predicted),
            (f"actual, {fall}", taken.actual),
            (change, radius),
        ]


_STANDSTILL = "No step within reach is better, so the point stays."


def _is_finite(model: Model) -> bool:
    return math.isfinite(sum(model.gradient.tolist()) + model.curvature.sum())


def _resized(attempt: Attempt, length: float) -> float:
    if not attempt.accepted:
        return length / 4
    if attempt.actual < _POOR * attempt.predicted:
        return length / 2
    return max(attempt.radius, 2 * length) if attempt.actual > _GOOD * attempt.predicted else attempt.radius


def _workings(point: Floats, end: Floats, taken: Attempt) -> list[Working]:
    ratio = taken.actual / taken.predicted
    return [
        Working.of("rho", "actual/predicted", ratio, actual=taken.actual, predicted=taken.predicted),
        Working.of("x", "x + p", end, x=point, p=taken.move),
    ]
