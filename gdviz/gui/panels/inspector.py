"""The arithmetic of the step that led to the playhead, and the walk through its phases."""

from collections.abc import Sequence
from contextlib import suppress
from html import escape

from PySide6.QtCore import QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QApplication, QMenu, QSpinBox

from gdviz.analysis import narration
from gdviz.analysis.narration import Line, coordinate_names, narrate
from gdviz.figures.phases import explanation_of, phases_of
from gdviz.figures.view import NotReady
from gdviz.formula.typesetting import typeset
from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, Combo, ElidedLabel, HtmlView, column, described, hand_back_keys, row
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.optim.solver import Explanation
from gdviz.problems.problem import is_cheap
from gdviz.render.painter import svg_image
from gdviz.scene.results import RunResult
from gdviz.scene.scene import with_display

_MOST_AT_ONCE = 3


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
        self.coordinate = Combo("Coordinate", lambda _: self.refresh(), "The coordinate to show")
        self.previous = Button(
            "chevron-left",
            "Previous phase",
            lambda: walk_phase(document, False),
            tip="Previous phase of the step (,)",
        )
        self.next = Button(
            "chevron-right",
            "Next phase",
            lambda: walk_phase(document, True),
            "Phase",
            "Walk through the step, phase by phase (.)",
        )
        self.digits = described(QSpinBox(minimum=2, maximum=17, suffix=" digits"), "Significant digits")
        self.digits.valueChanged.connect(
            lambda digits: document.edit(with_display(document.scene, digits=digits), "digits")
        )
        self.digits.editingFinished.connect(lambda: hand_back_keys(self.digits))
        self.copy = Button("content-copy", "Copy the arithmetic")
        self.copy.setMenu(menu := QMenu(self))
        menu.addAction("Copy as text", lambda: self._copy(latex=False))
        menu.addAction("Copy as LaTeX", lambda: self._copy(latex=True))
        tools = row(
            (self.heading, 1), self.coordinate, self.previous, self.next, self.digits, self.copy, margin=3, spacing=2
        )
        self.setLayout(column(tools, self.html, spacing=0))
        self.store = WorkerStore(document, self.refresh_if_shown)
        self._images: dict[tuple[str, str, float], tuple[str, QImage]] = {}
        self._explanation: Explanation | None = None

    def _copy(self, latex: bool) -> None:
        result = self.document.result
        if result and result.focus and self._explanation:
            write = narration.as_latex if latex else narration.as_text
            QApplication.clipboard().setText(write(self._explanation, result.focus.label, result.scene.display.digits))

    def refresh(self) -> None:
        result, digits = self.document.result, self.document.scene.display.digits
        self.digits.setValue(digits)
        run = result.focus if result else None
        step = min(self.document.playhead.step, run.trace.steps) if run else 0
        names = result.variables if result else ()
        self.coordinate.setVisible(len(names) > _MOST_AT_ONCE)
        self.coordinate.show_options(
            {name: symbol(name) for name in names},
            self.coordinate.currentData() if self.coordinate.currentData() in names else next(iter(names), ""),
        )
        self.next.setEnabled(bool(names))
        self.previous.setEnabled(bool(names))
        if run is None or step == 0:
            self._explanation = None
            self.heading.setText(f"{run.name}: the start" if run else "")
            self.html.show_html(self._start(run, digits) if run else "", self.document.theme)
            return
        with suppress(NotReady):
            self._explanation = self._explain(run, step)
            self.heading.setText(f"{run.name}: step {self._explanation.step:,}")
            self.html.show_html(self._html(self._explanation, digits), self.document.theme)

    def _explain(self, run: RunResult, step: int) -> Explanation:
        if is_cheap(run.trace.problem):
            return explanation_of(run.replay, step)
        # Replaying a large problem from its checkpoint takes longer than a frame.
        return self.store.need("step", (run.trace, step), lambda: [explanation_of(run.replay, step)])

    def _start(self, run: RunResult, digits: int) -> str:
        name = escape(symbol(run.trace.problem.name))
        lines = [f"{name} = {rounded(run.values[0], digits)}"]
        if run.points.shape[1]:
            lines = [
                f"start = {rounded_point(run.points[0], digits)}",
                *lines,
                f"∇{name} = {rounded_point(run.gradients[0], digits)}",
            ]
        return f"<p>{'<br>'.join(lines)}</p><p class=muted>Step forward to see the arithmetic of step 1.</p>"

    def _html(self, explanation: Explanation, digits: int) -> str:
        shown = [self.coordinate.currentIndex()] if self.coordinate.count() > _MOST_AT_ONCE else None
        text, latex = (
            narrate(explanation, "text", digits, shown),
            narrate(explanation, "latex", digits, shown),
        )
        equations = tuple(line.equation for lines in (latex.shared, *latex.coordinates.values()) for line in lines)
        svgs: dict[str, str] = {}
        with suppress(NotReady):
            svgs = self.store.need(
                "typeset", equations, lambda: [{each: typeset(each) for each in equations}], slow=True
            )

        def rows(lines: Sequence[Line], in_latex: Sequence[Line]) -> str:
            return "".join(
                self._row(line, svgs.get(other.equation)) for line, other in zip(lines, in_latex, strict=True)
            )

        parts = [f"<tr><td colspan=2 class=muted>{escape(remark)}</td></tr>" for remark in text.remarks]
        parts.append(rows(text.shared, latex.shared))
        for name, lines in text.coordinates.items():
            index = coordinate_names(explanation.solver.problem).index(name)
            move = f"{rounded(explanation.point[index], digits)} → <b>{lines[-1].result}</b>"
            parts.append(f"<tr><td colspan=2><span class=muted>{escape(symbol(name))} goes</span> {move}</td></tr>")
            parts.append(rows(lines, latex.coordinates[name]))
        return f"<table cellspacing=0 cellpadding=2>{''.join(parts)}</table>"

    def _row(self, line: Line, svg: str | None) -> str:
        equation = escape(line.equation)
        if svg:
            key = svg, self.document.theme.ink, self.html.fontMetrics().height() / 24
            if key not in self._images:
                self._images = self._images if len(self._images) < 200 else {}
                self._images[key] = (
                    f"equation:{len(self._images)}",
                    svg_image(*key, self.devicePixelRatioF()),
                )
                self.html.document().addResource(
                    QTextDocument.ResourceType.ImageResource, QUrl(self._images[key][0]), self._images[key][1]
                )
            name, image = self._images[key]
            size = image.deviceIndependentSize()
            equation = f"<img src='{name}' width={size.width():.0f} height={size.height():.0f}>"
        numbers = " ".join([*map(escape, line.working), f"<nobr>{line.last_sign} <b>{line.result}</b></nobr>"])
        return f"<tr><td valign=middle>{equation}&nbsp;</td><td valign=middle>{numbers}</td></tr>"
