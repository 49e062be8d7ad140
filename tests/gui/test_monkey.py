"""Random use of the real window. GDVIZ_MONKEY_ACTIONS=20000 gives the long form."""

import ctypes
import gc
import os
import random
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMenu, QMessageBox, QPlainTextEdit
from shiboken6 import isValid

from gdviz.errors import InputError
from gdviz.gui.dialogs import edit_caption
from gdviz.gui.editor import Editor
from gdviz.gui.gallery import Gallery
from gdviz.gui.pane import Pane
from gdviz.gui.panels.run_card import RunCard
from gdviz.gui.slider import Slider
from gdviz.gui.surviving import surviving_errors
from gdviz.gui.widgets import Button, Combo, Field
from gdviz.scene import storage
from gdviz.scene.library import lesson, lesson_files, lesson_slides
from gdviz.scene.options import make_scene
from gdviz.scene.solving import solve
from tests import random_scenes
from tests.support import submenu_of

ACTIONS = int(os.environ.get("GDVIZ_MONKEY_ACTIONS", "300"))
STRETCH = max(1, ACTIONS // 30)
SEED = int(os.environ.get("GDVIZ_MONKEY_SEED", "0"))
LEFT = Qt.MouseButton.LeftButton
FORMULAS = [
    "x^2",
    "a x^2 + y^2",
    "log(x) + y^2",
    "1/(xy)",
    "x^2 +",
    "|x| + |y| + z^2",
    "exp(x^2)",
    "-x^4",
    "f(w, b) = 3",
    "sqrt(1 - x^2)",
    "",
]
TEXTS = [
    "0",
    "1",
    "-1",
    "0.3",
    "2e-3",
    "40",
    "1e9",
    "1e-300",
    "1, 2",
    "0, 0",
    "1,2,3",
    "",
    "abc",
    "all",
    "1/t",
    "0.999",
]
RULES = [
    "x = x - lr*g",
    "m = m + g\nx = x - lr*m/t",
    "x = x/0",
    "x = sqrt(g)",
    "x = 1",
    "k = 2\nx = x - k g",
    "1, 2\n0.5, 1",
    "2\n1",
]
RULES += ["x = x - lr*g/norm(g)", "x = x - lr*grad(x - lr*g)", "x = x - f*g/dot(g, g)"]
TEXTS += ["3x2", "none", "tuned", "0.5"]
CAPTIONS = ["", "Where next?", "$x^2$ and <b>", r"$\frac{$", "word " * 400]
KEYS = ["Space", "Left", "Right", "Home", "End", "Period", "Comma", "R", "Plus", "Minus", "Escape", "PageDown", "F11"]
KEYS += ["PageUp", "K", "BracketRight", "BracketLeft", "Delete"]
DIALOGS = ["Examples", "Lessons", "Export", "Gradient"]
CHORDS = ["0", "Z", "Z", "Z", "Y", "1", "2", "3", "4", "5", "6", "Plus", "Minus"]


class Monkey:
    def __init__(self, app, folder):
        self.app, self.window, self.folder, self.random = app, app.window, folder, random.Random(SEED)
        weighted = {
            self.drag: 16, self.key: 14, self.chord: 12, self.button: 14, self.combo: 10, self.field: 10, self.slide: 6,
            self.edit: 6, self.card: 5, self.nudge: 4, self.wait: 8, self.lesson: 1, self.slides: 4, self.note: 2,
            self.export: 0.5, self.save: 0.5, self.float: 0.5, self.resize: 0.5, self.view_menu: 5, self.zoom: 2,
            self.hover: 3, self.strip: 2, self.browse: 0.4, self.open: 1.5, self.vectors: 1, self.caption: 0.3,
        }  # fmt: skip
        self.actions, self.weights = list(weighted), list(weighted.values())

    def act(self):
        self.random.choices(self.actions, self.weights)[0]()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def any(self, kind):
        found = [each for each in self.window.findChildren(kind) if each.isVisible() and each.isEnabled()]
        found = [each for each in found if each.window() is not self.window.export_dialog]
        return self.random.sample(found, min(1, len(found)))

    def stroke(self, widget):
        places = [self.anywhere(widget) for _ in range(3)]
        QTest.mousePress(widget, LEFT, pos=places[0])
        for place in places[1 : self.random.randint(1, 3)]:
            QTest.mouseMove(widget, place)
            QApplication.processEvents()
            if not isValid(widget):
                return
        QTest.mouseRelease(widget, LEFT, pos=places[-1])

    def drag(self):
        for pane in self.any(Pane):
            self.stroke(pane.canvas.viewport())

    def anywhere(self, widget):
        return QPoint(self.random.randrange(widget.width()), self.random.randrange(widget.height()))

    def hover(self):
        for pane in self.any(Pane):
            QTest.mouseMove(viewport := pane.canvas.viewport(), self.anywhere(viewport))

    def zoom(self):
        for pane in self.any(Pane):
            pane.steer(self.random.randint(-300, 300), 0, self.random.choice([0.01, 0.8, 1, 1.25, 100]))

    def view_menu(self):
        for pane in self.any(Pane):
            pane.canvas.customContextMenuRequested.emit(self.anywhere(pane.canvas))
            pane.context_menu.hide()
            self.choose_from(pane.context_menu)

    def strip(self):
        if self.window.strip and self.window.strip.isVisible():
            self.stroke(self.window.strip.list.viewport())

    def browse(self):
        self.window.menus.actions[self.random.choice(["Examples…", "Gallery…"])].trigger()
        gallery = next(each for each in self.window.findChildren(Gallery) if each.isVisible())
        QTest.keyClicks(gallery.search, self.random.choice(["", "e", "table", "net", "graph", "zzz"]))
        for _ in range(self.random.randrange(8)):
            QTest.keyClick(gallery.list, Qt.Key.Key_Right)
        gallery.keep.setChecked(self.random.random() < 0.5)
        QTest.mouseClick(gallery.open_button, LEFT)
        self.close_dialogs()

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible():
                dialog.reject()
        self.window.activateWindow()

    def open(self):
        """Files of its own, since the scene that is open may still read those of an earlier time."""
        (folder := self.folder / str(self.random.getrandbits(64))).mkdir()
        kind = self.random.choice(["table", "table", "graph", "function"])
        if kind == "function":
            function, options = random_scenes.on_function(self.random)
            with suppress(InputError):
                self.window.document.load(make_scene(function, **options))
        else:
            make = random_scenes.on_table if kind == "table" else random_scenes.on_graph
            self.window.files.open(make(self.random, folder)[0])
        self.wait()
        self.close_dialogs()

    def vectors(self):
        if (editor := self.window.formula.editor).isVisible() and not editor.isReadOnly():
            editor.selectAll()
            editor.insertPlainText(random_scenes.formula(self.random)[0])

    def caption(self):
        dialog = edit_caption(self.window, self.window.document)
        dialog.findChild(QPlainTextEdit).setPlainText(self.random.choice(CAPTIONS))
        self.close_dialogs()

    def slides(self):
        self.choose_from(self.window.menus.actions["New slide"].parent())

    def note(self):
        for pane in self.any(Pane):
            pane.canvas.customContextMenuRequested.emit(pane.canvas.rect().center())
            pane.context_menu.hide()
            menu = pane.context_menu
            for adding in (submenu_of(each, menu) for each in menu.actions() if each.text() == "Add a note"):
                if adding.isEnabled():
                    self.random.choice(adding.actions()).trigger()
                    QTest.keyClicks(self.window.focusWidget(), self.random.choice(FORMULAS))

    def slide(self):
        for slider in self.any(Slider):
            self.stroke(slider)

    def key(self):
        QTest.keyClick(self.window, Qt.Key[f"Key_{self.random.choice(KEYS)}"])

    def nudge(self):
        self.window.active = self.random.choice(self.window.panes)
        key = Qt.Key[f"Key_{self.random.choice(['Left', 'Right', 'Up', 'Down'])}"]
        QTest.keyClick(self.window, key, Qt.KeyboardModifier.ShiftModifier)

    def card(self):
        for card in self.any(RunCard):
            QTest.mouseClick(self.random.choice([card.title, card.title, card.swatch]), LEFT)

    def chord(self):
        QTest.keyClick(self.window, Qt.Key[f"Key_{self.random.choice(CHORDS)}"], Qt.KeyboardModifier.ControlModifier)

    def button(self):
        for button in self.any(Button):
            if menu := button.menu():
                self.choose_from(menu)
            elif not any(
                word in button.accessibleName() for word in ("file", "folder", "Open", "More steps", *DIALOGS)
            ):
                QTest.mouseClick(button, LEFT)

    def choose_from(self, menu: QMenu):
        menu.aboutToShow.emit()
        items = [
            each for each in menu.actions() if each.isEnabled() and not each.isSeparator() and "…" not in each.text()
        ]
        for item in self.random.sample(items, min(1, len(items))):
            self.choose_from(inner) if (inner := submenu_of(item, menu)) else item.trigger()

    def combo(self):
        for combo in self.any(Combo):
            for _ in range(self.random.randint(1, 3)):
                QTest.keyClick(combo, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up]))

    def field(self):
        for field in self.any(Field):
            field.selectAll()
            QTest.keyClicks(field, self.random.choice(TEXTS))
            QTest.keyClick(field, Qt.Key.Key_Return)

    def edit(self):
        for editor in self.any(Editor):
            if not editor.isReadOnly():
                editor.selectAll()
                editor.insertPlainText(self.random.choice(FORMULAS if editor is self.window.formula.editor else RULES))

    def wait(self):
        self.app.qtbot.wait(self.random.choice([1, 5, 20]))

    def lesson(self):
        self.window.document.load(self.random.choice([lesson, lesson_slides])(self.random.choice(list(lesson_files()))))

    def export(self):
        self.window.export()
        dialog = self.window.export_dialog
        for combo in (*self.random.sample(dialog.findChildren(Combo), 2), *[dialog.combos["format"]] * 2):
            for _ in range(self.random.randrange(5)):
                QTest.keyClick(combo, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Up]))
        if dialog.values["format"] == ".tex" or self.random.random() < 0.2:
            QTest.keyClick(dialog.combos["format"], Qt.Key.Key_Home)
        dialog.export_to(self.folder / f"figure{dialog.values['format']}")
        self.wait()
        self.window.export_dialog.reject()
        self.window.export_dialog.hide()
        self.window.activateWindow()

    def save(self):
        if self.window.files.save_to(path := self.folder / "scene.gdviz") and self.random.random() < 0.5:
            saved = storage.load_slides(path)
            written = [(each.title, each.caption, each.notes, len(each.runs)) for each in self.app.document.snapshots()]
            assert [(each.title, each.caption, each.notes, len(each.runs)) for each in saved] == written
            self.window.files.open(path)

    def float(self):
        self.window.dock.setFloating(not self.window.dock.isFloating())
        self.window.activateWindow()

    def resize(self):
        self.window.resize(self.random.randint(500, 1500), self.random.randint(400, 900))

    def check_paths(self):
        document = self.app.document
        self.app.qtbot.waitUntil(lambda: not document.is_computing, timeout=100_000)
        self.close_dialogs()
        if not document.fault:
            assert document.result.scene == document.scene
            for shown, fresh in zip(document.result.runs, solve(document.scene).runs, strict=True):
                np.testing.assert_array_equal(shown.values, fresh.values)


def resident_megabytes():
    gc.collect()
    # A leak could otherwise hide in the room that earlier tests have freed.
    ctypes.CDLL(None).malloc_trim(0)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@pytest.mark.timeout(120 + ACTIONS // 5)
def test_random_use(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "")
    threads = {each for each in threading.enumerate() if not each.daemon}
    monkey, memory = Monkey(launch("two-wells", playing=True), tmp_path), []
    for count in range(1, ACTIONS + 1):
        surviving_errors(monkey.act)
        if count % 50 == 0:
            surviving_errors(monkey.check_paths)
        if count % STRETCH == 0 and sys.platform == "linux":
            memory.append(resident_megabytes())
    monkey.lesson()
    assert monkey.window.close()
    assert {each for each in threading.enumerate() if not each.daemon} == threads
    if sys.platform != "linux":
        return
    # A library that loads late is one jump, where a leak would add to every stretch.
    growth = np.median(np.diff(memory)) / STRETCH
    print(f"{growth:.3f} MB an action. Resident:", *(round(each) for each in memory))
    assert growth < (0.01 if ACTIONS >= 10_000 else 0.5)
