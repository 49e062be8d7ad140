"""A form built from a table of settings."""

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from gdviz.errors import InputError
from gdviz.gui.look import GAP, TIGHT, WIDE, math_font
from gdviz.gui.slider import Slider
from gdviz.gui.widgets import Combo, Field, column, label, row, show_text, toned
from gdviz.notation import symbol
from gdviz.problems.settings import Setting, Value, Values

Change = Callable[[str, Value, Hashable], object]
_CUSTOM = "formula…"
_MOST_SHOWN = 12
_DECADES = 6
LABEL_WIDTH = 60


class Track:
    """How a slider's length maps to a setting's values. The range follows the value when that leaves it."""

    def __init__(self, setting: Setting) -> None:
        self.is_log, self.is_whole = setting.scale == "rate", setting.whole
        self.is_memory = (setting.low, setting.high, setting.brackets) == (0, 1, "[)")
        self.is_bounded = math.isfinite(setting.high - setting.low)
        self.ends = (-5.0, 1.0) if self.is_log else (setting.low, setting.high) if self.is_bounded else (-5.0, 5.0)
        self.exists = (
            setting.numeric
            and not (setting.whole or setting.words or setting.scale == "none")
            and (self.is_log or self.is_bounded or setting.low == -math.inf)
        )

    @staticmethod
    def around(setting: Setting, value: Value) -> "Track":
        """Finer, for a demonstration near one value, and for any number."""
        track, number = Track(setting), 0.0 if isinstance(value, str) else value
        if track.is_log and number > 0:
            track.ends = math.log10(number) - 1.2, math.log10(number) + 1.2
        elif track.exists and not track.is_bounded and not track.is_log and abs(number) > 2.5:
            track.ends = -2 * abs(number), 2 * abs(number)
        elif not track.exists:
            low = setting.low if math.isfinite(setting.low) else min(0.0, 4 * number)
            reach = max(4 * number, 32 if setting.whole else 0) or 1
            track.is_log, track.ends = False, (low, min(setting.high, low + reach))
            track.is_bounded = True
        return track

    def follow(self, value: float) -> None:
        if 0 <= self.share(value) <= 1 or self.is_bounded:
            return
        middle = round(math.log10(value)) if self.is_log else 0
        reach = _DECADES / 2 if self.is_log else float(f"{2 * abs(value):.1g}")
        self.ends = middle - reach, middle + reach

    def share(self, value: float) -> float:
        if self.is_memory:
            return 1 - math.pow(1 - value, 1 / 2.5)
        return ((math.log10(value) if self.is_log else value) - self.ends[0]) / (self.ends[1] - self.ends[0] or 1)

    def value(self, share: float) -> float:
        if self.is_memory:
            # Most of the interest lies between 0.9 and 0.999.
            return round(1 - float(f"{max((1 - share) ** 2.5, 1e-4):.2g}"), 6)
        along = self.ends[0] + share * (self.ends[1] - self.ends[0])
        if self.is_whole and not self.is_log:
            return round(along)
        return (
            float(f"{10**along:.2g}")
            if self.is_log
            else round(along, 2 - math.floor(math.log10(self.ends[1] - self.ends[0])))
        )


class _Row(QWidget):
    def __init__(self, setting: Setting, change: Change, fault: Callable[[str], None]) -> None:
        super().__init__()
        self.setting, self.change, self.fault, self.track = setting, change, fault, Track(setting)
        name, tip = setting.name, f"{setting.name}: {setting.about}" if setting.about else setting.name
        title = setting.title or symbol(name)
        self.is_symbol = len(title.rstrip("₀₁₂₃₄₅₆₇₈₉")) == 1
        if self.is_symbol:
            self.label = label(title)
            self.label.setFont(math_font(1.1, italic=True))
            # These letters are small and hang low, so they are lifted to the slider's line.
            self.label.setContentsMargins(TIGHT, 0, 0, GAP)
        else:
            self.label = label(title[0].upper() + title[1:].replace("_", " "), "muted")
        self.label.setToolTip(tip)
        self.combo = None if setting.numeric or not setting.words else Combo(name, self._choose, tip)
        self.field = Field(name, self._typed, fault, tip) if setting.numeric or setting.free_text else None
        self.slider = Slider(f"{name} slider", self._slid, tip) if self.track.exists else None
        if self.field and self.slider:
            toned(self.field, "bare").setAlignment(Qt.AlignmentFlag.AlignRight)
        controls = [each for each in (self.combo, self.slider, self.field) if each]
        inputs = row(*controls) if self.slider else column(*controls)
        self.setLayout(row(self.label, (inputs, 1), spacing=GAP))

    def _choose(self, word: str) -> None:
        try:
            self.change(self.setting.name, "1/t" if word == _CUSTOM else self.setting.check(word), None)
            self.fault("")
        except InputError as error:
            self.fault(str(error))

    def _typed(self, text: str, gesture: Hashable) -> None:
        self.change(self.setting.name, self.setting.check(text), gesture)

    def _slid(self, share: float, gesture: Hashable) -> None:
        with suppress(InputError):
            self.change(self.setting.name, self.setting.check(self.track.value(share)), gesture)

    def show_value(self, value: Value, mark: float | None, colour: str) -> None:
        text = self.setting.spell(value)
        is_word = text in self.setting.words
        if self.combo:
            words = [*self.setting.words, _CUSTOM] if self.setting.free_text else self.setting.words
            self.combo.show_options(dict(zip(words, words, strict=True)), text if is_word else _CUSTOM)
        if self.field:
            self.field.setVisible(not (self.combo and is_word))
            self.field.show_value(text)
            if self.slider:
                # A tuned or typed number has more digits than the slider gives.
                widths = map(self.field.fontMetrics().horizontalAdvance, ("0.00012", text[:_MOST_SHOWN]))
                self.field.setFixedWidth(max(widths) + 8)
        if self.slider and not isinstance(value, str):
            if not self.slider.is_dragged:
                self.track.follow(value)
            self.slider.show_share(self.track.share(value), mark and self.track.share(mark), colour)


class Form(QWidget):
    """Shows values and proposes new ones through `change`, which may raise InputError. A fault shows under the form."""

    def __init__(self, change: Change) -> None:
        super().__init__()
        self._change = change
        self._lines, self.fault = column(), label(tone="error", wrap=True)
        self.rows: dict[str, _Row] = {}
        self.setLayout(column(self._lines, self.fault))
        self.fault.hide()

    def show_values(
        self, settings: Sequence[Setting], values: Values, marks: dict[str, float] | None = None, colour: str = ""
    ) -> None:
        """`marks` puts a pointer on a setting's slider."""
        shown = {each.name: each for each in settings if each.applies(values) and not each.is_idle(values)}
        if list(shown.values()) != [each.setting for each in self.rows.values()]:
            self._rebuild(shown)
        for name, each in self.rows.items():
            each.show_value(values.get(name, each.setting.default), (marks or {}).get(name), colour)

    def _rebuild(self, settings: dict[str, Setting]) -> None:
        # A row that stays keeps its widgets, and with them the keyboard.
        kept = {name: each for name, each in self.rows.items() if settings.get(name) == each.setting}
        for name, each in self.rows.items():
            self._lines.removeWidget(each)
            if name not in kept:
                each.hide()
                each.deleteLater()
        self.rows = {
            name: kept.get(name) or _Row(setting, self._change, partial(show_text, self.fault))
            for name, setting in settings.items()
        }
        widest = max([LABEL_WIDTH, *(each.label.sizeHint().width() for each in self.rows.values())])
        for each in self.rows.values():
            each.label.setFixedWidth(WIDE + TIGHT if each.is_symbol and each.slider else widest)
            self._lines.addWidget(each)
