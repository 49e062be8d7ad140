"""The parts of a scene that hold numbers from elsewhere, or objects from Python."""

import math
import zlib
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.optim.outcomes import Outcome
from gdviz.optim.stopping import MAX_STEPS
from gdviz.scene.source import Value

PATH = "path"
"""In place of a rule, for a run that has its iterates already."""
MAX_NUMBERS = 50_000_000

Text = Annotated[str, Meta(max_length=5_000)]


def damaged(part: str) -> InputError:
    return InputError(f"The scene is damaged: {part}.")


class Live:
    """An object of the user's program. It is compared by identity, and is never saved."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Packed(Value, frozen=True, omit_defaults=True):
    """Little-endian floats, with their like bytes gathered, which lets zlib shrink them."""

    shape: tuple[Annotated[int, Meta(ge=0)], ...]
    data: bytes
    single: bool = False

    @classmethod
    def of(cls, numbers: Floats, single: bool = False) -> Self:
        flat = np.ascontiguousarray(numbers, "<f4" if single else "<f8").ravel()
        return cls(numbers.shape, zlib.compress(flat.view(np.uint8).reshape(-1, flat.itemsize).T.tobytes(), 3), single)

    def unpacked(self) -> Floats:
        kind, count = np.dtype("<f4" if self.single else "<f8"), math.prod(self.shape)
        try:
            data = zlib.decompressobj().decompress(self.data, min(count, MAX_NUMBERS) * kind.itemsize + 1)
            parts = np.frombuffer(data, np.uint8).reshape(kind.itemsize, count)
            return parts.T.copy().view(kind).reshape(self.shape).astype(float)
        except (zlib.error, ValueError):
            raise damaged("its stored numbers cannot be read") from None

    def __repr__(self) -> str:
        return f"<{'×'.join(map(str, self.shape))} numbers>"


class RecordedPath(Value, frozen=True, omit_defaults=True):
    """With `points` alone, the scene's problem measures and judges them. With an `outcome`, all is taken as it is."""

    columns: dict[str, Packed]
    """Those of a trace, with a row for each step."""
    projected: Packed | None = None
    """Where there are no points, some rows of a step, two places on the plane, and the true loss."""
    outcome: Outcome | None = None
    verdict: Text = ""
    """What follows the run's name, if the outcome's usual words will not do."""
    fault: Text = ""
    """In place of an outcome, the exception that cut it short."""
    advice: Text = ""
    findings: dict[str, Any] = {}
    optimizer: Text = ""
    """What made it, if that is known."""
    is_noisy: bool = False
    repeats: tuple["RecordedPath", ...] = ()
    """On the further seeds."""
    trace: Live | None = None
    """In place of all the rest, a trace that the user's program has made."""

    def __post_init__(self) -> None:
        if any(not each.shape or each.shape[0] > MAX_STEPS + 1 for each in self.columns.values()):
            raise InputError(f"A path has a row for each step, up to the limit of {MAX_STEPS:,} steps.")
