"""A typed formula as a problem. Its leaves are its coordinates."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import chain
from typing import Any

import numpy as np

from gdviz.arrays import Floats, Mask, norms
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import directional, gradient
from gdviz.formula.functions import KINKED
from gdviz.formula.parser import builtin
from gdviz.formula.printing import show
from gdviz.formula.reading import Formula, read_formula
from gdviz.formula.tree import ZERO, Node, call, named, nodes, number, substitute
from gdviz.notation import rounded_point, symbol
from gdviz.problems.problem import Estimator, Leaves, Problem, Rows, State
from gdviz.problems.settings import Setting, Values

_NOISE_BLOCK = 256
_CAN_OVERFLOW = ("+", "-", "*", "/", "^", "exp", "expm1", "sinh", "cosh")


class Calculus:
    """A formula's compiled functions, each made when first needed. Sliders are their constants."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        self.partials = gradient(formula.computed, formula.variables)
        self.value = Function([formula.variables], formula.computed, formula.sliders)
        self.gradient = Function([formula.variables], self.partials, formula.sliders)

    @cached_property
    def curvature(self) -> Function:
        """The Hessian times a direction."""
        direction = {name: named(f"d {name}") for name in self.formula.variables}
        arguments = [self.formula.variables, [node.name for node in direction.values()]]
        return Function(arguments, directional(self.partials, direction), self.formula.sliders)

    @cached_property
    def overflows(self) -> Function:
        def overflow(node: Node) -> Node:
            operands = {"r": node, "u": node.args[0], "v": node.args[-1], "inf": number(np.inf)}
            text = "if(abs(r) == inf and 0 < abs(u) < inf and 0 < abs(v) < inf, 1, 0)"
            return substitute(builtin(text, "r u v inf"), operands)

        risky = [node for node in nodes(self.formula.computed, *self.partials) if node.op in _CAN_OVERFLOW]
        count = reduce(lambda a, b: call("+", a, b), map(overflow, risky), ZERO)
        return Function([self.formula.variables], count, self.formula.sliders)


@lru_cache(maxsize=16)
def _calculus(text: str) -> Calculus:
    return Calculus(read_formula(text))


class FormulaProblem(Problem):
    settings = (Setting("noise", 0.0, "Standard deviation of seeded Gaussian noise on the gradient", low=0),)
    scalar_leaves = True

    def __init__(self, text: str, sliders: Mapping[str, float] | None = None) -> None:
        self.calculus = _calculus(text)
        self.formula = self.calculus.formula
        self.sliders = {name: float((sliders or {}).get(name, 1)) for name in self.formula.sliders}
        self.name, self.title, self.variables = self.formula.name, text, self.formula.variables
        self.smooth = not any(node.op in KINKED for node in nodes(self.formula.computed))
        self._value = self.calculus.value.for_floats(*self.sliders.values())
        self._gradient = self.calculus.gradient.for_floats(*self.sliders.values())

    def _over(self, function: Function, points: Floats, *more: Any) -> Any:
        return function.for_arrays(*self.sliders.values())([points[..., i] for i in range(points.shape[-1])], *more)

    def values(self, points: Floats) -> Floats:
        values = np.empty(points.shape[:-1])
        values[...] = self._over(self.calculus.value, points)
        return values

    def gradients(self, points: Floats) -> Floats:
        gradients = np.empty(points.shape)
        for index, partial in enumerate(self._over(self.calculus.gradient, points)):
            gradients[..., index] = partial
        return gradients

    def hessians(self, points: Floats) -> Floats:
        count = points.shape[-1]
        hessians = np.empty((len(points), count, count))
        for index, row in enumerate(self._over(self.calculus.curvature, points[:, None], np.eye(count))):
            hessians[:, index] = row
        return hessians

    def overflows(self, points: Floats) -> Mask:
        return np.broadcast_to(self._over(self.calculus.overflows, points) > 0, len(points))

    def facts(self) -> Mapping[str, Any]:
        """Without the window's typeset formula and sliders, a misreading would go unseen."""
        reading = f"{symbol(self.name)}({', '.join(map(symbol, self.variables))}) = {show(self.formula.typed, 'text')}"
        return {"read_as": reading} | ({"sliders": self.sliders} if self.sliders else {})

    def leaves(self, point: Floats) -> Leaves:
        return tuple(point.tolist())

    def point(self, leaves: Leaves) -> Floats:
        return np.array(leaves)

    def value(self, leaves: Leaves) -> float:
        return float(self._value(leaves))

    def gradient(self, leaves: Leaves) -> Leaves:
        return tuple(self._gradient(leaves))

    def estimator(self, settings: Values, seed: int) -> Estimator:
        exact, size = self._gradient, float(settings["noise"])
        if not size:
            return Estimator(lambda step, x, memory: (exact(x), None), exact=True)

        def noise(step: int) -> list[float]:
            block, row = divmod(step, _NOISE_BLOCK)
            return [size * normal for normal in _normals(seed, block, len(self.variables))[row]]

        def noisy(step: int, x: Leaves, memory: None) -> tuple[Leaves, None]:
            return tuple(map(float.__add__, exact(x), noise(step))), None

        def describe(state: State, digits: int) -> list[str]:
            parts = (rounded_point(part, digits) for part in (exact(state[1]), noise(state[0])))
            return ["g is the true gradient {} plus the noise {}.".format(*parts)]

        return Estimator(noisy, False, describe)

    def record(self, states: Sequence[State], exact: bool, last: bool) -> Rows:
        def column(index: int) -> Floats:
            numbers = chain.from_iterable([state[index] for state in states])  # type: ignore[misc]
            return np.fromiter(numbers, float, len(states) * len(self.variables)).reshape(len(states), -1)

        points = column(1)
        gradients = column(2) if exact else self.gradients(points)
        return Rows(points, self.values(points), gradients, norms(gradients))


def noise_draws(seed: int, first: int, count: int, variables: int) -> Floats:
    """The standard normals behind the noise of `count` steps from `first`, a row each."""
    blocks = range(first // _NOISE_BLOCK, (first + count - 1) // _NOISE_BLOCK + 1)
    draws = [np.random.default_rng([seed, block]).normal(size=(_NOISE_BLOCK, variables)) for block in blocks]
    return np.concatenate(draws)[first % _NOISE_BLOCK :][:count]


@lru_cache(maxsize=64)
def _normals(seed: int, block: int, count: int) -> list[list[float]]:
    normals: list[list[float]] = noise_draws(seed, block * _NOISE_BLOCK, _NOISE_BLOCK, count).tolist()
    return normals
