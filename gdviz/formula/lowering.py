"""Rewrites a typed tree into the one that is computed: the same function, safe in floating point."""

import math
import operator
from collections.abc import Callable
from functools import reduce

from gdviz.formula.compiling import evaluate
from gdviz.formula.parser import builtin
from gdviz.formula.printing import show
from gdviz.formula.tree import CONDITIONS, CONSTANTS, ZERO, FormulaError, Node, call, fold, number, substitute

_MOST_TERMS = 16
# An expanded sum has thousands of constants, too many to compile one by one.
_ARITHMETIC: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "neg": operator.neg,
}


def lower(tree: Node) -> Node:
    """Folds constants in float64, and refuses those that have no value."""
    return fold(tree, _visit)


def _visit(typed: Node, args: list[Node]) -> Node:
    if typed.op == "constant" and typed.name != "undefined":
        return number(CONSTANTS[typed.name])
    node = typed.with_args(args)
    if node.op == "/" and args[1].equals(0):
        raise FormulaError("Division by zero.", typed.span)
    if node.op == "^":
        node = _power(node, typed.args[1])
    if args and all(arg.op == "number" for arg in args) and node.op not in CONDITIONS:
        return _folded(node, typed)
    if node.op == "/":
        return _quotient(*args) or node
    if node.op in ("log", "log1p"):
        return _logarithm(args[0] if node.op == "log" else call("+", number(1), args[0])) or node
    return node


def _folded(node: Node, typed: Node) -> Node:
    value = _ARITHMETIC[node.op](*(arg.value for arg in node.args)) if node.op in _ARITHMETIC else evaluate(node, {})
    if math.isfinite(value):
        return number(value)
    at_a_pole = node.args[0].equals(0) or typed.op in ("atanh", "log1p")
    if math.isnan(value) or at_a_pole:
        reason = "Division by zero." if typed.op == "^" and at_a_pole else f"{show(typed, 'text')} has no real value."
        raise FormulaError(reason, typed.span)
    raise FormulaError("The number is too large: the limit is about 1.8e308.", typed.span)


def _power(node: Node, typed_exponent: Node) -> Node:
    base, exponent = node.args
    if base.equals(math.e):
        return call("exp", exponent)
    if exponent.equals(-1):
        return _quotient(number(1), base) or node
    if exponent.equals(0.5):
        return call("sqrt", base)
    fraction = _fraction(typed_exponent)
    if fraction is None or fraction[1] % 2 == 0 or fraction[1] == 1:
        return node
    # An odd root of a negative number is real.
    if fraction == (1, 3):
        return call("cbrt", base)
    text = "if(u < 0, -((-u)^v), u^v)" if fraction[0] % 2 else "abs(u)^v"
    return substitute(builtin(text), {"u": base, "v": exponent})


def _fraction(node: Node) -> tuple[int, int] | None:
    """A typed ratio of whole numbers in lowest terms."""
    sign = -1 if node.op == "neg" else 1
    node = node.args[0] if node.op == "neg" else node
    if node.op != "/":
        return None
    top, bottom = node.args
    if top.op == "neg":
        sign, top = -sign, top.args[0]
    if not all(part.op == "number" and part.value.is_integer() for part in (top, bottom)):
        return None
    common = math.gcd(int(top.value), int(bottom.value))
    return sign * int(top.value) // common, int(bottom.value) // common


def _exponents(node: Node) -> list[Node] | None:
    """[a, b, …] if the node is exp(a) + exp(b) + …, counting a positive constant c as exp(ln c)."""
    exponents: list[Node] = []
    terms = [node]
    while terms and len(terms) + len(exponents) <= _MOST_TERMS:
        term = terms.pop()
        if term.op == "+":
            terms += reversed(term.args)
        elif (exponent := _exponent(term)) is None:
            return None
        else:
            exponents.append(exponent)
    return exponents if not terms and len(exponents) > 1 else None


def _exponent(term: Node) -> Node | None:
    if term.op == "exp":
        return term.args[0]
    if term.op == "number" and term.value > 0:
        return number(math.log(term.value))
    if term.op == "*" and [arg.op for arg in term.args] == ["number", "exp"] and term.args[0].value > 0:
        return call("+", term.args[1].args[0], number(math.log(term.args[0].value)))
    return None


def _log_of_sum(exponents: list[Node]) -> Node:
    def pair(a: Node, b: Node) -> Node:
        return call("softplus", b if a.equals(0) else a) if a.equals(0) or b.equals(0) else call("logaddexp", a, b)

    return reduce(pair, exponents)


def _difference(a: Node, b: Node) -> Node:
    return a if b.equals(0) else call("neg", b) if a.equals(0) else call("-", a, b)


def _logarithm(argument: Node) -> Node | None:
    if argument.op == "-" and argument.args[0].equals(1) and argument.args[1].op == "sigmoid":
        return call("neg", call("softplus", *argument.args[1].args))
    if argument.op == "sigmoid":
        return call("neg", call("softplus", call("neg", *argument.args)))
    exponents = _exponents(argument)
    return _log_of_sum(exponents) if exponents else None


def _quotient(top: Node, bottom: Node) -> Node | None:
    """A ratio over a sum of exponentials, as sigmoids, which cannot overflow."""
    exponents = _exponents(bottom)
    if exponents is None:
        return None
    return (_over_sum(top, exponents) if top.op in ("+", "-") else None) or _over(top, exponents)


def _over_sum(top: Node, exponents: list[Node]) -> Node | None:
    # tanh written out is (exp(x) − exp(−x)) / (exp(x) + exp(−x)).
    left, right = (_over(part, exponents) for part in top.args)
    has_exp = any(part.op == "exp" for part in top.args)
    return call(top.op, left, right) if left and right and has_exp else None


def _over(top: Node, exponents: list[Node]) -> Node | None:
    factor, exponent = top, ZERO
    if top.op == "exp":
        factor, exponent = number(1), top.args[0]
    elif top.op == "*" and top.args[1].op == "exp":
        factor, exponent = top.args[0], top.args[1].args[0]
    texts = [show(each) for each in exponents]
    if show(exponent) not in texts:
        return None
    own = texts.index(show(exponent))
    share = call("sigmoid", _difference(exponent, _log_of_sum(exponents[:own] + exponents[own + 1 :])))
    return share if factor.equals(1) else call("*", factor, share)
