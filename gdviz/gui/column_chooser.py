"""Lets the user choose a table's columns when the usual choice does not work."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from gdviz.gui.widgets import Combo, Dialog, column, described, label, push_button, row
from gdviz.problems.tables.dataset import ColumnsError
from gdviz.scene.scene import Scene


class ColumnChooser(Dialog):
    """`retry` gets the scene with the new choice."""

    def __init__(self, parent: QWidget, scene: Scene, error: ColumnsError, retry: Callable[[Scene], None]) -> None:
        super().__init__(parent, "Choose columns", 420, 400)
        self.scene, self.retry = scene, retry
        self.target = Combo("Target", lambda _: None, "The column to predict")
        self.target.show_options(
            dict(zip(error.columns, error.columns, strict=True)), (error.usable or error.columns)[-1]
        )
        self.features = described(QListWidget(), "Features", "The columns to predict it from")
        for name in error.columns:
            item = QListWidgetItem(name, self.features)
            item.setCheckState(Qt.CheckState.Checked if name in error.usable else Qt.CheckState.Unchecked)
        self.open_button = push_button("Open", "Open the table with these columns", self._open)
        self.open_button.setDefault(True)
        cancel = push_button("Cancel", "Cancel", self.reject)
        cancel.setAutoDefault(False)
        fields = label(str(error), "error", wrap=True), label("Predict"), self.target, label("From"), self.features
        self.setLayout(column(*fields, row(None, cancel, self.open_button), margin=12, spacing=6))

    def _open(self) -> None:
        items, target = map(self.features.item, range(self.features.count())), self.target.currentData()
        features = [
            item.text() for item in items if item.checkState() == Qt.CheckState.Checked and item.text() != target
        ]
        self.accept()
        self.retry(replace(self.scene, source=self.scene.source.with_options({"target": target, "features": features})))
