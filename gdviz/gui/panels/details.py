"""The tabs beside the plots. Three are always there; the others come when asked for."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from gdviz.gui.document import Document
from gdviz.gui.panels.compare import Compare
from gdviz.gui.panels.derivation import DerivationPanel
from gdviz.gui.panels.homework import HomeworkPanel
from gdviz.gui.panels.inspector import Inspector
from gdviz.gui.panels.iterates import Iterates
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.rule import RulePanel
from gdviz.gui.widgets import Button, described, row
from gdviz.scene.scene import with_display

TABS: dict[str, tuple[str, type[Panel]]] = {
    "compare": ("Compare", Compare),
    "step": ("This step", Inspector),
    "table": ("Table", Iterates),
    "derivation": ("Derivation", DerivationPanel),
    "check": ("Check my work", HomeworkPanel),
    "rule": ("Rule", RulePanel),
}
_ALWAYS = ("compare", "step", "table")


class Details(QTabWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.panels: dict[str, Panel] = {}
        self.setMinimumSize(200, 100)
        described(self.tabBar(), "Details", "Details of the runs").setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.more = Button("plus", "More tabs", tip="The derivation, checking your own work, and the rule's equations")
        self.more.setMenu(menu := QMenu(self))
        self.enlarge = Button("arrow-expand", "Give the details more room")
        self.setCornerWidget(corner := QWidget())
        corner.setLayout(row(self.more, self.enlarge, spacing=0))
        for name, (title, _) in TABS.items():
            if name in _ALWAYS:
                self._add(name)
            else:
                menu.addAction(title, partial(self.select, name))
        self.currentChanged.connect(lambda index: self.select(list(self.panels)[index]))
        document.changed.connect(self._refresh)

    def select(self, name: str) -> None:
        self.document.edit(with_display(self.document.scene, tab=name))

    def _add(self, name: str) -> None:
        title, kind = TABS[name]
        self.panels[name] = kind(self.document)
        self.addTab(self.panels[name], title)

    def _refresh(self) -> None:
        name = self.document.scene.display.tab
        with QSignalBlocker(self):
            if name in TABS and name not in self.panels:
                self._add(name)
            self.setCurrentWidget(self.panels.get(name, self.panels["compare"]))
