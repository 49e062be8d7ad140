"""The record of one run. Only the thread that appends to it may read it before it is finished."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.driver import Batch, drive
from gdviz.optim.kernel_sprint import sprinter_for
from gdviz.optim.outcomes import Outcome
from gdviz.optim.stepper import Stepper
from gdviz.optim.stopping import Stopping
from gdviz.problems.problem import State

_CHECKPOINT_BYTES = 24_000_000
_SHORT_REPLAY = 256
_COLUMNS = ("points", "values", "gradients", "slopes")


class Trace:
    """Row 0 is the start. The rule's state is not recorded: `state_at` replays it from a checkpoint."""

    def __init__(self, stepper: Stepper, stopping: Stopping) -> None:
        self.stepper, self.stopping = stepper, stopping
        self.outcome: Outcome | None = None
        self.count = 0
        self._columns: dict[str, Floats] = {}
        self._checkpoints: list[State] = []
        self._spacing = 1
        self._replayed: State | None = None

    @property
    def steps(self) -> int:
        return self.count - 1

    @property
    def points(self) -> Floats:
        return self._columns["points"][: self.count]

    @property
    def values(self) -> Floats:
        return self._columns["values"][: self.count]

    @property
    def gradients(self) -> Floats:
        return self._columns["gradients"][: self.count]

    @property
    def slopes(self) -> Floats:
        return self._columns["slopes"][: self.count]

    @property
    def rates(self) -> Floats:
        return self._columns["rates"][: self.count]

    @property
    def extras(self) -> Mapping[str, Floats]:
        return {
            name: column[: self.count] for name, column in self._columns.items() if name not in (*_COLUMNS, "rates")
        }

    @property
    def findings(self) -> Mapping[str, Any]:
        return self.stepper.problem.findings(self._checkpoints[-1], self.extras) if self.outcome else {}

    def finish(self) -> "Trace":
        for batch in drive(self.stepper, self.stopping):
            self.append(batch)
        return self

    def append(self, batch: Batch) -> None:
        fresh = {name: getattr(batch.rows, name) for name in _COLUMNS} | {
            "rates": batch.rates,
            **batch.rows.extras,
        }
        end = self.count + len(batch.rates)
        for name, rows in fresh.items():
            if name not in self._columns:
                # Untouched pages cost nothing, and the rows never move while another thread reads them.
                self._columns[name] = np.empty((end if batch.outcome else self.stopping.steps + 1, *rows.shape[1:]))
            self._columns[name][self.count : end] = rows
        self._keep(batch.last)
        self.count, self.outcome = end, batch.outcome

    def _keep(self, state: State) -> None:
        kept = self._checkpoints
        if len(kept) > 1 and kept[-1][0] - kept[-2][0] < self._spacing:
            kept = kept[:-1]
        kept = [*kept, state]
        each = 400 + sum(getattr(leaf, "nbytes", 32) for leaf in (*state[1], *state[2], *state[3]))
        if len(kept) > max(4, _CHECKPOINT_BYTES // each):
            kept = kept[::-2][::-1]
            self._spacing = max(1, state[0] // len(kept))
        self._checkpoints = kept

    def state_at(self, step: int) -> State:
        """Any thread may call this, for a step that is already recorded."""
        checkpoints, replayed = self._checkpoints, self._replayed
        before = bisect_right(checkpoints, step, key=lambda state: state[0])
        with np.errstate(all="ignore"):
            state = checkpoints[before - 1] if before else self.stepper.first()
            if replayed and state[0] < replayed[0] <= step:
                state = replayed
            # A kernel's checkpoints lie far apart, and it goes between them much faster than Python.
            sprinter = sprinter_for(self.stepper, self.stopping) if step - state[0] > _SHORT_REPLAY else None
            if sprinter and sprinter.is_compiled:
                while state[0] < step and (stretch := sprinter.sprint(state, step)):
                    state = stretch.last
            state = self.stepper.reach(state, step)
        self._replayed = state
        return state
