"""What each unit of a perceptron does at one step: its response over the inputs, and whether it still learns."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.state import State

SIDE = 30
_CURVE_POINTS = 48
_FLAT = 1e-4
"""A unit whose activation is no steeper on any row passes nothing back."""


class Units(NamedTuple):
    problem: Perceptron
    step: int
    weights: list[Floats]
    gradients: list[Floats]
    """The run's own estimate. Both are by layer, with a unit's bias last."""
    responses: list[Floats]
    """From the inputs to the predictions, each of shape (units, SIDE, SIDE), or with one feature (units, points)."""
    dead: list[Mask]
    """For each hidden layer."""


@lru_cache(maxsize=2)
def _probes(problem: Perceptron) -> Floats:
    """Inputs across the data: along the features, or with more than two on their principal plane."""
    inputs = problem.subsampled().loss.inputs[:, :-1]
    centre, count = inputs.mean(axis=0), inputs.shape[1]
    basis = np.eye(count) if count <= 2 else np.linalg.eigh(np.cov(inputs.T))[1][:, :-3:-1].T
    places = (inputs - centre) @ basis.T
    low, high = places.min(axis=0), places.max(axis=0)
    sides = np.linspace(1.06 * low - 0.06 * high, 1.06 * high - 0.06 * low, SIDE if count > 1 else _CURVE_POINTS).T
    grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, len(basis))
    return np.column_stack([centre + grid @ basis, np.ones(len(grid))])


def units_at(problem: Perceptron, state: State) -> Units:
    loss, point, probes = problem.loss, state.x[0], _probes(problem)
    shape = (-1, SIDE, SIDE) if problem.architecture.sizes[0] > 1 else (-1, len(probes))
    with np.errstate(all="ignore"):
        scores = (passes := loss.passes(len(probes))).forward(point, probes)
        responses = [probes[:, :-1].T, *passes.activities, loss.head.predictions(scores)]
        gradient = state.gradient[0] if state.gradient else loss.gradients(point)
        dead = dead_units(problem, point)
    layers = problem.architecture.layers
    return Units(
        problem, state.step, layers(point), layers(gradient), [each.reshape(shape) for each in responses], dead
    )


def dead_units(problem: Perceptron, point: Floats) -> list[Mask]:
    """Flat on every training row. Most are seen to be alive within the first few rows."""
    loss, first, count = problem.loss, 0, 64
    dead = [np.ones(units, dtype=bool) for units in problem.architecture.sizes[1:-1]]
    while first < problem.rows and any(each.any() for each in dead):
        inputs = loss.inputs[first : first + count]
        (passes := loss.passes(len(inputs))).forward(point, inputs)
        for flags, z, a in zip(dead, passes.sums, passes.activities, strict=False):
            flags &= np.abs(loss.activation.slope(z, a)).max(axis=1) < _FLAT
        first, count = first + count, 1024
    return dead
