"""The main window: it lays out the panels, and owns nothing but their arrangement."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QImage, QKeyEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QToolBar, QWidget

from gdviz.figures.view import Immediate
from gdviz.gui.column_chooser import ColumnChooser
from gdviz.gui.document import Document
from gdviz.gui.export_dialog import ExportDialog
from gdviz.gui.filing import Filing, settings
from gdviz.gui.look import app_icon, apply_theme, theme_for
from gdviz.gui.menus import Menus
from gdviz.gui.pane import Pane
from gdviz.gui.panels.caption import Caption
from gdviz.gui.panels.details import Details
from gdviz.gui.panels.formula import FormulaBar
from gdviz.gui.panels.sidebar import Sidebar
from gdviz.gui.panels.transport import Transport
from gdviz.gui.recovery import Recovery
from gdviz.gui.stage import Stage
from gdviz.gui.widgets import column, fitted
from gdviz.gui.worker import Job
from gdviz.problems.tables.dataset import ColumnsError
from gdviz.render.stills import Picture, as_image
from gdviz.scene.scene import Scene, with_display

_PRESENTING_HEIGHT = 620
"""While presenting, the plots are scaled as if the screen were this many pixels high."""


class Window(QMainWindow):
    def __init__(self, scene: Scene, path: Path | None = None) -> None:
        super().__init__()
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.document = document = Document(scene, self, path)
        self.appearance = str(settings().value("appearance", "system"))
        self._follow_appearance()
        self.filing = Filing(document, self)
        self.formula, self.sidebar, self.caption = FormulaBar(document), Sidebar(document), Caption(document)
        self.panes = [Pane(document, place) for place in range(3)]
        self.active = self.panes[0]
        self.details, self.transport, self.recovery = (
            Details(document),
            Transport(document),
            Recovery(document, self.filing),
        )
        self.export_dialog: ExportDialog | None = None
        self._no_title = QWidget(self)
        self._lay_out()
        self.menus = Menus(self)
        self._hidden: list[QWidget] = []
        self._state_before_presenting = self.windowState()
        for pane in self.panes:
            pane.used.connect(self._activate)
        document.changed.connect(self._refresh)
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]
        document.refused.connect(self._offer_columns)
        document.playhead.moved.connect(self._end_walk_on_play)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_appearance)
        self.dock.topLevelChanged.connect(self._title_dock)
        self._title_dock(False)
        self._restore_layout()
        self._fit_to_screen()
        self._refresh()
        self.setFocus()
        document.cue(scene.step)

    def _lay_out(self) -> None:
        self.stage = Stage(self.document, self.panes, self.details)
        self.setCentralWidget(centre := QWidget())
        centre.setLayout(layout := column(self.recovery, self.caption, self.stage, spacing=0))
        layout.setStretch(2, 1)
        self.top = self._bar("Formula", self.formula, Qt.ToolBarArea.TopToolBarArea)
        self._bar("Playback", self.transport, Qt.ToolBarArea.BottomToolBarArea)
        self.dock = QDockWidget("Settings", self)
        self.dock.setObjectName("settings")
        self.dock.setWidget(self.sidebar)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.dock)
        self.resizeDocks([self.dock], [240], Qt.Orientation.Horizontal)
        self.resize(1440, 860)

    def _bar(self, name: str, content: QWidget, area: Qt.ToolBarArea) -> QToolBar:
        bar = QToolBar(name, self, movable=False)
        bar.setObjectName(name)
        bar.addWidget(content)
        self.addToolBar(area, bar)
        return bar

    def _title_dock(self, is_floating: bool) -> None:
        # Docked, a title bar would only take room.
        self.dock.setTitleBarWidget(None if is_floating else self._no_title)  # type: ignore[arg-type]

    def _restore_layout(self) -> None:
        restorers = {"geometry": self.restoreGeometry, "docks": self.restoreState}
        for name, restore in (
            restorers | {name: each.restoreState for name, each in self.stage.splitters.items()}
        ).items():
            if isinstance(saved := settings().value(f"layout/{name}"), QByteArray):
                restore(saved)

    def _fit_to_screen(self) -> None:
        # Left to the layout, the least size could be more than a small screen at 200% has.
        self.setMinimumSize(fitted(QSize(810, 430), self))
        if self.windowState() == Qt.WindowState.WindowNoState:
            self.resize(fitted(self.size(), self))

    def _save_layout(self) -> None:
        states = {"geometry": self.saveGeometry(), "docks": self.saveState()}
        for name, state in (states | {name: each.saveState() for name, each in self.stage.splitters.items()}).items():
            settings().setValue(f"layout/{name}", state)

    def _refresh(self) -> None:
        document = self.document
        self.setWindowTitle(f"{document.path.name if document.path else 'Untitled'}[*] – gdviz")
        self.setWindowModified(document.is_modified)
        self.menus.actions["Undo"].setEnabled(bool(document.history.done))
        self.menus.actions["Redo"].setEnabled(bool(document.history.undone))
        if self.active.view is None:
            self.active = self.panes[0]

    def _offer_columns(self, refusal: tuple[Scene, Exception, Callable[[Scene], None]]) -> None:
        scene, error, retry = refusal
        if isinstance(error, ColumnsError) and len(error.columns) > 1:
            ColumnChooser(self, scene, error, retry).open()

    def _follow_focus(self, _: QWidget | None, now: QWidget | None) -> None:
        self.active = next((pane for pane in self.panes if now and pane.isAncestorOf(now)), self.active)

    def _activate(self, pane: Pane) -> None:
        self.active = pane

    def _end_walk_on_play(self) -> None:
        if self.document.playhead.is_playing and self.document.scene.display.phase is not None:
            self.document.edit(with_display(self.document.scene, phase=None))

    def set_appearance(self, appearance: str) -> None:
        self.appearance = appearance
        settings().setValue("appearance", appearance)
        self._follow_appearance()

    def _follow_appearance(self) -> None:
        self.document.theme = theme_for(self.appearance)
        apply_theme(self.document.theme)
        self.document.changed.emit()

    def focus_formula(self) -> None:
        self.formula.editor.setFocus()
        self.formula.editor.selectAll()

    def export(self) -> None:
        self.document.playhead.seek(self.document.playhead.step)
        self.export_dialog = self.export_dialog or ExportDialog(self.document, self)
        self.export_dialog.open_on(self.active.view.name if self.active.view else "overview")

    def copy_view(self) -> None:
        document, result, view, step = (
            self.document,
            self.document.result,
            self.active.view,
            self.document.playhead.step,
        )
        if result is None or view is None:
            return
        picture = Picture(
            view.name,
            (1600, max(400, min(1600, 1600 * self.active.height() // self.active.width()))),
            document.theme,
        )

        def copy(images: list[QImage]) -> None:
            QApplication.clipboard().setImage(images[0])

        document.export_worker.submit(
            Job(lambda _: [as_image(picture.page(result, step, Immediate()), picture)], copy, document.report)
        )

    @property
    def is_presenting(self) -> bool:
        return bool(self._hidden)

    def toggle_presenting(self) -> None:
        furniture = [self.menuBar(), self.top, self.dock, *(pane.header for pane in self.panes)]
        was_hidden, self._hidden = (
            self._hidden,
            [] if self._hidden else [each for each in furniture if not each.isHidden()],
        )
        for widget in (*was_hidden, *self._hidden):
            widget.setVisible(not self._hidden)
        zoom = max(1.25, self.screen().size().height() / _PRESENTING_HEIGHT) if self._hidden else 1.0
        for pane in self.panes:
            pane.zoom = zoom
            pane.repaint_view()
        self.stage.set_presenting(self.is_presenting)
        for widget in (self.transport, self.details):
            widget.setStyleSheet(f"font-size: {zoom * self.font().pointSizeF():.1f}pt" if self.is_presenting else "")
        self.document.changed.emit()
        self.caption.set_zoom(zoom, with_formula=bool(self._hidden))
        if self.is_presenting:
            self._state_before_presenting = self.windowState()
            self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)
        else:
            self.setWindowState(self._state_before_presenting)
        self.setFocus()

    def escape(self) -> None:
        if self.document.scene.display.phase is not None:
            self.document.edit(with_display(self.document.scene, phase=None))
        elif self.is_presenting:
            self.toggle_presenting()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self.menus.handle(event):
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        # Later, so that a question about saving does not hold up the file manager's drag.
        QTimer.singleShot(0, self, lambda: self.filing.open(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.filing.may_discard():
            event.ignore()
            return
        if self.is_presenting:
            self.toggle_presenting()
        self.stage.enlarge(None)
        self._save_layout()
        self.document.close()
        self.recovery.finish()
