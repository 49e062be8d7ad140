"""The options that the command line and the Python API share, applied to a scene."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from gdviz.analysis.framing import frame, random_start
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
from gdviz.problems.tables.frames import DataFrame
from gdviz.scene.edits import (
    new_scene,
    with_choice,
    with_fresh_tolerance,
    with_rule_text,
    with_runs,
    with_scene_settings,
    with_source,
    with_start,
    with_start_in_view,
)
from gdviz.scene.opening import open_slides
from gdviz.scene.scene import Ranges, Scene, with_display, with_inputs
from gdviz.scene.solving import prepare
from gdviz.scene.source import unwatched
from gdviz.scene.storage import slide_of
from gdviz.scene.table_source import TableSource

Openable = PathLike | DataFrame | tuple[Any, Any]

_PLANNED = {"steps": "steps", "optimizers": "runs", "rules": "runs"}


def make_scene(source: Openable | Scene, race: bool = False, **options: Unpack[Options]) -> Scene:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if isinstance(source, str | os.PathLike):
        slides = open_slides(os.fspath(source), race, size_of(given.get("start")))
    else:
        slides = (source if isinstance(source, Scene) else new_scene(TableSource.of(source), race=race),)
    scene = slide_of(slides, given.pop("slide", None))
    scene = _with_problem_options(scene, given)
    settings = {each.name: given[each.name] for each in settings_of(Scene) if each.name in given}
    scene = _with_optimizers(with_scene_settings(scene, settings), given)
    chosen = {_PLANNED[name] for name in given.keys() & _PLANNED.keys() if given[name] not in ([], ())}
    scene = replace(scene, unchosen=tuple(name for name in scene.unchosen if name not in chosen))
    if "range" in given:
        scene = with_choice(with_display(scene, limits=_ranges(given["range"])), "aspect", "fill")
    if "start" in given:
        scene = _with_start(scene, given["start"], keep_limits="range" in given)
    # A stored playhead belongs to the stored paths.
    return replace(scene, step=None) if given else scene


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
    specs = [specs] if isinstance(specs, str) else list(specs)
    specs += [name for name in rules if all(spec.partition(":")[0].strip() != name for spec in specs)]
    return with_runs(scene, specs) if specs else scene


def _ranges(given: str | Sequence[Any]) -> Ranges:
    pairs: Sequence[Any] = [part.split(":") for part in given.split(",")] if isinstance(given, str) else given
    pairs = pairs if all(isinstance(pair, list | tuple) for pair in pairs) else [pairs]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError("Write a range as LOW:HIGH for each variable, such as -2:2,-1:3.")
    return tuple((_constant(low, "The end of a range"), _constant(high, "The end of a range")) for low, high in pairs)


def _with_start(scene: Scene, start: Any, keep_limits: bool) -> Scene:
    if isinstance(start, str) and start.strip().lower() == "random":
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
    if isinstance(start, str):
        start = re.split(r"\s*[,;]\s*|\s+", start.strip(" ()[]"))
    return tuple(
        _constant(each, "Each part of the start") for each in (start if isinstance(start, Iterable) else [start])
    )
