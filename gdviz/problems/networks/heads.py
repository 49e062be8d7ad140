"""From the last layer's scores, of shape (..., outputs, rows), to predictions and their loss."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np

from gdviz.arrays import Floats
from gdviz.problems.networks.activations import sigmoid
from gdviz.problems.sums.classes import cross_entropy


class Head(ABC):
    @abstractmethod
    def predictions(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def losses(self, scores: Floats, target: Floats) -> Floats:
        """Shape (..., rows)."""

    def slopes(self, scores: Floats, target: Floats) -> Floats:
        """Of each row's loss, with respect to its scores."""
        return self.predictions(scores) - target

    @abstractmethod
    def slope_changes(self, scores: Floats, changes: Floats) -> Floats:
        """How the slopes follow these changes of the scores."""


@dataclass(frozen=True)
class Squares(Head):
    weight: float

    def predictions(self, scores: Floats) -> Floats:
        return scores

    def losses(self, scores: Floats, target: Floats) -> Floats:
        return self.weight / 2 * (scores[..., 0, :] - target) ** 2

    def slopes(self, scores: Floats, target: Floats) -> Floats:
        return self.weight * (scores - target)

    def slope_changes(self, scores: Floats, changes: Floats) -> Floats:
        return self.weight * changes


class Logistic(Head):
    def predictions(self, scores: Floats) -> Floats:
        chances: Floats = sigmoid(scores)
        return chances

    def losses(self, scores: Floats, target: Floats) -> Floats:
        against = scores[..., 0, :] * (1 - 2 * target)
        return np.asarray(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))))

    def slope_changes(self, scores: Floats, changes: Floats) -> Floats:
        return self.predictions(scores) * self.predictions(-scores) * changes


class Softmax(Head):
    def predictions(self, scores: Floats) -> Floats:
        """Of one network. The ufuncs' own methods skip a layer of Python, which the hot loop would feel."""
        powers: Floats = np.exp(scores - np.maximum.reduce(scores))
        powers /= np.add.reduce(powers)
        return powers

    def losses(self, scores: Floats, target: Floats) -> Floats:
        return cross_entropy(scores.swapaxes(-1, -2), target)

    def slopes(self, scores: Floats, target: Floats) -> Floats:
        slopes = self.predictions(scores)
        slopes -= _identity(len(scores)).take(target.astype(np.intp), 1)
        return slopes

    def slope_changes(self, scores: Floats, changes: Floats) -> Floats:
        chances = self.predictions(scores)
        return np.asarray(chances * (changes - (chances * changes).sum(axis=0)))


_identity = cache(np.eye)
