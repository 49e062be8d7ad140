"""Numbers and names as people read and type them, the same in every locale."""

import math
import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache

from gdviz.errors import InputError

GREEK = dict(
    zip(
        [
            *("alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "kappa", "lambda", "mu"),
            *("nu", "xi", "pi", "rho", "sigma", "tau", "phi", "chi", "psi", "omega"),
            *("Gamma", "Delta", "Theta", "Lambda", "Sigma", "Phi", "Psi", "Omega"),
        ],
        "αβγδεζηθκλμνξπρστφχψωΓΔΘΛΣΦΨΩ",
        strict=True,
    )
)
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("0123456789-+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺")
_CUSTOMARY = {"lr": "eta", "eps": "epsilon", "weight_decay": "lambda"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)


def name_parts(name: str) -> tuple[str, str]:
    """The stem and the subscript: `beta1` is (beta, 1), `m_hat` is (m, hat), `lr` is (eta, '')."""
    match = re.fullmatch(r"([A-Za-z]+)(?:_(\w+)|(\d+))?", _CUSTOMARY.get(name, name))
    if match is None:
        return name, ""
    return _CUSTOMARY.get(match[1], match[1]), match[2] or match[3] or ""


def indexed(name: str) -> tuple[str, str] | None:
    """`W1[2,j]` is (W1, [2,j])."""
    match = re.fullmatch(r"([A-Za-z]+\d*)(\[[\d,j]+\])", name) if name.endswith("]") else None
    return (match[1], match[2]) if match else None


@lru_cache(maxsize=1024)
def symbol(name: str) -> str:
    """`theta1` as θ₁. A name that is no identifier, such as a column's, stays as it is."""
    if parts := indexed(name):
        return symbol(parts[0]) + parts[1]
    stem, subscript = name_parts(name)
    stem = GREEK.get(stem, stem)
    if subscript == "hat":
        return stem + "\N{COMBINING CIRCUMFLEX ACCENT}"
    return stem + (subscript.translate(SUBSCRIPTS) if subscript.isdigit() else subscript and f"_{subscript}")


def natural_key(text: str) -> tuple[str, str]:
    """Sorts x2 before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(99), text.lower()), text


def exact(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return re.sub(r"e\+?(-?)0*", r"e\1", repr(float(value) + 0.0).removesuffix(".0"))


def rounded(value: float, digits: int = 6) -> str:
    """For reading: significant digits, with a true minus sign."""
    if math.isnan(value):
        return "undefined"
    text = f"{value + 0.0:.{digits}g}"
    if "e" in text:
        mantissa, power = text.split("e")
        text = f"{float(text):.0f}" if 0 <= int(power) <= 4 else f"{mantissa}e{int(power)}"
    return text.replace("inf", "∞").replace("-", "−")


def rounded_point(point: Iterable[float], digits: int = 6, most: int = 4) -> str:
    parts = [rounded(value, digits) for value in point]
    if len(parts) == 1:
        return parts[0]
    return f"({', '.join(parts if len(parts) <= most else [*parts[: most - 1], '…'])})"


def as_shown(value: float, digits: int) -> Decimal:
    """Exactly what `rounded` shows."""
    return Decimal(f"{value:.{digits}g}")


def agrees(worked: Decimal, value: float, digits: int) -> bool:
    """Whether `worked` rounds to what is shown of the value."""
    if not (math.isfinite(value) and value and worked.is_finite() and worked):
        return value == 0 == worked
    shown = as_shown(value, digits)
    # Just below a power of ten, the digits are finer.
    return abs(worked - shown) <= Decimal(5).scaleb(min(shown.adjusted(), worked.adjusted()) - digits)


def equals_sign(work: Callable[..., Decimal], digits: int, *vectors: Iterable[float]) -> str:
    """= if `work` on the shown numbers of the first vectors gives those of the last, and otherwise ≈."""
    for *operands, result in zip(*vectors, strict=True):
        shown = [as_shown(each, digits) for each in operands]
        if not (all(map(math.isfinite, operands)) and agrees(work(*shown), result, digits)):
            return "≈"
    return "="


def read_number(text: str, what: str) -> float:
    plain = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(plain):
        pointed = plain.replace(",", ".")
        hint = f" Write {pointed}: the decimal mark is a point." if _NUMBER.fullmatch(pointed) else ""
        raise InputError(f"{what} must be a number, not '{text.strip()}'.{hint}")
    if math.isinf(value := float(plain)):
        raise InputError(f"{what} is too large.")
    return value


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def listed(words: Iterable[str], most: int = 6) -> str:
    """`x, y and z`."""
    *others, last = words
    if len(others) >= most:
        return f"{', '.join(others[:2])}, …, {last}"
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
