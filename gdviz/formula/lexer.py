"""Text to tokens. Plain, Unicode, NumPy and LaTeX spellings all come out the same."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterator

from gdviz.errors import suggestion
from gdviz.formula.decoration import undecorated
from gdviz.formula.functions import SPELLINGS, WHOLE_WORDS
from gdviz.formula.tokens import Passage, Token
from gdviz.formula.tree import CONSTANTS, FormulaError, Span
from gdviz.notation import GREEK

_OPERATORS = {
    "^": r"** ^ .^ ˆ",
    "*": r"* .* · ⋅ × ∗ ∙ • ⊙ ∘ \cdot \times \ast \odot \circ",
    "/": r"/ ./ ÷ ∕ \div",
    "+": "+",
    "-": "- − – — ‐ ‑",
    "<=": r"<= ≤ \le \leq \leqslant \preceq ⩽ ⪯",
    ">=": r">= ≥ \ge \geq \geqslant \succeq ⩾ ⪰",
    "<": r"< \lt",
    ">": r"> \gt",
    "==": "==",
    "!=": r"!= ≠ \ne \neq",
    "and": r"&& ∧ \land \wedge",
    "or": r"∨ \lor \vee",
    "=": r"= := ≔ \coloneqq",
    ",": ",",
    ";": ";",
    ":": ":",
    "@": "@",
    "in": r"∈ \in",
    "&": "&",
    "|": r"| ∣ ‖ ∥ \| \vert \Vert",
    "row": "\\\\",
    "frac": r"\frac \dfrac \tfrac",
    "cases": r"\begin{cases}",
    "endcases": r"\end{cases}",
}
_BRACKETS = {
    ("open", "("): "(",
    ("open", "["): "[",
    ("open", "{"): r"{ \{",
    ("open", "|"): r"\left| \left\| \lvert \lVert",
    ("open", "<"): r"⟨ 〈 \langle",
    ("close", "<"): r"⟩ 〉 \rangle",
    ("iterated", "sum"): r"∑ \sum",
    ("iterated", "prod"): r"∏ Π \prod",
    ("close", "("): ")",
    ("close", "["): "]",
    ("close", "{"): r"} \}",
    ("close", "|"): r"\right| \right\| \rvert \rVert",
    ("function", "sqrt"): "√",
    ("function", "cbrt"): "∛",
}
_SYMBOLS = {
    **{spelling: (kind, kind) for kind, spellings in _OPERATORS.items() for spelling in spellings.split()},
    **{spelling: token for token, spellings in _BRACKETS.items() for spelling in spellings.split()},
}
_LETTERS = {
    **{letter: name for name, letter in GREEK.items()},
    **{"ϵ": "epsilon", "ϑ": "theta", "ϕ": "phi", "µ": "mu", "ℓ": "l", "ℒ": "L"},
}
_KEYWORDS = ("and", "or", "otherwise")
# Anywhere else these are letters like any others. Each has what must come before it, and after it.
_IN_CONTEXT = {
    "for": ("for", "", r"\s+\w+(?:\s+in\s|\s*[=∈])"),
    "in": ("in", r"(?:\bfor\s|(?:sum|prod)\s*\()\s*\w+\s+", ""),
    "to": ("..", r"=\s*\w+\s+", r"\s"),
    "end": ("name", r"[:(\[,]\s*", r"\s*[-:,)\]]"),
    "sum": ("iterated", "", r"(?!\s*[(\[])"),
    "prod": ("iterated", "", r"_[{(]\w+\s*="),
    **dict.fromkeys(("axis", "dim", "ord"), ("name", r",\s*", r"\s*=")),
}
_LOWERED = "\u1d62\u2c7c\u2096\u2098\u2099\u208a\u208b\u208c"
_TOKEN = re.compile(
    r"(?P<space>\s+)|(?P<order>(?:(?<=[|‖∥])|(?<=[vV]ert))"
    r"(?:[₀-₉∞\u209a]|_(?:[0-9∞]|\\infty|inf|[A-Za-z]|\{\s*(?:[0-9.]+|\\infty|inf|[A-Za-z∞])\s*\})))"
    r"|(?P<transpose>(?:\^\s*)?(?:[ᵀ⊤⊺]|\\(?:top|intercal)(?![A-Za-z]))|\^\s*\{\s*(?:[⊤⊺]|\\top|\\intercal)\s*\}"
    r"|\.T\b|(?<=[\w)\]} ])\.?['′’](?!(?:fro|inf)'))"
    r"|(?P<quoted>['\"](?:fro|inf)['\"])|(?P<dots>(?:,\s*)?(?:\.\.\.?|…|\\[lc]?dots)(?:\s*,)?)"
    r"|(?P<matrix>\\(?:begin|end)\{(?:[pbB]?matrix|smallmatrix|array)\}(?:(?<=array\})\{[lcr]+\})?)"
    r"|(?P<method>\.(?:size\b(?!\()|shape\[0\]|[a-z]+(?=\()))|(?P<under>_)"
    rf"|(?P<lowered>[₀-₉]*[{_LOWERED}][₀-₉{_LOWERED}]*)"
    r"|(?P<short_frac>\\[dt]?frac\s*[0-9]\s*[0-9])"
    r"|(?P<number>(?:[0-9]+(?:\.(?![*/^]|\.(?![*/^]))[0-9]*)?|\.[0-9]+)(?:[eE][+\-−]?[0-9]+)?)"
    + "|(?P<symbol>{})".format(
        "|".join(
            re.escape(symbol) + ("(?![A-Za-z])" if symbol[-1].isascii() and symbol[-1].isalpha() else "")
            for symbol in sorted(_SYMBOLS, key=len, reverse=True)
        )
    )
    + r"|(?P<raised>[⁺⁻]?(?:[⁰¹²³⁴-⁹]*[ˣʸᶻᵗⁿ]+|[⁰¹²³⁴-⁹]+))|(?P<vulgar>[¼-¾⅐-⅞])"
    + r"|(?P<command>\\[A-Za-z]+)|(?P<word>[A-Za-z]+)"
    + f"|(?P<greek>[{''.join(_LETTERS)}])"
)
_SUBSCRIPT = re.compile(
    rf"([0-9]+)|([₀-₉]+)(?![₀-₉{_LOWERED}])|\[\s*([0-9]+)\s*\]"
    r"|\s*_\s*(?:([0-9]+|[A-Za-z](?=[A-Za-z]_)|[A-Za-z]+)|\{\s*(\w+)\s*\})"
)
_LOG_BASE = re.compile(r"_\s*\{\s*([0-9.]+)\s*\}|_([0-9]+)|([₀-₉]+)|([0-9]+)(?=\s*\()|(10|2)(?![0-9.])")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_CALL = re.compile(r"\s*\(")


def tokenize(text: str, known: Collection[str] = (), strict: bool = False, span: Span | None = None) -> list[Token]:
    """Tokens of `text[span]`, closed by an `end` token.

    Run-together letters are a product (`xy`), but never across a `known` name. With `strict`, they
    are one name.
    """
    start, end = span or (0, len(text))
    lexer = _Lexer(" " * start + undecorated(text[start:end]), start, known, strict)
    return [*lexer.tokens(), Token("end", "", (end, end))]


def passage_of(
    text: str, known: Collection[str] = (), strict: bool = False, span: Span | None = None, calls: Collection[str] = ()
) -> Passage:
    start, end = span or (0, len(text))
    known = {*known, *calls}
    return Passage(
        text[:start] + undecorated(text[start:end]), tokenize(text, known, strict, span), known, strict, calls
    )


def _digits(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[match.lastindex or 0])


class _Lexer:
    def __init__(self, text: str, at: int, known: Collection[str], strict: bool) -> None:
        # Mathematical italics, as word processors paste them, are ordinary letters.
        self.text = re.sub("[\U0001d400-\U0001d7ffℎ！-～]", _digits, text)
        self.at = at
        self.known = known
        self.stems = {name.rstrip("0123456789") for name in known}
        self.strict = strict

    def tokens(self) -> Iterator[Token]:
        previous = ""
        while self.at < len(self.text):
            match = _TOKEN.match(self.text, self.at)
            takes_subscript = previous in ("function", "iterated", "close") or self.text.startswith(
                ("_{", "_("), self.at
            )
            if match is None or (match[0] == "_" and not takes_subscript):
                raise self._foreign()
            self.at = match.end()
            for token in self._read(match.lastgroup, match[0], match.span()):
                previous = token.kind
                yield token

    def _foreign(self) -> FormulaError:
        stray = re.match(r"_\w*|.", self.text[self.at :], re.DOTALL)
        assert stray
        return FormulaError(
            f"{stray[0]!r} is not part of a formula. A formula holds numbers, names, operators and "
            "functions, and nothing in it is run as code.",
            (self.at, self.at + stray.end()),
        )

    def _read(self, kind: str | None, text: str, span: Span) -> list[Token]:
        def spelled(*parts: str) -> list[Token]:
            return [Token(*_SYMBOLS.get(part, ("number", part)), span) for part in parts]

        match kind:
            case "number":
                if math.isinf(float(text := text.replace("−", "-"))):
                    raise FormulaError("The number is too large: the limit is about 1.8e308.", span)
                return spelled(text)
            case "symbol":
                return spelled(text)
            case "order" | "transpose":
                return [Token(kind, text, span)]
            case "dots" | "under":
                return [Token(".." if kind == "dots" else "_", text, span)]
            case "quoted":
                return [Token("name", "F" if "fro" in text else "inf", span)]
            case "matrix":
                return [Token("open" if "begin" in text else "close", "matrix", span)]
            case "method":
                word = "len" if text in (".size", ".shape[0]") else text[1:]
                if name := WHOLE_WORDS.get(word) or SPELLINGS.get(word):
                    return [Token("method", name, span)]
                self.at = span[0]
                raise self._foreign()
            case "short_frac":
                return spelled(r"\frac", *re.findall("[0-9]", text))
            case "vulgar":
                return spelled(r"\frac", *unicodedata.normalize("NFKC", text).split("⁄"))
            case "raised" | "lowered":
                parts = re.findall(r"\d+|.", unicodedata.normalize("NFKC", text)[:300])
                inner = [Token("name", part, span) if part.isalpha() else spelled(part)[0] for part in parts]
                mark = spelled("^") if kind == "raised" else [Token("_", "_", span)]
                return [*mark, *spelled("("), *inner, *spelled(")")]
            case "greek" if text == "Σ" and "Sigma" not in self.stems and not self.strict:
                return [Token("iterated", "sum", span)]
            case "greek":
                return self._last_piece(_LETTERS[text], span[0])
            case "command":
                command = text[1:].removeprefix("var")
                if command in ("det", "sinc", "nsinc"):
                    return [Token("function", command, span)]
                if command not in GREEK and command not in SPELLINGS:
                    hint = suggestion(command, [*SPELLINGS, *GREEK, "frac"], 0.8)
                    raise FormulaError(f"The LaTeX command {text} is not supported.{hint}", span)
                return self._last_piece(command, span[0])
            case "word":
                return self._word(text, span[0])
        return []

    def _word(self, word: str, start: int) -> list[Token]:
        whole = _IDENTIFIER.match(self.text, start)
        assert whole
        if whole[0] in self.known or whole[0].lower() in SPELLINGS:
            self.at = whole.end()
            return self._last_piece(whole[0], start)
        if word == "else":
            raise FormulaError("Write cases as if(condition, a, b).", (start, self.at))
        if word in _IN_CONTEXT:
            kind, before, after = _IN_CONTEXT[word]
            if re.search(rf"{before}\Z", self.text[max(0, start - 40) : start]) and re.match(
                after, self.text[self.at :]
            ):
                return [Token(kind, word, (start, self.at))]
        is_called = _CALL.match(self.text, whole.end()) or re.match(r"[sS]um\s*\[|sinc\b", self.text[start:])
        if is_called and whole[0].lower() in WHOLE_WORDS:
            self.at = whole.end()
            return [Token("function", WHOLE_WORDS[whole[0].lower()], (start, self.at))]
        if word in _KEYWORDS:
            return [Token(word, word, (start, self.at))]
        *pieces, last = self._split(word)
        self._refuse_unknown_call(word, [*pieces, last], start)
        tokens = []
        for piece in pieces:
            tokens.append(self._classify(piece, (start, start + len(piece))))
            start += len(piece)
        return tokens + self._last_piece(last, start)

    def _is_word(self, piece: str) -> bool:
        return piece in self.stems or piece in GREEK or piece.lower() in SPELLINGS or piece.lower() == "pi"

    def _split(self, word: str) -> list[str]:
        """`xsin` is x, sin and `abx` is a, b, x, but `weight` is one name."""
        if self.strict:
            return [word]
        best: list[list[str]] = [[]]
        for end in range(1, len(word) + 1):
            starts = [i for i in range(max(0, end - 24), end) if i == end - 1 or self._is_word(word[i:end])]
            best.append(min(([*best[i], word[i:end]] for i in starts), key=len))
        strangers = [piece for piece in best[-1] if not self._is_word(piece)]
        is_product = len([piece for piece in strangers if piece not in "xyze"]) <= 1
        return best[-1] if is_product or re.fullmatch("..[xyz]*", word) else [word]

    def _refuse_unknown_call(self, word: str, pieces: list[str], start: int) -> None:
        last = pieces[-1]
        if len(word) < 2 or not _CALL.match(self.text, self.at) or last.lower() in SPELLINGS:
            return
        is_factor = last in ("x", "y", "z") or self._is_word(last)
        if not is_factor or any(piece.lower() in SPELLINGS for piece in pieces):
            hint = suggestion(word, [*SPELLINGS, *WHOLE_WORDS]) or " For a product, write * before the bracket."
            if not self.strict or self.text[:start].strip():
                raise FormulaError(f"Unknown function '{word}'.{hint}", (start, self.at))

    def _last_piece(self, stem: str, start: int) -> list[Token]:
        token = self._classify(stem, (start, self.at))
        if token.text == "log" and token.kind == "function" and (base := _LOG_BASE.match(self.text, self.at)):
            self.at = base.end()
            return [token, Token("base", _digits(base), base.span())]
        if token.kind == "function":
            if re.match(r"[0-9]+\(", self.text[self.at :]):
                raise FormulaError(f"Write {stem}(2x) for a multiple, or {stem}^2(x) for a power.", token.span)
            return [token]
        if token.text != "pi" and (index := _SUBSCRIPT.match(self.text, self.at)):
            self.at = index.end()
            subscript = _digits(index)
            return [Token("name", stem + ("" if subscript.isdigit() else "_") + subscript, (start, self.at))]
        return [token]

    def _classify(self, word: str, span: Span) -> Token:
        if word in self.known:
            return Token("name", word, span)
        if word.lower() in SPELLINGS:
            return Token("function", SPELLINGS[word.lower()], span)
        if word in CONSTANTS or word.lower() == "pi":
            return Token("constant", word.lower(), span)
        return Token("name", word, span)
