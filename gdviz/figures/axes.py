"""Ticks, scales, and the room that axes take."""

import math
from dataclasses import dataclass

import numpy as np

from gdviz.arrays import Floats
from gdviz.figures.marks import Axis, Box
from gdviz.figures.view import Frame
from gdviz.notation import SUPERSCRIPTS, rounded
from gdviz.problems.problem import Limits

_LONGEST_TICK = 7
_MOST_STRETCH = 6


def plot_area(box: Box, colour_bar: bool = False) -> Box:
    return box.inset(left=64, top=20 if colour_bar else 8, right=78 if colour_bar else 18, bottom=40)


def map_area(frame: Frame, colour_bar: bool = False) -> Box:
    """For a figure whose ticks are inside."""
    return frame.box if frame.in_pane else frame.box.inset(8, 8, 78 if colour_bar else 8, 8)


def to_scale(window: Limits, area: Box) -> Limits:
    """Widened to fill the area with one scale on both axes, so that right angles look right."""
    low, high = np.array(window).T
    units = (high - low) / area[2:]
    spans = high - low
    if spans.max() > _MOST_STRETCH * spans.min():
        return window
    half = units.max() * np.array(area[2:]) / 2
    (x0, y0), (x1, y1) = ((low + high) / 2 - half).tolist(), ((low + high) / 2 + half).tolist()
    return (x0, x1), (y0, y1)


def padded(low: float, high: float, share: float = 0.06) -> tuple[float, float]:
    pad = share * (high - low) if high - low > 1e-13 * abs(high) + 1e-290 else max(1e-3 * abs(high), 1.0)
    return low - pad, high + pad


def _spacing(span: float, count: float) -> float:
    rough = span / max(count, 3.3)
    power = 10.0 ** math.floor(math.log10(rough))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough * 0.8)


def linear_axis(label: str, span: tuple[float, float], length: float, whole: bool = False) -> Axis:
    """Far zoomed in, the ticks count from a round number, which the label then subtracts."""
    low, high = span
    spacing = max(_spacing(high - low, length / 64), 1.0 * whole)
    values = [index * spacing for index in range(math.ceil(low / spacing), math.floor(high / spacing) + 1)]
    digits = max(0, math.ceil(math.log10(max(abs(low), abs(high)) / spacing))) + 1
    if digits < _LONGEST_TICK or not values:
        # Very large and very small numbers share one power of ten, which the label then gives.
        power = math.floor(math.log10(max(abs(low), abs(high))))
        if label and values and not -4 < power < 6:
            ticks = tuple((value, rounded(value / 10.0**power, digits + 1)) for value in values)
            return Axis(f"{label} / 10{str(power).translate(SUPERSCRIPTS)}", ticks)
        return Axis(label, tuple((value, number(value, max(digits, 6))) for value in values))
    origin = min((rounded(value, digits) for value in values), key=len)
    offset = float(origin.replace("−", "-"))
    ticks = tuple((value, number(round((value - offset) / spacing) * spacing, 3)) for value in values)
    return Axis(f"{label} + {origin[1:]}" if offset < 0 else f"{label} − {origin}", ticks)


def number(value: float, digits: int) -> str:
    """For a figure, with a power of ten as it is written by hand: 2×10⁻⁸."""
    text = rounded(value, digits)
    if 1e5 <= abs(value) < math.inf and len(short := f"{value:.{digits - 1}e}".partition("e")[0].rstrip("0.")) < 4:
        text = f"{short.replace('-', '−')}e{math.floor(math.log10(abs(value)) + 1e-13)}"
    factor, is_scaled, power = text.partition("e")
    if not is_scaled or not math.isfinite(value):
        return text
    return {"1": "", "−1": "−"}.get(factor, f"{factor}×") + "10" + power.replace("−", "-").translate(SUPERSCRIPTS)


@dataclass(frozen=True)
class Scale:
    """Linear, or logarithmic. With a `floor`, it is logarithmic on both sides of zero and linear near it."""

    is_log: bool = False
    floor: float = 0.0

    @staticmethod
    def logarithmic(values: Floats) -> "Scale":
        if (values > 0).all():
            return Scale(True)
        sizes = np.abs(values[values != 0])
        return (
            Scale(True, 10.0 ** math.floor(math.log10(max(sizes.min(), 1e-30 * sizes.max(), 1e-300))))
            if len(sizes)
            else Scale()
        )

    def __call__(self, values: Floats) -> Floats:
        if not self.is_log:
            return values
        with np.errstate(all="ignore"):
            if not self.floor:
                return np.log10(values)
            return np.asarray(np.sign(values) * (np.log10(np.abs(values) + self.floor) - math.log10(self.floor)))

    def inverse(self, heights: Floats) -> Floats:
        if not self.is_log:
            return heights
        with np.errstate(all="ignore"):
            return np.asarray(
                np.sign(heights) * self.floor * (10 ** np.abs(heights) - 1) if self.floor else 10**heights
            )

    def axis(self, label: str, span: tuple[float, float], length: float) -> Axis:
        if not self.is_log:
            return linear_axis(label, span, length)
        low, high = span
        shift = math.log10(self.floor) if self.floor else 0
        stride = max(1, round(_spacing(high - low, length / 44)))
        powers = [
            power
            for power in range(-320, 308)
            if power % stride == 0 and (not self.floor or power >= shift + 0.6 * stride)
        ]
        digits = (
            (1,)
            if high - low > 2.5
            else (1, 2, 5)
            if high - low > 0.7
            else tuple(np.arange(1, 10, 1 if high - low > 0.25 else 0.2))
        )
        sizes = [
            digit * 10.0**power
            for power in powers
            for digit in digits
            if min(low, -high) - 2 < power - shift < max(high, -low) + 1
        ]
        values = np.array([*sizes, *([0.0, *(-size for size in sizes)] if self.floor else [])])
        ticks = [
            (float(at), _power_text(value))
            for value, at in zip(values.tolist(), self(values), strict=True)
            if low <= at <= high
        ]
        if len(ticks) < 2 and not self.floor and abs(high) < 300:
            # Over so narrow a range the logarithm is nearly straight.
            plain = linear_axis(label, (10**low, 10**high), length)
            return Axis(plain.label, tuple((math.log10(value), text) for value, text in plain.ticks))
        return Axis(label, tuple(ticks))


def _power_text(value: float) -> str:
    if value == 0 or 1e-3 < abs(value) < 1e4:
        return rounded(value, 3)
    digit, power = f"{value:.0e}".split("e")
    return (
        ("−10" if value < 0 else "10") + str(int(power)).translate(SUPERSCRIPTS)
        if abs(int(digit)) == 1
        else number(value, 3)
    )


def linear_axes(labels: tuple[str, str], window: Limits, area: Box) -> tuple[Axis, Axis]:
    return linear_axis(labels[0], window[0], area.width), linear_axis(labels[1], window[1], 1.25 * area.height)
