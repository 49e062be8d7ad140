"""L-BFGS, Levenberg–Marquardt, the trust region, Nelder–Mead and Wolfe's search."""

import numpy as np
import pytest
from scipy import optimize

import gdviz
from gdviz.optim.regions import Subproblem
from gdviz.scene.edits import with_rule
from tests.support import reference

SOLVERS = ["lbfgs", "levenberg-marquardt", "trust-region", "nelder-mead"]
ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"


def run(formula, spec, **options):
    return gdviz.run(formula, optimizers=spec, **options).runs[0]


def fit(tmp_path, x, y, model, **options):
    path = tmp_path / "fit.csv"
    path.write_text("x,y\n" + "".join(f"{float(a)!r},{float(b)!r}\n" for a, b in zip(x, y, strict=True)))
    return gdviz.run(path, model=model, **options).runs[0]


@pytest.mark.parametrize("spec", [*SOLVERS, "bfgs", "bfgs:search=wolfe"])
@pytest.mark.parametrize(
    ("height", "width", "place"), [(1, 1, 0), (1e-24, 1, 0), (1e24, 1, 0), (1, 1e-6, 3), (-2, 1e5, 0)]
)
def test_any_scale_and_ascent(spec, height, width, place):
    u, v = f"((x - {place})/{width})", f"(y/{width})"
    start = (place - 1.2 * width, width)
    found = run(f"{height}*((1 - {u})^2 + 10({v} - {u}^2)^2)", spec, start=start, maximize=height < 0)
    assert found.outcome == ("maximum" if height < 0 else "minimum")
    assert (found.points[-1] - (place, 0)) / width == pytest.approx([1, 1], abs=1e-3)
    for step in (1, 2, found.trace.steps):
        explanation = found.replay.explain(step)
        np.testing.assert_allclose(explanation.point + explanation.move, found.points[step], atol=1e-12 * width)
        assert "For y:" in gdviz.explain(found, step)


@pytest.mark.parametrize("formula", [ROSENBROCK, "abs(x - 1) + sin(3y) + cos(5x*z) + z^2 + y^2", "sin(5x) + x^2"])
def test_nelder_mead_has_scipys_iterates(formula):
    problem = gdviz.run(formula).problem
    start, theirs = np.array([-1.2, 1.0, 0.7])[: problem.layout.size], []
    options = {"initial_simplex": [start, *(start + 0.4 * np.eye(len(start)))], "maxiter": 21, "xatol": 0, "fatol": 0}
    optimize.minimize(problem.values, start, method="Nelder-Mead", callback=theirs.append, options=options)
    ours = run(formula, "nelder-mead:size=0.4", start=start, steps=20, tol=0)
    np.testing.assert_allclose(ours.points[1:], theirs[:20], rtol=1e-12)
    assert not ours.trace.state_at(5).gradient


@pytest.mark.parametrize("stop", ["gradient", "step", "digits"])
def test_a_repeated_best_vertex_stops_nothing(stop):
    found = run(ROSENBROCK, "nelder-mead:size=0.5", start=(-1.2, 1), stop=stop)
    assert (np.diff(found.points[:30], axis=0) == 0).all(axis=1).any()
    assert found.outcome == "minimum"
    assert found.points[-1] == pytest.approx([1, 1], abs=1e-4)


@pytest.mark.parametrize("size", [0.5, 30])
def test_an_unfinished_simplex_has_used_its_steps(size):
    outcomes = {run(ROSENBROCK, f"nelder-mead:size={size}", start=(-1.2, 1), steps=n).outcome for n in range(1, 50)}
    assert outcomes == {"step-limit"}


def test_lbfgs_is_bfgs_from_its_last_pairs():
    found = run("(x-1)^4 + 3(y-x)^2 + (z-y^2)^2 + z^2", "lbfgs:memory=3", start=(3, -1, 2), steps=9, tol=0)
    s, y = np.diff(found.points, axis=0), np.diff(found.gradients, axis=0)
    for step in range(1, 9):
        inverse = np.eye(3) * (s[step - 1] @ y[step - 1]) / (y[step - 1] @ y[step - 1])
        for a, b in list(zip(s, y, strict=True))[max(0, step - 3) : step]:
            mix = np.eye(3) - np.outer(a, b) / (a @ b)
            inverse = mix @ inverse @ mix.T + np.outer(a, a) / (a @ b)
        np.testing.assert_allclose(s[step], -found.rates[step + 1] * inverse @ found.gradients[step], rtol=1e-8)


def test_lbfgs_trains_a_network():
    ours, adam = gdviz.run("karate-club", optimizers=["lbfgs", "adam"], steps=30).runs
    assert (np.diff(ours.values) <= 0).all()
    assert ours.values[-1] < adam.values[-1]
    assert "d = −B·g" in gdviz.explain(ours, 5)


@pytest.mark.parametrize("spec", ["lbfgs", "gd:search=wolfe,lr=1e-7", "cg:search=wolfe", "bfgs:search=wolfe,lr=100"])
def test_wolfes_conditions_hold(spec):
    found = run(ROSENBROCK, spec, start=(-1.2, 1), steps=12)
    moves = np.diff(found.points, axis=0)
    first, last = (found.gradients[:-1] * moves).sum(axis=1), (found.gradients[1:] * moves).sum(axis=1)
    assert (np.diff(found.values) <= 1e-4 * first).all()
    assert (np.abs(last) <= -0.9 * first).all()


@pytest.mark.parametrize("seed", range(20))
def test_the_subproblem_meets_the_conditions_of_a_global_minimum(seed):
    random = np.random.default_rng(seed)
    matrix, g, radius = random.normal(size=(3, 3)), random.normal(size=3), random.lognormal(0, 2)
    hessian = matrix @ matrix.T if seed % 2 else matrix + matrix.T
    p, _, damping, fall = Subproblem(g, hessian, np.ones(3)).solve(radius)
    np.testing.assert_allclose((hessian + damping * np.eye(3)) @ p, -g, atol=1e-9)
    assert np.linalg.eigvalsh(hessian)[0] + damping >= 0
    assert np.linalg.norm(p) == pytest.approx(radius) if damping else np.linalg.norm(p) <= radius
    assert fall == pytest.approx(-g @ p - p @ hessian @ p / 2)


@pytest.mark.parametrize("formula", ["x*x + y*y/4 + 3", "x^4 + (x y)^2 + y^2", "sqrt(x^2+y^2)^2", "a*(x^2 + |y|^2)/2"])
def test_sums_of_squares_are_recognised(formula):
    problem, x = gdviz.run(formula).problem, (0.7, -1.3)
    residuals = problem.residuals(1)
    r = residuals.at(x)
    assert r @ r == pytest.approx(problem.value(x) - problem.value((0.0, 0.0)))
    np.testing.assert_allclose(2 * residuals.normal_equations(x, r)[0], problem.gradient(x))


@pytest.mark.parametrize(
    ("formula", "spec", "message"),
    [
        ("x^2 + sin(y)", "levenberg-marquardt", r"sin.*y.* is not a square"),
        ("x^2 - y^2", "levenberg-marquardt", "subtracted"),
        ("karate-club", "levenberg-marquardt", "sum of squares"),
        ("x^2", "nelder-mead:noise=1", "takes no noise"),
    ],
)
def test_refusals(formula, spec, message):
    with pytest.raises(gdviz.InputError, match=message):
        run(formula, spec)


@pytest.mark.parametrize("case", reference("nist"), ids=lambda case: case["name"])
def test_nists_certified_fits_by_default(case, tmp_path):
    for start in case["starts"]:
        found = fit(tmp_path, case["x"], case["y"], case["model"], start=start)
        assert (found.run.rule, found.outcome) == ("levenberg-marquardt", "minimum")
        np.testing.assert_allclose(found.points[-1], case["certified"], rtol=1e-6)


def test_a_long_way_down_a_narrow_valley_ends_in_a_minimum(tmp_path):
    x = np.linspace(20, 120, 30)
    found = fit(tmp_path, x, 0.01 * np.exp(4000 / (x + 250)), "a*exp(b/(x + c))", start=(0.5, 2e5, 1.2e4))
    assert found.outcome == "minimum"
    np.testing.assert_allclose(found.points[-1], (0.01, 4000, 250), rtol=1e-6)


def test_a_fit_lost_on_a_plateau_is_no_success(tmp_path):
    x = np.linspace(0, 10, 30)
    found = fit(tmp_path, x, 3 * np.exp(-((x - 4) ** 2)), "a*exp(-(x-b)^2)", start=(1, 500))
    assert found.outcome != "minimum"


def test_levenberg_marquardt_agrees_with_ridge_regression(tmp_path):
    x = np.linspace(0, 10, 30)
    found = fit(tmp_path, x, np.sin(x) + x, "linear:degree=3,l2=0.1", optimizers="levenberg-marquardt")
    np.testing.assert_allclose(found.points[-1], found.trace.problem.optimum, rtol=1e-8)


@pytest.mark.parametrize("spec", SOLVERS)
def test_a_run_switches_to_a_solver_and_is_marked_saved_and_mapped(spec, tmp_path):
    scene = gdviz.run("(x^2-1)^2 + (y-x)^2", optimizers="adam:schedule=cosine,noise=1", start=(2, -0.5)).scene
    result = gdviz.run(with_rule(scene, 0, spec))
    found = result.runs[0]
    work = "\n".join(f"{x:.4f}, {y:.4f}" for x, y in found.points[:5])
    assert gdviz.check(found, work).first_wrong is None
    assert gdviz.check(found, work + "\n7.1234, 7.1234").first_wrong == 5
    gdviz.save(result, tmp_path / "a.gdviz")
    np.testing.assert_array_equal(gdviz.run(tmp_path / "a.gdviz").runs[0].points, found.points)
    assert (gdviz.basins(result, grid=8).outcomes == "minimum").mean() > 0.9


@pytest.mark.parametrize(("formula", "start"), [("sqrt(1 + x^2)", 2), ("x^4/4 - x^2 + 2x", 0), ("log(cosh(x))", 3)])
def test_newtons_chosen_rate_neither_diverges_nor_oscillates(formula, start):
    assert run(formula, "newton:lr=1", start=start).outcome != "minimum"
    assert run(formula, "newton", start=start).outcome == "minimum"


def test_newton_is_otherwise_pure():
    found = run("x^2 - y^2 + y^4", "newton", start=(1, 0.1))
    assert (found.method.rate, found.outcome) == (1, "saddle")


def test_nelder_meads_reference_iterates():
    case = next(each for each in reference("methods") if each["optimizer"].startswith("nelder-mead"))
    points = run(case["formula"], case["optimizer"], start=case["start"]).points
    np.testing.assert_allclose(points[list(map(int, case["points"]))], list(case["points"].values()), rtol=1e-12)
