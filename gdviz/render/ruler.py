"""Measures what the painter would draw, for laying out a picture."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPicture, QTransform

from gdviz.figures.marks import Box, Figure, Text
from gdviz.figures.theme import LIGHT
from gdviz.render.axes import paint_notes
from gdviz.render.painter import PagePainter, paint_frame
from gdviz.render.text import text_width


class _Measurer(PagePainter):
    covered = QRectF()

    def text(self, mark: Text, keep_within: Box | None = None) -> None:
        mark = self.sized(mark)
        width, height = text_width(mark.text, mark.size, mark.face), 1.2 * mark.size
        box = QRectF(-mark.anchor[0] * width, -mark.anchor[1] * height, width, height).translated(*mark.offset)
        self.covered = self.covered.united(QTransform.fromTranslate(*mark.at).rotate(-mark.angle).mapRect(box))


class PageRuler:
    def width(self, text: str, size: float) -> float:
        return text_width(text, size)

    def reach(self, figure: Figure, type_size: float | None) -> Box:
        # A painter does not keep its device alive.
        scratch = QPicture()
        with QPainter(scratch) as painter:
            marks = _Measurer(painter, quick=False).with_type_size(type_size)
            paint_frame(marks, figure, LIGHT)
            paint_notes(marks, figure, LIGHT)
            if figure.gutter:
                marks.paint(figure, tuple(each for each in figure.marks if isinstance(each, Text)))
        box = marks.covered.united(QRectF(*figure.area.inset(right=figure.gutter or 0)))
        return Box(box.x(), box.y(), box.width(), box.height())
