"""What every kind of problem and every solver must do."""

import numpy as np
import pytest

import gdviz
from gdviz.figures.marks import Box
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import views_for
from gdviz.optim.catalogue import built_in, find_optimizer
from gdviz.problems.l1 import l1_of
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasHessian, HasVariables
from gdviz.problems.sums.problem import FiniteSum
from gdviz.scene.scene import SOURCES, is_live, with_display

PROBLEMS = {
    "one variable": ("x^4/4 - x^2 + x/3", {"optimizers": ["adam:lr=0.1,noise=0.1"]}),
    "three variables": ("sin(x) + y^2 + x z + z^2", {"optimizers": ["momentum:lr=0.05"]}),
    "in a ball": ("(x - 2)^2 + sin(y) s.t. x^2 + y^2 <= 1", {"optimizers": ["momentum:lr=0.05"]}),
    "in an ellipse": ("(x - 3)^2 + y s.t. x^2/4 + y^2 <= 1, y >= x - 2", {"optimizers": ["gd:lr=0.05"]}),
    "on an interval": ("(x - 2)^2 s.t. |x| <= 1", {"optimizers": ["fista:lr=0.01"]}),
    "lasso": ("correlated-features", {"optimizers": ["ista:lr=0.1,batch=8"], "model": "linear:l1=0.01"}),
    "least squares": ("correlated-features", {"optimizers": ["gd:batch=4,estimator=svrg"]}),
    "logistic": ("two-classes", {"optimizers": ["adam:lr=0.1,batch=8"]}),
    "curve": ("exponential-growth", {"optimizers": ["gd:batch=8,estimator=sarah"]}),
    "perceptron": ("moons", {"optimizers": ["adam:lr=0.02,batch=32,estimator=svrg"]}),
    "graph": ("karate-club", {"optimizers": ["adam:lr=0.02,sampler=neighbor"]}),
    "function": (lambda x: np.sin(x[0]) + (x[1] - x[0]) ** 2, {"optimizers": ["adam:lr=0.1"], "start": (1, 2)}),
}


@pytest.fixture(scope="module", params=PROBLEMS)
def result(request):
    source, options = PROBLEMS[request.param]
    return gdviz.run(source, steps=12, **options)


def point_of(result, step):
    return result.problem.layout.join(result.runs[0].trace.state_at(step).x)


def directions(size):
    return np.linalg.qr(np.random.default_rng(0).normal(size=(size, min(size, 2))))[0].T


def reopened(result, folder):
    gdviz.save(result, folder / "scene.gdviz")
    return gdviz.run(folder / "scene.gdviz")


def test_every_kind_of_source_is_covered(tmp_path):
    results = [gdviz.run(source, steps=1, **options) for source, options in PROBLEMS.values()]
    kinds = {type(each.scene.source) for result in results for each in (result, reopened(result, tmp_path))}
    assert kinds == set(SOURCES)


def test_derivatives_match_differences(result):
    problem, point, gap = result.problem, point_of(result, 5), 1e-6
    for heading in directions(len(point)):
        ends = point + gap * np.array([heading, -heading])
        assert problem.gradients(point) @ heading == pytest.approx(np.subtract(*problem.values(ends)) / 2 / gap, 1e-5)
        if isinstance(problem, HasHessian):
            change = np.subtract(*problem.gradients(ends)) / 2 / gap
            np.testing.assert_allclose(problem.hessians(point[None])[0] @ heading, change, rtol=1e-5, atol=1e-8)


def test_leaves_points_and_planes_agree(result):
    problem, point = result.problem, point_of(result, 5)
    leaves = problem.layout.split(point)
    assert [np.shape(leaf) for leaf in leaves] == list(problem.layout.shapes)
    assert problem.value(leaves) == pytest.approx(problem.values(point))
    np.testing.assert_allclose(problem.layout.join(problem.gradient(leaves)), problem.gradients(point))
    if len(point) > 1:
        plane, places = Plane(point, directions(len(point)), ("u", "v")), np.array([[0, 0], [0.1, -0.2]])
        np.testing.assert_allclose(problem.on_plane(plane).values(places), problem.values(plane.lift(places)))
    if isinstance(problem, FiniteSum):
        rows = problem.loss.row_gradients(point, np.arange(problem.rows))
        np.testing.assert_allclose(rows.mean(axis=0) + l1_of(problem, 1).gradients(point), problem.gradients(point))


def test_a_replay_equals_the_run(result):
    run = result.runs[0]
    for step in (12, 0, 7):
        assert result.problem.values(point_of(result, step)) == pytest.approx(run.values[step], rel=1e-12)
        if isinstance(result.problem, HasVariables):
            assert point_of(result, step).tolist() == run.points[step].tolist()
    np.testing.assert_allclose(run.replay.explain(7).move, point_of(result, 7) - point_of(result, 6), atol=1e-15)


def test_the_scene_round_trips(result, tmp_path):
    again = reopened(result, tmp_path)
    if is_live(result.scene):
        # Code is not saved, so it is the scene of numbers that must now come back as it was.
        assert reopened(again, tmp_path).scene == again.scene
        assert all(any(map(len, drawn(again, name, 2))) for name in ("landscape", "surface", "loss"))
    else:
        assert again.scene == result.scene
    assert again.runs[0].values.tolist() == result.runs[0].values.tolist()


def drawn(result, name, step):
    """The numbers in the marks of a view."""
    view = next(view for view in views_for(result.problem) if view.name == name)
    figures = view.build(Frame(result, step, Box(0, 0, 640, 480), LIGHT, Immediate()))
    return [mark.points for each in figures for mark in (*each.marks, *each.ground) if hasattr(mark, "points")]


def test_every_view_that_applies_draws(result):
    result = gdviz.run(with_display(result.scene, choices={"detail": "32"}), steps=3)
    names = [view.name for view in views_for(result.problem)]
    assert {"landscape", "loss"} <= set(names)
    for name in names:
        assert any(len(np.unique(points[np.isfinite(points)])) > 2 for points in drawn(result, name, 2)), name


BOWL = "(x - 1 + (y + 0.5)/2)^2 + 1.75(y + 0.5)^2"


@pytest.mark.parametrize("name", built_in())
class TestEverySolver:
    def test_it_descends_and_ascent_mirrors_it(self, name):
        down = gdviz.run(BOWL, start=(3, 2), optimizers=[name], steps=300).runs[0]
        assert down.values[0] == 21.5 and down.values[-1] < 0.2
        up = gdviz.run(f"-({BOWL})", start=(3, 2), optimizers=[down.method.spec()], steps=300, maximize=True).runs[0]
        np.testing.assert_allclose(up.points[:20], down.points[:20], atol=1e-12)

    def test_it_replays_and_explains_its_own_steps(self, name):
        run = gdviz.run("rosenbrock", optimizers=[name], steps=8, tol=0).runs[0]
        for step in (8, 1, 5):
            assert list(run.trace.state_at(step).x) == run.points[step].tolist()
            np.testing.assert_allclose(run.replay.explain(step).move, run.points[step] - run.points[step - 1])
            assert f"step {step}" in gdviz.explain(run, step)
        assert (np.diff(run.trace.oracle_calls) >= 1).all()

    @pytest.mark.parametrize("source", ["two-classes", "karate-club"])
    def test_it_runs_wherever_it_has_what_it_needs(self, name, source):
        is_refused = name == "levenberg-marquardt" and source in ("two-classes", "karate-club")
        if isinstance(gdviz.run(source, steps=0).problem, find_optimizer(name, {}).needs) and not is_refused:
            values = gdviz.run(source, optimizers=[name], steps=30).runs[0].values
            assert np.nanmin(values) < values[0]
        else:
            with pytest.raises(gdviz.InputError, match=f"{name} needs"):
                gdviz.run(source, optimizers=[name])


def test_the_driver_counts_what_a_solver_asks_for():
    # From 1 on x², Armijo asks for f and its slope at the start, then f at the rates 4, 2, 1 and 1/2; at the rate 1
    # f is unchanged, so it asks for the slope too. One more gradient ends the step. Newton asks for H and a gradient.
    plain, newton, armijo = gdviz.run("x^2", start=1, optimizers=["gd", "newton", "gd:lr=4,search=armijo"]).runs
    assert [run.trace.oracle_calls[:2].tolist() for run in (plain, newton, armijo)] == [[1, 2], [1, 3], [1, 9]]
