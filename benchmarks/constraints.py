"""Projected runs beside plain ones."""

import gdviz
from benchmarks.timing import Row, median_seconds

ROSENBROCK = "(1-x)^2 + 100(y-x^2)^2"
SETS = {"a box": "-1 <= x <= 0.5, 0 <= y <= 2", "a ball": "x^2 + y^2 <= 0.5"}


def _seconds(formula, optimizer, steps, repeats=21):
    return median_seconds(
        lambda: gdviz.run(formula, start=(-0.5, 0.4), optimizers=optimizer, steps=steps, tol=0), repeats
    )


def measure():
    for optimizer, steps in (
        ("gd:lr=0.001", 500),
        ("gd:lr=0.001", 9000),
        ("gd:lr=1e-5", 10**6),
        ("adam:lr=0.01", 10**6),
    ):
        repeats = 21 if steps < 10_000 else 5
        plain = _seconds(ROSENBROCK, optimizer, steps, repeats)
        for name, constraints in SETS.items():
            task = f"{steps:,} projected steps of {optimizer.partition(':')[0]} on {name}"
            seconds = _seconds(f"{ROSENBROCK} s.t. {constraints}", optimizer, steps, repeats)
            yield Row(task, seconds, "s", "no constraints", plain, "under twice as long")
    for name, constraints in {"a triangle": "x >= -1, y >= 0, x + y <= 0.5", "an ellipse": "4x^2 + y^2 <= 1"}.items():
        yield Row(f"500 projected steps on {name}", _seconds(f"{ROSENBROCK} s.t. {constraints}", "gd:lr=0.002", 500, 3))
