"""The page's one slider: which setting it moves, and over which values."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from gdviz.errors import InputError, unknown
from gdviz.notation import exact, read_number
from gdviz.problems.settings import Setting
from gdviz.render.handouts.staging import is_light
from gdviz.scene.results import Result
from gdviz.scene.sliders import LiveSetting, chosen_names, offered_sliders

MAX_VALUES = 21
_FACTORS = (0.1, 0.25, 0.5, 0.75, 1.25, 1.5, 2, 4)
_DECAYS = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_COUNTS = (1, 2, 4, 8, 16, 32, 64, 128)


class Varied(NamedTuple):
    slider: LiveSetting
    values: list[float]
    """Rising, with the scene's own among them."""

    @property
    def name(self) -> str:
        return self.slider.title


def numeric_sliders(result: Result) -> list[LiveSetting]:
    """Those of the run in focus come before those of other runs."""
    sliders = [each for each in offered_sliders(result) if not isinstance(each.value, str)]
    return sorted(sliders, key=lambda each: each.run is not None and each.run is not result.focus)


def check_wish(results: list[Result], wish: str | None) -> None:
    name = (wish or "").partition("=")[0].strip()
    offered = dict.fromkeys(each.setting.name for result in results for each in numeric_sliders(result))
    if name not in ("", "none", *offered):
        raise unknown("setting to vary", name, [*offered, "none"])


def varied_of(result: Result, wish: str | None) -> Varied | None:
    """`wish` is `none`, a name, or a name with values. A slide that has no such setting keeps its own choice."""
    name, _, typed = (part.strip() for part in (wish or "").partition("="))
    if name == "none":
        return None
    # Unless the slide or the user names it, a slider is not worth training a large model many times.
    own = chosen_names(result) if is_light(result) or result.scene.sliders else ()
    sliders = numeric_sliders(result)
    slider = next((each for wanted in (name, *own) for each in sliders if each.setting.name == wanted), None)
    if slider is None:
        return None
    setting, value = slider.setting, float(slider.value)
    if typed and setting.name == name:
        values = [float(setting.check(read_number(each, f"A value of {name}"))) for each in typed.split(",")]
        if len(values) > MAX_VALUES:
            raise InputError(f"{len(values):,} values of {name} is past the limit of {MAX_VALUES}.")
    else:
        values = _usual_values(setting, value)
    return Varied(slider, sorted({*values, value})) if set(values) - {value} else None


def _usual_values(setting: Setting, value: float) -> list[float]:
    wanted: list[float]
    if setting.scale == "decay":
        wanted = list(_DECAYS)
    elif setting.scale == "rows":
        wanted = list(_COUNTS)
    elif setting.scale == "linear" and math.isfinite(setting.high - setting.low):
        wanted = np.linspace(setting.low, setting.high, 9).tolist()
    elif value:
        wanted = [value * factor for factor in _FACTORS]
    else:
        wanted = [-2, -1, -0.5, -0.1, 0.01, 0.1, 0.5, 1]
    values = []
    for each in wanted:
        with suppress(InputError):
            values.append(float(setting.check(round(each) if setting.whole else float(f"{each:.3g}"))))
    return values


def spelled(value: float) -> str:
    return exact(float(f"{value:.6g}")).replace("-", "−")
