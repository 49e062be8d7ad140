"""Any text as LaTeX that prints it and runs none of it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby

from gdviz.formula.mathmode import SCRIPTS, SIGNS, pieces_of, safe_math
from gdviz.notation import printable

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": "{}`"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"},
    **{"–": "--", "—": "---", "‘": "{}`", "’": "'", "“": "{}``", "”": "''", "£": r"\pounds{}", "€": r"\texteuro{}"},
    **{
        letter: rf"\{name}{{}}"
        for letter, name in zip("ßøØæÆœŒłŁı", ["ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L", "i"], strict=True)
    },
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327", "`'^~=u.\"rHvdc", strict=True)
)
_MATHEMATICAL = re.compile(f"([{''.join(SIGNS)}{SCRIPTS}]+)")
_WORD = re.compile(r"\(?([A-Za-z]{2,}|a|A)[,.:;)]*|.*[a-z]{4}.*|.*[A-Za-z]'s.?")
_OPERATORS = re.compile(r"(?<![A-Za-z])(max|min|sin|cos|exp|log|ln)(?![A-Za-z])")


def _letter(letter: str) -> str:
    if letter in _ESCAPES or letter.isascii():
        return _ESCAPES.get(letter, letter)
    base, *accents = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and all(accent in _ACCENTS for accent in accents):
        for accent in accents:
            base = f"\\{_ACCENTS[accent]}{{{base}}}"
        return base
    # XeLaTeX and LuaLaTeX take any letter. pdflatex would stop at it, so it prints the letter's number.
    return rf"\ifdefined\Umathchar {letter}\else [U+{ord(letter):04X}]\fi{{}}"


def _escaped(text: str) -> str:
    parts = _MATHEMATICAL.split(unicodedata.normalize("NFC", text))
    parts[::2] = ("".join(map(_letter, part)) for part in parts[::2])
    parts[1::2] = (f"${safe_math(part).strip() or '{}'.join(map(safe_math, part))}$" for part in parts[1::2])
    return "".join(parts)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def latex_text(text: str) -> str:
    return _escaped(_one_line(text))


def latex_label(text: str) -> str:
    """Its mathematics between dollar signs stays mathematics."""
    return "".join(f"${each.latex}$" if each.latex else _escaped(each.text) for each in pieces_of(_one_line(text)))


def latex_prose(text: str) -> Iterator[tuple[str, bool]]:
    """One of gdviz's own sentences, such as `sᵀy is not positive`, as stretches of LaTeX. True marks mathematics."""
    for is_words, words in groupby(_one_line(text).split(), lambda word: bool(_WORD.fullmatch(word))):
        stretch = " ".join(words)
        spelled = re.sub(r"(?<=\d)e(−?\d+)", r"×10^{\1}", _OPERATORS.sub(r"\\\1 ", re.sub("([{}])", r"\\\1", stretch)))
        latex = "" if is_words else safe_math(re.sub(r"(?<=\d),(?=\d{3})", "{,}", spelled))
        yield latex or _escaped(stretch), bool(latex)


def needing(packages: str) -> str:
    return f"% Needs \\usepackage{{{packages}}}\n"


def as_document(pieces: Iterable[str], packages: str, preamble: str = "") -> Iterator[str]:
    r"""A file that compiles alone, and that `\input` can take into another document."""
    # Once a document has begun, LaTeX gives these two commands one meaning.
    yield (
        "\\ifx\\documentclass\\usepackage\\else % Only when this file is compiled alone.\n"
        f"  \\documentclass{{article}}\\usepackage{{{packages}}}{preamble}\n"
        "  \\def\\gdvizend{\\end{document}}\\begin{document}\n"
        "\\fi\n"
    )
    yield from pieces
    yield "\\csname gdvizend\\endcsname\n"
