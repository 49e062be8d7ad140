"""The graph itself: nodes in the colour of their predicted class, mistakes crossed, and the step's subgraph."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.framing import check_limits
from gdviz.analysis.graphs.layout import Layout, layouts
from gdviz.analysis.graphs.snapshot import Projection, Sample, Snapshot, projection, snapshot
from gdviz.arrays import Floats, Ints, Mask, norms
from gdviz.errors import InputError
from gdviz.figures import axes
from gdviz.figures.geometry import inside, segments
from gdviz.figures.landscape import navigated, units_of
from gdviz.figures.marks import Box, Dots, Entry, Figure, Lines, Mark, Pair, Text
from gdviz.figures.paths import settled_steps
from gdviz.figures.theme import Pen, Theme, as_hex, blend, faded
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, Toggle, View, has
from gdviz.notation import counted
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.graphs.graph import UNLABELLED
from gdviz.problems.problem import Limits
from gdviz.scene.results import RunResult
from gdviz.scene.scene import Scene, with_display

LAYOUT = Choice("layout", "Layout", {"structure": "By structure", "embedding": "By the learned embedding"})
PLAIN = Toggle("no-subgraph", "Hide the step's subgraph")
WHOLE = Action("Show the whole graph", lambda frame: with_display(frame.scene, graph_limits={}))
_MOST_NUMBERED = 60
_MOST_MOVING_EDGES = 600
_BUNDLE = 150
_CAPTION_HEIGHT = 34


class _Placed(NamedTuple):
    snapshot: Snapshot
    places: Floats
    layout: str


def _build(frame: Frame, layout_name: str) -> list[Figure]:
    if (run := frame.result.focus) is None:
        raise InputError("Add a run to see the network's predictions.")
    problem, replay, step, theme = frame.problem_as(ClassifiesNodes), run.replay, frame.step_of(run), frame.theme
    shot = frame.once("graph snapshot", (replay, step), lambda: snapshot(problem, replay.state_at(step)))
    plot, caption = frame.box.inset(bottom=_CAPTION_HEIGHT), frame.box.inset(top=frame.box.height - _CAPTION_HEIGHT - 4)
    sample = None if frame.shows(PLAIN) else shot.sample
    ground: tuple[Mark, ...] = ()
    marks: tuple[Mark, ...] = ()
    if layout_name == "structure":
        layout = _layout(frame, shot)
        area, places, names = plot.inset(8, 4, 8, 2), layout.places, None
        window, ground = _window(places, 0.04), _edge_marks(layout, None, theme)
        # Edges that stay from step to step are painted once.
        if sample and shot.is_whole:
            ground += _edge_marks(layout, sample, theme)
        elif sample:
            marks = _edge_marks(layout, sample, theme)
    else:
        area = axes.plot_area(plot)
        places, window, names = _embedded(frame, run, shot)
        marks = _moving_edges(places, shot, sample, theme)
    shown = frame.scene.display.graph_limits.get(layout_name, window)
    zoom = float(np.ptp(window[0]) / np.ptp(shown[0]))
    labels = axes.linear_axes(names, shown, area) if names else None
    marks += tuple(_node_marks(shot, _nodes(shot, places, sample), area, shown, zoom, theme))
    words = Figure(caption, ((0, 1), (0, 1)), notes=(_caption(run, shot, sample),))
    return [Figure(area, shown, marks, ground, labels, subject=_Placed(shot, places, layout_name)), words]


def _layout(frame: Frame, shot: Snapshot) -> Layout:
    graph = frame.problem_as(ClassifiesNodes).graph
    layout = frame.store.need("graph layout", graph, lambda: layouts(graph), slow=True)
    if layout.drawing is not shot.drawing:
        raise NotReady
    return layout


def _window(places: Floats, margin: float) -> Limits:
    (left, bottom), (right, top) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
    return axes.padded(left, right, margin), axes.padded(bottom, top, 1.3 * margin)


def _embedded(frame: Frame, run: RunResult, shot: Snapshot) -> tuple[Floats, Limits, tuple[str, str]]:
    problem, replay, last = frame.problem_as(ClassifiesNodes), run.replay, settled_steps(run)

    def project() -> list[Projection]:
        return [projection(*(snapshot(problem, replay.state_at(step)) for step in (0, last)))]

    plane, extent = frame.store.need("graph projection", (replay, last), project, slow=True)
    if len(plane.origin) != (points := shot.centred).shape[1]:
        raise NotReady
    places = plane.project(points)
    window = _window(extent, 0.08)
    if not inside(places, window).all():
        window = _window(np.concatenate([extent, places]), 0.08)
    return places, window, plane.labels


def _lines(places: Floats, edges: Ints, colour: str) -> tuple[Mark, ...]:
    """In bundles, since the time to stroke one path grows with its crossings."""
    bundles = np.array_split(edges, 1 + len(edges) // _BUNDLE)
    return tuple(Lines(segments(places[each[:, 0]], places[each[:, 1]]), colour) for each in bundles)


def _edge_colour(theme: Theme, count: int, is_sampled: bool) -> str:
    """The more edges, the fainter each."""
    strength = float(np.clip(12 / np.sqrt(count + 1), 0.16, 0.7))
    return faded(theme.ink, strength) if is_sampled else faded(theme.muted, 0.35 * strength)


@lru_cache(maxsize=6)
def _edge_marks(layout: Layout, sample: Sample | None, theme: Theme) -> tuple[Mark, ...]:
    edges = sample.edges if sample else layout.drawing.edges
    return _lines(layout.places, edges, _edge_colour(theme, len(edges), sample is not None))


def _moving_edges(places: Floats, shot: Snapshot, sample: Sample | None, theme: Theme) -> tuple[Mark, ...]:
    """Many edges would bury an embedding."""
    sets = [(shot.drawing.edges, False), *([(sample.edges, True)] if sample else [])]
    return tuple(
        mark
        for edges, is_sampled in sets
        if len(edges) <= _MOST_MOVING_EDGES
        for mark in _lines(places, edges, _edge_colour(theme, 8 * len(edges), is_sampled))
    )


def _crosses(places: Floats, arm: Floats, theme: Theme) -> Lines:
    """As one line, since a thousand shapes would take a whole frame."""
    arms = np.array([arm, arm * (1, -1)])[:, None]
    return Lines(segments((places - arms).reshape(-1, 2), (places + arms).reshape(-1, 2)), theme.ink)


class _Nodes(NamedTuple):
    """Each has an entry for every drawn node."""

    places: Floats
    predicted: Ints
    is_touched: Mask
    is_target: Mask
    is_wrong: Mask


def _nodes(shot: Snapshot, places: Floats, sample: Sample | None) -> _Nodes:
    predicted, truth = shot.predicted, shot.graph.labels[shot.drawing.nodes]
    return _Nodes(
        places,
        predicted if shot.is_finite else np.full(len(places), UNLABELLED),
        sample.touched if sample else np.ones(len(places), dtype=bool),
        np.isin(np.arange(len(places)), sample.targets if sample else []),
        (truth != UNLABELLED) & (predicted != truth) & shot.is_finite,
    )


def _dots(points: Floats, predicted: int, is_touched: bool, size: float, theme: Theme) -> Dots:
    colour, _, shape = theme.class_pen(predicted) if predicted != UNLABELLED else Pen(theme.muted, (), "circle")
    return Dots(points, colour if is_touched else _paled(colour, theme.paper), size, shape)


def _rings(points: Floats, size: float, theme: Theme) -> list[Mark]:
    return [Dots(points, theme.ink, size + 4.5), Dots(points, theme.paper, size + 2)]


def _crowd(nodes: _Nodes, size: float, units: Floats, theme: Theme) -> Iterator[Mark]:
    def coloured(which: Mask, is_touched: bool) -> Iterator[Mark]:
        for index in np.unique(nodes.predicted[which]).tolist():
            points = nodes.places[which & (nodes.predicted == index)]
            yield _dots(points, index, is_touched, size * (1.15 if is_touched else 0.9), theme)

    yield from coloured(~nodes.is_touched, False)
    yield from coloured(nodes.is_touched & ~nodes.is_target, True)
    yield from _rings(nodes.places[nodes.is_target], 1.15 * size, theme)
    yield from coloured(nodes.is_target, True)
    yield _crosses(nodes.places[nodes.is_wrong], 0.36 * size / units, theme)


def _numbered(nodes: _Nodes, ids: list[str], size: float, theme: Theme) -> Iterator[Mark]:
    """One whole node after another, so that where they overlap the top one can be read."""
    for index in np.argsort(2 * nodes.is_wrong + nodes.is_target, kind="stable").tolist():
        point, is_touched, (x, y) = nodes.places[index, None], nodes.is_touched[index], nodes.places[index].tolist()
        yield from _rings(point, size, theme) if nodes.is_target[index] else [Dots(point, theme.paper, size + 2)]
        yield _dots(point, int(nodes.predicted[index]), is_touched, size, theme)
        yield Text((x, y), ids[index], theme.paper if is_touched else theme.ink, size=0.52 * size)
        if nodes.is_wrong[index]:
            yield Dots(point, faded(theme.paper, 0), size + 3, outline=theme.error)
            yield Text((x, y), "✗", theme.error, offset=(0.52 * size, -0.52 * size), size=0.8 * size)


def _node_marks(shot: Snapshot, nodes: _Nodes, area: Box, window: Limits, zoom: float, theme: Theme) -> Iterator[Mark]:
    size = float(np.clip(0.36 * zoom**0.5 * np.sqrt(area.width * area.height / len(nodes.places)), 3.5, 19))
    ids = [str(each) for each in shot.graph.ids[: _MOST_NUMBERED + 1]]
    if len(ids) <= _MOST_NUMBERED and max(map(len, ids)) <= 3 and size > 14:
        return _numbered(nodes, ids, size, theme)
    return _crowd(nodes, size, np.array(units_of(window, area)), theme)


@lru_cache(maxsize=256)
def _paled(colour: str, paper: str) -> str:
    """Opaque, so that edges do not show through a node."""
    return as_hex(blend((paper, colour), np.array(0.55)))


def _caption(run: RunResult, shot: Snapshot, sample: Sample | None) -> str:
    graph, drawing = shot.graph, shot.drawing
    if not shot.is_finite:
        return f"{run.name}, step {shot.step:,}: the weights have overflowed, so nothing is predicted."
    text = f"{run.name}, step {shot.step:,}."
    if sample:
        text = (
            f"{run.name}: step {max(shot.step, 1):,} {'touched' if shot.step else 'will touch'} {sample.size:,} of "
            f"{graph.size:,} nodes, for {counted(sample.target_count, 'ringed target')}."
        )
    if len(drawing.nodes) < graph.size:
        return f"{text} Drawn: a subset of {len(drawing.nodes):,} nodes, around a few of the training nodes."
    if len(drawing.edges) < graph.edge_count:
        return f"{text} Drawn: {len(drawing.edges):,} of the {graph.edge_count:,} edges."
    return text


def _legend(frame: Frame) -> list[Entry]:
    problem, theme = frame.problem_as(ClassifiesNodes), frame.theme
    pens = [theme.class_pen(index) for index in range(len(problem.graph.classes))]
    classes = [
        Entry(name[:24], pen.colour, pen.shape, None) for name, pen in zip(problem.graph.classes, pens, strict=True)
    ]
    keys = [Entry("misclassified", theme.ink, "cross", None)]
    return [*classes, *keys] if len(classes) < 12 else [*keys, *classes]


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    if not isinstance(figure.subject, _Placed):
        return ""
    shot, places, _ = figure.subject
    gaps = norms(figure.to_page(places) - at)
    if gaps[nearest := int(gaps.argmin())] > 12 or not shot.is_finite:
        return ""
    graph, node, predicted = shot.graph, shot.drawing.nodes[nearest], shot.predicted[nearest]
    truth = graph.labels[node]
    verdict = "unlabelled" if truth == UNLABELLED else "right" if truth == predicted else f"not {graph.classes[truth]}"
    role = "".join(f", {name}" for name, part in graph.split._asdict().items() if node in part)
    return (
        f"{graph.ids[node]}: {graph.classes[predicted]} {shot.probabilities[nearest, predicted]:.0%}, {verdict}{role}"
    )


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    if gesture.kind == "click" or not isinstance(figure.subject, _Placed):
        return None
    try:
        check_limits(window := navigated(figure, gesture))
    except InputError:
        return None
    return with_display(frame.scene, graph_limits=frame.scene.display.graph_limits | {figure.subject.layout: window})


GRAPH = View(
    "graph",
    "Graph",
    has(ClassifiesNodes),
    lambda frame: _build(frame, frame.choice(LAYOUT)),
    "a graph",
    _legend,
    lambda result: [WHOLE, LAYOUT, PLAIN],
    _respond,
    readout=_readout,
)
# So that both layouts can stand side by side.
EMBEDDING = replace(
    GRAPH,
    name="embedding",
    title="Embedding",
    build=lambda frame: _build(frame, "embedding"),
    controls=lambda result: [WHOLE, PLAIN],
)
