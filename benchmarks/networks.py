"""Adam on batches of 32, with gdviz's recording, beside torch, scikit-learn and JAX. All in float64, on one thread."""

import tempfile
import time
import warnings
from itertools import pairwise
from pathlib import Path
from statistics import median

import jax
import numpy as np
import optax
import torch
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import gdviz
from benchmarks.timing import Row
from benchmarks.window import LEFT, close_window, is_painted, open_window, playback_fps, wait_until
from gdviz.analysis.grids import grid_over
from gdviz.analysis.planes import random_plane
from gdviz.scene.options import make_scene

_STEPS = 1_000


def _seconds(work):
    """The least processor time, which a busy machine disturbs least."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def _warm_jax(weights, inputs, target):
    """Seconds a step, in one compiled scan that records nothing."""
    jax.config.update("jax_enable_x64", True)
    adam, (x, y) = optax.adam(0.01), map(jax.numpy.asarray, (inputs, target))

    def loss(weights, rows):
        w1, b1, w2, b2, *others = weights
        scores = jax.numpy.tanh(x[rows] @ w1.T + b1) @ w2.T + b2
        for w, b in zip(others[::2], others[1::2], strict=True):
            scores = jax.numpy.tanh(scores) @ w.T + b
        return optax.softmax_cross_entropy_with_integer_labels(scores, y[rows]).mean()

    def step(carried, rows):
        updates, state = adam.update(jax.grad(loss)(carried[0], rows), carried[1])
        return (optax.apply_updates(carried[0], updates), state), None

    train = jax.jit(lambda weights, batches: jax.lax.scan(step, (weights, adam.init(weights)), batches))
    batches = np.random.default_rng(0).integers(len(target), size=(_STEPS, 32))
    return _seconds(lambda: jax.block_until_ready(train(weights, batches))) / _STEPS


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
    weights = list(result.runs[0].parameters(0).values())
    yield Row(f"A step of {name}", ours, "s", "JAX, warm", _warm_jax(weights, inputs, target))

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


def _in_the_window(size):
    window, where = open_window(make_scene("moons"), size), f"at {size[0]}×{size[1]}"
    document, (network, fit, _) = window.document, window.panes

    def add_a_unit():
        """Until the fit has been painted past step 0."""
        earlier, (diagram, _) = document.result.problem, network.page.figures[0].subject
        place = QPoint(*map(round, diagram.buttons[-1].at))
        began = time.perf_counter()
        QTest.mouseClick(network.canvas.viewport(), LEFT, pos=place)
        wait_until(lambda: fit._frame.problem is not earlier and fit._frame.step > 0)
        seconds = time.perf_counter() - began
        document.playhead.seek(None)
        wait_until(lambda: is_painted(window))
        return seconds

    yield Row(f"Playback of moons, {where}", playback_fps(window), "fps", target="60")
    yield Row(
        f"Add a unit on moons, to a moving boundary, {where}", median(add_a_unit() for _ in range(5)), target="100 ms"
    )
    close_window(window)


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
        yield Row("Softmax on those rows, with default options", _seconds(lambda: gdviz.run(path, model="softmax")))
        yield from _in_the_window((1280, 720))
        yield from _in_the_window((1920, 1080))
