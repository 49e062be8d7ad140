import shutil

import pytest
from PySide6.QtCore import QEvent, QThread
from PySide6.QtWidgets import QApplication, QMessageBox

from gdviz.gui.file_actions import settings
from gdviz.gui.recovery import recovery_folder
from gdviz.gui.window import Window
from gdviz.scene.deck import Deck
from gdviz.scene.options import make_scene
from tests.support import Driver


@pytest.fixture(autouse=True)
def display(qapp):
    """For the tests that open a window in another process too."""


@pytest.fixture
def launch(qtbot, monkeypatch):
    """Opens a window at 1280×720 on a source, with the options of `gdviz.run`. The playhead rests at the end."""
    windows = []

    def open_window(source="bowl", playing=False, **options):
        window = Window(source if isinstance(source, Deck) else make_scene(source, race=True, **options))
        windows.append(window)
        window.resize(1280, 720)
        with qtbot.waitExposed(window):
            window.show()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        if not playing:
            window.document.playhead.seek(None)
        return Driver(qtbot, window).settle()

    yield open_window
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Discard)
    for window in windows:
        assert window.close()
        assert not [thread for thread in window.findChildren(QThread) if thread.isRunning()]
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    settings().clear()
    shutil.rmtree(recovery_folder(), ignore_errors=True)
