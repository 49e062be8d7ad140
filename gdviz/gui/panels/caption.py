"""The scene's title and caption, above the plots."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontInfo
from PySide6.QtWidgets import QApplication, QWidget

from gdviz.formula.typesetting import function_text
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD
from gdviz.gui.rich_text import as_html
from gdviz.gui.widgets import column, label, toned
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem

_LONGEST = 600


class Caption(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        toned(self, "card")
        self.document, self._with_formula, self._zoom = document, False, 1.0
        self.text = label(wrap=True)
        self.text.setTextFormat(Qt.TextFormat.RichText)
        self.setLayout(column(self.text, margin=(PAD, GAP, PAD, GAP)))
        document.changed.connect(self._refresh)
        self._refresh()

    def set_zoom(self, zoom: float, with_formula: bool) -> None:
        self._with_formula, self._zoom = with_formula, zoom
        self.text.setStyleSheet(f"font-size: {zoom * QApplication.font().pointSizeF():.1f}pt")
        self._refresh()

    def _refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        title = scene.title or (readable_title(result.problem) if result and self._with_formula else "")
        size = self._zoom * QFontInfo(QApplication.font()).pixelSize()
        style = self.document.theme.ink, size, self.devicePixelRatioF()
        self.text.setText(f"<b>{as_html(title[:200], *style)}</b> &nbsp; {as_html(scene.caption[:_LONGEST], *style)}")
        self.setHidden(not (title or scene.caption))


def readable_title(problem: Problem) -> str:
    return function_text(problem.formula) if isinstance(problem, Symbolic) else problem.title
