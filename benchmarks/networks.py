"""Adam on batches of 32, with gdviz's recording, beside torch and scikit-learn. All in float64, on one thread."""

import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import gdviz
from benchmarks.timing import Row
from gdviz.analysis.grids import grid_over
from gdviz.analysis.planes import random_plane

_STEPS = 1_000


def _seconds(work):
    """The least processor time, which a busy machine disturbs least."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def _rows(source, model):
    result = gdviz.run(source, model=model, optimizers="adam:lr=0.01,batch=32", steps=_STEPS, tol=0)
    problem, sizes = result.problem, result.problem.architecture.sizes
    inputs, target = np.ascontiguousarray(problem.loss.inputs[:, :-1]), problem.loss.target.astype(int)
    x, y, loss = torch.tensor(inputs), torch.tensor(target), torch.nn.functional.cross_entropy
    parts = [part for pair in pairwise(sizes) for part in (torch.nn.Linear(*pair), torch.nn.Tanh())]
    net, epochs = torch.nn.Sequential(*parts[:-1]).double(), _STEPS // (each_epoch := -(-len(y) // 32))

    def in_torch():
        optimizer = torch.optim.Adam(net.parameters(), 0.01)
        for rows in torch.randint(len(y), (_STEPS, 32)):
            optimizer.zero_grad()
            loss(net(x[rows]), y[rows]).backward()
            optimizer.step()

    def in_scikit_learn():
        with warnings.catch_warnings(action="ignore"):
            MLPClassifier(sizes[1:-1], "tanh", batch_size=32, max_iter=epochs, n_iter_no_change=epochs).fit(
                inputs, target
            )

    name, ours = f"{problem.architecture} on {problem.rows:,} rows", _seconds(lambda: gdviz.run(result.scene)) / _STEPS
    yield Row(f"A step of {name}", ours, "s", "torch", _seconds(in_torch) / _STEPS, "3×")
    yield Row(f"A step of {name}", ours, "s", "scikit-learn", _seconds(in_scikit_learn) / epochs / each_epoch, "2×")

    plane = random_plane(result.runs[0].trace.state_at(_STEPS).x[0], problem.filters, 0)
    places = grid_over(((-1, 1), (-1, 1)), 41)

    def landscape():
        values = problem.on_plane(plane).values
        return [values(row) for row in places]

    @torch.no_grad()
    def torch_landscape():
        for point in torch.tensor(plane.lift(places.reshape(-1, 2))):
            torch.nn.utils.vector_to_parameters(point, net.parameters())
            loss(net(x), y).item()

    yield Row(f"A 41×41 landscape of {name}", _seconds(landscape), "s", "torch", _seconds(torch_landscape), "2×")


def measure():
    torch.set_num_threads(1)
    pixels, digits = load_digits(return_X_y=True)
    # Three pixels are always blank, and would be left out.
    pixels += np.random.default_rng(0).normal(0, 0.1, pixels.shape)
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        header = ",".join([*(f"p{each}" for each in range(64)), "digit"])
        np.savetxt(path := Path(folder) / "digits.csv", np.c_[pixels, digits], "%g", ",", header=header, comments="")
        yield from _rows("moons", "mlp:hidden=8x8,output=softmax")
        yield from _rows(path, "mlp:hidden=64")
