"""A recorded training, against a plain torch loop over the grid.

These are processor times on one thread.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import gdviz
from benchmarks.timing import Row
from gdviz.analysis.grids import grid_over, refine_grid
from gdviz.analysis.projection import project_paths
from gdviz.figures.terrain import around

SIDE = 65


def processor_seconds(work):
    began = time.process_time()
    found = work()
    return time.process_time() - began, found


def train(model, optimizer, inputs, labels, steps, batch):
    for _ in range(steps):
        rows = torch.randint(len(inputs), (batch,))
        optimizer.zero_grad()
        cross_entropy(model(inputs[rows]), labels[rows]).backward()
        optimizer.step()


def landscape():
    from sklearn.datasets import load_digits

    digits = load_digits()
    inputs, labels = torch.tensor(digits.images[:500, None] / 16).float(), torch.tensor(digits.target[:500])
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Conv2d(8, 16, 3, 2), nn.ReLU(), nn.Flatten(), nn.Linear(64, 10)
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    recorder = gdviz.Recorder(model, lambda m: cross_entropy(m(inputs), labels))
    with recorder.run("Adam", optimizer):
        train(model, optimizer, inputs, labels, 200, 64)
    result = recorder.result()
    *_, (plane, (path,), _) = project_paths(((result.traces[0], 200),))
    window = around(path.places)

    @torch.no_grad()
    def plain():
        origin, first, second = (torch.tensor(each).float() for each in (plane.origin, *plane.basis))
        for u, v in grid_over(window, SIDE).reshape(-1, 2).tolist():
            nn.utils.vector_to_parameters(origin + u * first + v * second, model.parameters())
            yield cross_entropy(model(inputs), labels).item()

    ours, (*_, grid) = processor_seconds(lambda: list(refine_grid(result.problem, plane, window, SIDE, False)))
    theirs, exact = processor_seconds(lambda: list(plain()))
    yield Row(f"A convolutional network's landscape, {SIDE}²", ours, "s", "a torch loop", theirs, "2×")
    yield Row("… the largest error of a value", 100 * np.abs(grid.values.ravel() / exact - 1).max(), "%")


def long_training():
    """Prints the share of the loop that is spent in the recorder's hook, and the process's peak memory."""
    inputs, labels = torch.randn(256, 990), torch.randint(10, (256,))
    model = nn.Sequential(nn.Linear(990, 1000), nn.ReLU(), nn.Linear(1000, 10))
    optimizer, marks = torch.optim.SGD(model.parameters(), 0.001), []
    recorder = gdviz.Recorder(model, lambda m: cross_entropy(m(inputs[:16]), labels[:16]))
    optimizer.register_step_post_hook(lambda *_: marks.append(-time.process_time()))
    with recorder.run("SGD", optimizer):
        optimizer.register_step_post_hook(lambda *_: marks.append(time.process_time()))
        whole, _ = processor_seconds(lambda: train(model, optimizer, inputs, labels, 10_000, 16))
    with tempfile.TemporaryDirectory() as folder:
        gdviz.export(recorder.result(), Path(folder) / "a.png", "landscape")
    print(100 * sum(marks) / (whole - sum(marks)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)


def measure():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield from landscape()
    added, peak = map(float, subprocess.check_output([sys.executable, "-m", "benchmarks.recording"]).split())
    yield Row("Recording 1,000,000 parameters for 10,000 steps: time added", added, "%", target="10%")
    yield Row("… peak memory, with the picture", peak, "MB", target="1,000 MB")


if __name__ == "__main__":
    torch.set_num_threads(1)
    long_training()
