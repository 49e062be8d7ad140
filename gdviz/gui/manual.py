"""The manual, read from the pages that come with gdviz."""

import re
from collections.abc import Iterator
from importlib.resources import files
from itertools import product
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QImageReader,
    QTextBlock,
    QTextCursor,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from gdviz.gui.look import GAP, PAD, WIDE, chrome
from gdviz.gui.widgets import Dialog, column, described, row, toned

_FIRST_PAGES = ("guide.md", "gallery.md", "formulas.md", "optimizers.md")
_LAST_PAGES = ("performance.md", "architecture.md")
_WIDEST_PICTURE = 640


def manual_folder() -> Path:
    """A wheel holds the pages among the resources, and a checkout beside them."""
    resources = Path(str(files("gdviz.resources")))
    return packed if (packed := resources / "manual").is_dir() else resources.parent / "docs"


def pages() -> list[Path]:
    def rank(page: Path) -> tuple[int, bool, str]:
        return (*_FIRST_PAGES, page.name).index(page.name), page.name in _LAST_PAGES, page.name

    return sorted(manual_folder().glob("*.md"), key=rank)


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


class Manual(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual", 980, 720)
        self._texts = {page.name: page.read_text(encoding="utf-8") for page in pages()}
        self.search = described(QLineEdit(placeholderText="Search"), "Search the manual", "Enter finds the next")
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self._find)
        self.contents = described(QListWidget(), "Pages")
        self.contents.setStyleSheet(f"* {{ background: transparent; border: 0 }} ::item {{ padding: {GAP}px }}")
        self.contents.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts.values()])
        self.page = toned(QTextBrowser(openLinks=False), "card")
        self.page.setAccessibleName("Page of the manual")
        self.page.setSearchPaths([str(manual_folder())])
        self.page.anchorClicked.connect(self.follow)
        self.contents.currentRowChanged.connect(self._show)
        self.contents.setCurrentRow(0)
        sides = (column(self.search, self.contents, spacing=GAP), 1), (self.page, 4)
        self.setLayout(row(*sides, margin=PAD, spacing=PAD))

    def follow(self, link: QUrl) -> None:
        if not link.isRelative():
            QDesktopServices.openUrl(link)
            return
        if link.path() in self._texts:
            self.contents.setCurrentRow(list(self._texts).index(link.path()))
        for block in self._blocks():
            anchor = re.sub(r"[^\w\- ]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and anchor == link.fragment():
                top = self.page.document().documentLayout().blockBoundingRect(block).top()
                self.page.verticalScrollBar().setValue(round(top))

    def _blocks(self) -> Iterator[QTextBlock]:
        document = self.page.document()
        return map(document.findBlockByNumber, range(document.blockCount()))

    def _show(self, index: int) -> None:
        if index >= 0:
            self.page.setMarkdown(list(self._texts.values())[index])
            self._style()

    def _style(self) -> None:
        """Markdown takes no style sheet."""
        document = self.page.document()
        document.setDocumentMargin(WIDE)
        for table in document.rootFrame().childFrames():
            if isinstance(table, QTextTable):
                _rule(table)
        for block in self._blocks():
            cursor, spacing = QTextCursor(block), block.blockFormat()
            if spacing.headingLevel():
                spacing.setTopMargin(WIDE)
                spacing.setBottomMargin(GAP)
            spacing.setNonBreakableLines(False)
            cursor.setBlockFormat(spacing)
            for part in block.textFormats():
                if part.format.isImageFormat():
                    picture = part.format.toImageFormat()
                    picture.setWidth(
                        min(_WIDEST_PICTURE, QImageReader(str(manual_folder() / picture.name())).size().width())
                    )
                    cursor.setPosition(block.position() + part.start)
                    cursor.setPosition(block.position() + part.start + part.length, QTextCursor.MoveMode.KeepAnchor)
                    cursor.setCharFormat(picture)

    def _filter(self, wanted: str) -> None:
        has_it = [wanted.lower() in text.lower() for text in self._texts.values()]
        for index, is_found in enumerate(has_it):
            self.contents.setRowHidden(index, not is_found)
        if any(has_it) and not has_it[self.contents.currentRow()]:
            self.contents.setCurrentRow(has_it.index(True))
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.find(wanted)

    def _find(self) -> None:
        if not self.page.find(self.search.text()):
            self._filter(self.search.text())
