"""`gdviz.Recorder`. torch is imported only once a torch model has been handed in."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from gdviz.errors import InputError
from gdviz.notation import counted
from gdviz.scene.results import Result
from gdviz.scene.scene import MAX_RUNS

if TYPE_CHECKING:
    from torch.nn import Module
    from torch.optim import Optimizer

    from gdviz.recording.replica import Replica

_FEWEST_SNAPSHOTS = 3
_GRIDS = (17, 33, 65, 129)
_LONGEST_NAME = 200


def _check_model(model: Any) -> None:
    if not ((torch := sys.modules.get("torch")) and isinstance(model, torch.nn.Module)):
        raise InputError(f"The model must be a torch.nn.Module, not a {type(model).__name__}.")


def _check_weights(model: "Module") -> None:
    from torch.nn.parameter import is_lazy

    if any(map(is_lazy, parameters := list(model.parameters()))):
        raise InputError("The model has lazy layers with no weights yet. Pass one batch through it first.")
    if any(each.is_meta for each in parameters):
        raise InputError("The model is on the meta device, where its weights have no values.")
    if (size := sum(each.numel() for each in parameters)) < 2:
        raise InputError(f"A landscape needs two parameters or more, and the model has {size}.")


def _check_optimizers(optimizers: Sequence[Any], model: "Module") -> None:
    from torch.optim import Optimizer

    if not optimizers:
        raise InputError('A run needs its optimizer: recorder.run("Adam", optimizer).')
    for optimizer in optimizers:
        if not isinstance(optimizer, Optimizer):
            raise InputError(f"The optimizer must be a torch.optim.Optimizer, not a {type(optimizer).__name__}.")
    stepped = {id(each) for optimizer in optimizers for group in optimizer.param_groups for each in group["params"]}
    if stepped.isdisjoint(map(id, model.parameters())):
        raise InputError(
            "The optimizer holds none of this model's parameters. "
            "If the run trains another model of the same shape, name it: recorder.run(name, optimizer, model=other)."
        )


def _is_positive(number: Any) -> bool:
    return isinstance(number, Real) and float(number) > 0


def _hooked(optimizer: "Optimizer") -> "Optimizer":
    """A wrapper that skips torch's constructor has no hooks, but the optimizer within it has."""
    while not hasattr(optimizer, "_optimizer_step_post_hooks"):
        inner = getattr(optimizer, "optimizer", None) or getattr(optimizer, "base_optimizer", None)
        if inner is None:
            raise InputError(f"{type(optimizer).__name__} takes no step hooks. Give the optimizer that it wraps.")
        optimizer = inner
    return optimizer


class Recorder:
    """Records a torch training loop, to draw its path on the loss landscape.

        recorder = gdviz.Recorder(model, lambda m: criterion(m(X), y))
        with recorder.run("Adam", optimizer):
            train()
        gdviz.show(recorder.result())

    `loss(model)` gives one number, on fixed data. It is called on a copy of the model in evaluation mode, so the
    training goes exactly as it would have. Snapshots of the weights are thinned to fit in `memory` megabytes.
    """

    def __init__(self, model: "Module", loss: Callable[[Any], Any], *, memory: float = 280) -> None:
        _check_model(model)
        from gdviz.recording.snapshots import Archive

        if not callable(loss):
            raise InputError(f"The loss must be a function of the model, not a {type(loss).__name__}.")
        if getattr(loss, "__module__", "") in ("torch.nn.modules.loss", "torch.nn.functional"):
            raise InputError("The loss must be a function of the model alone: lambda m: criterion(m(X), y).")
        if not _is_positive(memory):
            raise InputError(f"memory must be a positive number of megabytes, not {memory!r}.")
        self._model, self._loss, self._archive = model, loss, Archive(1e6 * memory)
        self._replicas: dict[Module, Replica] = {}
        self._models: dict[str, Module] = {}

    @contextmanager
    def run(self, name: str, *optimizers: "Optimizer", model: "Module | None" = None) -> Iterator[None]:
        """Records the start, and each `optimizer.step()` in the block. An error or Ctrl+C keeps what was recorded.

        With several optimizers, a step is one turn of each. `model` is another of the same shape, if this run
        trains that. A name used before continues that run, if the weights are where it ended.
        """
        from gdviz.recording.snapshots import History
        from gdviz.recording.stepping import following

        if not (isinstance(name, str) and 0 < len(name.strip()) <= _LONGEST_NAME):
            raise InputError(
                f'A run needs a name of up to {_LONGEST_NAME} characters: recorder.run("Adam", optimizer).'
            )
        _check_model(model := self._model if model is None else model)
        _check_weights(model)
        _check_optimizers(optimizers, model)
        hooked = list(dict.fromkeys(map(_hooked, optimizers)))
        self._replicate(model)
        histories = self._archive.histories
        names = (name if number == 1 else f"{name} #{number}" for number in count(1))
        name = next(each for each in names if each not in histories or self._goes_on(each, model))
        if name not in histories or not histories[name].steps:
            self._check_room(model, len(histories.keys() | {name}))
            self._models[name], histories[name] = model, History()
            self._archive.keep(histories[name], model)
        with following(self._archive, histories[name], model, hooked):
            yield

    def _goes_on(self, name: str, model: "Module") -> bool:
        from gdviz.recording.snapshots import snapshot_of

        history = self._archive.histories[name]
        if not history.steps or self._models[name] is not model or history.steps not in history.snapshots:
            return not history.steps
        now = snapshot_of(model, end := history.snapshots[history.steps])
        return all(now[each] is end.get(each) for each, _ in model.named_parameters())

    def _replicate(self, model: "Module") -> None:
        """The loss is tried now, so that a mistake in it does not cost a training."""
        from gdviz.recording.replica import Replica

        for first in list(self._replicas.values())[:1]:
            if difference := first.difference_from(dict(model.named_parameters())):
                raise InputError(f"Runs share a landscape only if their models have one shape, and {difference}.")
        if model not in self._replicas:
            replica = Replica(model, self._loss)
            if not isfinite(value := replica.try_out([self._model, model, *self._replicas])):
                raise InputError(f"The loss is {value} before training has begun.")
            self._replicas[model] = replica

    def _check_room(self, model: "Module", runs: int) -> None:
        if runs > MAX_RUNS:
            raise InputError(f"{runs} runs is past the limit of {MAX_RUNS}.")
        size = sum(each.nbytes for each in model.parameters() if each.requires_grad)
        if (needed := _FEWEST_SNAPSHOTS * runs * size) > self._archive.cap:
            raise InputError(
                f"The weights take {size / 1e6:,.3g} MB, so {counted(runs, 'run')} cannot be kept in "
                f"{self._archive.cap / 1e6:,g} MB. Give the Recorder memory={1 + int(needed / 1e6)} or more."
            )

    def result(self, *, grid: int | None = None) -> Result:
        """Measures the runs so far, for `gdviz.show`, `gdviz.export` and `gdviz.save`.

        The landscape is measured at up to `grid` points a side: 17, 33, 65 or 129. By default that is 65, and
        fewer for a large model.
        """
        from gdviz.recording.measuring import measured

        if grid is not None and grid not in _GRIDS:
            raise InputError(f"grid must be 17, 33, 65 or 129, not {grid!r}.")
        runs = {
            name: (history, self._replicas[self._models[name]])
            for name, history in self._archive.histories.items()
            if len(history.snapshots) > 1
        }
        if not runs:
            raise InputError("No step has been recorded. Train inside `with recorder.run(name, optimizer):`.")
        return measured(runs, grid)

    def __repr__(self) -> str:
        runs = [f"{name}: {counted(history.steps, 'step')}" for name, history in self._archive.histories.items()]
        return f"<gdviz.Recorder of {type(self._model).__name__} ({', '.join(runs) or 'no runs'})>"
