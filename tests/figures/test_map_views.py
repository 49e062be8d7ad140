import itertools
import re
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import gdviz
from gdviz.figures.maps import drafts
from gdviz.figures.maps.colours import fate_colours
from gdviz.figures.marks import Box, Dots, Image, Lines, Text
from gdviz.figures.page import compose
from gdviz.figures.styling import styled
from gdviz.figures.theme import LIGHT, THEMES
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import find_view
from gdviz.options import ExportOptions
from tests.support import HERE, count_colour, rgb

TABLE = HERE / "data" / "tables" / "clean.csv"


def page_of(view, source, choices=None, overlays=(), step=0, size=(480, 300), **options):
    result = styled(gdviz.run(source, **options), ExportOptions(overlays=overlays, choices=choices))
    return compose(find_view(view, result.problem), Frame(result, step, Box(0, 0, *size), LIGHT, Immediate()))


def pixel_at(figure, point):
    image = next(mark for mark in figure.ground if isinstance(mark, Image))
    low, high = np.array(image.extent).T
    column, row = ((point - low) / (high - low) * image.pixels.shape[1::-1]).astype(int)
    return "#" + bytes(image.pixels[row, column, :3]).hex()


def test_each_fate_has_its_own_colour_in_its_own_place():
    """At this rate x diverges beyond √11, y below 0 is undefined, and far up y is too slow to finish."""
    options = {"optimizers": "gd:lr=0.05", "range": "-5:5,-2:40", "steps": 300, "start": (1, 1)}
    figure, key = page_of("basins", "(x^2 - 1)^2 + y - log(y)", {"detail": "64"}, **options).figures
    fates = fate_colours(LIGHT)
    assert pixel_at(figure, (4.5, 1)) == fates["diverged"]
    assert pixel_at(figure, (1, -1.5)) == fates["undefined"]
    assert pixel_at(figure, (1, 38)) == fates["unfinished"]
    assert len({pixel_at(figure, (-1, 1)), pixel_at(figure, (1, 1)), *fates.values()}) == 6
    words = " ".join(mark.text for mark in key.ground if isinstance(mark, Text))
    assert all(each in words for each in ("(−1, 1) ★", "(1, 1) ★", "f = 1,", "diverged", "undefined", "unfinished"))


def test_one_variable_has_a_strip_under_its_curve():
    curve, strip, key = page_of("basins", "double-well").figures
    assert (strip.window[0], strip.area.left, strip.area.width) == (curve.window[0], curve.area.left, curve.area.width)
    assert strip.area.top > curve.area.bottom
    assert pixel_at(strip, (-1.5, 0.5)) != pixel_at(strip, (1.5, 0.5))
    assert [mark.text for mark in key.ground if "★" in getattr(mark, "text", "")][1:] == ["−1.47 ★"]


def test_the_edge_of_stability_is_drawn_where_the_colour_changes():
    figure = page_of("sweep", "2x^2 + y^2", {"and": "beta"}, optimizers="momentum").figures[0]
    edge = next(mark for mark in figure.marks if isinstance(mark, Lines)).points
    np.testing.assert_allclose(10 ** edge[:, 0], (1 + edge[:, 1]) / 2)
    for point in edge[1:-2]:
        assert pixel_at(figure, point + np.array([0.04, 0])) == fate_colours(LIGHT)["diverged"]
        assert pixel_at(figure, point - np.array([0.04, 0])) != fate_colours(LIGHT)["diverged"]


def test_the_swarm_follows_the_playhead():
    def spread(step):
        figure = page_of("landscape", "x^2 + y^2", None, ["swarm"], step, optimizers="gd:lr=0.1").figures[0]
        dots = max((mark for mark in figure.marks if isinstance(mark, Dots)), key=lambda mark: len(mark.points))
        return np.ptp(dots.points[:, 0])

    assert spread(5) / spread(0) == pytest.approx(0.8**5, rel=0.02)


@pytest.mark.parametrize("view", ["basins", "sweep"])
@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("x + y", {}),
        ("0x + 0y + 1", {}),
        ("1/x", {"start": 1}),
        ("x^2 + y^2", {"steps": 0}),
        ("x^2 + y^2", {"optimizers": "gd:lr=1e300"}),
        ("x^2 + y^2", {"range": "1e-40:2e-40,1e-40:2e-40", "start": (1, 1)}),
        ("(x - 1e13)^2 + y^2", {"start": (0, 1), "range": "0:2e13,-1:1", "optimizers": "gd:lr=0.5"}),
        ("-(x^2 - 1)^2 - y^2 - z^2", {"maximize": True}),
        ("x^2 + y^4", {"optimizers": "newton", "steps": 3}),
        (TABLE, {"steps": 4}),
    ],
)
def test_awkward_problems_draw(view, source, options):
    choices = {"detail": "32"} if view == "basins" else {}
    page = page_of(view, source, choices, **{"steps": 40} | options)
    assert all(np.isfinite(figure.window).all() for figure in page.figures)


@pytest.fixture
def exported(qapp, cli, tmp_path):
    """On x⁴ + y² at this rate, x diverges beyond √2.5."""

    def export(suffix, *more):
        problem = "x^4 + y^2", "--optimizer", "gd:lr=0.2", "--range=-5:5,-5:5", "--start", "1,1", "--steps", 30
        path = tmp_path / f"map.{suffix}"
        assert cli("export", *problem, "--size", "600x450", "-o", path, *more)[::2] == (0, "")
        return path

    return export


def rasterized(svg):
    image = QImage(600, 450, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(svg)).render(painter)
    return image


def streams_of(pdf):
    found = re.findall(rb"stream\r?\n(x.*?)endstream", pdf.read_bytes(), re.DOTALL)
    return b"".join(map(zlib.decompress, found))


BASINS = "--view", "basins", "--set", "detail=32"
SWEEP = "--view", "sweep"
SWARM = "--view", "landscape", "--overlay", "swarm", "--step", 0


@pytest.mark.parametrize("suffix", ["png", "svg"])
@pytest.mark.parametrize(
    ("options", "colour", "least"),
    [(BASINS, fate_colours(LIGHT)["diverged"], 60_000), (SWEEP, LIGHT.runs[0], 400), (SWARM, LIGHT.runs[0], 3000)],
    ids=["basins", "sweep", "swarm"],
)
def test_an_exported_map_is_in_the_picture(exported, suffix, options, colour, least):
    path = exported(suffix, *options)
    plot = rgb(rasterized(path) if suffix == "svg" else path)[40:400, 70:520]
    assert count_colour(plot, colour, 60 if options is SWARM else 24) > least


def test_an_exported_map_is_in_the_pdf(exported):
    image = rb"/Width (\d+)\s+/Height (\d+)[^>]*?/DeviceRGB.*?stream\r?\n(.*?)endstream"
    width, height, packed = re.search(image, exported("pdf", *BASINS).read_bytes(), re.DOTALL).groups()
    pixels = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(int(height), int(width), 3).astype(int)
    assert 0.5 < count_colour(pixels, fate_colours(LIGHT)["diverged"]) / pixels[..., 0].size < 0.75
    lines, dots = (streams_of(exported("pdf", *each)) for each in (SWEEP, SWARM))
    strokes = np.array(re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) SCN", lines), dtype=float)
    assert count_colour(255 * strokes, LIGHT.runs[0], 1)
    assert dots.count(b" c\n") > 4 * 1000


@pytest.mark.parametrize("theme", THEMES)
def test_divergence_shows_in_every_theme(qapp, tmp_path, theme):
    result = gdviz.run("x^4 + y^2", optimizers="gd:lr=0.2", range="-5:5,-5:5", start=(1, 1), steps=30)
    gdviz.export(result, tmp_path / "map.png", "basins", size=(600, 450), theme=theme, choices={"detail": "32"})
    plot = rgb(tmp_path / "map.png")[100:350, 70:440]
    assert 0.5 < count_colour(plot, fate_colours(THEMES[theme])["diverged"], 4) / plot[..., 0].size < 0.75


def test_an_exported_map_is_as_fine_on_a_slow_machine(monkeypatch):
    def pixels():
        figure = page_of("basins", "himmelblau", optimizers="gd:lr=0.01", steps=20_000, size=(400, 300)).figures[0]
        return next(mark for mark in figure.ground if isinstance(mark, Image)).pixels.shape

    usual = pixels()
    monkeypatch.setattr(drafts, "time", SimpleNamespace(perf_counter=itertools.count(0, 1000).__next__))
    assert pixels() == usual
    assert min(usual[:2]) > 128


def key_words(key):
    return [mark.text for mark in key.ground if isinstance(mark, Text)]


@pytest.mark.parametrize(
    ("formula", "rate", "heights"),
    [
        ("(x^2 + y^2 - 1)^2 + 3", 0.02, ["3"]),
        ("(x + y - 1)^2", 0.1, ["0"]),
        ("x^4/4 - x^3/3 - x^2 + 0y", 0.1, ["−2.667", "−0.4167"]),
    ],
)
def test_a_valley_of_minima_is_named_with_its_height(formula, rate, heights):
    options = {"optimizers": f"gd:lr={rate}", "range": "-2:2,-2:2", "steps": 2000}
    words = key_words(page_of("basins", formula, {"detail": "32"}, **options).figures[1])
    assert words[0].startswith("Minima")
    assert [below.split(",")[0] for line, below in itertools.pairwise(words) if "valley" in line] == [
        f"f = {each}" for each in heights
    ]


def test_a_line_of_inflections_is_no_valley():
    options = {"optimizers": "newton:lr=1", "range": "-2:2,-2:2", "start": (1, 1)}
    words = key_words(page_of("basins", "x^3 + 0y", {"detail": "32"}, **options).figures[1])
    assert words[0] == "No minima reached"
    assert any(each.startswith("other stationary") for each in words)


def test_a_basin_map_outlines_the_feasible_set():
    figure, _ = page_of("basins", "x + y s.t. x^2 + y^2 <= 4", {"detail": "32"}, optimizers="gd", steps=3).figures
    radii = [np.hypot(*mark.points.T) for mark in figure.ground if isinstance(mark, Lines)]
    assert any(np.nanmax(np.abs(each - 2)) < 0.01 for each in radii)


def test_in_a_narrow_panel_the_key_goes_below_the_map():
    figure, key = page_of("basins", "himmelblau", {"detail": "32"}, size=(270, 380), optimizers="gd").figures
    assert min(figure.area[2:]) > 0.7 * 270
    assert key.area.top >= figure.area.bottom
