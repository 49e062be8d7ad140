"""Maps and tuning in the real window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import gdviz
from gdviz.figures.maps.colours import fate_colours
from gdviz.figures.marks import Lines
from gdviz.scene.edits import with_choice, with_overlay
from tests.support import count_colour, rgb

CONTROL = Qt.KeyboardModifier.ControlModifier


def showing(launch, view, source="himmelblau", **options):
    app = launch(source, **options)
    pane = app.window.panes[0]
    return app.choose(pane.chooser, view), pane


def basins_on(pane):
    return pane.page.figures[0].subject.basins


def test_hovering_previews_a_path_and_clicking_adopts_it(launch):
    app, pane = showing(launch, "basins", optimizers="gd:lr=0.01")
    place = app.place(pane, (-2, 1))
    QTest.mouseMove(pane.canvas.viewport(), place + QPoint(3, 3))
    QTest.mouseMove(pane.canvas.viewport(), place)
    app.qtbot.waitUntil(lambda: pane.readout.text().startswith("minimum after"))
    app.settle()
    preview = [mark for mark in pane.page.figures[0].marks if isinstance(mark, Lines)][-1].points
    assert preview[-1] == pytest.approx((-2.805118, 3.131312), abs=1e-5)
    app.click(pane.canvas.viewport(), place)
    np.testing.assert_array_equal(app.result.runs[0].points, preview)


def test_the_map_follows_the_rate_and_the_zoom(launch):
    app, pane = showing(launch, "basins", optimizers="gd:lr=0.005")
    diverged = fate_colours(app.document.theme)["diverged"]
    before = count_colour(rgb(pane.canvas), diverged, 2)
    app.type(app.window.sidebar.run.main.rows["lr"].field, "0.03")
    assert count_colour(rgb(pane.canvas), diverged, 2) > before + 10_000
    wide = np.ptp(basins_on(pane).starts[..., 0])
    pane.steer(zoom=4)
    app.settle()
    assert np.ptp(basins_on(pane).starts[..., 0]) == pytest.approx(wide / 4)
    assert min(basins_on(pane).steps.shape) > 200
    assert pane.page.figures[0].notes == ()


def test_a_sketch_comes_first_and_closing_in_mid_map_leaves_no_thread(launch):
    threads = set(threading.enumerate())
    app = launch("x^2 + y^4 + sin(5x y)/7", optimizers="adam:lr=0.1", steps=2000, tol=0)
    pane = app.window.panes[0]
    app.document.edit(with_choice(app.document.scene, "detail", "2048"))
    pane.chooser.activated.emit(pane.chooser.findData("basins"))
    app.qtbot.waitUntil(lambda: hasattr(pane.page.figures[0].subject, "basins"), timeout=30_000)
    assert basins_on(pane).steps.size < 20_000
    app.qtbot.waitUntil(lambda: "Sharpening" in "".join(pane.page.figures[0].notes), timeout=30_000)
    app.document.close()
    assert not [each for each in set(threading.enumerate()) - threads if "ThreadPool" in each.name]
    assert not app.document.slow_worker.isRunning()


def test_clicking_a_sweep_adopts_its_settings_and_keeps_the_picture(launch):
    app, pane = showing(launch, "sweep", "ravine", optimizers="momentum:lr=0.1")
    app.click(pane.canvas.viewport(), app.place(pane, (np.log10(0.5), np.mean(pane.page.figures[0].window[1]))))
    assert app.result.runs[0].method.rate == pytest.approx(0.5, rel=0.04)
    app.document.edit(with_choice(app.document.scene, "and", "beta"))
    picture = app.settle() and pane.page.figures[0].ground
    app.click(pane.canvas.viewport(), app.place(pane, (np.log10(1.2), 0.45)))
    assert app.document.scene.runs[0].settings == pytest.approx({"lr": 1.2, "beta": 0.45}, rel=0.05)
    assert pane.page.figures[0].ground == picture
    assert app.press(Qt.Key.Key_Z, CONTROL).result.runs[0].method.values["beta"] == 0.9


def test_the_swarm_is_painted_and_gathers(launch):
    app = launch("bowl", optimizers="gd:lr=0.1")
    pane, colour = app.window.panes[0], app.document.theme.runs[0]
    app.document.edit(with_overlay(app.document.scene, "swarm", True))
    gathered = count_colour(rgb(app.settle() and pane.canvas), colour, 60)
    assert count_colour(rgb(app.press(Qt.Key.Key_Home) and pane.canvas), colour, 60) > gathered + 8000


def test_tune_is_one_undoable_edit_and_shows_what_it_tried(launch):
    app = launch("ravine", steps=40)
    panel, before = app.window.sidebar.tuning, app.document.scene
    assert not panel.chart.isVisible()
    app.click(panel.button).qtbot.waitUntil(lambda: not panel.is_busy, timeout=30_000)
    assert app.settle().document.scene == gdviz.tune(before).scene != before
    assert panel.summary.text().startswith("Tried")
    assert count_colour(rgb(panel.chart), app.document.theme.runs[0]) > 200
    assert app.press(Qt.Key.Key_Z, CONTROL).document.scene == before
    assert not panel.chart.isVisible()


@pytest.mark.parametrize("how", ["Stop", "an edit"])
def test_tuning_can_be_stopped(launch, how):
    app = launch("rosenbrock", optimizers="gd:lr=0.001,search=exact", steps=300)
    panel = app.window.sidebar.tuning
    app.press(Qt.Key.Key_T, CONTROL)
    assert panel.is_busy
    app.click(panel.button) if how == "Stop" else app.type(app.window.sidebar.start.field, "0, 0")
    assert (panel.is_busy, panel.button.text()) == (False, "Tune all")
    assert app.document.scene.runs[0].settings["lr"] == 0.001
