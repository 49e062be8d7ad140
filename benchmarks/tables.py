"""Regression on tables: the cost of a step, opening a large file, and the window's response."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gdviz
from benchmarks.timing import Row, command_seconds, median_seconds

FEATURES, BATCH, STEPS = 20, 32, 10_000
PEAK = """
import sys, gdviz
gdviz.run(sys.argv[1])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def _write(folder, rows, features=FEATURES):
    """Correlated features of unlike scales, then a 0/1 column and a number that depend on them."""
    import polars as pl

    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, features)) + 0.6 * random.normal(size=(rows, 1))
    score = x @ random.normal(size=features) / features**0.5 + random.logistic(size=rows)
    x *= random.uniform(0.5, 30, features)
    paths = {}
    for model, y in (("linear", 3 + score), ("logistic", (score > 0).astype(float))):
        paths[model] = Path(folder, f"{model}-{rows}.csv")
        pl.DataFrame(x).with_columns(y=y).write_csv(paths[model], float_precision=6)
    return paths


def _torch_step(x, y, model, steps=1_000):
    """A loop that records what gdviz does of the path, though not the full loss."""
    import torch

    torch.set_num_threads(1)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    functional = torch.nn.functional
    loss_of = functional.mse_loss if model == "linear" else functional.binary_cross_entropy_with_logits

    def loop():
        theta = torch.zeros(x.shape[1], dtype=torch.float64, requires_grad=True)
        optimizer, path = torch.optim.Adam([theta], lr=0.01), []
        for rows in torch.randint(len(y), (steps, BATCH)):
            optimizer.zero_grad()
            loss_of(x[rows] @ theta, y[rows]).backward()
            optimizer.step()
            path.append(theta.detach().clone())

    return median_seconds(loop, 3) / steps


def _sklearn_step(x, y):
    from sklearn.linear_model import SGDRegressor

    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.001, max_iter=1, tol=None)
    return median_seconds(lambda: peer.fit(x[:, 1:], y), 3) / len(y)


def _step(path, model, spec):
    options = {"model": model, "optimizers": spec, "steps": STEPS, "tol": 0}
    return median_seconds(lambda: gdviz.run(path, **options), 3) / STEPS


def _steps(paths, rows):
    for model, path in paths.items():
        ours = _step(path, model, f"adam:lr=0.01,batch={BATCH}")
        problem = gdviz.run(path, model=model, optimizers="gd:lr=0.1", steps=0).problem
        theirs = _torch_step(problem.loss.inputs, problem.data.target, model)
        task = f"A recorded mini-batch Adam step, {model}, {rows:,} × {FEATURES}"
        yield Row(task, ours, peer="torch.optim", theirs=theirs, target="8×")
    if rows <= 100_000:
        ours = _step(paths["linear"], "linear", "gd:lr=0.001,batch=1")
        theirs = _sklearn_step(problem.loss.inputs, problem.data.target)
        yield Row("A recorded SGD step on one row", ours, peer="scikit-learn, recording nothing", theirs=theirs)
        yield Row("A recorded SARAH step", _step(paths["linear"], "linear", "gd:lr=0.01,batch=32,estimator=sarah"))


def _commands(paths, rows):
    for model, path in paths.items():
        seconds = command_seconds("run", str(path), "--model", model, "--format", "json", repeats=1)
        yield Row(f"`gdviz run` to convergence, {model}, {rows:,} × {FEATURES}", seconds)
    peak = subprocess.run([sys.executable, "-c", PEAK, paths["linear"]], capture_output=True, check=True).stdout
    target = f"{4 * 8 * rows * FEATURES / 1e6:,.0f} MB" * (rows == 1_000_000)
    yield Row(f"Peak memory of the process, {rows:,} × {FEATURES}", int(peak) * 1024 / 1e6, "MB", target=target)


def _window(small, usual, large):
    from PySide6.QtCore import QPoint

    from benchmarks.window import (
        close_window,
        dragged,
        edit,
        is_painted,
        latency,
        longest_stall,
        open_window,
        playback_fps,
        wait_until,
    )
    from gdviz.scene.options import make_scene
    from gdviz.scene.scene import with_display

    window = open_window(make_scene(small, race=True))
    document, pane = window.document, window.panes[1]
    data = document.result.problem.data
    row = data.features.argmin()
    start = QPoint(*pane.page.figures[0].to_page(np.array([data.features[row, 0], data.target[row]])).astype(int))
    yield Row("Drag a point, 3 runs × 500 steps", dragged(window, pane.canvas.viewport(), start, QPoint(2, 0), 30))
    edit(window, with_display(document.scene, focus=2, overlays=("batch", "fan")))
    yield Row("Playback with the fit, the batch's contours and the fan", playback_fps(window, 60), "fps", target="30")
    bounds = with_display(document.scene, panes=("landscape", "bounds", "loss"))
    yield Row("The bounds of 3 runs over 8 seeds, painted", latency(window, [lambda: document.edit(bounds)]))
    for model, path in usual.items():
        edit(window, make_scene(path, race=True, model=model, tol=0))
        yield Row(f"Playback with the fit of 400 × 2, {model}", playback_fps(window, 60), "fps", target="60")
    for model, path in large.items():
        began, scene = time.perf_counter(), make_scene(path, race=True, model=model)

        def load(scene=scene, path=path):
            document.load(scene, path)
            wait_until(lambda: document.result.scene.source == scene.source)

        stall = longest_stall(load)
        target = "5 s" * (model == "linear")
        yield Row(f"Open 1,000,000 × {FEATURES} in the window, {model}", time.perf_counter() - began, target=target)
        stall = max(stall, longest_stall(lambda: wait_until(lambda: is_painted(window))))
        yield Row("… until 3 runs have ended and are painted", time.perf_counter() - began)
        yield Row("… longest stall of the window meanwhile", stall, target="100 ms")
        yield Row("… playback", playback_fps(window, 60), "fps", target="30")
    close_window(window)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: _write(folder, rows) for rows in (100_000, 1_000_000)}
        # First, while the large files have not been read and torch has no threads.
        yield from _window(_write(folder, 80, 1)["linear"], _write(folder, 400, 2), files[1_000_000])
        for rows, paths in files.items():
            yield from _commands(paths, rows)
            yield from _steps(paths, rows)
