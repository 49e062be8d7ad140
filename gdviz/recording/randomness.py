"""The global generators that a loss might draw from: torch's on each device, NumPy's and Python's."""

import pickle
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch


class RandomState(NamedTuple):
    main: torch.Tensor
    devices: dict[torch.device, torch.Tensor]
    numpy: Any
    python: Any

    @staticmethod
    def now(devices: Iterable[torch.device]) -> "RandomState":
        others = {each: torch.get_device_module(each).get_rng_state(each) for each in devices if each.type != "cpu"}
        return RandomState(torch.get_rng_state(), others, np.random.get_state(legacy=False), random.getstate())

    def restore(self) -> None:
        torch.set_rng_state(self.main)
        for device, state in self.devices.items():
            torch.get_device_module(device).set_rng_state(state, device)
        np.random.set_state(self.numpy)
        random.setstate(self.python)

    def is_current(self) -> bool:
        def flat(state: RandomState) -> bytes:
            tensors = [each.tolist() for each in (state.main, *state.devices.values())]
            return pickle.dumps((tensors, state.numpy, state.python))

        return flat(self) == flat(RandomState.now(self.devices))


@contextmanager
def randomness_kept(devices: Iterable[torch.device]) -> Iterator[RandomState]:
    state = RandomState.now(devices)
    try:
        yield state
    finally:
        state.restore()
