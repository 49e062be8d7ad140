"""The row and the weight that the arithmetic of a perceptron's step follows."""

from collections.abc import Hashable
from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.gui.widgets import Field, column, label, row, show_text
from gdviz.problems.networks.problem import Perceptron
from gdviz.scene.networks import pick_of, with_typed_pick


class Picker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document, self.fault = document, label(tone="error", wrap=True)
        fault = partial(show_text, self.fault)
        self.row = Field(
            "Row", partial(self._typed, "row"), fault, "A training row, from 1. Leave it empty for the batch's first."
        )
        self.weight = Field(
            "Weight", partial(self._typed, "weight"), fault, "Such as W1[2,1] or b2[1]. Or click one in the network."
        )
        self.row.setPlaceholderText("first")
        fields = row(label("Row", "muted"), self.row, label("Weight", "muted"), self.weight, spacing=GAP)
        fields.addStretch(1)
        self.setLayout(column(fields, self.fault))
        self.fault.hide()

    @property
    def _problem(self) -> Perceptron | None:
        result = self.document.result
        return result.problem if result and isinstance(result.problem, Perceptron) else None

    def _typed(self, name: str, text: str, gesture: Hashable) -> None:
        if problem := self._problem:
            self.document.edit(with_typed_pick(self.document.scene, problem, name, text), gesture)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The type is larger while presenting.
        for field in self.findChildren(Field):
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("W1[10,10]") + 3 * GAP)

    def refresh(self) -> None:
        self.setVisible(bool(problem := self._problem))
        if problem:
            # The font grows for a presentation.
            for field in (self.row, self.weight):
                field.ensurePolished()
                field.setFixedWidth(field.fontMetrics().horizontalAdvance("W1[10,10]") + 3 * GAP)
            pick = pick_of(self.document.scene, problem)
            self.row.show_value(str(pick.row or ""))
            self.weight.show_value(pick.weight or "W1[1,1]")
