"""Rules that see more than their own coordinate, and the clipping and weight decay of any run."""

import re

import numpy as np
import pytest

import gdviz
from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.maps.work import finished
from gdviz.formula.tree import FormulaError
from gdviz.optim.catalogue import RULES
from gdviz.optim.rules import read_rule
from gdviz.problems.formula import noise_draws
from tests.support import HERE, reference

FORMULA, START = "(x - 1)^2 + 5(y + 0.1)^2 + (x - 1)^4/10", (3, 1.2)
WHOLE = [
    "normalized:lr=0.2",
    "polyak:f_star=0",
    "barzilai-borwein:lr=0.03",
    "sam:lr=0.03,rho=0.1",
    "coordinate:lr=0.05",
]
TABLE = HERE / "data" / "tables" / "clean.csv"
norm = np.linalg.norm


def gradient(p):
    return np.array([2 * (p[0] - 1) + 0.4 * (p[0] - 1) ** 3, 10 * (p[1] + 0.1)])


def run(spec, source=FORMULA, rule=None, **options):
    options = {"start": START, "steps": 12, "tol": 0} | options
    return gdviz.run(source, optimizers=spec, rules={"mine": rule} if rule else {}, **options).runs[0]


def iterated(step, x=START, steps=12):
    path = [np.array(x, dtype=float)]
    for t in range(1, steps + 1):
        path.append(step(path[-1], t))
    return np.array(path)


@pytest.mark.parametrize(
    "sample",
    [each for each in reference("methods") if each["optimizer"].partition(":")[0] in RULES],
    ids=lambda sample: sample["optimizer"],
)
def test_methods_match_their_definitions(sample):
    points = run(sample["optimizer"], sample["formula"], start=sample["start"]).points
    np.testing.assert_allclose(points[list(map(int, sample["points"]))], list(sample["points"].values()), rtol=1e-9)


@pytest.mark.parametrize("length", ["norm(g)", "‖g‖", "||g||", r"\|g\|_2", "sqrt(dot(g, g))", "sqrt(sum(g^2))"])
def test_spellings_of_the_norm(length):
    expected = iterated(lambda x, t: x - 0.2 * gradient(x) / norm(gradient(x)))
    np.testing.assert_allclose(run("mine:lr=0.2", rule=f"x = x - lr*g/{length}").points, expected, rtol=1e-12)


def test_bars_stay_per_coordinate_and_calls_nest():
    np.testing.assert_allclose(run("mine:lr=0.2", rule="x = x - lr*g/|g|").points[1], [2.8, 1.0])
    rule = "x = x - lr*grad(x - lr*grad(x))/norm(grad(x - sum(1)*i/n/9))"
    expected = iterated(lambda x, t: x - 0.1 * gradient(x - 0.1 * gradient(x)) / norm(gradient(x - [1 / 9, 2 / 9])))
    np.testing.assert_allclose(run("mine:lr=0.1", rule=rule).points, expected, rtol=1e-12)


@pytest.mark.parametrize("spec", [*WHOLE, "gd:lr=0.1,clip=1", "sam:clip=1,search=armijo"])
def test_nothing_is_undefined_at_zero_slope(spec):
    at_rest = run(spec, "x^2 + y^2", start=(0, 0))
    assert (at_rest.outcome, at_rest.points.any()) == ("minimum", False)
    assert np.isfinite(run(spec, "x^2 + 3y^2", steps=5000).points).all()


@pytest.mark.parametrize("scale", ["1e-200", "1e200"])
def test_a_norm_neither_overflows_nor_underflows(scale):
    np.testing.assert_allclose(run("normalized:lr=1", f"{scale}*(3x + 4y)", start=(0, 0)).points[1], [-0.6, -0.8])


def test_a_run_flung_along_a_sloping_valley_is_on_no_stationary_point():
    assert gdviz.run("rosenbrock", optimizers="barzilai-borwein:lr=0.004").runs[0].outcome != "stationary"


def test_norms_of_other_orders():
    moved = run("mine", "3x - 4y", "x = x + norm(g, 1) + i*‖g‖₂ + norm(g, 3)^3", start=(0, 0)).points[1]
    np.testing.assert_allclose(moved, [7 + 5 + 91, 7 + 10 + 91])


@pytest.mark.parametrize("stop", ["step", "digits"])
def test_a_coordinate_with_nothing_to_do_does_not_end_the_run(stop):
    options = {"start": (0, 2, 2), "steps": 500, "stop": stop, "tol": 6 if stop == "digits" else 1e-6}
    assert run("coordinate:lr=0.2", "x^2 + (y - 1)^2 + (z - 1)^2", **options).outcome == "minimum"
    slow = run("coordinate:lr=0.001", "x1^2 + x2^2 + x3^2 + x4^2", **options | {"start": (1, 0, 0, 0)})
    assert slow.outcome == "step-limit"


def test_check_my_work_sees_a_clip_left_out():
    found = run("gd:lr=0.1,clip=1", "x^2 + y^2", start=(3, 4))
    assert gdviz.check(found, "3, 4\n2.94, 3.92\n2.88, 3.84").first_wrong is None
    assert "clip is left out" in str(gdviz.check(found, "3, 4\n2.40, 3.20"))


def test_polyak_climbs_to_the_value_given():
    climbed = run("polyak:f_star=7", f"7 - ({FORMULA})", maximize=True)
    np.testing.assert_allclose(climbed.points, run("polyak:f_star=0").points, rtol=1e-8)


@pytest.mark.parametrize(("formula", "best"), [(f"{FORMULA} - 3", -3), ("1e-6(x - 40)^2 + 2e-6y^2 + 5e-4", 5e-4)])
def test_polyak_finds_its_goal(formula, best):
    found = gdviz.run(formula, optimizers="polyak").runs[0]
    assert (found.outcome, found.method.values["f_star"]) == ("minimum", best)


def test_a_suggested_goal_follows_a_slider_and_a_chosen_one_stays(tmp_path):
    gdviz.save(gdviz.run("x^2 + a", optimizers=["polyak", "polyak:f_star=0.5"]), tmp_path / "a.gdviz")
    runs = gdviz.run(tmp_path / "a.gdviz", sliders={"a": 4}).runs
    assert [each.method.values["f_star"] for each in runs] == [4, 0.5]


def test_another_point_has_the_noise_the_clip_and_the_decay_of_g():
    noise = 0.3 * noise_draws(5, 0, 12, 2)

    def treated(x, t):
        g = gradient(x) + noise[t - 1]
        return g * min(1, 4 / norm(g)) + 0.2 * x

    expected = iterated(lambda x, t: x - 0.1 / t * treated(x + 0.3 * treated(x, t) / norm(treated(x, t)), t))
    found = run("sam:lr=0.1,rho=0.3,noise=0.3,clip=4,weight_decay=0.2,schedule=1/t", seed=5)
    np.testing.assert_allclose(found.points, expected, rtol=1e-11)


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        (TABLE, "batch=2"),
        (TABLE, "batch=2,estimator=svrg,inner=4"),
        (TABLE, "batch=2,estimator=sarah,inner=4"),
        ("karate-club", "sampler=neighbor,batch=2"),
    ],
)
def test_another_point_has_the_batch_of_g(source, settings):
    spec = f"lr=0.05,{settings}"
    again = run(f"mine:{spec}", source, "x = x - lr*grad(x)", start=None)
    np.testing.assert_allclose(again.values, run(f"gd:{spec}", source, start=None).values, rtol=1e-12)


def test_on_batches_f_is_the_whole_loss():
    found = run("mine:batch=2", TABLE, "x = x + f/100", start=None, steps=3)
    np.testing.assert_allclose(np.diff(found.points[:, 0]), found.values[:-1] / 100)


def test_a_network_is_one_long_vector():
    def first_move(spec, rule=None):
        trace = run(spec, "karate-club", rule, start=None, steps=1).trace
        before, after, join = trace.state_at(0), trace.state_at(1), trace.problem.layout.join
        assert len(before.x) > 1
        return join(after.x) - join(before.x), join(before.gradient)

    move, g = first_move("normalized:lr=0.3")
    np.testing.assert_allclose(move, -0.3 * g / norm(g), atol=1e-15)
    move, g = first_move("mine", "x = x + i/sum(1) + dot(g, i)/n")
    index = np.arange(1, len(g) + 1)
    np.testing.assert_allclose(move, (index + g @ index) / len(g), atol=1e-13)


@pytest.mark.parametrize(("spec", "each"), list(zip(WHOLE, [1, 2, 1, 2, 1], strict=True)))
def test_oracle_calls(spec, each):
    assert run(spec).trace.oracle_calls.tolist() == [1 + each * step for step in range(13)]


def test_a_table_counts_the_rows_of_each_call():
    sam, polyak = (run(f"{rule}:batch=2", TABLE, start=None).trace for rule in ("sam", "polyak"))
    assert (sam.extras["evaluations"][12], sam.extras["epochs"][12]) == (48, 24 / sam.problem.rows)
    assert (polyak.extras["evaluations"][12], polyak.extras["epochs"][12]) == (24, 12 + 24 / sam.problem.rows)


@pytest.mark.parametrize("rule", ["x = x - lr*grad(x + 0.1g/‖g‖)", "x = x - lr*grad(x - lr*g)"])
def test_a_search_counts_what_it_asks(monkeypatch, rule):
    solver, asked = run("mine:lr=1,search=armijo", rule=rule).trace.replay.solver, []
    state = solver.first()

    def counting(function):
        return lambda *arguments: asked.append(1) or function(*arguments)

    for name in ("_value", "_gradient"):
        monkeypatch.setattr(solver.problem, name, counting(getattr(solver.problem, name)))
    assert solver.method.solver(solver.problem, START, 0).advance(state, 1)[0].calls == len(asked) > 4


def test_exact_search_through_a_look_ahead():
    # The step takes x to (1 − 2η + 4η²)x, which is least at η = 1/4.
    found = run("mine:lr=0.1,search=exact", "x^2", "x = x - lr*grad(x - lr*g)", start=1, steps=1)
    assert (found.rates[1], found.points[1, 0]) == pytest.approx((0.25, 0.75), rel=1e-8)


@pytest.mark.parametrize("spec", ["gd:lr=0.1", "gd:search=exact", "newton", "cg", "bfgs"])
@pytest.mark.parametrize("stop", ["gradient", "step"])
def test_decay_rests_on_the_ridge_solution_which_is_no_minimum(spec, stop):
    spec += ",weight_decay=0.004" if ":" in spec else ":weight_decay=0.004"
    found = run(spec, "(x - 1)^2 + 2(y - 2)^2", start=(-3, 5), steps=300, stop=stop, tol=1e-9)
    np.testing.assert_allclose(found.points[-1], [2 / 2.004, 8 / 4.004], rtol=1e-7)
    assert (found.outcome, found.advice.startswith("Weight decay")) == ("stalled", True)
    assert run(spec, "x^2 + 2y^2", steps=300, stop=stop, tol=1e-6).outcome == "minimum"


def test_adamw_keeps_its_own_decay_and_takes_a_clip():
    np.testing.assert_allclose(run("adamw:lr=0.1,weight_decay=0.5,clip=1").points[1], 0.95 * np.array(START) - 0.1)
    np.testing.assert_allclose(run("newton:clip=1", "x^2 + y^2", start=(3, 4)).points[1], [2.7, 3.6])


@pytest.mark.parametrize("name", ["f", "i", "n", "weight_decay", "f_star", "norm", "dot"])
@pytest.mark.parametrize("rule", ["# = 0.9\nm = #*m + g\nx = x - lr*m", "# = 0.9*# + g\nx = x - lr*#"])
def test_a_name_of_the_rule_itself_comes_first(name, rule):
    climb = {"source": f"-({FORMULA})", "maximize": True}
    expected = run("momentum:lr=0.01", **climb).points
    np.testing.assert_array_equal(run("mine:lr=0.01", rule=rule.replace("#", name), **climb).points, expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x = x - f(x)*g", "Write f alone"),
        ("x = x - grad (x + 1)", "no space"),
        ("x = x - g/‖g‖∞", "order of a norm"),
        ("init r = norm(x)\nx = x - g/r", "one coordinate at a time"),
        ("x = x - norm(q)", "Unknown name 'q'"),
        ("x = x - dot(g)", "2 arguments"),
    ],
)
def test_faulty_rules_are_refused(text, words):
    with pytest.raises(FormulaError, match=words):
        read_rule(text, "mine")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("gd:clip=0", "clip must be positive"),
        ("gd:weight_decay=-1", "at least 0"),
        ("gd:schedule=lr/norm(t)", "only t and lr"),
        ("mine:weight_decay=1", "of its own"),
    ],
)
def test_faulty_settings_are_refused(spec, words):
    with pytest.raises(gdviz.InputError, match=words):
        run(spec, rule="weight_decay = lr/2\nx = x - weight_decay*g")


def test_the_inspector_spells_out_a_norm():
    text = gdviz.explain(run("normalized:lr=0.5", "3x + 4y"), 1)
    assert "‖g‖ = √(3² + 4²) = 5\n" in text
    assert "4 / 5" in text
    assert "#" not in gdviz.explain(run("sam:clip=1,weight_decay=0.1,noise=1", maximize=True), 2, latex=True)


def test_a_sweep_of_a_clip_or_a_decay_is_its_single_runs():
    source, options = "(x - 1)^2 + 2y^2", {"steps": 300, "stop": "step", "tol": 1e-9}
    ensemble = Ensemble.of(run("gd:lr=0.1", source, **options).trace.replay)
    clips, decays = np.array([0.05, 1, 50]), np.array([0.1, 0, 0.004])
    ends = finished(ensemble.ends(np.tile(START, (3, 1)), {"clip": clips, "weight_decay": decays}))
    for clip, decay, end, outcome in zip(clips, decays, ends.points, ends.outcomes, strict=True):
        single = run(f"gd:lr=0.1,clip={clip},weight_decay={decay}", source, **options)
        assert (end.tolist(), outcome) == (single.points[-1].tolist(), single.outcome)


def test_the_manual_has_prodigy():
    manual = (HERE.parent / "docs" / "rules.md").read_text(encoding="utf-8")
    points = run("mine", rule=re.search(r"```text\n(# Prodigy.*?)```", manual, re.DOTALL)[1], steps=100).points
    # From optax.contrib.prodigy 0.2.9, with its defaults, in float64.
    expected = {
        10: [2.99996783142409, 1.1999678314319027],
        30: [2.8850284948950415, 1.0851340750065186],
        60: [1.1745830511894109, -0.288121472400846],
        100: [0.9571297193730608, -0.12535231372348848],
    }
    np.testing.assert_allclose(points[list(expected)], list(expected.values()), rtol=1e-7)


@pytest.mark.parametrize("rule", [spec.partition(":")[0] for spec in WHOLE])
def test_with_nothing_set_a_run_gets_to_the_bottom_at_any_scale(rule):
    # Where f curves down, no first rate need save Barzilai–Borwein.
    for sample in [each for each in reference("ordinary")[::2] if rule[0] != "b" or "(-" not in each["formula"]]:
        end = gdviz.run(sample["formula"], optimizers=rule).runs[0].points[-1]
        assert norm(end - sample["minimum"]) < 0.2 * sample["width"], sample["formula"]
