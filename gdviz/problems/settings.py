"""A named setting of a run. One table of these builds the panel and checks the command line."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gdviz.errors import InputError, unknown
from gdviz.notation import exact, read_number

Value = float | str
Values = Mapping[str, Value]


@dataclass(frozen=True)
class Setting:
    name: str
    default: Value
    about: str = ""
    words: tuple[str, ...] = ()
    """Values that are not numbers."""
    numeric: bool = True
    low: float = -math.inf
    high: float = math.inf
    brackets: str = "[]"
    """Which ends of the interval belong to it."""
    whole: bool = False
    free_text: bool = False
    """Other text is accepted too, and checked by whoever uses it."""
    only_with: tuple[str, tuple[str, ...]] | None = None
    """The setting has an effect only when that other one has one of these values."""

    def check(self, value: Value) -> Value:
        if isinstance(value, str):
            word = value.strip().lower().replace("_", "-")
            if word in self.words or self.free_text:
                return word if word in self.words else value.strip()
            if not self.numeric or (self.words and word[:1].isalpha()):
                raise unknown(self.name, value, [*self.words, *["a number"] * self.numeric])
            value = read_number(value, self.name)
        if not self.numeric:
            return self.check(exact(value))
        if fault := self._fault(value):
            hint = " To climb, use --maximize (Ascent in the window)." if self.name == "lr" and value < 0 else ""
            raise InputError(f"{self.name} must be {fault}, not {exact(value)}.{hint}")
        return float(value)

    def _fault(self, value: float) -> str:
        if not math.isfinite(value):
            return "a finite number"
        if self.whole and value != int(value):
            return "a whole number"
        if value < self.low or (value == self.low and self.brackets[0] == "("):
            if self.brackets[0] == "[":
                return f"at least {exact(self.low)}"
            return "positive" if self.low == 0 else f"above {exact(self.low)}"
        if value > self.high or (value == self.high and self.brackets[1] == ")"):
            return f"{'at most' if self.brackets[1] == ']' else 'below'} {exact(self.high)}"
        return ""

    def applies(self, values: Values) -> bool:
        return self.only_with is None or values.get(self.only_with[0]) in self.only_with[1]


def spell(value: Value) -> str:
    return value if isinstance(value, str) else exact(value)
