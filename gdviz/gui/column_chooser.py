"""Lets the user choose a table's columns when the usual choice does not work."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QPushButton, QWidget

from gdviz.gui.widgets import Combo, column, described, fitted, label, row
from gdviz.problems.tables.dataset import ColumnsError
from gdviz.scene.scene import Scene


class ColumnChooser(QDialog):
    """`retry` gets the scene with the new choice."""

    def __init__(self, parent: QWidget, scene: Scene, error: ColumnsError, retry: Callable[[Scene], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose columns")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.scene, self.retry = scene, retry
        self.target = Combo("Target", lambda _: None, "The column to predict")
        self.target.show_options(
            dict(zip(error.columns, error.columns, strict=True)), (error.usable or error.columns)[-1]
        )
        self.features = described(QListWidget(), "Features", "The columns to predict it from")
        for name in error.columns:
            item = QListWidgetItem(name, self.features)
            item.setCheckState(Qt.CheckState.Checked if name in error.usable else Qt.CheckState.Unchecked)
        self.open_button = described(QPushButton("Open", default=True), "Open the table with these columns")
        self.open_button.clicked.connect(self._open)
        cancel = described(QPushButton("Cancel", autoDefault=False), "Cancel")
        cancel.clicked.connect(self.reject)
        fields = label("Predict"), self.target, label("From"), self.features
        self.setLayout(
            column(
                label(str(error), "error", wrap=True),
                *fields,
                row(None, cancel, self.open_button),
                margin=12,
                spacing=6,
            )
        )
        self.resize(fitted(QSize(420, 400), self))

    def _open(self) -> None:
        items, target = map(self.features.item, range(self.features.count())), self.target.currentData()
        features = [
            item.text() for item in items if item.checkState() == Qt.CheckState.Checked and item.text() != target
        ]
        self.accept()
        self.retry(replace(self.scene, source=self.scene.source.with_options({"target": target, "features": features})))
