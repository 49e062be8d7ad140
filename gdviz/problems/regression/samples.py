"""Seeded synthetic tables."""

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.tables.shapes import CURVED_SHAPES, curved_columns
from gdviz.problems.tables.types import NumberColumn, Table

SHAPES = {
    "line": "Noisy line",
    "plane": "Correlated features",
    "classes": "Two classes",
    "growth": "Exponential growth",
    **CURVED_SHAPES,
}


def synthetic_table(shape: str, rows: int, features: int, noise: float, correlation: float, seed: int) -> Table:
    """`noise` is the standard deviation of what is added to y, or for classes to the score that decides them."""
    if shape in CURVED_SHAPES:
        return _table(shape, curved_columns(shape, rows, noise, seed))
    # A stream for each, so that one control leaves the rest of the picture alone.
    shared, own, errors = (np.random.default_rng([seed, stream]) for stream in range(3))
    if shape in ("line", "growth"):
        x = own.uniform(0, 10 if shape == "line" else 3, rows)
        columns, exact = {"x": x}, 2 + 0.8 * x if shape == "line" else 1.5 * np.exp(0.7 * x)
    else:
        normals = _correlated(shared.normal(size=rows), own.normal(size=(rows, features)), correlation)
        columns = {f"x{index + 1}": column for index, column in enumerate(normals.T)}
        exact = normals @ np.resize([2.0, -1.0, 0.5], features) + (1.0 if shape == "plane" else 0.0)
    y = exact + noise * errors.normal(size=rows)
    columns["y"] = (y > 0).astype(float) if shape == "classes" else y
    return _table(shape, columns)


def _table(shape: str, columns: dict[str, Floats]) -> Table:
    lines = np.arange(1, len(columns["y"]) + 1)
    return Table(SHAPES[shape], tuple(map(NumberColumn, columns, columns.values())), lines, True)


def _correlated(shared: Floats, own: Floats, correlation: float) -> Floats:
    own *= np.sqrt(1 - correlation)
    own += np.sqrt(correlation) * shared[:, None]
    return own
