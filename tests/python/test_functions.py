import math
import subprocess
import sys
import traceback

import numpy as np
import pytest

import gdviz
from gdviz.analysis.scouting import scouted
from gdviz.figures.views import views_for

A = np.array([[3.0, 1.0], [1.0, 2.0]])


def rosenbrock(x):
    return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


def slope(x):
    return [-2 * (1 - x[0]) - 400 * x[0] * (x[1] - x[0] ** 2), 200 * (x[1] - x[0] ** 2)]


def guarded(x):
    try:
        wall = max(0, -3 - x[0])
    except TypeError:
        wall = 0
    return x @ x + wall


def problem_of(function, start=(1.0, 2.0)):
    return gdviz.run(function, start=start, optimizers="gd:lr=1e-9", steps=0).problem


@pytest.mark.parametrize(
    ("gradient", "said", "error"), [(slope, "given", 1e-12), (None, "by central differences", 1e-8)]
)
def test_a_function_takes_the_path_of_descent_by_hand(gradient, said, error):
    result = gdviz.run(rosenbrock, start=(-1.2, 1), gradient=gradient, optimizers="gd:lr=0.001", steps=100)
    points = [np.array([-1.2, 1])]
    for _ in range(100):
        points.append(points[-1] - 0.001 * np.array(slope(points[-1])))
    assert np.abs(result.runs[0].points - points).max() < error
    assert result.problem.facts()["gradient"] == said


@pytest.mark.parametrize(
    ("function", "is_batched"),
    [
        (rosenbrock, True),
        (lambda x: np.sum(x**2), True),
        (lambda x: ((x - x.mean()) ** 2).sum() + x @ A @ x, True),
        (lambda x: np.sin(x).prod() + np.exp(-x[0]) + 2 ** x[1], True),
        (lambda x: np.sum((x[0] * np.arange(3) + x[1] - [1, 3, 4]) ** 2), True),
        (lambda x: x[0] ** 2 + x[1] ** 2 / len(x) + x.size + x.ndim, True),
        (lambda x: x[0] ** 2 + np.max(x) ** 2, False),
        (lambda x: x[0] ** 2 if x[0] > -3 else 50.0, False),
        (lambda x: math.cos(x[0]) + x[1], False),
        (guarded, False),
        (lambda x: x[0] if isinstance(x[0], float) else x[1], False),
    ],
)
def test_many_points_at_once_give_what_single_calls_do(function, is_batched):
    calls = []
    problem = problem_of(lambda x: calls.append(0) or function(x))
    points = np.random.default_rng(0).uniform(-5, 5, (200, 2))
    calls.clear()
    assert problem.values(points) == pytest.approx([function(point) for point in points], rel=1e-12)
    assert (len(calls) == 1) == is_batched


def test_a_batch_that_goes_wrong_far_from_the_start_is_caught():
    def typed(x):
        return x @ x + (100 if isinstance(x[0], float) and x[0] > 4 else 0)

    points = np.random.default_rng(0).uniform(-5, 5, (500, 2))
    assert problem_of(typed).values(points) == pytest.approx(list(map(typed, points)))


def test_a_function_may_change_its_argument():
    def shifted(x):
        x -= 1
        return x @ x

    assert gdviz.run(shifted, start=(3, 4)).runs[0].points[-1] == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.parametrize(
    ("place", "width", "height"), [(0, 1, 1), (0, 1e-8, 1), (1e6, 1e-2, 1e-6), (-3e7, 1e7, 1e12), (5, 100, 1e-9)]
)
@pytest.mark.parametrize("shape", [lambda u, v: u * u + 4 * v * v, lambda u, v: -np.exp(-u * u - 2 * v * v)])
def test_range_and_rate_suit_any_scale(shape, place, width, height):
    def function(x):
        return height * shape(*(x - place) / width)

    result = gdviz.run(function, start=place + width * np.array([0.8, -0.5]))
    run = result.runs[0]
    assert run.outcome == "minimum"
    assert np.abs(run.points[-1] - place).max() < 1e-3 * width
    for low, high in result.limits:
        assert low < place < high and width < high - low < 10 * width


@pytest.mark.parametrize(
    ("function", "end"),
    [
        (lambda x: (x[0] - 300) ** 2 + 2 * (x[1] + 40) ** 2, [300, -40]),
        (lambda x: (x[0] - 2) ** 2, [2]),
        (lambda x: np.sum((x - np.array([1, 2, 3])) ** 2), [1, 2, 3]),
    ],
)
def test_without_a_start_the_size_and_the_well_are_found(function, end):
    assert gdviz.run(function).runs[0].points[-1] == pytest.approx(end, abs=1e-4)


def test_a_bare_number_as_start_is_passed_as_one():
    assert gdviz.run(lambda x: math.cos(x), start=2.0).runs[0].points[-1] == pytest.approx([math.pi], abs=1e-5)


@pytest.mark.parametrize("kind", [ValueError, ZeroDivisionError, KeyError])
def test_an_exception_keeps_its_traceback_and_the_other_runs(kind):
    def fragile(x):
        if x[0] < -2:
            raise kind("too far left")
        return x @ x

    with pytest.raises(gdviz.UserCodeError, match=r"(?s)too far left.*in fragile\n +raise kind") as caught:
        gdviz.run(fragile, start=(1, 1), optimizers=["gd:lr=1.2", "gd:lr=0.2"])
    assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "fragile"
    broken, sound = caught.value.result.runs
    assert (broken.outcome, sound.outcome) == (None, "minimum")
    assert broken.points[:, 0] == pytest.approx([1, -1.4, 1.96])
    assert f"fragile raised {kind.__name__}" in broken.verdict
    assert gdviz.tune(fragile, start=(1, 1)).runs[0].value < 1e-12


def test_math_errors_are_what_numpy_makes_of_them():
    assert gdviz.run(lambda x: math.log(x[0]), start=[1], optimizers="gd:lr=2").runs[0].outcome == "undefined"
    assert gdviz.run(lambda x: math.cosh(x[0]), start=[3], optimizers="gd:lr=5").runs[0].outcome == "diverged"
    with pytest.raises(gdviz.UserCodeError, match="math"):
        gdviz.run(lambda x: math.log(x[0]), start=[-1])


def test_a_plateau_a_kink_and_noise_are_no_trouble():
    assert gdviz.run(lambda x: -np.exp(-x @ x), start=(30, 30)).runs[0].outcome == "stalled"
    assert gdviz.run(lambda x: abs(x[0] - 1) + 2 * abs(x[1]), start=(3, 2)).runs[0].values[-1] < 0.5
    normal = np.random.default_rng(0).normal
    assert np.abs(gdviz.run(lambda x: x @ x + normal(0, 0.01), start=(3, 1)).runs[0].points[-1]).max() < 0.2


def test_a_wrong_gradient_is_followed_but_not_believed():
    run = gdviz.run(lambda x: x @ x, start=(3, 3), gradient=lambda x: 2 * (x - 1), optimizers="gd:lr=0.25").runs[0]
    assert run.points[1] == pytest.approx([2, 2])
    assert run.outcome != "minimum"
    assert "they got (4, 4), not (6, 6)" in run.advice


@pytest.mark.parametrize(
    ("function", "options", "words"),
    [
        (lambda x: x**2, {}, "must return 1 number, but it returned 2 numbers"),
        (lambda x: None, {}, "returned a NoneType"),
        (rosenbrock, {"gradient": lambda x: [1, 2, 3]}, "The gradient must return 2 numbers"),
        ("bowl", {"gradient": slope}, "goes with a Python function"),
    ],
)
def test_misuse_is_named(function, options, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run(function, start=(1, 2), **options)


def test_maps_work():
    def wells(x):
        return (x[0] ** 2 - 1) ** 2 + x[1] ** 2

    options = {"start": (0.5, 1), "range": "-2:2,-2:2", "gradient": lambda x: [4 * x[0] * (x[0] ** 2 - 1), 2 * x[1]]}
    ends = gdviz.basins(wells, "gd:lr=0.05", grid=4, **options).ends.reshape(-1, 2)
    assert ends[:, 0] == pytest.approx([-1, -1, 1, 1] * 4, abs=1e-5)
    outcomes = gdviz.sweep(wells, "gd", over={"lr": [0.1, 5]}, **options).outcomes
    assert list(outcomes) == ["minimum", "diverged"]


def test_every_view_that_applies_draws(qapp, tmp_path):
    result = gdviz.run(rosenbrock, start=(-1.2, 1), gradient=slope, optimizers="gd:lr=0.001", steps=8)
    for name in {view.name for view in views_for(result.problem)} - {"basins", "sweep", "search"}:
        gdviz.export(result, tmp_path / f"{name}.png", name, size="400x300", overlays=["arrows", "hessian", "critical"])
        assert (tmp_path / f"{name}.png").stat().st_size > 2000


def test_torch_is_never_imported(tmp_path):
    code = f"""
import sys, gdviz
result = gdviz.run(lambda x: x @ x, start=(1, 2), paths={{"Mine": [[1, 2], [0, 0]]}}, optimizers={{"A": "adam"}})
gdviz.save(result, {str(tmp_path / "a.gdviz")!r})
sys.exit("torch" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def himmelblau(x):
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


@pytest.mark.parametrize(
    "optimizer", ["gd:lr=0.02", "adam:lr=0.3,schedule=cosine", "normalized:lr=0.1", "momentum:lr=0.003,clip=20"]
)
def test_a_map_in_batches_equals_the_formulas(optimizer):
    options = {"start": (0, 0), "range": ((-5, 5), (-4.5, 5)), "steps": 60, "tol": 1e-4}
    ours, theirs = (gdviz.basins(each, optimizer, grid=7, **options) for each in (himmelblau, "himmelblau"))
    assert ours.ensemble.batched()
    assert (ours.outcomes == theirs.outcomes).mean() > 0.95
    arrived = theirs.outcomes == "minimum"
    assert np.array_equal(ours.steps[arrived], theirs.steps[arrived])
    assert np.isclose(ours.ends, theirs.ends, atol=1e-5).mean() > 0.8


def test_a_sweep_in_batches_equals_its_single_runs():
    over, options = {"lr": [0.001, 0.01, 3], "beta": [0.0, 0.6]}, {"start": (1, 1), "steps": 80}
    sweep = gdviz.sweep(himmelblau, "momentum", over=over, **options)
    for (row, column), outcome in np.ndenumerate(sweep.outcomes):
        run = gdviz.run(himmelblau, f"momentum:lr={over['lr'][column]},beta={over['beta'][row]}", **options).runs[0]
        assert (outcome, sweep.steps[row, column]) == (run.outcome, run.trace.steps)
        assert outcome == "diverged" or sweep.ends[row, column] == pytest.approx(run.points[-1], rel=1e-12)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 0), (np.float64, 1e6), (np.float32, 0)])
def test_rounding_in_the_gradient_does_not_hide_a_minimum(dtype, offset):
    random = np.random.default_rng(0)
    matrix, target = random.normal(size=(30, 6)).astype(dtype), (random.normal(size=30) / 100).astype(dtype)

    def squares(x):
        return offset + np.linalg.norm(matrix @ x.astype(dtype) - target) ** 2

    best = np.linalg.lstsq(matrix, target)[0]
    for run in gdviz.run(squares, start=np.zeros(6), optimizers=["bfgs", "cg", "lbfgs"], steps=60).runs:
        assert np.linalg.norm(run.points[-1] - best) < 1e-3 * np.linalg.norm(best)
        assert (run.outcome, len(run.points) < 40) == ("minimum", True)


@pytest.mark.parametrize(
    ("function", "outcome"),
    [
        (lambda x: 1 + np.exp(-x @ x / 9), "stalled"),
        (lambda x: 3 + np.exp(-x[0]) + x[1] ** 2, "stalled"),
        (lambda x: 1 + (x @ x - 1) ** 2, "stationary"),
    ],
)
def test_rounding_makes_no_minimum_of_a_plateau_or_a_ring(function, outcome):
    assert gdviz.run(function, start=(2, 1), optimizers="lbfgs", steps=60).runs[0].outcome == outcome


def test_a_hessian_by_differences_is_scipys_and_takes_about_n_squared_calls():
    from scipy.optimize import rosen, rosen_hess

    calls, points = [], np.random.default_rng(0).uniform(0.5, 2, (2, 20))
    problem = problem_of(lambda x: calls.append(0) or float(rosen(x)), points[0])
    calls.clear()
    exact = np.array([rosen_hess(each) for each in points])
    assert np.abs(problem.hessians(points) - exact).max() < 1e-5 * exact.max()
    assert len(calls) < 2 * 1.5 * 20**2


@pytest.mark.parametrize(("function", "hint"), [(lambda x, y: x * y, r"f\(\*v\)"), (lambda x: (x @ x, x), "gradient=")])
def test_a_function_of_another_form_is_told_the_right_one(function, hint):
    with pytest.raises(gdviz.InputError, match=hint):
        gdviz.run(function, start=(1, 2))


def test_choosing_a_range_takes_one_hessian():
    calls = []
    problem = problem_of(lambda x: calls.append(0) or math.fsum(np.cosh(x - 1)), np.zeros(40))
    calls.clear()
    centre, half = scouted(problem, 1, (0.0,) * 40)
    assert (np.abs(centre - 1) < half).all()
    assert len(calls) < 2.5 * 40**2


def test_the_range_holds_a_valley_that_bends_between_start_and_end():
    result = gdviz.run(rosenbrock, start=(-1, 1), optimizers="adam:lr=0.1")
    (low, high), points = np.array(result.scene.display.limits).T, result.runs[0].points
    assert points[:, 1].min() < 0.1
    assert ((low <= points) & (points <= high)).all()
