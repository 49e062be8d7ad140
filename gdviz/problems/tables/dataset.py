"""Chooses a table's target and features, and the rows that have them all."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gdviz.arrays import Floats, Ints, Mask
from gdviz.errors import InputError, suggestion
from gdviz.notation import counted, listed, rounded
from gdviz.problems.tables.types import Column, NumberColumn, Table, TextColumn, made_up_name, quoted

Choice = str | int
_INDEX_NAME = re.compile(r"id|idx|index|row|row[ _.]?(id|names?|number)|no\.?|nr\.?|#|unnamed: \d+", re.IGNORECASE)
_COPY_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    columns: tuple[str, ...]  # the names of all the table's columns
    features: Floats  # rows by features, C-contiguous, with no column of ones
    target: Floats  # for a text target, the index into `labels`
    feature_names: tuple[str, ...]
    target_name: str
    labels: tuple[str, str] | None  # sorted; None for a target of numbers
    lines: Ints  # each row's line in the source
    rows_left_out: int
    ignored: dict[str, str]  # why, by column name
    unedited: "Dataset | None" = None  # what it was before `with_rows`


class ColumnsError(InputError):
    """The table was read, but these columns do not work. Others may."""

    def __init__(self, message: str, table: Table) -> None:
        super().__init__(message)
        self.columns = table.names
        self.usable = tuple(column.name for column in table.columns if _is_usable(table, column))


def _is_usable(table: Table, column: Column) -> bool:
    try:
        return not _why_no_feature(table, column)
    except InputError:
        # It holds a stray word.
        return False


def choose_columns(table: Table, target: Choice | None = None, features: Sequence[Choice] | None = None) -> Dataset:
    """Columns are chosen by name, or by number from 1."""
    try:
        return _dataset(table, target, features)
    except InputError as error:
        raise ColumnsError(str(error), table) from None


def _dataset(table: Table, target: Choice | None, features: Sequence[Choice] | None) -> Dataset:
    goal = _default_target(table) if target is None else _find(table, target)
    outcomes, labels = _target_values(table, goal)
    if features is None:
        chosen, ignored = _default_features(table, goal)
    else:
        chosen = _named_features(table, goal, features)
        ignored = {other.name: "not chosen" for other in table.columns if other not in (goal, *chosen)}
    kept = _complete_rows(table, {column.name: column.values for column in chosen} | {goal.name: outcomes})
    _refuse_constants(chosen, kept)
    _refuse_one_outcome(goal.name, outcomes[kept], labels)
    return Dataset(
        name=table.name,
        columns=table.names,
        features=_matrix(chosen, kept),
        target=outcomes[kept],
        feature_names=tuple(column.name for column in chosen),
        target_name=goal.name,
        labels=labels,
        lines=table.lines[kept],
        rows_left_out=table.rows - int(kept.sum()),
        ignored=ignored,
    )


def with_rows(data: Dataset, rows: Sequence[int], features: Floats, target: Floats) -> Dataset:
    """With these rows replaced. Those that follow on from the last are added."""
    added = sorted({row for row in rows if row >= len(data.target)})
    if added != list(range(len(data.target), len(data.target) + len(added))):
        raise InputError(f"An edited point is in row {added[-1]:,}, and {data.name} has no such row.")
    if data.labels and not np.isin(target, (0, 1)).all():
        raise InputError("An edited point's class must be 0 or 1.")
    matrix, outcomes = np.pad(data.features, ((0, len(added)), (0, 0))), np.pad(data.target, (0, len(added)))
    matrix[list(rows)], outcomes[list(rows)] = features, target
    _refuse_constants(list(map(NumberColumn, data.feature_names, matrix.T)), np.ones(len(matrix), dtype=np.bool_))
    _refuse_one_outcome(data.target_name, outcomes, data.labels)
    lines = np.concatenate([data.lines, data.lines[-1] + 1 + np.arange(len(added))])
    return replace(data, features=matrix, target=outcomes, lines=lines, unedited=data)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def _find(table: Table, choice: Choice) -> Column:
    """A name wins over a number, as columns may be named 2020."""
    word = str(choice).strip()
    if isinstance(choice, str):
        exact = [column for column in table.columns if column.name == word]
        if found := exact or [column for column in table.columns if _folded(column.name) == _folded(word)]:
            return found[0]
    if re.fullmatch(r"-?[0-9]{1,9}", word):
        if 1 <= int(word) <= len(table.columns):
            return table.columns[int(word) - 1]
        raise InputError(f"{table.name} has no column {word}: they are numbered 1 to {len(table.columns)}.")
    hint = suggestion(word, [name.lower() for name in table.names])
    raise InputError(f"{table.name} has no column {quoted(word)}.{hint} It has {listed(table.names, 20)}.")


def _default_target(table: Table) -> Column:
    """The last column that is not free text, such as names or remarks."""
    return next((column for column in reversed(table.columns) if not _is_free_text(column)), table.columns[-1])


def _is_free_text(column: Column) -> bool:
    """A few labels are more likely a target with a slip in it, or with too many classes, which is reported."""
    if not isinstance(column, TextColumn):
        return False
    labels, filled = set(column.values) - {""}, len(column.values) - column.values.count("")
    return len(labels) > max(3, 0.75 * filled) or filled < len(column.values) / 2


def _target_values(table: Table, column: Column) -> tuple[Floats, tuple[str, str] | None]:
    if isinstance(column, NumberColumn):
        return column.values, None
    labels = sorted(set(column.values) - {""})
    if len(labels) == 1:
        raise _single_class(column.name, labels[0])
    if len(labels) > 2:
        raise _too_many_labels(table, column, labels)
    codes = {labels[0]: 0.0, labels[1]: 1.0, "": np.nan}
    return np.array([codes[cell] for cell in column.values]), (labels[0], labels[1])


def _single_class(name: str, label: str) -> InputError:
    return InputError(f"The target {quoted(name)} has a single class, {quoted(label)}. It needs two.")


def _too_many_labels(table: Table, column: TextColumn, labels: Sequence[str]) -> InputError:
    if not any(isinstance(other, NumberColumn) for other in table.columns):
        first = quoted(table.columns[0].name)
        return InputError(f"{table.name} has no column of numbers. Its first column is {first}.")
    # With few labels, the rarest is likely to be a slip.
    rarest = min(labels[:10], key=column.values.count)
    return InputError(
        f"The target {quoted(column.name)} is text with {len(labels):,} different values, such as "
        f"{quoted(rarest)} on line {table.lines[column.values.index(rarest)]}. "
        "Choose a target that has numbers or exactly two labels (--target)."
    )


def _named_features(table: Table, goal: Column, choices: Sequence[Choice]) -> list[NumberColumn]:
    chosen: list[NumberColumn] = []
    for column in (_find(table, choice) for choice in choices):
        if column is goal:
            raise InputError(f"{quoted(column.name)} is the target, so it cannot be a feature too.")
        if column in chosen:
            raise InputError(f"The feature {quoted(column.name)} is chosen twice.")
        if isinstance(column, TextColumn):
            example = quoted(next(filter(None, column.values)))
            raise InputError(f"The feature {quoted(column.name)} is text, such as {example}, not numbers.")
        chosen.append(column)
    if not chosen:
        raise InputError("Choose at least one feature.")
    return chosen


def _default_features(table: Table, goal: Column) -> tuple[list[NumberColumn], dict[str, str]]:
    others = [column for column in table.columns if column is not goal]
    ignored = {column.name: why for column in others if (why := _why_no_feature(table, column))}
    numeric = [column for column in others if isinstance(column, NumberColumn)]
    chosen = [column for column in numeric if column.name not in ignored]
    # With nothing else to fit on, 1, 2, 3 is the user's x.
    if not chosen:
        chosen = [column for column in numeric if ignored[column.name] == "row index"]
    if not chosen:
        causes = "".join(f"; {quoted(name)} is ignored ({why})" for name, why in list(ignored.items())[:5])
        raise InputError(
            f"{table.name} has no numeric feature besides the target {quoted(goal.name)}{causes}. "
            "Add or choose a column of numbers that vary."
        )
    return chosen, {name: why for name, why in ignored.items() if all(name != kept.name for kept in chosen)}


def _why_no_feature(table: Table, column: Column) -> str:
    if isinstance(column, TextColumn):
        return "text"
    values = column.values
    if np.isnan(values).all():
        return "empty"
    if table.rows > 1 and np.nanmin(values) == np.nanmax(values):
        return "constant"
    return "row index" if _is_row_index(table, column) else ""


def _is_row_index(table: Table, column: NumberColumn) -> bool:
    values = column.values
    is_unnamed = column is table.columns[0] and column.name == made_up_name(0)
    if is_unnamed and not table.has_header:
        return values[0] in (0, 1) and np.array_equal(values, values[0] + np.arange(table.rows))
    if not is_unnamed and not _INDEX_NAME.fullmatch(column.name):
        return False
    # Sorting or filtering a data frame leaves its index out of order and with gaps.
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == table.rows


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


def _refuse_constants(features: Sequence[NumberColumn], kept: Mask) -> None:
    for column in features:
        first = column.values[kept.argmax()]
        if not ((column.values != first) & kept).any():
            raise InputError(
                f"The feature {quoted(column.name)} is constant: it is {rounded(first)} in every "
                "complete row. Choose features that vary."
            )


def _refuse_one_outcome(name: str, outcomes: Floats, labels: tuple[str, str] | None) -> None:
    if (outcomes != outcomes[0]).any():
        return
    if labels:
        raise _single_class(name, labels[int(outcomes[0])])
    raise InputError(
        f"The target {quoted(name)} is constant, a single class: it is {rounded(outcomes[0])} in every "
        "complete row. Choose a target that varies."
    )


def _matrix(columns: Sequence[NumberColumn], kept: Mask) -> Floats:
    """Filled a few rows at a time, which stays in cache and needs no second copy."""
    rows = np.flatnonzero(kept)
    matrix = np.empty((len(rows), len(columns)))
    for start in range(0, len(rows), _COPY_ROWS):
        some = rows[start : start + _COPY_ROWS]
        for index, column in enumerate(columns):
            matrix[start : start + _COPY_ROWS, index] = column.values[some]
    return matrix
