"""The marks of the network view: maps of the units, edges, the gradient flowing back, and words."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gdviz.analysis.networks.units import Units
from gdviz.arrays import Floats, Mask
from gdviz.figures.marks import Dots, Image, Lines, Mark, Polygon, Text
from gdviz.figures.networks.diagram import BUTTON, Column, Diagram, along
from gdviz.figures.tables.classes import class_pen
from gdviz.figures.theme import Theme, blend, faded
from gdviz.notation import counted, rounded, symbol
from gdviz.problems.networks.problem import Perceptron

_EDGE_STYLES = ((0.4, 0.25), (0.7, 0.45), (1.0, 0.7), (1.8, 0.8), (2.5, 0.9))
"""Widths and opacities, from the weakest edges to the strongest."""
_EDGE_LIMITS = (0.12, 0.3, 0.5, 0.75)
_DOT_SIZES = (2.2, 3.4, 4.8, 6.5)
_DOT_LIMITS = (0.003, 0.03, 0.2, 0.55)
"""Shares of the largest partial derivative. An edge below the first has no dot."""
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) / 2
SMALL = 11.0


def sign_colours(theme: Theme) -> tuple[str, str]:
    """Of what is negative and what is positive. They are those of two classes, so that the output is the fit."""
    return ("#9a9a9a", "#000000") if theme.patterned else (class_pen(theme, 0).colour, class_pen(theme, 1).colour)


def joined(curves: Floats) -> Floats:
    """Shape (curves, points, 2) to one line that lifts the pen between them."""
    return np.concatenate([curves, np.full((len(curves), 1, 2), np.nan)], axis=1).reshape(-1, 2)


def _drawn(diagram: Diagram, layers: list[Floats]) -> Floats:
    """The numbers of the edges that are drawn, in the order of `_curves`."""
    parts = [layer[: len(each), : each.shape[1]].ravel() for layer, each in zip(layers, diagram.edges, strict=True)]
    return np.nan_to_num(np.concatenate(parts), posinf=1e300, neginf=-1e300)


@lru_cache(maxsize=8)
def _curves(diagram: Diagram) -> Floats:
    return np.concatenate([each.reshape(-1, *each.shape[2:]) for each in diagram.edges])


def _touching(diagram: Diagram, unit: tuple[int, int] | None) -> Mask:
    """The edges that meet a unit, or without one all."""
    parts = [np.full(each.shape[:2], unit is None) for each in diagram.edges]
    if unit and unit[0]:
        parts[unit[0] - 1][unit[1]] = True
    if unit and unit[0] < len(parts):
        parts[unit[0]][:, unit[1]] = True
    return np.concatenate([each.ravel() for each in parts])


def edge_marks(
    diagram: Diagram, layers: list[Floats], least_scale: float, unit: tuple[int, int] | None, theme: Theme
) -> Iterator[Mark]:
    """Given a unit, the edges of the others fade."""
    numbers, curves, is_lit = _drawn(diagram, layers), _curves(diagram), _touching(diagram, unit)
    styles = np.searchsorted(_EDGE_LIMITS, np.abs(numbers) / max(least_scale, np.abs(numbers).max()))
    if not is_lit.all():
        yield Lines(joined(curves[~is_lit]), faded(theme.muted, 0.12))
    for style, (width, opacity) in enumerate(_EDGE_STYLES):
        for colour, side in zip(sign_colours(theme), (numbers < 0, numbers >= 0), strict=True):
            if len(some := curves[side & is_lit & (styles == style)]):
                yield Lines(joined(some), faded(colour, opacity), max(1.0, width * diagram.boldness))


def flow_marks(diagram: Diagram, units: Units, phase: float, theme: Theme) -> Iterator[Mark]:
    """A dot on each edge, as large as its weight's partial derivative, which travels back as the run plays."""
    sizes, curves = np.abs(_drawn(diagram, units.gradients)), _curves(diagram)
    if not sizes.any():
        return
    places = along(curves, 1 - (phase + 0.35 * (np.arange(len(curves)) * 0.6180339887 % 1)) % 1)
    styles = np.searchsorted(_DOT_LIMITS, sizes / sizes.max()) - 1
    for style, size in enumerate(_DOT_SIZES):
        yield Dots(places[styles == style], faded(theme.gradient, 0.85), size * diagram.boldness**0.5)


@lru_cache(maxsize=32)
def _palette(colours: tuple[str, ...]) -> NDArray[np.uint8]:
    return np.column_stack([255 * blend(colours, np.linspace(0, 1, 256)), np.full(256, 255)]).round().astype(np.uint8)


def _shares(problem: Perceptron, index: int, responses: Floats) -> Floats:
    """Responses from −1 to 1. What is unbounded is scaled by its own largest size."""
    sizes, responses = problem.architecture.sizes, np.nan_to_num(responses, posinf=0, neginf=0)
    is_output = index == len(sizes) - 1
    kind = (
        "" if not index else problem.model.activation if not is_output else "sigmoid" if problem.is_classifier else ""
    )
    if is_output and sizes[-1] > 1:
        return np.asarray(responses)
    if kind in ("tanh", "sigmoid"):
        return np.asarray(responses if kind == "tanh" else 2 * responses - 1)
    if is_output:
        return np.asarray(np.clip(responses / np.abs(problem.subsampled().loss.target).max(), -1, 1))
    largest = np.abs(responses).max(axis=tuple(range(1, responses.ndim)), keepdims=True)
    shares = responses / np.maximum(largest, 1e-3)
    # On a map a root, or a hidden unit's kink would be too faint to find.
    return np.asarray(np.sign(shares) * np.sqrt(np.abs(shares)) if index and shares.ndim == 3 else shares)


def frames_of(column: Column, which: slice | NDArray[np.bool_] = slice(None)) -> Floats:
    centres = np.column_stack([np.full(len(column.ys), column.x), column.ys])[which]
    return joined(centres[:, None] + column.tile * _SQUARE)


def map_marks(
    column: Column, problem: Perceptron, index: int, responses: Floats, first: int, theme: Theme
) -> Iterator[Mark]:
    """In the column's tiles, the maps of a layer's units from `first` on."""
    (low, high), sizes, half = sign_colours(theme), problem.architecture.sizes, column.tile / 2
    shares = _shares(problem, index, responses[first : first + len(column.ys)])
    if shares.ndim == 2:
        across = np.broadcast_to(column.x + half * np.linspace(-1, 1, shares.shape[1]), shares.shape)
        yield Polygon(frames_of(column), theme.paper)
        yield Lines(joined(np.stack([across, column.ys[:, None] - 0.85 * half * shares], -1)), theme.ink, 1.4)
        return
    is_by_class, levels = index == len(sizes) - 1 and sizes[-1] > 1, (127.5 * (shares + 1)).astype(np.uint8)
    for unit, (y, level) in enumerate(zip(column.ys.tolist(), levels, strict=True), first):
        palette = _palette((low, theme.paper, class_pen(theme, unit).colour if is_by_class else high))
        # An image's first row is at its bottom, which on the page is the larger y.
        yield Image(palette.take(level, 0), ((column.x - half, column.x + half), (y + half, y - half)), True)


def unit_marks(diagram: Diagram, units: Units, theme: Theme) -> Iterator[Mark]:
    for index, column in enumerate(diagram.columns):
        yield from map_marks(column, units.problem, index, units.responses[index], 0, theme)
    yield Lines(np.concatenate([frames_of(column) for column in diagram.columns]), theme.muted)
    for column, dead in zip(diagram.columns[1:], units.dead, strict=False):
        if len(ys := column.ys[shown := dead[: len(column.ys)]]):
            yield Polygon(frames_of(column, shown), faded(theme.paper, 0.6))
            yield Lines(frames_of(column, shown), theme.error, 1.4)
            yield Dots(
                np.column_stack([np.full(len(ys), column.x), ys]), theme.error, min(18.0, 0.4 * column.tile), "cross"
            )


def footing_marks(diagram: Diagram, units: Units, theme: Theme) -> Iterator[Mark]:
    """Under each layer of weights, the norm of its gradient."""
    pitch = diagram.columns[1].x - diagram.columns[0].x
    for layer, (curves, gradient) in enumerate(zip(diagram.edges, units.gradients, strict=True), 1):
        with np.errstate(all="ignore"):
            size = float(np.linalg.norm(gradient))
        text = (
            f"‖{symbol(f'g{layer}')}‖ = {rounded(size, 2)}"
            if pitch > 92
            else f"{size:.0e}".replace("e-0", "e-").replace("-", "−")
        )
        yield Text((float(curves[0, 0, :, 0].mean()), diagram.footing_y), text, theme.gradient, size=SMALL)


@lru_cache(maxsize=8)
def fixed_marks(diagram: Diagram, names: tuple[tuple[str, ...], tuple[str, ...]], theme: Theme) -> tuple[Mark, ...]:
    """What no step changes: the buttons, the counts, and the names of the inputs and the outputs."""
    marks: list[Mark] = []
    for at, _, change in diagram.buttons:
        bars = np.array([[(-4, 0), (4, 0)], [(0, -4), (0, 4)]])[: 2 if change > 0 else 1] + at
        marks += [Dots(np.array([at]), faded(theme.muted, 0.16), BUTTON), Lines(joined(bars), theme.ink, 1.4)]
    if diagram.buttons:
        at = diagram.area.left + diagram.area.width / 2, diagram.buttons[0].at[1]
        marks.append(Text(at, counted(len(diagram.columns) - 2, "hidden layer"), theme.ink))
    for index, (x, ys, tile, count) in enumerate(diagram.columns):
        is_hidden = 0 < index < len(diagram.columns) - 1
        heading = counted(count, "unit" if is_hidden else "output" if index else "input")
        heading = str(count) if is_hidden and (diagram.buttons or len(diagram.columns) > 5) else heading
        has_room = is_hidden or len(diagram.columns) < 7
        if has_room:
            marks.append(Text((x, diagram.heading_y), heading, theme.ink if is_hidden else theme.muted))
        if count > len(ys):
            marks.append(Text((x, ys[-1] + tile / 2), f"+{count - len(ys)}", theme.muted, (0.5, 0), size=SMALL))
    for (x, ys, tile, _), side, own in zip((diagram.columns[0], diagram.columns[-1]), (-1, 1), names, strict=True):
        for y, name in zip(ys.tolist(), own, strict=False):
            marks.append(Text((x + side * (tile / 2 + 5), y), name, theme.ink, ((1 - side) / 2, 0.5)))
    return tuple(marks)
