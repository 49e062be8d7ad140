"""The size of a picture: in pixels, and on paper."""

import math
import re
from typing import NamedTuple

from gdviz.errors import InputError, suggestion
from gdviz.figures.marks import Pair
from gdviz.options import MAX_SIDE, FigureOptions

PRINT_DPI = 300.0
USUAL_SIZE = (1600, 1200)
_FILM_DPI = 150.0
_FILM_SHARE = 0.6
_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.0}
_LENGTH = r"(\d{1,9}(?:\.\d*)?|\.\d+)\s*(in|cm|mm|pt|px)?"


class Preset(NamedTuple):
    title: str
    width: float
    height: float | None
    """In inches. Without one, it suits the panels."""
    font_size: float
    dpi: float | None = None


PRESETS = {
    "column": Preset("Column, 3.3 in", 3.3, None, 8),
    "page": Preset("Page, 7 in", 7, None, 9),
    "slide": Preset("Slide, 16:9", 40 / 3, 7.5, 16, 144),
}


class Paper(NamedTuple):
    pixels: tuple[int, int] = USUAL_SIZE
    inches: Pair = (USUAL_SIZE[0] / PRINT_DPI, USUAL_SIZE[1] / PRINT_DPI)
    font_size: float | None = None
    """In points. Without one, text grows with the picture."""


def grid_of(count: int, shape: float) -> tuple[int, int]:
    """The columns and rows that make panels about 5:4, on a page whose width is `shape` times its height."""

    def misfit(columns: int) -> float:
        rows = math.ceil(count / columns)
        return abs(math.log(shape * rows / columns / 1.25)) + 0.9 * (rows * columns - count)

    columns = min(range(1, count + 1), key=misfit)
    return columns, math.ceil(count / columns)


def _usual_grid(panels: int) -> tuple[int, int]:
    columns = 2 if panels == 4 else min(panels, 3)
    return columns, math.ceil(panels / columns)


def _height(width: float, panels: int) -> float:
    """In inches. A narrow page stacks its panels."""
    columns, rows = (1, panels) if width < 4.5 else _usual_grid(panels)
    shape = 2.4 / 3.3 if width < 4.5 else (4 / 7, 0.85, 1.0)[columns - 1]
    return round(rows * shape * width / columns, 2)


def _read(size: str) -> tuple[float, float | None, str]:
    """The width, the height, and `in` or `px`."""
    match = re.fullmatch(rf"{_LENGTH}(?:\s*[x×]\s*{_LENGTH})?", size)
    if match:
        width, first_unit, height, last_unit = match.groups()
        units = first_unit or last_unit or "px", last_unit or first_unit or "px"
        if "px" not in units:
            return float(width) / _PER_INCH[units[0]], float(height) / _PER_INCH[units[1]] if height else None, "in"
        if height and units[0] == units[1] and (width + height).isdecimal():
            return int(width), int(height), "px"
    comma = " The decimal mark is a point." if re.search(r"\d,\d", size) else ""
    raise InputError(
        f"Write the size as WIDTHxHEIGHT, such as 1600x1200, 3.3x2.4in or 8x6cm, or as {', '.join(PRESETS)}, "
        f"not '{size}'.{comma}{suggestion(size, PRESETS)}"
    )


def paper_of(options: FigureOptions, panels: int = 1, is_animation: bool = False) -> Paper:
    size, font_size, dpi = options.size, options.font_size, options.dpi
    width: float
    height: float | None
    if not size:
        columns, rows = _usual_grid(panels)
        sides = USUAL_SIZE if panels == 1 else (1200 * columns, 1050 * rows)
        share = _FILM_SHARE if is_animation else 1
        width, height, unit = round(share * sides[0]), round(share * sides[1]), "px"
    elif not isinstance(size, str):
        width, height, unit = *size, "px"
    elif preset := PRESETS.get(size := size.strip().lower()):
        width, height, unit = preset.width, preset.height, "in"
        font_size, dpi = font_size or preset.font_size, dpi or preset.dpi
    else:
        width, height, unit = _read(size)
    height = _height(width, panels) if height is None else height
    if unit == "px":
        dpi = dpi or PRINT_DPI
        return Paper(_checked(int(width), int(height), ""), (width / dpi, height / dpi), font_size)
    dpi = dpi or (_FILM_DPI if is_animation else PRINT_DPI)
    pixels = _checked(round(width * dpi), round(height * dpi), f" That is {size} at {dpi:g} dpi.")
    return Paper(pixels, (width, height), font_size or (8 if width < 4.5 else 9 if width <= 8 else round(1.2 * width)))


def _checked(width: int, height: int, origin: str) -> tuple[int, int]:
    if not all(1 <= side <= MAX_SIDE for side in (width, height)):
        fault = f"past the limit of {MAX_SIDE:,} pixels a side" if min(width, height) > 0 else "empty"
        raise InputError(f"A picture of {width} × {height} is {fault}.{origin}")
    return width, height
