"""Copies of a model's tensors in main memory, and their thinning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

import torch

MOST_A_RUN = 501
MOST_SNAPSHOTS = 4 * MOST_A_RUN

Snapshot = Mapping[str, torch.Tensor]
"""Parameters and buffers by name. A tensor that has not changed is the very one of the snapshot before."""


def snapshot_of(model: torch.nn.Module, before: Snapshot) -> Snapshot:
    def kept(name: str, tensor: torch.Tensor) -> torch.Tensor:
        here, old = tensor.detach().cpu(), before.get(name)
        if old is not None and old.dtype == here.dtype and torch.equal(old, here):
            return old
        return here.clone(memory_format=torch.contiguous_format) if tensor.is_cpu else here.contiguous()

    # A sparse buffer, such as a graph's edges, is a constant of the model.
    tensors = chain(model.named_parameters(), model.named_buffers())
    return {name: kept(name, tensor) for name, tensor in tensors if tensor.layout == torch.strided}


def changed_in(snapshots: Iterable[Snapshot]) -> set[str]:
    first, *others = snapshots
    return {name for name in first if any(each.get(name) is not first[name] for each in others)}


@dataclass(eq=False)
class History:
    """Of one run. Snapshots lie closer together early, where training moves fastest."""

    snapshots: dict[int, Snapshot] = field(default_factory=dict)
    rates: list[float] = field(default_factory=lambda: [float("nan")])
    """For each iterate, that of the step which led to it."""
    sparseness: int = -64

    @property
    def steps(self) -> int:
        return len(self.rates) - 1

    def is_due(self, step: int) -> bool:
        """The stride is a power of two near the step's square root, so thinning only ever drops snapshots."""
        return not step % (1 << max(0, (step.bit_length() + self.sparseness) // 2))

    def thin(self) -> None:
        """Drops at least one, and neither the first nor the latest."""
        last, count = max(self.snapshots), len(self.snapshots)
        while len(self.snapshots) == count:
            self.sparseness += 1
            self.snapshots = {step: each for step, each in self.snapshots.items() if self.is_due(step) or step == last}


class Archive:
    """Every run's snapshots, within a cap on the bytes that they take beyond the very first."""

    def __init__(self, cap: float) -> None:
        self.cap = cap
        self.histories: dict[str, History] = {}
        self._first: Snapshot = {}
        self._latest: Snapshot = {}
        self._most_used = 0

    def keep(self, history: History, model: torch.nn.Module) -> None:
        """As the history's latest iterate."""
        before = history.snapshots[max(history.snapshots)] if history.snapshots else self._latest
        snapshot = history.snapshots[history.steps] = snapshot_of(model, before)
        self._most_used += sum(tensor.nbytes for name, tensor in snapshot.items() if tensor is not before.get(name))
        self._first, self._latest = self._first or snapshot, snapshot
        while self._is_full() and len((longest := self._longest()).snapshots) > 2:
            longest.thin()

    def used(self) -> int:
        snapshots = chain.from_iterable(history.snapshots.values() for history in self.histories.values())
        sizes = {id(tensor): tensor.nbytes for snapshot in snapshots for tensor in snapshot.values()}
        return sum(sizes[key] for key in sizes.keys() - set(map(id, self._first.values())))

    def _longest(self) -> History:
        return max(self.histories.values(), key=lambda history: len(history.snapshots))

    def _is_full(self) -> bool:
        if self._most_used > self.cap:
            self._most_used = self.used()
        counts = [len(history.snapshots) for history in self.histories.values()]
        return self._most_used > self.cap or max(counts) > MOST_A_RUN or sum(counts) > MOST_SNAPSHOTS
