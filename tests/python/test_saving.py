import json

import numpy as np
import pytest

import gdviz
from gdviz.figures.views import views_for
from gdviz.scene import storage


def secret_valley(x):
    return 1e9 + (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


def bowl(x):
    return np.sum(np.arange(1, len(x) + 1) * (x - 1) ** 2)


def reopened(result, folder):
    gdviz.save(result, folder / "a.gdviz")
    return gdviz.run(folder / "a.gdviz")


@pytest.mark.parametrize("size", [1, 2, 5])
def test_paths_verdicts_and_pictures_come_back(size, qapp, tmp_path):
    result = gdviz.run(bowl, start=[3.0] * size, optimizers=["gd:lr=0.05", "adam:lr=0.1", "gd:lr=5"], steps=150)
    again = reopened(result, tmp_path)
    for before, after in zip(result.runs, again.runs, strict=True):
        assert (after.name, after.verdict, after.advice) == (before.name, before.verdict, before.advice)
        for column in ("points", "values", "gradients"):
            assert np.array_equal(getattr(before, column), getattr(after, column), equal_nan=True)
    assert (tmp_path / "a.gdviz").stat().st_size < 600_000
    for view in views_for(again.problem):
        gdviz.export(again, tmp_path / "a.png", view.name, size="400x300")
    gdviz.export(again, tmp_path / "a.gif", size="200x150", duration=0.2)
    assert reopened(again, tmp_path).scene.source == again.scene.source


def test_the_landscape_is_true_at_any_level(tmp_path):
    problem = reopened(gdviz.run(secret_valley, start=(-1.2, 1), range="-2:2,-1:3", steps=3), tmp_path).problem
    places = np.random.default_rng(0).uniform((-1.9, -0.9), (1.9, 2.9), (500, 2))
    assert problem.on_plane(problem.plane).values(places) - 1e9 == pytest.approx(
        secret_valley(places.T) - 1e9, abs=0.01
    )
    assert np.isnan(problem.values(np.array([100.0, 0])))


def test_it_says_what_needs_the_original(qapp, tmp_path):
    again = reopened(gdviz.run(bowl, start=(3, 3), steps=5), tmp_path)
    for action in (
        lambda: gdviz.run(again.scene, optimizers="adam"),
        lambda: gdviz.run(again.scene, start=(0, 0)),
        lambda: gdviz.export(again, tmp_path / "a.png", "basins"),
        lambda: gdviz.export(again, tmp_path / "a.png", "loss", choices={"quantity": "sharpness"}),
        lambda: gdviz.export(again, tmp_path / "a.png", "loss", choices={"quantity": "distance"}),
        lambda: gdviz.tune(again),
        lambda: gdviz.explain(again.runs[0], 1),
    ):
        with pytest.raises(gdviz.InputError, match="needs the original"):
            action()


def test_paths_too_long_for_the_file_are_kept_on_the_plane(qapp, tmp_path):
    points = np.random.default_rng(0).normal(size=(60_000, 20)) / np.arange(1, 60_001)[:, None] ** 0.5 + 1
    result = gdviz.run(bowl, gradient=lambda x: 2 * np.arange(1, 21) * (x - 1), paths={"Long": points})
    again = reopened(result, tmp_path)
    assert (tmp_path / "a.gdviz").stat().st_size < storage.MAX_BYTES
    assert np.array_equal(again.runs[0].values, result.runs[0].values)
    gdviz.export(again, tmp_path / "a.png", size="400x300")


def test_a_path_on_a_formula_keeps_the_formula(tmp_path):
    again = reopened(gdviz.run("x^2 + y^2", optimizers="gd", paths={"Mine": [[1, 2], [0, 0]]}), tmp_path)
    assert again.runs[1].points.tolist() == [[1, 2], [0, 0]]
    assert "step 1" in gdviz.explain(again.runs[0], 1)


@pytest.mark.parametrize(
    "damage",
    [
        lambda scene: scene["source"]["grids"][0]["heights"].update(data="AAAA"),
        lambda scene: scene["source"]["grids"][0]["heights"].update(shape=[10**9, 10**9]),
        lambda scene: scene["source"]["plane"].update(axes=[0, 7]),
        lambda scene: scene["source"].update(variables=["x"]),
        lambda scene: scene["runs"][0]["path"]["columns"].pop("values"),
        lambda scene: scene["runs"][0].update(factory="os.system"),
        lambda scene: scene.update(source={"kind": "python", "live": "os.system"}),
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    gdviz.save(gdviz.run(bowl, start=(3, 3), steps=5), path := tmp_path / "a.gdviz")
    damage((file := json.loads(path.read_text("utf-8")))["scene"])
    path.write_text(json.dumps(file))
    with pytest.raises(gdviz.InputError, match="damaged"):
        gdviz.run(path)


def test_stored_numbers_beyond_any_range(tmp_path):
    reopened(gdviz.run(bowl, start=(3, 3), steps=2), tmp_path)
    document = json.loads((path := tmp_path / "a.gdviz").read_text(encoding="utf-8"))
    source = document["scene"]["source"]
    for grid in source["grids"]:
        grid["low"] = grid["unit"] = 1.797e308
    path.write_text(json.dumps(document), encoding="utf-8")
    assert np.isnan(gdviz.run(path).problem.values(np.array([3.0, 3.0])))
    source["facts"] = {"count": 2**70}
    path.write_text(json.dumps(document), encoding="utf-8")
    with pytest.raises(gdviz.InputError, match="too many digits"):
        gdviz.run(path)
