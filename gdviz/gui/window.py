"""The main window: the arrangement of the panels, and the menus that act on it."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QActionGroup, QCloseEvent, QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QMainWindow, QMenu, QToolBar, QWidget

from gdviz.errors import UserCodeError
from gdviz.figures.view import Immediate
from gdviz.gui.column_chooser import ColumnChooser
from gdviz.gui.dialogs import edit_caption, show_traceback
from gdviz.gui.document import Document
from gdviz.gui.file_actions import FileActions, settings
from gdviz.gui.garbage import Collector
from gdviz.gui.hints import Hints, is_first_launch
from gdviz.gui.keys import PRESENT_KEYS
from gdviz.gui.look import GAP, app_icon, apply_theme, theme_for
from gdviz.gui.lookahead import Lookahead
from gdviz.gui.menu_items import filled_on_opening
from gdviz.gui.menus import Menus
from gdviz.gui.pane import Pane
from gdviz.gui.pane_grid import PaneGrid
from gdviz.gui.panels.caption import Caption
from gdviz.gui.panels.details import TABS, Details
from gdviz.gui.panels.formula import FormulaBar
from gdviz.gui.panels.header import Header
from gdviz.gui.panels.sidebar import WIDTH, Sidebar
from gdviz.gui.panels.table import paste_table
from gdviz.gui.panels.transport import Transport
from gdviz.gui.recovery import Recovery
from gdviz.gui.slide_menu import fill_slides
from gdviz.gui.slide_strip import SlideStrip
from gdviz.gui.widgets import Field, column, fitted, order_tabs, row
from gdviz.gui.worker import Job
from gdviz.problems.tables.dataset import ColumnsError
from gdviz.render.stills import Picture, as_image
from gdviz.scene.deck import Deck
from gdviz.scene.scene import Scene, with_display

if TYPE_CHECKING:
    from gdviz.gui.export_dialog import ExportDialog
    from gdviz.gui.presentation import Presentation


class Window(QMainWindow):
    def __init__(self, slides: Scene | Deck, path: Path | None = None) -> None:
        super().__init__()
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.collector = Collector(self)
        self.document = document = Document(slides, self, path)
        self.appearance = str(settings().value("appearance", "system"))
        self._follow_appearance()
        self.files = FileActions(document, self)
        self.formula, self.sidebar, self.caption = FormulaBar(document), Sidebar(document), Caption(document)
        self.panes = [Pane(document, place) for place in range(3)]
        self.active = self.panes[0]
        self.details, self.transport = Details(document), Transport(document)
        self.recovery = Recovery(document, self.files)
        self.lookahead = Lookahead(document, self.panes)
        self.strip: SlideStrip | None = None
        self.presentation: Presentation | None = None
        self.export_dialog: ExportDialog | None = None
        self._no_title = QWidget(self)
        self.menus = Menus(self, document)
        self._lay_out()
        self._make_menus()
        for pane in self.panes:
            pane.used.connect(self._activate)
            pane.copy_asked.connect(self.copy_view)
            pane.export_asked.connect(self.export)
        document.changed.connect(self._refresh)
        QApplication.instance().focusChanged.connect(self._follow_focus)  # type: ignore[union-attr]
        document.refused.connect(self._offer_columns)
        document.raised.connect(self._show_traceback)
        self._tracebacks: set[str] = set()
        document.playhead.moved.connect(self._end_walk_on_play)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_appearance)
        self.dock.topLevelChanged.connect(self._title_dock)
        self._title_dock(False)
        self._restore_layout()
        self._fit_to_screen()
        self._refresh()
        self.setFocus()
        document.cue(document.scene.step)

    def _lay_out(self) -> None:
        self.grid = PaneGrid(self.document, self.panes, self.details)
        centre = QWidget()
        self.setCentralWidget(centre)
        self._column = column(self.recovery, self.caption, (self.grid, 1), spacing=GAP)
        self._beside = row((self._column, 1), spacing=GAP)
        centre.setLayout(column((self._beside, 1), self.transport, margin=(0, 0, GAP, 0), spacing=0))
        self.header, self.top = Header(self.formula, self.menus.actions), QToolBar("Formula", self, movable=False)
        self.top.setObjectName("Formula")
        self.top.addWidget(self.header)
        self.top.layout().setContentsMargins(0, 0, 0, 0)  # type: ignore[union-attr]
        self.addToolBar(self.top)
        self.dock = QDockWidget("Settings", self)
        self.dock.setObjectName("settings")
        self.dock.setWidget(self.sidebar)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.dock)
        self.resizeDocks([self.dock], [WIDTH], Qt.Orientation.Horizontal)
        self.resize(1440, 860)

    def _make_menus(self) -> None:
        add_menu = self.menuBar().addMenu
        self._fill_file(add_menu("&File"))
        self._fill_edit(add_menu("&Edit"))
        self._fill_view(add_menu("&View"))
        self.menus.fill_play(add_menu("&Play"), self.transport, self._click)
        fill_slides(add_menu("&Slides"), self.menus, self.document, self.files.ask_to_insert)
        self.menus.fill_lessons(add_menu("&Lessons"))
        self.menus.fill_help(add_menu("&Help"))

    def _fill_file(self, menu: QMenu) -> None:
        add, files = self.menus.add, self.files
        add(menu, "&New", files.new, "Ctrl+N")
        add(menu, "E&xamples…", self.menus.show_examples, "Ctrl+Shift+O")
        add(menu, "&Open a scene or table…", files.ask_to_open, "Ctrl+O")
        add(menu, "Open a &graph's folder…", files.ask_to_open_folder)
        add(menu, "Open a graph's fi&les…", files.ask_to_open_graph)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(files.fill_recent, recent))
        menu.addSeparator()
        add(menu, "&Save", files.save, "Ctrl+S")
        add(menu, "Save &as…", files.save_as, "Ctrl+Shift+S")
        add(menu, "&Export…", self.export, "Ctrl+E")
        menu.addSeparator()
        add(menu, "&Quit", self.close, "Ctrl+Q")

    def _fill_edit(self, menu: QMenu) -> None:
        add, document = self.menus.add, self.document
        add(menu, "&Undo", document.undo, "Ctrl+Z")
        add(menu, "&Redo", document.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        add(menu, "Type a &formula", self.focus_formula, "Ctrl+L")
        add(menu, "&Paste a table", lambda: paste_table(document), "Ctrl+V")
        add(menu, "Tune the &learning rates", self.sidebar.tuning.tune, "Ctrl+T")
        add(menu, "&Title and caption…", lambda: edit_caption(self, document))
        add(menu, "&Copy the view", self.copy_view, "Ctrl+Shift+C")

    def _fill_view(self, menu: QMenu) -> None:
        add = self.menus.add
        add(menu, "&Present", self.toggle_presenting, *PRESENT_KEYS)
        add(menu, "Leave the presentation or the phase walk", self.escape, plain=("Esc",), is_item=False)
        showing = menu.addMenu("&While presenting")
        add(showing, "&Keep what was tried", self.document.keep_tried, plain=("K",))
        for text, key, notches in (("&Larger text", "]", 1), ("&Smaller text", "[", -1)):
            add(showing, text, partial(self._resize_text, notches), plain=(key,))
        overlays = filled_on_opening(menu, lambda overlays: self.active.fill_menu(overlays))
        menu.addMenu(overlays).setText("&Overlays and settings")
        add(menu, "Zoom &in", lambda: self.active.steer(zoom=1.25), "Ctrl++", "Ctrl+=")
        add(menu, "Zoom ou&t", lambda: self.active.steer(zoom=0.8), "Ctrl+-")
        arrows = partial(self.menus.add_arrows, menu)
        arrows("Pan or turn", lambda right, up: self.active.steer(30 * right, -30 * up), "Alt")
        arrows("Move the start, probe or dial", lambda right, up: self.active.nudge(right, up), "Shift")
        menu.addSeparator()
        for number, (name, (title, _)) in enumerate(TABS.items(), 1):
            add(menu, title, partial(self.details.select, name), f"Ctrl+{number}")
        menu.addSeparator()
        details = add(menu, "&Details", lambda: self.grid.show_details(not self.grid.shows_details), "Ctrl+0")
        menu.addAction(self.dock.toggleViewAction())
        floating = add(menu, "&Floating settings", lambda: self.dock.setFloating(not self.dock.isFloating()))
        for action, is_on in ((details, lambda: self.grid.shows_details), (floating, self.dock.isFloating)):
            action.setCheckable(True)
            menu.aboutToShow.connect(partial(lambda action, is_on: action.setChecked(is_on()), action, is_on))
        appearance, group = menu.addMenu("&Appearance"), QActionGroup(menu)
        for name in ("system", "light", "dark"):
            action = group.addAction(add(appearance, name.capitalize(), partial(self.set_appearance, name)))
            action.setCheckable(True)
            action.setChecked(name == self.appearance)

    def _title_dock(self, is_floating: bool) -> None:
        # Docked, a title bar would only take room.
        self.dock.setTitleBarWidget(None if is_floating else self._no_title)  # type: ignore[arg-type]

    def _restore_layout(self) -> None:
        restorers = {"geometry": self.restoreGeometry, "docks": self.restoreState}
        restorers |= {name: each.restoreState for name, each in self.grid.splitters.items()}
        for name, restore in restorers.items():
            if isinstance(saved := settings().value(f"layout/{name}"), QByteArray):
                restore(saved)
        self.grid.is_adjusted = settings().value("layout/adjusted") == "yes"

    def _fit_to_screen(self) -> None:
        # Left to the layout, the least size could be more than a small screen at 200% has.
        self.setMinimumSize(fitted(QSize(810, 430), self))
        if self.windowState() == Qt.WindowState.WindowNoState:
            self.resize(fitted(self.size(), self))

    def _save_layout(self) -> None:
        states = {"geometry": self.saveGeometry(), "docks": self.saveState()}
        for name, state in (states | {name: each.saveState() for name, each in self.grid.splitters.items()}).items():
            settings().setValue(f"layout/{name}", state)
        settings().setValue("layout/adjusted", "yes" if self.grid.is_adjusted else "no")

    def _refresh(self) -> None:
        document = self.document
        self.setWindowTitle(f"{document.path.name if document.path else 'Untitled'}[*] – gdviz")
        self.setWindowModified(document.is_modified)
        self.menus.actions["Undo"].setEnabled(bool(document.history.done))
        self.menus.actions["Redo"].setEnabled(bool(document.history.undone))
        if self.active.view is None:
            self.active = self.panes[0]
        needs_strip = len(document.deck.slides) > 1 and not self.is_presenting
        if needs_strip and self.strip is None:
            self.strip = SlideStrip(document, self.lookahead, self.menus)
            self._beside.addWidget(self.strip)
        if self.strip and self.strip.isHidden() == needs_strip:
            self.strip.setVisible(needs_strip)

    def _offer_columns(self, refusal: tuple[Scene, Exception, Callable[[Scene], None]]) -> None:
        scene, error, retry = refusal
        # Of two columns, one spoilt, there is no other choice to make.
        if isinstance(error, ColumnsError) and (len(error.columns) > 2 or len(error.usable) > 1):
            ColumnChooser(self, scene, error, retry).open()

    def _show_traceback(self, error: UserCodeError) -> None:
        """Once for each place in the code, since a drag would raise it with every frame."""
        if (place := error.traceback.rstrip().rpartition("\n")[0]) not in self._tracebacks:
            self._tracebacks.add(place)
            show_traceback(self, error)

    def _follow_focus(self, _: QWidget | None, now: QWidget | None) -> None:
        self.active = next((pane for pane in self.panes if now and pane.isAncestorOf(now)), self.active)

    def _activate(self, pane: Pane) -> None:
        self.active = pane
        for other in self.panes:
            if other is not pane:
                other.notes.let_go()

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

    def hint_once(self) -> None:
        if is_first_launch():
            Hints(self, self.document, self.panes[0], self.header.lessons)

    def focusNextPrevChild(self, forward: bool) -> bool:
        strip = [self.strip] if self.strip else []
        order_tabs(self.header, self.sidebar, self.recovery, *self.panes, self.details, *strip, self.transport)
        return super().focusNextPrevChild(forward)

    def focus_formula(self) -> None:
        if self.presentation and self.is_presenting:
            self.presentation.bar.formula.edit()
            return
        self.formula.editor.setFocus()
        self.formula.editor.selectAll()

    def export(self) -> None:
        from gdviz.gui.export_dialog import ExportDialog

        self.document.playhead.seek(self.document.playhead.step)
        self.export_dialog = self.export_dialog or ExportDialog(self.document, self)
        self.export_dialog.open_on(self.active.view.name if self.active.view else "overview")

    def copy_view(self) -> None:
        document, view, step = self.document, self.active.view, self.document.playhead.step
        if document.result is None or view is None:
            return
        # A run that is under way must not grow while the worker draws it.
        result = replace(document.result, traces=tuple(map(copy, document.result.traces)))
        height = max(400, min(1600, 1600 * self.active.height() // max(1, self.active.width())))
        picture = Picture(view.name, (1600, height), document.theme)
        job = Job(
            lambda _: [as_image(picture.page(result, step, Immediate()), picture)],
            lambda images: QApplication.clipboard().setImage(images[0]),
            document.report,
        )
        document.export_worker.submit(job)

    @property
    def is_presenting(self) -> bool:
        return bool(self.presentation and self.presentation.is_on)

    def toggle_presenting(self) -> None:
        if self.presentation is None:
            from gdviz.gui.presentation import Presentation, Scenery

            chrome = self.menuBar(), self.top, self.dock
            scenery = Scenery(chrome, self._column, self.caption, self.grid, self.transport, self.lookahead)
            self.presentation = Presentation(self, self.document, scenery)
        if self.is_presenting:
            self.presentation.end()
        else:
            self.presentation.begin()

    def _click(self, way: int) -> None:
        if not (self.presentation and self.is_presenting):
            self.document.playhead.nudge(way)
        elif way > 0:
            self.presentation.clicker.forward()
        else:
            self.presentation.clicker.back()

    def _resize_text(self, notches: int) -> None:
        if self.presentation:
            self.presentation.resize_text(notches)

    def escape(self) -> None:
        if isinstance(QApplication.focusWidget(), Field) and self.is_presenting:
            self.setFocus()
        elif self.document.scene.display.phase is not None:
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
        self.open_later(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def open_later(self, path: Path) -> None:
        """So that a question about saving does not hold up the file manager."""
        QTimer.singleShot(0, self, lambda: self.files.open(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.files.may_discard():
            event.ignore()
            return
        if self.is_presenting:
            self.toggle_presenting()
        self.grid.enlarge(None)
        self._save_layout()
        self.document.close()
        self.recovery.finish()
        self.collector.finish()
