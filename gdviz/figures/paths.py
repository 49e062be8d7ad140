"""Runs as marks: a line, a dot for each iterate while they are apart, and a head."""

import math
from typing import NamedTuple

import numpy as np

from gdviz.analysis.projection import Path
from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.figures.marks import Dots, Lines, Mark, Pair
from gdviz.figures.theme import Pen, Theme
from gdviz.figures.view import Frame
from gdviz.optim.trace import Trace
from gdviz.problems.plane import Plane
from gdviz.problems.problem import Limits
from gdviz.scene.results import RunResult

PATH_WIDTH = 2.0
_IN_FULL = 1_500
_RECENT = 200
_THINNED = 700
_CANDIDATES = 3_000
_DOT_SPACING = 7.0
_MOST_DOTS = 60


class TrueLoss(NamedTuple):
    """Along a path that is only projected on the plane."""

    name: str
    path: Path
    is_measured: bool
    """At the head, which on a large problem is often between two measurements."""


class Track(NamedTuple):
    """A run's path up to the playhead, on the plane of the picture."""

    pen: Pen
    points: Floats
    is_focus: bool = False
    true: TrueLoss | None = None


def settled_count(trace: Trace) -> int:
    """The number of rows. While a long run streams in it grows in leaps, so that summaries of it are seldom redone."""
    return trace.count if trace.outcome or trace.count < _IN_FULL else int(1.2 ** int(math.log(trace.count, 1.2)))


def settled_steps(run: RunResult) -> int:
    """All of a finished run. While it trains, a count that rarely changes, so that work built on it can end."""
    steps = run.trace.steps
    return steps if run.outcome or not steps else 1 << (steps.bit_length() - 1)


def drawn_steps(frame: Frame, run: RunResult, plane: Plane | None, window: Limits) -> Ints:
    """The steps to draw. A long path keeps its first and latest steps in full, and between them
    steps at even distances along it, the same ones wherever the playhead is.

    Without a plane, the path is that of the value against the one variable.
    """
    step = frame.step_of(run)
    if step < _IN_FULL:
        return np.arange(step + 1)
    earlier = _thinned(run.trace, settled_count(run.trace), plane, window)
    return np.concatenate([earlier[earlier <= step - _RECENT], np.arange(step - _RECENT + 1, step + 1)])


def tracks_on(frame: Frame, plane: Plane | None, window: Limits) -> list[Track]:
    return [
        Track(
            frame.pen(run), _placed(run.trace, drawn_steps(frame, run, plane, window), plane), run is frame.result.focus
        )
        for run in frame.result.shown
    ]


def projected_track(frame: Frame, run: RunResult, path: Path) -> Track:
    """A sampled path up to the playhead, which may lie between two samples."""
    now = min(frame.step_of(run), int(path.steps[-1]))
    before, head = path.steps < now, [np.interp(now, path.steps, column) for column in path.places.T]
    is_measured = not np.isnan(run.values[now])
    losses = np.append(path.losses[before], run.values[now] if is_measured else np.interp(now, path.steps, path.losses))
    so_far = Path(np.append(path.steps[before], now), np.vstack([path.places[before], head]), losses)
    return Track(frame.pen(run), so_far.places, run is frame.result.focus, TrueLoss(run.name, so_far, is_measured))


def _placed(trace: Trace, steps: Ints, plane: Plane | None) -> Floats:
    with np.errstate(all="ignore"):
        return (
            plane.project(trace.points[steps])
            if plane
            else np.column_stack([trace.points[steps, 0], trace.values[steps]])
        )


@cached_with_owner(4)
def _thinned(trace: Trace, count: int, plane: Plane | None, window: Limits) -> Ints:
    candidates = np.union1d(np.arange(min(count, _CANDIDATES)), np.linspace(0, count - 1, _CANDIDATES, dtype=int))
    return np.asarray(candidates[_evenly_along(_placed(trace, candidates, plane), window)])


def _evenly_along(points: Floats, window: Limits) -> Ints:
    moves = np.zeros(len(points) - 1)
    for column, (low, high) in zip(points.T, window, strict=True):
        moves += np.abs(np.diff(np.clip(column, low, high))) / (high - low)
    along = np.cumsum(np.nan_to_num(moves))
    steps = np.searchsorted(along, np.linspace(0, along[-1], _THINNED))
    return np.union1d(np.arange(_RECENT), np.minimum(steps + 1, len(points) - 1))


def iterate_dots(points: Floats, units: Pair) -> Floats:
    """`units` is the page's size of one data unit along each axis."""
    with np.errstate(all="ignore"):
        gaps = np.hypot(*(np.diff(points, axis=0) * units).T)
    return points[1 + np.flatnonzero(gaps >= _DOT_SPACING)[:_MOST_DOTS]]


def track_marks(tracks: list[Track], units: Pair, theme: Theme) -> list[Mark]:
    """The run in focus goes on top, and all heads above all lines."""
    ordered = sorted(tracks, key=lambda track: track.is_focus)
    marks: list[Mark] = []
    for (colour, dash, shape), points, *_ in ordered:
        marks += [Lines(points, colour, PATH_WIDTH, dash), Dots(iterate_dots(points, units), colour, 5.0, shape)]
    return marks + [Dots(track.points[-1:], track.pen.colour, 10.0, track.pen.shape, theme.paper) for track in ordered]


def start_marks(points: Floats, theme: Theme) -> list[Mark]:
    return [Dots(points, theme.paper, 13.0, outline=theme.ink), Dots(points, theme.ink, 4.0)]
