import numpy as np
import pytest

import gdviz
from gdviz.formula.tree import FormulaError
from gdviz.optim.catalogue import built_in
from gdviz.optim.rules import read_rule
from tests.methods import spec_of
from tests.support import reference

ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"


def path(spec, steps=40, formula=ROSENBROCK, **options):
    return gdviz.run(formula, start=(-1.2, 1), optimizers=spec, steps=steps, tol=0, **options).runs[0].points


@pytest.mark.parametrize("sample", reference("optimizers"), ids=lambda sample: sample["rule"])
def test_rules_match_pytorch(sample):
    spec = f"{sample['rule']}:" + ",".join(f"{name}={value}" for name, value in sample["hyper"].items())
    points = gdviz.run(sample["formula"], start=sample["start"], optimizers=spec, steps=60, tol=0).runs[0].points
    np.testing.assert_allclose(points[list(map(int, sample["points"]))], list(sample["points"].values()), rtol=1e-9)


@pytest.mark.parametrize(
    ("special", "known"),
    [
        ("qhm:lr=0.001,nu=0", "gd:lr=0.001"),
        # QHM's mean is momentum's sum times 1 − β.
        ("qhm:lr=0.005,beta=0.9,nu=1", "momentum:lr=0.0005,beta=0.9"),
        ("qhm:lr=0.005,beta=0.9,nu=0.9", "nesterov:lr=0.0005,beta=0.9"),
        ("qhadam:lr=0.05,nu1=1,nu2=1", "adam:lr=0.05"),
        ("qhadam:lr=0.05,nu1=0,nu2=1", "adam:lr=0.05,beta1=0"),
    ],
)
def test_quasi_hyperbolic_special_cases(special, known):
    np.testing.assert_allclose(path(special), path(known), rtol=1e-9)


@pytest.mark.parametrize("rule", built_in())
def test_ascent_is_descent_on_the_negative(rule):
    climbed = path(spec := spec_of(rule, "lr=0.0005"), 12, f"-({ROSENBROCK})", maximize=True)
    np.testing.assert_allclose(climbed, path(spec, 12), rtol=1e-9)


@pytest.mark.parametrize("rule", built_in())
@pytest.mark.parametrize("formula", ["x^2 + 5y^2", "1e4(x - 30)^2 + 2e4y^2", "x^4 + y^2/100"])
def test_a_suggested_rate_makes_progress(rule, formula):
    values = gdviz.run(formula, optimizers=rule).runs[0].values
    # These two change their pace by orders of magnitude as they warm up, so no one rate suits a steep bowl.
    assert values[-1] < (0.5 if rule in ("adadelta", "radam") else 0.05) * values[0]


@pytest.mark.parametrize(
    "text",
    [
        "m = beta1*m + (1 - beta1)*g\nv = beta2*v + (1 - beta2)*g^2\nm_hat = m / (1 - beta1^t)\n"
        "v_hat = v / (1 - beta2^t)\nx = x - lr*m_hat / (sqrt(v_hat) + eps)",
        "# Mine\r\nb1 = 0.9\r\nm = 0\r\nv = 0\r\n\r\nm ← b1 m + (1 − b1) g  # mean\r\nv *= β₂\r\nv += (1 - β₂) g²\r\n"
        "θ -= η (m/(1 - b1^t)) / (√(v/(1 - β₂^t)) + ε)\r\n",
    ],
)
def test_own_rule_can_be_adam(text):
    np.testing.assert_allclose(path("mine:lr=0.05", rules={"mine": text}), path("adam:lr=0.05"), rtol=1e-10)


def test_own_rule_with_a_first_value_and_its_own_rate():
    heavy_ball = "lr = 0.0005\ninit x_last = x\nmove = 0.9(x - x_last) - lr*g\nx_last = x\nx = x + move"
    np.testing.assert_allclose(path("ball", rules={"ball": heavy_ball}), path("momentum:lr=0.0005"), rtol=1e-9)


def test_a_rule_without_a_rate_shows_and_takes_none():
    rules = {"mine": "alpha = 0.1\nx = x - alpha*g"}
    run = gdviz.run("x^2", start=1, rules=rules).runs[0]
    assert (run.label, run.points[1, 0]) == ("mine", 0.8)
    with pytest.raises(gdviz.InputError, match="no learning rate"):
        gdviz.run("x^2", rules=rules, optimizers="mine:lr=0.5")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = x - lr*gg2", "Unknown name"),
        ("m = g\nx = x - lr*bet1*m", "Line 2, position 12: Unknown name 'bet1'. Did you mean beta1?"),
        ("v = g\nx = x - lr*vv", "Unknown name 'vv'"),
        ("x = x - lr*g(x + 1)", "write grad"),
        ("m = g", "No equation sets x"),
        ("x - g", "Each line is an equation"),
        ("t = 3\nx = x - g", "taken"),
        ("sin = 3\nx = x - g", "one name"),
        ("b = 2 in [0, 1)\nx = x - b g", "b must be below 1"),
        ("x = __import__('os')", "nothing in it is run"),
    ],
)
def test_faulty_rules_are_refused(text, words):
    with pytest.raises(FormulaError, match=words):
        read_rule(text, "mine")
