"""The presets and lessons that come with gdviz."""

import re
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gdviz.scene import storage
from gdviz.scene.edits import new_scene
from gdviz.scene.scene import Point, Ranges, Scene, Slides, with_display
from gdviz.scene.source import FormulaSource, Value

FIRST_PRESET = "two-wells"
_LESSONS = Path(str(files("gdviz.resources") / "lessons"))


class Preset(Value, frozen=True):
    title: str
    formula: str
    limits: Ranges
    start: Point
    rates: dict[str, float]

    def scene(self) -> Scene:
        scene = new_scene(FormulaSource(self.formula), [f"{rule}:lr={rate}" for rule, rate in self.rates.items()])
        runs = tuple(replace(run, settings={"lr": self.rates[run.rule]}, rate_is_suggested=True) for run in scene.runs)
        return with_display(replace(scene, runs=runs, start=self.start, start_is_suggested=True), limits=self.limits)


def slug(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower())


@cache
def presets() -> dict[str, Preset]:
    listed = msgspec.json.decode((files("gdviz.resources") / "presets.json").read_bytes(), type=list[Preset])
    return {slug(preset.title): preset for preset in listed}


@cache
def chapters() -> dict[str, dict[str, str]]:
    """In teaching order: by a chapter's title and a lesson's name, what that lesson is about."""
    return msgspec.json.decode((_LESSONS / "chapters.json").read_bytes(), type=dict[str, dict[str, str]])


@cache
def lesson_files() -> dict[str, Path]:
    return {name: _LESSONS / f"{name}{storage.SUFFIX}" for names in chapters().values() for name in names}


def lesson(name: str) -> Scene:
    """The slide with its run."""
    return storage.slide_of(lesson_slides(name), None)


def lesson_slides(name: str) -> Slides:
    """The first has the lesson's title and its question."""
    path = lesson_files()[name]
    return storage.decode_slides(path.read_text(encoding="utf-8"), path.name, path.parent)
