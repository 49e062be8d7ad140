"""The column of settings at the left."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from gdviz.gui.document import Document
from gdviz.gui.panels.graph import GraphPanel
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.runs import RunList, RunSettings
from gdviz.gui.panels.settings import FormulaSliders, SourcePanel, StopSettings
from gdviz.gui.panels.start import StartField
from gdviz.gui.panels.table import TablePanel
from gdviz.gui.panels.tuning import TunePanel
from gdviz.gui.widgets import column
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.source import FormulaSource, Source
from gdviz.scene.table_source import TableSource

PROBLEM_PANELS: dict[type[Source], type[Panel]] = {
    FormulaSource: FormulaSliders,
    TableSource: TablePanel,
    GraphSource: GraphPanel,
}


def divider() -> QFrame:
    line = QFrame(frameShape=QFrame.Shape.HLine)
    line.setStyleSheet("color: palette(mid)")
    return line


class Sidebar(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(236)
        self.document = document
        self.problems: dict[type[Source], Panel] = {}
        self.runs, self.run, self.tuning = RunList(document), RunSettings(document), TunePanel(document)
        self.start, self.stop = StartField(document), StopSettings(document)
        self._problem_place = column()
        self.setWidget(content := QWidget())
        parts = self._problem_place, self.runs, self.run, self.tuning, divider(), self.start, self.stop
        content.setLayout(column(*parts, None, margin=8, spacing=6))
        document.changed.connect(self._show_problem_panel)

    def _show_problem_panel(self) -> None:
        kind, result = type(self.document.scene.source), self.document.result
        if kind not in self.problems:
            self.problems[kind] = PROBLEM_PANELS.get(kind, SourcePanel)(self.document)
            self._problem_place.addWidget(self.problems[kind])
        for each, panel in self.problems.items():
            panel.setVisible(each is kind)
        for field in (self.start, self.run.start):
            field.setVisible(bool(result and result.variables))
