"""Numbers and lines of arithmetic as HTML."""

import re
from functools import lru_cache
from html import escape

from gdviz.notation import SUPERSCRIPTS

_EXPONENT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)e([−-]?\d+)(?![\da-zA-Z])")
_BOUND_POWER = re.compile(rf"(?:(?<=/ )|(?<=[/√^])){_EXPONENT.pattern}|{_EXPONENT.pattern}(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻^])")
"""As a divisor, or under a root or a power, 2×10⁻⁸ needs brackets."""
_LONE_LETTER = re.compile(r"(?<![A-Za-z&#])([A-Za-z]\u0302?)(?![A-Za-z])|([α-ω]\u0302?)")


def with_powers(text: str) -> str:
    """2e−8 as 2×10⁻⁸."""
    return _EXPONENT.sub(lambda found: f"{found[1]}×10{found[2].replace('−', '-').translate(SUPERSCRIPTS)}", text)


def is_long_list(text: str) -> bool:
    """A point stays on one line. A longer vector must wrap, and would otherwise do so inside a number."""
    return text.count(", ") > 2


def as_printed(text: str) -> str:
    """A line of arithmetic, with its powers of ten written out."""
    return with_powers(_BOUND_POWER.sub(r"(\g<0>)", text)) if "e" in text else text


@lru_cache(maxsize=512)
def math_html(text: str) -> str:
    """Letters that stand alone are italic, and words and numbers upright."""
    html, letters = _LONE_LETTER.subn(r"<i>\g<0></i>", escape(as_printed(text), quote=False))
    if letters:
        html = re.sub(r"(?<=</i>)·(?=<i>|\()|(?<=[₀-₉)])·(?=<i>)", "", html)
        html = re.sub(r"(?<=</i>)_(<i>\w</i>)", r"<sub>\1</sub>", html)
    comma = ", " if is_long_list(text) else ",&nbsp;"
    return html.replace("ᵗ", "<sup><i>t</i></sup>").replace(", ", comma)
