"""A learning rate that suits a problem, found by short rehearsals."""

import math
from collections.abc import Sequence

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.optim.method import Method
from gdviz.optim.stepper import Stepper
from gdviz.problems.problem import Limits, Problem

_REHEARSAL_STEPS = 80
_RUNGS = 90
_FORMULA_RUNGS = 14
_LONGEST_STEP = 0.14
"""As a share of the view's diagonal: the best rate on a bowl takes one step, which shows nothing."""


def suggest_rate(problem: Problem, method: Method, start: Sequence[float], limits: Limits, seed: int) -> float:
    if method.has_natural_rate:
        return 1.0
    if not problem.variables:
        return problem.usual_rates.get(method.rule.name, method.rate)
    problem = problem.rehearsal()
    low, high = np.array(limits).T
    longest = _LONGEST_STEP * float(norms(high - low))
    sign = method.sign

    def rehearse(rate: float, steps: int) -> Floats:
        stepper = Stepper(problem, method.with_values(lr=rate), start, seed)
        first = stepper.first()
        return np.array([problem.point(state[1]) for state in (first, *stepper.advance(first, steps))])

    with np.errstate(all="ignore"):
        unit_step = float(norms(np.diff(rehearse(1.0, 1), axis=0))[0])
        if not 1e-12 < unit_step < math.inf:
            return method.rate
        # A rule with memory gathers speed, or keeps it on any slope, so it sets off more gently.
        ladder = _ladder(longest / unit_step / (3 if method.recipe.state else 1))
        # A formula that none of the first rungs suits has no good rate, but unscaled data may need the last.
        ladder = ladder[: _FORMULA_RUNGS if problem.scalar_leaves else None]
        best: tuple[float, float] | None = None
        for rate in ladder:
            path = rehearse(rate, _REHEARSAL_STEPS)
            values = sign * problem.values(path)
            if not (norms(np.diff(path, axis=0)).max() <= 2 * longest and np.isfinite(values).all()):
                continue
            score = float(values[-_REHEARSAL_STEPS // 4 :].mean())
            if best and score > best[0] - 1e-4 * abs(values[0] - best[0]):
                if best[0] < values[0]:
                    break
                continue
            best = score, rate
    # With none, f has no floor or no domain that way, and a gentle rate shows the run setting off.
    return best[1] if best else ladder[3]


def _ladder(top: float) -> list[float]:
    """Rates of the form 1, 2 or 5 times a power of ten, from `top` down."""
    decade = math.floor(math.log10(max(top, 1e-280)))
    rungs = [float(f"{digit}e{decade - down}") for down in range(_RUNGS) for digit in (5, 2, 1)]
    return [rate for rate in rungs if rate <= max(top, 1e-280)][:_RUNGS]
