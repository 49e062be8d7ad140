"""The calculus lens's own views: the partial derivatives, and the directional derivative."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gdviz.analysis.grids import defined, robust_range
from gdviz.arrays import Floats, norms
from gdviz.figures.axes import linear_axes, padded, plot_area, to_scale
from gdviz.figures.curve import broken_at_jumps, through
from gdviz.figures.layer import label
from gdviz.figures.marks import Arrows, Box, Dots, Entry, Figure, Lines, Mark, Polygon
from gdviz.figures.probe import FOLLOW, heading_of, probe_of, step_taken
from gdviz.figures.terrain import moved_on, plane_of, window_of
from gdviz.figures.theme import faded
from gdviz.figures.view import Frame, Gesture, View, has
from gdviz.notation import agrees, as_shown, rounded, symbol
from gdviz.problems.problem import HasVariables, is_cheap
from gdviz.scene.scene import Scene, with_display


def _profile(
    frame: Frame, direction: Floats, span: tuple[float, float], at: float, labels: tuple[str, str], colour: str
) -> tuple[Figure, float]:
    """f along a line through the probe, with its tangent. `at` is the probe's place on the axis."""
    probe, problem, area = probe_of(frame), frame.subsampled, plot_area(frame.box)
    xs = np.linspace(*span, 241 if is_cheap(problem) else 41)
    values = defined(problem.values(probe + (xs - at)[:, None] * direction))
    place, slope = np.array([at, float(problem.values(probe))]), float(problem.gradients(probe) @ direction)
    window = span, padded(*robust_range(values), 0.15)
    marks = (
        Lines(broken_at_jumps(xs, values), colour, 2.2),
        Lines(through(place, slope, span), frame.theme.gradient, 1.5, (5, 3)),
        Dots(place[None], frame.theme.paper, 10.0, "diamond", frame.theme.ink),
    )
    return Figure(area, window, marks, (), linear_axes(labels, window, area), True), slope


def _halves(box: Box, share: float = 0.5) -> tuple[Box, Box]:
    return box.split(share, stacked=box.height > 0.9 * box.width)


def _partials(frame: Frame) -> list[Figure]:
    plane, name, theme = plane_of(frame.result), symbol(frame.problem.name), frame.theme
    window, labels = window_of(frame.result, plane), plane.labels if plane.axes else plane.short_labels
    figures = []
    with np.errstate(all="ignore"):
        centre = plane.project(probe_of(frame))
        for index, (box, colour) in enumerate(zip(_halves(frame.box), (theme.carried, theme.scaled), strict=True)):
            figure, slope = _profile(
                frame.within(box), plane.basis[index], window[index], centre[index], (labels[index], name), colour
            )
            figures.append(
                replace(
                    figure, notes=(f"∂{name}/∂{labels[index]} = {rounded(slope, 5)}",), subject=index, notes_on_top=True
                )
            )
    return figures


def _slide_probe(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    plane, probe = plane_of(frame.result), probe_of(frame)
    place = plane.project(probe)
    assert isinstance(figure.subject, int)
    place[figure.subject] = figure.to_data(gesture.at)[0]
    moved = moved_on(plane, probe, place, window_of(frame.result, plane))
    return None if gesture.kind == "wheel" else with_display(frame.scene, probe=tuple(moved.tolist()))


def _dial(frame: Frame, gradient: Floats, heading: Floats) -> Figure:
    """Both vectors are on the plane. The two small circles trace the slope in each direction."""
    theme, area, name = frame.theme, frame.box.inset(4, 4, 4, 4), symbol(frame.problem.name)
    turns = np.linspace(0, 2 * np.pi, 97)
    circle, origin = np.column_stack([np.cos(turns), np.sin(turns)]), np.zeros((1, 2))
    marks: list[Mark] = [Lines(circle, theme.muted)]
    note = "The gradient is zero, so every direction is level."
    if 0 < (size := float(norms(gradient))) < np.inf:
        up = gradient / size
        behind = np.arctan2(up[1], up[0]) + np.pi / 2 + turns / 2
        cosine = float(np.clip(up @ heading / (norms(heading) or 1), -1, 1))
        marks += [
            Polygon(np.column_stack([np.cos(behind), np.sin(behind)]), faded(theme.scaled, 0.16)),
            Lines((circle + up) / 2, faded(theme.gradient, 0.6)),
            Lines((circle - up) / 2, theme.scaled),
            label(-up, "downhill", theme.scaled, theme, -up),
            Arrows(origin, up[None], theme.gradient, 2.4),
            label(up, f"∇{name}", theme.gradient, theme, up),
            Dots(abs(cosine) * heading[None], theme.step, 7.0),
        ]
        angle = np.round(np.degrees(np.arccos(cosine)))
        shown = as_shown(size, 3) * as_shown(round(np.cos(np.radians(angle)), 15), 15)
        sign = "=" if agrees(shown, size * cosine, 3) else "≈"
        note = f"‖∇{name}‖ cos θ = {rounded(size, 3)} cos {angle:.0f}° {sign} {rounded(size * cosine, 3)}"
    marks += [
        Arrows(origin, heading[None], theme.step, 2.4),
        label(0.6 * heading, "d", theme.step, theme, heading[::-1] * (1, -1)),
    ]
    return Figure(area, to_scale(((-1.7, 1.7), (-1.9, 1.4)), area), tuple(marks), notes=(note,), subject="dial")


def _along(frame: Frame, heading: Floats, reach: float) -> Figure:
    theme, move = frame.theme, step_taken(frame)
    taken = float(move @ heading) if move is not None and frame.scene.display.angle is None else None
    reach = min(max(4 * taken, 1e-9 * reach), max(reach, 1.3 * taken)) if taken else reach
    name = symbol(frame.problem.name)
    figure, _ = _profile(frame, heading, (-0.4 * reach, reach), 0.0, ("λ", f"{name}(x + λd)"), theme.muted)
    if not taken:
        return figure
    place = np.array([taken, float(frame.subsampled.values(probe_of(frame) + taken * heading))])
    step = (Dots(place[None], theme.step, 9.0), label(place, "the step", theme.step, theme, np.array([1.0, 1.0])))
    return replace(figure, marks=(*figure.marks, *step))


def _directions(frame: Frame) -> list[Figure]:
    plane, (first, second) = plane_of(frame.result), _halves(frame.box, 0.47)
    reach = float(np.ptp(window_of(frame.result, plane), axis=1).min()) / 4
    with np.errstate(all="ignore"):
        heading, gradient = heading_of(frame, plane), frame.subsampled.gradients(probe_of(frame))
        on_plane = plane.basis @ heading
        dial = _dial(frame.within(first), plane.basis @ gradient, on_plane / (norms(on_plane) or 1))
        return [dial, _along(frame.within(second), heading, reach)]


def _turn_dial(frame: Frame, figure: Figure, gesture: Gesture) -> Scene | None:
    if figure.subject != "dial" or gesture.kind == "wheel":
        return None
    x, y = figure.to_data(gesture.at)
    return with_display(frame.scene, angle=float(np.round(np.degrees(np.arctan2(y, x)))))


def _key(text: str) -> Callable[[Frame], Sequence[Entry]]:
    return lambda frame: [Entry(text, frame.theme.gradient, None, (3, 2))]


def _lens_view(
    name: str,
    title: str,
    build: Callable[[Frame], list[Figure]],
    key: str,
    respond: Callable[[Frame, Figure, Gesture], Scene | None],
) -> View:
    needs = "a function of two or more variables"
    return View(name, title, has(HasVariables, 2), build, needs, _key(key), lambda result: [FOLLOW], respond)


PARTIALS = _lens_view("partials", "Partial derivatives", _partials, "tangent", _slide_probe)
DIRECTIONS = _lens_view("directions", "Directional derivative", _directions, "first-order Taylor line", _turn_dial)
