"""What tuning tried, as a small chart: the final loss at each rate."""

import numpy as np

from gdviz.figures.axes import Scale, padded
from gdviz.figures.maps.measures import loss_heights
from gdviz.figures.marks import Box, Dots, Figure, Lines, Page, Pair
from gdviz.figures.theme import Theme, faded
from gdviz.scene.maps import ensemble_of
from gdviz.scene.tuning import TunedRun

_DECADES = 3.0, 2.0
"""Shown below the best rate, and above it."""
_MOST_DOTS = 1500


def tried_page(run: TunedRun, size: Pair, theme: Theme) -> Page:
    tried, colour = run.best.tried, theme.pen(run.before.run.colour).colour
    losses = loss_heights(ensemble_of(run.before), [tried.values], [np.array(run.start)])
    places, heights, best = np.log10(tried.rates), losses.heights[0], float(np.log10(run.rate))
    across = max(best - _DECADES[0], places.min() - 0.1), min(best + _DECADES[1], places.max() + 0.1)
    low, high = padded(*losses.span, 0.1)
    points = np.column_stack([places, np.nan_to_num(heights, nan=high)])
    rows = np.flatnonzero((across[0] <= places) & (places <= across[1]))
    rows = rows[:: 1 + len(rows) // _MOST_DOTS]
    has_broken = np.isnan(heights[rows])
    marks = (
        Lines(np.array([[best, low], [best, high]]), faded(theme.ink, 0.6), 1.0, (3, 3)),
        Dots(points[rows[~has_broken]], colour, 3.0),
        Dots(points[rows[has_broken]], theme.muted, 5.0),
    )
    area, window = Box(0, 0, *size).inset(42, 18, 12, 20), (across, (low, high))
    axes = Scale(True).axis("", across, area.width), losses.axis((low, high), 1.6 * area.height)._replace(label="")
    return Page(size, (Figure(area, window, (), marks, axes, heading=f"{losses.label}, by η"),))
