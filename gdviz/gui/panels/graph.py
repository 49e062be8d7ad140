"""The settings of a graph."""

from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel


class GraphPanel(Panel):
    pass
