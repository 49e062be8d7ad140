"""The user's notes, drawn on any plot that has axes. The surface lifts those of the contours."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from gdviz.analysis.framing import snapped
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.figures.axes import Scale
from gdviz.figures.geometry import inside
from gdviz.figures.lifting import lifted
from gdviz.figures.marks import Arrows, Box, Dots, Figure, Lines, Mark, Pair, Text
from gdviz.figures.reference_curves import AxisNames, curve_points
from gdviz.figures.series import Across
from gdviz.figures.surface_projection import SurfaceProjection
from gdviz.figures.terrain import plane_of
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Frame, View
from gdviz.formula.mathmode import as_seen, words_of
from gdviz.notation import printable, symbol
from gdviz.problems.problem import HasVariables, Limits
from gdviz.scene.notes import Note, Place
from gdviz.scene.source import FormulaSource

SIZE = 14.0
_PITCH = 1.3
_LINE_LETTERS = 30
_CLEARANCE = 9.0
_LEAST_SURFACE_FOR_LABELS = 220
"""On a smaller one, the words of arrows, points and curves would hide the paths."""
_FOLLOWS_THE_VIEW = re.compile(r"(\s*\(.*%.*\)| [+−] [\d.][\d.e−]*| / 10\S+)$")
_WITHOUT_NOTES = ("overview", "sweep", "bounds")
"""The first is made of other views, and the others do not tell which of their axes are logarithmic."""


@dataclass(frozen=True)
class Chart:
    """A figure as a place for notes. It is the same at every step, so their marks are made once."""

    figure: Figure
    """Bare."""
    view: str
    labels: tuple[str, str] | None
    window: Limits
    scales: tuple[Scale, Scale]
    surface: SurfaceProjection | None
    is_series: bool
    slide_notes: tuple[Note, ...]
    variables: tuple[str, ...]
    sliders: tuple[tuple[str, float], ...]
    theme: Theme
    type_size: float | None

    @property
    def axes(self) -> str:
        return " | ".join(self.labels or ())

    def notes(self) -> Iterator[tuple[int, Note]]:
        for index, note in enumerate(self.slide_notes):
            if note.view == self.view and (note.axes in ("", self.axes) or not self.labels):
                yield index, note

    def point(self, place: Place) -> Floats:
        """In the coordinates of the window."""
        return np.array([scale(np.array(value)) for scale, value in zip(self.scales, place, strict=True)], dtype=float)

    def on_page(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.figure.to_page(self.surface.on_surface(point)[0] if self.surface else point)

    def place(self, at: Pair) -> Place | None:
        """What lies under a spot of the page, with no more digits than a hand can mean."""
        point: Floats | None = self.figure.to_data(at)
        if self.surface:
            point = self.surface.pick(self.figure.to_data(at))
        if point is None:
            return None
        point = snapped(np.clip(point, *np.array(self.window).T), np.ptp(self.window, axis=1))
        across, up = (
            float(f"{np.clip(scale.inverse(value), -1e300, 1e300):.4g}") if scale.is_log else float(value)
            for scale, value in zip(self.scales, point, strict=True)
        )
        return across, up

    @property
    def names(self) -> AxisNames:
        """A variable's own name goes first, and x and y serve wherever they mean nothing else."""
        variables, labels = self.variables, self.labels or ("", "")
        own = [[name for name in variables if symbol(name) == label] for label in labels]
        taken = {*dict(self.sliders), *(own[0] + own[1] if self.is_series else variables)}
        spare = ("k", "t", "x", "step") if self.is_series else ("x", "u"), ("y", "f", "v")
        across, up = (
            (*mine, *(name for name in others if name not in taken)) or (last,)
            for mine, others, last in zip(own, spare, ("across", "up"), strict=True)
        )
        return AxisNames(across, up)

    def curve(self, formula: str) -> Floats:
        (left, right), heights = self.window
        right -= (right - left) * (self.figure.gutter or 0) / self.figure.area.width
        return curve_points(formula, self.names, dict(self.sliders), ((left, right), heights), self.scales)

    def marks(self, note: Note) -> list[Mark]:
        with np.errstate(all="ignore"):
            marks = _flat_marks(self, note)
            if self.surface and note.kind != "text" and min(self.figure.area[2:]) < _LEAST_SURFACE_FOR_LABELS:
                marks = [mark for mark in marks if not isinstance(mark, Text)]
            return lifted(marks, self.surface) if self.surface else marks


def chart_of(view: str, frame: Frame, figure: Figure) -> Chart | None:
    subject, source = figure.subject, frame.scene.source
    if surface := subject if isinstance(subject, SurfaceProjection) else None:
        view, window = "landscape", surface.grid.window
        labels = _plain(plane_of(frame.result).labels) if isinstance(frame.problem, HasVariables) else None
    elif figure.axes is None or view in _WITHOUT_NOTES:
        return None
    else:
        window, labels = figure.window, _plain([axis.label for axis in figure.axes])
    sliders = (
        tuple((each.name, source.sliders.get(each.name, float(each.default))) for each in source.settings())
        if isinstance(source, FormulaSource)
        else ()
    )
    return Chart(
        _bare(figure.area, figure.window, figure.gutter),
        view,
        labels,
        window,
        (Scale(subject.is_log), subject.heights) if isinstance(subject, Across) else (Scale(), Scale()),
        surface,
        isinstance(subject, Across),
        frame.scene.notes,
        tuple(frame.result.variables),
        sliders,
        frame.theme,
        frame.type_size,
    )


@lru_cache(maxsize=16)
def _bare(area: Box, window: Limits, gutter: float | None) -> Figure:
    return Figure(area, window, gutter=gutter)


def _plain(labels: Sequence[str]) -> tuple[str, str]:
    across, up = (_FOLLOWS_THE_VIEW.sub("", label) for label in labels)
    return across, up


def landscape_notes(frame: Frame, figure: Figure) -> list[Mark]:
    """For the runs' names to keep clear of."""
    return _marks_on("landscape", frame, figure) if frame.scene.notes else []


def _marks_on(view: str, frame: Frame, figure: Figure) -> list[Mark]:
    chart = chart_of(view, frame, figure)
    return list(_all_marks(chart)) if chart else []


@lru_cache(maxsize=16)
def _all_marks(chart: Chart) -> tuple[Mark, ...]:
    return tuple(mark for _, note in chart.notes() for mark in chart.marks(note))


def with_notes(view: View) -> View:
    def noted(frame: Frame, figure: Figure) -> Figure:
        marks = _marks_on(view.name, frame, figure)
        # Words lie over every line.
        marks.sort(key=lambda mark: isinstance(mark, Text))
        return replace(figure, marks=(*figure.marks, *marks)) if marks else figure

    def build(frame: Frame) -> Sequence[Figure]:
        figures = view.build(frame)
        return [noted(frame, figure) for figure in figures] if frame.scene.notes else figures

    return view if view.name in _WITHOUT_NOTES else replace(view, build=build)


def _flat_marks(chart: Chart, note: Note) -> list[Mark]:
    theme, at = chart.theme, chart.point(note.at or (np.nan, np.nan))
    if note.kind == "point":
        return [Dots(at[None], theme.ink, 11.0, "diamond", theme.paper), *_label(chart, note, at, np.array([0, -1.0]))]
    if note.kind == "arrow" and note.to:
        head = chart.point(note.to)
        away = chart.on_page(at) - chart.on_page(head)
        casing = Lines(np.array([at, at + 0.85 * (head - at)]), faded(theme.paper, 0.7), 3.8)
        arrow = Arrows(at[None], head[None], theme.ink, 1.8)
        return [casing, arrow, *_label(chart, note, at, away, 2.0)]
    if note.kind == "curve":
        with suppress(InputError):
            points = chart.curve(note.formula)
            line = Lines(points, theme.ink, 1.5, (4, 2.5), faded(theme.paper, 0.6))
            return [line, *_curve_label(chart, note, points[inside(points, chart.window)], at)]
        # Such as after its slider has left the formula. It can still be edited and deleted.
        middle = np.mean(chart.window, axis=1) if note.at is None else at
        return [Text((middle[0], middle[1]), "This curve cannot be read", theme.error, backing=theme.paper)]
    return _label(chart, note, at, np.zeros(2))


def _curve_label(chart: Chart, note: Note, points: Floats, near: Floats) -> list[Mark]:
    if not len(points):
        return []
    gaps = np.hypot(*((points - near) / np.ptp(chart.window, axis=1)).T)
    index = int(gaps.argmin()) if np.isfinite(gaps).all() else 3 * len(points) // 4
    before, here, after = (
        chart.on_page(points[at]) for at in (max(index - 1, 0), index, min(index + 1, len(points) - 1))
    )
    normal = (after - before)[::-1] * (1, -1)
    side = float(np.nan_to_num(normal @ (chart.on_page(near) - here))) or -normal[1] or 1
    return _label(chart, note, points[index], np.sign(side) * normal, 4.0)


def _label(chart: Chart, note: Note, at: Floats, away: Floats, clearance: float = _CLEARANCE) -> list[Mark]:
    """Beside a point, in a direction on the page."""
    if not (note.text.strip() and inside(at, chart.window)):
        return []
    theme, lines = chart.theme, _wrapped(note.text)
    x, y = np.round(np.nan_to_num(away / np.abs(away).max())).tolist()
    first = (y - 1) / 2 * (len(lines) - 1)
    return [
        Text(
            (at[0], at[1]),
            line,
            theme.ink,
            (0.5 - x / 2, 0.5 - y / 2),
            ((clearance + 3) * x, clearance * y + (first + row) * _PITCH * (chart.type_size or SIZE)),
            SIZE,
            faded(theme.paper, 0.88),
        )
        for row, line in enumerate(lines)
        if line
    ]


@lru_cache(maxsize=256)
def _wrapped(text: str) -> list[str]:
    """In lines of about equal length. A formula is never broken."""
    lines = []
    for paragraph in text.strip().splitlines():
        words = words_of(printable(paragraph))
        whole = len(as_seen(paragraph))
        longest = whole / -(-whole // _LINE_LETTERS) + 3 if whole else 0
        lines.append(words[0])
        for word in words[1:]:
            if len(as_seen(f"{lines[-1]} {word}")) > longest:
                lines.append(word)
            else:
                lines[-1] += f" {word}"
    return lines
