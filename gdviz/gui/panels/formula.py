"""The formula at the top. At rest it is typeset, and a click or Tab opens its text beside it."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QFocusEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QSizePolicy

from gdviz.formula.reading import read_formula
from gdviz.formula.tree import FormulaError
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.look import GAP, PAD, TIGHT, math_font
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.typeset_formula import TypesetFormula
from gdviz.gui.widgets import Button, label, row, show_text, toned
from gdviz.scene.edits import with_formula
from gdviz.scene.source import FormulaSource

_HEIGHT = 48
_MOST_LINES = 6
_ANY_WIDTH = 100_000
_TYPING = "typing a formula"
_TIP = "The function to minimise, such as (1-x)^2 + 100(y-x^2)^2. Shift+Enter begins a new line."


class FormulaBar(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        toned(self, "card")
        self.editor = Editor("Formula", _TIP, self._typed, is_formula=True)
        self.editor.setPlaceholderText("Type a formula, such as x^2 + y^2")
        self.typeset = TypesetFormula(document)
        self.typeset.clicked.connect(self.edit)
        self.fault, self.hint = label(tone="error", wrap=True), label("click to edit", "muted")
        self.hint.setContentsMargins(GAP, 0, GAP, 0)
        self.fault.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.gradient = Button("", "Gradient", self.typeset.enlarge, "∇f", "Show f and its exact gradient, large")
        self.gradient.setFont(math_font(italic=True))
        shares = (self.editor, 1), (self.typeset, 1), (self.fault, 1)
        for widget, _ in shares:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.editor.document().setDocumentMargin(TIGHT)
        self.setLayout(row(*shares, self.hint, self.gradient, margin=(GAP, 1, GAP, 1), spacing=GAP))
        self._accepted: str | None = None
        self._error, self._is_editing = "", False
        self.editor.installEventFilter(self)
        self.editor.document().documentLayout().documentSizeChanged.connect(self._fit_height)

    def edit(self) -> None:
        self.editor.setFocus()
        self.editor.moveCursor(QTextCursor.MoveOperation.End)

    def mousePressEvent(self, event: QEvent) -> None:
        self.edit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        passing = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason
        if isinstance(event, QFocusEvent) and (
            event.gotFocus() or (event.lostFocus() and event.reason() not in passing)
        ):
            self._is_editing = event.gotFocus()
            self.refresh_if_shown()
        elif event.type() == QEvent.Type.Resize:
            self._fit_height()
        return False

    def _typed(self, text: str) -> None:
        try:
            read_formula(text)
        except FormulaError as error:
            # Beside a table or a graph, the box is rightly empty.
            is_at_rest = text == self._accepted == ""
            self._error, self.document.message = "" if is_at_rest else error.reason, ""
            self.editor.underline(None if is_at_rest else error.span)
        else:
            self._error, self._accepted = "", text
            self.editor.underline(None)
            self.document.edit(with_formula(self.document.before(_TYPING), text), _TYPING)
        self.refresh()

    def restore(self) -> None:
        self._accepted = None
        self.refresh()

    @property
    def is_open(self) -> bool:
        """Text with a fault stays in sight, since the typeset formula is not what it says."""
        return self._is_editing or bool(self._error) or bool(self._accepted and self.document.fault)

    def refresh(self) -> None:
        source = self.document.scene.source
        text = source.text if isinstance(source, FormulaSource) else ""
        if text != self._accepted:
            self._accepted, self._error = text, ""
            self.editor.show_text(text)
        self.editor.set_theme(self.document.theme)
        message = f"{self.document.message} {self._error}".strip()
        show_text(self.fault, message)
        # Closed, the editor has no width. It is not hidden, so that Tab still reaches it.
        self.editor.setMaximumWidth(_ANY_WIDTH if self.is_open else 0)
        self.typeset.setVisible(not (message and self.is_open))
        self.hint.setText("click to edit" if text else "click to type a formula")
        self.hint.setVisible(not (message or self.is_open))
        self.gradient.setVisible(bool(text) and not message)
        self.typeset.show_problem()
        self._fit_height()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_height()

    def _fit_height(self) -> None:
        editor = self.editor
        wrapped = int(editor.document().size().height()) if editor.width() > _HEIGHT else 0
        lines = min(max(wrapped, editor.blockCount()), _MOST_LINES) if self.is_open else 1
        text_height = lines * (editor.fontMetrics().lineSpacing() + 1) + 2 * TIGHT + 1
        message_height = self.fault.heightForWidth(self.width() // 2 - PAD) + GAP if self.fault.text() else 0
        self.setFixedHeight(max(_HEIGHT, text_height + PAD, min(message_height, 3 * _HEIGHT)))
        editor.setViewportMargins(0, (self.height() - text_height) // 2 - 1, 0, 0)
        # Left to Qt, a scroll bar could cause the very line that makes room for all, and so come and go.
        is_cut = self.is_open and max(wrapped, editor.blockCount()) > _MOST_LINES
        policy = Qt.ScrollBarPolicy.ScrollBarAlwaysOn if is_cut else Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        if policy != editor.verticalScrollBarPolicy():
            editor.setVerticalScrollBarPolicy(policy)
