"""Fitting a model to a table, as a problem. Its one leaf is the vector of parameters."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.errors import InputError
from gdviz.notation import rounded
from gdviz.problems.problem import Estimator, Framing, Leaves, Plan, Problem, Rows, State
from gdviz.problems.regression import batches
from gdviz.problems.regression.account import account
from gdviz.problems.regression.batches import Batches, batch_estimator
from gdviz.problems.regression.curve import CurveLoss, read_curve
from gdviz.problems.regression.features import design_of
from gdviz.problems.regression.losses import LeastSquares, Logistic, Loss, Minimum, sample_rows
from gdviz.problems.regression.model import Model
from gdviz.problems.regression.plan import frame_around, frame_from_zero, plan_for
from gdviz.problems.settings import Values
from gdviz.problems.tables.dataset import Dataset
from gdviz.problems.tables.types import quoted

SAMPLE_ROWS = 2_000
_ROWS_PER_STEP = 200
"""Measuring J on this many rows costs less than a step."""
_SIZES = (1e-60, 1e60)


class Regression(Problem):
    name = "J"
    settings = batches.SETTINGS
    clocks: Mapping[str, str] = {"epochs": "epochs", "evaluations": "per-row gradient evaluations"}

    def __init__(self, data: Dataset, model: Model, loss: Loss, terms: Sequence[str]) -> None:
        self.data, self.model, self.loss, self.terms = data, model, loss, tuple(terms)
        self.rows = len(data.target)
        what = f"the curve {model.formula}" if model.kind == "curve" else f"{model.kind} regression"
        self.title = f"{data.name}: {data.target_name} by {what}"
        is_quick = loss.is_cheap or self.rows <= SAMPLE_ROWS
        self.stride = 1 if is_quick else int(float(f"{self.rows / _ROWS_PER_STEP:.0e}"))
        """Steps between measurements of the full loss, for a run on batches."""
        self.to_file_units: Floats = np.eye(len(terms))
        self.minimum: Minimum | None = None
        self.is_standardized = False
        self.classes = (0.0, 1.0)
        """The numbers that the table has for a logistic model's 0 and 1."""

    def inputs(self, features: Floats) -> Floats:
        """What the loss takes in place of these features, which are in the file's units."""
        return features

    def values(self, points: Floats) -> Floats:
        return self.loss.values(points)

    def gradients(self, points: Floats) -> Floats:
        return self.loss.gradients(points)

    def hessians(self, points: Floats) -> Floats:
        return self.loss.hessians(points)

    def point(self, leaves: Leaves) -> Floats:
        return np.asarray(leaves[0])

    def batches(self, settings: Values, seed: int) -> Batches:
        return Batches.of(len(self.loss.target), settings, seed)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        estimator = batch_estimator(self.loss, self.batches(settings, seed))
        return estimator._replace(describe=partial(account, self.loss, self.data))

    def record(self, states: Sequence[State], exact: bool, last: bool) -> Rows:
        steps, points = np.arange(states[0][0], states[-1][0] + 1), np.array([state[1][0] for state in states])
        visited, evaluated = states[0][4].batches.costs(steps)
        measured = None if exact or self.stride == 1 else self._measured(steps, last)
        if measured is None:
            values = self.values(points)
            gradients = np.array([state[2][0] for state in states]) if exact else self.gradients(points)
        else:
            values, gradients = np.full(len(points), np.nan), np.full(points.shape, np.nan)
            values[measured], gradients[measured] = self.values(points[measured]), self.gradients(points[measured])
        extras = {"epochs": visited / self.rows, "evaluations": evaluated}
        return Rows(points, values, gradients, norms(gradients), measured, extras)

    def _measured(self, steps: Ints, last: bool) -> Mask:
        """Steps 1, 4, 16, … come before the first stride, so that a short run has a curve too."""
        early = 4 ** np.arange(12)
        measured: Mask = (steps % self.stride == 0) | np.isin(steps, early[early < self.stride])
        measured[-1] |= last
        return measured

    def rehearsal(self) -> "Regression":
        return self if self.rows <= SAMPLE_ROWS else self._sampled

    @cached_property
    def _sampled(self) -> "Regression":
        # A shallow copy, so that least squares keeps the Gram matrix of all the rows.
        problem = copy.copy(self)
        problem.loss, problem.rows = Loss.subset(self.loss, sample_rows(self.rows, SAMPLE_ROWS)), SAMPLE_ROWS
        return problem

    def optimum(self) -> Floats | None:
        return self.minimum.point if self.minimum and self.minimum.is_unique else None

    def facts(self) -> Mapping[str, Any]:
        data = self.data
        facts = {
            "rows": self.rows,
            "rows_left_out": data.rows_left_out,
            "target": data.target_name,
            "labels": data.labels,
            "features": data.feature_names,
            "ignored": data.ignored or None,
            "model": self.model.spec(),
            "standardized": self.is_standardized,
            "terms": self.terms,
            "loss_stride": self.stride if self.stride > 1 else None,
        }
        return {name: fact for name, fact in facts.items() if fact is not None}

    def coefficients(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.to_file_units @ point

    def findings(self, last: State, extras: Mapping[str, Floats]) -> Mapping[str, Any]:
        return {"coefficients": self.coefficients(last[1][0]).tolist()}


class LinearRegression(Regression):
    """Least squares or logistic regression: a model that is linear in its parameters."""

    def __init__(self, data: Dataset, model: Model, standardize: bool) -> None:
        self.design = design = design_of(data, model.degree, standardize)
        if not standardize and not max(design.matrix.max(), -design.matrix.min()) < _SIZES[1]:
            raise InputError("The powers of the features are past the limit of 1e60. Standardize them.")
        penalty = np.array([0.0, *[model.l2] * (len(design.terms) - 1)])
        extremes = float(data.target.min()), float(data.target.max())
        if model.kind == "logistic":
            data = two_classes(data)
            loss: LeastSquares | Logistic = Logistic(design.matrix, 2 * data.target - 1, penalty)
        else:
            loss = LeastSquares(design.matrix, data.target, penalty, model.weight)
        super().__init__(data, model, loss, design.names)
        self.classes = extremes
        self.variables = tuple(f"theta{index}" for index in range(len(penalty)))
        self.to_file_units, self.is_standardized, self.minimum = design.to_file_units(), standardize, loss.minimum()
        self.small_gradient *= min(1.0, float(loss.target.std())) if model.kind == "linear" else 1.0

    def inputs(self, features: Floats) -> Floats:
        return self.design.columns(features)

    def framing(self) -> Framing:
        loss, zero = self.rehearsal().loss, np.zeros(len(self.variables))
        with np.errstate(all="ignore"):
            if self.minimum:
                return frame_from_zero(loss, self.minimum.point)
            # With no minimum, the way out is that of Newton's first step.
            return frame_from_zero(loss, -3 * np.linalg.pinv(loss.hessians(zero[None])[0]) @ loss.gradients(zero))

    def plan(self) -> Plan | None:
        if self.minimum is None:
            return None
        with np.errstate(all="ignore"):
            loss, goal = self.rehearsal().loss, self.minimum.point
            return plan_for(loss, self.rows, goal, self.to_file_units, self.framing(), self.is_standardized)

    def remark(self, outcome: str) -> str:
        if self.minimum is None:
            return "A boundary separates the classes, at least in part, so J has no minimum. Add an L2 penalty."
        if not self.minimum.is_unique:
            return (
                "Some terms are combinations of others, so many fits are equally good. Drop one, or add an L2 penalty."
            )
        if self.is_standardized or outcome not in ("diverged", "oscillating", "step-limit", "stalled"):
            return ""
        with np.errstate(all="ignore"):
            condition = np.linalg.cond(self.rehearsal().hessians(self.minimum.point[None])[0])
        ravine = f"Unscaled features make a ravine, with condition number {rounded(condition, 3)}. Standardize them."
        return ravine if condition > 100 else ""


class CurveRegression(Regression):
    """The parameters are the variables as typed, so nothing is standardized."""

    def __init__(self, data: Dataset, model: Model) -> None:
        curve = read_curve(model.formula, data.feature_names)
        self._curve_loss = CurveLoss(curve, data.features, data.target, model.l2, model.weight)
        super().__init__(data, model, self._curve_loss, curve.parameters)
        self.variables, self.smooth = curve.parameters, curve.smooth
        self.small_gradient *= min(1.0, float(data.target.std())) ** 2

    @cached_property
    def _good_fit(self) -> Floats:
        return self._curve_loss.good_fit()

    def overflows(self, points: Floats) -> Mask:
        outputs = self.loss.outputs(points, self.loss.inputs)
        return np.asarray(np.isinf(outputs).any(axis=-1) | ~np.isnan(outputs).any(axis=-1))

    def framing(self) -> Framing:
        with np.errstate(all="ignore"):
            return frame_around(self.rehearsal().loss, self._good_fit)

    def plan(self) -> Plan:
        with np.errstate(all="ignore"):
            plan = plan_for(self.rehearsal().loss, self.rows, self._good_fit, self.to_file_units, self.framing(), True)
        # A first step along the gradient can land on a plateau when the parameters' scales differ widely.
        return plan._replace(rule="newton", search="exact") if plan.rule else plan


def regression(data: Dataset, model: Model, standardize: bool) -> Regression:
    if model.l2 > _SIZES[1]:
        raise InputError("l2 is past the limit of 1e60.")
    for names, numbers in ((data.feature_names, data.features), ([data.target_name], data.target[:, None])):
        _check_sizes(names, numbers)
    with np.errstate(all="ignore"):
        return CurveRegression(data, model) if model.kind == "curve" else LinearRegression(data, model, standardize)


def _check_sizes(names: Sequence[str], numbers: Floats) -> None:
    """Their squares, and those of gradients, must neither overflow nor vanish."""
    with np.errstate(all="ignore"):
        sizes = np.sqrt(np.einsum("ij,ij->j", numbers, numbers) / len(numbers))
    for name, size in zip(names, sizes, strict=True):
        if not _SIZES[0] < size < _SIZES[1]:
            raise InputError(f"The numbers in {quoted(name)} are past the limits of 1e-60 and 1e60. Change their unit.")


def two_classes(data: Dataset) -> Dataset:
    """With a target of 0 and 1, and a label for each."""
    if data.labels:
        return data
    low, high = data.target.min(), data.target.max()
    if (other := (data.target != low) & (data.target != high)).any():
        row = other.argmax()
        raise InputError(
            f"The logistic model needs a target with two labels, but {quoted(data.target_name)} has more, such as "
            f"{rounded(low)}, {rounded(high)} and {rounded(data.target[row])} (line {data.lines[row]})."
        )
    return replace(data, target=(data.target == high).astype(float), labels=(rounded(low), rounded(high)))
