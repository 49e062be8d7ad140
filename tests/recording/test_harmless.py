"""Recording, measuring and drawing leave the user's training exactly as it would have been."""

import random
import threading
from contextlib import nullcontext, suppress
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

import gdviz
from tests.recording.networks import F, X, Y, convnet, loss, projection_of, torch, train


def everything(model, *optimizers):
    tensors = [*model.state_dict().values(), *(each.grad for each in model.parameters()), torch.get_rng_state()]
    tensors += [each for optimizer in optimizers for state in optimizer.state.values() for each in state.values()]
    return (
        [None if each is None else (each.numpy().tobytes(), each.stride()) for each in tensors],
        [module.training for module in model.modules()],
        [each.requires_grad for each in model.parameters()],
        str(np.random.get_state()),
        random.getstate(),
    )


def unruly(model):
    """It switches dropout on, moves the statistics, and draws from every generator."""
    model.train()
    return F.cross_entropy(model(X + 0.01 * (np.random.rand() + random.random())), Y).item()


def look_at(result):
    return result.problem.on_plane(projection_of(result).plane).values(np.array([[0.0, 0.0], [0.1, 0.2]]))


@pytest.mark.parametrize("measure", [loss, unruly])
def test_a_recorded_training_equals_an_unrecorded_one_bit_for_bit(measure):
    def training(is_recorded):
        model = convnet()
        model[3].eval()
        optimizer = torch.optim.Adam(model.parameters(), 0.05)
        schedule = torch.optim.lr_scheduler.StepLR(optimizer, 5)
        recorder = gdviz.Recorder(model, measure) if is_recorded else None
        for _ in range(2):
            with recorder.run("Adam", optimizer) if recorder else nullcontext():
                train(model, optimizer, after=schedule.step)
            if recorder:
                look_at(recorder.result())
        return everything(model, optimizer)

    assert training(True) == training(False)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("failing_call", [0, 5, 15, 18], ids=["trial", "path", "setup", "landscape"])
def test_nothing_changes_when_the_loss_fails(error, failing_call):
    calls, model = count(), convnet()
    optimizer = torch.optim.SGD(model.parameters(), 0.1)

    def failing(model):
        value = unruly(model)
        if next(calls) == failing_call:
            raise error
        return value

    recorder, before = gdviz.Recorder(model, failing), everything(model)
    with pytest.raises(error):
        with recorder.run("SGD", optimizer):
            train(model, optimizer)
        before = everything(model)
        look_at(recorder.result())
    assert everything(model) == before
    if failing_call:
        assert np.isfinite(look_at(recorder.result())).all()


def test_an_interrupted_training_is_kept_and_no_longer_followed():
    model = convnet()
    optimizer, recorder = torch.optim.SGD(model.parameters(), 0.1), gdviz.Recorder(model, loss)
    with suppress(KeyboardInterrupt), recorder.run("SGD", optimizer):
        train(model, optimizer, steps=7)
        raise KeyboardInterrupt
    train(model, optimizer)
    assert recorder.result().runs[0].trace.steps == 7


@pytest.mark.parametrize(
    "careless",
    [
        lambda model: lambda _: loss(model),
        lambda model: lambda _: loss(model.eval()),
        lambda model: lambda m: loss(m) + sum(each.square().sum() for each in model.parameters()),
    ],
)
def test_a_loss_that_uses_the_original_is_refused_before_it_does_harm(careless):
    model = convnet()
    optimizer, before = torch.optim.SGD(model.parameters(), 0.1), everything(model)
    with pytest.raises(gdviz.InputError, match="Use its argument"):
        gdviz.Recorder(model, careless(model)).run("SGD", optimizer).__enter__()
    assert everything(model) == before


def test_a_random_loss_gets_the_same_draws_at_every_point():
    model = convnet()
    optimizer, recorder = torch.optim.SGD(model.parameters(), 0.1), gdviz.Recorder(model, unruly)
    with recorder.run("SGD", optimizer):
        train(model, optimizer)
    first = look_at(recorder.result())
    train(model, optimizer)
    assert look_at(recorder.result()).tolist() == first.tolist()


def test_a_worker_does_not_wind_back_the_draws_of_the_program():
    model, draws = convnet(), []

    def meanwhile(model):
        if threading.current_thread() is not threading.main_thread():
            draws.append(random.random())
        return loss(model)

    optimizer, recorder = torch.optim.SGD(model.parameters(), 0.1), gdviz.Recorder(model, meanwhile)
    with recorder.run("SGD", optimizer):
        train(model, optimizer)
    (worker := threading.Thread(target=look_at, args=[recorder.result()])).start()
    worker.join()
    assert len({*draws, random.random()}) == 3


def test_a_devices_generator_is_put_back(monkeypatch):
    from gdviz.recording.randomness import randomness_kept

    states = {torch.device("cuda", 0): torch.tensor([1]), torch.device("cuda", 1): torch.tensor([2])}
    backend = SimpleNamespace(get_rng_state=states.get, set_rng_state=lambda state, at: states.update({at: state}))
    monkeypatch.setattr(torch, "get_device_module", lambda device: backend)
    with randomness_kept([torch.device("cpu"), *states]):
        states[torch.device("cuda", 1)] = torch.tensor([9])
    assert [each.item() for each in states.values()] == [1, 2]
