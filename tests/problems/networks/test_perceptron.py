import json
import re
from pathlib import Path

import numpy as np
import pytest

import gdviz
from gdviz.analysis.networks.units import dead_units
from gdviz.analysis.planes import random_plane
from gdviz.analysis.sharpness import largest_by_products
from gdviz.optim.catalogue import RULES

TORCH = json.loads((Path(__file__).parents[2] / "data" / "mlp-torch.json").read_text())


def table(folder, features, target):
    header = ",".join([*(f"x{each + 1}" for each in range(len(features[0]))), "y"])
    np.savetxt(
        path := folder / "rows.csv", np.column_stack([features, target]), "%.17g", ",", header=header, comments=""
    )
    return path


def flat(named):
    return np.concatenate([each.ravel() for each in named.values()])


@pytest.mark.parametrize("case", TORCH["cases"], ids=lambda case: f"{case['activation']}-{case['output']}")
def test_thirty_steps_equal_torch(case, tmp_path):
    model = f"mlp:hidden=4x3,activation={case['activation']},output={case['output']},weights={case['start']}"
    source = table(tmp_path, TORCH["features"], case["target"])
    result = gdviz.run(source, model=model, standardize=False, optimizers=case["optimizer"], steps=30, tol=0)
    run = result.runs[0]
    assert [run.parameters(30)[name].shape for name in ("W1", "b1", "W2")] == [(4, 3), (4,), (3, 4)]
    np.testing.assert_allclose(flat(run.parameters(30)), case["end"], rtol=1e-9, atol=1e-12)
    assert run.values[30] == pytest.approx(case["loss"], rel=1e-9)
    if case["optimizer"].startswith("adam"):
        np.testing.assert_allclose(flat(run.state(30)["v"]), case["v"], rtol=1e-8, atol=1e-18)
    point = run.trace.state_at(30).x[0]
    product = result.problem.hessian_products(point)
    assert np.linalg.eigvalsh([product(each) for each in np.eye(len(point))])[-1] == pytest.approx(
        case["sharpness"], 1e-7
    )
    assert largest_by_products(result.problem, point) == pytest.approx(case["sharpness"], rel=1e-3)


@pytest.mark.parametrize("name", ["xor", "moons", "circles", "spirals", "wave"])
def test_built_in_data_is_learnt_from_scratch(name):
    run = gdviz.run(name).runs[0]
    assert run.values[0] > 0.3 and next(iter(run.findings["metrics"]["train"].values())) > 0.97


@pytest.mark.parametrize("scale", [1e-6, 1e7])
def test_regression_at_any_scale(scale, tmp_path):
    x = np.random.default_rng(0).uniform(-1, 1, (700, 2))
    source = table(tmp_path, scale * (x + 50), (x[:, 0] * x[:, 1] + 9) / scale)
    assert gdviz.run(source, model="mlp", validation=0.2).runs[0].findings["metrics"]["val"]["r2"] > 0.97


@pytest.mark.parametrize("spec", [*(f"{name}:batch=32" for name in RULES), "gd:batch=8,estimator=sarah", "gd:batch=1"])
def test_every_rule_descends_and_explains(spec):
    run = gdviz.run("moons", optimizers=spec, steps=150).runs[0]
    assert np.nanmin(run.values) < run.values[0]
    assert "W₂[3,1] ←" in gdviz.explain(run, 7, row=5, weight="W2[3,1]")


@pytest.mark.parametrize("model", ["activation=gelu,l2=0.1", "activation=sigmoid,output=softmax", "output=linear"])
@pytest.mark.parametrize("spec", ["gd", "gd:batch=4", "gd:batch=20,estimator=svrg"])
def test_each_line_of_backpropagation_follows_from_its_numbers(model, spec):
    from gdviz.analysis.arithmetic import is_true
    from gdviz.analysis.networks.backprop import Backpropagation, Pick

    run = gdviz.run("moons", model=f"mlp:hidden=5x3,{model}", optimizers=spec, steps=4).runs[0]
    for weight in ("W1[2,1]", "b2[3]", "W3[1,2]"):
        sections = Backpropagation(run.trace.problem, run.trace.state_at(3), Pick(2, weight), "text").sections()
        worked = [line for lines in sections.values() for line in lines if line.tree]
        assert len(worked) > 5
        assert [each.equation for each in worked if not is_true(each.tree, each.values, each.result, 8, 17)] == []
    assert r"\partial \ell/\partial W_{1}[1,1]" in gdviz.explain(run, 4, latex=True)


def test_dead_units():
    model = "mlp:hidden=2,activation=relu,weights=1 1 1 1 -100 0 1 1 0"
    run = gdviz.run("moons", model=model, steps=0).runs[0]
    assert dead_units(run.trace.problem, run.trace.state_at(0).x[0])[0].tolist() == [True, False]


def test_random_directions_are_as_long_as_each_unit():
    problem = gdviz.run("moons", steps=0).problem
    point = problem.start((), 0)[0]
    plane, layers = random_plane(point, problem.filters, 0), problem.architecture.layers
    for own, directions in zip(layers(point), layers(plane.basis), strict=True):
        np.testing.assert_allclose(np.linalg.norm(directions, axis=2), [np.linalg.norm(own, axis=1)] * 2)
    places = np.random.default_rng(0).uniform(-1, 1, (30, 2))
    np.testing.assert_allclose(problem.on_plane(plane).values(places), problem.values(plane.lift(places)), rtol=1e-5)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("mlp:hidden=8xx", "such as 8 or 8x4"),
        ("mlp:hidden=513", "limit of 512"),
        ("mlp:hidden=512x512", "limit of 250,000"),
        ("mlp:hidden=2,weights=1 2", "needs 9 typed weights"),
        ("mlp:activation=tahn", "tanh"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(gdviz.InputError, match=re.escape(message)):
        gdviz.run("moons", model=model)


def test_a_formula_has_parameters_and_state_too():
    run = gdviz.run("x^2 + y^2", start=(1, 2), optimizers="adam:lr=0.1", steps=3).runs[0]
    assert run.parameters(0) == {"x": 1, "y": 2}
    np.testing.assert_allclose(run.state(1)["v"], [0.004, 0.016])
    with pytest.raises(gdviz.InputError, match="no step 4"):
        run.state(4)


def test_a_torch_optimizer_sees_the_layers_as_torch_has_them():
    torch = pytest.importorskip("torch")

    def by_layer(parameters):
        return torch.optim.Adafactor([{"params": parameters[:2], "lr": 0.03}, {"params": parameters[2:]}], lr=0.01)

    result = gdviz.run("wave", model="mlp:hidden=5", standardize=False, optimizers={"Mine": by_layer}, steps=30, tol=0)
    run, data = result.runs[0], result.problem.data
    w1, b1, w2, b2 = weights = [torch.tensor(each.copy(), requires_grad=True) for each in run.parameters(0).values()]
    optimizer, x, y = by_layer(weights), torch.tensor(data.features), torch.tensor(data.target)
    for _ in range(30):
        optimizer.zero_grad()
        (((torch.tanh(x @ w1.T + b1) @ w2.T + b2)[:, 0] - y).square().mean() / 2).backward()
        optimizer.step()
    for ours, theirs in zip(run.parameters(30).values(), weights, strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), rtol=1e-9)


def test_a_figure_follows_a_row_and_a_weight(tmp_path):
    result = gdviz.run("xor", model="mlp:hidden=2", steps=5)
    gdviz.export(result, path := tmp_path / "step.svg", view="network", choices={"weight": "w2[1, 2]", "row": "3"})
    before, after = (result.runs[0].parameters(step)["W2"][0, 1] for step in (4, 5))
    wanted = f"row 3, before step 5; W₂[1,2] = {before:.4g} → {after:.4g}"
    assert wanted.replace("-", "−") in path.read_text(encoding="utf-8")
    with pytest.raises(gdviz.InputError, match="no row 999"):
        gdviz.export(result, path, view="network", choices={"row": "999"})
