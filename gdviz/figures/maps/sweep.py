"""The sweep: curves against one setting, or a heat map over two."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gdviz.analysis.maps.ensemble import BROKE, Ensemble
from gdviz.analysis.maps.sweeps import Edge, Span, Sweep, span_of, stability_edge, sweep, sweepable, usual_rate
from gdviz.analysis.maps.work import Work
from gdviz.arrays import Floats, Ints
from gdviz.caching import cached_with_owner
from gdviz.figures.axes import Scale, padded, plot_area
from gdviz.figures.maps.basins import focus_legend
from gdviz.figures.maps.colours import as_pixels, fate_colours, heat, outcome_colours
from gdviz.figures.maps.drafts import MapRequest, sharpened, telling_progress
from gdviz.figures.maps.measures import MEASURE, measured
from gdviz.figures.marks import Axis, Box, ColourBar, Dots, Entry, Figure, Image, Lines, Mark, Pair, Text
from gdviz.figures.paths import start_marks
from gdviz.figures.theme import Pen, Theme, as_hex, blend, faded
from gdviz.figures.view import Choice, Frame, Gesture, NotReady, View, chosen, run_legend
from gdviz.notation import counted, rounded, symbol
from gdviz.optim.outcomes import OUTCOMES
from gdviz.scene.edits import focus_of, with_setting
from gdviz.scene.maps import chosen_run, ensemble_of, start_of
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene, with_display

_NOTHING = "none"
_CURVE_RUNS = 400
_MAP_SIDE = 160
_PIXELS = 480
_LEVELS = 64
_NEAR = 12.0


class Swept(NamedTuple):
    run: int
    spans: tuple[Span, ...]
    sweep: Sweep
    edge: Edge | None


class Curve(NamedTuple):
    swept: Swept
    pen: Pen
    own: float
    """The place of the run's own value, or NaN."""
    is_focus: bool


class _Shown(NamedTuple):
    """A figure's subject."""

    swept: list[Swept]
    curves: list[Floats]


def _title(name: str) -> str:
    return {"lr": "learning rate η", "batch": "batch size"}.get(name, symbol(name))


def _choices(result: Result) -> list[Choice]:
    names = (
        list(sweepable(chosen_run(result).method))
        if result.runs and result.traces[focus_of(result.scene)].replay
        else ["lr"]
    )
    across = Choice("sweep", "Sweep", {name: _title(name) for name in names})
    others = {name: _title(name) for name in names if name != chosen(result.scene, across)}
    return [across, Choice("and", "And, as a heat map", {_NOTHING: "Nothing else"} | others)]


def _names(frame: Frame) -> tuple[str, ...]:
    return tuple(name for choice in _choices(frame.result) if (name := frame.choice(choice)) != _NOTHING)


def _neutral(run: RunResult, names: tuple[str, ...]) -> Ensemble:
    """The swept settings' own values play no part, so that a click leaves the picture as it is."""
    return replace(ensemble_of(run), method=run.method.with_values(**dict.fromkeys(names, 1.0)))


def _spans(frame: Frame, runs: Sequence[RunResult], names: tuple[str, ...]) -> tuple[Span, ...]:
    """Wide enough for all the runs."""
    asked = [(ensemble_of(run), start_of(frame.result, run)) for run in runs]
    key = tuple((_neutral(run, names), start.tobytes()) for run, (_, start) in zip(runs, asked, strict=True))
    limits = frame.result.limits
    rates = frame.once(f"sweep rates {names}", key, lambda: [usual_rate(*each, limits, names) for each in asked])

    def widest(name: str) -> Span:
        spans = [span_of(ensemble, name, rate) for (ensemble, _), rate in zip(asked, rates, strict=False)]
        return spans[0]._replace(low=min(span.low for span in spans), high=max(span.high for span in spans))

    return tuple(map(widest, names))


def _swept(frame: Frame, run: RunResult, spans: tuple[Span, ...]) -> tuple[Swept, tuple[str, ...]]:
    ensemble, start = ensemble_of(run), start_of(frame.result, run)
    names = tuple(span.setting.name for span in spans)

    def make(count: int) -> Work[Swept]:
        side = count if len(spans) == 1 else math.isqrt(count)
        found = yield from sweep(ensemble, start, {span.setting.name: span.values(side) for span in spans})
        return Swept(run.index, spans, found, stability_edge(found))

    by_driver = (12, 48, 144) if len(names) == 1 else (25, 144, 576, 2304)
    by_driver = by_driver if len(start) else (4, 9, 25)
    finest = _CURVE_RUNS if len(names) == 1 else _MAP_SIDE**2
    request = MapRequest(ensemble, names, make, finest, by_driver, lambda swept: swept.sweep.runs.steps.mean())
    return sharpened(frame, f"sweep {run.index} {names}", (_neutral(run, names), start.tobytes(), spans), request)


def _axis(span: Span, extent: tuple[float, float], length: float) -> Axis:
    return Scale(span.is_log).axis(_title(span.setting.name), extent, length)


def _own_place(run: RunResult, span: Span) -> float:
    value = run.method.values.get(span.setting.name, span.high)
    return float(span.place(np.array(span.high if isinstance(value, str) else min(max(value, span.low), span.high))))


def _curves(frame: Frame, name: str) -> Figure:
    result = frame.result
    focus = chosen_run(result)
    found: list[Swept] = []
    waits: list[NotReady] = []
    notes: tuple[str, ...] = ()
    runs = (result.shown if name == "lr" else None) or [focus]
    spans = _spans(frame, runs, (name,))
    for run in runs:
        try:
            swept, note = _swept(frame, run, spans)
            found.append(swept)
            notes = notes or note
        except NotReady as reason:
            waits.append(reason)
    if not found:
        raise waits[0]
    own = [result.runs[each.run] for each in found]
    curves = [
        Curve(each, frame.pen(run), _own_place(run, each.spans[0]), run is focus)
        for each, run in zip(found, own, strict=True)
    ]
    return replace(curves_figure(curves, frame.choice(MEASURE), frame.box, frame.theme), notes=notes)


def curves_figure(drawn: Sequence[Curve], choice: str, box: Box, theme: Theme) -> Figure:
    found, area = [each.swept for each in drawn], plot_area(box).inset(top=12)
    measure = measured([each.sweep for each in found], choice)
    extent = found[0].spans[0].extent
    low, high = padded(*measure.span)
    row = 6 * (high - low) / area.height
    rows = min(len(found), 8)
    marks: list[Mark] = []
    curves = []
    for index, ((swept, (colour, dash, shape), own, is_focus), heights) in enumerate(
        zip(drawn, measure.heights, strict=True)
    ):
        places = swept.spans[0].place(*swept.sweep.settings.values())
        curves.append(curve := np.column_stack([places, heights]))
        is_alone = np.isnan(np.append(np.nan, heights[:-1])) & np.isnan(np.append(heights[1:], np.nan))
        broke = np.where(swept.sweep.runs.are(*BROKE), high + row * (index % rows), np.nan)
        marks += [
            Lines(curve, colour, 2.0, dash),
            Dots(curve[is_alone], colour, 3.0),
            Lines(np.column_stack([places, broke]), colour, 4.0),
            Lines(np.array([[own, low], [own, high]]), faded(colour, 0.35)),
            Dots(np.array([[own, low + row]]), colour, 9.0, shape, theme.paper),
        ]
        if swept.edge:
            marks += _edge_line(swept.edge, (low, high), colour, theme, is_named=is_focus)
    top = high + row * (rows + 0.5)
    heading = "Bars on top: diverged or undefined" if any(s.sweep.runs.are(*BROKE).any() for s in found) else ""
    axes = _axis(found[0].spans[0], extent, area.width), measure.axis((low, high), 1.4 * area.height)
    return Figure(area, (extent, (low, top)), tuple(marks), (), axes, True, None, (), _Shown(found, curves), heading)


def _edge_line(edge: Edge, heights: tuple[float, float], colour: str, theme: Theme, is_named: bool) -> list[Mark]:
    limit = float(edge.settings["lr"][0])
    place, text = math.log10(limit), f"{edge.formula} = {rounded(limit, 4)}"
    name = Text((place, heights[0]), text, colour, (0, 1), (5, -14), 11, faded(theme.paper, 0.8))
    return [Lines(np.column_stack([[place] * 2, heights]), colour, 1.2, (4, 3)), *([name] if is_named else [])]


def _nearest(span: Span, values: Floats, places: Floats) -> Ints:
    known = span.place(values)
    return np.searchsorted((known[1:] + known[:-1]) / 2, places)


@cached_with_owner(2)
def _heat_ground(found: Sweep, spans: tuple[Span, ...], choice: str, theme: Theme) -> tuple[Image, ColourBar, str]:
    measure = measured([found], choice)
    (low, high), heights = measure.span, measure.heights[0]
    levels = np.nan_to_num((heights - low) / (high - low) * (_LEVELS - 1)).astype(int)
    indices = np.where(np.isnan(heights), found.runs.codes.reshape(found.shape), len(OUTCOMES) + levels)
    columns, rows = (
        _nearest(span, values, np.linspace(*span.extent, 2 * _PIXELS + 1)[1::2])
        for span, values in zip(spans, found.settings.values(), strict=True)
    )
    ramp = blend(heat(theme), np.linspace(0, 1, _LEVELS))
    pixels = as_pixels(np.vstack([outcome_colours(theme), ramp]), indices[rows][:, columns])
    ticks = tuple(((at - low) / (high - low), text) for at, text in measure.axis(measure.span, 260).ticks)
    bar = ColourBar("steps" if measure.is_steps else "", tuple(map(as_hex, ramp)), ticks)
    return Image(pixels, tuple(span.extent for span in spans)), bar, "" if measure.is_steps else measure.label


def _heat_map(frame: Frame, names: tuple[str, ...]) -> Figure:
    run = chosen_run(frame.result)
    swept, notes = _swept(frame, run, _spans(frame, [run], names))
    figure = heat_figure(swept, frame.choice(MEASURE), frame.box, frame.theme)
    own = start_marks(np.array([[_own_place(run, span) for span in swept.spans]]), frame.theme)
    return replace(figure, marks=(*figure.marks, *own), notes=notes)


def heat_figure(swept: Swept, choice: str, box: Box, theme: Theme) -> Figure:
    spans, edge, area = swept.spans, swept.edge, plot_area(box, colour_bar=True)
    image, bar, label = _heat_ground(swept.sweep, spans, choice, theme)
    marks: list[Mark] = []
    if edge:
        line = np.column_stack([span.place(edge.settings[span.setting.name]) for span in spans])
        middle = line[len(line) // 3]
        marks += [
            Lines(line, "#ffffff", 3.6),
            Lines(line, "#000000", 1.6, (3, 2)),
            Text((middle[0], middle[1]), f"η = {edge.formula}", theme.ink, (0, 0), (8, 4), 11, faded(theme.paper, 0.9)),
        ]
    axes = _axis(spans[0], spans[0].extent, area.width), _axis(spans[1], spans[1].extent, 1.25 * area.height)
    heading, subject = f"Colour: {label}" if label else "", _Shown([swept], [])
    return Figure(area, image.extent, tuple(marks), (image,), axes, False, bar, (), subject, heading)


def _build(frame: Frame) -> list[Figure]:
    names = _names(frame)
    with np.errstate(all="ignore"):
        return [_curves(frame, names[0]) if len(names) == 1 else _heat_map(frame, names)]


def fate_legend(theme: Theme) -> list[Entry]:
    colours = fate_colours(theme)
    return [Entry(fate, colours[fate], "square", None) for fate in ("unfinished", "diverged", "undefined")]


def _legend(frame: Frame) -> list[Entry]:
    if (names := _names(frame)) == ("lr",):
        return run_legend(frame)
    own = [entry._replace(text=chosen_run(frame.result).name) for entry in focus_legend(frame)]
    return own + fate_legend(frame.theme) if len(names) == 2 else focus_legend(frame)


def _pointed(frame: Frame, figure: Figure, at: Pair, pressed_at: Pair) -> tuple[Swept, tuple[int, ...]]:
    """The sweep whose curve was pressed, or else that of the run in focus, and its cell under the pointer."""
    shown = figure.subject
    assert isinstance(shown, _Shown)
    swept = next((each for each in shown.swept if each.run == frame.scene.display.focus), shown.swept[0])
    gaps = [np.nanmin(np.hypot(*(figure.to_page(each) - pressed_at).T), initial=np.inf) for each in shown.curves]
    if gaps and min(gaps) <= _NEAR:
        swept = shown.swept[int(np.argmin(gaps))]
    parts = zip(swept.spans, swept.sweep.settings.values(), figure.to_data(at), strict=False)
    return swept, tuple(int(_nearest(span, values, place)) for span, values, place in parts)


def _settings(swept: Swept, cell: tuple[int, ...]) -> dict[str, float]:
    return {name: float(values[at]) for (name, values), at in zip(swept.sweep.settings.items(), cell, strict=True)}


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    if gesture.kind == "wheel" or figure.subject is None:
        return None
    swept, cell = _pointed(frame, figure, gesture.at, gesture.pressed_at)
    scene = with_display(frame.scene, focus=swept.run)
    for name, value in _settings(swept, cell).items():
        scene = with_setting(scene, swept.run, name, value)
    return scene


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    if figure.subject is None:
        return ""
    swept, cell = _pointed(frame, figure, at, at)
    found, index = swept.sweep, cell[::-1]
    outcome = found.outcomes[index]
    settings = ", ".join(f"{symbol(name)} = {rounded(value)}" for name, value in _settings(swept, cell).items())
    value = f", {symbol(frame.problem.name)} = {rounded(found.values[index], 4)}" if outcome not in BROKE else ""
    if value and np.isfinite(held_out := found.validation_losses[index]):
        value += f", validation loss {rounded(held_out, 4)}"
    return f"{settings}: {outcome} after {counted(int(found.steps[index]), 'step')}{value}"


def _controls(result: Result) -> Sequence[Choice]:
    return [*_choices(result), MEASURE]


VIEW = View(
    "sweep", "Rate sweep", lambda problem: True, telling_progress(_build), "", _legend, _controls, _respond, _readout
)
