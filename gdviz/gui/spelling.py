"""Numbers and mathematics as the window shows them."""

import re
from functools import lru_cache
from html import escape

from gdviz.arrays import Floats
from gdviz.gui.look import MATH_SCALE
from gdviz.notation import SUPERSCRIPTS, rounded, rounded_point
from gdviz.render.qt import MATH, SANS, SYMBOLS

GLANCE_DIGITS = 4
_EXPONENT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)e([−-]?\d+)(?![\da-zA-Z])")
_LONE_LETTER = re.compile(r"(?<![A-Za-z&#])([A-Za-z]\u0302?)(?![A-Za-z])|([α-ω]\u0302?)")


def with_powers(text: str) -> str:
    """2e−8 as 2×10⁻⁸."""
    return _EXPONENT.sub(lambda found: f"{found[1]}×10{found[2].replace('−', '-').translate(SUPERSCRIPTS)}", text)


def number(value: float, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded(value, digits))


def place(point: Floats, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded_point(point, digits, 3))


@lru_cache(maxsize=256)
def math_span(text: str, beside: float) -> str:
    """HTML in the mathematical face, to stand beside text of that size in points."""
    families = ", ".join(f"'{family}'" for family in (MATH, SYMBOLS, SANS))
    return f'<span style="font-family: {families}; font-size: {MATH_SCALE * beside:.1f}pt">{_math_html(text)}</span>'


def _math_html(text: str) -> str:
    """Letters that stand alone are italic, and words and numbers upright."""
    # As a divisor, or under a root or a power, 2×10⁻⁸ needs brackets.
    bound = rf"(?:(?<=/ )|(?<=[/√^])){_EXPONENT.pattern}|{_EXPONENT.pattern}(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻^])"
    html = _LONE_LETTER.sub(r"<i>\g<0></i>", escape(with_powers(re.sub(bound, r"(\g<0>)", text)), quote=False))
    html = re.sub(r"(?<=</i>)·(?=<i>|\()|(?<=[₀-₉)])·(?=<i>)", "", html)
    return html.replace("ᵗ", "<sup><i>t</i></sup>").replace(", ", ",&nbsp;")
