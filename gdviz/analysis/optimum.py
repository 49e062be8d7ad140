"""f* and x*: exact where the problem gives them, and otherwise the best that a search finds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdviz.analysis.convergence import bowl_curvatures, constant_hessian
from gdviz.analysis.critical_points import MOST_VARIABLES, search, within
from gdviz.arrays import Floats, norms
from gdviz.caching import cached_with_owner
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.problems.problem import HasVariables, Limits, Problem, is_cheap
from gdviz.problems.stored import Stored

_POLISHING_WORK = 2e9


class Optimum(NamedTuple):
    value: float
    points: tuple[tuple[float, ...], ...]
    """Several if they tie, and none if the problem's iterates are not recorded."""
    is_exact: bool


def _feasible(problem: Problem, point: Floats) -> Floats:
    """A problem moves any start into its feasible set."""
    return problem.layout.join(problem.start(point.tolist(), 0))


@cached_with_owner(2)
def exact_optimum(problem: Problem, sign: int) -> Optimum | None:
    if not isinstance(problem, HasVariables):
        return None
    with np.errstate(all="ignore"):
        point = problem.optimum if sign > 0 else None
        if point is None and is_cheap(problem) and bowl_curvatures(problem, sign) is not None:
            point, hessian = np.zeros(problem.layout.size), constant_hessian(problem)
            assert hessian is not None
            for _ in range(3):
                point = point - np.linalg.solve(hessian, problem.gradients(point))
            if not np.array_equal(point, _feasible(problem, point)):
                return None
        if point is None or not np.isfinite(value := float(problem.values(point))):
            return None
    return Optimum(value, (tuple(point.tolist()),), True)


def find_optimum(problem: Problem, traces: Sequence[Trace], limits: Limits, sign: int) -> Optimum | None:
    """No sound run goes beyond it. None if nothing was measured."""
    if exact := exact_optimum(problem, sign):
        return exact
    sound = [trace for trace in traces if trace.outcome != Outcome.DIVERGED] or traces
    records = [trace.columns for trace in sound if np.isfinite(trace.values).any()]
    if not records:
        return None
    rows = [int(np.nan_to_num(sign * each["values"], nan=np.inf, neginf=np.inf).argmin()) for each in records]
    if not isinstance(problem, HasVariables) or isinstance(problem, Stored):
        lowest = min(sign * each["values"][row] for each, row in zip(records, rows, strict=True))
        return Optimum(float(sign * lowest), (), False)
    with np.errstate(all="ignore"):
        ends = np.array([each["points"][row] for each, row in zip(records, rows, strict=True)])
        points = _candidates(problem, ends, limits, sign)
        heights = np.nan_to_num(sign * problem.values(points), nan=np.inf, posinf=np.inf, neginf=np.inf)
        lowest = heights.min()
        if not np.isfinite(lowest):
            return None
        drop = abs(sign * records[0]["values"][0] - lowest)
    tied = points[heights <= lowest + 4 * np.spacing(abs(lowest)) + 1e-24 * drop]
    distinct: list[Floats] = []
    for point in tied:
        if all(norms(point - other) > 1e-5 * (norms(point) + norms(records[0]["points"][0])) for other in distinct):
            distinct.append(point)
    value = 0.0 if abs(lowest) < 1e-28 * drop else float(sign * lowest)
    return Optimum(value, tuple(tuple(point.tolist()) for point in distinct), False)


def _candidates(problem: HasVariables, ends: Floats, limits: Limits, sign: int) -> Floats:
    """The most exact first: critical points, then the runs' best points with and without more descent."""
    ends = np.array([_feasible(problem, end) for end in ends])
    ends = ends[np.argsort(sign * problem.values(ends))[: 8 if is_cheap(problem) else 2]]
    kind, found = Outcome.MINIMUM if sign > 0 else Outcome.MAXIMUM, []
    reach = float(norms(np.ptp(limits, axis=1))) / 4
    if problem.layout.size <= 4 * MOST_VARIABLES:
        critical = [*search(problem, ends, np.full(len(ends), reach)), *within(problem, limits)]
        found = [_feasible(problem, each.point) for each in critical if each.kind in (kind, Outcome.STATIONARY)]
    best = min([*found, ends[0]], key=lambda point: sign * float(problem.values(point)))
    return np.array([*found, _descended(problem, best, reach, sign), *ends])


def _descended(problem: HasVariables, point: Floats, reach: float, sign: int) -> Floats:
    """Projected descent, for a minimum on a boundary or a kink. On a slope with no bottom it gives up."""
    start, height = point, sign * float(problem.values(point))
    gradient = sign * problem.gradients(point)
    rate = 1e-2 * reach / norms(gradient)
    for _ in range(int(np.clip(_POLISHING_WORK / problem.cost, 10, 300))):
        if not np.isfinite(trial := point - rate * gradient).all() or np.array_equal(trial, point):
            break
        # As leaves, on which one point is many times quicker.
        leaves = problem.start(trial.tolist(), 0)
        if (lower := sign * problem.value(leaves)) < height:
            point, height, rate = problem.layout.join(leaves), lower, 1.5 * rate
            gradient = sign * problem.layout.join(problem.gradient(leaves))
        else:
            rate /= 4
        if norms(point - start) > 4 * reach:
            return start
    return point
