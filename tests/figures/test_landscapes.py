"""The look of the contours and the surface, as far as it can be measured."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz
from gdviz.analysis.levels import roundest
from gdviz.figures.axes import number
from gdviz.figures.marks import Box, Lines, Mesh, Page, Text
from gdviz.figures.surface_projection import FLOOR
from gdviz.figures.theme import DARK, LIGHT, rgb_of
from gdviz.figures.view import Frame, Gesture, Immediate
from gdviz.figures.views import find_view
from gdviz.render.stills import Picture, as_image
from gdviz.render.text import text_width
from gdviz.scene.edits import with_choice
from gdviz.scene.library import presets
from gdviz.scene.scene import Camera, with_display
from tests.support import count_colour, rgb

pytestmark = pytest.mark.usefixtures("qapp")

LANDSCAPES = [name for name, preset in presets().items() if len(preset.start) == 2]


def frame_of(result, step=None, size=(720, 540), **choices):
    for name, value in choices.items():
        result = replace(result, scene=with_choice(result.scene, name, value))
    return Frame(result, result.last_step if step is None else step, Box(0, 0, *size), LIGHT, Immediate(), in_pane=True)


def built(result, view="landscape", **options):
    return find_view(view, result.problem).build(frame_of(result, **options))


def pixels(*figures):
    return rgb(as_image(Page((720, 540), figures), Picture(size=(720, 540))))


def without_words(figure):
    return replace(figure, marks=tuple(mark for mark in figure.marks if not isinstance(mark, Text)))


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0.7, 1.3, 1), (13, 24, 20), (-0.2, 3, 0), (-0.062, -0.041, -0.05), (1.26e9, 1.34e9, 1.3e9)],
)
def test_the_roundest_number(low, high, expected):
    assert roundest(low, high) == expected


def test_powers_of_ten_are_written_out():
    texts = [number(value, 4) for value in (8.821e-8, -1e-9, 3e39, 200_000, 0.25, 1500)]
    assert texts == ["8.821×10⁻⁸", "−10⁻⁹", "3×10³⁹", "2×10⁵", "0.25", "1500"]


@given(st.integers(-30, 30), st.sampled_from([0, 7, -1000]), st.sampled_from([1, -1]))
@settings(max_examples=10)
def test_a_race_on_beale_crosses_many_levels_at_any_scale(power, lift, sign):
    formula = f"{sign}*1e{power}*({presets()['beale'].formula} + {lift})"
    result = gdviz.run(formula, start=(1, 1.5), range="-2:4.5,-2.5:2.5", steps=0, maximize=sign < 0)
    levels = sign * built(result)[0].subject.grid.levels / 10.0**power - lift
    # From the start, f falls from 41.25 to 0.
    assert ((levels > 0) & (levels < 41.25)).sum() >= 8
    assert levels.min() < 0.5


def test_a_path_on_a_plateau_gets_lines_of_its_own():
    def dashed(start):
        result = gdviz.run(
            "1 - exp(-x^2 - y^2)", start=start, range="-4:4,-3:3", optimizers="adam:lr=0.05,eps=1e-30", tol=0
        )
        lines = [mark.points for mark in built(result)[0].ground if isinstance(mark, Lines) and mark.dash]
        return np.nanmax(np.hypot(*np.concatenate([[(0, 0)], *lines]).T))

    assert dashed((0.2, 0.1)) == 0
    assert dashed((-3.5, 2)) > 2.5


def test_the_ground_is_the_same_at_every_step():
    result, store = gdviz.run("beale"), Immediate()
    view = find_view("landscape", result.problem)
    first, last = (view.build(replace(frame_of(result, step), store=store))[0].ground for step in (0, 500))
    assert first == last


@pytest.mark.parametrize("view", ["landscape", "surface"])
@pytest.mark.parametrize("count", [2, 4])
def test_twins_all_show(view, count):
    result = gdviz.run("bowl", optimizers=["gd:lr=0.002"] * count, steps=900)
    figure = built(result, view)[0]
    lines = replace(figure, marks=tuple(mark for mark in figure.marks if isinstance(mark, Lines)))
    counts = [count_colour(pixels(lines), colour, 30) for colour in LIGHT.runs[:count]]
    assert min(counts) > max(12, max(counts) / 3)


def test_a_noisy_path_is_no_blot_and_hides_no_other():
    options = {"start": (-2.5, 1.5), "range": "-3:3,-3:3", "steps": 1400, "tol": 0}
    calm, both = (
        pixels(without_words(built(gdviz.run("x^2 + y^2", optimizers=[first, "gd:lr=0.01"], **options))[0]))
        for first in ("gd:lr=1e-9", "gd:lr=0.2,noise=2")
    )
    middle = np.s_[230:310, 320:400]
    assert count_colour(both[middle], LIGHT.runs[0], 12) < 0.25 * 80 * 80
    assert count_colour(both[middle], LIGHT.runs[1]) > 0.6 * count_colour(calm[middle], LIGHT.runs[1]) > 30


@pytest.mark.parametrize("view", ["landscape", "surface"])
@pytest.mark.parametrize("preset", ["bowl", "saddle", "beale"])
def test_every_run_is_named_and_no_names_overlap(view, preset):
    result = gdviz.run(preset, optimizers=["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"])
    figure, boxes = built(result, view)[0], {}
    for mark in figure.marks:
        if isinstance(mark, Text):
            size = np.array([text_width(mark.text, mark.size, mark.face), mark.size])
            corner = figure.to_page(np.array(mark.at)) - mark.anchor * size
            boxes[mark.text] = corner, corner + size
    assert set(boxes) == {run.name for run in result.runs}
    for (low, high), (other_low, other_high) in combinations(boxes.values(), 2):
        assert (high <= other_low).any() or (other_high <= low).any()


def test_one_panel_for_each_run():
    figures = built(gdviz.run("himmelblau"), panels="runs")
    assert len({figure.window for figure in figures}) == 1
    for index, figure in enumerate(figures):
        assert [count_colour(pixels(figure), colour, 10) > 20 for colour in LIGHT.runs[:4]] == list(
            np.arange(4) == index
        )


def test_a_wide_figure_keeps_its_range_unless_one_scale_is_asked_for():
    result = gdviz.run("rosenbrock", steps=0)
    assert built(result, size=(1200, 400))[0].window == ((-2, 2), (-1, 3))
    assert built(result, size=(1200, 400), aspect="equal")[0].window == ((-6, 6), (-1, 3))
    assert built(result, size=(600, 400))[0].window == ((-3, 3), (-1, 3))


@pytest.mark.parametrize("colours", ["sea", "clay", "viridis", "quiet"])
def test_low_ground_is_deep(colours):
    ground = pixels(replace(built(gdviz.run("bowl"), colours=colours)[0], marks=())).sum(axis=-1)
    assert ground[265:275, 355:365].mean() < ground[100:110, 660:670].mean() - 100


def test_a_table_opens_on_the_plane_in_which_it_moves(tmp_path):
    features = np.random.default_rng(0).normal(size=(80, 4))
    rows = np.column_stack([features, features @ (0, 5, 0.1, -3)])
    np.savetxt(tmp_path / "t.csv", rows, delimiter=",", header="a,b,c,d,y", comments="")
    figure = built(gdviz.run(str(tmp_path / "t.csv")))[0]
    assert [axis.label for axis in figure.axes] == ["θ₂", "θ₄"]
    assert "standardized" in " ".join(figure.notes)
    assert not built(gdviz.run(str(tmp_path / "t.csv"), standardize=False))[0].notes


def test_a_run_that_has_left_the_picture_has_no_tangent():
    result = gdviz.run("x^2", start=1, optimizers="gd:lr=2", steps=80)
    assert (built(result, step=0)[0].notes, built(result)[0].notes) == (("Tangent at x = 1:  2x − 1",), ())


def is_in_sight(projection, floor, heights):
    """By walking along each ray to the eye, and seeing whether it passes through the sheet."""
    places = np.column_stack([floor, heights])
    rays = places + np.linspace(0.02, 1, 400)[:, None, None] * (projection.eye - places)
    is_over_floor = (np.abs(rays[..., :2]) <= projection.relief.half).all(axis=-1)
    return ~(is_over_floor & (rays[..., 2] < projection.relief.heights(rays[..., :2]))).any(axis=0)


@pytest.mark.parametrize("preset", LANDSCAPES)
def test_the_first_camera_shows_the_paths_and_fills_the_pane(preset):
    result = gdviz.run(preset)
    figure = built(result, "surface")[0]
    projection, relief = figure.subject, figure.subject.relief
    floor = relief.draped([run.points for run in result.runs])[0]
    floor = floor[np.isfinite(floor[:, 0])][::5]
    assert is_in_sight(projection, floor, relief.heights(floor)).mean() > 0.8
    sheet = next(mark for mark in figure.ground if isinstance(mark, Mesh)).points[..., :2].reshape(-1, 2)
    page = figure.to_page(np.vstack([sheet, projection.project(projection.corners, FLOOR)[:, :2]]))
    assert (np.ptp(page, axis=0) > (0.68 * 720, 0.75 * 540)).all()
    assert (page >= 0).all()
    assert (page <= (720, 540)).all()


@pytest.mark.parametrize("camera", [Camera(-35, 20), Camera(100, 45), Camera(10, 75), Camera(0, 90)])
def test_hidden_ground_agrees_with_rays_and_a_stored_camera_stays(camera):
    result = gdviz.run("hills", steps=0)
    projection = built(replace(result, scene=with_display(result.scene, camera=camera)), "surface")[0].subject
    floor = np.random.default_rng(1).uniform(-0.98, 0.98, (500, 2))
    assert projection.camera == camera
    assert (
        projection.is_visible(floor) == is_in_sight(projection, floor, projection.relief.heights(floor))
    ).mean() > 0.9


def test_a_valley_at_log_height_has_no_teeth():
    relief = built(gdviz.run("rosenbrock", steps=0), "surface", height="log")[0].subject.relief
    xs = np.linspace(-1.6, 1.6, 2000)
    heights = relief.heights(relief.floor(np.column_stack([xs, xs**2])))
    # Along the floor f = (1 − x)² is smooth. A pixel is about 0.004 high.
    assert np.abs(heights[25:-25] - np.convolve(heights, np.full(51, 1 / 51), "valid")).max() < 0.003


def test_a_following_camera_keeps_the_head_in_the_middle():
    result = gdviz.run("bowl", optimizers="gd:lr=0.002")
    for step in (20, 400):
        figure = built(result, "surface", step=step, camera="follow")[0]
        head = figure.to_page(figure.subject.on_surface(result.runs[0].points[step])[0])
        assert np.abs(head - (360, 270)).max() < 35


@pytest.mark.parametrize("view", ["graph", "embedding"])
def test_a_graph_pans_and_zooms(view):
    result = gdviz.run("karate-club", steps=3)
    before, chosen = built(result, view)[0], find_view(view, result.problem)
    scene = chosen.respond(frame_of(result), before, Gesture("wheel", (330, 220), (300, 200), 2))
    after = built(replace(result, scene=scene), view)[0]
    np.testing.assert_allclose(after.to_page(before.to_data((300, 200))), (330, 220))
    np.testing.assert_allclose(np.ptp(after.window, axis=1), np.ptp(before.window, axis=1) / 2)


# Machado, Oliveira and Fernandes (2009), at full severity.
DICHROMATS = [
    np.eye(3),
    [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
]


def lab(colour, eye=DICHROMATS[0]):
    linear = np.clip(eye @ ((rgb_of(colour) + 0.055) / 1.055) ** 2.4, 0, 1)
    to_xyz = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
    x, y, z = np.cbrt(to_xyz @ linear / (0.9505, 1, 1.089))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_colours_can_be_told_apart(theme):
    for eye in DICHROMATS:
        assert min(np.linalg.norm(lab(a, eye) - lab(b, eye)) for a, b in combinations(theme.runs[:6], 2)) > 15
    assert min(np.linalg.norm(lab(run) - lab(kind)) for run in theme.runs for kind in theme.classes) > 15


def test_a_run_keeps_its_hue_between_themes():
    for light, dark in zip(LIGHT.runs[:7], DARK.runs, strict=False):
        assert abs(np.angle(complex(*lab(light)[1:]) / complex(*lab(dark)[1:]), deg=True)) < 30


@pytest.mark.parametrize(("formula", "downhill"), [("y", (0, -1)), ("-y", (0, 1)), ("x", (-1, 0)), ("-x", (1, 0))])
def test_the_first_camera_looks_at_a_hillside_from_below(formula, downhill):
    result = gdviz.run(f"f(x, y) = {formula}", "gd:lr=0.1", start=(0, 0), range=((-1, 1), (-1, 1)), steps=5)
    assert built(result, "surface")[0].subject.eye[:2] @ downhill > 0
