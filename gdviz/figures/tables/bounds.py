"""The running mean of ‖∇J‖² over several seeds, beside the bounds that the theory gives."""

import math
from collections.abc import Iterator

import numpy as np

from gdviz.analysis.bounds import Theory, theory_settings, unmet_assumption
from gdviz.analysis.bounds_study import SEEDS, Study, study
from gdviz.arrays import Floats
from gdviz.errors import InputError
from gdviz.figures.axes import Scale, padded, plot_area
from gdviz.figures.marks import Figure, Lines, Mark, Polygon, Text
from gdviz.figures.theme import faded
from gdviz.figures.view import Action, Frame, Gesture, NotReady, View
from gdviz.notation import rounded
from gdviz.problems.l1 import HasL1
from gdviz.problems.problem import HasVariables
from gdviz.problems.sums.problem import FiniteSum
from gdviz.scene.edits import with_setting
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Scene

THEORY_RATE = "Use the theory's rate"
_BOUND_DASH, _BEST_DASH = (5.0, 3.0), (1.0, 2.5)
_NOTE_LETTER, _NOTE_LINE = 5.9, 13.8
_MOST_DECADES = 24


def with_theory_rate(result: Result) -> Scene:
    """For the run in focus."""
    if (run := result.focus) is None:
        return result.scene
    if reason := unmet_assumption(run.replay.solver):
        raise InputError(f"There is no rate from the theory for {run.name}: {reason}.")
    scene = result.scene
    with np.errstate(all="ignore"):
        for name, value in theory_settings(run.replay.solver, scene.steps).items():
            scene = with_setting(scene, run.index, name, value)
    return scene


def _studies(frame: Frame) -> list[tuple[RunResult, Study]]:
    def studied(run: RunResult) -> Study | None:
        solver, steps = run.replay.solver, frame.scene.steps
        try:
            return frame.store.need(f"study {run.index}", run.trace, lambda: study(solver, steps), slow=True)
        except NotReady:
            return None

    # All are asked for before any is missed, so that the worker takes them in turns.
    found = [(run, studied(run)) for run in frame.result.shown if run.trace.replay]
    if any(each is None for _, each in found):
        raise NotReady
    return [(run, each) for run, each in found if each]


def _logs(counts: Floats, values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.column_stack([np.log10(counts), np.log10(np.clip(np.nan_to_num(values, nan=np.inf), 1e-300, 1e300))])


def _run_marks(frame: Frame, run: RunResult, found: Study) -> Iterator[Mark]:
    pen, counts, theory = frame.pen(run), found.counts, found.theory
    edges = _logs(counts, found.means.min(axis=0)), _logs(counts, found.means.max(axis=0))[::-1]
    if len(found.means) > 1:
        yield Polygon(np.concatenate(edges), faded(pen.colour, 0.2))
    yield Lines(_logs(counts, found.means.mean(axis=0)), pen.colour, 2.2, pen.dash)
    if theory.failure or not theory.gap:
        return
    yield Lines(bound := _logs(counts, theory.bound(counts)), pen.colour, 1.4, _BOUND_DASH)
    if theory.is_biased or theory.is_exact:
        yield _tag(bound[-1], "O(1/T)", pen.colour)
    elif theory.variance:
        # Only near the end, since at each T it belongs to another rate than this run's.
        late = counts[counts >= counts[-1] / 8]
        yield Lines(best := _logs(late, theory.best_bound(late)), pen.colour, 1.4, _BEST_DASH)
        yield _tag(best[-1], "O(1/√T)", pen.colour)


def _tag(at: Floats, text: str, colour: str) -> Text:
    return Text((at[0], at[1]), text, colour, (0, 0.5), (4, 0), 11)


def _heights(studies: list[Study]) -> tuple[float, float]:
    """A run that diverges leaves the top, rather than flattening the others."""
    curves = [each.means for each in studies] + [
        curve(each.counts)
        for each in studies
        if not each.theory.failure
        for curve in (each.theory.bound, each.theory.best_bound)
    ]
    levels = np.concatenate([np.zeros(0), *map(np.ravel, curves)])
    levels = np.log10(levels[np.isfinite(levels) & (levels > 0)])
    if not len(levels):
        return -1.0, 1.0
    firsts = [float(curve.flat[0]) for curve in curves if 0 < curve.flat[0] < math.inf]
    top = min(float(levels.max()), math.log10(max(firsts, default=1.0)) + 2)
    return padded(max(min(float(levels.min()), top), top - _MOST_DECADES), top)


def _constants(theory: Theory) -> str:
    whose = "exact, the largest of any row" if theory.is_biased else "exact"
    parts = [f"L = {rounded(theory.smoothness, 4)} ({whose})"] if theory.smoothness else []
    parts.append("σ² = 0 (exact)" if theory.is_exact else f"σ² ≈ {rounded(theory.variance, 3)} (estimated)")
    gap = rounded(theory.gap, 4)
    return ", ".join([*parts, f"Δ = {gap} (exact)" if theory.gap_is_exact else f"Δ ≤ {gap} (estimated from J ≥ 0)"])


def _notes(studies: list[tuple[RunResult, Study]], focus: RunResult | None) -> Iterator[str]:
    for run, found in sorted(studies, key=lambda pair: pair[0] is not focus):
        theory = found.theory
        if run is focus:
            yield f"{run.name}: {_constants(theory)}."
        if run is focus and theory.smoothness and not theory.is_exact:
            reach = theory.rate * theory.smoothness
            # Unlike a power, a product overflows without raising.
            allowed = reach * reach * found.estimate_sum
            verb, sign = ("holds", "≤") if found.error_sum <= allowed else ("fails", ">")
            sides = f"ΣE‖v − ∇J‖² ≈ {rounded(found.error_sum, 3)} {sign} η²L²ΣE‖v‖² ≈ {rounded(allowed, 3)}"
            yield f"The condition for O(1/T) {verb}: {sides}."
        if theory.failure:
            yield f"No bound for {run.name}: {theory.failure}."
        elif run is focus and (theory.is_biased or theory.is_exact):
            yield "Dashed: the bound 2Δ/(ηT)."
        elif run is focus:
            yield "Dashed: the bound 2Δ/(ηT) + ηLσ². Dotted: its lowest over all η."


def _build(frame: Frame) -> list[Figure]:
    studies = sorted(_studies(frame), key=lambda pair: pair[0] is frame.result.focus)
    notes, box = list(_notes(studies, frame.result.focus)), frame.box
    lines = np.cumsum([math.ceil(len(note) * _NOTE_LETTER / max(box.width - 18, 1)) for note in notes])
    kept = int(np.searchsorted(lines * _NOTE_LINE, 0.42 * box.height, side="right"))
    room = float(lines[kept - 1]) * _NOTE_LINE + 4 if kept else 0.0
    area = plot_area(box.inset(top=12, right=34, bottom=room))
    span = 0.0, math.log10(max((each.counts[-1] for _, each in studies), default=10))
    with np.errstate(all="ignore"):
        heights = _heights([each for _, each in studies])
        marks = [mark for run, each in studies for mark in _run_marks(frame, run, each)]
    now = np.column_stack([[math.log10(max(frame.step, 1))] * 2, heights])
    axes = Scale(True).axis("steps T", span, area.width), Scale(True).axis("mean ‖∇J‖²", heights, 1.4 * area.height)
    tags = [mark for mark in marks if isinstance(mark, Text)]
    curves = (Lines(now, faded(frame.theme.muted, 0.5)), *(mark for mark in marks if mark not in tags))
    heading = f"Running mean of ‖∇J‖²; a band spans {SEEDS} seeds"
    return [
        Figure(area, (span, heights), curves, (), axes, True, heading=heading, subject="steps"),
        Figure(
            area._replace(left=area.right, width=52),
            ((span[1], span[1] + 1), heights),
            _apart(tags, heights, area.height),
        ),
        Figure(box.inset(4, box.height - room - 2), ((0, 1), (0, 1)), notes=tuple(notes[:kept])),
    ]


def _apart(tags: list[Text], heights: tuple[float, float], length: float) -> tuple[Text, ...]:
    """Those that have room, the run in focus first."""
    kept: list[Text] = []
    for tag in reversed(tags):
        if all(abs(tag.at[1] - other.at[1]) / (heights[1] - heights[0]) * length > 12 for other in kept):
            kept.append(tag)
    return tuple(kept)


def _seek(frame: Frame, figure: Figure, gesture: Gesture) -> int | None:
    if gesture.kind == "wheel" or not figure.subject:
        return None
    return round(10 ** float(np.clip(figure.to_data(gesture.at)[0], *figure.window[0])))


VIEW = View(
    "bounds",
    "Bounds",
    lambda problem: (
        isinstance(problem, FiniteSum) and isinstance(problem, HasVariables) and not isinstance(problem, HasL1)
    ),
    _build,
    "a table, and no L1 penalty",
    controls=lambda result: [Action(THEORY_RATE, lambda frame: with_theory_rate(frame.result))],
    respond=_seek,
)
