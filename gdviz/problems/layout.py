"""How a problem's parameters divide into leaves."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gdviz.arrays import Floats

Leaves = tuple[Any, ...]
"""The parameters, split up so that rules act on each piece elementwise: floats or arrays."""


@dataclass(frozen=True)
class Layout:
    shapes: tuple[tuple[int, ...], ...]
    """Of each leaf. Leaves of shape () are Python floats, which step many times faster than a short array."""

    @cached_property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes))

    @cached_property
    def is_scalar(self) -> bool:
        return not any(self.shapes)

    def split(self, point: Floats) -> Leaves:
        if self.is_scalar:
            return tuple(point.tolist())
        if len(self.shapes) == 1:
            return (point.reshape(self.shapes[0]),)
        pieces = np.split(point, np.cumsum([math.prod(shape) for shape in self.shapes[:-1]]))
        return tuple(piece.reshape(shape) for piece, shape in zip(pieces, self.shapes, strict=True))

    def join(self, leaves: Leaves) -> Floats:
        if self.is_scalar:
            return np.array(leaves)
        return np.ravel(leaves[0]) if len(leaves) == 1 else np.concatenate([np.ravel(leaf) for leaf in leaves])
