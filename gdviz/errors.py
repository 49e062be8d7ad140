"""The one kind of error that is the user's to fix."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any


class InputError(ValueError):
    """Bad input. The message names the cause and is shown as it is."""


class UserCodeError(InputError):
    """An exception in the user's own Python, which is its `__cause__`."""

    result: Any = None
    """The runs as far as they got, if they had begun."""

    def __init__(self, who: str, error: Exception, where: str = "") -> None:
        self.summary = f"{who} raised {traceback.format_exception_only(error)[-1].strip()[:300]}"
        """One line."""
        report = traceback.TracebackException.from_exception(error)
        own = str(Path(__file__).parent)
        report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(own)]
        self.traceback = "".join(report.format())
        self.headline = self.summary + where
        super().__init__(f"{self.headline}\n\n{self.traceback}".rstrip())


def suggestion(word: str, choices: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest choice, or nothing when none is near."""
    close = get_close_matches(word.lower(), list(choices), n=1, cutoff=likeness)
    return f" Did you mean {close[0]}?" if close else ""


def unknown(kind: str, word: str, choices: Iterable[str]) -> InputError:
    names = list(choices)
    return InputError(f"Unknown {kind} '{word}'.{suggestion(word, names)} Choose from: {', '.join(names)}.")
