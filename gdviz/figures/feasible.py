"""The feasible set on the curve, the contours and the surface, and the balance of forces where a run ends."""

import numpy as np

from gdviz.analysis.conditions import ARRIVED
from gdviz.analysis.grids import grid_over
from gdviz.arrays import Floats, Ints, norms
from gdviz.figures.contours import level_lines, traced
from gdviz.figures.geometry import segments
from gdviz.figures.layer import ARROW_LENGTH, Layer, Overlay, Viewport, arrow
from gdviz.figures.marks import Lines, Mark, Polygon
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Frame
from gdviz.notation import SUBSCRIPTS, rounded, symbol
from gdviz.problems.constraints.feasible import FeasibleSet
from gdviz.problems.constraints.problem import Constrained, Relaxed, constrained_of
from gdviz.problems.constraints.stationarity import mapping_of
from gdviz.problems.problem import Limits

_SIDE = 201
_MOST_NUMBERS = 1_000_000
_HATCHES = 44
_MOST_ARROWS = 4
_ZERO = np.zeros(1)


def _excess(feasible: FeasibleSet, values: Floats, units: Floats) -> Floats:
    """Positive where an inequality is broken or has no value."""
    return np.asarray(
        np.nan_to_num(np.clip(values / units, -1e6, 1e6), nan=1.0)[..., ~feasible.pieces.is_equality].max(
            axis=-1, initial=-1.0
        )
    )


def _set_marks(feasible: FeasibleSet, viewport: Viewport, theme: Theme, is_hatched: bool) -> tuple[Mark, ...]:
    """The first is the veil over what is infeasible."""
    pieces, window = feasible.pieces, viewport.window
    side = int(np.clip(np.sqrt(_MOST_NUMBERS / max(len(pieces.trees), len(pieces.variables))), 65, _SIDE))
    with np.errstate(all="ignore"):
        values = pieces.values(viewport.plane.lift(grid_over(window, side)))
        # On like scales, or the tracer would cut a corner askew.
        changes = np.abs(np.diff(values[::8, ::8], axis=0)[:, 1:]) + np.abs(np.diff(values[::8, ::8], axis=1)[1:])
        units = np.array([np.median(each[np.isfinite(each)]) if np.isfinite(each).any() else 0 for each in changes.T])
        excess = _excess(feasible, values, units := np.where(units > 0, units, 1.0))
        marks: list[Mark] = [
            Polygon(traced(window, excess, np.array([0, np.inf]), filled=True)[0], faded(theme.paper, 0.5)),
            Lines(level_lines(window, excess, _ZERO), theme.ink, 1.1 if pieces.is_equality.any() else 1.8),
        ]
        if is_hatched:
            # The surface takes lines but no fill, so there the strokes must do the veiling too.
            pen = (faded(theme.paper, 0.6), 2.4) if viewport.name == "surface" else (faded(theme.muted, 0.4), 0.8)
            marks.insert(1, Lines(_hatching(window, excess), *pen))
        for index in np.flatnonzero(pieces.is_equality):
            line = level_lines(window, np.where(np.isfinite(values[..., index]), values[..., index], np.nan), _ZERO)
            there = pieces.values(viewport.plane.lift(line))
            # A pole changes sign too.
            is_on = (np.abs(there[:, index]) < units[index]) & (_excess(feasible, there, units) <= 0.05)
            marks.append(Lines(np.where(is_on[:, None], line, np.nan), theme.ink, 2.2))
    return tuple(marks)


def _hatching(window: Limits, excess: Floats) -> Floats:
    """Strokes along the grid's falling diagonals, where the excess is positive."""
    side, (low, high) = len(excess), np.array(window).T
    tails, heads = list[Ints](), list[Ints]()
    for total in range(1, 2 * side - 2, max(1, 2 * side // _HATCHES)):
        across = np.arange(max(0, total - side + 1), min(side, total + 1))
        cells = np.column_stack([across, total - across])
        edges = np.diff(excess[cells[:, 1], cells[:, 0]] > 0, prepend=False, append=False).nonzero()[0]
        tails.append(cells[edges[::2]])
        heads.append(cells[edges[1::2] - 1])
    return segments(*(low + np.concatenate(ends) / (side - 1) * (high - low) for ends in (tails, heads)))


def outline(frame: Frame, viewport: Viewport) -> tuple[Mark, ...]:
    """With no veil, for a ground whose colours have a meaning outside the set too."""
    return _feasible_set(frame, viewport).ground[1:]


def _feasible_set(frame: Frame, viewport: Viewport) -> Layer:
    problem, theme = constrained_of(frame.problem), frame.theme
    assert problem
    # Beyond a barrier there is no value, and the view hatches that itself.
    is_hatched = not (isinstance(frame.problem, Relaxed) and frame.problem.kind == "barrier")
    key = problem, viewport.plane, viewport.window, theme, is_hatched
    ground = frame.once(
        f"feasible on {viewport.name}", key, lambda: _set_marks(problem.feasible, viewport, theme, is_hatched)
    )
    marks, run = list[Mark](), frame.result.focus
    if run and run.trace.replay:
        ends = viewport.project(np.array([run.replay.solver.given, run.points[0]]))
        marks.append(Lines(ends, theme.muted, 1.3, (2, 2)))
    if not isinstance(relaxed := frame.problem, Relaxed):
        return Layer(tuple(marks), ground)
    added = "(μ/2)·Σ max(0, c)²" if relaxed.kind == "penalty" else "μ·Σ log(−c)"
    sign = "+" if (relaxed.weight > 0) == (relaxed.kind == "penalty") else "−"
    note = f"{relaxed.name} = {symbol(problem.name)} {sign} {added}, with μ = {rounded(abs(relaxed.weight))}"
    return Layer(tuple(marks), ground, (note,))


def _balance(frame: Frame, viewport: Viewport) -> Layer:
    """Where a run has arrived, ∇f and the binding normals, each times its multiplier, add up to zero."""
    run, theme, problem = frame.result.focus, frame.theme, frame.problem_as(Constrained)
    if not (run and run.outcome in ARRIVED and run.trace.replay and frame.step_of(run) == run.trace.steps):
        return Layer()
    feasible, end, name = problem.feasible, run.points[-1], symbol(problem.name)
    pushes = mapping_of(problem, run.method.sign).pushes(end)
    forces = np.zeros((len(feasible.constraints), len(end)))
    np.add.at(forces, feasible.pieces.owners, np.nan_to_num(pushes[:, None] * feasible.pieces.at(end).normals))
    binding = np.flatnonzero(norms(forces) > 1e-6 * norms(run.gradients[-1]))
    gradient, *normals = np.array([run.gradients[-1], *forces[binding]]) @ viewport.plane.basis.T
    longest = max(map(viewport.length, (gradient, *normals)))
    if not (0 < len(binding) <= _MOST_ARROWS and 0 < longest < np.inf):
        return Layer()
    tail, zoom = viewport.project(end[None])[0], ARROW_LENGTH / longest
    marks = arrow(viewport, tail, zoom * gradient, f"∇{name}", theme.gradient, theme)
    indices = [str(index + 1).translate(SUBSCRIPTS) if len(forces) > 1 else "" for index in binding]
    for index, normal in zip(indices, normals, strict=True):
        marks += arrow(viewport, tail, zoom * normal, f"λ{index}∇c{index}", theme.scaled, theme)
    if len(normals) == 2:
        corners = tail + zoom * np.array([normals[0], normals[0] + normals[1], normals[1]])
        marks.append(Lines(corners, theme.scaled, 1.1, (3, 3)))
    multipliers = feasible.by_constraint(pushes)[binding]
    terms = " + ".join(f"λ{index}∇c{index}" for index in indices)
    numbers = ", ".join(f"λ{index} = {rounded(push, 4)}" for index, push in zip(indices, multipliers, strict=True))
    is_all = norms(run.gradients[-1] + forces.sum(axis=0)) <= 0.05 * norms(run.gradients[-1])
    return Layer(tuple(marks), notes=(f"∇{name} + {terms} = 0, with {numbers}" if is_all else numbers,))


SET = Overlay(_feasible_set, applies=lambda problem: constrained_of(problem) is not None)
BALANCE = Overlay(_balance, applies=lambda problem: isinstance(problem, Constrained))
