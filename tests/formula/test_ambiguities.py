import math

import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.formula.reading import read_curve_formula, read_formula
from gdviz.formula.tree import FormulaError, names
from gdviz.optim.rules import read_rule
from gdviz.optim.schedules import find_schedule
from gdviz.problems.formula import FormulaProblem

X, Y = 1.3, 0.7


def value(text):
    problem = FormulaProblem(text)
    return float(problem.values(np.array([X, Y, 2.0][: problem.layout.size])))


def refusal(text):
    with pytest.raises(FormulaError) as caught:
        read_formula(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("x2 + 3x + 1", {"x^2": X**2 + 3 * X + 1, "x_2": 1 + 3 * X + 1}),
        ("e^2x", {"e^(2x)": math.exp(2 * X), "e^2*x": math.exp(2) * X}),
        ("1 + e^-xy", {"e^(-xy)": 1 + math.exp(-X * Y), "e^-x*y": 1 + math.exp(-X) * Y}),
        ("sin 2^3x", {"2^(3x)": math.sin(2 ** (3 * X)), "2^(3)x": math.sin(8 * X)}),
        ("e^-x^2/2", {"e^(-x^2/2)": math.exp(-(X**2) / 2), "e^(-x^2)/2": math.exp(-(X**2)) / 2}),
        ("e⁻ˣ²", {"^(-x^2)": math.exp(-(X**2)), "^(-x)^(2)": math.exp(X**2)}),
        ("1/(1+e−x)", {"e^(-x)": 1 / (1 + math.exp(-X)), "e -x": 1 / (1 + math.e - X)}),
        ("x21 + 1", {"x_1^2": X**2 + 1, "x_21": X + 1}),
        ("x^1/2", {"x^(1/2)": math.sqrt(X), "x^(1)/2": X / 2}),
        ("sin pi*x", {"sin(pi*x)": math.sin(math.pi * X), "sin(pi)*x": 0}),
        ("sin 1/x", {"sin(1/x)": math.sin(1 / X), "sin(1)/x": math.sin(1) / X}),
        ("sin x/2", {"sin(x/2)": math.sin(X / 2), "sin(x)/2": math.sin(X) / 2}),
        ("ln x(2-x)", {"ln(x(2-x))": math.log(X * (2 - X)), "ln(x)(2-x)": math.log(X) * (2 - X)}),
        ("x/2y", {"x/(2y)": X / 2 / Y, "x/2*y": X / 2 * Y}),
        ("x + 1/2π", {"1/(2π)": X + 0.5 / math.pi, "1/2*π": X + math.pi / 2}),
        ("(x-1)2", {"(x-1)^2": (X - 1) ** 2, "(x-1)*2": 2 * X - 2}),
        ("sin2 x", {"sin^2 x": math.sin(X) ** 2, "sin 2 x": math.sin(2 * X)}),
    ],
)
def test_both_readings_are_offered_and_each_can_be_typed(text, readings):
    error = refusal(text)
    assert " or ".join(readings) in error.reason
    for reading, expected in readings.items():
        assert value(text[: error.span[0]] + reading + text[error.span[1] :]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("words", "texts"),
    [
        ("A is not defined", ["1/2 x^T A x", "x^TAx", "xᵀAx", "x'*A*x", "(Ax - b)^T (Ax - b)", "A @ x", "‖Ax − b‖²"]),
        ("its size", ["w^{T}w", "x.T @ x", r"x^\top x", r"x^{\mathsf{T}}x", r"x^\mathrm{T} x", "x[-1]"]),
        ("its size", ["||x||", r"\|w\|_1", r"\lVert x\rVert_2", "|x|₂", "norm(x)", "np.linalg.norm(x)"]),
        ("w is not defined", ["dot(w, x)", "w.dot(x)", "⟨w, x⟩"]),
        ("transpose", ["1/2 xTAx", "x^t A x", "x^2 − bTx"]),
        ("index", ["x(i)", "x^{(i)}"]),
        ("in a sum", ["x[i+1] - x[i]"]),
        ("superscripts", ["x2 + y2", "f(x) = x4 − 3x2", "θ2 + 10", "x^3 + x2 + x", "e2x", "100(y − x)2"]),
        ("root ends", ["√x²+y²", "√2x", "√1−x²"]),
        ("inverse", ["cot^-1 x", "sec⁻¹(x)", r"\log^{-1} x"]),
        ("base 2", ["x ln2 + y", "ln2x", "log2x"]),
        ("no function", ["acot(x)", "asec x", "csch x", "np.fmax(x, 0)", "x squared"]),
        ("not defined", ["g(x) + x^2"]),
        ("finite", ["clip(x, 0, np.inf)"]),
        ("Direction to ascent", ["maximize -x^2"]),
        ("derivative", [r"\frac{d}{dx} x^2"]),
        ("between these lines", ["sin(x)\nx"]),
        ("needs an argument", ["log2 + x"]),
    ],
)
def test_refusals_name_the_cause(words, texts):
    for text in texts:
        assert words in refusal(text).reason, text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x1^2 + x2^2", X**2 + Y**2),
        ("w11 + w12 + w21", X + Y + 2),
        ("w1 + w2", X + Y),
        ("w2^2 + w3", X**2 + Y),
        ("f(x2, y2) = x2 + y2", X + Y),
        ("(x - x1)^2 + (x - x2)^2 + a2 x", 2 * (X - 1) ** 2 + X),
        ("x^2y + x^2/2 + 1/2x + 10^-3x", X**2 * Y + X**2 / 2 + X / 2 + X / 1000),
        ("e^x sin x + e^xe^y + e^x/2 + e^{2}x", math.exp(X) * (math.sin(X) + math.exp(Y) + 0.5) + math.exp(2) * X),
        ("sin x * cos y + sin x/x + ln 2/ln 3", math.sin(X) * (math.cos(Y) + 1 / X) + math.log(2, 3)),
        ("x(y + 1) + x[1 - y] + x(y)", X * (Y + 1) + X * (1 - Y) + X * Y),
        ("f(x, T) = x^T", X**Y),
        ("x^(T) + e^T", X + math.e),
        ("||x| - |y|| + |x||y|", X - Y + X * Y),
        ("√2 x + √x", math.sqrt(2) * X + math.sqrt(X)),
        ("x^2\n + y", X**2 + Y),
    ],
)
def test_their_clear_neighbours_are_read(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("g/(g^T g)", "no transpose"),
        ("x(t-1)", "earlier"),
        ("g/2t", "g/(2t) or g/2*t"),
    ],
)
def test_rules_are_held_to_the_same(step, words):
    with pytest.raises(FormulaError, match="Line 2") as caught:
        read_rule(f"lr = 0.1\nx = x - lr*{step}", "mine")
    assert words in caught.value.reason


def test_schedules_and_curves_are_held_to_the_same():
    with pytest.raises(InputError, match=r"e\^\(-0.1t\) or e\^-0.1\*t"):
        find_schedule("e^-0.1t")
    with pytest.raises(InputError, match="superscripts"):
        read_curve_formula("a*x2 + b*x", ("area",))
    assert names(read_curve_formula("a*x2 + b", ("area", "age"))[0]) == ["a", "x2", "b"]
    assert names(read_curve_formula("a^T", ("T",))[0]) == ["a", "T"]
