import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz
from gdviz.scene import storage
from gdviz.scene.scene import Camera
from gdviz.scene.solving import solve

VERSION_1 = Path(__file__).with_name("version-1.gdviz")
STORED = json.loads(VERSION_1.read_text(encoding="utf-8"))


def as_in(stored, written):
    """What was written, without the fields that the stored version did not have."""
    if isinstance(stored, dict) and stored:
        return {name: as_in(value, written[name]) for name, value in stored.items()}
    if isinstance(stored, list):
        return [as_in(*pair) for pair in zip(stored, written, strict=True)]
    return written


def test_a_version_1_file_opens_whole():
    result = gdviz.run(VERSION_1)
    scene = result.scene
    # a = 2, so plain descent scales x by 1 − 0.1·4 and y by 1 − 0.1·2.
    np.testing.assert_allclose(result.runs[0].points[3], [-(0.6**3), -2 * 0.8**3])
    np.testing.assert_allclose(result.runs[1].points[1], [1.75, 0.75])
    assert (scene.title, scene.caption, scene.step, scene.seed, scene.work) == (
        "A title",
        "A caption.",
        3,
        7,
        "-1, -2\n-0.6, -1.6",
    )
    assert (scene.display.camera, scene.display.overlays) == (Camera(20, 30, 1.5), ("field", "lens"))
    assert [(run.name, run.visible) for run in scene.runs] == [("plain", True), ("", True), ("", False)]
    assert as_in(STORED, json.loads(storage.encode(scene, Path())))["scene"] == STORED["scene"]


@pytest.mark.parametrize("kind", ["table", "graph"])
def test_version_1_files_of_other_problems_open_whole(kind):
    path = VERSION_1.with_name(f"version-1-{kind}.gdviz")
    scene = gdviz.run(path).scene
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert as_in(stored, json.loads(storage.encode(scene, path.parent)))["scene"] == stored["scene"]


def test_reopening_gives_identical_paths(tmp_path):
    result = gdviz.run(
        "a sin(x) + y^2/3",
        optimizers=["adam:noise=0.3,schedule=cosine", "cg"],
        start="random",
        seed=3,
        sliders={"a": 0.1 + 0.2},
    )
    gdviz.save(result, path := tmp_path / "a scène.gdviz")
    again = gdviz.run(path)
    assert again.scene == result.scene
    assert [run.points.tolist() for run in again.runs] == [run.points.tolist() for run in result.runs]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"gdviz": 99, "scene": {"novelty": 1}}', "format version 99"),
        ('{"scene": {}}', "gdviz"),
        (json.dumps(STORED)[:200], "damaged"),
        (json.dumps(STORED).replace('"steps": 20', '"steps": "many"'), r"scene\.steps"),
        (json.dumps(STORED).replace('"seed"', '"sead"'), "sead"),
        (json.dumps(STORED).replace("a x^2 + y^2", "__import__('os').abort()"), "nothing in it is run"),
        ("[" * 100_000, "damaged"),
        ("", "damaged"),
        ('{"gdviz": 2, "é": 0,\n"scene": {},\n}', r"trailing comma.*\(line 3\)"),
    ],
    ids=range(9),
)
def test_damaged_files_name_their_fault(tmp_path, text, words):
    (path := tmp_path / "bad.gdviz").write_text(text, encoding="utf-8")
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run(path)


def _places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [path, *(place for key, child in children for place in _places(child, (*path, key)))]


JUNK = [
    None,
    True,
    -1,
    0,
    2,
    1e308,
    -1e308,
    1e-320,
    2**70,
    "",
    "x",
    "<b>",
    [],
    [0],
    [[0, 0]],
    [1, 2, 3],
    {},
    {"lr": "x"},
]


@given(st.sampled_from(_places(STORED)[1:]), st.sampled_from(JUNK))
@settings(max_examples=400)
def test_any_one_change_opens_and_draws_or_is_refused(place, junk):
    from gdviz.figures.view import Immediate
    from gdviz.render.stills import Picture

    parent = document = json.loads(json.dumps(STORED))
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = junk
    with suppress(gdviz.InputError):
        result = solve(storage.decode(json.dumps(document), "fuzz", Path()))
        assert Picture("overview").page(result, result.last_step, Immediate()).figures
