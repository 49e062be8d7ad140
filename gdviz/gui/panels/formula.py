"""The bar at the top: examples, the formula, and how it was read."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from gdviz.figures.marks import Box
from gdviz.figures.view import NotReady
from gdviz.formula.reading import read_formula
from gdviz.formula.tree import FormulaError
from gdviz.formula.typesetting import function_latex, gradient_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, described, label, row
from gdviz.problems.formula import FormulaProblem
from gdviz.render.painter import paint_svg
from gdviz.scene.edits import new_scene, with_formula
from gdviz.scene.library import presets
from gdviz.scene.scene import SOURCES, Scene
from gdviz.scene.source import FormulaSource

_HEIGHT = 58
_TYPESETTING_DELAY = 70
_TYPING = "typing a formula"


class Reading(QWidget):
    """f above ∇f, typeset."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        described(self, "The formula as it was read", "How gdviz reads the formula, and its exact gradient")
        self.document, self.store = document, WorkerStore(document, self.update)
        self.lines: tuple[str, ...] = ()
        self._shown: object = None
        # Typesetting waits a moment for the plots, which matter more.
        self._delay = QTimer(self, singleShot=True, interval=_TYPESETTING_DELAY)
        self._delay.timeout.connect(self.update)

    @property
    def is_busy(self) -> bool:
        return self._delay.isActive() or self.store.is_busy

    def show_problem(self) -> None:
        shown = self.document.result and self.document.result.problem.title, self.document.theme
        if shown != self._shown:
            self._shown = shown
            self._delay.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        problem = self.document.result.problem if self.document.result else None
        if not isinstance(problem, FormulaProblem):
            return

        def typeset_lines() -> Iterator[tuple[str, ...]]:
            yield (function := typeset(function_latex(problem.formula)), "")
            yield function, typeset(gradient_latex(problem.formula))

        if not self._delay.isActive():
            with suppress(NotReady):
                self.lines = self.store.need("typeset", problem.formula, typeset_lines, slow=True)
        theme, half = self.document.theme, self.height() / 2
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (svg, colour) in enumerate(zip(self.lines, (theme.ink, theme.muted), strict=False)):
                if svg:
                    paint_svg(painter, svg, Box(6, index * half, self.width() - 8, half), colour, 0.64, align=0)


class FormulaBar(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.examples = Button(
            "shape-outline", "Examples", text="Examples", tip="Ready-made functions, data sets and graphs"
        )
        self.examples.setMenu(menu := QMenu(self))
        self.fill_examples(menu)
        self.editor = Editor(
            "Formula", "The function to minimise, such as (1-x)^2 + 100(y-x^2)^2", self._typed, one_line=True
        )
        self.editor.setPlaceholderText("Type a formula, such as x^2 + y^2")
        self.editor.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.reading, self.fault, self.title = (
            Reading(document),
            label(tone="error", wrap=True),
            label(wrap=True),
        )
        self.fault.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(self.examples, self.editor, self.reading, self.title, self.fault, margin=3, spacing=6)
        for widget, stretch in ((self.editor, 8), (self.reading, 12), (self.title, 12), (self.fault, 12)):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            layout.setStretchFactor(widget, stretch)
        self.setLayout(layout)
        self.setFixedHeight(_HEIGHT + 6)
        self._accepted: str | None = None
        self._error = ""

    def fill_examples(self, menu: QMenu) -> None:
        def add(title: str, scene: Scene) -> None:
            menu.addAction(title, partial(self.document.load, scene))

        for size, heading in ((2, "Two variables"), (1, "One variable")):
            menu.addSection(heading)
            for preset in presets().values():
                if len(preset.start) == size:
                    add(preset.title, preset.scene())
        for kind in SOURCES:
            menu.addSeparator()
            for title, source in kind.built_in().items():
                add(title, new_scene(source))

    def _typed(self, text: str) -> None:
        try:
            read_formula(text)
        except FormulaError as error:
            self._error = error.reason
            self.editor.underline(error.span)
        else:
            self._error, self._accepted = "", text
            self.editor.underline(None)
            self.document.edit(with_formula(self.document.before(_TYPING), text), _TYPING)
        self.refresh()

    def restore(self) -> None:
        self._accepted = None
        self.refresh()

    def refresh(self) -> None:
        source, result = self.document.scene.source, self.document.result
        text = source.text if isinstance(source, FormulaSource) else ""
        if text != self._accepted:
            self._accepted, self._error = text, ""
            self.editor.show_text(text)
        self.editor.set_theme(self.document.theme)
        message = self._error or self.document.message
        self.fault.setText(message)
        self.fault.setVisible(bool(message))
        self.title.setText(result.problem.title if result and not text else "")
        self.title.setVisible(not message and not text)
        self.reading.setVisible(not message and bool(text))
        self.reading.show_problem()
