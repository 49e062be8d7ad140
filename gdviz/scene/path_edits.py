"""Adding paths from elsewhere to a scene."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from gdviz.analysis.framing import including
from gdviz.analysis.maps.ensemble import BROKE
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.problems.problem import HasVariables
from gdviz.scene.edits import with_new_run
from gdviz.scene.path_files import read_paths
from gdviz.scene.recorded import PATH, Packed, RecordedPath
from gdviz.scene.scene import Run, Scene, with_display, with_inputs
from gdviz.scene.solving import prepare
from gdviz.scene.source import unwatched


def with_paths(scene: Scene, paths: Mapping[str, Floats]) -> Scene:
    for name, points in paths.items():
        scene = with_new_run(scene, Run(PATH, name=name, path=RecordedPath({"points": Packed.of(points)})))
    return replace(scene, unchosen=tuple(each for each in scene.unchosen if each != "runs"))


def with_path_file(scene: Scene, path: Path) -> Scene:
    """Beside the runs that there are, and in focus."""
    added = with_paths(with_inputs(scene, path), read_paths(path, variables_of(scene)))
    return with_display(with_paths_in_view(added), focus=len(scene.runs))


def variables_of(scene: Scene) -> tuple[str, ...]:
    if not isinstance(problem := scene.source.problem(unwatched), HasVariables):
        raise InputError("A path needs named variables, and this problem has too many parameters for that.")
    return problem.variables


def with_paths_in_view(scene: Scene) -> Scene:
    """But for those that ran away, and for strides far beyond the rest."""
    result = prepare(replace(scene, runs=tuple(run for run in scene.runs if run.path)))
    limits = result.limits
    for run in result.runs:
        points = run.points[:1] if run.outcome in BROKE else run.points
        ends = including(limits, points[[0, -1]])
        reach = 2 * np.maximum(np.ptp(ends, axis=1), np.abs(points[-1] - points[0]).max())
        is_near = (np.abs(points - np.mean(ends, axis=1)) < reach).all(axis=1)
        limits = including(ends, points[is_near])
    return with_display(scene, limits=limits)
