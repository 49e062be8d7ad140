"""The display options that the command line and the Python API share, applied to a result."""

from dataclasses import replace

import msgspec

from gdviz.errors import InputError, unknown
from gdviz.figures.view import Choice, Toggle
from gdviz.figures.views import views_for
from gdviz.options import ExportOptions
from gdviz.scene.edits import with_choice, with_overlay
from gdviz.scene.results import Result
from gdviz.scene.scene import Camera, with_display


def styled(result: Result, options: ExportOptions) -> Result:
    # One at a time, since a choice can bring further ones with it.
    for name, value in (options.choices or {}).items():
        offered = {each.name: each.options for each in _controls(result) if isinstance(each, Choice)}
        if name not in offered or value not in offered[name]:
            raise (unknown(name, value, offered[name]) if name in offered else unknown("view setting", name, offered))
        result = replace(result, scene=with_choice(result.scene, name, value))
    for name in [options.overlays] if isinstance(options.overlays, str) else options.overlays:
        if name not in (toggles := dict.fromkeys(each.name for each in _controls(result) if isinstance(each, Toggle))):
            raise unknown("overlay", name, toggles)
        result = replace(result, scene=with_overlay(result.scene, name, True))
    if options.camera is None:
        return result
    try:
        placed = msgspec.convert(dict(zip(Camera.__struct_fields__, options.camera, strict=False)), Camera)
    except msgspec.ValidationError:
        raise InputError(
            "A camera is an azimuth within ±360, an elevation from 0 to 90, and a zoom from 0.4 to 8."
        ) from None
    return replace(result, scene=with_display(result.scene, camera=placed))


def _controls(result: Result) -> list[object]:
    return [control for view in views_for(result.problem) for control in view.controls(result)]
