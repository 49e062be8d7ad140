"""The textbook examples, typed, stepped through and exported in the real window."""

import csv

import pytest
from PySide6.QtCore import Qt

from tests.support import count_colour, rgb

CONTROL = Qt.KeyboardModifier.ControlModifier


def set_up(launch, formula, start, rate):
    app = launch()
    window = app.window
    app.press(Qt.Key.Key_N, CONTROL)
    app.type(window.formula.editor, formula)
    app.type(window.sidebar.start.field, start)
    app.type(window.sidebar.run.main.rows["lr"].field, rate)
    return app.press(Qt.Key.Key_Home)


def shown_row(app):
    table = app.window.details.panels["table"].table
    row, model = table.currentIndex().row(), table.model()
    return [model.index(row, column).data() for column in range(model.columnCount())]


def export(app, path):
    app.press(Qt.Key.Key_E, CONTROL)
    dialog = app.window.export_dialog
    dialog.export_to(path)
    app.qtbot.waitUntil(lambda: not dialog.is_busy)
    dialog.close()
    app.window.activateWindow()
    app.qtbot.waitUntil(app.window.isActiveWindow)


def test_one_variable(launch):
    app = set_up(launch, "J(θ) = θ² + 10", "1", "0.2")
    app.press(Qt.Key.Key_2, CONTROL).press(Qt.Key.Key_Right)
    assert "= 1 − 0.2 × 2 = 0.6" in app.window.details.panels["step"].html.toPlainText()
    app.press(Qt.Key.Key_3, CONTROL)
    assert [shown_row(app.press(Qt.Key.Key_Right))[0] for _ in range(2)] == ["0.36", "0.216"]
    app.press(Qt.Key.Key_PageDown, times=15)
    assert f"{float(shown_row(app)[0]):.8f}" == "0.00010156"


def test_two_variables(launch, tmp_path):
    app = set_up(launch, "theta1^2 + theta2^2", "-1, -2", "0.1")
    app.press(Qt.Key.Key_3, CONTROL)
    steps = [shown_row(app.press(Qt.Key.Key_Right))[:2] for _ in range(20)]
    assert steps[:3] == [["−0.8", "−1.6"], ["−0.64", "−1.28"], ["−0.512", "−1.024"]]
    assert steps[19] == ["−0.011529215", "−0.0230584301"]
    export(app, tmp_path / "iterates.csv")
    export(app, tmp_path / "path.png")
    row = list(csv.DictReader((tmp_path / "iterates.csv").read_text(encoding="utf-8").splitlines()))[20]
    assert (float(row["theta1"]), float(row["theta2"])) == pytest.approx((-0.011529215, -0.023058430), abs=5e-10)
    assert count_colour(rgb(tmp_path / "path.png"), app.document.theme.runs[0]) > 1500


def test_tangent(launch):
    app = set_up(launch, "x^2", "2", "0.01")
    pane = app.window.panes[0]
    assert pane.page.figures[0].notes == ("Tangent at x = 2:  4x − 4",)
    app.click(app.window.transport.forward)
    assert pane.page.figures[0].notes == ("Tangent at x = 1.96:  3.92x − 3.8416",)
