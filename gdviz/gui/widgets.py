"""Small controls that the panels share. Each has an accessible name and a tooltip."""

import math
from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, QPointF, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import (
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QPolygonF,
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
    QSlider,
    QStyle,
    QTextBrowser,
    QToolButton,
    QWidget,
)

from gdviz.errors import InputError
from gdviz.figures.theme import Theme
from gdviz.gui.look import icon

W = TypeVar("W", bound=QWidget)
Item = QWidget | QLayout | tuple[QWidget | QLayout, int] | None
"""Of a row or a column. A number is its share of the spare room, and `None` is empty room."""
_NOTCHES = 1000
_WINDOW_FRAME = QSize(8, 48)


def described(widget: W, name: str, tip: str = "") -> W:
    widget.setAccessibleName(name)
    widget.setToolTip(tip or name)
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


def _boxed(direction: QBoxLayout.Direction, *items: Item, margin: int = 0, spacing: int = 4) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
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


class Dialog(QDialog):
    """Deleted once it is closed."""

    def __init__(self, parent: QWidget, title: str, width: int, height: int) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(fitted(QSize(width, height), self))


class ElidedLabel(QLabel):
    """One line of plain text that gives way, and never widens the window."""

    def __init__(self, tone: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
            painter.drawText(self.rect(), self.alignment(), text)


class Button(QToolButton):
    """A click leaves the keyboard where it was, so that the playback keys go on working."""

    def __init__(
        self,
        symbol: str,
        name: str,
        action: Callable[[], object] | None = None,
        text: str = "",
        tip: str = "",
    ) -> None:
        super().__init__(autoRaise=True)
        self._symbol = symbol
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setText(text)
        self.setToolButtonStyle(
            Qt.ToolButtonStyle.ToolButtonTextBesideIcon if text else Qt.ToolButtonStyle.ToolButtonIconOnly
        )
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._colour_icon()
        if action:
            self.clicked.connect(lambda: action())

    def set_symbol(self, symbol: str) -> None:
        if symbol != self._symbol:
            self._symbol = symbol
            self._colour_icon()

    def _colour_icon(self) -> None:
        if self._symbol:
            self.setIcon(icon(self._symbol, QApplication.palette().buttonText().color().name()))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange):
            self._colour_icon()
        super().changeEvent(event)


class Combo(QComboBox):
    def __init__(self, name: str, choose: Callable[[str], object], tip: str = "") -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=4)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._options: Mapping[str, str] = {}
        self.activated.connect(lambda index: choose(self.itemData(index)))

    def show_options(self, options: Mapping[str, str], current: str) -> None:
        if list(options.items()) != list(self._options.items()):
            self._options = options
            self.clear()
            for value, text in options.items():
                self.addItem(text, value)
        self.setCurrentIndex(self.findData(current))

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


class Slider(QSlider):
    """`slide` gets the share of the way along, and a gesture that makes one drag one undo."""

    def __init__(self, name: str, slide: Callable[[float, Hashable], object], tip: str = "") -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(_NOTCHES)
        self.setSingleStep(_NOTCHES // 100)
        described(self, name, tip).setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._drag: object = None
        self._mark: float | None = None
        self.valueChanged.connect(lambda value: slide(value / self.maximum(), self._drag or f"sliding {name}"))

    def show_share(self, share: float, mark: float | None = None) -> None:
        if not self._drag and math.isfinite(share):
            with QSignalBlocker(self):
                self.setValue(round(self.maximum() * min(max(share, 0), 1)))
        if mark != self._mark:
            self._mark = mark
            self.update()

    @property
    def is_dragged(self) -> bool:
        return self._drag is not None

    def _jump(self, event: QMouseEvent) -> None:
        self.setValue(
            QStyle.sliderValueFromPosition(0, self.maximum(), round(event.position().x()) - 7, self.width() - 14)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag = object()
        self._jump(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._jump(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._mark is not None and 0 <= self._mark <= 1:
            x = 7 + self._mark * (self.width() - 14)
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QApplication.palette().brush(QPalette.ColorRole.BrightText))
                painter.drawPolygon(QPolygonF([QPointF(x - 4, 0), QPointF(x + 4, 0), QPointF(x, self.height() / 2)]))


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
            muted = f"color: {theme.muted};"
            self.document().setDefaultStyleSheet(
                f".muted {{{muted}}} .note {{{muted} padding-left: 16px; padding-top: 0}}"
            )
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
        )
        self.setLayout(column(self.button, content, spacing=2))
        content.hide()

    def unfold(self, shown: bool = True) -> None:
        self._content.setVisible(shown)
        self.button.set_symbol("chevron-down" if shown else "chevron-right")
