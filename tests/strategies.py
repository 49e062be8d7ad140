"""Random formulas, each with an independent evaluation in mpmath."""

import mpmath
from hypothesis import strategies as st

_FUNCTIONS = {
    "sin": mpmath.sin,
    "cos": mpmath.cos,
    "tanh": mpmath.tanh,
    "atan": mpmath.atan,
    "asinh": mpmath.asinh,
    "erf": mpmath.erf,
    "sigmoid": lambda u: 1 / (1 + mpmath.exp(-u)),
    "softplus": lambda u: mpmath.log(1 + mpmath.exp(u)),
}
_FORMS = {
    "({0} + {1})": lambda u, v: u + v,
    "({0} - {1})": lambda u, v: u - v,
    "({0} * {1})": lambda u, v: u * v,
    "({0})({1})": lambda u, v: u * v,
    "({0} / (2 + ({1})^2))": lambda u, v: u / (2 + v**2),
    r"\frac{{{0}}}{{1 + \exp(\sin({1}))}}": lambda u, v: u / (1 + mpmath.exp(mpmath.sin(v))),
    "(-({0})^3 + {1})": lambda u, v: -(u**3) + v,
    "((2 + cos({0}))^sin({1}))": lambda u, v: (2 + mpmath.cos(u)) ** mpmath.sin(v),
    "sqrt(1 + ({0})² + ({1})**2)": lambda u, v: mpmath.sqrt(1 + u**2 + v**2),
    "log(exp(sin({0})) + e^cos({1}))": lambda u, v: mpmath.log(mpmath.exp(mpmath.sin(u)) + mpmath.exp(mpmath.cos(v))),
}
_LEAVES = [("x", lambda x, y: x), ("y", lambda x, y: y), ("(0.5)", lambda x, y: 0.5), ("(3)", lambda x, y: 3)]


def _grown(children):
    def applied(name, child):
        return f"{name}({child[0]})", lambda x, y: _FUNCTIONS[name](child[1](x, y))

    def joined(form, left, right):
        return form.format(left[0], right[0]), lambda x, y: _FORMS[form](mpmath.mpf(left[1](x, y)), right[1](x, y))

    return st.builds(applied, st.sampled_from(list(_FUNCTIONS)), children) | st.builds(
        joined, st.sampled_from(list(_FORMS)), children, children
    )


smooth_formulas = st.recursive(st.sampled_from(_LEAVES), _grown, max_leaves=7).map(
    lambda each: (f"f(x, y) = {each[0]}", each[1])
)

_PIECES = [
    *"xyzabe012.9,()[]{}|^*/+-=<>_ $&\\πθ²₁√½;'",
    *("sin", "log", "exp", "sqrt", "max(", "if(", "1e308", r"\frac", r"\left(", r"\right)", r"\sqrt", "f(x)=", "**"),
    *(r"\begin{cases}", r"\end{cases}", "otherwise", "np.", "and", "log_", "x[0]", "floor", "\U0001d465", "\n"),
]
formula_soup = st.lists(st.sampled_from(_PIECES), max_size=12).map("".join)
