"""What the solvers draw, against geometry worked out by hand."""

import numpy as np
import pytest

import gdviz
from gdviz.figures.marks import Box, Dots, Lines, Polygon
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import find_view
from gdviz.scene.edits import with_choice


def marks(result, view, step, kind, colour=None):
    figure = find_view(view, result.problem).build(Frame(result, step, Box(0, 0, 800, 600), LIGHT, Immediate()))[0]
    found = [each.points for each in figure.marks if isinstance(each, kind) and colour in (None, each.colour)]
    return [points[np.isfinite(points).all(axis=1)] for points in found]


def test_the_region_is_a_circle_and_a_quadratics_model_is_itself():
    result = gdviz.run("x^2 + 4y^2", start=(2, 1), optimizers="trust-region:radius=0.5")
    (rim,) = marks(result, "landscape", 1, Lines, LIGHT.carried)
    np.testing.assert_allclose(np.hypot(*(rim - (2, 1)).T), 0.5)
    np.testing.assert_allclose(marks(result, "landscape", 1, Lines, LIGHT.gradient)[0] ** 2 @ (1, 4), 8, rtol=1e-3)
    assert not marks(gdviz.run(with_choice(result.scene, "idea", "hidden")), "landscape", 1, Lines, LIGHT.carried)


def test_the_curve_has_the_models_parabola():
    result = gdviz.run("-cos(x)", start=1, optimizers="trust-region:radius=0.5")
    p, heights = (marks(result, "landscape", 1, Lines, LIGHT.scaled)[0] - (1, 0)).T
    np.testing.assert_allclose(heights, -np.cos(1) + np.sin(1) * p + np.cos(1) * p**2 / 2, atol=1e-12)


def test_the_simplex_is_drawn():
    result = gdviz.run("x^2 + 4y^2", start=(2, 2), optimizers="nelder-mead:size=1")
    # (2, 3) is reflected to (3, 1), and expanded to (3.5, 0).
    assert [[3.5, 0], [2, 2], [3, 2]] in [each.tolist() for each in marks(result, "landscape", 1, Polygon)]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_view_shows_f_along_the_line_and_the_trials(sign):
    result = gdviz.run(f"{sign}*x^2", start=1, optimizers="gd:lr=2,search=armijo", maximize=sign < 0)
    rates, values = marks(result, "search", 1, Lines, LIGHT.muted)[0].T
    np.testing.assert_allclose(values, sign * (1 - 2 * rates) ** 2, atol=1e-12)
    rejected, taken = marks(result, "search", 1, Dots)
    assert (rejected[:, 0].tolist(), taken.tolist()) == ([2, 1], [[0.5, 0]])
