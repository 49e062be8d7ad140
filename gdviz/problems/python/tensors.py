"""A function of a torch tensor. The user has already imported torch."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.problems.python.calls import Calls


class TensorValues(Calls):
    """Batches go through `vmap`, which raises where it could not give what single calls would."""

    def __init__(self, function: Callable[[Any], Any], name: str, like: Any, width: int = 1) -> None:
        super().__init__(function, name, tuple(like.shape), width)
        self.device, self.dtype = like.device, torch.float64
        self._own_dtype = like.dtype if like.is_floating_point() else torch.get_default_dtype()

    def first(self, point: Floats) -> Floats:
        """In double precision, unless the function's own tensors do not allow it."""
        try:
            return super().first(point)
        except InputError:
            if self._known is not None or self.dtype == self._own_dtype:
                raise
        self.dtype = self._own_dtype
        return super().first(point)

    def _tensor(self, points: Floats) -> Any:
        return torch.tensor(points.reshape(points.shape[:-1] + self.shape), dtype=self.dtype, device=self.device)

    def _call(self, point: Floats) -> Any:
        return _as_array(self.function(self._tensor(point)))

    def _call_many(self, points: Floats) -> Floats:
        with warnings.catch_warnings(action="ignore"):
            results = _as_array(self._mapped(self._tensor(points)))
        return np.asarray(results, dtype=float).reshape(len(points), -1)

    def _mapped(self, points: Any) -> Any:
        return torch.vmap(self.function)(points)


class Autograd(TensorValues):
    """It leaves the `grad` of every other tensor as it was."""

    def _call(self, point: Floats) -> Any:
        with torch.enable_grad():
            x = self._tensor(point).requires_grad_()
            value = self.function(x.clone())
            # A branch that returns a constant has no graph.
            has_graph = torch.is_tensor(value) and value.requires_grad
            gradient = torch.autograd.grad(value.sum(), x, allow_unused=True)[0] if has_graph else None
        return np.zeros(self.width) if gradient is None else _as_array(gradient)

    def _mapped(self, points: Any) -> Any:
        with torch.enable_grad():
            return torch.autograd.grad(torch.vmap(self.function)(points.requires_grad_()).sum(), points)[0]


def _as_array(result: Any) -> Any:
    return result.detach().cpu().numpy() if torch.is_tensor(result) else result
