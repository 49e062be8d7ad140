"""What theory says of descent, momentum and conjugate gradients, given the curvature."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gdviz.arrays import Floats
from gdviz.caching import cached_with_owner
from gdviz.formula.tree import Node, fold
from gdviz.optim.method import Method
from gdviz.problems.formula import Symbolic
from gdviz.problems.problem import HasVariables

_MOST_VARIABLES = 200


def _degree(node: Node, degrees: list[float], variables: Sequence[str]) -> float:
    """As a polynomial in the variables, and infinite for anything else."""
    if not any(degrees):
        return float(node.op == "name" and node.name in variables)
    if node.op in ("+", "-", "neg"):
        return max(degrees)
    if node.op == "*" or (node.op == "/" and not degrees[1]):
        return sum(degrees)
    if node.op == "^" and (node.args[1].equals(1) or node.args[1].equals(2)):
        return degrees[0] * node.args[1].value
    return math.inf


@cached_with_owner(1)
def constant_hessian(problem: HasVariables) -> Floats | None:
    """The Hessian of a quadratic. A formula is read, since samples could miss a narrow well."""
    if not problem.smooth or (size := problem.layout.size) > _MOST_VARIABLES:
        return None
    if isinstance(problem, Symbolic):
        if fold(problem.formula.computed, partial(_degree, variables=problem.variables)) > 2:
            return None
    elif problem.optimum is None:
        return None
    with np.errstate(all="ignore"):
        near, far = (problem.subsampled().hessians(np.full((1, size), place))[0] for place in (0.0, 1e9))
    return near if np.isfinite(near).all() and np.allclose(near, far, rtol=1e-12, atol=0) else None


def bowl_curvatures(problem: HasVariables, sign: int) -> Floats | None:
    """The eigenvalues of sign·f, rising, if that is a quadratic with one minimum."""
    if (hessian := constant_hessian(problem)) is None:
        return None
    eigenvalues = np.linalg.eigvalsh(sign * hessian).astype(float)
    return eigenvalues if eigenvalues[0] > 1e-13 * eigenvalues[-1] > 0 else None


def _momentum(method: Method) -> tuple[float, float] | None:
    """β, and how much of it looks ahead, for the textbook methods with a constant rate."""
    name = method.optimizer.name
    if name not in ("gd", "momentum", "nesterov") or method.schedule or method.search != "none":
        return None
    if method.clip or method.decay or not method.optimizer.is_built_in:
        return None
    beta = float(method.values.get("beta", 0))
    return beta, beta if name == "nesterov" else 0.0


def stable_sharpness(method: Method) -> tuple[str, float] | None:
    """The curvature above which the method is unstable, as a formula and a number."""
    if not (found := _momentum(method)):
        return None
    beta, ahead = found
    formula = "2(1 + β)/((1 + 2β)η)" if ahead else "2(1 + β)/η" if beta else "2/η"
    return formula, 2 * (1 + beta) / ((1 + 2 * ahead) * method.rate)


def predicted_rate(method: Method, curvatures: Floats) -> float | None:
    """The factor by which the distance to a quadratic's minimum shrinks in a step, in the long run.

    With a line search it is the worst case, in the norm of the Hessian.
    """
    changed, condition = method.unusual().keys(), curvatures[-1] / curvatures[0]
    if method.search == "exact" and method.optimizer.name in ("gd", "cg") and changed <= {"lr", "search"}:
        spread = condition if method.optimizer.name == "gd" else np.sqrt(condition)
        return float((spread - 1) / (spread + 1))
    if not (found := _momentum(method)) or not changed <= {"lr", "beta"}:
        return None
    # Along an eigenvector, the error obeys z² = trace·z − determinant.
    (beta, ahead), pulls = found, method.rate * curvatures
    trace, determinant = 1 + beta - (1 + ahead) * pulls, beta - ahead * pulls
    root = np.sqrt(trace**2 - 4 * determinant + 0j)
    return float(np.abs([trace + root, trace - root]).max() / 2)
