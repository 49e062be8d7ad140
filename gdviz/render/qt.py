"""Starting Qt, with or without a display, and the fonts that gdviz brings along."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, Qt, Signal
from PySide6.QtGui import QFileOpenEvent, QFont, QFontDatabase
from PySide6.QtWidgets import QApplication

from gdviz.errors import InputError
from gdviz.files import real

# pyqtgraph would otherwise pick whichever binding it finds first.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

SANS, MATH, SYMBOLS = "gdviz Sans", "gdviz Math", "gdviz Symbols"


class Application(QApplication):
    file_opened = Signal(object)
    """The `Path` of a file that Finder hands over. An event filter would send every event through Python."""

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        # macOS also hands over the process's own arguments, such as the script that Python runs.
        if event.file() and real(Path(event.file())) not in {real(Path(word)) for word in sys.orig_argv}:
            self.file_opened.emit(Path(event.file()))
        return True


def platform_options(system: str, environment: Mapping[str, str], offscreen: bool) -> list[str]:
    """Qt's arguments for a `sys.platform`. With none, Qt chooses."""
    # Windows' own platform needs no display, and its `offscreen` has no system fonts for other scripts.
    if system == "win32" or (system == "darwin" and not offscreen):
        return []
    if offscreen:
        return ["-platform", "offscreen"]
    # Qt's own order, and then `offscreen`: Qt would abort the process if no display answered.
    displays = [name for name, key in (("wayland", "WAYLAND_DISPLAY"), ("xcb", "DISPLAY")) if environment.get(key)]
    chosen = environment.get("QT_QPA_PLATFORM")
    return ["-platform", ";".join([*([chosen] if chosen else displays), "offscreen"])]


def application(offscreen: bool = False) -> QApplication:
    """The running application, or a new one, which uses the display if there is one and it is wanted."""
    running: Any = QCoreApplication.instance()
    if running is None:
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        running = Application(["gdviz", *platform_options(sys.platform, os.environ, offscreen)])
        running.setApplicationName("gdviz")
    _load_fonts()
    app: QApplication = running
    return app


def windowed_application() -> QApplication:
    app = application()
    if app.platformName() == "offscreen" and os.environ.get("QT_QPA_PLATFORM") != "offscreen":
        raise InputError("There is no display to open a window on; gdviz run and gdviz export work without one.")
    return app


@cache
def _load_fonts() -> None:
    for file in (files("gdviz.resources") / "fonts").iterdir():
        if file.name.endswith((".otf", ".ttf")):
            QFontDatabase.addApplicationFont(str(file))


def bundled_font(family: str = SANS) -> QFont:
    """`SANS` has a bold, and `MATH` a bold and an italic. Scripts that neither covers come from the system's fonts."""
    _load_fonts()
    font = QFont(list(dict.fromkeys([family, SYMBOLS, SANS])))
    font.setStyleHint(QFont.StyleHint.SansSerif)
    return font
