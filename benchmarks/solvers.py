"""Whole runs beside scipy's, which get the same exact derivatives, record every iterate and stop as near."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import optimize

import gdviz
from benchmarks.timing import Row, median_seconds

_TARGET = "2×"


def _rosenbrock(size):
    return "+".join(f"100(x{i + 1}-x{i}^2)^2+(1-x{i})^2" for i in range(1, size)), np.resize([-1.2, 1.0], size)


def _row(task, source, spec, start, peer, theirs, **options):
    scene = gdviz.run(source, optimizers=spec, start=start, **options).scene
    run = gdviz.run(scene).runs[0]
    assert run.outcome == "minimum" and np.allclose(run.points[-1], theirs().x, atol=1e-4)
    ours = median_seconds(lambda: gdviz.run(scene), 21)
    return Row(f"{task}, {run.trace.steps} steps", ours, "s", peer, median_seconds(theirs, 21), _TARGET)


def _minimize(start, method, gradient=None, **options):
    def work():
        record = []
        return optimize.minimize(
            optimize.rosen, start, method=method, jac=gradient, callback=record.append, options=options
        )

    return work


def _curve(folder, rows):
    x = np.linspace(0, 8, rows)
    y = 3 * np.exp(-0.4 * x) + 5 * np.exp(-2.5 * x) + np.random.default_rng(0).normal(0, 0.01, len(x))
    np.savetxt(path := folder / f"decay{rows}.csv", np.column_stack([x, y]), delimiter=",", header="x,y", comments="")
    start, tolerances = (1, 0.1, 1, 1), {"ftol": 1e-14, "xtol": 1e-10, "gtol": 1e-14}

    def errors(p):
        return p[0] * np.exp(-p[1] * x) + p[2] * np.exp(-p[3] * x) - y

    def jacobian(p):
        slow, fast = np.exp(-p[1] * x), np.exp(-p[3] * x)
        return np.column_stack([slow, -p[0] * x * slow, fast, -p[2] * x * fast])

    for method in ("trf", "lm"):

        def theirs(method=method):
            return optimize.least_squares(errors, start, jacobian, method=method, **tolerances)

        task, model = f"Levenberg–Marquardt on two decays in {rows:,} rows", "a*exp(-b*x) + c*exp(-d*x)"
        yield _row(task, path, "levenberg-marquardt", start, f"least_squares, {method}", theirs, model=model)


def measure():
    for size in (2, 30):
        formula, start = _rosenbrock(size)
        theirs = _minimize(start, "L-BFGS-B", optimize.rosen_der, gtol=1e-6, ftol=0)
        yield _row(f"L-BFGS on Rosenbrock in {size}", formula, "lbfgs", start, "L-BFGS-B", theirs, tol=1e-6)
    for size in (2, 4):
        formula, start = _rosenbrock(size)
        simplex = [start, *(start + 0.5 * np.eye(size))]
        theirs = _minimize(start, "Nelder-Mead", initial_simplex=simplex, xatol=1e-6, fatol=np.inf, maxiter=2000)
        task, stop = f"Nelder–Mead on Rosenbrock in {size}", {"stop": "step", "tol": 1e-6, "steps": 2000}
        yield _row(task, formula, "nelder-mead:size=0.5", start, "Nelder-Mead", theirs, **stop)
    with tempfile.TemporaryDirectory() as folder:
        for rows in (200, 20_000):
            yield from _curve(Path(folder), rows)
