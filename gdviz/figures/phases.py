"""A step, phase by phase: the gradient, the momentum carried over, the scaling, and the step."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.layer import ARROW_LENGTH, Layer, Viewport, arrow, label
from gdviz.figures.marks import Arrows, Lines, Mark
from gdviz.figures.view import Frame, Toggle
from gdviz.notation import rounded, rounded_point
from gdviz.optim.replay import Replay
from gdviz.optim.solver import Explanation
from gdviz.problems.constraints.problem import Constrained
from gdviz.scene.results import Result

ARROWS = Toggle("arrows", "Arrows of each step")
_PHASE_NAMES = {"carried": "momentum"}
_COLOURS = {"projection": "carried"}


class Phase(NamedTuple):
    name: str
    """Also the name of its colour in a theme, unless it borrows one."""
    vector: Floats
    sentence: str
    is_a_move: bool
    """Its length is a distance, to be drawn to the same scale as the other moves."""
    after: Floats | None = None
    """The move from whose end it sets out."""


explanation_of: Callable[[Replay, int], Explanation] = lru_cache(maxsize=2)(Replay.explain)


def phases_of(result: Result, step: int) -> list[Phase]:
    """Of the step that leads the run in focus to iterate `step`."""
    run = result.focus
    if run is None or not 1 <= step <= run.trace.steps or not (run.points.size and run.trace.replay):
        return []
    explanation, way = explanation_of(run.replay, step), "descent goes against it"
    gradient, rates, sign = explanation.gradient, explanation.rates, -1
    if result.scene.maximize:
        way, sign = "ascent goes with it", 1
    phases = []
    if gradient is not None:
        phases.append(
            Phase("gradient", gradient, f"The gradient g = {rounded_point(gradient, 4)} points uphill; {way}.", False)
        )
    if (carried := explanation.carried) is not None:
        moved = (
            f"carry over a move of {rounded_point(carried, 4)}"
            if carried.any()
            else "have left no momentum to carry over"
        )
        phases.append(Phase("carried", carried, f"Earlier gradients {moved}.", True))
    if rates is not None and gradient is not None:
        with np.errstate(all="ignore"):
            scaled = sign * rates * gradient
        phases.append(
            Phase(
                "scaled",
                scaled,
                f"Each coordinate has its own rate, {rounded_point(rates, 4)}, which turns the pull.",
                False,
            )
        )
    end = rounded_point(run.points[step], 4)
    if (led := explanation.unprojected) is not None and (back := run.points[step] - led).any():
        free = led - explanation.point
        return [
            *phases,
            Phase("step", free, f"The step is {rounded_point(free, 4)}, to {rounded_point(led, 4)}: infeasible.", True),
            Phase("projection", back, f"The projection moves it by {rounded_point(back, 4)}, to {end}.", True, free),
        ]
    return [
        *phases,
        Phase("step", explanation.move, f"The step is {rounded_point(explanation.move, 4)}, to {end}.", True),
    ]


def shown_phases(frame: Frame) -> list[Phase]:
    walked = frame.scene.display.phase
    if walked is not None:
        return phases_of(frame.result, frame.step)[: walked + 1]
    if frame.shows(ARROWS):
        return phases_of(frame.result, frame.step)
    # A projected step cannot be understood from the path alone. At the end, the forces are shown instead.
    if isinstance(frame.problem, Constrained) and (run := frame.result.focus) and frame.step < run.trace.steps:
        phases = phases_of(frame.result, frame.step)
        return phases[-2:] if phases and phases[-1].after is not None else []
    return []


def phase_layer(frame: Frame, viewport: Viewport) -> Layer:
    phases, run, theme = shown_phases(frame), frame.result.focus, frame.theme
    if not phases or run is None:
        return Layer()
    tail = viewport.project(run.points[frame.step - 1 : frame.step])[0]
    vectors = [viewport.plane.basis @ phase.vector for phase in phases]
    longest = max(
        (viewport.length(vector) for vector, phase in zip(vectors, phases, strict=True) if phase.is_a_move),
        default=0,
    )
    zoom = (
        float(f"{ARROW_LENGTH / longest:.1g}")
        if 1e-300 < longest < ARROW_LENGTH / 2 or 4 * ARROW_LENGTH < longest < np.inf
        else 1.0
    )
    is_projected = any(phase.after is not None for phase in phases)
    # Only at their true size do the two arrows end on the boundary.
    zoom = 1.0 if is_projected and ARROW_LENGTH / 4 < longest < 8 * ARROW_LENGTH else zoom
    marks: list[Mark] = []
    for phase, vector in zip(phases, vectors, strict=True):
        colour, name = getattr(theme, _COLOURS.get(phase.name, phase.name)), _PHASE_NAMES.get(phase.name, phase.name)
        vector = (
            zoom * vector
            if phase.is_a_move
            else viewport.sized(vector, ARROW_LENGTH * (1.0 if phase.name == "gradient" else 0.7))
        )
        if phase.name == "gradient":
            marks.append(Lines(tail + vector * np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]), colour, 1.2, (3, 3)))
        if is_projected and phase.name in ("step", "projection"):
            name = f"{name} {rounded_point(phase.vector, 3)}"
        name = f"{name} × {rounded(zoom)}" if phase.is_a_move and zoom != 1 else name
        if phase.after is None:
            marks += arrow(viewport, tail, vector, name, colour, theme)
        else:
            # It points back at the path, so its words go with the step's, at the turn.
            turn = tail + zoom * viewport.plane.basis @ phase.after
            words = label(turn, name, colour, theme, (turn - tail) * viewport.units)
            below = words.offset[0], words.offset[1] + (17 if vector[1] <= 0 else -17)
            marks += [Arrows(turn[None], (turn + vector)[None], colour, 2.4), replace(words, offset=below)]
    return Layer(tuple(marks), notes=(phases[-1].sentence,) if frame.scene.display.phase is not None else ())
