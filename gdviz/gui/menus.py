"""The menus and the keys. Help's list of shortcuts is read off them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu

from gdviz.gui import dialogs
from gdviz.gui.gallery import Gallery
from gdviz.gui.keys import HELP_KEYS, PRESENT_KEYS, native
from gdviz.gui.panels.details import TABS
from gdviz.gui.panels.inspector import walk_phase
from gdviz.gui.panels.table import paste_table
from gdviz.gui.panels.transport import more_steps
from gdviz.scene.library import lesson, lesson_files

if TYPE_CHECKING:
    from gdviz.gui.window import Window


class Menus:
    def __init__(self, window: "Window") -> None:
        self.window = window
        self.actions: dict[str, QAction] = {}
        self._plain_keys: dict[str, QAction] = {}
        for title, fill in (
            ("&File", self._file),
            ("&Edit", self._edit),
            ("&View", self._view),
            ("&Play", self._play),
            ("&Lessons", self._lessons),
            ("&Help", self._help),
        ):
            fill(window.menuBar().addMenu(title))

    def add(
        self, menu: QMenu, text: str, run: Callable[[], object], *keys: str, plain: tuple[str, ...] = ()
    ) -> QAction:
        """`plain` keys act only when the control with the keyboard has no use for them."""
        action = menu.addAction(f"{text}\t{native(plain[0])}" if plain else text, lambda: run())
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setData(native(*plain, *keys))
        # On the window too, so that it works while the menu bar is hidden.
        self.window.addAction(action)
        self._plain_keys |= dict.fromkeys(plain, action)
        self.actions[text.replace("&", "")] = action
        return action

    def handle(self, event: QKeyEvent) -> bool:
        has_modifier = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
        action = None if has_modifier else self._plain_keys.get(QKeySequence(event.key()).toString())
        if action:
            action.trigger()
        return action is not None

    def shortcuts(self) -> Iterator[tuple[str, str]]:
        return ((action.data(), name.rstrip("…")) for name, action in self.actions.items() if action.data())

    def _file(self, menu: QMenu) -> None:
        window, filing = self.window, self.window.filing
        self.add(menu, "&New", filing.new, "Ctrl+N")
        self.add(menu, "&Open a scene or table…", filing.ask_to_open, "Ctrl+O")
        self.add(menu, "Open a &graph's folder…", filing.ask_to_open_folder)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(filing.fill_recent, recent))
        menu.addSeparator()
        self.add(menu, "&Save", filing.save, "Ctrl+S")
        self.add(menu, "Save &as…", filing.save_as, "Ctrl+Shift+S")
        self.add(menu, "&Export…", window.export, "Ctrl+E")
        menu.addSeparator()
        self.add(menu, "&Quit", window.close, "Ctrl+Q")

    def _edit(self, menu: QMenu) -> None:
        window, document = self.window, self.window.document
        self.add(menu, "&Undo", document.undo, "Ctrl+Z")
        self.add(menu, "&Redo", document.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        self.add(menu, "Type a &formula", window.focus_formula, "Ctrl+L")
        self.add(menu, "&Paste a table", lambda: paste_table(document), "Ctrl+V")
        self.add(menu, "Tune the &learning rates", window.sidebar.tuning.tune, "Ctrl+T")
        self.add(menu, "&Title and caption…", lambda: dialogs.edit_caption(window, document))
        self.add(menu, "&Copy the view", window.copy_view, "Ctrl+Shift+C")

    def _view(self, menu: QMenu) -> None:
        window = self.window
        self.add(menu, "&Present", window.toggle_presenting, *PRESENT_KEYS)
        self.add(menu, "Leave the presentation or the phase walk", window.escape, plain=("Esc",))
        overlays = menu.addMenu("&Overlays and settings")
        overlays.aboutToShow.connect(lambda: window.active.fill_menu(overlays))
        self.add(menu, "Zoom &in", lambda: window.active.steer(zoom=1.25), "Ctrl++", "Ctrl+=")
        self.add(menu, "Zoom ou&t", lambda: window.active.steer(zoom=0.8), "Ctrl+-")
        steering = menu.addMenu("Pan or &turn")
        for way, move in {"Left": (-30, 0), "Right": (30, 0), "Up": (0, -30), "Down": (0, 30)}.items():
            self.add(steering, f"Pan or turn {way.lower()}", partial(self._steer, *move), f"Alt+{way}")
        menu.addSeparator()
        for number, (name, (title, _)) in enumerate(TABS.items(), 1):
            self.add(menu, title, partial(window.details.select, name), f"Ctrl+{number}")
        menu.addSeparator()
        menu.addAction(window.dock.toggleViewAction())
        self.add(menu, "&Float or dock the settings", lambda: window.dock.setFloating(not window.dock.isFloating()))
        appearance, group = menu.addMenu("&Appearance"), QActionGroup(menu)
        for name in ("system", "light", "dark"):
            action = group.addAction(self.add(appearance, name.capitalize(), partial(window.set_appearance, name)))
            action.setCheckable(True)
            action.setChecked(name == window.appearance)

    def _steer(self, across: float, down: float) -> None:
        self.window.active.steer(across, down)

    def _play(self, menu: QMenu) -> None:
        document, playhead, transport = (
            self.window.document,
            self.window.document.playhead,
            self.window.transport,
        )
        self.add(menu, "&Play or pause", playhead.toggle, plain=("Space",))
        self.add(menu, "&Restart", playhead.restart, plain=("R",))
        self.add(menu, "Step &forward", lambda: playhead.nudge(1), "PgDown", plain=("Right",))
        self.add(menu, "Step &back", lambda: playhead.nudge(-1), "PgUp", plain=("Left",))
        self.add(menu, "To the &start", lambda: playhead.seek(0), plain=("Home",))
        self.add(menu, "To the &end", lambda: playhead.seek(None), plain=("End",))
        menu.addSeparator()
        self.add(menu, "&Next phase of the step", lambda: walk_phase(document, True), plain=(".",))
        self.add(menu, "Pre&vious phase", lambda: walk_phase(document, False), plain=(",",))
        menu.addSeparator()
        self.add(menu, "F&aster", lambda: transport.change_speed(1), plain=("+", "="))
        self.add(menu, "S&lower", lambda: transport.change_speed(-1), plain=("-",))
        self.add(menu, "&More steps", lambda: more_steps(document), plain=("M",))

    def _lessons(self, menu: QMenu) -> None:
        window = self.window

        def list_lessons() -> None:
            for scene in map(lesson, lesson_files()) if len(menu.actions()) <= 2 else ():
                menu.addAction(scene.title, partial(window.document.load, scene))

        self.add(menu, "&Gallery…", lambda: Gallery(window.document, window).show(), "Ctrl+G")
        menu.addSeparator()
        menu.aboutToShow.connect(list_lessons)

    def _help(self, menu: QMenu) -> None:
        self.add(
            menu,
            "&Shortcuts",
            lambda: dialogs.show_shortcuts(self.window, self.window.document, self.shortcuts()),
            *HELP_KEYS,
        )
