"""Redoes a line of arithmetic from its numbers as shown, to learn whether it may say = or must say ≈."""

import math
import operator
from collections.abc import Callable, Mapping
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.parser import builtin
from gdviz.formula.tree import Node, fold, nodes, number
from gdviz.notation import agrees, as_shown

_ALL_DIGITS = 17
_CLEAN_DIGITS = 12
_DECIMALS = Context(prec=50, Emin=-400, Emax=400, traps=[])
"""In float64, 1 − 0.999 is not 0.001, and a reader's is."""
_UNDEFINED = Decimal("NaN")


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    if base < 0 and math.isfinite(exponent) and exponent != exponent.to_integral_value():
        # An odd root of a negative number is real.
        ratio = Fraction(exponent).limit_denominator(999)
        return (-base) ** exponent * (-1 if ratio.numerator % 2 else 1) if ratio.denominator % 2 else _UNDEFINED
    return base**exponent if exponent else Decimal(1)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "times": operator.mul, "/": operator.truediv},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne},
    **{"and": operator.and_, "or": operator.or_},
    **{"sqrt": Decimal.sqrt, "exp": Decimal.exp, "log": Decimal.ln},
    "neg": operator.neg,
    "^": _power,
    "abs": abs,
    "max": max,
    "min": min,
    "sign": lambda u: u.compare(0),
    "cbrt": lambda u: _power(u, Decimal(1) / 3),
    "log2": lambda u: u.ln() / Decimal(2).ln(),
    "if": lambda condition, then, otherwise: then if condition else otherwise,
}


@cache
def _mpmath() -> Any:
    import mpmath

    # A context of our own, since sympy changes the shared one from other threads.
    context = mpmath.mp.clone()
    context.dps = _DECIMALS.prec
    return context


def _transcendental(name: str, args: list[Decimal]) -> Decimal:
    if name == "undefined" or not all(map(math.isfinite, args)):
        return _UNDEFINED
    mp = _mpmath()
    value = getattr(mp, name)(*(mp.mpf(str(arg)) for arg in args))
    return _DECIMALS.create_decimal(str(value)) if isinstance(value, mp.mpf) else _UNDEFINED


@lru_cache(maxsize=256)
def _in_order(tree: Node) -> list[Node]:
    return nodes(tree)


def _redone(tree: Node, values: Mapping[str, Decimal]) -> Decimal:
    known: dict[Node, Decimal] = {}
    for node in _in_order(tree):
        args = [known[arg] for arg in node.args]
        if node.op in _OPERATIONS:
            known[node] = _OPERATIONS[node.op](*args)
        elif node.op == "name":
            known[node] = values[node.name]
        elif node.op == "number":
            known[node] = Decimal(repr(node.value))
        elif node.op != "constant" and (body := FUNCTIONS[node.op].body):
            known[node] = _redone(builtin(body), dict(zip("uv", args, strict=False)))
        else:
            known[node] = _transcendental(node.name or node.op, args)
    return known[tree]


def _worked(tree: Node, values: Mapping[str, float], digits: int) -> Decimal:
    with localcontext(_DECIMALS):
        return _redone(tree, {name: as_shown(value, digits) for name, value in values.items()})


def is_true(tree: Node, values: Mapping[str, float], result: float, digits: int, shown: int = 0) -> bool:
    """With the result rounded to so many digits, and the values too unless they are `shown` with more."""
    return agrees(_worked(tree, values, shown or digits), result, digits)


def digits_and_sign(tree: Node, values: Mapping[str, float], result: float, digits: int) -> tuple[int, str]:
    """The digits to show of the values, and then = or ≈ for the result.

    They get more than the result where terms cancel, since even ≈ would puzzle in 3 × 2 − 6 ≈ −6.78e−7.
    """
    for shown in range(digits, _ALL_DIGITS + 1) if math.isfinite(result) else ():
        if agrees(worked := _worked(tree, values, shown), result, digits):
            return shown, "="
        if agrees(worked, result, max(1, min(3, digits - 1))):
            return shown, "≈"
    return digits, "≈" if math.isfinite(result) else "="


def without_noise(tree: Node, typed: Node) -> Node:
    """A derivative's numbers were folded in float64, where 1.1 − 1 is 0.10000000000000009."""
    given = {node.value for node in nodes(typed) if node.op == "number"}

    def visit(node: Node, args: list[Node]) -> Node:
        if node.op != "number" or node.value in given:
            return node.with_args(args)
        return number(float(f"{node.value:.{_CLEAN_DIGITS}g}"))

    return fold(tree, visit)


def is_rounded(tree: Node, typed: Node) -> bool:
    """Whether it has a number that was not typed and does not end, such as 6.66666666667 for 2/0.3."""
    given = {node.value for node in nodes(typed)}
    return any(
        node.value not in given and float(f"{node.value:.{_CLEAN_DIGITS - 2}g}") != node.value for node in nodes(tree)
    )
