import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gdviz

EPOCHS = np.arange(6)
SCHEDULES = {
    # From PyTorch 2.13's StepLR, ExponentialLR, CosineAnnealingLR and LinearLR, at a rate of 1.
    "step,step_size=2,gamma=0.5": np.array([1.0, 1.0, 0.5, 0.5, 0.25, 0.25]),
    "exponential,gamma=0.9": np.array([1.0, 0.9, 0.81, 0.729, 0.6561, 0.59049]),
    "cosine": np.array([1.0, 0.93301270189222, 0.75, 0.5, 0.25, 0.06698729810778]),
    "warm-up,warmup=4": np.array([0.25, 0.5, 0.75, 1.0, 1.0, 1.0]),
    "inverse-time,decay=0.5": 1 / (1 + 0.5 * EPOCHS),
    "inverse-sqrt": 1 / np.sqrt(EPOCHS + 1),
    "max(0.3, 1/t)": np.maximum(0.3, 1 / (EPOCHS + 1)),
    "lr/t^2": 1 / (EPOCHS + 1) ** 2,
}


def run(formula, start, spec, **options):
    return gdviz.run(formula, start=start, optimizers=spec, **options).runs[0]


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_schedules(schedule):
    result = run("x", 0, f"gd:lr=0.1,schedule={schedule}", steps=6)
    np.testing.assert_allclose(-np.diff(result.points[:, 0]), 0.1 * SCHEDULES[schedule], rtol=1e-12)
    np.testing.assert_allclose(result.rates[1:], 0.1 * SCHEDULES[schedule], rtol=1e-12)


def test_a_formula_alone_is_the_rate():
    np.testing.assert_allclose(run("x", 0, "gd:schedule=0.1/t", steps=3).rates[1:], [0.1, 0.05, 0.1 / 3])


@given(st.integers(2, 6), st.integers(0, 10**6))
@settings(max_examples=20)
def test_known_properties_on_convex_quadratics(size, seed):
    random = np.random.default_rng(seed)
    root = random.normal(size=(size, size)).round(2) + 3 * np.eye(size)
    centre = random.normal(size=size).round(2)
    formula = "+".join(
        "(" + "+".join(f"({a})(w{j} - ({centre[j]}))" for j, a in enumerate(row)) + ")^2" for row in root
    )
    for spec, steps in (("newton", 1), ("cg", size), ("bfgs:search=exact", size)):
        result = run(formula, centre + 2, spec)
        assert (result.outcome, len(result.points) - 1 <= steps) == ("minimum", True)
        np.testing.assert_allclose(result.points[-1], centre, atol=1e-5)


@pytest.mark.parametrize("spec", ["newton", "newton:search=armijo", "cg", "bfgs", "bfgs:search=exact"])
def test_reference_methods_solve_rosenbrock(spec):
    result = run("(1-x)^2 + 100(y-x^2)^2", (-1.2, 1), spec, steps=100)
    assert result.outcome == "minimum"
    np.testing.assert_allclose(result.points[-1], [1, 1], atol=1e-5)


def test_exact_search_has_the_textbook_rate():
    hessian, start = np.diag([2.0, 20.0]), np.array([10.0, 1.0])
    gradient = hessian @ start
    rate = run("x^2 + 10y^2", start, "gd:search=exact", steps=1).rates[1]
    assert rate == pytest.approx(gradient @ gradient / (gradient @ hessian @ gradient), rel=1e-12)


def test_armijo_halves_and_shows_its_trials():
    result = run("x^2", 1, "gd:lr=3,search=armijo", steps=1)
    assert result.points[1, 0] == 1 - 0.75 * 2
    assert gdviz.explain(result, 1).count("rejected") == 2


@pytest.mark.parametrize("search", ["armijo", "exact"])
def test_searches_stay_in_the_domain(search):
    result = run("x - log(x)", 5, f"gd:lr=50,search={search}")
    assert (result.outcome, result.points[-1, 0]) == ("minimum", pytest.approx(1, abs=1e-5))


def test_noise_is_seeded_gaussian():
    def moves(seed):
        return np.diff(run("f(x) = 0", 0, "gd:lr=1,noise=0.5", steps=4000, tol=0, seed=seed).points[:, 0])

    assert (moves(1) == moves(1)).all()
    assert (moves(1) != moves(2)).all()
    assert (moves(1).mean(), moves(1).std()) == (pytest.approx(0, abs=0.03), pytest.approx(0.5, abs=0.03))


def test_noise_leaves_a_saddle_that_it_starts_on():
    assert abs(run("x^2 - y^2 + y^4/2", (0, 0), "gd:lr=0.1,noise=0.01").points[-1, 1]) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("spec", ["adam:lr=0.01,noise=1", "bfgs:lr=0.01,search=none"])
def test_replay_gives_the_recorded_step(spec):
    result = run("(1-x)^2 + 100(y-x^2)^2", (-1.2, 1), spec, steps=1500, tol=0)
    for step in (1500, 3, 700, 701):
        assert list(result.trace.state_at(step)[1]) == result.points[step].tolist()


@pytest.mark.parametrize("search", ["armijo", "exact"])
def test_searches_finish_where_rounding_hides_the_fall(search):
    result = run("1e6 + x^2 + 3y^2", (1, 1), f"gd:lr=1,search={search}", tol=1e-9)
    assert (result.outcome, len(result.points) < 100) == ("minimum", True)
