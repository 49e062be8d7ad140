import json

import numpy as np
import pytest

import gdviz
from tests.support import HERE

TABLE = HERE / "data" / "tables" / "clean.csv"


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_finds_the_rate_that_calculus_gives(scale):
    rates = np.linspace(0.05, 0.1, 200_001)
    losses = (1 - 2 * rates) ** 40 + 10 * (1 - 20 * rates) ** 40
    run = gdviz.tune(f"{scale}(x^2 + 10y^2)", "gd:lr=1", start=(1, 1), steps=20, tol=0).runs[0]
    assert run.rate * scale == pytest.approx(rates[losses.argmin()], rel=1e-3)
    assert run.value / scale == pytest.approx(losses.min(), rel=1e-4)


@pytest.mark.parametrize("tol", [1e-6, 0])
def test_ties_go_to_the_faster(tol):
    """A wide band of rates ends exactly at the minimum, and 1/2 gets there in one step."""
    assert gdviz.tune("(x - 1)^2 + 3", "gd", start=5, tol=tol).runs[0].rate == pytest.approx(0.5, rel=0.02)


def test_ascent_takes_the_highest():
    assert gdviz.tune("4 - (x - 1)^2", "gd:lr=1e-4", start=3, steps=5, maximize=True).runs[0].value == pytest.approx(4)


def test_more_starts_find_the_deeper_well():
    options = {"start": 2, "range": (-2.6, 2.6), "steps": 100}
    formula, optimizer = "x^4/4 - x^2 + x/4", "adagrad:lr=0.1"
    deepest = np.roots([1, 0, -2, 0.25]).min()
    tuned = gdviz.tune(formula, optimizer, starts=12, **options)
    assert gdviz.run(tuned.scene).runs[0].points[-1, 0] == pytest.approx(deepest, abs=1e-5)
    assert tuned.runs[0].start[0] < 0


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("(x^2 + y - 3)^2 + (x - y^3)^2", ["--optimizer", "adam:beta1=0.8", "--optimizer", "gd:schedule=cosine"]),
        ("sin(3x) + cos(2y) + x^2/5 + y^2/4", ["--optimizer", "momentum", "--starts", "5"]),
        ("x^2 + 9y^2", ["--optimizer", "gd:noise=0.1", "--optimizer", "gd:search=armijo"]),
        ("x^2 - y^2 + y^4", ["--optimizer", "gd"]),
        (TABLE, ["--optimizer", "momentum:batch=4"]),
    ],
)
def test_the_printed_run_gives_the_printed_value_and_beats_a_plain_grid(cli, cli_json, source, options):
    # A slow machine reports progress on standard error.
    status, output, _ = cli("tune", source, "--steps", 40, *options, "--format", "json")
    assert status == 0
    for run in json.loads(output)["runs"]:
        start = ",".join(map(repr, run["start"]))
        again = cli_json("run", source, "--steps", 40, "--optimizer", run["optimizer"], "--start", start)["runs"][0]
        finals = run.get("final_values", [run["value"]])
        assert (again["values"][-1], np.median(finals)) == (finals[0], run["value"])
        grid = gdviz.sweep(source, run["optimizer"], over={"lr": 10.0 ** np.arange(-4, 2)}, start=start, steps=40)
        assert run["value"] <= grid.values[grid.steps == 40].min(initial=np.inf) + 1e-12


def test_when_nothing_works_the_rate_stays(cli, tmp_path):
    (rule := tmp_path / "away.rule").write_text("x = x - lr*g - 5")
    status, output, _ = cli("tune", "sqrt(x)", "--start", 1, "--rule", rule, "--optimizer", "away:lr=0.25")
    assert status == 0
    assert "away:lr=0.25" in output
    assert "No rate tried" in output


def test_the_saved_scene_is_the_tuned_one(cli, tmp_path):
    assert cli("tune", "x^2", "--start", 3, "--optimizer", "gd:lr=0.001", "--save", tmp_path / "best.gdviz")[0] == 0
    assert gdviz.run(tmp_path / "best.gdviz").runs[0].trace.steps == 1


@pytest.mark.parametrize("starts", ["0", "1001", "many"])
def test_a_bad_number_of_starts_is_refused(cli, starts):
    status, output, errors = cli("tune", "x^2", "--starts", starts)
    assert (status, output) == (2, "")
    assert "starts" in errors


@pytest.mark.parametrize("steps", [5, 40, 500])
@pytest.mark.parametrize("rule", ["gd", "momentum", "adam"])
def test_a_run_that_flees_over_the_hump_is_not_chosen(rule, steps):
    """x³ − 3x has its one minimum, −2, at 1, and no floor to the left of −1."""
    run = gdviz.tune("x^3 - 3x", rule, start=2, steps=steps).runs[0]
    assert run.value == pytest.approx(-2, abs=1e-3)


def test_where_every_run_flees_the_rate_stays():
    run = gdviz.tune("x + y", "gd:lr=0.25").runs[0]
    assert (run.has_failed, run.rate) == (True, 0.25)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_ties_do_not_depend_on_the_unit_of_f(scale):
    run = gdviz.tune(f"{scale}(x - 1)^2", "gd", start=5, tol=1e-6 * scale).runs[0]
    assert run.rate * scale == pytest.approx(0.5, rel=0.02)


def test_a_rule_with_no_rate_is_left_alone(cli, tmp_path):
    (rule := tmp_path / "fixed.rule").write_text("x = x - 0.25*g")
    options = ["tune", "x^2", "--start", 4, "--rule", rule, "--save", tmp_path / "best.gdviz", "--optimizer", "fixed"]
    status, _, errors = cli(*options)
    assert (status, "no learning rate to tune" in errors, (tmp_path / "best.gdviz").exists()) == (2, True, False)
    status, output, _ = cli(*options, "--optimizer", "gd:lr=0.001")
    assert (status, "no learning rate to tune" in output) == (0, True)
    assert [run.points[1, 0] for run in gdviz.run(tmp_path / "best.gdviz").runs] == [2, 0]
