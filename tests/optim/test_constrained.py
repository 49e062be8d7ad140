"""Runs under constraints and with L1 terms. The optima and the multipliers are worked out by hand."""

import json

import numpy as np
import pytest
from sklearn.linear_model import Lasso, LogisticRegression

import gdviz
from gdviz.figures.marks import Arrows, Box, Lines, Text
from gdviz.figures.theme import LIGHT
from gdviz.figures.view import Frame, Immediate
from gdviz.figures.views import find_view
from gdviz.scene.edits import with_formula, with_setting
from gdviz.scene.reports import as_csv, as_json
from tests.support import reference
from tests.tables import write_table

DISC = "(x - 2)^2 + (y - 1)^2 s.t. x^2 + y^2 <= 1"
ON_DISC = np.array([2, 1]) / 5**0.5


def run_of(formula, optimizer="gd", **options):
    return gdviz.run(formula, optimizers=[optimizer], **options).runs[0]


@pytest.mark.parametrize("case", reference("constraints"), ids=lambda case: case["formula"])
def test_reference_runs(case):
    result = gdviz.run(case["formula"], start=case["start"], optimizers=[case["optimizer"]])
    run = json.loads("".join(as_json(result)))["runs"][0]
    assert run["outcome"] == "minimum"
    for step, point in (case.get("points") or {1: case["first"]}).items():
        assert run["points"][int(step)] == pytest.approx(point, rel=1e-12, abs=0)
    if "end" in case:
        assert run["points"][-1] == pytest.approx(case["end"], abs=1e-5)
    if "multipliers" in case:
        assert run["multipliers"] == pytest.approx(case["multipliers"], abs=1e-5)


PROBLEMS = [
    ("-x - 2y s.t. x + y <= 400, x + 3y <= 600, x >= 0, y >= 0", (300, 100), (0.5, 0.5, 0, 0)),
    ("(x - 2)^2 + (y - 0.5)^2 s.t. |x| + |y| <= 1", (1, 0), (2,)),
    ("x + y s.t. x^2 + y^2 = 2", (-1, -1), (0.5,)),
    ("x^2 + y^2 s.t. x y >= 1, x >= 0", (1, 1), (2, 0)),
    ("(x + 1)^2 + 3(y + 1)^2 + x y s.t. 2x + 6y >= 0", (0, 0), (1,)),
    ("(x - 2)^2 s.t. x <= 1", (1,), (2,)),
    ("x log(x) + y log(y) s.t. x + y = 1", (0.5, 0.5), (np.log(2) - 1,)),
    ("(x - 3)^2 + 4(y - 1)^2 + z^2 s.t. x + y + z = 1, z >= 0, y >= 0", (0.6, 0.4, 0), (4.8, 4.8, 0)),
]


@pytest.mark.parametrize("optimizer", ["gd", "fista", "gd:search=armijo", "gd:search=exact", "newton", "cg", "bfgs"])
@pytest.mark.parametrize("formula, optimum, multipliers", PROBLEMS)
def test_methods_end_at_the_optimum_with_nothing_chosen(formula, optimum, multipliers, optimizer):
    run = run_of(formula, optimizer)
    assert run.outcome == "minimum" and run.trace.problem.feasible.contains(run.points).all()
    assert run.points[-1] == pytest.approx(optimum, abs=1e-4)
    assert run.findings["multipliers"] == pytest.approx(multipliers, abs=1e-4)


@pytest.mark.parametrize("length, place, height", [(1e-6, 0, 1e9), (1e6, 0, 1e-9), (1, 1e6, 1), (1e-3, 5, 1e-12)])
@pytest.mark.parametrize("more", ["", ", v <= 0.9"])
def test_choices_suit_any_scale_and_place(length, place, height, more):
    names = f"where u = (x - {place})/{length}; v = (y + {place})/{length}"
    result = gdviz.run(f"{height}*((u - 2)^2 + (v - 1)^2) s.t. u^2 + v^2 <= 1{more} {names}")
    run, centre = result.runs[0], np.array([place, -place])
    assert run.outcome == "minimum" and run.trace.steps > 3
    assert (run.points[-1] - centre) / length == pytest.approx(ON_DISC, abs=1e-3)
    low, high = (np.array(result.limits).T - centre) / length
    assert (low < -0.9).all() and (high > 0.9).all() and (high - low < 12).all()


def test_ascent_has_the_multipliers_of_the_same_lagrangian():
    run = run_of("x y s.t. x + y <= 10, x >= 0, y >= 0", maximize=True)
    assert run.outcome == "maximum" and run.findings["multipliers"] == pytest.approx([-5, 0, 0], abs=1e-4)


@pytest.mark.parametrize(
    "formula, start, outcome",
    [
        ("x^2 + y^2 s.t. x^2/4 + y^2 = 1", (2, 0), "maximum"),
        ("y - x^2 s.t. y >= 0, |x| <= 1", (0, 1), "saddle"),
        ("x y s.t. x >= 0, y >= 0", (0, 0), "stationary"),
        ("x + y s.t. x + y >= 1", (3, 0), "stationary"),
        ("x^2 + y^2 s.t. x >= 0", (1, 1), "minimum"),
        ("-x^2 - y s.t. y <= 1", (1, 0), "diverged"),
    ],
)
def test_verdicts(formula, start, outcome):
    assert run_of(formula, "gd:lr=0.1", start=start).outcome == outcome


def test_the_verdict_names_what_is_active_and_an_infeasible_start_is_told():
    run = run_of("x^2 + 2y^2 s.t. x + y >= 3, x <= 1.5, y <= 9", "gd:lr=0.1", start=(-1, 0))
    assert run.points[0] == pytest.approx((1, 2))
    assert "with x + y ≥ 3 (λ = 6) and x ≤ 1.5 (λ = 3) active" in run.verdict
    assert run.advice == "The start (−1, 0) is infeasible, so it was projected to (1, 2)."


def test_a_rule_that_rests_off_the_optimum_is_not_called_a_success():
    run = run_of(DISC, "adam:lr=0.1", start=(0, 0))
    assert np.abs(run.points[-1] - ON_DISC).max() > 0.1
    assert run.outcome in ("stalled", "step-limit") and "not along the gradient" in run.advice


def test_a_better_constrained_minimum_is_pointed_out():
    run = run_of("-x^2 s.t. -1 <= x <= 2", "gd:lr=0.1", start=-0.5)
    assert run.outcome == "minimum" and "a lower one lies at 2, where f = −4" in run.advice


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("kind, weight, end, multiplier", [("penalty", 18, 1.1, 1.8), ("barrier", 0.22, 0.9, 2.2)])
def test_a_penalty_and_a_barrier_end_where_their_own_slope_is_zero(kind, weight, end, multiplier, maximize):
    sign = -1 if maximize else 1
    optimizer = f"newton:constraint={kind},weight={weight}"
    run = run_of(f"{sign}*(x - 2)^2 s.t. x <= 1", optimizer, start=3, maximize=maximize)
    assert run.points[-1, 0] == pytest.approx(end) and run.findings["multipliers"] == pytest.approx(
        [sign * multiplier], 1e-5
    )
    added = 9 * 0.1**2 if kind == "penalty" else -0.22 * np.log(0.1)
    assert run.values[-1] == pytest.approx(sign * ((end - 2) ** 2 + added))
    assert f"with a {kind}" in run.verdict and " is at 1; " in run.advice


@pytest.mark.parametrize("kind", ["penalty", "barrier"])
@pytest.mark.parametrize("height", [1e-6, 1e6])
def test_the_weight_suits_the_problem(kind, height):
    run = run_of(f"{height}*((x - 2)^2 + (y - 1)^2) s.t. x^2 + y^2 <= 1", f"gd:constraint={kind}")
    assert run.outcome == "minimum" and 0.005 < np.linalg.norm(run.points[-1] - ON_DISC) < 0.1


def test_a_formula_that_loses_its_constraints_loses_their_settings():
    scene = gdviz.run(DISC, optimizers="gd:constraint=penalty").scene
    assert gdviz.run(with_formula(scene, "x^2 + y^2")).runs[0].outcome == "minimum"
    assert gdviz.run(with_setting(scene, 0, "constraint", "barrier")).runs[0].method.values["weight"] < 1


@pytest.mark.parametrize(
    "formula, optimizer, message",
    [
        ("x^2 + y^2 s.t. x + y = 1", "gd:constraint=barrier", "leaves none"),
        ("x^2 + y^2 s.t. x <= 1, x >= 1", "gd:constraint=barrier", "room inside"),
        ("x^2 + |y| s.t. x + y >= 1", "ista", "together with bounds"),
        ("x^2", "gd:constraint=penalty", "no setting 'constraint'"),
    ],
)
def test_refusals(formula, optimizer, message):
    with pytest.raises(gdviz.InputError, match=message):
        run_of(formula, optimizer)


TWO_ENDS = "-x^2 + (y - 0.3)^2 s.t. "


@pytest.mark.parametrize("limits", ["-1 <= x <= 2, y >= 0.5", "x^2 + y^2 <= 1", "|x| + |y| <= 1"])
def test_a_map_agrees_with_single_runs(limits):
    result = gdviz.run(TWO_ENDS + limits, optimizers="gd:lr=0.2")
    basins = gdviz.basins(result, grid=6)
    assert len(basins.minima) == 2
    for place in [(0, 0), (2, 1), (5, 4)]:
        run = run_of(TWO_ENDS + limits, "gd:lr=0.2", start=basins.starts[place], tol=result.scene.tol)
        assert basins.ends[place].tolist() == run.points[-1].tolist()
        assert (basins.steps[place], basins.outcomes[place]) == (run.trace.steps, run.outcome)


def test_sweeps_and_tuning():
    result = gdviz.run(DISC, optimizers="gd:lr=0.001", start=(-1, 0), steps=60)
    sweep = gdviz.sweep(result, over=("lr",), grid=12)
    assert "minimum" in sweep.outcomes and "step-limit" in sweep.outcomes
    assert gdviz.run(gdviz.tune(result).scene).runs[0].points[-1] == pytest.approx(ON_DISC, abs=1e-4)


def test_the_inspector_has_the_step_and_its_projection():
    text = gdviz.explain(run_of("x^2 + 2y^2 s.t. x + y >= 3", "gd:lr=0.1", start=(0, 4)), 1)
    assert "The step (0, −1.6) leads to (0, 2.4), which is infeasible." in text
    assert "The projection moves it by (0.3, 0.3), to (0.3, 2.7)." in text and "y ← its projection = 2.7" in text


def figure_of(result, step, view="landscape"):
    return find_view(view, result.problem).build(Frame(result, step, Box(0, 0, 640, 480), LIGHT, Immediate()))[0]


def test_the_set_the_projection_and_the_balance_are_drawn():
    result = gdviz.run(DISC, optimizers="gd:lr=0.3", start=(0, -1))
    first, last = figure_of(result, 1), figure_of(result, result.last_step)
    edge = next(mark for mark in reversed(first.ground) if isinstance(mark, Lines))
    assert np.nanmax(np.abs(np.hypot(*edge.points.T) - 1)) < 1e-3
    step, back = (mark for mark in first.marks if isinstance(mark, Arrows))
    assert step.heads[0] == pytest.approx((1.2, 0.2)) and back.heads[0] == pytest.approx(
        np.array([1.2, 0.2]) / 1.48**0.5
    )
    gradient, normal = (mark.heads[0] - mark.tails[0] for mark in last.marks if isinstance(mark, Arrows))
    assert gradient == pytest.approx(-normal, abs=1e-4) and normal / np.linalg.norm(normal) == pytest.approx(
        ON_DISC, abs=1e-4
    )
    assert {"∇f", "λ∇c"} <= {mark.text for mark in last.marks if isinstance(mark, Text)}


def test_the_landscape_is_that_which_a_penalty_descends():
    grid = figure_of(gdviz.run(DISC, optimizers="gd:constraint=penalty,weight=4"), 0).subject.grid
    x, y = grid.xs[0], grid.ys[0]
    assert grid.values[0, 0] == pytest.approx((x - 2) ** 2 + (y - 1) ** 2 + 2 * (x * x + y * y - 1) ** 2)


@pytest.mark.parametrize("optimizer", ["ista", "fista"])
@pytest.mark.parametrize(
    "formula, end",
    [
        ("(x - 2)^2 + (y - 0.1)^2 + |x| + |y|", (1.5, 0)),
        ("(x - 2)^2 + (y - 0.1)^2 + |2x|/4 + 3|y - 1|", (1.75, 1)),
        ("(x - 2)^2 + (y - 0.1)^2 + norm([x, y], 1) s.t. x <= 1", (1, 0)),
        ("1e-8*((x - 2)^2 + (y - 0.1)^2 + 5(|x| + |y|))", (0, 0)),
    ],
)
def test_kinks_are_met_exactly(formula, end, optimizer):
    run = run_of(formula, optimizer)
    assert run.outcome == "minimum" and run.points[-1, 0] == pytest.approx(end[0], abs=1e-4)
    assert run.points[-1, 1] == end[1]


def test_a_subgradient_run_is_pointed_to_ista():
    run = run_of("(x - 2)^2 + (y - 0.1)^2 + |x| + |y|", "gd:lr=0.1", start=(1, 1))
    assert run.outcome != "minimum" and "ista and fista" in run.advice


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    features = random.normal(size=(150, 5)) * (1, 3, 0.5, 1, 2) + 1
    return features, features @ (2, 0, -3, 0.05, 0) + 1 + random.normal(size=150)


def fitted(tmp_path, features, target, **options):
    return gdviz.run(write_table(tmp_path, features, target.tolist()), **options).runs[0]


@pytest.mark.parametrize("standardize", [False, True])
def test_the_lasso_is_scikit_learns(rows, tmp_path, standardize):
    features, target = rows
    scales = features.std(axis=0) if standardize else 1
    peer = Lasso(0.3, tol=1e-14, max_iter=100_000).fit(features / scales, target)
    run = fitted(tmp_path, features, target, model="linear:l1=0.3", standardize=standardize)
    assert run.outcome == "minimum" and (peer.coef_ == 0).any()
    assert run.findings["coefficients"] == pytest.approx([peer.intercept_, *peer.coef_ / scales], rel=1e-4, abs=0)
    misses = peer.predict(features / scales) - target
    assert run.values[-1] == pytest.approx((misses**2).mean() / 2 + 0.3 * np.abs(peer.coef_).sum())


@pytest.mark.filterwarnings("ignore")
def test_a_logistic_lasso_is_scikit_learns(rows, tmp_path):
    features, target = rows[0], (rows[1] > np.median(rows[1])).astype(int)
    standard = (features - features.mean(axis=0)) / features.std(axis=0)
    peer = LogisticRegression(l1_ratio=1, C=1 / (150 * 0.05), solver="saga", tol=1e-10, max_iter=9999).fit(
        standard, target
    )
    run = fitted(tmp_path, features, target, model="logistic:l1=0.05")
    assert run.outcome == "minimum" and run.points[-1, 1:] == pytest.approx(peer.coef_[0], rel=1e-3, abs=0)


def test_runs_that_descend_a_penalty_are_not_reported_as_f():
    both = gdviz.run(DISC, optimizers=["gd", "gd:constraint=penalty"], steps=1)
    assert "".join(as_csv(both)).startswith("run,step,x,y,value,")
    assert "".join(as_csv(gdviz.run(DISC, optimizers="gd:constraint=penalty", steps=1))).startswith("run,step,x,y,P,")


def test_solvers_that_cannot_project_take_a_penalty():
    with pytest.raises(gdviz.InputError, match="constraint=penalty"):
        run_of(DISC, "nelder-mead")
    assert run_of(DISC, "nelder-mead:constraint=penalty,weight=1e4").points[-1] == pytest.approx(ON_DISC, abs=1e-3)


def test_an_l1_penalty_is_no_sum_of_squares():
    with pytest.raises(gdviz.InputError, match="L1"):
        run_of("correlated-features", "levenberg-marquardt", model="linear:l1=0.5")


def test_a_penalty_gets_a_weight_where_the_boundary_has_no_slope():
    text = "-1/(x y) s.t. x <= 1, x - 2y >= 0.5, x + y = 1"
    assert 0 < gdviz.run(text, "bfgs:constraint=penalty", steps=0).scene.runs[0].settings["weight"] < np.inf


def test_a_start_is_found_where_f_has_no_value_on_the_boundary():
    """Jaynes's die: the entropy's maximum has p ∝ exp(βk)."""
    from scipy.optimize import brentq
    from scipy.special import softmax

    faces = np.arange(1, 7)
    beta = brentq(lambda beta: softmax(beta * faces) @ faces - 4.5, 0, 1)
    run = run_of("sum(x*log(x)) s.t. sum(x) = 1, c^T x = 4.5, x >= 0 where c = (1, 2, 3, 4, 5, 6)")
    assert run.points[-1] == pytest.approx(softmax(beta * faces), abs=1e-5)


@pytest.mark.parametrize("optimizer", ["bfgs", "cg"])
def test_a_search_that_stops_just_short_of_a_bound_does_not_jam(optimizer):
    """Problem 71 of Hock and Schittkowski."""
    formula = "x1*x4*(x1+x2+x3) + x3 s.t. x1*x2*x3*x4 >= 25, x1^2+x2^2+x3^2+x4^2 = 40, x in [1, 5]^4"
    run = run_of(formula, optimizer, start=(1, 5, 5, 1), steps=25)
    assert (run.outcome, run.values[-1]) == ("minimum", pytest.approx(17.0140173))
