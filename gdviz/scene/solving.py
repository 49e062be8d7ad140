"""From a scene to its results: check it, fill in what is left open, and run it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import check_limits, frame, including
from gdviz.analysis.maps import work
from gdviz.analysis.maps.ensemble import Ensemble
from gdviz.analysis.rates import choose_rate
from gdviz.analysis.suggestions import suggestions_for
from gdviz.analysis.tolerance import suggest_tolerance
from gdviz.errors import InputError, UserCodeError
from gdviz.notation import counted, listed, rounded_point, symbol
from gdviz.optim.driver import StepChunk, drive
from gdviz.optim.method import Method, make_method
from gdviz.optim.optimizer import Optimizer
from gdviz.optim.replay import Replay
from gdviz.optim.solver import Solver
from gdviz.optim.stopping import FARTHEST, Stopping
from gdviz.optim.trace import Trace
from gdviz.problems.constraints.problem import CONSTRAINT, constrained_of
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import HasVariables, Limits, Problem
from gdviz.problems.settings import check_fields
from gdviz.problems.stored import Stored, needs_original
from gdviz.problems.sums.problem import FiniteSum
from gdviz.scene.edits import with_rule, with_run, with_runs, with_setting
from gdviz.scene.live import LiveSource
from gdviz.scene.path_traces import path_trace
from gdviz.scene.recorded import PATH, Live, RecordedPath
from gdviz.scene.results import Result
from gdviz.scene.scene import MAX_RUNS, Point, Run, Scene, scene_settings, takes_runs, with_display
from gdviz.scene.source import Progress, unwatched
from gdviz.scene.tuning import tuning_of

TUNED = "tuned"
"""As a rate, it stands for the one that tuning finds."""
MAX_RECORDED_BYTES = 2 * 1024**3
_ONLY_RECORDED = "This landscape is that of recorded runs. To add one, record it too."
_NO_START = "This problem starts from seeded random weights, so it takes no start and no range."


def solve(scene: Scene, progress: Progress = unwatched) -> Result:
    *_, result = solving(scene, progress)
    return result


def result_of(problem: Problem, traces: Mapping[str, Trace]) -> Result:
    """For finished runs that were recorded in the user's program, by name."""
    runs = [Run(PATH, name=name, path=RecordedPath({}, trace=Live(trace))) for name, trace in traces.items()]
    return solve(with_runs(Scene(LiveSource(Live(problem), takes_runs=False)), runs))


def solving(scene: Scene, progress: Progress = unwatched, earlier: Result | None = None) -> Iterator[Result]:
    """The same result over and over as it fills, so that a caller can stop."""
    yield (result := prepare(scene, earlier, progress))
    try:
        for trace, chunk in chunks(result):
            trace.append(chunk)
            yield result
    except UserCodeError as error:
        error.result = result
        raise


def chunks(result: Result) -> Iterator[tuple[Trace, StepChunk]]:
    """Every step of the unfinished runs, taking turns. The caller appends each chunk to its trace.

    An exception in the user's code ends one run, and is raised once the others have finished.
    """
    errors: list[UserCodeError] = []
    yield from _in_turns(result.traces, errors)
    # One after another, so that few runs hold their working memory at once.
    for trace in result.all_traces[len(result.traces) :]:
        yield from _in_turns([trace], errors)
    if errors:
        raise errors[0]


def _in_turns(traces: Iterable[Trace], errors: list[UserCodeError]) -> Iterator[tuple[Trace, StepChunk]]:
    replays = [(trace, trace.repeatable()) for trace in traces if not (trace.outcome or trace.fault)]
    waiting = [(trace, drive(replay.solver, replay.stopping)) for trace, replay in replays]
    while waiting:
        trace, steps = waiting.pop(0)
        try:
            chunk = next(steps)
        except UserCodeError as error:
            trace.fault = error.summary
            errors.append(error)
            continue
        yield trace, chunk
        if not chunk.outcome:
            waiting.append((trace, steps))


def prepare(scene: Scene, earlier: Result | None = None, progress: Progress = unwatched) -> Result:
    """A result whose traces are empty, but for those that `earlier` has already finished."""
    to_tune = [index for index, run in enumerate(scene.runs) if str(run.settings.get("lr")).strip().lower() == TUNED]
    if to_tune:
        scene = _with_tuned_rates(scene, to_tune, progress)
    # Checked before a large file is read.
    check_fields(scene, scene_settings(scene.stop))
    problem = scene.source.problem(progress)
    scene = _with_defaults(scene, problem)
    _check_size(scene, problem, len(scene.runs))
    scene = _with_tolerance(_framed(scene, problem), problem)
    finished = {
        _identity(each.replay): each for each in (earlier.all_traces if earlier else ()) if each.outcome and each.replay
    }

    def trace_of(solver: Solver) -> Trace:
        trace = Trace(solver.problem, replay=(replay := Replay(solver, _stopping_of(scene, solver))))
        return finished.pop(_identity(replay), trace) if finished else trace

    runs, traces, repeats = [], [], {}
    for index, run in enumerate(scene.runs):
        if run.path:
            first, *others = _path_traces(scene, problem, run, earlier)
            runs.append(run)
            traces.append(first)
            repeats[index] = tuple(others)
            continue
        if isinstance(problem, Stored):
            raise needs_original("A new run")
        if not takes_runs(scene):
            raise InputError(_ONLY_RECORDED)
        if run.factory and constrained_of(problem):
            # It cannot project, and a factory has no way to ask for anything else.
            run = replace(run, settings={CONSTRAINT.name: "penalty"} | run.settings)
        start = checked_start(problem, run.start) if run.start is not None else scene.start or ()
        run, method = _with_rate(scene, problem, _with_suggestions(scene, problem, run, start), start)
        solver = method.solver(problem, start, scene.seed)
        # Without variables, the seed also draws the start.
        if run.factory or not (solver.estimator.exact and isinstance(problem, HasVariables)):
            seeds = range(scene.seed + 1, scene.seed + scene.seeds)
            repeats[index] = tuple(trace_of(method.solver(problem, start, seed)) for seed in seeds)
        runs.append(run)
        traces.append(trace_of(solver))
    result = Result(replace(scene, runs=tuple(runs)), problem, tuple(traces), repeats)
    _check_size(scene, problem, len(result.all_traces))
    return result


def _path_traces(scene: Scene, problem: Problem, run: Run, earlier: Result | None) -> list[Trace]:
    def judged_by(scene: Scene) -> tuple[object, ...]:
        return scene.stop, scene.tol, scene.maximize

    assert run.path
    if earlier and earlier.problem is problem and judged_by(earlier.scene) == judged_by(scene):
        # Unless a duplicate has the same path: each run needs a trace of its own.
        same = [each for each in earlier.runs if (each.run.path, each.run.colour) == (run.path, run.colour)]
        if len(same) == 1:
            return [same[0].trace, *same[0].repeats]
    stopping, sign = Stopping(scene.steps, scene.stop, scene.tol), -1 if scene.maximize else 1
    return [path_trace(each, run.name, problem, stopping, sign) for each in (run.path, *run.path.repeats)]


def _with_tuned_rates(scene: Scene, indices: list[int], progress: Progress) -> Scene:
    for index in indices:
        settings = {name: value for name, value in scene.runs[index].settings.items() if name != "lr"}
        scene = with_run(scene, index, settings=settings)
    untuned = prepare(scene, None, progress)
    for done, index in enumerate(indices):
        if not (run := untuned.runs[index]).has_rate:
            raise InputError(f"{run.name} has no learning rate to tune.")
        tuned = work.finished(work.part(tuning_of(untuned, run), done, len(indices)), progress)
        scene = with_setting(scene, index, "lr", tuned.rate)
    return scene


def _with_defaults(scene: Scene, problem: Problem) -> Scene:
    if "steps" in scene.unchosen and (steps := problem.defaults.steps):
        scene = replace(scene, steps=steps)
    if "runs" in scene.unchosen and scene.runs and (name := problem.defaults.optimizer):
        # Ascent on a fit, for one, is not for Levenberg–Marquardt.
        with suppress(InputError):
            make_method(name, {}, problem, scene.steps, scene.maximize)
            scene = with_rule(scene, 0, name)
    if "runs" in scene.unchosen and (settings := problem.defaults.settings):
        scene = replace(scene, runs=tuple(replace(run, settings={**settings, **run.settings}) for run in scene.runs))
    return scene


def _with_tolerance(scene: Scene, problem: Problem) -> Scene:
    if "tol" not in scene.unchosen:
        return replace(scene, unchosen=())
    if scene.stop != "gradient" or (tol := problem.defaults.tol) is None:
        own = [checked_start(problem, run.start) for run in scene.runs if run.start is not None]
        starts, limits = np.array([scene.start or (), *own], dtype=float), scene.display.limits or ()
        tol = suggest_tolerance(problem, scene.stop, starts, limits, -1 if scene.maximize else 1)
    return replace(scene, tol=float(tol), tol_is_suggested=True, unchosen=())


def _stopping_of(scene: Scene, solver: Solver) -> Stopping:
    """Added noise never dies down, so such a run would meet a small tolerance only by luck."""
    is_left_open = scene.tol_is_suggested and scene.stop == "gradient"
    if is_left_open and (digits := solver.method.optimizer.digits) and isinstance(solver.problem, FiniteSum):
        # Along a narrow valley the gradient is small long before the coefficients are right.
        return Stopping(scene.steps, "digits", digits)
    is_noisy = isinstance(solver.problem, Symbolic) and not solver.estimator.exact
    return Stopping(scene.steps, scene.stop, 0.0 if is_noisy and scene.tol_is_suggested else scene.tol)


def _identity(replay: Replay) -> tuple[Ensemble, bytes]:
    return Ensemble.of(replay), replay.solver.problem.layout.join(replay.solver.start).tobytes()


def _check_size(scene: Scene, problem: Problem, paths: int) -> None:
    if len(scene.runs) > MAX_RUNS:
        raise InputError(f"{len(scene.runs)} runs is past the limit of {MAX_RUNS}.")
    size = problem.layout.size if isinstance(problem, HasVariables) else 0
    if not size and scene.stop != "gradient":
        raise InputError("This problem has too many parameters to compare steps. Stop on the gradient.")
    needed = 8 * paths * scene.steps * (2 * size + 3)
    if needed > MAX_RECORDED_BYTES:
        raise InputError(
            f"Recording {counted(paths, 'run')} of {scene.steps:,} steps "
            f"in {size} variables needs {needed / 1024**3:.1f} GB, past the limit of 2 GB. "
            f"Use fewer {'steps, runs or seeds' if scene.seeds > 1 else 'steps or runs'}."
        )


def _framed(scene: Scene, problem: Problem) -> Scene:
    size, display = problem.layout.size, scene.display
    if not isinstance(problem, HasVariables):
        if scene.start or display.limits:
            raise InputError(_NO_START)
        return with_display(scene, limits=())
    if scene.start is None:
        scene = replace(scene, start=frame(problem, scene.maximize).start, start_is_suggested=True)
    start = checked_start(problem, scene.start or ())
    limits: Limits = display.limits or ()
    if len(limits) > size or len(limits) == 1 < size:
        raise InputError(f"There {_has(problem)}, but {counted(len(limits), 'range')}.")
    check_limits(sum(display.graph_limits.values(), (*limits, *(display.plane_limits or ()))))
    if len(limits) < size:
        limits += _suggested_limits(problem, start, scene.maximize)[len(limits) :]
    return with_display(scene, limits=limits, probe=display.probe if len(display.probe or ()) == size else None)


def _suggested_limits(problem: HasVariables, start: Point, maximize: bool) -> Limits:
    try:
        return including(frame(problem, maximize).limits, np.array([start]))
    except InputError:
        # The search found no defined point, but the user knows one.
        return tuple((value - 1 - abs(value) / 10, value + 1 + abs(value) / 10) for value in start)


def _has(problem: HasVariables) -> str:
    size = problem.layout.size
    return f"{'is' if size == 1 else 'are'} {counted(size, 'variable')}, {listed(map(symbol, problem.variables))}"


def checked_start(problem: Problem, start: Point) -> Point:
    if not isinstance(problem, HasVariables):
        raise InputError(_NO_START)
    if len(start) != problem.layout.size:
        raise InputError(f"There {_has(problem)}, but the start has {counted(len(start), 'number')}.")
    if not math.hypot(*start) < FARTHEST / 10:
        raise InputError("The start must be finite, and within 1e99 of the origin.")
    if isinstance(problem, Stored):
        return start
    leaves = problem.start(start, 0)
    with np.errstate(all="ignore"):
        if not math.isfinite(problem.value(leaves)):
            raise InputError(f"{problem.name} is not defined at the start, {rounded_point(start)}.")
        if not np.isfinite(problem.layout.join(problem.gradient(leaves))).all():
            raise InputError(f"The gradient of {problem.name} is not defined at the start, {rounded_point(start)}.")
    return start


def method_of(scene: Scene, problem: Problem, run: Run) -> Method:
    optimizer = _torch_optimizer(problem, run) if run.factory else run.rule
    return make_method(optimizer, run.settings, problem, scene.steps, scene.maximize, scene.rules)


def _torch_optimizer(problem: Problem, run: Run) -> Optimizer:
    from gdviz.optim.pytorch import tensors_of, torch_optimizer

    parts = tensors_of(problem, np.empty(problem.layout.size))
    return torch_optimizer(run.factory, tuple(each.shape for each in parts))


def _with_suggestions(scene: Scene, problem: Problem, run: Run, start: Point) -> Run:
    found = {
        name: suggest(problem, start, scene.maximize)
        for name, suggest in suggestions_for(problem, method_of(scene, problem, run)).items()
        if name in run.suggested or name not in run.settings
    }
    return replace(run, settings=run.settings | found, suggested=tuple(found))


def _with_rate(scene: Scene, problem: Problem, run: Run, start: Point) -> tuple[Run, Method]:
    method = method_of(scene, problem, run)
    if constrained_of(problem):
        problem = method.descended(problem)
        start = problem.start(start, scene.seed)
    settings = {name: method.values[name] for name in run.settings}
    if "lr" in settings and not method.optimizer.uses_rate:
        raise InputError(f"No equation of the rule {method.optimizer.name} uses lr, so it has no learning rate to set.")
    if "lr" in settings or not method.optimizer.uses_rate:
        return replace(run, rule=method.optimizer.name, settings=settings), method
    stopping = Stopping(scene.steps, scene.stop, scene.tol)
    rate = (
        method.rate
        # With the true goal given, Polyak's step is meant in full.
        if method.optimizer.sets_own_rate or (method.has_goal and method.optimizer.is_built_in and not run.suggested)
        else choose_rate(problem, method, start, scene.display.limits or (), stopping, scene.seed)
    )
    return replace(
        run, rule=method.optimizer.name, settings={"lr": rate} | settings, rate_is_suggested=True
    ), method.with_values(lr=rate)
