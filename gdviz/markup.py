"""Numbers and lines of arithmetic as HTML."""

import re
from html import escape

from gdviz.notation import SUPERSCRIPTS

_EXPONENT = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)e([−-]?\d+)(?![\da-zA-Z])")
_LONE_LETTER = re.compile(r"(?<![A-Za-z&#])([A-Za-z]\u0302?)(?![A-Za-z])|([α-ω]\u0302?)")


def with_powers(text: str) -> str:
    """2e−8 as 2×10⁻⁸."""
    return _EXPONENT.sub(lambda found: f"{found[1]}×10{found[2].replace('−', '-').translate(SUPERSCRIPTS)}", text)


def is_long_list(text: str) -> bool:
    """A point stays on one line. A longer vector must wrap, and would otherwise do so inside a number."""
    return text.count(", ") > 2


def math_html(text: str) -> str:
    """Letters that stand alone are italic, and words and numbers upright."""
    # As a divisor, or under a root or a power, 2×10⁻⁸ needs brackets.
    bound = rf"(?:(?<=/ )|(?<=[/√^])){_EXPONENT.pattern}|{_EXPONENT.pattern}(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻^])"
    html = _LONE_LETTER.sub(r"<i>\g<0></i>", escape(with_powers(re.sub(bound, r"(\g<0>)", text)), quote=False))
    html = re.sub(r"(?<=</i>)·(?=<i>|\()|(?<=[₀-₉)])·(?=<i>)", "", html)
    html = re.sub(r"(?<=</i>)_(<i>\w</i>)", r"<sub>\1</sub>", html)
    comma = ", " if is_long_list(text) else ",&nbsp;"
    return html.replace("ᵗ", "<sup><i>t</i></sup>").replace(", ", comma)
