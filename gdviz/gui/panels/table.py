"""The settings of a table."""

from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel


class TablePanel(Panel):
    pass


def paste_table(document: Document) -> None:
    pass
