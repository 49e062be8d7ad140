"""Iterates from elsewhere: an array, or a table with a row for each step."""

import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gdviz.arrays import Floats, as_array, as_floats
from gdviz.errors import InputError
from gdviz.files import read_bytes
from gdviz.notation import counted, listed, symbol
from gdviz.optim.stopping import MAX_STEPS
from gdviz.problems.tables.reading import read_table
from gdviz.problems.tables.types import Column, NumberColumn, Table, line_error
from gdviz.scene.recorded import MAX_NUMBERS

_STEP_NAMES = ("step", "iter", "iteration", "epoch", "k", "t", "i", "n", "index", "column1", "unnamed0")
_RUN_NAMES = ("run", "optimizer", "optimiser", "method", "name", "label")
_MEASURE = re.compile(r"[fj](xy?)?|loss|value|objective|cost|lr|rate|time|d\w+/d\w+|grad\w*|\w*norm\w*")


def as_points(given: Any, name: str) -> Floats:
    """A row for each step. A plain list of numbers is a path in one variable."""
    try:
        points = as_floats(given)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be rows of real numbers, all of one length, with a row for each step.") from None
    if not points.size or not points.ndim:
        raise InputError(
            f"{name} must be a list of points, and has no points. Give a row for each step, the start first."
        )
    if len(points) > MAX_STEPS + 1 or points.size > MAX_NUMBERS:
        raise InputError(f"{name} is past the limit of {MAX_STEPS:,} steps, or of {MAX_NUMBERS:,} numbers.")
    return points.reshape(len(points), -1)


def as_work(given: Any, size: int) -> str:
    """An array as a person would write it out, without the last digits, which depend on the order of operations."""
    points = as_points(given, "iterates")
    if size and points.shape[1] != size:
        raise InputError(
            f"iterates must be rows of {counted(size, 'number')}, as in the run, not of {points.shape[1]}."
        )
    if not np.isfinite(points).all():
        raise InputError(f"The iterates are not finite at step {np.isfinite(points).all(axis=1).argmin():,}.")
    digits = min(10, np.finfo(as_array(given).dtype).precision - 2)
    # Numbers that were rounded before they came keep their own digits.
    is_rounded = all(float(f"{each:.{digits}g}") == each for each in points.ravel().tolist())
    spell = repr if is_rounded else lambda each: f"{each:.{digits - 1}e}"
    return "\n".join(", ".join(map(spell, row)) for row in points.tolist())


def read_paths(path: Path, variables: Sequence[str]) -> dict[str, Floats]:
    """One path, named after the file, unless a column names the run of each row."""
    if path.suffix.lower() == ".npy":
        data = read_bytes(path, 8 * MAX_NUMBERS)
        try:
            array = np.load(io.BytesIO(data), allow_pickle=False)
        except (ValueError, EOFError, OSError, MemoryError):
            raise InputError(f"{path.name} is not an array of numbers, as numpy.save writes.") from None
        return {path.stem: as_points(array, path.name)}
    table = read_table(path)
    coordinates = _coordinates(table, variables)
    others = [each for each in table.columns if each not in coordinates]
    points = np.column_stack([each.values for each in coordinates])
    paths = {}
    for name, rows in _runs(table, others, path.stem).items():
        rows = _in_order(table, others, rows)
        is_known = np.asarray(~np.isnan(points[rows]).any(axis=1))
        # A run that blew up ends in rows with no numbers. Anywhere else, such a row is a fault.
        has_blown_up = (
            is_known[0] and np.abs(points[rows[is_known][-1]]).max() > 1e6 * np.abs(points[rows[0]]).max() > 0
        )
        if not is_known.all() and (not has_blown_up or is_known[is_known.argmin() :].any()):
            raise line_error(table.name, table.lines[rows[is_known.argmin()]], "a coordinate is missing.")
        paths[name] = as_points(points[rows], path.name)
    return paths


def _plain(name: str) -> str:
    return re.sub(r"[^\w/]|_", "", name.casefold())


def _counts(column: NumberColumn) -> bool:
    values = column.values
    return len(values) > 2 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _coordinates(table: Table, variables: Sequence[str]) -> list[NumberColumn]:
    """By their names if the heading has them all, and else the numbers that are not steps or measurements."""
    numbers = [each for each in table.columns if isinstance(each, NumberColumn)]
    for spelled in (str, _plain):
        by_name = {spelled(each.name): each for each in reversed(numbers)}
        found = [by_name.get(spelled(name)) or by_name.get(spelled(symbol(name))) for name in variables]
        if all(found) and len(set(found)) == len(variables):
            return list(filter(None, found))
    if table.has_header:
        left = [each for each in numbers if _plain(each.name) not in (*_STEP_NAMES, *_RUN_NAMES)]
        left = [each for each in left if not _MEASURE.fullmatch(_plain(each.name))]
    else:
        left = numbers[1:] if len(numbers) == len(variables) + 1 and _counts(numbers[0]) else numbers
    if len(left) != len(variables):
        names = f" ({listed(each.name for each in left[:8])})" if table.has_header and left else ""
        raise InputError(
            f"{table.name} has {counted(len(left), 'column')} of coordinates{names}, but the problem has "
            f"{counted(len(variables), 'variable')}. Head the right columns {', '.join(variables)}."
        )
    return left


def _named(table: Table, columns: Iterable[Column], names: Sequence[str]) -> Column | None:
    by_name = {_plain(each.name): each for each in columns if table.has_header}
    return next((by_name[name] for name in names if name in by_name), None)


def _runs(table: Table, others: list[Column], stem: str) -> dict[str, np.typing.NDArray[np.intp]]:
    if not table.rows:
        raise InputError(f"{table.name} has no rows.")
    if (column := _named(table, others, _RUN_NAMES)) is None:
        return {stem: np.arange(table.rows)}
    labels = np.array(
        [f"{stem} {each:g}" for each in column.values]
        if isinstance(column, NumberColumn)
        else [" ".join(each.split()) for each in column.values]
    )
    names, firsts = np.unique(labels, return_index=True)
    if len(names) > 100:
        raise InputError(f"The column {column.name} of {table.name} names {len(names):,} runs, which is too many.")
    return {str(name) or stem: np.flatnonzero(labels == name) for name in names[np.argsort(firsts)]}


def _in_order(table: Table, others: list[Column], rows: np.typing.NDArray[np.intp]) -> np.typing.NDArray[np.intp]:
    """A sheet may have been sorted by its loss."""
    if not isinstance(column := _named(table, others, _STEP_NAMES[:3]), NumberColumn):
        return rows
    rows = rows[np.argsort(column.values[rows], kind="stable")]
    if len(repeated := np.flatnonzero(np.diff(column.values[rows]) == 0)):
        cause = f"{column.name} {column.values[rows[repeated[0]]]:g} comes twice. For several paths, add a column run."
        raise line_error(table.name, table.lines[rows[repeated[0] + 1]], cause)
    return rows
