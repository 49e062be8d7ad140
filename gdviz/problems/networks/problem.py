"""A perceptron on a table, as a problem. Its one leaf is the vector of all its weights."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from gdviz.arrays import Floats, Ints, norms
from gdviz.errors import InputError
from gdviz.notation import counted
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.networks.activations import ACTIVATIONS
from gdviz.problems.networks.architecture import Architecture, read_hidden, read_weights
from gdviz.problems.networks.heads import Head, Logistic, Softmax, Squares
from gdviz.problems.networks.loss import NetworkLoss
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import VALIDATION, Defaults, Estimator, Monitor, Report
from gdviz.problems.regression.model import Model
from gdviz.problems.regression.problem import check_sizes
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, States
from gdviz.problems.sums.predicting import PredictionMonitor, Predicts
from gdviz.problems.tables.dataset import Dataset, with_classes
from gdviz.problems.tables.holdout import split_rows
from gdviz.problems.tables.types import quoted

_STRIDES = (1, 10, 20, 50, *(each * 10**power for power in range(2, 7) for each in (1, 2, 5)))
_FEW_ROWS = 100
_MANY_ROWS = 500
_USUAL_BATCH = 32
_FIRST_STEPS = 32
_SMALL = 200_000
"""A cost at which each of the first steps can be measured."""
_PLAIN_RATES = {
    "gd": 1.0,
    "sam": 1.0,
    "momentum": 0.3,
    "qhm": 1.0,
    "nesterov": 0.3,
    "coordinate": 1.0,
    "ista": 1.0,
    "fista": 0.5,
}
"""As multiples of the rate that the curvature allows."""
_SCALED_RATES = {
    **dict.fromkeys(("adam", "adamw", "amsgrad", "nadam", "adamax", "radam", "qhadam"), 0.02),
    **{"rmsprop": 0.005, "adagrad": 0.15, "lion": 0.003, "normalized": 0.05},
}


def layer_column(layer: int) -> str:
    """The name of the recorded norm of a layer's gradient."""
    return f"layer_{layer + 1}_gradient"


class Perceptron(Predicts):
    loss: NetworkLoss

    def __init__(self, data: Dataset, model: Model, standardize: bool, validation: float) -> None:
        check_sizes(data, model)
        data, head, outputs = _head_for(data, model)
        train = (split := split_rows(data, validation)).train
        self.architecture = Architecture((len(data.feature_names), *read_hidden(model.hidden), outputs))
        self.model, self.is_standardized, self.is_classifier = model, standardize, not isinstance(head, Squares)
        self.shift, self.scale = _moments(train.features, standardize)
        shift, scale = _moments(train.target[:, None], standardize and not self.is_classifier)
        rows, units = (self.inputs(train.features), train.target), (float(shift[0]), float(scale[0]))
        super().__init__(
            split, NetworkLoss(self.architecture, ACTIVATIONS[model.activation], head, *rows, model.l2, units)
        )
        self.layout = Layout(((self.architecture.size,),))
        kind = f"{model.activation} network" if len(self.architecture.sizes) > 2 else "network"
        self.title = f"{data.name}: {data.target_name} by a {self.architecture} {kind}"
        self._typed = self.architecture.typed(numbers) if (numbers := read_weights(model.weights)) else None
        self.stride = 1 if self.rows <= _FEW_ROWS else _stride(self.architecture, self.rows)

    def inputs(self, features: Floats) -> Floats:
        return np.column_stack([(features - self.shift) / self.scale, np.ones(len(features))])

    def start(self, given: Sequence[float], seed: int) -> Leaves:
        if self._typed is not None:
            return (self._typed,)
        usual = "he" if self.model.activation in ("relu", "gelu") else "glorot"
        return (self.architecture.drawn(usual if self.model.init == "auto" else self.model.init, seed),)

    def named(self, point: Floats) -> Mapping[str, Floats]:
        return self.architecture.named(point)

    @property
    def filters(self) -> Ints:
        widths = [columns for units, columns in self.architecture.shapes for _ in range(units)]
        return np.repeat(np.arange(len(widths)), widths)

    def hessian_products(self, point: Floats) -> Callable[[Floats], Floats]:
        return self.loss.hessian_products(point)

    def on_plane(self, plane: Plane) -> Slice:
        return super().on_plane(plane)._replace(values=self.subsampled().loss.on_plane(plane))

    def monitor(self, estimator: Estimator) -> Monitor:
        return _Monitor(self, estimator)

    @property
    def report(self) -> Report:  # type: ignore[override]
        report, sizes = super().report, self.architecture.sizes
        facts = {"model": self.model.spec(), "standardized": self.is_standardized, "layers": sizes}
        series = {layer_column(layer): f"gradient norm of layer {layer + 1}" for layer in range(len(sizes) - 1)}
        return report._replace(facts={**report.facts, **facts}, series={**report.series, **series}, remark=self._remark)

    def _remark(self, outcome: str) -> str:
        if self.model.init == "zeros" and self._typed is None and len(self.architecture.sizes) > 2:
            return "From zeros, the units of a layer all get the same gradient and stay alike. Choose another init."
        if outcome == "diverged" and not self.is_standardized and np.abs(self.loss.inputs).max() > 30:
            return "The features are large. Standardize them."
        return ""

    @cached_property
    def defaults(self) -> Defaults:  # type: ignore[override]
        """Trial runs would delay every edit, so rates come from the curvature at the start, and from the width."""
        sizes = self.architecture.sizes
        plain = (
            min(0.5, 0.7 / self._first_curvature()) if self.is_classifier else min(0.1, 0.5 / self._first_curvature())
        )
        narrowness = min(1.0, (16 / max(sizes[:-1])) ** 0.75)
        rates = {name: plain * factor for name, factor in _PLAIN_RATES.items()}
        rates |= {name: rate * narrowness for name, rate in _SCALED_RATES.items()}
        settings = {"batch": _USUAL_BATCH} if self.rows > _MANY_ROWS else {}
        return Defaults(None, 2_000 if settings else 1_000, None, "adam", rates, settings, _batch_factor)

    def _first_curvature(self) -> float:
        """Roughly, by a few power iterations."""
        with np.errstate(all="ignore"):
            product = self.subsampled().hessian_products(self.start((), 0)[0])
            vector = np.random.default_rng(0).normal(size=self.layout.size)
            for _ in range(6):
                vector = product(vector / norms(vector))
            return size if 1e-9 < (size := float(norms(vector))) < math.inf else 1.0


def _batch_factor(settings: Values) -> float:
    batch = settings.get("batch", "all")
    return 1.0 if isinstance(batch, str) else min(1.0, math.sqrt(batch / (2 * _USUAL_BATCH)))


def _head_for(data: Dataset, model: Model) -> tuple[Dataset, Head, int]:
    """With the number of outputs."""
    if model.output == "linear" or (model.output == "auto" and not data.has_classes):
        if len(data.labels or ()) > 2:
            raise InputError(f"{quoted(data.target_name)} holds classes, which a linear output cannot predict.")
        return data, Squares(model.weight), 1
    count = len((data := with_classes(data)).labels or ())
    if model.output == "logistic" and count > 2:
        has = f"{quoted(data.target_name)} has {counted(count, 'label')}"
        raise InputError(f"A logistic output needs two classes, but {has}. Use output=softmax.")
    return (data, Softmax(), count) if count > 2 or model.output == "softmax" else (data, Logistic(), 1)


def _moments(columns: Floats, standardize: bool) -> tuple[Floats, Floats]:
    if not standardize:
        return np.zeros(columns.shape[1]), np.ones(columns.shape[1])
    mean, spread = columns.mean(axis=0), columns.std(axis=0)
    # A column may be constant on the training rows alone.
    return mean, np.where(spread > 1e-14 * np.abs(mean), spread, 1.0)


def _stride(architecture: Architecture, rows: int) -> int:
    """So that measuring on all the rows takes about an eighth of a run on batches. The costs are in microseconds."""
    measuring = 40 + rows * (1.5e-4 * architecture.size + 0.008 * sum(architecture.sizes[1:]))
    wanted = 8 * measuring / (30 + 0.007 * architecture.size)
    return min(_STRIDES, key=lambda stride: abs(math.log(stride / wanted)))


class _Monitor(PredictionMonitor):
    problem: Perceptron

    def measure(self, states: States, is_last: bool) -> Measurements:
        """Only the states that are due are gathered, since copying the rest would cost as much as a step."""
        problem, due = self.problem, self.due(states, is_last)
        if problem.cost < _SMALL:
            due[: max(0, _FIRST_STEPS + 1 - states[0].step)] = True
        measured, offsets = [states[row] for row in np.flatnonzero(due).tolist()], problem.architecture.offsets
        values, squares = np.full(len(due), np.nan), np.full((len(due), len(offsets) - 1), np.nan)
        extras = {VALIDATION: values.copy()} if problem.validation else {}
        if measured:
            points = np.array([state.x[0] for state in measured])
            if self.estimator.exact and all(state.gradient for state in measured):
                values[due], gradients = problem.values(points), [state.gradient[0] for state in measured]
            else:
                values[due], gradients = map(list, zip(*map(problem.loss.value_and_gradient, points), strict=True))
            squares[due] = np.add.reduceat(np.square(gradients), offsets[:-1], axis=1)
            if problem.validation:
                extras[VALIDATION][due] = problem.validation.values(points)
        extras |= {layer_column(layer): column for layer, column in enumerate(np.sqrt(squares).T)}
        nothing = np.empty((len(due), 0))
        return Measurements(nothing, values, nothing, np.sqrt(squares.sum(axis=1)), due, extras)
