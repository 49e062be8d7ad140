"""A quantity along a run, cut down to what a plot can show. Noise and seeds become a median and a band."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from gdviz.analysis.maps.ensemble import BROKE
from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.figures.paths import settled_count
from gdviz.optim.trace import Trace
from gdviz.problems.problem import ESTIMATED
from gdviz.scene.results import RunResult

_OUTLINE_BINS = 500
_BAND_BINS = 50
_SAMPLES_A_BIN = 15
_FEW_STEPS = 150
_HUGE = 1e300


class Measure(Protocol):
    """Hashable, so that what is made from it can be kept."""

    def __call__(self, trace: Trace, rows: slice) -> Floats: ...


@dataclass(frozen=True)
class Column:
    name: str

    def __call__(self, trace: Trace, rows: slice) -> Floats:
        columns = trace.columns
        column, estimates = columns[self.name][rows], columns.get(ESTIMATED + self.name)
        return column if estimates is None else np.where(np.isnan(column), estimates[rows], column)


@dataclass(frozen=True)
class Coordinate:
    index: int

    def __call__(self, trace: Trace, rows: slice) -> Floats:
        return trace.points[rows, self.index]


class Summary(NamedTuple):
    steps: Ints
    values: Floats
    band: Floats | None = None
    """Two rows: its lower edge and its upper."""
    seeds: int = 1


def summary_of(run: RunResult, measure: Measure) -> Summary:
    trace = run.trace
    if run.repeats and all(each.outcome for each in (trace, *run.repeats)):
        return _over_seeds(trace, run.repeats, measure, run.method.sign if trace.replay else 1)
    is_noisy = trace.is_noisy and run.outcome not in BROKE
    return _of_one(trace, measure, settled_count(trace), is_noisy)


@cached_with_owner(110)
def _of_one(trace: Trace, measure: Measure, count: int, is_noisy: bool) -> Summary:
    column = measure(trace, slice(count))
    steps = np.flatnonzero(np.abs(column) <= _HUGE)
    column = column[steps]
    if is_noisy and len(steps) > _FEW_STEPS and _is_jagged(column):
        edges = _bin_edges(len(steps))
        band = np.array([extreme.reduceat(column, edges[:-1]) for extreme in (np.minimum, np.maximum)])
        return Summary(_places(steps, edges), np.median(column[_samples(edges)], axis=1), band)
    if len(steps) <= 2 * _OUTLINE_BINS:
        return Summary(steps, column)
    # The lowest and highest of each narrow bin give the shape, and the early steps are for a log axis.
    width = -(-len(steps) // _OUTLINE_BINS)
    bins = np.pad(np.arange(len(steps)), (0, -len(steps) % width), "edge").reshape(-1, width)
    rows = np.arange(len(bins))
    extremes = bins[rows, column[bins].argmin(axis=1)], bins[rows, column[bins].argmax(axis=1)]
    kept = np.unique(np.concatenate([[0], np.geomspace(1, len(steps) - 1, 120).astype(int), *extremes, bins[-1]]))
    return Summary(steps[kept], column[kept])


def _is_jagged(column: Floats) -> bool:
    rises = np.diff(column) > 0
    return bool(np.mean(rises[1:] != rises[:-1]) > 0.1)


def _bin_edges(count: int) -> Ints:
    """Narrow at first, where a curve falls fastest. The last is half as wide, since it is drawn at the very end."""
    widest, edges = max(1, count // _BAND_BINS), [0]
    while edges[-1] < (end := count - max(1, widest // 2)):
        edges.append(min(end, edges[-1] + min(widest, 1 + edges[-1] // 6)))
    return np.array([*edges, count])


def _places(steps: Ints, edges: Ints) -> Ints:
    return np.append(steps[(edges[:-2] + edges[1:-1]) // 2], steps[-1])


def _samples(edges: Ints) -> Ints:
    shares = (np.arange(_SAMPLES_A_BIN) + 0.5) / _SAMPLES_A_BIN
    return np.asarray((edges[:-1, None] + np.diff(edges)[:, None] * shares).astype(int))


@cached_with_owner(110)
def _over_seeds(first: Trace, repeats: tuple[Trace, ...], measure: Measure, sign: int) -> Summary:
    """The median and the quartiles. A seed that has stopped keeps its value, and one that has failed ranks last."""
    traces = first, *repeats
    longest = max(traces, key=lambda trace: trace.count)
    measured = np.flatnonzero(~np.isnan(measure(longest, slice(None))))
    if not len(measured):
        return Summary(measured, np.zeros(0))
    edges = _bin_edges(len(measured)) if len(measured) > _FEW_STEPS else np.arange(len(measured) + 1)
    steps = measured[_samples(edges)]
    worst = sign * np.inf if measure == Column("values") else np.inf

    def sampled(trace: Trace) -> Floats:
        values = measure(trace, slice(None))[np.minimum(steps, trace.steps)]
        has_failed = (steps >= trace.steps) & (trace.outcome in BROKE)
        return np.clip(np.where(has_failed | np.isnan(values), worst, values), -2 * _HUGE, 2 * _HUGE)

    low, middle, high = np.percentile(np.hstack(list(map(sampled, traces))), (25, 50, 75), axis=1, method="midpoint")
    kept = np.abs(middle) < _HUGE
    return Summary(_places(measured, edges)[kept], middle[kept], np.array([low, high])[:, kept], len(traces))
