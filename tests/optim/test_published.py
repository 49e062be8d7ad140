"""Trajectories from other people's code, for the methods that PyTorch lacks. Each case names its source."""

import numpy as np
import pytest

import gdviz
from tests.support import reference


@pytest.mark.parametrize("case", reference("published"), ids=lambda case: case["optimizer"])
def test_the_path_is_the_published_one(case):
    steps = [int(step) for step in case["points"]]
    result = gdviz.run(case["formula"], start=case["start"], optimizers=case["optimizer"], steps=steps[-1], tol=0)
    points = result.runs[0].points[steps]
    np.testing.assert_allclose(points, list(case["points"].values()), rtol=0, atol=case["tolerance"])
