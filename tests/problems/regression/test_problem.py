"""Fits against scikit-learn and SciPy, and derivatives against finite differences."""

import numpy as np
import pytest
from scipy.optimize import curve_fit
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import gdviz
from tests.support import HERE, reference
from tests.tables import classes, correlated, write_table

MODELS = ["linear", "linear:l2=0.3,degree=3,factor=1/m", "logistic:l2=0.1,degree=2", "a*exp(b*x1) + sin(c*x2):l2=0.2"]


def coefficients(path, **options):
    run = gdviz.run(path, **options).runs[0]
    assert run.outcome == "minimum"
    return run.findings["coefficients"]


def fitted(model, x, y):
    model.fit(x, y)
    return np.concatenate([np.ravel(model.intercept_), np.ravel(model.coef_)])


@pytest.mark.parametrize("options", [(), ("--optimizer", "gd:lr=0.1", "--steps", 5000)])
@pytest.mark.parametrize("case", reference("tables"), ids=lambda case: case["file"])
def test_sample_files(cli_json, case, options):
    report = cli_json("run", HERE / "data" / "tables" / case["file"], *options)
    assert (report["rows"], report["rows_left_out"]) == (case["rows"], 24 - case["rows"])
    assert report["runs"][0]["outcome"] == "minimum"
    assert report["runs"][0]["coefficients"] == pytest.approx(case["coefficients"], rel=1e-6)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
@pytest.mark.parametrize("correlation", [0, 0.9, 0.999])
def test_defaults_cope_with_scale_and_correlation(tmp_path, correlation, unit):
    x, y = correlated(200, 4, correlation)
    scales = np.array([1, 1e3, 1e-3, 1e6])
    expected = unit * fitted(LinearRegression(), x + 3, y) / [1, *scales]
    assert coefficients(write_table(tmp_path, (x + 3) * scales, unit * y)) == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_textbook_step_in_the_files_units(tmp_path):
    path = write_table(tmp_path, [1, 2, 3], [1, 2, 3])
    options = {"standardize": False, "optimizers": "gd:lr=0.1", "steps": 1}
    half, whole = (gdviz.run(path, model=model, **options).runs[0] for model in ("linear", "linear:factor=1/m"))
    assert [half.values[0], *half.points[1]] == pytest.approx([14 / 6, 0.2, 14 / 30], rel=1e-14)
    assert [whole.values[0], *whole.points[1]] == pytest.approx([14 / 3, 0.4, 28 / 30], rel=1e-14)


def test_a_close_fit_keeps_its_digits(tmp_path):
    x = np.arange(10.0)
    y = 1e6 + 1e3 * x + 1e-3 * (-1) ** x
    residuals = y - np.polyval(np.polyfit(x, y, 1), x)
    assert gdviz.run(write_table(tmp_path, x, y)).runs[0].values[-1] == pytest.approx(np.mean(residuals**2) / 2, 1e-3)


def test_ridge(tmp_path):
    x, y = correlated(50, 3, 0.5)
    expected = fitted(Ridge(alpha=0.2 * 50), x, y)
    path = write_table(tmp_path, x, y)
    assert coefficients(path, model="linear:l2=0.2", standardize=False) == pytest.approx(expected, rel=1e-6)
    standardized = fitted(Ridge(alpha=0.2 * 50), StandardScaler().fit_transform(x), y)
    assert gdviz.run(path, model="linear:l2=0.2").runs[0].points[-1] == pytest.approx(standardized, rel=1e-6)


def test_polynomial_coefficients_are_those_of_the_raw_powers(tmp_path, cli_json):
    x, y = correlated(80, 2, 0.3)
    x = x * [2, 0.5] + [5, -1]
    report = cli_json("run", write_table(tmp_path, x, y), "--model", "linear:degree=3")
    expected = fitted(LinearRegression(), PolynomialFeatures(3, include_bias=False).fit_transform(x), y)
    assert report["runs"][0]["coefficients"] == pytest.approx(expected, rel=1e-6)
    assert report["terms"][:6] == ["intercept", "x1", "x2", "x1²", "x1·x2", "x2²"]


@pytest.mark.parametrize(("labels", "model"), [((0, 1), "logistic"), ((-1, 7), "logistic"), (("no", "yes"), None)])
def test_logistic(tmp_path, labels, model):
    x, y = classes(150)
    x = x * [10, 0.1] + [50, 0]
    peer = LogisticRegression(C=1e30, solver="newton-cholesky", tol=1e-14)
    path = write_table(tmp_path, x, [labels[int(each)] for each in y])
    assert coefficients(path, model=model) == pytest.approx(fitted(peer, x, y), rel=1e-6)
    assert gdviz.run(path, model=model).runs[0].values[-1] == pytest.approx(log_loss(y, peer.predict_proba(x)))


def test_penalised_logistic_and_its_exact_optimum(tmp_path):
    x, y = classes(100)
    expected = fitted(LogisticRegression(C=1 / (0.05 * 100), solver="newton-cholesky", tol=1e-14), x, y)
    result = gdviz.run(write_table(tmp_path, x, y), model="logistic:l2=0.05", standardize=False)
    assert result.problem.optimum == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("x", [[1, 2, 3, 4], [1, 2, 2, 3]])
def test_separable_classes_have_no_optimum(tmp_path, x):
    result = gdviz.run(write_table(tmp_path, x, [0, 0, 1, 1]), model="logistic")
    assert result.problem.optimum is None
    assert result.runs[0].outcome != "minimum"
    assert "separates the classes" in result.runs[0].advice


def test_a_repeated_feature_is_named(tmp_path):
    x, y = correlated(20, 1, 0)
    result = gdviz.run(write_table(tmp_path, np.hstack([x, 2 * x]), y))
    assert result.problem.optimum is None
    assert "combinations of others" in result.runs[0].advice


@pytest.mark.parametrize(
    ("model", "function", "truth", "span"),
    [
        ("a*exp(b*x)", lambda x, a, b: a * np.exp(b * x), (2, 0.5), 3),
        ("y = a e^(b x)", lambda x, a, b: a * np.exp(b * x), (500, -0.03), 100),
        ("a*exp(b*x)", lambda x, a, b: a * np.exp(b * x), (1e6, 0.02), 200),
        ("curve:a*exp(b*x)", lambda x, a, b: a * np.exp(b * x), (1e-3, 1.3), 2),
        ("f(t) = a*sin(b*t + c)", lambda x, a, b, c: a * np.sin(b * x + c), (2, 1.5, 0.4), 10),
        ("a*x1/(b + x1)", lambda x, a, b: a * x / (b + x), (200, 0.07), 1),
        ("a/(1 + exp(-b*(x - c)))", lambda x, a, b, c: a / (1 + np.exp(-b * (x - c))), (1e3, 0.2, 30), 60),
    ],
)
def test_curves(tmp_path, model, function, truth, span):
    x = np.linspace(span / 40, span, 40)
    y = function(x, *truth)
    y += 0.05 * y.std() * np.random.default_rng(3).normal(size=40)
    expected = curve_fit(function, x, y, truth, xtol=1e-15, ftol=1e-15)[0]
    assert coefficients(write_table(tmp_path, x, y), model=model) == pytest.approx(expected, rel=1e-5)


def test_a_curve_may_use_the_columns_names():
    result = gdviz.run(HERE / "data" / "tables" / "clean.csv", model="base + rate*area")
    assert result.variables == ["base", "rate"]
    assert result.runs[0].findings["coefficients"] == pytest.approx(reference("tables")[0]["coefficients"], rel=1e-6)


def test_leaving_a_curves_domain_is_not_divergence(tmp_path):
    path = write_table(tmp_path, [1, 2, 3], [-3, -2.3, -2])
    assert gdviz.run(path, model="log(a*x)", start=1, optimizers="gd:lr=1").runs[0].outcome == "undefined"


@pytest.mark.parametrize("rows", [30, 9000])
@pytest.mark.parametrize("model", MODELS)
def test_derivatives_against_finite_differences(tmp_path, model, rows):
    problem = gdviz.run(write_table(tmp_path, *classes(rows)), model=model, steps=0).problem
    point = 0.3 * np.random.default_rng(0).normal(size=problem.layout.size)
    ahead, behind = point + 1e-5 * np.eye(len(point)), point - 1e-5 * np.eye(len(point))
    slopes = (problem.values(ahead) - problem.values(behind)) / 2e-5
    bends = (problem.gradients(ahead) - problem.gradients(behind)) / 2e-5
    np.testing.assert_allclose(problem.gradients(point), slopes, atol=1e-8)
    np.testing.assert_allclose(problem.hessians(point[None])[0], bends, atol=1e-8)
    each = problem.loss.row_gradients(point, np.arange(rows))
    np.testing.assert_allclose(each.mean(axis=0), slopes, atol=1e-8)


def test_unscaled_features_diverge_with_advice():
    run = gdviz.run(HERE / "data" / "tables" / "clean.csv", standardize=False, optimizers="gd:lr=0.1").runs[0]
    assert run.outcome == "diverged"
    assert "is above 2/L" in run.advice
    assert "Standardize" in run.advice


def test_the_suggested_rate_is_stable_on_huge_features(tmp_path):
    x, y = correlated(30, 1, 0)
    run = gdviz.run(write_table(tmp_path, 1e7 * (x + 5), y), standardize=False).runs[0]
    assert run.values[-1] < run.values[0]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("logistc", "Did you mean logistic"),
        ("logistic", "two labels, or a few, but 'y' has 9"),
        ("linear:degre=2", "Did you mean degree"),
        ("linear:degree=2.5", "whole number"),
        ("linear:l2=-1", "at least 0"),
        ("linear:l2=1e300", "limit"),
        ("linear:2", "KEY=VALUE"),
        ("logistic:factor=1/m", "setting .*'factor'"),
        ("linear:degree=12", "past the limit of 500"),
        ("curve", "its formula"),
        ("a*b + c", "uses no feature"),
        ("a*x", "any of several features"),
        ("a*x9", "has 4 features"),
        ("2*x1", "parameters"),
        ("a*exp(b*x1", "Position"),
        ("__import__('os')", "run as code"),
        ("sqrt(-1 - (a*x1)^2)", "no value"),
    ],
)
def test_bad_models(tmp_path, model, message):
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.run(write_table(tmp_path, *correlated(9, 4, 0)), model=model)


def test_numbers_that_would_overflow_are_refused(tmp_path):
    with pytest.raises(gdviz.InputError, match=r"'x1'.*Change their unit"):
        gdviz.run(write_table(tmp_path, [1e200, 2e200, 4e200], [1, 2, 3]))


def test_a_phase_comes_out_within_one_turn(tmp_path):
    days = np.arange(0, 730, 5.0)
    np.savetxt(path := tmp_path / "seasons.txt", np.column_stack([days, 12 + 10 * np.sin(2 * np.pi * days / 365 + 1)]))
    found = gdviz.run(path, model="a*sin(b*x + c) + d").runs[0].findings["coefficients"]
    assert found == pytest.approx([10, 2 * np.pi / 365, 1, 12], rel=1e-5)
