"""Settings besides the rate that have no good default, since they are in the problem's own units."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gdviz.analysis.constrained_framing import weight_for
from gdviz.analysis.critical_points import MOST_VARIABLES, within
from gdviz.analysis.framing import frame
from gdviz.caching import cached_with_owner
from gdviz.errors import InputError
from gdviz.optim.method import Method, make_method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.rules import GOAL
from gdviz.optim.solvers.bfgs import SCALE
from gdviz.optim.stopping import Stopping
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.problem import CONSTRAINT, WEIGHT, Constrained
from gdviz.problems.problem import HasVariables, Limits, Problem

_SEARCH_STEPS = 200
_USUAL_WIDTHS = (2, 50)
_USUAL_RADIUS = 0.05

Suggestion = Callable[[Any, tuple[float, ...], bool], float]


def suggestions_for(problem: Problem, method: Method) -> dict[str, Suggestion]:
    """By setting, a function of the problem, the start and whether to climb. Zooming changes none of them."""
    optimizer = method.optimizer
    if not isinstance(problem, HasVariables):
        return {}
    found: dict[str, Suggestion] = {}
    if WEIGHT in method.table and WEIGHT.applies(method.values):
        found[WEIGHT.name] = lambda problem, start, maximize: _weight(
            problem, str(method.values[CONSTRAINT.name]), maximize
        )
    if optimizer.is_built_in and optimizer.name == "sam":
        return found | {"rho": _radius}
    if optimizer.length:
        return found | {optimizer.length: _first_length}
    if any(each is SCALE for each in optimizer.settings):
        return found | {SCALE.name: _inverse_curvature}
    # A value that the user wrote into a rule is meant.
    return found | {GOAL.name: _best_value} if any(each is GOAL for each in optimizer.settings) else found


def _view(problem: HasVariables, maximize: bool) -> Limits:
    try:
        return frame(problem, maximize).limits
    except InputError:
        return ()


@cached_with_owner(4)
def _weight(problem: Constrained, kind: str, maximize: bool) -> float:
    with np.errstate(all="ignore"):
        return weight_for(problem, -1 if maximize else 1, kind, view) if (view := _view(problem, maximize)) else 1.0


def _radius(problem: HasVariables, start: tuple[float, ...], maximize: bool) -> float:
    """The usual one at a usual scale, and else about a hundredth of the view."""
    width = min((high - low for low, high in _view(problem, maximize)), default=_USUAL_WIDTHS[0])
    if _USUAL_WIDTHS[0] <= width <= _USUAL_WIDTHS[1]:
        return _USUAL_RADIUS
    return float(f"5e{math.floor(math.log10(width / 200))}")


def _width(problem: HasVariables, start: tuple[float, ...], maximize: bool) -> float:
    """Of the view's narrowest side, or enough to be clear of the rounding of a far start."""
    width = min((high - low for low, high in _view(problem, maximize)), default=_USUAL_WIDTHS[0])
    return max(width, 1e-9 * max(map(abs, start)))


def _first_length(problem: HasVariables, start: tuple[float, ...], maximize: bool) -> float:
    """Round, and about a tenth of the view."""
    most = _width(problem, start, maximize) / 7
    return max(each for digit in (0.5, 1, 2, 5) if (each := float(f"{digit}e{math.floor(math.log10(most))}")) <= most)


def _inverse_curvature(problem: HasVariables, start: tuple[float, ...], maximize: bool) -> float:
    """The textbook's 1, unless a search could not make up for it."""
    with np.errstate(all="ignore"):
        slope = math.hypot(*problem.subsampled().gradients(np.array(start)))
    if not 1e-250 < slope < 1e250 or 1e-8 < slope < 1e8:
        return 1.0
    decade = math.floor(math.log10(_width(problem, start, maximize) / slope / 4))
    return float(f"1e{decade}") if abs(decade) > 10 else 1.0


@cached_with_owner(16)
def _best_value(problem: HasVariables, start: tuple[float, ...], maximize: bool) -> float:
    """The best among the optima in view and the one that BFGS reaches from the start."""
    sign, goal = (-1, Outcome.MAXIMUM) if maximize else (1, Outcome.MINIMUM)
    with np.errstate(all="ignore"):
        first = float(problem.values(np.array(start)))
        if problem.optimum is not None and not maximize:
            found = [float(problem.values(problem.optimum))]
        else:
            found = [each.value for each in within(problem, _view(problem, maximize)) if each.kind == goal]
            # An exact search copes with any scale, but is too dear for the many steps of many variables.
            search, steps = "exact" if len(start) <= MOST_VARIABLES else "armijo", _SEARCH_STEPS + 10 * len(start)
            method = make_method("bfgs", {"search": search}, problem, steps, maximize)
            tol = 1e-12 * float(np.linalg.norm(problem.gradients(np.array(start))))
            trace = Trace.of(method.solver(problem, start, 0), Stopping(steps, tol=tol))
            if trace.outcome not in (Outcome.DIVERGED, Outcome.UNDEFINED):
                found.append(float(trace.values[-1]))
    if not found:
        # f has no floor that way, so any value beyond the start is as good a goal as another.
        return 0.0 if sign * first > 0 else first - sign * max(1.0, abs(first))
    best = sign * min(sign * each for each in found)
    dust = 1e-15 * (abs(best) + abs(first - best))
    return next(each for each in (0.0, float(f"{best:.6g}"), best) if abs(each - best) <= dust)
