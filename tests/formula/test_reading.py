import math
from contextlib import suppress

import mpmath
import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from gdviz.formula.functions import FUNCTIONS
from gdviz.formula.printing import show
from gdviz.formula.reading import read_formula
from gdviz.formula.symbolic import tidy
from gdviz.formula.tree import FormulaError
from gdviz.formula.typesetting import function_latex, gradient_latex, readable_partial, typeset
from gdviz.problems.formula import FormulaProblem
from tests.strategies import formula_soup, smooth_formulas
from tests.support import reference

X, Y = 1.3, -0.7


def evaluated(text, *point):
    """By both back ends, which must agree."""
    problem = FormulaProblem(text)
    point = np.array(point[: problem.layout.size], dtype=float)
    with np.errstate(all="ignore"):
        value, gradient = float(problem.values(point)), problem.gradients(point)
    leaves = problem.layout.split(point)
    np.testing.assert_allclose(
        [problem.value(leaves), *problem.gradient(leaves)], [value, *gradient], rtol=1e-10, atol=1e-13
    )
    return value, gradient.tolist()


@pytest.mark.parametrize("sample", reference("formulas"), ids=lambda sample: sample["text"])
def test_reference_formulas(sample):
    value, gradient = evaluated(sample["text"], *sample["at"])
    assert list(read_formula(sample["text"]).variables) == sample["variables"]
    np.testing.assert_allclose([value, *gradient], [sample["value"], *sample["gradient"]], rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sin 2x cos y", math.sin(2 * X) * math.cos(Y)),
        ("sin x^2", math.sin(X**2)),
        ("sin(x)^2", math.sin(X) ** 2),
        ("tan^-1(x)", math.atan(X)),
        (r"\cos^{2} x", math.cos(X) ** 2),
        ("cos π(x+y) + sin 2(x+y)", math.cos(math.pi * (X + Y)) + math.sin(2 * (X + Y))),
        (r"\sin x\, e^{x}", math.sin(X) * math.exp(X)),
        (r"\sqrt2x + \sqrt x y", math.sqrt(2) * X + math.sqrt(X) * Y),
        ("E^x + Log[2, x] + tg y", math.exp(X) + math.log2(X) + math.tan(Y)),
        (r"{\displaystyle f(x,y)=x^{2}+y^{2}}", X**2 + Y**2),
        (r"f(x_1, x_2) &= x^2_1 + \|x_2\|_2^2 \tag{1}", X**2 + Y**2),
        ("e⁻²ˣ + y", math.exp(-2 * X) + Y),
        ("x^2y", X**2 * Y),
        ("e^-x^2", math.exp(-(X**2))),
        ("2e-x", 2 * math.e - X),
        ("x²y⁻¹", X**2 / Y),
        ("½x² + ¾", X**2 / 2 + 0.75),
        ("||x| - 2| + |y|", abs(X - 2) + abs(Y)),
        ("|x||y|", abs(X * Y)),
        (r"\left|x - 2\left|y\right|\right|", abs(X - 2 * abs(Y))),
        (r"2\pi x + \frac12 y + \sqrt[3]{x}", 2 * math.pi * X + Y / 2 + X ** (1 / 3)),
        (r"\[ \mathcal{L}(x) = \mathrm{e}^{-x} + \operatorname{relu}(x). \]", math.exp(-X) + X),
        (r"f(x) = \begin{cases} x^2 & \text{if } x < 1 \\ 2x & \text{otherwise} \end{cases}", 2 * X),
        ("log_2(x) + log(x, 3) + log₁₀ x + log2(x)", 2 * math.log2(X) + math.log(X, 3) + math.log10(X)),
        ("x.^2 .* y", X**2 * Y),
        ("Math.pow(x, 2) + np.maximum(x, y) + np.where(x > 0, y, 1)", X**2 + X + Y),
        ("if(0 < x < 1 or y > 0, 1, x) + clip(y, 0, 1) + max(x, y, 2)", X + 2),
        ("ax^2 + bx + c", X**2 + X + 1),
        ("\U0001d465² + \U0001d466", X**2 + Y),
        ("f(e) = e^2", X**2),
        ("loss(weight, bias) = (2weight + bias)^2", (2 * X + Y) ** 2),
        ("y^(2/3) + y^(-1/3) + 0x", (-Y) ** (2 / 3) - (-Y) ** (-1 / 3)),
        ("x\xa0+\ty;", X + Y),
    ],
)
def test_reads_as_people_write(text, value):
    assert evaluated(text, X, Y)[0] == pytest.approx(value, rel=1e-13)


@pytest.mark.parametrize(
    ("text", "variables", "sliders"),
    [
        ("weight^2 + bias^2", ("bias", "weight"), ()),
        ("J(θ) = θ₁² + θ₂²", ("theta1", "theta2"), ()),
        ("f(y, x) = a x + y", ("y", "x"), ("a",)),
        ("z^2 + k x", ("x", "z"), ("k",)),
        ("x_{10} + x_2 + x[1]", ("x1", "x2", "x10"), ()),
    ],
)
def test_variables_and_sliders(text, variables, sliders):
    formula = read_formula(text)
    assert (formula.variables, formula.sliders) == (variables, sliders)


@pytest.mark.parametrize(
    ("text", "point", "value", "gradient"),
    [
        ("sqrt(x^2 + y^2)", (0, 0), 0, [0, 0]),
        ("hypot(x, y) + (x^2 + y^2)^0.25", (0, 0), 0, [0, 0]),
        ("sqrt(|x|) + max(y, -y)", (0, 0), 0, [0, 0]),
        ("-20exp(-0.2sqrt((x^2 + y^2)/2))", (0, 0), -20, [0, 0]),
        ("x^(2/3) + relu(y)", (0, 0), 0, [0, 0]),
        ("if(x > 0, sqrt(x), -x)", (-4,), 4, [-1]),
        ("x^a", (0,), 0, [1]),
        ("ln(e^(-2x) + 1)", (-900,), 1800, [-2]),
        ("log(exp(x) + exp(y))", (1000, -1000), 1000, [1, 0]),
        ("exp(x)/(1 + exp(x))", (900,), 1, [0]),
        ("3/(1 + 2exp(-x))", (-900,), 0, [0]),
        ("-log(1/(1 + exp(-x)))", (-900,), 900, [-1]),
        ("-log(1 - sigmoid(x))", (900,), 900, [1]),
        ("(e^x - e^-x)/(e^x + e^-x)", (900,), 1, [0]),
        ("(1 + exp(-x))^-1", (-900,), 0, [0]),
    ],
)
def test_kinks_and_extremes(text, point, value, gradient):
    assert evaluated(text, *point) == (pytest.approx(value), pytest.approx(gradient))


@pytest.mark.parametrize("text", ["x/x", "sqrt(x - 1)^2", "exp(log(x - 1))"])
def test_domain_is_as_typed(text):
    assert math.isnan(evaluated(text, 0)[0])


@pytest.mark.parametrize("name", [name for name, function in FUNCTIONS.items() if function.arity < 3])
def test_every_function_against_differences(name):
    text = f"{name}(x)" if FUNCTIONS[name].arity == 1 else f"{name}(x, y)"
    point, step = np.array([1.3 if name == "acosh" else 0.3, 0.7]), 1e-6
    gradient = evaluated(text, *point)[1]
    for index, slope in enumerate(gradient):
        ahead, behind = (evaluated(text, *(point + sign * step * np.eye(2)[index]))[0] for sign in (1, -1))
        assert slope == pytest.approx((ahead - behind) / (2 * step), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "words", "underlined"),
    [
        ("x^2 +", "ends after '+'", "+"),
        ("sin(x + (y", "not closed", "("),
        ("x + 1)", "closes no bracket", ")"),
        ("cosine(x)", "Unknown function 'cosine'", "cosine"),
        ("sin(0,5x)", "0.5", "0,5"),
        ("x < 1", "comparison", "x < 1"),
        ("if(x, 1, 2)", "comparison", "x"),
        ("max(2) x", "2 arguments", "max(2)"),
        ("x + sqrt(-1)", "no real value", "sqrt(-1)"),
        ("x/(2 - 2)", "Division by zero", "x/(2 - 2"),
        ("floor(exp(exp(exp(5)))) x", "too large", "exp(exp(exp(5)))"),
        ("2 3x", "operator is missing", "3"),
        (r"\int x", "not supported", r"\int"),
        ("σ(x)", "sigmoid", "σ"),
        ("f(x, x) = x", "twice", "x"),
        ("y = x^2 + y", "equation is not a function", "="),
        ("2½x", "mixed number", "2½"),
        ("x!", "not part of a formula", "!"),
        ("7", "no variable", "7"),
    ],
)
def test_refusals_point_at_the_fault(text, words, underlined):
    with pytest.raises(FormulaError) as caught:
        read_formula(text)
    assert words in str(caught.value)
    assert text[slice(*caught.value.span)] == underlined


@pytest.mark.parametrize(
    ("build", "limit", "message"),
    [
        (lambda n: "x" + "+x" * ((n - 1) // 2) + " " * ((n - 1) % 2), 5000, "5,000"),
        (lambda n: "x" + "*x" * ((n - 1) // 2) + " " * ((n - 1) % 2), 5000, "5,000"),
        (lambda n: "sin(" * n + "x" + ")" * n, 40, "limit of 40"),
        (lambda n: "x^(" * n + "x" + ")" * n, 40, "limit of 40"),
        (lambda n: "sin " * n + "x", 40, "limit of 40"),
        (lambda n: "+".join(f"w{i}^2" for i in range(n)), 100, "limit of 100"),
    ],
)
def test_limits_from_both_sides(build, limit, message):
    problem = FormulaProblem(build(limit))
    assert np.isfinite(problem.hessians(np.ones((1, problem.layout.size)))).all()
    assert typeset(function_latex(problem.formula)) != typeset(gradient_latex(problem.formula))
    with pytest.raises(FormulaError, match=message):
        read_formula(build(limit + 1))


@pytest.mark.parametrize(
    ("text", "partials"),
    [("(2x+1)^2", ["8x + 4"]), ("(2x+y)(y-3)", ["2y − 6", "2x + 2y − 3"]), ("x/(1+x^2)", ["(1 − x²)/(x² + 1)²"])],
)
def test_gradients_read_as_a_teacher_writes_them(text, partials):
    formula = read_formula(text)
    assert [show(readable_partial(formula, name), "text") for name in formula.variables] == partials


def test_hessian_against_sympy():
    x, y = sympy.symbols("x y")
    expected = sympy.hessian(sympy.exp(x * y) * sympy.atan(x) / sympy.sqrt(2 + y) + x**y, (x, y)).subs({x: X, y: Y})
    hessian = FormulaProblem("exp(xy) atan(x)/sqrt(2 + y) + x^y").hessians(np.array([[X, Y]]))[0]
    np.testing.assert_allclose(hessian, np.array(expected, dtype=float), rtol=1e-12)


@given(smooth_formulas, st.floats(-2, 2), st.floats(-2, 2))
def test_gradients_match_high_precision_differences(formula, x, y):
    text, function = formula
    with mpmath.workdps(40):
        expected = [
            float(mpmath.diff(lambda *at: mpmath.mpf(function(*at)), (x, y), order))
            for order in ((0, 0), (1, 0), (0, 1))
        ]
    value, gradient = evaluated(text, x, y)
    np.testing.assert_allclose([value, *gradient], expected, rtol=1e-8, atol=1e-11)


@given(smooth_formulas)
@settings(max_examples=50)
def test_printing_round_trips(formula):
    typed, expected = read_formula(formula[0]).typed, evaluated(formula[0], X, Y)[0]
    assert show(read_formula(f"f(x, y) = {show(typed)}").typed) == show(typed)
    for text in (show(typed, "text"), show(typed, "latex"), show(tidy(typed))):
        assert evaluated(f"f(x, y) = {text}", X, Y)[0] == pytest.approx(expected, rel=1e-9, abs=1e-12)


@given(formula_soup | st.text(max_size=20))
@settings(max_examples=1500)
def test_any_text_is_read_or_refused(text):
    with suppress(FormulaError):
        problem = FormulaProblem(text)
        assert len(problem.gradient((0.3,) * problem.layout.size)) == problem.layout.size
        assert typeset(function_latex(problem.formula)).startswith("<svg")
        assert typeset(gradient_latex(problem.formula)).startswith("<svg")
