"""Sums of squares, for the methods that use their residuals."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import gradient
from gdviz.formula.reading import Formula
from gdviz.formula.squares import squares_of
from gdviz.formula.tree import call, names
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import HasVariables


class Residuals(NamedTuple):
    """The objective is weight·‖r‖², plus a constant."""

    weight: float
    at: Callable[[Leaves], Floats]
    jacobian: Callable[[Leaves], Iterable[Floats]]
    """In blocks of rows, since a large table's would not fit in memory."""

    def normal_equations(self, x: Leaves, r: Floats) -> tuple[Floats, Floats]:
        """Jᵀr and JᵀJ."""
        blocks = iter(self.jacobian(x))
        block = next(blocks)
        done, pull, gram = len(block), r[: len(block)].dot(block), block.T.dot(block)
        for block in blocks:
            pull += r[done : done + len(block)].dot(block)
            gram += block.T.dot(block)
            done += len(block)
        return pull, gram


class HasResiduals(HasVariables):
    @abstractmethod
    def residuals(self, sign: int) -> Residuals:
        """Those of sign·f. Where that is no sum of squares, an InputError has a clause that says why."""


@lru_cache(maxsize=8)
def _compiled(formula: Formula) -> tuple[list[Function], list[int]]:
    """The weights, the residuals, the Jacobian's entries that may not be zero, and their flat places."""
    squares, columns = squares_of(formula.computed, formula.variables), {v: i for i, v in enumerate(formula.variables)}
    roots = [call("*", call("sqrt", call("abs", weight)), root) for weight, root in squares]
    entries, places = [], []
    for row, root in enumerate(roots):
        used = [name for name in names(root) if name in columns]
        entries += gradient(root, used)
        places += [row * len(columns) + columns[name] for name in used]
    weights = Function([], [weight for weight, _ in squares], formula.sliders)
    at, partials = (Function([formula.variables], trees, formula.sliders) for trees in (roots, entries))
    return [weights, at, partials], places


@lru_cache(maxsize=8)
def formula_residuals(formula: Formula, sliders: tuple[float, ...], sign: int) -> Residuals:
    functions, places = _compiled(formula)
    weights, at, partials = (each.for_floats(*sliders) for each in functions)
    if not all(sign * weight >= 0 for weight in weights()):
        raise InputError("a square is subtracted" if sign > 0 else "under ascent each square must be subtracted")
    shape, indices = (len(weights()), len(formula.variables)), np.array(places, dtype=int)

    def jacobian(x: Leaves) -> list[Floats]:
        matrix = np.zeros(shape)
        matrix.put(indices, partials(x))
        return [matrix]

    return Residuals(1.0, lambda x: np.array(at(x)), jacobian)
