"""Colours. The landscape is quiet and the paths are loud."""

from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.marks import Shape

_DASHES = ((), (4, 2), (1, 1.6), (6, 2, 1, 2), (8, 3), (2, 2), (4, 1.5, 1, 1.5, 1, 1.5), (1, 3))
_SHAPES: tuple[Shape, ...] = get_args(Shape)


class Pen(NamedTuple):
    colour: str
    dash: tuple[float, ...]
    shape: Shape


@dataclass(frozen=True)
class Theme:
    name: str
    paper: str
    ink: str
    muted: str
    rule: str
    """Grid lines and frames."""
    error: str
    runs: tuple[str, ...]
    ramp: tuple[str, ...]
    """The landscape, from low to high."""
    relief: tuple[str, ...]
    """The 3D surface, from low to high, before it is lit."""
    gradient: str
    carried: str
    scaled: str
    step: str
    transparent: bool = False
    patterned: bool = False
    """Dashes and shapes tell the runs apart, so that colour need not."""

    def pen(self, colour: int) -> Pen:
        lap, place = divmod(colour, len(self.runs))
        pattern = colour if self.patterned else lap
        shape = _SHAPES[(pattern + colour // len(_DASHES) * self.patterned) % len(_SHAPES)]
        return Pen(self.runs[place], _DASHES[pattern % len(_DASHES)], shape)


# The first six run colours follow Okabe and Ito's palette for colour-blind readers.
LIGHT = Theme(
    "light", "#ffffff", "#1c2330", "#5b6575", "#d9dde4", "#c62828",
    runs=("#d55e00", "#0072b2", "#009e73", "#b8458f", "#c98a00", "#2b9fdc", "#6a3fc4", "#3d3d3d"),
    ramp=("#fffdf4", "#edf1e6", "#d3e0df", "#b9c9d8", "#a3aecb"),
    relief=("#fff8dc", "#e2efd9", "#bfdedb", "#a8c3e0", "#a6abd9"),
    gradient="#c2185b", carried="#7b3fe4", scaled="#00838f", step="#1c2330",
)  # fmt: skip
DARK = Theme(
    "dark", "#171a21", "#e8ebf0", "#9ba5b5", "#353b48", "#ff8a80",
    runs=("#ff8a3d", "#56b4e9", "#2fd6a3", "#f08ac6", "#f0e442", "#b9e4ff", "#b79cff", "#d9d9d9"),
    ramp=("#0f1420", "#1a2638", "#273a4c", "#3a5060", "#566a73"),
    relief=("#27355c", "#2f4d72", "#3f6a80", "#5f878c", "#8ea39a"),
    gradient="#ff6b9d", carried="#b79cff", scaled="#4dd0e1", step="#ffffff",
)  # fmt: skip
PRINT = Theme(
    "print", "#ffffff", "#000000", "#444444", "#d6d6d6", "#000000",
    runs=("#000000", "#3a3a3a"),
    ramp=("#ffffff", "#c9c9c9"),
    relief=("#ffffff", "#d4d4d4"),
    gradient="#000000", carried="#666666", scaled="#444444", step="#000000", patterned=True,
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT, DARK, replace(LIGHT, name="transparent", transparent=True), PRINT)}


def faded(colour: str, opacity: float) -> str:
    return f"#{round(255 * opacity):02x}{colour[-6:]}"


def blend(colours: tuple[str, ...], shares: Floats) -> Floats:
    """RGB from 0 to 1, along a ramp."""
    stops = np.array([list(bytes.fromhex(colour[-6:])) for colour in colours]) / 255
    places = np.linspace(0, 1, len(colours))
    return np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1)


def as_hex(rgb: Floats) -> str:
    return "#" + bytes(np.round(255 * rgb).astype(np.uint8)).hex()
