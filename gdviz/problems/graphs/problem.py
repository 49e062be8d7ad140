"""Training a graph convolutional network, as a problem. Its leaves are its weight matrices."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints, norms
from gdviz.errors import InputError
from gdviz.notation import counted, listed, rounded
from gdviz.problems.graphs import gcn
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.graphs.graph import Graph, Split, normalised
from gdviz.problems.graphs.samplers import KINDS, SETTINGS, Draw, Sampling
from gdviz.problems.graphs.subgraphs import Subgraph, neighbourhood
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import NUMPY_CALL, Defaults, Demand, Estimator, Monitor, Report
from gdviz.problems.settings import Values
from gdviz.problems.state import Measurements, State, States

MAX_WEIGHTS = 5_000_000
MAX_ACTIVATIONS = 40_000_000
_WORK_A_STEP = 1_500_000
"""Multiplications that measuring on the whole graph may add to the average step."""
_STRIDES = (1, 2, 5, 10, 20, 50)
_WEIGHTS, _SAMPLING, _DROPOUT, _STUDY = range(4)
_DRAWS = 64
_MEASURES = (
    "value",
    "gradient_norm",
    "error",
    "train_loss",
    "val_loss",
    *(f"{part}_accuracy" for part in Split._fields),
)
_GRID_WORK = 50_000_000
# Test accuracy is recorded too, but is offered only in a finished run's findings.
_SERIES = {name: name.replace("_", " ") for name in ("train_loss", "val_loss", "train_accuracy", "val_accuracy")} | {
    "error": "gradient error",
    "nodes": "nodes touched",
}
# By validation accuracy on Cora. Rules that do not rescale the gradient need far larger rates.
_RATES = (
    dict.fromkeys(("adam", "adamw", "amsgrad", "nadam", "qhadam", "rmsprop", "lion"), 0.01)
    | {"adamax": 0.03, "radam": 0.03, "adagrad": 0.1, "momentum": 1.0, "nesterov": 1.0}
    | dict.fromkeys(("gd", "qhm", "adadelta"), 10.0)
)


class Drawn(NamedTuple):
    """The estimator's memory: enough to draw the step's subgraph again, but not the subgraph itself."""

    sampling: Sampling
    seed: int
    targets: int
    nodes: int
    nodes_before: int


class GcnProblem(ClassifiesNodes):
    """L is the mean cross-entropy of the training nodes on the whole graph, with no dropout, plus weight decay."""

    name = "L"
    settings = SETTINGS
    defaults = Defaults(rates=_RATES)

    def __init__(self, graph: Graph, model: gcn.Model) -> None:
        self.graph = replace(graph, features=normalised(graph.features)) if model.normalize else graph
        self.model = model
        self.layout = Layout(tuple(model.shapes(graph.features.shape[1], len(graph.classes))))
        self.title = f"{graph.name}: a graph convolutional network with {counted(self.layout.size, 'weight')}"
        self.report = Report(
            _facts(graph), series=_SERIES, x_axes={"nodes_before": "nodes touched so far"}, validation="val_loss"
        )
        widths = [width for _, width in self.layout.shapes]
        self._check_size(graph.size * sum(widths))
        work = graph.features.nnz * widths[0] + (graph.adjacency.nnz + graph.size) * sum(widths)
        self.cost = NUMPY_CALL + work
        self.stride = next((each for each in _STRIDES if work <= each * _WORK_A_STEP), _STRIDES[-1])
        self.whole_graph = Sampling("full", len(graph.split.train), 0)
        self._sampler: Callable[[Sampling], Draw] = lru_cache(8)(
            lambda sampling: sampling.make(self.graph, model.layers)
        )
        # Measuring and drawing ask again for the subgraphs that training has just used.
        self.subgraph: Callable[[Sampling, int, int], Subgraph] = lru_cache(8)(self._subgraph)
        self._field = lru_cache(1)(lambda nodes: neighbourhood(self.graph, np.frombuffer(nodes, int), model.layers))

    def _check_size(self, activations: int) -> None:
        sizes = (self.layout.size, MAX_WEIGHTS, "weights"), (activations, MAX_ACTIVATIONS, "activations")
        for count, limit, what in sizes:
            if count > limit:
                raise InputError(
                    f"On this graph the network has {count:,} {what}, past the limit of {limit:,}. "
                    "Use fewer hidden units."
                )

    def _subgraph(self, sampling: Sampling, seed: int, step: int) -> Subgraph:
        """The one that gives the gradient at iterate `step`."""
        return self._sampler(sampling)(np.random.default_rng([seed, _SAMPLING, step]))

    @cached_property
    def training(self) -> Subgraph:
        """All that L depends on."""
        return self._subgraph(self.whole_graph, 0, 0)

    @cached_property
    def _labelled(self) -> Subgraph:
        everyone = neighbourhood(self.graph, np.concatenate(self.graph.split), self.model.layers)
        count = len(self.graph.split.train)
        return replace(everyone, shares=np.full(count, 1 / count))

    def start(self, given: Sequence[float], seed: int) -> Leaves:
        return gcn.glorot(self.layout.shapes, np.random.default_rng([seed, _WEIGHTS]))

    @property
    def filters(self) -> Ints:
        """A unit's weights are a column."""
        firsts = np.cumsum([0, *(units for _, units in self.layout.shapes)])
        shapes = zip(firsts, self.layout.shapes, strict=False)
        return np.concatenate([np.tile(first + np.arange(units), inputs) for first, (inputs, units) in shapes])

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

    def on_plane(self, plane: Plane) -> Slice:
        """The first layer is linear in its weights, so it is worked out only three times."""
        training, corners = self.training, [self.layout.split(each) for each in (plane.origin, *plane.basis)]
        layers = [(gcn.first_layer(each[0], training, training.features), *each[1:]) for each in corners]
        flat = np.array([each[0].ravel() for each in corners])
        products = np.einsum("ik,jk->ij", flat, flat)

        def at(u: float, v: float) -> float:
            first, *later = (origin + u * across + v * up for origin, across, up in zip(*layers, strict=True))
            mix = np.array([1, u, v])
            return self.objective(gcn.later_layers(first, later, training).logits, float(mix @ products @ mix))

        work = layers[0][0].size + sum(hop.nnz for hop in training.hops[1:]) * len(self.graph.classes)
        finest = next((side for side in (65, 33) if side**2 * work <= _GRID_WORK), 17)
        return Slice(lambda places: np.array([at(*place) for place in places]), finest)

    def classify(self, weights: Leaves, nodes: Ints) -> tuple[Floats, Floats]:
        field = self._field(nodes.astype(int).tobytes())
        done = gcn.forward(weights, field)
        return np.exp(gcn.log_softmax(done.logits)), gcn.embedding(field, done)

    def subgraph_before(self, state: State) -> tuple[Subgraph, bool]:
        drawn: Drawn = state.memory
        return self.subgraph(drawn.sampling, drawn.seed, max(0, state.step - 1)), drawn.sampling == self.whole_graph

    def bias_and_spread(self, state: State) -> tuple[float, float]:
        drawn: Drawn = state.memory
        if not drawn or drawn.sampling == self.whole_graph:
            return 0.0, 0.0
        true, total, squares = self.layout.join(self.gradient(state.x)), np.zeros(self.layout.size), 0.0
        for index in range(_DRAWS):
            subgraph = self._sampler(drawn.sampling)(np.random.default_rng([drawn.seed, _STUDY, state.step, index]))
            error = self.layout.join(self._gradient(state.x, subgraph, gcn.forward(state.x, subgraph))) - true
            total, squares = total + error, squares + float(error @ error)
        mean_square = float(total @ total) / _DRAWS**2
        variance = max(squares - _DRAWS * mean_square, 0.0) / (_DRAWS - 1)
        # The mean of a few draws is itself noisy, and that part of it is no bias.
        return math.sqrt(max(mean_square - variance / _DRAWS, 0.0)), math.sqrt(variance)

    def estimator(self, settings: Values, seed: int) -> Estimator:
        return self._estimator(Sampling.of(settings, self.graph), self.model.dropout, seed)

    def exact_estimator(self) -> Estimator:
        estimator = self._estimator(self.whole_graph, 0.0, 0)
        return estimator._replace(describe=lambda state, digits: ["g comes from the whole graph, with no dropout."])

    def _estimator(self, sampling: Sampling, rate: float, seed: int) -> Estimator:
        def estimate(step: int, x: Leaves, last: Drawn | None) -> tuple[Leaves, Drawn]:
            subgraph = self.training if sampling == self.whole_graph else self.subgraph(sampling, seed, step)
            dropout = gcn.Dropout(rate, np.random.default_rng([seed, _DROPOUT, step])) if rate else None
            before = last.nodes_before + last.nodes if last else 0
            drawn = Drawn(sampling, seed, len(subgraph.targets), len(subgraph.nodes), before)
            return self._gradient(x, subgraph, gcn.forward(x, subgraph, dropout)), drawn

        return Estimator(estimate, sampling == self.whole_graph and not rate, self._describe, _nodes_touched)

    def monitor(self, estimator: Estimator) -> Monitor:
        return _Monitor(self, estimator)

    def _describe(self, state: State, digits: int) -> list[str]:
        drawn: Drawn = state.memory
        dropout = f", under dropout {rounded(self.model.dropout, digits)}" if self.model.dropout else ""
        return [
            f"g comes from {counted(drawn.targets, 'training node')} {KINDS[drawn.sampling.sampler].about}: "
            f"{drawn.nodes:,} of the {self.graph.size:,} nodes{dropout}.",
            f"Shown: the weights that moved most, of {self.layout.size:,} numbered row by row.",
        ]

    def measure(self, state: State) -> list[float]:
        """In the order of _MEASURES."""
        x, drawn = state.x, state.memory
        labelled, ends = self._labelled, np.cumsum([len(part) for part in self.graph.split[:2]])
        done = gcn.forward(x, labelled)
        gradient = self.layout.join(self._gradient(x, labelled, done))
        losses = gcn.cross_entropies(done.logits[: ends[1]], labelled.labels[: ends[1]])
        train_loss, val_loss = map(_mean, np.split(losses, ends[:1]))
        hits = done.logits.argmax(axis=1) == labelled.labels
        accuracies = map(_mean, np.split(hits, ends)) if np.isfinite(done.logits).all() else [math.nan] * 3
        error = 0.0
        if drawn and drawn.sampling != self.whole_graph:
            # Without dropout, so that the error is the sampler's alone.
            subgraph = self.subgraph(drawn.sampling, drawn.seed, state.step)
            error = float(norms(self.layout.join(self._gradient(x, subgraph, gcn.forward(x, subgraph))) - gradient))
        value = self.objective(done.logits[: ends[0]], _squares(x[0]))
        return [value, float(norms(gradient)), error, train_loss, val_loss, *accuracies]


class _Monitor(Monitor):
    problem: GcnProblem

    def measure(self, states: States, is_last: bool) -> Measurements:
        steps = np.array(states.column("step"))
        # Most happens early, so the shorter strides each get their first step.
        measured = (steps % self.problem.stride == 0) | (steps[:, None] == _STRIDES[2:]).any(axis=1)
        measured[-1] |= is_last
        table, nothing = np.full((len(_MEASURES), len(states)), np.nan), np.empty((len(states), 0))
        for row in np.flatnonzero(measured).tolist():
            table[:, row] = self.problem.measure(states[row])
        extras = dict(zip(_MEASURES, table, strict=True))
        return Measurements(nothing, extras.pop("value"), nothing, extras.pop("gradient_norm"), measured, extras)

    def findings(self, last: State, measured: Measurements) -> Mapping[str, Any]:
        nodes, before = (float(measured.extras[name][-1]) for name in ("nodes", "nodes_before"))
        return {
            "accuracy": {part: float(measured.extras[f"{part}_accuracy"][-1]) for part in Split._fields},
            "mean_nodes": before / last.step if last.step else nodes,
        }


def _nodes_touched(states: States, demand: Demand) -> dict[str, Floats]:
    memories = states.column("memory")
    return {name: np.array([getattr(each, name, np.nan) for each in memories], float) for name in Drawn._fields[-2:]}


def _facts(graph: Graph) -> dict[str, Any]:
    sizes = {"nodes": graph.size, "edges": graph.edge_count, "features": graph.features.shape[1]}
    return {
        "graph": sizes | {"classes": len(graph.classes)},
        "split": {name: len(part) for name, part in graph.split._asdict().items()},
        **({"edge_weights": graph.weight_column} if graph.weight_column else {}),
        **({"edges_left_out": graph.edges_left_out} if graph.edges_left_out else {}),
        **({"ignored_columns": listed(graph.ignored)} if graph.ignored else {}),
    }


def _squares(matrix: Floats) -> float:
    return float(norms(matrix.ravel()) ** 2)


def _mean(numbers: Any) -> float:
    return float(numbers.sum() / len(numbers)) if len(numbers) else math.nan
