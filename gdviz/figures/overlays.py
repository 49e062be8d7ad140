"""What the user can lay over the landscape. Each is drawn once, on the plane; the surface lifts it."""

from collections.abc import Iterator

import numpy as np

from gdviz.analysis.advice import curvatures
from gdviz.analysis.critical_points import MOST_VARIABLES, CriticalPoint, within
from gdviz.analysis.homework import read_homework
from gdviz.arrays import Floats, norms
from gdviz.errors import InputError
from gdviz.figures.geometry import segments
from gdviz.figures.layer import ARROW_LENGTH, Layer, Overlay, Stage, arrow, joined, label
from gdviz.figures.maps import swarm
from gdviz.figures.marks import Arrows, Dots, Lines, Mark, Shape, Text
from gdviz.figures.phases import ARROWS, phase_layer
from gdviz.figures.probe import FOLLOW, LENS, heading_of, probe_is_shown, probe_of
from gdviz.figures.tables import overlays as table_overlays
from gdviz.figures.theme import Theme, faded
from gdviz.figures.view import Action, Frame, Toggle
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.outcomes import Outcome
from gdviz.problems.problem import HasVariables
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


def _field(frame: Frame, stage: Stage) -> Layer:
    problem, theme = frame.subsampled, frame.theme

    def arrows() -> Mark:
        counts = np.clip(np.ptp(stage.window, axis=1) * stage.units / _FIELD_SPACING, 3, 40).astype(int)
        sides = [
            np.linspace(low, high, 2 * count + 1)[1::2] for (low, high), count in zip(stage.window, counts, strict=True)
        ]
        places = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 2)
        with np.errstate(all="ignore"):
            slopes = problem.gradients(stage.plane.lift(places)) @ stage.plane.basis.T
            sizes = norms(slopes * stage.units)
            # Length shows rank, since slopes span many powers of ten.
            lengths = _FIELD_SPACING * (0.3 + 0.5 * np.argsort(np.argsort(sizes)) / len(sizes))
            halves = slopes * (lengths / sizes / 2)[:, None]
        return Arrows(places - halves, places + halves, faded(theme.muted, 0.8), 1.0)

    return Layer(ground=(frame.once(f"field on {stage.name}", (problem, stage.plane, stage[2:], theme), arrows),))


def critical_points_in_view(frame: Frame, stage: Stage) -> list[CriticalPoint]:
    problem, shown = frame.problem_as(HasVariables), dict(zip(stage.plane.axes or (), stage.window, strict=False))
    limits = tuple(shown.get(index, limit) for index, limit in enumerate(frame.result.limits))
    return frame.once(f"critical_points on {stage.name}", (problem, limits), lambda: within(problem, limits))


def critical_point_marks(critical_points: list[CriticalPoint], places: Floats, theme: Theme) -> Iterator[Mark]:
    kinds = np.array([each.kind for each in critical_points])
    for kind in dict.fromkeys(each.kind for each in critical_points):
        yield Dots(
            places[kinds == kind],
            theme.ink,
            9.0 if len(critical_points) <= _MOST_NAMED else 6.0,
            _CRITICAL_SHAPES.get(kind, "square"),
        )
    for critical, place in zip(critical_points, places, strict=True) if len(critical_points) <= _MOST_NAMED else ():
        yield label(place, critical.kind, theme.ink, theme, np.array([0, -1.0]))


def _critical(frame: Frame, stage: Stage) -> Layer:
    critical_points = critical_points_in_view(frame, stage)
    if not critical_points:
        return Layer(notes=("No critical point was found in view.",))
    places = stage.plane.project(np.array([each.point for each in critical_points]))
    key = ("▼ minimum   ▲ maximum   × saddle",) if len(critical_points) > _MOST_NAMED else ()
    return Layer(tuple(critical_point_marks(critical_points, places, frame.theme)), notes=key)


def curvature_note(eigenvalues: Floats) -> str:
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


def _hessian(frame: Frame, stage: Stage) -> Layer:
    probe, theme = probe_of(frame), frame.theme
    if not (found := curvatures(frame.subsampled, probe)):
        return Layer(notes=("The Hessian is not defined here.",))
    centre, marks = stage.plane.project(probe), list[Mark]()
    for index in (0, -1):
        eigenvalue, vector = (
            found[0][index],
            stage.sized(stage.plane.basis @ found[1][index], 0.8 * ARROW_LENGTH),
        )
        colour = theme.error if eigenvalue < 0 else theme.scaled
        way_out = ": a way out" if eigenvalue < 0 < found[0][-1] else ""
        marks += arrow(stage, centre, vector, f"λ = {rounded(eigenvalue, 3)}{way_out}", colour, theme)
        marks.append(Arrows(centre[None], (centre - vector)[None], colour, 2.4))
    return Layer(tuple(marks), notes=(curvature_note(found[0]),))


def _lens(frame: Frame, stage: Stage) -> Layer:
    if not probe_is_shown(frame):
        return Layer()
    probe, theme = probe_of(frame), frame.theme
    centre, gradient = stage.plane.project(probe), frame.subsampled.gradients(probe)
    (x0, x1), (y0, y1) = stage.window
    marks = [
        Lines(segments(np.array([(x0, centre[1])]), np.array([(x1, centre[1])])), theme.carried, 1.4, (4, 3)),
        Lines(segments(np.array([(centre[0], y0)]), np.array([(centre[0], y1)])), theme.scaled, 1.4, (4, 3)),
        *arrow(
            stage,
            centre,
            stage.sized(stage.plane.basis @ heading_of(frame, stage.plane), 44),
            "d",
            theme.step,
            theme,
        ),
        *arrow(
            stage,
            centre,
            stage.sized(stage.plane.basis @ gradient),
            f"∇{symbol(frame.problem.name)}",
            theme.gradient,
            theme,
        ),
        Dots(centre[None], theme.paper, 10.0, "diamond", theme.ink),
    ]
    name = symbol(frame.problem.name)
    value = rounded(float(frame.subsampled.values(probe)), 4)
    return Layer(
        tuple(marks),
        notes=(f"At {rounded_point(probe, 4)}: {name} = {value}, ∇{name} = {rounded_point(gradient, 4)}",),
    )


def homework_points(frame: Frame) -> Floats | None:
    try:
        return read_homework(frame.scene.work, frame.variables).points if frame.scene.work.strip() else None
    except InputError:
        # The panel that holds the text names the fault.
        return None


def homework_marks(places: Floats, theme: Theme) -> tuple[Mark, ...]:
    return Lines(places, theme.ink, 1.4, (3, 2)), Dots(places[:200], theme.paper, 6.0, "square", theme.ink)


def _homework(frame: Frame, stage: Stage) -> Layer:
    points = homework_points(frame)
    return Layer() if points is None else Layer(homework_marks(stage.plane.project(points), frame.theme))


def _optimum(frame: Frame, stage: Stage) -> Layer:
    if (optimum := frame.problem_as(HasVariables).optimum) is None:
        return Layer()
    place, theme = stage.plane.project(optimum), frame.theme
    return Layer(
        (
            Dots(place[None], theme.ink, 11.0, "star"),
            Text((place[0], place[1]), "optimum", theme.ink, (0.5, 0), (0, 8), 11),
        )
    )


OVERLAYS = [
    Overlay(_field, FIELD),
    Overlay(_critical, CRITICAL, lambda problem: problem.layout.size <= MOST_VARIABLES),
    *table_overlays.OVERLAYS,
    *swarm.OVERLAYS,
    Overlay(_optimum),
    Overlay(_homework),
    Overlay(_hessian, HESSIAN),
    Overlay(_lens),
    Overlay(phase_layer),
]


def controls(result: Result) -> list[Toggle | Action]:
    toggles = [each.toggle for each in OVERLAYS if each.toggle and each.applies(result.problem)]
    return [*[FOLLOW] * bool(result.scene.display.probe), ARROWS, LENS, *toggles]


def layers(frame: Frame, stage: Stage) -> Layer:
    with np.errstate(all="ignore"):
        drawn = [
            each.draw(frame, stage)
            for each in OVERLAYS
            if each.applies(frame.problem) and (not each.toggle or frame.shows(each.toggle))
        ]
    return joined(drawn)
