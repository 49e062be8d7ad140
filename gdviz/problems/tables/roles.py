"""Which of a table's columns are worth fitting, and why the others are not."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

import numpy as np

from gdviz.problems.tables.types import Column, NumberColumn, Table, TextColumn, made_up_name

MOST_WORDS = 20
"""Different ones, in a column that becomes a feature unasked."""
MOST_CLASSES = 100

_INDEX_NAME = re.compile(r"id|idx|index|row|row[ _.]?(id|names?|number)|no\.?|nr\.?|#|unnamed: \d+", re.IGNORECASE)
_CODE_NAME = re.compile(
    r"(?i:(.*[ _.-])?(id|code|(zip|post|postal|bar)[ _]?code|zip|phone|sku|isbn|ssn|uuid)"
    r"|(serial|ticket|invoice|account|order|phone|roll)[ _.]?(no\.?|number))|.*[a-z](Id|ID)"
)
_REMARK_NAME = re.compile(r"(remark|note|comment|description|memo)s?", re.IGNORECASE)
_DATE_NAME = re.compile(r"(.*[ _.])?(date|datum|datetime)([ _.].*)?", re.IGNORECASE)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|(\d\d?[ -])?{_MONTH}[ -](\d\d?,? )?\d\d(\d\d)?)([ T].*)?"
    r"|(19|20)\d\d[-/](0[1-9]|1[0-2])|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?",
    re.IGNORECASE,
)


@lru_cache(maxsize=1)
def spellings(column: TextColumn) -> dict[str, str]:
    """Each word's label. Those that differ only in case, spacing, width or a full stop share the commonest one."""
    words = [word for word, _ in Counter(column.values).most_common() if word]
    if len(words) > 10 * MOST_CLASSES:
        return dict(zip(words, words, strict=True))
    labels: dict[str, str] = {}
    # Among many short codes, case may matter.
    keys = [folded(word).removesuffix(".") if len(word) > 2 or len(words) < 5 else word for word in words]
    return {word: labels.setdefault(key, word) for word, key in zip(words, keys, strict=True)}


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def is_code_name(name: str) -> bool:
    return _CODE_NAME.fullmatch(name) is not None


def why_unused(table: Table, column: Column, most_words: int = MOST_WORDS) -> str:
    """Empty for a column worth fitting. A stray word among numbers is raised."""
    if isinstance(column, TextColumn):
        return "text" if table.lenient else _why_not_words(table, column, most_words)
    if not table.lenient and column.fault and 2 * column.filled < table.rows:
        return "mostly empty"
    values = column.values
    if np.isnan(values).all():
        return "empty"
    if table.rows > 1 and np.nanmin(values) == np.nanmax(values):
        return "constant"
    if _is_row_index(table, column):
        return "row index"
    return "" if table.lenient else _why_not_numbers(table, column)


def _why_not_numbers(table: Table, column: NumberColumn) -> str:
    if 2 * column.filled < table.rows:
        return "mostly empty"
    if not (is_code_name(column.name) or _DATE_NAME.fullmatch(column.name)):
        return ""
    values = column.values[~np.isnan(column.values)]
    if (values != np.round(values)).any() or np.isin(values, (0, 1)).all():
        return ""
    return "codes" if is_code_name(column.name) else "dates" if values.min() > 10_000 else ""


def _why_not_words(table: Table, column: TextColumn, most: int) -> str:
    labels, filled = set(spellings(column).values()), table.rows - column.values.count("")
    if 2 * filled < table.rows:
        return "mostly empty"
    if len(labels) == 1:
        return "constant"
    some = [cell for cell in column.values[:200] if cell]
    if 2 * sum(_DATE.fullmatch(cell) is not None for cell in some) > len(some):
        return "dates"
    if (
        len(labels) <= min(most, max(2, filled // 2))
        and len(labels) < filled
        and not _REMARK_NAME.fullmatch(column.name)
    ):
        return ""
    coded = sum(re.search(r"\d", cell) is not None and not re.search(r"[a-z]{3}", cell) for cell in some)
    return "codes" if 2 * coded > len(some) else "text"


def _is_row_index(table: Table, column: NumberColumn) -> bool:
    values = column.values
    is_unnamed = column is table.columns[0] and column.name == made_up_name(0)
    if is_unnamed and not table.has_header:
        return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(table.rows))
    if not is_unnamed and not _INDEX_NAME.fullmatch(column.name):
        return False
    # Sorting or filtering a data frame leaves its index out of order and with gaps.
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == table.rows


def default_target(table: Table) -> Column:
    """The last column that is worth fitting. The first is never that, since it would leave nothing to fit on."""
    if table.lenient:
        return next((column for column in reversed(table.columns) if not _is_free_text(column)), table.columns[-1])
    worthy = (column for column in reversed(table.columns[1:]) if not why_unused(table, column, MOST_CLASSES))
    return next(worthy, table.columns[-1])


def _is_free_text(column: Column) -> bool:
    if not isinstance(column, TextColumn):
        return False
    labels, filled = set(column.values) - {""}, len(column.values) - column.values.count("")
    return len(labels) > max(3, 0.75 * filled) or filled < len(column.values) / 2
