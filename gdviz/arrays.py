"""Array types shared by every layer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def norms(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis."""
    lengths: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return lengths


def unit_diagonal(hessians: Floats) -> tuple[Floats, Floats]:
    """Hessians scaled to a unit diagonal, and the scales. Their eigenvalues keep their signs, and lose their units."""
    hessians = np.where(np.isfinite(hessians), hessians, 0.0)
    diagonal = np.abs(np.einsum("...ii->...i", hessians))
    scales = 1 / np.sqrt(np.where(diagonal > 1e-300, diagonal, 1.0))
    return np.clip(hessians * scales[..., None] * scales[..., None, :], -1e150, 1e150), scales
