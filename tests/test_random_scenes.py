"""Whatever is typed or opened either works all the way or is refused. GDVIZ_FUZZ_CASES=1000 gives the long form."""

import os
from contextlib import suppress
from random import Random

import numpy as np
import pytest

import gdviz
from gdviz.figures.storable import storable
from gdviz.figures.view import Choice, Toggle
from gdviz.figures.views import views_for
from gdviz.formula.typesetting import function_latex
from gdviz.optim import compiled_run
from gdviz.optim.catalogue import RULES
from gdviz.scene import storage
from gdviz.scene.reports import REPORTS
from gdviz.scene.source import FormulaSource, unwatched
from tests import random_scenes

pytestmark = pytest.mark.usefixtures("qapp")

CASES = range(int(os.environ.get("GDVIZ_FUZZ_CASES", "6")))
# Each at its full size would take seconds.
MAPS = {"basins": gdviz.basins, "sweep": gdviz.sweep}
OTHER_FILES = [
    ("a.html", {"vary": "none"}),
    ("a.pdf", {"worksheet": 2}),
    ("a.tex", {"worksheet": 1}),
    ("a.gif", {"duration": 0.15, "size": "200x150"}),
    ("a.pdf", {"size": "column", "theme": "print"}),
    ("a.svg", {"view": "loss,overview", "size": "page"}),
]


def use(result, random, folder):
    """Reports, explains, draws, saves and opens again."""
    for report in REPORTS.values():
        assert "".join(report(result, None)) or not result.runs
    for run in result.runs:
        with suppress(gdviz.InputError):
            assert gdviz.explain(run, random.choice([1, run.trace.steps]), latex=random.random() < 0.5)
    views = [view for view in views_for(result.problem) if view.name not in MAPS]
    for view in random.sample(views, min(3, len(views))):
        controls = [each for each in view.controls(result) if random.random() < 0.4]
        choices = {each.name: random.choice(list(each.options)) for each in controls if isinstance(each, Choice)}
        overlays = [each.name for each in controls if isinstance(each, Toggle) and each.name != "swarm"]
        step = random.choice([None, 0, 1])
        with suppress(gdviz.InputError):
            gdviz.export(
                result, folder / "a.png", view.name, size="400x300", choices=choices, overlays=overlays, step=step
            )
    if random.random() < 0.3:
        with suppress(gdviz.InputError):
            gdviz.export(random.choice(list(MAPS.values()))(result, grid=3), folder / "a.png", size="400x300")
    if random.random() < 0.3:
        name, options = random.choice(OTHER_FILES)
        with suppress(gdviz.InputError):
            gdviz.export(result, folder / name, **options)


def assert_reopens(result, folder):
    storage.save(storable(result.scene, result), folder / "saved.gdviz")
    again = gdviz.run(folder / "saved.gdviz")
    for before, after in zip(result.runs, again.runs, strict=True):
        assert (after.name, after.verdict) == (before.name, before.verdict)
        np.testing.assert_array_equal(after.values, before.values)


def tried(source, options, random, folder):
    print(repr(source), options)
    try:
        result = gdviz.run(source, **options)
    except gdviz.InputError as refusal:
        print("Refused:", refusal)
        return None
    use(result, random, folder)
    assert_reopens(result, folder)
    return result


@pytest.mark.parametrize("seed", CASES)
def test_formulas(seed, tmp_path):
    text, value, breaches = random_scenes.formula(random := Random(seed))
    result = tried(text, random_scenes.on_formula(random, text), random, tmp_path)
    for run in result.runs if result else ():
        is_tame = np.isfinite(run.values) & (np.abs(run.points) < 1e3).all(axis=1)
        if "constraint" not in run.run.settings:
            with np.errstate(all="ignore"):
                expected = np.array([value(point) for point in run.points[is_tame]])
                assert not any(each > 1e-5 for point in run.points[is_tame] for each in breaches(point))
            scale = abs(float(text.partition("*")[0]))
            np.testing.assert_allclose(run.values[is_tame], expected, rtol=1e-7, atol=1e-7 * scale)


@pytest.mark.parametrize("seed", CASES)
def test_the_kernel_gives_the_python_loops_run(seed, monkeypatch):
    text, *_ = random_scenes.formula(random := Random(seed))
    extra = random.choice(["", "", ",noise=0.1", ",clip=0.5", ",weight_decay=0.1", ",schedule=cosine"])
    name = random.choice(["own", random.choice([*RULES, "ista", "fista"])])
    spec, rules = f"{name}:lr=0.01{extra}", {"own": random_scenes.rule(random)} if name == "own" else None
    print(repr(text), spec, rules)
    runs = []
    monkeypatch.setattr(compiled_run, "BRIEF_RUN", 0)
    for short in (np.inf, 0):
        monkeypatch.setattr(compiled_run, "SHORT_RUN", short)
        with suppress(gdviz.InputError):
            runs += gdviz.run(text, spec, rules=rules, start="random", steps=60, tol=0).runs
    if runs:
        slow, fast = runs
        assert slow.outcome == fast.outcome
        np.testing.assert_array_equal(slow.points, fast.points)
        np.testing.assert_array_equal(slow.values, fast.values)


@pytest.mark.parametrize("seed", CASES)
def test_tables(seed, tmp_path):
    tried(*random_scenes.on_table(random := Random(seed), tmp_path), random, tmp_path)


@pytest.mark.parametrize("seed", CASES[::2])
def test_graphs(seed, tmp_path):
    tried(*random_scenes.on_graph(random := Random(seed), tmp_path), random, tmp_path)


@pytest.mark.parametrize("seed", CASES[::2])
def test_functions_and_what_is_stored_of_them(seed, tmp_path):
    if tried(*random_scenes.on_function(random := Random(seed)), random, tmp_path):
        use(gdviz.run(tmp_path / "saved.gdviz"), random, tmp_path)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    return random_scenes.example_files(tmp_path_factory.mktemp("examples"))


@pytest.mark.parametrize("seed", range(2 * len(CASES)))
def test_damaged_files(seed, example_files, tmp_path):
    random = Random(seed)
    text = random_scenes.damaged(random, example_files[seed % len(example_files)])
    (path := tmp_path / "damaged.gdviz").write_text(text, encoding="utf-8")
    tried(path, {"slide": random.randint(1, 2)}, random, tmp_path)


@pytest.mark.parametrize("seed", CASES)
def test_slips_of_the_keyboard(seed):
    random = Random(seed)
    one_step = {"steps": 1, "tol": 0}
    bowl = gdviz.run("x^2 + y^2", "gd:lr=0.1", start=(1, 2), steps=2).runs[0]
    uses = {
        random_scenes.formula(random)[0]: lambda text: function_latex(FormulaSource(text).problem(unwatched).formula),
        random_scenes.rule(random): lambda text: gdviz.explain(
            gdviz.run("bowl", "own:lr=0.1", rules={"own": text}, **one_step).runs[0], 1
        ),
        f"adam:lr=0.1,{random.choice(random_scenes.SETTINGS)}": lambda text: gdviz.run("bowl", text, **one_step),
        random.choice(random_scenes.MODELS): lambda text: gdviz.run("xor", "gd:lr=0.1", model=text, **one_step),
        "x0 = (1, 2), f = 5\ng = [2; 4]\nx1 = (0.8, 1.6)\n2 | 0.64 | 32/25": lambda text: str(gdviz.check(bowl, text)),
    }
    for right, action in uses.items():
        for _ in range(4):
            print(repr(text := random_scenes.mistyped(random, right)))
            with suppress(gdviz.InputError):
                action(text)
