import threading
import tracemalloc

import numpy as np
import pytest

import gdviz
from gdviz.analysis.maps import ensemble
from gdviz.optim import kernel
from gdviz.optim.catalogue import built_in
from gdviz.optim.critical import examine
from gdviz.optim.outcomes import kinds
from gdviz.problems.formula import FormulaProblem
from tests.methods import is_exact

HIMMELBLAU = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2"
# As Himmelblau's function is published, to six decimals.
ITS_MINIMA = [(-3.779310, -3.283186), (-2.805118, 3.131312), (3.0, 2.0), (3.584428, -1.848126)]
SQUARE = ((-5, 5), (-5, 5))
RATES = {"gd": 0.014, "momentum": 0.006, "nesterov": 0.004, "qhm": 0.02, "adadelta": 30, "adagrad": 1}


def assert_pixels_are_single_runs(formula, optimizer, grid=16, samples=20, window=SQUARE, **options):
    basins = gdviz.basins(formula, optimizer=optimizer, range=window, grid=grid, **options)
    outcomes = basins.outcomes.ravel()
    # Some of every outcome, however rare.
    picks = [*np.unique(outcomes, return_index=True)[1], *np.random.default_rng(0).choice(len(outcomes), samples)]
    for pixel in zip(*np.unravel_index(picks, basins.outcomes.shape), strict=True):
        try:
            run = gdviz.run(formula, optimizers=optimizer, start=basins.starts[pixel], range=window, **options).runs[0]
        except gdviz.InputError:
            assert (basins.outcomes[pixel], basins.steps[pixel]) == ("undefined", 0)
            continue
        assert (basins.outcomes[pixel], basins.steps[pixel]) == (run.outcome, run.trace.steps), basins.starts[pixel]
        np.testing.assert_array_equal(basins.ends[pixel], run.points[-1])
    return basins


@pytest.mark.parametrize("rule", built_in())
def test_a_pixel_is_the_single_run_for_every_rule(rule):
    is_direction = rule in ("newton", "cg", "bfgs") or is_exact(rule)
    spec = rule if is_direction else f"{rule}:lr={RATES.get(rule, 0.2)}"
    assert_pixels_are_single_runs(HIMMELBLAU, spec, 4 if is_direction else 24, 8 if is_direction else 20, steps=300)


CASES = {
    "library calls": ("sin(2x) cos(y) + exp(-x^2) + (x^2 + y^2)^0.6/9", "adam:lr=0.4", {"tol": 0}),
    "undefined ground": ("x^2 + y^2 - log(x + y)", "momentum:lr=0.1", {}),
    "ascent on sliders": ("-(x^2 - a)^2 - y^2", "gd:lr=0.03,schedule=cosine", {"maximize": True, "sliders": {"a": 2}}),
    "noise": ("x^2 - y^2 + y^4/9", "gd:lr=0.1,noise=0.01", {"seed": 3, "stop": "step", "tol": 1e-3}),
    "digits": (HIMMELBLAU, "rmsprop:lr=0.1,schedule=1/sqrt(t)", {"stop": "digits", "tol": 4}),
    "noise at another point": (HIMMELBLAU, "sam:lr=0.02,noise=2,clip=30,weight_decay=0.1", {"seed": 3}),
    "in turn": ("(x^2 - 4)^2/9 + y^2", "coordinate:lr=0.5", {"stop": "step", "tol": 1e-4}),
    "hypot": ("hypot(x - 1, 3y) + hypot(x, y - 1)/2", "adam:lr=0.4", {"tol": 0}),
    "ISTA": (f"({HIMMELBLAU})/9 + 3|x - 3| + |y|", "ista:lr=0.05,weight_decay=0.01", {}),
    "ISTA in a box, ascending": ("-(x - 2)^2 - x y/2 - 3|y| s.t. x <= 1", "ista:lr=0.1", {"maximize": True}),
    "FISTA": ("log(1 + (x - y)^2) + x^2/5 + |y - 1|/2", "fista:lr=0.2", {}),
    "FISTA on a disc, with noise": ("(x - 3)^2 + y^4 s.t. x^2 + y^2 <= 4", "fista:lr=0.02,noise=0.1", {"steps": 90}),
    "f overflows before its gradient": ("1e140*(x^4 + y^2)", "gd:lr=3e-142", {"tol": 0}),
    "a slider makes it overflow": ("a x^4 + y^2/4", "gd:lr=3e-142", {"sliders": {"a": 1e140}}),
    "f overflows far out": ("x^8/8 + y^2/2", "sign:lr=3e36", {"rules": {"sign": "x = x + lr*sign(g)"}}),
    "only f is undefined": ("log(x + 6)/9 + log1p(y + 5) + x y/9", "gd:lr=0.3", {"tol": 0}),
    "f is finite beyond its bound": ("(x^2 + y^2)^1.25 + sin(x)", "gd:lr=0.9", {}),
    "a call on a slider": ("exp(a) x^2/9 + cosh(a) x y/9 + y^4/50", "adam:lr=0.4", {"sliders": {"a": 0.37}, "tol": 0}),
    "an infinite slope in a set": ("sqrt(y + 5) + x^2 + y^2 s.t. x >= -1", "rmsprop:lr=0.1", {}),
    "a kink": ("|x| + max(y, -2y)", "gd:lr=0.1", {}),
    "flat minima": ("(x^2 - 4)^4/900 + y^2", "gd:lr=0.2", {"tol": 1e-3}),
    "one variable": ("x^4/4 - x^2 + x/4", "momentum:lr=0.1", {"window": ((-3, 3),), "grid": 300}),
    "three variables": ("(x^2 - 1)^2 + y^2 + (z - x)^2", "adam:lr=0.1", {}),
    "few steps": (HIMMELBLAU, "gd:lr=0.02", {"steps": 7}),
    "no steps": (HIMMELBLAU, "gd:lr=0.02", {"steps": 0}),
    "a line search": (HIMMELBLAU, "gd:search=armijo", {"grid": 4}),
    "an own rule": (
        HIMMELBLAU,
        "mine:lr=0.004",
        {"rules": {"mine": "init last = x\nk = 0.5\nd = x - last\nlast = x\nx = x - lr*g + if(t > 3, k, 0)*d"}},
    ),
    "a rule that ignores everything": ("x^2 + y^2", "mine", {"rules": {"mine": "x = 1/t"}}),
}


@pytest.mark.parametrize(("formula", "optimizer", "options"), CASES.values(), ids=CASES)
def test_a_pixel_is_the_single_run(formula, optimizer, options):
    assert_pixels_are_single_runs(formula, optimizer, samples=10, **options)


def test_threads_and_slabs_change_nothing_and_leave_nothing(monkeypatch):
    monkeypatch.setattr(ensemble, "_WORTH_THREADS", 0)
    before = threading.active_count()
    basins = assert_pixels_are_single_runs(HIMMELBLAU, "adam:lr=0.05", 150, tol=0)
    assert basins.starts.shape == basins.ends.shape == (150, 150, 2)
    assert basins.starts[0, -1].tolist() == [5, -5]
    assert threading.active_count() == before


def test_minima_and_shares():
    basins = gdviz.basins(HIMMELBLAU, "gd:lr=0.01", range=SQUARE, grid=40)
    np.testing.assert_allclose(sorted(tuple(each.point) for each in basins.minima), ITS_MINIMA, atol=1e-6)
    for index, minimum in enumerate(basins.minima):
        is_there = np.abs(basins.ends - minimum.point).max(axis=-1) < 1e-5
        assert minimum.share == pytest.approx(is_there.mean())
        assert ((basins.labels == index) == is_there).all()
        assert minimum.is_best


def test_the_lowest_comes_first_and_ascent_lists_maxima():
    for formula, maximize in (("x^4/4 - x^2 + x/4", False), ("-(x^4/4 - x^2 + x/4)", True)):
        minima = gdviz.basins(formula, "gd:lr=0.05", range=(-2, 2), grid=200, maximize=maximize).minima
        left, middle, right = np.sort(np.roots([1, 0, -2, 0.25]))
        assert [each.point[0] for each in minima] == pytest.approx([left, right])
        assert [each.is_best for each in minima] == [True, False]
        assert minima[0].share == pytest.approx((middle + 2) / 4, abs=0.006)


def test_colours_stay_put_as_the_method_and_the_range_change():
    def colours(optimizer, window, **options):
        minima = gdviz.basins(HIMMELBLAU, optimizer, range=window, grid=20, **options).minima
        return {tuple(each.point.round(3)): each.colour for each in minima}

    whole = colours("gd:lr=0.01", SQUARE)
    assert len(set(whole.values())) == 4
    assert colours("momentum:lr=0.003", SQUARE) == whole
    assert colours("gd:lr=0.01,noise=0.5", SQUARE) == whole
    assert colours("gd:lr=0.01", ((2, 4), (1.5, 3))) == {(3, 2): whole[3, 2]}


def test_flat_minima_are_told_apart_but_a_ring_is_not():
    flat = gdviz.basins("(x^2 - 1)^4", "adam:lr=0.05,beta2=0.9", range=(-2, 2), grid=50, steps=2000)
    assert sorted(each.point[0] for each in flat.minima) == pytest.approx([-1, 1], abs=0.02)
    ring = gdviz.basins("(x^2 + y^2 - 1)^2", "gd:lr=0.02", range=((-2, 2), (-2, 2)), grid=20)
    assert set(ring.outcomes.ravel()) == {"stationary"}
    assert ring.minima == []
    assert set(ring.labels.ravel()) == {-1}


def test_a_slider_never_recompiles():
    gdviz.basins("a x^2 + y^4", "adam:lr=0.1", grid=4, range=SQUARE)
    known = kernel.kernel_of.cache_info().misses
    gdviz.basins("a x^2 + y^4", "adam:lr=0.3,beta1=0.5", grid=9, range=SQUARE, sliders={"a": 7}, steps=9, tol=0)
    assert kernel.kernel_of.cache_info().misses == known


def test_memory_does_not_follow_the_steps():
    def peak(steps):
        tracemalloc.start()
        gdviz.basins("x^2 + y^2", "gd:lr=1e-5", range=SQUARE, grid=64, steps=steps, tol=0)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(50)
    assert peak(10_000) < 1.5 * peak(100)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"grid": 2049}, "limit of 2,048"),
        ({"grid": 1}, "at least 2"),
        ({"grid": 2.5}, "whole number"),
        ({"optimizer": "adamm"}, "Did you mean adam"),
        ({"optimizer": "gd", "optimizers": ["adam"]}, "not both"),
        ({"source": " + ".join(f"w{i}^2" for i in range(60)), "grid": 2048}, "limit of 2 GB"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.basins(**{"source": HIMMELBLAU} | options)


@pytest.mark.parametrize(
    ("formula", "centre"),
    [(HIMMELBLAU, (3, 2)), ("sin(3e4 x) + y^2", (0, 0)), ("x^4 + y^2", (0, 0)), ("x^2 + y^2 + |x|/1e4", (0, 0))],
)
def test_examining_a_crowd_is_examining_each(formula, centre):
    problem, random = FormulaProblem(formula), np.random.default_rng(0)
    points = centre + random.normal(size=(300, 2)) * 10 ** random.uniform(-9, -3.7, (300, 1))
    with np.errstate(all="ignore"):
        crowd, each = (
            examine(problem, points, np.ones(len(points))),
            [examine(problem, point[None], np.ones(len(point[None]))) for point in points],
        )
    assert kinds(crowd).tolist() == [kinds(one)[0] for one in each]
    assert crowd.found.tolist() == [one.found[0] for one in each]
    np.testing.assert_allclose(crowd.points, [one.points[0] for one in each], atol=1e-8)


@pytest.mark.parametrize(("formula", "minima"), [("x^3 + y^2", []), ("x^4 + y^2", [[0, 0]])])
def test_only_a_true_flat_minimum_is_listed(formula, minima):
    found = gdviz.basins(formula, optimizer="gd:lr=0.05", range=((-2, 2), (-2, 2)), grid=7).minima
    assert [each.point.round(2).tolist() for each in found] == minima
