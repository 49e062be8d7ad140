"""Basin maps, sweeps, tuning and the swarm, with optax under jit as the peer."""

import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np

import gdviz
from benchmarks.timing import Row, best_in_turns, command_seconds, first_seconds, median_seconds

HIMMELBLAU = "(x^2 + y - 11)^2 + (x + y^2 - 7)^2"
WAVY = "sin(x) cos(y) + exp(-(x^2 + y^2)/8) + (x^2 + y^2)/20"
CAMEL = "2x^2 - 1.05x^4 + x^6/6 + x y + y^2"
ROSENBROCK = "(1 - x)^2 + 100(y - x^2)^2"
QUARTIC = "x^4 + y^4"
MCCORMICK = "sin(x + y) + (x - y)^2 - 1.5x + 2.5y + 1"
WELLS = "(x^2 - 3)^2/4 + (y^2 - 2)^2/3 + x y/5"
CAUCHY = "log(1 + (x - 1)^2) + log(1 + (y + x)^2)"
ADAM = "adam:lr=0.05"
WINDOW = ((-5, 5), (-5, 5))
STEPS = 500


def with_optax(formula, spec, side):
    """Only where the runs end: it tests for no stop, and gives no outcomes."""
    import jax
    import jax.numpy as jnp
    import optax

    jax.config.update("jax_enable_x64", True)
    function = {
        HIMMELBLAU: lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
        WAVY: lambda x, y: jnp.sin(x) * jnp.cos(y) + jnp.exp(-(x**2 + y**2) / 8) + (x**2 + y**2) / 20,
        CAMEL: lambda x, y: 2 * x**2 - 1.05 * x**4 + x**6 / 6 + x * y + y**2,
        ROSENBROCK: lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
        QUARTIC: lambda x, y: x**4 + y**4,
        MCCORMICK: lambda x, y: jnp.sin(x + y) + (x - y) ** 2 - 1.5 * x + 2.5 * y + 1,
        WELLS: lambda x, y: (x**2 - 3) ** 2 / 4 + (y**2 - 2) ** 2 / 3 + x * y / 5,
        CAUCHY: lambda x, y: jnp.log(1 + (x - 1) ** 2) + jnp.log(1 + (y + x) ** 2),
    }[formula]
    optimizer = {
        ADAM: optax.adam(0.05),
        "momentum:lr=0.002": optax.sgd(0.002, 0.9),
        "adagrad:lr=0.5": optax.adagrad(0.5, 0.0),
        "gd:lr=0.01": optax.sgd(0.01),
        "rmsprop:lr=0.02": optax.rmsprop(0.02),
    }[spec]

    def step(carried, _):
        point, state = carried
        updates, state = optimizer.update(jax.grad(lambda at: function(*at).sum())(point), state)
        return (optax.apply_updates(point, updates), state), None

    run = jax.jit(lambda point: jax.lax.scan(step, (point, optimizer.init(point)), length=STEPS))
    starts = tuple(map(jnp.asarray, np.meshgrid(*[np.linspace(-5, 5, side)] * 2)))
    return lambda: jax.block_until_ready(run(starts))


def with_gdviz(formula, spec, side):
    basins = partial(gdviz.basins, formula, optimizer=spec, range=WINDOW, grid=side, steps=STEPS, tol=0)
    return lambda: basins().outcomes


def _maps():
    for name, formula in {"Himmelblau": HIMMELBLAU, "four wells": WELLS, "McCormick": MCCORMICK}.items():
        ours, theirs = (
            first_seconds("benchmarks.maps", f"with_{each}({formula!r}, ADAM, 256)") for each in ("gdviz", "optax")
        )
        yield Row(f"A process's first map, with outcomes: {name}", ours, "s", "optax, cold", theirs, "1.5×")
    cases = [
        ("Himmelblau, Adam", HIMMELBLAU, ADAM, 256, 3),
        ("Himmelblau, momentum", HIMMELBLAU, "momentum:lr=0.002", 256, 3),
        ("Rosenbrock, Adam", ROSENBROCK, ADAM, 256, 3),
        ("three-hump camel, AdaGrad", CAMEL, "adagrad:lr=0.5", 256, 3),
        ("x⁴ + y⁴, GD", QUARTIC, "gd:lr=0.01", 256, 3),
        ("four wells, RMSProp", WELLS, "rmsprop:lr=0.02", 256, 3),
        ("two logarithms, Adam", CAUCHY, ADAM, 256, 3),
        ("McCormick, momentum", MCCORMICK, "momentum:lr=0.002", 256, 1),
        ("sin and exp, Adam", WAVY, ADAM, 256, 1),
        ("Himmelblau, Adam", HIMMELBLAU, ADAM, 810, 1),
    ]
    for name, *case, repeats in cases:
        ours, theirs = best_in_turns(repeats, with_gdviz(*case), with_optax(*case))
        yield Row(f"Basins with outcomes: {name}, {case[-1]}² × 500", ours, "s", "optax, warm", theirs, "2×")
    for steps in (STEPS, 10 * STEPS):
        tracemalloc.start()
        gdviz.basins(HIMMELBLAU, optimizer="adam:lr=0.05", range=WINDOW, grid=256, steps=steps, tol=0)
        yield Row(f"Peak memory of 256² × {steps:,}", tracemalloc.get_traced_memory()[1] / 1e6, "MB", target="flat")
        tracemalloc.stop()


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

    yield Row("Longest stall as the first map is made", longest_stall(drag_at_once), target="100 ms")
    yield Row("Dragging a rate meanwhile", rates[0], "fps")
    yield Row("Dragging a rate later", _dragged_fps(window, 2.0), "fps", target="15 fps")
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
    # The window goes first, in a process of its own, so that it meets the compiler cold.
    rows = subprocess.run([sys.executable, "-m", "benchmarks.maps"], check=True, stdout=subprocess.PIPE, text=True)
    yield from _maps()
    yield from _others()
    yield from (Row(*json.loads(line)) for line in rows.stdout.splitlines())


if __name__ == "__main__":
    for row in _window():
        print(json.dumps(row), flush=True)
