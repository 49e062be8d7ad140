"""Typeset mathematics as an outline, which paints as quickly as text does."""

import re
from functools import lru_cache
from typing import NamedTuple
from xml.etree import ElementTree

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath, QTransform

from gdviz.formula.typesetting import typeset

_TYPESET_SIZE = 24


class Outline(NamedTuple):
    path: QPainterPath
    """With its baseline starting at the origin."""
    width: float


@lru_cache(maxsize=256)
def math_outline(latex: str, size: float) -> Outline | None:
    try:
        # The font's star is as large as a letter.
        svg = ElementTree.fromstring(typeset(latex.replace(r"^{\star }", r"^{\scriptscriptstyle\star}"), inline=True))
    except Exception:
        # ziamath has no error of its own: what it cannot set fails in any way.
        return None
    path = QPainterPath()
    path.setFillRule(Qt.FillRule.WindingFill)
    draw = {"M": path.moveTo, "L": path.lineTo, "Q": path.quadTo, "C": path.cubicTo, "Z": path.closeSubpath}
    for element in svg.iter():
        if element.tag.endswith("rect"):
            path.addRect(QRectF(*(float(element.get(name, 0)) for name in ("x", "y", "width", "height"))))
        for letter, numbers in re.findall(r"([MLQCZ])([^MLQCZ]*)", element.get("d", "")):
            draw[letter](*map(float, numbers.split()))  # type: ignore[operator]
    bounds, scale = path.boundingRect(), size / _TYPESET_SIZE
    path.translate(max(0, -bounds.left()), 0)
    return Outline(QTransform.fromScale(scale, scale).map(path), scale * (path.boundingRect().right() + 0.6))
