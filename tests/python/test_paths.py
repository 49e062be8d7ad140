import json

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

import gdviz
from gdviz.figures.quantities import quantities
from gdviz.figures.views import views_for
from gdviz.scene.reports import REPORTS

BOWL = "x^2 + 2y^2"
STEPS = np.arange(60.0)[:, None]
DESCENT = [3, 1] * np.array([0.6, 0.2]) ** STEPS
"""At a rate of 0.2."""
SHORT = [[3, 1], [1.8, 0.2], [1.08, 0.04]]


def test_a_path_is_measured_and_shares_its_start():
    ours, theirs = gdviz.run(BOWL, optimizers="gd:lr=0.2", paths={"Mine": DESCENT}).runs
    assert (theirs.name, theirs.trace.steps) == ("Mine", 59)
    assert theirs.values == pytest.approx(DESCENT**2 @ [1, 2])
    assert theirs.gradients == pytest.approx(DESCENT * [2, 4])
    assert ours.points[:5] == pytest.approx(DESCENT[:5])


@pytest.mark.parametrize(
    ("formula", "points", "outcome"),
    [
        (BOWL, DESCENT, "minimum"),
        (BOWL, [[3, 1], [0, 0]], "minimum"),
        (BOWL, SHORT, "step-limit"),
        (BOWL, [[3, 1]], "step-limit"),
        (BOWL, SHORT + SHORT[-1:] * 40, "stalled"),
        (BOWL, [3, 1] * (-1) ** STEPS, "oscillating"),
        (BOWL, [3, 1] * (-1.5) ** STEPS, "diverged"),
        (BOWL, [[3, 1], [1e30, 1], [np.inf, 1], [np.nan, np.nan]], "diverged"),
        ("x^2 - y^2", DESCENT * [1, 0], "saddle"),
        ("log(x) + y^2", [[1, 1], [-1, 0]], "undefined"),
        ("x^2 + y^2 subject to x >= 1", [[3, 1], [2, 0.5], [1, 0]], "minimum"),
    ],
)
def test_its_verdict_is_true(formula, points, outcome):
    run = gdviz.run(formula, paths={"Mine": points}).runs[0]
    assert run.outcome == outcome
    assert "limit" not in run.verdict


def test_scipys_iterates_reach_the_minimum():
    points = [[-1.2, 1]]
    minimize(rosen, points[0], jac=rosen_der, callback=lambda x: points.append(x.copy()))
    assert gdviz.run(rosen, paths={"BFGS": points}).runs[0].verdict.startswith("BFGS reached a minimum at (1, 1)")


def test_on_a_table_it_gets_the_fits_findings(tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n1,3\n2,5\n3,7\n4,9\n")
    run = gdviz.run(table, standardize=False, validation=0, paths={"Mine": [[0, 0], [1, 2]]}).runs[0]
    assert (run.outcome, run.findings["metrics"]["train"]["r2"]) == ("minimum", pytest.approx(1))


def test_the_range_takes_it_in():
    (left, right), (bottom, top) = gdviz.run(BOWL, paths={"Far": [[300, 100], [100, -250], [0, 0]]}).limits
    assert left < 0 < 300 < right and bottom < -250 < 100 < top


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (DESCENT.T, "Transpose it"),
        ([], "has no points"),
        ([[1, 2], [3]], "all of one length"),
        ([["a", "b"]], "real numbers"),
        ([[np.nan, 1]], "begin with a finite point"),
        ([[1, 1], [np.nan, 1], [0, 0]], "at step 1"),
    ],
)
def test_bad_points_are_named(points, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run(BOWL, paths={"Mine": points})


@pytest.mark.parametrize(
    "text",
    [
        "3,1\n1.8,0.2\n1.08,0.04\n",
        "3 1\n1.8 0.2\n1.08 0.04\n",
        "0,3,1\n1,1.8,0.2\n2,1.08,0.04\n",
        "y;x;f\n1;3;11\n0,2;1,8;3\n0,04;1,08;1\n",
        ",w0,w1,loss\n0,3,1,11\n1,1.8,0.2,3\n2,1.08,0.04,1\n",
        "step,X,Y\n2,1.08,0.04\n1,1.8,0.2\n0,3,1\n",
    ],
)
def test_a_file_is_read_as_people_write_it(text, tmp_path, cli_json):
    (path := tmp_path / "mine.csv").write_text(text, "utf-8")
    (run,) = cli_json("run", BOWL, "--path", path)["runs"]
    assert (run["name"], run["points"]) == ("mine", SHORT)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3,1,7\n2,1,5\n1,1,4\n", "Head the right columns x, y"),
        ("x,y\n3,1\n2,\n1,1\n", "line 3"),
        ("x,y\n3,1\n2,1\n1,\n", "line 4"),
    ],
)
def test_an_unclear_file_is_refused(text, words, tmp_path, cli):
    (path := tmp_path / "mine.csv").write_text(text, "utf-8")
    status, _, errors = cli("run", BOWL, "--path", path)
    assert status == 2 and words in errors


def test_explain_passes_it_by(tmp_path, cli):
    np.save(path := tmp_path / "mine.npy", SHORT)
    status, output, _ = cli("run", BOWL, "--path", path, "--optimizer", "gd:lr=0.2", "--explain", 1)
    assert status == 0 and "= 1.8" in output


def test_an_exported_race_and_a_numpy_file_come_back(qapp, tmp_path):
    race = gdviz.run("rosenbrock", optimizers={"A": "adam", "B": "gd:lr=0.001"}, steps=20)
    gdviz.export(race, tmp_path / "race.csv")
    np.save(tmp_path / "C.npy", DESCENT)
    runs = gdviz.run("rosenbrock", paths=[tmp_path / "race.csv", tmp_path / "C.npy"]).runs
    assert [run.name for run in runs] == ["A", "B", "C"]
    for run, points in zip(runs, [*(each.points for each in race.runs), DESCENT], strict=True):
        assert np.array_equal(run.points, points)


def test_seeds_tuning_and_reports_pass_it_by():
    options = {"optimizers": "gd:noise=0.1", "paths": {"Mine": SHORT}, "seeds": 3, "steps": 20}
    result = gdviz.run(BOWL, **options)
    assert [run.before.name for run in gdviz.tune(result).runs] == [result.runs[0].name]
    assert all("Mine" in "".join(report(result, None)) for report in REPORTS.values())
    assert json.loads("".join(REPORTS["json"](result, None)))["runs"][1]["final_values"] == [1.08**2 + 0.0032] * 3
    for refused in (gdviz.tune, gdviz.basins, lambda alone: gdviz.explain(alone.runs[0], 1)):
        with pytest.raises(gdviz.InputError, match=r"recorded elsewhere|no learning rate"):
            refused(gdviz.run(BOWL, paths={"Mine": SHORT}))


@pytest.mark.parametrize("kind", ["formula", "curve", "table"])
def test_every_view_draws_it_or_says_why_not(kind, qapp, tmp_path):
    (table := tmp_path / "t.csv").write_text("x,y\n1,2\n2,4.5\n3,5\n4,9\n")
    source, points = {"formula": (BOWL, SHORT), "curve": ("x^2", [3, 2, 1]), "table": (table, SHORT)}[kind]
    result = gdviz.run(source, paths={"Mine": points})
    overlays = ["arrows", "lens", "hessian"]
    pictures = [(view.name, {}) for view in views_for(result.problem)]
    pictures += [("loss", {"quantity": name}) for name in quantities(result).options]
    refused = set()
    for view, choices in pictures:
        try:
            gdviz.export(result, tmp_path / "a.png", view, size="400x300", overlays=overlays, choices=choices)
        except gdviz.InputError:
            refused.add(view)
    assert refused <= {"basins", "sweep", "search", "bounds"}


def test_check_takes_an_array():
    run = gdviz.run(BOWL, start=(3, 1), optimizers="gd:lr=0.2").runs[0]
    for right in (DESCENT[:20], DESCENT[:20].astype(np.float32), DESCENT[:6].round(3), SHORT):
        assert gdviz.check(run, right).first_wrong is None
    wrong = DESCENT[:20].copy()
    wrong[2, 0] *= 1 + 1e-6
    assert gdviz.check(run, wrong).first_wrong == 2


def test_spacing_in_a_name_starts_no_new_run(tmp_path):
    (path := tmp_path / "p.csv").write_text("run,x,y\nmy\xa0run,1,1\nmy run,0.5,0\nmy  run,0,0\n", encoding="utf-8")
    assert [(run.name, len(run.points)) for run in gdviz.run(BOWL, paths=path).runs] == [("my run", 3)]
