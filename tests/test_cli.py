import csv
import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support import reference

REFUSAL_WORDS = [
    *("Position 5: The formula ends after '+'", "Position 1: This '(' is not closed", "Did you mean sin?", "Write 0.5"),
    *("not a function", "nothing in it is run", "too large", "too large", "Division by zero", "limit of 40"),
    *("2 variables, x and y, but the start has 3 numbers", "f is not defined at the start", "Did you mean adam?"),
    *("--maximize", "beta1 must be below 1", "limit of 1,000,000", "No such file: prices.csv"),
]
MORE_REFUSALS = [
    (["rosenbrok"], "Did you mean rosenbrock?"),
    (["data/cora"], "No such file"),
    (["scene.gdvis"], "No such file"),
    (["x^2", "--optimizer", "gd:lr=0,1"], "Write 0.1"),
    (["x^2", "--optimizer", "gd:lr=nan"], "must be a number"),
    (["x^2", "--optimizer", "adam:beta=0.9"], "Did you mean beta"),
    (["x^2", "--optimizer", "gd:0.1"], "KEY=VALUE"),
    (["x^2", "--optimizer", "gd:schedule=cosin"], "Did you mean cosine?"),
    (["x^2", "--optimizer", "gd:schedule=x/t"], "only t and lr"),
    (["x^2", "--optimizer", "gd:schedule=1-t/100"], "at step t = 101"),
    (["x^2", "--optimizer", "gd:schedule=1/(t-1)"], "at step t = 1."),
    (["x^2", "--range", "2:1"], "empty"),
    (["x^2", "--tol", "-1"], "tolerance"),
    (["x^2", "--steps", "-1"], "below 0"),
    (["x^2", "--steps", "1000001"], "limit of 1,000,000"),
    (["x^2", "--seed", "-1"], "seed"),
    (["x^2", "--stop", "never"], "gradient, step, digits"),
    (["x^2", "--target", "y"], "does not apply"),
    (["x^2", "--slider", "a=1"], "no sliders"),
    (["x^2", "--explain", "0"], "no step 0"),
    (["x^2", "--colour"], "No such option"),
    (["x^2", *["--optimizer", "gd"] * 33], "limit of 32"),
    (["sqrt(x)", "--start", "0"], "gradient of f is not defined"),
    (
        ["+".join(f"w{i}^2" for i in range(100)), "--steps", "1e6", "--optimizer", "gd", "--optimizer", "adam"],
        "limit of 2 GB",
    ),
]
LABELS = ["=1+1", "<b>", "50%_a"]
LABELLED = [word for label in LABELS for word in ("--optimizer", f"gd:lr=0.1,label={label}")]


def in_a_new_python(code, **environment):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset} | environment
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [*zip((each["arguments"] for each in reference("refusals")), REFUSAL_WORDS, strict=True), *MORE_REFUSALS],
)
def test_bad_input_exits_2_with_one_line(cli, arguments, words):
    status, output, errors = cli("run", *arguments)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert words in errors


def test_json(cli_json):
    report = cli_json("run", "x^2 + y^2", "--start", "-1,-2", "--optimizer", "gd:lr=0.1", "--steps", "20", "--tol", "0")
    run = report["runs"][0]
    assert (report["variables"], run["outcome"], run["values"][0], run["gradients"][0]) == (
        ["x", "y"],
        "step-limit",
        5,
        [-2, -4],
    )
    np.testing.assert_allclose(run["points"], np.outer(0.8 ** np.arange(21), [-1, -2]), rtol=1e-14)


def test_what_is_not_finite_is_null(cli_json):
    assert cli_json("run", "sqrt(x)", "--start", "1", "--optimizer", "gd:lr=4")["runs"][0]["values"] == [1, None]


@pytest.mark.parametrize(
    ("formula", "value"), [("-x^2", -4), ("-cos(0x)", -1), ("-2x", -4), ("x*np.pi/np.pi", 2), ("2.x", 4)]
)
def test_formulas_that_look_like_options_or_files(cli_json, formula, value):
    assert cli_json("run", formula, "--start", "2", "--steps", "0")["runs"][0]["values"] == [value]


def test_the_limits_themselves_are_allowed(cli_json):
    assert len(cli_json("run", "x^2", "--steps", "1000000", *["--optimizer", "gd:lr=0.4"] * 32)["runs"]) == 32


def test_table_has_the_textbook_digits(cli):
    output = cli("run", "θ₁² + θ₂²", "--start", "-1,-2", "--optimizer", "gd:lr=0.1", "--steps", "20")[1]
    assert output.splitlines()[-2].split()[:3] == ["20", "-0.011529215", "-0.0230584301"]


def test_the_reading_and_the_sliders_are_shown(cli):
    output = cli("run", "e^2 x + k", "--start", "pi/2", "--steps", "0")[1]
    assert all(words in output for words in ("f(x) = e²·x + k", "Sliders: k = 1", "1.57079633"))


def test_labels_stay_text(cli, cli_json):
    arguments = ("run", "x^2", "--steps", "0", *LABELLED)
    assert [run["label"] for run in cli_json(*arguments)["runs"]] == LABELS
    assert [row["run"] for row in csv.DictReader(cli(*arguments, "--format", "csv")[1].splitlines())] == [
        "'=1+1",
        "<b>",
        "50%_a",
    ]
    latex = cli(*arguments, "--format", "latex")[1]
    assert all(text in latex for text in (r"\textless{}b\textgreater{}", r"50\%\_a"))


def test_own_rule_from_a_file(cli_json, tmp_path):
    (rule := tmp_path / "halves.txt").write_text("share = 0.5\nx = x - share*lr*g\n", encoding="utf-16")
    report = cli_json(
        "run", "x^2", "--start", "1", "--steps", "1", "--rule", rule, "--optimizer", "halves:lr=0.1,share=2"
    )
    assert [run["points"][1] for run in report["runs"]] == [[0.6]]


def test_running_a_formula_loads_nothing_heavy():
    code = "import sys, gdviz; gdviz.run('x^2 + sin(y)'); print(*sys.modules)"
    assert not {"PySide6", "llvmlite", "scipy", "polars"} & set(in_a_new_python(code).stdout.split())


def test_help_loads_no_numpy():
    done = in_a_new_python("import sys; from gdviz.cli import main; main(['--help']); print(*sys.modules)")
    assert "gdviz export" in done.stdout
    assert "numpy" not in done.stdout.split()


@pytest.mark.skipif(sys.platform != "linux", reason="Windows and macOS always have a display")
def test_the_window_says_when_there_is_no_display():
    done = in_a_new_python("from gdviz.cli import main; main([])")
    assert (done.returncode, done.stderr.count("\n"), "no display" in done.stderr) == (2, 1, True)


def test_export_needs_no_display_and_minds_no_locale(tmp_path):
    path = tmp_path / "é dossier" / "ma figure.svg"
    path.parent.mkdir()
    done = in_a_new_python(
        f"import gdviz; gdviz.export(gdviz.run('bowl', optimizers=['gd:lr=0.1', 'gd:lr=0.2']), "
        f"{str(path)!r}, 'overview')",
        LC_ALL="de_DE.UTF-8",
        LANGUAGE="de",
    )
    assert done.returncode == 0, done.stderr
    assert "η = 0.1" in path.read_text(encoding="utf-8")
