"""The browser of lessons, and following a lesson in the window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gdviz.figures.theme import LIGHT
from gdviz.gui.gallery import Gallery
from tests.support import count_colour, rgb

K = Qt.Key


def browse(app, button, words=""):
    gallery = next(each for each in app.click(button).window.findChildren(Gallery) if each.isVisible())
    QTest.keyClicks(gallery.search, words)
    return gallery


def opened(app, button, words):
    QTest.keyClick(browse(app, button, words).search, K.Key_Return)
    return app.settle()


def turn_to(app, index):
    slides = app.window.strip.list
    return app.click(slides.viewport(), slides.visualItemRect(slides.item(index)).center())


def listed(gallery):
    return [each.title for index, each in enumerate(gallery.exhibits) if not gallery.list.isRowHidden(index)]


def test_a_lesson_opens_on_its_question_and_keeps_the_answer_back(launch, qtbot):
    app = launch()
    gallery = browse(app, app.window.header.lessons)
    heading, first, tile = (gallery.list.visualItemRect(gallery.list.item(index)) for index in range(3))
    assert heading.bottom() < first.top() == tile.top() and not gallery.keep.isVisible()
    qtbot.waitUntil(lambda: count_colour(rgb(gallery.list.viewport().grab(tile).toImage()), LIGHT.runs[0]) > 20)
    app.click(gallery.list.viewport(), tile.center()).click(gallery.open_button)
    strip, caption = app.window.strip.list, app.window.caption.text
    assert ("straight or curved?" in caption.text(), app.result.last_step) == (True, 0)
    assert (strip.item(1).text().strip(), app.window.panes[2].isVisible()) == ("2", False)
    turn_to(app, 1)
    assert ("−0.011529215" in caption.text(), app.document.playhead.step) == (True, 20)
    assert (strip.item(1).text(), app.window.panes[2].isVisible()) == ("2  A straight path", True)


def test_a_search_keeps_the_headings_of_what_it_finds(launch):
    app = launch()
    gallery = browse(app, app.window.header.lessons, "ascent")
    assert listed(gallery) == ["2   The calculus behind a step", "The steepest direction"]
    QTest.keyClicks(gallery.search, " zzz")
    QTest.keyClick(gallery.search, K.Key_Return)
    assert (listed(gallery), gallery.open_button.isEnabled(), gallery.isVisible()) == ([], False, True)
    gallery.reject()


def test_an_example_keeps_a_lessons_runs_and_slides(launch):
    app = launch()
    header = app.window.header
    turn_to(opened(app, header.lessons, "line search"), 4)
    opened(app, header.examples, "rosenbrock")
    assert [run.name for run in app.result.runs] == ["GD", "CG", "Newton"]
    assert (app.result.runs[0].run.settings["search"], app.document.scene.start) == ("exact", (-1.2, 2.4))
    assert (len(app.document.deck.slides), app.document.scene.title) == (5, "Try it")
    assert app.press(K.Key_Z, Qt.KeyboardModifier.ControlModifier).document.scene.start == (-4.5, 1.5)


def test_outside_a_lesson_runs_are_kept_on_request(launch):
    app = launch(optimizers="newton")
    gallery = browse(app, app.window.header.examples, "beale")
    app.click(gallery.keep).click(gallery.open_button)
    assert [run.name for run in app.result.runs] == ["Newton"]
    assert len(opened(app, app.window.header.examples, "himmelblau").result.runs) == 4


def test_a_presented_table_has_room_for_its_rows(launch):
    app = launch("two-variables").press(K.Key_F11)
    table = app.window.details.panels["table"].table
    assert table.rowHeight(0) > table.fontMetrics().height() > 1.3 * app.window.fontMetrics().height()
