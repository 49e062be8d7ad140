"""What the pointer brings out in the network view: a unit's edges and its map enlarged, an edge, or a button."""

from collections.abc import Iterator

import numpy as np

from gdviz.analysis.networks.units import Units, responses_at
from gdviz.figures.marks import Dots, Lines, Mark, Pair, Polygon, Text
from gdviz.figures.networks.diagram import BUTTON, Column, Diagram
from gdviz.figures.networks.drawing import SMALL, frames_of, map_marks
from gdviz.figures.networks.probes import on_map, probes
from gdviz.figures.tables.classes import class_pen
from gdviz.figures.tables.scatter import scatter_of
from gdviz.figures.theme import Theme, faded
from gdviz.notation import rounded

_SIDE = 72
_MOST_ROWS = 400


def pointed_marks(diagram: Diagram, units: Units, at: Pair, theme: Theme) -> Iterator[Mark]:
    if button := diagram.button_at(at):
        yield Dots(np.array([button.at]), faded(theme.muted, 0.25), BUTTON + 2)
    elif found := diagram.unit_at(at):
        yield Lines(frames_of(diagram.columns[found[0]], slice(found[1], found[1] + 1)), theme.ink, 2.0)
        yield from _enlarged(diagram, units, *found, theme)
    elif (weight := diagram.weight_at(at)) and weight.source is not None:
        yield Lines(diagram.edges[weight.layer][weight.unit, weight.source], theme.ink, 1.4, casing=theme.paper)


def _enlarged(diagram: Diagram, units: Units, index: int, unit: int, theme: Theme) -> Iterator[Mark]:
    """In the corner farthest from the unit, with the rows on it."""
    area, own, problem = diagram.area, diagram.columns[index], units.problem
    side = min(240.0, 0.4 * area.height, 0.3 * area.width)
    x = area.right - side / 2 - 8 if own.x <= area.left + area.width / 2 else area.left + side / 2 + 8
    is_low = own.ys[unit] < area.top + area.height / 2
    y = area.bottom - side / 2 - 48 if is_low else area.top + side / 2 + 8
    column, card = Column(x, np.array([y]), side, 1), Column(x, np.array([y + 9]), side + 14, 1)
    outline = frames_of(card)
    outline[:, 1] += 9 * np.sign(outline[:, 1] - y)
    yield Polygon(outline, theme.paper)
    yield Lines(outline, theme.rule)
    responses = responses_at(problem, units.point, probes(problem, _SIDE))[index]
    yield from map_marks(column, problem, index, responses, unit, theme)
    if responses.ndim == 3:
        # Paler, so that the rows stand out.
        yield Polygon(frames_of(column), faded(theme.paper, 0.45))
    yield Lines(frames_of(column), theme.muted)
    scatter = scatter_of(problem)
    rows = scatter.rows[:: -(-len(scatter.rows) // _MOST_ROWS)]
    if (places := on_map(problem, scatter.data.features[rows])).shape[1] == 2:
        places, classes = (x, y) + side * (places - 0.5) * (1, -1), scatter.data.target[rows] * problem.is_classifier
        for each in np.unique(classes).astype(int).tolist():
            colour = class_pen(theme, each).colour if problem.is_classifier else theme.ink
            yield Dots(places[classes == each], colour, 3.6)
    name = f"input {unit + 1}" if not index else f"layer {index}, unit {unit + 1}"
    text = f"{name}: {rounded(responses[unit].min(), 2)} to {rounded(responses[unit].max(), 2)}"
    yield Text((x, y + side / 2 + 12), text, theme.ink, size=SMALL)
