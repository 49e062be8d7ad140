"""Advice is tested by following it."""

import re

import numpy as np
import pytest

import gdviz

SHAPES = ["u^2 + 4v^2", "cosh(u) + v^2", "u^2 + u v + v^2 + u^4", "sqrt(1 + u^2 + v^2)", "log(1 + u^2 + 3v^2)"]
"""Each has its one minimum at the origin, and a curvature of 1 to 8 there."""


@pytest.mark.parametrize(
    ("formula", "start", "spec", "advice"),
    [
        ("x^2", 1, "gd:lr=1.1", "η = 1.1 is above 2/L = 1. Lower the rate to 0.5."),
        ("x^2", 1, "gd:lr=1", "η = 1 equals 2/L = 1. Lower the rate to 0.5."),
        ("x^2", 1, "momentum:lr=2,beta=0.5", "η = 2 is above 2(1 + β)/L = 1.5. Lower the rate to 0.5."),
        ("x^2 - y^2", (1, 0), "gd:lr=0.1", "A saddle: f falls along ±(0, 1)."),
        ("x^2 - y^2", (1, 0.1), "gd:lr=0.1", "f is unbounded below along this path."),
        ("3x^4 + 4x^3 - 12x^2", 2, "gd:lr=0.005", "A local minimum: a lower one lies at −2, where f = −32."),
        ("3x^4 + 4x^3 - 12x^2", -1, "gd:lr=0.005", ""),
        ("(x^2 - 1)^2", 2, "gd:lr=0.01", ""),
        ("x^3", 1, "gd:lr=0.1", ""),
        ("(x + y - 1)^2", (2, 1), "gd:lr=0.1", "f has next to no curvature along ±(0.707, −0.707)."),
        (
            "x^2",
            1,
            "gd:lr=0.1,schedule=cosine,period=10",
            "The schedule has shrunk the rate to 0, before the run could arrive.",
        ),
        ("exp(-x)", 0, "gd:lr=0.1", ""),
        ("sqrt(x)", 1, "gd:lr=0.5", ""),
        ("x^3", 1, "newton", "f is lower along −1."),
        ("x^2 - y^4", (1, 0), "gd:lr=0.1", "f is lower along (0, 1)."),
        ("1/x", -1, "gd:search=exact", "f plunges here, as it does at a pole."),
    ],
)
def test_advice_only_where_it_is_true(formula, start, spec, advice):
    assert gdviz.run(formula, start=start, optimizers=spec).runs[0].advice == advice


def drawn(seed):
    """A formula at some place and scale, a start, the minimum, the well's width and the unit of f."""
    rng = np.random.default_rng(seed)
    width, unit = 10.0 ** int(rng.integers(-3, 4)), 10.0 ** int(rng.integers(-8, 9))
    centre = np.round(rng.uniform(-5, 5, 2), 1) * width
    scaled = {name: f"(({axis} - ({at}))/{width})" for name, axis, at in zip("uv", "xy", centre, strict=True)}
    shape = re.sub(r"(?<![a-z])[uv]", lambda found: scaled[found[0]], SHAPES[seed % len(SHAPES)])
    options = {
        "start": tuple(centre + width * rng.uniform(0.6, 1.4, 2)),
        "range": centre[:, None] + [-3 * width, 3 * width],
    }
    return f"{unit}*({shape})", options, centre, width, unit


def followed(formula, rule, rate, advice, **options):
    def number(what, otherwise):
        found = re.search(rf"the {what} to (\S+?)\.?(?: |$)", advice)
        return float(found[1].replace("−", "-")) if found else otherwise

    assert re.search("the (rate|tolerance) to", advice), advice
    options["tol"] = number("tolerance", options.get("tol"))
    return gdviz.run(formula, optimizers=f"{rule}lr={number('rate', rate)}", **options).runs[0]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    ("rule", "rate", "stop"),
    [("gd:", 4.5, "gradient"), ("momentum:", 300, "gradient"), ("gd:", 1e-11, "gradient"), ("gd:", 1e-9, "step")],
)
def test_a_rate_far_off_is_put_right(seed, rule, rate, stop):
    formula, options, centre, width, unit = drawn(seed)
    rate *= width**2 / unit
    run = gdviz.run(formula, optimizers=f"{rule}lr={rate}", stop=stop, **options).runs[0]
    assert run.outcome != "minimum"
    if run.outcome == "step-limit" and not run.advice:
        # Wandering without a pattern: nothing is claimed.
        assert rate * unit / width**2 > 1
        return
    better = followed(formula, rule, rate, run.advice, stop=stop, **options)
    assert np.abs(better.points[-1] - centre).max() < 0.01 * width


@pytest.mark.parametrize("seed", range(5))
def test_a_loose_tolerance_is_put_right(seed):
    formula, options, _, width, unit = drawn(seed)
    rate, options["tol"] = 0.05 * width**2 / unit, 100 * unit / width
    run = gdviz.run(formula, optimizers=f"gd:lr={rate}", **options).runs[0]
    assert run.outcome == "stalled"
    assert followed(formula, "gd:", rate, run.advice, **options).outcome == "minimum"


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rule", ["lion:", "gd:noise={noise},"])
def test_a_run_that_never_settles_is_brought_closer(seed, rule):
    formula, options, centre, width, unit = drawn(seed)
    rate = 0.3 * width if rule == "lion:" else 0.1 * width**2 / unit
    rule = rule.format(noise=0.3 * unit / width)
    run = gdviz.run(formula, optimizers=f"{rule}lr={rate}", **options).runs[0]
    assert ("noise floor" in run.advice) == ("noise" in rule)
    better = followed(formula, rule, rate, run.advice, **options)
    assert np.abs(better.points[-100:] - centre).mean() < np.abs(run.points[-100:] - centre).mean()


def test_newtons_cycle_is_broken_by_a_search():
    # Newton's method goes 0, 1, 0, 1, … on x³ − 2x + 2.
    formula = "x^4/4 - x^2 + 2x"
    assert "search=armijo" in gdviz.run(formula, start=0, optimizers="newton:lr=1").runs[0].advice
    assert gdviz.run(formula, start=0, optimizers="newton:search=armijo").runs[0].outcome == "minimum"


@pytest.mark.parametrize(
    "formula", ["x^6 + y^6", "x^4 + y^2", "x^10 + y^4", "1e9 + x^4 + y^4", "(x^2 + y^2)^2", "x^2 y^2"]
)
@pytest.mark.parametrize("rule", ["bfgs", "newton", "cg"])
def test_nothing_is_lower_than_a_flat_minimum(formula, rule):
    run = gdviz.run(formula, start=(-2.1, 1.8), optimizers=rule).runs[0]
    assert run.outcome == "stationary"
    assert "lower" not in run.advice


def test_slopes_beyond_floating_point_name_their_cause():
    with pytest.raises(gdviz.InputError, match="too large to square"):
        gdviz.run("1e200*(x^2 + 2y^2)")
    assert "too small to square" in gdviz.run("1e-200*(x^2 + 2y^2)").runs[0].advice
