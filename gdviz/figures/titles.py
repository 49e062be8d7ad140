"""A title's formulas and its lines."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from gdviz.errors import InputError
from gdviz.formula.mathmode import pieces_of, safe_math
from gdviz.formula.reading import MAX_LENGTH
from gdviz.formula.typesetting import title_latex
from gdviz.notation import GREEK, printable
from gdviz.scene import respelling

_MOST_LINES = 3
_NOT_LATEX = re.compile(rf"[^^_]\*|\^[(-]|\^\d\d|[a-z]{{2}}\(|{'|'.join(GREEK)}")


@lru_cache(maxsize=8)
def title_text(title: str) -> str:
    """A title may spell its mathematics as the formula bar does: `f(x) = x^2` alone, or `$sqrt(x)*y$`."""
    text = printable(title).strip()[:MAX_LENGTH]
    if re.match(r"\w\([^()]*\)\s*=", text) and (latex := _as_latex(text)):
        return f"${latex}$"

    def spelled(match: re.Match[str]) -> str:
        is_formula = not re.search(r"[\\{]", match[1]) and _NOT_LATEX.search(match[1])
        return f"${latex}$" if is_formula and (latex := _as_latex(match[1])) else match[0]

    return re.sub(r"\$([^$]+)\$(?!\d)", spelled, text)


def _as_latex(text: str) -> str:
    """A title is only shown, so an ambiguous spelling such as e^2x is set as it stands."""
    for spelling in (text, respelling.formula(text)):
        with suppress(InputError):
            return safe_math(title_latex(spelling)).strip()
    return ""


def wrapped(text: str, room: float, width: Callable[[str], float]) -> list[str]:
    """Broken at spaces outside its formulas. The last line may be too long."""
    words = [""]
    for piece in pieces_of(text):
        first, *others = [piece.text] if piece.latex else piece.text.replace("$", r"\$").split(" ")
        words[-1:] = [words[-1] + first, *others]
    lines = [words[0]]
    for word in words[1:]:
        if len(lines) < _MOST_LINES and width(f"{lines[-1]} {word}") > room:
            lines.append(word)
        else:
            lines[-1] += f" {word}"
    return lines if text else []
