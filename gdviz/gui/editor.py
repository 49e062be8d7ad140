"""The editor of formulas and rules: highlighting, completion, and errors underlined where they are."""

import re
from collections.abc import Callable

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QKeyEvent, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCompleter, QFrame, QPlainTextEdit, QTextEdit

from gdviz.figures.theme import LIGHT, Theme
from gdviz.formula.functions import FUNCTIONS, SHORTHANDS
from gdviz.formula.lexer import tokenize
from gdviz.formula.reading import MAX_LENGTH
from gdviz.formula.tokens import Token
from gdviz.formula.tree import FormulaError, Span
from gdviz.gui.look import math_font
from gdviz.gui.widgets import described, is_undo_or_redo
from gdviz.notation import GREEK

_WORDS = [
    *(f"{name}(" for name in sorted((*FUNCTIONS, *SHORTHANDS, "ln"))),
    *(name for name in GREEK if name.islower()),
]
_ACCEPTING_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab, Qt.Key.Key_Escape)


def _in_qt_units(text: str, index: int) -> int:
    """Qt counts UTF-16 units, of which a pasted 𝑥 takes two."""
    return len(text[:index].encode("utf-16-le", "surrogatepass")) // 2


class _Highlighter(QSyntaxHighlighter):
    theme: Theme = LIGHT

    def highlightBlock(self, text: str) -> None:
        colours = {"number": self.theme.runs[1], "constant": self.theme.runs[1], "function": self.theme.carried}
        code = text[:MAX_LENGTH].partition("#")[0]
        self.setFormat(_in_qt_units(text, len(code)), len(text), QColor(self.theme.muted))
        for token in self._tokens(code):
            if token.kind in colours:
                start, end = (_in_qt_units(text, index) for index in token.span)
                self.setFormat(start, end - start, QColor(colours[token.kind]))

    def _tokens(self, code: str) -> list[Token]:
        try:
            return tokenize(code)
        except FormulaError as error:
            return self._tokens(code[: min(error.span[0], len(code) - 1)])


class Editor(QPlainTextEdit):
    def __init__(
        self, name: str, tip: str, edited: Callable[[str], None], is_formula: bool = False, completes: bool = True
    ) -> None:
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        described(self, name, tip)
        self.setFont(math_font(1.15 if is_formula else 1))
        self.setFrameShape(QFrame.Shape.NoFrame)
        # Lines wrap, yet one may be a pixel too long, and Qt would then show and hide this bar without end.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setProperty("tone", "" if is_formula else "field")
        self._is_formula, self._completes, self._edited = is_formula, completes, edited
        self._text = ""
        self._highlighter = _Highlighter(self.document())
        self.completer = QCompleter(_WORDS, self)
        self.completer.setWidget(self)
        self.completer.activated.connect(self._complete)
        self.textChanged.connect(self._changed)

    @property
    def is_faulty(self) -> bool:
        """Its text was refused, so the scene holds other text."""
        return bool(self.extraSelections())

    def show_text(self, text: str) -> None:
        with QSignalBlocker(self):
            self._text = text
            self.setPlainText(text)
        self.underline(None)

    def set_theme(self, theme: Theme) -> None:
        if theme != self._highlighter.theme:
            self._highlighter.theme = theme
            self._highlighter.rehighlight()

    def underline(self, span: Span | None) -> None:
        if span is None:
            self.setExtraSelections([])
            return
        text, cursor = self.toPlainText(), self.textCursor()
        start = max(0, min(span[0], len(text) - 1))
        cursor.setPosition(_in_qt_units(text, start))
        cursor.setPosition(_in_qt_units(text, max(span[1], start + 1)), QTextCursor.MoveMode.KeepAnchor)
        style, colour = QTextCharFormat(), QColor(self._highlighter.theme.error)
        style.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        style.setUnderlineColor(colour)
        colour.setAlpha(45)
        style.setBackground(colour)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, style
        self.setExtraSelections([selection])

    def _changed(self) -> None:
        # Highlighting also counts as a change of the text.
        if (text := self.toPlainText()) != self._text:
            self._text = text
            self._edited(text)

    def event(self, event: QEvent) -> bool:
        return not is_undo_or_redo(event) and super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completer.popup()
        assert popup
        if popup.isVisible() and event.key() in _ACCEPTING_KEYS:
            event.ignore()
        elif event.key() in _ACCEPTING_KEYS[:2] and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif self._is_formula and event.key() in _ACCEPTING_KEYS:
            # The playback keys work again once the editor lets go of the keyboard.
            self.window().setFocus()
        else:
            super().keyPressEvent(event)
            self._offer(event.text())

    def _offer(self, typed: str) -> None:
        cursor, popup = self.textCursor(), self.completer.popup()
        assert popup
        word = re.search(
            "[a-z]{2,}$", cursor.block().text()[max(0, cursor.positionInBlock() - 12) : cursor.positionInBlock()]
        )
        self.completer.setCompletionPrefix(word[0] if word else "")
        if word and typed.isalpha() and self._completes and self.completer.completionCount() and word[0] not in _WORDS:
            place = self.cursorRect()
            place.setWidth(140)
            self.completer.complete(place)
            popup.setCurrentIndex(self.completer.completionModel().index(0, 0))
        else:
            popup.hide()

    def _complete(self, word: str) -> None:
        self.insertPlainText(word[len(self.completer.completionPrefix()) :])
