"""Backpropagation for one row and one weight, as equations with the run's own numbers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.errors import InputError
from gdviz.formula.parser import builtin
from gdviz.formula.printing import Style, show, show_name
from gdviz.formula.tree import Node, call, named, number, substitute
from gdviz.notation import counted, symbol
from gdviz.problems.networks.architecture import Weight
from gdviz.problems.networks.heads import Logistic, Softmax
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.state import State

_FEW_UNITS = 10
"""A network with more is worked unit by unit only along the chosen weight's way to the loss."""
_MOST_SPELLED = 3
_MOST_TERMS = 16


class Pick(NamedTuple):
    """What to follow. Without a row it is the batch's first, and without a weight W1[1,1]."""

    row: int | None = None
    """Among the training rows, from 1."""
    weight: str = ""


class Derived(NamedTuple):
    equation: str
    result: Floats | float
    tree: Node | None = None
    """Its right side, unless that is too long to show with numbers."""
    values: Mapping[str, float] = {}


def checked_row(problem: Perceptron, row: int) -> int:
    if not 1 <= row <= problem.rows:
        raise InputError(f"There is no row {row:,}: there are {counted(problem.rows, 'training row')}, counted from 1.")
    return row


def rows_used(problem: Perceptron, state: State) -> Ints:
    batches = state.memory.batches
    return np.arange(problem.rows) if batches.uses_all(state.step) else np.asarray(batches.rows(state.step))


def _total(terms: Sequence[Node]) -> Node:
    return reduce(lambda a, b: call("+", a, b), terms)


def _product(first: str, second: str) -> Node:
    return call("*", named(first), named(second))


class Backpropagation:
    """Of the step that leaves a state. Callers silence NumPy's warnings."""

    def __init__(self, problem: Perceptron, state: State, pick: Pick, style: Style) -> None:
        self.problem, self.state, self.sizes = problem, state, problem.architecture.sizes
        self.style: Style = style
        self.weight, self.rows = problem.architecture.find(pick.weight or "W1[1,1]"), rows_used(problem, state)
        self.row = int(self.rows[0]) if pick.row is None else checked_row(problem, pick.row) - 1
        self.index, self.last = problem.architecture.index(self.weight), len(self.sizes) - 2
        loss, row = problem.loss, slice(self.row, self.row + 1)
        self.passes = passes = loss.passes(1)
        scores = passes.forward(state.x[0], loss.inputs[row])
        self.slope = float(passes.backward(loss.target[row], 1.0)[self.index])
        self.target, self.loss = float(loss.target[self.row]), float(loss.head.losses(scores, loss.target[row])[0])
        self.predictions = loss.head.predictions(scores)[:, 0]
        self.is_small = sum(self.sizes[1:]) <= _FEW_UNITS

    def sections(self) -> dict[str, list[Derived]]:
        weight, count, line = symbol(self.weight.name), len(self.rows), self.problem.data.lines[self.row]
        rows = f"all {count:,} rows" if count == self.problem.rows else f"the batch of {counted(count, 'row')}"
        where = "" if line == self.row + 1 else f" (line {line:,})"
        outside = "" if self.row in self.rows else f", which leaves out row {self.row + 1:,}"
        return {
            f"Forward, on row {self.row + 1:,}{where}": [*self._inputs(), *self._forward(), *self._loss()],
            f"Backward, from the row's loss to {weight}": [*self._output_deltas(), *self._backward(), self._edge()],
            f"The mean over {rows}{outside}": [self._mean()],
        }

    def _name(self, name: str) -> str:
        return show_name(name, self.style)

    def _partial(self, name: str) -> str:
        return rf"\partial \ell/\partial {self._name(name)}" if self.style == "latex" else f"∂ℓ/∂{self._name(name)}"

    def _equation(self, left: str, tree: Node, values: Mapping[str, float], result: float) -> Derived:
        return Derived(f"{left} = {show(tree, self.style)}", float(result), tree, values)

    def _written(self, left: str, text: str, result: float, **parts: tuple[str, float]) -> Derived:
        """`parts` gives each name of the text its shown name and its value."""
        tree = substitute(builtin(text, " ".join(parts)), {key: named(name) for key, (name, _) in parts.items()})
        return self._equation(left, tree, {name: float(value) for name, value in parts.values()}, result)

    def _sum(self, left: str, terms: list[Node], any_term: Node, values: Mapping[str, float], result: float) -> Derived:
        """The last of the terms may be a bias, which stands outside the Σ."""
        if len(terms) <= _MOST_SPELLED + 1:
            return self._equation(left, _total(terms), values, result)
        right = show(call("+", any_term, terms[-1]) if terms[-1].op == "name" else any_term, self.style)
        sigma = r"\sum_j" if self.style == "latex" else "Σ"
        return Derived(
            f"{left} = {sigma} {right}", result, _total(terms) if len(terms) <= _MOST_TERMS + 1 else None, values
        )

    def _fed(self, layer: int, place: int | str) -> str:
        """The name of what a layer takes in, at a place counted from 1."""
        return f"a{layer}[{place}]" if layer else f"x[{place}]"

    def _inputs(self) -> Iterator[Derived]:
        problem, inputs = self.problem, self.passes.fed[0][:-1, 0]
        scaled = "(value - mean)/sd"
        for place, x in enumerate(inputs if problem.is_standardized and len(inputs) <= _MOST_SPELLED else ()):
            numbers = problem.data.features[self.row, place], problem.shift[place], problem.scale[place]
            parts = {name: (name, value) for name, value in zip(("value", "mean", "sd"), numbers, strict=True)}
            yield self._written(self._name(self._fed(0, place + 1)), scaled, x, **parts)
        yield Derived("x", inputs)
        if problem.loss.units == (0, 1):
            yield Derived("y", self.target + isinstance(problem.loss.head, Softmax))
        else:
            numbers = problem.data.target[self.row], *problem.loss.units
            parts = {name: (name, value) for name, value in zip(("value", "mean", "sd"), numbers, strict=True)}
            yield self._written("y", scaled, self.target, **parts)

    def _worked_units(self, layer: int) -> Sequence[int]:
        if self.is_small or self.sizes[layer + 1] == 1:
            return range(self.sizes[layer + 1])
        return [self.weight.unit] if layer == self.weight.layer else []

    def _forward(self) -> Iterator[Derived]:
        passes = self.passes
        for layer in range(self.last + 1):
            for unit in (units := self._worked_units(layer)):
                z = f"z{layer + 1}[{unit + 1}]", passes.sums[layer][unit, 0]
                yield self._weighted_sum(layer, unit, z)
                if layer < self.last:
                    left, a = self._name(self._fed(layer + 1, unit + 1)), passes.activities[layer][unit, 0]
                    yield self._written(left, self.problem.loss.activation.formula, a, z=z)
            if len(units) < self.sizes[layer + 1]:
                name, found = ("a", passes.activities) if layer < self.last else ("z", passes.sums)
                yield Derived(self._name(f"{name}{layer + 1}"), found[layer][:, 0])

    def _weighted_sum(self, layer: int, unit: int, z: tuple[str, float]) -> Derived:
        *weights, bias = self.passes.layers[layer][unit].tolist()
        pairs = [(Weight(layer, unit, each).name, self._fed(layer, each + 1)) for each in range(len(weights))]
        values = dict.fromkeys([Weight(layer, unit, None).name], bias)
        terms = [*(_product(*pair) for pair in pairs), *map(named, values)]
        for pair, *numbers in zip(pairs, weights, self.passes.fed[layer][:, 0].tolist(), strict=False):
            values |= zip(pair, numbers, strict=True)
        any_term = _product(f"W{layer + 1}[{unit + 1},j]", self._fed(layer, "j"))
        return self._sum(self._name(z[0]), terms, any_term, values, float(z[1]))

    def _loss(self) -> Iterator[Derived]:
        head, scores = self.problem.loss.head, self.passes.sums[-1][:, 0]
        ell, y = r"\ell" if self.style == "latex" else "ℓ", ("y", self.target)
        z = [(f"z{self.last + 1}[{unit}]", score) for unit, score in enumerate(scores, 1)]
        if isinstance(head, Softmax):
            own = int(self.target)
            p = f"p[{own + 1}]", self.predictions[own]
            if len(z) <= _MOST_SPELLED:
                parts = dict(zip("uvw", z, strict=False))
                text = f"exp({'uvw'[own]})/({' + '.join(f'exp({each})' for each in parts)})"
                yield self._written(self._name(p[0]), text, p[1], **parts)
            yield Derived(r"p = \mathrm{softmax}(z)" if self.style == "latex" else "p = softmax(z)", self.predictions)
            yield self._written(ell, "-ln(p)", self.loss, p=p)
        elif isinstance(head, Logistic):
            yield self._written("p", "1/(1 + exp(-z))", self.predictions[0], z=z[0])
            yield self._written(ell, "-ln(p)" if self.target else "-ln(1 - p)", self.loss, p=("p", self.predictions[0]))
        else:
            yield self._written(
                ell, "(z - y)^2" + ("/2" if self.problem.model.weight == 1 else ""), self.loss, z=z[0], y=y
            )

    def _delta(self, layer: int, unit: int) -> tuple[str, float]:
        return f"delta{layer + 1}[{unit + 1}]", float(self.passes.deltas[layer][unit, 0])

    def _units_on_the_way(self, layer: int) -> Sequence[int]:
        """Those whose δ is worked out on the way back."""
        if layer == self.weight.layer:
            return [self.weight.unit]
        return range(self.sizes[layer + 1]) if self.sizes[layer + 1] <= _MOST_TERMS else []

    def _output_deltas(self) -> Iterator[Derived]:
        head, layer = self.problem.loss.head, self.last
        for unit in (units := self._units_on_the_way(layer)):
            (name, delta), z = self._delta(layer, unit), f"z{layer + 1}[{unit + 1}]"
            left, found, y = f"{self._name(name)} = {self._partial(z)}", self.predictions[unit], ("y", self.target)
            if isinstance(head, Softmax):
                yield self._written(left, "p - 1" if unit == self.target else "p", delta, p=(f"p[{unit + 1}]", found))
            elif isinstance(head, Logistic):
                yield self._written(left, "p - y", delta, p=("p", found), y=y)
            else:
                text = "z - y" if self.problem.model.weight == 1 else "2*(z - y)"
                yield self._written(left, text, delta, z=(z, found), y=y)
        if not units:
            yield Derived(self._name(f"delta{layer + 1}"), self.passes.deltas[layer][:, 0])

    def _backward(self) -> Iterator[Derived]:
        for layer in range(self.last - 1, self.weight.layer - 1, -1):
            for unit in (units := self._units_on_the_way(layer)):
                yield from self._through(layer, unit)
            if not units:
                yield Derived(self._name(f"delta{layer + 1}"), self.passes.deltas[layer][:, 0])

    def _through(self, layer: int, unit: int) -> Iterator[Derived]:
        """Back along each edge that leaves the unit, and then through its activation."""
        passes, a, above = self.passes, self._fed(layer + 1, unit + 1), layer + 1
        weights, terms = passes.layers[above][:, unit], []
        values: dict[str, float] = {}
        for other, weight in enumerate(weights.tolist()):
            edge, (beyond, size) = Weight(above, other, unit).name, self._delta(above, other)
            values |= {edge: weight, beyond: size}
            terms.append(_product(edge, beyond))
        pull, any_term = (
            float(weights @ passes.deltas[above][:, 0]),
            _product(f"W{above + 1}[j,{unit + 1}]", f"delta{above + 1}[j]"),
        )
        yield self._sum(self._partial(a), terms, any_term, values, pull)
        parts = {
            "z": (f"z{layer + 1}[{unit + 1}]", passes.sums[layer][unit, 0]),
            "a": (a, passes.activities[layer][unit, 0]),
        }
        slope = substitute(
            builtin(self.problem.loss.activation.slope_formula, "z a"),
            {key: named(name) for key, (name, _) in parts.items()},
        )
        name, delta = self._delta(layer, unit)
        right = show(slope, self.style)
        equation = f"{self._name(name)} = ({self._partial(a)}) ({right})"
        yield Derived(equation, delta, call("*", named("pull"), slope), {"pull": pull, **dict(parts.values())})

    def _edge(self) -> Derived:
        layer, unit, source = self.weight
        left, delta = self._partial(self.weight.name), self._delta(layer, unit)
        if source is None:
            return self._written(left, "d", self.slope, d=delta)
        fed = self._fed(layer, source + 1), self.passes.fed[layer][source, 0]
        return self._written(left, "d*a", self.slope, d=delta, a=fed)

    def _mean(self) -> Derived:
        loss, rows, index, point = self.problem.loss, self.rows, self.index, self.state.x[0]
        latex, memory, weight = self.style == "latex", self.state.memory, self._name(self.weight.name)
        words = (lambda text: rf"\text{{{text}}}") if latex else str
        equation, l2 = f"g = {words('mean of ')}{self._partial(self.weight.name)}", float(loss.penalty[index])
        if len(rows) <= _MOST_TERMS:
            slopes = loss.row_gradients(point, rows)[:, index] - l2 * point[index]
        else:
            slopes = (loss.batch_gradient(point, rows)[index] - l2 * point[index])[None] * len(rows)
        values = {f"row {place}": float(each) for place, each in enumerate(slopes)}
        tree = call("/", _total(list(map(named, values))), number(len(rows)))
        if l2:
            equation += f" + {self._name('lambda')} {weight}"
            tree, values = call("+", tree, _product("l2", "w")), values | {"l2": l2, "w": float(point[index])}
        if memory.anchor is not None:
            place, known = memory.anchor
            where, what = ("snapshot", "full gradient") if memory.batches.estimator == "svrg" else ("last iterate", "g")
            equation += f" {'-' if latex else '−'} {words(f'the same at the {where}')} + {words(f'its {what}')}"
            tree = call("+", call("-", tree, named("then")), named("known"))
            values |= {"then": float(loss.batch_gradient(place, rows)[index]), "known": float(known[index])}
        return Derived(equation, float(self.state.gradient[0][index]), tree, values)
