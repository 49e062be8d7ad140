"""A user's text and the problem's formula as HTML, and the fonts that show them."""

import base64
import io
import re
import string
from functools import cache, lru_cache
from html import escape
from importlib.resources import files

from gdviz.formula.mathmode import pieces_of
from gdviz.formula.typesetting import function_latex, function_text, typeset
from gdviz.notation import printable
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import Problem
from gdviz.render.handouts.recording import outline_of
from gdviz.render.mathematics import math_outline
from gdviz.render.qt import MATH, SANS, SYMBOLS
from gdviz.render.text import MATH_BESIDE_SANS

_EM = 24
_USUAL_SIGNS = "\xa0−×·≈←→∇∂√⊙‖…θηβε\u0302⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁₂₃"
"""With these, most pages have the same letters, and the fonts are cut down once."""
_FACES = (
    (SANS, "gdvizSans-Regular.otf", ""),
    (SANS, "gdvizSans-Bold.otf", "font-weight:bold;"),
    (MATH, "gdvizMath-Regular.otf", ""),
    (MATH, "gdvizMath-Bold.otf", "font-weight:bold;"),
    (MATH, "gdvizMath-Italic.otf", "font-style:italic;"),
    (SYMBOLS, "gdvizSymbols-Regular.ttf", ""),
)


def text_html(text: str) -> str:
    """Escaped, with what stands between dollar signs typeset."""
    lines = (pieces_of(printable(line)) for line in text.splitlines())
    return "<br>".join(
        "".join((each.latex and _inline(each.latex, each.text)) or escape(each.text) for each in line) for line in lines
    )


def _inline(latex: str, text: str) -> str:
    if (outline := math_outline(latex, MATH_BESIDE_SANS * _EM)) is None:
        return ""
    box = outline.path.boundingRect()
    width, top, height = outline.width, box.top() - 1, box.height() + 2
    style = f"width:{width / _EM:.3f}em;height:{height / _EM:.3f}em;vertical-align:{-(top + height) / _EM:.3f}em"
    return (
        f'<svg role="img" aria-label="{escape(text)}" viewBox="0 {top:.2f} {width:.2f} {height:.2f}" style="{style}">'
        f'<path d="{outline_of(outline.path)}"/></svg>'
    )


def problem_html(problem: Problem) -> str:
    if not isinstance(problem, Symbolic):
        return escape(printable(problem.title))
    svg = typeset(function_latex(problem.formula)).replace('"black"', '"currentColor"')
    return re.sub(
        "<svg ", lambda _: f'<svg role="img" aria-label="{escape(function_text(problem.formula))}" ', svg, count=1
    )


def font_faces(letters: set[str]) -> str:
    """As CSS, with only the letters in use."""
    wanted = frozenset(letters | set(string.printable) | set(_USUAL_SIGNS))
    return "".join(
        f"@font-face{{font-family:'{family}';{style}src:url(data:font/woff;base64,{_subset(name, wanted)})}}"
        for family, name, style in _FACES
    )


@cache
def _font_file(name: str) -> bytes:
    return (files("gdviz.resources") / "fonts" / name).read_bytes()


@lru_cache(maxsize=24)
def _subset(name: str, letters: frozenset[str]) -> str:
    from fontTools import subset, ttLib

    options = subset.Options(layout_features=["kern", "mark"], hinting=False, drop_tables=["MATH", "FFTM"])
    font = ttLib.TTFont(io.BytesIO(_font_file(name)), recalcTimestamp=False, lazy=True)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=[ord(each) for each in letters if "Symbols" not in name or not each.isascii()])
    subsetter.subset(font)
    font.flavor, font.recalcBBoxes = "woff", False
    font.save(file := io.BytesIO())
    return base64.b64encode(file.getvalue()).decode()
