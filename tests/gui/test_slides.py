import numpy as np
import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import gdviz
from gdviz.figures.marks import Lines, Text
from gdviz.scene import storage
from gdviz.scene.deck import Deck
from gdviz.scene.options import make_scene
from tests.support import HERE, count_colour, rgb

K, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def deck(*titles):
    return Deck(tuple(replace(make_scene(f"x^2 + {n}y^2", steps=9), title=t) for n, t in enumerate(titles, 1)))


def titles(app):
    return "".join(scene.title or "-" for scene in app.document.snapshots())


def tile(app, index):
    slides = app.window.strip.list
    return slides.visualItemRect(slides.item(index)).center()


def test_the_strip_shows_only_with_several_slides(launch):
    app = launch()
    assert app.window.strip is None
    assert app.press(K.Key_M, CONTROL).window.strip.isVisible()
    assert not app.press(K.Key_Z, CONTROL).window.strip.isVisible()


def test_slides_are_added_duplicated_moved_and_deleted_with_undo(launch):
    app = launch(deck(*"abc"))
    strip, seen = app.window.strip, ["abc"]
    viewport = strip.list.viewport()
    assert app.click(viewport, tile(app, 1)).document.scene.source.text == "x^2 + 2y^2"
    seen.append(titles(app.click(strip.duplicate)))
    seen.append(titles(app.click(strip.add)))
    seen.append(titles(app.drag(viewport, tile(app, 0), tile(app, 2))))
    seen.append(titles(app.click(viewport, tile(app, 0)).click(strip.delete)))
    assert seen == ["abc", "abbc", "abb-c", "bba-c", "ba-c"]
    assert [titles(app.press(K.Key_Z, CONTROL)) for _ in range(4)] == seen[-2::-1]
    assert not app.window.isWindowModified()
    assert [titles(app.press(K.Key_Y, CONTROL)) for _ in range(4)] == seen[1:]


def test_undo_shows_the_slide_that_it_changes(launch):
    app = launch(deck(*"ab"))
    app.type(app.window.formula.editor, "x^4 + y^4").press(K.Key_PageDown, CONTROL).press(K.Key_Z, CONTROL)
    assert (app.document.index, app.document.scene.source.text) == (0, "x^2 + 1y^2")


def test_thumbnails_show_the_paths(launch, qtbot):
    app = launch(deck(*"ab"))
    qtbot.waitUntil(lambda: app.window.strip.list.picture(1) is not None, timeout=20_000)
    assert count_colour(rgb(app.window.strip.list.picture(1)), app.document.theme.runs[0]) > 20


def test_slides_from_python_are_saved_with_the_others(launch, tmp_path):
    own = make_scene(lambda p: p[0] ** 2 + p[1] ** 2, start=(4, 2), optimizers="gd:lr=0.25", steps=2)
    app = launch(Deck((make_scene("bowl"), own)))
    path = tmp_path / "talk.gdviz"
    assert app.window.files.save_to(path), app.document.message
    assert gdviz.run(path, slide=2).runs[0].points == pytest.approx(np.array([(4, 2), (2, 1), (1, 0.5)]), abs=1e-6)


def test_a_version_1_file_becomes_a_slide(launch, tmp_path):
    old = HERE / "scene" / "version-1.gdviz"
    app = launch()
    app.window.files.open(old)
    before = [run.points.tolist() for run in app.settle().result.runs]
    assert app.window.strip is None
    path = tmp_path / "talk.gdviz"
    assert app.press(K.Key_D, CONTROL).window.files.save_to(path)
    assert [run.points.tolist() for run in gdviz.run(path, slide=2).runs] == before


def plain(launch):
    app = launch("x^2 + y^2", start=(-4, 4), range="-5:5,-5:5", optimizers="gd:lr=0.1", steps=20)
    return app, app.window.panes[0]


def words(pane):
    return [mark.text for mark in pane.page.figures[0].marks if isinstance(mark, Text)]


def test_a_note_is_added_dragged_reworded_and_deleted(launch):
    app, pane = plain(launch)
    viewport, bare = pane.canvas.viewport(), rgb(pane.canvas)
    (note,) = app.note(pane, (2, 2), "Text…", "<b>low $x^2$").document.scene.notes
    assert (note.at, note.text) == (pytest.approx((2, 2), abs=0.1), "<b>low $x^2$")
    assert (rgb(pane.canvas) != bare).any(axis=-1).sum() > 500
    app.drag(viewport, app.place(pane, (2, 2)), app.place(pane, (1, -3)))
    assert (app.document.scene.notes[0].at, app.document.scene.start) == (pytest.approx((1, -3), abs=0.1), (-4, 4))
    QTest.mouseDClick(viewport, Qt.MouseButton.LeftButton, pos=app.place(pane, (1, -3)))
    assert "high" in words(app.type(pane.notes.editor.text, "high").window.panes[0])
    assert app.click(viewport, app.place(pane, (1, -3))).press(K.Key_Delete).document.scene.notes == ()
    assert app.press(K.Key_Z, CONTROL, times=3).document.scene.notes == (note,)


def test_an_arrow_has_two_ends_to_drag(launch):
    app, pane = plain(launch)
    tail = app.note(pane, (3, 3), "Arrow…", "").document.scene.notes[0].at
    app.drag(pane.canvas.viewport(), app.place(pane, (3, 3)), app.place(pane, (-2, -3)))
    assert (app.document.scene.notes[0].at, app.document.scene.notes[0].to) == (tail, pytest.approx((-2, -3), abs=0.1))


@pytest.mark.parametrize("height", [-3, -1.5, 0, 1.5, 3])
def test_a_typed_curve_is_drawn_where_it_holds(launch, height):
    app, pane = plain(launch)
    app.note(pane, (1, height), "Reference curve…", "x^2 + y^2 = 9", "ring")
    assert "ring" in words(pane)
    points = [mark for mark in pane.page.figures[0].marks if isinstance(mark, Lines)][-1].points
    assert np.hypot(*points[np.isfinite(points[:, 0])].T) == pytest.approx(3, abs=0.01)


def test_a_faulty_curve_is_explained_and_escape_drops_it(launch):
    app, pane = plain(launch)
    app.note(pane, (1, 1), "Reference curve…", "y = q x")
    assert "not q" in pane.notes.editor.fault.text()
    QTest.keyClick(QApplication.focusWidget(), K.Key_Escape)
    assert (app.document.scene.notes, pane.notes.editor.isVisible()) == ((), False)


def test_notes_keep_to_the_coordinates_and_are_saved(launch, tmp_path):
    app, pane = plain(launch)
    (note,) = app.note(pane, (2, -2), "Marked point…", "here").document.scene.notes
    app.drag(pane.canvas.viewport(), app.place(pane, (3, 3)), app.place(pane, (3, 3)) + QPoint(-60, 0))
    x, y = app.place(pane, note.at).toTuple()
    assert count_colour(rgb(pane.canvas.viewport())[y - 1 : y + 2, x - 1 : x + 2], app.document.theme.ink) == 9
    path = tmp_path / "noted.gdviz"
    assert app.window.files.save_to(path)
    assert storage.load(path).notes == (note,)


def test_the_window_opens_on_the_slide_asked_for_with_all_the_others(cli, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("gdviz.gui.launch.launch", lambda slides, path, *_, **__: opened.append((slides, path)))
    storage.save_slides(deck(*"abc").slides, path := tmp_path / "talk.gdviz")
    assert cli(path, "--slide", 3)[0] == 0
    assert [(each.scene.title, len(each.slides), file) for each, file in opened] == [("c", 3, path)]
