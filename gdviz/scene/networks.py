"""Edits of a scene whose model is a perceptron: its layers, and the row and weight that are followed."""

import dataclasses
from contextlib import suppress

from gdviz.analysis.networks.backprop import Pick, checked_row
from gdviz.errors import InputError
from gdviz.problems.networks.architecture import MAX_LAYERS, MAX_UNITS, Architecture, spell_hidden
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.problem import Problem
from gdviz.problems.settings import Setting
from gdviz.scene.edits import with_choice, with_source
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene, with_display

PICKS = Pick._fields
_FIRST_UNITS = 4
_ROW = Setting("row", 1, whole=True, low=1)


def pick_of(scene: Scene, problem: Problem) -> Pick:
    """A row or a weight that an edit has removed gives way to the usual one."""
    pick, choices = Pick(), scene.display.choices
    if isinstance(problem, Perceptron):
        with suppress(InputError, ValueError):
            pick = pick._replace(row=checked_row(problem, int(choices.get("row", ""))))
        with suppress(InputError):
            pick = pick._replace(weight=problem.architecture.find(choices.get("weight", "")).name)
    return pick


def is_new_network(before: Result, after: Result) -> bool:
    """It starts from other weights or has other units, so its training is worth watching from the start."""

    def design(result: Result) -> tuple[object, ...] | None:
        if not isinstance(problem := result.problem, Perceptron):
            return None
        return problem.architecture, problem.model.activation, problem.model.init, result.scene.seed

    return design(after) not in (None, design(before))


def with_weight(scene: Scene, name: str) -> Scene:
    """With its arithmetic in sight."""
    return with_display(with_choice(scene, "weight", name), tab="step")


def with_typed_pick(scene: Scene, problem: Perceptron, name: str, text: str) -> Scene:
    """The row or the weight to follow, or with no text the usual one."""
    if text := text.strip():
        text = (
            str(checked_row(problem, int(_ROW.check(text)))) if name == "row" else problem.architecture.find(text).name
        )
    return with_display(with_choice(scene, name, text), tab="step")


def with_layers(scene: Scene, problem: Perceptron, change: int) -> Scene:
    """One hidden layer more or fewer, at the end."""
    hidden = problem.architecture.sizes[1:-1]
    return _with_hidden(
        scene, problem, (*hidden, hidden[-1] if hidden else _FIRST_UNITS) if change > 0 else hidden[:-1]
    )


def with_units(scene: Scene, problem: Perceptron, layer: int, change: int) -> Scene:
    hidden = problem.architecture.sizes[1:-1]
    return _with_hidden(scene, problem, tuple(units + change * (place == layer) for place, units in enumerate(hidden)))


def _with_hidden(scene: Scene, problem: Perceptron, hidden: tuple[int, ...]) -> Scene:
    """Past a limit, the scene stays as it is. Typed weights no longer fit, and go."""
    inputs, *before, outputs = problem.architecture.sizes
    if hidden == tuple(before) or len(hidden) > MAX_LAYERS or not all(1 <= units <= MAX_UNITS for units in hidden):
        return scene
    try:
        Architecture((inputs, *hidden, outputs))
    except InputError:
        return scene
    model = dataclasses.replace(problem.model, hidden=spell_hidden(hidden), weights="")
    return with_source(scene, scene.source.with_options({"model": model.spec()}))
