"""Verdicts that must hold at any scale and place."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz
from tests.support import reference

NOT_ARRIVED = ("diverged", "undefined", "stalled", "step-limit", "oscillating")


@pytest.mark.parametrize("sample", reference("verdicts"), ids=lambda sample: sample["arguments"][0])
def test_reference_verdicts(cli_json, sample):
    assert cli_json("run", *sample["arguments"])["runs"][0]["outcome"] in sample["outcome"].split()


def outcome(formula, start, spec, **options):
    return gdviz.run(formula, start=start, optimizers=spec, **options).runs[0].outcome


@pytest.mark.parametrize("spec", ["gd:lr=0.05", "momentum:lr=0.02", "adam:lr=0.02", "bfgs", "cg"])
@pytest.mark.parametrize(
    "formula", ["x^2 y^2", "x^2 exp(y)", "(x y - 1)^2", "(y - x^2)^2", "(x^2 + y^2 - 1)^2", "sin(x y)", "(x - 2y)^2"]
)
def test_a_valley_of_minima_is_stationary(formula, spec):
    assert outcome(formula, (1.2, 0.3), spec, steps=5000 if ":" in spec else 100) == "stationary"


@pytest.mark.parametrize("spec", ["gd:lr=0.3", "adam:lr=1", "bfgs", "cg", "newton"])
@pytest.mark.parametrize(
    "formula",
    ["exp(x) + y^2", "sigmoid(x) + y^2", "tanh(x) + y^4", "softplus(x) + y^2", "exp(x + y) + (x - y)^2", "exp(x) + |y|",
     "x^2 + 1e-20y", "atan(x) + y^2", "10|x - y| + x", "1/x + y^2", "tan(x) + y^2", "log|x| + y^2", "-1/(x^2 + y^2)"],
)  # fmt: skip
def test_without_a_critical_point_no_run_arrives(formula, spec):
    assert outcome(formula, (-0.7, 0.4), spec, steps=80) in NOT_ARRIVED


@pytest.mark.parametrize(
    ("formula", "start", "spec"),
    [
        ("|x - 3|", 1.1, "gd:search=armijo"),
        ("sqrt(|x|)", 2.1, "cg"),
        ("|x| + |y|", (1, 0.3), "bfgs"),
        ("|x| + y^2", (1, 0.3), "bfgs"),
        ("sqrt(x^2 + y^2)", (1, 0.3), "gd:search=armijo"),
        ("max(x, -2x) + 1e9", 1.1, "gd:lr=0.2,schedule=0.9^t"),
        ("relu(x)^2 + y^2", (1, 1), "gd:lr=0.6"),
    ],
)
def test_a_minimum_on_a_kink_or_a_floor_is_stationary(formula, start, spec):
    assert outcome(formula, start, spec) == "stationary"


# Over u and v: the start, the rate for plain descent, the tolerance, and the outcome by the mathematics.
CASES = [
    ("u^2 + 3v^2", (1, 2), 0.1, 1e-6, "minimum"),
    ("u^2 + 3v^2", (1, 2), 0.1, 0, "minimum"),
    ("u^2 + 3v^2", (1, 2), 0.001, 1e-6, "step-limit"),
    ("u^2 + 3v^2", (1, 2), 0.01, 5, "stalled"),
    ("u^2 + 3v^2", (1, 2), 1e-11, 1e-6, "stalled"),
    ("u^2 + 3v^2", (1, 2), 0.34, 1e-6, "diverged"),
    ("u^2 - v^2", (1, 0), 0.01, 1e-3, "saddle"),
    ("u^2 - v^2", (1, 0.01), 0.01, 1e-6, "diverged"),
    ("cos(u) + cos(v)", (1, 2), 0.3, 1e-6, "minimum"),
    ("sqrt(1 + u^2) + v^2/10", (1, 1), 3, 1e-6, "oscillating"),
    ("|u| + |v|", (1.03, 0.52), 0.1, 1e-6, "oscillating"),
    ("u^2 v^2", (-1, 0.5), 0.1, 1e-6, "stationary"),
    ("(u v - 1)^2", (-1.128, -0.886), 0.1, 1e-9, "stationary"),
    ("u^4 + v^2", (1, 1), 0.2, 1e-3, "stationary"),
    ("exp(u) + v^2", (-20, 1), 0.1, 1e-6, "stalled"),
    ("-exp(-u^2 - v^2)", (7, 1), 0.1, 1e-6, "stalled"),
    ("sqrt(u) + v^2", (1, 1), 0.5, 1e-6, "undefined"),
]


@pytest.mark.parametrize(("shape", "start", "rate", "tol", "expected"), CASES)
@settings(max_examples=8)
@given(
    unit=st.integers(-30, 30),
    width=st.integers(-12, 12),
    lift=st.sampled_from([0, -7, 1e6, 1e18]),
    shift=st.sampled_from([0, -3.7, 1e3, 1e6]),
)
def test_units_and_origins_change_no_outcome(shape, start, rate, tol, expected, unit, width, lift, shift):
    unit, width = 10.0**unit, 10.0**width
    scaled = {"u": f"((x - ({shift * width}))/{width})", "v": f"((y + ({shift * width}))/{width})"}
    formula = f"{unit}*({re.sub('[uv]', lambda found: scaled[found[0]], shape)}) + ({lift * unit})"
    start = (shift * width + start[0] * width, start[1] * width - shift * width)
    window = [(each - 3 * width, each + 3 * width) for each in start]
    spec = f"gd:lr={rate * width**2 / unit}"
    assert outcome(formula, start, spec, tol=tol * unit / width, range=window) == expected


@pytest.mark.parametrize("stop", ["gradient", "step"])
@pytest.mark.parametrize(("unit", "width"), [(1e-8, 1), (1e-4, 1), (1e12, 1), (1, 1e-9), (1, 1e7), (1e-60, 1e-3)])
def test_the_suggested_tolerance_gives_five_digits_at_any_scale(unit, width, stop):
    spec = f"gd:lr={0.1 * width**2 / unit}"
    run = gdviz.run(
        f"{unit}*((x/{width})^2 + (y/{width})^2)", start=(2 * width, -width), optimizers=spec, stop=stop
    ).runs[0]
    assert run.outcome == "minimum"
    assert len(run.points) < 150
    assert np.abs(run.points[-1]).max() < 1e-4 * width


@pytest.mark.parametrize("rate", [0.013, 0.047, 0.166])
def test_a_run_down_an_endless_gutter_has_not_stalled(rate):
    assert outcome("x + y^2", (1, 1), f"momentum:lr={rate}") == "step-limit"


def test_a_given_tolerance_is_absolute():
    # The slope 2e-4·0.8ᵗ is first at most 1e-6 at t = 24.
    assert len(gdviz.run("1e-4x^2", start=1, optimizers="gd:lr=1000", tol=1e-6).runs[0].points) == 25


@pytest.mark.parametrize(
    ("source", "spec"),
    [
        ("x^2", "gd:lr=0.1,noise=0.001"),
        ("x^2 + y^2", "gd:lr=0.3,noise=1"),
        ("x^2 + y^2", "adam:lr=0.1,noise=0.3"),
        ("iris", "gd:lr=0.1,batch=4"),
    ],
)
def test_a_noise_floor_has_one_outcome(source, spec):
    options = {"target": "petal width"} if source == "iris" else {}
    assert {outcome(source, None, spec, seed=seed, steps=500, **options) for seed in range(20)} == {"step-limit"}


@pytest.mark.parametrize(
    ("formula", "spec"),
    [
        ("x^2 y^2", "gd:lr=0.1"),
        ("1e-8(x^2 + 3y^2)", "gd:lr=1e7"),
        ("exp(9x) + y^2", "gd:lr=0.4"),
        ("|x| + |y|", "gd:lr=0.3,schedule=0.93^t"),
        ("x^2 + y^2", "gd:lr=0.2,noise=0.1"),
        ("x^4 + y^2", "adam:lr=0.1"),
    ],
)
def test_a_map_agrees_with_single_runs(formula, spec):
    found = gdviz.basins(formula, optimizer=spec, range="-2:2,-2:2", grid=15)
    tol = found.ensemble.stopping.tol
    for start, expected in list(zip(found.starts.reshape(-1, 2), found.outcomes.ravel(), strict=True))[::8]:
        assert outcome(formula, tuple(start), spec, tol=tol, range="-2:2,-2:2") == expected


@pytest.mark.parametrize(("unit", "width"), [(1, 1), (1e-14, 1), (1, 1e-7), (1e9, 1e6)])
def test_a_map_tells_two_wells_apart_at_any_scale(unit, width):
    formula = f"{unit}*(((x/{width})^2 - 1)^2 + 0.1x/{width} + (y/{width})^2)"
    found = gdviz.basins(
        formula, optimizer=f"gd:lr={0.03 * width**2 / unit}", range=[(-2 * width, 2 * width)] * 2, grid=16
    )
    assert [round(each.point[0] / width) for each in found.minima] == [-1, 1]
    assert [each.is_best for each in found.minima] == [True, False]
    assert sum(each.share for each in found.minima) == 1
