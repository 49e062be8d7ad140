"""The LaTeX that people write between dollar signs.

It is parsed against a list of commands that only draw, and written out again. What comes out is safe to hand to
LaTeX, and compiles with amsmath and amssymb. Anything else stays text.
"""

import re
from bisect import bisect
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from gdviz.notation import GREEK

_MOST_LETTERS = 2_000
_MOST_DEPTH = 12
SIGNS = {
    **{letter: rf"\{name}" for name, letter in GREEK.items()},
    **{"ε": r"\varepsilon", "ϵ": r"\epsilon", "µ": r"\mu", "ι": r"\iota", "υ": r"\upsilon", "Π": r"\Pi", "Ξ": r"\Xi"},
    **{"−": "-", "·": r"\cdot", "×": r"\times", "÷": r"\div", "±": r"\pm", "√": r"\surd", "∞": r"\infty"},
    **{"≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "∈": r"\in", "←": r"\leftarrow", "→": r"\to"},
    **{"∇": r"\nabla", "∂": r"\partial", "‖": r"\|", "∑": r"\sum", "⊙": r"\odot", "…": r"\ldots", "ℓ": r"\ell"},
    **{"½": r"\frac{1}{2}", "¼": r"\frac{1}{4}", "¾": r"\frac{3}{4}", "⋆": r"\star", "⟨": r"\langle", "⟩": r"\rangle"},
}
_RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ᵗⁿᵏ′°ᵀ", [*"0123456789-+tnk", r"\prime ", r"\circ ", r"\top "], strict=True))
_LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉₋₊ₜₖₙᵢⱼ", "0123456789-+tknij", strict=True))
SCRIPTS = "".join([*_RAISED, *_LOWERED])


def _commands(names: str) -> set[str]:
    return {f"\\{name}" for name in names.split()}


_FENCES = {*"()[]|./", *_commands("{ } | langle rangle lVert rVert lvert rvert Vert vert lfloor rfloor lceil rceil")}
_SYMBOLS = {*_FENCES, *SIGNS.values(), "\\ "} | _commands(
    """, ; : ! % & # _ $ quad qquad varphi vartheta varrho varsigma Upsilon ast circ bullet dagger top bot prime mp
    leq geq neq ll gg sim simeq equiv propto cong preceq succeq prec succ lesssim gtrsim notin subset subseteq cup cap
    setminus emptyset forall exists neg land lor wedge vee mid parallel perp oplus otimes gets rightarrow Rightarrow
    Leftarrow leftrightarrow mapsto uparrow downarrow cdots dots vdots ddots colon hbar triangle angle prod int
    sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan exp log ln lg max min sup inf lim det dim arg Pr"""
)
_ONE_ARGUMENT = _commands(
    """hat widehat bar overline underline tilde widetilde vec dot ddot check
    mathrm mathbf mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol"""
)
_TWO_ARGUMENTS = _commands("frac tfrac dfrac binom")
_WORDS = _commands("text textrm textbf textit mbox operatorname")
_SYNONYMS = {r"\bm": r"\boldsymbol", r"\mbox": r"\text", r"\intercal": r"\top", "~": "\\ ", "%": r"\%", "#": r"\#"}
_IGNORED = _commands("big Big bigl bigr Bigl Bigr bigg biggl biggr displaystyle textstyle limits nolimits")
_OLD_FONTS = {r"\rm": r"\mathrm", r"\bf": r"\mathbf", r"\it": r"\mathit", r"\cal": r"\mathcal"}
_ARRAYS = ("cases", "pmatrix", "bmatrix")
_BETWEEN_DOLLARS = re.compile(r"(?<!\\)\$(\$?)((?:\\.|[^$\\])+)\$\1(?!\d)")


class Piece(NamedTuple):
    text: str
    """As it was typed."""
    latex: str = ""
    """Without its dollar signs, if it is mathematics."""


class _NotMathematicsError(Exception):
    pass


class _Reader:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = re.findall(r"\\[A-Za-z]+|\\.|.", text, re.DOTALL)[::-1]
        self.depth = 0

    def peek(self) -> str:
        while self.tokens and self.tokens[-1].isspace():
            self.tokens.pop()
        return self.tokens[-1] if self.tokens else ""

    def take(self) -> str:
        if not self.peek():
            raise _NotMathematicsError
        return self.tokens.pop()

    def row(self, *ends: str) -> str:
        """Up to one of `ends`, which is left to take. The empty one is the end of the text."""
        parts, scripts = [], ""
        while (token := self.peek()) not in ends:
            if token in ("^", "_", "'"):
                # LaTeX refuses a second script of a kind, but lets an exponent follow primes.
                if ("^" if token == "'" else token) in scripts or (token != "_" and "'_" in scripts):
                    raise _NotMathematicsError
                scripts += self.take()
                parts.append("'" if token == "'" else f"{token}{{{self.argument()}}}")
            elif token in _OLD_FONTS:
                parts.append(f"{_OLD_FONTS[self.take()]}{{{self.nested(*ends)}}}")
            elif token in _IGNORED:
                self.take()
            else:
                parts.append(self.atom())
                scripts = ""
        return "".join(parts)

    def nested(self, *ends: str) -> str:
        self.depth += 1
        if self.depth > _MOST_DEPTH:
            raise _NotMathematicsError
        inside = self.row(*ends) if ends else self.atom()
        self.depth -= 1
        return inside

    def until(self, end: str) -> str:
        inside = self.nested(end)
        self.take()
        return inside

    def argument(self) -> str:
        if self.peek() != "{":
            return self.nested()
        self.take()
        return self.until("}")

    def words(self) -> str:
        if self.take() != "{" or "}" not in self.tokens:
            raise _NotMathematicsError
        words = "".join(iter(self.tokens.pop, "}"))
        if not re.fullmatch(r"([A-Za-z0-9 .,:;!?()'/+=*-]|\\[_%&#, ])+", words):
            raise _NotMathematicsError
        return words

    def fence(self) -> str:
        if (token := SIGNS.get(token := self.take(), token)) not in _FENCES:
            raise _NotMathematicsError
        return _ended(token)

    def array(self) -> str:
        name, inside, columns = self.words(), "", 1
        while (token := self.peek()) != r"\end":
            if token in ("&", "\\\\"):
                columns = columns + 1 if self.take() == "&" else 1
                # The braces keep a bracket or a star from being read as an option of \\.
                inside += " & " if token == "&" else r" \\{}"
            inside += self.nested("&", "\\\\", r"\end")
            if columns > (2 if name == "cases" else 10):
                raise _NotMathematicsError
        self.take()
        if name not in _ARRAYS or self.words() != name:
            raise _NotMathematicsError
        return rf"\begin{{{name}}}{inside}\end{{{name}}}"

    def atom(self) -> str:
        token = self.take()
        token = SIGNS.get(token) or _SYNONYMS.get(token, token)
        if token in _SYMBOLS or re.fullmatch(r"[A-Za-z0-9+\-=<>*,;:!?]", token):
            return _ended(token)
        if token in _ONE_ARGUMENT:
            return f"{token}{{{self.argument()}}}"
        if token in _TWO_ARGUMENTS:
            return f"{token}{{{self.argument()}}}{{{self.argument()}}}"
        if token in _WORDS:
            return f"{token}{{{self.words()}}}"
        match token:
            case "{":
                return f"{{{self.until('}')}}}"
            case r"\sqrt":
                index = f"[{{{self.take()[:0] + self.until(']')}}}]" if self.peek() == "[" else ""
                return rf"\sqrt{index}{{{self.argument()}}}"
            case r"\left":
                return rf"\left{self.fence()}" + self.until(r"\right") + rf"\right{self.fence()}"
            case r"\begin":
                return self.array()
        raise _NotMathematicsError


def _ended(token: str) -> str:
    return f"{token} " if len(token) > 2 else token


def _with_scripts_spelled(text: str) -> str:
    for sign, letters in (("^", _RAISED), ("_", _LOWERED)):
        parts = re.split(f"([{''.join(letters)}]+)", text)
        parts[1::2] = (f"{sign}{{{part.translate(str.maketrans(letters))}}}" for part in parts[1::2])
        text = "".join(parts)
    return re.sub("(.)\N{COMBINING CIRCUMFLEX ACCENT}", r"\\hat{\1}", text)


def safe_math(text: str) -> str:
    """The same mathematics in harmless LaTeX, or nothing. It may hold Unicode signs, as in `β₂ ≤ 1`."""
    try:
        return _Reader(_with_scripts_spelled(text)).row("") if len(text) <= _MOST_LETTERS else ""
    except _NotMathematicsError:
        return ""


@lru_cache(maxsize=1024)
def pieces_of(text: str) -> tuple[Piece, ...]:
    r"""Text and mathematics in turn. Prices, as in `$5 or $6`, are text, and `\$` is a dollar sign."""
    pieces, done, start = [], 0, 0
    while match := _BETWEEN_DOLLARS.search(text, start):
        inside, start = match[2], match.start() + 1
        if inside[0].isspace() == inside[-1].isspace() and (latex := safe_math(inside)):
            pieces += [Piece(text[done : match.start()].replace(r"\$", "$")), Piece(match[0], latex)]
            done = start = match.end()
    return tuple(piece for piece in (*pieces, Piece(text[done:].replace(r"\$", "$"))) if piece.text)


def words_of(text: str) -> list[str]:
    """Split at spaces outside mathematics. Any of them, joined again, read as they did."""
    words = [""]
    for piece in pieces_of(text):
        first, *others = [piece.text] if piece.latex else piece.text.replace("$", r"\$").split(" ")
        words[-1:] = [words[-1] + first, *others]
    return words


@lru_cache(maxsize=1024)
def as_seen(text: str) -> str:
    """About as wide as the text will be typeset, for laying it out without a font."""
    return "".join(
        re.sub(r"[{}^_ ]", "", re.sub(r"\\[A-Za-z]+", "n", re.sub(r"\\[a-z]+\{|\\left|\\right", "", latex))) or text
        for text, latex in pieces_of(text)
    )


def shortened(text: str, fits: Callable[[str], bool]) -> str:
    """With an ellipsis, if need be. A formula goes whole or not at all."""
    if fits(text):
        return text
    parts = [part for piece in pieces_of(text) for part in ([piece.text] if piece.latex else piece.text)]
    fitting = bisect(range(len(parts)), False, key=lambda count: not fits("".join(parts[:count]) + "…"))
    return "".join(parts[: fitting - 1]) + "…" if fitting else ""


def cut_to(text: str, letters: int) -> str:
    return shortened(text, lambda each: len(as_seen(each)) <= letters)
