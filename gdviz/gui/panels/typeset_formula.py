"""f and ∇f, typeset."""

from collections.abc import Iterator
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from gdviz.figures.marks import Box
from gdviz.figures.view import NotReady
from gdviz.formula.typesetting import function_latex, gradient_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, TIGHT, WIDE, math_font
from gdviz.gui.panels.caption import readable_title
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import column, described, single_shot
from gdviz.problems.formula import Symbolic
from gdviz.render.painter import paint_svg, svg_image, svg_size

_SCALE, _GRADIENT_SCALE, _LEAST_GRADIENT_SCALE = 0.92, 0.66, 0.56
_TYPESETTING_DELAY = 70


class TypesetFormula(QWidget):
    """∇f follows f where there is room. A problem without a formula shows its title."""

    clicked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        described(self, "The formula as it was read", "Click to type a formula").setCursor(Qt.CursorShape.IBeamCursor)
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

    def _typeset(self, problem: Symbolic) -> None:
        def lines() -> Iterator[tuple[str, ...]]:
            yield (function := typeset(function_latex(problem.formula)),)
            yield function, typeset(gradient_latex(problem.formula))

        if not self._delay.isActive():
            with suppress(NotReady):
                self.lines = self.store.need("typeset", problem.formula, lines, slow=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.document.result is None:
            return
        problem, theme = self.document.result.problem, self.document.theme
        if isinstance(problem, Symbolic):
            self._typeset(problem)
        else:
            self.lines = ()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not self.lines:
                painter.setFont(math_font(1.25))
                painter.setPen(QColor(theme.ink))
                text = " ".join(readable_title(problem).split())
                text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width())
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)
                return
            box, (width, height) = Box(0, TIGHT, self.width(), self.height() - 2 * TIGHT), svg_size(self.lines[0])
            paint_svg(painter, self.lines[0], box, theme.ink, _SCALE, align=0)
            rest = box.inset(left=width * min(_SCALE, box.height / max(height, 1)) + 2 * WIDE, right=GAP)
            for svg in self.lines[1:]:
                width, height = svg_size(svg)
                if _LEAST_GRADIENT_SCALE * width <= rest.width and _LEAST_GRADIENT_SCALE * height <= rest.height:
                    paint_svg(painter, svg, rest, theme.muted, _GRADIENT_SCALE, align=0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def enlarge(self) -> None:
        popup = QFrame(self, Qt.WindowType.Popup)
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popup.setFrameShape(QFrame.Shape.StyledPanel)
        popup.setLayout(layout := column(margin=WIDE, spacing=PAD))
        for svg in self.lines:
            scale = min(1.0, (self.window().width() - 4 * WIDE) / svg_size(svg)[0])
            image = svg_image(svg, self.document.theme.ink, scale, self.devicePixelRatioF())
            layout.addWidget(QLabel(pixmap=QPixmap.fromImage(image)))
        popup.move(self.window().mapToGlobal(self.window().rect().topLeft()).x() + GAP, self._bottom() + GAP)
        popup.show()

    def _bottom(self) -> int:
        return self.mapToGlobal(self.rect().bottomLeft()).y()
