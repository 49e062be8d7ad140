import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QHeaderView,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from gdviz.figures.marks import Text
from gdviz.figures.theme import DARK, LIGHT
from gdviz.gui.look import GAP, chrome
from gdviz.render import gl
from gdviz.scene.scene import with_display
from tests.support import count_colour, rgb

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
K = Qt.Key


def test_first_launch_is_a_race_already_playing(launch, qtbot):
    app = launch("two-wells", playing=True)
    qtbot.waitUntil(lambda: app.document.playhead.step > 8)
    assert app.document.playhead.is_playing
    app.press(K.Key_End)
    seen = [
        sum(count_colour(rgb(pane.canvas), colour, 40) > 15 for colour in LIGHT.runs[:4]) for pane in app.window.panes
    ]
    # On the surface, one path may lie behind a hill or under another.
    assert (seen[0], seen[1] >= 3, seen[2]) == (4, True, 4)
    assert not app.window.isWindowModified()


@pytest.mark.parametrize("with_opengl", [True, False])
def test_the_surface_is_lit_with_and_without_opengl(launch, monkeypatch, with_opengl):
    assert gl.has_opengl()
    monkeypatch.setattr(gl, "has_opengl", lambda: with_opengl)
    pixels = rgb(launch("hills").window.panes[1].canvas)
    assert pixels[-12, 12].tolist() == [255, 255, 255]
    assert 0.15 < 1 - count_colour(pixels, "#ffffff", 8) / pixels[..., 0].size < 0.6
    assert len(np.unique(pixels.reshape(-1, 3), axis=0)) > 1000


def test_an_error_is_underlined_and_the_picture_stays(launch):
    app = launch()
    before, bar = rgb(app.window.panes[0].canvas), app.window.formula
    bar.editor.setFocus()
    QTest.keyClick(bar.editor, K.Key_End)
    QTest.keyClicks(bar.editor, " + (")
    app.settle()
    (underline,) = bar.editor.extraSelections()
    assert (bar.fault.text(), underline.cursor.selectedText()) == ("The formula ends after '('.", "(")
    assert (rgb(app.window.panes[0].canvas) == before).all()


def test_completion_highlighting_and_typesetting(launch, qtbot):
    app = launch()
    editor, reading = app.window.formula.editor, app.window.formula.typeset
    app.press(K.Key_L, CONTROL)
    QTest.keyClicks(editor, "softp")
    QTest.keyClick(editor.completer.popup(), K.Key_Return)
    QTest.keyClicks(editor, "x)")
    assert app.settle().document.scene.source.text == "softplus(x)"
    assert count_colour(rgb(editor), LIGHT.carried, 60) > 30
    qtbot.waitUntil(lambda: count_colour(rgb(reading), LIGHT.ink, 60) > 60 and not reading.is_busy)
    assert app.window.panes[1].isHidden()


def test_a_start_that_the_new_formula_lacks_is_named_and_can_be_mended(launch):
    app = launch("x^2", start=-1)
    app.type(app.window.formula.editor, "x log(x)")
    assert "not defined at the start" in app.window.formula.fault.text()
    app.type(app.window.sidebar.start.field, "2")
    assert (app.window.formula.fault.isHidden(), app.result.runs[0].points[-1, 0]) == (
        True,
        pytest.approx(np.exp(-1), abs=1e-5),
    )


def test_what_the_user_chose_survives_a_new_formula(launch):
    app = launch()
    app.type(app.window.sidebar.start.field, "1.5, 2").type(app.window.sidebar.run.main.rows["lr"].field, "3e-4")
    app.type(app.window.formula.editor, "900x^2 + y^2")
    scene = app.document.scene
    assert (scene.start, scene.runs[0].settings["lr"]) == ((1.5, 2), 3e-4)
    assert scene.runs[1].settings["lr"] < 1e-3


def test_a_bad_rate_is_named_beside_its_field(launch):
    app = launch()
    form = app.window.sidebar.run.main
    app.type(form.rows["lr"].field, "0,2")
    assert ("Write 0.2" in form.fault.text(), app.document.scene.runs[0].settings["lr"]) == (True, 0.1)


def test_sliders_of_a_formula(launch):
    app = launch("(x - a)^2")
    app.type(app.window.sidebar.problems[type(app.document.scene.source)].main.rows["a"].field, "2.5")
    assert app.result.runs[0].points[-1, 0] == pytest.approx(2.5, abs=1e-5)


def test_runs_are_added_renamed_hidden_and_removed(launch):
    app = launch(optimizers="gd:lr=0.1")
    runs, canvas = app.window.sidebar.runs, app.window.panes[0].canvas
    app.pick(runs.add.menu(), "Momentum", "Lion").pick(app.window.sidebar.run.options.menu(), "Duplicate")
    assert [run.rule for run in app.document.scene.runs] == ["gd", "lion", "lion"]
    assert [card.title.name for card in runs.cards] == [run.name for run in app.result.runs]
    runs.cards[2].title.setFocus()
    QTest.keyClick(runs.cards[2].title, K.Key_F2)
    app.type(runs.cards[2].name_field, "<b>mine")
    assert "<b>mine" in [mark.text for mark in app.window.panes[0].page.figures[0].marks if isinstance(mark, Text)]
    assert count_colour(rgb(canvas), LIGHT.runs[0]) > 100
    app.click(runs.cards[0].swatch)
    assert count_colour(rgb(canvas), LIGHT.runs[0]) == 0
    assert app.window.hasFocus()
    for _ in range(3):
        app.pick(app.window.sidebar.run.options.menu(), "Remove\tDel")
    assert (app.result.runs, runs.cards) == ([], [])


def test_the_start_is_clicked_dragged_and_thrown(launch):
    app = launch()
    contour, surface = app.window.panes[:2]
    app.click(contour.canvas.viewport(), app.place(contour, (1, 2)))
    assert app.result.runs[0].points[0] == pytest.approx((1, 2), abs=0.04)
    clicked = app.document.scene
    app.drag(contour.canvas.viewport(), app.place(contour, (1, 2)), app.place(contour, (-1, -1)))
    assert app.result.runs[3].points[0] == pytest.approx((-1, -1), abs=0.04)
    assert app.press(K.Key_Z, CONTROL).document.scene == clicked
    app.click(
        surface.canvas.viewport(),
        app.place(surface, surface.page.figures[0].subject.on_surface(np.array([1.0, 1.0]))[0]),
    )
    assert app.document.scene.start == pytest.approx((1, 1), abs=0.2)
    assert app.click(app.window.sidebar.start.dice).document.scene.start != pytest.approx((1, 1), abs=0.01)


def test_a_run_may_have_its_own_start(launch):
    app = launch()
    app.click(app.window.sidebar.run.fold.button).type(app.window.sidebar.run.start.field, "2, -2")
    assert [run.points[0].tolist() for run in app.result.runs[:2]] == [[2, -2], [-2.5, 1.5]]


def test_a_slider_drag_is_one_undo(launch):
    app = launch()
    slider, before = app.window.sidebar.run.main.rows["lr"].slider, app.document.scene
    app.drag(slider, QPoint(70, 8), QPoint(25, 8))
    after = app.document.scene
    assert after.runs[0].settings["lr"] < 1e-3
    assert app.press(K.Key_Z, CONTROL).document.scene == before
    assert not app.window.isWindowModified()
    assert app.press(K.Key_Z, CONTROL | SHIFT).document.scene == after


def test_pan_zoom_fit_and_orbit(launch):
    app = launch(optimizers="gd:lr=0.1")
    contour, surface = app.window.panes[:2]
    at = QPointF(app.place(contour, (1, 1)))
    wheel = QWheelEvent(
        at,
        at,
        QPoint(),
        QPoint(0, 120 * 10),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(contour.canvas.viewport(), wheel)
    app.settle()
    assert np.ptp(app.result.limits[1]) == pytest.approx(6 / 1.2**10)
    QTest.mouseMove(app.window.windowHandle(), contour.canvas.mapTo(app.window, at.toPoint()))
    assert float(contour.readout.text().split()[-1]) == pytest.approx(2, abs=0.1)
    app.drag(contour.canvas.viewport(), app.place(contour, (1, 1)), app.place(contour, (1.2, 1)))
    assert contour.page.figures[0].to_data((at.x(), at.y()))[0] == pytest.approx(0.8, abs=0.05)
    app.click(contour.fit)
    np.testing.assert_allclose(app.result.limits, [(-2.8, 0.3), (-0.18, 1.68)], atol=1e-3)
    before = rgb(surface.canvas)
    app.drag(surface.canvas.viewport(), QPoint(100, 100), QPoint(220, 80))
    assert np.abs(rgb(surface.canvas) - before).mean() > 3


def test_the_keyboard_turns_the_surface(launch):
    app = launch()
    app.window.panes[1].canvas.setFocus()
    before = app.document.scene.display.camera
    after = (
        app.press(K.Key_Left, Qt.KeyboardModifier.AltModifier).press(K.Key_Plus, CONTROL).document.scene.display.camera
    )
    assert (after.azimuth > before.azimuth, after.zoom) == (True, 1.25)


def test_transport(launch, qtbot):
    app = launch(optimizers="gd:lr=0.01", steps=40)
    playhead, transport = app.document.playhead, app.window.transport
    assert app.press(K.Key_Left).press(K.Key_PageUp).click(transport.back) and playhead.step == 37
    app.click(transport.scrubber)
    assert transport.counter.text() == "step 20 of 40"
    app.choose(transport.speed, "1000").press(K.Key_M)
    qtbot.waitUntil(lambda: transport.counter.text() == "step 80 of 80")
    app.choose(transport.speed, "1").press(K.Key_Space)
    assert (playhead.is_playing, playhead.step) == (True, 0)
    assert not app.press(K.Key_Space).document.playhead.is_playing


def test_walking_a_step_phase_by_phase(launch):
    app = launch("ravine", optimizers="adam:lr=0.2")
    pane = app.window.panes[0]
    app.press(K.Key_Home).press(K.Key_Right, times=3)
    usual = pane.page.figures[0].notes
    for colour, word in (
        (LIGHT.gradient, "uphill"),
        (LIGHT.carried, "carry over"),
        (LIGHT.scaled, "own rate"),
        (LIGHT.step, "step is"),
    ):
        app.press(K.Key_Period)
        (sentence,) = set(pane.page.figures[0].notes) - set(usual)
        assert (word in sentence, app.document.playhead.step) == (True, 4)
        assert all(count_colour(rgb(each.canvas), colour) > 25 for each in app.window.panes[:2])
    assert (app.press(K.Key_Period).document.playhead.step, app.press(K.Key_Comma).document.playhead.step) == (5, 4)
    assert app.press(K.Key_Escape).window.panes[0].page.figures[0].notes == usual


def test_the_inspector_copies_and_takes_digits(launch):
    app = launch("x^2", start=1, optimizers="gd:lr=0.123456789", steps=1)
    inspector = app.press(K.Key_2, CONTROL).window.details.panels["step"]
    app.pick(inspector.options.menu(), "Significant digits: 6", "5")
    app.pick(inspector.options.menu(), "Copy as text")
    assert "x ← x − η·g = 1 − 0.12346 × 2 ≈ 0.75309" in QApplication.clipboard().text()
    app.pick(inspector.options.menu(), "Copy as LaTeX")
    assert r"\leftarrow" in QApplication.clipboard().text()


def test_the_lens_follows_a_probe_and_marks_the_rate_limit(launch):
    app = launch("x^2 + 5y^2", start=(-2, 1))
    pane = app.window.panes[0]
    app.pick(pane.options.menu(), "Calculus lens").click(pane.canvas.viewport(), app.place(pane, (1, -2)))
    assert (app.document.scene.display.probe, app.document.scene.start) == (pytest.approx((1, -2), abs=0.04), (-2, 1))
    assert "2/L = 0.2 " in app.window.sidebar.run.limit.text()
    dial = app.choose(app.window.panes[1].chooser, "directions").window.panes[1]
    app.click(dial.canvas.viewport(), app.place(dial, (1, 0)))
    assert float(dial.page.figures[0].notes[0].split()[-1]) == pytest.approx(2, abs=0.4)
    assert "sum rule" in app.press(K.Key_4, CONTROL).window.details.panels["derivation"].html.toPlainText()


def test_own_rule_races_at_once(launch):
    app = launch("x^2", start=1, optimizers="gd:lr=0.1")
    panel = app.press(K.Key_6, CONTROL).window.details.panels["rule"]
    app.click(panel.copy)
    QTest.keyClick(panel.editor, K.Key_End, CONTROL)
    QTest.keyClicks(panel.editor, "x = x*keep")
    assert "Unknown name 'keep'" in panel.fault.text()
    QTest.keyClick(panel.editor, K.Key_Return)
    QTest.keyClicks(panel.editor, "keep = 0.5")
    assert app.settle().result.runs[1].points[1, 0] == 0.4
    app.type(app.window.sidebar.run.main.rows["keep"].field, "0.25")
    app.press(K.Key_2, CONTROL).press(K.Key_Home).press(K.Key_Right)
    assert "0.8 × 0.25 = 0.2" in app.window.details.panels["step"].html.toPlainText()


def test_check_my_work(launch):
    app = launch(optimizers="gd:lr=0.1")
    panel = app.press(K.Key_5, CONTROL).window.details.panels["check"]
    app.type(panel.editor, "−1, −2\n−0.8, −1.6\n−0.96, −1.92")
    assert all(words in panel.html.toPlainText() for words in ("step 2", "sign of the step"))
    assert app.click(panel.go).document.playhead.step == 2


def test_editing_and_closing_in_mid_run(launch, qtbot):
    app = launch()
    steps = app.window.sidebar.stop.main.rows["steps"].field
    app.type(app.window.formula.editor, "x + y + sin(z)")
    steps.selectAll()
    QTest.keyClicks(steps, "1e6")
    qtbot.waitUntil(lambda: app.document.playhead.last > 600)
    app.type(app.window.formula.editor, "x^2").type(steps, "7")
    assert [run.points.shape for run in app.result.runs] == [(8, 1)] * 4
    app.type(app.window.formula.editor, "x + y + z")
    steps.selectAll()
    QTest.keyClicks(steps, "1e6")
    assert app.document.is_computing


def test_enlarging_and_floating(launch):
    app = launch()
    window = app.window
    assert app.click(window.panes[1].enlarge).window.panes[1].width() == window.grid.width()
    app.click(window.panes[1].enlarge).click(window.details.enlarge)
    assert window.details.height() == window.grid.height()
    window.menus.actions["Floating settings"].trigger()
    assert app.settle().window.grid.width() == window.width() - GAP


def test_dark(launch):
    app = launch()
    app.window.menus.actions["Dark"].trigger()
    assert sum(count_colour(rgb(app.settle().window), each, 2) for each in (DARK.paper, *chrome()[:2])) > 1280 * 720 / 4
    assert count_colour(rgb(app.window), "#ffffff", 2) < 500


def test_every_control_has_a_name_a_tip_and_the_keyboard(launch):
    app = launch("a x^2 + y^2")
    for number in range(6):
        app.press(K(K.Key_1.value + number), CONTROL)
    app.press(K.Key_E, CONTROL)
    kinds = (QAbstractButton, QAbstractSlider, QComboBox, QLineEdit)
    controls = [
        each
        for each in app.window.findChildren(QWidget)
        if isinstance(each, kinds) and not isinstance(each, QScrollBar)
    ]
    ours = [
        each
        for each in controls
        if not each.objectName().startswith("qt_") and not isinstance(each.parent(), QTabBar | QHeaderView)
    ]
    ours = [each for each in ours if each.metaObject().className() != "QTableCornerButton"]
    assert len(ours) > 50
    assert [
        each
        for each in ours
        if not (each.accessibleName() and each.toolTip() and each.focusPolicy() & Qt.FocusPolicy.TabFocus)
    ] == []


def test_the_large_gradient_closes_with_a_key_or_a_click_elsewhere(launch):
    app = launch()
    for close in (
        lambda popup: QTest.keyClick(popup, K.Key_Escape),
        lambda popup: QTest.mouseClick(popup, Qt.MouseButton.LeftButton, pos=QPoint(-40, 300)),
    ):
        app.click(app.window.formula.gradient)
        close(QApplication.activePopupWidget())
        assert QApplication.activePopupWidget() is None


def test_a_tab_to_work_in_leaves_a_low_row_until_it_is_left(launch):
    app = launch()
    details, grid = app.window.details, app.window.grid
    assert app.press(K.Key_5, CONTROL) and details.height() == grid.height()
    assert app.press(K.Key_2, CONTROL) and details.height() < grid.height() / 3
    # A file keeps the arrangement for which it was made.
    app.document.load(with_display(app.document.scene, tab="derivation"))
    assert app.settle().window.panes[1].isVisible()
    # What the user enlarged stays so.
    app.click(details.enlarge).press(K.Key_6, CONTROL).press(K.Key_1, CONTROL)
    assert details.height() == grid.height()


def test_a_table_shows_only_the_controls_that_act(launch):
    app = launch("noisy-line", optimizers="gd")
    rows = app.window.sidebar.run.main
    assert (list(rows.rows), list(app.window.sidebar.stop.main.rows)) == (["lr", "batch"], ["steps"])
    app.type(rows.rows["batch"].field, "4")
    assert list(rows.rows) == ["lr", "batch", "sampling", "estimator"]


@pytest.mark.parametrize(("optimizers", "offered"), [("gd", False), (["gd", "newton"], True)])
def test_a_plot_offers_only_settings_that_change_it(launch, optimizers, offered):
    menu = launch(optimizers=optimizers).window.panes[0].options.menu()
    menu.aboutToShow.emit()
    texts = " ".join(action.text() for action in menu.actions())
    assert ("simplex" in texts, "Panels" in texts, "Colour map" in texts) == (offered, offered, True)
