"""Numbers and mathematics as the window shows them."""

from functools import lru_cache

from gdviz.arrays import Floats
from gdviz.gui.look import MATH_SCALE
from gdviz.markup import math_html
from gdviz.markup import with_powers as with_powers
from gdviz.notation import rounded, rounded_point
from gdviz.render.qt import MATH, SANS, SYMBOLS

GLANCE_DIGITS = 4


def number(value: float, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded(value, digits))


def place(point: Floats, digits: int = GLANCE_DIGITS) -> str:
    return with_powers(rounded_point(point, digits, 3))


@lru_cache(maxsize=256)
def math_span(text: str, beside: float) -> str:
    """HTML in the mathematical face, to stand beside text of that size in points."""
    families = ", ".join(f"'{family}'" for family in (MATH, SYMBOLS, SANS))
    return f'<span style="font-family: {families}; font-size: {MATH_SCALE * beside:.1f}pt">{math_html(text)}</span>'
