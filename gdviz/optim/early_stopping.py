"""Ends a run at its lowest validation loss. Steps are held back until a later one is known to be better."""

from collections.abc import Iterator

import numpy as np

from gdviz.arrays import Floats
from gdviz.optim.chunks import StepChunk
from gdviz.optim.outcomes import Outcome
from gdviz.optim.solver import Solver
from gdviz.problems.problem import VALIDATION


def until_best(solver: Solver, chunks: Iterator[StepChunk], patience: int) -> Iterator[StepChunk]:
    """It looks `patience` steps past the best so far. While it does, the chunks are empty."""
    held: list[StepChunk] = []
    lowest, best, before = np.inf, 0, None
    for chunk in chunks:
        first, losses = chunk.last.step + 1 - len(chunk.rates), chunk.rows.extras[VALIDATION]
        for row in np.flatnonzero(losses < lowest).tolist():
            if losses[row] < lowest and _is_within(losses[:row], first, best, patience):
                lowest, best = losses[row], first + row
        if best >= first and held:
            yield from held
            before, held = held[-1].last, []
        held.append(chunk)
        if chunk.outcome and best == chunk.last.step:
            yield chunk
            return
        if chunk.outcome or not _is_within(losses, first, best, patience):
            break
        if before:
            yield StepChunk(chunk.rows.head(0), chunk.rates[:0], before)
    count = len(held[0].rates) - (held[0].last.step - best)
    with np.errstate(all="ignore"):
        state = before or solver.first()
        state = solver.advance(state, best - state.step)[-1] if best > state.step else state
        rows = held[0].rows.head(count)
        findings = {**solver.problem.monitor(solver.estimator).findings(state, rows), **solver.findings(state)}
    yield StepChunk(rows, held[0].rates[:count], state, Outcome.EARLY_STOP, findings)


def _is_within(losses: Floats, first: int, best: int, patience: int) -> bool:
    """Whether no loss has yet been measured that is `patience` steps past the best."""
    return bool(np.isnan(losses[max(0, best + patience - first) :]).all())
