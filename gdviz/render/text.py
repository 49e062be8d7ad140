"""Text in the bundled faces: its width, and how it is painted. LaTeX between dollar signs is typeset."""

import math
import re
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPaintEngine, QPainter, QPainterPath, QPen

from gdviz.figures.marks import Face, Text
from gdviz.formula.mathmode import pieces_of, shortened
from gdviz.notation import printable
from gdviz.render.mathematics import math_outline
from gdviz.render.qt import MATH, SANS, bundled_font

MATH_BESIDE_SANS = 1.12
"""The mathematical face has smaller letters than the other at one size."""
_FONT_PIXELS = 48
HALO = 1.6
_LONE_LETTER = re.compile(r"((?<![A-Za-zÀ-ɏ'’])[A-Za-zα-ω]\u0302?(?![A-Za-zÀ-ɏ]))")


@cache
def _font(face: Face, is_italic: bool = False) -> QFont:
    """One large unhinted font, scaled for use, so that text takes the same room at every size."""
    font = bundled_font(MATH if face == "math" else SANS)
    font.setPixelSize(_FONT_PIXELS)
    font.setBold(face == "bold")
    font.setItalic(is_italic)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return font


class _Layout(NamedTuple):
    spans: tuple[tuple[float, QFont, str], ...]
    """Each stretch in one font, with its left edge."""
    mathematics: QPainterPath
    width: float


@lru_cache(maxsize=2048)
def _layout(text: str, face: Face) -> _Layout:
    spans, mathematics, left = [], QPainterPath(), 0.0
    mathematics.setFillRule(Qt.FillRule.WindingFill)
    for piece in pieces_of(text):
        size = _FONT_PIXELS * (1 if face == "math" else MATH_BESIDE_SANS)
        if piece.latex and (outline := math_outline(piece.latex, size)):
            mathematics.addPath(outline.path.translated(left, 0))
            left += outline.width
            continue
        for index, part in enumerate(_LONE_LETTER.split(piece.text) if face == "math" else [piece.text]):
            if part:
                spans.append((left, font := _font(face, index % 2 == 1), part))
                left += QFontMetricsF(font).horizontalAdvance(part)
    return _Layout(tuple(spans), mathematics, left)


def text_width(text: str, size: float, face: Face = "sans") -> float:
    return _layout(text, face).width * size / _FONT_PIXELS


def elided(text: str, size: float, width: float, face: Face = "sans") -> str:
    return shortened(printable(text), lambda each: text_width(each, size, face) <= width)


def _outline(mark: Text) -> QPainterPath:
    path = QPainterPath(_layout(mark.text, mark.face).mathematics)
    for left, font, part in _layout(mark.text, mark.face).spans:
        path.addText(QPointF(left, 0), font, part)
    return path


def paint_text(painter: QPainter, mark: Text, as_outline: bool = False) -> None:
    """With its baseline starting at the origin. The caller restores the transform.

    Qt's kept glyphs vary a little with what it drew before. `as_outline` gives the same pixels every time.
    """
    scale, is_svg = mark.size / _FONT_PIXELS, painter.paintEngine().type() == QPaintEngine.Type.SVG
    painter.scale(scale, scale)
    if mark.halo:
        painter.strokePath(_outline(mark), QPen(QColor(mark.halo), 2 * HALO / scale, j=Qt.PenJoinStyle.RoundJoin))
    if as_outline:
        painter.fillPath(_outline(mark), QColor(mark.colour))
        return
    if is_svg:
        # An SVG only names its fonts. Outlines look the same anywhere, and the clear text on them can be searched.
        painter.fillPath(_outline(mark), QColor(mark.colour))
    elif not (mathematics := _layout(mark.text, mark.face).mathematics).isEmpty():
        painter.fillPath(mathematics, QColor(mark.colour))
    painter.setPen(QColor("transparent" if is_svg else mark.colour))
    for left, font, part in _layout(mark.text, mark.face).spans:
        painter.setFont(font)
        painter.drawText(QPointF(left, 0), part)


def stamp_text(painter: QPainter, mark: Text, pixels_per_unit: float) -> None:
    """As `paint_text`, from a kept image, since a halo is slow to draw."""
    image = _stamp(mark.text, mark.colour, mark.size, mark.face, mark.halo, pixels_per_unit)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, bool(mark.angle))
    size = image.size().toSizeF() / pixels_per_unit
    corner = -QPointF(*_stamp_origin(mark.size, pixels_per_unit)) / pixels_per_unit
    if not mark.angle:
        # On whole pixels, where the copy stays sharp.
        to_pixels = painter.deviceTransform()
        corner = to_pixels.inverted()[0].map(to_pixels.map(corner).toPoint().toPointF())
    painter.drawImage(QRectF(corner, size), image)


def _stamp_origin(size: float, pixels_per_unit: float) -> tuple[int, int]:
    return math.ceil(5 * pixels_per_unit), math.ceil((size + 3) * pixels_per_unit)


@lru_cache(maxsize=256)
def _stamp(text: str, colour: str, size: float, face: Face, halo: str, pixels_per_unit: float) -> QImage:
    sides = (math.ceil(side * pixels_per_unit) for side in (text_width(text, size, face) + 10, 1.4 * size + 6))
    image = QImage(next(sides), next(sides), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.translate(*_stamp_origin(size, pixels_per_unit))
        painter.scale(pixels_per_unit, pixels_per_unit)
        paint_text(painter, Text((0, 0), text, colour, size=size, face=face, halo=halo))
    return image
