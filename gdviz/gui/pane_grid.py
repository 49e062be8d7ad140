"""The arrangement of the three plots and the details."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QSplitter, QWidget

from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.gui.pane import Pane
from gdviz.gui.panels.details import Details

_LINES_TO_WORK = 13


def _fill(splitter: QSplitter, sizes: list[int], *widgets: QWidget) -> QSplitter:
    splitter.setHandleWidth(GAP)
    splitter.setChildrenCollapsible(False)
    for widget in widgets:
        splitter.addWidget(widget)
    splitter.setSizes(sizes)
    return splitter


class PaneGrid(QSplitter):
    """An enlarged plot fills the grid. Enlarged details stand beside the first plot."""

    def __init__(self, document: Document, panes: list[Pane], details: Details) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self.panes, self.details = panes, details
        self._upper = _fill(QSplitter(), [1000, 1000], *panes[:2])
        self._lower = _fill(QSplitter(), [1000, 1000], panes[2], details)
        self.splitters = {
            "upper": self._upper,
            "lower": self._lower,
            "rows": _fill(self, [1420, 580], self._upper, self._lower),
        }
        self._enlarged: QWidget | None = None
        self._before_lending: dict[str, QByteArray] = {}
        self.shows_details = True
        self.is_adjusted = False
        """The user has set the rows' heights."""
        self.splitterMoved.connect(self._adjusted)
        self._shown: list[QWidget] = []
        for pane in panes:
            pane.enlarged.connect(self.enlarge)
        details.enlarge.clicked.connect(lambda: self.enlarge(details))
        details.dismiss.clicked.connect(lambda: self.show_details(False))
        self._follows_weight = False
        document.changed.connect(self._follow_weight)
        document.changed.connect(self._arrange)
        details.asked.connect(lambda: self.show_details(True))
        self._is_making_room = False
        details.selected.connect(self._make_room)
        # A slide or a file keeps the arrangement for which it was made.
        document.turned.connect(lambda: self._make_room(False))

    def _adjusted(self) -> None:
        self.is_adjusted = True

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if not self.is_adjusted:
            # The lower row holds a few lines of text, so a larger window's room goes mostly to the landscapes.
            lower = round(min(80 + 0.165 * self.height(), 0.265 * self.height()))
            self.setSizes([self.height() - GAP - lower, lower])

    def enlarge(self, widget: QWidget | None) -> None:
        """Once more, and it shrinks again."""
        if self._before_lending:
            return
        self._enlarged, self._is_making_room = None if widget is self._enlarged else widget, False
        home = self._upper if self._enlarged is self.details else self._lower
        if self.details.parent() is not home:
            home.addWidget(self.details)
            home.setSizes([1000] * home.count())
        for each, button in (*((pane, pane.enlarge) for pane in self.panes), (self.details, self.details.enlarge)):
            button.set_symbol("arrow-collapse" if each is self._enlarged else "arrow-expand")
        self._arrange()

    def _follow_weight(self) -> None:
        """Backpropagation is too long for the lower row, so it stands beside the network while a weight is chosen."""
        display, view = self.details.document.scene.display, self.panes[0].view
        # Clearing the weight's field on the way to another name must not move the field.
        has_weight = self._follows_weight or bool(display.choices.get("weight"))
        follows = has_weight and display.tab == "step" and view is not None and view.name == "network"
        if follows != self._follows_weight and follows != (self._enlarged is self.details):
            self._move_details()
        self._follows_weight = follows

    def _make_room(self, is_needed: bool) -> None:
        """From a low row, a tab to work in moves beside the first plot until it is left."""
        is_low = self._lower.height() < _LINES_TO_WORK * self.fontMetrics().height()
        if is_needed and is_low and not (self._enlarged or self.is_adjusted):
            self._move_details()
            self._is_making_room = self._enlarged is self.details
        elif self._is_making_room and not (is_needed or self._follows_weight):
            self._move_details()

    def _move_details(self) -> None:
        # The details change their parent, which takes the keyboard from a field of theirs.
        focused = QApplication.focusWidget()
        self.enlarge(self.details)
        if focused and focused.isVisible():
            focused.setFocus()

    def show_details(self, shown: bool) -> None:
        self.shows_details = shown
        if not shown and self._enlarged is self.details:
            self.enlarge(None)
        self._arrange()

    def lend(self) -> None:
        """Leaves the plots and the details to another parent, until `take_back`."""
        self.enlarge(None)
        self._before_lending = {name: each.saveState() for name, each in self.splitters.items()}

    def take_back(self) -> None:
        homes = self._upper, self._upper, self._lower, self._lower
        for home, widget in zip(homes, (*self.panes, self.details), strict=True):
            home.addWidget(widget)
        states, self._before_lending, self._shown = self._before_lending, {}, []
        self._arrange()
        for name, state in states.items():
            self.splitters[name].restoreState(state)

    def _arrange(self) -> None:
        if self._before_lending:
            return
        shown: list[QWidget] = [pane for pane in self.panes if pane.view or not pane.place]
        if self._enlarged is self.details:
            shown = [self.panes[0], self.details]
        elif self._enlarged and self._enlarged in shown:
            shown = [self._enlarged]
        elif self.shows_details:
            shown.append(self.details)
        if shown != self._shown:
            self._shown = shown
            for widget in (*self.panes, self.details):
                widget.setVisible(widget in shown)
            for half in (self._upper, self._lower):
                half.setVisible(any(widget.parent() is half for widget in shown))
