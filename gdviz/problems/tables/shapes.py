"""Seeded tables that no straight line fits."""

import numpy as np

from gdviz.arrays import Floats

CURVED_SHAPES = {"xor": "XOR", "moons": "Moons", "circles": "Circles", "spirals": "Spirals", "wave": "Wave"}


def curved_columns(shape: str, rows: int, noise: float, seed: int) -> dict[str, Floats]:
    """`noise` is the standard deviation of what is added to each place, or for the wave to y."""
    places, errors = (np.random.default_rng([seed, stream]) for stream in range(2))
    along, across = places.random((rows, 2)).T
    if shape == "wave":
        return {"x": (x := 6 * along - 3), "y": np.sin(2 * x) + noise * errors.normal(size=rows)}
    label = np.arange(rows) % 2
    side = 1 - 2 * label
    if shape == "xor":
        right = 1 - 2 * (np.arange(rows) // 2 % 2)
        points = right * (0.2 + 1.6 * along) + 1j * right * side * (0.2 + 1.6 * across)
    elif shape == "moons":
        points = 1.3 * side * (np.exp(1j * np.pi * along) - 0.5 - 0.25j)
    elif shape == "circles":
        points = np.where(label, 0.8 * np.sqrt(across), 1.4 + 0.5 * across) * np.exp(2j * np.pi * along)
    else:
        turned = 0.08 + 0.92 * along**0.7
        points = 2 * side * turned * np.exp(3j * np.pi * turned)
    x1, x2 = (np.column_stack([points.real, points.imag]) + noise * errors.normal(size=(rows, 2))).T
    return {"x1": x1, "x2": x2, "y": label.astype(float)}
