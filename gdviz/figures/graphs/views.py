"""The views of a network on a graph."""

from gdviz.figures.graphs import curves, landscape, nodes
from gdviz.figures.view import View

VIEWS: tuple[View, ...] = (
    nodes.GRAPH,
    nodes.EMBEDDING,
    landscape.LANDSCAPE,
    landscape.SURFACE,
    curves.TRAINING,
    curves.SAMPLING,
)
