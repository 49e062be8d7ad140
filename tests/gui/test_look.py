"""The layout, the cards, the formula bar, and the ways in for a newcomer."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from gdviz.figures.theme import LIGHT
from gdviz.gui.hints import Callout
from gdviz.gui.manual import Manual
from gdviz.gui.spelling import with_powers
from gdviz.gui.widgets import Fold
from tests.support import count_colour, rgb

K, CONTROL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def plots_share(app, size):
    app.window.resize(*size)
    app.qtbot.waitUntil(lambda: app.window.size().toTuple() == size)
    return sum(pane.canvas.width() * pane.canvas.height() for pane in app.settle().window.panes) / np.prod(size)


def compared(app):
    return app.window.details.panels["compare"].html.toPlainText()


def test_the_plots_get_most_of_the_window(launch):
    app = launch("two-wells")
    assert plots_share(app, (1920, 1080)) >= 2 / 3
    assert plots_share(app, (1280, 720)) > 0.57
    assert plots_share(app.click(app.window.details.dismiss), (1280, 720)) >= 2 / 3
    assert app.press(K.Key_2, CONTROL).window.details.isVisible()


@pytest.mark.parametrize("source", ["a x^2 + y^2", "correlated-features", "karate-club"])
def test_nothing_is_wider_than_the_sidebar(launch, source):
    sidebar = (app := launch(source, steps=10)).window.sidebar
    for fold in sidebar.findChildren(Fold):
        fold.unfold()
    assert app.settle().window.size().toTuple() == (1280, 720)
    assert sidebar.widget().width() <= sidebar.viewport().width()


def test_tab_reaches_every_control_in_reading_order(launch):
    window, visited = (app := launch()).window, []
    window.formula.editor.setFocus()
    while QApplication.focusWidget() not in visited:
        visited.append(QApplication.focusWidget())
        app.press(K.Key_Tab)
    controls = {
        each
        for each in window.findChildren(QWidget)
        if each.isVisible() and each.isEnabled() and each.accessibleName() and each.focusPolicy() & Qt.TabFocus
    }
    assert controls <= set(visited)
    landmarks = [window.header.export, *(card.title for card in window.sidebar.runs.cards), window.sidebar.start.field]
    landmarks += [window.panes[0].canvas, window.panes[2].canvas, window.transport.play]
    assert [each for each in visited if each in landmarks] == landmarks


def test_cards_show_live_values_and_open_in_focus(launch):
    app = launch("x^2", start=1, optimizers=["gd:lr=0.25", "momentum:lr=0.1"])
    first, second = app.press(K.Key_Home).press(K.Key_Right).window.sidebar.runs.cards
    assert (first.title.value, second.title.value, list(second.main.rows)) == ("0.25", "0.64", ["lr"])
    app.type(second.main.rows["lr"].field, "0.2")
    assert (second.title.value, app.document.scene.display.focus) == ("0.36", 0)
    assert list(app.click(second.title) and second.main.rows) == ["lr", "beta"]
    assert count_colour(rgb(second), LIGHT.runs[1]) > 400


def test_one_name_in_cards_compare_and_status(launch):
    app = launch(optimizers=["gd:lr=0.1", "gd:lr=0.2"])
    names = [card.title.name for card in app.window.sidebar.runs.cards]
    assert names == ["GD, η = 0.1", "GD, η = 0.2"]
    app.qtbot.waitUntil(lambda: all(name in compared(app) for name in names))
    assert app.window.transport.verdict.text().startswith(names[0])


def test_compare_says_a_shared_remark_once_and_shows_no_dust(launch):
    app = launch("two-wells", optimizers=["gd:lr=0.1", "gd:lr=0.2", "gd:lr=0.15"])
    (remark,) = {run.advice for run in app.result.runs}
    app.qtbot.waitUntil(lambda: "All runs" in compared(app))
    assert (compared(app).count(remark), compared(app).count("(−1.427, 0)")) == (1, 3)
    assert "(−1.427, 0)" in app.window.transport.verdict.text()


def test_compare_changes_with_the_plots(launch):
    app, seen = launch("(x - 3)^2", optimizers="gd:lr=0.5"), []
    app.document.changed.connect(lambda: seen.append((app.result.problem.title, compared(app))))
    app.window.formula.editor.setPlainText("(x - 77)^2")
    app.settle()
    assert {"\n77\n" in text for title, text in seen if "77" in title} == {True}


def test_compare_catches_up_after_a_drag(launch):
    app = launch("x^2 + y^2", start=(1, 1), optimizers="gd:lr=0.5", steps=0)
    pane = app.window.panes[0]
    app.drag(pane.canvas.viewport(), app.place(pane, (1, 1)), app.place(pane, (0.5, -0.5)))
    x, y = app.document.scene.start
    assert y < 0
    app.qtbot.waitUntil(lambda: f"({x:.4g}, −{-y:.4g})" in compared(app))


def test_powers_of_ten():
    assert with_powers("(−1.5e−8, 3e39) x2e3") == "(−1.5×10⁻⁸, 3×10³⁹) x2e3"


def test_the_typeset_formula_is_the_editor(launch):
    app = launch()
    bar, height = app.window.formula, app.window.formula.height()
    assert bar.editor.width() == 0
    app.click(bar.typeset)
    assert bar.editor.hasFocus() and bar.editor.width() > 300
    for line in ("+ x", "+ y"):
        QTest.keyClick(bar.editor, K.Key_Return, SHIFT)
        QTest.keyClicks(bar.editor, line)
    assert app.settle().result.runs[0].points[-1] == pytest.approx([-0.5, -0.5], abs=1e-4)
    assert bar.height() > height and not bar.editor.verticalScrollBar().maximum()
    app.press(K.Key_Return)
    assert (bar.editor.width(), bar.height()) == (0, height)
    assert app.click(bar.typeset).window.formula.height() > height
    app.type(bar.editor, "x^2 +")
    assert bar.editor.width() > 300


def test_the_arithmetic_is_in_vectors_with_coordinates_on_request(launch):
    app = launch("x^2 + 2y^2", start=(1, -1), optimizers="momentum:lr=0.1", steps=2)
    inspector = app.press(K.Key_2, CONTROL).window.details.panels["step"]
    assert "= 0.9(2, −4) + (1.6, −2.4) = (3.4, −6)" in inspector.html.toPlainText()
    app.pick(inspector.options.menu(), "Coordinate by coordinate")
    assert "= 0.9 × (−4) + (−2.4) = −6" in inspector.html.toPlainText()


def test_right_click_offers_settings_copy_and_export(launch, qtbot):
    app = launch()
    pane, at = app.window.panes[2], QPoint(200, 80)
    QApplication.sendEvent(pane.canvas.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at))
    assert pane.context_menu.isVisible()
    QApplication.clipboard().clear()
    app.pick(pane.context_menu, "Copy the picture")
    qtbot.waitUntil(lambda: not QApplication.clipboard().image().isNull())
    app.pick(pane.context_menu, "Vertical scale: Automatic", "Linear")
    assert (app.window.active, app.document.scene.display.choices) == (pane, {"scale": "linear"})
    app.pick(pane.context_menu, "Export…")
    assert app.window.export_dialog.isVisible()


def test_the_start_the_probe_and_the_dial_move_by_keyboard(launch):
    app = launch("x^2 + y^2", start=(1, 1), range="-5:5,-5:5")
    assert app.press(K.Key_Right, SHIFT).document.scene.start == pytest.approx((1.2, 1))
    app.choose(app.window.panes[1].chooser, "directions").window.panes[0].canvas.setFocus()
    app.press(K.Key_Home).press(K.Key_Up, SHIFT)
    assert (app.document.scene.display.probe, app.document.scene.start) == ((1.2, 1.2), (1.2, 1))
    app.window.panes[1].canvas.setFocus()
    assert app.press(K.Key_Left, SHIFT, times=2).document.scene.display.angle == -125


def test_hints_come_once_and_go_at_the_first_edit(launch, qtbot):
    app = launch("two-wells")
    app.window.hint_once()
    start, lessons = app.window.findChildren(Callout)
    qtbot.waitUntil(lambda: start.isVisible() and lessons.isVisible())
    ring = app.window.panes[0].mapTo(app.window, app.place(app.window.panes[0], app.document.scene.start))
    assert start.geometry().contains(ring - QPoint(0, 25))
    app.type(app.window.sidebar.start.field, "1, 1")
    qtbot.waitUntil(lambda: not (start.isVisible() or lessons.isVisible()))
    (again := launch("two-wells").window).hint_once()
    assert not again.findChildren(Callout)


def test_help_opens_the_manual_and_its_links_work(launch):
    manual = launch().press(K.Key_F1).window.findChild(Manual)
    assert manual.page.toPlainText().startswith("Tutorial")
    manual.follow(QUrl("formulas.md#variables-and-sliders"))
    top = manual.page.cursorForPosition(QPoint(30, 8)).block()
    assert (manual.contents.currentItem().text(), top.text()) == ("Formulas", "Variables and sliders")
    QTest.keyClicks(manual.search, "clicker")
    assert manual.page.textCursor().selectedText() == "clicker"
    read = set()
    for _ in range(12):
        QTest.keyClick(manual.search, K.Key_Return)
        read.add(manual.contents.currentItem().text())
    assert {"Slides and presenting", "Scene files"} <= read


def test_the_manuals_pictures_fit_its_page_and_move(launch, qtbot):
    manual = launch().press(K.Key_F1).window.findChild(Manual)
    manual.follow(QUrl("gallery.md"))
    manual.resize(700, 600)
    qtbot.waitUntil(lambda: manual.page.width() < 600 and manual.page.horizontalScrollBar().maximum() == 0)
    first = manual.page.viewport().grab().toImage()
    qtbot.waitUntil(lambda: manual.page.viewport().grab().toImage() != first)


def test_a_plot_with_no_room_can_still_be_copied(launch):
    app = launch()
    QApplication.clipboard().clear()
    app.window.active.setFixedWidth(0)
    app.window.copy_view()
    app.qtbot.waitUntil(lambda: QApplication.clipboard().image().width() == 1600)
