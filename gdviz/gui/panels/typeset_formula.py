"""f and ∇f, typeset."""

from contextlib import suppress

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QPalette, QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QWidget

from gdviz.figures.marks import Box
from gdviz.figures.view import NotReady
from gdviz.formula.reading import Formula
from gdviz.formula.typesetting import function_latex, gradient_latex, least_gradient_width, typeset
from gdviz.gui.document import Document
from gdviz.gui.look import GAP, PAD, TIGHT, WIDE, chrome, math_font
from gdviz.gui.panels.caption import readable_title
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import column, described, single_shot, toned
from gdviz.problems.formula import Symbolic
from gdviz.render.painter import paint_svg, svg_image, svg_size

_SCALE, _GRADIENT_SCALE, _LEAST_SCALE = 0.92, 0.66, 0.56
_GRADIENT_DELAY = 300


class TypesetFormula(QWidget):
    """∇f follows f where there is room. A problem without a formula shows its title."""

    clicked = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        described(self, "The formula as it was read", "Click to type a formula").setCursor(Qt.CursorShape.IBeamCursor)
        self.document, self.store = document, WorkerStore(document, self._arrived, gives_way=True)
        self.lines: tuple[str, ...] = ()
        self._shown: object = None
        self._gradient_delay = single_shot(self, _GRADIENT_DELAY, self.update)
        self._popup: QFrame | None = None
        self._scroller: QScrollArea

    @property
    def is_busy(self) -> bool:
        return self._gradient_delay.isActive() or self.store.is_busy

    def show_problem(self) -> None:
        shown = self.document.result and self.document.result.problem.title, self.document.theme
        if shown != self._shown:
            self._shown = shown
            self.update()
            self._gradient_delay.start()

    def _typeset(self, problem: Symbolic) -> None:
        """∇f takes far longer than f, so it waits until there may be room for it or it is asked for."""
        formula = problem.formula
        with suppress(NotReady):
            made_for, function, least = self.store.need(
                "function",
                formula,
                lambda: [(formula, typeset(function_latex(formula)), least_gradient_width(formula))],
                slow=True,
            )
            self.lines = (function,)
            fits = _LEAST_SCALE * least <= self.width() - self._scale(function) * svg_size(function)[0] - 2 * WIDE
            if made_for == formula and (self._is_enlarged or (fits and not self._gradient_delay.isActive())):
                self.lines += self._gradient(formula)

    def _gradient(self, formula: Formula) -> tuple[str, ...]:
        made_for, svg = self.store.need(
            "gradient", formula, lambda: [(formula, typeset(gradient_latex(formula)))], slow=True
        )
        return (svg,) if made_for == formula else ()

    def _arrived(self) -> None:
        self.update()
        if self._is_enlarged:
            self.enlarge()

    @property
    def _is_enlarged(self) -> bool:
        return self._popup is not None and self._popup.isVisible()

    def _scale(self, function: str) -> float:
        width, height = svg_size(function)
        return min(
            _SCALE, (self.height() - 2 * TIGHT) / max(height, 1), max(self.width() / max(width, 1), _LEAST_SCALE)
        )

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
        width, scale = svg_size(function)[0], self._scale(function)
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
        if self._popup is None:
            # A scroll area keeps clicks and keys to itself, so as the popup it would never close.
            self._popup = toned(QFrame(self, Qt.WindowType.Popup), "card")
            self._scroller = QScrollArea(widgetResizable=True)
            self._scroller.setFrameShape(QFrame.Shape.NoFrame)
            self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self._scroller.viewport().setBackgroundRole(QPalette.ColorRole.Base)
            self._popup.setLayout(column(self._scroller, margin=TIGHT))
        self._fill(self._popup)
        self._popup.show()
        if self.document.result and isinstance(problem := self.document.result.problem, Symbolic):
            self._typeset(problem)
            self._fill(self._popup)

    def _fill(self, popup: QFrame) -> None:
        room, content = self.window().width() - 2 * GAP, QWidget()
        content.setLayout(layout := column(margin=WIDE, spacing=PAD))
        for svg in self.lines:
            scale = max(_GRADIENT_SCALE, min(1.0, (room - 3 * WIDE) / svg_size(svg)[0]))
            image = svg_image(svg, self.document.theme.ink, scale, self.devicePixelRatioF())
            layout.addWidget(QLabel(pixmap=QPixmap.fromImage(image)))
        self._scroller.setWidget(content)
        popup.resize(min(room, content.sizeHint().width() + PAD), content.sizeHint().height() + WIDE)
        # Under the button that opens it, at the bar's right end.
        bar = self.parentWidget() or self
        corner, leftmost = bar.mapToGlobal(bar.rect().bottomRight()), self.window().mapToGlobal(QPoint(GAP, 0)).x()
        popup.move(max(leftmost, corner.x() + 1 - popup.width()), corner.y() + GAP)
