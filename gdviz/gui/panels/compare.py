"""The runs side by side: outcome, steps, final point and value, and advice."""

from contextlib import suppress
from html import escape

from PySide6.QtCore import Qt, QTimer

from gdviz.figures.view import NotReady
from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Sheet, column
from gdviz.notation import rounded, rounded_point, symbol
from gdviz.scene.reports import findings_lines
from gdviz.scene.results import Result, RunResult

_REST_MILLISECONDS = 60


class Compare(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.sheet = Sheet("Comparison of the runs")
        self.sheet.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.sheet))
        self.store = WorkerStore(document, self.refresh_if_shown)
        # Nobody reads this in mid-drag, so it gives the frames to the plots.
        self._rest = QTimer(self, singleShot=True, interval=_REST_MILLISECONDS)
        self._rest.timeout.connect(self._write)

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
        headings = [
            "run",
            "outcome",
            "steps",
            *["final point"] * bool(result.variables),
            symbol(result.problem.name),
        ]
        top = "".join(
            f"<td class=muted{' align=right' * (index == len(headings) - 1)}>{escape(text)}</td>"
            for index, text in enumerate(headings)
        )
        rows = "".join(self._rows(result, run, advice.get(run.trace, "")) for run in result.shown)
        self.sheet.show_html(
            f"<table width=100% cellspacing=0 cellpadding=2><tr>{top}</tr>{rows}</table>", self.document.theme
        )

    def _rows(self, result: Result, run: RunResult, advice: str) -> str:
        digits, colour = result.scene.display.digits, self.document.theme.pen(run.run.colour).colour
        outcome = run.outcome.replace("-", " ") if run.outcome else "running…"
        cells = [
            f"<td style='white-space:pre'><span style='color:{colour}'>●</span> {escape(run.name[:24])}</td>",
            f"<td><nobr>{outcome}</nobr></td>",
            f"<td><nobr>{run.trace.steps:,}</nobr></td>",
            f"<td>{rounded_point(run.points[-1], min(digits, 4) if digits <= 6 else digits, 3)}</td>"
            * bool(result.variables),
            f"<td align=right><nobr>{rounded(run.values[-1], digits) * bool(run.outcome)}</nobr></td>",
        ]
        notes = filter(None, [advice, ".  ".join(findings_lines(run, digits))])
        return f"<tr>{''.join(cells)}</tr>" + "".join(
            f"<tr><td colspan={4 + bool(result.variables)} class=note>{escape(note)}</td></tr>" for note in notes
        )
