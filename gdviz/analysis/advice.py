"""A run's outcome in plain words, and advice where it has been checked."""

import numpy as np

from gdviz.analysis.landmarks import rises_around, within
from gdviz.analysis.remedies import Change, Trials, calming, going_farther
from gdviz.arrays import Floats, norms
from gdviz.notation import counted, rounded, rounded_point
from gdviz.optim.critical import examine, examine_across
from gdviz.optim.method import Method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.probing import falls_forever, rise
from gdviz.optim.trace import Trace
from gdviz.problems.problem import Limits, Problem

_EDGES = {"gd": "2/L", "momentum": "2(1 + β)/L", "nesterov": "2(1 + β)/((1 + 2β)L)"}
_WORDS = {
    Outcome.MINIMUM: "reached a minimum{at} in {steps}",
    Outcome.MAXIMUM: "reached a maximum{at} in {steps}",
    Outcome.SADDLE: "stopped on a saddle{at} after {steps}",
    Outcome.STATIONARY: "stopped on a stationary point{at} after {steps}; the second-derivative test is inconclusive",
    Outcome.STALLED: "stalled{at} after {steps}, without reaching a point of zero slope",
    Outcome.OSCILLATING: "is still oscillating after {steps}, without settling",
    Outcome.DIVERGED: "diverged within {steps}",
    Outcome.UNDEFINED: "stepped to where {f} or its gradient is undefined{at}, on step {last}",
    Outcome.STEP_LIMIT: "stopped{at} at the limit of {steps}",
}


def verdict(trace: Trace) -> str:
    """What follows the run's name in a sentence."""
    if trace.outcome is None:
        return "is running"
    at = f" at {rounded_point(_at_a_glance(trace), 4)}" if trace.points.shape[1] else ""
    steps, name = counted(trace.steps, "step"), trace.stepper.problem.name
    return _WORDS[trace.outcome].format(at=at, steps=steps, last=trace.steps, f=name)


def _at_a_glance(trace: Trace) -> Floats:
    """A run that arrived at (1, 3e-9) from afar arrived at (1, 0)."""
    end = trace.points[-1]
    has_arrived = trace.outcome in (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE)
    return np.where(has_arrived & (np.abs(end) < 1e-5 * np.abs(trace.points[0])), 0.0, end)


def advice(trace: Trace, limits: Limits) -> str:
    remark = trace.stepper.problem.remark(trace.outcome) if trace.outcome else ""
    return _joined(_general_advice(trace, limits), remark)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _general_advice(trace: Trace, limits: Limits) -> str:
    if trace.outcome is None or not trace.points.shape[1]:
        return ""
    with np.errstate(all="ignore"):
        match trace.outcome:
            case Outcome.MINIMUM | Outcome.MAXIMUM:
                return _better_elsewhere(trace, limits)
            case Outcome.SADDLE:
                return _way_out(trace)
            case Outcome.STATIONARY:
                return _surroundings(trace, limits)
            case Outcome.STALLED:
                return _why_stalled(trace, limits)
            case Outcome.UNDEFINED:
                return calming(trace, limits)
            case Outcome.STEP_LIMIT:
                return _unbounded(trace) or _held_back(trace) or _why_unfinished(trace, limits)
        return _unbounded(trace) or _held_back(trace) or _overshooting(trace, limits)


def curvatures(problem: Problem, point: Floats) -> tuple[Floats, Floats] | None:
    """The Hessian's eigenvalues, rising, and its eigenvectors as rows."""
    with np.errstate(all="ignore"):
        hessian = problem.hessians(point[None])[0]
    if not np.isfinite(hessian).all():
        return None
    eigenvalues, vectors = np.linalg.eigh(hessian)
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(point))]
    return eigenvalues, np.where(np.abs(vectors) < 1e-12, 0, vectors * np.sign(largest)).T


def stable_limit(problem: Problem, method: Method, point: Floats) -> tuple[str, float] | None:
    """The rate above which the method is unstable near the point, as a formula and a number."""
    is_plain = method.is_elementwise and method.values["schedule"] == "constant" and method.rule.is_built_in
    if not is_plain or method.rule.name not in _EDGES or not (found := curvatures(problem, point)):
        return None
    steepest = -found[0][0] if method.maximize else found[0][-1]
    if steepest <= 0:
        return None
    beta = float(method.values.get("beta", 0))
    look_ahead = 1 + 2 * beta if method.rule.name == "nesterov" else 1
    return _EDGES[method.rule.name], float(2 * (1 + beta) / (look_ahead * steepest))


def _better_elsewhere(trace: Trace, limits: Limits) -> str:
    sign, end = trace.stepper.method.sign, trace.points[-1]
    if (trace.outcome == Outcome.MINIMUM) != (sign > 0):
        if trace.steps and trace.stepper.method.rule.direction == "newton" and trace.stepper.method.search == "none":
            return "Newton's method heads for any point of zero slope. Add search=armijo to keep it on course."
        return f"The gradient is zero on a {trace.outcome}, so the run stops there. Shift the start a little."
    peers = [each for each in within(trace.stepper.problem, limits) if each.kind == trace.outcome]
    if not peers:
        return ""
    own, best = (
        min(peers, key=lambda each: float(norms(each.point - end))),
        min(peers, key=lambda each: sign * each.value),
    )
    margin = 1e-14 * abs(best.value) + 1e-6 * abs(trace.values[0] - best.value)
    is_elsewhere = own is not best or norms(own.point - end) > 0.1 * norms(np.ptp(limits, axis=1))
    if not is_elsewhere or sign * (trace.values[-1] - best.value) <= margin:
        return ""
    if own is not best and abs(own.value - best.value) <= margin:
        return ""
    place = f"{rounded_point(best.point, 4)}, where {trace.stepper.problem.name} = {rounded(best.value, 4)}"
    return f"A local {trace.outcome}: a {'lower' if sign > 0 else 'higher'} one lies at {place}."


def _way_out(trace: Trace) -> str:
    if not (found := curvatures(trace.stepper.problem, trace.points[-1])):
        return ""
    direction, verb = (found[1][0], "falls") if trace.stepper.method.sign > 0 else (found[1][-1], "rises")
    return f"A saddle: {trace.stepper.problem.name} {verb} along ±{rounded_point(direction, 3)}."


def _surroundings(trace: Trace, limits: Limits) -> str:
    """Looks around the critical point itself. From where the run stopped, f is always lower towards that."""
    problem, sign, end = trace.stepper.problem, trace.stepper.method.sign, trace.points[-1]
    distance, way = 0.01 * float(np.ptp(limits, axis=1).min()), norms(trace.points[-1:] - trace.points[0])
    nearby = (each(problem, end[None], np.fmax(way, distance)) for each in (examine, examine_across))
    centre = next((each.points[0] for each in nearby if each.found[0] and norms(each.points - end) <= way / 4), end)
    distance = max(distance, 3 * float(norms(centre - end)))
    headings, around = rises_around(problem, centre, distance)
    noise = 1e-9 * np.abs(np.nan_to_num(around)).max()
    # A way down must lead down from the run's own end too, and not only over a rim.
    nearer, from_end = rises_around(problem, centre, distance / 3)[1], rises_around(problem, end, distance)[1]
    if (is_better := np.max(sign * np.array([around, nearer, from_end]), axis=0) < -noise).any():
        heading = rounded_point(headings[np.argmax(is_better)], 3)
        return f"{problem.name} is {'lower' if sign > 0 else 'higher'} along {heading}."
    if not (sign * around >= -noise).all():
        return ""
    if found := curvatures(problem, centre):
        flattest = found[1][np.abs(found[0]).argmin()]
        if np.abs(rise(problem, centre, centre + distance * flattest)) < 1e-3 * np.abs(around).max():
            return f"{problem.name} has next to no curvature along ±{rounded_point(flattest, 3)}."
    if (sign * around > 0).all():
        higher, kind = ("higher", "minimum") if sign > 0 else ("lower", "maximum")
        return f"{problem.name} is {higher} at every point tried {rounded(distance, 2)} away, as around a {kind}."
    return ""


def _why_stalled(trace: Trace, limits: Limits) -> str:
    problem, method, slope = trace.stepper.problem, trace.stepper.method, rounded(trace.slopes[-1], 3)
    start, end = trace.points[0], trace.points[-1]
    plunge, fall = -method.sign * rise(problem, np.array([end + 1e-6 * (start - end), start]), end)
    if plunge > 0.25 * fall > 0 and trace.slopes[-1] > 1e6 * trace.slopes[0]:
        return f"{problem.name} {'plunges' if method.sign > 0 else 'soars'} here, as it does at a pole."
    if cause := _held_back(trace):
        return cause
    if trace.slopes[-1] == 0:
        cause = "The ground is level here, to the last digit."
    elif trace.stopping.test == "gradient" and trace.slopes[-1] <= trace.stopping.tol:
        cause = f"The slope, {slope}, is within the tolerance but not zero."
    else:
        cause = f"The steps became small, but the slope is still {slope}."
    return _joined(cause, going_farther(trace, limits) or _better_start(trace, limits))


def _better_start(trace: Trace, limits: Limits) -> str:
    problem, sign = trace.stepper.problem, trace.stepper.method.sign
    goal = Outcome.MINIMUM if sign > 0 else Outcome.MAXIMUM
    points = [each.point for each in within(problem, limits) if each.kind == goal]
    if not points:
        return ""
    nearest = min(points, key=lambda point: float(norms(point - trace.points[-1])))
    return f"Start nearer the {goal} at {rounded_point(nearest, 4)}."


def _held_back(trace: Trace) -> str:
    """Why a run rests on a slope, if its own settings are the cause."""
    method, moves = trace.stepper.method, norms(np.diff(trace.points[-2:], axis=0))
    if not trace.steps or moves[0] > 1e-4 * norms(trace.points[-1] - trace.points[0]):
        return ""
    if method.values["schedule"] != "constant" and trace.rates[-1] < 1e-3 * method.rate:
        # A schedule is meant to end so. It is at fault only if much of the slope is left.
        if trace.outcome == Outcome.STALLED or trace.slopes[-1] > 1e-3 * np.nanmax(trace.slopes):
            return f"The schedule has shrunk the rate to {rounded(trace.rates[-1], 3)}, before the run could arrive."
        return ""
    if method.rule.is_built_in and method.values.get("weight_decay"):
        remedy = Trials(trace).best([Change("set weight_decay=0", {"weight_decay": 0.0})])
        return remedy and f"Weight decay pulls towards the origin, so the run settles short. {remedy}"
    return ""


def _why_unfinished(trace: Trace, limits: Limits) -> str:
    problem, method = trace.stepper.problem, trace.stepper.method
    values = method.sign * trace.values[np.isfinite(trace.values)]
    if len(values) < 20:
        return ""
    _, _, third, fourth = np.array_split(values, 4)
    if not trace.stepper.estimator.exact and method.values["schedule"] == "constant":
        spread = np.append(third, fourth).std()
        # A steady fall has a gain of 1.7 such spreads. Noise alone has next to none.
        if abs(third.mean() - fourth.mean()) < 1.2 * spread:
            return _joined(f"{problem.name} has levelled off on its noise floor.", calming(trace, limits))
    if (optimum := problem.optimum()) is not None and method.sign > 0:
        left, whole = norms(trace.points[[-1, 0]] - optimum)
        if 0.5 * whole < left < whole:
            remedy = going_farther(trace, limits) or "Raise the steps."
            return f"It has come only {1 - left / whole:.1%} of the way to the optimum. {remedy}"
    way = norms(trace.points[-1] - trace.points[0])
    if way < 0.01 * norms(np.ptp(limits, axis=1)) and trace.slopes[-1] > 0.5 * trace.slopes[0]:
        remedy = going_farther(trace, limits) or _better_start(trace, limits)
        return remedy and f"It has hardly moved. {remedy}"
    return ""


def _last_finite(trace: Trace) -> int:
    return int(np.flatnonzero(np.isfinite(trace.values))[-1])


def _unbounded(trace: Trace) -> str:
    last, sign, problem = _last_finite(trace), trace.stepper.method.sign, trace.stepper.problem
    if last == 0 or not sign * rise(problem, trace.points[0], trace.points[last]) < 0:
        return ""
    # On x³ the ground falls for ever beyond 0, but a path whose slope is fading will not get there.
    if trace.outcome != Outcome.DIVERGED and not trace.slopes[last] >= 0.999 * trace.slopes[last - 1]:
        return ""
    point = trace.points[last : last + 1]
    # Far out, steps are lost in rounding.
    heading = point - trace.points[last - 1 if (point != trace.points[last - 1]).any() else 0]
    if not falls_forever(problem, point, heading, sign)[0]:
        return ""
    return f"{problem.name} is unbounded {'below' if sign > 0 else 'above'} along this path."


def _overshooting(trace: Trace, limits: Limits) -> str:
    cause = _unstable(trace)
    if not cause and trace.outcome == Outcome.OSCILLATING:
        cause = "Each step overshoots, and a later one comes back."
    edge = stable_limit(trace.stepper.problem, trace.stepper.method, trace.points[0])
    return _joined(cause, calming(trace, limits, edge[1] if edge else np.inf))


def _unstable(trace: Trace) -> str:
    problem, method = trace.stepper.problem, trace.stepper.method
    first, last = (stable_limit(problem, method, trace.points[step]) for step in (0, _last_finite(trace)))
    if not last or method.rate < last[1] * (1 - 1e-12):
        return ""
    is_quadratic = first is not None and abs(first[1] - last[1]) <= 1e-9 * last[1]
    (formula, limit), place = (
        (first, "at the start") if first and method.rate > first[1] else (last, "where the run ends")
    )
    relation = "is above" if method.rate > limit * (1 + 1e-12) else "equals"
    where = "" if is_quadratic else f", with L the largest curvature {place}"
    return f"η = {rounded(method.rate)} {relation} {formula} = {rounded(limit, 4)}{where}."
