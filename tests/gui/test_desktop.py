"""The window among other windows: the keyboard, the screen and the graphics driver."""

import importlib.util
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt, QTranslator
from PySide6.QtGui import QColor, QFontInfo, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from gdviz.gui import dialogs, keys
from gdviz.gui.widgets import Field, Fold
from gdviz.render import gl
from gdviz.render.qt import SANS
from tests.support import rgb

K, STATE = Qt.Key, Qt.WindowState


def space_plays(app):
    app.document.playhead.seek(0)
    QTest.keyClick(QApplication.focusWidget(), K.Key_Space)
    return app.document.playhead.is_playing


@pytest.mark.parametrize("source", ["a x^2 + y^2", "batch-stochastic-and-mini-batch", "karate-club"])
def test_space_plays_after_enter_in_any_field(launch, source):
    app = launch(source, steps=20)
    for fold in app.window.sidebar.findChildren(Fold):
        fold.unfold()
    fields = [each for each in app.settle().window.sidebar.findChildren(QLineEdit) if each.isVisible()]
    assert len(fields) > 4
    for field in fields:
        field.setFocus()
        text = field.text()
        QTest.keyClick(field, K.Key_Return)
        assert (space_plays(app), field.text()) == (True, text), field.accessibleName()


def test_space_plays_after_renaming_a_run(launch):
    app = launch()
    card = app.window.sidebar.run
    card.title.setFocus()
    QTest.keyClick(card.title, K.Key_F2)
    QTest.keyClicks(card.name_field, "mine")
    QTest.keyClick(card.name_field, K.Key_Return)
    assert app.settle().document.scene.runs[0].name == "mine"
    assert space_plays(app)


def test_a_faulty_field_keeps_the_keyboard_and_a_floating_one_hands_it_back(launch, qtbot):
    app = launch()
    app.window.dock.setFloating(True)
    app.window.dock.activateWindow()
    (field := app.window.sidebar.start.field).setFocus()
    qtbot.waitUntil(field.hasFocus)
    field.selectAll()
    QTest.keyClicks(field, "1, ?")
    QTest.keyClick(field, K.Key_Return)
    assert app.settle() and field.hasFocus()
    QTest.keyClick(field, K.Key_Backspace)
    QTest.keyClicks(field, "2")
    QTest.keyClick(field, K.Key_Return)
    qtbot.waitUntil(app.window.hasFocus)
    assert space_plays(app.settle())


def test_enter_in_a_dialog_still_closes_it(launch):
    app = launch()
    dialog = dialogs.edit_caption(app.window, app.document)
    QTest.keyClick(dialog.findChild(Field), K.Key_Return)
    assert not dialog.isVisible()


@pytest.mark.parametrize("state", [STATE.WindowNoState, STATE.WindowMaximized, STATE.WindowFullScreen])
def test_presenting_fills_the_screen_and_then_restores_the_window(launch, state):
    window = (app := launch()).window
    window.setWindowState(state)
    app.settle().press(K.Key_F, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    assert (window.is_presenting, window.isFullScreen()) == (True, True)
    app.press(K.Key_Escape)
    assert (window.is_presenting, window.windowState()) == (False, state)


def test_a_mac_is_offered_keys_that_it_does_not_keep_for_itself(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    keys.__spec__.loader.exec_module(on_a_mac := importlib.util.module_from_spec(keys.__spec__))
    assert (on_a_mac.PRESENT_KEYS[0], on_a_mac.MANUAL_KEYS[0]) == ("Ctrl+Shift+F", "Ctrl+?")


def test_shortcuts_are_spelled_as_the_system_spells_them(launch):
    class German(QTranslator):
        def isEmpty(self):
            return False

        def translate(self, context, text, *_):
            return {"Ctrl": "Strg", "Space": "Leertaste"}.get(text) if context == "QShortcut" else None

    QApplication.installTranslator(german := German())
    try:
        window = launch().window
        listed = {name: key for lines in window.menus.shortcuts().values() for key, name in lines}
        assert (listed["Save"], listed["Play or pause"]) == ("Strg+S", "Leertaste")
        assert window.menus.actions["Play or pause"].text().endswith("\tLeertaste")
        assert window.transport.play.toolTip() == "Play or pause (Leertaste)"
    finally:
        QApplication.removeTranslator(german)


def test_the_window_is_set_in_the_bundled_font(launch):
    window = launch().window
    controls = window.menuBar(), window.sidebar.start.field, window.sidebar.runs.add
    assert {QFontInfo(each.font()).family() for each in controls} == {SANS}


def surface_at_rest(launch):
    """Until its pose has lasted a moment, the surface is a draft."""
    pane = (app := launch("hills")).window.panes[1]
    app.qtbot.waitUntil(lambda: app.is_settled() and not pane.store._rest.isActive() and not pane.canvas.is_stale)
    return rgb(pane.canvas)


@pytest.mark.parametrize("outcome", ["#00000000", "#ff000000", "error"])
def test_the_surface_is_painted_when_opengl_fails(launch, monkeypatch, outcome):
    calls = []

    def fail(*_):
        calls.append(outcome)
        if outcome == "error":
            raise RuntimeError("No context")
        image = QImage(300, 200, QImage.Format.Format_ARGB32_Premultiplied)
        image.fill(QColor(outcome))
        return image

    monkeypatch.setattr(gl, "_draw", fail)
    failed = surface_at_rest(launch)
    monkeypatch.setattr(gl, "has_opengl", lambda: False)
    assert calls
    assert np.array_equal(failed, surface_at_rest(launch))


def test_a_working_opengl_is_used(launch, monkeypatch):
    drawn = surface_at_rest(launch)
    monkeypatch.setattr(gl, "has_opengl", lambda: False)
    assert 0 < np.abs(drawn - surface_at_rest(launch)).mean() < 3


MEASURE = """
import json
from gdviz.render.qt import application
app = application()
from gdviz.gui import dialogs
from gdviz.gui.export_dialog import ExportDialog
from gdviz.gui.gallery import Gallery, lessons
from gdviz.gui.manual import Manual
from gdviz.gui.window import Window
from gdviz.scene.options import make_scene
window = Window(make_scene("hills"))
shown = [window, Gallery(window.document, window, 'Lessons', lessons()), Manual(window)]
shown += [ExportDialog(window.document, window)]
shown.append(dialogs.show_shortcuts(window, window.document, {}))
for each in shown:
    each.show()
app.processEvents()
print(json.dumps([size.toTuple() for size in (window.screen().availableSize(), *(each.size() for each in shown))]))
window.document.close()
"""


def test_windows_fit_a_small_screen_with_large_pixels():
    environment = os.environ | {"QT_SCALE_FACTOR": "3"}
    output = subprocess.run([sys.executable, "-c", MEASURE], env=environment, capture_output=True, check=True).stdout
    screen, *windows = json.loads(output)
    assert screen[0] < 700
    assert (np.array(windows) < screen).all()
