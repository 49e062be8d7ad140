"""From snapshots to a result: the true loss along each path, the plane, and the verdicts."""

import math
from collections.abc import Mapping

import numpy as np

from gdviz.analysis.principal import pieces_of_work
from gdviz.analysis.projection import project_paths
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import counted, rounded
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Provenance, Trace
from gdviz.problems.problem import Report
from gdviz.progress import progress_bar
from gdviz.recording.problem import KeptIterates, ModelLoss
from gdviz.recording.replica import Replica
from gdviz.recording.snapshots import History, Snapshot
from gdviz.scene.results import Result
from gdviz.scene.solving import result_of

_BLOWN_UP = 1e4
"""A loss that ends so many times above its start has diverged."""
_ASTRAY = 5
"""A path that diverged is drawn until its loss is so many times that."""
_STATISTICS = "Batch norm is re-estimated at each point of the slice."


def measured(runs: Mapping[str, tuple[History, Replica]], grid: int | None) -> Result:
    snapshots = {name: dict(history.snapshots) for name, (history, _) in runs.items()}
    losses = _true_losses(snapshots, {name: replica for name, (_, replica) in runs.items()})
    sound = {name: list(snapshots[name].values())[: _sound_count(snapshots[name], losses[name])] for name in runs}
    first = next(iter(runs.values()))[1]
    problem = ModelLoss(first.copy(), [each for kept in sound.values() for each in kept], grid)
    traces = {}
    for name, (history, _) in runs.items():
        steps, count = np.array(list(snapshots[name])), len(sound[name])
        traces[name] = _trace(problem, steps, losses[name], history, count < len(steps))
        if count > 1:
            traces[name].samples = KeptIterates(steps[:count], sound[name], problem.names)
    facts = {"parameters": problem.layout.size, "explained_variance": _explained_variance(list(traces.values()))}
    problem.report = Report(facts | ({"landscape": _STATISTICS} if problem.renews_statistics else {}))
    return result_of(problem, traces)


def _true_losses(runs: Mapping[str, Mapping[int, Snapshot]], replicas: Mapping[str, Replica]) -> dict[str, Floats]:
    """With each step's own buffers, as `model.eval()` would have given then."""
    total, done, losses = sum(map(len, runs.values())), 0, {name: np.empty(len(runs[name])) for name in runs}
    with progress_bar("Measuring the paths") as progress:
        for name, replica in replicas.items():
            with replica.measuring():
                for row, (step, snapshot) in enumerate(runs[name].items()):
                    if difference := replica.difference_from(snapshot):
                        raise InputError(f"The model changed its shape by step {step:,} of {name}: {difference}.")
                    replica.load(snapshot)
                    losses[name][row] = replica.measure()
                    progress((done := done + 1) / total)
    return losses


def _sound_count(snapshots: Mapping[int, Snapshot], losses: Floats) -> int:
    """All of them, unless the run diverged."""
    scale, kept = max(abs(losses[0]), 1e-3), list(snapshots.values())
    if -math.inf < losses[-1] <= _BLOWN_UP * max(scale, 1) and not _has_new_faults(kept[-1], kept[0]):
        return len(kept)
    is_astray = (
        not -math.inf < loss <= losses[0] + (_ASTRAY - 1) * scale or _has_new_faults(snapshot, kept[0])
        for snapshot, loss in zip(kept, losses, strict=True)
    )
    return max(1, next(row for row, each in enumerate(is_astray) if each))


def _has_new_faults(snapshot: Snapshot, first: Snapshot) -> bool:
    """A mask of −∞ is no fault, since it was there from the start."""
    changed = ((tensor, first[name]) for name, tensor in snapshot.items() if tensor is not first.get(name, tensor))
    return any(old.isfinite().all() and not new.isfinite().all() for new, old in changed)


def _trace(problem: ModelLoss, steps: np.ndarray, losses: Floats, history: History, has_diverged: bool) -> Trace:
    # Nothing follows the first of the losses that have no value.
    rows = min(len(steps), 2 + int(np.flatnonzero(np.isfinite(losses)).max(initial=-1)))
    count = int(steps[rows - 1]) + 1
    values, nothing = np.full(count, np.nan), np.empty((count, 0))
    values[steps[:rows]] = losses[:rows]
    columns = {"points": nothing, "values": values, "gradients": nothing, "gradient_norms": np.full(count, np.nan)}
    columns["rates"] = np.array(history.rates[:count])
    if has_diverged:
        return Trace(problem, columns, Outcome.DIVERGED)
    taken = counted(count - 1, "step")
    if count - 1 < history.steps:
        taken = f"{count - 1:,} of its {counted(history.steps, 'step')}, the last that was kept"
    verdict = f"reached a loss of {rounded(values[-1], 4)} in {taken}"
    return Trace(problem, columns, Outcome.STEP_LIMIT, provenance=Provenance(verdict=verdict))


def _explained_variance(traces: list[Trace]) -> float | None:
    """The views find this projection ready."""
    if not (rows := sum(len(trace.samples.steps) for trace in traces if trace.samples)):
        return None
    extents = tuple((trace, None if trace.outcome == Outcome.DIVERGED else trace.steps) for trace in traces)
    with progress_bar("Finding the plane") as progress:
        for done, found in enumerate(project_paths(extents)):
            progress(done / pieces_of_work(rows, traces[0].problem.layout.size))
            if found and found.shares is not None:
                return float(found.shares.sum())
    return None
