"""A data frame or arrays, packed as numbers and text, so that a scene can keep them."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from gdviz.errors import InputError
from gdviz.problems.tables.dataset import are_classes
from gdviz.problems.tables.types import MAX_COLUMNS, MAX_ROWS, distinct_names, too_many_rows

NAME = "The data"


@runtime_checkable
class DataFrame(Protocol):
    """Of pandas or polars, neither of which need be imported to tell."""

    def describe(self) -> Any: ...
    def join(self, other: Any) -> Any: ...


def packed(data: Any) -> tuple[bytes, dict[str, str]]:
    """The columns in Arrow's file format, and the options that the data's own shape settles."""
    from gdviz.problems.tables.loading import pl

    if isinstance(data, DataFrame):
        columns = _columns_of(data)
    elif len(data) == 2:
        features, target = _columns_of(data[0], "x"), _columns_of(data[1], "y")
        if len(target) != 1 or not features:
            raise InputError(f"source must be (X, y) with y one column, but X has {len(features)} and y {len(target)}.")
        if len(features[0][1]) != len(target[0][1]):
            raise InputError(f"In (X, y), X has {len(features[0][1]):,} rows and y has {len(target[0][1]):,}.")
        columns = [*features, (_target_name(data[1], *target[0]), target[0][1])]
    else:
        raise InputError(f"Give arrays as a pair (X, y), not as {len(data)} items.")
    if not columns or not len(columns[0][1]):
        raise InputError(f"{NAME} is empty.")
    if len(columns[0][1]) > MAX_ROWS:
        raise too_many_rows(NAME)
    names = distinct_names([" ".join(name.split()) for name, _ in columns])
    frame = pl.DataFrame([series.alias(name) for name, (_, series) in zip(names, columns, strict=True)])
    return frame.write_ipc(None).getvalue(), {} if isinstance(data, DataFrame) else {"target": names[-1]}


def _target_name(given: Any, name: str, series: Any) -> str:
    """An array of integers that count from 0 or 1 holds classes, as in scikit-learn and torch."""
    if name != "y" or "int" not in str(getattr(given, "dtype", "")).lower() or not series.dtype.is_numeric():
        return name
    return "class" if are_classes("class", codes := series.to_numpy()) and not are_classes(name, codes) else name


def _columns_of(data: Any, stem: str = "x") -> list[tuple[str, Any]]:
    if hasattr(data, "collect"):
        raise InputError("A lazy frame has no rows yet. Call its collect() first.")
    if hasattr(data, "columns"):
        _check_width(len(data.columns))
        parts = data.items() if hasattr(data, "items") else ((part.name, part) for part in data)
        return [(name if isinstance(name, str) else _numbered(name), _series(part)) for name, part in parts]
    if isinstance(name := getattr(data, "name", None), str) and name:
        return [(name, _series(data))]
    try:
        array = np.asarray(data.detach().cpu() if hasattr(data, "detach") else data)
    except ValueError:
        raise InputError(f"In (X, y), the rows of {stem.replace('x', 'X')} differ in length.") from None
    if array.ndim not in (1, 2):
        raise InputError(f"In (X, y), {stem.replace('x', 'X')} must have one dimension or two, not {array.ndim}.")
    if array.ndim == 1 or array.shape[1] == 1:
        return [(stem, _series(array.ravel()))]
    _check_width(array.shape[1])
    return [(f"{stem}{index}", _series(column)) for index, column in enumerate(array.T, 1)]


def _numbered(name: object) -> str:
    return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _check_width(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{NAME} is past the limit of {MAX_COLUMNS:,} columns.")


def _series(column: Any) -> Any:
    """Floats, or else the text that a file would have."""
    from gdviz.problems.tables.loading import pl

    if isinstance(column, pl.Series):
        if column.dtype.is_numeric():
            return column.cast(pl.Float64)
        column = np.fromiter(column.to_list(), object, len(column))
    values = np.asarray(column)
    if values.dtype.kind in "fiu":
        return pl.Series(values.astype(float))
    if values.dtype.kind == "M":
        values = np.where(np.isnat(values), "", np.datetime_as_string(values, "s"))
    return pl.Series(
        ["" if cell is None or str(cell) == "NaT" else str(cell) for cell in values.tolist()], dtype=pl.String
    )
