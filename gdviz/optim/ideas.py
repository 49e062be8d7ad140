"""What a solver had in mind during one step, for a figure to draw. Values are of the objective that it lowers."""

from collections.abc import Callable
from typing import NamedTuple

from gdviz.arrays import Floats


class Region(NamedTuple):
    """The steps p with ‖scales·p‖ ≤ radius, and the one of them that was tried."""

    radius: float
    scales: Floats
    move: Floats
    accepted: bool


class Quadratic(NamedTuple):
    """The model gᵀp + ½pᵀBp of the change that a step p brings."""

    gradient: Floats
    curvature: Callable[[], Floats]
    """Gives B, which most methods never form."""
    regions: tuple[Region, ...] = ()


class Simplex(NamedTuple):
    before: Floats
    """A row for each vertex, the best first."""
    after: Floats
    tried: dict[str, Floats]
    """By the name of the move."""
    move: str


Idea = Quadratic | Simplex
