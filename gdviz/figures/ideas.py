"""What the run in focus had in mind on its latest step: its quadratic model, its trust region or its simplex."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from contourpy import LineType, contour_generator

from gdviz.arrays import Floats, norms
from gdviz.figures.geometry import segments
from gdviz.figures.layer import Layer, Viewport, label
from gdviz.figures.marks import Dots, Lines, Mark, Polygon
from gdviz.figures.phases import explanation_of
from gdviz.figures.theme import faded
from gdviz.figures.view import Choice, Frame, NotReady
from gdviz.notation import rounded
from gdviz.optim.ideas import Quadratic, Region, Simplex
from gdviz.optim.solver import Explanation
from gdviz.problems.problem import is_cheap

IDEA = Choice(
    "idea",
    "The method's model or simplex",
    {"shown": "Shown", "hidden": "Hidden"},
    lambda result: any(run.trace.replay and not run.method.is_elementwise for run in result.shown),
)

_TURNS = np.linspace(0, 2 * np.pi, 97)
_CIRCLE = np.column_stack([np.cos(_TURNS), np.sin(_TURNS)])
_SIDE = 61
_VISIBLE = 5.0
_ROOM_FOR_LABELS = 26.0
_MOST_VERTICES = 13


def latest_step(frame: Frame, name: str) -> Explanation | None:
    """That of the run in focus which led to the playhead, unless it is a rule's plain step."""
    run = frame.result.focus
    if run is None or run.trace.replay is None or run.method.is_elementwise:
        return None
    if not (step := min(frame.step, run.trace.steps)):
        return None
    if is_cheap(frame.problem):
        return explanation_of(run.replay, step)
    return frame.once(f"step for {name}", (run.trace, step), lambda: explanation_of(run.replay, step))


def idea_layer(frame: Frame, viewport: Viewport) -> Layer:
    run = frame.result.focus
    if frame.choice(IDEA) == "hidden" or run is None or not run.run.visible:
        return Layer()
    # The paths do not wait for it.
    with suppress(NotReady, np.linalg.LinAlgError):
        step = latest_step(frame, viewport.name)
        if step and isinstance(step.idea, Simplex):
            return _simplex(frame, viewport, step.idea, frame.pen(run).colour)
        if step and isinstance(step.idea, Quadratic):
            draw = _on_curve if len(step.point) == 1 else _on_plane
            return draw(frame, viewport, step, step.idea)
    return Layer()


def _simplex(frame: Frame, viewport: Viewport, simplex: Simplex, colour: str) -> Layer:
    theme, before, after = frame.theme, viewport.project(simplex.before), viewport.project(simplex.after)
    if not (size := viewport.length(np.ptp(np.nan_to_num([*before, *after]), axis=0))) > _VISIBLE:
        return Layer()
    beneath: list[Mark] = [Polygon(after, faded(colour, 0.2))] if len(after) == 3 else []
    if len(after) <= _MOST_VERTICES:
        tails, heads = np.triu_indices(len(after), 1)
        beneath.append(Lines(segments(before[tails], before[heads]), theme.muted, 1.3, (3, 3)))
        beneath.append(Lines(segments(after[tails], after[heads]), colour, 1.8))
    tried = viewport.project(np.array(list(simplex.tried.values())))
    if simplex.before.shape[1] > 1:
        beneath.append(Lines(np.array([before[-1], *tried]), theme.ink, 1.0, (1, 2)))
    marks: list[Mark] = [Dots(tried, theme.paper, 7.0, outline=theme.ink), Dots(after, colour, 5.0)]
    if size > _ROOM_FOR_LABELS:
        place = dict(zip(simplex.tried, tried, strict=True)).get(simplex.move, after[-1])
        marks.append(label(place, simplex.move, theme.ink, theme, (place - before.mean(axis=0)) * viewport.units))
    return Layer(tuple(marks), beneath=tuple(beneath))


def _on_curve(frame: Frame, viewport: Viewport, step: Explanation, model: Quadratic) -> Layer:
    theme, (x, height), (low, high) = frame.theme, viewport.project(step.point[None])[0], viewport.window[1]
    reach = 2.2 * max([abs(step.move[0]), *(each.radius / each.scales[0] / 2 for each in model.regions)])
    if not _VISIBLE < abs(step.move[0]) * viewport.units[0] < np.inf:
        return Layer()
    moves = np.linspace(-reach, reach, 121)
    rises = step.solver.method.sign * moves * (model.gradient[0] + model.curvature()[0, 0] * moves / 2)
    beneath: list[Mark] = [Lines(np.column_stack([x + moves, height + rises]), theme.scaled, 1.8)]
    for region in model.regions:
        left, right = x + np.array([-1, 1]) * region.radius / region.scales[0]
        band = np.array([(left, low), (left, high), (right, high), (right, low)])
        edges = Lines(segments(band[[0, 3]], band[[1, 2]]), theme.error, 1.2, (3, 3))
        beneath.append(Polygon(band, faded(theme.carried, 0.1)) if region.accepted else edges)
    return Layer(beneath=tuple(beneath))


def _on_plane(frame: Frame, viewport: Viewport, step: Explanation, model: Quadratic) -> Layer:
    theme, basis, centre = frame.theme, viewport.plane.basis, viewport.project(step.point)
    if not _VISIBLE < (size := viewport.length(basis @ step.move)) < np.inf:
        return Layer()
    rims = [_rim(region, basis) for region in model.regions]
    # In page units, where a fit's unlike parameters are alike.
    units = np.array(viewport.units)
    reach = max([2 * size, 110.0, *(1.25 * norms(rim * units).max() for rim in rims[-1:])])
    gradient, curvature = _shadow(model, basis)
    levels = _level_lines(gradient / units, curvature / units / units[:, None], basis @ step.move * units, reach)
    beneath: list[Mark] = [Lines(centre + line / units, theme.gradient, 1.5) for line in levels]
    marks: list[Mark] = []
    for region, rim in zip(model.regions, rims, strict=True):
        if region.accepted:
            beneath += [Polygon(centre + rim, faded(theme.carried, 0.1)), Lines(centre + rim, theme.carried, 1.8)]
        else:
            beneath.append(Lines(centre + rim, theme.error, 1.2, (3, 3)))
            marks.append(Dots((centre + basis @ region.move)[None], theme.error, 8.0, "cross"))
        if region.accepted and size > _ROOM_FOR_LABELS:
            top = centre + rim[rim[:, 1].argmax()]
            marks.append(label(top, f"Δ = {rounded(region.radius, 3)}", theme.carried, theme, np.array([0, 1.0])))
    return Layer(tuple(marks), beneath=tuple(beneath))


def _rim(region: Region, basis: Floats) -> Floats:
    """Of the region's shadow on the plane."""
    turn, radii, _ = np.linalg.svd(basis / region.scales, full_matrices=False)
    return np.asarray((region.radius * radii * _CIRCLE) @ turn.T)


def _shadow(model: Quadratic, basis: Floats) -> tuple[Floats, Floats]:
    """The model on the plane. A bowl in more variables shows its outline, whose centre is under its own."""
    curvature = model.curvature()
    if basis.shape[1] > 2 and np.linalg.eigvalsh(curvature)[0] > 0:
        across = np.linalg.solve(curvature, basis.T)
        outline = np.linalg.inv(basis @ across)
        return outline @ (model.gradient @ across), outline
    return basis @ model.gradient, basis @ curvature @ basis.T


def _level_lines(gradient: Floats, curvature: Floats, move: Floats, reach: float) -> Iterator[Floats]:
    """Through the step's start and below it, within `reach` of there."""
    if not np.isfinite(gradient.sum() + curvature.sum()):
        return
    bends, axes = np.linalg.eigh(curvature)
    slopes, low, high = gradient @ axes, np.full(2, -reach), np.full(2, reach)
    if bends[0] > 0:
        # A grid that hugs the ellipse, which may be far thinner than a cell of a square one.
        half = 1.05 * np.sqrt((slopes**2 / bends).sum() / bends)
        low, high = np.fmax(low, -slopes / bends - half), np.fmin(high, -slopes / bends + half)
    places = np.stack(np.meshgrid(*np.linspace(low, high, _SIDE).T), axis=-1)
    heights = (places * (slopes + bends * places / 2)).sum(axis=-1)
    lines = contour_generator(places[..., 0], places[..., 1], heights, line_type=LineType.Separate)
    fall = move @ (gradient + curvature @ move / 2)
    for level in (0.0, heights.min() * 0.55, heights.min() * 0.89) if bends[0] > 0 else (0.0, fall / 2, fall):
        for line in map(np.asarray, lines.lines(float(level))):
            yield np.where(norms(line)[:, None] <= reach, line @ axes.T, np.nan)
