import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz
from gdviz.figures.axes import Scale, linear_axis
from gdviz.figures.geometry import clipped
from gdviz.figures.marks import Dots, Lines
from gdviz.figures.styling import styled
from gdviz.figures.theme import LIGHT, PRINT
from gdviz.figures.view import Immediate
from gdviz.options import ExportOptions
from gdviz.render.stills import Picture, as_image
from tests.strategies import smooth_formulas
from tests.support import count_colour, ink_of, rgb

pytestmark = pytest.mark.usefixtures("qapp")

AWKWARD = [
    *(
        "f(x, y) = 5",
        "1/(xy)",
        "log(x) + sqrt(y)",
        "exp(exp(x^2)) + y",
        "floor(x) + |y|",
        "sin(1000x y)",
        "1e300x^2 + 1e-300y",
    ),
    *("tan(x)", "f(x) = 0", "1e-200x^2", "x + y + z", "sqrt(1 - x^2 - y^2)", "-x^4 - y^4", "x^x"),
]


def figures(result, view, step=None, **looks):
    page = Picture(view, (800, 600)).page(
        styled(result, ExportOptions(**looks)), result.last_step if step is None else step, Immediate()
    )
    return page.figures


def read(text):
    """A number as a figure writes it."""
    plain = re.sub("×?10(?=[⁻⁰¹²³⁴-⁹])", "e", text).translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻−", "0123456789--", " "))
    return float(re.sub("^(-?)e", r"\g<1>1e", plain))


def draw_everything(result):
    is_flat = len(result.variables) > 1
    result = styled(
        result, ExportOptions(overlays=["arrows", "lens", "critical", "hessian", *(["field"] if is_flat else [])])
    )
    for view in ("overview", "coordinates", *(("partials", "directions") if is_flat else ())):
        picture = Picture(view, (320, 240))
        page = picture.page(result, min(2, result.last_step), Immediate())
        assert min(ink_of(page, picture, "marks")) > 10, view


@pytest.mark.parametrize("formula", AWKWARD)
def test_awkward_formulas_draw(formula):
    draw_everything(gdviz.run(formula, optimizers=["gd", "adam", "gd:lr=50"], steps=40))


@given(smooth_formulas)
@settings(max_examples=8)
def test_generated_formulas_draw(formula):
    draw_everything(gdviz.run(formula[0], optimizers="adam", steps=20))


def test_an_undefined_region_is_empty():
    result = gdviz.run("log(x) + y^2", start=(2, 1), range="-3:3,-3:3", steps=0)
    picture = Picture(size=(720, 540))
    pixels = rgb(as_image(picture.page(result, 0, Immediate()), picture))
    assert (
        count_colour(pixels[100:400, 90:300], LIGHT.paper, 2)
        > 0.7 * 300 * 210
        > 20 * count_colour(pixels[100:200, 420:620], LIGHT.paper, 2)
    )


def test_a_diverging_run_leaves_the_ranges_alone():
    calm, wild = (
        gdviz.run("bowl", optimizers=specs, steps=300, tol=0) for specs in (["gd:lr=0.01"], ["gd:lr=0.01", "gd:lr=3"])
    )
    assert figures(wild, "landscape")[0].colour_bar == figures(calm, "landscape")[0].colour_bar
    # It reaches 1e200. The plot shows it leaving, and no more.
    assert 2 < figures(wild, "loss", choices={"scale": "log"})[0].window[1][1] < 7


def test_zooming_in_resamples():
    near = gdviz.run("1 + x^2 + y^2", start=(1e-6, 1e-6), range="-1e-5:1e-5,-1e-5:1e-5", steps=0)
    assert len(figures(near, "landscape")[0].colour_bar.colours) >= 12


def test_a_log_loss_keeps_negative_values():
    result = gdviz.run("x^2 - 50", start=10, optimizers="gd:lr=0.1", steps=30)
    figure = figures(result, "loss", choices={"scale": "log"})[0]
    heights = next(mark for mark in figure.marks if isinstance(mark, Lines) and mark.colour == LIGHT.runs[0]).points[
        :, 1
    ]
    assert len(heights) == 31
    assert (np.diff(heights) < 0).all()
    assert (np.sign(heights) == np.sign(result.runs[0].values)).all()
    assert {"−10", "0", "10"} <= {text for _, text in figure.axes[1].ticks}


def test_a_slice_says_so():
    result = gdviz.run("(x-1)^2 + y^2 + (z-2)^2", optimizers=["gd", "adam"])
    assert "slice at z = 2" in figures(result, "landscape")[0].heading
    assert "slice at y" in figures(result, "landscape", choices={"up": "z"})[0].heading
    assert "% of the variance" in figures(result, "landscape", choices={"plane": "principal"})[0].heading


@pytest.mark.parametrize(("azimuth", "is_seen"), [(0, False), (180, True)])
def test_a_hill_hides_the_path_behind_it(azimuth, is_seen):
    result = gdviz.run("exp(-y^2) + x/100", start=(0, 1.2), optimizers="gd:lr=0.01", steps=3, range="-3:3,-3:3")
    marks = figures(result, "surface", camera=(azimuth, 10))[0].marks
    assert any(len(mark.points) for mark in marks if isinstance(mark, Dots) and mark.colour == LIGHT.runs[0]) == is_seen


def test_the_lens_shows_the_textbook_slopes():
    result = gdviz.run("x^2 + y^2", start=(-4, -6), optimizers="gd:lr=0.1")
    assert [figure.notes for figure in figures(result, "partials", 0)] == [("∂f/∂x = −8",), ("∂f/∂y = −12",)]
    assert figures(result, "directions", 0)[0].notes == ("‖∇f‖ cos θ = 14.4 cos 180° = −14.4",)
    assert (
        "condition number 5; 2/λmax = 0.2"
        in figures(gdviz.run("x^2 + 5y^2"), "landscape", overlays=["hessian"])[0].notes[0]
    )


def test_secants_close_in_on_the_tangent():
    # On x², the secant from −7 over Δx has the slope −14 + Δx.
    assert "−6, −10, −12, −13 → −14" in figures(gdviz.run("derivative", slide=3), "landscape", 0)[0].notes[1]


def test_clipping_keeps_a_line_straight():
    points = clipped(np.array([(0, 0), (0.5, 0), (3e100, 1e100), (5, 5), (0, 0.5)]), ((-1, 1), (-1, 1)))
    np.testing.assert_allclose(points[np.isfinite(points[:, 0])], [(0, 0), (0.5, 0), (1, 1 / 6), (5 / 9, 1), (0, 0.5)])


@given(st.floats(-1e12, 1e12), st.integers(-11, 3))
def test_ticks_tell_the_truth(centre, power):
    span = 10.0**power * max(abs(centre), 1e-3)
    axis = linear_axis("x", (centre - span, centre + span), 500)
    name, _, scale = axis.label.partition(" / ")
    offset, factor = -read(name[1:] or "0"), read(scale or "1")
    assert len(axis.ticks) >= 3
    for value, text in axis.ticks:
        assert read(text) * factor + offset == pytest.approx(value, abs=span / 500)


def test_log_ticks():
    assert [text for _, text in Scale(True).axis("f", (-4.5, 2.5), 160).ticks] == ["10⁻⁴", "0.01", "1", "100"]


def test_print_style_tells_32_runs_apart_without_colour():
    assert len({PRINT.pen(index)[1:] for index in range(32)}) == 32
