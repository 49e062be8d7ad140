"""Constraints as smooth functions with their derivatives. Callers silence NumPy's warnings.

A convex kink becomes several pieces, as |x| + |y| ≤ 1 becomes four half-planes, since no one normal describes a corner.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import product
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.errors import InputError
from gdviz.formula.compiling import Function
from gdviz.formula.derivatives import directional, gradient
from gdviz.formula.reading import Formula
from gdviz.formula.terms import degrees, terms_of
from gdviz.formula.tree import ZERO, Node, call, fold, named, names
from gdviz.notation import rounded

MOST_PIECES = 256
"""Of one constraint."""
ROUNDING = 2e-13
"""A point this near to a boundary, as a share of the numbers that place them, is on it."""
NEAR_ORIGIN = 1e-25
_FEW = 8
"""So many points are quicker one by one than as arrays."""


class Linearized(NamedTuple):
    """The pieces at some points: (..., pieces), and for the normals (..., pieces, variables)."""

    values: Floats
    normals: Floats
    slack: Floats
    """What rounding may have made of a value of zero."""


class Pieces:
    def __init__(self, formula: Formula, sliders: Mapping[str, float]) -> None:
        self.variables, self.sliders = formula.variables, sliders
        self.trees: list[Node] = []
        owners = []
        for index, each in enumerate(formula.constraints):
            own = [each.computed] if each.is_equality else self._smooth_pieces(each.computed, each.text)
            self.trees += own
            owners += [index] * len(own)
        self.owners = np.array(owners)
        """The typed constraint that each piece belongs to."""
        self.is_equality: Mask = np.array([formula.constraints[index].is_equality for index in owners])
        self.degrees = [degrees(tree, self.variables)[tree] for tree in self.trees]
        self._curved = [index for index, degree in enumerate(self.degrees) if degree > 1]
        self._partials = self._derivatives()
        self._places = tuple(np.array(list(self._partials), dtype=int).reshape(-1, 2).T)
        self._values = self._function(self.trees)
        self._linearized = self._function([*self.trees, *map(_magnitude, self.trees), *self._partials.values()])

    def _smooth_pieces(self, tree: Node, text: str) -> list[Node]:
        """The tree is the greatest of them."""
        choices = []
        for factor, size, body in terms_of(tree, self.variables, self.sliders):
            sides = _sides(body, size) if degrees(body, self.variables)[body] else []
            parts = [part for side in sides for part in self._smooth_pieces(call("*", factor, side), text)]
            choices.append(parts or [call("*", factor, body)])
        if (count := math.prod(map(len, choices))) > MOST_PIECES:
            raise InputError(
                f"The constraint {shorten(text, 60, placeholder=' …')} has {rounded(min(count, 10**300))} sides, "
                f"past the limit of {MOST_PIECES}."
            )
        return [tree] if count == 1 else [reduce(lambda a, b: call("+", a, b), parts) for parts in product(*choices)]

    def _derivatives(self) -> dict[tuple[int, int], Node]:
        """Only those that are not zero, by piece and variable."""
        found = {}
        for piece, tree in enumerate(self.trees):
            used = [name for name in names(tree) if name in self.variables]
            for name, partial in zip(used, gradient(tree, used), strict=True):
                found[piece, self.variables.index(name)] = partial
        return found

    def _function(self, trees: Sequence[Node]) -> Function:
        return Function([self.variables], trees, list(self.sliders))

    def _over(self, function: Function, points: Floats) -> Floats:
        return tabulated(function, list(self.sliders.values()), points)

    def values(self, points: Floats) -> Floats:
        return self._over(self._values, points)

    def at(self, points: Floats) -> Linearized:
        table, count = self._over(self._linearized, points), len(self.trees)
        normals = np.zeros((*points.shape[:-1], count, len(self.variables)))
        normals[..., self._places[0], self._places[1]] = table[..., 2 * count :]
        shifts = (np.abs(normals) @ (ROUNDING * np.abs(points) + NEAR_ORIGIN)[..., None])[..., 0]
        slack = ROUNDING * table[..., count : 2 * count] + np.where(shifts < np.inf, shifts, 0.0)
        return Linearized(table[..., :count], normals, slack)

    def excess(self, values: Floats) -> Floats:
        """By how much each piece is broken. Not above zero where it holds."""
        return np.where(self.is_equality, np.abs(values), values)

    def hold(self, here: Linearized) -> Mask:
        return np.asarray(((self.excess(here.values) <= here.slack) & (here.values < np.inf)).all(axis=-1))

    @cached_property
    def _bending(self) -> Function:
        """(x, weights, direction) to the weighted Hessians times the direction, which keeps the trees short."""
        weights, direction = (
            [f"#weight {i}" for i in self._curved],
            {name: named(f"d {name}") for name in self.variables},
        )
        slopes = [ZERO] * len(self.variables)
        for (piece, axis), partial in self._partials.items():
            if self.degrees[piece] > 1:
                slopes[axis] = call("+", slopes[axis], call("times", named(f"#weight {piece}"), partial))
        arguments = [*self.variables, *weights, *(each.name for each in direction.values())]
        return Function([arguments], directional(slopes, direction), list(self.sliders))

    def curvature(self, points: Floats, weights: Floats) -> Floats:
        """The pieces' Hessians, summed with these weights: (..., variables, variables)."""
        size, given = len(self.variables), np.concatenate([points, weights[..., self._curved]], axis=-1)
        if not self._curved:
            return np.zeros((*points.shape, size))
        rows = np.empty((*points.shape, given.shape[-1] + size))
        rows[..., :-size], rows[..., -size:] = given[..., None, :], np.eye(size)
        if len(given := rows.reshape(-1, rows.shape[-1])) <= _FEW:
            return np.array([self._over(self._bending, row) for row in given]).reshape(*points.shape, size)
        return self._over(self._bending, rows)


def tabulated(function: Function, constants: Sequence[float], *arrays: Floats) -> Floats:
    """Its results along the last axis, where each array has its arguments."""
    *shape, size = arrays[0].shape
    if arrays[0].size == size:
        row = function.for_floats(*constants)(*(each.ravel().tolist() for each in arrays))
        return np.array(row, dtype=float).reshape(*shape, len(row))
    columns = function.for_arrays(*constants)(*([each[..., axis] for axis in range(size)] for each in arrays))
    table = np.empty((*shape, len(columns)))
    for index, column in enumerate(columns):
        table[..., index] = column
    return table


def _sides(body: Node, size: float) -> list[Node]:
    """What `size` times the body is the greatest of, if it is a convex kink."""
    if body.op == "abs" and size > 0:
        return [body.args[0], call("neg", body.args[0])]
    if body.op == "relu" and size > 0:
        return [body.args[0], ZERO]
    return list(body.args) if body.op == ("max" if size > 0 else "min") else []


def _magnitude(tree: Node) -> Node:
    """The sum of its terms' sizes, which sets how it is rounded."""

    def visit(node: Node, sizes: list[Node]) -> Node:
        return call("+", *sizes) if node.op in ("+", "-") else call("abs", node)

    return fold(tree, visit)
