import re

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from gdviz.figures.theme import LIGHT
from tests.gui.test_export_dialog import opened, written
from tests.handouts.test_page import data_of
from tests.support import count_colour, rgb


def two_slides(launch):
    app = launch("x^2 + 3y^2")
    scene = replace(app.document.scene, steps=3)
    app.document.load((replace(scene, title="One"), replace(scene, title="Two")))
    app.qtbot.waitUntil(lambda: app.document.result is not None and app.document.result.finished)
    return app


def test_the_dialog_hands_out_every_slide(launch, tmp_path):
    dialog = opened(app := two_slides(launch))
    app.choose(dialog.combos["format"], ".html")
    app.choose(dialog.handout_form.rows["vary"].combo, "none")
    roots = [each[-1] for each in data_of(written(app, dialog, tmp_path / "talk.html"))]
    assert [(each["title"], each["slider"]) for each in roots] == [("One", None), ("Two", None)]
    assert count_colour(rgb(dialog.preview), LIGHT.runs[0], 40) > 20
    app.choose(dialog.combos["format"], "-slides.pdf")
    assert len(re.findall(rb"/Type /Page\b", written(app, dialog, tmp_path / "talk.pdf").read_bytes())) == 2
    app.choose(dialog.combos["format"], ".pdf")
    assert len(re.findall(rb"/Type /Page\b", written(app, dialog, tmp_path / "one.pdf").read_bytes())) == 1


def test_the_dialog_asks_before_a_worksheet_replaces_a_key(launch, tmp_path, monkeypatch):
    dialog = opened(app := launch("bowl"))
    app.choose(dialog.combos["format"], "-worksheet.tex")
    (field := dialog.handout_form.rows["worksheet"].field).selectAll()
    QTest.keyClicks(field, "2")
    (key := tmp_path / "week-key.tex").write_text("mine")
    monkeypatch.setattr("gdviz.gui.export_dialog.ask_save_path", lambda *_: tmp_path / "week.tex")
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        assert key.read_text() == "mine"
        monkeypatch.setattr(QMessageBox, "question", lambda *_, answer=answer: answer)
        QTest.mouseClick(dialog.save, Qt.MouseButton.LeftButton)
        app.qtbot.waitUntil(lambda: not dialog.is_busy, timeout=60_000)
    assert "Work out 2 steps" in key.read_text("utf-8")
