"""Follows a training through its optimizers' hooks. It only ever reads."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch.optim import Optimizer

from gdviz.recording.snapshots import Archive, History


class _Steps:
    """A step ends when every optimizer has taken its turn, or when one is about to take a second."""

    def __init__(self, archive: Archive, history: History, model: torch.nn.Module, optimizers: Sequence[Optimizer]):
        self._archive, self._history, self._model, self._optimizers = archive, history, model, optimizers
        self._parameters = list(model.parameters())
        self._versions = self._current_versions()
        self._inside: set[int] = set()
        self._rates: dict[int, float] = {}
        """Of the optimizers that have had their turn in this step, by their place."""

    def _current_versions(self) -> list[int]:
        return [parameter._version for parameter in self._parameters]

    def before(self, optimizer: Optimizer, *arguments: object) -> None:
        if (place := self._optimizers.index(optimizer)) in self._rates:
            self._end_step()
        self._inside.add(place)

    def after(self, optimizer: Optimizer, *arguments: object) -> None:
        place, self._versions = self._optimizers.index(optimizer), self._current_versions()
        if place in self._inside:
            self._inside.remove(place)
            rate = optimizer.param_groups[0].get("lr")
            self._rates[place] = float("nan" if rate is None else rate)
            if len(self._rates) == len(self._optimizers):
                self._end_step()
        elif not self._rates:
            # A subclass's step has called its parent's, which ran the hooks too. This is the true end.
            self._keep_if_due()

    def _end_step(self) -> None:
        rates, self._rates = self._rates, {}
        self._history.rates.append(rates[min(rates)])
        self._keep_if_due()

    def _keep_if_due(self) -> None:
        if self._history.is_due(self._history.steps):
            self._archive.keep(self._history, self._model)

    def finish(self) -> None:
        """Copying every step would slow the loop, so the last is copied now, if the weights are still its."""
        if self._inside or self._versions != self._current_versions():
            return
        if self._rates:
            self._end_step()
        if self._history.steps not in self._history.snapshots:
            self._archive.keep(self._history, self._model)


@contextmanager
def following(
    archive: Archive, history: History, model: torch.nn.Module, optimizers: Sequence[Optimizer]
) -> Iterator[None]:
    steps = _Steps(archive, history, model, optimizers)
    with ExitStack() as stack:
        stack.callback(steps.finish)
        for optimizer in optimizers:
            stack.enter_context(optimizer.register_step_pre_hook(steps.before))
            stack.enter_context(optimizer.register_step_post_hook(steps.after))
        yield
