"""Numbers that are written with a currency or a unit. The patterns suit both `re` and polars."""

import re
from typing import NamedTuple

from gdviz.problems.tables.loading import pl

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|CNY|Rs\.?)"
_KNOWN = (
    rf"(?:{CURRENCY}|kr\.?|zł|Kč|[%‰]|°[CF]?|[kcmnµμ]?m[²³23]?|[kmµμ]?g|[mµμn]?s|[kMm]?(?:Wh?|V|Hz|Pa|J|N)|m?[lL]|mA|K"
    r"|hPa|bar|psi|ppm|dB|[kKMGT]B|k?cal|min|sec|h|hrs?|hours|days|yrs?|years|lbs?|oz|in|ft[²³23]?|sq ?ft|mi|miles|ha"
    r"|mph|mpg|rpm|hp|km/h|m/s[²2]?|mol|rad|deg)"
)
_MINUS = "[-−–]"
_DIGITS = r"[+−–-]?[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][+-]?\d+)?"
_ANY_UNIT = r"[\p{L}\p{Sc}%‰°][\p{L}%°²³/·\s]{0,11}[23.]?"
_PARTS = (
    rf"^(?P<open>\()?(?P<minus>{_MINUS})?(?P<before>{CURRENCY})?\s?(?P<inner>\()?"
    rf"(?P<number>{_DIGITS})\s?(?P<after>{_ANY_UNIT})?(?P<close>\))?$"
)
_DRESS = re.compile(rf'(?<!\w){CURRENCY}\s?(?=-?\d)|(?<=\d)[^\S\t\n]?{_KNOWN}(?=[,;|\t")]|$)|(?<=\d)[%€](?= )')
_UNIT_CELL = re.compile(rf"[(\[].*[)\]]|(?:in )?(?:[k1] ?|1000 )?{_KNOWN}(?:[/·*]{_KNOWN})*")


class Undressed(NamedTuple):
    numbers: pl.Series
    """Null where a cell is no number with a unit."""
    units: pl.Series


def undressed(cells: pl.Series) -> Undressed:
    """An accountant's brackets round a sum of money are a minus."""
    part = pl.col
    opened = part("open").is_not_null() | part("inner").is_not_null()
    unit = pl.concat_str(part("before"), part("after"), separator=" ", ignore_nulls=True)
    is_sound = (unit != "") & (opened == part("close").is_not_null()) & (~opened | unit.str.contains(CURRENCY))
    sign = pl.when(opened | part("minus").is_not_null()).then(pl.lit("-")).otherwise(pl.lit(""))
    parts = cells.str.extract_groups(_PARTS).struct.unnest()
    return Undressed(
        *parts.select(number=pl.when(is_sound).then(sign + part("number")), unit=pl.when(is_sound).then(unit))
    )


def without_units(line: str) -> str:
    """For finding a table's shape, where only the well-known units can be told from words."""
    return _DRESS.sub("", line)


def is_unit(cell: str) -> bool:
    return _UNIT_CELL.fullmatch(cell) is not None


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


def has_decimal_point(unit: str) -> bool:
    """Where these signs are used, a comma parts the thousands."""
    return unit in ("$", "US$", "£", "¥", "₹", "₩", "Rs", "Rs.")
