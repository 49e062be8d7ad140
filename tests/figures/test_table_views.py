import numpy as np
import pytest

import gdviz
from gdviz.figures.marks import Arrows, Box, Dots, Lines
from gdviz.figures.styling import styled
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import find_view, views_for
from gdviz.options import ExportOptions
from tests.support import count_colour, rgb
from tests.tables import classes, correlated, write_table

RUNS = ["gd:batch=3", "gd:lr=1e9", "adam:batch=4,estimator=sarah,sampling=shuffle", "gd:lr=1e-9"]


def figures(result, view, step, overlays=()):
    frame = Frame(styled(result, ExportOptions(overlays=overlays)), step, Box(0, 0, 800, 600), LIGHT, Immediate())
    return find_view(view, result.problem).build(frame)


def rows_of(result, step):
    solver = result.traces[0].replay.solver
    return result.problem.batches(solver.method.values, solver.seed).rows(step)


def test_the_line_the_residuals_and_the_batch(tmp_path):
    x, y = correlated(12, 1, 0)
    x = 10 * x + 50
    result = gdviz.run(write_table(tmp_path, x, y), optimizers="gd:lr=0.1,batch=3", steps=7)
    intercept, slope = result.runs[0].findings["coefficients"]
    residuals, line, batch = (figure := figures(result, "fit", 7)[0]).marks
    np.testing.assert_allclose(figure.ground[0].points, np.column_stack([x, y]))
    np.testing.assert_allclose(line.points[:, 1], intercept + slope * line.points[:, 0])
    np.testing.assert_allclose(residuals.points[0::3, 1] - residuals.points[1::3, 1], y - intercept - slope * x[:, 0])
    np.testing.assert_allclose(batch.points[:, 1], y[rows_of(result, 6)])
    assert f"y = {intercept:.4g} + {slope:.4g}·x1".replace("-", "−") in figure.heading


def test_the_boundary_is_where_the_odds_are_even():
    result = gdviz.run("iris", steps=50)
    intercept, *slopes = result.runs[0].findings["coefficients"]
    _, boundary, *_, wrong = figures(result, "fit", 50)[0].marks
    assert np.nanmax(np.abs(intercept + boundary.points @ slopes)) < 1e-9
    data = result.problem.data
    assert len(wrong.points) == ((intercept + data.features @ slopes > 0) != data.target).sum()


def test_many_features_give_predicted_against_actual(tmp_path):
    x, y = correlated(30, 3, 0)
    result = gdviz.run(write_table(tmp_path, x, y))
    dots = next(mark for mark in figures(result, "fit", 500)[0].marks if isinstance(mark, Dots))
    design = np.column_stack([np.ones(30), x])
    np.testing.assert_allclose(dots.points, np.column_stack([y, design @ np.linalg.lstsq(design, y)[0]]), atol=1e-6)


def test_the_batchs_contours_and_the_fan(tmp_path):
    x, y = correlated(12, 1, 0)
    result = gdviz.run(write_table(tmp_path, x, y), optimizers="gd:lr=0.1,batch=3", steps=5, standardize=False)
    design, rows = np.column_stack([np.ones(12), x]), rows_of(result, 4)
    marks = figures(result, "landscape", 5, ["batch", "fan"])[0].marks
    contours = max((mark for mark in marks if isinstance(mark, Lines)), key=lambda mark: len(mark.points)).points
    ring = contours[: np.isnan(contours[:, 0]).argmax()]
    losses = ((ring @ design[rows].T - y[rows]) ** 2).mean(axis=1)
    assert np.ptp(losses) < 0.05 * losses.mean()
    fan, own, true = (mark.heads - mark.tails for mark in marks if isinstance(mark, Arrows))
    pulls = (y - design @ result.runs[0].points[4])[:, None] * design
    scale = true[0, 0] / pulls.mean(axis=0)[0]
    assert scale > 0
    np.testing.assert_allclose([true[0], own[0]], [scale * pulls.mean(axis=0), scale * pulls[rows].mean(axis=0)])
    assert len(np.unique(fan, axis=0)) > 15


def test_a_bound_is_drawn_only_where_it_holds():
    def drawn(spec):
        plot, _, text = figures(gdviz.run("noisy-line", optimizers=spec, steps=50), "bounds", 50)
        return sum(isinstance(mark, Lines) and bool(mark.dash) for mark in plot.marks), " ".join(text.notes)

    count, notes = drawn("gd:lr=0.1,batch=4")
    assert count == 2
    assert all(part in notes for part in ("L = 1 (exact)", "(estimated)", "Δ =", "η²L²ΣE‖v‖²"))
    count, notes = drawn("gd:lr=1.2,batch=4")
    assert count == 0
    assert "η = 1.2 is above 1/L = 1" in notes


@pytest.mark.parametrize(
    ("model", "features", "rows"),
    [
        ("linear:degree=3", "x1", 20),
        ("logistic", "x1", 2500),
        ("logistic:degree=2", "x1,x2", 20),
        ("a*exp(b*x)", "x1", 20),
        ("a*x", "x2", 20),
        ("a*x1 + b*log(c + x2^2)", "x1,x2", 20),
    ],
)
def test_every_view_draws_even_a_diverging_run(tmp_path, model, features, rows):
    result = gdviz.run(write_table(tmp_path, *classes(rows)), model=model, features=features, optimizers=RUNS, steps=40)
    overlays = ["batch", "fan"] * (len(result.variables) > 1)
    for view in views_for(result.problem):
        if view.name in ("landscape", "surface", "loss", "fit", "bounds"):
            gdviz.export(result, tmp_path / "view.png", view.name, size=(640, 480), overlays=overlays)
            assert count_colour(rgb(tmp_path / "view.png"), LIGHT.runs[0], 60) > 20


def test_the_shading_follows_the_probability_and_the_playhead():
    result = gdviz.run("iris", steps=50)
    intercept, *slopes = result.runs[0].findings["coefficients"]
    first, last = (figures(result, "fit", step)[0] for step in (0, 50))
    assert not first.marks[0].pixels[..., 3].any()
    pixels = last.marks[0].pixels.astype(int)
    x, y = np.meshgrid(*(np.linspace(*span, len(pixels)) for span in last.window))
    lead = 2 / (1 + np.exp(-intercept - slopes[0] * x - slopes[1] * y)) - 1
    np.testing.assert_allclose(pixels[..., 3], 127.5 * np.abs(lead), atol=1)
    is_clear = np.abs(lead) > 0.5
    assert np.array_equal((pixels[..., 0] > pixels[..., 2])[is_clear], (lead > 0)[is_clear])


def test_many_features_are_drawn_where_their_classes_part():
    from sklearn.datasets import load_iris
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    x, y = load_iris(return_X_y=True)
    marks = figures(gdviz.run((x, y), model="softmax", steps=5), "fit", 5)[0].marks
    drawn = np.concatenate([mark.points for mark in marks[:-1] if isinstance(mark, Dots)])
    for ours, theirs in zip(drawn.T, LinearDiscriminantAnalysis().fit_transform(x, y).T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) == pytest.approx(1)


def test_the_line_is_always_in_view_and_the_data_fill_it_at_the_end():
    result = gdviz.run(([1, 2, 3, 4], [1001, 1003, 1004, 1007]), optimizers="gd:lr=0.3", steps=60)
    for step in (0, 1, 5, 60):
        figure = figures(result, "fit", step)[0]
        (low, high), line = figure.window[1], figure.marks[-1].points
        assert low < np.median(line[:, 1]) < high
    assert high - low < 10


def test_a_sample_is_said_to_be_one():
    figure = figures(gdviz.run(correlated(2500, 1, 0), steps=9, tol=0), "fit", 3)[0]
    assert "1,000 of 2,500 rows are drawn." in figure.notes
    assert "on a sample" in figure.heading


def test_both_curves_are_drawn():
    figure = figures(gdviz.run("noisy-line", validation=0.3, steps=50), "loss", 50)[0]
    assert sorted(bool(mark.dash) for mark in figure.marks if isinstance(mark, Lines) and len(mark.points) > 9) == [
        False,
        True,
    ]


def test_bounds_beside_a_solver_that_uses_no_gradient():
    drawn = figures(gdviz.run("noisy-line", optimizers="nelder-mead", steps=20), "bounds", 20)
    assert "No bound" in " ".join(drawn[-1].notes)


def test_bounds_at_a_rate_whose_square_overflows():
    drawn = figures(gdviz.run("noisy-line", optimizers="gd:lr=1e200,batch=4", steps=5), "bounds", 1)
    assert "No bound" in " ".join(drawn[-1].notes)
