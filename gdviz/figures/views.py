"""Every view, by name."""

from gdviz.errors import InputError, unknown
from gdviz.figures import curve, landscape, lens, loss, search, surface, training
from gdviz.figures.graphs import nodes
from gdviz.figures.maps import basins, sweep
from gdviz.figures.marks import Figure
from gdviz.figures.networks import network
from gdviz.figures.notes import with_notes
from gdviz.figures.tables import bounds, fit
from gdviz.figures.view import Frame, View
from gdviz.problems.problem import Problem
from gdviz.problems.stored import Stored, needs_original
from gdviz.scene.results import Result
from gdviz.scene.scene import PARTS, Part


def _overview(frame: Frame) -> list[Figure]:
    views = [
        view for name in ("landscape", "surface", "loss") for view in views_for(frame.problem) if view.name == name
    ]
    top, bottom = frame.box.split(0.64, stacked=True)
    boxes = [*top.split(0.52), bottom] if len(views) == 3 else [top, bottom]
    return [figure for view, box in zip(views, boxes, strict=True) for figure in view.build(frame.within(box))]


OVERVIEW = View("overview", "Overview", lambda problem: True, _overview)
_PLAIN = (
    nodes.GRAPH,
    nodes.EMBEDDING,
    network.NETWORK,
    landscape.VIEW,
    curve.VIEW,
    surface.VIEW,
    fit.VIEW,
    bounds.VIEW,
    training.TRAINING,
    training.SAMPLING,
    loss.LOSS,
    network.LAYERS,
    loss.COORDINATES,
    lens.PARTIALS,
    lens.DIRECTIONS,
    search.VIEW,
    basins.VIEW,
    sweep.VIEW,
    OVERVIEW,
)
VIEWS = tuple(map(with_notes, _PLAIN))


_OVER_STEPS = ("loss", "coordinates", "training", "sampling", "layers")
_FROM_STORED = ("landscape", "surface", "loss", "coordinates", "training", "sampling", "overview")


def views_for(problem: Problem) -> list[View]:
    views = [view for view in VIEWS if view.applies(problem)]
    return [view for view in views if view.name in _FROM_STORED] if isinstance(problem, Stored) else views


def find_view(name: str, problem: Problem) -> View:
    offered = {view.name: view for view in views_for(problem)}
    if name in offered:
        return offered[name]
    if any(view.name == name and view.applies(problem) for view in VIEWS):
        raise needs_original(f"The view {name}")
    if other := next((view for view in VIEWS if view.name == name), None):
        raise InputError(f"The view {name} needs {other.needs}. This problem has: {', '.join(offered)}.")
    raise unknown("view", name, offered)


def panes_of(result: Result) -> list[str]:
    """The views of the window's three panes. A pane with nothing to show has the empty name."""
    offered, source = {view.name for view in views_for(result.problem)}, result.scene.source
    wanted = zip(result.scene.display.panes or source.panes, source.panes, strict=True)
    *upper, lower = (next((name for name in pair if name in offered), "") for pair in wanted)
    return [*upper, "" if lower in _OVER_STEPS and not (result.scene.steps or result.last_step) else lower]


def staged_parts(result: Result) -> list[Part]:
    """What an audience sees. Unless the scene chooses, the plots, or else the first of them and the open tab."""
    there = [part for part, name in zip(PARTS, [*panes_of(result), "tab"], strict=True) if name]
    if chosen := [part for part in there if part in result.scene.parts]:
        return chosen
    if result.scene.display.tab != "compare":
        return ["first", "details"]
    _, second, third = panes_of(result)
    # In large type, a surface that shared its column would be too small to read.
    if second == "surface" and all(note.view != third for note in result.scene.notes):
        return [part for part in there if part in ("first", "second")]
    return there[:-1] or ["first"]
