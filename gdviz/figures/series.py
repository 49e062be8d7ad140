"""The plot that every quantity along a run shares: curves, bands, guides, the playhead and the names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.figures.axes import Scale, linear_axis, padded
from gdviz.figures.end_labels import end_labels, gutter_for
from gdviz.figures.marks import Axis, Dots, Figure, Lines, Mark, Polygon, Text
from gdviz.figures.summaries import Summary
from gdviz.figures.terrain import is_sound
from gdviz.figures.theme import Pen, faded
from gdviz.figures.view import Frame, Gesture
from gdviz.optim.outcomes import Outcome
from gdviz.optim.trace import Trace
from gdviz.scene.results import RunResult

_WIDTH = 2.0
_LOW = 260
_ZIGZAG = 8
"""A curve that climbs and falls this many times the plot's height would blot the others, and is drawn thin."""


class Series(NamedTuple):
    run: RunResult
    summary: Summary
    pen: Pen
    name: str = ""
    width: float = _WIDTH
    """A hairline is a side matter, with no band, head or future."""


class Guide(NamedTuple):
    """A dashed line to hold a run against."""

    series: Series
    steps: Ints
    values: Floats
    text: str


class Across(NamedTuple):
    """The horizontal axis."""

    name: str = "step"
    label: str = "step"
    is_log: bool = False
    heights: Scale = Scale()
    """The scale of the other axis, once the plot has chosen it."""

    def __call__(self, trace: Trace, steps: Ints) -> Floats:
        times = steps.astype(float)
        if self.name != "step":
            counts = trace.columns[self.name] if self.name in trace.columns else _oracle_calls(trace, trace.count)
            times = counts[np.minimum(steps, len(counts) - 1)]
        with np.errstate(all="ignore"):
            return np.where(times > 0, np.log10(times), np.nan) if self.is_log else times


@cached_with_owner(1)
def _oracle_calls(trace: Trace, count: int) -> Floats:
    return trace.oracle_calls


def _longest(run: RunResult) -> Trace:
    return max((run.trace, *run.repeats), key=lambda trace: trace.count)


class Heights(NamedTuple):
    """The vertical axis."""

    scale: Scale
    span: tuple[float, float]
    zero: float | None = None
    """On a log axis, the height of a row of its own for zeros, so that they bend no other curve."""

    def __call__(self, values: Floats) -> Floats:
        heights = self.scale(values)
        heights = heights if self.zero is None else np.where(values == 0, self.zero, heights)
        reach = 1e3 * (self.span[1] - self.span[0])
        return np.clip(heights, self.span[0] - reach, self.span[1] + reach)

    @lru_cache(maxsize=8)  # noqa: B019 - a few numbers, and every frame asks again
    def axis(self, label: str, length: float) -> Axis:
        """A tall plot has few grid lines, and a low one still enough."""
        axis = self.scale.axis(label, self.span, max(0.8 * length, min(1.6 * length, 190)))
        if self.zero is None or self.zero < self.span[0]:
            return axis
        clear = self.zero + 13 * (self.span[1] - self.span[0]) / length
        return axis._replace(ticks=((self.zero, "0"), *(tick for tick in axis.ticks if tick[0] > clear)))


def _heights(series: Sequence[Series], choice: str, levels: Sequence[float], limits: Sequence[float | None]) -> Heights:
    """A run that diverges leaves the plot, rather than flattening the others."""
    has_sound_run = any(is_sound(each.run) for each in series)
    ranged, leaving = [np.zeros(0)], []
    for run, (_, values, band, seeds), *_ in series:
        if has_sound_run and len(values) and _mostly_diverged((run.trace, *run.repeats)[:seeds]):
            ranged.append(values[:2])
            leaving.append(values[-1:])
        else:
            ranged.append(values)
            if band is not None and len(values):
                # Failed seeds would stretch it without end.
                ranged.append(band[np.abs(band) <= 10 * np.abs(values).max()] if seeds > 1 else band.ravel())
    values = np.concatenate(ranged)
    # A level far above the curves says only that they are far below it.
    values = np.append(values, [level for level in levels if len(values) and level < 30 * values.max()])
    positive = values[values > 0]
    is_size = len(positive) > 0 and bool((values >= 0).all())
    if choice == "auto":
        choice = "log" if is_size and positive.max() > 200 * positive.min() else "linear"
    scale = Scale.logarithmic(positive if is_size else values) if choice == "log" and len(values) else Scale()
    scaled = scale(positive if is_size and scale.is_log else values)
    low, high = (float(scaled.min()), float(scaled.max())) if len(scaled) else (0.0, 1.0)
    zero = low - max(0.12 * (high - low), 0.3) if scale.is_log and is_size and len(positive) < len(values) else None
    low, high = padded(low if zero is None else zero, high, 0.05)
    room = 0.35 * (high - low)
    lasts = np.nan_to_num(scale(np.concatenate([np.zeros(0), *leaving])), nan=low)
    span = [max(low - room, lasts.min(initial=low)), min(high + room, lasts.max(initial=high))]
    return Heights(scale, _limited(span, limits, scale), zero)


def _mostly_diverged(traces: Sequence[Trace]) -> bool:
    return 2 * sum(trace.outcome == Outcome.DIVERGED for trace in traces) >= len(traces)


def _limited(span: Sequence[float], limits: Sequence[float | None], scale: Scale) -> tuple[float, float]:
    """A limit that the scale cannot show, such as 0 on a log axis, stays open."""
    given = scale(np.array(limits, dtype=float))
    low, high = np.where(np.isfinite(given), given, span).tolist()
    width = span[1] - span[0]
    return (low, high) if low < high else (low, low + width) if np.isfinite(given[0]) else (high - width, high)


def series_figure(
    frame: Frame,
    series: Sequence[Series],
    label: str,
    scale: str = "linear",
    across: Across | None = None,
    guides: Sequence[Guide] = (),
    remarks: Sequence[str] = (),
) -> Figure:
    across, theme = across or Across(), frame.theme
    heading = "; ".join([*remarks, *_band_remarks(series)])
    gutter = gutter_for([each.name for each in series if each.name], frame)
    is_tight = frame.is_under_controls and frame.box.height < _LOW and gutter > 18 + 6 * len(across.label)
    top, bottom = (8, 22) if is_tight else (20 if heading else 10, 40)
    area = frame.box.inset(60, top, 2 if gutter else 14, bottom)
    levels = [float(each.values[0]) for each in guides if each.values[0] == each.values[-1]]
    heights = _heights(series, scale, levels, frame.limits[1])

    traces = [_longest(each.run) for each in series]
    times = np.concatenate(
        [np.zeros(0), *(across(each, np.minimum([0, 1, each.steps], each.steps)) for each in traces)]
    )
    times = times[np.isfinite(times)]
    first = float(times.min()) if across.is_log and len(times) else 0.0
    last = float(times.max()) if (times > first).any() else first + 1
    first, last = _limited((first, last), frame.limits[0], Scale(across.is_log))
    length = max(1.0, area.width - gutter - 10)
    unit = (last - first) / length
    decades = Scale(True).axis(across.label, (first - 1e-9, last + 1e-9), 0.7 * length) if across.is_log else None
    axes = (
        decades or linear_axis(across.label, (first, last + 1e-6 * unit), 0.8 * length, whole=across.name == "step"),
        heights.axis(label, area.height),
    )
    window = (first - 5 * unit, last + (gutter + 5) * unit), heights.span
    across = across._replace(heights=heights.scale)
    figure = Figure(
        area, window, axes=axes, grid_lines=True, subject=across, heading=heading, gutter=gutter, is_tight=is_tight
    )

    now = frame.step if frame.step < frame.result.last_step else None
    drawing = _Drawing(frame, across, heights, last + unit, length, now, 0.2 if len(series) <= 3 else 0.15)
    ends = [(each.name, each.pen, end) for each in series if (end := drawing.curve(each)) is not None and each.name]
    if now is not None and across.name == "step" and traces:
        at = across(traces[0], np.array([now]))[0]
        drawing.under.append(Lines(np.column_stack([[at, at], heights.span]), faded(theme.muted, 0.7)))
    for index, guide in enumerate(guides, 1):
        drawing.guide(guide, index / (len(guides) + 1))
    names = end_labels(figure, ends, theme) if gutter and ends else []
    thinnest_first = sorted(drawing.lines, key=lambda line: line.width)
    return replace(figure, marks=(*drawing.under, *thinnest_first, *names, *drawing.over))


@dataclass
class _Drawing:
    """The marks of a plot, in three layers."""

    frame: Frame
    across: Across
    heights: Heights
    right: float
    length: float
    """Of the horizontal axis, on the page."""
    now: int | None
    """None once every run has ended."""
    band_opacity: float
    under: list[Mark] = field(default_factory=list)
    lines: list[Lines] = field(default_factory=list)
    over: list[Mark] = field(default_factory=list)

    def placed(self, run: RunResult, steps: Ints, values: Floats) -> Floats:
        points = np.column_stack([self.across(_longest(run), steps), self.heights(values)])
        return points[points[:, 0] <= self.right]

    def curve(self, series: Series) -> Floats | None:
        """Gives the point at which to name it."""
        (run, (steps, values, band, _), pen, _, width), theme = series, self.frame.theme
        if not len(whole := self.placed(run, steps, values)):
            return None
        is_walking = self.frame.scene.display.phase is not None
        now = int(steps[-1]) if self.now is None else max(0, self.now - is_walking)
        count = int(np.searchsorted(steps, now, "right"))
        past = whole if count == len(steps) else self.placed(run, steps[:count], values[:count])
        if 0 < count < len(steps) and steps[count - 1] < now:
            between = np.interp([now], steps[count - 1 : count + 1], values[count - 1 : count + 1])
            past = np.concatenate([past, self.placed(run, np.array([now]), between)])
        is_asking = self.frame.for_audience and self.frame.step == 0 == self.frame.scene.step
        end = _exit(past if is_asking and len(past) else whole, self.heights.span)
        if width <= 1:
            self.lines.append(Lines(past, pen.colour, width, pen.dash))
            return end
        if band is not None:
            low, high = (self.placed(run, steps[:count], edge[:count]) for edge in band)
            colour = faded(pen.colour, 0.1 if theme.patterned else self.band_opacity)
            self.under.append(Polygon(np.concatenate([low, high[::-1]]), colour))
        if count < len(steps) and not is_asking:
            # What is still to come shows faintly, or the first steps would leave the plot empty.
            ahead = whole[whole[:, 0] > past[-1, 0]] if len(past) else whole
            self.under.append(Lines(np.concatenate([past[-1:], ahead]), faded(pen.colour, 0.3)))
        bottom, top = self.heights.span
        travel = np.abs(np.diff(whole[:, 1].clip(bottom, top))).sum() / (top - bottom)
        if travel > _ZIGZAG and len(whole) > self.length / 6:
            self.lines.append(Lines(past, faded(pen.colour, 0.75), 1.0, pen.dash))
        else:
            self.lines.append(Lines(past, pen.colour, 0.75 * width if theme.patterned else width, pen.dash))
        if steps[-1] <= 40 and self.frame.result.last_step <= min(40, self.length / 9):
            self.over.append(Dots(past, pen.colour, 5.0, pen.shape))
        self.over.append(Dots(past[-1:], pen.colour, 7.0 if self.now is None else 8.0, pen.shape, theme.paper))
        return end

    def guide(self, guide: Guide, share: float) -> None:
        """A level one is named at its right end, and a sloping one at a share of its length."""
        points, colour = self.placed(guide.series.run, guide.steps, guide.values), guide.series.pen.colour
        self.under.append(Lines(points, faded(colour, 0.8), 1.0, (5, 4)))
        bottom, top = self.heights.span
        if not len(inside := points[(bottom <= points[:, 1]) & (points[:, 1] <= top)]):
            return
        is_level = inside[0, 1] == inside[-1, 1]
        x, y = inside[-1 if is_level else np.abs(inside[:, 0] - share * inside[-1, 0]).argmin()].tolist()
        anchor, offset = ((1, 1), (-6, -3)) if is_level else ((0, 1), (5, -3))
        backing = faded(self.frame.theme.paper, 0.8)
        self.over.append(Text((x, y), guide.text, colour, anchor, offset, 12.0, backing, "math"))


def _exit(points: Floats, span: tuple[float, float]) -> Floats:
    """Where a curve ends, or leaves the plot for good."""
    inside = np.flatnonzero((span[0] <= points[:, 1]) & (points[:, 1] <= span[1]))
    end: Floats = points[min(inside[-1] + 1, len(points) - 1) if len(inside) else -1]
    return end


def _band_remarks(series: Sequence[Series]) -> list[str]:
    seeds = [each.summary.seeds for each in series if each.summary.band is not None and each.width > 1]
    if not seeds:
        return []
    return [f"median and quartiles of {max(seeds)} seeds" if max(seeds) > 1 else "noise as a running median and range"]


def step_at(figure: Figure, time: float) -> int | None:
    """None where the axis is not one of steps, so that each run is at another."""
    across = figure.subject
    if not isinstance(across, Across) or across.name != "step":
        return None
    return round(math.pow(10, min(time, 9)) if across.is_log else time)


def seek(frame: Frame, figure: Figure, gesture: Gesture) -> int | None:
    """Clicking or dragging along the steps moves the playhead."""
    return None if gesture.kind == "wheel" else step_at(figure, figure.to_data(gesture.at)[0])
