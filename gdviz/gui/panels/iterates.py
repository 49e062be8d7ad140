"""The table of iterates of the run in focus."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from gdviz.arrays import Floats
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, TIGHT, math_font
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import column, described
from gdviz.notation import rounded, symbol
from gdviz.scene.reports import TABLE_DIGITS

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


class _Model(QAbstractTableModel):
    headings: tuple[str, ...] = ()
    numbers: tuple[Floats, ...] = ()
    digits = TABLE_DIGITS

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.numbers[0]) if self.numbers else 0

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.numbers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == _DISPLAY:
            value = self.numbers[index.column()][index.row()]
            # Before the last row, a missing number was only not measured at that step.
            return "" if math.isnan(value) and index.row() < self.rowCount() - 1 else rounded(value, self.digits)
        return _RIGHT if role == _ALIGNMENT else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == _DISPLAY:
            return self.headings[section] if orientation == Qt.Orientation.Horizontal else str(section)
        return _RIGHT if role == _ALIGNMENT else None


_DISPLAY, _ALIGNMENT = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.TextAlignmentRole.value
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Iterates(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.model = _Model(self)
        self.table = described(
            QTableView(showGrid=False, wordWrap=False),
            "Iterates",
            "Click a row to go to its step",
        )
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.table.setModel(self.model)
        self.table.setTabKeyNavigation(False)
        self.table.setCornerButtonEnabled(False)
        self.table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.selectionModel().currentRowChanged.connect(self._picked)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.table.horizontalHeader().setFont(math_font(italic=True))
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.viewport().installEventFilter(self)
        self.setLayout(column(self.table))
        self._shown: object = None
        self._is_following = False

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid() and not self._is_following:
            self.document.playhead.seek(index.row())

    def _fit_cells(self) -> None:
        """Whole columns only, since a number without its exponent would mislead."""
        least = self.fontMetrics().horizontalAdvance(f"−.{'0' * self.model.digits}e−00") + GAP + TIGHT
        room = self.table.viewport().width()
        count = max(1, min(room // least, self.model.columnCount()))
        self.table.horizontalHeader().setDefaultSectionSize(max(least, room // count))
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._fit_cells()
        return False

    def refresh(self) -> None:
        result = self.document.result
        run = result.focus if result else None
        # In large type, more digits would leave no room for the value.
        digits = max(self.document.scene.display.digits, 0 if self.document.is_trying else TABLE_DIGITS)
        self._is_following = True
        if (shown := (run and (run.trace, run.trace.count), digits)) != self._shown:
            self._shown, table = shown, result.columns_of(run) if result and run else {}
            self.model.beginResetModel()
            names, name = (result.variables, symbol(result.value_name)) if result else ([], "")
            pretty = [*map(symbol, names), name, *(f"∂{name}/∂{symbol(each)}" for each in names)]
            self.model.headings = (*pretty, *list(table)[len(pretty) :])
            self.model.numbers, self.model.digits = tuple(table.values()), digits
            self.model.endResetModel()
            self._fit_cells()
        if run:
            step = min(self.document.playhead.step, run.trace.steps)
            if step != self.table.currentIndex().row():
                self.table.selectRow(step)
        self._is_following = False
