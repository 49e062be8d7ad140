"""What the lessons on choosing a step, on constraints and on sparsity claim."""

import numpy as np
from pytest import approx

import gdviz
from gdviz.scene.edits import with_example
from gdviz.scene.library import presets
from tests.lessons.support import runs, slide, turns, with_set


def test_line_search_and_newton():
    search, cg, newton = runs("line-search-and-newton", 2, "two steps")
    assert turns(search.points[:8]) == approx(np.pi / 2)
    assert [(run.trace.steps, run.outcome) for run in (cg, newton)] == [(2, "minimum"), (1, "minimum")]


def test_conditioning():
    scene = slide("line-search-and-newton", 4, "= 0.8", "worst start")
    distances = np.linalg.norm(gdviz.run(scene).runs[0].points, axis=1)
    assert distances[1:30] / distances[:29] == approx(0.8)
    assert gdviz.run(scene, sliders={"k": 1}).runs[0].trace.steps == 1
    for start in ((9, 0.3), (3, 1), (1, 3)):
        values = gdviz.run(scene, start=start).runs[0].values
        assert (values[1:5] / values[:4] < 0.8**2).all()


def test_the_three_methods_go_on_to_rosenbrock():
    trial = slide("line-search-and-newton", 5, "Rosenbrock", "after 500")
    search, cg, newton = gdviz.run(with_example(trial, presets()["rosenbrock"].scene())).runs
    assert (search.outcome, search.trace.steps, newton.trace.steps > 1) == ("step-limit", 500, True)
    assert [*cg.points[-1], *newton.points[-1]] == approx([1] * 4, abs=1e-4)


def test_trust_regions():
    trusting, newton = runs("trust-regions", 2)
    # On the valley's floor y = x²/2, the slope in x is 4x³ − 4x + ¼.
    left, saddle, right = np.sort(np.roots([4, 0, -4, 0.25]))
    assert newton.points[-1] == approx((saddle, saddle**2 / 2), abs=1e-5)
    assert trusting.points[-1, 0] in (approx(left, abs=1e-5), approx(right, abs=1e-5))
    assert (np.diff(trusting.values) <= 0).all()
    slide("trust-regions", 3, "0.25, 0.5, 1, and back to 0.25")
    radii = [each.radius for step in (1, 2, 3) for each in trusting.replay.explain(step).idea.regions]
    assert radii == approx([0.25, 0.5, 1, 0.25])
    newtons = -np.linalg.solve(trusting.trace.problem.hessians(trusting.points[-3:-2])[0], trusting.gradients[-3])
    np.testing.assert_allclose(trusting.points[-2] - trusting.points[-3], newtons, rtol=1e-8)
    assert runs("trust-regions", 4, start=(-1.5, 1))[1].points[-1, 0] == approx(left, abs=1e-5)


def test_descent_without_gradients():
    simplex, gd = runs("descent-without-gradients", 2, "(1, 0.5)")
    assert simplex.points[-1] == approx([1, 0.5], abs=1e-5) and gd.outcome == "oscillating"
    moves = {simplex.replay.explain(step).idea.move for step in range(1, 20)}
    assert {"reflect", "expand", "contract inside"} <= moves
    # Its slope in x is at most 2.5, and the kink is 3 away.
    assert with_set(slide("descent-without-gradients", 4, "0.01"), lr=0.01).points[-1, 0] < -2 + 120 * 0.025


def test_projection_and_kkt():
    run = runs("projection-and-kkt", 2, "(0.894, 0.447)", "2.47")[0]
    assert run.points[-1] == approx(np.array([2, 1]) / np.sqrt(5), abs=1e-5)
    assert np.hypot(*run.points[3:].T) == approx(1) and np.hypot(*run.points[1]) < 1
    assert np.hypot(*(2 * (run.points[-1] - (2, 1)))) == approx(2.47, abs=0.005)
    slide("projection-and-kkt", 3, "1.236")
    assert run.findings["multipliers"] == approx([np.sqrt(5) - 1], abs=1e-4)
    held, free = (runs("projection-and-kkt", 4, sliders={"r": r})[0].findings["multipliers"][0] for r in (2.23, 2.24))
    assert held > free == 0


def test_why_lasso_gives_zeros():
    ista, plain = runs("why-lasso-gives-zeros", 2, "(1.35, 0)")
    assert ista.points[-1].tolist() == [approx(2 - 1.3 / 2, abs=1e-5), 0] and (plain.points[:, 1] != 0).all()
    assert (np.diff(np.sign(plain.points[-20:, 1])) != 0).sum() > 4
    slide("why-lasso-gives-zeros", 3, "only 0.8")
    for k in (0.79, 0.81, 3.9, 4.1):
        end = runs("why-lasso-gives-zeros", 4, sliders={"k": k})[0].points[-1]
        assert end == approx(np.maximum(np.array([2, 0.4]) - k / 2, 0), rel=1e-3, abs=0)
