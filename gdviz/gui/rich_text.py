"""A user's text for a widget that shows HTML."""

import base64
import math
import re
from functools import lru_cache
from html import escape

from PySide6.QtGui import QColor, QImage, QPainter

from gdviz.formula.mathmode import pieces_of
from gdviz.render.mathematics import math_outline
from gdviz.render.png import encode_png
from gdviz.render.text import MATH_BESIDE_SANS

_AXIS_HEIGHT = 0.25
"""Of the middle of a small letter, in units of the font's size."""


def as_html(text: str, colour: str, pixel_size: float, pixel_ratio: float = 2.0) -> str:
    """Escaped, with what stands between dollar signs typeset."""
    html = "".join(
        (piece.latex and _image(piece.latex, colour, pixel_size, pixel_ratio)) or escape(piece.text)
        for piece in pieces_of(text)
    )
    # Qt would break a line between an image and its comma.
    return re.sub(r"<img [^>]*>[.,:;?)]", lambda found: f"{found[0][:-1]}&#x2060;{found[0][-1]}", html)


@lru_cache(maxsize=128)
def _image(latex: str, colour: str, size: float, ratio: float) -> str:
    if (outline := math_outline(latex, MATH_BESIDE_SANS * size)) is None:
        return ""
    # Qt centres an image on the small letters, so this one reaches as far above their middle as below.
    bounds, axis = outline.path.boundingRect(), _AXIS_HEIGHT * size
    reach, width = math.ceil(max(-bounds.top() - axis, bounds.bottom() + axis, 1)), math.ceil(outline.width)
    image = QImage(round(ratio * width), round(ratio * 2 * reach), QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(ratio, ratio)
        painter.fillPath(outline.path.translated(0, reach + axis), QColor(colour))
    image.setDevicePixelRatio(ratio)
    source = f"data:image/png;base64,{base64.b64encode(encode_png(image)).decode()}"
    return f'<img src="{source}" width="{width}" height="{2 * reach}" style="vertical-align: middle">'
