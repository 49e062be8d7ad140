import numpy as np
import pytest

import gdviz
from gdviz.analysis.convergence import predicted_rate
from gdviz.analysis.optimum import find_optimum
from gdviz.analysis.sharpness import largest_by_products
from gdviz.figures.end_labels import spread_out
from gdviz.figures.loss import LOSS
from gdviz.figures.marks import Box, Lines, Text
from gdviz.figures.quantities import curvatures_of, plot_of
from gdviz.figures.styling import styled
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.options import ExportOptions
from tests.support import HERE

BOWL = "(x-1)^2 + 9(y+2)^2 + 5"
TABLE = HERE / "data" / "tables" / "clean.csv"


def frame_of(result, step=None, overlays=(), **choices):
    result = styled(result, ExportOptions(choices=choices, overlays=overlays))
    return Frame(result, result.last_step if step is None else step, Box(0, 0, 640, 400), LIGHT, Immediate())


def curve_of(figure, run):
    return next(each for each in figure.marks if isinstance(each, Lines) and each.colour == LIGHT.runs[run]).points


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [
        ("auto", lambda t: 0.9 ** (2 * t) + 9 * 0.1 ** (2 * t)),
        ("distance", lambda t: np.hypot(0.9**t, 0.1**t)),
        ("coordinate", lambda t: 1 + 0.9**t),
        ("sharpness", lambda t: 18 + 0 * t),
    ],
)
def test_quantities_on_a_bowl(quantity, expected):
    plot = plot_of(frame_of(gdviz.run(BOWL, start=(2, -1), optimizers="gd:lr=0.05", steps=30), quantity=quantity))
    assert plot.series[0].summary.values == pytest.approx(expected(np.arange(31)), rel=1e-9)
    assert "found" not in "".join(plot.remarks)
    assert [guide.values[0] for guide in plot.guides] == ([40] if quantity == "sharpness" else [])


def test_a_minimum_that_no_run_reaches_is_found_and_said_to_be():
    result = gdviz.run("(1-x)^2 + 100(y-x^2)^2 + 3", start=(-1, 1), optimizers="gd:lr=0.001", steps=20)
    assert plot_of(frame_of(result, quantity="gap")).remarks == ("f* = 3, the best found",)
    distances = plot_of(frame_of(result, quantity="distance")).series[0].summary.values
    assert distances == pytest.approx(np.hypot(*(result.runs[0].points - 1).T))


def test_distance_is_to_the_nearest_of_equal_minima():
    for start in (-2, 2):
        result = gdviz.run("(x^2-1)^2", start=start, range=(-3, 3), optimizers="gd:lr=0.02")
        assert plot_of(frame_of(result, quantity="distance")).series[0].summary.values[-1] < 1e-5


def test_the_best_of_a_climb_is_its_highest():
    result = gdviz.run("2exp(-(x-1)^2)", start=0, maximize=True, optimizers="gd:lr=0.01", steps=5)
    assert find_optimum(result.problem, result.traces, result.limits, -1).value == pytest.approx(2)


def test_sgd_and_svrg_look_different_by_default():
    result = gdviz.run(TABLE, optimizers=["gd:batch=1", "gd:batch=1,estimator=svrg"], steps=1000)
    figure = LOSS.build(frame_of(result))[0]
    sgd, svrg = (figure.to_page(curve_of(figure, run))[-1, 1] for run in (0, 1))
    assert svrg - sgd > figure.area.height / 2


def test_a_linear_rate_is_straight_beside_a_run_that_reaches_zero():
    result = gdviz.run("x^2", start=1, optimizers=["gd:lr=0.4", "gd:lr=0.5"], steps=100, tol=0)
    figure = LOSS.build(frame_of(result))[0]
    assert np.diff(curve_of(figure, 0)[:, 1]) == pytest.approx(2 * np.log10(0.2))
    assert (curve_of(figure, 1)[-1, 1], "0") in figure.axes[1].ticks


@pytest.mark.parametrize(
    ("spec", "rate"),
    [
        ("gd:lr=0.1", 8 / 10),
        ("gd:search=exact", 8 / 10),
        ("cg:search=exact", 2 / 4),
        ("momentum:lr=0.125,beta=0.25", 2 / 4),
        (f"nesterov:lr={1 / 18},beta=0.5", 1 - 1 / 3),
        ("adam", None),
        ("gd:schedule=cosine", None),
    ],
)
def test_the_textbook_rates_at_condition_nine(spec, rate):
    result = gdviz.run(BOWL, optimizers=spec, steps=1)
    assert predicted_rate(result.runs[0].method, curvatures_of(result)) == (rate and pytest.approx(rate, rel=1e-6))


@pytest.mark.parametrize("formula", ["x^4 + x^2", "abs(x) + x^2", "x^2 - y^2", "x^2 + exp(-(x-9)^2)", "x^2 + 1e-9x^3"])
def test_theory_is_offered_only_on_a_quadratic_bowl(formula):
    assert curvatures_of(gdviz.run(formula, steps=1)) is None


def test_products_give_the_largest_eigenvalue_and_not_the_largest_in_size():
    problem = gdviz.run("x^2 - 50y^2 + 3z^2 + 2x*z", steps=0).problem
    assert largest_by_products(problem, np.ones(3)) == pytest.approx(4 + 8**0.5, rel=1e-3)


def test_seeds_give_their_median_and_quartiles():
    options = {"optimizers": "gd:lr=0.1,noise=1", "steps": 50, "start": 3}
    summary = plot_of(frame_of(gdviz.run("x^2", seeds=9, **options))).series[0].summary
    ranked = np.sort([gdviz.run("x^2", seed=seed, **options).runs[0].values for seed in range(9)], axis=0)
    assert np.array([summary.band[0], summary.values, summary.band[1]]) == pytest.approx(ranked[[2, 4, 6]])


def test_evaluations_count_a_line_search():
    result = gdviz.run("rosenbrock", optimizers=["gd:lr=0.0001", "gd:search=armijo"], steps=20)
    figure = LOSS.build(frame_of(result, against="evaluations"))[0]
    assert curve_of(figure, 0)[-1, 0] == 21
    assert curve_of(figure, 1)[-1, 0] > 60


def test_names_stand_apart_and_only_an_unfinished_picture_has_a_playhead():
    result = gdviz.run("x^2", start=1, optimizers=["gd:lr=0.1"] * 6, steps=50)
    for step, playheads in ((10, 1), (None, 0)):
        figure = LOSS.build(frame_of(result, step))[0]
        rows = [figure.to_page(np.array(each.at))[1] for each in figure.marks if isinstance(each, Text)]
        assert len(rows) == 6
        assert np.diff(np.sort(rows)).min() > 12
        lines = [each.points for each in figure.marks if isinstance(each, Lines)]
        assert sum(each[:, 1].tolist() == list(figure.window[1]) for each in lines) == playheads


def test_labels_move_as_little_as_they_can():
    assert spread_out(np.array([50.0, 99.0, 50.0, 0.0]), 5, 95, 10).tolist() == [45, 95, 55, 5]


@pytest.mark.parametrize(
    ("formula", "value", "point"),
    [
        ("(x-2)^2 + (y-2)^2 subject to x^2 + y^2 <= 2", 2, (1, 1)),
        ("x^2 + 3y^2 subject to x + y = 4", 12, (3, 1)),
        ("x^2 + y^2 + 1 subject to x <= 5", 1, (0, 0)),
    ],
)
def test_under_constraints_the_optimum_is_the_constrained_one(formula, value, point):
    result = gdviz.run(formula, start=(-1, 0.5), optimizers=["gd:lr=0.01", "gd:constraint=penalty"], steps=5)
    found = find_optimum(result.problem, result.traces, result.limits, 1)
    assert (found.value, *found.points[0]) == pytest.approx((value, *point), abs=1e-6)
    gaps = plot_of(frame_of(result, quantity="gap")).series[1].summary.values
    assert gaps == pytest.approx(np.abs(result.problem.values(result.runs[1].points) - value), abs=1e-6)
