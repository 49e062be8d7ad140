"""What several test modules share."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from gdviz.gui.store import WorkerStore
from gdviz.render.buffers import as_array
from gdviz.render.stills import as_image

HERE = Path(__file__).parent
KILLED_STATUS = 9 if sys.platform == "win32" else -9
"""Of a process that has called os.kill(os.getpid(), 9)."""


def reference(name):
    return json.loads((HERE / "reference" / f"{name}.json").read_text(encoding="utf-8"))


def rgb(image):
    """The pixels of a QImage, a widget or a file, as (height, width, 3)."""
    image = (
        QImage(str(image))
        if isinstance(image, Path)
        else image
        if isinstance(image, QImage)
        else image.grab().toImage()
    )
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return as_array(image)[..., :3].astype(int)


def count_colour(pixels, colour, tolerance=24):
    return int((np.abs(pixels - QColor(colour).getRgb()[:3]).max(axis=-1) <= tolerance).sum())


def ink_of(page, picture, layer):
    """For each figure, how many pixels its `marks` or its `ground` change. Axes, legends and notes do not count."""
    whole = rgb(as_image(page, picture))
    for figure in page.figures:
        others = tuple(replace(each, **{layer: ()}) if each is figure else each for each in page.figures)
        yield int((rgb(as_image(replace(page, figures=others), picture)) != whole).any(axis=-1).sum())


def submenu_of(action, menu):
    """Not `action.menu()`, after which PySide 6.9 lets the menu die with the action's wrapper."""
    return next((each for each in menu.findChildren(QMenu) if each.menuAction() is action), None)


class Driver:
    """Uses a window as a person would."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document

    @property
    def result(self):
        return self.document.result

    def is_settled(self):
        QApplication.processEvents()
        stores = [
            each.store
            for each in self.window.findChildren(QWidget)
            if isinstance(getattr(each, "store", None), WorkerStore)
        ]
        is_stale = any(pane.isVisible() and pane.is_behind for pane in self.window.panes)
        is_waiting = is_stale and not self.document.playhead.is_playing
        return not (self.document.is_computing or is_waiting or any(store.is_busy for store in stores))

    def settle(self, timeout=30_000):
        self.qtbot.waitUntil(lambda: self.is_settled() and self.is_settled(), timeout=timeout)
        return self

    def type(self, field, text):
        """Replaces a field's text, and leaves it with Enter."""
        field.setFocus()
        QTest.keyClick(field, Qt.Key.Key_A, Qt.KeyboardModifier.ControlModifier)
        if text.isascii():
            QTest.keyClicks(field, text)
        else:
            QApplication.clipboard().setText(text)
            QTest.keyClick(field, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.window.setFocus()
        return self.settle()

    def press(self, key, modifier=Qt.KeyboardModifier.NoModifier, times=1):
        for _ in range(times):
            QTest.keyClick(self.window.windowHandle(), key, modifier)
        return self.settle()

    def click(self, widget, at=None):
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())
        return self.settle()

    def pick(self, menu, *texts):
        """Opens a menu, and clicks through its items."""
        for text in texts:
            menu.popup(self.window.mapToGlobal(QPoint(100, 100)))
            action = next(each for each in menu.actions() if each.text() == text)
            if inner := submenu_of(action, menu):
                menu.hide()
                menu = inner
        menu.setActiveAction(action)
        QTest.keyClick(menu, Qt.Key.Key_Return)
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        return self.settle()

    def choose(self, combo, value):
        combo.showPopup()
        view = combo.view()
        view.setCurrentIndex(combo.model().index(combo.findData(value), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        return self.settle()

    def place(self, pane, point, figure=0):
        """Where a point in data coordinates is on a pane's canvas."""
        x, y = pane.page.figures[figure].to_page(np.array(point, dtype=float)) * pane.zoom
        return QPoint(round(x), round(y))

    def note(self, pane, point, kind, *texts):
        """Right-clicks a point of a plot, picks a kind of note, and types into its boxes."""
        viewport, at = pane.canvas.viewport(), self.place(pane, point)
        QApplication.sendEvent(
            viewport, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
        )
        pane.context_menu.hide()
        self.pick(pane.context_menu, "Add a note", kind)
        for text, key in zip(texts, [*[Qt.Key.Key_Tab] * (len(texts) - 1), Qt.Key.Key_Return], strict=True):
            QTest.keyClicks(QApplication.focusWidget(), text)
            self.press(key)
        return self

    def drag(self, widget, start, end, moves=5):
        QTest.mousePress(widget, Qt.MouseButton.LeftButton, pos=start)
        for move in range(1, moves + 1):
            QTest.mouseMove(widget, start + (end - start) * (move / moves))
            self.settle()
        QTest.mouseRelease(widget, Qt.MouseButton.LeftButton, pos=end)
        return self.settle()
