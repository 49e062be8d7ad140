"""A graph as the source of a problem."""

from gdviz.scene.source import Source


class GraphSource(Source, frozen=True, tag="graph"):
    pass
