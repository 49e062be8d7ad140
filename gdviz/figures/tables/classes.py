"""A classifier in the fit view: the ground shaded by its probabilities, its boundaries, and the rows in colour."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from gdviz.analysis.grids import grid_over
from gdviz.arrays import Floats
from gdviz.figures.contours import level_lines
from gdviz.figures.marks import Dots, Image, Lines, Mark
from gdviz.figures.tables.scatter import Scatter, scatter_of
from gdviz.figures.theme import Pen, Theme, faded, rgb_of
from gdviz.problems.sums.classes import class_probabilities
from gdviz.problems.sums.predicting import Predicts

SIDE = 81
CURVE_POINTS = 241
_BRIGHT = {
    "light": ("#0877bd", "#f59322", "#2fa66a", "#b0489b", "#d94f4f", "#7a6fd0", "#8a6240", "#18aebf", "#9aa316"),
    "dark": ("#3fa4f0", "#ffa23e", "#4cc98a", "#df7fcb", "#f57878", "#a79cf5", "#c09a76", "#4fd6e5", "#c6d04a"),
}  # fmt: skip
"""Blue and orange come first, which every kind of colour blindness tells apart."""
_DEEPEST = 0.5


def class_pen(theme: Theme, index: int) -> Pen:
    if theme.patterned:
        return theme.class_pen(index)
    colours = _BRIGHT.get(theme.name, _BRIGHT["light"])
    return Pen(colours[index % len(colours)], (), theme.pen(len(theme.runs) * (index // len(colours))).shape)


@lru_cache(maxsize=2)
def canvas(problem: Predicts) -> tuple[Floats, Floats]:
    """The places at which a model is drawn, and the loss's inputs there."""
    scatter = scatter_of(problem)
    if scatter.kind == "boundary":
        places = grid_over(scatter.window, SIDE)
    else:
        places = np.linspace(*scatter.window[0], CURVE_POINTS)[:, None]
    return places, scatter.inputs_at(places.reshape(-1, places.shape[-1]))


@lru_cache(maxsize=2)
def _scores(problem: Predicts, point: bytes) -> Floats:
    """Over the canvas, once for both the shading and the boundaries."""
    return problem.loss.outputs(np.frombuffer(point), canvas(problem)[1])


def shading(scatter: Scatter, point: Floats, theme: Theme) -> Image:
    """Bare paper where the classes are equally likely, and a class's colour where it is certain."""
    places = canvas(scatter.problem)[0]
    chances = np.nan_to_num(class_probabilities(_scores(scatter.problem, point.astype(float).tobytes())))
    count, squares = len(chances), chances**2
    colours = np.array([rgb_of(class_pen(theme, index).colour) for index in range(count)])
    if theme.patterned:
        colours = np.linspace(0.3, 1, count)[:, None].repeat(3, axis=1)
    weights, total = squares**2, squares.sum(axis=0)
    pixels = np.empty((len(total), 4), np.uint8)
    pixels[:, :3] = (255 * colours.T @ weights / np.maximum(weights.sum(axis=0), 1e-30)).T
    certainty = np.sqrt(np.clip((count * total - 1) / (count - 1), 0, 1))
    pixels[:, 3] = 255 * _DEEPEST * (1 if scatter.kind == "boundary" else 0.5) * certainty
    shape = places.shape[:2] if scatter.kind == "boundary" else (1, len(places))
    # The samples lie on the window's edges, and each is the middle of its pixel.
    halves = [
        (high - low) / max(2, 2 * side - 2) for (low, high), side in zip(scatter.window, shape[::-1], strict=True)
    ]
    extent = tuple((low - half, high + half) for (low, high), half in zip(scatter.window, halves, strict=True))
    return Image(pixels.reshape(*shape, 4), extent, is_smooth=True)


def boundaries(scatter: Scatter, point: Floats) -> Floats:
    scores, shape = _scores(scatter.problem, point.astype(float).tobytes()), (SIDE, SIDE)
    if scores.ndim == 1 or scores.shape[1] == 2:
        leads = [scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]]
    else:
        scores = scores.T.copy()
        leads = [scores[each] - np.delete(scores, each, 0).max(axis=0) for each in np.unique(scores.argmax(axis=0))[1:]]
    lines = [level_lines(scatter.window, lead.reshape(shape), np.zeros(1)) for lead in leads]
    return np.concatenate([np.zeros((0, 2)), *(part for line in lines for part in (line, np.full((1, 2), np.nan)))])


def probability_curves(scatter: Scatter, point: Floats, theme: Theme) -> Iterator[Mark]:
    places, inputs = canvas(scatter.problem)
    for index, chances in enumerate(class_probabilities(scatter.problem.loss.outputs(point, inputs))):
        pen = class_pen(theme, index)
        yield Lines(np.column_stack([places, chances]), pen.colour, 2.4, pen.dash)


def class_dots(scatter: Scatter, theme: Theme, size: float) -> Iterator[Mark]:
    """Rows held out are hollow."""
    places, target = scatter.places(), scatter.target
    for index in np.unique(target).astype(int).tolist():
        pen, own = class_pen(theme, index), target == index
        yield Dots(places[own & ~scatter.is_held], pen.colour, size + 1.5, pen.shape, faded(theme.paper, 0.9))
        yield Dots(places[own & scatter.is_held], theme.paper, size - 0.5, pen.shape, pen.colour)
