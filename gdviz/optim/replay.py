"""Any state of a run again, from checkpoints. Any thread may ask, for a step that is already recorded."""

from bisect import bisect_right
from typing import Any

import numpy as np

from gdviz.optim.compiled_run import compiled_run
from gdviz.optim.solver import Explanation, Solver
from gdviz.optim.stopping import Stopping
from gdviz.problems.state import State

CHECKPOINT_BYTES = 24_000_000
_SHORT_REPLAY = 256


class Replay:
    def __init__(self, solver: Solver, stopping: Stopping) -> None:
        self.solver, self.stopping = solver, stopping
        self._checkpoints: list[State] = []
        self._spacing = 1
        self._latest: State | None = None

    def keep(self, state: State) -> None:
        """The list is replaced and never changed, since another thread may be reading it."""
        kept = self._checkpoints
        if len(kept) > 1 and kept[-1].step - kept[-2].step < self._spacing:
            kept = kept[:-1]
        kept = [*kept, state]
        if len(kept) > 4 and len(kept) > CHECKPOINT_BYTES // _bytes_in(state):
            kept = kept[::-2][::-1]
            self._spacing = max(1, state.step // len(kept))
        self._checkpoints = kept

    def state_at(self, step: int) -> State:
        checkpoints, latest = self._checkpoints, self._latest
        before = bisect_right(checkpoints, step, key=lambda state: state.step)
        with np.errstate(all="ignore"):
            state = checkpoints[before - 1] if before else self.solver.first()
            if latest and state.step < latest.step <= step:
                state = latest
            # A kernel's checkpoints lie far apart, and it goes between them much faster than Python.
            kernel = compiled_run(self.solver, self.stopping) if step - state.step > _SHORT_REPLAY else None
            while kernel and state.step < step and (block := kernel.advance(state, step)):
                state = block.last
            self._latest = state = self.solver.reach(state, step)
        return state

    def explain(self, step: int) -> Explanation:
        """The step that leads to this iterate."""
        return self.solver.explain(self.state_at(step - 1))


def _bytes_in(part: Any) -> int:
    return 64 + sum(map(_bytes_in, part)) if isinstance(part, tuple | list) else getattr(part, "nbytes", 32)
