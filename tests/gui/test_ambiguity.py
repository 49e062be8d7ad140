import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


@pytest.mark.parametrize(
    ("text", "words", "underlined"),
    [("1 + e^2x", "e^(2x) or e^2*x", "e^2x"), ("1/2 x^T A x", "not defined", "A"), ("||x||", "its size", "x")],
)
def test_the_readings_show_whole_beside_the_formula(launch, text, words, underlined):
    app = launch()
    app.window.resize(1280, 720)
    bar = app.window.formula
    app.press(Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(bar.editor, text)
    app.settle()
    (underline,) = bar.editor.extraSelections()
    assert underline.cursor.selectedText() == underlined
    assert words in bar.fault.text()
    assert bar.fault.isVisible()
    assert 0 < bar.fault.heightForWidth(bar.fault.width()) <= bar.fault.height()


def test_a_matrix_on_a_line_of_its_own_gets_its_slider(launch):
    app = launch()
    editor = app.window.formula.editor
    app.press(Qt.Key.Key_L, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClicks(editor, "A = [3 2; 2 6k]")
    QTest.keyClick(editor, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    QTest.keyClicks(editor, "x'*A*x/2")
    app.settle()
    problem = app.window.document.result.problem
    assert (problem.variables, problem.sliders) == (("x1", "x2"), {"k": 1})
    assert problem.facts()["hessian_eigenvalues"] == pytest.approx([2, 7])
    notes = [note for pane in app.window.panes if pane.page for note in pane.page.figures[0].notes]
    assert any("λ = 2 and 7; condition number 3.5" in note for note in notes)
