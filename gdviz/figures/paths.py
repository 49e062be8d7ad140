"""Runs as marks: a line, a dot for each iterate while they are apart, and a head."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.analysis.projection import Path
from gdviz.arrays import Floats, Ints, norms
from gdviz.caching import cached_with_owner
from gdviz.figures.geometry import Trails
from gdviz.figures.marks import Dots, Figure, Mark, Pair
from gdviz.figures.names import Named, name_marks
from gdviz.figures.strokes import stroke_marks
from gdviz.figures.theme import Pen, Theme
from gdviz.figures.view import Frame
from gdviz.optim.trace import Trace
from gdviz.problems.plane import Plane
from gdviz.problems.problem import Limits
from gdviz.scene.results import RunResult

_IN_FULL = 1_500
_RECENT = 200
_THINNED = 700
_CANDIDATES = 3_000
_HEAD = 11.0
_CORE = 7.0
_RING = 4.5
_TRAIL = 100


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
    name: str = ""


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
    def track(run: RunResult) -> Track:
        points = _placed(run.trace, drawn_steps(frame, run, plane, window), plane)
        return Track(frame.pen(run), points, run is frame.result.focus, name=run.name if frame.names_runs else "")

    return [track(run) for run in frame.result.shown]


def trail_of(run: RunResult, plane: Plane) -> Floats:
    """A sample of the whole path, wherever the playhead is."""
    return _trail(run.trace, settled_count(run.trace), plane)


@cached_with_owner(2)
def _trail(trace: Trace, count: int, plane: Plane) -> Floats:
    steps = np.arange(min(count, _TRAIL)), np.arange(_TRAIL, count, 1 + count // (2 * _TRAIL)), [count - 1]
    return _placed(trace, np.concatenate(steps), plane)


def projected_track(frame: Frame, run: RunResult, path: Path) -> Track:
    """A sampled path up to the playhead, which may lie between two samples."""
    now = min(frame.step_of(run), int(path.steps[-1]))
    before, head = path.steps < now, [np.interp(now, path.steps, column) for column in path.places.T]
    is_measured = not np.isnan(run.values[now])
    losses = np.append(path.losses[before], run.values[now] if is_measured else np.interp(now, path.steps, path.losses))
    so_far = Path(np.append(path.steps[before], now), np.vstack([path.places[before], head]), losses)
    return Track(
        frame.pen(run),
        so_far.places,
        run is frame.result.focus,
        TrueLoss(run.name, so_far, is_measured),
        run.name if frame.names_runs else "",
    )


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


@lru_cache(maxsize=4)
def _strokes(
    pens: tuple[Pen, ...], paths: Trails, units: Pair, window: Limits, theme: Theme, has_haze: bool
) -> list[Mark]:
    return stroke_marks(list(zip(pens, paths.paths, strict=True)), units, window, theme, has_haze)


def _head_marks(ordered: list[Track], units: Pair, theme: Theme) -> list[Mark]:
    """Heads that have met show as rings around one another."""
    marks: list[Mark] = []
    with np.errstate(all="ignore"):
        heads = np.array([track.points[-1] for track in ordered]).reshape(-1, 2) * units
        have_met = norms(heads[:, None] - heads) < 0.4 * _HEAD
    covers, is_inner = np.triu(have_met, 1).sum(axis=1), np.tril(have_met, -1).sum(axis=1)
    for track, above, has_ring in zip(ordered, covers.tolist(), is_inner, strict=True):
        size = (_CORE if has_ring or above else _HEAD) + _RING * above * min(1, 4 / max(covers.max(), 1))
        size += 1.5 if above and not has_ring else 0
        marks.append(
            Dots(
                track.points[-1:],
                track.pen.colour,
                size,
                track.pen.shape,
                "" if has_ring and not theme.patterned else theme.paper,
            )
        )
    return marks


def track_marks(
    tracks: list[Track], units: Pair, theme: Theme, window: Limits, starts: Floats | None = None, has_haze: bool = False
) -> list[Mark]:
    """Lines, then starts, then heads. The run in focus goes on top."""
    ordered = sorted(tracks, key=lambda track: track.is_focus)
    pens, paths = tuple(track.pen for track in ordered), Trails.of(track.points for track in ordered)
    begun = [] if starts is None else start_marks(starts, theme)
    return [*_strokes(pens, paths, units, window, theme, has_haze), *begun, *_head_marks(ordered, units, theme)]


def track_names(
    tracks: list[Track], figure: Figure, theme: Theme, starts: Floats, others: Sequence[Mark] = ()
) -> list[Mark]:
    named = [Named(track.name, track.pen.colour, track.points) for track in tracks]
    return name_marks(named, figure, theme, starts, others)


def start_marks(points: Floats, theme: Theme) -> list[Mark]:
    return [Dots(points, theme.paper, 15.0, outline=theme.ink), Dots(points, theme.ink, 5.0)]
