"""The runs' cards, which are also the plots' legend."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu

from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.gui.menu_items import filled_on_opening
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.run_card import RunCard, add_run, fill_methods
from gdviz.gui.widgets import Button, column
from gdviz.scene.edits import workable_settings
from gdviz.scene.path_edits import with_path_file
from gdviz.scene.scene import Run

_PATH_FILES = "Tables and arrays (*.csv *.tsv *.txt *.dat *.xlsx *.npy);;All files (*)"


class RunCards(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.cards: list[RunCard] = []
        self.add = Button("", "Add a method", text="+ Add a method", tip="Add a run to the race", tone="link")
        self.add.setMenu(filled_on_opening(self, self._fill_methods))
        self._column = column(spacing=GAP)
        self.setLayout(self._column)

    def _fill_methods(self, menu: QMenu) -> None:
        scene = self.document.scene
        fill_methods(menu, scene, lambda name: add_run(self.document, Run(name, workable_settings(scene, name, {}))))
        if self.document.result and self.document.result.variables:
            menu.addAction("A path from a file…", self.ask_for_path).setToolTip("Iterates, with a row for each step")

    def ask_for_path(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Add a path", "", _PATH_FILES)[0]:
            self.document.attempt(lambda scene: with_path_file(scene, Path(name)))

    def refresh(self) -> None:
        count = len(self.document.scene.runs)
        while len(self.cards) > count:
            card = self.cards.pop()
            card.hide()
            card.deleteLater()
        for index in range(len(self.cards), count):
            self.cards.append(RunCard(self.document, index))
            self._column.addWidget(self.cards[-1])
        for card in self.cards:
            card.refresh()
