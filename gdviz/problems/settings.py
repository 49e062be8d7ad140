"""A setting is declared once. That builds its control, checks what is typed or saved, and sets a sweep's range."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, get_args, get_type_hints

from gdviz.errors import InputError, unknown
from gdviz.notation import exact, read_number

Value = float | str
Values = Mapping[str, Value]


@dataclass(frozen=True)
class Setting:
    name: str = ""
    default: Value = 0.0
    about: str = ""
    words: tuple[str, ...] = ()
    """Values that are not numbers. A switch has two, its default first."""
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
    idle_with: tuple[str, str] | None = None
    """While that other one has this value, any value is allowed and kept, but its control is put away."""
    scale: Literal["linear", "rate", "decay", "rows", "steps", "none"] = "linear"
    """What a slider and a sweep cover: the range, decades about a rate that works, factors just below 1, or counts
    up to the problem's rows. A count of `steps` is by default the whole run, and `none` has no slider."""
    title: str = ""
    """Beside its control, if its symbol will not do."""
    is_minor: bool = False
    """Its control is folded away."""
    variant: Callable[[Value], str] | None = None
    """What gradient descent is called with a value, if it then has a name of its own."""
    below: str = ""
    above: str = ""
    """The refusals of a value {} under `low` and over `high`, if the usual ones will not do."""

    def check(self, value: Value) -> Value:
        if isinstance(value, str):
            word = value.strip().lower().replace("_", "-")
            if word in self.words:
                return (word == self.words[0]) == self.default if isinstance(self.default, bool) else word
            if self.free_text:
                return value.strip()
            if not self.numeric or (self.words and word[:1].isalpha()):
                raise unknown(self.name, value, [*self.words, "a number"] if self.numeric else self.words)
            value = self._number(value)
        if not self.numeric:
            return self.check(self.spell(value))
        if fault := self._fault(value):
            own = self.below if value < self.low else self.above if value > self.high else ""
            shown = f"{value:,}".removesuffix(".0") if self.whole else exact(value)
            raise InputError(own.format(shown) or f"{self.name} must be {fault}, not {spell(value)}.")
        return int(value) if self.whole and isinstance(self.default, int) else float(value)

    def spell(self, value: Value) -> str:
        return self.words[value != self.default] if isinstance(self.default, bool) else spell(value)

    def _number(self, text: str) -> float:
        if self.whole:
            text = re.sub(r"(?<=\d)[_,](?=\d{3})", "", text.strip())
        number = read_number(text, self.name)
        # A float would round a long seed.
        return int(text.lstrip("0") or 0) if self.whole and text.isdecimal() else number

    def _fault(self, value: float) -> str:
        if not abs(value) < math.inf:
            return "a finite number"
        if self.whole and value != int(value):
            return "a whole number"
        if value < self.low or (value == self.low and self.brackets[0] == "("):
            if self.brackets[0] == "[":
                return f"at least {exact(self.low)}"
            return "positive" if self.low == 0 else f"above {exact(self.low)}"
        if value > self.high or (value == self.high and self.brackets[1] == ")"):
            return f"{'at most' if self.brackets[1] == ']' else 'below'} {spell(self.high)}"
        return ""

    def is_idle(self, values: Values) -> bool:
        return self.idle_with is not None and values.get(self.idle_with[0]) == self.idle_with[1]

    def applies(self, values: Values) -> bool:
        return self.only_with is None or values.get(self.only_with[0]) in self.only_with[1]


def spell(value: Value) -> str:
    return str(value) if isinstance(value, str | int) else exact(value)


@cache
def settings_of(kind: type) -> tuple[Setting, ...]:
    """Those declared as `field: Annotated[int, Setting(...)] = 3`. The field gives the name, type and default."""
    hints, found = get_type_hints(kind, include_extras=True), []
    for name, field in inspect.signature(kind).parameters.items():
        match get_args(hints[name]):
            case (base, *_, Setting() as setting):
                numeric, whole = base in (int, float), base is int
                found.append(replace(setting, name=name, default=field.default, numeric=numeric, whole=whole))
    return tuple(found)


def checked_values(settings: Iterable[Setting], given: Values, noun: str = "setting") -> dict[str, Any]:
    offered = {each.name: each for each in settings}
    for name in given.keys() - offered.keys():
        raise unknown(noun, name, offered)
    return {name: offered[name].check(value) for name, value in given.items()}


def check_fields(owner: object, settings: Iterable[Setting] = ()) -> None:
    kind: type = type(owner)
    for each in settings or settings_of(kind):
        each.check(getattr(owner, each.name))
