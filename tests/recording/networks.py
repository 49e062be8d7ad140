"""A small network and an ordinary loop. Tests that import this are skipped without torch."""

import random

import numpy as np
import pytest

from gdviz.analysis.projection import project_paths

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional

# Threads only wait for one another on networks so small.
torch.set_num_threads(1)
_drawn = torch.Generator().manual_seed(1)
X = torch.randn(48, 1, 4, 4, generator=_drawn)
Y = (X.mean((1, 2, 3)) > 0).long() + (X[:, 0, 0, 0] > 0.5)


def seed(number=0):
    torch.manual_seed(number)
    np.random.seed(number)
    random.seed(number)


def convnet(norm=True):
    seed()
    middle = [nn.BatchNorm2d(3)] if norm else []
    return nn.Sequential(
        nn.Conv2d(1, 3, 3, bias=not norm), *middle, nn.ReLU(), nn.Dropout(0.2), nn.Flatten(), nn.Linear(12, 3)
    )


def loss(model):
    return F.cross_entropy(model(X), Y)


def train(model, *optimizers, steps=12, after=lambda: None):
    """It draws from all three generators, so any disturbance of them changes the weights."""
    for _ in range(steps):
        rows = torch.randperm(len(X))[:16]
        model.zero_grad()
        noise = 0.01 * (np.random.normal() + random.random())
        F.cross_entropy(model(X[rows] + noise), Y[rows]).backward()
        for optimizer in optimizers:
            optimizer.step()
        after()


def evaluated(model, measure=loss):
    model.eval()
    with torch.no_grad():
        value = float(measure(model))
    model.train()
    return value


def flat(parameters):
    return nn.utils.parameters_to_vector(parameters).detach().double().numpy()


def projection_of(result, around=None):
    return list(project_paths(tuple((trace, trace.steps) for trace in result.traces), around))[-1]
