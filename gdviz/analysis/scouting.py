"""What is worth seeing of a function that cannot be read: the way from its start to the well that it leads to."""

import numpy as np

from gdviz.analysis.anchors import Anchors
from gdviz.analysis.critical_points import MOST_VARIABLES
from gdviz.analysis.wells import descended
from gdviz.arrays import Floats, norms
from gdviz.optim.method import make_method
from gdviz.problems.problem import HasVariables

_STEPS = 60


def scouted(problem: HasVariables, sign: int, start: tuple[float, ...]) -> tuple[Floats, Floats]:
    """A centre and half-widths. Callers silence NumPy's warnings."""
    problem, first = problem.subsampled(), np.array(start)
    usual = np.full(len(first), np.abs(first).max() or 1.0)
    end = _end(problem, sign, first, usual)
    if end is None or norms(end - first) <= 1e-13 * norms(first):
        return first, 2 * usual
    way, fall = np.abs(first - end), sign * float(problem.values(first) - problem.values(end))
    # Along a variable that hardly moves, the distance over which f would rise as high as the start.
    matched = np.nan_to_num(np.sqrt(2 * fall / (sign * problem.hessians(end[None])[0].diagonal())), posinf=0)
    half = np.maximum(way, 1.2 * np.where(way > way.max() / 5, np.minimum(matched, 1.3 * way), matched))
    half = np.where((half > 0) & (half < 1e6 * way.max()), half, way.max())
    centre, middle = end + 0.3 * (first - end), (first + end) / 2
    if sign * problem.values(middle) > sign * problem.values(first):
        # A ridge lies between, so runs go round it, about as far as each variable's own Newton step leads.
        curvatures = problem.hessians(middle[None])[0].diagonal()
        detour = np.abs(middle - centre - problem.gradients(middle) / curvatures)
        half = np.where((sign * curvatures > 0) & (detour < 20 * half), np.maximum(half, 1.3 * detour), half)
    return centre, half


def _end(problem: HasVariables, sign: int, start: Floats, usual: Floats) -> Floats | None:
    """None where f has no floor that way."""
    if len(start) <= MOST_VARIABLES:
        # Short first strides keep to the nearest well, and long ones reach a far one.
        for lengths in (1e-9 * usual, 1e-3 * usual, 1e6 * usual):
            ends, _ = descended(problem, sign, start[None].copy(), Anchors(start[None], lengths, 1e6 * usual))
            if len(ends) and (ends[0] != start).any():
                return np.asarray(ends[0])
    # Without the driver, whose verdict would take several Hessians.
    solver = make_method("lbfgs", {}, problem, _STEPS, sign < 0).solver(problem, start.tolist(), 0)
    join, state = problem.layout.join, solver.first()
    enough = 1e-6 * norms(join(state.gradient))
    while state.step < _STEPS and enough < norms(join(state.gradient)) < np.inf:
        state = solver.advance(state, 1)[-1]
    end = join(state.x)
    return end if norms(end) <= 1e6 * norms(usual) and np.isfinite(problem.values(end)) else None
