"""The files in version-1-texts, their paths and the formulas' values all come from the gdviz that wrote version 1."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.errors import InputError
from gdviz.figures.titles import title_text
from gdviz.formula.mathmode import pieces_of
from gdviz.scene import respelling
from gdviz.scene.source import unwatched
from gdviz.scene.storage import decode

FOLDER = Path(__file__).parent / "version-1-texts"
PATHS = json.loads((FOLDER / "paths.json").read_text(encoding="utf-8"))
VALUES = json.loads((FOLDER / "values.json").read_text(encoding="utf-8"))


def opened(scene):
    return decode(json.dumps({"gdviz": 1, "scene": scene}), "old.gdviz", FOLDER)


@pytest.mark.parametrize("name", PATHS)
def test_a_scene_keeps_its_paths_and_again_once_saved(name, tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "moved")
    result = gdviz.run(folder / f"{name}.gdviz")
    gdviz.save(result, folder / "new.gdviz")
    for each in (result, gdviz.run(folder / "new.gdviz")):
        np.testing.assert_allclose([run.points for run in each.runs], PATHS[name], rtol=1e-12)


def test_formulas_keep_their_values():
    for sample in VALUES:
        scene = opened({"source": {"kind": "formula", "text": sample["text"], "sliders": sample["sliders"]}})
        with np.errstate(all="ignore"):
            value = scene.source.problem(unwatched).values(np.array(sample["at"]))
        assert value == pytest.approx(sample["value"], rel=1e-12), (sample["text"], scene.source.text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1/2 x^T A x", "1/2 x^(T) A x"),
        ("100*(x(2)-x(1)^2)^2", "100*(x*(2)-x*(1)^2)^2"),
        (r"\|x\|_2 + ||y||", "|x| + | |y| |"),
        ("x[i]\n+ [x -y]", "x*(i) + (x -y)"),
        ("x2 + e^2x + sin pi*x", "x_2 + e^2*x + sin(pi)*x"),
    ],
)
def test_no_vector_notation_or_doubt_is_left(old, new):
    assert respelling.formula(old) == new


def test_plain_texts_stay_as_typed():
    formula, rule = r"$f(x) = \left(x^2_1  + np.sin(x_2)\right)$", "v = 0.9v + np.abs(g)   # ‖g‖\nx = x - lr*v\n"
    assert (respelling.formula(formula), respelling.rule(rule), respelling.schedule("1/t")) == (formula, rule, "1/t")


@pytest.mark.parametrize(
    "fault",
    [
        {"source": {"kind": "formula", "text": 3}},
        {"source": {"kind": "formula", "text": "e^2x", "sliders": []}},
        {"source": {"kind": "table", "data": {"kind": "file"}, "model": "a e^2x"}},
        {"rules": {"mine": 1}},
        {"runs": [{"settings": []}, 4]},
    ],
)
def test_a_damaged_file_is_still_reported(fault):
    with pytest.raises(InputError, match=r"old\.gdviz"):
        opened({"source": {"kind": "formula", "text": "x^2"}} | fault)


@pytest.mark.parametrize("title", ["f(x) = 1/2 x^T A x", "$y = e^2x$"])
def test_a_title_is_still_typeset(title):
    (piece,) = pieces_of(title_text(title))
    assert "^{" in piece.latex
