"""Menu items with their keys, from which Help reads its list, and the menus that need no window's parts."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from gdviz.gui.dialogs import show_shortcuts
from gdviz.gui.document import Document
from gdviz.gui.gallery import Gallery, examples, lessons
from gdviz.gui.keys import HELP_KEYS, MANUAL_KEYS, native
from gdviz.gui.manual import Manual
from gdviz.gui.panels.inspector import walk_phase
from gdviz.gui.panels.transport import Transport, more_steps
from gdviz.scene.library import chapters, lesson_slides


class Menus:
    def __init__(self, window: QWidget, document: Document) -> None:
        self._window, self._document = window, document
        self.actions: dict[str, QAction] = {}
        self._plain_keys: dict[str, QAction] = {}

    def add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        *keys: str,
        plain: tuple[str, ...] = (),
        is_item: bool = True,
    ) -> QAction:
        """`plain` keys act only when the control with the keyboard has no use for them. What is no item of the menu
        is only a key, which Help lists under the menu's name."""
        action = QAction(f"{text}\t{native(plain[0])}" if plain else text, menu)
        action.triggered.connect(lambda: run())
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setData(native(*plain, *keys))
        if is_item:
            menu.addAction(action)
        # On the window too, so that it works while the menu bar is hidden.
        self._window.addAction(action)
        self._plain_keys |= dict.fromkeys(plain, action)
        self.actions[text.replace("&", "")] = action
        return action

    def add_arrows(self, menu: QMenu, text: str, run: Callable[[int, int], object], modifier: str) -> None:
        """Four keys, which give `run` the steps to the right and upwards, and share a line in Help."""
        for way, steps in {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}.items():
            key = f"{modifier}+{way}"
            action = self.add(menu, text, partial(run, *steps), key, is_item=False)
            action.setData(native(key).removesuffix(native(way)) + "arrows")

    def handle(self, event: QKeyEvent) -> bool:
        has_modifier = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
        action = None if has_modifier else self._plain_keys.get(QKeySequence(event.key()).toString())
        if action:
            action.trigger()
        return action is not None

    def shortcuts(self) -> dict[str, list[tuple[str, str]]]:
        """Keys and what they do, by the title of their menu."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for name, action in self.actions.items():
            if action.data() and isinstance(menu := action.parent(), QMenu):
                groups.setdefault(menu.title().replace("&", ""), []).append((action.data(), name.rstrip("…")))
        return groups

    def fill_play(self, menu: QMenu, transport: Transport, click: Callable[[int], None]) -> None:
        document, playhead = self._document, self._document.playhead
        self.add(menu, "&Play or pause", playhead.toggle, plain=("Space",))
        self.add(menu, "&Restart", playhead.restart, plain=("R",))
        self.add(menu, "Step &forward", partial(click, 1), "PgDown", plain=("Right", "Down"))
        self.add(menu, "Step &back", partial(click, -1), "PgUp", plain=("Left", "Up"))
        for text, way, key in (("forward", 1, "Ctrl+Right"), ("back", -1, "Ctrl+Left")):
            self.add(menu, f"One step {text}, also when presenting", partial(playhead.nudge, way), key, is_item=False)
        self.add(menu, "To the &start", lambda: playhead.seek(0), plain=("Home",))
        self.add(menu, "To the &end", lambda: playhead.seek(None), plain=("End",))
        menu.addSeparator()
        self.add(menu, "&Next phase of the step", lambda: walk_phase(document, True), plain=(".",))
        self.add(menu, "Pre&vious phase", lambda: walk_phase(document, False), plain=(",",))
        menu.addSeparator()
        self.add(menu, "F&aster", lambda: transport.change_speed(1), plain=("+", "="))
        self.add(menu, "S&lower", lambda: transport.change_speed(-1), plain=("-",))
        self.add(menu, "&More steps", lambda: more_steps(document), plain=("M",))

    def fill_lessons(self, menu: QMenu) -> None:
        def list_lessons() -> None:
            for title, names in chapters().items() if len(menu.actions()) <= 2 else ():
                chapter = menu.addMenu(title)
                for slides in map(lesson_slides, names):
                    chapter.addAction(slides[0].title, partial(self._document.load, slides))

        self.add(
            menu, "&Gallery…", lambda: Gallery(self._document, self._window, "Lessons", lessons()).show(), "Ctrl+G"
        )
        menu.addSeparator()
        menu.aboutToShow.connect(list_lessons)

    def show_examples(self) -> None:
        Gallery(self._document, self._window, "Examples", examples()).show()

    def fill_help(self, menu: QMenu) -> None:
        self.add(menu, "&Manual", lambda: Manual(self._window).show(), *MANUAL_KEYS)
        self.add(menu, "&Shortcuts", lambda: show_shortcuts(self._window, self._document, self.shortcuts()), *HELP_KEYS)
