"""A table in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gdviz.scene.table_source import TableSource
from tests.support import HERE, count_colour, rgb
from tests.tables import classes, correlated, write_table

CONTROL = Qt.KeyboardModifier.ControlModifier


def panel_of(app):
    return app.window.sidebar.problems[TableSource]


def paste(app, text):
    QApplication.clipboard().setText(text)
    return app.press(Qt.Key.Key_V, CONTROL)


def test_pasting(launch):
    app = paste(launch(), "hours\tmark\n1\t3\n2\t5\n3\t\n4\t9\n")
    assert app.result.runs[0].findings["coefficients"] == pytest.approx([1, 2])
    assert panel_of(app).summary.text() == "mark from hours; 3 rows\n1 row left out: missing cells"
    paste(app, "a,b\n1,2\n2,x3\n3,4\n4,4\n")
    assert "line 3" in app.document.message
    assert app.result.problem.data.target_name == "mark"


def test_dragging_and_adding_points_can_be_undone(launch, tmp_path):
    app = launch(write_table(tmp_path, [0, 5, 10], [0, 8, 10]))
    pane = app.window.panes[1]
    assert count_colour(rgb(pane.canvas), app.document.theme.runs[0], 50) > 200
    app.drag(pane.canvas.viewport(), app.place(pane, (5, 8)), app.place(pane, (5, 2)))
    app.click(pane.canvas.viewport(), app.place(pane, (2, 9)))
    data = app.result.problem.data
    np.testing.assert_allclose(np.c_[data.features, data.target], [(0, 0), (5, 2), (10, 10), (2, 9)], atol=0.08)
    expected = np.polyfit(data.features[:, 0], data.target, 1)[::-1]
    assert app.result.runs[0].findings["coefficients"] == pytest.approx(expected, rel=1e-5)
    app.press(Qt.Key.Key_Z, CONTROL, times=2)
    assert app.result.problem.data.target.tolist() == [0, 8, 10]


def test_a_dragged_point_keeps_its_class(launch, tmp_path):
    x, y = classes(12)
    app = launch(write_table(tmp_path, x, 3 + 4 * y), model="logistic:l2=0.1")
    pane, start = app.window.panes[1], app.place(app.window.panes[1], x[0])
    app.drag(pane.canvas.viewport(), start, start + QPoint(20, 0), moves=2)
    data = app.result.problem.data
    assert data.features[0, 0] > x[0, 0]
    assert (data.labels, data.target.tolist()) == (("3", "7"), y.tolist())


def test_choosing_columns_and_model(launch, tmp_path):
    x, y = correlated(30, 2, 0.2)
    app = launch(write_table(tmp_path, x, y))
    panel = panel_of(app)
    app.click(panel.fold.button).choose(panel.target, "x2")
    assert app.result.problem.data.feature_names == ("x1", "y")
    menu = panel.features.menu()
    menu.popup(panel.features.mapToGlobal(QPoint()))
    QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(menu.actions()[1]).center())
    app.settle().type(panel.settings.rows["degree"].field, "2")
    assert app.result.runs[0].findings["coefficients"] == pytest.approx(np.polyfit(x[:, 0], x[:, 1], 2)[::-1], 1e-4)
    app.choose(panel.kind, "curve").type(panel.formula, "p + q*x")
    assert app.result.variables == ["p", "q"]
    app.type(panel.formula, "p + q*")
    assert panel.fault.isVisible()
    app.choose(panel.kind, "logistic")
    assert "two labels" in app.document.message
    app.choose(panel.kind, "linear")
    assert not app.document.message


def test_turning_standardizing_off_gives_advice(launch):
    app = launch(HERE / "data" / "tables" / "clean.csv", optimizers="gd:lr=0.1")
    panel = panel_of(app)
    app.click(panel.fold.button).choose(panel.settings.rows["standardize"].combo, "off")
    assert app.result.runs[0].outcome == "diverged"
    sheet = app.window.details.panels["compare"].html
    app.qtbot.waitUntil(lambda: "ravine" in sheet.toPlainText())


def test_the_controls_of_a_synthetic_table(launch):
    app = launch("correlated-features", steps=50)
    panel = panel_of(app)
    app.click(panel.data_fold.button)
    for name, text in {"rows": "500", "features": "3", "correlation": "0.95"}.items():
        app.type(panel.synthetic.rows[name].field, text)
    features = app.result.problem.data.features
    assert features.shape == (500, 3)
    assert np.corrcoef(features.T).min() > 0.92


def test_one_click_sets_the_theorys_rate(launch):
    app = launch("noisy-line", optimizers="gd:lr=0.9,batch=4,estimator=sarah", steps=60)
    pane, x = app.window.panes[1], app.result.problem.data.features
    app.choose(pane.chooser, "bounds")
    assert "No bound" in " ".join(pane.page.figures[-1].notes)
    app.click(panel_of(app).theory)
    largest = 1 + (((x - x.mean()) / x.std()) ** 2).max()
    assert app.result.runs[0].method.rate == pytest.approx((5**0.5 - 1) / (2 * largest), rel=0.01)
    assert "No bound" not in " ".join(pane.page.figures[-1].notes)


def test_painting_a_class_is_one_edit(launch, tmp_path):
    app = launch(write_table(tmp_path, np.array([(0, 0), (10, 0), (0, 10), (10, 10)]), [0, 0, 1, 1]), steps=50)
    pane = app.window.panes[1]
    app.drag(pane.canvas.viewport(), app.place(pane, (2, 3)), app.place(pane, (8, 3)))
    data = app.result.problem.data
    assert len(data.target) > 10
    assert not data.target[4:].any()
    assert np.ptp(data.features[4:, 0]) > 5
    assert np.abs(data.features[4:, 1] - 3).max() < 1.5
    app.press(Qt.Key.Key_Z, CONTROL)
    assert len(app.result.problem.data.target) == 4


def test_holding_rows_out(launch):
    app = launch("noisy-line", steps=50)
    panel = panel_of(app)
    app.click(panel.fold.button).type(panel.settings.rows["validation"].field, "0.25")
    assert panel.summary.text() == "y from x; 60 rows, 15 held out"
    app.type(panel.settings.rows["patience"].field, "3")
    assert "early-stop" in [run.outcome for run in app.result.runs]


def test_another_model_brings_its_own_methods_unless_the_user_chose_some(launch):
    from scipy.optimize import curve_fit

    app = launch(HERE / "data" / "tables" / "clean.csv")
    panel, data = panel_of(app), app.result.problem.data
    best = curve_fit(lambda x, a, b: a * np.exp(b * x), data.features[:, 0], data.target, (100, 0.01))[0]
    assert app.choose(panel.kind, "curve").result.runs[0].points[-1] == pytest.approx(best, rel=1e-4)
    assert app.choose(panel.kind, "linear").result.runs[0].name == "GD"
    app.type(app.window.sidebar.run.main.rows["lr"].field, "1e-10").choose(panel.kind, "curve")
    assert (app.result.runs[0].name, app.document.scene.runs[0].settings["lr"]) == ("GD", 1e-10)
