import numpy as np
from PySide6.QtCore import Qt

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
