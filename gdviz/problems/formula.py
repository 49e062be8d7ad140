"""A typed formula as a problem. Its leaves are its coordinates."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.caching import cached_with_owner
from gdviz.formula.calculus import Calculus, calculus_of
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import degree
from gdviz.formula.functions import KINKED
from gdviz.formula.reading import Formula
from gdviz.formula.tree import nodes
from gdviz.formula.typesetting import function_text
from gdviz.notation import rounded_point
from gdviz.problems.l1 import L1, HasL1, find_l1
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.problem import Estimator, HasVariables, Report
from gdviz.problems.residuals import HasResiduals, Residuals, formula_residuals
from gdviz.problems.settings import Setting, Values
from gdviz.problems.state import State

_NOISE_BLOCK = 256


class Symbolic(HasVariables):
    """It is a formula, which can be typeset, differentiated as a tree, and compiled into a step."""

    calculus: Calculus
    formula: Formula
    sliders: dict[str, float]
    constant_hessian: Floats | None = None
    """Only a quadratic has one."""


def _spectrum(hessian: Floats) -> dict[str, Any]:
    """The condition number is given only for a bowl or a dome, where it tells how fast descent can be."""
    eigenvalues = np.linalg.eigvalsh(hessian)
    if np.count_nonzero(hessian - np.diag(hessian.diagonal())):
        # Below rounding, even the sign is noise.
        eigenvalues[np.abs(eigenvalues) <= len(hessian) * np.finfo(float).eps * np.abs(eigenvalues).max()] = 0
    facts: dict[str, Any] = {"hessian_eigenvalues": eigenvalues.tolist()}
    if np.sign(eigenvalues[0]) == np.sign(eigenvalues[-1]):
        sizes = np.abs(eigenvalues).tolist()
        facts["condition_number"] = max(sizes) / min(sizes)
    return facts


class FormulaProblem(Symbolic, HasL1, HasResiduals):
    settings: tuple[Setting, ...] = (
        Setting("noise", 0.0, "Standard deviation of seeded Gaussian noise on the gradient", low=0, is_minor=True),
    )

    def __init__(self, text: str, sliders: Mapping[str, float] | None = None, calculus: Calculus | None = None) -> None:
        """A `calculus` is that of a formula made from the text's."""
        self.calculus = calculus or calculus_of(text)
        self.formula = self.calculus.formula
        self.sliders = {name: float((sliders or {}).get(name, 1)) for name in self.formula.sliders}
        self.name, self.title, self.variables = self.formula.name, text, self.formula.variables
        self.layout, self.cost = Layout(((),) * len(self.variables)), len(list(nodes(self.formula.computed)))
        self.smooth = not any(node.op in KINKED for node in nodes(self.formula.computed))
        self._value = self.calculus.value.for_floats(*self.sliders.values())
        self._gradient = self.calculus.gradient.for_floats(*self.sliders.values())

    @cached_with_owner(2)
    def l1(self, sign: int) -> L1:
        return find_l1(self.formula.computed, self.variables, self.sliders, sign)

    def _over(self, function: Function, points: Floats, *more: Any) -> Any:
        return function.for_arrays(*self.sliders.values())([points[..., i] for i in range(points.shape[-1])], *more)

    def values(self, points: Floats) -> Floats:
        values = np.empty(points.shape[:-1])
        values[...] = self._over(self.calculus.value, points)
        return values

    def gradients(self, points: Floats) -> Floats:
        gradients = np.empty_like(points, dtype=float)
        for index, partial in enumerate(self._over(self.calculus.gradient, points)):
            gradients[..., index] = partial
        return gradients

    def hessians(self, points: Floats) -> Floats:
        count = points.shape[-1]
        # Points last, so that NumPy's inner loops run along the many of a map.
        hessians = np.empty((count, count, len(points)))
        for index, row in enumerate(self._over(self.calculus.curvature, points[None], np.eye(count)[..., None])):
            hessians[index] = row
        return hessians.transpose(2, 0, 1)

    def overflows(self, points: Floats) -> Mask:
        return np.broadcast_to(self._over(self.calculus.overflows, points) > 0, len(points))

    @cached_property
    def constant_hessian(self) -> Floats | None:  # type: ignore[override]
        if degree(self.formula.computed, set(self.variables)) != 2:
            return None
        with np.errstate(all="ignore"):
            hessian: Floats = self.hessians(np.zeros((1, len(self.variables))))[0]
        return hessian if np.isfinite(hessian).all() and hessian.any() else None

    @cached_property
    def report(self) -> Report:  # type: ignore[override]
        """Without the window's typeset formula and sliders, a misreading would go unseen."""
        facts: dict[str, Any] = {"read_as": function_text(self.formula)}
        if self.sliders:
            facts["sliders"] = self.sliders
        if len(self.variables) > 1 and self.constant_hessian is not None:
            facts |= _spectrum(self.constant_hessian)
        return Report(facts)

    def value(self, leaves: Leaves) -> float:
        return float(self._value(leaves))

    def residuals(self, sign: int) -> Residuals:
        return formula_residuals(self.formula, tuple(self.sliders.values()), sign)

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
            parts = (rounded_point(part, digits) for part in (exact(state.x), noise(state.step)))
            return ["g is the true gradient {} plus the noise {}.".format(*parts)]

        return Estimator(noisy, False, describe)


def noise_draws(seed: int, first: int, count: int, variables: int) -> Floats:
    """The standard normals behind the noise of `count` steps from `first`, a row each."""
    blocks = range(first // _NOISE_BLOCK, (first + count - 1) // _NOISE_BLOCK + 1)
    draws = [np.random.default_rng([seed, block]).normal(size=(_NOISE_BLOCK, variables)) for block in blocks]
    return np.concatenate(draws)[first % _NOISE_BLOCK :][:count]


@lru_cache(maxsize=64)
def _normals(seed: int, block: int, count: int) -> list[list[float]]:
    normals: list[list[float]] = noise_draws(seed, block * _NOISE_BLOCK, _NOISE_BLOCK, count).tolist()
    return normals
