from collections import Counter

import numpy as np
import pytest

import gdviz
from gdviz.analysis.critical_points import within
from gdviz.analysis.grids import refine_grid
from gdviz.analysis.planes import axis_plane, principal_plane
from gdviz.problems.formula import FormulaProblem

FLAT = axis_plane("xy", (0, 1), np.zeros(2))


def test_himmelblau_has_nine_critical_points():
    found = within(FormulaProblem("(x^2+y-11)^2 + (x+y^2-7)^2"), ((-5, 5), (-5, 5)))
    assert Counter(each.kind for each in found) == {"minimum": 4, "saddle": 4, "maximum": 1}
    np.testing.assert_allclose(found[-1].point, [-0.270845, -0.923039], atol=1e-6)


def test_a_plateau_has_no_critical_points():
    assert [each.point.tolist() for each in within(FormulaProblem("-exp(-x^2)"), ((-40, 40),))] == [[0]]


def sample(problem, plane, window, side):
    return list(refine_grid(problem, plane, window, side, False))[-1]


@pytest.mark.parametrize(
    ("formula", "point"),
    [
        ("(x-100)^2 + (y+40)^2", (100, -40)),
        ("|x - 50|", (50,)),
        ("x log(x)", (0.37,)),
        ("(x^2+y-11)^2 + (x+y^2-7)^2", (-3.78, -3.28)),
    ],
)
def test_the_suggested_range_holds_the_minimum_and_the_start(formula, point):
    result = gdviz.run(formula, steps=0)
    for place in (point, result.scene.start):
        assert all(low < value < high for value, (low, high) in zip(place, result.limits, strict=True))


@pytest.mark.parametrize("formula", ["x^2 + y^2 + 1/(x - 1)^2", "x^2 + y^2 + 1/(x^2 + y^2)", "x + y + 1/(x - 1.001)"])
def test_a_pole_does_not_take_the_levels(formula):
    levels = sample(FormulaProblem(formula), FLAT, ((-3, 3), (-3, 3)), 181).levels
    assert (np.abs(levels) < 20).sum() >= 11


def test_a_narrow_well_keeps_its_depth():
    assert sample(FormulaProblem("-5exp(-30x^2 - 30y^2)"), FLAT, ((-3, 3), (-3, 3)), 181).extent[0] == pytest.approx(-5)


def test_the_principal_plane_of_a_flat_path():
    along = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    path = 5 + np.outer(3 * np.cos(along), [0.6, 0, 0.8]) + np.outer(np.sin(along), [0, 1, 0])
    plane = principal_plane([path], path[0])
    np.testing.assert_allclose(plane.lift(plane.project(path)), path, atol=1e-12)
    assert ("90.0%" in plane.labels[0], "10.0%" in plane.labels[1]) == (True, True)
