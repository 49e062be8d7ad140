"""What each unit of a perceptron does at one step: its response over the inputs, and whether it still learns."""

from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Mask
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.state import State

_FLAT = 1e-4
"""A unit whose activation is no steeper on any row passes nothing back."""


class Units(NamedTuple):
    problem: Perceptron
    step: int
    point: Floats
    weights: list[Floats]
    gradients: list[Floats]
    """The run's own estimate. Both are by layer, with a unit's bias last."""
    responses: list[Floats]
    """From the inputs to the predictions, each with a map for each unit."""
    dead: list[Mask]
    """For each hidden layer."""


def responses_at(problem: Perceptron, point: Floats, probes: Floats) -> list[Floats]:
    """Inputs of shape (..., n) to an array of shape (units, ...) for the inputs and for each layer."""
    loss, inputs = problem.loss, probes.reshape(-1, probes.shape[-1])
    with np.errstate(all="ignore"):
        scores = (passes := loss.passes(len(inputs))).forward(point, inputs)
        found = inputs[:, :-1].T, *passes.activities, loss.head.predictions(scores)
    return [each.reshape(-1, *probes.shape[:-1]) for each in found]


def units_at(problem: Perceptron, state: State, probes: Floats) -> Units:
    point, layers = state.x[0], problem.architecture.layers
    with np.errstate(all="ignore"):
        gradient = state.gradient[0] if state.gradient else problem.loss.gradients(point)
        dead = dead_units(problem, point)
    return Units(
        problem, state.step, point, layers(point), layers(gradient), responses_at(problem, point, probes), dead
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
