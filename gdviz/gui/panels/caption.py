"""The scene's title and caption, above the plots."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontInfo, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from gdviz.formula.typesetting import function_text
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD
from gdviz.gui.rich_text import as_html
from gdviz.gui.widgets import column, label, toned
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.scene.scene import Scene

_LONGEST = 600
_WIDE_ENOUGH = 100
"""In heights of the usual text. A wider caption has larger text, so that its lines stay readable."""


class Caption(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        toned(self, "card")
        self.document, self._pixels = document, 0
        self.text, self._spare = label(wrap=True), label(wrap=True)
        for each in (self.text, self._spare):
            each.setTextFormat(Qt.TextFormat.RichText)
        self._spare.setParent(self)
        self._spare.hide()
        self.setLayout(column(self.text, margin=(PAD, GAP, PAD, GAP)))
        document.changed.connect(self._refresh)
        self._refresh()

    def set_text_size(self, pixels: int | None) -> None:
        self._pixels = pixels or 0
        self._refresh()

    def _html(self, scene: Scene) -> str:
        usual = QFontInfo(QApplication.font()).pixelSize()
        size = self._pixels or round(usual * (1.3 if self.width() > _WIDE_ENOUGH * usual else 1))
        style = self.document.theme.ink, size, self.devicePixelRatioF()
        caption = scene.caption if len(scene.caption) <= _LONGEST else f"{scene.caption[:_LONGEST]}…"
        title = f"<b>{as_html(scene.title[:200], *style)}</b> &nbsp; " if scene.title else ""
        return f"<span style='font-size: {size}px'>{title}{as_html(caption, *style)}</span>" if title or caption else ""

    def room_for(self, scene: Scene, width: int) -> int:
        """The height that it would take for that slide, with the gap below."""
        if not (html := self._html(scene)):
            return 0
        self._spare.setText(html)
        self._spare.ensurePolished()
        return self._spare.heightForWidth(width - 2 * PAD) + 3 * GAP

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        self.text.setText(html := self._html(self.document.scene))
        self.setHidden(not html)


def readable_title(problem: Problem) -> str:
    return function_text(problem.formula) if isinstance(problem, Symbolic) else problem.title
