"""What the constraints and the L1 terms have to say about a finished run. Callers silence NumPy's warnings."""

from collections.abc import Iterator

import numpy as np

from gdviz.analysis.critical_points import optima
from gdviz.arrays import norms
from gdviz.notation import listed, rounded, rounded_point, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.problem import Constrained, Relaxed, constrained_of
from gdviz.problems.constraints.stationarity import GradientMapping, mapping_of
from gdviz.problems.l1 import HasL1
from gdviz.problems.problem import Limits

ARRIVED = (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE, Outcome.STATIONARY)
_UNSETTLED = (Outcome.STALLED, Outcome.STEP_LIMIT, Outcome.OSCILLATING)
_MOST_NAMED = 6


def standing(trace: Trace) -> str:
    """How the run's end stands to the constraints, to finish its verdict."""
    problem = trace.problem
    if isinstance(problem, Relaxed):
        return f", on {problem.name}, which is {problem.original.name} with a {problem.kind}"
    if not isinstance(problem, Constrained) or trace.outcome not in ARRIVED or "multipliers" not in trace.findings:
        return ""
    pairs = zip(problem.feasible.constraints, trace.findings["multipliers"], strict=True)
    active = [
        f"{_short(each.text)} (λ = {rounded(push, 4)})" for each, push in pairs if each.text in trace.findings["active"]
    ]
    return f", with {listed(active, _MOST_NAMED)} active" if active else ", with no constraint active"


def _short(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:30].rsplit(' ', 1)[0]} … {text[-20:].split(' ', 1)[-1]}"


def moved_start(trace: Trace) -> str:
    if not (trace.replay and (problem := constrained_of(trace.problem)) and trace.count):
        return ""
    given, start = np.array(trace.replay.solver.given, dtype=float), trace.points[0]
    with np.errstate(all="ignore"):
        if isinstance(trace.problem, Relaxed) and trace.problem.kind == "barrier":
            moved = "not strictly inside the feasible set, so it was moved" if (given != start).any() else ""
        else:
            moved = (
                "" if (given == start).all() or problem.feasible.contains(given) else "infeasible, so it was projected"
            )
    return moved and f"The start {rounded_point(given, 4)} is {moved} to {rounded_point(start, 4)}."


def remarks(trace: Trace, limits: Limits) -> Iterator[str]:
    yield moved_start(trace)
    if isinstance(trace.problem, Relaxed):
        yield _relaxation(trace, trace.problem, limits)
    if isinstance(trace.problem, HasL1) and trace.replay:
        yield _kinks(trace, trace.problem)


def _relaxation(trace: Trace, problem: Relaxed, limits: Limits) -> str:
    if trace.outcome == Outcome.UNDEFINED and problem.kind == "barrier":
        is_out = not (problem.original.feasible.pieces.values(trace.points[-1]) < 0).all()
        return "The step jumped over the barrier; search=armijo would shorten it." if is_out else ""
    sign, end = 1 if problem.weight > 0 else -1, trace.points[-1]
    if trace.outcome not in ARRIVED or not problem.pushes(end).any():
        return ""
    weight, feasible = rounded(abs(problem.weight)), problem.original.feasible
    if problem.kind == "penalty":
        excess = feasible.pieces.excess(feasible.pieces.values(end))
        worst = feasible.constraints[feasible.pieces.owners[excess.argmax()]]
        cause = f"With μ = {weight} the penalty leaves {_short(worst.text)} broken by {rounded(excess.max(), 3)}."
    else:
        cause = f"With μ = {weight} the barrier holds the run inside the set."
    if not (found := optima(mapping_of(problem.original, sign), limits)):
        return cause
    nearest = min(found, key=lambda each: float(norms(each.point - end)))
    goal, way = "minimum" if sign > 0 else "maximum", "raise" if problem.kind == "penalty" else "lower"
    return f"{cause} The constrained {goal} is at {rounded_point(nearest.point, 4)}; {way} the weight to end nearer."


def _kinks(trace: Trace, problem: HasL1) -> str:
    solver, end = trace.repeatable().solver, trace.points[-1]
    l1 = problem.l1(solver.method.sign)
    if not solver.thresholds:
        stride = np.abs(np.diff(trace.points[-8:], axis=0)).max(axis=0, initial=0)
        crosses = (l1.weights > 0) & (np.abs(end - l1.centres) < stride)
        is_refused = isinstance(problem, Constrained) and not problem.feasible.is_box
        if crosses.any() and trace.outcome in _UNSETTLED and not is_refused:
            return "Steps along a subgradient keep crossing the kink of an L1 term. ista and fista land on it exactly."
        return ""
    held = [f"{symbol(problem.variables[i])} at {rounded(end[i])}" for i in np.flatnonzero(l1.at_kinks(end))]
    return f"The L1 terms hold exactly: {listed(held, 2 * _MOST_NAMED)}." if held and trace.outcome in ARRIVED else ""


def held_askew(trace: Trace) -> str:
    """Why a projected run rests where the KKT conditions fail, if its steps do not follow the gradient."""
    if not (trace.replay and trace.steps and trace.outcome in _UNSETTLED):
        return ""
    solver = trace.replay.solver
    if not (isinstance(solver.measure, GradientMapping) and solver.estimator.exact):
        return ""
    last = trace.replay.explain(trace.steps)
    if last.unprojected is None or last.gradient is None:
        return ""
    step, gradient = last.unprojected - last.point, last.gradient
    is_undone = norms(last.move) < 0.01 * norms(step)
    is_askew = abs(step @ gradient) < (1 - 1e-6) * norms(step) * norms(gradient)
    if not (
        is_undone and is_askew and trace.gradient_norms[-1] * norms(step) > 10 * norms(last.move) * norms(gradient)
    ):
        return ""
    return (
        "This rule's step is not along the gradient, and here the projection undoes it, although "
        f"{trace.problem.name} still slopes along the boundary. gd and momentum come to rest only where it does not."
    )
