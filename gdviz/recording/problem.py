"""The loss of a user's model, as a function of the weights that training has moved."""

import math
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.modules.batchnorm import _NormBase

from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.errors import InputError
from gdviz.files import Progress, unwatched
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import NUMPY_CALL, Problem
from gdviz.progress import progress_bar
from gdviz.recording.replica import Replica
from gdviz.recording.snapshots import Snapshot, changed_in

TOLERANCE = 0.002
_OPERATIONS_A_SECOND = 1e9
_FINEST = ((500_000, 65), (5_000_000, 33), (math.inf, 17))
"""By the number of parameters, and not by the clock, so that a figure is the same on any machine."""
_MOST_REMEMBERED = 50_000


def _as_real(tensor: torch.Tensor) -> torch.Tensor:
    return torch.view_as_real(tensor) if tensor.is_complex() else tensor


@dataclass(frozen=True, eq=False)
class KeptIterates:
    """A run's `Samples`, read straight from its snapshots."""

    steps: Ints
    snapshots: Sequence[Snapshot]
    names: Sequence[str]

    def block(self, rows: slice, columns: slice) -> Floats:
        parts, offset, snapshots = [], 0, self.snapshots[rows]
        for name in self.names:
            size = _as_real(snapshots[0][name]).numel()
            low, high = (columns.start or 0) - offset, size if columns.stop is None else columns.stop - offset
            if low < size and high > 0:
                parts.append(torch.stack([_as_real(each[name]).view(-1)[max(low, 0) : high] for each in snapshots]))
            offset += size
        return np.asarray(torch.cat([part.double() for part in parts], dim=1).numpy())


class ModelLoss(Problem):
    name = "loss"

    def __init__(self, replica: Replica, snapshots: Sequence[Snapshot], grid: int | None) -> None:
        """Takes over the replica. Whatever is no weight of the landscape is as in the last snapshot."""
        self.title, self._replica, changed = type(replica.model).__name__, replica, changed_in(snapshots)
        weights = {name: each for name, each in replica.parameters.items() if _as_real(each).is_floating_point()}
        self.names = [name for name in weights if name in changed]
        if sum(weights[name].numel() for name in self.names) < 2:
            self.names = list(weights)
        with replica.measuring():
            replica.load(snapshots[-1])
            self.renews_statistics = _renew_statistics(replica, changed)
            _put_channels_last(replica)
        self._weights = [_as_real(weights[name].detach()) for name in self.names]
        self.layout = Layout(tuple(tuple(each.shape) or (1,) for each in self._weights))
        self.cost = max(NUMPY_CALL, _OPERATIONS_A_SECOND * replica.seconds)
        count = sum(each.numel() for each in replica.parameters.values())
        self._finest = grid or next(side for most, side in _FINEST if count <= most)

    def start(self, given: Sequence[float], seed: int) -> Leaves:
        raise InputError("This landscape is that of recorded runs. To add one, record it too.")

    def gradient(self, leaves: Leaves) -> Leaves:
        raise InputError("Of a recorded training, only the loss is measured, and not its gradient.")

    def value(self, leaves: Leaves) -> float:
        with self._replica.measuring():
            return self._measured(leaves)

    def _measured(self, leaves: Leaves) -> float:
        for weight, leaf in zip(self._weights, leaves, strict=True):
            weight.copy_(torch.from_numpy(leaf).view(weight.shape))
        return self._replica.measure()

    def on_plane(self, plane: Plane) -> Slice:
        def values(places: Floats) -> Floats:
            known, found = _remembered(self, plane), []
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            with self._replica.measuring():
                for place in places:
                    if (value := known.get(key := place.tobytes())) is None:
                        value = known[key] = self._measured(self.layout.split(plane.lift(place)))
                    found.append(value)
            return np.array(found)

        return Slice(values, self._finest, TOLERANCE, _watched)


@cached_with_owner(2)
def _remembered(problem: ModelLoss, plane: Plane) -> dict[bytes, float]:
    """So that a figure in a second format, or with another title, costs no losses."""
    return {}


def _watched() -> AbstractContextManager[Progress]:
    """The window shows its own progress, as ever finer pictures."""
    is_waited_for = threading.current_thread() is threading.main_thread()
    return progress_bar("Measuring the landscape") if is_waited_for else nullcontext(unwatched)


def _renew_statistics(replica: Replica, changed: set[str]) -> bool:
    """Running statistics fit only the weights that they were gathered with, so each point takes the data's own.

    Those that training left alone are part of the model, and stay.
    """
    norms = {
        module: (module.running_mean, module.running_var)
        for name, module in replica.model.named_modules()
        if isinstance(module, _NormBase) and f"{name}.running_mean".lstrip(".") in changed
    }
    for module in norms:
        module.running_mean, module.running_var, module.track_running_stats = None, None, False
    with suppress(ValueError):
        replica.measure()
        return bool(norms)
    # A loss that takes its rows one at a time has no statistics.
    for module, (mean, variance) in norms.items():
        module.running_mean, module.running_var, module.track_running_stats = mean, variance, True
    return False


def _put_channels_last(replica: Replica) -> None:
    """Convolution and pooling are then quicker. A model that calls `view` on their output cannot have it."""
    kernels = [each for each in replica.parameters.values() if each.dim() == 4]
    if not kernels:
        return
    usual, tensors = replica.measure(), [kernel.data for kernel in kernels]
    for kernel in kernels:
        kernel.data = kernel.data.to(memory_format=torch.channels_last)
    with suppress(RuntimeError):
        if math.isclose(replica.measure(), usual, rel_tol=1e-4):
            return
    for kernel, tensor in zip(kernels, tensors, strict=True):
        kernel.data = tensor
