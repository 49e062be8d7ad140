"""From a Python function to a saved picture, beside visualbench and a plain loop over the grid."""

import tempfile
from pathlib import Path

import numpy as np
import torch

import gdviz
from benchmarks.timing import Row, best_in_turns

START, WINDOW, STEPS, SIDE = (-1.2, 1.0), (-2, 2, -1, 3), 500, 181


def valley(x):
    return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


def adam(parameters):
    return torch.optim.Adam(parameters, lr=0.1)


def _ours(path, start, optimizer):
    result = gdviz.run(valley, start=start, optimizers=optimizer, steps=STEPS, range=(WINDOW[:2], WINDOW[2:]))
    gdviz.export(result, path, view="landscape", size="700x700")


def _theirs(path):
    import matplotlib.pyplot as plt
    import visualbench

    task = visualbench.FunctionDescent(valley, START, WINDOW, dtype=torch.float64, unpack=False)
    task.set_print_interval(None)
    task.run(adam(task.parameters()), STEPS)
    task.plot()
    plt.savefig(path, dpi=100)
    plt.close()


def measure():
    tensor = torch.tensor(START, dtype=torch.float64)
    cases = {
        "a torch function, torch's Adam": (tensor, adam),
        "a torch function, gdviz's Adam": (tensor, "adam:lr=0.1"),
        "a NumPy function by differences, gdviz's Adam": (START, "adam:lr=0.1"),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "picture.png")
        for name, case in cases.items():
            ours, theirs = best_in_turns(3, lambda case=case: _ours(path, *case), lambda: _theirs(path))
            yield Row(f"{STEPS} steps to a saved picture: {name}", ours, "s", "visualbench", theirs, "2×")
    problem = gdviz.run(valley, start=tensor, optimizers=adam, steps=0).problem
    points = np.random.default_rng(0).normal(size=(SIDE**2, 2))
    ours, theirs = best_in_turns(1, lambda: problem.values(points), lambda: [valley(x) for x in torch.tensor(points)])
    yield Row(f"A torch function on {SIDE}² points", ours, "s", "a loop", theirs)
