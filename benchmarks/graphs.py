"""The graph network: accuracy by sampler, speed against PyTorch, growth with the graph, and the window.

Rows on Cora need its folder in the environment variable GDVIZ_CORA.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gdviz
from benchmarks.timing import Row, command_seconds, median_seconds
from gdviz.problems.graphs.samplers import KINDS
from gdviz.problems.graphs.subgraphs import neighbourhood
from gdviz.scene.graph_source import GraphSource
from gdviz.scene.options import make_scene
from gdviz.scene.scene import with_display
from gdviz.scene.source import unwatched

SEEDS = 10
TARGETS = {"full": "81%", "neighbor": "80.5%, on under 20% of the nodes"}
PEAK_MEMORY = """
import sys
from benchmarks.window import close_window, open_window, playback_fps
from gdviz.scene.options import make_scene
window = open_window(make_scene(sys.argv[1], race=True))
playback_fps(window, 100)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
close_window(window)
"""


def torch_model(problem, sparse_features=False, dtype=None):
    """The same network written the usual way: (forward, loss, the labels)."""
    import torch
    from torch.nn.functional import cross_entropy, dropout, relu

    graph, rate = problem.graph, problem.model.dropout

    def tensor(matrix):
        return torch.tensor(matrix.toarray(), dtype=dtype or torch.float32)

    adjacency = tensor(neighbourhood(graph, np.arange(graph.size), 1).hops[0]).to_sparse()
    features = tensor(graph.features).to_sparse() if sparse_features else tensor(graph.features)
    labels, train = torch.tensor(graph.labels), torch.tensor(graph.split.train)

    def forward(weights, training):
        if sparse_features:
            kept = dropout(features.values(), rate, training)
            inputs = torch.sparse_coo_tensor(
                features.indices(), kept, features.shape, is_coalesced=True, check_invariants=False
            )
        else:
            inputs = dropout(features, rate, training)
        hidden = dropout(relu(adjacency @ (inputs @ weights[0])), rate, training)
        return adjacency @ (hidden @ weights[1])

    return forward, lambda logits: cross_entropy(logits[train], labels[train]), labels


def _torch_seconds(problem, sparse_features):
    import torch

    forward, loss, labels = torch_model(problem, sparse_features)
    val = torch.tensor(problem.graph.split.val)

    def train(steps):
        weights = [torch.tensor(each, dtype=torch.float32, requires_grad=True) for each in problem.start((), 0)]
        groups = [{"params": weights[:1], "weight_decay": problem.model.weight_decay}, {"params": weights[1:]}]
        optimizer = torch.optim.Adam(groups, lr=0.01)
        for _ in range(steps):
            optimizer.zero_grad()
            loss(forward(weights, True)).backward()
            optimizer.step()
            with torch.no_grad():
                logits = forward(weights, False)[val]
                torch.nn.functional.cross_entropy(logits, labels[val]).item()
                (logits.argmax(1) == labels[val]).float().mean().item()

    train(5)
    return median_seconds(lambda: train(200), 1 + 2 * sparse_features, warm=False)


def _torch_gradient_gap(problem):
    import torch

    forward, loss, _ = torch_model(problem, dtype=torch.float64)
    leaves = problem.start((), 1)
    weights = [torch.tensor(each, requires_grad=True) for each in leaves]
    (loss(forward(weights, False)) + problem.model.weight_decay / 2 * (weights[0] ** 2).sum()).backward()
    theirs = np.concatenate([each.grad.numpy().ravel() for each in weights])
    return np.linalg.norm(problem.layout.join(problem.gradient(leaves)) - theirs) / np.linalg.norm(theirs)


def _accuracy(cora):
    for sampler in KINDS:
        steps, spec = 200 if sampler == "full" else 400, f"adam:lr=0.01,sampler={sampler}"
        found = [gdviz.run(cora, optimizers=[spec], steps=steps, seed=seed).runs[0].findings for seed in range(SEEDS)]
        val, test = (100 * np.mean([each["accuracy"][part] for each in found]) for part in ("val", "test"))
        nodes = np.mean([each["mean_nodes"] for each in found])
        task = f"Cora, `{sampler}`, {steps} steps of {nodes:,.0f} nodes: test accuracy, mean of {SEEDS} seeds"
        yield Row(task, test, "%", "validation", val, TARGETS.get(sampler, ""))


def _against_torch(cora):
    problem = gdviz.run(cora, steps=0).problem
    assert _torch_gradient_gap(problem) < 1e-12
    ours = median_seconds(lambda: gdviz.run(cora, optimizers=["adam:lr=0.01"], steps=200), 5)
    task = "Cora, 200 whole-graph steps, validating at each"
    yield Row(task, ours, peer="PyTorch, dense features", theirs=_torch_seconds(problem, False), target="4×")
    yield Row(task, ours, peer="PyTorch, sparse features", theirs=_torch_seconds(problem, True))


def _growth():
    for nodes in (10_000, 100_000):
        source = GraphSource("communities", nodes=nodes, graph_seed=7)
        problem = source.problem(unwatched)
        start, defaults = problem.start((), 0), {each.name: each.default for each in problem.settings}
        for sampler in KINDS:
            estimate = problem.estimator(defaults | {"sampler": sampler}, 0).estimate
            steps = iter(range(100))
            seconds = median_seconds(lambda: estimate(next(steps), start, None), 5 if sampler == "full" else 60)  # noqa: B023
            yield Row(f"One `{sampler}` gradient, {nodes:,} nodes", seconds)
        options = ("--slider", f"nodes={nodes}", "--optimizer", "adam:lr=0.01,sampler=neighbor", "--steps", "400")
        seconds = command_seconds("run", "communities", *options, "--format", "json", repeats=1)
        yield Row(f"`gdviz run`, 400 `neighbor` steps, {nodes:,} nodes", seconds)


def _played(window, name):
    from benchmarks.window import edit, latency

    document = window.document
    for layout in ("structure", "embedding"):
        edit(window, with_display(document.scene, choices={"layout": layout}, focus=len(document.scene.runs) // 2))
        yield Row(f"{name}: playback, laid out by {layout}", _new_pictures(window), "fps", target="30")
    jumps = [lambda step=step: document.playhead.seek(step) for step in range(190, 0, -17)]
    yield Row(f"{name}: scrub back to any step", latency(window, jumps))


def _new_pictures(window, seconds=2.5):
    """Only frames of the graph that show a step not shown before."""
    from benchmarks.window import rest

    playhead, canvas, steps = window.document.playhead, window.panes[0].canvas, set()
    compose = canvas._compose

    def watched(size):
        if page := compose(size):
            steps.add(page.figures[0].subject.snapshot.step)
        return page

    canvas._compose, playhead.speed = watched, 60
    playhead.restart()
    rest(seconds)
    playhead.seek(None)
    canvas._compose = compose
    return len(steps) / seconds


def _window(cora):
    from benchmarks.window import close_window, edit, longest_stall, open_window

    window = open_window(make_scene("karate-club", race=True))
    large = make_scene("communities", sliders={"nodes": 100_000}, optimizers=["adam:lr=0.01,sampler=neighbor"])
    scenes = {"Cora, three runs": make_scene(cora, race=True)} if cora else {}
    for name, scene in (scenes | {"100,000 nodes, one run": large}).items():
        began = time.perf_counter()
        stall = longest_stall(lambda scene=scene: edit(window, scene))
        yield Row(f"{name}: trained, with every view complete", time.perf_counter() - began)
        yield Row(f"{name}: longest stall meanwhile", stall, target="100 ms")
        yield from _played(window, name)
    close_window(window)


def _commands(cora):
    yield Row("`gdviz run` on Cora, 200 steps", command_seconds("run", cora, "--format", "json"))
    with tempfile.TemporaryDirectory() as folder:
        yield Row("`gdviz export` of Cora's graph", command_seconds("export", cora, "-o", str(Path(folder, "g.png"))))
    peak = subprocess.run([sys.executable, "-c", PEAK_MEMORY, cora], capture_output=True, check=True).stdout
    yield Row("Cora, three runs: peak memory of the window", int(peak) / 1024, "MB", target="600 MB")


def measure():
    cora = os.environ.get("GDVIZ_CORA")
    if not cora:
        print("GDVIZ_CORA is not set, so the rows on Cora are skipped.", file=sys.stderr)
    yield from _window(cora)
    yield from _growth()
    if cora:
        yield from _commands(cora)
        yield from _accuracy(cora)
        yield from _against_torch(cora)
