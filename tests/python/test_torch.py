import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import gdviz

torch = pytest.importorskip("torch")


def rosenbrock(x):
    return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


def by_hand(factory, steps):
    x = torch.tensor([-1.2, 1.0], dtype=torch.float64, requires_grad=True)
    optimizer, points = factory([x]), [[-1.2, 1.0]]

    def closure():
        optimizer.zero_grad()
        (loss := rosenbrock(x)).backward()
        return loss

    for _ in range(steps):
        optimizer.step(closure)
        points.append(x.tolist())
    return np.array(points)


class Shaken(torch.optim.Optimizer):
    """Like many from other packages: random, with state outside `state`, and deaf to its closure."""

    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr})
        self.count = 0

    @torch.no_grad()
    def step(self, closure=None):
        self.count += 1
        for group in self.param_groups:
            for each in group["params"]:
                each -= group["lr"] * each.grad + torch.randn_like(each) / (10 * self.count)


@pytest.fixture
def table(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 3))
    np.savetxt(path := tmp_path / "rows.csv", rows, delimiter=",", header="a,b,y", comments="")
    return path


@pytest.mark.parametrize("options", [{}, {"maximize": True}])
@pytest.mark.parametrize("kind", ["formula", "table", "function", "network"])
def test_torchs_adam_gives_the_path_of_adam(kind, options, table):
    source = {"formula": "rosenbrock", "table": table, "function": rosenbrock, "network": "karate-club"}[kind]
    options = options | ({"start": (-1.2, 1)} if kind == "function" else {})
    optimizers = {"Mine": partial(torch.optim.Adam, lr=0.05), "Ours": "adam:lr=0.05"}
    mine, ours = gdviz.run(source, optimizers=optimizers, steps=40, **options).runs
    assert (mine.name, ours.name, mine.outcome) == ("Mine", "Ours", ours.outcome)
    assert mine.points == pytest.approx(ours.points, rel=1e-8)
    assert mine.values == pytest.approx(ours.values, rel=1e-8, nan_ok=True)


def test_a_closure_is_evaluated_where_the_optimizer_asks():
    factory = partial(torch.optim.LBFGS, max_iter=2, line_search_fn="strong_wolfe")
    run = gdviz.run("rosenbrock", start=(-1.2, 1), optimizers=factory).runs[0]
    assert (run.name, run.outcome) == ("LBFGS", "minimum")
    assert run.points[:9] == pytest.approx(by_hand(factory, 8), rel=1e-6)
    assert run.trace.oracle_calls[8] > 16


def test_any_step_is_replayed_even_after_it_has_left_the_tape(monkeypatch):
    monkeypatch.setattr("gdviz.optim.pytorch._TAPE_BYTES", 0)
    run = gdviz.run("bowl", optimizers={"Mine": partial(Shaken, lr=0.1)}, steps=30).runs[0]
    for step in (25, 3, 17):
        assert np.array_equal(run.replay.explain(step).move, run.points[step] - run.points[step - 1])


def test_a_step_shows_the_optimizers_state():
    run = gdviz.run("x^2 + y^2", start=(1, 2), optimizers=torch.optim.Adam, steps=2).runs[0]
    assert "exp_avg = (0.2, 0.4)" in gdviz.explain(run, 1)


def test_a_random_optimizer_follows_the_seed_and_leaves_the_users_generator_alone():
    before = torch.get_rng_state()
    first, again = (gdviz.run("bowl", optimizers=partial(Shaken, lr=0.1), steps=9, seeds=3).runs[0] for _ in range(2))
    assert np.array_equal(first.final_values, again.final_values) and len(set(first.final_values)) == 3
    assert torch.equal(before, torch.get_rng_state())


def test_constraints_become_a_penalty():
    optimizers = [partial(torch.optim.Adam, lr=0.05), "adam:lr=0.05,constraint=penalty"]
    mine, ours = gdviz.run("x^2 + y^2 subject to x >= 1", start=(2, 1), optimizers=optimizers, steps=60).runs
    assert mine.points == pytest.approx(ours.points, rel=1e-8)
    assert "penalty" in mine.label


def test_tuning_sets_its_rate():
    tuned = gdviz.tune("x^2 + y^2", start=(1, 2), optimizers=partial(torch.optim.SGD, lr=1e-4), steps=5)
    run = gdviz.run(tuned.scene).runs[0]
    assert run.points[1] == pytest.approx((1 - 2 * tuned.runs[0].rate) * np.array([1, 2]), abs=1e-12)
    assert run.values[-1] < 1e-4


@pytest.mark.parametrize(
    ("factory", "words"),
    [
        (lambda params: 3, "must return a torch optimizer"),
        (lambda params: torch.optim.SGD([torch.zeros(2, requires_grad=True)]), "hand its argument"),
        (lambda params: torch.optim.SGD(params, lr=-1), r"(?s)Invalid learning rate.*Traceback"),
    ],
)
def test_a_bad_factory_is_named(factory, words):
    with pytest.raises(gdviz.InputError, match=words):
        gdviz.run("bowl", optimizers={"Mine": factory})


def test_a_tensor_as_start_means_autograd():
    weight = torch.ones((), requires_grad=True)
    with torch.no_grad():
        result = gdviz.run(
            lambda x: weight * rosenbrock(x), start=torch.tensor([-1.2, 1]), optimizers="gd:lr=0.001", steps=50
        )
    assert result.problem.facts()["gradient"] == "by autograd"
    assert result.runs[0].points == pytest.approx(by_hand(partial(torch.optim.SGD, lr=0.001), 50), rel=1e-12)
    assert weight.grad is None


def test_single_precision_and_branches_work():
    matrix = torch.tensor([[2.0, 0.5], [0.5, 1.0]])
    for function in (lambda x: (x - 1) @ matrix @ (x - 1), lambda x: ((x - 1) ** 2).sum() if x[0] > -50 else x.sum()):
        result = gdviz.run(function, start=torch.tensor([3.0, -2.0]))
        assert result.problem.facts()["gradient"] == "by autograd"
        assert result.runs[0].points[-1] == pytest.approx([1, 1], abs=1e-4)
        assert result.runs[0].outcome == "minimum"


def test_tensors_are_paths_and_can_be_checked():
    x = torch.tensor([-1.2, 1.0], requires_grad=True)
    optimizer, points = torch.optim.Adam([x], lr=0.05), [x.clone()]
    for _ in range(50):
        optimizer.zero_grad()
        rosenbrock(x).backward()
        optimizer.step()
        points.append(x.clone())
    ours, theirs = gdviz.run("rosenbrock", start=(-1.2, 1), optimizers="adam:lr=0.05", paths={"Mine": points}).runs
    assert theirs.points == pytest.approx(ours.points[:51], abs=1e-4)
    assert gdviz.check(ours, points).first_wrong is None


@pytest.mark.parametrize("source", ["rosenbrock", rosenbrock, "karate-club"])
def test_the_file_opens_where_there_is_no_torch(source, tmp_path):
    start = {"start": torch.tensor([-1.2, 1])} if callable(source) else {}
    result = gdviz.run(source, optimizers={"Mine": partial(torch.optim.Adam, lr=0.05)}, steps=12, **start)
    gdviz.save(result, tmp_path / "a.gdviz")
    code = """
import sys; sys.modules["torch"] = None
import gdviz
gdviz.export(result := gdviz.run("a.gdviz"), "a.png", size="400x300")
print(result.runs[0].name, result.runs[0].values[-1])"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["Mine", str(result.runs[0].values[-1])], done.stderr


@pytest.mark.parametrize("source", ["rosenbrock", "xor"])
def test_its_state_has_torchs_names(source):
    theirs, ours = gdviz.run(source, optimizers=[partial(torch.optim.Adam, lr=0.1), "adam:lr=0.1"], steps=9).runs
    found, expected = theirs.state(5)["exp_avg_sq"], ours.state(5)["v"]
    found, expected = (found["W2"], expected["W2"]) if source == "xor" else (found, expected)
    assert found == pytest.approx(expected, rel=1e-9)


def test_least_squares_in_single_precision_ends_on_its_minimum():
    matrix, target = torch.randn(6, 4, generator=torch.Generator().manual_seed(1)).split([3, 1], dim=1)
    result = gdviz.run(lambda x: ((matrix @ x - target[:, 0]) ** 2).sum(), ["bfgs", "newton"], start=torch.zeros(3))
    for run in result.runs:
        assert run.outcome == "minimum"
        assert run.points[-1] == pytest.approx(torch.linalg.lstsq(matrix, target).solution[:, 0].numpy(), abs=1e-4)


def test_a_torch_function_asks_for_a_tensor():
    with pytest.raises(gdviz.InputError, match="give a tensor as the start"):
        gdviz.run(lambda x: torch.cosh(x).sum(), start=(1, 2))
