"""A suggested tolerance follows the problem, and a chosen or saved one stays."""

import json
from pathlib import Path

import gdviz
from gdviz.scene import edits, storage
from gdviz.scene.library import lesson
from gdviz.scene.solving import solve

TINY = "1e-8*(x^2 + y^2)"


def test_a_suggested_tolerance_follows_a_changed_formula():
    for scene in (gdviz.run("x^2 + y^2").scene, lesson("momentum-in-a-ravine")):
        assert scene.tol == 1e-6
        assert 1e-16 <= solve(edits.with_formula(scene, TINY)).scene.tol <= 1e-13


def test_a_chosen_tolerance_stays():
    assert solve(edits.with_formula(gdviz.run("x^2 + y^2", tol=1e-6).scene, TINY)).scene.tol == 1e-6


def test_a_saved_scene_holds_the_number_that_was_used(tmp_path):
    result = gdviz.run(TINY)
    storage.save(result.scene, path := tmp_path / "tiny.gdviz")
    assert json.loads(path.read_text("utf-8"))["scene"]["tol"] == result.runs[0].replay.stopping.tol < 1e-12
    assert (gdviz.run(path).runs[0].points == result.runs[0].points).all()


def test_a_version_1_scene_keeps_its_tolerance():
    for rest in ({}, {"tol": 1e-6}, {"unchosen": ["steps", "tol"]}):
        scene = {"source": {"kind": "formula", "text": TINY}, "runs": [{"settings": {"lr": 1e7}}], "start": [1, 2]}
        result = solve(storage.decode(json.dumps({"gdviz": 1, "scene": scene | rest}), "old", Path()))
        assert (result.scene.tol, len(result.runs[0].points)) == (1e-6, 1)
