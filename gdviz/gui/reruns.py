"""Compiles short runs that are computed over and over, as they are in a drag."""

from collections.abc import Hashable, Iterator

from gdviz.gui.worker import Job, Worker
from gdviz.optim.compiled_run import SHORT_RUN, compile_ahead
from gdviz.scene.results import Result

_FEW_STEPS = 800
"""Python takes these in a small part of a frame."""
_MOST_VARIABLES = 10
"""With more, compiling would hold up the drag that it is meant to speed."""


def _compile(result: Result) -> Iterator[None]:
    for trace in result.traces:
        if trace.replay:
            compile_ahead(trace.replay.solver, trace.replay.stopping)
            yield


class Reruns:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._kind: Hashable = None
        self._steps = 0

    def count(self, replaced: Result | None, result: Result) -> None:
        """Compiles once Python has spent about as long on the same runs as that takes."""
        problem, scene = result.problem, result.scene
        if (kind := (problem.title, scene.stop, *(run.rule for run in scene.runs))) != self._kind:
            self._kind, self._steps = kind, 0
        elif replaced and self._steps < SHORT_RUN and problem.layout.size <= _MOST_VARIABLES:
            steps = sum(trace.count for trace in replaced.all_traces if trace not in result.all_traces)
            self._steps += steps if steps > _FEW_STEPS else 0
            if self._steps >= SHORT_RUN:
                self._worker.submit(Job(lambda _: _compile(result), lambda _: None, lambda _: None))
