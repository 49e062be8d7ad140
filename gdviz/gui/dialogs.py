"""Small dialogs: the shortcuts, the caption, and the report of an unexpected error."""

import platform
import traceback
from collections.abc import Iterable
from html import escape
from importlib.metadata import version

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QPushButton, QWidget

from gdviz.gui.document import Document
from gdviz.gui.widgets import Field, Sheet, column, described, fitted, label, row

_MOUSE = (
    ("Click, or drag the start", "Move the start"),
    ("Drag", "Pan the contours, orbit the surface, scrub the loss"),
    ("Wheel", "Zoom"),
)
_LONGEST_CAPTION = 5_000


def _dialog(
    parent: QWidget, title: str, size: tuple[int, int], *content: QWidget, button: QPushButton | None = None
) -> QDialog:
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = described(QPushButton("Close", default=True), "Close")
    close.clicked.connect(dialog.accept)
    dialog.setLayout(column(*content, row(None, *filter(None, [button]), close), margin=12, spacing=8))
    dialog.resize(fitted(QSize(*size), dialog))
    dialog.show()
    return dialog


def show_shortcuts(parent: QWidget, document: Document, keys: Iterable[tuple[str, str]]) -> QDialog:
    sheet = Sheet("Shortcuts")
    rows = (
        f"<tr><td align=right><b>{escape(key)}</b></td><td>&nbsp; {escape(what)}</td></tr>"
        for key, what in (*_MOUSE, *keys)
    )
    sheet.show_html(f"<table cellpadding=1>{''.join(rows)}</table>", document.theme)
    return _dialog(parent, "Shortcuts", (560, 640), sheet)


def edit_caption(parent: QWidget, document: Document) -> QDialog:
    title = Field(
        "Title",
        lambda text, gesture: document.edit(replace(document.scene, title=text), gesture),
        lambda _: None,
    )
    title.setMaxLength(200)
    title.show_value(document.scene.title)
    caption = described(
        QPlainTextEdit(document.scene.caption, tabChangesFocus=True),
        "Caption",
        "Shown above the plots, and when presenting",
    )
    caption.textChanged.connect(
        lambda: document.edit(replace(document.scene, caption=caption.toPlainText()[:_LONGEST_CAPTION]), "caption")
    )
    return _dialog(parent, "Title and caption", (520, 260), label("Title"), title, label("Caption"), caption)


def report_error(parent: QWidget, error: BaseException) -> QDialog:
    versions = ", ".join(f"{name} {version(name)}" for name in ("gdviz", "numpy", "PySide6-Essentials"))
    system = f"{versions}, Python {platform.python_version()}, {platform.system()}\n\n"
    report = system + "".join(traceback.format_exception(error))
    text = described(QPlainTextEdit(report, readOnly=True), "Error report")
    copy = described(QPushButton("Copy the report"), "Copy the report")
    copy.clicked.connect(lambda: QApplication.clipboard().setText(report))
    apology = label(
        "gdviz met an error of its own. Your scene is safe: you can undo the last edit, save, or carry on.",
        wrap=True,
    )
    return _dialog(parent, "Unexpected error", (680, 420), apology, text, button=copy)
