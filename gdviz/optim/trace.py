"""The record of one run: named columns with a row for each iterate, the start first, and an outcome."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.optim.driver import StepChunk, drive
from gdviz.optim.outcomes import Outcome
from gdviz.optim.replay import Replay
from gdviz.optim.samples import Samples
from gdviz.optim.solver import Solver
from gdviz.optim.stopping import Stopping
from gdviz.problems.problem import Problem
from gdviz.problems.state import State
from gdviz.spool import Spool

_MAIN = ("points", "values", "gradients", "gradient_norms", "rates")
SPOOLED_BYTES = 32_000_000
"""A column that grows past this moves to a temporary file."""


class _Record(NamedTuple):
    columns: Mapping[str, Floats]
    outcome: Outcome | None
    findings: Mapping[str, Any]


class Provenance(NamedTuple):
    """What is known of a path that has no replay."""

    optimizer: str = ""
    is_noisy: bool = False
    verdict: str = ""
    advice: str = ""
    projected: Floats | None = None
    """Where it has no points, some rows of a step, two places on the problem's plane, and the true loss."""


_UNKNOWN = Provenance()


class _Column:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, trace: "Trace", owner: type) -> Floats:
        return trace.columns[self._name]


class Trace:
    """One thread appends. It replaces the record whole and never moves a row, so any other may read."""

    points, values, gradients, gradient_norms, rates = _Column(), _Column(), _Column(), _Column(), _Column()
    samples: Samples | None = None
    """Some of its iterates, where it has neither points nor a replay."""

    def __init__(
        self,
        problem: Problem,
        columns: Mapping[str, Floats] = {},
        outcome: Outcome | None = None,
        replay: Replay | None = None,
        provenance: Provenance = _UNKNOWN,
        findings: Mapping[str, Any] = {},
    ) -> None:
        self.problem, self.replay, self.provenance = problem, replay, provenance
        self.fault = ""
        """The exception in the user's code that ended the run. It then has no outcome."""
        self._record = _Record(columns, outcome, findings)
        self._buffers: dict[str, Floats | Spool] = {}

    @staticmethod
    def of(solver: Solver, stopping: Stopping) -> "Trace":
        """The whole run, in one go."""
        trace = Trace(solver.problem, replay=Replay(solver, stopping))
        for chunk in drive(solver, stopping):
            trace.append(chunk)
        return trace

    @property
    def columns(self) -> Mapping[str, Floats]:
        """All of one length, however many rows are appended later."""
        return self._record.columns

    @property
    def outcome(self) -> Outcome | None:
        return self._record.outcome

    @property
    def findings(self) -> Mapping[str, Any]:
        return self._record.findings

    @property
    def count(self) -> int:
        return len(self.columns.get("values", ()))

    @property
    def steps(self) -> int:
        return self.count - 1

    @property
    def extras(self) -> Mapping[str, Floats]:
        return {name: column for name, column in self.columns.items() if name not in _MAIN}

    @property
    def oracle_calls(self) -> Floats:
        """The values, gradients and Hessians asked for, up to each iterate. Unless recorded, each step's are alike."""
        if "calls" in self.columns:
            return np.cumsum(self.columns["calls"])
        each = self.replay.solver.method.recipe.calls if self.replay else 1
        return np.arange(1.0, 1 + self.count * each, each, dtype=float)

    @property
    def spec(self) -> str:
        return self.replay.solver.method.spec() if self.replay else self.provenance.optimizer

    @property
    def is_noisy(self) -> bool:
        return not self.replay.solver.estimator.exact if self.replay else self.provenance.is_noisy

    def repeatable(self) -> Replay:
        if self.replay is None:
            raise InputError(
                "This path was recorded elsewhere, so its steps cannot be repeated. "
                "That needs the original optimizer, or a run of gdviz's own."
            )
        return self.replay

    def state_at(self, step: int) -> State:
        return self.repeatable().state_at(step)

    def record(self) -> tuple[Any, ...]:
        """Plain data, for `restore` on a trace of the same run."""
        return {name: np.array(column) for name, column in self.columns.items()}, self.outcome, dict(self.findings)

    def restore(self, record: tuple[Any, ...]) -> None:
        self._record = _Record(*record)

    def release(self) -> None:
        """For a reader that goes through a very long run piece by piece, and need not keep what it has read."""
        for buffer in self._buffers.values():
            if isinstance(buffer, Spool):
                buffer.release()

    def append(self, chunk: StepChunk) -> None:
        replay, rows, first = self.repeatable(), chunk.rows, self.count
        end = first + len(chunk.rates)
        for name, part in (dict(zip(_MAIN, (*rows[:4], chunk.rates), strict=True)) | dict(rows.extras)).items():
            if name not in self._buffers:
                # Untouched pages cost nothing.
                self._buffers[name] = np.empty((end if chunk.outcome else replay.stopping.steps + 1, *part.shape[1:]))
            if isinstance(buffer := self._buffers[name], np.ndarray) and buffer[:end].nbytes > SPOOLED_BYTES:
                spool = self._buffers[name] = Spool(buffer.shape)
                spool[0:first] = buffer[:first]
            self._buffers[name][first:end] = part
        replay.keep(chunk.last)
        self._record = _Record(
            {name: each[:end] for name, each in self._buffers.items()}, chunk.outcome, chunk.findings
        )
