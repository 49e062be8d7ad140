"""The plots and the details that an audience sees, borrowed from the grid while presenting."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gdviz.figures.views import staged_parts
from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.scene.scene import PARTS, Part

_UPPER_SHARE = 0.56


def cells_of(parts: Sequence[Part], size: QSize) -> dict[Part, QRect]:
    """Large type needs tall plots, so there are two columns, and the first plot has one to itself where it can."""
    if len(parts) == 1:
        return {parts[0]: QRect(0, 0, size.width(), size.height())}
    has_details = "details" in parts
    split = len(parts) - 1 if has_details and len(parts) < 4 else len(parts) // 2
    edge = round((0.46 if has_details else 0.5) * size.width())
    cells: dict[Part, QRect] = {}
    for own, left, width in ((parts[:split], 0, edge - GAP), (parts[split:], edge, size.width() - edge)):
        cut = round(_UPPER_SHARE * size.height()) if len(own) > 1 else size.height()
        rows = QRect(left, 0, width, cut), QRect(left, cut + GAP, width, size.height() - cut - GAP)
        cells |= zip(own, rows, strict=False)
    return cells


class Stage(QWidget):
    def __init__(self, document: Document, widgets: Sequence[QWidget]) -> None:
        """One widget for each of PARTS."""
        super().__init__()
        self._document, self._widgets = document, dict(zip(PARTS, widgets, strict=True))
        self._parts: Sequence[Part] = PARTS[:1]
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        document.changed.connect(self.arrange)

    def borrow(self) -> None:
        for widget in self._widgets.values():
            widget.setParent(self)
        self.arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        if self._widgets["first"].parent() is not self:
            return
        if result := self._document.result:
            self._parts = staged_parts(result)
        elif self._document.fault:
            self._parts = PARTS[:1]
        cells = cells_of(self._parts, self.size())
        for part, widget in self._widgets.items():
            if part in cells:
                widget.setGeometry(cells[part])
            widget.setVisible(part in cells)
