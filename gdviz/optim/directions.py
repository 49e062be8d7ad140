"""Methods whose direction mixes the coordinates, so that no elementwise rule can say them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gdviz.arrays import Floats


class Direction(NamedTuple):
    d: Floats
    memory: Any
    workings: list[tuple[str, Floats | float | None]]
    """How d came about: each formula with its value, or a remark."""


Hessian = Callable[[], Floats]


def _steepest(g: Floats, reason: str) -> list[tuple[str, Floats | float | None]]:
    return [(reason, None), ("d = −g", -g)]


def newton(x: Floats, g: Floats, hessian: Hessian, memory: None, downhill: bool) -> Direction:
    matrix, formula = hessian(), "d = −H⁻¹·g"
    try:
        d: Floats = -np.linalg.solve(matrix, g).astype(float)
    except np.linalg.LinAlgError:
        formula = "H has no inverse, so with its pseudoinverse d = −H⁺·g"
        d = -np.linalg.lstsq(np.nan_to_num(matrix), np.nan_to_num(g))[0].astype(float)
    if not np.isfinite(d).all() or not d.any():
        return Direction(-g, None, [("H", matrix), *_steepest(g, "H is singular, so the step follows the gradient.")])
    if downhill and d @ g >= 0:
        return Direction(
            -g, None, [("H", matrix), *_steepest(g, "−H⁻¹g leads the wrong way, which no search can use.")]
        )
    return Direction(d, None, [("H", matrix), (formula, d)])


def cg(x: Floats, g: Floats, hessian: Hessian, memory: tuple[Floats, Floats] | None, downhill: bool) -> Direction:
    if memory is None:
        return Direction(-g, (g, -g), _steepest(g, "The first step follows the gradient."))
    last_g, last_d = memory
    beta = float(g @ (g - last_g) / (last_g @ last_g))
    d = -g + beta * last_d
    workings: list[tuple[str, Floats | float | None]] = [
        ("g′", last_g),
        ("d′", last_d),
        ("β = g·(g − g′) / (g′·g′)", beta),
    ]
    if not (beta > 0 and d @ g < 0):
        return Direction(
            -g, (g, -g), workings + _steepest(g, "The old direction does not help, so the method restarts.")
        )
    return Direction(d, (g, d), [*workings, ("d = −g + β·d′", d)])


def bfgs(
    x: Floats, g: Floats, hessian: Hessian, memory: tuple[Floats, Floats, Floats] | None, downhill: bool
) -> Direction:
    identity = np.eye(len(x))
    if memory is None:
        return Direction(-g, (x, g, identity), _steepest(g, "B starts as the identity."))
    s, y, inverse = x - memory[0], g - memory[1], memory[2]
    workings: list[tuple[str, Floats | float | None]] = [("s = x − x′", s), ("y = g − g′", y)]
    if s @ y > 1e-10 * np.linalg.norm(s) * np.linalg.norm(y):
        mix = identity - np.outer(s, y) / (s @ y)
        inverse = mix @ inverse @ mix.T + np.outer(s, s) / (s @ y)
        workings.append(("B ← (I − syᵀ/sᵀy)·B·(I − ysᵀ/sᵀy) + ssᵀ/sᵀy", inverse))
    else:
        # Keeping B here makes a backtracking search crawl along curved valleys.
        inverse = identity
        workings.append(("sᵀy is not positive, so B is reset to the identity.", None))
    return Direction(-inverse @ g, (x, g, inverse), [*workings, ("d = −B·g", -inverse @ g)])


DIRECTIONS: dict[str, Callable[[Floats, Floats, Hessian, Any, bool], Direction]] = {
    "newton": newton,
    "cg": cg,
    "bfgs": bfgs,
}
