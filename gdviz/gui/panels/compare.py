"""The runs side by side: outcome, steps, final point and value, and below them the advice."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent

from gdviz.analysis.advice import at_a_glance
from gdviz.figures.view import NotReady
from gdviz.gui.document import Document
from gdviz.gui.look import GAP
from gdviz.gui.panels.panel import Panel
from gdviz.gui.rich_text import as_html
from gdviz.gui.slider import Slider
from gdviz.gui.spelling import GLANCE_DIGITS, number, place, with_powers
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import HtmlView, column, single_shot
from gdviz.notation import symbol
from gdviz.optim.outcomes import Outcome
from gdviz.render.canvas import Canvas
from gdviz.scene.reports import findings_lines, named_findings
from gdviz.scene.results import Result, RunResult
from gdviz.scene.scene import Display

_REST_MILLISECONDS = 60
_LONGEST_NAME = 28
_MOST_PARTS = 3


def shared_remarks(remarks: Mapping[RunResult, list[str]]) -> dict[tuple[RunResult, ...], list[str]]:
    """Each remark once, under all the runs that it is about."""
    grouped: dict[tuple[RunResult, ...], list[str]] = {}
    for remark in dict.fromkeys(each for own in remarks.values() for each in own):
        grouped.setdefault(tuple(run for run, own in remarks.items() if remark in own), []).append(remark)
    return grouped


def _measures(run: RunResult) -> dict[tuple[str, str], float]:
    """The findings that are few enough numbers to make columns, by the finding and its part."""
    found: dict[tuple[str, str], float] = {}
    for name, value in named_findings(run).items():
        parts = value if isinstance(value, Mapping) else {"": value}
        if len(parts) <= _MOST_PARTS and all(isinstance(each, int | float) for each in parts.values()):
            found |= {(name.replace("_", " ").capitalize(), part): each for part, each in parts.items()}
    return found


def _headings(usual: list[str], measures: list[tuple[str, str]]) -> str:
    """A finding's name stands over its parts."""
    lower = _row([escape(each) for each in (*usual, *(part or name for name, part in measures))], "class=muted")
    if not any(part for _, part in measures):
        return lower
    spans = groupby(name if part else "" for name, part in measures)
    upper = "".join(f"<td colspan={len(list(own))} align=center class=muted>{escape(name)}</td>" for name, own in spans)
    return f"<tr><td colspan={len(usual)}></td>{upper}</tr>{lower}"


class Compare(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.html = HtmlView("Comparison of the runs")
        self.html.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.setLayout(column(self.html))
        self.store = WorkerStore(document, self.refresh_if_shown, gives_way=True)
        # Nobody reads this in mid-drag, so it gives the frames to the plots.
        self._rest = single_shot(self, _REST_MILLISECONDS, self._write_at_rest)
        self._title: str | None = None

    def refresh(self) -> None:
        if (result := self.document.result) and result.problem.title != self._title:
            self._write()
        else:
            self._rest.start()

    def _write_at_rest(self) -> None:
        window = self.window()
        is_held = any(each.is_held for each in window.findChildren(Canvas))
        if is_held or any(each.is_dragged for each in window.findChildren(Slider)):
            self._rest.start()
        else:
            self._write()

    def showEvent(self, event: QShowEvent) -> None:
        self._write()

    def _write(self) -> None:
        if (result := self.document.result) is None:
            return
        self._title = result.problem.title
        finished = [run for run in result.shown if run.outcome]
        key = (tuple(run.trace for run in finished), result.limits)
        advice: dict[object, str] = {}
        with suppress(NotReady):
            advice = self.store.need("advice", key, lambda: [{run.trace: run.advice for run in finished}], slow=True)
        digits = result.scene.display.digits
        remarks = {run: list(self._remarks(run, advice.get(run.trace, ""), digits)) for run in finished}
        said = (
            f"{self._about(runs, result)}&nbsp; {with_powers(escape(' '.join(sentences)))}"
            for runs, sentences in shared_remarks(remarks).items()
        )
        below = "".join(f"<p style='margin: {GAP}px 0 0 0'>{each}</p>" for each in said)
        # Until more digits are asked for, these are numbers to glance at, which give up digits to fit.
        is_glance = digits <= Display().digits
        for shown in (digits, min(digits, GLANCE_DIGITS)) if is_glance else (digits,):
            self.html.show_html(self._table(result, shown, is_glance) + below, self.document.theme)
            if self.html.document().size().width() <= self.html.viewport().width():
                break

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._rest.start()

    def _remarks(self, run: RunResult, advice: str, digits: int) -> Iterator[str]:
        yield from filter(None, re.split(r"(?<=\.) (?=[A-Z])", advice))
        yield from filter(None, [run.spread])
        in_columns = tuple(f"{name}:" for name, _ in _measures(run))
        yield from (f"{line}." for line in findings_lines(run, digits) if not line.startswith(in_columns))

    def _name(self, run: RunResult) -> str:
        name, theme = run.name, self.document.theme
        if len(name) > _LONGEST_NAME and "$" not in name:
            name = f"{name[: _LONGEST_NAME - 1]}…"
        html = as_html(name, theme.ink, self.html.fontInfo().pixelSize())
        return f"<span style='color:{theme.pen(run.run.colour).colour}'>●</span>&nbsp;<b>{html}</b>"

    def _about(self, runs: tuple[RunResult, ...], result: Result) -> str:
        return "<b>All runs</b>" if len(runs) == len(result.shown) > 1 else " ".join(map(self._name, runs))

    def _table(self, result: Result, digits: int, is_glance: bool) -> str:
        numbers = {run: _measures(run) for run in result.shown}
        measures = list(dict.fromkeys(name for own in numbers.values() for name in own))
        has_points = bool(result.variables) and not (measures and result.problem.report.terms)
        headings = ["Run", "Outcome", "Steps", *(["Final point"] if has_points else [])]
        rows = [_headings([*headings, f"Final {symbol(result.value_name)}"], measures)]
        few = min(digits, GLANCE_DIGITS) if is_glance else digits
        for run in result.shown:
            outcome = run.outcome.replace("-", " ") if run.outcome else "running…"
            if run.trace.fault:
                outcome = "exception"
            elif run.outcome == Outcome.STEP_LIMIT and not run.trace.replay:
                outcome = "ended"
            if run.outcome in (Outcome.DIVERGED, Outcome.UNDEFINED) or run.trace.fault:
                outcome = f"<span class=error>{outcome}</span>"
            end = at_a_glance(run.trace) if is_glance else run.points[-1]
            cells = [self._name(run), outcome, f"{run.trace.steps:,}", *([place(end, few)] if has_points else [])]
            cells.append(number(run.values[-1], digits) if run.outcome else "")
            cells += [number(numbers[run][name], digits) if name in numbers[run] else "" for name in measures]
            rows.append(_row(cells))
        return f"<table width=99% cellspacing=0 cellpadding=2>{''.join(rows)}</table>"


def _row(cells: list[str], attributes: str = "") -> str:
    """Two columns of words, and then numbers."""

    def cell(index: int, html: str) -> str:
        style = f"white-space: pre; padding-left: {GAP if index else 0}px"
        return f"<td {attributes} align={'left' if index < 2 else 'right'} valign=bottom style='{style}'>{html}</td>"

    return f"<tr>{''.join(cell(*each) for each in enumerate(cells))}</tr>"
