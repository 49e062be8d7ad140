import numpy as np
import pytest
from PySide6.QtCore import Qt

from gdviz.figures.marks import Text
from gdviz.gui.panels.table import TablePanel
from gdviz.scene.edits import with_choice
from gdviz.scene.scene import with_display


def diagram(app):
    return app.window.panes[0].page.figures[0].subject[0]


def click(app, place):
    pane = app.window.panes[0]
    return app.click(pane.canvas.viewport(), app.place(pane, np.array(place))).settle()


def test_layers_and_units_by_mouse_and_keyboard(launch):
    app = launch("xor", steps=20)
    for layer, change, sizes in ((0, 1, (2, 5, 1)), (None, 1, (2, 5, 5, 1)), (0, -1, (2, 4, 5, 1))):
        button = next(each for each in diagram(app).buttons if each[1:] == (layer, change))
        assert click(app, button.at).result.problem.architecture.sizes == sizes
    for key, sizes in ((Qt.Key.Key_Up, (2, 4, 6, 1)), (Qt.Key.Key_Left, (2, 4, 1))):
        assert app.press(key, Qt.KeyboardModifier.ShiftModifier).settle().result.problem.architecture.sizes == sizes


def test_a_clicked_edge_is_followed(launch):
    app = launch("xor", steps=20)
    inspector = click(app, diagram(app).edges[1][0, 2, 2]).window.details.panels["step"]
    app.type(inspector.picker.row, "7").settle()
    app.qtbot.waitUntil(lambda: "row 7" in inspector.html.toPlainText())
    assert inspector.picker.weight.text() == "W2[1,3]" and "∂ℓ/∂W" in inspector.html.toPlainText()


def test_the_landscape_on_random_directions(launch):
    app = launch("xor", steps=20)
    scene = with_display(app.document.scene, panes=("landscape", "layers", "loss"))
    app.document.edit(with_choice(scene, "plane", "random"))
    assert "random direction" in app.settle().window.panes[0].page.figures[0].axes[0].label


def words(app):
    return [mark.text for mark in app.window.panes[0].page.figures[0].marks if isinstance(mark, Text)]


def test_a_new_network_plays_from_the_start_unless_paused(launch):
    app = launch("xor", steps=500)
    playhead = click(app, diagram(app).buttons[-1].at).document.playhead
    assert playhead.is_playing and playhead.step < 500
    playhead.seek(40)
    app.choose(app.window.findChild(TablePanel).activation.rows["activation"].combo, "relu")
    assert app.settle().result.problem.model.activation == "relu"
    assert (playhead.is_playing, playhead.step) == (False, 40)


def test_the_picture_has_the_numbers_of_a_pencil(launch, tmp_path):
    (path := tmp_path / "rows.csv").write_text("x1,x2,y\n1,0,1\n0,1,0.5\n0,0,0\n")
    model = "mlp:hidden=2,activation=relu,weights=.4 .2 .8 .6 .1 .2 .5 .25 .25"
    app = launch(path, model=model, standardize=False, optimizers="gd:lr=0.3", steps=1)
    click(app, diagram(app).edges[0][0, 0, 12])
    assert {"a = 0.5", "a = 1", "z = 0.75", "δ = −0.25", "δ = −0.125", "δ = −0.0625"} <= set(words(app))
    # Only the first row has an x1, so the mean slope is −0.125/3.
    assert any("0.4 → 0.4125" in each for each in words(app))
    assert app.window.details.height() == app.window.panes[0].height()
    app.window.details.select("compare")
    assert app.settle().window.panes[1].isVisible()


@pytest.mark.parametrize("source", ["moons", "wave"])
def test_a_unit_under_the_pointer_is_enlarged(launch, source):
    app = launch(source, steps=20)
    column, pane = diagram(app).columns[2], app.window.panes[0]
    app.qtbot.mouseMove(pane.canvas.viewport(), app.place(pane, np.array([column.x, column.ys[2]])))
    app.qtbot.waitUntil(lambda: any(each.startswith("layer 2, unit 3") for each in words(app)))
