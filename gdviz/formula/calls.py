"""The grammar of functions, with brackets and without, and of cases."""

import math
from functools import reduce

from gdviz.formula import ambiguities, sums
from gdviz.formula.cursor import Cursor
from gdviz.formula.functions import ARRAY_FUNCTIONS, FUNCTIONS, REDUCTIONS, SHORTHANDS
from gdviz.formula.tokens import Token
from gdviz.formula.tree import ONE, FormulaError, Node, Span, names, number, spanning
from gdviz.notation import counted

_INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}


def function(parser: Cursor) -> Node:
    if parser.next.text in REDUCTIONS and (tree := sums.reduction(parser)):
        return tree
    start, token, base = parser.at, parser.take(), parser.accept("base")
    name, exponent, degree, after_name = token.text, None, None, parser.at
    if caret := parser.accept("^"):
        with parser.nested("Powers and functions", caret):
            exponent = spanning("neg", parser.atom()) if parser.accept("-") else parser.atom()
    is_inverse = exponent is not None and exponent.op == "neg" and exponent.args[0].equals(1)
    if is_inverse and name in _INVERSES:
        name, exponent = _INVERSES[name], None
    if parser.typed(token) == r"\sqrt" and parser.next.text == "[":
        degree = parser.atom()
    first = parser.at
    args = _arguments(parser, start)
    if is_inverse:
        ambiguities.check_inverse(parser.passage, name, (start, after_name, first, parser.at))
    if name == "log" and parser.tokens[first].text == "[":
        # Mathematica's Log[b, x] has the base first.
        args.reverse()
    if base:
        args.append(_base(parser, base))
    if degree:
        name, args = "pow", [*args, spanning("/", ONE, degree, span=degree.span)]
    tree = _applied(parser, name, args, parser.since(token), first)
    return spanning("^", tree, exponent, span=tree.span) if exponent else tree


def method(parser: Cursor, owner: Node) -> Node:
    """x.dot(y) is dot(x, y)."""
    token, first = parser.take(), parser.at
    args = listed(parser) if parser.passage.touches(first, "open") and parser.typed(token) != ".size" else []
    if owner.op == "name" and token.text in FUNCTIONS and len(args) == FUNCTIONS[token.text].arity:
        # Under any name, what stands before the dot is a module.
        return _applied(parser, token.text, args, parser.since(token), first)
    return _applied(parser, token.text, [owner, *args], (owner.span[0], parser.since(token)[1]), first)


def listed(parser: Cursor) -> list[Node]:
    """The arguments in brackets."""
    args: list[Node] = []
    is_method = parser.passage.kind(parser.at - 1) == "method"
    with parser.enclosed():
        while parser.accept(",") if args else not (is_method and parser.next.kind == "close"):
            args.append(_argument(parser))
    return args


def _argument(parser: Cursor) -> Node:
    keyword = parser.next
    if keyword.text not in ("ord", "p", "axis", "dim") or parser.passage.kind(parser.at + 1) != "=":
        return sums.ranged(parser)
    parser.at += 2
    value = parser.sum()
    return value if keyword.text in ("ord", "p") else spanning("axis", value)


def _base(parser: Cursor, token: Token) -> Node:
    try:
        return Node("number", value=float(token.text), span=token.span)
    except ValueError:
        raise FormulaError("The base of a logarithm must be a number.", token.span) from None


def _arguments(parser: Cursor, function: int) -> list[Node]:
    if parser.next.kind == "open" and parser.next.text != "|":
        return listed(parser)
    first, spelling = parser.at, parser.passage.typed(function)
    with parser.nested("Powers and functions", parser.tokens[function]):
        if spelling in ("√", "∛") and first == function + 1:
            ambiguities.check_radicand(parser.passage, first)
        if spelling in ("√", "∛", r"\sqrt"):
            return [parser.atom()]
        outer, parser.in_bare_argument = parser.in_bare_argument, True
        tree = parser.signed()
        while _continues_argument(parser, tree):
            tree = spanning("*", tree, parser.signed())
        parser.in_bare_argument = outer
        ambiguities.check_argument(parser.passage, tree, (function, first, parser.at))
        return [tree]


def _continues_argument(parser: Cursor, so_far: Node) -> bool:
    """sin 2x cos y is sin(2x)·cos(y) and sin x eˣ is sin(x)·eˣ, but a number takes a bracket: cos π(x + y)."""
    token = parser.next
    if not names(so_far) and token.kind in ("open", "frac", "constant"):
        return True
    return token.kind == "name" or (token.kind == "constant" and token.text == "pi")


def _applied(parser: Cursor, name: str, args: list[Node], span: Span, first: int) -> Node:
    if name in ARRAY_FUNCTIONS or (name in REDUCTIONS and (len(args) == 1 or args[-1].op == "axis")):
        return _on_arrays(name, args, span)
    if name == "nsinc" and len(args) == 1:
        return spanning("sinc", spanning("*", Node("constant", name="pi"), args[0], span=span), span=span)
    if name in ("max", "min", "hypot") and len(args) > 2:
        return reduce(lambda a, b: spanning(name, a, b, span=span), args)
    if name == "log" and len(args) == 2:
        if args[1].equals(2) or args[1].equals(10):
            return spanning(f"log{args[1].value:.0f}", args[0], span=span)
        return spanning("/", *(spanning("log", arg, span=span) for arg in args), span=span)
    arity = FUNCTIONS[name].arity if name in FUNCTIONS else SHORTHANDS.get(name, 1)
    if len(args) != arity:
        commas = (parser.decimal_comma(at) for at in range(first, parser.at) if len(args) > arity)
        reason = f"{name} takes {counted(arity, 'argument')}, not {len(args)}."
        raise next(filter(None, commas), FormulaError(reason, span))
    if name == "clip":
        return spanning("min", spanning("max", *args[:2], span=span), args[2], span=span)
    if name in ("pow", "square"):
        return spanning("^", args[0], args[1] if name == "pow" else number(2), span=span, name=".^")
    return spanning(name, *args, span=span)


def _on_arrays(name: str, args: list[Node], span: Span) -> Node:
    if name == "diag" and len(args) > 1 and all(arg.op not in ("list", "rows") for arg in args):
        args = [spanning("list", *args)]
    least, most = ARRAY_FUNCTIONS.get(name, (1, 2))
    if not least <= len(args) <= most:
        wanted = counted(most, "argument") if least == most else f"{least} to {most} arguments"
        raise FormulaError(f"{name} takes {wanted}, not {len(args)}.", span)
    match name:
        case "array":
            return args[0]
        case "matmul":
            return spanning("@", *args, span=span)
        case "multiply":
            return spanning("*", *args, span=span, name=".*")
        case "solve":
            return spanning("@", spanning("inv", args[0]), args[1], span=span)
        case "quad_form":
            return spanning("@", spanning("@", spanning("transpose", args[0]), args[1]), args[0], span=span)
        case "sum_squares":
            return spanning("sum", spanning("^", args[0], number(2), span=span, name=".^"), span=span)
        case "norm" if len(args) == 2 and args[1].name.lower() == "inf":
            args[1] = number(math.inf)
        case "norm" if len(args) == 2 and args[1].name == "F":
            return spanning("norm", args[0], span=span, name="F")
    return spanning(f"{name} of" if name in ("max", "min") else name, *args, span=span)


def cases(parser: Cursor) -> Node:
    rows: list[tuple[Node, Node]] = []
    tree = Node("constant", name="undefined")
    while not parser.accept("endcases"):
        value = parser.sum()
        parser.accept(",")
        if not parser.accept("&"):
            raise parser.unexpected()
        if parser.accept("otherwise"):
            tree = value
        else:
            rows.append((parser.condition(), value))
        parser.accept(",")
        parser.accept("row")
    for condition, value in reversed(rows):
        tree = spanning("if", condition, value, tree, span=value.span)
    return tree
