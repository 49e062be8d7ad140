"""The window loses no work and no input."""

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

import gdviz
from gdviz.gui.panels.homework import HomeworkPanel
from gdviz.gui.recovery import recovery_folder
from gdviz.gui.widgets import Field
from gdviz.scene import storage
from gdviz.scene.library import lesson
from tests.gui.test_files import CONTROL, drop, name_the_file, press_button

K, BUTTONS = Qt.Key, QMessageBox.StandardButton


@pytest.fixture
def path(tmp_path):
    gdviz.save(gdviz.run("x^2"), path := tmp_path / "a.gdviz")
    return path


def typed(app, text):
    return app.type(app.window.formula.editor, text)


def formula_in(path):
    return storage.load(path).source.text


def copies(app):
    """The formulas that a crash would leave, once the timer has had its turn."""
    app.qtbot.waitUntil(lambda: not app.window.recovery._timer.isActive())
    return sorted(map(formula_in, recovery_folder().glob("*.gdviz")))


def open_a_lesson(app):
    app.document.load(lesson("chain-rule"))
    return app.settle()


def test_a_dropped_table_is_not_written_over(launch, tmp_path):
    (table := tmp_path / "t.csv").write_text(text := "x,y\n1,3\n2,5\n3,8\n")
    app = drop(launch(), table)
    assert not app.window.files.save_to(table)
    dialog = app.press(K.Key_E, CONTROL).window.export_dialog
    dialog.export_to(table)
    app.qtbot.waitUntil(lambda: "overwrite the input t.csv" in dialog.fault.text())
    assert ("overwrite the input" in app.window.formula.fault.text(), table.read_text()) == (True, text)


def test_loaded_iterates_are_not_written_over(launch, tmp_path):
    (work := tmp_path / "work.json").write_text("1, 1\n")
    app = launch()
    panel = HomeworkPanel(app.document)
    app.qtbot.addWidget(panel)
    name_the_file(work)
    panel.load.click()
    assert (app.settle().window.files.save_to(work), work.read_text()) == (False, "1, 1\n")


def test_a_second_window_asks_before_it_replaces_changes(launch, path, monkeypatch):
    second = typed(drop(launch(), path), "x^6")
    first = typed(drop(launch(), path), "x^3").press(K.Key_S, CONTROL)
    typed(first, "x^4").press(K.Key_S, CONTROL)
    press_button(BUTTONS.Cancel)
    assert (second.window.files.save(), formula_in(path), second.document.is_modified) == (False, "x^4", True)
    monkeypatch.setattr("gdviz.gui.file_actions.ask_save_path", lambda *_: path.with_name("b.gdviz"))
    press_button(BUTTONS.No)
    assert second.window.files.save()
    assert (formula_in(path), formula_in(path.with_name("b.gdviz"))) == ("x^4", "x^6")
    gdviz.save(gdviz.run("x^8"), path)
    press_button(BUTTONS.Yes)
    assert (first.window.files.save(), formula_in(path)) == (True, "x^4")


def test_saving_on_the_way_to_reopening_opens_what_was_saved(launch, path):
    app = typed(drop(launch(), path), "x^4")
    press_button(BUTTONS.Save)
    app.window.files.open(path)
    assert app.settle().document.scene.source.text == "x^4"


def test_a_faulty_formula_is_not_saved_as_other_text(launch, path):
    app = typed(drop(launch(), path), "x^4 + (").press(K.Key_S, CONTROL)
    assert (formula_in(path), app.window.formula.editor.toPlainText()) == ("x^2", "x^4 + (")
    assert app.window.formula.fault.text().startswith("Not saved")
    assert formula_in(typed(app, "x^4 + (1)").press(K.Key_S, CONTROL).document.path) == "x^4 + (1)"


def test_the_refusal_outlasts_results_that_were_on_their_way(launch, path):
    app = drop(launch(), path)
    QTest.keyClick(editor := app.window.formula.editor, K.Key_End)
    QTest.keyClicks(editor, " + 1 + (")
    assert not app.window.files.save()
    assert app.settle().window.formula.fault.text().startswith("Not saved")


def test_a_faulty_setting_is_not_saved_as_another_value(launch, path):
    app = drop(launch(), path)
    field = next(each for each in app.window.sidebar.findChildren(Field) if each.isVisible())
    assert not app.type(field, "fast").window.files.save()
    assert app.type(field, "3e-2").window.files.save()


def test_an_export_does_not_replace_the_file_just_saved(launch, tmp_path):
    app = launch()
    app.window.files.save_to(path := tmp_path / "a.json")
    dialog = app.press(K.Key_E, CONTROL).window.export_dialog
    dialog.export_to(path)
    app.qtbot.waitUntil(lambda: "overwrite the input" in dialog.fault.text())
    assert formula_in(path) == "x^2 + y^2"


def test_an_edit_that_cannot_run_is_not_saved_even_at_once(launch, path):
    app = drop(launch(), path)
    app.document.edit(replace(app.document.scene, start=(1.0, 2.0)))
    assert (app.window.files.save(), len(storage.load(path).start)) == (False, 1)


def test_a_lesson_leaves_the_copy_of_unsaved_work(launch):
    app = open_a_lesson(typed(launch(), "x^4 + 7"))
    assert copies(app) == ["x^4 + 7"]
    assert copies(typed(app.press(K.Key_Z, CONTROL), "x^4 + 8")) == ["x^4 + 8"]
    open_a_lesson(app).press(K.Key_Z, CONTROL)
    app.document.redo()
    assert copies(typed(app.settle(), "x^6")) == ["x^4 + 8", "x^6"]
    press_button(BUTTONS.Discard)
    assert app.window.close()
    assert copies(app) == []


def test_saving_the_lesson_does_not_drop_the_work_before_it(launch, path):
    app = open_a_lesson(typed(launch(), "x^4 + 7"))
    assert app.window.files.save_to(path) and app.window.close()
    app = launch()
    assert app.click(app.window.recovery.restore_button).document.scene.source.text == "x^4 + 7"


def test_the_dialog_asks_before_it_replaces_frames(launch, tmp_path):
    (old := tmp_path / "f-0000.png").write_text("precious")
    app = launch()
    dialog = app.press(K.Key_E, CONTROL).window.export_dialog
    app.choose(dialog.combos["format"], "-%04d.png")
    asked = []
    name_the_file(tmp_path / "f")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(QMessageBox, "question", lambda *words: asked.append(words[2]) or BUTTONS.No)
        app.click(dialog.save).qtbot.waitUntil(lambda: not dialog.is_busy)
    assert ("f-0000.png" in asked[0], list(tmp_path.iterdir()), old.read_text()) == (True, [old], "precious")
