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
def lesson_files() -> dict[str, Path]:
    """By name, in teaching order: a file's name is its place in that order, then the lesson's name."""
    paths = sorted(Path(str(files("gdviz.resources") / "lessons")).glob(f"*{storage.SUFFIX}"))
    return {path.stem.partition("-")[2]: path for path in paths}


def lesson(name: str) -> Scene:
    """Its first slide."""
    return lesson_slides(name)[0]


def lesson_slides(name: str) -> Slides:
    path = lesson_files()[name]
    return storage.decode_slides(path.read_text(encoding="utf-8"), path.name, path.parent)
