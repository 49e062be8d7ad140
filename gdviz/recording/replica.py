"""A private copy of the user's model. Every loss is measured on one, so nothing can happen to the original."""

import copy
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from gdviz.errors import InputError
from gdviz.recording.randomness import randomness_kept
from gdviz.recording.snapshots import Snapshot

Loss = Callable[[Any], Any]

_NOT_ITS_ARGUMENT = (
    "The loss uses the model that is being trained, and not the copy that it is given. "
    "Use its argument: lambda m: criterion(m(X), y)."
)


def tensors_of(model: torch.nn.Module) -> Iterator[torch.Tensor]:
    return chain(model.parameters(), model.buffers())


def _copied(model: torch.nn.Module) -> torch.nn.Module:
    # Weight normalization, pruning and cached activations leave tensors that torch refuses to copy with their graph.
    attributes = chain.from_iterable(vars(module).values() for module in model.modules())
    derived = (each for each in chain(_tensors_in(list(attributes)), model.buffers()) if not each.is_leaf)
    try:
        return copy.deepcopy(model, {id(each): each.detach().clone() for each in derived})
    except (TypeError, RuntimeError, copy.Error) as error:
        raise InputError(
            f"Losses are measured on a copy of the model, and copy.deepcopy(model) fails: {error}"
        ) from error


def _tensors_in(value: Any, depth: int = 3) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif depth and isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _tensors_in(item, depth - 1)


class _Guard(TorchFunctionMode):  # type: ignore[misc]
    """Stops any arithmetic on the originals' tensors before it happens. Asking for a device or a shape is harmless."""

    def __init__(self, originals: Iterable[torch.nn.Module]) -> None:
        super().__init__()
        self._forbidden = {id(tensor) for model in originals for tensor in tensors_of(model)}

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        is_query = getattr(function, "__name__", "") in ("__get__", "size", "numel", "dim")
        if not is_query and any(id(each) in self._forbidden for each in _tensors_in([arguments, keywords])):
            raise InputError(_NOT_ITS_ARGUMENT)
        return function(*arguments, **(keywords or {}))


def _as_number(value: Any) -> float:
    if math.prod(shape := tuple(getattr(value, "shape", ()))) != 1:
        raise InputError(f"The loss must give one number, not an array of shape {shape}. Take its mean.")
    if not hasattr(value, "__float__"):
        raise InputError(f"The loss must give one number, not {'None' if value is None else type(value).__name__}.")
    return float(value.item() if hasattr(value, "item") else value)


class Replica:
    """In evaluation mode, on the original's devices. One thread at a time may be `measuring`."""

    def __init__(self, model: torch.nn.Module, loss: Loss) -> None:
        self._devices = {tensor.device for tensor in tensors_of(model)}
        with randomness_kept(self._devices) as self._chance:
            self.model, self._loss = _copied(model).eval(), loss
        self.parameters = dict(self.model.named_parameters())
        self._lock = threading.Lock()
        self._needs_autograd = self._is_random = False
        self.seconds = 0.0
        """Of the latest measurement."""

    def copy(self) -> "Replica":
        other = Replica(self.model, self._loss)
        other._needs_autograd, other._is_random, other._chance = self._needs_autograd, self._is_random, self._chance
        return other

    def try_out(self, originals: Sequence[torch.nn.Module]) -> float:
        """Learns what the loss needs, and refuses one that reaches for an original."""
        modes = {module: module.training for model in originals for module in model.modules()}
        try:
            with self.measuring(), _Guard(originals):
                try:
                    value = self.measure()
                except RuntimeError:
                    # A physics-informed loss differentiates the network by its inputs.
                    self._needs_autograd = True
                    value = self.measure()
                self._is_random = not self._chance.is_current()
            if any(module.training != mode for module, mode in modes.items()):
                raise InputError(_NOT_ITS_ARGUMENT)
        finally:
            for module, mode in modes.items():
                module.training = mode
        return value

    @contextmanager
    def measuring(self) -> Iterator[None]:
        # The window's worker must not wind back the generators of a program that goes on meanwhile.
        is_aside = threading.current_thread() is not threading.main_thread() and self.seconds and not self._is_random
        with self._lock, nullcontext() if is_aside else randomness_kept(self._devices), torch.no_grad():
            yield

    def measure(self) -> float:
        """A loss that draws random numbers gets the same ones every time."""
        began = time.perf_counter()
        if self._is_random:
            self._chance.restore()
        with torch.set_grad_enabled(self._needs_autograd):
            value = _as_number(self._loss(self.model))
        self.seconds = time.perf_counter() - began
        return value

    def difference_from(self, tensors: Snapshot) -> str:
        """In words, a parameter that these lack or have in another shape, or one that only they have."""
        for name, own in self.parameters.items():
            if name not in tensors:
                return f"{name} is missing"
            if tensors[name].shape != own.shape:
                return f"{name} has shape {tuple(tensors[name].shape)}, not {tuple(own.shape)}"
        modules = {name for name, _ in self.model.named_modules()}
        return next((f"{name} is new" for name in tensors if name.rpartition(".")[0] not in modules), "")

    def load(self, snapshot: Snapshot) -> None:
        """While `measuring`. Buffers are replaced, since a cache may have grown."""
        device = next(iter(self.parameters.values())).device
        for name, tensor in snapshot.items():
            if name in self.parameters:
                self.parameters[name].copy_(tensor)
                continue
            path, _, own = name.rpartition(".")
            old = getattr(module := self.model.get_submodule(path), own, None)
            if old is not None and old.shape == tensor.shape:
                old.copy_(tensor)
            else:
                setattr(module, own, tensor.to(device if old is None else old.device, copy=True))
