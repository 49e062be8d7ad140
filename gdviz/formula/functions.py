"""The functions of the language. Texts here are in that language, over the arguments u and v."""

from typing import NamedTuple


class Function(NamedTuple):
    arity: int = 1
    body: str = ""
    """Its definition in other functions. Without one, `math` and NumPy provide it."""
    slopes: tuple[str, ...] = ()
    """Its partial derivatives, where sympy's are wrong at a kink or overflow."""


_STEPWISE = ("0",)
_SMOOTH = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log sqrt erf"

FUNCTIONS: dict[str, Function] = {
    **{name: Function() for name in _SMOOTH.split()},
    "cot": Function(body="1/tan(u)"),
    "sec": Function(body="1/cos(u)"),
    "csc": Function(body="1/sin(u)"),
    "coth": Function(body="1/tanh(u)"),
    "sech": Function(body="1/cosh(u)"),
    "atan2": Function(2),
    "log2": Function(slopes=("1/(u*log(2))",)),
    "log10": Function(slopes=("1/(u*log(10))",)),
    "log1p": Function(slopes=("1/(1 + u)",)),
    "expm1": Function(slopes=("exp(u)",)),
    "cbrt": Function(slopes=("1/(3*cbrt(u)^2)",)),
    "hypot": Function(2, slopes=("if(u == 0, 0, u/hypot(u, v))", "if(v == 0, 0, v/hypot(u, v))")),
    "abs": Function(slopes=("sign(u)",)),
    "sign": Function(slopes=_STEPWISE),
    "floor": Function(slopes=_STEPWISE),
    "ceil": Function(body="-floor(-u)", slopes=_STEPWISE),
    "round": Function(body="sign(u)*floor(abs(u) + 0.5)", slopes=_STEPWISE),
    "mod": Function(2, "u - v*floor(u/v)", ("1", "-floor(u/v)")),
    # A tie takes half of each side, which is a subgradient.
    "max": Function(2, slopes=("(1 + sign(u - v))/2", "(1 - sign(u - v))/2")),
    "min": Function(2, slopes=("(1 - sign(u - v))/2", "(1 + sign(u - v))/2")),
    "relu": Function(body="max(u, 0)", slopes=("if(u > 0, 1, 0)",)),
    "sigmoid": Function(body="if(u >= 0, 1, exp(-abs(u)))/(1 + exp(-abs(u)))", slopes=("sigmoid(u)*sigmoid(-u)",)),
    "softplus": Function(body="max(u, 0) + log1p(exp(-abs(u)))", slopes=("sigmoid(u)",)),
    "logaddexp": Function(2, "max(u, v) + log1p(exp(-abs(u - v)))", ("sigmoid(u - v)", "sigmoid(v - u)")),
    "sinc": Function(
        body="if(u == 0, 1, sin(u)/u)",
        # Near 0 the quotient would cancel.
        slopes=("if(abs(u) < 0.1, -u/3 + u^3/30 - u^5/840 + u^7/45360 - u^9/3991680, (cos(u) - sinc(u))/u)",),
    ),
    "if": Function(3),
}

SMOOTH_SLOPES = {
    "sin": ("cos(u)",),
    "cos": ("-sin(u)",),
    "tan": ("tan(u)^2 + 1",),
    "asin": ("1/sqrt(1 - u^2)",),
    "acos": ("-1/sqrt(1 - u^2)",),
    "atan": ("1/(u^2 + 1)",),
    "sinh": ("cosh(u)",),
    "cosh": ("sinh(u)",),
    "tanh": ("1 - tanh(u)^2",),
    "asinh": ("1/sqrt(u^2 + 1)",),
    "acosh": ("1/(sqrt(u - 1)*sqrt(u + 1))",),
    "atanh": ("1/(1 - u^2)",),
    "exp": ("exp(u)",),
    "log": ("1/u",),
    "sqrt": ("1/(2*sqrt(u))",),
    "erf": ("2*exp(-u^2)/sqrt(pi)",),
    "atan2": ("v/(u^2 + v^2)", "-u/(u^2 + v^2)"),
    "cot": ("-cot(u)^2 - 1",),
    "sec": ("tan(u)*sec(u)",),
    "csc": ("-cot(u)*csc(u)",),
    "coth": ("-1/sinh(u)^2",),
    "sech": ("-tanh(u)*sech(u)",),
}
"""The other partial derivatives, as sympy writes them. Asking it would add its loading to every first run."""

KINKED = frozenset({"abs", "sign", "floor", "ceil", "round", "mod", "max", "min", "relu", "if"})

# The parser rewrites these as operators or other functions.
SHORTHANDS = {"pow": 2, "square": 1, "clip": 3}

ALIASES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    **{"tg": "tan", "ctg": "cot"},
    **{"ln": "log", "lg": "log10", "sgn": "sign", "fabs": "abs", "absolute": "abs", "cosec": "csc"},
    **{
        "maximum": "max",
        "minimum": "min",
        "where": "if",
        "expit": "sigmoid",
        "power": "pow",
        "clamp": "clip",
    },
}

SPELLINGS = {name: ALIASES.get(name, name) for name in (*FUNCTIONS, *SHORTHANDS, *ALIASES) if name != "sinc"}
"""These are found inside a run of letters too, as in xsin(y)."""

REDUCTIONS = ("sum", "prod", "mean", "max", "min", "logsumexp")

# With the least and the most arguments that each takes.
ARRAY_FUNCTIONS = {
    **dict.fromkeys(("transpose", "diag", "trace", "det", "inv", "len", "diff", "cumsum", "softmax"), (1, 1)),
    **dict.fromkeys(("sum", "prod", "mean", "logsumexp", "norm", "ones", "zeros", "size"), (1, 2)),
    **dict.fromkeys(("dot", "outer", "matmul", "multiply", "solve", "quad_form"), (2, 2)),
    **{"eye": (1, 1), "array": (1, 1), "sum_squares": (1, 1), "range": (1, 3), "linspace": (3, 3)},
}

WHOLE_WORDS = {
    **{name: name for name in (*ARRAY_FUNCTIONS, "sinc")},
    **dict.fromkeys(("asarray", "tensor", "matrix"), "array"),
    **dict.fromkeys(("inner", "vdot"), "dot"),
    **dict.fromkeys(("length", "numel"), "len"),
    **dict.fromkeys(("vecnorm", "vector_norm"), "norm"),
    **dict.fromkeys(("symsum", "fsum", "reduce_sum"), "sum"),
    **{"product": "prod", "arange": "range", "identity": "eye", "tr": "trace"},
}
"""Functions only as a whole word before a bracket. Anywhere else each is a name like any other."""
