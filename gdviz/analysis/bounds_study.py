"""A run repeated over seeds, to measure what the bounds are about."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gdviz.analysis.bounds import Theory, batches_of, theory_of, variance_at
from gdviz.arrays import Floats, norms
from gdviz.optim.solver import Solver
from gdviz.problems.state import States

SEEDS = 8
MOST_STEPS = 10_000
_MOST_WORK = 5e8
"""Rows times parameters times steps, over all seeds."""
_FEWEST_STEPS = 16
_LONGEST_STRETCH = 256
_POINTS = 80


@dataclass(frozen=True, eq=False)
class Study:
    counts: Floats
    """The values of T, about evenly spaced in log T."""
    means: Floats
    """For each seed and each T, the mean of ‖∇J‖² over the first T iterates."""
    error_sum: float
    """Σ E‖v − ∇J‖², the left side of a biased estimator's condition."""
    estimate_sum: float
    """Σ E‖v‖²."""
    theory: Theory


def horizon(solver: Solver, steps: int) -> int:
    problem, batches = batches_of(solver)
    rows = problem.rows if not problem.loss.is_cheap else 1 if batches.is_exact else batches.size
    affordable = int(_MOST_WORK / (rows * problem.layout.size * (1 if batches.is_exact else SEEDS)))
    return max(2, min(steps, MOST_STEPS, max(_FEWEST_STEPS, affordable)))


def study(solver: Solver, steps: int) -> Iterator[Study | None]:
    """Every step is taken, whatever the stopping test. Yields None now and then, so that a caller can stop."""
    problem, batches = batches_of(solver)
    total, seeds = horizon(solver, steps), 1 if batches.is_exact else SEEDS
    counts = np.unique(np.geomspace(1, total, _POINTS).round().astype(int))
    means, variances, sums = [], [], np.zeros(2)
    for seed in range(solver.seed, solver.seed + seeds):
        squares, spreads = [], []
        for states in _stretches(solver.method.solver(problem, solver.start[0], seed), total):
            with np.errstate(all="ignore"):
                gradients = problem.gradients(np.array(states.column("x"))[:, 0])
                # A solver that asks for no estimate works on J itself.
                pairs = zip(states.column("gradient"), gradients, strict=True)
                estimates = np.array([estimate[0] if estimate else true for estimate, true in pairs])
                squares.append(norms(gradients) ** 2)
                sums += np.array([((estimates - gradients) ** 2).sum(), (estimates**2).sum()]) / seeds
                spreads.append(0.0 if batches.is_exact else _variance(solver, states))
            yield None
        with np.errstate(all="ignore"):
            means.append(np.cumsum(np.concatenate(squares))[counts - 1] / counts)
        variances.append(spreads)
    with np.errstate(all="ignore"):
        theory = theory_of(solver, float(np.nan_to_num(np.mean(variances, axis=0), nan=np.inf, posinf=np.inf).max()))
    yield Study(counts.astype(float), np.array(means), float(sums[0]), float(sums[1]), theory)


def _stretches(solver: Solver, total: int) -> Iterator[States]:
    """The first `total` states, in stretches that are short at first, where the variance changes quickly."""
    with np.errstate(all="ignore"):
        states = States([solver.first()])
    while states:
        yield states
        done = states[-1].step + 1
        with np.errstate(all="ignore"):
            states = solver.advance(states[-1], min(1 + done // 2, _LONGEST_STRETCH, total - done))


def _variance(solver: Solver, states: States) -> float:
    """At the stretch's last state that drew a batch."""
    problem, batches = batches_of(solver)
    for state in reversed(states):
        if not batches.uses_all(state.step) and state.memory:
            return variance_at(problem, batches, state.x[0], state.memory.anchor and state.memory.anchor[0])
    return 0.0
