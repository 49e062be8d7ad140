"""The trace of a path that was recorded elsewhere. It has no replay."""

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.notation import counted, listed, rounded_point, symbol
from gdviz.optim.outcomes import OUTCOMES, TAIL, Endings, Outcome, judge_finished
from gdviz.optim.stopping import FARTHEST, Stopping, statuses
from gdviz.optim.trace import Provenance, Trace
from gdviz.problems.constraints.problem import Constrained
from gdviz.problems.constraints.stationarity import mapping_of
from gdviz.problems.problem import HasVariables, Problem
from gdviz.problems.state import State, States
from gdviz.problems.stored import Stored, needs_original
from gdviz.scene.recorded import RecordedPath, damaged


def path_trace(path: RecordedPath, name: str, problem: Problem, stopping: Stopping, sign: int) -> Trace:
    if path.trace:
        ready: Trace = path.trace.target
        if ready.problem is not problem:
            raise InputError(f"The run {name} was recorded on another problem.")
        return ready
    columns = {key: column.unpacked() for key, column in path.columns.items()}
    projected = path.projected.unpacked() if path.projected else None
    provenance = Provenance(path.optimizer, path.is_noisy, path.verdict, path.advice, projected)
    if (path.outcome or path.fault) and isinstance(problem, Stored):
        columns = _completed(columns, problem, projected)
        trace = Trace(problem, columns, path.outcome, provenance=provenance, findings=path.findings)
        trace.fault = path.fault
        return trace
    if isinstance(problem, Stored):
        raise needs_original(f"Measuring the path {name}")
    if not isinstance(problem, HasVariables):
        raise InputError(f"The path {name} needs named variables, and this problem has too many parameters for that.")
    points = _checked(columns.get("points", np.empty((0, 0))), name, problem)
    with np.errstate(all="ignore"):
        return _measured(points, name, problem, stopping, sign, provenance)


def _completed(columns: dict[str, Floats], problem: Problem, projected: Floats | None) -> dict[str, Floats]:
    count, size = len(columns.get("values", ())), problem.layout.size if isinstance(problem, HasVariables) else 0
    report = problem.report
    shapes = dict.fromkeys(["values", "gradient_norms", "rates", *report.series, *report.x_axes, *columns], (count,))
    wanted = shapes | dict.fromkeys(["points", "gradients"], (count, size))
    columns = {name: columns[name] if name in columns else np.full(shape, np.nan) for name, shape in wanted.items()}
    if not count or any(columns[name].shape != shape for name, shape in wanted.items()):
        raise damaged("the columns of a path do not fit together")
    if projected is not None and not (projected.shape[1:] == (4,) and np.isfinite(projected[:, :3]).all()):
        raise damaged("a path does not fit its plane")
    return columns


def _checked(points: Floats, name: str, problem: HasVariables) -> Floats:
    """Nothing follows a point that has run off to infinity."""
    size = problem.layout.size
    if points.shape[1:] != (size,):
        width = points.shape[-1]
        hint = "Transpose it, to have a row for each step." if len(points) == size else "Change it, or remove that run."
        raise InputError(
            f"The path {name} has {counted(width, 'number')} a row, but the problem has "
            f"{counted(size, 'variable')}, {listed(map(symbol, problem.variables))}. {hint}"
        )
    is_sound = np.asarray((np.abs(points) < FARTHEST).all(axis=1))
    if not is_sound[:1].any():
        raise InputError(f"The path {name} must begin with a finite point.")
    if is_sound.all():
        return points
    if is_sound[(first := int(is_sound.argmin())) :].any():
        raise InputError(f"The path {name} has no finite point at step {first:,}, and yet goes on after it.")
    return points[: first + 1]


def _measured(
    points: Floats, name: str, problem: HasVariables, stopping: Stopping, sign: int, provenance: Provenance
) -> Trace:
    monitor = problem.monitor(problem.exact_estimator())
    states = States([State(step, problem.layout.split(point)) for step, point in enumerate(points)])
    rows = monitor.measure(states, True)
    values, gradients = rows.values, rows.gradients
    if not np.isfinite(values[0]):
        raise InputError(f"{problem.name} is not defined where the path {name} begins, {rounded_point(points[0])}.")
    measure, residuals = problem, gradients
    if isinstance(problem, Constrained):
        measure = mapping = mapping_of(problem, sign)
        residuals = mapping.of(points, gradients)
    # A short last step may be only a row that was written twice, so the gradient alone can show that it has arrived.
    stopping = Stopping(len(points) - 1, "gradient", stopping.tol if stopping.test == "gradient" else 0.0)
    status = statuses(stopping, points[-1:], points[-1:], residuals[-1:], values[-1:]).astype(int)
    lengths = norms(residuals)
    endings = Endings(
        points[:1], points[-1:], status, lengths[-1:], lambda _: points[None, -TAIL:], provenance.is_noisy
    )
    outcome = OUTCOMES[int(judge_finished(measure, stopping, sign, endings)[0])]
    if np.isnan(points[-1]).any() and np.isfinite(gradients[-2]).all():
        # The step was lost in the optimizer, and f had no part in it.
        outcome = Outcome.DIVERGED
    columns = {"points": points, "values": values, "gradients": gradients, "gradient_norms": lengths}
    findings = monitor.findings(states[-1], rows)
    unknown = dict.fromkeys(["rates", *problem.report.series, *problem.report.x_axes], np.full(len(points), np.nan))
    return Trace(problem, unknown | dict(rows.extras) | columns, outcome, provenance=provenance, findings=findings)
