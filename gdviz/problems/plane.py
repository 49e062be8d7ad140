"""A plane through the space of parameters, and a problem's values on it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.files import Progress, unwatched


@dataclass(frozen=True, eq=False)
class Plane:
    origin: Floats
    basis: Floats
    """Two orthogonal rows, each of this `length`."""
    labels: tuple[str, str]
    note: str = ""
    axes: tuple[int, int] | None = None
    """The variables along the plane, if it is spanned by two of them."""
    length: float = 1.0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Plane) or other is self:
            return other is self
        return np.array_equal(self.origin, other.origin) and np.array_equal(self.basis, other.basis)

    def __hash__(self) -> int:
        # Of a few numbers only, since a network has millions.
        return hash((*self.origin[:8].tolist(), *self.basis[0, :8].tolist()))

    def project(self, points: Floats) -> Floats:
        return points[..., list(self.axes)] if self.axes else (points - self.origin) @ self.basis.T / self.length**2

    @property
    def short_labels(self) -> tuple[str, str]:
        across, up = self.labels if self.axes else (label.partition(" (")[0] for label in self.labels)
        return (across, up) if max(len(across), len(up)) <= 16 else ("u", "v")

    def lift(self, places: Floats) -> Floats:
        return np.asarray(self.origin + places @ self.basis)


class Slice(NamedTuple):
    values: Callable[[Floats], Floats]
    """Places of shape (m, 2) to (m,)."""
    finest: int
    """The side of the finest grid that is worth the wait."""
    tolerance: float = 0.0
    """Values may be interpolated where that is right to about this share of their whole rise."""
    watch: Callable[[], AbstractContextManager[Progress]] = lambda: nullcontext(unwatched)
    """Shows the progress of one grid, if that may take minutes."""
