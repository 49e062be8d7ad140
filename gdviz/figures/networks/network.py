"""The network view, in which layers and units are added and removed, and the view of its layers' gradients."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gdviz.analysis.networks.backprop import Backpropagation, Pick
from gdviz.analysis.networks.units import Units, units_at
from gdviz.errors import InputError
from gdviz.figures.end_labels import gutter_for
from gdviz.figures.marks import LETTER_WIDTH, Entry, Figure, Mark, Pair, Text
from gdviz.figures.networks import drawing, following
from gdviz.figures.networks.diagram import Diagram, diagram_of
from gdviz.figures.networks.pointing import pointed_marks
from gdviz.figures.networks.probes import probes
from gdviz.figures.series import Series, seek, series_figure
from gdviz.figures.summaries import Column, summary_of
from gdviz.figures.theme import Pen, as_hex, blend
from gdviz.figures.view import Action, Choice, Frame, Gesture, NotReady, View, has
from gdviz.notation import counted, rounded, symbol
from gdviz.problems.networks.problem import Perceptron, layer_column
from gdviz.scene.networks import pick_of, with_layers, with_units, with_weight
from gdviz.scene.results import Result
from gdviz.scene.scene import Scene

EDGES = Choice("edges", "Edges", {"both": "Weights, and the gradient", "weights": "Weights", "gradients": "Gradients"})
_QUICK = 500_000
"""Up to this cost, a step is replayed within the frame."""
_LONGEST_NAME = 13
_LAPS = 16
"""How often the gradient's dots cross their edges in a whole run."""


class _Shown(NamedTuple):
    units: Units
    worked: Backpropagation | None = None
    after: float | None = None
    """The followed weight, once the step is taken."""


def _followed(frame: Frame, problem: Perceptron) -> Pick | None:
    """Only with the arithmetic. A picture needs a chosen row or weight too."""
    pick = pick_of(frame.scene, problem)
    return pick if frame.scene.display.tab == "step" and (frame.is_under_controls or any(pick)) else None


def _shown(frame: Frame, diagram: Diagram) -> _Shown:
    """While a weight is followed, the network is as the step found it, so that its numbers are the arithmetic's."""
    if (run := frame.result.focus) is None:
        raise NotReady if frame.result.runs else InputError("The network is that of a run, so it needs one.")
    problem, step = frame.problem_as(Perceptron), frame.step_of(run)
    is_fine = diagram.columns[1].tile > 44 and problem.architecture.size < 1_000
    pick, side = _followed(frame, problem), 44 if is_fine else 30

    def find() -> _Shown:
        state = run.trace.state_at(max(0, step - 1) if pick else step)
        units = units_at(problem, state, probes(problem, side))
        if pick is None:
            return _Shown(units)
        with np.errstate(all="ignore"):
            worked = Backpropagation(problem, state, pick, "text")
        return _Shown(units, worked, run.trace.state_at(step).x[0][worked.index] if step else None)

    return find() if problem.cost < _QUICK else frame.once("units", (run.trace, step, pick, side), find)


def _names(problem: Perceptron, most: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    data = problem.data
    outputs = data.labels if data.labels and problem.architecture.sizes[-1] > 1 else (data.target_name,)
    return _shortened(data.feature_names[:16], most), _shortened(outputs, most)


def _shortened(names: Sequence[str], most: int) -> tuple[str, ...]:
    """Names that begin alike keep their ends instead."""
    heads = [name if len(name) <= most + 1 else f"{name[: most - 1]}…" for name in names]
    return tuple(
        f"…{name[1 - most :]}" if head != name and heads.count(head) > 1 else head
        for name, head in zip(names, heads, strict=True)
    )


def _key(frame: Frame, shown: _Shown, room: float) -> str:
    """Its first parts give way to the last."""
    parts = {"both": ["edges: weights", "dots: gradient"], "weights": ["edges: weights"]}
    words = parts.get(frame.choice(EDGES), ["edges: gradient"])
    if shown.worked:
        worked, step = shown.worked, shown.units.step + 1
        change = " → ".join(
            rounded(each, 4) for each in (shown.units.point[worked.index], shown.after) if each is not None
        )
        words = [f"● row {worked.row + 1:,}, before step {step:,}", f"{symbol(worked.weight.name)} = {change}"]
    if dead := sum(int(each.sum()) for each in shown.units.dead):
        words.append(f"× {counted(dead, 'dead unit')}")
    if (problem := shown.units.problem).architecture.sizes[0] > 2 and not shown.worked:
        words.append(f"maps: the {'fit' if problem.is_classifier else 'data'}'s plane")
    while len(words) > 1 and 0.48 * (frame.type_size or drawing.SMALL) * len("; ".join(words)) > room:
        del words[0]
    return "; ".join(words)


def _marks(frame: Frame, diagram: Diagram, shown: _Shown) -> Iterator[Mark]:
    (units, worked, _), theme, edges = shown, frame.theme, frame.choice(EDGES)
    pointed = diagram.unit_at(frame.hover) if frame.hover else None
    is_chosen = bool(pick_of(frame.scene, units.problem).weight)
    if worked and worked.is_small:
        yield from following.way_marks(diagram, worked, theme)
    elif worked and is_chosen and worked.weight.unit < len(diagram.columns[worked.weight.layer + 1].ys):
        pointed = pointed or (worked.weight.layer + 1, worked.weight.unit)
    numbers, least = (units.gradients, 1e-300) if edges == "gradients" else (units.weights, 1.2)
    yield from drawing.edge_marks(diagram, numbers, least, pointed, theme)
    if edges == "both" and not (pointed or (worked and worked.is_small)):
        yield from drawing.flow_marks(diagram, units, 0.3 + units.step / max(8.0, frame.scene.steps / _LAPS), theme)
    yield from drawing.unit_marks(diagram, units, theme)
    yield from drawing.footing_marks(diagram, units, theme)
    if worked:
        yield from following.row_marks(diagram, worked, theme)
        yield from following.chosen_marks(diagram, worked, theme)
        yield from following.number_marks(diagram, worked, theme)
    if frame.hover:
        yield from pointed_marks(diagram, units, frame.hover, theme)


def _build(frame: Frame) -> list[Figure]:
    area, theme = frame.box.inset(6, 0, 6, 2), frame.theme
    problem, run = frame.problem_as(Perceptron), frame.result.focus
    names = _names(problem, int(np.clip(area.width / 42, 4, _LONGEST_NAME)))
    left, right = (12 + LETTER_WIDTH * max(map(len, each)) for each in names)
    diagram = diagram_of(problem.architecture.sizes, area, (left, right), frame.takes_clicks)
    units, marks = (shown := _shown(frame, diagram)).units, [*_marks(frame, diagram, shown)]
    room = area.width - 24 - LETTER_WIDTH * len(run.name[:24] if run else "")
    if run:
        marks.append(
            Text((area.left + 4, area.bottom - 10), run.name[:24], frame.pen(run).colour, (0, 0.5), face="bold")
        )
    marks.append(
        Text((area.right - 4, area.bottom - 10), _key(frame, shown, room), theme.muted, (1, 0.5), size=drawing.SMALL)
    )
    # The figure's own coordinates are the page's.
    window = (area.left, area.right), (area.bottom, area.top)
    return [Figure(area, window, tuple(marks), drawing.fixed_marks(diagram, names, theme), subject=(diagram, units))]


def _subject(figure: Figure) -> tuple[Diagram, Units]:
    assert isinstance(figure.subject, tuple)
    return figure.subject


def _respond(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    (diagram, _), problem = _subject(figure), frame.problem_as(Perceptron)
    if gesture.kind != "click":
        return None
    if (button := diagram.button_at(gesture.at)) is None:
        return with_weight(frame.scene, weight.name) if (weight := diagram.weight_at(gesture.at)) else None
    if button.layer is None:
        return with_layers(frame.scene, problem, button.change)
    return with_units(frame.scene, problem, button.layer, button.change)


def _nudge(frame: Frame, right: int, up: int) -> Scene:
    """Across for a layer. Up and down for a unit, in the chosen weight's layer or else the last hidden one."""
    problem = frame.problem_as(Perceptron)
    if right:
        return with_layers(frame.scene, problem, right)
    name, last = pick_of(frame.scene, problem).weight, len(problem.architecture.sizes) - 3
    return with_units(frame.scene, problem, min(problem.architecture.find(name).layer, last) if name else last, up)


def _readout(frame: Frame, figure: Figure, at: Pair) -> str:
    diagram, units = _subject(figure)
    if button := diagram.button_at(at):
        what = "a hidden layer" if button.layer is None else "a unit"
        keys = ("Left", "Right") if button.layer is None else ("Down", "Up")
        return f"{'Add' if button.change > 0 else 'Remove'} {what} (Shift+{keys[button.change > 0]})"
    if (weight := diagram.weight_at(at)) is None:
        return ""
    layer, place = weight.layer, (weight.unit, -1 if weight.source is None else weight.source)
    value, slope = rounded(units.weights[layer][place], 4), rounded(units.gradients[layer][place], 3)
    numbers = f"{symbol(weight.name)} = {value}, g = {slope}"
    is_dead = weight.source is None and layer < len(units.dead) and units.dead[layer][weight.unit]
    return f"{numbers}. {'Dead: flat on every row.' if is_dead else 'Click to follow it.'}"


def _controls(result: Result) -> Sequence[Choice | Action]:
    problem = result.problem
    assert isinstance(problem, Perceptron)

    def layers(frame: Frame, change: int) -> Scene:
        return with_layers(frame.scene, problem, change)

    def units(frame: Frame, layer: int, change: int) -> Scene:
        return with_units(frame.scene, problem, layer, change)

    actions = [Action("Add a hidden layer", partial(layers, change=1))]
    if hidden := len(problem.architecture.sizes) - 2:
        actions.append(Action("Remove a hidden layer", partial(layers, change=-1)))
    for layer in range(hidden):
        actions.append(Action(f"Add a unit to layer {layer + 1}", partial(units, layer=layer, change=1)))
        actions.append(Action(f"Remove a unit from layer {layer + 1}", partial(units, layer=layer, change=-1)))
    return [EDGES, *actions]


def _layer_pens(frame: Frame) -> list[Pen]:
    """In order from the first layer to the last, so that a fading gradient reads as a ladder."""
    theme, count = frame.theme, len(frame.problem_as(Perceptron).architecture.shapes)
    if theme.patterned:
        return [theme.pen(layer) for layer in range(count)]
    colours = blend((theme.gradient, theme.carried, theme.scaled), np.linspace(0, 1, count))
    return [theme.pen(0)._replace(colour=as_hex(colour)) for colour in colours]


def _layers(frame: Frame) -> list[Figure]:
    if (run := frame.result.focus) is None:
        return [series_figure(frame, [], "")]
    series = [
        Series(run, summary_of(run, Column(layer_column(layer))), pen, f"layer {layer + 1}")
        for layer, pen in enumerate(_layer_pens(frame))
    ]
    return [series_figure(frame, series, "gradient norm", "log", remarks=[run.name[:24]])]


def _layer_legend(frame: Frame) -> list[Entry]:
    entries = [
        Entry(f"layer {layer}", pen.colour, pen.shape, pen.dash) for layer, pen in enumerate(_layer_pens(frame), 1)
    ]
    return [] if gutter_for([each.text for each in entries], frame) else entries


def _no_legend(frame: Frame) -> list[Entry]:
    return []


_NEEDS = "a table with the model mlp"
NETWORK = View(
    "network",
    "Network",
    has(Perceptron),
    _build,
    _NEEDS,
    _no_legend,
    _controls,
    _respond,
    _readout,
    previews=True,
    nudge=_nudge,
)
LAYERS = View("layers", "Gradient by layer", has(Perceptron), _layers, _NEEDS, _layer_legend, respond=seek)
