"""The arithmetic of the step that led to the playhead, and the walk through its phases."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QTextDocument, QTextOption
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from gdviz.analysis import narration
from gdviz.analysis.narration import Line, coordinate_names, narrate
from gdviz.analysis.vector_narration import as_vectors
from gdviz.figures.phases import explanation_of, phases_of
from gdviz.figures.view import NotReady
from gdviz.gui.document import Document
from gdviz.gui.look import MATH_SCALE
from gdviz.gui.menu_items import add_check, add_choice, filled_on_opening
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.picker import Picker
from gdviz.gui.spelling import math_span, with_powers
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, Combo, ElidedLabel, HtmlView, column, row
from gdviz.markup import is_long_list
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.solver import Explanation
from gdviz.problems.networks.problem import Perceptron
from gdviz.problems.problem import is_cheap
from gdviz.scene.networks import pick_of
from gdviz.scene.results import RunResult
from gdviz.scene.scene import with_display

_MOST_AT_ONCE = 3
_LONGEST_BESIDE = 26
_PADDING = 3
_SCALES = (1 / MATH_SCALE, 0.9, 1.0, 1.1, 1.2, 1.35, 1.5, 1.7, 1.9)
"""While presenting. At the least of them, the mathematics is as large as the other text."""
_STACKED_FROM = 1.2
"""Few lines fill the panel better with their numbers beneath them."""


def walk_phase(document: Document, forward: bool) -> None:
    """To the next or the previous phase, across the boundary between steps too."""
    result, playhead, phase = document.result, document.playhead, document.scene.display.phase
    if result is None or result.focus is None or not result.variables or not result.focus.trace.steps:
        return
    step = min(playhead.step, result.focus.trace.steps)
    wanted = None if phase is None else phase + (1 if forward else -1)
    if wanted is None or not 0 <= wanted < len(phases_of(result, step)):
        step += 1 if forward else -1 if phase is not None else 0
        is_a_step = 1 <= step <= result.focus.trace.steps
        wanted = None if not is_a_step else 0 if forward else len(phases_of(result, step)) - 1
    playhead.seek(max(0, min(step, result.focus.trace.steps)))
    document.edit(with_display(document.scene, phase=wanted))


class Inspector(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.heading, self.html = ElidedLabel("heading"), HtmlView("Arithmetic of the step")
        self.heading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.coordinate = Combo("Coordinate", lambda _: self.refresh(), "The coordinate to show")
        walk = partial(walk_phase, document)
        self.previous = Button("chevron-left", "Previous phase", partial(walk, False), tip="Previous phase (,)")
        self.next = Button("chevron-right", "Next phase", partial(walk, True), tip="Walk the step phase by phase (.)")
        self.options = Button("dots-horizontal", "Coordinates, digits and copying")
        self.options.setMenu(filled_on_opening(self, self._fill_options))
        self.tools = QWidget()
        buttons = row(self.previous, self.next, self.options, spacing=0)
        self.tools.setLayout(row((self.heading, 1), self.coordinate, buttons))
        self.picker = Picker(document)
        self.setLayout(column(self.picker, (self.html, 1)))
        self.html.anchorClicked.connect(self._switch_form)
        self.store = WorkerStore(document, self.refresh_if_shown)
        self._explanation: Explanation | None = None
        self._by_coordinate = False
        self._points, self._scale, self._is_stacked = 0.0, 1.0, False
        self._fitted_to: object = None

    def _fill_options(self, menu: QMenu) -> None:
        def set_digits(digits: str) -> None:
            self.document.edit(with_display(self.document.scene, digits=int(digits)))

        add_check(menu, "Coordinate by coordinate", self._by_coordinate, self._switch_form)
        counts = {str(count): str(count) for count in range(2, 18)}
        add_choice(menu, "Significant digits", counts, str(self.document.scene.display.digits), set_digits)
        menu.addSeparator()
        menu.addAction("Copy as text", lambda: self._copy(latex=False))
        menu.addAction("Copy as LaTeX", lambda: self._copy(latex=True))

    def _switch_form(self) -> None:
        self._by_coordinate = not self._by_coordinate
        self.refresh()

    def _copy(self, latex: bool) -> None:
        result = self.document.result
        if result and result.focus and self._explanation:
            write = narration.as_latex if latex else narration.as_text
            pick = pick_of(result.scene, self._explanation.solver.problem)
            text = write(self._explanation, result.focus.label, result.scene.display.digits, pick)
            QApplication.clipboard().setText(text)

    def refresh(self) -> None:
        result, digits = self.document.result, self.document.scene.display.digits
        run = result.focus if result else None
        step = min(self.document.playhead.step, run.trace.steps) if run else 0
        names = result.variables if result else ()
        self.coordinate.setVisible(len(names) > _MOST_AT_ONCE)
        self.coordinate.show_options(
            {name: symbol(name) for name in names},
            self.coordinate.currentData() if self.coordinate.currentData() in names else next(iter(names), ""),
        )
        self.coordinate.setFixedWidth(self.coordinate.snug_width())
        self.picker.refresh()
        self.next.setEnabled(bool(names))
        self.previous.setEnabled(bool(names))
        if run is None or step == 0:
            self._explanation = None
            self.heading.setText(f"{run.name}, the start" if run else "")
            self._show(lambda: self._start(run, digits) if run else "")
            return
        if run.trace.replay is None:
            self._explanation = None
            self.heading.setText(f"{run.name}, step {step:,}")
            self._show(partial(self._recorded, run, step, digits))
            return
        with suppress(NotReady):
            self._explanation = self._explain(run, step)
            self.heading.setText(f"{run.name}, step {self._explanation.step:,}")
            self._show(partial(self._rows, self._explanation, digits))

    def _show(self, rows: Callable[[], str]) -> None:
        def table(scale: float) -> str:
            self._is_stacked = scale >= _STACKED_FROM
            self._points = scale * self.html.fontInfo().pixelSize() * 72 / self.logicalDpiY()
            size = f" style='font-size: {self._points / min(scale, 1):.1f}pt'" if self.document.is_trying else ""
            return f"<table cellspacing=0 cellpadding={_PADDING}{size}>{rows()}</table>"

        self.html.show_html(self._filling(table) if self.document.is_trying else table(1), self.document.theme)

    def _filling(self, table: Callable[[float], str]) -> str:
        """At the largest scale that fits, with the height to spare shared among the rows.

        From step to step the scale only shrinks, so that the lines do not jump about.
        """
        room, result = self.html.contentsRect().size(), self.document.result
        shown = result and result.focus and result.focus.run.rule, self._explanation is None, self._by_coordinate
        key = room, self.html.fontInfo().pixelSize(), self.document.index, shown
        trial = QTextDocument(defaultFont=self.html.font(), textWidth=room.width())
        # A number that had to be broken then counts as too wide.
        trial.setDefaultTextOption(QTextOption())

        def overflows(scale: float) -> bool:
            trial.setHtml(table(scale))
            return trial.size().height() > room.height() or trial.size().width() > room.width()

        if key != self._fitted_to or overflows(self._scale):
            scales = [each for each in _SCALES if key != self._fitted_to or each <= self._scale]
            # Stacked lines may fit where smaller ones side by side do not, so every scale is tried.
            self._scale = next((each for each in reversed(scales) if not overflows(each)), scales[0])
        html = table(self._scale)
        spare = int(room.height() - trial.size().height()) // (2 * max(1, html.count("<tr>")))
        self._fitted_to, most = key, round(0.8 * self._scale * self.html.fontInfo().pixelSize())
        return f"<style>td {{padding: {_PADDING + max(0, min(spare, most))}px {_PADDING}px}}</style>{html}"

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.document.is_trying:
            self.refresh_if_shown()

    def _explain(self, run: RunResult, step: int) -> Explanation:
        if is_cheap(run.trace.problem):
            return explanation_of(run.replay, step)
        # Replaying a large problem from its checkpoint takes longer than a frame.
        return self.store.need("step", (run.trace, step), lambda: [explanation_of(run.replay, step)])

    def _start(self, run: RunResult, digits: int) -> str:
        name = symbol(run.trace.problem.name)
        lines = [Line(name, "", rounded(run.values[0], digits))]
        if run.points.shape[1]:
            lines.insert(0, Line("start", "", rounded_point(run.points[0], digits)))
            lines.append(Line(f"∇{name}", "", rounded_point(run.gradients[0], digits)))
        has_more = run.trace.replay and run.trace.steps and not self.document.is_trying
        return self._lines(lines) + (_remark("Step forward to see the arithmetic of step 1.") if has_more else "")

    def _recorded(self, run: RunResult, step: int, digits: int) -> str:
        name, value = symbol(run.trace.problem.name), run.values[step]
        lines = [Line(name, "", rounded(value, digits))] if value == value else []
        if run.points.shape[1]:
            point, before = run.points[step], run.points[step - 1]
            vectors = {"point": point, "move": point - before, f"∇{name}": run.gradients[step]}
            lines += [Line(label, "", rounded_point(vector, digits)) for label, vector in vectors.items()]
        return self._lines(lines) + _remark("This path was recorded elsewhere. Its arithmetic needs the original code.")

    def _rows(self, explanation: Explanation, digits: int) -> str:
        count = self.coordinate.count()
        has_vector_form = 1 < count <= _MOST_AT_ONCE
        chosen = [self.coordinate.currentIndex()] if count > _MOST_AT_ONCE else None
        pick, for_vectors = (
            pick_of(self.document.scene, explanation.solver.problem),
            has_vector_form and not self._by_coordinate,
        )
        told = narrate(explanation, "text", digits, chosen, pick, for_vectors=for_vectors)
        parts = [_remark(escape(heading)) + self._lines(lines) for heading, lines in told.sections.items()]
        parts += [*(_remark(with_powers(escape(remark))) for remark in told.remarks), self._lines(told.shared)]
        if for_vectors:
            parts.append(self._lines(as_vectors(explanation, told, digits)))
        else:
            for name, lines in told.coordinates.items():
                problem = explanation.solver.problem
                index = (
                    problem.architecture.index(problem.architecture.find(name))
                    if isinstance(problem, Perceptron)
                    else coordinate_names(problem).index(name)
                )
                move = f"{symbol(name)} goes {rounded(explanation.point[index], digits)} → {lines[-1].result}"
                parts += [_remark(self._maths(move)), self._lines(lines)]
        if has_vector_form and not self.document.is_trying:
            other = "Show as vectors" if self._by_coordinate else "Show each coordinate"
            parts.append(_remark(f"<a href='#form' style='text-decoration: none'>{other}</a>"))
        return "".join(parts)

    def _maths(self, text: str) -> str:
        return math_span(text, self._points)

    def _lines(self, lines: Sequence[Line]) -> str:
        def cells(line: Line) -> str:
            # A line breaks before a sign, not after it.
            working = re.sub(r" ([+−×⊙]) ", r" \1&nbsp;", " ".join(map(self._maths, line.working)))
            result = f"{self._maths(f'{line.last_sign} ')}<b>{self._maths(line.result)}</b>"
            result = result if is_long_list(line.result) else f"<nobr>{result}</nobr>"
            equation = self._maths(f"{line.equation} ")
            if self._is_stacked and (working or len(line.equation + line.result) > _LONGEST_BESIDE):
                beneath = f"{working}<br>{result}" if working else result
                return f"<td colspan=2>{equation}</td></tr><tr><td>&emsp;</td><td width=100%>{beneath}</td>"
            if self._is_stacked:
                return f"<td colspan=2>{equation} {result}</td>"
            # A long equation would push every line's numbers aside.
            if len(line.equation) > _LONGEST_BESIDE:
                return f"<td colspan=2>{equation}</td></tr><tr><td></td><td>{working} {result}</td>"
            return f"<td style='white-space: pre'>{equation}</td><td width=100%>{working} {result}</td>"

        return "".join(f"<tr>{cells(line)}</tr>" for line in lines)


def _remark(html: str) -> str:
    return f"<tr><td colspan=2 class=muted>{html}</td></tr>"
