"""A step's arithmetic as lines of text that fill a box on a page."""

import re
from collections.abc import Iterator

from gdviz.figures.marks import Box, Face, Text
from gdviz.figures.theme import Theme
from gdviz.markup import as_printed
from gdviz.notation import printable
from gdviz.render.handouts.working import Working
from gdviz.render.text import elided, text_width

_LARGEST, _SMALLEST = 21.0, 5.0
_PITCH, _GAP, _INDENT = 1.3, 0.4, 1.2
"""In units of the text's size."""
_BEFORE_A_SIGN = re.compile(r" (?=[+−/×⊙] )(?![^()]*\))")


def _wrapped(parts: list[str], size: float, width: float, face: Face) -> list[str]:
    """Broken between the parts, or else before a sign, or else at any space."""

    def pieces(text: str) -> Iterator[str]:
        if text_width(text, size, face) <= width:
            yield text
        elif len(terms := _BEFORE_A_SIGN.split(text)) > 1:
            yield from (piece for term in terms for piece in pieces(term))
        else:
            yield from text.split(" ")

    lines: list[str] = []
    for piece in (each for part in parts for each in pieces(printable(part))):
        if lines and text_width(longer := f"{lines[-1]} {piece}", size, face) <= width:
            lines[-1] = longer
        else:
            lines.append(piece)
    return lines


def _set(working: Working, box: Box, size: float, theme: Theme) -> list[Text]:
    texts, top, width = [], box.top, box.width - _INDENT * size
    for part in working:
        face: Face = "sans" if isinstance(part, str) else "math"
        if isinstance(part, str):
            parts, own, colour = part.split(), 0.85 * size, theme.muted
        else:
            parts, own, colour = [part.equation, *part.working, f"{part.last_sign} {part.result}"], size, theme.ink
        for row, line in enumerate(_wrapped(list(map(as_printed, parts)), own, width, face)):
            at = box.left + (_INDENT * size if row and face == "math" else 0), top
            texts.append(Text(at, elided(line, own, width, face), colour, (0, 0), size=own, face=face))
            top += _PITCH * own
        top += _GAP * size
    return texts


def written_step(working: Working, box: Box, theme: Theme) -> list[Text]:
    """As large as fits. What will not fit even in small print gives way to an ellipsis, but for the last line."""
    size = _LARGEST
    while (texts := _set(working, box, size, theme)) and texts[-1].at[1] + _PITCH * size > box.bottom:
        if size < _SMALLEST and len(working) > 2:
            working = [*working[: min(len(working) - 3, len(working) * 3 // 4)], "…", working[-1]]
        elif size < _SMALLEST:
            break
        else:
            size *= 0.93
    return texts
