from PySide6.QtCore import Qt

from gdviz.gui.panels.homework import HomeworkPanel

CONTROL = Qt.KeyboardModifier.ControlModifier


def test_labelled_work_is_marked_and_leads_to_the_wrong_step(launch):
    app = launch("(2w+b-3)^2", start=(0, 0), optimizers="gd:lr=0.05")
    app.press(Qt.Key.Key_5, CONTROL)
    panel = app.window.findChild(HomeworkPanel)
    app.type(panel.editor, "w₀ = 0, b₀ = 0, f = 9\nw₁ = 0.6, b₁ = 0.3, f = 2.52\nw₂ = 0.9, b₂ = 0.45")
    assert "step 1: f should be 2.25, not 2.52" in panel.html.toPlainText()
    app.click(panel.go)
    assert app.document.playhead.step == 1


def test_the_inspector_says_where_rounding_shows(launch):
    app = launch("x^2", start=1.2345649, optimizers="gd:lr=0.1")
    app.press(Qt.Key.Key_Home).press(Qt.Key.Key_2, CONTROL).press(Qt.Key.Key_Right)
    assert "= 2 × 1.23456 ≈ 2.46913" in app.window.details.panels["step"].html.toPlainText()
