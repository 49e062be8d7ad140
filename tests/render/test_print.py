"""Sizes, panels and labels, measured in the files by poppler, Pillow and an XML parser."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import gdviz
from gdviz.figures.view import Immediate
from gdviz.options import ExportOptions
from gdviz.render.stills import Picture
from tests.support import count_colour, rgb

pytestmark = pytest.mark.usefixtures("qapp")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler-utils is not installed")

# The bundled fonts' ascent and descent add up to this many ems, which is the height that poppler gives a word.
LINE_HEIGHT = 1.2
SIZES = {
    "3.3x2.4in": (3.3, 2.4),
    "8.5 x 6 cm": (8.5 / 2.54, 6 / 2.54),
    "89x70mm": (89 / 25.4, 70 / 25.4),
    "column": (3.3, 2.4),
    "slide": (40 / 3, 7.5),
}


@pytest.fixture(scope="module")
def race():
    return gdviz.run("bowl", optimizers=["gd:lr=0.05", "momentum:lr=0.02", "adam:lr=0.1"], steps=60, tol=0)


def tool(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True, check=True).stdout


def words_in(path):
    """Each with its left, top, right and bottom, in points."""
    page = ElementTree.fromstring(tool("pdftotext", "-bbox", path, "-"))
    return [(each.text, *map(float, each.attrib.values())) for each in page.iter() if each.tag.endswith("word")]


def page_of(result, **options):
    return Picture.of(result, ExportOptions(**options)).page(result, result.last_step, Immediate())


@needs_poppler
@pytest.mark.parametrize("size", SIZES)
def test_a_size_is_the_same_in_every_format(race, tmp_path, size):
    for suffix in ("pdf", "svg", "png"):
        gdviz.export(race, tmp_path / f"a.{suffix}", "loss", size=size)
    pdf = re.search(r"Page size: +(\S+) x (\S+) pts", tool("pdfinfo", tmp_path / "a.pdf")).groups()
    svg = [ElementTree.parse(tmp_path / "a.svg").getroot().get(side).removesuffix("pt") for side in ("width", "height")]
    for points in (pdf, svg):
        assert np.array(points, dtype=float) / 72 == pytest.approx(SIZES[size], abs=1e-4)
    with Image.open(tmp_path / "a.png") as image:
        assert np.divide(image.size, image.info["dpi"]) == pytest.approx(SIZES[size], abs=0.004)


@needs_poppler
@pytest.mark.parametrize("view", ["landscape", "loss", "surface", "landscape,loss"])
@pytest.mark.parametrize(("size", "points"), [("3.3x4in", 8), ("7x3.1in", 10.5), ("3000x1500", 14)])
def test_words_have_their_point_size_and_stay_on_the_page(race, tmp_path, view, size, points):
    gdviz.export(race, path := tmp_path / "a.pdf", view, size=size, font_size=points)
    width, height = map(float, re.search(r"Page size: +(\S+) x (\S+)", tool("pdfinfo", path)).groups())
    words = words_in(path)
    assert {"GD", "Momentum", "Adam"} <= {word[0] for word in words}
    assert all(0 <= left < right <= width and 0 <= top < bottom <= height for _, left, top, right, bottom in words)
    heights = [bottom - top for text, _, top, _, bottom in words if text in ("GD", "Adam", "(a)", "step", "−2")]
    assert heights == pytest.approx([LINE_HEIGHT * points] * len(heights), rel=0.01)
    assert {line.split()[-5] for line in tool("pdffonts", path).splitlines()[2:]} == {"yes"}


@needs_poppler
def test_a_png_and_a_pdf_show_the_same(race, tmp_path):
    for suffix in ("pdf", "png"):
        gdviz.export(race, tmp_path / f"a.{suffix}", "loss", size="3.3x2.4in", title="A title")
    tool("pdftoppm", "-r", "300", "-png", "-singlefile", tmp_path / "a.pdf", tmp_path / "pdf")
    first, second = (np.argwhere(rgb(tmp_path / name).max(axis=2) < 110) for name in ("a.png", "pdf.png"))
    assert [*first.min(axis=0), *first.max(axis=0)] == pytest.approx([*second.min(axis=0), *second.max(axis=0)], abs=2)


@needs_poppler
@pytest.mark.parametrize("theme", ["light", "dark"])
def test_contours_in_a_pdf_are_strokes_in_the_colours_of_the_png(tmp_path, theme):
    result = gdviz.run("x^2 + 3y^2", start=(1, 1), optimizers="gd:lr=0.1", steps=2)
    for suffix in ("pdf", "png"):
        gdviz.export(result, tmp_path / f"a.{suffix}", size="4x3in", dpi=600, theme=theme)
    strokes = re.findall(r'stroke(?::|=")(rgb\([^)]*)', tool("pdftocairo", "-svg", tmp_path / "a.pdf", "-"))
    assert len(set(strokes)) > 12
    tool("pdftoppm", "-r", "600", "-png", "-singlefile", tmp_path / "a.pdf", tmp_path / "pdf")
    first, second = (rgb(tmp_path / name)[300:700, 300:900].astype(int) for name in ("a.png", "pdf.png"))
    assert np.quantile(np.abs(first - second), 0.97) < 12


@needs_poppler
def test_images_in_a_pdf_are_lossless(tmp_path):
    gdviz.export(gdviz.run("himmelblau", steps=20), tmp_path / "a.pdf", "basins")
    encodings = [line.split()[8] for line in tool("pdfimages", "-list", tmp_path / "a.pdf").splitlines()[2:]]
    assert set(encodings) == {"image"}


def test_panels_are_lettered_apart_and_have_their_own_settings(race):
    page = page_of(race, view="landscape,loss:scale=log,loss:scale=linear", size="page", ylabel=("", "one", "two"))
    assert [text.text for text in page.texts] == ["(a)", "(b)", "(c)"]
    first, second, third = page.figures
    assert first.area.right < second.area.left < second.area.right < third.area.left
    assert second.area.bottom == pytest.approx(third.area.bottom)
    assert [figure.axes[1].label for figure in page.figures] == ["y", "one", "two"]
    assert second.window[1][0] < -2 < -1 < third.window[1][0]


def test_limits(race):
    landscape, loss = page_of(
        race, view="landscape,loss:scale=log", xlim=("-1:2", ":30"), ylim=("0:3", "1e-3:10")
    ).figures
    assert (landscape.window, loss.window[1]) == (((-1, 2), (0, 3)), pytest.approx((-3, 1)))
    assert loss.axes[0].ticks[-1] == (30, "30")
    (curve,) = page_of(gdviz.run("x^2"), xlim=(-1, 4), ylim=(-2, 9)).figures
    assert curve.window == ((-1, 4), (-2, 9))


@pytest.mark.parametrize("view", ["landscape", "loss"])
def test_legend_places(race, view):
    def sides(place):
        page = page_of(race, view=view, size="5x4in", legend=place, colour_bar=False)
        assert [entry.text for _, entry in page.legend] == ["GD", "Momentum", "Adam"]
        assert page.figures[0].colour_bar is None
        area, box = page.figures[0].area, page.legend[0][0]
        return int(3 * (box.left - area.left) // area.width), int(3 * (box.top - area.top) // area.height)

    assert [sides(place) for place in ("upper-left", "lower-right")] == [(0, 0), (2, 2)]
    assert (sides("top")[1], sides("bottom")[1], sides("right")[0]) == (-1, 3, 3)
    assert page_of(race, view=view, legend="none").legend == ()


def test_a_saved_scene_makes_its_figure_again(cli, tmp_path):
    options = [
        *("--view", "landscape,loss", "--size", "6x2.5in", "--dpi", "100", "--font-size", "7", "--title", "$f^2$"),
        *("--xlabel", "$u$", "--ylim", "", "--ylim", "0.1:5", "--legend", "bottom", "--no-colour-bar"),
        *("--colours", "#123456,", "--theme", "dark"),
    ]
    assert cli("export", "bowl", *options, "-o", tmp_path / "a.png", "--save", tmp_path / "a.gdviz")[0] == 0
    assert cli("export", tmp_path / "a.gdviz", "-o", tmp_path / "b.png")[0] == 0
    assert rgb(tmp_path / "a.png").shape == (250, 600, 3)
    assert (rgb(tmp_path / "a.png") == rgb(tmp_path / "b.png")).all()
    assert count_colour(rgb(tmp_path / "b.png"), "#123456", 4) > 30
    # The names and limits belong to the saved panels.
    assert page_of(gdviz.run(tmp_path / "a.gdviz"), view="loss").figures[0].axes[0].label == "step"


def test_python_saves_a_figure_too(race, tmp_path):
    gdviz.save(race, tmp_path / "a.gdviz", view="loss", size=(300, 200), xlim=(0, 20), colours=["teal"])
    gdviz.export(again := gdviz.run(tmp_path / "a.gdviz"), tmp_path / "a.png")
    assert (rgb(tmp_path / "a.png").shape, again.scene.runs[0].colour) == ((200, 300, 3), "#008080")


@pytest.mark.parametrize("view", ["landscape", "loss", "surface"])
def test_latex_is_typeset_wherever_it_stands(tmp_path, view):
    result = gdviz.run("bowl", optimizers=[r"adam:label=Adam $\beta_2=0.9$, and $\epsilon = 10^{-8}$", "gd"])
    labels = {"title": r"$f(x_t)-f^\star$ $\input{x}$", "xlabel": r"$\theta_1$", "ylabel": r"$\|\nabla f\|$"}
    gdviz.export(result, tmp_path / "a.svg", view, **labels)
    texts = [each.text for each in ElementTree.parse(tmp_path / "a.svg").iter() if each.tag.endswith("text")]
    assert [text.strip() for text in texts if re.search(r"[$\\]", text)] == [r"$\input{x}$"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--size", "3.3x2.4"], "3.3x2.4in"),
        (["--size", "8,5x6cm"], "decimal mark"),
        (["--size", "colum"], "Did you mean column?"),
        (["--size", "100x2in"], "at 300 dpi"),
        (["--size", "0x2in"], "empty"),
        (["--size", "column", "--font-size", "40"], "no room"),
        (["--font-size", "nan"], "finite"),
        (["--view", ","], "from 1 to 12 panels"),
        (["--view", "loss:scale=cubic"], "auto, linear, log"),
        (["--xlabel", "a", "--xlabel", "b"], "2 for 1 panel"),
        (["--xlim", "3:1"], "must rise"),
        (["--xlim", "3"], "LOW:HIGH"),
        (["--xlim", "50:"], "nothing to show"),
        (["--legend", "upper-rigth"], "Did you mean upper-right?"),
        (["--colours", "gren"], "Did you mean green?"),
        (["--colours", "red,blue"], "2 colours for 1 run"),
    ],
)
def test_refusals(cli, tmp_path, arguments, words):
    status, _, errors = cli("export", "x^2 + y^2", "-o", tmp_path / "a.pdf", *arguments)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert words in errors


@needs_poppler
def test_remarks_are_whole_above_three_narrow_panels(tmp_path):
    result = gdviz.run("log(1 + exp(x - y)) + x^2 + y^2", "gd:noise=0.3", seeds=3, steps=30)
    gdviz.export(result, path := tmp_path / "a.pdf", ",".join(["loss:quantity=gap"] * 3), size="page")
    words = words_in(path)
    assert [word[0] for word in words].count("seeds") == 3
    assert all(top >= 0 and right <= 7 * 72 for _, _, top, right, _ in words)


@needs_poppler
def test_a_networks_layers_and_classes_can_be_told_apart(tmp_path):
    features = np.random.default_rng(0).normal(size=(30, 2))
    result = gdviz.run((features, [f"long species {each}" for each in "XYZ" * 10]), model="mlp", steps=3)
    gdviz.export(result, path := tmp_path / "a.pdf", "network,layers", size="page")
    words = [word[0] for word in words_in(path)]
    assert words.count("layer") == 3
    assert {"X", "Y", "Z"} <= set(words)


def test_a_basin_map_fills_half_of_a_column():
    page = page_of(gdviz.run("bowl", steps=5), view="basins", size="column", choices={"detail": "32"})
    assert page.figures[0].area.width > 0.45 * page.size[0]


@needs_poppler
def test_the_labels_of_near_arrows_stand_apart(tmp_path):
    result = gdviz.run("noisy-line", "gd:lr=0.3,batch=2", steps=5)
    gdviz.export(result, path := tmp_path / "a.pdf", overlays=["fan"], step=2, size="800x600")
    words = words_in(path)
    (_, left, top, _, bottom), (_, _, other_top, other_right, _) = (
        next(word for word in words if part in word[0]) for part in ("this", "∇J")
    )
    assert left - other_right > (bottom - top) / 2 or abs(top - other_top) > (bottom - top) / 2
