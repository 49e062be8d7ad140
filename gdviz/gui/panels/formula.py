"""The bar at the top: examples, the formula, and how it was read."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QSizePolicy, QWidget

from gdviz.figures.marks import Box
from gdviz.figures.view import NotReady
from gdviz.formula.reading import read_formula
from gdviz.formula.tree import FormulaError
from gdviz.formula.typesetting import function_latex, gradient_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, column, described, label, row, show_text, single_shot
from gdviz.problems.formula import Symbolic
from gdviz.render.painter import paint_svg, svg_image, svg_size
from gdviz.scene.edits import new_scene, with_formula
from gdviz.scene.library import presets
from gdviz.scene.scene import SOURCES, Scene
from gdviz.scene.source import FormulaSource

_HEIGHT = 62
_SLIM_HEIGHT = 38
_SCALE = 0.68
_TYPESETTING_DELAY = 70
_TYPING = "typing a formula"


class TypesetFormula(QWidget):
    """f and ∇f, typeset."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        described(
            self, "The formula as it was read", "How gdviz reads the formula, and its exact gradient. Click to enlarge."
        )
        self.document, self.store = document, WorkerStore(document, self.update)
        self.lines: tuple[str, ...] = ()
        self._shown: object = None
        # Typesetting waits a moment for the plots, which matter more.
        self._delay = single_shot(self, _TYPESETTING_DELAY, self.update)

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
        if not isinstance(problem, Symbolic):
            return

        def typeset_lines() -> Iterator[tuple[str, ...]]:
            yield (function := typeset(function_latex(problem.formula)), "")
            yield function, typeset(gradient_latex(problem.formula))

        if not self._delay.isActive():
            with suppress(NotReady):
                self.lines = self.store.need("typeset", problem.formula, typeset_lines, slow=True)
        theme = self.document.theme
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for svg, box, colour in zip(self.lines, self._boxes(), (theme.ink, theme.muted), strict=False):
                if svg:
                    paint_svg(painter, svg, box, colour, _SCALE, align=0)

    def _boxes(self) -> tuple[Box, Box]:
        """Side by side where both fit, since a fraction needs the full height."""
        whole = Box(6, 0, self.width() - 8, self.height())
        widths = [_SCALE * svg_size(svg)[0] + 28 for svg in self.lines if svg]
        return (
            whole.split(widths[0] / whole.width) if 0 < sum(widths) <= whole.width else whole.split(0.5, stacked=True)
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A long formula is small in the bar, so a click shows it large."""
        popup = QFrame(self, Qt.WindowType.Popup)
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popup.setFrameShape(QFrame.Shape.StyledPanel)
        popup.setLayout(layout := column(margin=14, spacing=12))
        for svg in filter(None, self.lines):
            scale = min(1.0, (self.window().width() - 60) / svg_size(svg)[0])
            image = svg_image(svg, self.document.theme.ink, scale, self.devicePixelRatioF())
            layout.addWidget(QLabel(pixmap=QPixmap.fromImage(image)))
        corner = self.mapToGlobal(self.rect().bottomRight())
        popup.move(corner.x() - popup.sizeHint().width(), corner.y())
        popup.show()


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
        self.typeset = TypesetFormula(document)
        self.fault, self.title = label(tone="error", wrap=True), label(wrap=True)
        self.fault.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        shares = (self.editor, 8), (self.typeset, 12), (self.title, 12), (self.fault, 12)
        for widget, _ in shares:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(row(self.examples, *shares, margin=3, spacing=6))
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

    def refresh(self) -> None:
        source, result = self.document.scene.source, self.document.result
        text = source.text if isinstance(source, FormulaSource) else ""
        if text != self._accepted:
            self._accepted, self._error = text, ""
            self.editor.show_text(text)
        # A table or a graph has no formula to typeset, so its plots get the room.
        self.setFixedHeight(_HEIGHT if isinstance(source, FormulaSource) else _SLIM_HEIGHT)
        self.editor.set_theme(self.document.theme)
        message = f"{self.document.message} {self._error}".strip()
        show_text(self.fault, message)
        self.title.setText(result.problem.title if result and not text else "")
        self.title.setVisible(not message and not text)
        self.typeset.setVisible(not message and bool(text))
        self.typeset.show_problem()
