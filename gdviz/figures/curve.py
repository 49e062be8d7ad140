"""The landscape of one variable: the curve, the iterates, and the tangent at the current one."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gdviz.analysis.framing import snapped
from gdviz.analysis.grids import defined, robust_range
from gdviz.arrays import Floats
from gdviz.figures import overlays
from gdviz.figures.axes import linear_axes, map_area, number, padded
from gdviz.figures.landscape import COLOURS, FRAMING, coloured, is_grabbed, navigated, stated, units_of
from gdviz.figures.layer import Layer, Overlay, Viewport, label
from gdviz.figures.marks import Box, Dots, Figure, Lines, Mark, Pair, Polygon
from gdviz.figures.notes import landscape_notes
from gdviz.figures.paths import track_marks, track_names, tracks_on
from gdviz.figures.probe import LENS, probe_of
from gdviz.figures.terrain import clicked_start, starts_of, with_start_at, with_window
from gdviz.figures.theme import Theme, as_hex, blend, faded, rgb_of
from gdviz.figures.view import Frame, Gesture, View
from gdviz.notation import rounded, symbol
from gdviz.problems.plane import Plane
from gdviz.problems.problem import HasVariables, Limits
from gdviz.scene.scene import Scene, with_display

_SAMPLES = 1201
_LAYERS = 14
_LINE = Plane(np.zeros(1), np.array([[1.0], [0.0]]), ("", ""))


class _Sampled(NamedTuple):
    heights: tuple[float, float]
    ground: tuple[Mark, ...]


def broken_at_jumps(xs: Floats, values: Floats) -> Floats:
    """A curve's points, with the pen lifted across a pole or a jump."""
    rises = np.diff(values)
    before, after = np.append(0, rises[:-1]), np.append(rises[1:], 0)
    is_pole = (rises * before < 0) & (rises * after < 0) & (np.abs(rises) > np.abs(before) + np.abs(after))
    is_jump = np.abs(rises) > 30 * (np.abs(before) + np.abs(after))
    is_large = np.abs(rises) > 0.02 * np.ptp(robust_range(values))
    return np.insert(np.column_stack([xs, values]), np.flatnonzero((is_pole | is_jump) & is_large) + 1, np.nan, axis=0)


def _sample(problem: HasVariables, span: tuple[float, float], theme: Theme) -> _Sampled:
    xs = np.linspace(*span, _SAMPLES)
    with np.errstate(all="ignore"):
        values = defined(problem.subsampled().values(xs[:, None]))
        low, high = padded(*robust_range(values), 0.1)
        under = np.column_stack([xs, np.clip(np.nan_to_num(values, nan=low), low, high)])
        # The ground under the curve is in layers of the map's colours, deep where it is low.
        tops = np.linspace(low, high, _LAYERS + 1)[1:]
        colours = 0.7 * blend(theme.ramp, np.linspace(0.17, 0.85, _LAYERS)) + 0.3 * rgb_of(theme.paper)
        layers = (
            Polygon(np.concatenate([[(xs[0], low)], np.minimum(under, (np.inf, top)), [(xs[-1], low)]]), as_hex(colour))
            for top, colour in zip(tops[::-1], colours[::-1], strict=True)
        )
        return _Sampled((low, high), (*layers, Lines(broken_at_jumps(xs, values), faded(theme.ink, 0.8), 2.0)))


def on_curve(frame: Frame, points: Floats) -> Floats:
    return np.column_stack([points[:, 0], frame.subsampled.values(points)])


def line_text(slope: float, intercept: float, variable: str, digits: int) -> str:
    factor = number(slope, digits)
    rise = {"1": "", "−1": "−"}.get(factor, factor) + (" " if not factor[-1].isascii() else "") + variable
    if not (slope and intercept):
        return rise if slope else number(intercept, digits)
    return f"{rise} {'−' if intercept < 0 else '+'} {number(abs(intercept), digits)}"


def through(place: Floats, slope: float, span: tuple[float, float]) -> Floats:
    return np.column_stack([span, place[1] + slope * (np.array(span) - place[0])])


def _tangent(frame: Frame, viewport: Viewport) -> Layer:
    probe, digits = probe_of(frame), frame.scene.display.digits
    place, slope = on_curve(frame, probe[None])[0], float(frame.subsampled.gradients(probe)[0])
    low, high = viewport.window[0]
    if not (np.isfinite(slope + place[1]) and low <= place[0] <= high):
        return Layer()
    name = symbol(frame.variables[0])
    line = line_text(slope, place[1] - slope * place[0], name, digits)
    note = f"Tangent at {name} = {number(place[0], digits)}:  {line}"
    return Layer((Lines(through(place, slope, viewport.window[0]), frame.theme.gradient, 1.5, (5, 3)),), notes=(note,))


def _secant_end(frame: Frame, window: Limits) -> Floats:
    probe, (low, high) = probe_of(frame), window[0]
    towards_the_middle = float(f"{(high - low) / 4:.1g}") * (1 if probe[0] < (low + high) / 2 else -1)
    return np.asarray(probe + (frame.scene.display.secant or towards_the_middle))


def _secant(frame: Frame, viewport: Viewport) -> Layer:
    """The secant, and the ones it becomes as Δx shrinks."""
    probe, theme, window = probe_of(frame), frame.theme, viewport.window
    gaps = (_secant_end(frame, window) - probe) / np.array([1, 2, 4, 8])
    place, ends = on_curve(frame, probe[None])[0], on_curve(frame, probe + gaps[:, None])
    slopes = (ends[:, 1] - place[1]) / gaps
    gap = f"Δ{symbol(frame.variables[0])} = {rounded(gaps[0], 4)}"
    marks: list[Mark] = [Lines(through(place, slope, window[0]), faded(theme.scaled, 0.35)) for slope in slopes[1:]]
    marks += [
        Lines(through(place, slopes[0], window[0]), theme.scaled, 2.0),
        Lines(np.array([place, (ends[0, 0], place[1]), ends[0]]), theme.scaled, 1.0, (3, 3)),
        label(np.array([place[0] + gaps[0] / 2, place[1]]), gap, theme.scaled, theme, np.array([0, 1.0])),
        Dots(place[None], theme.paper, 10.0, "diamond", theme.ink),
        Dots(ends[:1], theme.paper, 11.0, outline=theme.scaled),
    ]
    halving = ", ".join(rounded(slope, 4) for slope in slopes)
    exact = rounded(frame.subsampled.gradients(probe)[0], 4)
    note = f"Secant slopes as the gap halves: {halving} → {exact}. Drag the ring to shrink it."
    return Layer(tuple(marks), notes=(note,))


def curve_figure(frame: Frame, area: Box | None = None) -> Figure:
    """`area` is for a figure with its ticks outside."""
    problem, theme, ticks_inside = frame.problem_as(HasVariables), coloured(frame), area is None
    span, area = frame.result.limits[0], area or map_area(frame)
    heights, ground = frame.once("curve", (problem, span, theme), lambda: _sample(problem, span, theme))
    window = span, heights
    units = units_of(window, area)
    viewport = Viewport("curve", _LINE, window, units, partial(on_curve, frame))
    layer = overlays.layers(frame, viewport, Overlay(_tangent), Overlay(_secant, LENS))
    with np.errstate(all="ignore"):
        starts = on_curve(frame, np.array([start.point for start in starts_of(frame.scene)]))
    tracks = tracks_on(frame, None, window)
    axes = linear_axes((symbol(problem.variables[0]), symbol(problem.name)), window, area)
    figure = Figure(area, window, (), ground + layer.ground, axes, notes=layer.notes, notes_on_top=True)
    figure = replace(figure, ticks_inside=ticks_inside, headroom=frame.headroom)
    names = track_names(tracks, figure, theme, starts, landscape_notes(frame, figure))
    paths = track_marks(tracks, units, theme, window, starts)
    return replace(figure, marks=(*layer.beneath, *paths, *layer.marks, *names))


def respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    scene, probe = frame.scene, probe_of(frame)
    point = snapped(figure.to_data(gesture.at)[:1], np.ptp(figure.window[:1], axis=1))

    def grabs(target: Floats) -> bool:
        with np.errstate(all="ignore"):
            return is_grabbed(figure, on_curve(frame, target[None])[0], gesture)

    if frame.shows(LENS) and grabs(_secant_end(frame, figure.window)):
        return with_display(scene, secant=float(f"{point[0] - probe[0]:.6g}") or 1e-4 * float(np.ptp(figure.window[0])))
    for start in starts_of(scene):
        if grabs(start.point):
            return with_start_at(frame, start, point)
    if frame.shows(LENS) and (gesture.kind == "click" or grabs(probe)):
        return with_display(scene, probe=tuple(point.tolist()))
    if gesture.kind == "click":
        return with_start_at(frame, clicked_start(scene), point)
    return with_window(scene, (0,), navigated(figure, gesture)[:1])


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    with np.errstate(all="ignore"):
        x, value = on_curve(frame, figure.to_data(at)[None, :1])[0]
    return f"{symbol(frame.variables[0])} = {rounded(x)}   {stated(frame.problem, value)}"


VIEW = View(
    "landscape",
    "Curve",
    lambda problem: isinstance(problem, HasVariables) and problem.layout.size == 1,
    lambda frame: [curve_figure(frame)],
    controls=lambda result: [*FRAMING, *overlays.controls(result), COLOURS],
    respond=respond,
    readout=_readout,
    fills=True,
)
