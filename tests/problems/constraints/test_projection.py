"""Projections, against geometry and against the conditions that define a nearest point."""

import itertools

import numpy as np
import pytest

from gdviz.errors import InputError
from gdviz.problems.constraints.problem import formula_problem

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def feasible(constraints, variables="x, y"):
    return formula_problem(f"f({variables}) = {variables.replace(',', ' +')} s.t. {constraints}").feasible


@pytest.mark.parametrize(
    "constraints, point, nearest, is_closed",
    [
        ("0 <= x <= 2, y >= 0", (3, -1), (2, 0), True),
        ("|x| <= 1, max(y, -y) <= 2", (-3, 5), (-1, 2), True),
        ("2x = 3", (0, 7), (1.5, 7), True),
        ("x + y >= 2", (0, 0), (1, 1), True),
        ("3x + 4y = 25", (0, 0), (3, 4), True),
        ("x^2 + y^2 <= 25", (6, 8), (3, 4), True),
        ("x^2 - 2x + y^2 <= 24", (7, 8), (4, 4), True),
        ("sqrt((x - 1)^2 + y^2) <= 5", (7, 8), (4, 4), True),
        ("x^2 + y^2 = 25", (0.3, 0.4), (3, 4), True),
        ("x^2 + y^2 >= 25", (0, 0), (5, 0), True),
        ("|x| + |y| <= 1", (2, 0.5), (1, 0), False),
        ("|x| + |y| <= 1", (1, -1), (0.5, -0.5), False),
        ("x + y = 1, x >= 0, y >= 0", (-2, 0.5), (0, 1), False),
        ("x^2 + y^2 <= 25, y >= 3", (9, 0), (4, 3), False),
        ("x^2 + y^2 <= 25, x^2 + y^2 >= 1", (0, 0.2), (0, 1), False),
        ("y >= x^2", (3, 0), (1, 1), False),
        ("x y >= 1, x >= 0", (0, 0), (1, 1), False),
        ("log(x) + log(y) >= 0", (-1, -1), (1, 1), False),
        ("y <= 1e-4 x, y >= -1e-4 x", (-5, 1), (0, 0), False),
    ],
)
def test_known_projections(constraints, point, nearest, is_closed):
    found = feasible(constraints)
    assert found.project(np.array(point, float)) == pytest.approx(nearest, abs=1e-9)
    assert found.project_floats(tuple(map(float, point))) == pytest.approx(nearest, abs=1e-9)
    assert (found.form is not None) == is_closed


def test_a_point_on_a_line_of_symmetry_finds_the_nearest_and_not_the_vertex():
    assert np.abs(feasible("y = x^2").project(np.array([0, 1.5]))) == pytest.approx((1, 1))


def nearest_by_faces(rows, bounds, point):
    candidates = [point]
    for size in (1, 2, 3):
        for face in map(list, itertools.combinations(range(len(rows)), size)):
            candidates.append(point - np.linalg.pinv(rows[face]) @ (rows[face] @ point - bounds[face]))
    inside = [each for each in candidates if (rows @ each <= bounds + 1e-9).all()]
    return min(inside, key=lambda each: np.linalg.norm(each - point))


@pytest.mark.parametrize("scale, shift", [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e5)])
def test_polyhedra_at_any_scale(scale, shift):
    random = np.random.default_rng(0)
    rows, bounds, sizes = random.normal(size=(6, 3)), random.uniform(0.2, 1, 6), 10.0 ** random.integers(-6, 7, 6)
    sides = [
        " + ".join(f"({size * a})*({name} - {shift})" for a, name in zip(row, "xyz", strict=True))
        for row, size in zip(rows, sizes, strict=True)
    ]
    found = feasible(", ".join(map("{} <= {}".format, sides, sizes * bounds * scale)), "x, y, z")
    for point in 3 * random.normal(size=(25, 3)):
        projected = found.project(shift + scale * point)
        assert (projected - shift) / scale == pytest.approx(nearest_by_faces(rows, bounds, point), abs=1e-8)
        assert found.contains(projected)


@pytest.mark.parametrize("scale", [1e-8, 1, 1e8])
def test_an_ellipse_at_any_scale(scale):
    """A point that lies out along a normal projects to that normal's foot."""
    found = feasible(f"(x/{3 * scale})^2 + (y/{scale})^2 <= 1")
    for angle, distance in zip(np.linspace(0.1, 6, 12), itertools.cycle([1e-6, 0.3, 10, 1e4])):
        foot, normal = np.array([3 * np.cos(angle), np.sin(angle)]), np.array([np.cos(angle) / 3, np.sin(angle)])
        assert found.project(scale * (foot + distance * normal)) / scale == pytest.approx(foot, abs=1e-8)


def test_bounds_are_met_exactly_beside_other_constraints():
    found = feasible("x + y + z = 1, x >= 0, y >= 0, z >= 0", "x, y, z")
    points = found.project(np.random.default_rng(0).normal(size=(40, 3)))
    assert ((points == 0) | (points > 1e-6)).all() and (points == 0).any()


@pytest.mark.parametrize(
    "constraints", ["x >= 2, x <= 1", "x + y <= 1, x + y >= 1.001", "x^2 + y^2 <= -1", "x^2 + y^2 <= 1, x + y = 2"]
)
def test_an_empty_set_is_refused(constraints):
    with pytest.raises(InputError, match=r"feasible set .* empty"):
        feasible(constraints)


def test_a_constraint_with_too_many_sides_is_refused():
    with pytest.raises(InputError, match="512 sides, past the limit of 256"):
        formula_problem("x1 s.t. " + " + ".join(f"|x{index}|" for index in range(1, 10)) + " <= 1")
