"""Basin maps, sweeps, tuning, the swarm and the long single run, with optax under jit as the peer."""

import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np

import gdviz
from benchmarks.timing import Row, command_seconds, median_seconds

HIMMELBLAU = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2"
WAVY = "sin(x) cos(y) + exp(-(x^2 + y^2)/8) + (x^2 + y^2)/20"
CAMEL = "2x^2 - 1.05x^4 + x^6/6 + x y + y^2"
ROSENBROCK = "(1 - x)^2 + 100(y - x^2)^2"
WINDOW = ((-5, 5), (-5, 5))
STEPS = 500


def _peers():
    import jax
    import jax.numpy as jnp
    import optax

    jax.config.update("jax_enable_x64", True)
    functions = {
        HIMMELBLAU: lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
        WAVY: lambda x, y: jnp.sin(x) * jnp.cos(y) + jnp.exp(-(x**2 + y**2) / 8) + (x**2 + y**2) / 20,
        CAMEL: lambda x, y: 2 * x**2 - 1.05 * x**4 + x**6 / 6 + x * y + y**2,
        ROSENBROCK: lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
    }
    optimizers = {
        "adam:lr=0.05": optax.adam(0.05),
        "adam:lr=0.001": optax.adam(0.001),
        "momentum:lr=0.002": optax.sgd(0.002, 0.9),
        "adagrad:lr=0.5": optax.adagrad(0.5, 0.0),
    }

    def scanned(formula, spec, start, steps, recorded=False):
        optimizer, gradient = optimizers[spec], jax.value_and_grad(lambda point: functions[formula](*point).sum())

        def step(carried, _):
            point, state = carried
            value, slope = gradient(point)
            updates, state = optimizer.update(slope, state)
            return (optax.apply_updates(point, updates), state), (point, value, slope) if recorded else None

        run = jax.jit(lambda point: jax.lax.scan(step, (point, optimizer.init(point)), length=steps))
        start = jax.tree.map(jnp.asarray, start)
        return lambda: jax.block_until_ready(run(start))

    return scanned


def _best_of(repeats, ours, theirs):
    """In turns, so that a busy moment slows both."""
    ours(), theirs()
    times = [[median_seconds(work, 1, warm=False) for work in (ours, theirs)] for _ in range(repeats)]
    return np.min(times, axis=0).tolist()


def _with_outcomes(basins):
    """They are worked out on first use. The peer gives none."""
    return basins().outcomes


def _maps(scanned):
    cases = [
        ("Himmelblau, Adam", HIMMELBLAU, "adam:lr=0.05", 256, 7),
        ("Himmelblau, momentum", HIMMELBLAU, "momentum:lr=0.002", 256, 5),
        ("sin and exp, Adam", WAVY, "adam:lr=0.05", 256, 2),
        ("three-hump camel, AdaGrad", CAMEL, "adagrad:lr=0.5", 256, 5),
        ("Himmelblau, Adam", HIMMELBLAU, "adam:lr=0.05", 810, 2),
    ]
    for index, (name, formula, spec, side, repeats) in enumerate(cases):
        ours = partial(gdviz.basins, formula, optimizer=spec, range=WINDOW, grid=side, steps=STEPS, tol=0)
        theirs = scanned(formula, spec, tuple(np.meshgrid(*[np.linspace(-5, 5, side)] * 2)), STEPS)
        if index < 2:
            cold = [median_seconds(work, 1, warm=False) for work in (ours, theirs)]
            task = "First map of a process, loading numba" if index == 0 else "First map of another rule"
            yield Row(task, cold[0], "s", "optax, cold", cold[1])
        times = _best_of(repeats, ours, theirs)
        yield Row(f"Basins: {name}, {side}² × 500", times[0], "s", "optax, warm", times[1], "2×")
        judged = min(median_seconds(partial(_with_outcomes, ours), 1, warm=False) for _ in range(repeats))
        yield Row("The same, with every outcome", judged, "s", "optax, no outcomes", times[1])
    for steps in (STEPS, 10 * STEPS):
        tracemalloc.start()
        gdviz.basins(HIMMELBLAU, optimizer="adam:lr=0.05", range=WINDOW, grid=256, steps=steps, tol=0)
        yield Row(f"Peak memory of 256² × {steps:,}", tracemalloc.get_traced_memory()[1] / 1e6, "MB", target="flat")
        tracemalloc.stop()


def _long_runs(scanned):
    for name, formula, spec in (("Rosenbrock", ROSENBROCK, "adam:lr=0.001"), ("sin and exp", WAVY, "adam:lr=0.05")):
        ours = partial(gdviz.run, formula, start=(-1.2, 1), optimizers=spec, steps=1_000_000, tol=0)
        times = _best_of(5, ours, scanned(formula, spec, np.array([-1.2, 1.0]), 1_000_000, recorded=True))
        yield Row(f"1,000,000 recorded Adam steps, {name}", times[0], "s", "optax, warm", times[1], "1×")


def _others():
    for side in (128, 405):
        sweep = partial(gdviz.sweep, ROSENBROCK, "momentum", over=("lr", "beta"), grid=side, start=(-1.2, 1))
        yield Row(f"Sweep of rate × momentum, {side}²", median_seconds(sweep, 3))
    race = ["gd", "momentum", "rmsprop", "adam"]
    for steps in (STEPS, 10 * STEPS):
        tune = partial(gdviz.tune, CAMEL, optimizers=race, steps=steps)
        yield Row(f"Tune 4 runs of {steps:,} steps", median_seconds(tune, 3))
    yield Row("Swarm of 2,500 × 500", median_seconds(partial(gdviz.swarm, HIMMELBLAU, "adam:lr=0.05"), 3))
    yield Row("`gdviz tune`, Adam on a polynomial", command_seconds("tune", CAMEL, "--optimizer", "adam"))
    yield Row("`gdviz tune`, Adam on sin and exp", command_seconds("tune", WAVY, "--optimizer", "adam", repeats=1))
    with tempfile.TemporaryDirectory() as folder:
        export = "export", "himmelblau", "--view", "basins", "-o", f"{folder}/map.png"
        yield Row("`gdviz export --view basins`", command_seconds(*export, repeats=1))


def _mapped(window):
    """The basins on screen."""
    page = window.panes[0].page
    return getattr(page and page.figures[0].subject, "basins", None)


def _first_map(window, scene, times):
    """Edits the scene, times the first map of it, and waits for the last."""
    from benchmarks.window import is_painted, wait_until

    before, began = _mapped(window), time.perf_counter()
    window.document.edit(scene)
    wait_until(lambda: _mapped(window) not in (None, before))
    times.append(time.perf_counter() - began)
    wait_until(lambda: is_painted(window))
    times.append(time.perf_counter() - began)


def _dragged_fps(window, seconds):
    """New maps painted while the rate's slider is dragged at 60 moves a second."""
    from PySide6.QtCore import QPoint
    from PySide6.QtTest import QTest

    from benchmarks.window import LEFT, rest

    slider, seen = window.sidebar.run.main.rows["lr"].slider, set()
    start = QPoint(round(slider.width() * slider.value() / slider.maximum()), slider.height() // 2)
    QTest.mousePress(slider, LEFT, pos=start)
    began, move = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        QTest.mouseMove(slider, start - QPoint(abs((move := move + 1) % 40 - 20), 0))
        rest(1 / 60)
        seen.add(_mapped(window))
    QTest.mouseRelease(slider, LEFT, pos=start)
    return len(seen) / (time.perf_counter() - began)


def _window():
    from benchmarks.window import close_window, edit, longest_stall, open_window, playback_fps, rest
    from gdviz.scene.edits import with_formula, with_overlay, with_rule, with_setting
    from gdviz.scene.options import make_scene
    from gdviz.scene.scene import with_display

    window = open_window(make_scene(HIMMELBLAU, optimizers="adam:lr=0.1", range=WINDOW, start=(1, 1)))
    document, rates = window.document, []

    def drag_at_once():
        document.edit(with_display(document.scene, panes=("basins", "surface", "loss")))
        rest(0.4)
        rates.append(_dragged_fps(window, 1.0))
        edit(window, document.scene)

    yield Row("Longest stall while numba loads and compiles", longest_stall(drag_at_once), target="100 ms")
    yield Row("Dragging a rate meanwhile", rates[0], "fps")
    yield Row("Dragging a rate, compiled", _dragged_fps(window, 2.0), "fps", target="15 fps")
    changes = {
        "rate": lambda scene: with_setting(scene, 0, "lr", 0.07),
        "rule": lambda scene: with_rule(scene, 0, "nesterov"),
        "formula, with sin and exp": lambda scene: with_formula(scene, WAVY),
    }
    for name, change in changes.items():
        edit(window, document.scene)
        stall = longest_stall(partial(_first_map, window, change(document.scene), times := []))
        yield Row(f"New {name}: coarse map", times[0], target="150 ms")
        yield Row(f"New {name}: sharp map", times[1])
        yield Row(f"New {name}: longest stall", stall, target="100 ms")
    yield Row("Dragging a rate, with sin and exp", _dragged_fps(window, 2.0), "fps", target="15 fps")
    edit(window, with_overlay(with_display(document.scene, panes=("landscape", "surface", "loss")), "swarm", True))
    yield Row("Playback with the swarm", playback_fps(window, speed=62), "fps", target="30 fps")
    close_window(window)


def measure():
    # The window goes first, in a process of its own, so that each meets numba cold.
    rows = subprocess.run([sys.executable, "-m", "benchmarks.maps"], check=True, stdout=subprocess.PIPE, text=True)
    scanned = _peers()
    yield from _maps(scanned)
    yield from _long_runs(scanned)
    yield from _others()
    yield from (Row(*json.loads(line)) for line in rows.stdout.splitlines())


if __name__ == "__main__":
    for row in _window():
        print(json.dumps(row), flush=True)
