"""What holds still under the hand, and catches up when it lets go."""

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

LEFT = Qt.MouseButton.LeftButton


def test_the_ground_and_the_camera_hold_while_the_start_is_dragged(launch, qtbot):
    app = launch("beale").settle()
    contours, surface = app.window.panes[:2]
    QTest.qWait(400)
    before, camera = contours.page.figures[0], surface.page.figures[0].subject.camera
    canvas = contours.canvas.viewport()
    QTest.mousePress(canvas, LEFT, pos=app.place(contours, (1, 1.5)))
    for place in ((0, 1), (-1, 0), (-1.5, -1)):
        QTest.mouseMove(canvas, app.place(contours, place))
        QTest.qWait(250)
        assert app.settle().window.panes[0].page.figures[0].ground == before.ground
        assert surface.page.figures[0].subject.camera == camera
    QTest.mouseRelease(canvas, LEFT, pos=app.place(contours, place))
    qtbot.waitUntil(lambda: contours.page.figures[0].subject.trails != before.subject.trails)


def test_a_pan_keeps_its_levels_and_leaves_no_bare_edge(launch, qtbot):
    app = launch("beale").settle()
    pane = app.window.panes[0]
    QTest.qWait(400)
    levels, canvas = pane.page.figures[0].subject.grid.levels.tolist(), pane.canvas.viewport()
    QTest.mousePress(canvas, LEFT, pos=QPoint(80, 250))
    for x in (120, 200, 300):
        QTest.mouseMove(canvas, QPoint(x, 250))
        figure = app.settle().window.panes[0].page.figures[0]
        assert figure.subject.grid.levels.tolist() == levels
        assert figure.subject.grid.window[0][0] <= figure.window[0][0]
    QTest.mouseRelease(canvas, LEFT, pos=QPoint(x, 250))
    qtbot.waitUntil(lambda: pane.page.figures[0].subject.grid.window == pane.page.figures[0].window)


def test_a_slow_plot_gives_way_to_the_one_under_the_hand_and_catches_up(launch, qtbot, monkeypatch):
    app = launch("beale").settle()
    contours, surface = app.window.panes[:2]
    monkeypatch.setattr(type(surface.canvas), "is_resting", True)
    surface._catch_up.setInterval(10**6)
    canvas, before = contours.canvas.viewport(), surface.page
    QTest.mousePress(canvas, LEFT, pos=app.place(contours, (1, 1.5)))
    QTest.mouseMove(canvas, app.place(contours, (-1, 0)))
    qtbot.waitUntil(lambda: contours.page.figures[0].subject.starts[0, 0] < -0.9)
    assert surface.page is before
    assert surface.is_behind
    surface._catch_up.setInterval(0)
    qtbot.waitUntil(lambda: surface._frame.scene.start == app.document.scene.start)
    QTest.mouseRelease(canvas, LEFT, pos=app.place(contours, (-1, 0)))


def test_a_wrapped_formula_never_flickers_a_scroll_bar(launch):
    """A line that was a pixel too long once showed and hid one ever faster, until the window froze."""
    matrix = "[[-1, 0, -1, 1, -2], [1, -2, 3, -2, 2], [1, 0, -1, 0, 2], [1, 1, -1, 1, -1], [0, 1, 1, 1, 1]]"
    text = rf"1*(‖A^T x‖_\infty + ‖Ax - b‖²) where A = {matrix}, b = [-1, 3, 2, 2, 3], x in R^5"
    app = launch(text, optimizers="gd:lr=0.01", steps=1)
    editor, shown = app.window.formula.editor, []

    class Watcher(QObject):
        def eventFilter(self, bar, event):
            shown.extend([editor.width()] if event.type() == QEvent.Type.Show else [])
            return False

    app.window.formula.edit()
    watcher = Watcher(editor)
    for bar in (editor.horizontalScrollBar(), editor.verticalScrollBar()):
        bar.installEventFilter(watcher)
    for width in range(400, 440):
        editor.setFixedWidth(width)
        for _ in range(3):
            QApplication.processEvents()
        assert not shown
    editor.insertPlainText("\n# more" * 6)
    app.settle()
    assert editor.verticalScrollBar().isVisible()
