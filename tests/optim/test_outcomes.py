import math

import pytest

import gdviz
from tests.support import reference


@pytest.mark.parametrize(
    "sample", reference("outcomes"), ids=lambda sample: f"{sample['formula']} {sample['optimizer']}"
)
def test_reference_outcomes(cli_json, sample):
    start = ",".join(map(str, sample["start"]))
    report = cli_json(
        "run", sample["formula"], "--start", start, "--optimizer", sample["optimizer"], *sample["options"]
    )
    assert report["runs"][0]["outcome"] == sample["outcome"]


@pytest.mark.parametrize(
    ("formula", "start", "rate", "options", "outcome"),
    [
        ("x^3", 1, 0.1, {"steps": 9000}, "stationary"),
        ("x^4", 0, 0.1, {}, "stationary"),
        ("x^2 + y^4", (1, 0), 0.1, {}, "stationary"),
        ("x^3 - 3x y^2", (0, 0), 0.1, {}, "stationary"),
        ("(x^2 + y^2 - 1)^2", (2, 1), 0.02, {}, "stationary"),
        ("x^2 - |x|", 0, 0.1, {}, "stationary"),
        ("sin(x)^3", math.pi, 0.1, {}, "stationary"),
        ("f(x) = 5", 1, 0.1, {}, "stationary"),
        ("xy", (0, 0), 0.1, {}, "saddle"),
        ("cos(x)", 0, 0.1, {}, "maximum"),
        ("exp(-x)", 20, 0.1, {}, "stalled"),
        ("exp(-x^2)", 30, 0.1, {}, "stalled"),
        ("tanh(x)", 30, 0.1, {}, "stalled"),
        ("x^3 + 0.001x", 1, 0.1, {"tol": 0.01}, "stalled"),
        ("1e-4(x - 1)^2", 0, 500, {}, "minimum"),
        ("1e-8x^2", 1, 0.1, {}, "stalled"),
        ("x^2 + 1e-9y^2", (100, 1), 0.1, {}, "stalled"),
        ("x^2 + 1e-9y", (1, 1), 0.1, {}, "stalled"),
        ("x^2", 0.02, 1e-12, {"stop": "step", "tol": 1e-3}, "stalled"),
        ("(x - 3)^2", 5, 1e-7, {"stop": "digits", "tol": 4}, "stalled"),
        ("(x - 3)^2", 0, 0.1, {"stop": "digits", "tol": 4}, "minimum"),
        ("x^2", 2, 0.01, {"stop": "step", "tol": 1e-3}, "minimum"),
        ("x^2 + y^2", (1, 2), 0.1, {"tol": 0.01}, "minimum"),
        ("(x - 1e13)^2", 0, 0.1, {}, "minimum"),
        ("1e8x^2 + 1e8y^2", (1, 1), 1e-9, {}, "minimum"),
        ("|x|", 1.05, 0.1, {}, "oscillating"),
        ("x^2", 1, 0.999, {"steps": 20}, "step-limit"),
        ("x^2", 1, 1.1, {"steps": 20}, "diverged"),
        ("x^4/4 - x^2", 1e-5, 0.1, {"steps": 30}, "step-limit"),
        ("sqrt(1 + x^2)", 1e-4, 2.1, {"steps": 20}, "oscillating"),
        ("exp(x^2)", 2, 0.1, {}, "diverged"),
        ("x^4 - x^3", 9, 0.5, {}, "diverged"),
        ("log(x)", 1, 0.1, {}, "undefined"),
        ("1/x", -1, 1, {"maximize": False}, "undefined"),
        ("asin(x)", 0, 0.3, {}, "undefined"),
    ],
)
def test_outcomes_worked_out_by_hand(formula, start, rate, options, outcome):
    assert gdviz.run(formula, start=start, optimizers=f"gd:lr={rate}", **options).runs[0].outcome == outcome


def test_a_run_flung_downhill_past_rounding_has_diverged():
    assert gdviz.run("x^3 - 3x + y^2", start=(2, 1), steps=30, optimizers="adam:lr=1e79").runs[0].outcome == "diverged"


def test_newtons_textbook_divergence():
    # x goes to −x³: 2, −8, 512, …
    assert gdviz.run("sqrt(1 + x^2)", start=2, optimizers="newton:lr=1").runs[0].outcome == "diverged"


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        # x = 3 − 3·0.8ᵗ. The gradient 6·0.8ᵗ is first at most 0.01 at t = 29, and the step 0.6·0.8ᵗ⁻¹ at t = 20.
        ({"tol": 0.01}, 29),
        ({"stop": "step", "tol": 0.01}, 20),
        # 2.678 and 2.742 are the first neighbours that round alike.
        ({"stop": "digits", "tol": 2}, 11),
        ({"tol": 0, "steps": 400}, 400),
    ],
)
def test_stopping_tests(options, steps):
    assert len(gdviz.run("(x - 3)^2", start=0, optimizers="gd:lr=0.1", **options).runs[0].points) == steps + 1
