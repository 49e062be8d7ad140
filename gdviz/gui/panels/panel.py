"""What all panels share."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from gdviz.gui.document import Document
from gdviz.gui.widgets import Field


class Panel(QWidget):
    """Shows the document through `refresh`, which runs only while the panel can be seen."""

    follows_playhead = False
    tools: QWidget | None = None
    """For a tab of the details: what stands beside the tabs while it is open."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        document.changed.connect(self.refresh_if_shown)
        document.restored.connect(self.restore)
        if self.follows_playhead:
            document.playhead.moved.connect(self.refresh_if_shown)

    def refresh(self) -> None:
        raise NotImplementedError

    def refresh_if_shown(self) -> None:
        if self.isVisible():
            self.refresh()

    def restore(self) -> None:
        """Drops half-typed text."""
        for field in self.findChildren(Field):
            field.revert()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()
