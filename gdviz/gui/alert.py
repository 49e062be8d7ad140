"""A message for when there is no window to show it in. It needs nothing but Qt, since the rest may be at fault."""

from importlib.resources import files

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMessageBox

from gdviz.render.qt import application


def show_alert(message: str, details: str = "") -> None:
    # With no display, nobody could close it.
    if application().platformName() == "offscreen":
        return
    box = QMessageBox(QMessageBox.Icon.Warning, "gdviz", message, QMessageBox.StandardButton.Close)
    box.setWindowIcon(QIcon(str(files("gdviz.resources") / "icon.svg")))
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDetailedText(details)
    box.exec()
