"""Fitting a model to a table, as a problem. Its one leaf is the vector of parameters."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.errors import InputError
from gdviz.notation import listed, rounded
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import Defaults, Estimator, Report
from gdviz.problems.regression.curve import CurveLoss, read_curve
from gdviz.problems.regression.defaults import defaults_for, frame_around, frame_from_zero
from gdviz.problems.regression.description import describe_batch
from gdviz.problems.regression.features import design_of
from gdviz.problems.regression.losses import LeastSquares, LinearLoss, Logistic, SquaredErrors
from gdviz.problems.regression.model import Model
from gdviz.problems.regression.softmax import Softmax
from gdviz.problems.residuals import HasResiduals, Residuals
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, State
from gdviz.problems.sums.loss import LossWithHessian
from gdviz.problems.sums.predicting import PredictionMonitor, Predicts
from gdviz.problems.tables.dataset import Dataset, with_classes
from gdviz.problems.tables.holdout import Split, split_rows
from gdviz.problems.tables.types import quoted

_MANY_ROWS = 300
_INTERPOLATION_ERROR = 1e-5
_SIZES = (1e-60, 1e60)
_CURVE_STEPS = 2_000
"""From a poor start, a fit may follow a narrow valley for many hundreds."""
_MOST_BY_CLASS = 1_000


class _Monitor(PredictionMonitor):
    problem: "Regression"

    def findings(self, last: State, measured: Measurements) -> Mapping[str, Any]:
        return {"coefficients": self.problem.coefficients(last.x[0]).tolist(), **super().findings(last, measured)}


class Regression(Predicts, HasResiduals):
    is_standardized = False
    loss: LossWithHessian

    def __init__(self, split: Split, model: Model, loss: LossWithHessian, terms: Sequence[str]) -> None:
        super().__init__(split, loss)
        data, self.model, self.terms, self.is_classifier = self.data, model, tuple(terms), model.is_classifier
        what = f"the curve {model.formula}" if model.kind == "curve" else f"{model.kind} regression"
        self.title = f"{data.name}: {data.target_name} by {what}"
        self.to_file_units: Floats = np.eye(len(terms))

    def hessians(self, points: Floats) -> Floats:
        return self.loss.hessians(points)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        return super().estimator(settings, seed)._replace(describe=partial(describe_batch, self.loss, self.data))

    def residuals(self, sign: int) -> Residuals:
        if not isinstance(self.loss, SquaredErrors):
            raise InputError(f"the {self.model.kind} loss is not one")
        if sign < 0:
            raise InputError("it can only lower a table's squared errors, not raise them")
        return self.loss.residuals()

    def monitor(self, estimator: Estimator) -> _Monitor:
        return _Monitor(self, estimator)

    @property
    def report(self) -> Report:  # type: ignore[override]
        report = super().report
        facts = {"model": self.model.spec(), "standardized": self.is_standardized, "terms": self.terms}
        return report._replace(facts={**report.facts, **facts}, terms=self.terms, remark=self._remark)

    def _remark(self, outcome: str) -> str:
        return ""

    def coefficients(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.to_file_units @ point


class LinearRegression(Regression):
    """Least squares, logistic or softmax regression: a model that is linear in its parameters."""

    def __init__(self, split: Split, model: Model, standardize: bool) -> None:
        data = split.train
        self.design = design = design_of(data, model.degree, standardize)
        if not standardize and not max(design.matrix.max(), -design.matrix.min()) < _SIZES[1]:
            raise InputError("The powers of the features are past the limit of 1e60. Standardize them.")
        terms, copies = design.names, 1
        if model.kind == "softmax":
            terms, copies = _terms_by_class(data.labels or (), terms), len(data.labels or ())
        self.is_weight: Floats = np.tile([0.0, *[1.0] * (len(design.terms) - 1)], copies)
        """0 for an intercept, and else 1."""
        loss = _linear_loss(model, design.matrix, data.target, model.l2 * self.is_weight)
        super().__init__(split, model, loss, terms)
        self.variables = tuple(f"theta{index}" for index in range(len(terms)))
        self.to_file_units = np.kron(np.eye(copies), design.to_file_units()).astype(float)
        self.is_standardized, self.minimum = standardize, loss.minimum()
        # Softmax is the same wherever all the classes' weights are moved alike.
        self.optimum = self.minimum.point if self.minimum and self.minimum.is_unique and copies == 1 else None
        self.is_singular = copies > 1
        self.has_only_minima = copies > 1 and self.minimum is not None and self.minimum.is_unique

    def on_plane(self, plane: Plane) -> Slice:
        """A classifier's loss is dear, with an exponential for each row, and so smooth that it interpolates well."""
        found = super().on_plane(plane)
        is_dear = not self.loss.is_cheap and self.rows >= _MANY_ROWS
        return found._replace(tolerance=_INTERPOLATION_ERROR) if is_dear and self.smooth else found

    def inputs(self, features: Floats) -> Floats:
        return self.design.columns(features)

    def equation(self, point: Floats) -> str:
        if self.model.kind == "softmax":
            return ""
        (first, *numbers), data = self.coefficients(point).tolist(), self.data
        terms = zip(numbers, self.terms[1:], strict=True)
        rest = "".join(f" {'−' if value < 0 else '+'} {rounded(abs(value), 4)}·{term}" for value, term in terms)
        left = f"log-odds of {data.labels[1]}" if data.labels and self.is_classifier else data.target_name
        return f"{left} = {rounded(first, 4)}{rest}"

    @cached_property
    def defaults(self) -> Defaults:  # type: ignore[override]
        loss, zero = self.subsampled().loss, np.zeros(len(self.variables))
        with np.errstate(all="ignore"):
            if self.minimum is None:
                # The way out is then that of Newton's first step.
                step = np.linalg.pinv(loss.hessians(zero[None])[0]) @ loss.gradients(zero)
                framing = frame_from_zero(loss, -3 * step)
                # Plain descent would be slow to settle the rest, once a class or a feature parts some of the rows.
                is_slow = self.model.kind == "softmax" or len(self.data.feature_names) > 2
                return Defaults(framing, optimizer="bfgs" if is_slow else "")
            framing = frame_from_zero(loss, goal := self.minimum.point)
            return defaults_for(loss, self.rows, goal, self.to_file_units, framing, self.is_standardized)

    def _remark(self, outcome: str) -> str:
        if self.minimum is None:
            return "A boundary separates the classes, at least in part, so J has no minimum. Add an L2 penalty."
        if not self.minimum.is_unique:
            return (
                "Some terms are combinations of others, so many fits are equally good. Drop one, or add an L2 penalty."
            )
        if self.is_standardized or outcome not in ("diverged", "oscillating", "step-limit", "stalled"):
            return ""
        with np.errstate(all="ignore"):
            condition = np.linalg.cond(self.subsampled().hessians(self.minimum.point[None])[0])
        ravine = f"Unscaled features make a ravine, with condition number {rounded(condition, 3)}. Standardize them."
        return ravine if condition > 100 else ""


class CurveRegression(Regression):
    """The parameters are the variables as typed, so nothing is standardized."""

    def __init__(self, split: Split, model: Model) -> None:
        data = split.train
        curve = read_curve(model.formula, data.feature_names)
        self._curve_loss = CurveLoss(curve, data.features, data.target, model.l2, model.weight)
        super().__init__(split, model, self._curve_loss, curve.parameters)
        self.variables, self.smooth = curve.parameters, curve.smooth

    def equation(self, point: Floats) -> str:
        pairs = zip(self.terms, self.coefficients(point).tolist(), strict=True)
        return ", ".join([self.model.formula, *(f"{name} = {rounded(value, 4)}" for name, value in pairs)])

    def overflows(self, points: Floats) -> Mask:
        outputs = self.loss.outputs(points, self.loss.inputs)
        return np.asarray(np.isinf(outputs).any(axis=-1) | ~np.isnan(outputs).any(axis=-1))

    @cached_property
    def defaults(self) -> Defaults:  # type: ignore[override]
        with np.errstate(all="ignore"):
            loss, goal = self.subsampled().loss, self._curve_loss.good_fit()
            defaults = defaults_for(loss, self.rows, goal, self.to_file_units, frame_around(loss, goal), True)
        steps = max(defaults.steps or 0, _CURVE_STEPS if self.subsampled() is self else 0)
        return defaults._replace(optimizer="levenberg-marquardt", steps=steps)


def _linear_loss(model: Model, inputs: Floats, target: Floats, penalty: Floats) -> LinearLoss:
    if model.kind == "softmax":
        return Softmax(inputs, target, penalty)
    if model.kind == "logistic":
        return Logistic(inputs, 2 * target - 1, penalty)
    return LeastSquares(inputs, target, penalty, model.weight)


def _terms_by_class(labels: Sequence[str], terms: Sequence[str]) -> list[str]:
    if (size := len(labels) * len(terms)) > _MOST_BY_CLASS:
        raise InputError(
            f"{len(labels)} classes of {len(terms)} terms give {size:,} parameters, past the limit of "
            f"{_MOST_BY_CLASS:,}. Choose fewer features, or a lower degree."
        )
    return [f"{label}: {term}" for label in labels for term in terms]


def check_sizes(data: Dataset, model: Model) -> None:
    if model.l2 > _SIZES[1]:
        raise InputError("l2 is past the limit of 1e60.")
    for names, numbers in ((data.feature_names, data.features), ([data.target_name], data.target[:, None])):
        _check_sizes(names, numbers)


def regression(data: Dataset, model: Model, standardize: bool, validation: float = 0.0) -> Regression:
    check_sizes(data, model)
    if model.is_classifier:
        data = with_classes(data)
    if data.labels and len(data.labels) > 2 and model.kind != "softmax":
        raise InputError(
            f"The {model.kind} model needs a target with {'' if model.is_classifier else 'numbers or '}two labels, but "
            f"{quoted(data.target_name)} has {len(data.labels)}: {listed(data.labels, 5)}. Use the model softmax."
        )
    split = split_rows(data, validation)
    with np.errstate(all="ignore"):
        return CurveRegression(split, model) if model.kind == "curve" else LinearRegression(split, model, standardize)


def _check_sizes(names: Sequence[str], numbers: Floats) -> None:
    """Their squares, and those of gradients, must neither overflow nor vanish."""
    with np.errstate(all="ignore"):
        sizes = np.sqrt(np.einsum("ij,ij->j", numbers, numbers) / len(numbers))
    for name, size in zip(names, sizes, strict=True):
        if not _SIZES[0] < size < _SIZES[1]:
            raise InputError(f"The numbers in {quoted(name)} are past the limits of 1e-60 and 1e60. Change their unit.")
