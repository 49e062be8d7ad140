"""Chooses a table's target and features, and the rows that have them all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.errors import InputError, suggestion
from gdviz.notation import counted, listed, rounded
from gdviz.problems.tables.roles import MOST_CLASSES, MOST_WORDS, default_target, folded, spellings, why_unused
from gdviz.problems.tables.types import Column, NumberColumn, Table, TextColumn, line_error, quoted

Choice = str | int
_CLASS_NAME = re.compile(r"(.*[ _.])?(class|label|category|species|digit)|target", re.IGNORECASE)
_COPY_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    columns: tuple[str, ...]  # the names of all the table's columns
    features: Floats  # rows by features, C-contiguous, with no column of ones
    target: Floats  # for a text target, the index into `labels`
    feature_names: tuple[str, ...]
    target_name: str
    labels: tuple[str, ...] | None  # sorted; None for a target of numbers
    lines: Ints  # each row's line in the source
    rows_left_out: int
    ignored: dict[str, str]  # why, by column name
    unedited: "Dataset | None" = None  # what it was before `with_rows`
    indicators: dict[int, str] = field(default_factory=dict)  # the column of words behind a feature, by its place
    baselines: dict[str, str] = field(default_factory=dict)  # the word that has no indicator, by column name
    units: dict[str, str] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()
    has_classes: bool = False  # the target is for a classifier, unless the user says otherwise
    class_numbers: tuple[float, ...] = ()  # what the table has for each label, if that is a number

    @property
    def feature_columns(self) -> tuple[str, ...]:
        """The table's columns that the features come from."""
        return tuple(dict.fromkeys(self.indicators.get(place, name) for place, name in enumerate(self.feature_names)))


class ColumnsError(InputError):
    """The table was read, but these columns do not work. Others may."""

    def __init__(self, message: str, table: Table) -> None:
        super().__init__(message)
        self.columns = table.names
        self.usable = tuple(column.name for column in table.columns if _is_usable(table, column))


class _Coded(NamedTuple):
    name: str
    values: Floats
    labels: tuple[str, ...] | None = None
    """Of a column of words, whose values are then places among these."""


def _is_usable(table: Table, column: Column) -> bool:
    try:
        return not why_unused(table, column)
    except InputError:
        # It holds a stray word.
        return False


def choose_columns(
    table: Table, target: Choice | None = None, features: Sequence[Choice] | None = None, words: bool = True
) -> Dataset:
    """Columns are chosen by name, or by number from 1. Without `words`, only numbers are features unless named."""
    try:
        return _dataset(table, target, features, words)
    except InputError as error:
        raise ColumnsError(str(error), table) from None
    finally:
        spellings.cache_clear()


def _dataset(table: Table, target: Choice | None, features: Sequence[Choice] | None, words: bool) -> Dataset:
    column = default_target(table) if target is None else _find(table, target)
    _check_labels(table, goal := _coded(table, column))
    if features is None:
        chosen, ignored = _default_features(table, column, words)
    else:
        chosen = _named_features(table, column, features)
        ignored = {other.name: "not chosen" for other in table.columns if other not in (column, *chosen)}
    coded = [_coded(table, each) for each in chosen]
    kept = _complete_rows(table, {each.name: each.values for each in (*coded, goal)})
    if features is None and (varied := [each for each in coded if _varies(each, kept)]):
        names = {each.name for each in varied}
        coded, ignored = varied, ignored | {each.name: "constant" for each in coded if each.name not in names}
    _refuse_constants(coded, kept)
    goal, coded = _present(goal, kept), [_present(each, kept) for each in coded]
    _refuse_one_outcome(goal.name, goal.values[kept], goal.labels)
    numbers = [(each, part) for each in coded for part in _indicators(each)]
    return Dataset(
        name=table.name,
        columns=table.names,
        features=_matrix([part for _, part in numbers], kept),
        target=goal.values[kept],
        feature_names=tuple(part.name for _, part in numbers),
        target_name=goal.name,
        labels=goal.labels,
        lines=table.lines[kept],
        rows_left_out=table.rows - int(kept.sum()),
        ignored=ignored,
        indicators={place: each.name for place, (each, _) in enumerate(numbers) if each.labels},
        baselines={each.name: each.labels[0] for each in coded if each.labels},
        units={each.name: each.unit for each in (*chosen, column) if isinstance(each, NumberColumn) and each.unit},
        skipped=table.skipped,
        has_classes=goal.labels is not None or (not table.lenient and are_classes(goal.name, goal.values[kept])),
    )


def are_classes(name: str, target: Floats) -> bool:
    """Zeros and ones are, and so are a few numbers counted from 0 or 1 under a name such as `class`."""
    if ((target == 0) | (target == 1)).all():
        return True
    if not _CLASS_NAME.fullmatch(name):
        return False
    found = np.unique(target)
    is_few = len(found) <= min(MOST_WORDS, len(target) / 3)
    return is_few and found[0] in (0, 1) and np.array_equal(found, found[0] + np.arange(len(found)))


@lru_cache(maxsize=1)
def with_classes(data: Dataset) -> Dataset:
    """With a label for each of the target's numbers, and in their place the index of that label."""
    if data.labels:
        return data
    numbers = np.unique(data.target)
    if len(numbers) > min(MOST_CLASSES, max(2, 0.75 * len(data.target))):
        raise InputError(
            f"A classifier needs a target with two labels, or a few, but {quoted(data.target_name)} has "
            f"{len(numbers):,}, such as {listed(map(rounded, numbers[:3]))}."
        )
    target = np.searchsorted(numbers, data.target).astype(float)
    return replace(data, target=target, labels=tuple(map(rounded, numbers)), class_numbers=tuple(numbers.tolist()))


def with_rows(data: Dataset, rows: Sequence[int], features: Floats, target: Floats) -> Dataset:
    """With these rows replaced. Those that follow on from the last are added."""
    added = sorted({row for row in rows if row >= len(data.target)})
    if added != list(range(len(data.target), len(data.target) + len(added))):
        raise InputError(f"An edited point is in row {added[-1]:,}, and {data.name} has no such row.")
    if data.labels and not np.isin(target, range(len(data.labels))).all():
        raise InputError(f"An edited point's class must be a whole number from 0 to {len(data.labels) - 1}.")
    matrix, outcomes = np.pad(data.features, ((0, len(added)), (0, 0))), np.pad(data.target, (0, len(added)))
    matrix[list(rows)], outcomes[list(rows)] = features, target
    _refuse_constants(list(map(_Coded, data.feature_names, matrix.T)), np.ones(len(matrix), dtype=np.bool_))
    _refuse_one_outcome(data.target_name, outcomes, data.labels)
    lines = np.concatenate([data.lines, data.lines[-1] + 1 + np.arange(len(added))])
    return replace(data, features=matrix, target=outcomes, lines=lines, unedited=data)


def _find(table: Table, choice: Choice) -> Column:
    """A name wins over a number, as columns may be named 2020."""
    word = str(choice).strip()
    if isinstance(choice, str):
        exact = [column for column in table.columns if column.name == word]
        if found := exact or [column for column in table.columns if folded(column.name) == folded(word)]:
            return found[0]
    if re.fullmatch(r"-?[0-9]{1,9}", word):
        if 1 <= int(word) <= len(table.columns):
            return table.columns[int(word) - 1]
        raise InputError(f"{table.name} has no column {word}: they are numbered 1 to {len(table.columns)}.")
    hint = suggestion(word, [name.lower() for name in table.names])
    raise InputError(f"{table.name} has no column {quoted(word)}.{hint} It has {listed(table.names, 20)}.")


def _coded(table: Table, column: Column) -> _Coded:
    if isinstance(column, NumberColumn):
        return _Coded(column.name, column.values)
    words = {word: word for word in set(column.values) - {""}} if table.lenient else spellings(column)
    labels = sorted(set(words.values()))
    places = {label: float(place) for place, label in enumerate(labels)}
    codes = {word: places[label] for word, label in words.items()} | {"": np.nan}
    return _Coded(column.name, np.array([codes[cell] for cell in column.values]), tuple(labels))


def _present(column: _Coded, kept: Mask) -> _Coded:
    """Without the labels that only rows left out have."""
    if column.labels is None:
        return column
    found = np.unique(column.values[kept])
    labels = tuple(column.labels[int(code)] for code in found)
    return _Coded(column.name, np.searchsorted(found, column.values).astype(float), labels)


def _single_class(name: str, label: str) -> InputError:
    return InputError(f"The target {quoted(name)} has a single class, {quoted(label)}. It needs two.")


def _check_labels(table: Table, goal: _Coded) -> None:
    labels = goal.labels or ()
    if len(labels) < 3:
        return
    counts = np.bincount(goal.values[~np.isnan(goal.values)].astype(np.intp))
    rarest, line = labels[counts.argmin()], table.lines[(goal.values == counts.argmin()).argmax()]
    if len(labels) > MOST_CLASSES and counts.min() > 1:
        raise InputError(
            f"The target {quoted(goal.name)} has {len(labels):,} classes, past the limit of {MOST_CLASSES}."
        )
    if len(labels) > min(MOST_CLASSES, max(3, 0.75 * counts.sum())) or counts.max() == 1:
        if not any(isinstance(other, NumberColumn) for other in table.columns):
            first = quoted(table.columns[0].name)
            raise InputError(f"{table.name} has no column of numbers. Its first column is {first}.")
        raise InputError(
            f"The target {quoted(goal.name)} is text with {len(labels):,} different values, such as "
            f"{quoted(rarest)} on line {line}. Choose a target that has numbers or a few labels (--target)."
        )
    common = [label for label, count in zip(labels, counts, strict=True) if count > 1 and label != rarest]
    within = [label for label in common if len(label) > 2 and label in rarest and not rarest.isprintable()]
    alike = [] if re.search(r"\d", rarest) else get_close_matches(re.sub(r"<\S*?>|&\w+;", "", rarest), common, 1, 0.65)
    if counts.min() == 1 and len(common) == len(labels) - 1 and (meant := within or alike):
        cause = f"{quoted(rarest)} in {quoted(goal.name)} occurs once, and may be a slip for {quoted(meant[0])}."
        raise line_error(table.name, int(line), f"{cause} Correct it, or give that class a name less alike.")


def _named_features(table: Table, goal: Column, choices: Sequence[Choice]) -> list[Column]:
    chosen: list[Column] = []
    for column in (_find(table, choice) for choice in choices):
        if column is goal:
            raise InputError(f"{quoted(column.name)} is the target, so it cannot be a feature too.")
        if column in chosen:
            raise InputError(f"The feature {quoted(column.name)} is chosen twice.")
        if isinstance(column, TextColumn) and (count := len(spellings(column))) > min(
            MOST_CLASSES, max(2, 0.7 * table.rows)
        ):
            example = quoted(next(filter(None, column.values)))
            raise InputError(
                f"The feature {quoted(column.name)} is text with {count:,} different values, such as {example}. "
                "Choose columns of numbers, or of a few words."
            )
        chosen.append(column)
    if not chosen:
        raise InputError("Choose at least one feature.")
    return chosen


def _default_features(table: Table, goal: Column, words: bool) -> tuple[list[Column], dict[str, str]]:
    others = [column for column in table.columns if column is not goal]
    ignored = {column.name: why for column in others if (why := why_unused(table, column))}
    if not words:
        ignored = {column.name: "words" for column in others if isinstance(column, TextColumn)} | ignored
    chosen = [column for column in others if column.name not in ignored]
    # With nothing else to fit on, 1, 2, 3 is the user's x, and a column with gaps is better than none.
    for why in ("row index", "mostly empty"):
        chosen = chosen or [each for each in others if isinstance(each, NumberColumn) and ignored[each.name] == why]
    if not chosen:
        causes = "".join(f"; {quoted(name)} is ignored ({why})" for name, why in list(ignored.items())[:5])
        raise InputError(
            f"{table.name} has no numeric feature besides the target {quoted(goal.name)}{causes}. "
            "Add or choose a column of numbers that vary."
        )
    return chosen, {name: why for name, why in ignored.items() if all(name != kept.name for kept in chosen)}


def _indicators(column: _Coded) -> list[_Coded]:
    """One for each word but the first, which the intercept stands for."""
    if column.labels is None:
        return [column]
    return [_Coded(f"{column.name}={word}", column.values == code) for code, word in enumerate(column.labels)][1:]


def _complete_rows(table: Table, columns: dict[str, Floats]) -> Mask:
    kept = np.ones(table.rows, dtype=np.bool_)
    for name, values in columns.items():
        missing = np.isnan(values)
        if missing.all():
            raise InputError(f"The column {quoted(name)} has no values. Fill it in, or choose another.")
        kept &= ~missing
    count = int(kept.sum())
    if count < 2:
        emptiest = max(columns, key=lambda name: np.isnan(columns[name]).sum())
        why = f" Cells are missing from {counted(table.rows - count, 'row')}, most in {quoted(emptiest)}."
        found = f"{table.name} has {counted(count, 'complete row')}, and a fit needs at least 2."
        raise InputError(found + why if count < table.rows else found)
    return kept


def _varies(column: _Coded, kept: Mask) -> bool:
    return bool(((column.values != column.values[kept.argmax()]) & kept).any())


def _refuse_constants(features: Sequence[_Coded], kept: Mask) -> None:
    for column in features:
        if not _varies(column, kept):
            first = column.values[kept.argmax()]
            shown = quoted(column.labels[int(first)]) if column.labels else rounded(first)
            raise InputError(
                f"The feature {quoted(column.name)} is constant: it is {shown} in every "
                "complete row. Choose features that vary."
            )


def _refuse_one_outcome(name: str, outcomes: Floats, labels: tuple[str, ...] | None) -> None:
    if (outcomes != outcomes[0]).any():
        return
    if labels:
        raise _single_class(name, labels[int(outcomes[0])])
    raise InputError(
        f"The target {quoted(name)} is constant, a single class: it is {rounded(outcomes[0])} in every "
        "complete row. Choose a target that varies."
    )


def _matrix(columns: Sequence[_Coded], kept: Mask) -> Floats:
    """Filled a few rows at a time, which stays in cache and needs no second copy."""
    rows = np.flatnonzero(kept)
    matrix = np.empty((len(rows), len(columns)))
    for start in range(0, len(rows), _COPY_ROWS):
        some = rows[start : start + _COPY_ROWS]
        for index, column in enumerate(columns):
            matrix[start : start + _COPY_ROWS, index] = column.values[some]
    return matrix
