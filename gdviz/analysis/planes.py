"""The plane on which a problem of two or more variables is drawn."""

from collections.abc import Sequence

import numpy as np

from gdviz.arrays import Floats, Ints, norms
from gdviz.errors import InputError
from gdviz.notation import rounded, symbol
from gdviz.problems.plane import Plane

_MOST_SAMPLES = 400


def axis_plane(variables: Sequence[str], axes: tuple[int, int], through: Floats) -> Plane:
    origin = through.copy()
    origin[list(axes)] = 0
    others = [f"{symbol(name)} = {rounded(through[i], 3)}" for i, name in enumerate(variables) if i not in axes]
    fixed = f"at {', '.join(others)}" if len(others) <= 2 else f"with {len(others)} other variables fixed"
    note = f"The background is a slice {fixed}"
    labels = symbol(variables[axes[0]]), symbol(variables[axes[1]])
    return Plane(origin, np.eye(len(variables))[list(axes)], labels, note if others else "", axes)


def random_plane(through: Floats, filters: Ints, seed: int) -> Plane:
    """Filter normalization (Li et al., 2018): in each direction a unit's part is as long as its own weights."""

    def dots(first: Floats, second: Floats) -> Floats:
        return np.asarray(np.bincount(filters, first * second)[filters])

    across, up = np.random.default_rng([seed, 3]).normal(size=(2, len(through)))
    up -= across * dots(up, across) / dots(across, across)
    # A unit of one weight has no room for two directions.
    sizes = np.where(np.bincount(filters)[filters] > 1, np.sqrt(dots(through, through)), 0.0)
    if not sizes.any():
        raise InputError("The weights are all 0, so normalized directions have no length. Use the principal plane.")
    basis = np.array([each * sizes / np.sqrt(np.maximum(dots(each, each), 1e-300)) for each in (across, up)])
    note = "The background is a slice through the run's end, on filter-normalized random directions"
    return Plane(through, basis, ("first random direction", "second"), note, length=float(norms(basis[0])))


def principal_plane(paths: Sequence[Floats], through: Floats) -> Plane:
    """The plane that keeps most of the paths' spread, moved to pass through a given point."""
    points = np.concatenate([path[:: 1 + len(path) // _MOST_SAMPLES] for path in paths])
    size = points.shape[1]
    # Two rows of zeros keep two directions even when there is only one point.
    centred = np.concatenate([points - points.mean(axis=0), np.zeros((2, size))])
    _, spreads, directions = np.linalg.svd(centred, full_matrices=False)
    basis = directions[:2] * np.sign(directions[[0, 1], np.abs(directions[:2]).argmax(axis=1)])[:, None]
    shares = spreads[:2] ** 2 / total if (total := (spreads**2).sum()) else np.zeros(2)
    return with_shares(through, basis, shares)


def with_shares(through: Floats, basis: Floats, shares: Floats) -> Plane:
    """A principal plane, whose directions have these shares of the variance."""
    labels = f"PC 1 ({shares[0]:.1%})", f"PC 2 ({shares[1]:.1%})"
    note = f"The background is a slice, on a plane with {shares.sum():.1%} of the variance"
    return Plane(through, basis, labels, note)
