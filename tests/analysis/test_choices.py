"""The range, the start and the rate that gdviz chooses, on families whose minimum is known by construction."""

import numpy as np
import pytest

import gdviz
from gdviz.optim.catalogue import built_in
from tests.support import reference

# Each has its one minimum where u = v = w = 0, and a width of about 1.
SHAPES = [
    "U^2",
    "-exp(-U^2)",
    "1 - exp(-U^2/2)",
    "log(cosh(U))",
    "-1/cosh(U)",
    "U - log(1 + U)",
    "(1 + U)*log(1 + U) - U",
    "-sqrt(1 - U^2)",
    "(1 - exp(-U))^2",
    "U^2/(1 + U^2)",
    "softplus(U) + softplus(-U)",
    "U^2 + 5V^2",
    "3 + U^2 + U*V + V^2",
    "-exp(-U^2 - 3V^2)",
    "-exp(-U^2)*exp(-V^2)",
    "-exp(-(U + V)^2 - (U - V)^2/3)",
    "-1/(1 + U^2 + V^2)^2",
    "tanh(U^2 + 2V^2)",
    "atan(U^2 + V^2)",
    "exp(U^2 + V^2)",
    "cosh(U) + cosh(2V)",
    "log(exp(U) + exp(-U) + exp(V) + exp(-V))",
    "U - log(1 + U) + V^2",
    "-log(1 - U^2 - V^2)",
    "(1 + U^2 + 2V^2)^0.25",
    "U^2 + 2V^2 + 3W^2",
    "-exp(-U^2 - V^2 - 2W^2)",
    "sqrt(1 + U^2 + V^2) + W^2",
]


def drawn(shape, seed):
    """The shape at a random place and scale: the formula, its minimum, its width, and whether to maximize."""
    random = np.random.default_rng([seed, SHAPES.index(shape)])
    width = float(f"{10 ** random.uniform(-3, 3):.1g}")
    point = []
    for letter, name in zip("UVW", "xyz", strict=True):
        if letter in shape:
            point.append(float(f"{random.normal() * width * random.choice([0, 1, 10, 1000]):.3g}") + 0.0)
            shape = shape.replace(letter, f"(({name} - ({point[-1]}))/{width})")
    maximize = bool(random.random() < 0.3)
    return f"{'-' if maximize else ''}1e{random.integers(-8, 9)}*({shape})", point, width, maximize


def assert_framed_and_solved(formula, point, width, maximize=False):
    result = gdviz.run(formula, maximize=maximize)
    low, high = np.array(result.limits).T
    assert ((low < point) & (point < high) & (high - low < 60 * width)).all(), (formula, result.limits)
    run = result.runs[0]
    assert run.outcome == ("maximum" if maximize else "minimum"), formula
    assert np.linalg.norm(run.points[-1] - point) < 0.01 * width, formula
    assert len(run.points) > 3, formula


@pytest.mark.parametrize("case", reference("ordinary"), ids=lambda case: case["formula"])
def test_an_ordinary_formula_is_framed_and_solved(case):
    assert_framed_and_solved(case["formula"], case["minimum"], case["width"])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape_is_framed_and_solved_at_any_place_and_scale(shape):
    for seed in range(2):
        assert_framed_and_solved(*drawn(shape, seed))


@pytest.mark.parametrize(
    ("formula", "point", "width", "maximize"),
    [
        ("1e-8*(x^2+y^2)", [0, 0], 1, False),
        ("-exp(-(x-10)^2)", [10], 1, False),
        ("100/(1+(x-5)^2+4(y-2.5)^2)", [5, 2.5], 1, True),
        ("-exp(-x^2 + 200x - 10000)", [100], 1, False),
        ("-exp(-1e6x^2 - 2e6y^2)", [0, 0], 1e-3, False),
        ("sqrt(250000 + x^2)", [0], 500, False),
        ("exp(200x) - 200x + 40000y^2", [0, 0], 0.005, False),
        ("x^2 - 2000x + y^2", [1000, 0], 1, False),
        ("x + 1e6/x", [1000], 1000, False),
        ("x^3 - 3x", [1], 1, False),
        ("x^3 - 3x", [-1], 1, True),
        ("x*exp(-x/300)", [300], 300, True),
    ],
)
def test_a_scale_that_is_not_spelled_out_is_found(formula, point, width, maximize):
    assert_framed_and_solved(formula, point, width, maximize)


@pytest.mark.parametrize("frequency", [0.01, 1, 10, 700])
def test_a_ripple_is_solved(frequency):
    run = gdviz.run(f"sin({frequency}x)").runs[0]
    assert (run.outcome, run.values[-1]) == ("minimum", pytest.approx(-1))


@pytest.mark.parametrize("formula", ["x^2", "x^2 + y^2", "x^2 - y^2", "x^4 + y^4", "|x| + |y|", "x*y", "x + y", "x^3"])
def test_a_formula_with_no_scale_gets_the_textbook_view(formula):
    assert set(gdviz.run(formula, steps=0).limits) == {(-3, 3)}


@pytest.mark.parametrize("formula", ["(x-3)^2 + (y+2)^2", "sin(x)cos(y)", "x log(x)", "(x-1234)^2", "-exp(-(x/70)^2)"])
def test_the_choices_are_round(formula):
    result = gdviz.run(formula, steps=0)
    for (low, high), start in zip(result.limits, result.scene.start, strict=True):
        unit = 10 ** np.floor(np.log10((high - low) / 20))
        np.testing.assert_allclose(np.array([low, high, start]) / unit, np.round(np.array([low, high, start]) / unit))
    assert f"{result.runs[0].method.rate:e}"[:8] in ("1.000000", "2.000000", "5.000000")


@pytest.mark.parametrize("rule", [rule for rule in built_in() if rule != "levenberg-marquardt"])
def test_a_chosen_rate_neither_oscillates_nor_diverges(rule):
    random = np.random.default_rng(built_in().index(rule))
    cases = [("beale", {"start": (0.7, 1.4), "steps": 500})]
    for steps in (40, 500, 500, 3000):
        formula, _, _, maximize = drawn(str(random.choice(SHAPES)), steps)
        cases.append((formula, {"steps": steps, "maximize": maximize}))
    for source, options in cases:
        run = gdviz.run(source, optimizers=rule, **options).runs[0]
        assert run.outcome not in ("oscillating", "diverged"), (source, options)


@pytest.mark.parametrize("spec", ["lion", "rmsprop", "adadelta", "momentum:search=exact", "cg:search=none"])
def test_a_chosen_rate_lasts_a_long_run(spec):
    run = gdviz.run("30x^2 + 200y^2 + x^4", optimizers=spec, steps=1000 if "search" in spec else 60_000).runs[0]
    assert run.outcome not in ("oscillating", "diverged")
    assert run.values[-1] < 0.1 * run.values[0]


def test_noise_is_seen_from_a_start_at_the_minimum():
    points = gdviz.run("x^2", start=0, optimizers="gd:noise=1").runs[0].points
    assert 0.01 < points.std() < 1


@pytest.mark.parametrize("spec", ["bfgs", "cg", "gd:search=armijo"])
@pytest.mark.parametrize("scale", [1e-14, 1e-6, 1, 1e9])
def test_a_search_arrives_whatever_the_unit_of_f(spec, scale):
    run = gdviz.run(f"-{scale}*exp(-(x - 3)^2 - 3y^2)", optimizers=spec).runs[0]
    assert run.outcome == "minimum"
    np.testing.assert_allclose(run.points[-1], [3, 0], atol=1e-3)
