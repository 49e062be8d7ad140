"""Methods whose direction mixes the coordinates, so that no elementwise rule can say them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gdviz.arrays import Floats

if TYPE_CHECKING:
    from gdviz.optim.solver import Oracle

Direction = Callable[["Oracle", Floats, Floats, Any, bool], tuple[Floats, Any]]
"""From x, g, the method's memory and whether a search needs a way downhill, to d and the next memory."""


def steepest(oracle: "Oracle", g: Floats, reason: str) -> Floats:
    oracle.notes += [(reason, None), ("d = −g", -g)]
    return -g
