"""Expected values come from the user's own model, measured by hand inside the loop."""

import copy
import itertools
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.decomposition import PCA

import gdviz
from gdviz.analysis.grids import grid_over, refine_grid
from tests.recording.networks import F, X, Y, convnet, evaluated, flat, loss, nn, projection_of, seed, torch, train


def record(model, *optimizers, measure=loss, steps=12, recorder=None, name="Run", **options):
    """Gives the recorder, and by hand the loss and the weights at every step."""
    recorder, losses, points = recorder or gdviz.Recorder(model, measure, **options), [], []

    def note():
        losses.append(evaluated(model, measure))
        points.append(flat(each for each in model.parameters() if each.requires_grad))

    note()
    with recorder.run(name, *optimizers, model=model):
        train(model, *optimizers, steps=steps, after=note)
    return recorder, np.array(losses), np.array(points)


def sgd(model, rate=0.1):
    return torch.optim.SGD(model.parameters(), rate)


def by_hand(model, point, prepare=lambda model: None):
    model = copy.deepcopy(model).eval()
    prepare(model)
    nn.utils.vector_to_parameters(torch.tensor(point).float(), [p for p in model.parameters() if p.requires_grad])
    return loss(model).item()


def test_two_runs_have_their_true_losses_and_the_plane_of_scikit_learn(monkeypatch):
    monkeypatch.setattr("gdviz.analysis.principal._BLOCK", 200)
    first, second = convnet(), convnet()
    recorder, losses, points = record(first, sgd(first), name="SGD")
    _, more_losses, more_points = record(second, torch.optim.Adam(second.parameters(), 0.02), recorder=recorder)
    result = recorder.result()
    assert [run.name for run in result.runs] == ["SGD", "Run"]
    assert [run.values.tolist() for run in result.runs] == [losses.tolist(), more_losses.tolist()]
    assert result.runs[1].rates[1:].tolist() == [0.02] * 12
    reference, projection = (
        PCA(2, svd_solver="full").fit(both := np.vstack([points, more_points])),
        projection_of(result),
    )
    assert result.explained_variance == pytest.approx(reference.explained_variance_ratio_.sum(), rel=1e-9)
    places = np.vstack([path.places for path in projection.paths])
    assert np.abs(places) == pytest.approx(np.abs(reference.transform(both)), abs=1e-9)
    assert projection.plane.project(both) == pytest.approx(places, abs=1e-9)


@pytest.mark.parametrize("is_frozen", [False, True])
def test_the_landscape_renews_batch_statistics_unless_training_left_them(is_frozen):
    model = convnet()
    model[1].running_mean += 0.3
    model[1].momentum = 0.0 if is_frozen else 0.1
    result = record(model, sgd(model), measure=lambda m: loss(m.eval()))[0].result()
    plane, places = projection_of(result).plane, np.array([[0.0, 0.0], [0.4, -0.3]])
    expected = [by_hand(model, point, lambda m: m[1].train(not is_frozen)) for point in plane.lift(places)]
    assert result.problem.on_plane(plane).values(places) == pytest.approx(expected, rel=1e-5)
    assert ("landscape" in result.problem.facts()) != is_frozen


def test_a_grid_is_right_though_most_of_it_is_interpolated():
    model, calls = convnet(norm=False), []
    optimizer = torch.optim.Adam(model.parameters(), 0.05)
    result = record(model, optimizer, steps=60, measure=lambda m: calls.append(0) or loss(m))[0].result()
    plane, window, before = projection_of(result).plane, ((-4, 4), (-3, 3)), len(calls)
    grid = list(refine_grid(result.problem, plane, window, 65, False))[-1]
    expected = np.array(
        [by_hand(model, point) for point in plane.lift(grid_over(window, 65)[1::6, 1::4].reshape(-1, 2))]
    )
    assert np.abs(np.log(grid.values[1::6, 1::4].ravel() / expected)).max() < 0.005 * np.ptp(np.log(expected))
    assert len(calls) - before < 65**2 / 3


def test_random_directions_pass_through_the_end():
    model = convnet(norm=False)
    recorder, losses, _ = record(model, sgd(model))
    plane = projection_of(result := recorder.result(), around=0).plane
    assert result.problem.on_plane(plane).values(np.zeros((1, 2))) == pytest.approx(losses[-1], rel=1e-5)


class Awkward(nn.Module):
    """Tied, frozen, integer and single weights, a buffer that grows, a kept activation, and a call of `view`."""

    def __init__(self):
        super().__init__()
        seed()
        self.filters, self.frozen = nn.Conv2d(1, 4, 3), nn.Linear(16, 16).requires_grad_(False)
        self.first, self.second = nn.Linear(16, 16, bias=False), nn.Linear(16, 16, bias=False)
        self.second.weight = self.first.weight
        self.scale = nn.Parameter(torch.tensor(1.0))
        self.register_buffer("seen", torch.zeros(0))
        self.register_buffer("edges", torch.eye(3).to_sparse())

    def forward(self, x):
        if self.training:
            self.seen = torch.cat([self.seen, torch.ones(1)])
        self.kept = [hidden := self.frozen(self.filters(x).view(-1, 16))]
        return self.second(self.first(hidden).tanh())[:, :3] * self.scale * (1 + self.seen.sum() / 50)


def test_an_awkward_model():
    loss(model := Awkward())
    recorder, losses, points = record(model, sgd(model))
    result = recorder.result()
    assert result.runs[0].values.tolist() == losses.tolist()
    assert result.problem.layout.size == 1 + 40 + 256
    assert result.problem.values(points[-1:]) == pytest.approx(losses[-1], rel=1e-5)


@pytest.mark.parametrize("kind", ["float64", "bfloat16", "complex64"])
def test_other_kinds_of_number(kind):
    seed()
    model, inputs = nn.Linear(16, 2, dtype=getattr(torch, kind)), X.flatten(1).to(getattr(torch, kind))
    optimizer, recorder = sgd(model), gdviz.Recorder(model, measure := lambda m: m(inputs).abs().square().mean())
    with recorder.run("SGD", optimizer):
        for _ in range(5):
            optimizer.zero_grad()
            measure(model).backward()
            optimizer.step()
    result = recorder.result()
    end = result.traces[0].samples.block(slice(-1, None), slice(None))
    assert result.runs[0].values[-1] == result.problem.values(end)[0] == measure(model).item()


def test_a_closure_and_a_loss_that_needs_autograd():
    def residual(model):
        x = torch.linspace(0, 1, 9)[:, None].requires_grad_()
        return (torch.autograd.grad(model(x).sum(), x, create_graph=True)[0] - x).square().mean()

    def closure():
        optimizer.zero_grad()
        (value := residual(model)).backward()
        return value

    seed()
    model = nn.Sequential(nn.Linear(1, 4), nn.Tanh(), nn.Linear(4, 1))
    optimizer, recorder = torch.optim.LBFGS(model.parameters(), 0.5, 3), gdviz.Recorder(model, residual)
    with recorder.run("L-BFGS", optimizer):
        before = [optimizer.step(closure).item() for _ in range(4)]
    assert recorder.result().runs[0].values.tolist() == [*before, residual(model).item()]


def test_several_optimizers_take_one_step_together():
    model = convnet()
    groups = [{"params": model[0].parameters(), "lr": 0.3}, {"params": model[1].parameters()}]
    recorder, losses, _ = record(model, torch.optim.SGD(groups, 0.1), torch.optim.Adam(model[5].parameters()))
    run = recorder.result().runs[0]
    assert (run.values.tolist(), run.rates[-1]) == (losses.tolist(), 0.3)


def test_optimizers_that_follow_one_another():
    model = convnet(norm=False)
    first, second, recorder, losses = sgd(model), sgd(model, 0.01), gdviz.Recorder(model, loss), [evaluated(model)]
    with recorder.run("Both", first, second):
        train(model, first, steps=4, after=lambda: losses.append(evaluated(model)))
        train(model, second, steps=4, after=lambda: losses.append(evaluated(model)))
    # The last turn of one and the first of the other make one step.
    assert recorder.result().runs[0].values.tolist() == losses[:4] + losses[5:]


def test_a_subclass_that_calls_its_parents_step_counts_once():
    class Shrinking(torch.optim.SGD):
        @torch.no_grad()
        def step(self):
            super().step()
            self.param_groups[0]["params"][0].mul_(0.9)

    sgd(model := convnet())
    recorder, losses, _ = record(model, Shrinking(model.parameters(), 0.1))
    assert recorder.result().runs[0].values.tolist() == losses.tolist()


def test_a_name_continues_its_run_only_from_where_that_ended():
    start = copy.deepcopy((model := convnet()).state_dict())
    recorder, *_ = record(model, sgd(model))
    record(model, sgd(model), recorder=recorder)
    model.load_state_dict(start)
    record(model, sgd(model), recorder=recorder)
    assert [(run.name, run.trace.steps) for run in recorder.result().runs] == [("Run", 24), ("Run #2", 12)]


def test_thinning_keeps_to_the_cap_and_keeps_both_ends():
    first, second = convnet(), convnet()
    recorder, losses, _ = record(first, sgd(first), steps=301, memory=0.012)
    _, more, _ = record(second, sgd(second, 0.01), steps=77, recorder=recorder, name="Slow")
    traces = recorder.result().traces
    size = sum(each.nbytes for each in first.state_dict().values())
    assert 0.6 * 12_000 < (sum(len(trace.samples.steps) for trace in traces) - 1) * size <= 12_000 + size
    for trace, expected in zip(traces, (losses, more), strict=True):
        steps = trace.samples.steps
        assert (steps[0], steps[-1]) == (0, len(expected) - 1)
        assert np.diff(steps)[0] < np.diff(steps).max() < len(expected) / 5
        assert trace.values[steps].tolist() == expected[steps].tolist()
        assert np.isnan(np.delete(trace.values, steps)).all()


def test_frozen_weights_are_kept_once():
    seed()
    model = nn.Sequential(
        nn.Flatten(), nn.Linear(16, 2000).requires_grad_(False), nn.AdaptiveAvgPool1d(4), nn.Linear(4, 3)
    )
    assert not np.isnan(record(model, sgd(model), memory=0.01)[0].result().runs[0].values).any()


def test_weights_loaded_after_the_last_step_are_not_taken_for_it():
    start = copy.deepcopy((model := convnet()).state_dict())
    optimizer, recorder, losses = sgd(model), gdviz.Recorder(model, loss, memory=0.004), [evaluated(model)]
    with recorder.run("SGD", optimizer):
        train(model, optimizer, steps=101, after=lambda: losses.append(evaluated(model)))
        model.load_state_dict(start)
    run = recorder.result().runs[0]
    assert run.values[-1] == losses[run.trace.steps]
    assert "of its 101 steps" in run.verdict


def spoilt(at):
    model, steps = convnet(), iter(range(1, 99))
    optimizer, recorder = sgd(model), gdviz.Recorder(model, loss)
    with recorder.run("SGD", optimizer):
        train(model, optimizer, after=lambda: next(steps) == at and model[0].weight.data.fill_(np.nan))
    return recorder.result()


def test_a_run_that_goes_nan_is_drawn_as_far_as_it_was_sound(qapp, tmp_path):
    result = spoilt(at=6)
    assert result.runs[0].verdict == "SGD diverged within 7 steps."
    assert projection_of(result).paths[0].steps.tolist() == list(range(7))
    gdviz.export(result, tmp_path / "a.svg", "overview")
    assert "diverged" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_a_run_that_diverges_at_once_has_only_its_curve(qapp, tmp_path):
    result = record(model := convnet(), sgd(model, 1e30))[0].result()
    assert (result.runs[0].outcome, result.explained_variance) == ("diverged", None)
    gdviz.export(result, tmp_path / "a.png", "loss")
    with pytest.raises(gdviz.InputError, match="diverged"):
        gdviz.export(result, tmp_path / "a.png", "landscape")


@pytest.mark.parametrize(("steps", "rate", "explained"), [(1, 0.1, 1.0), (3, 0.0, 0.0)])
def test_a_path_too_short_for_a_plane(steps, rate, explained):
    recorder, _, points = record(model := convnet(), sgd(model, rate), steps=steps)
    plane, (path,), _ = projection_of(result := recorder.result())
    assert plane.basis @ plane.basis.T == pytest.approx(np.eye(2))
    assert plane.lift(path.places) == pytest.approx(points)
    assert result.explained_variance == pytest.approx(explained)


def begin(model, measure=loss, optimizer=None, name="SGD", **options):
    with gdviz.Recorder(model, measure, **options).run(name, optimizer or sgd(model)):
        pass


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda m: gdviz.Recorder(m.parameters(), loss), "torch.nn.Module, not a generator"),
        (lambda m: begin(m, loss(m)), "function of the model, not a Tensor"),
        (lambda m: begin(m, nn.CrossEntropyLoss()), "of the model alone"),
        (lambda m: begin(m, F.cross_entropy), "of the model alone"),
        (lambda m: begin(m, lambda m: F.cross_entropy(m(X), Y, reduction="none")), r"shape \(48,\)"),
        (lambda m: begin(m, lambda m: None), "one number, not None"),
        (lambda m: begin(m, lambda m: np.nan), "nan before training"),
        (lambda m: begin(m, optimizer="adam"), "Optimizer, not a str"),
        (lambda m: begin(m, optimizer=sgd(convnet())), "model=other"),
        (lambda m: begin(m, name=sgd(m)), "needs a name"),
        (lambda m: begin(m, memory=0), "positive number"),
        (lambda m: begin(m, memory=1e-4), "memory=1 or more"),
        (lambda m: begin(m.to("meta")), "meta device"),
        (lambda m: begin(nn.LazyLinear(3)), "one batch"),
        (lambda m: setattr(m, "rows", (each for each in X)) or begin(m), "deepcopy"),
        (lambda m: gdviz.Recorder(m, loss).result(), "No step"),
        (lambda m: record(m, sgd(m))[0].result(grid=50), "17, 33, 65 or 129"),
        (lambda m: record(n := convnet(False), sgd(n), recorder=record(m, sgd(m))[0]), "1.weight is missing"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(gdviz.InputError, match=words):
        mistake(convnet())


def test_torch_is_not_imported_for_anything_else():
    program = "import gdviz, sys\ntry: gdviz.Recorder(3, abs)\nexcept gdviz.InputError: print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_the_default_grid_does_not_depend_on_the_clock(monkeypatch):
    model = convnet()
    optimizer, recorder = torch.optim.Adam(model.parameters(), 0.05), gdviz.Recorder(model, loss)
    with recorder.run("Adam", optimizer):
        train(model, optimizer, steps=3)
    seconds = itertools.count()
    monkeypatch.setattr("gdviz.recording.replica.time", SimpleNamespace(perf_counter=lambda: next(seconds)))
    assert recorder.result().problem.on_plane(None).finest == 65
