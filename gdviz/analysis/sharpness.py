"""Sharpness along a run: the largest eigenvalue of the Hessian of what the run lowers."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from gdviz.arrays import Floats, Ints, norms
from gdviz.optim.trace import Trace
from gdviz.problems.problem import HasHessian, Problem

_WORK = 2e9
_LANCZOS_STEPS = 30

Samples = tuple[Ints, Floats]
_known: WeakKeyDictionary[Trace, tuple[int, Samples]] = WeakKeyDictionary()


def sharpness_along(trace: Trace, last: int, sign: int) -> Iterator[Samples | None]:
    """At as many steps up to `last` as is affordable. None while it works, so that a caller can stop."""
    if (known := _known.get(trace)) is None or known[0] != last:
        problem, size = trace.problem, trace.problem.layout.size
        is_recorded = bool(trace.points.shape[1])
        is_direct = is_recorded and isinstance(problem, HasHessian)
        if is_direct:
            count = int(np.clip(_WORK / (problem.cost * size + 10 * size**3), 24, 2000))
        else:
            count = int(np.clip(_WORK / (10 * _LANCZOS_STEPS * problem.cost), 16, 150))
        places = np.arange(last + 1) if last < count else np.round(np.linspace(0, 1, count) ** 1.5 * last)
        steps: Ints = np.unique(places).astype(int) if is_recorded or trace.replay else np.zeros(0, int)
        values = np.full(len(steps), np.nan)
        stride = max(1, count // 24) if is_direct else 1
        for first in range(0, len(steps), stride):
            some = steps[first : first + stride]
            points = trace.points[some] if is_recorded else problem.layout.join(trace.state_at(some[0]).x)[None]
            with np.errstate(all="ignore"):
                if is_direct and isinstance(problem, HasHessian):
                    values[first : first + stride] = _largest(sign * problem.hessians(points))
                else:
                    values[first] = largest_by_products(problem, points[0], sign)
            yield None
        known = _known[trace] = last, (steps, values)
    yield known[1]


def _largest(hessians: Floats) -> Floats:
    is_finite = np.isfinite(hessians).all(axis=(1, 2))
    largest = np.full(len(hessians), np.nan)
    largest[is_finite] = np.linalg.eigvalsh(hessians[is_finite])[:, -1]
    return largest


def largest_by_products(problem: Problem, point: Floats, sign: int = 1) -> float:
    """By Lanczos iteration."""
    product = problem.hessian_products(point)
    vector = np.random.default_rng(0).normal(size=len(point))
    basis, products, largest = [vector / norms(vector)], [], np.nan
    for _ in range(min(len(point), _LANCZOS_STEPS)):
        products.append(sign * product(basis[-1]))
        if not np.isfinite(products[-1]).all():
            return np.nan
        spanned = np.array(basis)
        values, vectors = np.linalg.eigh(spanned @ np.array(products).T)
        largest, vector = float(values[-1]), products[-1]
        for _ in range(2):
            vector = vector - (spanned @ vector) @ spanned
        # The residual of the leading eigenpair.
        if norms(vector) * abs(vectors[-1, -1]) <= 1e-3 * abs(largest):
            break
        basis.append(vector / norms(vector))
    return largest
