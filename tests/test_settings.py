"""One declaration serves the command line, the API, the file and the help."""

import json
import subprocess
import sys

import pytest

import gdviz
from gdviz.scene import storage


@pytest.mark.parametrize("seed", [2**53 + 1, 2**63 - 1])
def test_a_long_seed_keeps_every_digit(seed):
    assert [gdviz.run("x^2", steps=0, seed=each).scene.seed for each in (seed, str(seed), f"{seed:,}")] == [seed] * 3


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        ({"source": {"kind": "graph", "layers": 5}}, "layers must be at most 4, not 5"),
        ({"source": {"kind": "table", "data": {"kind": "synthetic", "shape": "plane", "correlation": 1}}}, "below 1"),
        ({"source": {"kind": "formula", "text": "x^2"}, "stop": "digits", "tol": 18}, "at most 17, not 18"),
    ],
)
def test_a_file_is_held_to_the_declared_ranges(tmp_path, scene, words):
    (path := tmp_path / "s.gdviz").write_text(json.dumps({"gdviz": 2, "scene": scene}))
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run(path)


def test_both_helps_describe_the_options(cli):
    assert "fps=20.0: a number\n    Its frames a second." in gdviz.export.__doc__
    assert "Seed of all randomness." in gdviz.run.__doc__
    assert "--fps FLOAT Its frames a second. [default: 20.0]" in " ".join(cli("export", "--help")[1].split())


def test_the_command_line_loads_no_heavy_library():
    code = "import sys, gdviz.cli; print({'numpy', 'msgspec', 'PySide6'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_an_export_saves_the_scene_as_it_was_drawn(cli, tmp_path):
    looks = "--size", "200x150", "--overlay", "field", "--camera", "20,50"
    assert cli("export", "bowl", "-o", tmp_path / "a.png", "--save", tmp_path / "s.gdviz", *looks)[0] == 0
    display = storage.load(tmp_path / "s.gdviz").display
    assert (display.overlays, display.camera.azimuth) == (("field",), 20)
