"""The sets with a projection in closed form: boxes, half-spaces and balls, and products of them.

The forms are trees, so that a single run and a compiled map share them. Their numbers are named constants, so that
a slider recompiles nothing.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from typing import Literal, NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.formula.compiling import Function
from gdviz.formula.compiling import Shape as Trees
from gdviz.formula.derivatives import gradient
from gdviz.formula.parser import builtin
from gdviz.formula.terms import degrees, terms_of
from gdviz.formula.tree import ONE, ZERO, Node, call, named, names, substitute
from gdviz.problems.constraints.pieces import NEAR_ORIGIN, ROUNDING, Pieces

Kind = Literal["low", "high", "half-space", "plane", "ball", "sphere", "hole"]


class Shape(NamedTuple):
    kind: Kind
    axes: tuple[int, ...]


class Recognised(NamedTuple):
    low: Floats
    high: Floats
    """The box, from the constraints that are linear in one variable."""
    form: "ClosedForm | None"
    constants: list[float]


def recognise(pieces: Pieces) -> Recognised:
    size = len(pieces.variables)
    low, high, origin = np.full(size, -np.inf), np.full(size, np.inf), pieces.at(np.zeros(size))
    others: list[tuple[Shape, list[float]] | None] = []
    for index, (value, normal) in enumerate(zip(origin.values, origin.normals, strict=True)):
        axes, is_equality = tuple(np.flatnonzero(normal).tolist()), pieces.is_equality[index]
        if pieces.degrees[index] > 1:
            others.append(_ball(pieces, index))
        elif not (axes and np.isfinite([value, *normal]).all()):
            others.append(None)
        elif len(axes) > 1:
            line = normal[list(axes)]
            others.append(
                (Shape("plane" if is_equality else "half-space", axes), [value, *line, *line / (line @ line)])
            )
        else:
            bound = -value / normal[axis := axes[0]] + 0.0
            low[axis] = max(low[axis], bound) if is_equality or normal[axis] < 0 else low[axis]
            high[axis] = min(high[axis], bound) if is_equality or normal[axis] > 0 else high[axis]
    parts = [each for each in others if each]
    taken = [*np.flatnonzero(np.isfinite(low) | np.isfinite(high)), *(i for shape, _ in parts for i in shape.axes)]
    if len(parts) < len(others) or len(set(taken)) < len(taken) or (low > high).any():
        return Recognised(low, high, None, [])
    parts += [(Shape("low", (axis,)), [low[axis]]) for axis in range(size) if low[axis] > -np.inf]
    parts += [(Shape("high", (axis,)), [high[axis]]) for axis in range(size) if high[axis] < np.inf]
    form = closed_form(tuple(shape for shape, _ in parts), size)
    return Recognised(low, high, form, [float(number) for _, numbers in parts for number in numbers])


def _ball(pieces: Pieces, index: int) -> tuple[Shape, list[float]] | None:
    """The piece as a·‖x − centre‖² + b, or as a·‖x − centre‖ + b."""
    variables, tree = pieces.variables, pieces.trees[index]
    square, is_root = tree, pieces.degrees[index] > 2
    if is_root:
        degree = degrees(tree, variables)
        varying = [term for term in terms_of(tree, variables, pieces.sliders) if degree[term.body]]
        if len(varying) != 1 or (inner := _radicand(varying[0].body)) is None or degrees(inner, variables)[inner] != 2:
            return None
        square = inner
    axes = [axis for axis, name in enumerate(variables) if name in names(square)]
    used = [variables[axis] for axis in axes]

    def value(trees: Trees, point: Floats) -> Floats:
        function = Function([variables], trees, list(pieces.sliders))
        return np.array(function.for_floats(*pieces.sliders.values())(point.tolist()))

    centre, slopes = np.zeros(len(variables)), gradient(square, used)
    hessian = value([gradient(slope, used) for slope in slopes], centre)
    if not (steepness := hessian[0, 0]) or not np.array_equal(hessian, steepness * np.eye(len(axes))):
        return None
    centre[axes] = -value(slopes, centre) / steepness + 0.0
    depth = pieces.values(centre)[index]
    if is_root:
        opening = varying[0].size * np.sqrt(steepness / 2) if value(square, centre) == 0 else np.nan
        radius = -depth / opening
    else:
        opening, radius = steepness, np.sqrt(-2 * depth / steepness)
    if not (0 < radius < math.inf or (radius == 0 and opening > 0)):
        return None
    kind: Kind = "sphere" if pieces.is_equality[index] and radius else "ball" if opening > 0 else "hole"
    return Shape(kind, tuple(axes)), [radius, ROUNDING * (radius + np.abs(centre).max()), *centre[axes]]


def _radicand(root: Node) -> Node | None:
    if root.op == "sqrt" or (root.op == "^" and root.args[1].equals(0.5)):
        return root.args[0]
    return call("+", *(call("*", arg, arg) for arg in root.args)) if root.op == "hypot" else None


def _tree(text: str, **parts: Node) -> Node:
    return substitute(builtin(text, " ".join(parts)), parts)


def _total(terms: Sequence[Node]) -> Node:
    return reduce(lambda a, b: call("+", a, b), terms)


def _dot(first: Sequence[Node], second: Sequence[Node]) -> Node:
    return _total([call("*", a, b) for a, b in zip(first, second, strict=True)])


def _moved(points: Sequence[Node], length: Node, heading: Sequence[Node]) -> list[Node]:
    return [_tree("x - t*d", x=x, t=length, d=d) for x, d in zip(points, heading, strict=True)]


class ClosedForm:
    def __init__(self, shapes: tuple[Shape, ...], size: int) -> None:
        self.is_box = all(shape.kind in ("low", "high") for shape in shapes)
        self.constants: list[str] = []
        self._x, self._g = ([f"#{name} {axis}" for axis in range(size)] for name in ("point", "slope"))
        self._projected, self._residuals = list(map(named, self._x)), list(map(named, self._g))
        for kind, axes in shapes:
            if kind in ("low", "high"):
                self._bound(kind, axes[0])
                continue
            x, g = [self._projected[axis] for axis in axes], [self._residuals[axis] for axis in axes]
            own = self._flat(kind, x, g) if kind in ("half-space", "plane") else self._round(kind, x, g)
            for axis, projected, residual in zip(axes, *own, strict=True):
                self._projected[axis], self._residuals[axis] = projected, residual

    def _constants(self, count: int) -> list[Node]:
        self.constants += [f"#set {len(self.constants) + index}" for index in range(count)]
        return list(map(named, self.constants[-count:]))

    def _bound(self, kind: Kind, axis: int) -> None:
        (bound,) = self._constants(1)
        held = "if(x <= b and g > 0, 0, g)" if kind == "low" else "if(x >= b and g < 0, 0, g)"
        self._projected[axis] = call("max" if kind == "low" else "min", self._projected[axis], bound)
        self._residuals[axis] = _tree(held, x=named(self._x[axis]), b=bound, g=self._residuals[axis])

    def _flat(self, kind: Kind, x: list[Node], g: list[Node]) -> tuple[list[Node], list[Node]]:
        (offset,), normal, dual = self._constants(1), self._constants(len(x)), self._constants(len(x))
        excess, push = call("+", _dot(normal, x), offset), _dot(normal, g)
        once = _moved(x, excess if kind == "plane" else call("max", excess, ZERO), dual)
        # Twice, so that what is left is the rounding of the new point and not of the old.
        left = call("+", _dot(normal, once), offset)
        if kind == "half-space":
            left = _tree("if(c > 0, r, 0)", c=excess, r=left)
            shifts = [
                _tree(f"abs(a)*({ROUNDING}*abs(x) + {NEAR_ORIGIN})", a=a, x=each)
                for a, each in zip(normal, x, strict=True)
            ]
            push = _tree("if(c >= -s and p < 0, p, 0)", c=excess, s=_total(shifts), p=push)
        return _moved(once, left, dual), _moved(g, push, dual)

    def _round(self, kind: Kind, x: list[Node], g: list[Node]) -> tuple[list[Node], list[Node]]:
        (radius, slack), centre = self._constants(2), self._constants(len(x))
        offsets = [call("-", each, middle) for each, middle in zip(x, centre, strict=True)]
        distance = call("sqrt", _dot(offsets, offsets))
        if kind == "ball":
            way, length = offsets, call("max", distance, radius)
        else:
            # From the very centre every way out is as short, so the first axis is taken.
            is_off = call(">", distance, ZERO)
            way, length = [call("if", is_off, offsets[0], ONE), *offsets[1:]], call("if", is_off, distance, ONE)
        projected = [_tree("c + u*(r/d)", c=c, u=u, r=radius, d=length) for c, u in zip(centre, way, strict=True)]
        push = _tree("p/(r*r)", p=_dot(offsets, g), r=radius)
        if kind != "sphere":
            is_out = call(">" if kind == "ball" else "<", distance, radius)
            projected = [call("if", is_out, new, old) for new, old in zip(projected, x, strict=True)]
            is_held = "d >= r - s and p < 0" if kind == "ball" else "d <= r + s and p > 0"
            push = _tree(f"if({is_held}, p, 0)", d=distance, r=radius, s=slack, p=push)
        return projected, _moved(g, push, offsets)

    def projected(self, point: Sequence[Node]) -> list[Node]:
        return self._filled(self._projected, dict(zip(self._x, point, strict=True)))

    def residuals(self, point: Sequence[Node], slopes: Sequence[Node]) -> list[Node]:
        return self._filled(self._residuals, dict(zip([*self._x, *self._g], [*point, *slopes], strict=True)))

    @staticmethod
    def _filled(trees: list[Node], scope: Mapping[str, Node]) -> list[Node]:
        return list(substitute(call("all", *trees), scope).args)

    @cached_property
    def projection(self) -> Function:
        return Function([self._x], self._projected, self.constants)

    @cached_property
    def residual(self) -> Function:
        return Function([self._x, self._g], self._residuals, self.constants)


closed_form = lru_cache(maxsize=32)(ClosedForm)
