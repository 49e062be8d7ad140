"""What the user can lay over the landscape. Each is drawn once, on the plane or the curve; the surface lifts it."""

import numpy as np

from gdviz.analysis.advice import curvatures
from gdviz.analysis.critical_points import MOST_VARIABLES, within
from gdviz.analysis.homework import read_homework
from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.figures import feasible
from gdviz.figures.geometry import segments
from gdviz.figures.ideas import IDEA, idea_layer
from gdviz.figures.layer import ARROW_LENGTH, Layer, Overlay, Viewport, arrow, has_plane, label
from gdviz.figures.maps import swarm
from gdviz.figures.marks import Arrows, Dots, Lines, Mark, Shape, Text
from gdviz.figures.phases import ARROWS, phase_layer
from gdviz.figures.probe import FOLLOW, LENS, heading_of, probe_is_shown, probe_of
from gdviz.figures.tables import overlays as table_overlays
from gdviz.figures.theme import faded
from gdviz.figures.view import Action, Choice, Frame, Toggle
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.problems.constraints.problem import constrained_of
from gdviz.problems.problem import HasVariables
from gdviz.problems.stored import Stored
from gdviz.scene.deck import is_question
from gdviz.scene.results import Result

FIELD = Toggle("field", "Gradient field")
CRITICAL = Toggle("critical", "Critical points")
HESSIAN = Toggle("hessian", "Curvature (Hessian)")

_FIELD_SPACING = 34.0
_MOST_NAMED = 12
_CRITICAL_SHAPES: dict[Outcome, Shape] = {
    Outcome.MINIMUM: "down",
    Outcome.MAXIMUM: "triangle",
    Outcome.SADDLE: "cross",
}


def _field(frame: Frame, viewport: Viewport) -> Layer:
    problem, theme = frame.subsampled, frame.theme

    def arrows() -> Mark:
        counts = np.clip(np.ptp(viewport.window, axis=1) * viewport.units / _FIELD_SPACING, 3, 40).astype(int)
        sides = [
            np.linspace(low, high, 2 * count + 1)[1::2]
            for (low, high), count in zip(viewport.window, counts, strict=True)
        ]
        places = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
        with np.errstate(all="ignore"):
            slopes = problem.gradients(viewport.plane.lift(places)) @ viewport.plane.basis.T
            sizes = norms(slopes * viewport.units)
            # Length shows rank, since slopes span many powers of ten.
            lengths = _FIELD_SPACING * (0.3 + 0.5 * np.argsort(np.argsort(sizes)) / len(sizes))
            halves = slopes * (lengths / sizes / 2)[:, None]
        return Arrows(places - halves, places + halves, faded(theme.muted, 0.8), 1.0)

    key = problem, viewport.plane, viewport.window, viewport.units, theme
    return Layer(ground=(frame.once(f"field on {viewport.name}", key, arrows),))


def _critical(frame: Frame, viewport: Viewport) -> Layer:
    problem, theme = frame.problem_as(HasVariables), frame.theme
    shown = dict(zip(viewport.plane.axes or (), viewport.window, strict=False))
    limits = tuple(shown.get(index, limit) for index, limit in enumerate(frame.result.limits))
    found = frame.once(f"critical points on {viewport.name}", (problem, limits), lambda: within(problem, limits))
    if not found:
        return Layer(notes=("No critical point was found in view.",) if has_plane(problem) else ())
    places, kinds = viewport.project(np.array([each.point for each in found])), [each.kind for each in found]
    size = 9.0 if len(found) <= _MOST_NAMED else 6.0
    dots = tuple(
        Dots(places[np.array(kinds) == kind], theme.ink, size, _CRITICAL_SHAPES.get(kind, "square"))
        for kind in dict.fromkeys(kinds)
    )
    if len(found) > _MOST_NAMED:
        return Layer(dots, notes=("▼ minimum   ▲ maximum   × saddle",) if has_plane(problem) else ())
    names = (label(at, kind, theme.ink, theme, np.array([0, -1.0])) for at, kind in zip(places, kinds, strict=True))
    return Layer((*dots, *names))


def _curvature_note(eigenvalues: Floats) -> str:
    low, high = eigenvalues[0], eigenvalues[-1]
    each = " and ".join(rounded(value, 4) for value in eigenvalues)
    parts = [
        f"Hessian: λ = {each}" if len(eigenvalues) <= 2 else f"Hessian: λ from {rounded(low, 4)} to {rounded(high, 4)}"
    ]
    if len(eigenvalues) > 1 and low * high > 0:
        parts.append(f"condition number {rounded(max(high / low, low / high), 4)}")
    if high > 0:
        parts.append(f"2/λmax = {rounded(2 / high, 4)}")
    return "; ".join(parts)


def _hessian(frame: Frame, viewport: Viewport) -> Layer:
    probe, theme = probe_of(frame), frame.theme
    if not (found := curvatures(frame.subsampled, probe)):
        return Layer(notes=("The Hessian is not defined here.",) if has_plane(frame.problem) else ())
    centre, marks = viewport.plane.project(probe), list[Mark]()
    for index in (0, -1) if has_plane(frame.problem) else ():
        eigenvalue = found[0][index]
        vector = viewport.sized(viewport.plane.basis @ found[1][index], 0.8 * ARROW_LENGTH)
        colour = theme.error if eigenvalue < 0 else theme.scaled
        way_out = ": a way out" if eigenvalue < 0 < found[0][-1] else ""
        marks += arrow(viewport, centre, vector, f"λ = {rounded(eigenvalue, 3)}{way_out}", colour, theme)
        marks.append(Arrows(centre[None], (centre - vector)[None], colour, 2.4))
    return Layer(tuple(marks), notes=(_curvature_note(found[0]),))


def _spectrum(frame: Frame, viewport: Viewport) -> Layer:
    """A quadratic's curvature is the same everywhere, so the window tells it unasked, but not as an answer."""
    if constrained_of(frame.problem):
        # There, λ is a multiplier.
        return Layer()
    is_welcome = frame.in_pane and not (frame.for_audience or is_question(frame.scene))
    eigenvalues = frame.problem.facts().get("hessian_eigenvalues") if is_welcome else None
    return Layer(notes=(_curvature_note(np.array(eigenvalues)),) if eigenvalues and not frame.shows(HESSIAN) else ())


def _lens(frame: Frame, viewport: Viewport) -> Layer:
    if not probe_is_shown(frame):
        return Layer()
    probe, theme = probe_of(frame), frame.theme
    centre, gradient = viewport.plane.project(probe), frame.subsampled.gradients(probe)
    (x0, x1), (y0, y1) = viewport.window
    name, value = symbol(frame.problem.name), rounded(float(frame.subsampled.values(probe)), 4)
    heading = viewport.sized(viewport.plane.basis @ heading_of(frame, viewport.plane), 44)
    marks = (
        Lines(segments(np.array([(x0, centre[1])]), np.array([(x1, centre[1])])), theme.carried, 1.4, (4, 3)),
        Lines(segments(np.array([(centre[0], y0)]), np.array([(centre[0], y1)])), theme.scaled, 1.4, (4, 3)),
        *arrow(viewport, centre, heading, "d", theme.step, theme),
        *arrow(viewport, centre, viewport.sized(viewport.plane.basis @ gradient), f"∇{name}", theme.gradient, theme),
        Dots(centre[None], theme.paper, 10.0, "diamond", theme.ink),
    )
    note = f"At {rounded_point(probe, 4)}: {name} = {value}, ∇{name} = {rounded_point(gradient, 4)}"
    return Layer(marks, notes=(note,))


def _homework(frame: Frame, viewport: Viewport) -> Layer:
    work, theme = frame.scene.work, frame.theme
    if not work.strip():
        return Layer()
    try:
        places = viewport.project(read_homework(work, frame.variables).points)
    except InputError:
        # The panel that holds the text names the fault.
        return Layer()
    return Layer((Lines(places, theme.ink, 1.4, (3, 2)), Dots(places[:200], theme.paper, 6.0, "square", theme.ink)))


def _optimum(frame: Frame, viewport: Viewport) -> Layer:
    if (optimum := frame.problem_as(HasVariables).optimum) is None:
        return Layer()
    place, theme = viewport.plane.project(optimum), frame.theme
    name = Text((place[0], place[1]), "optimum", theme.ink, (0.5, 0), (0, 13), 11, halo=theme.paper)
    return Layer((name,), beneath=(Dots(place[None], theme.ink, 19.0, "star", theme.paper),))


OVERLAYS = [
    feasible.SET,
    Overlay(_field, FIELD, has_plane),
    Overlay(_critical, CRITICAL, lambda problem: problem.layout.size <= MOST_VARIABLES),
    *table_overlays.OVERLAYS,
    *swarm.OVERLAYS,
    Overlay(_optimum, None, has_plane),
    Overlay(_homework),
    Overlay(_hessian, HESSIAN),
    Overlay(_spectrum, None, has_plane),
    Overlay(_lens, None, has_plane),
    feasible.BALANCE,
    Overlay(idea_layer),
    Overlay(phase_layer),
]


def controls(result: Result) -> list[Toggle | Action | Choice]:
    if isinstance(result.problem, Stored):
        return []
    toggles = [each.toggle for each in OVERLAYS if each.toggle and each.applies(result.problem)]
    return [*([FOLLOW] if result.scene.display.probe else []), ARROWS, LENS, *toggles, IDEA]


def layers(frame: Frame, viewport: Viewport, *beneath: Overlay) -> Layer:
    """`beneath` are the view's own."""
    if isinstance(frame.problem, Stored):
        return Layer()
    with np.errstate(all="ignore"):
        drawn = [
            each.draw(frame, viewport)
            for each in (*beneath, *OVERLAYS)
            if each.applies(frame.problem) and (not each.toggle or frame.shows(each.toggle))
        ]
    return Layer(*(sum(parts, ()) for parts in zip(*drawn, strict=True)))
