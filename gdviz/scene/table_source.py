"""A table as the source of a problem."""

from gdviz.scene.source import Source


class TableSource(Source, frozen=True, tag="table"):
    pass
