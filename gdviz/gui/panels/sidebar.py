"""The column of settings at the left."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, TIGHT
from gdviz.gui.panels.graph import GraphPanel
from gdviz.gui.panels.own import OwnProblemPanel
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.run_card import RunCard
from gdviz.gui.panels.runs import RunCards
from gdviz.gui.panels.settings import FormulaSliders, SourcePanel, StopSettings
from gdviz.gui.panels.start import StartField
from gdviz.gui.panels.table import TablePanel
from gdviz.gui.panels.tuning import TunePanel
from gdviz.gui.widgets import column, single_shot, toned
from gdviz.scene.edits import focus_of
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.live import LiveSource, StoredSource
from gdviz.scene.scene import takes_runs
from gdviz.scene.source import FormulaSource, Source
from gdviz.scene.table_source import TableSource

PROBLEM_PANELS: dict[type[Source], type[Panel]] = {
    FormulaSource: FormulaSliders,
    TableSource: TablePanel,
    GraphSource: GraphPanel,
    LiveSource: OwnProblemPanel,
    StoredSource: OwnProblemPanel,
}


WIDTH = 222
_REVEAL_MILLISECONDS = 30


class Sidebar(QScrollArea):
    def __init__(self, document: Document) -> None:
        super().__init__(widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(WIDTH)
        self.document = document
        self.problems: dict[type[Source], Panel] = {}
        self.runs, self.tuning = RunCards(document), TunePanel(document)
        self.tuning.buttons.insertWidget(0, self.runs.add)
        self.start, self.stop = StartField(document), StopSettings(document)
        self._problem_place = column()
        self.setWidget(content := QWidget())
        shared = column(self.start, self.stop, margin=(GAP, PAD, 0, 0))
        parts = self._problem_place, self.runs, self.tuning, shared
        content.setLayout(column(*parts, None, margin=(GAP, 0, 0, GAP), spacing=GAP))
        self._focus = 0
        # Later, once the card has its new height.
        self._reveal = single_shot(self, _REVEAL_MILLISECONDS, self._reveal_focus)
        document.changed.connect(self._show_problem_panel)

    @property
    def run(self) -> RunCard:
        """The card in focus."""
        return self.runs.cards[focus_of(self.document.scene)]

    def _reveal_focus(self) -> None:
        if len(self.runs.cards) > focus_of(self.document.scene) >= 0:
            self.ensureWidgetVisible(self.run, 0, GAP)

    def _show_problem_panel(self) -> None:
        source, result = self.document.scene.source, self.document.result
        kind = type(source)
        if self._focus != focus_of(self.document.scene):
            self._focus = focus_of(self.document.scene)
            self._reveal.start()
        if kind not in self.problems:
            self.problems[kind] = PROBLEM_PANELS.get(kind, SourcePanel)(self.document)
            toned(self.problems[kind], "card").setContentsMargins(PAD - TIGHT, PAD - TIGHT, PAD - TIGHT, GAP)
            self._problem_place.addWidget(self.problems[kind])
        for each, panel in self.problems.items():
            panel.setVisible(each is kind and (kind is not FormulaSource or bool(result and source.settings())))
        can_run = takes_runs(self.document.scene)
        self.start.setVisible(bool(result and result.variables) and can_run)
        self.stop.setVisible(can_run)
        self.tuning.setVisible(can_run)
