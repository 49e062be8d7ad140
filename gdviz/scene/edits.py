"""Edits that touch more than one field of a scene."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import including
from gdviz.analysis.homework import read_homework
from gdviz.errors import InputError
from gdviz.formula.printing import show
from gdviz.formula.reading import Formula, read_formula
from gdviz.optim.catalogue import built_in, find_optimizer, own_rule
from gdviz.optim.method import parse_spec
from gdviz.optim.schedules import SCHEDULE, find_schedule
from gdviz.optim.stopping import DEFAULT_TOLERANCE, StopTest
from gdviz.problems.constraints.problem import CONSTRAINT, RELAXATIONS, WEIGHT
from gdviz.problems.problem import Defaults, HasVariables, Problem
from gdviz.problems.settings import Value, Values, checked_values, settings_of, spell
from gdviz.scene.scene import MAX_RUNS, AnySource, Run, Scene, with_display
from gdviz.scene.source import FormulaSource, unwatched


def new_scene(source: AnySource, specs: Sequence[str] | None = None, race: bool = True) -> Scene:
    """Without `specs` it has the source's usual runs: all of them for a `race`, and else the first."""
    scene = with_runs(Scene(source, steps=source.steps), source.race[: None if race else 1] if specs is None else specs)
    return replace(scene, unchosen=("steps", "tol", "runs") if specs is None else ("steps", "tol"))


def with_runs(scene: Scene, specs: Sequence[str | Run]) -> Scene:
    scene = with_display(replace(scene, runs=()), focus=0)
    for spec in specs:
        scene = with_new_run(scene, spec if isinstance(spec, Run) else run_of(spec))
    return scene


def run_of(spec: str, name: str = "") -> Run:
    rule, settings = parse_spec(spec)
    return Run(rule, settings, name=str(settings.pop("label", name)))


def focus_of(scene: Scene) -> int:
    return min(scene.display.focus, len(scene.runs) - 1)


def with_new_run(scene: Scene, run: Run) -> Scene:
    if len(scene.runs) >= MAX_RUNS:
        raise InputError(f"That is past the limit of {MAX_RUNS} runs.")
    colour = next(colour for colour in count() if all(each.colour != colour for each in scene.runs))
    return replace(scene, runs=(*scene.runs, replace(run, colour=colour)))


def without_run(scene: Scene, index: int) -> Scene:
    runs = scene.runs[:index] + scene.runs[index + 1 :]
    return with_display(replace(scene, runs=runs), focus=max(0, min(index, len(runs) - 1)))


def with_run(scene: Scene, index: int, **changes: object) -> Scene:
    return replace(
        scene, runs=tuple(replace(run, **changes) if i == index else run for i, run in enumerate(scene.runs))
    )


def with_setting(scene: Scene, index: int, name: str, value: Value) -> Scene:
    run = scene.runs[index]
    settings = run.settings | {name: value}
    if name == "schedule":
        settings = _without(settings, _schedule_settings(run))
    scene = with_run(scene, index, suggested=tuple(each for each in run.suggested if each != name))
    return with_run(scene, index, settings=settings, rate_is_suggested=run.rate_is_suggested and name != "lr")


def applicable_settings(problem: Problem, run: Run) -> dict[str, Value]:
    """Without those of the estimator's settings that its other settings leave with no effect."""
    values = {each.name: each.default for each in problem.settings} | run.settings
    return _without(run.settings, {each.name for each in problem.settings if not each.applies(values)})


def with_rule(scene: Scene, index: int, name: str) -> Scene:
    """Another rule for a run. Its schedule and estimator stay; its rate is suggested anew."""
    run = scene.runs[index]
    if run.path or run.factory:
        return with_run(scene, index, rule=name, settings={}, name="", path=None, factory=None)
    old = {setting.name for setting in find_optimizer(run.rule, scene.rules).settings}
    # A solver that is no rule has neither.
    kept = _without(run.settings, old) if find_optimizer(name, scene.rules).text else {}
    relaxation = {key: value for key, value in run.settings.items() if key in (CONSTRAINT.name, WEIGHT.name)}
    return with_run(scene, index, rule=name, settings=workable_settings(scene, name, kept | relaxation))


def workable_settings(scene: Scene, name: str, settings: dict[str, Value]) -> dict[str, Value]:
    """For a method picked from a menu: one that cannot be projected gets a penalty, which its card then shows."""
    solver, source = find_optimizer(name, scene.rules).solver, scene.source
    is_constrained = isinstance(source, FormulaSource) and read_formula(source.text).constraints
    if is_constrained and solver and not solver.projects and settings.get(CONSTRAINT.name) not in RELAXATIONS:
        return settings | {CONSTRAINT.name: "penalty"}
    return settings


def with_rule_text(scene: Scene, name: str, text: str) -> Scene:
    """Adds or rewrites one of the user's rules. Runs forget the parameters that the text changed."""
    new = own_rule(text, name).settings
    old = own_rule(scene.rules[name], name).settings if name in scene.rules else ()
    changed = {setting.name for setting in old if setting not in new}
    uses_rate = own_rule(text, name).uses_rate
    scene = replace(scene, rules=scene.rules | {name: text})
    for index, run in enumerate(scene.runs):
        if run.rule == name:
            settings = _without(run.settings, changed if uses_rate else {*changed, "lr"})
            scene = with_run(
                scene, index, settings=settings | ({"lr": new[0].default} if uses_rate and "lr" in changed else {})
            )
    return scene


def with_own_copy_of_rule(scene: Scene, index: int) -> Scene:
    """A new run like this one, with an editable copy of its rule."""
    run = scene.runs[index]
    stem = f"my-{run.rule.removeprefix('my-')}"
    name = next(name for n in count(1) if (name := f"{stem}-{n}" if n > 1 else stem) not in (*scene.rules, *built_in()))
    scene = with_new_run(
        with_rule_text(scene, name, find_optimizer(run.rule, scene.rules).text), replace(run, rule=name, name="")
    )
    return with_display(scene, focus=len(scene.runs) - 1)


def with_scene_settings(scene: Scene, given: Values) -> Scene:
    values = checked_values(settings_of(Scene), given)
    stop, tol = values.pop("stop", scene.stop), values.pop("tol", None)
    if stop == "digits" and tol and tol < 1:
        tol = float(max(1, round(-math.log10(tol))))
    return replace(scene if tol is None and stop == scene.stop else with_stop(scene, stop, tol), **values)


def with_stop(scene: Scene, stop: StopTest, tol: float | None = None) -> Scene:
    """A tolerance that is given is absolute. Without one, gdviz suggests one for the problem."""
    others = tuple(name for name in scene.unchosen if name != "tol")
    if tol is None:
        return replace(scene, stop=stop, tol=float(DEFAULT_TOLERANCE[stop]), unchosen=(*others, "tol"))
    return replace(scene, stop=stop, tol=tol, tol_is_suggested=False, unchosen=others)


def with_fresh_tolerance(scene: Scene) -> Scene:
    """For an edit that may change the scale of the slopes that runs will meet."""
    is_stale = scene.tol_is_suggested and "tol" not in scene.unchosen
    return replace(scene, unchosen=(*scene.unchosen, "tol")) if is_stale else scene


def with_start(scene: Scene, start: Sequence[float], run: int | None = None) -> Scene:
    if isinstance(scene.source, FormulaSource):
        scene = with_fresh_tolerance(scene)
    if run is not None:
        return with_run(scene, run, start=tuple(start))
    return replace(scene, start=tuple(start), start_is_suggested=False)


def with_start_in_view(scene: Scene, start: Sequence[float], run: int | None = None) -> Scene:
    limits = scene.display.limits
    if limits and len(limits) == len(start) and all(abs(value) < 1e99 for value in start):
        scene = with_display(scene, limits=including(limits, np.array([start])))
    return with_start(scene, start, run)


def with_work(scene: Scene, text: str, adopt_start: bool) -> Scene:
    """Iterates to check. Their first line is the start, unless the user has chosen one."""
    scene = replace(scene, work=text)
    if not (adopt_start and text.strip() and (scene.start is None or scene.start_is_suggested)):
        return scene
    if not isinstance(problem := scene.source.problem(unwatched), HasVariables):
        return scene
    return with_start_in_view(scene, read_homework(text, problem.variables).points[0].tolist())


def with_choice(scene: Scene, name: str, value: str) -> Scene:
    return with_display(scene, choices=scene.display.choices | {name: value})


def with_overlay(scene: Scene, name: str, shown: bool) -> Scene:
    others = tuple(each for each in scene.display.overlays if each != name)
    return with_display(scene, overlays=(*others, name) if shown else others)


def with_formula(scene: Scene, text: str) -> Scene:
    formula, old = read_formula(text), scene.source
    if not isinstance(old, FormulaSource):
        return replace(new_scene(FormulaSource(text)), rules=scene.rules)
    sliders = {name: value for name, value in old.sliders.items() if name in formula.sliders}
    before, source = read_formula(old.text), FormulaSource(text, sliders)
    if _meaning(formula) == _meaning(before):
        return replace(scene, source=source)
    if not formula.constraints:
        runs = (replace(run, settings=_without(run.settings, {CONSTRAINT.name, WEIGHT.name})) for run in scene.runs)
        scene = replace(scene, runs=tuple(runs)) if before.constraints else scene
    return with_source(scene, source, len(formula.variables) == len(before.variables))


def with_example(scene: Scene, example: Scene) -> Scene:
    """The scene's own runs, views and words, on the problem of an example of the same kind."""
    if isinstance(example.source, FormulaSource):
        scene = with_formula(scene, example.source.text)
    else:
        scene = with_source(scene, example.source)
    # Notes and pauses belong to the old problem's places and steps.
    scene = replace(scene, start=example.start, start_is_suggested=True, maximize=example.maximize, notes=(), pauses=())
    scene = replace(scene, steps=scene.steps or example.steps, step=None)
    return with_display(scene, limits=example.display.limits, camera=example.display.camera)


def _meaning(formula: Formula) -> tuple[object, ...]:
    return formula.variables, show(formula.typed), [each.text for each in formula.constraints]


def with_source(scene: Scene, source: AnySource, same_size: bool = False) -> Scene:
    """Another problem of the same kind. What the user chose stays, and what gdviz suggested goes."""
    runs = tuple(
        replace(
            run,
            settings=_without(run.settings, {"lr"} if run.rate_is_suggested else set()),
            start=run.start if same_size else None,
        )
        for run in scene.runs
    )
    start = scene.start if same_size and not scene.start_is_suggested else None
    scene = replace(with_fresh_tolerance(scene), source=source, runs=runs, start=start)
    return with_display(scene, limits=None, plane_limits=None, graph_limits={}, probe=None, secant=None)


def with_other_model(scene: Scene, source: AnySource, before: Defaults) -> Scene:
    """Runs and steps that gdviz chose for the last model give way to those of this one, since a curve or a network
    needs other methods than a line. `before` is what the last problem suggested."""

    def choices(run: Run) -> Run:
        left = {"lr"} if run.rate_is_suggested else set()
        chosen = _without(run.settings, {*left, *run.suggested})
        return Run(
            run.rule, {name: spell(value) for name, value in chosen.items()}, run.name, 0, run.visible, run.start
        )

    usual = list(map(run_of, scene.source.race))
    firsts = usual[0], Run(before.optimizer or usual[0].rule)
    edited, fresh = with_source(scene, source), new_scene(source)
    if not any(list(map(choices, scene.runs)) == [first, *usual[1:]] for first in firsts):
        return edited
    if scene.steps in (scene.source.steps, before.steps):
        edited = replace(edited, steps=fresh.steps, unchosen=(*edited.unchosen, "steps"))
    return replace(with_runs(edited, fresh.runs), unchosen=(*edited.unchosen, "runs"))


def _without(settings: dict[str, Value], names: set[str]) -> dict[str, Value]:
    return {name: value for name, value in settings.items() if name not in names}


def _schedule_settings(run: Run) -> set[str]:
    schedule = find_schedule(str(SCHEDULE.check(run.settings.get("schedule", "constant"))))
    return {setting.name for setting in schedule.settings} - {"lr"} if schedule else set()
