"""Small controls that the panels share. Each has an accessible name and a tooltip."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from html import escape
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QSize, Qt, QTimer
from PySide6.QtGui import (
    QEnterEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPen,
    QTextDocument,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QComboBox,
    QDialog,
    QDockWidget,
    QFrame,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QTextBrowser,
    QToolButton,
    QWidget,
)

from gdviz.errors import InputError
from gdviz.figures.theme import Theme
from gdviz.gui.look import GAP, TIGHT, WIDE, chrome, icon
from gdviz.gui.rich_text import as_html

W = TypeVar("W", bound=QWidget)
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""Of a row or a column. A number is its share of the spare room, and `None` is empty room."""
Margins = tuple[int, int, int, int]
"""Left, top, right and bottom."""
_WINDOW_FRAME = QSize(8, 48)


def described(widget: W, name: str, tip: str = "") -> W:
    widget.setAccessibleName(name)
    widget.setToolTip(tip or name)
    return widget


def toned(widget: W, tone: str) -> W:
    """The tones are in the style sheet."""
    widget.setProperty("tone", tone)
    widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground, tone in ("card", "banner"))
    return widget


def label(text: str = "", tone: str = "", wrap: bool = False) -> QLabel:
    """Never reads its text as HTML. `tone` is `error`, `muted` or `heading`."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    made.setProperty("tone", tone)
    return made


def show_text(target: QLabel, text: str) -> None:
    """For a label that takes no room while it is empty."""
    target.setText(text)
    target.setVisible(bool(text))


def _boxed(
    direction: QBoxLayout.Direction, *items: Item, margin: int | Margins = 0, spacing: int = TIGHT
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*((margin, margin, margin, margin) if isinstance(margin, int) else margin))
    layout.setSpacing(spacing)
    for item in items:
        part, stretch = item if isinstance(item, tuple) else (item, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)
    return layout


row = partial(_boxed, QBoxLayout.Direction.LeftToRight)
column = partial(_boxed, QBoxLayout.Direction.TopToBottom)


def push_button(text: str, name: str, action: Callable[[], object]) -> QPushButton:
    button = described(QPushButton(text), name)
    button.clicked.connect(lambda: action())
    return button


def single_shot(parent: QObject, milliseconds: int, action: Callable[[], object]) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(action)
    return timer


def fitted(size: QSize, window: QWidget) -> QSize:
    """No larger than the window's screen has room for, with a title bar."""
    return size.boundedTo(window.screen().availableSize() - _WINDOW_FRAME)


def hand_back_keys(control: QWidget) -> None:
    """The playback keys work again once a control lets go of the keyboard. In a dialog it stays where it is."""
    if not control.hasFocus():
        return
    window = control.window()
    if isinstance(window, QDockWidget) and (owner := window.parentWidget()):
        window = owner
        window.activateWindow()
    if not isinstance(window, QDialog):
        window.setFocus()


def is_undo_or_redo(event: QEvent) -> bool:
    """Text fields leave these keys to the document."""
    keys = QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo
    return (
        isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride and any(map(event.matches, keys))
    )


def order_tabs(*regions: QWidget) -> None:
    """Tab goes through the regions in turn, and through each as it is read, whenever its controls were made."""

    def stops(region: QWidget) -> list[QWidget]:
        def reading_place(each: QWidget) -> tuple[int, int]:
            centre = each.mapTo(region, each.rect().center())
            return centre.y() // 12, centre.x()

        shown = (each for each in region.findChildren(QWidget) if each.isVisible() and not each.focusProxy())
        mine = (each for each in shown if each.window() is region.window())
        return sorted((each for each in mine if each.focusPolicy() & Qt.FocusPolicy.TabFocus), key=reading_place)

    for first, second in pairwise(each for region in regions for each in stops(region)):
        if first.window() is second.window():
            QWidget.setTabOrder(first, second)


class Dialog(QDialog):
    """Deleted once it is closed."""

    def __init__(self, parent: QWidget, title: str, width: int, height: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(fitted(QSize(width, height), self))


def draw_name(
    painter: QPainter, box: QRect, text: str, alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignVCenter
) -> None:
    """One line, cut short to fit, with what stands between dollar signs typeset."""
    if "$" not in text:
        painter.drawText(
            box, alignment, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        )
        return
    line, ink = QTextDocument(defaultFont=painter.font(), documentMargin=0), painter.pen().color().name()
    line.setHtml(f"<span style='color: {ink}'>{as_html(text, ink, painter.fontInfo().pixelSize())}</span>")
    spare = max(0, box.width() - line.size().width()) if alignment & Qt.AlignmentFlag.AlignRight else 0
    painter.setClipRect(box)
    painter.translate(box.left() + spare, box.top() + (box.height() - line.size().height()) / 2)
    line.drawContents(painter)


class ElidedLabel(QLabel):
    """One line of plain text that gives way, and never widens the window."""

    def __init__(self, tone: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def enterEvent(self, event: QEnterEvent) -> None:
        is_cut = self.fontMetrics().horizontalAdvance(self.text()) > self.width()
        self.setToolTip(f"<p>{escape(self.text())}</p>" if is_cut else "")

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.drawFrame(painter)
            draw_name(painter, self.rect(), self.text(), self.alignment())


class Button(QToolButton):
    """A click leaves the keyboard where it was, so that the playback keys go on working."""

    icon_scale = 1.0

    def __init__(
        self,
        symbol: str,
        name: str,
        action: Callable[[], object] | None = None,
        text: str = "",
        tip: str = "",
        tone: str = "",
    ) -> None:
        super().__init__(autoRaise=True)
        toned(self, tone).setCursor(Qt.CursorShape.PointingHandCursor)
        self._symbol = symbol
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setText(text)
        style = Qt.ToolButtonStyle
        with_text = style.ToolButtonTextBesideIcon if symbol else style.ToolButtonTextOnly
        self.setToolButtonStyle(with_text if text else style.ToolButtonIconOnly)
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._colour_icon()
        self._fit_to_font()
        if action:
            self.clicked.connect(lambda: action())

    def set_symbol(self, symbol: str) -> None:
        if symbol != self._symbol:
            self._symbol = symbol
            self._colour_icon()

    def _colour_icon(self) -> None:
        if self._symbol:
            muted = QApplication.palette().placeholderText().color().name()
            self.setIcon(icon(self._symbol, chrome().accent if self.property("tone") == "link" else muted))

    def _fit_to_font(self) -> None:
        """So that it grows with the text while presenting."""
        self.setIconSize(QSize(1, 1) * round(self.icon_scale * self.fontMetrics().height()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._colour_icon()
        if event.type() == QEvent.Type.FontChange:
            self._fit_to_font()
        super().changeEvent(event)


class Combo(QComboBox):
    def __init__(self, name: str, choose: Callable[[str], object], tip: str = "") -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=4)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # The usual delegate of a combo box ignores the style sheet.
        self.setItemDelegate(QStyledItemDelegate(self))
        self._options: Mapping[str, str] = {}
        self.activated.connect(lambda index: choose(self.itemData(index)))

    def show_options(self, options: Mapping[str, str], current: str) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            for value, text in options.items():
                self.addItem(text, value)
        self.setCurrentIndex(self.findData(current))

    def snug_width(self) -> int:
        """For the present choice alone."""
        return self.fontMetrics().horizontalAdvance(self.currentText()) + 2 * WIDE

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 3 * GAP, 480))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        x, y = self.width() - 11, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QApplication.palette().placeholderText(), 1.3))
            painter.drawPolyline([QPointF(x - 3.5, y - 1.5), QPointF(x, y + 2), QPointF(x + 3.5, y - 1.5)])

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Field(QLineEdit):
    """Takes effect as it is typed in. A fault is named only once typing ends, since `3e-` is on the way to `3e-4`."""

    def __init__(
        self,
        name: str,
        accept: Callable[[str, Hashable], object],
        fault: Callable[[str], object] = lambda message: None,
        tip: str = "",
    ) -> None:
        super().__init__()
        described(self, name, tip)
        self._accept, self._fault = accept, fault
        self._value, self._error, self._is_typed = "", "", False
        self.textEdited.connect(self._edited)
        self.editingFinished.connect(self._finished)
        self.returnPressed.connect(self._entered)

    def show_value(self, text: str) -> None:
        if text != self._value and not self._is_typed:
            self._error = ""
            self._fault("")
            self.setText(text)
            self.setCursorPosition(0)
        self._value = text

    @property
    def is_faulty(self) -> bool:
        """Its text was refused, so the scene holds another value."""
        return bool(self._error) and self.text() != self._value

    def revert(self) -> None:
        self._is_typed, self._error = False, ""
        self._fault("")
        self.setText(self._value)

    def _edited(self, text: str) -> None:
        self._is_typed, self._error = True, ""
        try:
            self._accept(text, f"typing in {self.accessibleName()}")
            self._fault("")
        except InputError as error:
            self._error = str(error)

    def _finished(self) -> None:
        self._is_typed = False
        self._fault(self._error)

    def _entered(self) -> None:
        # A faulty text keeps the keyboard, to be put right.
        if not self._error:
            hand_back_keys(self)

    def event(self, event: QEvent) -> bool:
        if is_undo_or_redo(event):
            self._is_typed = False
            return False
        return super().event(event)


class HtmlView(QTextBrowser):
    """Rich text to read and copy from. Callers escape whatever a user wrote."""

    def __init__(self, name: str) -> None:
        super().__init__(openLinks=False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._shown: object = None

    def show_html(self, html: str, theme: Theme) -> None:
        if (html, theme) != self._shown:
            self._shown, scrolled = (html, theme), self.verticalScrollBar().value()
            self.document().setDefaultStyleSheet(f".muted {{color: {theme.muted}}} .error {{color: {theme.error}}}")
            self.setHtml(html)
            self.verticalScrollBar().setValue(scrolled)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (
            Qt.Key.Key_Space,
            Qt.Key.Key_Left,
            Qt.Key.Key_Right,
            Qt.Key.Key_Home,
            Qt.Key.Key_End,
        ):
            event.ignore()
        else:
            super().keyPressEvent(event)


class Fold(QWidget):
    """Rarely used settings, folded away under a heading."""

    def __init__(self, title: str, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self.button = Button(
            "chevron-right",
            title,
            lambda: self.unfold(content.isHidden()),
            title,
            "Show or hide these settings",
            "muted",
        )
        self.heading = row(self.button, None)
        self.setLayout(column(self.heading, content))
        content.hide()

    def unfold(self, shown: bool = True) -> None:
        self._content.setVisible(shown)
        self.button.set_symbol("chevron-down" if shown else "chevron-right")
