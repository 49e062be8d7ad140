"""Numbers and mathematics as the window shows them."""

import re
from html import escape

from gdviz.arrays import Floats
from gdviz.notation import SUPERSCRIPTS, rounded, rounded_point

GLANCE_DIGITS = 4
_EXPONENT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)e([−-]?\d+)\b")
_LONE_LETTER = re.compile(r"(?<![A-Za-z&#])([A-Za-z]\u0302?)(?![A-Za-z])|([α-ω]\u0302?)")


def with_powers(text: str) -> str:
    """2e−8 as 2×10⁻⁸."""
    return _EXPONENT.sub(lambda found: f"{found[1]}×10{found[2].replace('−', '-').translate(SUPERSCRIPTS)}", text)


def number(value: float, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded(value, digits))


def place(point: Floats, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded_point(point, digits, 3))


def math_html(text: str) -> str:
    """Letters that stand alone are italic, and words and numbers upright."""
    html = _LONE_LETTER.sub(r"<i>\g<0></i>", escape(text, quote=False))
    return re.sub(r"(?<=</i>)·(?=<i>|\()|(?<=[₀-₉)])·(?=<i>)", "", html)
