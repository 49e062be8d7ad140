"""Training a graph convolutional network, as a problem. Its leaves are its weight matrices."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.notation import counted, listed, rounded
from gdviz.problems.graphs import gcn
from gdviz.problems.graphs.graph import Graph, Split, normalised
from gdviz.problems.graphs.samplers import KINDS, SETTINGS, Draw, Plan
from gdviz.problems.graphs.subgraphs import Subgraph, neighbourhood
from gdviz.problems.problem import Estimator, Leaves, Problem, Rows, State
from gdviz.problems.settings import Values

MAX_WEIGHTS = 5_000_000
MAX_ACTIVATIONS = 40_000_000
_WORK_A_STEP = 1_500_000
"""Multiplications that measuring on the whole graph may add to the average step."""
_STRIDES = (1, 2, 5, 10, 20, 50)
_WEIGHTS, _SAMPLING, _DROPOUT = range(3)
_MEASURES = ("value", "slope", "error", "train_loss", "val_loss", *(f"{part}_accuracy" for part in Split._fields))


class Drawn(NamedTuple):
    """The estimator's memory: enough to draw the step's subgraph again, but not the subgraph itself."""

    plan: Plan
    seed: int
    targets: int
    nodes: int
    nodes_before: int


class GcnProblem(Problem):
    """L is the mean cross-entropy of the training nodes on the whole graph, with no dropout, plus weight decay."""

    name = "L"
    variables = ()
    settings = SETTINGS
    smooth = False
    # Test accuracy is recorded too, but is offered only in a finished run's findings.
    series = MappingProxyType(
        {
            "train_loss": "train loss",
            "val_loss": "val loss",
            "train_accuracy": "train accuracy",
            "val_accuracy": "val accuracy",
            "error": "gradient error",
            "nodes": "nodes touched",
        }
    )
    # By validation accuracy on Cora. Rules that do not rescale the gradient need far larger rates.
    usual_rates = MappingProxyType(
        dict.fromkeys(("adam", "adamw", "amsgrad", "nadam", "qhadam", "rmsprop", "lion"), 0.01)
        | {"adamax": 0.03, "radam": 0.03, "adagrad": 0.1, "momentum": 1.0, "nesterov": 1.0}
        | dict.fromkeys(("gd", "qhm", "adadelta"), 10.0)
    )
    clocks = MappingProxyType({"nodes_before": "nodes touched so far"})

    def __init__(self, graph: Graph, model: gcn.Model) -> None:
        self.graph = replace(graph, features=normalised(graph.features)) if model.normalize else graph
        self.model = model
        self.shapes = model.shapes(graph.features.shape[1], len(graph.classes))
        self.size = sum(map(math.prod, self.shapes))
        self.title = f"{graph.name}: a graph convolutional network with {counted(self.size, 'weight')}"
        widths = [width for _, width in self.shapes]
        self._check_size(graph.size * sum(widths))
        work = graph.features.nnz * widths[0] + (graph.adjacency.nnz + graph.size) * sum(widths)
        self.stride = next((each for each in _STRIDES if work <= each * _WORK_A_STEP), _STRIDES[-1])
        self.whole_plan = Plan("full", len(graph.split.train), 0)
        self._sampler: Callable[[Plan], Draw] = lru_cache(8)(lambda plan: plan.make(self.graph, model.layers))
        # Measuring and drawing ask again for the subgraphs that training has just used.
        self.subgraph: Callable[[Plan, int, int], Subgraph] = lru_cache(8)(self._subgraph)

    def _check_size(self, activations: int) -> None:
        for count, limit, what in ((self.size, MAX_WEIGHTS, "weights"), (activations, MAX_ACTIVATIONS, "activations")):
            if count > limit:
                raise InputError(
                    f"On this graph the network has {count:,} {what}, past the limit of {limit:,}. "
                    "Use fewer hidden units."
                )

    def _subgraph(self, plan: Plan, seed: int, step: int) -> Subgraph:
        """The one that gives the gradient at iterate `step`."""
        return self._sampler(plan)(np.random.default_rng([seed, _SAMPLING, step]))

    @cached_property
    def training(self) -> Subgraph:
        """All that L depends on."""
        return self._subgraph(self.whole_plan, 0, 0)

    @cached_property
    def _labelled(self) -> Subgraph:
        everyone = neighbourhood(self.graph, np.concatenate(self.graph.split), self.model.layers)
        count = len(self.graph.split.train)
        return replace(everyone, shares=np.full(count, 1 / count))

    def leaves(self, point: Floats) -> Leaves:
        pieces = np.split(point, np.cumsum([math.prod(shape) for shape in self.shapes[:-1]], dtype=int))
        return tuple(piece.reshape(shape) for piece, shape in zip(pieces, self.shapes, strict=True))

    def first_leaves(self, start: Sequence[float], seed: int) -> Leaves:
        return gcn.glorot(self.shapes, np.random.default_rng([seed, _WEIGHTS]))

    def objective(self, logits: Floats, squares: float) -> float:
        """L, from the training nodes' logits and the sum of the first layer's squared weights."""
        return _mean(gcn.cross_entropies(logits, self.training.labels)) + self.model.weight_decay / 2 * squares

    def value(self, leaves: Leaves) -> float:
        return self.objective(gcn.forward(leaves, self.training).logits, _squares(leaves[0]))

    def gradient(self, leaves: Leaves) -> Leaves:
        return self._gradient(leaves, self.training, gcn.forward(leaves, self.training))

    def _gradient(self, leaves: Leaves, subgraph: Subgraph, done: gcn.Pass) -> Leaves:
        gradients = gcn.backward(leaves, subgraph, done)
        gradients[0] += self.model.weight_decay * leaves[0]
        return tuple(gradients)

    def values(self, points: Floats) -> Floats:
        return np.apply_along_axis(lambda point: self.value(self.leaves(point)), -1, points)

    def gradients(self, points: Floats) -> Floats:
        return np.apply_along_axis(lambda point: self.point(self.gradient(self.leaves(point))), -1, points)

    def hessians(self, points: Floats) -> Floats:
        raise InputError("A network has too many weights for a Hessian.")

    def estimator(self, settings: Values, seed: int) -> Estimator:
        plan, rate = Plan.of(settings, self.graph), self.model.dropout

        def estimate(step: int, x: Leaves, last: Drawn | None) -> tuple[Leaves, Drawn]:
            subgraph = self.training if plan == self.whole_plan else self.subgraph(plan, seed, step)
            dropout = gcn.Dropout(rate, np.random.default_rng([seed, _DROPOUT, step])) if rate else None
            before = last.nodes_before + last.nodes if last else 0
            drawn = Drawn(plan, seed, len(subgraph.targets), len(subgraph.nodes), before)
            return self._gradient(x, subgraph, gcn.forward(x, subgraph, dropout)), drawn

        return Estimator(estimate, plan == self.whole_plan and not rate, self._describe)

    def _describe(self, state: State, digits: int) -> list[str]:
        drawn: Drawn = state[4]
        dropout = f", under dropout {rounded(self.model.dropout, digits)}" * bool(self.model.dropout)
        return [
            f"g comes from {counted(drawn.targets, 'training node')} {KINDS[drawn.plan.sampler].about}: "
            f"{drawn.nodes:,} of the {self.graph.size:,} nodes{dropout}.",
            f"Shown: the weights that moved most, of {self.size:,} numbered row by row.",
        ]

    def record(self, states: Sequence[State], exact: bool, last: bool) -> Rows:
        measured = np.array([self._is_measured(state[0]) for state in states])
        measured[-1] |= last
        table = np.full((len(_MEASURES), len(states)), np.nan)
        for row in np.flatnonzero(measured).tolist():
            table[:, row] = self._measure(states[row])
        extras = dict(zip(_MEASURES, table, strict=True))
        for name in ("nodes", "nodes_before"):
            extras[name] = np.array([getattr(state[4], name) for state in states], dtype=float)
        nothing = np.empty((len(states), 0))
        return Rows(nothing, extras.pop("value"), nothing, extras.pop("slope"), measured, extras)

    def _is_measured(self, step: int) -> bool:
        # Most happens early, so the shorter strides each get their first step.
        return step % self.stride == 0 or step in _STRIDES[2:]

    def _measure(self, state: State) -> list[float]:
        step, x, _, _, drawn = state
        labelled, ends = self._labelled, np.cumsum([len(part) for part in self.graph.split[:2]])
        done = gcn.forward(x, labelled)
        gradient = self.point(self._gradient(x, labelled, done))
        losses = gcn.cross_entropies(done.logits[: ends[1]], labelled.labels[: ends[1]])
        train_loss, val_loss = map(_mean, np.split(losses, ends[:1]))
        hits = done.logits.argmax(axis=1) == labelled.labels
        accuracies = map(_mean, np.split(hits, ends)) if np.isfinite(done.logits).all() else [math.nan] * 3
        error = 0.0
        if drawn.plan != self.whole_plan:
            # Without dropout, so that the error is the sampler's alone.
            subgraph = self.subgraph(drawn.plan, drawn.seed, step)
            error = float(norms(self.point(self._gradient(x, subgraph, gcn.forward(x, subgraph))) - gradient))
        value = self.objective(done.logits[: ends[0]], _squares(x[0]))
        return [value, float(norms(gradient)), error, train_loss, val_loss, *accuracies]

    def facts(self) -> Mapping[str, Any]:
        graph = self.graph
        sizes = {"nodes": graph.size, "edges": graph.edge_count, "features": graph.features.shape[1]}
        return {
            "graph": sizes | {"classes": len(graph.classes)},
            "split": {name: len(part) for name, part in graph.split._asdict().items()},
            **({"ignored_columns": listed(graph.ignored)} if graph.ignored else {}),
        }

    def findings(self, last: State, extras: Mapping[str, Floats]) -> Mapping[str, Any]:
        drawn: Drawn = last[4]
        return {
            "accuracy": {part: float(extras[f"{part}_accuracy"][-1]) for part in Split._fields},
            "mean_nodes": drawn.nodes_before / last[0] if last[0] else float(drawn.nodes),
        }


def _squares(matrix: Floats) -> float:
    return float(norms(matrix.ravel()) ** 2)


def _mean(numbers: Any) -> float:
    return float(numbers.sum() / len(numbers)) if len(numbers) else math.nan
