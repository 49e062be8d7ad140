"""The point that the calculus lens looks at: a probe that the user placed, or the current iterate."""

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.figures.view import Action, Frame, Toggle
from gdviz.problems.plane import Plane
from gdviz.scene.results import Result
from gdviz.scene.scene import with_display

LENS = Toggle("lens", "Calculus lens")
FOLLOW = Action("Put the probe back on the run", lambda frame: with_display(frame.scene, probe=None, angle=None))
LENS_VIEWS = ("partials", "directions")


def probe_is_shown(frame: Frame) -> bool:
    return frame.shows(LENS) or any(name in LENS_VIEWS for name in frame.scene.display.panes or ())


def probe_of(frame: Frame) -> Floats:
    return point_in_focus(frame.result, frame.step_of(frame.result.focus) if frame.result.focus else 0)


def point_in_focus(result: Result, step: int) -> Floats:
    run, probe = result.focus, result.scene.display.probe
    if probe or run is None:
        return np.array(probe or result.scene.start)
    step = min(step, run.trace.steps)
    # The last iterate of a broken run has no slope to look at.
    is_broken = (
        step == run.trace.steps > 0 and not np.isfinite([run.values[step], run.trace.gradient_norms[step]]).all()
    )
    return np.asarray(run.points[step - is_broken])


def step_taken(frame: Frame) -> Floats | None:
    """The move that the run in focus makes from the probe, if the probe is on that run."""
    run = frame.result.focus
    if run is None or frame.scene.display.probe or (step := frame.step_of(run)) >= run.trace.steps:
        return None
    move: Floats = run.points[step + 1] - run.points[step]
    return move if 0 < norms(move) < np.inf else None


def heading_of(frame: Frame, plane: Plane) -> Floats:
    """The dial's unit direction: as the user set it, else along the step, else straight downhill."""
    if (angle := frame.scene.display.angle) is not None:
        return np.asarray(np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))]) @ plane.basis)
    move = step_taken(frame)
    heading = -frame.subsampled.gradients(probe_of(frame)) if move is None else move
    return np.asarray(heading / size if 0 < (size := norms(heading)) < np.inf else plane.basis[0])
