"""The options that the command line and the Python API share, applied to a scene."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import frame, random_start
from gdviz.arrays import Floats, as_array, is_tensor
from gdviz.errors import InputError
from gdviz.files import read_text
from gdviz.formula.lowering import lower
from gdviz.formula.parser import parse_expression
from gdviz.formula.reading import MAX_LENGTH
from gdviz.formula.tree import FormulaError
from gdviz.notation import read_number
from gdviz.options import Options, PathLike, SourceOptions
from gdviz.problems.problem import HasVariables
from gdviz.problems.settings import settings_of
from gdviz.problems.stored import needs_original
from gdviz.problems.tables.frames import DataFrame
from gdviz.scene.edits import (
    new_scene,
    run_of,
    with_choice,
    with_fresh_tolerance,
    with_rule_text,
    with_runs,
    with_scene_settings,
    with_source,
    with_start,
    with_start_in_view,
)
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.live import LiveSource, StoredSource
from gdviz.scene.opening import open_slides
from gdviz.scene.path_edits import variables_of, with_paths, with_paths_in_view
from gdviz.scene.path_files import as_points, read_paths
from gdviz.scene.recorded import Live
from gdviz.scene.scene import Ranges, Run, Scene, with_display, with_inputs
from gdviz.scene.solving import prepare
from gdviz.scene.source import unwatched
from gdviz.scene.storage import slide_of
from gdviz.scene.table_source import TableSource

Openable = PathLike | DataFrame | tuple[Any, Any] | Callable[[Any], Any]

_PLANNED = {"steps": "steps", "optimizers": "runs", "rules": "runs"}


def make_scene(source: Openable | Scene, race: bool = False, **options: Unpack[Options]) -> Scene:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, str | os.PathLike):
        slides = open_slides(os.fspath(source), race, size_of(given.get("start")))
    elif callable(source):
        slides = (_function_scene(source, race, given),)
    else:
        slides = (source if isinstance(source, Scene) else new_scene(TableSource.of(source), race=race),)
    scene = slide_of(slides, given.pop("slide", None))
    _check_applicable(scene, given)
    scene = _with_problem_options(_as_graph(scene, given), given)
    settings = {each.name: given[each.name] for each in settings_of(Scene) if each.name in given}
    scene = _with_optimizers(with_scene_settings(scene, settings), given)
    chosen = {_PLANNED[name] for name in given.keys() & _PLANNED.keys() if given[name] not in ([], ())}
    scene = replace(scene, unchosen=tuple(name for name in scene.unchosen if name not in chosen))
    if "range" in given:
        scene = with_choice(with_display(scene, limits=_ranges(given["range"])), "aspect", "fill")
    if "start" in given:
        scene = _with_start(scene, given["start"], keep_limits="range" in given)
    if "paths" in given:
        scene = _with_paths(scene, given)
    # A stored playhead belongs to the stored paths.
    return replace(scene, step=None) if given else scene


def _function_scene(function: Callable[[Any], Any], race: bool, given: dict[str, Any]) -> Scene:
    """The start shows what the function takes. Without one, a path or the range does, or else trying."""
    from gdviz.problems.python.problem import FunctionProblem, guess_argument

    start, paths = given.get("start"), given.get("paths")
    arrays = [each for each in paths.values() if not _is_file(each)] if isinstance(paths, Mapping) else []
    has_start = start is not None and not _is_random(start)
    like: Any
    if has_start and is_tensor(start):
        like = start
    elif has_start:
        like = np.array(read_point(start)).reshape(() if isinstance(start, int | float) else -1)
    elif arrays:
        like = arrays[0][0] if len(points := as_points(arrays[0], "A path")) and is_tensor(arrays[0][0]) else points[0]
    elif "range" in given:
        like = np.array(_ranges(given["range"])) @ (0.37, 0.63)
    else:
        like = guess_argument(function)
    problem = FunctionProblem(
        function, like, given.pop("gradient", None), has_start or bool(arrays) or "range" in given
    )
    return new_scene(LiveSource(Live(problem)), race=race)


def _check_applicable(scene: Scene, given: dict[str, Any]) -> None:
    if "gradient" in given:
        raise InputError("gradient goes with a Python function, given as the first argument.")
    if isinstance(scene.source, StoredSource) and (others := given.keys() - {"range"}):
        raise needs_original(f"The option {min(others)}")


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _is_random(start: object) -> bool:
    return isinstance(start, str) and start.strip().lower() == "random"


def _with_paths(scene: Scene, given: dict[str, Any]) -> Scene:
    """Like optimizers, they take the place of the usual runs. Unless told otherwise, all begin where the first does."""
    if not (paths := [given["paths"]] if _is_file(given["paths"]) else given["paths"]):
        return scene
    if not (given.get("optimizers") or given.get("rules")):
        scene = with_runs(scene, [])
    first: Floats | None = None
    for name, each in paths.items() if isinstance(paths, Mapping) else (("", path) for path in paths):
        if _is_file(each):
            scene = with_inputs(scene, Path(each))
            found = read_paths(Path(each), variables_of(scene))
            found = {f"{name} {key}" if len(found) > 1 else name: found[key] for key in found} if name else found
        else:
            found = {name: as_points(each, f"The path {name}")}
        scene, first = with_paths(scene, found), next(iter(found.values())) if first is None else first
    if "start" not in given and first is not None and first.shape[1] == len(variables_of(scene)):
        scene = with_start(scene, first[0].tolist()) if np.isfinite(first[0]).all() else scene
    return scene if "range" in given else with_paths_in_view(scene)


def _as_graph(scene: Scene, given: dict[str, Any]) -> Scene:
    """With a file of edges, what was opened as a table is the nodes."""
    if "edges" not in given or not (isinstance(scene.source, TableSource) and scene.origin.inputs):
        return scene
    source = GraphSource.of_files(Path(scene.origin.inputs[0]), Path(given["edges"]))
    return replace(new_scene(source, race=len(scene.runs) > 1), origin=scene.origin)


def _with_problem_options(scene: Scene, given: dict[str, Any]) -> Scene:
    options = {name: value for name, value in given.items() if name in SourceOptions.__annotations__}
    source = scene.source.with_options(options)
    if source != scene.source:
        scene = with_fresh_tolerance(scene)
    return replace(scene, source=source) if options.keys() <= {"sliders"} else with_source(scene, source)


def _constant(value: Any, what: str) -> float:
    """A number, or arithmetic such as pi/2."""
    with suppress(FormulaError):
        if isinstance(value, str) and len(value) < 100 and (tree := lower(parse_expression(value))).op == "number":
            return tree.value
    return read_number(str(value), what)


def _with_optimizers(scene: Scene, given: dict[str, Any]) -> Scene:
    rules = given.get("rules", {})
    if not isinstance(rules, Mapping):
        rules = [rules] if isinstance(rules, str | os.PathLike) else rules
        scene = with_inputs(scene, *map(Path, rules))
        rules = {Path(path).stem: read_text(Path(path), 4 * MAX_LENGTH) for path in rules}
    for name, text in rules.items():
        try:
            scene = with_rule_text(scene, name, text.replace("\r\n", "\n").replace("\r", "\n"))
        except FormulaError as error:
            raise InputError(f"In the rule {name}: {error}") from None
    specs = given.get("optimizers", [])
    specs = [specs] if isinstance(specs, str) or callable(specs) else specs
    named = specs.items() if isinstance(specs, Mapping) else [("", spec) for spec in specs]
    runs = [
        run_of(spec, name) if isinstance(spec, str) else Run("torch", name=name, factory=Live(spec))
        for name, spec in named
    ]
    runs += [Run(name) for name in rules if all(run.rule != name for run in runs)]
    return with_runs(scene, runs) if runs else scene


def _ranges(given: str | Sequence[Any]) -> Ranges:
    pairs: Sequence[Any] = [part.split(":") for part in given.split(",")] if isinstance(given, str) else given
    pairs = pairs if all(isinstance(pair, list | tuple) for pair in pairs) else [pairs]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("Write a range as LOW:HIGH for each variable, such as -2:2,-1:3.")
    return tuple((_constant(low, "The end of a range"), _constant(high, "The end of a range")) for low, high in pairs)


def _with_start(scene: Scene, start: Any, keep_limits: bool) -> Scene:
    if _is_random(start):
        problem = scene.source.problem(unwatched)
        if not isinstance(problem, HasVariables):
            # A network always starts from seeded random weights.
            return scene
        limits = (
            prepare(replace(scene, runs=())).limits if scene.display.limits else frame(problem, scene.maximize).limits
        )
        return with_start(scene, random_start(problem, limits, scene.seed))
    return with_start_in_view(scene, read_point(start)) if not keep_limits else with_start(scene, read_point(start))


def size_of(start: Any) -> int:
    """0 for what is no point, whose fault is reported when it is used."""
    with suppress(InputError):
        return len(read_point(start))
    return 0


def read_point(start: Any) -> tuple[float, ...]:
    if is_tensor(start):
        # Read by their digits, so that float32's 0.1 is 0.1.
        start = as_array(start).ravel()
    if isinstance(start, str):
        start = re.split(r"\s*[,;]\s*|\s+", start.strip(" ()[]"))
    return tuple(
        _constant(each, "Each part of the start") for each in (start if isinstance(start, Iterable) else [start])
    )
