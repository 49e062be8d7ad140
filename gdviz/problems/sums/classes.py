"""From a model's scores for the classes, along the last axis, to probabilities and their loss."""

import numpy as np

from gdviz.arrays import Floats


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def class_probabilities(scores: Floats) -> Floats:
    """Shape (classes, rows), from (rows, classes) or from one score a row for the second of two classes."""
    if scores.ndim == 1:
        return np.array([1 - (second := 1 / (1 + np.exp(-scores))), second])
    # With the rows side by side in memory, NumPy's reductions are several times quicker.
    return softmax(np.asfortranarray(scores)).T


def cross_entropy(scores: Floats, target: Floats) -> Floats:
    """Of each row. The target is the index of its class."""
    highest, own = scores.max(axis=-1), scores[..., np.arange(len(target)), target.astype(np.intp)]
    return np.asarray(highest - own + np.log(np.exp(scores - highest[..., None]).sum(axis=-1)))


def cross_entropy_slopes(scores: Floats, target: Floats) -> Floats:
    slopes = softmax(scores)
    slopes[..., np.arange(len(target)), target.astype(np.intp)] -= 1
    return slopes
