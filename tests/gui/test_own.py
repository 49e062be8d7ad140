from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

import gdviz
from gdviz.figures.views import views_for
from gdviz.gui.panels.details import TABS
from gdviz.scene.scene import with_display
from tests.support import count_colour, rgb

PATH = [[3, 1], [1.8, 0.2], [1.08, 0.04], [0.1, 0]]


def bowl(x):
    return x[0] ** 2 + 2 * x[1] ** 2


def plot_of(app):
    return app.window.panes[0].canvas.viewport()


def visit_everything(app):
    """pytest-qt fails the test on any exception in a slot."""
    for tab in TABS:
        app.window.details.select(tab)
        app.settle().press(Qt.Key.Key_Home).press(Qt.Key.Key_Right).press(Qt.Key.Key_Period).press(Qt.Key.Key_Escape)
    for view in views_for(app.result.problem):
        app.document.edit(with_display(app.document.scene, panes=(view.name, "", "")))
        app.settle().click(plot_of(app))


def shows_run(app, index):
    colour = app.document.theme.pen(app.result.runs[index].run.colour).colour
    return count_colour(rgb(app.window.panes[0].canvas.grab().toImage()), colour) > 50


def test_a_click_moves_the_start_of_a_function(launch):
    app = launch(bowl, start=(3, 1), range="-4:4,-4:4", optimizers="gd:lr=0.2")
    app.click(plot_of(app), app.place(app.window.panes[0], (-2, -1)))
    points = app.result.runs[0].points
    assert points[0] == pytest.approx([-2, -1], abs=0.1)
    assert points[1] == pytest.approx(points[0] * [0.6, 0.2])
    assert shows_run(app, 0)


def test_a_path_comes_from_a_file_and_every_panel_copes(launch, tmp_path, monkeypatch):
    np.savetxt(path := tmp_path / "mine.csv", PATH, delimiter=",")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    app = launch("x^2 + 2y^2", optimizers="gd", steps=20)
    app.pick(app.window.sidebar.runs.add.menu(), "A path from a file…")
    assert (app.result.focus.name, app.result.focus.points.tolist()) == ("mine", PATH)
    assert shows_run(app, 1)
    app.document.edit(with_display(app.document.scene, overlays=("arrows", "lens", "hessian", "idea", "swarm")))
    visit_everything(app)
    app.click(app.window.sidebar.tuning.button)
    app.qtbot.waitUntil(lambda: not app.window.sidebar.tuning.is_busy, timeout=30_000)
    assert app.settle().result.runs[1].points.tolist() == PATH


def test_a_torch_run_is_inspected_and_saved(launch, tmp_path):
    torch = pytest.importorskip("torch")
    app = launch("x^2 + 2y^2", optimizers={"Mine": partial(torch.optim.Adam, lr=0.1)}, steps=9)
    app.window.details.select("step")
    assert "exp_avg_sq" in app.settle().window.details.panels["step"].html.toPlainText()
    assert app.window.files.save_to(tmp_path / "a.gdviz")
    assert np.array_equal(gdviz.run(tmp_path / "a.gdviz").runs[0].points, app.result.runs[0].points)


def test_a_saved_function_opens_for_viewing(launch, tmp_path):
    app = launch(bowl, start=(3, 1), steps=30)
    points = app.result.runs[3].points
    assert app.window.files.save_to(tmp_path / "a.gdviz")
    app.window.files.open(tmp_path / "a.gdviz")
    app.settle().press(Qt.Key.Key_End)
    assert shows_run(app, 3) and not app.window.sidebar.runs.add.isVisible()
    visit_everything(app)
    assert np.array_equal(app.result.runs[3].points, points)


def test_an_exception_shows_its_traceback_and_can_be_undone(launch, tmp_path):
    def fragile(x):
        if x[0] < -20:
            raise RuntimeError("too far left")
        return bowl(x)

    app = launch(fragile, start=(3, 1), optimizers=["gd:lr=0.2", "adam:lr=0.1"])
    app.type(app.window.sidebar.run.main.rows["lr"].field, "1.1")
    (text,) = (each for each in app.window.findChildren(QPlainTextEdit) if each.accessibleName() == "Traceback")
    assert 'raise RuntimeError("too far left")' in text.toPlainText()
    assert [run.outcome for run in app.result.runs] == [None, "minimum"]
    text.window().close()
    assert app.window.files.save_to(tmp_path / "a.gdviz")
    assert "too far left" in gdviz.run(tmp_path / "a.gdviz").runs[0].verdict
    app.document.undo()
    assert app.settle().result.runs[0].outcome == "minimum"
