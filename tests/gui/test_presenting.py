import sys

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import gdviz
from gdviz.scene import storage
from gdviz.scene.deck import Deck
from gdviz.scene.notes import Note
from gdviz.scene.options import make_scene
from gdviz.scene.scene import with_display
from gdviz.scene.sliders import offered_sliders
from tests.support import count_colour, rgb

K, CONTROL = Qt.Key, Qt.KeyboardModifier.ControlModifier


def slide(formula="a x^2 + y^2", tab="compare", rule="gd:lr=0.1", **fields):
    scene = make_scene(formula, start=(2, 1), optimizers=rule, steps=20, tol=0)
    return replace(with_display(scene, tab=tab), **fields)


def presenting(launch, *slides):
    app = launch(Deck(slides))
    app.document.playhead.seek(slides[0].step)
    return app.press(K.Key_F11)


def clicked(app, key):
    """A second click ends the playing that the first began."""
    if app.press(key).document.playhead.is_playing:
        app.press(key)
    return app.document.index, app.document.playhead.step


@pytest.mark.parametrize(("forward", "back"), [(K.Key_PageDown, K.Key_PageUp), (K.Key_Right, K.Key_Up)])
def test_a_clicker_goes_through_the_steps_and_the_slides(launch, forward, back):
    app = presenting(launch, slide(step=0), slide(), slide("x^4 + y^2", pauses=(5, 6, 99)), slide(step=2))
    app.document.playhead.speed = 1
    stops = [(0, 0), (1, 0), (1, 1), (1, 2), (1, 3), (1, 20), (2, 5), (2, 6), (2, 20), (3, 0), (3, 1), (3, 2)]
    assert [clicked(app, forward) for _ in stops] == [*stops[1:], stops[-1]]
    assert [clicked(app, back) for _ in stops] == [*stops[-2::-1], stops[0]]
    assert not app.press(K.Key_Escape).window.isWindowModified()
    assert [scene.step for scene in app.document.snapshots()] == [0, None, None, 2]


def test_playing_stops_at_the_next_pause(launch, qtbot):
    app = presenting(launch, slide(pauses=(0, 7, 20)), slide())
    app.document.playhead.speed = 1000
    app.press(K.Key_Down)
    qtbot.waitUntil(lambda: not app.document.playhead.is_playing)
    assert app.document.playhead.step == 7


def test_quick_clicks_skip_no_slide(launch):
    app = presenting(launch, slide(step=0), slide("x^4 + y^4"), slide())
    for _ in range(3):
        QTest.keyClick(app.window.windowHandle(), K.Key_PageDown)
    assert (app.settle().document.index, app.document.playhead.step) == (1, 2)


def test_a_lone_scene_steps_one_by_one_from_where_it_is(launch):
    app = presenting(launch, slide())
    assert (app.window.dock.isVisible(), app.press(K.Key_PageUp).document.playhead.step) == (False, 19)
    assert app.press(K.Key_Escape).window.dock.isVisible()
    assert all(each.isVisible() for each in (*app.window.panes, app.window.details))


def test_a_slide_with_a_fault_is_clicked_past(launch):
    faulty = replace(slide(), source=replace(slide().source, text="x +"))
    app = presenting(launch, slide(step=0), faulty, slide())
    assert app.press(K.Key_PageDown).document.fault
    assert app.press(K.Key_PageDown).document.index == 2


def test_what_is_tried_is_saved_only_if_kept(launch, tmp_path):
    app = launch(Deck((slide(), slide())))
    path = tmp_path / "talk.gdviz"
    assert app.window.files.save_to(path)
    show = app.press(K.Key_F5).window.presentation
    assert not show.keep.isVisible()
    slider = show.bar.controls[0, "lr"].slider
    app.drag(slider, slider.rect().center(), slider.rect().center() + QPoint(slider.width() // 6, 0))
    rate = app.document.scene.runs[0].settings["lr"]
    assert rate > 0.15
    assert app.result.runs[0].points[1].tolist() == pytest.approx([2 - 4 * rate, 1 - 2 * rate])
    app.press(K.Key_PageDown, CONTROL).type(show.bar.controls[None, "a"].field, "3").click(show.keep)
    app.type(show.bar.controls[None, "a"].field, "4").press(K.Key_S, CONTROL)
    first, second = storage.load_slides(path)
    assert (first.runs[0].settings["lr"], second.source.sliders) == (0.1, {"a": 3})
    assert app.click(show.reset).document.scene.source.sliders == {"a": 3}
    app.press(K.Key_Escape)
    assert (app.document.snapshots()[0].runs[0].settings["lr"], app.window.isWindowModified()) == (0.1, False)
    assert app.press(K.Key_Y, CONTROL).document.snapshots()[0].runs[0].settings["lr"] == rate


def test_the_formula_is_shown_and_can_be_retyped(launch):
    app = presenting(launch, slide(), slide())
    formula = app.window.presentation.bar.formula
    assert count_colour(rgb(formula), app.document.theme.ink, 60) > 100
    app.click(formula).type(formula.field, "x^2 + 3y^2")
    assert app.result.runs[0].values[0] == 7
    assert not formula.field.isVisible()
    app.press(K.Key_L, CONTROL).press(K.Key_Escape)
    assert app.window.is_presenting
    assert app.press(K.Key_Escape).document.scene.source.text == "a x^2 + y^2"


def test_only_the_chosen_parts_and_sliders_show(launch):
    chosen = slide(rule="momentum", parts=("third", "details"), sliders=("beta",))
    window = presenting(launch, chosen, slide()).window
    assert [each.isVisible() for each in (*window.panes, window.details)] == [False, False, True, True]
    assert list(window.presentation.bar.controls) == [(0, "beta")]
    assert not window.strip.isVisible()


def test_text_is_three_percent_of_the_screen_and_adjustable(launch):
    app = presenting(launch, slide(title="Title"), slide())
    window = app.window

    def sizes():
        widgets = window.caption.text, window.transport.counter, window.presentation.bar.controls[0, "lr"].field
        on_plot = window.panes[0].page.type_size * window.panes[0].zoom
        return [on_plot, *(each.fontInfo().pixelSize() for each in widgets)]

    usual = sizes()
    assert min(usual) >= 0.03 * window.screen().size().height()
    app.click(window.presentation.larger)
    assert min(sizes()) > max(usual)
    app.press(K.Key_BracketLeft, times=2)
    assert max(sizes()) < min(usual)
    assert app.press(K.Key_Escape).window.caption.text.fontInfo().pixelSize() == window.fontInfo().pixelSize()


@pytest.mark.xfail(sys.platform == "win32", reason="With its text metrics, plain descent fills 79%", strict=False)
@pytest.mark.parametrize("rule", ["gd:lr=0.1", "momentum:lr=0.1"])
def test_the_arithmetic_fills_its_panel(launch, rule):
    app = presenting(launch, slide(tab="step", rule=rule), slide()).press(K.Key_PageDown, times=2)
    view = app.window.details.panels["step"].html
    assert 0.85 < view.document().size().height() / view.viewport().height() <= 1
    app.press(K.Key_End)
    assert 0.85 < view.document().size().height() / view.viewport().height() <= 1


def test_a_clicker_walks_the_phases_of_a_slide_that_was_left_in_a_walk(launch):
    app = presenting(launch, with_display(slide(step=1), phase=0), slide())
    phases = []
    while app.document.index == 0 and len(phases) < 10:
        phases.append((app.document.playhead.step, app.document.scene.display.phase))
        app.press(K.Key_PageDown)
    assert 1 < len(phases) < 10
    assert phases == [(1, phase) for phase in range(len(phases))]


def test_the_next_caption_may_leave_no_room_for_the_plots(launch, qtbot):
    app = presenting(launch, slide(), slide("x^4 + y^2", caption="word " * 1000))
    app.window.resize(810, 430)
    lookahead = app.window.lookahead
    qtbot.waitUntil(lambda: any(each.laid_out_as == lookahead._layout() for each in lookahead._known), timeout=60_000)
    qtbot.waitUntil(lambda: not any(each.unpainted for each in lookahead._known))
    assert not any(each.is_faulty for each in lookahead._known)


def test_a_clicker_scrolls_long_arithmetic_before_it_steps(launch):
    app = presenting(launch, slide(tab="step", rule="adam", pauses=(1, 2)), slide())
    app.press(K.Key_BracketRight, times=3)
    bar, playhead = app.window.details.panels["step"].html.verticalScrollBar(), app.document.playhead
    assert (app.press(K.Key_PageDown).document.playhead.step, bar.value() > 0) == (1, True)
    assert (app.press(K.Key_PageUp).document.playhead.step, bar.value()) == (1, 0)
    seen = []
    while playhead.step == 1 and len(seen) < 20:
        seen.append(bar.maximum() - bar.value())
        clicked(app, K.Key_PageDown)
    assert (min(seen) <= 8, playhead.step, bar.value()) == (True, 2, 0)


def test_the_surface_keeps_its_column_unless_the_loss_has_a_note(launch):
    app = presenting(launch, slide(step=0), slide(notes=(Note("text", (5, 1), "here", view="loss"),)))
    assert [each.isVisible() for each in app.window.panes] == [True, True, False]
    assert all(each.isVisible() for each in app.press(K.Key_PageDown).window.panes)


def test_a_presented_network_can_be_given_a_layer(launch):
    scene = with_display(make_scene("xor", model="mlp:hidden=2", steps=2), panes=("network", "fit", "loss"))
    app = presenting(launch, scene, slide())
    pane = app.window.panes[0]
    button = next(each for each in pane.page.figures[0].subject[0].buttons if each.layer is None and each.change > 0)
    app.click(pane.canvas.viewport(), app.place(pane, button.at))
    assert len(app.result.problem.architecture.sizes) == 4


def test_a_slider_whose_run_has_gone_changes_nothing():
    result = gdviz.run("x^2 + y^2", "momentum:lr=0.1", steps=1)
    slider = next(each for each in offered_sliders(result) if each.setting.name == "beta")
    assert slider.moved(result.scene, 0.5).runs[0].settings["beta"] == 0.5
    for scene in (replace(result.scene, runs=()), slide()):
        assert slider.moved(scene, 0.5) == scene
