"""What the theory of docs/theory.md says of a run on a table. Callers silence NumPy's warnings."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.notation import rounded
from gdviz.optim.solver import Solver
from gdviz.problems.sums.batches import Batches
from gdviz.problems.sums.loss import Smoothness
from gdviz.problems.sums.problem import FiniteSum

GOLDEN = (math.sqrt(5) - 1) / 2
"""The largest ηL with η²L² + ηL ≤ 1."""


class Theory(NamedTuple):
    rate: float
    smoothness: float | None
    """L: that of J, or for a biased estimator the largest of any row."""
    variance: float
    gap: float
    """Δ, or where the lowest J is not known, the start's J, which is at least Δ."""
    gap_is_exact: bool
    is_biased: bool
    is_exact: bool
    """The run follows the true gradient."""
    failure: str
    """The assumption that does not hold, if there is one."""

    def bound(self, counts: Floats) -> Floats:
        """On the mean of E‖∇J‖² over the first `counts` steps."""
        noise = 0.0 if self.is_biased else self.rate * (self.smoothness or math.inf) * self.variance
        return 2 * self.gap / (self.rate * counts) + noise

    def best_rates(self, counts: Floats) -> Floats:
        """The constant rate with the lowest bound after `counts` steps."""
        smoothness = self.smoothness or math.inf
        if self.is_biased or not self.variance or not self.gap:
            return np.full(np.shape(counts), (GOLDEN if self.is_biased else 1) / smoothness)
        return np.minimum(1 / smoothness, np.sqrt(2 * self.gap / (smoothness * self.variance * counts)))

    def best_bound(self, counts: Floats) -> Floats:
        rates = self.best_rates(counts)
        return 2 * self.gap / (rates * counts) + rates * (self.smoothness or math.inf) * self.variance


def batches_of(solver: Solver) -> tuple[FiniteSum, Batches]:
    assert isinstance(solver.problem, FiniteSum)
    return solver.problem, solver.problem.batches(solver.method.values, solver.seed)


@lru_cache(maxsize=2)
def _smoothness(problem: FiniteSum) -> Smoothness | None:
    return problem.loss.smoothness()


def variance_at(problem: FiniteSum, batches: Batches, point: Floats, anchor: Floats | None = None) -> float:
    """Of the mean gradient of a batch without repeats. With an anchor, of its change since there."""
    loss = problem.subsampled().loss
    rows = np.arange(len(loss.target))
    gradients = loss.row_gradients(point, rows) - (0 if anchor is None else loss.row_gradients(anchor, rows))
    return float(gradients.var(axis=0).sum()) / batches.size * (batches.count - batches.size) / (batches.count - 1)


def theory_of(solver: Solver, variance: float | None = None) -> Theory:
    """Without a measured variance, it is the larger of those at the start and at the minimum."""
    problem, batches = batches_of(solver)
    start, lowest = solver.start[0], problem.minimum.point if problem.minimum else None
    is_biased = batches.estimator == "sarah" and not batches.is_exact
    if variance is None:
        variance = max(variance_at(problem, batches, point) for point in (start, lowest) if point is not None)
    constants = _smoothness(problem)
    smoothness = constants and (constants.row if is_biased else constants.whole)
    gap = float(problem.values(start) - (0 if lowest is None else problem.values(lowest)))
    failure = unmet_assumption(solver) or _too_far(solver.method.rate, smoothness or math.inf, batches, is_biased)
    variance = 0.0 if batches.is_exact else variance
    return Theory(
        solver.method.rate, smoothness, variance, max(gap, 0), lowest is not None, is_biased, batches.is_exact, failure
    )


def unmet_assumption(solver: Solver) -> str:
    """One that no choice of rate or inner loop can meet."""
    (problem, batches), method = batches_of(solver), solver.method
    if _smoothness(problem) is None:
        return "no L is known to hold everywhere for a typed curve"
    if method.maximize:
        return "the theory is for descent"
    if not (method.optimizer.is_built_in and method.optimizer.name == "gd"):
        return "the theory is for the plain rule x ← x − ηg"
    if method.schedule or method.search != "none":
        return "the theory is for a constant rate"
    if batches.shuffled and not batches.is_exact:
        return "reshuffled batches are not independent draws"
    return ""


def _too_far(rate: float, smoothness: float, batches: Batches, is_biased: bool) -> str:
    if is_biased and batches.inner > batches.size:
        return f"the inner loop, {batches.inner:,}, is longer than the batch, {batches.size:,}"
    name, most = ("(√5 − 1)/2L", GOLDEN / smoothness) if is_biased else ("1/L", 1 / smoothness)
    return f"η = {rounded(rate)} is above {name} = {rounded(most, 4)}" if rate > most * (1 + 1e-12) else ""


def theory_settings(solver: Solver, steps: int) -> dict[str, float]:
    """The rate with the lowest bound after `steps`, and an inner loop for which the bound holds."""
    theory, batches = theory_of(solver), batches_of(solver)[1]
    rate = float(theory.best_rates(np.array(max(steps, 1.0))))
    # Three digits, rounded down so that the rate stays within its limit.
    power = math.floor(math.log10(rate)) - 2
    settings = {"lr": float(f"{math.floor(rate / 10.0**power * (1 + 1e-13))}e{power}")}
    return settings | ({"inner": float(batches.size)} if theory.is_biased and batches.inner > batches.size else {})
