"""The principal plane of a few points that have very many coordinates."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from gdviz.analysis.planes import principal_plane, with_shares
from gdviz.arrays import Floats, norms
from gdviz.files import Progress, unwatched
from gdviz.problems.plane import Plane

_BLOCK = 2_000_000


class Points(NamedTuple):
    """Read in blocks, since all of them at once, in double precision, may not fit in memory."""

    rows: int
    size: int
    columns: Callable[[slice], Floats]

    def blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        width = max(1, _BLOCK // self.rows)
        for first in range(0, self.size, width):
            yield (some := slice(first, first + width)), self.columns(some)
            progress(min(1, (first + width) / self.size))


class Projected(NamedTuple):
    plane: Plane
    places: Floats
    shares: Floats
    """Of the points' variance, along each direction."""


def on_principal_plane(points: Points, progress: Progress = unwatched) -> Projected:
    """Found within the span of the few points, which is far quicker than among all the coordinates."""
    products, origin = np.zeros((points.rows, points.rows)), np.empty(points.size)
    for columns, block in points.blocks(lambda share: progress(share / 2)):
        origin[columns] = block.mean(axis=0)
        centred = block - origin[columns]
        products += centred @ centred.T
    squares, vectors = (each[..., :-3:-1] for each in np.linalg.eigh(products))
    kept = squares > 1e-12 * squares[0]
    places, basis = np.zeros((points.rows, 2)), np.empty((2, points.size))
    places[:, : kept.sum()] = vectors[:, kept] * np.sqrt(squares[kept])
    # The start lies to the lower left, so that the picture does not flip as the runs grow.
    places *= np.where(places[0] > 0, -1, 1)
    for columns, block in points.blocks(lambda share: progress((1 + share) / 2)):
        basis[:, columns] = places.T @ (block - origin[columns])
    if kept.sum() == 2:
        basis /= norms(basis)[:, None]
    else:
        # The points lie on a line, and any direction across it will do.
        along, basis = basis[0], principal_plane([np.array([0 * basis[0], basis[0]])], origin).basis
        basis[0] *= -1 if along @ basis[0] < 0 else 1
    shares = (places**2).sum(axis=0) / (np.trace(products) or 1)
    return Projected(with_shares(origin, basis, shares), places, shares)
