"""A network's sizes, the place and name of each weight in the one vector, and the weights that it starts from."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.notation import SUBSCRIPTS, counted, listed, read_number

MAX_LAYERS = 12
MAX_UNITS = 512
MAX_WEIGHTS = 250_000
_LARGEST_TYPED = 1e30
_PLAIN_DIGITS = {shown: digit for digit, shown in SUBSCRIPTS.items()}


def read_hidden(text: str) -> tuple[int, ...]:
    """`8x8`, or `none`."""
    plain = text.strip(" ()[],").lower()
    if plain in ("none", "0"):
        return ()
    parts = re.split(r"\s*[x×*,-]\s*|\s+", plain)
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,8}", part) for part in parts):
        raise InputError(f"hidden must give each layer's units, such as 8 or 8x4, or be none. It is '{text[:40]}'.")
    sizes = tuple(map(int, parts))
    if len(sizes) > MAX_LAYERS:
        raise InputError(f"{len(sizes)} hidden layers is past the limit of {MAX_LAYERS}.")
    if max(sizes) > MAX_UNITS:
        raise InputError(f"{max(sizes):,} units in a layer is past the limit of {MAX_UNITS}.")
    return sizes


def spell_hidden(sizes: tuple[int, ...]) -> str:
    return "x".join(map(str, sizes)) or "none"


def read_weights(text: str) -> list[float]:
    """Brackets, commas and semicolons only part the numbers."""
    numbers = [read_number(part, "Each weight") for part in re.split(r"[\s,;()\[\]]+", text) if part]
    if any(abs(number) > _LARGEST_TYPED for number in numbers):
        raise InputError("A typed weight is past the limit of 1e30.")
    return numbers


class Weight(NamedTuple):
    """All counted from 0, where its name counts from 1."""

    layer: int
    unit: int
    source: int | None
    """The unit of the layer before, or None for the bias."""

    @property
    def name(self) -> str:
        if self.source is None:
            return f"b{self.layer + 1}[{self.unit + 1}]"
        return f"W{self.layer + 1}[{self.unit + 1},{self.source + 1}]"


@dataclass(frozen=True)
class Architecture:
    """A layer is one matrix, with a row for each unit: its weights and then its bias. So one product does both."""

    sizes: tuple[int, ...]
    """From the inputs to the outputs."""

    def __post_init__(self) -> None:
        if self.size > MAX_WEIGHTS:
            raise InputError(
                f"A {self} network has {self.size:,} weights, past the limit of {MAX_WEIGHTS:,}. Use fewer units."
            )

    def __str__(self) -> str:
        return "-".join(map(str, self.sizes))

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        return [(units, inputs + 1) for inputs, units in pairwise(self.sizes)]

    @cached_property
    def offsets(self) -> list[int]:
        return list(accumulate(map(math.prod, self.shapes), initial=0))

    @property
    def size(self) -> int:
        return self.offsets[-1]

    def layers(self, points: Floats) -> list[Floats]:
        """Shape (..., n) to views of shape (..., units, inputs + 1)."""
        spans = zip(pairwise(self.offsets), self.shapes, strict=True)
        return [points[..., first:end].reshape(*points.shape[:-1], *shape) for (first, end), shape in spans]

    def named(self, point: Floats) -> dict[str, Floats]:
        """Views, in the order and the shapes of torch.nn.Linear."""
        found: dict[str, Floats] = {}
        for number, layer in enumerate(self.layers(point), 1):
            found |= {f"W{number}": layer[:, :-1], f"b{number}": layer[:, -1]}
        return found

    def index(self, weight: Weight) -> int:
        columns = self.shapes[weight.layer][1]
        column = columns - 1 if weight.source is None else weight.source
        return self.offsets[weight.layer] + weight.unit * columns + column

    def find(self, name: str) -> Weight:
        plain = re.sub(r"\s", "", name.translate(_PLAIN_DIGITS)).lower().replace("][", ",")
        if not (match := re.fullmatch(r"w(\d{1,9})\[(\d{1,9}),(\d{1,9})\]|b(\d{1,9})\[(\d{1,9})\]", plain)):
            raise InputError(
                f"Name a weight as W1[2,1], from input 1 to unit 2, or a bias as b1[2]; not '{name[:40]}'."
            )
        layer, unit, *source = (int(each) - 1 for each in match.groups() if each)
        if not 0 <= layer < len(self.shapes):
            raise InputError(f"There is no {name}: this network has {counted(len(self.shapes), 'layer')} of weights.")
        inputs, units = self.sizes[layer : layer + 2]
        if not (0 <= unit < units and all(0 <= each < inputs for each in source)):
            has = f"{counted(units, 'unit')} and {counted(inputs, 'input')}"
            raise InputError(f"There is no {name}: layer {layer + 1} has {has}, counted from 1.")
        return Weight(layer, unit, source[0] if source else None)

    def typed(self, numbers: list[float]) -> Floats:
        parts = self.named(point := np.empty(self.size))
        if len(numbers) != self.size:
            order = listed((f"{name} ({'×'.join(map(str, part.shape))})" for name, part in parts.items()), 8)
            raise InputError(
                f"A {self} network needs {self.size:,} typed weights, not {len(numbers):,}: {order}, row by row."
            )
        ends = accumulate((part.size for part in parts.values()), initial=0)
        for part, (first, end) in zip(parts.values(), pairwise(ends), strict=True):
            part[...] = np.reshape(numbers[first:end], part.shape)
        return point

    def drawn(self, scheme: str, seed: int) -> Floats:
        point = np.zeros(self.size)
        for index, layer in enumerate(self.layers(point) if scheme != "zeros" else ()):
            # A stream for each layer, so that changing one leaves the others as they were.
            random, (inputs, units) = np.random.default_rng([seed, index, 2]), self.sizes[index : index + 2]
            if scheme == "torch":
                layer[:] = random.uniform(-1, 1, layer.shape) / math.sqrt(inputs)
            elif scheme == "glorot":
                layer[:, :-1] = random.uniform(-1, 1, (units, inputs)) * math.sqrt(6 / (inputs + units))
            else:
                variance = {"he": 2 / inputs, "lecun": 1 / inputs, "small": 1e-4}[scheme]
                layer[:, :-1] = random.normal(0, math.sqrt(variance), (units, inputs))
        return point
