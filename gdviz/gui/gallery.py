"""The galleries of examples and of lessons. Their pictures are drawn only once one is opened."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QLineEdit,
    QListView,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from gdviz.figures.theme import Theme
from gdviz.formula.reading import read_formula
from gdviz.formula.typesetting import function_text
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, RADIUS, TIGHT, WIDE, chrome
from gdviz.gui.spelling import math_span
from gdviz.gui.widgets import Dialog, column, described, label, push_button, row
from gdviz.gui.worker import Job
from gdviz.render.stills import thumbnail
from gdviz.scene.edits import new_scene
from gdviz.scene.library import lesson, lesson_files, presets
from gdviz.scene.scene import SOURCES, Scene
from gdviz.scene.solving import solving
from gdviz.scene.source import FormulaSource

_THUMBNAIL = QSize(200, 132)
_CELL = _THUMBNAIL + QSize(PAD, 56)


class Exhibit(NamedTuple):
    title: str
    kind: str
    caption: str
    scene: Scene


def examples() -> list[Exhibit]:
    found = [
        Exhibit(each.title, "One variable" if len(each.start) == 1 else "Two variables", "", each.scene())
        for each in sorted(presets().values(), key=lambda each: len(each.start) == 1)
    ]
    for kind in SOURCES:
        name = kind.__name__.removesuffix("Source")
        found += [Exhibit(title, name, "", new_scene(source)) for title, source in kind.built_in().items()]
    return found


def lessons() -> list[Exhibit]:
    scenes = map(lesson, lesson_files())
    return [Exhibit(each.title, f"Lesson {place}", each.caption, each) for place, each in enumerate(scenes, 1)]


def _caption(exhibit: Exhibit) -> str:
    """In HTML. An example that is a formula shows that."""
    if not exhibit.caption and isinstance(source := exhibit.scene.source, FormulaSource):
        return math_span(function_text(read_formula(source.text)), QApplication.font().pointSizeF())
    return escape(exhibit.caption)


def _thumbnails(scenes: dict[int, Scene], theme: Theme, size: QSize) -> Iterator[tuple[int, QImage] | None]:
    for index, scene in scenes.items():
        for result in solving(scene):  # noqa: B007
            yield None
        yield index, thumbnail(result, (size.width(), size.height()), theme)


class _Tile(QStyledItemDelegate):
    def __init__(self, gallery: "Gallery") -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return _CELL

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        exhibit, theme = self._gallery.exhibits[index.row()], self._gallery.document.theme
        picture = QRect(option.rect.left() + GAP, option.rect.top() + GAP, _THUMBNAIL.width(), _THUMBNAIL.height())
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(picture), RADIUS, RADIUS)
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(outline, QColor(theme.paper))
        if image := self._gallery.pictures.get(index.row()):
            painter.setClipPath(outline)
            painter.drawImage(picture, image)
            painter.setClipping(False)
        is_chosen = bool(option.state & QStyle.StateFlag.State_Selected)
        painter.strokePath(outline, QPen(QColor(chrome().accent), 3) if is_chosen else QPen(QColor(chrome().edge), 1.5))
        line = QRect(picture.left(), picture.bottom() + GAP, picture.width(), option.fontMetrics.height())
        for text, colour, is_bold in ((exhibit.title, theme.ink, True), (exhibit.kind, theme.muted, False)):
            font = painter.font()
            font.setBold(is_bold)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(line, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, line.width()))
            line.translate(0, line.height())
        painter.restore()


class Gallery(Dialog):
    def __init__(self, document: Document, parent: QWidget, title: str, exhibits: list[Exhibit]) -> None:
        super().__init__(parent, title, 4 * _CELL.width() + 2 * WIDE + TIGHT, 700)
        self.document, self.exhibits = document, exhibits
        self.pictures: dict[int, QImage] = {}
        self.search = described(QLineEdit(placeholderText="Search"), "Search", "Words of a title or a caption")
        self.search.textChanged.connect(self._filter)
        self.list = described(QListWidget(), title, "Double-click to open")
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setStyleSheet("QListWidget { background: transparent }")
        self.list.setItemDelegate(_Tile(self))
        self.list.setViewMode(QListView.ViewMode.IconMode)
        self.list.setResizeMode(QListView.ResizeMode.Adjust)
        self.list.setMovement(QListView.Movement.Static)
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.addItems([each.title for each in exhibits])
        self.name, self.caption = label(tone="heading"), label(tone="muted", wrap=True)
        self.caption.setTextFormat(Qt.TextFormat.RichText)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption.setFixedHeight(3 * self.fontMetrics().height())
        self.open_button = push_button("Open", "Open the chosen one", self._open)
        self.open_button.setDefault(True)
        self.list.itemDoubleClicked.connect(self._open)
        self.list.currentRowChanged.connect(self._describe)
        self.list.setCurrentRow(0)
        top = row(self.search, margin=(GAP, 0, GAP, 0))
        bottom = row((column(self.name, self.caption), 1), self.open_button, margin=(GAP, GAP, GAP, 0), spacing=WIDE)
        self.setLayout(column(top, self.list, bottom, margin=PAD, spacing=GAP))
        self.list.setFocus()
        self.job = self._draw_pictures()

    def _draw_pictures(self) -> Job:
        """Of those that the search has left."""
        scenes = {index: self.exhibits[index].scene for index in self._rows() if index not in self.pictures}
        theme, size = self.document.theme, _THUMBNAIL * self.devicePixelRatioF()
        job = Job(lambda _: _thumbnails(scenes, theme, size), self._show, self.document.report)
        return self.document.export_worker.submit(job)

    def _rows(self) -> list[int]:
        return [index for index in range(self.list.count()) if not self.list.isRowHidden(index)]

    def _filter(self, text: str) -> None:
        for index, each in enumerate(self.exhibits):
            words = f"{each.title} {each.kind} {each.caption}".lower()
            self.list.setRowHidden(index, not all(word in words for word in text.lower().split()))
        self.list.setCurrentRow(next(iter(self._rows()), -1))
        self.job.cancel()
        self.job = self._draw_pictures()

    def _describe(self, index: int) -> None:
        self.open_button.setEnabled(index >= 0)
        self.name.setText(self.exhibits[index].title if index >= 0 else "Nothing matches.")
        self.caption.setText(_caption(self.exhibits[index]) if index >= 0 else "")

    def _show(self, thumbnails: list[tuple[int, QImage] | None]) -> None:
        if arrived := dict(filter(None, thumbnails)):
            self.pictures |= arrived
            self.list.viewport().update()

    def _open(self) -> None:
        self.document.load(self.exhibits[self.list.currentRow()].scene)
        self.accept()

    def done(self, result: int) -> None:
        self.job.cancel()
        super().done(result)
