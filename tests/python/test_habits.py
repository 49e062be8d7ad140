"""What a Python user expects of any library."""

import io
import os
import pickle
import pydoc
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import polars
import pytest
from click.testing import CliRunner
from PIL import Image

import gdviz
from gdviz.cli.listing import listing

BOWL = {"start": (-1, -2), "optimizers": ["gd:lr=0.1", "adam:lr=0.1"], "steps": 20, "tol": 0}


@pytest.fixture(scope="module")
def bowl():
    return gdviz.run("x^2 + y^2", **BOWL)


def test_help_names_every_option_and_the_types_are_public(bowl):
    text = pydoc.render_doc(gdviz.run, renderer=pydoc.plaintext)
    assert "maximize=" in text
    assert "**" not in text
    assert isinstance(bowl, gdviz.Result)
    assert isinstance(bowl["Adam"], gdviz.RunResult)
    assert re.fullmatch(r"\d+\.\d+\.\d+", gdviz.__version__)


def test_a_run_is_found_by_name(bowl):
    assert bowl["Adam"].index == 1
    assert ("Adam" in bowl, "Lion" in bowl) == (True, False)
    with pytest.raises(KeyError, match="GD; Adam"):
        bowl["Lion"]


def test_columns_make_a_frame(bowl):
    frame = polars.DataFrame(bowl.columns())
    assert frame.columns == ["run", "step", "x", "y", "f", "df/dx", "df/dy"]
    assert frame.filter(run="GD")["x"].to_list() == pytest.approx(-(0.8 ** np.arange(21)))
    assert frame.height == 42


@pytest.mark.parametrize("function", [gdviz.run, gdviz.basins, gdviz.sweep, gdviz.swarm, gdviz.tune])
def test_one_optimizer_and_several_are_spelled_alike(function):
    extra = {"grid": 3} if function in (gdviz.basins, gdviz.sweep) else {}
    found = [function("bowl", steps=3, **extra, **{name: "adam:lr=0.3"}) for name in ("optimizer", "optimizers")]
    assert repr(found[0]) == repr(found[1])
    with pytest.raises(gdviz.InputError, match="not both"):
        function("bowl", optimizer="gd", optimizers="adam")


SOURCES = {
    "formula": ("rosenbrock", {"optimizers": ["adam:noise=0.1", "bfgs", "nelder-mead"], "seeds": 2}),
    "constrained": ("x^2 + y^2 s.t. x + y = 1", {}),
    "rows": ((np.arange(12.0).reshape(6, 2) ** 2, np.arange(6.0)), {"optimizers": "gd:batch=2"}),
    "graph": ("karate-club", {}),
    "function": (lambda x: (x[0] - 1) ** 2 + x[1] ** 4, {"start": (0, 1)}),
}


@pytest.mark.parametrize(("source", "options"), SOURCES.values(), ids=SOURCES)
def test_a_result_pickles(source, options):
    result = gdviz.run(source, steps=12, **options)
    again, alone = pickle.loads(pickle.dumps(result)), pickle.loads(pickle.dumps(result.runs[-1]))
    for run, twin in [*zip(result.runs, again.runs, strict=True), (result.runs[-1], alone)]:
        assert (twin.name, twin.outcome, twin.verdict) == (run.name, run.outcome, run.verdict)
        assert np.array_equal(twin.values, run.values, equal_nan=True)
        assert np.array_equal(twin.points, run.points)


def test_a_pickle_opens_in_another_process_and_explains(bowl):
    code = "import pickle, sys; run = pickle.load(sys.stdin.buffer)['GD']; import gdviz; print(gdviz.explain(run, 1))"
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(bowl), capture_output=True, env=environment)
    assert "= −1.6" in done.stdout.decode()


def test_maps_pickle():
    basins, sweep = gdviz.basins("himmelblau", "gd:lr=0.01", grid=8), gdviz.sweep("bowl", over={"lr": [0.1, 3]})
    again = pickle.loads(pickle.dumps((basins, sweep)))
    assert np.array_equal(again[0].labels, basins.labels)
    assert len(again[0].minima) == 4
    assert again[1].outcomes.tolist() == ["minimum", "diverged"]


def test_export_to_file_objects(bowl, tmp_path):
    gdviz.export(bowl, picture := io.BytesIO(), size=(200, 150))
    assert Image.open(picture).size == (200, 150)
    gdviz.export(bowl, table := io.StringIO(), format="csv")
    assert table.getvalue().startswith("run,step,x,y")
    with (tmp_path / "a.pdf").open("wb") as file:
        gdviz.export(bowl, file)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    for target, options, words in [
        (io.StringIO(), {}, "binary mode"),
        (file, {"format": "csv"}, "closed file"),
        (io.BytesIO(), {"format": "../x"}, "such as png"),
        (io.BytesIO(), {"format": "pdf", "worksheet": 2}, "two files"),
        (tmp_path / "a.png", {"format": "svg"}, "Only a file object"),
    ]:
        with pytest.raises(gdviz.InputError, match=words):
            gdviz.export(bowl, target, **options)


def test_a_map_exports_as_computed(tmp_path):
    # Two wells split at x = 0, and 4 starts across [-1, 2]: the first alone goes left.
    basins = gdviz.basins("(x^2-1)^2 + y^2", "gd:lr=0.02", range=((-1, 2.3), (-1, 1)), grid=4)
    gdviz.export(basins, tmp_path / "a.png", size=(800, 600), title="Mine")
    row = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"), int)[200, 100:540]
    hue = np.sign(row[:, 2] - row[:, 0])
    assert hue[0] == -hue[-1] != 0
    assert 0.05 < (hue == hue[0]).mean() < 0.3


@pytest.mark.parametrize(("name", "options", "words"), [("a.gif", {}, "is a still"), ("a.png", {"fps": 3}, "no fps")])
def test_a_computed_map_refuses_what_it_would_pass_over(name, options, words, tmp_path):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.export(gdviz.sweep("bowl", grid=3), tmp_path / name, **options)


def test_a_graph_is_swept_by_its_validation_loss(tmp_path):
    sweep = gdviz.sweep("karate-club", "adam", over={"lr": [0.003, 0.1]}, steps=15)
    runs = gdviz.run("karate-club", ["adam:lr=0.003", "adam:lr=0.1"], steps=15).runs
    assert sweep.validation_losses.tolist() == [run.trace.extras["val_loss"][-1] for run in runs]
    gdviz.export(sweep, svg := io.StringIO(), format="svg")
    assert "validation loss" in svg.getvalue()


def test_list_names_what_the_commands_take():
    rows = {kind: CliRunner().invoke(listing, [kind]).output for kind in ("presets", "optimizers", "views")}
    for name in (line.split()[0] for line in rows["presets"].splitlines()):
        assert gdviz.run(name, steps=0).runs
    assert "beta1=0.9" in rows["optimizers"]
    assert "--set height=" in rows["views"]
    assert "two-variables" in CliRunner().invoke(listing).output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("flags", "has_middle"), [([], False), (["--all"], True)])
def test_a_terminal_gets_an_abridged_table(flags, has_middle):
    leader, follower = os.openpty()
    arguments = ["run", "x^2", "--start", "1", "--optimizer", "gd:lr=0.01", "--steps", "200", "--tol", "0", *flags]
    with (
        subprocess.Popen([sys.executable, "-m", "gdviz", *arguments], stdout=follower),
        os.fdopen(leader, "rb") as screen,
    ):
        os.close(follower)
        lines = []
        with suppress(OSError):
            lines.extend(screen)
    steps = [int(line.split()[0]) for line in lines if line.split() and line.split()[0].isdigit()]
    assert (steps[0], steps[-1], 100 in steps) == (0, 200, has_middle)
