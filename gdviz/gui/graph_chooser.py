"""Lets the user choose a graph's two files, and their columns."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QFormLayout, QWidget

from gdviz.errors import InputError
from gdviz.gui.widgets import Combo, Dialog, column, label, push_button, row, show_text
from gdviz.problems.graphs.files import column_names
from gdviz.scene.graph_source import GraphSource

_COLUMNS = {"Nodes": ("Id", "Label"), "Edges": ("From", "To", "Weight")}
_MOST_OFFERED = 60


class GraphChooser(Dialog):
    def __init__(self, parent: QWidget, folder: Path, load: Callable[[GraphSource], None]) -> None:
        super().__init__(parent, "Open a graph's files", 420, 320)
        self._folder, self._load = folder, load
        self._paths: dict[str, Path] = {}
        self.files = {
            kind: push_button("Choose a file…", f"Choose the file of {kind.lower()}", partial(self._ask, kind))
            for kind in _COLUMNS
        }
        self.columns = {name: Combo(name, lambda _: None) for names in _COLUMNS.values() for name in names}
        fields = QFormLayout()
        for kind, names in _COLUMNS.items():
            fields.addRow(label(kind, "heading"), self.files[kind])
            for name in names:
                fields.addRow(name, self.columns[name])
                self.columns[name].show_options({"": "automatic"}, "")
        self.fault, self.open_button = label(tone="error", wrap=True), push_button("Open", "Open the graph", self._open)
        self.open_button.setEnabled(False)
        buttons = row(None, push_button("Cancel", "Cancel", self.reject), self.open_button, spacing=6)
        self.setLayout(column(fields, self.fault, None, buttons, margin=12, spacing=6))

    def _ask(self, kind: str) -> None:
        if not (name := QFileDialog.getOpenFileName(self, f"The file of {kind.lower()}", str(self._folder))[0]):
            return
        path = Path(name)
        try:
            numbered = [(str(place), text) for place, text in enumerate(column_names(path), 1)]
        except InputError as error:
            show_text(self.fault, str(error))
            return
        show_text(self.fault, "")
        self._paths[kind], self._folder = path, path.parent
        self.files[kind].setText(path.name.replace("&", "&&"))
        # Ids and labels stand at the ends of a row, around any number of features.
        offered = dict(numbered[: _MOST_OFFERED // 2] + numbered[-_MOST_OFFERED // 2 :])
        for each in _COLUMNS[kind]:
            self.columns[each].show_options({"": "automatic"} | {k: f"{k}: {text}" for k, text in offered.items()}, "")
        self.open_button.setEnabled(len(self._paths) == len(_COLUMNS))

    def _open(self) -> None:
        identity, target, *edges = (combo.currentData() for combo in self.columns.values())
        if any(edges):
            edges = [edges[0] or "1", edges[1] or "2", *filter(None, edges[2:])]
        options = {"id": identity, "target": target, "edge_columns": list(filter(None, edges))}
        self.accept()
        self._load(GraphSource.of_files(*(self._paths[kind] for kind in _COLUMNS)).with_options(options))
