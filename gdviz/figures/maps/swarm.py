"""The swarm: thousands of starts for the run in focus, flowing on the playhead."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.maps.swarm import Swarm, release, scattered
from gdviz.arrays import Floats
from gdviz.figures.geometry import inside
from gdviz.figures.layer import Layer, Overlay, Viewport
from gdviz.figures.maps.drafts import patiently
from gdviz.figures.marks import Dots
from gdviz.figures.theme import faded
from gdviz.figures.view import Frame, NotReady, Toggle, has
from gdviz.problems.problem import HasVariables
from gdviz.scene.maps import ensemble_of, swarm_size

SWARM = Toggle("swarm", "Swarm of starts")
_SIZE = 3.2
_CROWD = 0.03
_MOST_ON_A_CURVE = 80


class _Released(NamedTuple):
    share: float
    swarm: Swarm | None


def _draw(frame: Frame, viewport: Viewport) -> Layer:
    if (run := frame.result.focus) is None:
        return Layer()
    ensemble, plane, is_curve = ensemble_of(run), viewport.plane, frame.problem.layout.size == 1
    window = viewport.window[:1] if is_curve else viewport.window

    def produce() -> Iterator[_Released]:
        count = swarm_size(ensemble)
        places = scattered(window, min(count, _MOST_ON_A_CURVE) if is_curve else count, ensemble.seed)
        yield from map(_Released._make, patiently(release(ensemble, places if is_curve else plane.lift(places))))

    try:
        share, swarm = frame.store.need("swarm", (ensemble, plane, window), produce, slow=True)
    except NotReady:
        share, swarm = 0.0, None
    if swarm is None:
        return Layer(notes=(f"Releasing the swarm… {share:.0%}",))
    kept = int(swarm.steps[swarm.index_at(frame.step)])
    notes = (f"The swarm is shown at step {kept:,}.",) if kept != frame.step else ()
    colour, size = faded(frame.pen(run).colour, 0.8), 2 * _SIZE if is_curve else _SIZE
    places, shares = _apart(viewport.project(swarm.at(frame.step)), viewport)
    dots = (
        Dots(places, colour, size, outline=frame.theme.paper if is_curve else ""),
        Dots(places[shares > _CROWD], colour, 2.6 * _SIZE),
    )
    return Layer(dots, notes=notes)


def _apart(places: Floats, viewport: Viewport) -> tuple[Floats, Floats]:
    """Those in view, one for each pixel, with the share of the swarm there: most soon sit on a few minima."""
    seen = places[inside(places, viewport.window)]
    pixels = np.floor((seen - np.array(viewport.window)[:, 0]) * viewport.units) @ (1.0, 65536.0)
    _, firsts, counts = np.unique(pixels, return_index=True, return_counts=True)
    return seen[firsts], counts / len(places)


OVERLAYS = (Overlay(_draw, SWARM, has(HasVariables)),)
