"""Where runs start."""

import secrets
from collections.abc import Hashable
from functools import partial

from gdviz.analysis.framing import random_start
from gdviz.gui.document import Document
from gdviz.gui.form import LABEL_WIDTH
from gdviz.gui.look import GAP, TIGHT
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Button, Field, column, label, row, show_text
from gdviz.notation import exact, listed, symbol
from gdviz.problems.problem import HasVariables
from gdviz.scene import edits
from gdviz.scene.options import read_point
from gdviz.scene.solving import checked_start


class StartField(Panel):
    """The scene's start, or with `own` that of the run in focus."""

    def __init__(self, document: Document, own: bool = False) -> None:
        super().__init__(document)
        self._own, title = own, "Own start" if own else "Start"
        self.fault = label(tone="error", wrap=True)
        self.fault.hide()
        self.field = Field(title, self._typed, partial(show_text, self.fault))
        self.field.setPlaceholderText("shared" if own else "")
        self.dice = Button("dice-5-outline", f"Random {title.lower()}", self._throw)
        heading = label("Start", "muted")
        heading.setMinimumWidth(LABEL_WIDTH + GAP - TIGHT)
        self.setLayout(column(row(heading, self.field, self.dice), self.fault))

    @property
    def _run(self) -> int | None:
        return edits.focus_of(self.document.scene) if self._own else None

    def _typed(self, text: str, gesture: Hashable) -> None:
        document = self.document
        if self._run is not None and not text.strip():
            document.edit(edits.with_run(document.scene, self._run, start=None), gesture)
        elif document.result:
            point = read_point(text)
            # A formula that failed at the old start has no result yet, and a new start is its cure.
            if document.result.scene.source == document.scene.source:
                checked_start(document.result.problem, point)
            document.edit(edits.with_start_in_view(document.before(gesture), point, self._run), gesture)

    def _throw(self) -> None:
        if (result := self.document.result) and isinstance(problem := result.problem, HasVariables):
            self.document.attempt(
                lambda scene: edits.with_start(
                    scene, random_start(problem, result.limits, secrets.randbits(32)), self._run
                )
            )

    def refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        start = scene.start if self._run is None or not scene.runs else scene.runs[self._run].start
        self.field.show_value(", ".join(map(exact, start or ())))
        self.setEnabled(bool(result and result.variables))
        if result and result.variables:
            self.field.setToolTip(f"{listed(map(symbol, result.variables))}. Or click or drag in the plot.")
