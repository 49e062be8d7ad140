"""The principal plane of a few points that have very many coordinates."""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from gdviz.analysis.planes import principal_plane, with_shares
from gdviz.arrays import Floats, norms
from gdviz.optim.samples import Samples
from gdviz.problems.plane import Plane

_BLOCK = 2_000_000


def _width(rows: int) -> int:
    return max(1, _BLOCK // rows)


def pieces_of_work(rows: int, size: int) -> int:
    """How often `on_principal_plane` yields."""
    return 2 * len(range(0, size, _width(rows)))


def _centred_blocks(runs: Sequence[Samples], size: int) -> Iterator[tuple[slice, Floats, Floats]]:
    """Some of the coordinates, their means, and every point's offset from those."""
    width = _width(sum(len(run.steps) for run in runs))
    for first in range(0, size, width):
        columns = slice(first, first + width)
        points = np.concatenate([run.block(slice(None), columns) for run in runs])
        points -= (centre := points.mean(axis=0))
        yield columns, centre, points


def on_principal_plane(runs: Sequence[Samples], size: int) -> Generator[None, None, tuple[Plane, Floats, Floats]]:
    """The plane, the places on it, and each direction's share of the variance.

    It is found within the span of the few points, which is far quicker than among all the coordinates.
    """
    products = np.zeros((1, 1))
    for _, _, points in _centred_blocks(runs, size):
        products = products + points @ points.T
        yield None
    squares, vectors = (each[..., :-3:-1] for each in np.linalg.eigh(products))
    kept = squares > 1e-12 * squares[0]
    places, origin, basis = np.zeros((len(products), 2)), np.empty(size), np.empty((2, size))
    places[:, : kept.sum()] = vectors[:, kept] * np.sqrt(squares[kept])
    # The start lies to the lower left, so that the picture does not flip as the runs grow.
    places *= np.where(places[0] > 0, -1, 1)
    for columns, centre, points in _centred_blocks(runs, size):
        origin[columns], basis[:, columns] = centre, places.T @ points
        yield None
    if kept.sum() == 2:
        basis /= norms(basis)[:, None]
    else:
        # The points lie on a line, and any direction across it will do.
        along, basis = basis[0], principal_plane([np.array([0 * basis[0], basis[0]])], origin).basis
        basis[0] *= -1 if along @ basis[0] < 0 else 1
    shares = (places**2).sum(axis=0) / (np.trace(products) or 1)
    return with_shares(origin, basis, shares), places, shares
