"""Some of a run's iterates, where there are too many numbers to keep them all."""

from dataclasses import dataclass
from typing import Protocol

from gdviz.arrays import Floats, Ints


class Samples(Protocol):
    """Read in blocks, since all of them at once, in double precision, may not fit in memory."""

    @property
    def steps(self) -> Ints:
        """Rising, from the start to the last step."""

    def block(self, rows: slice, columns: slice) -> Floats:
        """A row is an iterate."""


@dataclass(frozen=True, eq=False)
class SampleMatrix:
    steps: Ints
    points: Floats

    def block(self, rows: slice, columns: slice) -> Floats:
        return self.points[rows, columns]
