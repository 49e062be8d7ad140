"""A problem that lives in the user's program, and what a file keeps of it."""

from functools import lru_cache
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from gdviz.problems.plane import Plane
from gdviz.problems.problem import Defaults, Framing, Problem, Report
from gdviz.problems.stored import Samples, Stored, StoredFunction
from gdviz.scene.recorded import Live, Packed, Text, damaged
from gdviz.scene.source import Progress, Source, Value

Window = tuple[tuple[float, float], tuple[float, float]]


class LiveSource(Source, frozen=True, tag="python"):
    live: Live
    takes_runs: bool = True
    """Otherwise it is only the ground for runs that were recorded."""

    def problem(self, progress: Progress) -> Problem:
        problem: Problem = self.live.target
        return problem


class StoredGrid(Value, frozen=True):
    """A value is `low + unit·height`. Single precision then serves at any level and scale."""

    window: Window
    heights: Packed
    low: float
    unit: float

    @staticmethod
    def of(samples: Samples) -> "StoredGrid":
        finite = samples.values[np.isfinite(samples.values)]
        low = float(finite.min()) if finite.size else 0.0
        unit = (float(np.median(finite)) - low if finite.size else 0.0) or 1.0
        heights = np.minimum((samples.values - low) / unit, 1e38)
        return StoredGrid((samples.window[0], samples.window[1]), Packed.of(heights, single=True), low, unit)

    def samples(self) -> Samples:
        heights = self.heights.unpacked()
        if heights.ndim != 2 or not heights.size or any(not low < high for low, high in self.window):
            raise damaged("its landscape is not a grid")
        with np.errstate(all="ignore"):
            values = self.low + self.unit * heights
        return Samples(self.window, np.where(np.isfinite(values), values, np.nan))


class StoredPlane(Value, frozen=True):
    labels: tuple[Text, Text]
    note: Text = ""
    origin: tuple[float, ...] = (0.0, 0.0)
    basis: tuple[tuple[float, ...], tuple[float, ...]] = ((1.0, 0.0), (0.0, 1.0))
    axes: tuple[int, int] | None = None

    def plane(self) -> Plane:
        size = len(self.origin)
        if not size or any(len(row) != size for row in self.basis) or not set(self.axes or ()) <= set(range(size)):
            raise damaged("its plane does not fit its variables")
        return Plane(np.array(self.origin), np.array(self.basis), self.labels, self.note, self.axes)


class StoredSource(Source, frozen=True, tag="stored"):
    title: Text
    name: Text
    plane: StoredPlane
    grids: Annotated[tuple[StoredGrid, ...], Meta(max_length=4)]
    """The finest first."""
    variables: tuple[Text, ...] = ()
    start: tuple[float, ...] = ()
    limits: tuple[tuple[float, float], ...] = ()
    facts: dict[str, Any] = {}
    series: dict[str, Text] = {}
    x_axes: dict[str, Text] = {}

    def problem(self, progress: Progress) -> Problem:
        return _stored_problem(msgspec.msgpack.encode(self))


@lru_cache(maxsize=4)
def _stored_problem(encoded: bytes) -> Stored:
    source = msgspec.msgpack.decode(encoded, type=StoredSource)
    report = Report(source.facts, series=source.series, x_axes=source.x_axes)
    parts = source.title, source.name, report, source.plane.plane(), [each.samples() for each in source.grids]
    if not source.variables:
        return Stored(*parts)
    if not len(source.variables) == len(source.plane.origin) == len(source.start) == len(source.limits):
        raise damaged("its plane does not fit its variables")
    problem = StoredFunction(*parts)
    problem.variables, problem.defaults = source.variables, Defaults(Framing(source.start, source.limits))
    return problem
