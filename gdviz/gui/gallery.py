"""The galleries of examples and of lessons. Their pictures are drawn only once one is opened."""

from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import (
    QApplication,
    QCheckBox,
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
from gdviz.gui.widgets import Dialog, column, described, label, push_button, row, single_shot
from gdviz.gui.worker import Job
from gdviz.notation import counted
from gdviz.render.stills import thumbnail
from gdviz.scene.edits import new_scene, with_example
from gdviz.scene.library import chapters, lesson_slides, presets
from gdviz.scene.scene import SOURCES, Scene, Slides
from gdviz.scene.solving import solving
from gdviz.scene.source import FormulaSource
from gdviz.scene.storage import slide_of

_THUMBNAIL = QSize(200, 132)
_CELL = _THUMBNAIL + QSize(PAD, 56)
_HEADING_HEIGHT = 34
_LULL_MILLISECONDS = 60
_drawn: dict[tuple[str, Theme, int], dict[int, QImage]] = {}
"""By gallery, theme and width, so that a gallery's pictures are there at once when it is opened again."""


class Exhibit(NamedTuple):
    title: str
    kind: str = ""
    caption: str = ""
    slides: Slides = ()
    """Without any, it is the heading of those that follow."""

    @property
    def scene(self) -> Scene:
        return slide_of(self.slides, None)


def examples() -> list[Exhibit]:
    found = [
        Exhibit(each.title, "One variable" if len(each.start) == 1 else "Two variables", "", (each.scene(),))
        for each in sorted(presets().values(), key=lambda each: len(each.start) == 1)
    ]
    for kind in SOURCES:
        name = kind.__name__.removesuffix("Source")
        found += [Exhibit(title, name, "", (new_scene(source),)) for title, source in kind.built_in().items()]
    return found


def lessons() -> list[Exhibit]:
    found = []
    for chapter, (title, names) in enumerate(chapters().items(), 1):
        found.append(Exhibit(f"{chapter}   {title}"))
        for number, (name, about) in enumerate(names.items(), 1):
            slides = lesson_slides(name)
            kind = f"Lesson {chapter}.{number}, {counted(len(slides), 'slide')}"
            found.append(Exhibit(slides[0].title, kind, about, slides))
    return found


def _caption(exhibit: Exhibit) -> str:
    """In HTML. An example that is a formula shows that."""
    if not exhibit.caption and isinstance(source := exhibit.scene.source, FormulaSource):
        return math_span(function_text(read_formula(source.text)), QApplication.font().pointSizeF())
    return escape(exhibit.caption)


def _words(exhibit: Exhibit) -> str:
    on_slides = (f"{each.title} {each.caption}" for each in exhibit.slides)
    return " ".join([exhibit.title, exhibit.kind, exhibit.caption, *on_slides])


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
        if self._gallery.exhibits[index.row()].slides:
            return _CELL
        # A heading fills its line.
        return QSize(self._gallery.list.viewport().width() - WIDE, _HEADING_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        exhibit, theme = self._gallery.exhibits[index.row()], self._gallery.document.theme
        painter.save()
        if exhibit.slides:
            self._paint_tile(painter, option, exhibit, self._gallery.pictures.get(index.row()))
        else:
            font = painter.font()
            font.setBold(True)
            font.setPointSizeF(1.25 * font.pointSizeF())
            painter.setFont(font)
            painter.setPen(QColor(theme.ink))
            painter.drawText(option.rect.adjusted(GAP, 0, 0, 0), Qt.AlignmentFlag.AlignBottom, exhibit.title)
        painter.restore()

    def _paint_tile(
        self, painter: QPainter, option: QStyleOptionViewItem, exhibit: Exhibit, image: QImage | None
    ) -> None:
        theme = self._gallery.document.theme
        picture = QRect(option.rect.left() + GAP, option.rect.top() + GAP, _THUMBNAIL.width(), _THUMBNAIL.height())
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(picture), RADIUS, RADIUS)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(outline, QColor(theme.paper))
        if image:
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


class Gallery(Dialog):
    def __init__(self, document: Document, parent: QWidget, title: str, exhibits: list[Exhibit]) -> None:
        super().__init__(parent, title, 4 * _CELL.width() + 2 * WIDE + TIGHT, 700)
        self.document, self.exhibits = document, exhibits
        self._size = _THUMBNAIL * self.devicePixelRatioF()
        self.pictures = _drawn.setdefault((title, document.theme, self._size.width()), {})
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
        for index, each in enumerate(exhibits):
            if not each.slides:
                self.list.item(index).setFlags(Qt.ItemFlag.NoItemFlags)
        self.keep = described(QCheckBox("Keep my runs"), "Keep my runs", "Race the runs that are open on this example")
        # Those of a lesson or a slide were chosen to show something.
        self.keep.setChecked(bool(document.scene.caption or document.deck.slides[1:]))
        self.name, self.caption = label(tone="heading"), label(tone="muted", wrap=True)
        self.caption.setTextFormat(Qt.TextFormat.RichText)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.caption.setFixedHeight(2 * self.fontMetrics().height())
        self.open_button = push_button("Open", "Open the chosen one", self._open)
        self.open_button.setDefault(True)
        self.list.itemDoubleClicked.connect(self._open)
        self.list.currentRowChanged.connect(self._describe)
        top = row(self.search, margin=(GAP, 0, GAP, 0))
        about = column(self.name, self.caption)
        bottom = row((about, 1), self.keep, self.open_button, margin=(GAP, GAP, GAP, 0), spacing=WIDE)
        self.setLayout(column(top, self.list, bottom, margin=PAD, spacing=GAP))
        self.list.setCurrentRow(self._rows()[0])
        self.list.setFocus()
        self.job = self._draw_pictures()
        self._lull = single_shot(self, _LULL_MILLISECONDS, self._redirect)
        self.list.verticalScrollBar().valueChanged.connect(lambda _: self._lull.start())

    def _draw_pictures(self) -> Job:
        """Of those that the search has left, from the first in sight onward."""
        rows = [index for index in self._rows() if index not in self.pictures]
        rows.sort(key=lambda index: self.list.visualItemRect(self.list.item(index)).bottom() < 0)
        scenes, theme, size = {index: self.exhibits[index].scene for index in rows}, self.document.theme, self._size
        job = Job(lambda _: _thumbnails(scenes, theme, size), self._show, self.document.report)
        return self.document.export_worker.submit(job)

    def _redirect(self) -> None:
        self.job.cancel()
        self.job = self._draw_pictures()

    def _rows(self) -> list[int]:
        return [index for index, each in enumerate(self.exhibits) if each.slides and not self.list.isRowHidden(index)]

    def _filter(self, text: str) -> None:
        """A heading's words count for all under it, and it shows while any of them does."""
        heading: int | None = None
        for index, each in enumerate(self.exhibits):
            heading = heading if each.slides else index
            words = f"{_words(each)} {'' if heading is None else self.exhibits[heading].title}".lower()
            matches = bool(each.slides) and all(word in words for word in text.lower().split())
            self.list.setRowHidden(index, not matches)
            if matches and heading is not None:
                self.list.setRowHidden(heading, False)
        self.list.setCurrentRow(next(iter(self._rows()), -1))
        self._redirect()

    def _chosen(self) -> Exhibit | None:
        return self.exhibits[index] if (index := self.list.currentRow()) in self._rows() else None

    def _describe(self) -> None:
        chosen, scene = self._chosen(), self.document.scene
        self.open_button.setEnabled(bool(chosen))
        self.name.setText(chosen.title if chosen else "Nothing matches.")
        self.caption.setText(_caption(chosen) if chosen else "")
        is_alike = chosen and len(chosen.slides) == 1 and type(chosen.scene.source) is type(scene.source)
        self.keep.setVisible(bool(is_alike and scene.runs) and not any(run.path for run in scene.runs))

    def _show(self, thumbnails: list[tuple[int, QImage] | None]) -> None:
        if arrived := dict(filter(None, thumbnails)):
            self.pictures |= arrived
            self.list.viewport().update()

    def _open(self) -> None:
        if (chosen := self._chosen()) is None:
            return
        if self.keep.isChecked() and not self.keep.isHidden():
            self.document.attempt(lambda scene: with_example(scene, chosen.scene))
            self.document.playhead.restart()
        else:
            self.document.load(chosen.slides if chosen.slides[1:] else chosen.scene)
        self.accept()

    def done(self, result: int) -> None:
        self._lull.stop()
        self.job.cancel()
        super().done(result)
