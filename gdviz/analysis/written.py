"""Numbers as a person wrote them, and which true values each could stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from gdviz.arrays import Floats, Mask

NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?|\d{1,15}/0*[1-9]\d{0,14})", re.IGNORECASE | re.ASCII)

_ROUNDING = 1e-11


@dataclass(frozen=True)
class Written:
    values: Floats
    """NaN where nothing was written."""
    units: Floats
    """The place value of each number's last digit."""
    units_below: Floats
    """The same for true values nearer to zero: to two digits, 100 stands for 99.5 to 105."""

    def __getitem__(self, which: int | slice | tuple[int | slice, int]) -> "Written":
        return Written(self.values[which], self.units[which], self.units_below[which])

    def fits(self, truth: Floats, scale: Floats | float = 0.0) -> Mask:
        """Rounded, or from three digits on cut short. `scale` is the size of what the truth was worked out from."""
        noise = _ROUNDING * np.abs(truth) + 1e-15 * np.abs(scale)
        units = np.where(np.abs(truth) < np.abs(self.values), self.units_below, self.units)
        is_rounded = np.abs(self.values - truth) <= units / 2 + noise
        dropped = np.sign(truth) * (truth - self.values)
        is_cut_short = (np.abs(self.values) >= 100 * units) & (dropped >= 0) & (dropped < units - noise)
        return np.asarray((is_rounded | is_cut_short) & np.isfinite(truth))

    @property
    def digits(self) -> int:
        """Enough to show the true values beside these."""
        return int(np.clip(np.log10(np.nanmax(np.abs(self.values) / self.units) + 1) + 2, 6, 17))


def written(rows: Sequence[Sequence[str]]) -> Written:
    """A row for each step, the start first, with '' for a blank.

    A whole number does not show how far it was rounded, so the other numbers after the start tell.
    """
    later = [Decimal(cell) for row in rows[1:] for cell in row if cell and "/" not in cell]
    figures = max((len(each.normalize().as_tuple().digits) for each in later), default=17)
    is_whole = all(each.as_tuple().exponent == 0 for each in later)
    moves = any(row != rows[0] for row in rows)

    def read(cell: str) -> tuple[float, float, float]:
        if not cell:
            return np.nan, np.nan, np.nan
        if "/" in cell:
            top, bottom = map(int, cell.split("/"))
            return top / bottom, (unit := 1e-15 * abs(top / bottom) + 1e-300), unit
        value, unit = float(cell), 10.0 ** max(-300, min(300, int(Decimal(cell).as_tuple().exponent)))
        if not (digits := cell.lstrip("+-")).isdecimal():
            return value, unit, unit
        if abs(value) < 10:
            # Whoever writes 1 beside 0.36 does not mean 0.6.
            unit = 1.0 if moves and (is_whole or (figures == 1 and value)) else 0.1
            return value, unit, 0.1 if abs(value) == 1 and not is_whole else unit
        unit = 10.0 ** min(300, max(0, len(digits.lstrip("0")) - max(2, figures)))
        return value, unit, max(1.0, unit / 10) if digits.strip("0") == "1" else unit

    numbers = np.array([[read(cell) for cell in row] for row in rows])
    return Written(numbers[..., 0], numbers[..., 1], numbers[..., 2])
