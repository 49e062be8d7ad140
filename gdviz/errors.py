"""The one kind of error that is the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is."""


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest choice, or nothing when none is near."""
    close = get_close_matches(word.lower(), list(choices), n=1, cutoff=likeness)
    return f" Did you mean {close[0]}?" if close else ""


def unknown(kind: str, word: str, choices: Iterable[str]) -> InputError:
    names = list(choices)
    return InputError(f"Unknown {kind} '{word}'.{suggestion(word, names)} Choose from: {', '.join(names)}.")
