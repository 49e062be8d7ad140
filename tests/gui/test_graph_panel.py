"""A network in the real window."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from gdviz.gui.graph_chooser import GraphChooser
from gdviz.scene.graph_source import GraphSource
from tests.support import count_colour, rgb

CONTROL = Qt.KeyboardModifier.ControlModifier


def shown(app):
    return app.window.panes[0].page.figures[0].subject


def test_the_graph_follows_the_playhead_and_the_run(launch):
    app = launch("karate-club", steps=30)
    pane = app.window.panes[0]
    assert all(count_colour(rgb(pane.canvas), app.document.theme.class_pen(each).colour) > 800 for each in (0, 1))
    assert [shown(app.press(key)).snapshot.step for key in (Qt.Key.Key_Left, Qt.Key.Key_Home)] == [29, 0]
    app.click(app.window.sidebar.runs.cards[1].title)
    app.type(app.window.sidebar.run.main.rows["fanout"].field, "1")
    assert shown(app).snapshot.sample.size <= 8
    QTest.mouseMove(pane.canvas.viewport(), app.place(pane, shown(app).places[33]))
    app.qtbot.waitUntil(lambda: pane.readout.text().startswith("34: "))


def test_the_panel_edits_the_graph_and_the_network(launch):
    app = launch("karate-club", steps=8)
    panel = app.window.sidebar.problems[GraphSource]
    assert "34 nodes, 78 edges" in panel.summary.text()
    app.choose(panel.choice, "communities").type(panel.main.rows["nodes"].field, "120")
    assert len(shown(app).places) == 120
    app.click(panel.fold.button).type(panel.more.rows["hidden"].field, "3")
    assert shown(app).snapshot.embedding.shape == (120, 3)
    app.type(panel.main.rows["nodes"].field, "9")
    assert "at least 40" in panel.main.fault.text()
    app.press(Qt.Key.Key_Z, CONTROL)
    assert shown(app).snapshot.embedding.shape == (120, 16)


def test_the_landscape_pans_and_turns(launch):
    app = launch("karate-club", steps=12)
    pane = app.window.panes[1]
    before = pane.page.figures[0].window
    app.drag(pane.canvas.viewport(), QPoint(200, 100), QPoint(260, 100), moves=1)
    assert pane.page.figures[0].window[0][0] < before[0][0]
    assert app.click(pane.fit).window.panes[1].page.figures[0].window == before
    first = app.choose(pane.chooser, "surface").window.panes[1].page.figures[0].subject.camera
    app.drag(pane.canvas.viewport(), QPoint(200, 100), QPoint(260, 100), moves=1)
    assert 15 < (first.azimuth - app.document.scene.display.camera.azimuth) % 360 < 60
    assert count_colour(rgb(pane.canvas), app.document.theme.runs[0]) > 50


def test_results_appear_while_training_and_closing_is_safe(launch):
    app = launch("karate-club", steps=5)
    field = app.window.sidebar.stop.main.rows["steps"].field
    field.setFocus()
    QTest.keyClick(field, Qt.Key.Key_End)
    QTest.keyClicks(field, "00000")
    app.qtbot.waitUntil(lambda: shown(app).snapshot.step > 20)
    assert not app.result.finished


def test_a_graphs_files_and_columns_are_chosen_in_a_dialog(launch, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("club,x,who\n" + "".join(f"{'pq'[i % 2]},{i},n{i}\n" for i in range(10)))
    (tmp_path / "b.csv").write_text("one,other\nn0,n1\nn1,n2\nn2,nobody\n")
    names = iter(["a.csv", "b.csv"])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / next(names)), ""))
    app = launch("x^2")
    app.window.files.ask_to_open_graph()
    dialog = app.window.findChild(GraphChooser)
    app.click(dialog.files["Nodes"]).click(dialog.files["Edges"]).choose(dialog.columns["Id"], "3")
    app.click(dialog.open_button)
    graph = app.result.problem.graph
    assert (graph.ids[0], graph.classes, graph.edge_count, graph.edges_left_out) == ("n0", ("p", "q"), 2, 1)
