"""A step's arithmetic as HTML."""

from collections.abc import Sequence
from html import escape

from gdviz.analysis.narration import Line, narrate
from gdviz.analysis.networks.backprop import Pick
from gdviz.analysis.vector_narration import as_vectors
from gdviz.markup import math_html, with_powers
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.scene.networks import pick_of
from gdviz.scene.results import RunResult
from gdviz.scene.scene import Scene

_MOST_AT_ONCE = 3

Working = list[str | Line]
"""Sentences and equations."""


def chosen_pick(scene: Scene, run: RunResult) -> Pick | None:
    return pick_of(scene, run.trace.problem) if "weight" in scene.display.choices else None


def working_of(run: RunResult, step: int, digits: int, pick: Pick | None = None) -> Working:
    """Of the step that leads to iterate `step`. At the start, and on a path from elsewhere, where the run stands.

    With a `pick`, a network's backpropagation to that weight comes first.
    """
    if step == 0 or run.trace.replay is None:
        return _standing(run, step, digits)
    explanation, count = run.replay.explain(step), run.points.shape[1]
    moved_most = abs(explanation.move).argsort()[::-1][:_MOST_AT_ONCE].tolist()
    chosen, has_vectors = sorted(moved_most) if count > _MOST_AT_ONCE else None, 1 < count <= _MOST_AT_ONCE
    told = narrate(explanation, "text", digits, chosen, pick or Pick(), for_vectors=has_vectors)
    sections: Working = []
    for heading, lines in told.sections.items() if pick else ():
        sections += [heading, *lines]
    parts: Working = [*sections, *told.remarks, *told.shared]
    if has_vectors:
        return [*parts, *as_vectors(explanation, told, digits)]
    for name, lines in told.coordinates.items():
        parts += lines if count == 1 else [f"For {symbol(name)}:", *lines]
    return parts


def _standing(run: RunResult, step: int, digits: int) -> Working:
    name, value = symbol(run.trace.problem.name), run.values[step]
    lines: Working = [Line(name, "", rounded(value, digits))] if value == value else []
    if run.points.shape[1]:
        lines.insert(0, Line("point" if step else "start", "", rounded_point(run.points[step], digits)))
        lines.append(Line(f"∇{name}", "", rounded_point(run.gradients[step], digits)))
    return lines


def line_html(line: Line) -> str:
    result = f"<span>{math_html(line.last_sign)}&nbsp;<b>{math_html(line.result)}</b></span>"
    return " ".join([*map(math_html, (line.equation, *line.working)), result])


def working_html(parts: Sequence[str | Line]) -> str:
    return "".join(
        f"<p>{with_powers(escape(part))}</p>" if isinstance(part, str) else f"<div>{line_html(part)}</div>"
        for part in parts
    )
