"""The tabs beside the plots. Three are always there; of the others, the one last asked for."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabBar, QWidget

from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, TIGHT
from gdviz.gui.panels.compare import Compare
from gdviz.gui.panels.derivation import DerivationPanel
from gdviz.gui.panels.homework import HomeworkPanel
from gdviz.gui.panels.inspector import Inspector
from gdviz.gui.panels.iterates import Iterates
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.rule import RulePanel
from gdviz.gui.widgets import Button, column, described, row, toned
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


class Details(QWidget):
    asked = Signal()
    """Another tab is wanted, so the details must be in sight."""
    selected = Signal(bool)
    """True when the user chooses a tab to work in, which takes more than a few lines. False when it is left."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.document = document
        self.panels: dict[str, Panel] = {}
        toned(self, "card").setMinimumSize(200, 100)
        self.tabs = described(QTabBar(drawBase=False, expanding=False), "Details", "Details of the runs")
        self.tabs.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.more = Button("plus", "More tabs", tip="The derivation, checking your own work, and the rule's equations")
        self.more.setMenu(menu := QMenu(self))
        self.enlarge = Button("arrow-expand", "Give the details more room")
        self.dismiss = Button("close", "Put the details away", tip="Put the details away. The View menu has them.")
        self._stack, self._tools, self._current = QStackedWidget(), row(), ""
        top = row(self.tabs, self.more, (self._tools, 1), self.enlarge, self.dismiss, spacing=0)
        self._tools.addStretch(0)
        self.setLayout(column(top, (self._stack, 1), margin=(PAD, TIGHT, GAP, TIGHT)))
        for name, (title, _) in TABS.items():
            if name in _ALWAYS:
                self.tabs.setTabData(self.tabs.addTab(title), name)
            else:
                menu.addAction(title, partial(self.select, name))
        self.tabs.currentChanged.connect(lambda index: self.select(self.tabs.tabData(index)))
        document.changed.connect(self._refresh)
        document.turned.connect(self._drop_other_tab)
        self._refresh()

    def set_presenting(self, is_presenting: bool) -> None:
        for widget in (self.tabs, self.more, self.enlarge, self.dismiss):
            widget.setVisible(not is_presenting)

    def select(self, name: str) -> None:
        self.asked.emit()
        scene = self.document.scene
        if self.document.is_trying and scene.parts and "details" not in scene.parts:
            scene = replace(scene, parts=(*scene.parts, "details"))
        self.document.edit(with_display(scene, tab=name))
        self.selected.emit(name not in _ALWAYS)

    def _drop_other_tab(self) -> None:
        """It was another slide's, and would crowd this one's tools."""
        if self._current in _ALWAYS:
            with QSignalBlocker(self.tabs):
                self.tabs.removeTab(len(_ALWAYS))

    def _refresh(self) -> None:
        name = tab if (tab := self.document.scene.display.tab) in TABS else _ALWAYS[0]
        if name == self._current:
            return
        self._current, (title, kind) = name, TABS[name]
        if name not in self.panels:
            self.panels[name] = panel = kind(self.document)
            self._stack.addWidget(panel)
            if panel.tools:
                self._tools.addWidget(panel.tools, 1)
        with QSignalBlocker(self.tabs):
            if name not in _ALWAYS:
                self.tabs.removeTab(len(_ALWAYS))
                self.tabs.setTabData(self.tabs.addTab(title), name)
            self.tabs.setCurrentIndex((*_ALWAYS, name).index(name))
        self._stack.setCurrentWidget(self.panels[name])
        for each, panel in self.panels.items():
            if panel.tools:
                panel.tools.setVisible(each == name)
        self.asked.emit()
        if name in _ALWAYS:
            self.selected.emit(False)
