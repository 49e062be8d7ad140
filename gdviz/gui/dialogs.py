"""Small dialogs: the shortcuts, the caption, and the report of an unexpected error."""

import platform
import traceback
from collections.abc import Iterable, Mapping
from html import escape

import numpy as np
import PySide6
from msgspec.structs import replace
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QPushButton, QWidget

from gdviz.errors import UserCodeError
from gdviz.gui.document import Document
from gdviz.gui.widgets import Dialog, Field, HtmlView, column, described, label, push_button, row, toned
from gdviz.version import VERSION

_MOUSE = (
    ("Click, or drag the start", "Move the start"),
    ("Drag", "Pan the contours, orbit the surface, scrub the loss"),
    ("Wheel", "Zoom"),
    ("Right-click", "The menu of a plot or a run"),
)
_LONGEST_CAPTION = 5_000


def _show(dialog: Dialog, *content: QWidget, button: QPushButton | None = None) -> QDialog:
    close = push_button("Close", "Close", dialog.accept)
    close.setDefault(True)
    dialog.setLayout(column(*content, row(None, *filter(None, [button]), close), margin=12, spacing=8))
    dialog.show()
    return dialog


def show_shortcuts(parent: QWidget, document: Document, keys: Mapping[str, Iterable[tuple[str, str]]]) -> QDialog:
    table, rows = HtmlView("Shortcuts"), []
    for title, lines in {"Mouse": _MOUSE, **keys}.items():
        rows.append(f"<tr><td colspan=2 style='padding-top:10px'><b>{escape(title)}</b></td></tr>")
        rows += [f"<tr><td>{escape(what)}</td><td class=muted>{escape(key)}</td></tr>" for key, what in lines]
    table.show_html(f"<table cellpadding=2 width=100%>{''.join(rows)}</table>", document.theme)
    return _show(Dialog(parent, "Shortcuts", 560, 640), table)


def edit_caption(parent: QWidget, document: Document) -> QDialog:
    title = Field("Title", lambda text, gesture: document.edit(replace(document.scene, title=text), gesture))
    title.setMaxLength(200)
    title.show_value(document.scene.title)
    caption = described(
        toned(QPlainTextEdit(document.scene.caption, tabChangesFocus=True), "field"),
        "Caption",
        "Shown above the plots, and when presenting",
    )
    caption.setPlaceholderText(r"Mathematics goes between dollar signs: Is $\eta = 0.1$ safe?")
    caption.textChanged.connect(
        lambda: document.edit(replace(document.scene, caption=caption.toPlainText()[:_LONGEST_CAPTION]), "caption")
    )
    return _show(Dialog(parent, "Title and caption", 520, 260), label("Title"), title, label("Caption"), caption)


def show_traceback(parent: QWidget, error: UserCodeError) -> QDialog:
    text = described(QPlainTextEdit(error.traceback, readOnly=True), "Traceback")
    text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    copy = push_button("Copy the traceback", "Copy the traceback", lambda: QApplication.clipboard().setText(str(error)))
    heading = label(f"{error.headline}. Your scene is safe: undo the last edit, or carry on.", wrap=True)
    return _show(Dialog(parent, "An exception in your code", 680, 360), heading, text, button=copy)


def report_error(parent: QWidget, error: BaseException) -> QDialog:

    versions = f"gdviz {VERSION}, numpy {np.__version__}, PySide6 {PySide6.__version__}"
    system = f"{versions}, Python {platform.python_version()}, {platform.system()}\n\n"
    report = system + "".join(traceback.format_exception(error))
    text = described(QPlainTextEdit(report, readOnly=True), "Error report")
    copy = push_button("Copy the report", "Copy the report", lambda: QApplication.clipboard().setText(report))
    apology = label(
        "gdviz met an error of its own. Your scene is safe: you can undo the last edit, save, or carry on.",
        wrap=True,
    )
    return _show(Dialog(parent, "Unexpected error", 680, 420), apology, text, button=copy)
