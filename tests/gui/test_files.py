import shutil
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLineEdit, QMessageBox, QPlainTextEdit

import gdviz
from gdviz.figures.theme import LIGHT
from gdviz.gui.column_chooser import ColumnChooser
from gdviz.gui.dialogs import report_error
from gdviz.gui.file_actions import recent_files
from gdviz.gui.gallery import Gallery
from gdviz.gui.recovery import recovery_folder
from gdviz.scene import storage
from tests.support import KILLED_STATUS, count_colour, rgb

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
K = Qt.Key


def answer(respond):
    """Deals with the modal dialog that the next action opens."""
    QTimer.singleShot(20, lambda: respond(dialog) if (dialog := QApplication.activeModalWidget()) else answer(respond))


def name_the_file(path):
    def respond(dialog):
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        field.setText(str(path))
        QTest.keyClick(field, K.Key_Return)

    answer(respond)


def press_button(button):
    answer(lambda box: QTest.mouseClick(box.button(button), Qt.MouseButton.LeftButton))


def test_a_saved_scene_exports_the_same_picture_from_the_command_line(launch, tmp_path):
    app = launch("hills")
    window = app.window
    surface = window.panes[1]
    app.drag(surface.canvas.viewport(), surface.rect().center(), surface.rect().center() / 2)
    app.press(K.Key_Home).press(K.Key_Right, times=9).press(K.Key_Period)
    assert window.isWindowModified()
    name_the_file(tmp_path / "ma scène")
    app.press(K.Key_S, CONTROL)
    path = tmp_path / "ma scène.gdviz"
    assert (window.isWindowModified(), recent_files(), storage.load(path).step) == (False, [str(path)], 10)
    window.export()
    dialog = window.export_dialog
    app.choose(dialog.combos["view"], "overview")
    name_the_file(tmp_path / "window")
    app.click(dialog.save).qtbot.waitUntil(lambda: not dialog.is_busy)
    assert count_colour(rgb(dialog.preview), LIGHT.runs[1]) > 20
    # In a process of its own, since this thread's glyph cache holds what the window drew.
    command = [sys.executable, "-m", "gdviz", "export", path, "--view", "overview", "-o", tmp_path / "command.png"]
    subprocess.run(command, check=True)
    assert (rgb(tmp_path / "window.png") == rgb(tmp_path / "command.png")).all()


def test_a_long_export_can_be_cancelled(launch, qtbot, tmp_path):
    app = launch()
    dialog = app.press(K.Key_E, CONTROL).window.export_dialog
    app.choose(dialog.combos["format"], ".gif")
    QTest.keyClicks(dialog.form.rows["duration"].field, "0")
    (old := tmp_path / "film.gif").write_text("precious")
    dialog.export_to(old)
    qtbot.waitUntil(lambda: dialog.progress.value() > 0)
    app.click(dialog.cancel)
    qtbot.waitUntil(lambda: list(tmp_path.iterdir()) == [old])
    assert (old.read_text(), dialog.isVisible()) == ("precious", True)


def test_copy_the_view(launch, qtbot):
    QApplication.clipboard().clear()
    launch().press(K.Key_C, CONTROL | SHIFT)
    qtbot.waitUntil(lambda: not QApplication.clipboard().image().isNull())
    assert count_colour(rgb(QApplication.clipboard().image()), LIGHT.runs[0]) > 1000


def drop(app, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    details = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    middle = app.window.rect().center()
    try:
        entering = QDragEnterEvent(QPointF(middle), *details)
    except TypeError:
        # Older versions of Qt take whole pixels, which the newest deprecate.
        entering = QDragEnterEvent(middle, *details)
    QApplication.sendEvent(app.window, entering)
    QApplication.sendEvent(app.window, QDropEvent(QPointF(middle), *details))
    app.qtbot.wait(5)
    return app.settle()


def test_dropping_a_scene_opens_it(launch, tmp_path):
    result = gdviz.run("x^4 + y^2", optimizers="adam:noise=0.1")
    gdviz.save(result, path := tmp_path / "a.gdviz")
    app = drop(launch(), path)
    np.testing.assert_array_equal(app.result.runs[0].points, result.runs[0].points)
    assert (app.window.windowTitle(), app.window.formula.editor.toPlainText()) == ("a.gdviz[*] – gdviz", "x^4 + y^2")


@pytest.mark.parametrize(
    ("old", "new", "words"), [('"gdviz": ', '"gdviz": 9', "version 9"), ('"gd"', '"gdd"', "Unknown optimizer")]
)
def test_a_bad_file_leaves_the_open_scene(launch, tmp_path, old, new, words):
    gdviz.save(gdviz.run("x^4"), path := tmp_path / "a.gdviz")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    app = launch()
    before = app.document.scene
    drop(app, path)
    assert (words in app.window.formula.fault.text(), app.document.scene, app.document.path) == (True, before, None)


def test_closing_asks_about_changes(launch):
    app = launch()
    app.pick(app.window.sidebar.run.options.menu(), "Remove\tDel")
    press_button(QMessageBox.StandardButton.Cancel)
    assert not app.window.close()
    press_button(QMessageBox.StandardButton.Discard)
    assert app.window.close()
    assert not list(recovery_folder().glob("*.gdviz"))


def test_the_layout_is_remembered(launch):
    first = launch().window
    first.grid.splitters["upper"].setSizes([700, 300])
    first.close()
    left, right = launch().window.grid.splitters["upper"].sizes()
    assert left / (left + right) == pytest.approx(0.7, abs=0.05)


KILLED = """
import os
from PySide6.QtCore import QTimer
from gdviz.render.qt import application
app = application()
from gdviz.gui.recovery import recovery_folder
from gdviz.gui.window import Window
from gdviz.scene.options import make_scene
window = Window(make_scene("bowl"))
window.document.edit(make_scene("x^4 + 7"))
timer = QTimer(interval=50, timeout=lambda: list(recovery_folder().glob("*.gdviz")) and os.kill(os.getpid(), 9))
timer.start()
app.exec()
"""


def test_a_scene_is_offered_back_after_a_kill(launch):
    shutil.rmtree(recovery_folder(), ignore_errors=True)
    assert subprocess.run([sys.executable, "-c", KILLED], timeout=60).returncode == KILLED_STATUS
    app = launch()
    app.click(app.window.recovery.restore_button)
    assert (app.document.scene.source.text, app.window.isWindowModified(), app.window.recovery.isHidden()) == (
        "x^4 + 7",
        True,
        True,
    )
    assert launch().window.recovery.isHidden()


def test_an_example_is_not_saved_over_the_open_file(launch, tmp_path):
    app = launch()
    app.window.files.save_to(tmp_path / "lecture.gdviz")
    gallery = app.click(app.window.header.examples).window.findChild(Gallery)
    QTest.keyClicks(gallery.search, "beale")
    QTest.keyClick(gallery.search, K.Key_Return)
    app.window.activateWindow()
    app.qtbot.waitUntil(app.window.isActiveWindow)
    assert "1.5" in app.settle().document.scene.source.text
    assert (app.settle().document.path, app.press(K.Key_Z, CONTROL).document.scene.source.text) == (None, "x^2 + y^2")


def test_help_lists_the_shortcuts(launch):
    dialog = launch().press(K.Key_Slash, CONTROL).window.findChild(QDialog)
    text = dialog.findChild(type(dialog.layout().itemAt(0).widget())).toPlainText()
    assert all(key in text for key in ("F11", "PgDown", "Space", "Ctrl+Shift+C"))


def test_an_unexpected_error_can_be_copied(launch):
    app = launch()
    dialog = report_error(app.window, KeyError("surprise"))
    app.click(
        next(each for each in dialog.findChildren(type(app.window.recovery.restore_button)) if "Copy" in each.text())
    )
    assert "KeyError: 'surprise'" in QApplication.clipboard().text() == dialog.findChild(QPlainTextEdit).toPlainText()


def test_a_table_whose_last_column_is_no_target_asks_for_columns(launch, tmp_path):
    (path := tmp_path / "flowers.csv").write_text(
        "a,b,kind\n" + "".join(f"{n * n},{3 * n * n + 1},{n or 'oops'}\n" for n in range(9))
    )
    app = drop(launch(), path)
    app.click(app.window.findChild(ColumnChooser).open_button)
    assert app.result.runs[0].findings["coefficients"] == pytest.approx([1, 3], abs=1e-4)


def test_an_error_in_an_event_handler_is_reported_and_crashes_nothing():
    code = """
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget
from gdviz.gui.launch import launch, windowed_application

class Faulty(QWidget):
    def resizeEvent(self, event):
        [][0]

app = windowed_application()
QTimer.singleShot(0, lambda: Faulty().show())
QTimer.singleShot(0, lambda: app.exit())
launch(None)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr.count("Traceback"), "IndexError" in done.stderr) == (0, 1, True), done.stderr
