"""One row's backpropagation on the network's own picture: its values forward, and the way back to a weight."""

from collections.abc import Iterator

import numpy as np

from gdviz.analysis.networks.backprop import Backpropagation
from gdviz.figures.marks import Dots, Lines, Mark, Text
from gdviz.figures.networks.diagram import Diagram, along
from gdviz.figures.networks.drawing import SMALL, frames_of, joined
from gdviz.figures.networks.probes import on_map
from gdviz.figures.theme import Theme, faded
from gdviz.notation import rounded, symbol

_FEW_EDGES = 12
_ROOM_FOR_NUMBERS = 32.0


def way_marks(diagram: Diagram, worked: Backpropagation, theme: Theme) -> Iterator[Mark]:
    """Under the edges of a small network by which the chain rule comes back to the weight's unit."""
    layer, unit, _ = worked.weight
    for index, curves in enumerate(diagram.edges[layer + 1 :]):
        if (some := curves if index else curves[:, unit : unit + 1]).size:
            yield Lines(joined(some.reshape(-1, *some.shape[2:])), faded(theme.gradient, 0.2), 8)


def row_marks(diagram: Diagram, worked: Backpropagation, theme: Theme) -> Iterator[Mark]:
    """The row's place on every map."""
    problem = worked.problem
    across, *up = on_map(problem, problem.data.features[worked.row : worked.row + 1])[0]
    for x, ys, tile, _ in diagram.columns:
        xs = np.full(len(ys), x + tile * (across - 0.5))
        if up:
            places = np.column_stack([xs, ys + tile * (0.5 - up[0])])
            yield Dots(places, theme.ink, float(np.clip(tile / 7, 4, 8)), outline=theme.paper)
        else:
            ends = np.column_stack([xs, ys])[:, None] + [(0, -tile / 2), (0, tile / 2)]
            yield Lines(joined(ends), theme.gradient)


def number_marks(diagram: Diagram, worked: Backpropagation, theme: Theme) -> Iterator[Mark]:
    """Each unit's value above it and its δ below, and the weights of a small network. Only where there is room."""
    passes, backing, last = worked.passes, faded(theme.paper, 0.85), len(diagram.columns) - 1
    values = [*(fed[:-1, 0] for fed in passes.fed), worked.predictions]
    if np.diff([column.x for column in diagram.columns]).min() < 76:
        return
    for index, (x, ys, tile, _) in enumerate(diagram.columns):
        if len(ys) > 1 and ys[1] - ys[0] - tile < _ROOM_FOR_NUMBERS:
            continue
        name = "x" if not index else "a" if index < last else "p" if worked.problem.is_classifier else "z"
        for unit, y in enumerate(ys.tolist()):
            text = f"{name} = {rounded(values[index][unit], 4)}"
            yield Text((x, y - tile / 2 - 3), text, theme.ink, (0.5, 1), size=SMALL, halo=theme.paper)
            if index:
                text = f"δ = {rounded(passes.deltas[index - 1][unit, 0], 4)}"
                yield Text((x, y + tile / 2 + 3), text, theme.gradient, (0.5, 0), size=SMALL, halo=theme.paper)
    if sum(each[..., 0, 0].size for each in diagram.edges) <= _FEW_EDGES and np.ptp(diagram.edges[0][0, 0, :, 0]) > 100:
        for layer, curves in enumerate(diagram.edges):
            for unit, source in np.ndindex(curves.shape[:2]):
                x, y = along(curves[unit, source], 0.24).tolist()
                text = rounded(float(passes.layers[layer][unit, source]), 3)
                yield Text((x, y), text, theme.muted, size=SMALL, backing=backing)


def chosen_marks(diagram: Diagram, worked: Backpropagation, theme: Theme) -> Iterator[Mark]:
    """The weight that the arithmetic follows."""
    weight = worked.weight
    column, curves = diagram.columns[weight.layer + 1], diagram.edges[weight.layer]
    if weight.unit >= len(curves) or (weight.source or 0) >= curves.shape[1]:
        return
    if weight.source is None:
        yield Lines(frames_of(column, slice(weight.unit, weight.unit + 1)), theme.ink, 2.5)
        x, y = column.x, column.ys[weight.unit] - column.tile / 2 - 13
    else:
        yield Lines(curve := curves[weight.unit, weight.source], theme.ink, 2.0, casing=theme.paper)
        x, y = along(curve, 0.62).tolist()
    yield Text((x, y), symbol(weight.name), theme.ink, (0.5, 1), (0, -5), backing=faded(theme.paper, 0.9))
