"""What is left of a problem from Python once it is saved: its landscape, as samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.problems.layout import Layout, Leaves
from gdviz.problems.plane import Plane, Slice
from gdviz.problems.problem import HasVariables, Limits, Problem, Report

_FINEST = 512


def needs_original(what: str = "This") -> InputError:
    return InputError(
        f"{what} needs the original function. The file holds only the paths and the landscape, "
        "so run the Python code again."
    )


class Samples(NamedTuple):
    window: Limits
    values: Floats
    """Indexed [y, x]. A curve has one row."""

    def at(self, places: Floats) -> Floats:
        """By cubic convolution, which leaves no facets. NaN outside the window, and beside a hole."""
        (left, right), (bottom, top) = self.window
        (rows, up), (columns, across) = (
            _taps((places[:, 1] - bottom) / (top - bottom), self.values.shape[0]),
            _taps((places[:, 0] - left) / (right - left), self.values.shape[1]),
        )
        padded = np.pad(self.values, ((1, 2), (1, 2)), "reflect", reflect_type="odd")
        near = padded[rows[:, :, None], columns[:, None]]
        # A cubic overshoots beside a cliff, and must show no value beyond those that were measured nearby.
        found = np.clip(np.einsum("mi,mij,mj->m", up, near, across), near.min(axis=(1, 2)), near.max(axis=(1, 2)))
        return np.asarray(np.maximum(found, np.nanmin(self.values, initial=np.inf)))


def _taps(shares: Floats, count: int) -> tuple[np.typing.NDArray[np.intp], Floats]:
    """The four padded samples around each place, and their Catmull–Rom weights."""
    is_inside = np.abs(shares - 0.5) <= 0.5 + 1e-9
    at = np.where(is_inside, np.clip(shares, 0, 1), 0) * (count - 1)
    t = np.where(is_inside, at % 1, np.nan)
    weights = [-t * (1 - t) ** 2, 2 + t * t * (3 * t - 5), t * (1 + t * (4 - 3 * t)), t * t * (t - 1)]
    return at.astype(np.intp)[:, None] + np.arange(4), np.column_stack(weights) / 2


class Stored(Problem):
    """It can be looked at on its one plane, but not evaluated."""

    def __init__(self, title: str, name: str, report: Report, plane: Plane, samples: Sequence[Samples]) -> None:
        """The finest `samples` come first."""
        self.title, self.name, self.report, self.plane, self._samples = title, name, report, plane, samples
        self.layout = Layout(((len(plane.origin),),))

    def start(self, given: Sequence[float], seed: int) -> Leaves:
        return (np.array(given, dtype=float),)

    def value(self, leaves: Leaves) -> float:
        raise needs_original()

    def gradient(self, leaves: Leaves) -> Leaves:
        raise needs_original()

    def on_plane(self, plane: Plane) -> Slice:
        return Slice(self._between_samples, _FINEST)

    def why_undefined(self) -> str:
        return "Blank where the file has no values"

    def _between_samples(self, places: Floats) -> Floats:
        values = np.full(len(places), np.nan)
        for samples in self._samples:
            is_open = np.isnan(values)
            values[is_open] = samples.at(places[is_open])
        return values


class StoredFunction(Stored, HasVariables):
    def values(self, points: Floats) -> Floats:
        """Known on the plane only."""
        rows = points.reshape(-1, points.shape[-1])
        values = self._between_samples(places := self.plane.project(rows))
        is_on_plane = np.isclose(self.plane.lift(places), rows, 1e-9, 0).all(axis=1)
        return np.where(is_on_plane, values, np.nan).reshape(points.shape[:-1])

    def gradients(self, points: Floats) -> Floats:
        raise needs_original()
