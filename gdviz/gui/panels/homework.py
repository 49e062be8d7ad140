"""Check my work: the user's own iterates against the run in focus."""

from html import escape
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QFileDialog

from gdviz.analysis.homework import MAX_BYTES
from gdviz.analysis.marking import Marking, mark_text
from gdviz.errors import InputError
from gdviz.figures.view import NotReady
from gdviz.files import read_text
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Button, HtmlView, column, row
from gdviz.scene.edits import with_work
from gdviz.scene.scene import with_inputs

_TYPING = "typing iterates"
_INVITATION = "Type or paste your iterates at the left, one a line, the start first, to check them against this run."


class HomeworkPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.editor = Editor("Your iterates", "One iterate a line, the start first", self._typed, completes=False)
        self.editor.setLineWrapMode(Editor.LineWrapMode.NoWrap)
        self.editor.setPlaceholderText("-1, -2\n-0.8, -1.6\n…")
        self.html = HtmlView("Result of the check")
        self.load = Button("folder-open-outline", "Load iterates from a file", self._load, "Load…")
        self.go = Button("crosshairs-gps", "Go to the first wrong step", self._go, "Go to it")
        typing = column(self.editor, row(self.load, None, self.go), spacing=2)
        self.setLayout(row((typing, 2), (self.html, 3), margin=3))
        self.store = WorkerStore(document, self.refresh_if_shown)
        self.marking: Marking | None = None

    def _typed(self, text: str) -> None:
        before = self.document.before(_TYPING)
        try:
            scene = with_work(before, text, adopt_start=True)
        except InputError:
            # Half-typed lines are kept too; the check names what is wrong with them.
            scene = replace(self.document.scene, work=text)
        self.document.edit(scene, _TYPING)

    def _load(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Load iterates")[0]:
            path = Path(name)
            self.document.attempt(
                lambda scene: with_work(with_inputs(scene, path), read_text(path, MAX_BYTES), adopt_start=True)
            )

    def _go(self) -> None:
        if self.marking and self.marking.first_wrong is not None:
            self.document.playhead.seek(self.marking.first_wrong)

    def refresh(self) -> None:
        work, result, theme = self.document.scene.work, self.document.result, self.document.theme
        self.editor.set_theme(theme)
        if work.splitlines() != self.editor.toPlainText().splitlines():
            self.editor.show_text(work)
        run, self.marking = result.focus if result else None, None
        html = f"<p class=muted>{_INVITATION}</p>"
        try:
            if run and work.strip():
                self.marking = self.store.need(
                    "marking",
                    (run.trace, work),
                    lambda: [mark_text(run.replay.solver, work, run.label)],
                    slow=True,
                )
                wrong, summary, slip, arithmetic = self.marking
                colour = theme.ink if wrong is None else theme.error
                html = f"<p style='color:{colour}'><b>{escape(summary)}</b></p>"
                html += f"<p>{escape(slip)}</p><p style='white-space:pre-wrap'>{escape(arithmetic)}</p>"
        except NotReady:
            return
        except InputError as error:
            html = f"<p style='color:{theme.error}'>{escape(str(error))}</p>"
        self.go.setEnabled(bool(self.marking and self.marking.first_wrong is not None))
        self.html.show_html(html, theme)
