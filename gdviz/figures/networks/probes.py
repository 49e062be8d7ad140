"""The inputs over which a unit's map is drawn. A classifier's are those of the fit view, so that the two agree."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.grids import grid_over
from gdviz.arrays import Floats
from gdviz.figures.axes import padded
from gdviz.figures.tables.scatter import scatter_of
from gdviz.problems.networks.problem import Perceptron


class _Span(NamedTuple):
    centre: Floats
    basis: Floats
    window: Floats


@lru_cache(maxsize=2)
def _span(problem: Perceptron) -> _Span:
    """Along the features, or with more than two on their principal plane."""
    inputs = problem.subsampled().loss.inputs[:, :-1]
    centre, count = inputs.mean(axis=0), inputs.shape[1]
    basis = np.eye(count) if count <= 2 else np.linalg.eigh(np.cov(inputs.T))[1][:, :-3:-1].T
    return _Span(
        centre, basis, np.array([padded(each.min(), each.max(), 0.06) for each in basis @ (inputs - centre).T])
    )


@lru_cache(maxsize=6)
def probes(problem: Perceptron, side: int) -> Floats:
    """The loss's inputs, of shape (side, side, n) with y rising, or with one feature (2 × side, n)."""
    if (scatter := scatter_of(problem)).kind == "boundary":
        return scatter.inputs_at(grid_over(scatter.window, side).reshape(-1, 2)).reshape(side, side, -1)
    centre, basis, window = _span(problem)
    places = np.linspace(window[:, 0], window[:, 1], 2 * side) if len(basis) == 1 else grid_over(tuple(window), side)
    return np.concatenate([centre + places @ basis, np.ones_like(places[..., :1])], axis=-1)


def on_map(problem: Perceptron, features: Floats) -> Floats:
    """Where rows lie on a map, from 0 to 1 across and up. With one feature there is only across."""
    inputs = problem.inputs(features)
    if (scatter := scatter_of(problem)).kind == "boundary":
        places, window = scatter.placed(features, inputs[:, -1], inputs, None), np.array(scatter.window)
    else:
        centre, basis, window = _span(problem)
        places = (inputs[:, :-1] - centre) @ basis.T
    return np.asarray(np.clip((places - window[:, 0]) / np.ptp(window, axis=1), 0, 1))
