"""Colours. The landscape is quiet and the paths are loud."""

from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import unknown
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
    classes: tuple[str, ...]
    """Earthier than the runs, so that the two are not confused."""
    ramp: tuple[str, ...]
    """The landscape, from low to high."""
    gradient: str
    carried: str
    scaled: str
    step: str
    transparent: bool = False
    patterned: bool = False
    """Dashes and shapes tell the runs apart, so that colour need not."""
    relief: float = 1.0
    """How strongly the ground is shaded."""

    def pen(self, colour: int | str) -> Pen:
        if isinstance(colour, str):
            return self.pen(0)._replace(colour=colour)
        lap, place = divmod(colour, len(self.runs))
        pattern = colour if self.patterned else lap
        shape = _SHAPES[(pattern + colour // len(_DASHES) * self.patterned) % len(_SHAPES)]
        return Pen(self.runs[place], _DASHES[pattern % len(_DASHES)], shape)

    def class_pen(self, index: int) -> Pen:
        # In print the sixth pen is a cross, which is kept for mistakes.
        pen = self.pen(index + (self.patterned and index >= 5))
        return pen._replace(colour=self.classes[index % len(self.classes)])


# A run has one hue on both papers. The first six differ for each kind of colour blindness too.
LIGHT = Theme(
    "light", "#ffffff", "#1c2330", "#5b6575", "#d9dde4", "#c62828",
    runs=("#dc4e0c", "#1f3fd0", "#007a55", "#c2188b", "#d6a800", "#1d9be6", "#6a2c91", "#3d3d3d"),
    classes=("#3a8f9c", "#a5713f", "#7a6fb0", "#86963c", "#8a3b52", "#4b6584", "#c9858f", "#44603f"),
    ramp=("#2f4f80", "#4f83a6", "#7db2b9", "#a9d0c1", "#cfe3c9", "#eaefd6", "#fbf7e6"),
    gradient="#c2185b", carried="#7b3fe4", scaled="#00838f", step="#1c2330",
)  # fmt: skip
DARK = Theme(
    "dark", "#14171e", "#e8ebf0", "#9ba5b5", "#353b48", "#ff8a80",
    runs=("#ff9138", "#84a2ff", "#4fe8b0", "#ff5fb8", "#ffe95c", "#a5e1ff", "#cf9bff", "#d9d9d9"),
    classes=("#5fb0bd", "#cfa070", "#a398d4", "#adbb6a", "#c47a8f", "#819cbd", "#e8bcc2", "#7fa178"),
    ramp=("#090d1f", "#122041", "#18365a", "#1d4d6b", "#286376", "#3c787c", "#5f9084"),
    gradient="#ff6b9d", carried="#b79cff", scaled="#4dd0e1", step="#ffffff",
)  # fmt: skip
PRINT = Theme(
    "print", "#ffffff", "#000000", "#444444", "#d6d6d6", "#000000",
    runs=("#000000", "#3a3a3a"),
    classes=("#000000", "#3a3a3a"),
    ramp=("#b4b4b4", "#e2e2e2", "#f6f6f6", "#ffffff"),
    gradient="#000000", carried="#666666", scaled="#444444", step="#000000", patterned=True, relief=0.0,
)  # fmt: skip
THEMES = {theme.name: theme for theme in (LIGHT, DARK, replace(LIGHT, name="transparent", transparent=True), PRINT)}

COLOUR_MAPS = {"sea": "Sea", "clay": "Clay", "viridis": "Viridis", "quiet": "Quiet, for print"}
_VIRIDIS = ("#440154", "#443983", "#31688e", "#21918c", "#35b779", "#90d743", "#fde725")
_RAMPS = {
    "clay": (
        ("#4a2f45", "#855561", "#b98775", "#dcb795", "#efdcbb", "#fcf6e8"),
        ("#140b18", "#321b30", "#553040", "#764b4b", "#926c5a", "#a8906f"),
    ),
    "viridis": (_VIRIDIS, _VIRIDIS),
    "quiet": (("#b3bcc8", "#dde2e8", "#f3f5f7", "#ffffff"), ("#0d0f14", "#20252f", "#333a47", "#474f5e")),
}
"""On light paper, and on dark."""


def with_colour_map(theme: Theme, name: str) -> Theme:
    """The print style stays grey."""
    if name not in _RAMPS or theme.patterned:
        return theme
    return replace(theme, ramp=_RAMPS[name][theme.name == "dark"], relief=0.0 if name == "quiet" else theme.relief)


def faded(colour: str, opacity: float) -> str:
    return f"#{round(255 * opacity):02x}{colour[-6:]}"


def blend(colours: tuple[str, ...], shares: Floats) -> Floats:
    """RGB from 0 to 1, along a ramp."""
    stops = np.array([list(bytes.fromhex(colour[-6:])) for colour in colours]) / 255
    places = np.linspace(0, 1, len(colours))
    return np.stack([np.interp(shares, places, channel) for channel in stops.T], axis=-1)


def rgb_of(colour: str) -> Floats:
    return np.asarray(np.array(list(bytes.fromhex(colour[-6:]))) / 255)


def as_hex(rgb: Floats) -> str:
    return "#" + bytes(np.round(255 * rgb).astype(np.uint8)).hex()


def find_theme(name: str | None) -> Theme:
    if (name := name or "light") not in THEMES:
        raise unknown("theme", name, THEMES)
    return THEMES[name]
