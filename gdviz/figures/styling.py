"""The display options that the command line and the Python API share, applied to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec

from gdviz.errors import InputError, suggestion, unknown
from gdviz.figures.view import Choice, Toggle
from gdviz.figures.views import views_for
from gdviz.notation import counted
from gdviz.options import ExportOptions, FigureOptions
from gdviz.problems.networks.problem import Perceptron
from gdviz.scene.edits import with_choice, with_overlay, with_run
from gdviz.scene.networks import PICKS, with_typed_pick
from gdviz.scene.results import Result
from gdviz.scene.scene import Camera, Scene, with_display

_OF_ONE_VIEW: dict[str, Any] = {"xlabel": (), "ylabel": (), "xlim": (), "ylim": ()}


def styled(result: Result, options: ExportOptions) -> Result:
    result = with_choices(result, options.choices or {})
    scene = with_colours(with_figure(result.scene, options), options.colours)
    for name in [options.overlays] if isinstance(options.overlays, str) else options.overlays:
        if name not in (toggles := dict.fromkeys(each.name for each in _controls(result) if isinstance(each, Toggle))):
            raise unknown("overlay", name, toggles)
        result = replace(result, scene=(scene := with_overlay(scene, name, True)))
    if options.camera is not None:
        scene = with_display(scene, camera=_camera(options.camera))
    return replace(result, scene=scene)


def with_choices(result: Result, choices: Mapping[str, str]) -> Result:
    # One at a time, since a choice can bring further ones with it.
    for name, value in choices.items():
        if name in PICKS and isinstance(result.problem, Perceptron):
            result = replace(result, scene=with_typed_pick(result.scene, result.problem, name, value))
            continue
        offered = {each.name: each.options for each in _controls(result) if isinstance(each, Choice)}
        if name not in offered or value not in offered[name]:
            raise (unknown(name, value, offered[name]) if name in offered else unknown("view setting", name, offered))
        result = replace(result, scene=with_choice(result.scene, name, value))
    return result


def with_figure(scene: Scene, options: FigureOptions) -> Scene:
    """The options that are given replace those that the scene keeps."""
    kept = scene.display.figure
    given = {name: value for name in vars(kept) if (value := getattr(options, name)) not in (None, ())}
    if kept.view and given.get("view", kept.view) != kept.view:
        kept = replace(kept, **_OF_ONE_VIEW)
    return with_display(scene, figure=replace(kept, **given))


def with_colours(scene: Scene, colours: str | Sequence[str]) -> Scene:
    """In the order of the runs. An empty one leaves its run as it is."""
    names = colours.split(",") if isinstance(colours, str) else colours
    if any(name.strip() for name in names[len(scene.runs) :]):
        raise InputError(f"There are {counted(len(names), 'colour')} for {counted(len(scene.runs), 'run')}.")
    for index, name in enumerate(names):
        if name.strip():
            scene = with_run(scene, index, colour=_colour(name.strip()))
    return scene


def _colour(name: str) -> str:
    from PIL import ImageColor

    try:
        return "#" + bytes(ImageColor.getrgb(name)[:3]).hex()
    except ValueError:
        hint = suggestion(name, ImageColor.colormap) or " Write a CSS name such as teal, or a code such as #0072b2."
        raise InputError(f"Unknown colour '{name}'.{hint}") from None


def _camera(angles: Sequence[float]) -> Camera:
    try:
        return msgspec.convert(dict(zip(Camera.__struct_fields__, angles, strict=False)), Camera)
    except msgspec.ValidationError:
        raise InputError(
            "A camera is an azimuth within ±360, an elevation from 0 to 90, and a zoom from 0.4 to 8."
        ) from None


def _controls(result: Result) -> list[object]:
    return [control for view in views_for(result.problem) for control in view.controls(result)]
