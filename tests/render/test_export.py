import errno
import os
import re
import subprocess
import sys
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

import gdviz
from gdviz.figures.theme import DARK, LIGHT
from tests.support import KILLED_STATUS, count_colour, rgb

pytestmark = pytest.mark.usefixtures("qapp")

LABELS = ["=1+1", "<b>", "50%_a &amp;"]
SMALL = {"size": (321, 241), "duration": 1, "fps": 8}


@pytest.fixture(scope="module")
def race():
    return gdviz.run(
        "bowl",
        optimizers=[
            f"{rule}:lr=0.05,label={label}" for rule, label in zip(("gd", "momentum", "adam"), LABELS, strict=True)
        ],
    )


@pytest.mark.parametrize("view", ["landscape", "surface", "loss", "overview"])
def test_png_shows_every_run_and_scales(race, tmp_path, view):
    for width in (800, 2400):
        gdviz.export(race, tmp_path / f"{width}.png", view, size=(width, width * 3 // 4))
    small, large = rgb(tmp_path / "800.png"), rgb(tmp_path / "2400.png")
    assert large.shape == (1800, 2400, 3)
    assert all(count_colour(large[200:], colour) > 200 for colour in LIGHT.runs[:3])
    assert np.abs(large.reshape(600, 3, 800, 3, 3).mean(axis=(1, 3)) - small).mean() < 1.5


@pytest.mark.parametrize("view", ["landscape", "surface", "overview"])
def test_svg_is_vectors_and_labels_stay_text(race, tmp_path, view):
    gdviz.export(race, tmp_path / "figure.svg", view, title="<i>My</i> title")
    elements = list(ElementTree.parse(tmp_path / "figure.svg").iter())
    texts = " ".join(each.text for each in elements if each.tag.endswith("text"))
    assert not [each for each in elements if each.tag.endswith(("}image", "}b", "}i"))]
    assert all(label in texts for label in (*LABELS, "<i>My</i> title"))


def test_pdf_is_one_vector_page_of_the_right_size(race, tmp_path):
    gdviz.export(race, tmp_path / "figure.pdf", "overview", size=(2100, 1200), title="$f(x) = x^2$")
    data = (tmp_path / "figure.pdf").read_bytes()
    assert [float(side) for side in re.search(rb"/MediaBox \[0 0 (\S+) (\S+?) ?\]", data).groups()] == [7 * 72, 4 * 72]
    assert (b"/Subtype /Image" in data, b"/FontFile" in data, data.count(b"/Type /Page\n")) == (False, True, 1)


def test_mathematics_in_a_title_is_typeset_and_prices_are_not(race, tmp_path):
    gdviz.export(race, tmp_path / "figure.svg", title=r"Descent with $\eta = 0.1$ costs $5, or $6")
    texts = "".join(
        each.text for each in ElementTree.parse(tmp_path / "figure.svg").iter() if each.tag.endswith("text")
    )
    assert "Descent with  costs $5, or $6" in texts


def test_grounds(race, tmp_path):
    corners = {}
    for theme in ("light", "dark", "transparent", "print"):
        gdviz.export(race, tmp_path / "figure.png", size=(400, 300), theme=theme)
        with Image.open(tmp_path / "figure.png") as image:
            corners[theme] = image.convert("RGBA").getpixel((1, 298))
    assert corners == {
        "light": (255,) * 4,
        "dark": (*bytes.fromhex(DARK.paper[1:]), 255),
        "transparent": (0,) * 4,
        "print": (255,) * 4,
    }
    assert np.ptp(rgb(tmp_path / "figure.png"), axis=-1).max() == 0


def test_gif_grows_to_the_still(race, tmp_path):
    gdviz.export(race, tmp_path / "film.gif", size=(480, 360), duration=1, fps=15, counter=False)
    gdviz.export(race, tmp_path / "still.png", size=(480, 360))
    with Image.open(tmp_path / "film.gif") as film:
        frames = [
            (np.array(frame.convert("RGB")).astype(int), frame.info["duration"])
            for frame in ImageSequence.Iterator(film)
        ]
    assert (len(frames), sum(duration for _, duration in frames)) == (15, 1000)
    assert count_colour(frames[0][0], LIGHT.runs[1], 40) < count_colour(frames[-1][0], LIGHT.runs[1], 40) / 2
    difference = np.abs(frames[-1][0] - rgb(tmp_path / "still.png")).mean()
    if difference >= 1 and sys.platform == "win32":
        pytest.xfail(f"{difference:.3f}: with Windows' font engine a film's text is further from a still's")
    assert difference < 1


def test_mp4_takes_an_odd_size_and_orbits(race, tmp_path):
    gdviz.export(race, tmp_path / "film.mp4", "surface", orbit=True, step=0, **SMALL)
    with av.open(tmp_path / "film.mp4") as movie:
        frames = [frame.to_ndarray(format="rgb24").astype(int) for frame in movie.decode(video=0)]
    assert (len(frames), frames[0].shape) == (8, (242, 322, 3))
    assert np.abs(frames[0] - frames[-1]).mean() > 2


def test_mp4_says_how_to_get_the_extra(race, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(gdviz.InputError, match=r"pip install '\.\[video\]'"):
        gdviz.export(race, tmp_path / "film.mp4")


def test_numbered_frames(cli, tmp_path):
    assert (
        cli("export", "bowl", "-o", f"{tmp_path}/frames/", "--size", "200x150", "--duration", "1", "--fps", "3")[0] == 0
    )
    assert sorted(each.name for each in (tmp_path / "frames").iterdir()) == ["0000.png", "0001.png", "0002.png"]


@pytest.mark.parametrize("name", ["old.gif", "old.mp4", "old-%02d.png"])
def test_cancelling_leaves_what_was_there(race, tmp_path, name):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    (old := tmp_path / name.replace("%02d", "00")).write_text("precious")
    with pytest.raises(KeyboardInterrupt):
        gdviz.export(race, tmp_path / name, progress=interrupt, **SMALL)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "precious")


@pytest.mark.parametrize("name", ["old.png", "old.gif", "old.csv", "old.gdviz"])
@pytest.mark.parametrize(("call", "fault"), [("fsync", errno.ENOSPC), ("open", errno.EROFS)])
def test_a_full_or_read_only_disk_leaves_what_was_there(race, tmp_path, monkeypatch, name, call, fault):
    def refuse(*_):
        raise OSError(fault, os.strerror(fault))

    (old := tmp_path / name).write_text("precious")
    monkeypatch.setattr(os, call, refuse)
    with pytest.raises(gdviz.InputError, match=os.strerror(fault)):
        gdviz.save(race, old) if name.endswith("gdviz") else gdviz.export(race, old, **SMALL)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "precious")


def test_a_kill_in_mid_export_leaves_what_was_there(tmp_path):
    (old := tmp_path / "old.gif").write_text("precious")
    kill = "lambda share: share > 0.05 and os.kill(os.getpid(), 9)"
    code = f"import os, gdviz; gdviz.export(gdviz.run('bowl'), {str(old)!r}, progress={kill})"
    assert subprocess.run([sys.executable, "-c", code]).returncode == KILLED_STATUS
    assert old.read_text() == "precious"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "a.png", "--size", "16001x100"], "limit of 16,000"),
        (["-o", "a.png", "--size", "big"], "WIDTHxHEIGHT"),
        (["-o", "a.bmp"], ".png"),
        (["-o", "missing/a.png"], "Cannot write"),
        (["-o", "a.png", "--view", "surface"], "two or more variables"),
        (["-o", "a.png", "--view", "los"], "Did you mean loss?"),
        (["-o", "a.png", "--overlay", "lense"], "Did you mean lens?"),
        (["-o", "a.png", "--set", "scale=cubic"], "auto, linear, log"),
        (["-o", "a.gif", "--duration", "1e6"], "limit of 10,000"),
    ],
)
def test_refusals(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    status, _, errors = cli("export", "x^2", *arguments)
    assert (status, words in errors, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize("size", [(16_000, 100), (1, 1), (60, 900)])
def test_extreme_sizes(race, tmp_path, size):
    gdviz.export(race, tmp_path / "figure.png", "overview", size=size)
    with Image.open(tmp_path / "figure.png") as image:
        assert image.size == size
