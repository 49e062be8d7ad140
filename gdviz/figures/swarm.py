"""The swarm: thousands of starts for the run in focus, flowing on the playhead."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.ensemble_work import watched
from gdviz.analysis.swarm import Swarm, release, scattered
from gdviz.arrays import Floats
from gdviz.figures.geometry import inside
from gdviz.figures.layer import Layer, Overlay, Stage
from gdviz.figures.marks import Dots
from gdviz.figures.theme import faded
from gdviz.figures.view import Frame, NotReady, Toggle
from gdviz.scene.maps import ensemble_of, swarm_size

SWARM = Toggle("swarm", "Swarm of starts")
_SIZE = 3.2
_MOST_ON_A_CURVE = 160


class _Released(NamedTuple):
    share: float
    swarm: Swarm | None


def _draw(frame: Frame, stage: Stage) -> Layer:
    if (run := frame.result.focus) is None:
        return Layer()
    ensemble, plane, is_curve = ensemble_of(run), stage.plane, len(frame.problem.variables) == 1
    window = stage.window[:1] if is_curve else stage.window

    def produce() -> Iterator[_Released]:
        count = swarm_size(ensemble)
        places = scattered(window, min(count, _MOST_ON_A_CURVE) if is_curve else count, ensemble.seed)
        yield from map(_Released._make, watched(release(ensemble, places if is_curve else plane.lift(places))))

    try:
        share, swarm = frame.store.need("swarm", (ensemble, plane.key, window), produce, slow=True)
    except NotReady:
        share, swarm = 0.0, None
    if swarm is None:
        return Layer(notes=(f"Releasing the swarm… {share:.0%}",))
    points = swarm.at(frame.step)
    places = np.column_stack([points[:, 0], frame.problem.values(points)]) if is_curve else plane.project(points)
    kept = int(swarm.steps[swarm.index_at(frame.step)])
    notes = (f"The swarm is shown at step {kept:,}.",) * (kept != frame.step)
    dots = Dots(_apart(places, stage), faded(frame.pen(run).colour, 0.8), _SIZE * (1 + is_curve))
    return Layer((dots,), notes=notes)


def _apart(places: Floats, stage: Stage) -> Floats:
    """Those in view, and one for each pixel, since most soon sit on a few minima."""
    places = places[inside(places, stage.window)]
    pixels = np.floor((places - np.array(stage.window)[:, 0]) * stage.units) @ (1.0, 65536.0)
    return places[np.unique(pixels, return_index=True)[1]]


OVERLAYS = (Overlay(_draw, SWARM, lambda problem: bool(problem.variables)),)
