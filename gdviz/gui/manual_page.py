"""One page of the manual: Markdown, in the window's look, with pictures that fit and move."""

import re
from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from itertools import product
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QMovie,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from gdviz.gui.look import GAP, PAD, TIGHT, WIDE, chrome
from gdviz.gui.widgets import toned

_WIDEST_PICTURE = 900


def manual_folder() -> Path:
    """A wheel holds the pages among the resources, and a checkout beside them."""
    resources = Path(str(files("gdviz.resources")))
    return packed if (packed := resources / "manual").is_dir() else resources.parent / "docs"


def _rule(table: QTextTable) -> None:
    """A line under each row, and no other."""
    style = table.format()
    style.setBorder(0)
    style.setCellPadding(GAP)
    style.setCellSpacing(0)
    style.setTopMargin(GAP)
    style.setBottomMargin(PAD)
    table.setFormat(style)
    for place in product(range(table.rows()), range(table.columns())):
        cell = table.cellAt(*place)
        edge = cell.format().toTableCellFormat()
        edge.setBottomBorder(1)
        edge.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
        edge.setBottomBorderBrush(QColor(chrome().edge))
        cell.setFormat(edge)


class ManualPage(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        toned(self, "card").setAccessibleName("Page of the manual")
        # A bar that came and went would change the pictures' width, and that the need for a bar.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setSearchPaths([str(manual_folder())])
        self.document().setUndoRedoEnabled(False)
        self._movies: dict[str, QMovie] = {}

    def show_text(self, markdown: str) -> None:
        for movie in self._movies.values():
            movie.stop()
            movie.deleteLater()
        self._movies = {}
        # GitHub wants a bar escaped in a table's code, and Qt would show the backslash.
        self.setMarkdown(re.sub(r"`[^`\n]+`", lambda code: code[0].replace("\\|", "|"), markdown))
        # As one edit, the page is laid out once, and not again for each cell.
        (edit := QTextCursor(self.document())).beginEditBlock()
        self._style()
        self._fit_pictures()
        edit.endEditBlock()

    def scroll_to(self, anchor: str) -> None:
        for block in self._blocks():
            name = re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")
            if anchor and block.blockFormat().headingLevel() and name == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.verticalScrollBar().setValue(round(top))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_pictures()

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _spans(self) -> Iterator[tuple[QTextCursor, QTextCharFormat]]:
        """Each stretch of one format, selected."""
        for block in self._blocks():
            for span in block.textFormats():
                cursor = QTextCursor(block)
                cursor.setPosition(block.position() + span.start)
                cursor.setPosition(block.position() + span.start + span.length, QTextCursor.MoveMode.KeepAnchor)
                yield cursor, span.format

    def _style(self) -> None:
        """Markdown takes no style sheet."""
        document, shade = self.document(), QColor(chrome().ground)
        document.setDocumentMargin(WIDE)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule(table)
        for block in self._blocks():
            style = block.blockFormat()
            if style.headingLevel():
                style.setTopMargin(WIDE)
                style.setBottomMargin(GAP)
            elif style.hasProperty(QTextFormat.Property.BlockCodeFence):
                style.setBackground(shade)
            elif not QTextCursor(block).currentTable():
                style.setBottomMargin(TIGHT if block.textList() else PAD)
            style.setNonBreakableLines(False)
            QTextCursor(block).setBlockFormat(style)
        for cursor, letters in self._spans():
            if letters.fontFixedPitch():
                letters.setBackground(shade)
                cursor.setCharFormat(letters)

    def _fit_pictures(self) -> None:
        for cursor, letters in self._spans():
            if letters.isImageFormat():
                picture = letters.toImageFormat()
                picture.setWidth(self._load(picture.name()))
                cursor.setCharFormat(picture)

    def _load(self, name: str) -> int:
        path = str(manual_folder() / name)
        if name.endswith(".gif") and name not in self._movies:
            self._movies[name] = movie = QMovie(path, parent=self)
            movie.frameChanged.connect(partial(self._show_frame, name))
            movie.start()
        return self._place(name, self._movies[name].currentImage() if name in self._movies else QImage(path))

    def _show_frame(self, name: str, _: int) -> None:
        if self.isVisible():
            self._place(name, self._movies[name].currentImage())
            self.viewport().update()

    def _place(self, name: str, image: QImage) -> int:
        """Gives the picture's width on the page. Left to the document, its scaling would be jagged."""
        width = max(1, min(image.width(), _WIDEST_PICTURE, self.viewport().width() - 2 * WIDE))
        scaled = image.scaledToWidth(round(width * self.devicePixelRatio()), Qt.TransformationMode.SmoothTransformation)
        self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), scaled)
        return width
