"""The runs side by side: outcome, steps, final point and value, and advice."""

from contextlib import suppress
from html import escape

from PySide6.QtCore import Qt

from gdviz.figures.view import NotReady
from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import HtmlView, column, single_shot
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.scene.reports import findings_lines
from gdviz.scene.results import Result, RunResult

_REST_MILLISECONDS = 60


class Compare(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.html = HtmlView("Comparison of the runs")
        self.html.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.html))
        self.store = WorkerStore(document, self.refresh_if_shown)
        # Nobody reads this in mid-drag, so it gives the frames to the plots.
        self._rest = single_shot(self, _REST_MILLISECONDS, self._write)

    def refresh(self) -> None:
        self._rest.start()

    def _write(self) -> None:
        if (result := self.document.result) is None:
            return
        finished = [run for run in result.shown if run.outcome]
        key = (tuple(run.trace for run in finished), result.limits)
        advice: dict[object, str] = {}
        with suppress(NotReady):
            advice = self.store.need("advice", key, lambda: [{run.trace: run.advice for run in finished}], slow=True)
        headings = ["run", "outcome", "steps", *(["final point"] if result.variables else [])]
        top = "".join(f"<td class=muted>{text}</td>" for text in headings)
        top += f"<td class=muted align=right>{escape(symbol(result.problem.name))}</td>"
        rows = "".join(self._rows(result, run, advice.get(run.trace, "")) for run in result.shown)
        self.html.show_html(
            f"<table width=100% cellspacing=0 cellpadding=2><tr>{top}</tr>{rows}</table>", self.document.theme
        )

    def _rows(self, result: Result, run: RunResult, advice: str) -> str:
        digits, colour = result.scene.display.digits, self.document.theme.pen(run.run.colour).colour
        outcome = run.outcome.replace("-", " ") if run.outcome else "running…"
        cells = [
            f"<td style='white-space:pre'><span style='color:{colour}'>●</span> {escape(run.name[:24])}</td>",
            f"<td><nobr>{outcome}</nobr></td>",
            f"<td><nobr>{run.trace.steps:,}</nobr></td>",
        ]
        if result.variables:
            cells.append(f"<td>{rounded_point(run.points[-1], min(digits, 4) if digits <= 6 else digits, 3)}</td>")
        cells.append(f"<td align=right><nobr>{rounded(run.values[-1], digits) if run.outcome else ''}</nobr></td>")
        notes = filter(None, [advice, ".  ".join(findings_lines(run, digits))])
        below = (f"<tr><td colspan={len(cells)} class=note>{escape(note)}</td></tr>" for note in notes)
        return f"<tr>{''.join(cells)}</tr>{''.join(below)}"
