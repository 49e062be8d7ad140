"""The views of a network on a graph."""

from gdviz.figures import graph_curves, graph_landscape, graph_nodes
from gdviz.figures.view import View

VIEWS: tuple[View, ...] = (
    graph_nodes.GRAPH,
    graph_nodes.EMBEDDING,
    graph_landscape.LANDSCAPE,
    graph_landscape.SURFACE,
    graph_curves.TRAINING,
    graph_curves.SAMPLING,
)
