"""Starting Qt, with or without a display."""

import os
import sys
from typing import Any

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtWidgets import QApplication

from gdviz.errors import InputError

# pyqtgraph and qtawesome would otherwise pick whichever binding they find first.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
os.environ["QT_API"] = "pyside6"


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def application(offscreen: bool = False) -> QApplication:
    """The running application, or a new one, which uses the display if there is one and it is wanted."""
    running: Any = QCoreApplication.instance()
    if running is None:
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        # After a semicolon comes the platform to use when a display is named but does not answer.
        usual = os.environ.get("QT_QPA_PLATFORM") or ("xcb" if os.environ.get("DISPLAY") else "wayland")
        platform = "offscreen" if offscreen or not has_display() else f"{usual};offscreen"
        running = QApplication(["gdviz", "-platform", platform] if offscreen or sys.platform == "linux" else ["gdviz"])
        running.setApplicationName("gdviz")
    app: QApplication = running
    return app


def windowed_application() -> QApplication:
    app = application()
    if app.platformName() == "offscreen" and os.environ.get("QT_QPA_PLATFORM") != "offscreen":
        raise InputError("There is no display to open a window on; gdviz run and gdviz export work without one.")
    return app
