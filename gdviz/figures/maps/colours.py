"""The colours of maps."""

import colorsys
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gdviz.arrays import Floats
from gdviz.figures.theme import Theme, as_hex, rgb_of
from gdviz.optim.outcomes import OUTCOMES, Outcome

# Paul Tol's bright and muted schemes, which colour-blind readers can tell apart.
_BASINS = ("#4477aa", "#ccbb44", "#ee6677", "#228833", "#66ccee", "#aa3377", "#ee7733", "#44aa99", "#7766cc", "#99bb55")
_GREYS = ("#f4f4f4", "#a8a8a8", "#d8d8d8", "#8c8c8c", "#e6e6e6", "#c0c0c0")
_HEAT = ("#fde725", "#7ad151", "#22a884", "#2a788e", "#414487")
_GOLDEN = 0.6180339887
_NEAR_TINT = 0.3

FATES = {
    "unfinished": (Outcome.STEP_LIMIT, Outcome.OSCILLATING, Outcome.STALLED, Outcome.EARLY_STOP),
    "other stationary": (Outcome.MINIMUM, Outcome.MAXIMUM, Outcome.SADDLE, Outcome.STATIONARY),
    "diverged": (Outcome.DIVERGED,),
    "undefined": (Outcome.UNDEFINED,),
}
"""What becomes of a run that reaches no listed minimum."""
_FATE_COLOURS = {
    "light": ("#c9ccd2", "#8a6d4f", "#23262e", "#f1ece2"),
    "dark": ("#565b66", "#a58a6b", "#000000", "#ded6e6"),
    "print": ("#707070", "#484848", "#000000", "#ffffff"),
}


def fate_colours(theme: Theme) -> dict[str, str]:
    return dict(zip(FATES, _FATE_COLOURS.get(theme.name, _FATE_COLOURS["light"]), strict=True))


def outcome_colours(theme: Theme) -> Floats:
    """RGB for each index into OUTCOMES."""
    colours = fate_colours(theme)
    return np.array([rgb_of(colours[fate]) for each in OUTCOMES for fate in FATES if each in FATES[fate]])


@lru_cache(maxsize=4096)
def basin_colour(index: int, theme: Theme) -> str:
    if theme.patterned:
        return _GREYS[index % len(_GREYS)]
    if index < len(_BASINS):
        return _BASINS[index]
    return as_hex(np.array(colorsys.hls_to_rgb(index * _GOLDEN % 1, 0.5 + 0.07 * (index % 3 - 1), 0.5)))


def shades(colours: Floats, slowness: Floats, theme: Theme) -> Floats:
    """Each colour at each slowness from 0 to 1: light where runs are quick, dark where they are slow."""
    lightest, darkest = {"dark": (0.3, 0.55), "print": (0.3, 0.15)}.get(theme.name, (0.68, 0.25))
    tone = (lightest - slowness * (lightest + darkest))[:, None]
    return np.asarray(colours[:, None] * (1 - np.abs(tone)) + np.maximum(tone, 0))


def near_colours(colours: Floats, theme: Theme) -> Floats:
    return _NEAR_TINT * colours + (1 - _NEAR_TINT) * rgb_of(fate_colours(theme)["unfinished"])


def heat(theme: Theme) -> tuple[str, ...]:
    """From best to worst."""
    return ("#f8f8f8", "#909090") if theme.patterned else _HEAT


def as_pixels(table: Floats, indices: NDArray[np.integer]) -> NDArray[np.uint8]:
    """RGBA, by looking each index up in a table of RGB."""
    rgba = np.round(255 * np.column_stack([table, np.ones(len(table))])).astype(np.uint8)
    return np.asarray(rgba.take(indices, axis=0))
