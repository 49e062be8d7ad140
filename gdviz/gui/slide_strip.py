"""The column of thumbnails, which shows only while there are several slides."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QRectF, QSignalBlocker, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QFrame, QListWidget, QMenu, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from gdviz.gui.document import Document
from gdviz.gui.look import GAP, RADIUS, TIGHT, chrome
from gdviz.gui.lookahead import Lookahead
from gdviz.gui.menus import Menus
from gdviz.gui.widgets import Button, column, described, draw_name, row
from gdviz.scene.deck import is_question

_PICTURE = QSize(132, 80)
_SCROLL_BAR = 9
_DRAG_DISTANCE = 8
_ITEMS = ("New slide", "Duplicate the slide", "Delete the slide", "Move the slide up", "Move the slide down")


class _Tile(QStyledItemDelegate):
    def __init__(self, slides: "_SlideList") -> None:
        super().__init__(slides)
        self._slides = slides

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return _PICTURE + QSize(2 * TIGHT, option.fontMetrics.height() + 2 * GAP)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        slides, theme = self._slides, self._slides.document.theme
        picture, outline = (
            QRect(option.rect.left() + TIGHT, option.rect.top() + TIGHT, *_PICTURE.toTuple()),
            QPainterPath(),
        )
        outline.addRoundedRect(QRectF(picture), RADIUS, RADIUS)
        is_open = index.row() == slides.document.index
        painter.save()
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        painter.fillPath(outline, QColor(theme.paper))
        if slides.is_veiled(index.row()):
            painter.setPen(QColor(theme.muted))
            painter.drawText(picture, Qt.AlignmentFlag.AlignCenter, "Predict first")
        elif image := slides.picture(index.row()):
            painter.setClipPath(outline)
            painter.drawImage(picture, image)
            painter.setClipping(False)
        width = 3.5 if slides.hasFocus() else 2.2
        painter.strokePath(
            outline, QPen(QColor(chrome().accent), width) if is_open else QPen(QColor(chrome().edge), 1.5)
        )
        painter.setPen(QColor(theme.ink if is_open else theme.muted))
        line = QRect(picture.left(), picture.bottom() + TIGHT + 1, picture.width(), option.fontMetrics.height())
        draw_name(painter, line, index.data())
        painter.restore()


class _SlideList(QListWidget):
    def __init__(self, document: Document, lookahead: Lookahead, menus: Menus) -> None:
        super().__init__()
        self.document, self._lookahead, self._menus = document, lookahead, menus
        described(self, "Slides", "Drag a slide to move it. Right-click for more.")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setStyleSheet("QListWidget { background: transparent; outline: 0 }")
        self.setItemDelegate(_Tile(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.menu = QMenu(self)
        self.menu.addActions([menus.actions[name] for name in (*_ITEMS, "Title and caption…")])
        self._drag: tuple[int, object] | None = None
        self._last_picture: QImage | None = None
        self.currentRowChanged.connect(lambda index: document.go_to(index) if index >= 0 else None)
        self.verticalScrollBar().valueChanged.connect(lookahead.wake)
        lookahead.pictured.connect(self.viewport().update)
        lookahead.thumbnails_wanted = self._wanted
        document.changed.connect(self.refresh)
        document.turned.connect(self._forget_picture)

    def _forget_picture(self) -> None:
        self._last_picture = None

    def is_veiled(self, index: int) -> bool:
        """While a question is in view, the slides that answer it show nothing."""
        return index > self.document.index and is_question(self.document.scene)

    def picture(self, index: int) -> QImage | None:
        slides = self.document.as_shown().slides
        image = self._lookahead.picture(slides[index]) if index < len(slides) else None
        if index == self.document.index:
            # While it is edited, its last picture stands in.
            image = self._last_picture = image or self._last_picture
        return image

    def _wanted(self) -> tuple[list[int], QSize]:
        rows = range(min(self.count(), len(self.document.deck.slides))) if self.isVisible() else ()
        seen = [index for index in rows if self.visualItemRect(self.item(index)).intersects(self.viewport().rect())]
        return seen, _PICTURE * max(2, self.devicePixelRatioF())

    def refresh(self) -> None:
        deck = self.document.deck
        titles = ["" if self.is_veiled(index) else scene.title for index, scene in enumerate(deck.slides)]
        texts = [f"{number}  {' '.join(title[:200].split())}" for number, title in enumerate(titles, 1)]
        with QSignalBlocker(self):
            while self.count() > len(texts):
                self.takeItem(self.count() - 1)
            self.addItems(texts[self.count() :])
            for index, text in enumerate(texts):
                self.item(index).setText(text)
            if self.currentRow() != deck.index:
                self.setCurrentRow(deck.index)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lookahead.wake()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self.indexAt(event.position().toPoint()).row()) >= 0:
            self.document.go_to(index)
            if event.button() == Qt.MouseButton.LeftButton:
                self._drag = round(event.position().y()), object()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._menus.actions["Title and caption…"].trigger()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag and abs(event.position().y() - self._drag[0]) >= _DRAG_DISTANCE:
            place = int((event.position().y() + self.verticalOffset()) // self.sizeHintForRow(0))
            self.document.rearrange(lambda deck: deck.moved(place), self._drag[1])

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self._menus.actions["Delete the slide"].trigger()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home, Qt.Key.Key_End):
            super().keyPressEvent(event)
        else:
            event.ignore()


class SlideStrip(QWidget):
    def __init__(self, document: Document, lookahead: Lookahead, menus: Menus) -> None:
        super().__init__()
        self.list = _SlideList(document, lookahead, menus)

        def button(symbol: str, item: str) -> Button:
            action = menus.actions[item]
            return Button(symbol, item, action.trigger, tip=f"{item} ({action.data()})" if action.data() else item)

        self.add, self.duplicate, self.delete = map(button, ("plus", "content-copy", "delete-outline"), _ITEMS)
        buttons = row(self.add, None, self.duplicate, None, self.delete, margin=(GAP, 0, GAP + _SCROLL_BAR, 0))
        self.setLayout(column((self.list, 1), buttons))
        self.setFixedWidth(_PICTURE.width() + 2 * TIGHT + _SCROLL_BAR)
        self.list.refresh()
