"""A run's outcome in plain words, and advice where it has been checked."""

import numpy as np

from gdviz.analysis.conditions import held_askew, remarks, standing
from gdviz.analysis.convergence import stable_sharpness
from gdviz.analysis.critical_points import rises_around, within
from gdviz.analysis.remedies import Change, FinishedRun, Trials, calming, going_farther
from gdviz.arrays import Floats, norms
from gdviz.notation import counted, rounded, rounded_point
from gdviz.optim.critical import examine, examine_across
from gdviz.optim.method import Method
from gdviz.optim.outcomes import Outcome
from gdviz.optim.probing import falls_forever, rise
from gdviz.optim.rules import GOAL
from gdviz.optim.solvers.newton import newton
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.stationarity import Face, GradientMapping
from gdviz.problems.problem import HasHessian, HasVariables, Limits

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
    Outcome.EARLY_STOP: "stopped{at} after {steps}, where the validation loss was lowest",
}


def verdict(trace: Trace) -> str:
    """What follows the run's name in a sentence."""
    if trace.outcome is None:
        return f"was cut short, since {trace.fault}" if trace.fault else "is running"
    if trace.provenance.verdict:
        return trace.provenance.verdict
    at = f" at {rounded_point(at_a_glance(trace), 4)}" if trace.points.shape[1] else ""
    steps, name = counted(trace.steps, "step"), trace.problem.name
    words = _WORDS[trace.outcome].format(at=at, steps=steps, last=trace.steps, f=name)
    if trace.outcome == Outcome.STEP_LIMIT and not trace.replay:
        words = f"ends{at} after {steps}"
    elif trace.outcome == Outcome.STEP_LIMIT and not trace.steps:
        words = f"starts{at}, and has taken no step" if at else "has taken no step"
    if isinstance(trace.problem, Constrained):
        words = words.replace("reaching a point of zero slope", "meeting the KKT conditions")
    clause, semicolon, rest = words.partition(";")
    return clause + standing(trace) + semicolon + rest


def at_a_glance(trace: Trace, step: int = -1) -> Floats:
    """A run that arrived at (1, 3e-9) from afar arrived at (1, 0)."""
    end = trace.points[step]
    has_arrived = step == -1 and trace.outcome in (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE)
    # Each coordinate has its own scale, which a few early iterates give even if it starts at 0.
    reach = np.abs(trace.points[:50]).max(axis=0)
    is_dust = (np.abs(end) < 1e-5 * reach) & (has_arrived | (np.abs(end) < 1e-5 * np.abs(end).max(initial=0)))
    return np.where(is_dust & (trace.outcome != Outcome.UNDEFINED), 0.0, end)


def advice(trace: Trace, limits: Limits) -> str:
    if trace.outcome is None:
        return ""
    if not trace.replay:
        return trace.provenance.advice
    if trace.outcome == Outcome.EARLY_STOP:
        return "" if trace.steps else "No step lowered the validation loss. Try a lower rate, or more patience."
    run = FinishedRun.of(trace)
    with np.errstate(all="ignore"):
        own, askew = list(remarks(trace, limits)), held_askew(trace)
    return _joined(
        *own, askew or (_general_advice(run, limits) if run else ""), trace.problem.report.remark(trace.outcome)
    )


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _general_advice(run: FinishedRun, limits: Limits) -> str:
    with np.errstate(all="ignore"):
        match run.outcome:
            case Outcome.MINIMUM | Outcome.MAXIMUM:
                return _better_elsewhere(run, limits)
            case Outcome.SADDLE:
                return _way_out(run)
            case Outcome.STATIONARY:
                return _surroundings(run, limits)
            case Outcome.STALLED:
                return _why_stalled(run, limits)
            case Outcome.UNDEFINED:
                return calming(run, limits)
            case Outcome.STEP_LIMIT:
                return _unbounded(run) or _held_back(run) or _why_unfinished(run, limits)
        return _unbounded(run) or _held_back(run) or _overshooting(run, limits)


def curvatures(problem: HasHessian, point: Floats) -> tuple[Floats, Floats] | None:
    """The Hessian's eigenvalues, rising, and its eigenvectors as rows."""
    with np.errstate(all="ignore"):
        hessian = problem.hessians(point[None])[0]
    if not np.isfinite(hessian).all():
        return None
    eigenvalues, vectors = np.linalg.eigh(hessian)
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(point))]
    return eigenvalues, np.where(np.abs(vectors) < 1e-12, 0, vectors * np.sign(largest)).T


def stable_limit(problem: HasHessian, method: Method, point: Floats) -> tuple[str, float] | None:
    """The rate above which the method is unstable near the point, as a formula and a number."""
    if not (edge := stable_sharpness(method)) or not (found := curvatures(problem, point)):
        return None
    steepest = -found[0][0] if method.maximize else found[0][-1]
    return (_EDGES[method.optimizer.name], float(method.rate * edge[1] / steepest)) if steepest > 0 else None


def _better_elsewhere(run: FinishedRun, limits: Limits) -> str:
    sign, end = run.method.sign, run.points[-1]
    if (run.outcome == Outcome.MINIMUM) != (sign > 0):
        if run.steps and run.method.direction is newton and run.method.search == "none":
            return "Newton's method heads for any point of zero slope. Add search=armijo to keep it on course."
        if run.steps and run.method.optimizer.is_built_in and run.method.optimizer.name == "barzilai-borwein":
            return "Like Newton's method, it heads for any point of zero slope. Try another start or first rate."
        if isinstance(_face(run), Face):
            return f"The constraints balance the gradient on a {run.outcome} too. Shift the start a little."
        return f"The gradient is zero on a {run.outcome}, so the run stops there. Shift the start a little."
    peers = [each for each in within(run.problem, limits) if each.kind == run.outcome]
    if not peers:
        return ""
    own, best = (
        min(peers, key=lambda each: float(norms(each.point - end))),
        min(peers, key=lambda each: sign * each.value),
    )
    margin = 1e-14 * abs(best.value) + 1e-6 * abs(run.values[0] - best.value)
    is_elsewhere = own is not best or norms(own.point - end) > 0.1 * norms(np.ptp(limits, axis=1))
    if not is_elsewhere or sign * (run.values[-1] - best.value) <= margin:
        return ""
    if own is not best and abs(own.value - best.value) <= margin:
        return ""
    place = f"{rounded_point(best.point, 4)}, where {run.problem.name} = {rounded(best.value, 4)}"
    return f"A local {run.outcome}: a {'lower' if sign > 0 else 'higher'} one lies at {place}."


def _face(run: FinishedRun) -> HasVariables:
    return run.problem.face(run.points[-1]) if isinstance(run.problem, GradientMapping) else run.problem


def _way_out(run: FinishedRun) -> str:
    if not (found := curvatures(_face(run), run.points[-1])):
        return ""
    direction, verb = (found[1][0], "falls") if run.method.sign > 0 else (found[1][-1], "rises")
    return f"A saddle: {run.problem.name} {verb} along ±{rounded_point(direction, 3)}."


def _along_face(run: FinishedRun) -> str:
    if not (found := curvatures(_face(run), run.points[-1])) or np.abs(found[0]).min() > 1e-6 * np.abs(found[0]).max():
        return ""
    flattest = rounded_point(found[1][np.abs(found[0]).argmin()], 3)
    return f"Along the boundary, ±{flattest}, {run.problem.name} has next to no slope or curvature."


def _surroundings(run: FinishedRun, limits: Limits) -> str:
    """Looks around the critical point itself. From where the run stopped, f is always lower towards that."""
    problem, sign, end = run.problem, run.method.sign, run.points[-1]
    if isinstance(_face(run), Face):
        return _along_face(run)
    distance, way = 0.01 * float(np.ptp(limits, axis=1).min()), norms(run.points[-1:] - run.points[0])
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


def _why_stalled(run: FinishedRun, limits: Limits) -> str:
    problem, method, slope = run.problem, run.method, rounded(run.gradient_norms[-1], 3)
    start, end = run.points[0], run.points[-1]
    plunge, fall = -method.sign * rise(problem, np.array([end + 1e-6 * (start - end), start]), end)
    if plunge > 0.25 * fall > 0 and run.gradient_norms[-1] > 1e6 * run.gradient_norms[0]:
        return f"{problem.name} {'plunges' if method.sign > 0 else 'soars'} here, as it does at a pole."
    if cause := _held_back(run):
        return cause
    if run.gradient_norms[-1] == 0 and 0 < np.abs(problem.gradients(start)).max() < 1e-150:
        return f"The slope is too small to square in floating point. Multiply {problem.name} by a large constant."
    if run.gradient_norms[-1] == 0:
        cause = "The ground is level here, to the last digit."
    elif run.stopping.test == "gradient" and run.gradient_norms[-1] <= run.stopping.tol:
        cause = f"The slope, {slope}, is within the tolerance but not zero."
    else:
        cause = f"The steps became small, but the slope is still {slope}."
    return _joined(cause, going_farther(run, limits) or _better_start(run, limits))


def _better_start(run: FinishedRun, limits: Limits) -> str:
    problem, sign = run.problem, run.method.sign
    goal = Outcome.MINIMUM if sign > 0 else Outcome.MAXIMUM
    points = [each.point for each in within(problem, limits) if each.kind == goal]
    if not points:
        return ""
    nearest = min(points, key=lambda point: float(norms(point - run.points[-1])))
    return f"Start nearer the {goal} at {rounded_point(nearest, 4)}."


def _held_back(run: FinishedRun) -> str:
    """Why a run rests on a slope, if its own settings are the cause."""
    method, moves = run.method, norms(np.diff(run.points[-2:], axis=0))
    if not run.steps or moves[0] > 1e-4 * norms(run.points[-1] - run.points[0]):
        return ""
    if method.schedule and run.rates[-1] < 1e-3 * method.rate:
        # A schedule is meant to end so. It is at fault only if much of the slope is left.
        if run.outcome == Outcome.STALLED or run.gradient_norms[-1] > 1e-3 * np.nanmax(run.gradient_norms):
            return f"The schedule has shrunk the rate to {rounded(run.rates[-1], 3)}, before the run could arrive."
        return ""
    if method.has_goal and abs(run.values[-1] - (goal := float(method.values[GOAL.name]))) <= 1e-9 * np.ptp(run.values):
        return f"{run.problem.name} has reached f_star = {rounded(goal)}, where the steps vanish."
    if method.pull:
        remedy = Trials(run).best([Change("set weight_decay=0", {"weight_decay": 0.0})])
        return remedy and f"Weight decay pulls towards the origin, so the run settles short. {remedy}"
    return ""


def _why_unfinished(run: FinishedRun, limits: Limits) -> str:
    problem, method = run.problem, run.method
    values = method.sign * run.values[np.isfinite(run.values)]
    if len(values) < 20:
        return ""
    _, _, third, fourth = np.array_split(values, 4)
    if not run.is_exact and not method.schedule:
        spread = np.append(third, fourth).std()
        # A steady fall has a gain of 1.7 such spreads. Noise alone has next to none.
        if abs(third.mean() - fourth.mean()) < 1.2 * spread:
            return _joined(f"{problem.name} has levelled off on its noise floor.", calming(run, limits))
    if (optimum := problem.optimum) is not None and method.sign > 0:
        left, whole = norms(run.points[[-1, 0]] - optimum)
        if 0.5 * whole < left < whole:
            remedy = going_farther(run, limits) or "Raise the steps."
            return f"It has come only {1 - left / whole:.1%} of the way to the optimum. {remedy}"
    way = norms(run.points[-1] - run.points[0])
    if way < 0.01 * norms(np.ptp(limits, axis=1)) and run.gradient_norms[-1] > 0.5 * run.gradient_norms[0]:
        remedy = going_farther(run, limits) or _better_start(run, limits)
        return remedy and f"It has hardly moved. {remedy}"
    return ""


def _last_finite(run: FinishedRun) -> int:
    return int(np.flatnonzero(np.isfinite(run.values))[-1])


def _unbounded(run: FinishedRun) -> str:
    last, sign, problem = _last_finite(run), run.method.sign, run.problem
    if last == 0 or not sign * rise(problem, run.points[0], run.points[last]) < 0:
        return ""
    # On x³ the ground falls for ever beyond 0, but a path whose slope is fading will not get there.
    if run.outcome != Outcome.DIVERGED and not run.gradient_norms[last] >= 0.999 * run.gradient_norms[last - 1]:
        return ""
    point = run.points[last : last + 1]
    # Far out, steps are lost in rounding.
    heading = point - run.points[last - 1 if (point != run.points[last - 1]).any() else 0]
    if not falls_forever(problem, point, heading, sign)[0]:
        return ""
    return f"{problem.name} is unbounded {'below' if sign > 0 else 'above'} along this path."


def _overshooting(run: FinishedRun, limits: Limits) -> str:
    cause = _unstable(run)
    if not cause and run.outcome == Outcome.OSCILLATING:
        cause = "Each step overshoots, and a later one comes back."
    edge = stable_limit(run.problem, run.method, run.points[0])
    return _joined(cause, calming(run, limits, edge[1] if edge else np.inf))


def _unstable(run: FinishedRun) -> str:
    problem, method = run.problem, run.method
    first, last = (stable_limit(problem, method, run.points[step]) for step in (0, _last_finite(run)))
    if not last or method.rate < last[1] * (1 - 1e-12):
        return ""
    is_quadratic = first is not None and abs(first[1] - last[1]) <= 1e-9 * last[1]
    (formula, limit), place = (
        (first, "at the start") if first and method.rate > first[1] else (last, "where the run ends")
    )
    relation = "is above" if method.rate > limit * (1 + 1e-12) else "equals"
    where = "" if is_quadratic else f", with L the largest curvature {place}"
    return f"η = {rounded(method.rate)} {relation} {formula} = {rounded(limit, 4)}{where}."
