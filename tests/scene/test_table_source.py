"""A scene keeps its table."""

import hashlib
import json
import subprocess
import sys

import numpy as np
import pytest
import xlsxwriter
from msgspec.structs import replace

import gdviz
from gdviz.scene.edits import new_scene
from gdviz.scene.library import slug
from gdviz.scene.source import unwatched
from gdviz.scene.table_data import Synthetic
from gdviz.scene.table_source import Edit, TableSource
from tests.tables import correlated, write_table

OPTIONS = {"optimizers": "adam:batch=3,sampling=shuffle", "model": "linear:l2=0.1", "steps": 20, "seed": 5}


def write_workbook(folder, x, y):
    with xlsxwriter.Workbook(folder / "table.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([["x1", "x2", "y"], *np.column_stack([x, y]).tolist()]):
            sheet.write_row(index, 0, row)
    return folder / "table.xlsx"


@pytest.mark.parametrize("write", [write_table, write_workbook])
def test_a_small_table_is_embedded(tmp_path, write):
    path = write(tmp_path, *correlated(30, 2, 0))
    gdviz.save(first := gdviz.run(path, **OPTIONS), tmp_path / "scene.gdviz")
    path.unlink()
    assert np.array_equal(gdviz.run(tmp_path / "scene.gdviz").runs[0].points, first.runs[0].points)


def test_a_large_table_is_linked_and_checked(tmp_path):
    (folder := tmp_path / "première leçon").mkdir()
    path = write_table(folder, *correlated(6000, 2, 0))
    gdviz.save(first := gdviz.run(path, **OPTIONS), folder / "scene.gdviz")
    stored = json.loads((folder / "scene.gdviz").read_bytes())["scene"]["source"]["data"]
    assert stored == {"kind": "file", "path": "table.csv", "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    folder = folder.rename(tmp_path / "moved together")
    scene, path = folder / "scene.gdviz", folder / "table.csv"
    assert np.array_equal(gdviz.run(scene).runs[0].points, first.runs[0].points)
    path.write_bytes(path.read_bytes() + b"1,2,3\n")
    with pytest.raises(gdviz.InputError, match=r"table\.csv has changed"):
        gdviz.run(scene)
    assert gdviz.run(path, steps=0).problem.rows == 6001
    path.unlink()
    with pytest.raises(gdviz.InputError, match=r"not at .*table\.csv.*moved"):
        gdviz.run(scene)


def test_what_was_chosen_is_reported(tmp_path, cli_json):
    (path := tmp_path / "t.csv").write_text('id,town,"a, b",c,d\n1,x,1,5,2\n2,y,2,3,\n3,z,4,4,1\n4,x,3,9,7\n')
    report = cli_json("run", path)
    assert (report["target"], report["features"], report["rows_left_out"]) == ("d", ["a, b", "c"], 1)
    assert report["ignored"] == {"id": "row index", "town": "text"}
    report = cli_json("run", path, "--target", "c", "--features", '"a, b"')
    assert (report["target"], report["features"], report["rows"]) == ("c", ["a, b"], 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n1,2\n2,oops\n3,4\n4,5\n", "line 3"),
        ("x,y\n1,2\n1,3\n", "constant"),
        ("x,y\n1,a\n2,a\n", "single class"),
    ],
)
def test_bad_tables(tmp_path, cli, text, message):
    (path := tmp_path / "bad.csv").write_text(text, "utf-8")
    status, _, errors = cli("run", path)
    assert status == 2
    assert message in errors


@pytest.mark.parametrize(
    "title", [name for name, each in TableSource.built_in().items() if "mlp" not in (each.model or "")]
)
def test_built_in_tables_converge(title):
    """A perceptron's have no minimum to reach, and their own tests ask that they be learnt."""
    assert gdviz.run(slug(title)).runs[0].outcome == "minimum"


def test_iris_is_fishers():
    from sklearn.datasets import load_iris

    data = TableSource.built_in()["Iris"].dataset(unwatched)
    assert np.array_equal(data.features, load_iris().data[50:, 2:])
    assert np.array_equal(data.target, load_iris().target[50:] - 1)


def test_the_controls_of_a_synthetic_table():
    data = TableSource(Synthetic("plane", rows=20_000, noise=0.4, correlation=0.7)).dataset(unwatched)
    assert np.corrcoef(data.features.T)[0, 1] == pytest.approx(0.7, abs=0.02)
    assert np.std(data.target - data.features @ [2, -1]) == pytest.approx(0.4, abs=0.01)


def test_edits_move_and_add_rows_and_are_saved(tmp_path):
    source = TableSource.at(write_table(tmp_path, [0, 1, 2], [0, 1, 5]))
    source = source.with_edit(Edit(3, (9.0,), 9.0)).with_edit(Edit(2, (2.0,), 2.0)).with_edit(Edit(3, (3.0,), 7.0))
    gdviz.save(gdviz.run(new_scene(source)), tmp_path / "scene.gdviz")
    found = gdviz.run(tmp_path / "scene.gdviz").runs[0].findings["coefficients"]
    assert found == pytest.approx(np.polyfit([0, 1, 2, 3], [0, 1, 2, 7], 1)[::-1])


@pytest.mark.parametrize(
    ("edit", "message"),
    [(Edit(9, (1.0,), 1.0), "no such row"), (Edit(0, (), 1.0), "each feature"), (Edit(0, (1.0,), 0.0), "constant")],
)
def test_bad_edits(tmp_path, edit, message):
    source = TableSource.at(write_table(tmp_path, [0, 1], [0, 1]))
    with pytest.raises(gdviz.InputError, match=message):
        gdviz.run(new_scene(replace(source, edits=(edit,))))


def test_listing_the_examples_loads_no_heavy_library():
    code = "import sys, gdviz; gdviz.run('x^2'); print({'polars', 'scipy', 'llvmlite'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("notes", [("oak", "elm", "ash", "fir", "yew"), ("", "check", "", "", "")])
def test_free_text_at_the_end_is_not_the_target(tmp_path, cli_json, notes):
    (path := tmp_path / "t.csv").write_text("x,y,notes\n" + "".join(f"{i * i},{i},{n}\n" for i, n in enumerate(notes)))
    report = cli_json("run", path)
    assert (report["target"], report["rows"], report["ignored"]) == (
        "y",
        5,
        {"notes": "text" if all(notes) else "mostly empty"},
    )
