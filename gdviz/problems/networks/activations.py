"""What a hidden unit does to its weighted sum z, giving a. Callers silence NumPy's warnings."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# NumPy takes longer to convert a Python number than to work on a short array. This type widens no other.
_ZERO, _ONE = np.array(0, np.float32), np.array(1, np.float32)


class Activation(NamedTuple):
    apply: Callable[[Any, Any], Any]
    """(z, out) to a, which is written in `out`. That may be z itself."""
    slope: Callable[[Any, Any], Any]
    """(z, a) to da/dz."""
    curvature: Callable[[Any, Any], Any]
    formula: str
    slope_formula: str
    """Both in the language of the formulas, over z and a."""


def sigmoid(z: Any, out: Any = None) -> Any:
    return np.divide(_ONE, _ONE + np.exp(-z), out)


def _normal_cdf(z: Any) -> Any:
    from scipy.special import ndtr

    return ndtr(z)


def _normal_density(z: Any) -> Any:
    return np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)


ACTIVATIONS = {
    "tanh": Activation(np.tanh, lambda z, a: _ONE - a * a, lambda z, a: 2 * a * (a * a - 1), "tanh(z)", "1 - a^2"),
    "relu": Activation(
        lambda z, out: np.maximum(z, _ZERO, out=out),
        lambda z, a: np.sign(a),
        lambda z, a: np.zeros_like(a),
        "max(0, z)",
        "sign(a)",
    ),
    "sigmoid": Activation(
        sigmoid, lambda z, a: a * (_ONE - a), lambda z, a: a * (1 - a) * (1 - 2 * a), "1/(1 + exp(-z))", "a*(1 - a)"
    ),
    "gelu": Activation(
        lambda z, out: np.multiply(z, _normal_cdf(z), out),
        lambda z, a: _normal_cdf(z) + z * _normal_density(z),
        lambda z, a: (2 - z * z) * _normal_density(z),
        "z*(1 + erf(z/sqrt(2)))/2",
        "(1 + erf(z/sqrt(2)))/2 + z*exp(-z^2/2)/sqrt(2*pi)",
    ),
}
