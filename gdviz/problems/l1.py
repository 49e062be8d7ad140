"""The L1 terms of an objective, Σ wᵢ|xᵢ − cᵢ|, which a proximal step takes exactly."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.formula.compiling import evaluate
from gdviz.formula.derivatives import gradient
from gdviz.formula.terms import degrees, terms_of
from gdviz.formula.tree import Node, names
from gdviz.problems.problem import HasVariables


class L1(NamedTuple):
    weights: Floats
    centres: Floats

    def values(self, points: Floats) -> Floats:
        return np.asarray(np.abs(points - self.centres) @ self.weights)

    def gradients(self, points: Floats) -> Floats:
        """Zero at a kink, as a formula's are."""
        return np.asarray(self.weights * np.sign(points - self.centres))

    def at_kinks(self, points: Floats) -> Mask:
        return np.asarray((points == self.centres) & (self.weights > 0))

    def residuals(self, points: Floats, gradients: Floats) -> Floats:
        """The shortest subgradients: the gradient mapping, for a step that tends to zero."""
        return np.where(self.at_kinks(points), gradients - np.clip(gradients, -self.weights, self.weights), gradients)


class HasL1(HasVariables):
    """Its values and gradients may include L1 terms, which it can name."""

    @abstractmethod
    def l1(self, sign: int) -> L1:
        """Those of sign·f."""


def l1_of(problem: HasVariables, sign: int) -> L1:
    return problem.l1(sign) if isinstance(problem, HasL1) else L1(*np.zeros((2, problem.layout.size)))


def find_l1(tree: Node, variables: Sequence[str], sliders: Mapping[str, float], sign: int) -> L1:
    """A variable has one kink. Any other, or one that bends the wrong way, is left to the gradient."""
    kinks: dict[tuple[int, float], float] = {}
    for _, size, body in terms_of(tree, variables, sliders):
        if body.op != "abs" or degrees(inner := body.args[0], variables)[inner] != 1:
            continue
        if len(used := [name for name in names(inner) if name in variables]) == 1:
            slope, offset = (evaluate(each, {**sliders, used[0]: 0.0}) for each in (*gradient(inner, used), inner))
            if slope and evaluate(inner, {**sliders, used[0]: -offset / slope}) == 0:
                place = variables.index(used[0]), -offset / slope + 0.0
                kinks[place] = kinks.get(place, 0.0) + sign * size * abs(slope)
    found = L1(*np.zeros((2, len(variables))))
    for (axis, centre), weight in kinks.items():
        if weight > found.weights[axis]:
            found.weights[axis], found.centres[axis] = weight, centre
    return found
