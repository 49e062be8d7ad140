"""What an overlay is given, what it gives back, and the arrows and labels that overlays share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.marks import Arrows, Lines, Mark, Pair, Text
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Frame, Toggle
from gdviz.problems.plane import Plane
from gdviz.problems.problem import Limits, Problem

ARROW_LENGTH = 64.0


class Viewport(NamedTuple):
    name: str
    plane: Plane
    window: Limits
    units: Pair
    """The page's size of one data unit along each axis."""
    project: Callable[[Floats], Floats]
    """Where points of the problem appear: on the plane or, with one variable, on the curve."""

    def length(self, vector: Floats) -> float:
        return float(np.hypot(*(vector * self.units)))

    def sized(self, vector: Floats, length: float = ARROW_LENGTH) -> Floats:
        unit: Floats = vector / np.abs(vector).max()
        return unit * (length / self.length(unit))


class Layer(NamedTuple):
    marks: tuple[Mark, ...] = ()
    ground: tuple[Mark, ...] = ()
    notes: tuple[str, ...] = ()
    beneath: tuple[Mark, ...] = ()
    """Under the paths, like the ground, but made anew for each frame."""


class Overlay(NamedTuple):
    draw: Callable[[Frame, Viewport], Layer]
    toggle: Toggle | None = None
    """Without one, it decides for itself."""
    applies: Callable[[Problem], bool] = lambda problem: True


def has_plane(problem: Problem) -> bool:
    """With one variable the landscape is a curve."""
    return problem.layout.size > 1


def label(at: Floats, text: str, colour: str, theme: Theme, away: Floats) -> Text:
    """Set off from a point in the direction `away`."""
    x, y = np.nan_to_num(away / np.abs(away).max()).tolist()
    return Text(
        (at[0], at[1]),
        text,
        colour,
        (0.5 - x / 2, 0.5 + y / 2),
        (5 * x, -5 * y),
        11,
        faded(theme.paper, 0.75),
    )


def arrow(viewport: Viewport, tail: Floats, vector: Floats, text: str, colour: str, theme: Theme) -> list[Mark]:
    if not viewport.length(vector) >= 1:
        return []
    return [
        # Cased like a path, since a minimum's ground is as deep as the arrow's colour.
        Lines(np.array([tail, tail + 0.9 * vector]), faded(theme.paper, 0.8), 4.4),
        Arrows(tail[None], (tail + vector)[None], colour, 2.4),
        label(tail + vector, text, colour, theme, vector * viewport.units),
    ]
