"""Answers a step's requests: the value, gradients at other points, and reductions over arrays."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gdviz.optim.unrolling import RESCALE, SAFE_SQUARES
from gdviz.problems.layout import Leaves
from gdviz.problems.problem import Estimator, Problem

Answer = Callable[[Leaves, int, Any], Leaves]
"""(argument, the step that x came from, the estimator's memory) to a value for each leaf, or one for all."""


def answers(problem: Problem, estimator: Estimator) -> dict[str, Answer]:
    layout = problem.layout

    def filled(leaves: Leaves) -> Leaves:
        """What is the same for every coordinate arrives as one number."""
        if layout.is_scalar:
            return leaves
        pairs = zip(leaves, layout.shapes, strict=True)
        return tuple(leaf if np.shape(leaf) == shape else np.full(shape, leaf) for leaf, shape in pairs)

    def norm(leaves: Leaves, scale: float = 1.0) -> float:
        squares = sum(float(np.vdot(leaf, leaf)) for leaf in leaves)
        if scale != 1 or SAFE_SQUARES[0] <= squares <= SAFE_SQUARES[1]:
            return math.sqrt(squares) / scale
        scale = RESCALE if squares < 1 else 1 / RESCALE
        return norm(tuple(leaf * scale for leaf in leaves), scale)

    indices = cache(lambda: layout.split(np.arange(1.0, layout.size + 1)))
    return {
        "f": lambda x, step, memory: (problem.value(x),),
        # An estimate's randomness derives from the step, so this has the batch, noise and dropout of g.
        "grad": lambda x, step, memory: estimator.estimate(step, filled(x), memory)[0],
        "i": lambda x, step, memory: indices(),
        "norm": lambda x, step, memory: (norm(filled(x)),),
        "sum": lambda x, step, memory: (sum(leaf.sum() for leaf in filled(x)),),
    }
