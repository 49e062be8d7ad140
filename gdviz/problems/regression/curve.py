"""A typed model, such as a*exp(b*x), fitted by least squares."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import gradient
from gdviz.formula.functions import KINKED
from gdviz.formula.lowering import lower
from gdviz.formula.reading import MAX_VARIABLES, read_curve_formula
from gdviz.formula.tree import names, nodes
from gdviz.notation import counted, listed, natural_key
from gdviz.problems.regression.losses import SquaredErrors
from gdviz.problems.sums.loss import sample_rows

_GUESSES = 2_000
_REFINED = 24
_SEARCH_ROWS = 400


class Curve:
    """A formula's names are split into inputs, which are features, and parameters."""

    def __init__(self, text: str, features: tuple[str, ...]) -> None:
        typed, declared = read_curve_formula(text, features)
        tree = lower(typed)
        used = sorted(names(tree), key=natural_key)
        self.inputs = _inputs(used, declared, features)
        self.parameters = tuple(name for name in used if name not in self.inputs)
        if not 0 < len(self.parameters) <= MAX_VARIABLES:
            raise InputError(f"A model needs from 1 to {MAX_VARIABLES} parameters, such as a and b in a*exp(b*x).")
        self.smooth = not any(node.op in KINKED for node in nodes(tree))
        partials, arguments = gradient(tree, self.parameters), [self.parameters, list(self.inputs)]
        self.value = Function(arguments, tree).for_arrays()
        self.partials = Function(arguments, [tree, *partials]).for_arrays()
        self.second_derivatives = Function(
            arguments, [tree, partials, [gradient(partial, self.parameters) for partial in partials]]
        ).for_arrays()


read_curve = lru_cache(maxsize=8)(Curve)


def _inputs(used: Sequence[str], declared: Sequence[str], features: tuple[str, ...]) -> dict[str, int]:
    """The feature that each input stands for: by its place as x or x1, else by its name, else by the header."""
    named = {name: features.index(name) for name in used if name in features}
    placed = {name: int(name[1:9] or 1) - 1 for name in used if re.fullmatch(r"x([1-9]\d*)?", name)}
    choices = f"x1 to x{len(features)} for {listed(features)}" if len(features) > 1 else f"x for {features[0]}"
    if placed.keys() <= named.keys():
        if found := named or (dict(zip(declared, range(len(features)), strict=False)) if declared else {}):
            return found
        raise InputError(
            f"The model uses no feature. Write {choices}, as in a*exp(b*x{1 if len(features) > 1 else ''})."
        )
    if "x" in placed.keys() - named.keys():
        if len(features) > 1:
            raise InputError(f"The model's x could be any of several features. Choose one, or write {choices}.")
        # Beside x, a name such as x1 is a parameter.
        return {"x": 0}
    if max(placed.values()) >= len(features):
        raise InputError(f"The model uses {list(placed)[-1]}, but the table has {counted(len(features), 'feature')}.")
    return placed | {name: place for name, place in named.items() if name in placed}


class CurveLoss(SquaredErrors):
    def __init__(self, curve: Curve, inputs: Floats, target: Floats, l2: float, weight: float) -> None:
        super().__init__(inputs, target, np.full(len(curve.parameters), l2), weight)
        self.curve = curve

    def _arguments(self, points: Floats, inputs: Floats) -> tuple[list[Floats], list[Floats]]:
        columns = [inputs[:, place] for place in self.curve.inputs.values()]
        return [points[..., index, None] for index in range(points.shape[-1])], columns

    def outputs(self, points: Floats, inputs: Floats) -> Floats:
        outputs, shape = self.curve.value(*self._arguments(points, inputs)), (*points.shape[:-1], len(inputs))
        return np.asarray(outputs) if np.shape(outputs) == shape else np.broadcast_to(outputs, shape)

    def _jacobian(self, point: Floats, inputs: Floats) -> Floats:
        return _as_columns(self.curve.partials(*self._arguments(point, inputs))[1:], len(inputs))

    def _summed_gradients(self, points: Floats, inputs: Floats, target: Floats) -> Floats:
        outputs, *partials = self.curve.partials(*self._arguments(points, inputs))
        errors, gradients = self._row_slopes(outputs, target), np.empty(points.shape)
        for index, partial in enumerate(partials):
            gradients[..., index] = (errors * partial).sum(axis=-1)
        return gradients

    def _summed_hessian(self, point: Floats, inputs: Floats, target: Floats) -> Floats:
        outputs, partials, rows = self.curve.second_derivatives(*self._arguments(point, inputs))
        jacobian, errors = _as_columns(partials, len(inputs)), outputs - target
        # Many entries are one and the same, such as the zeros and those across the diagonal.
        distinct = {id(each): each for row in rows for each in row}
        sums = {key: (errors * each).sum() for key, each in distinct.items()}
        return np.asarray(self.weight * (jacobian.T @ jacobian + [[sums[id(each)] for each in row] for row in rows]))

    def good_fit(self) -> Floats:
        """The best of several Levenberg–Marquardt fits to a sample. It need not be the lowest minimum."""
        from scipy.optimize import least_squares

        part = self.subset(sample_rows(len(self.target), _SEARCH_ROWS))
        guesses = part._guesses()
        values = part.values(guesses)
        order = [index for index in (0, *np.argsort(values)[:_REFINED]) if np.isfinite(values[index])]
        if not order:
            raise InputError("The model has no value on some row, whatever parameters are tried. Check its domain.")
        ridge = np.diag(np.sqrt(self.penalty * len(part.target) / self.weight))

        def errors(point: Floats) -> Floats:
            return _tamed(np.concatenate([part.outputs(point, part.inputs) - part.target, ridge @ point]))

        def jacobian(point: Floats) -> Floats:
            return _tamed(np.concatenate([part._jacobian(point, part.inputs), ridge]))

        fits = [least_squares(errors, guesses[i], jacobian, method="lm", x_scale="jac", max_nfev=200) for i in order]
        # Of fits that are equally good, such as those that differ in a sign or by 2π, the plainest.
        lowest = min(fit.cost for fit in fits) * (1 + 1e-6) + 1e-20 * (part.target @ part.target)
        best = min(
            (fit.x for fit in fits if fit.cost <= lowest), key=lambda x: (np.log1p(np.abs(x)) + 2 * (x < 0)).sum()
        )
        for index in range(len(best)):
            wrapped = np.where(np.arange(len(best)) == index, best % (2 * np.pi), best)
            if abs(best[index]) > 2 * np.pi and (errors(wrapped) ** 2).sum() / 2 <= lowest:
                best = wrapped
        return np.asarray(best)

    def _guesses(self) -> Floats:
        """All ones, then sizes that the data suggest: those of x and y, their ratio, rates over x, and places on x."""
        x = self.inputs[:, next(iter(self.curve.inputs.values()))]
        across, up = float(np.abs(x).max()) or 1.0, float(np.abs(self.target).max()) or 1.0
        spread = float(x.std()) or 1.0
        sizes = [1, up, up, up / across, across / 2, spread, 1 / across, 1 / spread, 4 / spread]
        random, shape = np.random.default_rng(0), (_GUESSES, len(self.penalty))
        guesses = random.choice(sizes, shape) * random.choice([1, 1, -1], shape) * random.lognormal(0, 0.4, shape)
        guesses = np.where(random.random(shape) < 0.15, random.choice(x, shape), guesses)
        return np.concatenate([np.ones_like(guesses[:1]), guesses])


def _as_columns(partials: Sequence[Any], rows: int) -> Floats:
    jacobian = np.empty((rows, len(partials)))
    for index, partial in enumerate(partials):
        jacobian[:, index] = partial
    return jacobian


def _tamed(numbers: Any) -> Floats:
    return np.asarray(np.clip(np.nan_to_num(numbers, nan=1e100), -1e100, 1e100))
