"""Array types shared by every layer."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def is_tensor(value: object) -> bool:
    """Without importing torch."""
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def as_array(numbers: Any) -> NDArray[Any]:
    """A copy of real numbers that are in arrays, tensors, frames or lists of them, in their own precision."""
    if is_tensor(numbers):
        numbers = numbers.detach().cpu().numpy()
    elif isinstance(numbers, list | tuple) and any(
        is_tensor(each) or isinstance(each, list | tuple) for each in numbers[:1]
    ):
        numbers = [as_array(each) for each in numbers]
    array = np.array(numbers)
    if array.dtype.kind not in "fiuO":
        raise TypeError("They are not real numbers.")
    return array if array.dtype.kind == "f" else array.astype(float)


def as_floats(numbers: Any) -> Floats:
    return as_array(numbers).astype(float, copy=False)


def norms(vectors: Floats) -> Floats:
    """Euclidean lengths along the last axis."""
    lengths: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return lengths


def take_rows(points: Floats, which: Ints) -> Floats:
    """Stored by columns, so that NumPy's inner loops run along the many points."""
    return points.T.take(which, axis=1).T


def unit_diagonal(hessians: Floats) -> tuple[Floats, Floats]:
    """Hessians scaled to a unit diagonal, and the scales. Their eigenvalues keep their signs, and lose their units."""
    hessians = np.where(np.isfinite(hessians), hessians, 0.0)
    diagonal = np.abs(np.einsum("...ii->...i", hessians))
    scales = 1 / np.sqrt(np.where(diagonal > 1e-300, diagonal, 1.0))
    return (hessians * scales[..., None] * scales[..., None, :]).clip(-1e150, 1e150), scales
