"""f and ∇f, typeset."""

from collections.abc import Iterator
from contextlib import suppress

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QLabel, QScrollArea, QWidget

from gdviz.figures.marks import Box
from gdviz.figures.view import NotReady
from gdviz.formula.typesetting import function_latex, gradient_latex, typeset
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, TIGHT, WIDE, chrome, math_font
from gdviz.gui.panels.caption import readable_title
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import column, described, single_shot
from gdviz.problems.formula import Symbolic
from gdviz.render.painter import paint_svg, svg_image, svg_size

_SCALE, _GRADIENT_SCALE, _LEAST_SCALE = 0.92, 0.66, 0.56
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
            self._paint_lines(painter, Box(0, TIGHT, self.width(), self.height() - 2 * TIGHT))

    def _paint_lines(self, painter: QPainter, box: Box) -> None:
        (function, *gradient), theme = self.lines, self.document.theme
        width, height = svg_size(function)
        scale = min(_SCALE, box.height / max(height, 1), max(box.width / max(width, 1), _LEAST_SCALE))
        paint_svg(painter, function, box._replace(width=scale * width), theme.ink, scale, align=0)
        if scale * width > box.width + 1:
            # Too long to be read whole, so it fades out.
            fade, clear = QLinearGradient(box.width - 4 * WIDE, 0, box.width, 0), QColor(chrome().card)
            clear.setAlpha(0)
            fade.setStops([(0, clear), (1, QColor(chrome().card))])
            painter.fillRect(self.rect(), fade)
        rest = box.inset(left=scale * width + 2 * WIDE, right=GAP)
        for svg in gradient:
            width, height = svg_size(svg)
            if _LEAST_SCALE * width <= rest.width and _LEAST_SCALE * height <= rest.height:
                paint_svg(painter, svg, rest, theme.muted, _GRADIENT_SCALE, align=0)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()

    def enlarge(self) -> None:
        room, content = self.window().width() - 2 * GAP, QWidget()
        content.setLayout(layout := column(margin=WIDE, spacing=PAD))
        for svg in self.lines:
            scale = max(_GRADIENT_SCALE, min(1.0, (room - 3 * WIDE) / svg_size(svg)[0]))
            image = svg_image(svg, self.document.theme.ink, scale, self.devicePixelRatioF())
            layout.addWidget(QLabel(pixmap=QPixmap.fromImage(image)))
        popup = QScrollArea(self, widgetResizable=True)
        popup.setWindowFlags(Qt.WindowType.Popup)
        popup.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popup.setWidget(content)
        popup.resize(min(room, content.sizeHint().width() + GAP), content.sizeHint().height() + PAD)
        popup.move(self.window().mapToGlobal(QPoint(GAP, 0)).x(), self.mapToGlobal(QPoint(0, self.height() + GAP)).y())
        popup.show()
