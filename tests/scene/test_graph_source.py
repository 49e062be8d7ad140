"""Graphs through the command line and scene files."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gdviz
from gdviz.optim.catalogue import RULES

WHOLE_GRADIENT = ("normalized", "polyak", "barzilai-borwein", "sam", "coordinate")


@pytest.fixture
def folder(tmp_path):
    """Two rings of ten, joined by one edge."""
    (place := tmp_path / "work" / "two rings").mkdir(parents=True)
    (place / "nodes.csv").write_text("id,x,y,label\n" + "".join(f"n{n},{n // 10},0.5,c{n // 10}\n" for n in range(20)))
    edges = "".join(f"n{n},n{n // 10 * 10 + (n + 1) % 10}\n" for n in range(20))
    (place / "edges.csv").write_text(f"source,target\n{edges}n0,n10\n")
    return place


def test_the_json_report(cli_json, folder):
    report = cli_json("run", folder, "--optimizer", "adam:lr=0.05", "--optimizer", "adam:sampler=node,batch=3,extra=0")
    whole, sampled = report["runs"]
    assert report["graph"] == {"nodes": 20, "edges": 21, "features": 2, "classes": 2}
    assert (whole["outcome"], len(whole["values"])) == ("step-limit", 201)
    assert whole["accuracy"] == {"train": 1, "val": 1, "test": 1}
    assert sampled["mean_nodes"] == 3
    assert not whole.keys() & {"points", "gradients"}


def test_an_empty_part_of_the_split_has_no_accuracy(cli_json, folder, tmp_path):
    (folder / "split.csv").write_text("node,split\nn1,train\nn11,train\n")
    accuracy = cli_json("run", folder / "edges.csv", "--steps", "0")["runs"][0]["accuracy"]
    assert (accuracy["val"], accuracy["test"]) == (None, None)
    gdviz.export(gdviz.run(folder, steps=3), tmp_path / "curves.png", "training", size=(400, 300))


@pytest.mark.parametrize("rule", [each for each in RULES if each not in WHOLE_GRADIENT])
def test_every_rule_trains_at_its_suggested_rate(rule):
    run = gdviz.run("karate-club", optimizers=rule, steps=80).runs[0]
    assert run.values[-1] < run.values[0] / 2


@pytest.mark.parametrize("rate", [5e3, 1e6])
def test_a_runaway_rate_diverges(rate):
    assert gdviz.run("karate-club", optimizers=f"gd:lr={rate}").runs[0].outcome == "diverged"


def test_a_gradient_of_exactly_zero_is_not_called_a_minimum(folder):
    (folder / "nodes.csv").write_text("id,x,label\n" + "".join(f"n{n},0,c{n // 10}\n" for n in range(20)))
    run = gdviz.run(folder, sliders={"weight_decay": 0}).runs[0]
    assert (run.outcome, run.values[-1]) == ("stationary", pytest.approx(np.log(2)))


def test_a_step_is_explained_with_its_subgraph(cli):
    spec = "adam:lr=0.01,sampler=node,batch=1,extra=0"
    status, output, _ = cli("run", "karate-club", "--optimizer", spec, "--explain", "7")
    assert status == 0
    assert "1 training node among uniformly random nodes" in output
    assert "1 of the 34 nodes" in output


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--slider", "nodes=250001"], "at most 250000"),
        (["--slider", "hiden=3"], "Did you mean hidden?"),
        (["--slider", "nodes=250000", "--slider", "hidden=256"], "past the limit"),
        (["--optimizer", "adam:sampler=neighbour"], "Did you mean neighbor?"),
        (["--optimizer", "adam:fanout=3"], "needs sampler=neighbor"),
        (["--optimizer", "adam:sampler=walk,batch=0"], "at least 1"),
        (["--optimizer", "newton"], "one small vector of named variables"),
        (["--target", "x"], "does not apply"),
        (["--start", "1,2"], "takes no start"),
    ],
)
def test_refusals(cli, arguments, message):
    status, _, errors = cli("run", "communities", *arguments)
    assert status == 2
    assert message in errors


def test_a_scene_travels_with_its_folder(folder, tmp_path):
    result = gdviz.run(folder, optimizers="adam:sampler=walk,batch=2", steps=9, sliders={"hidden": 5})
    gdviz.save(result, folder.parent / "s.gdviz")
    assert json.loads((folder.parent / "s.gdviz").read_text("utf-8"))["scene"]["source"]["folder"] == "two rings"
    moved = folder.parent.rename(tmp_path / "elsewhere")
    assert gdviz.run(moved / "s.gdviz").runs[0].values.tolist() == result.runs[0].values.tolist()
    (moved / "two rings" / "split.csv").write_text("node,split\nn1,train\n")
    with pytest.raises(gdviz.InputError, match="has changed since the scene was saved"):
        gdviz.run(moved / "s.gdviz")
    assert len(gdviz.run(moved / "two rings", steps=0).problem.graph.split.train) == 1
    shutil.rmtree(moved / "two rings")
    with pytest.raises(gdviz.InputError, match="two rings is missing"):
        gdviz.run(moved / "s.gdviz")


@pytest.mark.parametrize("field", [{"hidden": 10**400}, {"layers": 0}, {"dropout": 1}, {"graph": "folder"}])
def test_a_damaged_source_is_refused(tmp_path, field):
    (path := tmp_path / "s.gdviz").write_text(json.dumps({"gdviz": 1, "scene": {"source": {"kind": "graph"} | field}}))
    with pytest.raises(gdviz.InputError):
        gdviz.run(path)


def test_the_graph_modules_load_no_heavy_library():
    code = "import sys, gdviz.figures.views; print({'scipy', 'polars'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_measurements_in_different_units_in_a_folder_with_a_short_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "g").mkdir()
    rows = [f"n{i},{25 + 30 * (i % 2) + i % 7},{30_000 + 977 * (i * 37 % 41)},{'ab'[i % 2]}" for i in range(80)]
    (folder / "nodes.csv").write_text("\n".join(["id,age,income,label", *rows]))
    (folder / "edges.csv").write_text("\n".join(["source,target", *(f"n{i},n{i + 2}" for i in range(78))]))
    assert gdviz.run("g").runs[0].findings["accuracy"]["test"] == 1
