"""The places and lengths that a formula's own text names: `((x - 40)/0.2)^2` names 40 and 0.2.

No sampling finds a narrow well far off, since f underflows all around it, and a bowl has no width but the typed one.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gdviz.analysis.critical_points import MOST_VARIABLES
from gdviz.arrays import Floats, norms
from gdviz.formula.tree import Node, fold
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import HasVariables

_MOST_PLACES = 16
_MOST_EQUATIONS = 48


class Anchors(NamedTuple):
    places: Floats
    """A row each. The first is the origin, and the last is that of the formula as a whole."""
    shortest: Floats
    """For each variable, the least distance over which the inside of a function or a power changes by 1."""
    longest: Floats


class _Part(NamedTuple):
    """A subtree. With z = (x, 1), it is zᵀ·form·z if its degree is at most 2."""

    form: Floats | None
    degree: int
    equations: Floats
    """Rows r, with r·z = 0 where the polynomials inside it vanish or turn."""


def anchors_of(problem: HasVariables) -> Anchors:
    size = problem.layout.size
    if not isinstance(problem, Symbolic) or size > MOST_VARIABLES:
        return Anchors(np.zeros((1, size)), np.ones(size), np.ones(size))
    reader = _Reader(problem.variables, problem.sliders)
    whole = reader.place(reader.equations(fold(problem.formula.computed, reader.visit)))
    inner = [place for place in dict.fromkeys(reader.places) if any(place) and place != whole]
    places = dict.fromkeys([(0.0,) * size, *inner[-_MOST_PLACES:], whole])
    lengths = np.ma.masked_outside(np.ma.masked_invalid([np.full(size, np.nan), *reader.lengths]), 1e-60, 1e60)
    return Anchors(np.array(list(places)), lengths.min(axis=0).filled(1.0), lengths.max(axis=0).filled(1.0))


class _Reader:
    def __init__(self, variables: tuple[str, ...], sliders: Mapping[str, float]) -> None:
        self.variables, self.sliders = variables, sliders
        self.places: list[tuple[float, ...]] = []
        self.lengths: list[Floats] = []
        self._basis = np.eye(len(variables) + 1)
        self._solved: dict[bytes, tuple[float, ...]] = {}

    def visit(self, node: Node, parts: list[_Part]) -> _Part:
        if polynomial := self._polynomial(node, parts):
            return _Part(*polynomial, self._basis[:0])
        if node.op not in ("+", "-", "*", "neg"):
            self._measure(parts[1:] if node.op == "/" else parts)
        equations = np.concatenate([self._basis[:0], *map(self.equations, parts)])[-_MOST_EQUATIONS:]
        self.places.append(self.place(equations))
        return _Part(None, 3, equations)

    def _polynomial(self, node: Node, parts: list[_Part]) -> tuple[Floats, int] | None:
        one = self._basis[-1]
        if node.op == "name" and node.name in self.variables:
            return _product(self._basis[self.variables.index(node.name)], one), 1
        if node.op in ("name", "number"):
            return self.sliders.get(node.name, node.value) * np.outer(one, one), 0
        forms, degrees = [part.form for part in parts if part.form is not None], [part.degree for part in parts]
        if len(forms) < len(parts):
            return None
        match node.op, degrees:
            case "neg", _:
                return -forms[0], degrees[0]
            case "+" | "-", _:
                return forms[0] + (forms[1] if node.op == "+" else -forms[1]), max(degrees)
            case "*", [0, degree]:
                return forms[0][-1, -1] * forms[1], degree
            case "*" | "/", [degree, 0]:
                return forms[0] * forms[1][-1, -1] ** (1 if node.op == "*" else -1), degree
            case "*", [1, 1]:
                return _product(_line(forms[0]), _line(forms[1])), 2
            case "^", [0, 0]:
                return forms[0][-1, -1] ** forms[1][-1, -1] * np.outer(one, one), 0
            case "^", [1, 0] if forms[1][-1, -1] == 2:
                self._measure(parts)
                return _product(_line(forms[0]), _line(forms[0])), 2
        return None

    def _measure(self, parts: list[_Part]) -> None:
        for form, degree, _ in parts:
            if form is not None and degree:
                self.lengths.append(np.abs(_line(form) if degree == 1 else np.diag(form))[:-1] ** (-1 / degree))

    def equations(self, part: _Part) -> Floats:
        if part.form is None:
            return part.equations
        rows = _line(part.form)[None] if part.degree == 1 else part.form[:-1]
        rows = rows / norms(rows[:, :-1])[:, None]
        return np.asarray(rows[np.abs(rows).max(axis=1) < 1e60])

    def place(self, equations: Floats) -> tuple[float, ...]:
        if (key := equations.tobytes()) not in self._solved:
            point = np.linalg.lstsq(equations[:, :-1], -equations[:, -1])[0]
            # Without the solver's rounding, a typed number is met exactly.
            self._solved[key] = tuple(float(f"{value:.14g}") + 0.0 for value in point)
        return self._solved[key]


def _product(first: Floats, second: Floats) -> Floats:
    outer = np.outer(first, second)
    return np.asarray((outer + outer.T) / 2, dtype=float)


def _line(form: Floats) -> Floats:
    """The coefficients of a form of degree 1."""
    return np.append(2 * form[-1, :-1], form[-1, -1])
