"""Classes, held-out rows and frames, against scikit-learn."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

import gdviz
from gdviz.analysis.grids import grid_over, refine_grid
from gdviz.problems.plane import Plane
from gdviz.problems.sums import problem as sums
from tests.support import HERE
from tests.tables import classes, correlated

WORDS = HERE / "data" / "tables" / "words-as-features.csv"


def three_classes(rows=150):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, 2))
    return x * [1, 40] + 5, np.array(["a", "b", "c"])[
        (x @ [[1, -1, 0], [0, 1, -1]] + random.gumbel(size=(rows, 3))).argmax(1)
    ]


def test_softmax_is_the_default_for_three_labels():
    x, y = three_classes()
    peer = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky").fit(x, y)
    result = gdviz.run((x, y))
    run = result.runs[0]
    assert (result.problem.facts()["terms"][3:6], run.outcome) == (("b: intercept", "b: x1", "b: x2"), "minimum")
    weights = np.c_[peer.intercept_, peer.coef_]
    assert run.findings["coefficients"] == pytest.approx((weights - weights.mean(axis=0)).ravel(), rel=1e-5)
    assert run.values[-1] == pytest.approx(log_loss(y, peer.predict_proba(x)))
    assert run.findings["metrics"] == {"train": {"accuracy": peer.score(x, y)}}


@pytest.mark.parametrize("optimizer", ["newton", "gd:batch=10,estimator=svrg", "lbfgs"])
def test_softmax_with_a_penalty(optimizer):
    x, y = three_classes()
    scaled = StandardScaler().fit_transform(x)
    peer = LogisticRegression(C=1 / (0.1 * len(y)), tol=1e-12).fit(scaled, y)
    run = gdviz.run((x, y), model="softmax:l2=0.1", optimizers=optimizer, steps=2000).runs[0]
    assert run.points[-1].reshape(3, 3)[:, 1:] == pytest.approx(peer.coef_, abs=1e-5)


def test_iris_whose_first_class_stands_apart():
    x, y = load_iris(return_X_y=True)
    run = gdviz.run((x, np.array(["a", "b", "c"])[y])).runs[0]
    assert run.findings["metrics"]["train"]["accuracy"] == pytest.approx(148 / 150)
    assert "separates" in run.advice


def test_coefficients_of_words():
    pd = pytest.importorskip("pandas")
    frame = pd.read_csv(WORDS)
    dummies = pd.get_dummies(frame.drop(columns="price"), drop_first=True, prefix_sep="=", dtype=float)
    peer, result = LinearRegression().fit(dummies, frame.price), gdviz.run(WORDS)
    found = dict(zip(result.problem.facts()["terms"], result.runs[0].findings["coefficients"], strict=True))
    assert found == pytest.approx({"intercept": peer.intercept_, **dict(zip(dummies, peer.coef_, strict=True))})
    assert gdviz.run(WORDS, model="linear:degree=2", features="area,lift").problem.facts()["terms"][3:] == (
        "area²",
        "area·lift=yes",
    )
    assert gdviz.run(WORDS, model="a*x^b").problem.facts()["features"] == ("area",)


def test_held_out_rows_take_no_part_in_the_fit_or_its_scaling():
    x, y = correlated(50, 3, 0.3)
    result = gdviz.run((x, y), validation=0.2)
    held, run = np.isin(np.arange(1, 51), result.problem.held_out.lines), result.runs[0]
    scaler = StandardScaler().fit(x[~held])
    peer, unseen = LinearRegression().fit(scaler.transform(x[~held]), y[~held]), scaler.transform(x[held])
    assert held.sum() == 10
    assert run.points[-1] == pytest.approx([peer.intercept_, *peer.coef_], rel=1e-5)
    loss = np.mean((peer.predict(unseen) - y[held]) ** 2) / 2
    assert run.findings["metrics"]["val"] == pytest.approx({"r2": peer.score(unseen, y[held]), "loss": loss}, rel=1e-5)
    assert run.trace.columns["validation_loss"][[0, -1]] == pytest.approx([np.mean(y[held] ** 2) / 2, loss], rel=1e-5)


def test_each_class_gives_its_share():
    y = np.array(["a"] * 80 + ["bb"] * 19 + ["zzz"])
    problem = gdviz.run((np.arange(100.0) % 7, y), validation=0.25, target="y", steps=1).problem
    assert np.bincount(problem.held_out.target.astype(int), minlength=3).tolist() == [20, 5, 0]


@pytest.mark.parametrize("optimizer", ["gd:lr=0.05", "momentum:lr=0.05", "adam:lr=0.02,batch=4"])
@pytest.mark.parametrize("patience", [1, 30, 5000])
def test_stopping_at_the_best_validation_loss(optimizer, patience):
    x = np.random.default_rng(0).normal(size=(40, 25))
    options = {"validation": 0.3, "optimizers": optimizer, "steps": 600, "tol": 0}
    data = x[:, 1:], 2 * x[:, 1] + x[:, 0]
    whole, run = gdviz.run(data, **options).runs[0], gdviz.run(data, patience=patience, **options).runs[0]
    losses, best = whole.trace.columns["validation_loss"], 0
    for step, loss in enumerate(losses):
        best = step if loss < losses[best] else best
        if step - best >= patience:
            break
    assert (run.outcome, run.trace.steps) == ("early-stop" if best < 600 else "step-limit", best)
    assert np.array_equal(run.points, whole.points[: best + 1])
    assert run.findings["metrics"]["val"]["loss"] == pytest.approx(losses[best])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"validation": 1}, "at most 0.9"), ({"validation": 0.9}, "too little"), ({"patience": 5}, "--validation")],
)
def test_bad_validation(options, message):
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.run(([1, 2, 3], [2, 4, 7]), **options)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("name", ["words-as-features", "codes-column", "currency-and-units", "three-classes"])
def test_a_frame_is_read_as_its_file_and_is_saved(tmp_path, library, name):
    library = pytest.importorskip(library)
    path = WORDS.with_stem(name)
    expected, result = gdviz.run(path), gdviz.run(library.read_csv(path))
    assert result.problem.facts() == expected.problem.facts()
    gdviz.save(result, tmp_path / "scene.gdviz")
    assert np.array_equal(gdviz.run(tmp_path / "scene.gdviz").runs[0].points, expected.runs[0].points)


def test_the_types_of_pandas():
    pd = pytest.importorskip("pandas")
    with pytest.raises(gdviz.InputError, match="empty"):
        gdviz.run(pd.DataFrame())
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=6, tz="UTC"),
            "n": pd.array([1, None, 3, 4, 9, 2], dtype="Int64"),
            "flag": [True, False, True, False, False, True],
            7: pd.Categorical(["u", "v", "v", "u", "v", None]),
            "price": [1.0, 2, 4, 3, 8, 1],
        }
    )
    facts = gdviz.run(frame, steps=1).problem.facts()
    assert (facts["features"], facts["ignored"], facts["rows"]) == (("n", "flag=True", "7=v"), {"when": "dates"}, 4)
    assert gdviz.run((frame[["n"]], frame.price), steps=1).problem.facts()["target"] == "price"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([1, 2, 3], [1, 2]), "3 rows and y has 2"),
        (([[1, 2], [3]], [1, 2]), "differ in length"),
        ((np.ones((2, 2, 2)), [1, 2]), "not 3"),
        (([1, 2], [[1, 2], [3, 4]]), "y one column"),
        (([1, np.inf, 3], [1, 2, 4]), "line 2: 'inf'"),
        (pl.LazyFrame({"a": [1]}), "collect"),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.run(data)


def test_pandas_is_never_imported():
    code = "import sys, gdviz; gdviz.run(([1, 2, 3], ['a', 'b', 'a'])); print('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize(("optimizer", "tol"), [("adam:lr=0.01,batch=32", 1e-9), ("gd:lr=0.05,batch=64", 0.01)])
def test_estimating_a_large_loss_changes_no_path(monkeypatch, optimizer, tol):
    data, options = classes(60_000), {"optimizers": optimizer, "steps": 3000, "tol": tol}
    run = gdviz.run(data, **options).runs[0]
    monkeypatch.setattr(sums, "FEWEST_ROWS", np.inf)
    exact = gdviz.run(data, **options).runs[0]
    assert (run.outcome, run.values[-1]) == (exact.outcome, pytest.approx(exact.values[-1], rel=1e-12))
    assert (run.trace.steps < 3000) == (tol > 1e-9)
    assert np.array_equal(run.points, exact.points)
    estimates = run.trace.columns["estimated values"]
    assert np.isfinite(estimates).sum() >= 5
    assert estimates[np.isfinite(estimates)] == pytest.approx(exact.values[np.isfinite(estimates)], rel=0.03)


@pytest.mark.parametrize(("dtype", "model"), [(int, "softmax"), (float, "linear")])
def test_an_array_of_integer_labels_holds_classes(dtype, model):
    x, y = load_iris(return_X_y=True)
    assert gdviz.run((x, y.astype(dtype)), steps=1).problem.facts()["model"] == model


def test_a_classifiers_landscape_is_interpolated_from_few_points_and_is_right(monkeypatch):
    problem = gdviz.run(three_classes(600), steps=1).problem
    plane = Plane(problem.minimum.point, np.eye(9)[[1, 5]], ("a", "b"))
    counts, values = [], problem.values
    monkeypatch.setattr(problem, "values", lambda points: counts.append(len(points)) or values(points))
    *_, grid = refine_grid(problem, plane, ((-3, 3), (-3, 3)), 300, False)
    exact = values(plane.lift(grid_over(grid.window, len(grid.xs))))
    assert np.abs(grid.values - exact).max() < 1e-4 * np.ptp(exact)
    assert sum(counts) < grid.values.size / 2
