"""Syntax trees to straight-line Python.

The source holds only this module's templates, made-up identifiers and float literals. No typed
text reaches it.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.parser import builtin
from gdviz.formula.tree import COMPARISONS, CONSTANTS, Node, call, fold, number, substitute

Compiled = Callable[..., Any]
Shape: TypeAlias = "Node | Sequence[Shape]"

_SHARED = {op: f"{{0}} {op} {{1}}" for op in ("+", "-", "*", *COMPARISONS)} | {
    "neg": "-{0}",
    "^": "pow({0}, {1})",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
}
_FOR_FLOATS = _SHARED | {
    "/": "{0} / {1}",
    "if": "{1} if {0} else {2}",
    "max": "{0} if ({0} >= {1}) | ({0} != {0}) else {1}",
    "min": "{0} if ({0} <= {1}) | ({0} != {0}) else {1}",
    "sign": "1.0 if {0} > 0.0 else -1.0 if {0} < 0.0 else abs({0})",
    "times": "0.0 if ({0} == 0.0) | ({1} == 0.0) else {0} * {1}",
}
_FOR_ARRAYS = _SHARED | {
    "/": "divide({0}, {1})",
    "if": "where({0}, {1}, {2})",
    "max": "maximum({0}, {1})",
    "min": "minimum({0}, {1})",
    "times": "where(({0} == 0.0) | ({1} == 0.0), 0.0, {0} * {1})",
}


def _erf(values: Any) -> Any:
    from scipy.special import erf

    return erf(values)


_FLOAT_NAMES: dict[str, Any] = {
    **{name: getattr(math, name) for name in (*FUNCTIONS, "pow", "inf", "nan") if hasattr(math, name)},
    "floor": lambda value: float(math.floor(value)),
}
_ARRAY_NAMES: dict[str, Any] = {
    **{name: getattr(np, name) for name in (*FUNCTIONS, *_FLOAT_NAMES) if hasattr(np, name)},
    **{"asarray": np.asarray, "errstate": np.errstate},
    **{"divide": np.divide, "where": np.where, "maximum": np.maximum, "minimum": np.minimum, "erf": _erf},
}


class Statement(NamedTuple):
    target: str
    op: str
    operands: tuple[str, ...]


class Program:
    """Collects the statements that compute trees. Equal subexpressions are computed once."""

    def __init__(self, identifiers: Mapping[str, str], arrays: bool = False) -> None:
        self.statements: list[Statement] = []
        self._identifiers = identifiers
        self._templates = _FOR_ARRAYS if arrays else _FOR_FLOATS
        self._targets: dict[tuple[str, ...], str] = {}
        self._seen: dict[Node, str] = {}

    def add(self, tree: Node) -> str:
        """The identifier or literal that will hold the tree's value."""
        return fold(tree, self._visit, self._seen)

    def _visit(self, node: Node, operands: list[str]) -> str:
        if node.op == "name":
            return self._identifiers[node.name]
        if not node.args:
            return f"({float(CONSTANTS.get(node.name, node.value))!r})"
        if expanded := _expansion(node):
            return self.add(expanded)
        return self.apply(node.op, *operands)

    def apply(self, op: str, *operands: str) -> str:
        if (key := (op, *operands)) not in self._targets:
            self._targets[key] = f"t{len(self._targets)}"
            self.statements.append(Statement(self._targets[key], op, operands))
        return self._targets[key]

    def total(self, operands: Sequence[str]) -> str:
        return reduce(partial(self.apply, "+"), operands)

    def line(self, statement: Statement) -> str:
        target, op, operands = statement
        template = self._templates.get(op) or f"{op}({', '.join(['{}'] * len(operands))})"
        return f"{target} = {template.format(*operands)}"


def numbered(names: Sequence[str], prefix: str) -> dict[str, str]:
    return {name: f"{prefix}{index}" for index, name in enumerate(names)}


def _expansion(node: Node) -> Node | None:
    if node.op in FUNCTIONS and (body := FUNCTIONS[node.op].body):
        return substitute(builtin(body), dict(zip("uv", node.args, strict=False)))
    if node.op == "^" and node.args[1].op == "number" and node.args[1].value in range(1, 9):
        # Small powers multiply: faster than pow, and the same to the last bit in every back end.
        base, power = node.args[0], int(node.args[1].value)
        if power == 1:
            return base
        part = 1 if power % 2 else power // 2
        return call("*", call("^", base, number(power - part)), call("^", base, number(part)))
    return None


class Function:
    """`results` as a function of `arguments`, once `bind` has the values of `constants`.

    An argument is a name or a tuple of names, and results nest likewise.
    """

    def __init__(self, arguments: Sequence[str | Sequence[str]], results: Shape, constants: Sequence[str] = ()) -> None:
        self._arguments = arguments
        self._results = results
        self._constants = constants
        self._binder = cache(self._compile)

    def for_arrays(self, *constants: Any) -> Compiled:
        """Broadcasts. Gives inf and NaN, and leaves NumPy's warnings to the caller."""
        bound: Compiled = self._binder(True)(None, *constants)
        return bound

    def for_floats(self, *constants: float) -> Compiled:
        """Several times faster on single numbers, with the same inf and NaN."""

        def without_raising(*arguments: Any) -> Any:
            with np.errstate(all="ignore"):
                return _as_floats(self.for_arrays(*constants)(*arguments))

        bound: Compiled = self._binder(False)(without_raising, *constants)
        return bound

    def _compile(self, arrays: bool) -> Compiled:
        groups = [[group] if isinstance(group, str) else group for group in self._arguments]
        inputs = [*self._constants, *(name for group in groups for name in group)]
        identifiers = numbered(inputs, "v")
        program = Program(identifiers, arrays)
        kept: set[str] = set()

        def spell(shape: Shape) -> str:
            if isinstance(shape, Node):
                kept.add(operand := program.add(shape))
                return operand
            return f"({''.join(f'{spell(part)}, ' for part in shape)})"

        result = spell(self._results)
        arguments = ", ".join(f"a{index}" for index in range(len(groups)))
        body = [
            f"{identifiers[group] if isinstance(group, str) else _unpacked(group, identifiers)} = a{index}"
            for index, group in enumerate(self._arguments)
        ]
        fixed = {identifiers[name] for name in self._constants}
        once = list(map(program.line, _from_constants(program.statements, fixed))) if arrays else []
        each_call = [statement for statement in program.statements if statement.target not in fixed]
        body += _freeing(program, each_call, kept | fixed) if arrays else map(program.line, each_call)
        body.append(f"return {result}")
        if not arrays:
            guard = ["except (ArithmeticError, ValueError):", f" return without_raising({arguments})"]
            body = ["try:", *(f" {line}" for line in body), *guard]
        lines = [
            f"def bind(without_raising, {', '.join(identifiers[name] for name in self._constants)}):",
            # NumPy multiplies by a 0-d array faster than by a float.
            *([" with errstate(all='ignore'):", *(f"  {line}" for line in once)] if once else ()),
            *(f" {name} = asarray({name})" for name in sorted(fixed) if arrays),
            f" def function({arguments}):",
            *(f"  {line}" for line in body),
            " return function",
        ]
        namespace = dict(_ARRAY_NAMES if arrays else _FLOAT_NAMES)
        exec(compile("\n".join(lines), "<gdviz formula>", "exec"), namespace)
        binder: Compiled = namespace["bind"]
        return binder


def _unpacked(names: Sequence[str], identifiers: Mapping[str, str]) -> str:
    return f"[{', '.join(identifiers[name] for name in names)}]"


def _from_constants(statements: list[Statement], fixed: set[str]) -> Iterator[Statement]:
    """Those that need only literals and what is `fixed`, which their own results then join."""
    for statement in statements:
        if all(operand in fixed or operand[0] == "(" for operand in statement.operands):
            fixed.add(statement.target)
            yield statement


def _freeing(program: Program, statements: list[Statement], kept: set[str]) -> Iterator[str]:
    """Drops each array after its last use, or a long formula on a grid would take gigabytes."""
    last_use = {operand: statement for statement in statements for operand in statement.operands}
    for statement in statements:
        yield program.line(statement)
        for operand in set(statement.operands) - kept:
            if operand[0] == "t" and last_use[operand] is statement:
                yield f"del {operand}"


def _as_floats(result: Any) -> Any:
    return tuple(map(_as_floats, result)) if isinstance(result, tuple) else float(result)


def evaluate(tree: Node, values: Mapping[str, float]) -> float:
    """For a tree that is needed once."""
    return float(Function([list(values)], tree).for_floats()(list(values.values())))
