"""What the sidebar says of a problem from Python, or of what a file kept of one."""

from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import column, label, show_text
from gdviz.problems.stored import Stored

_STORED = "Saved paths and landscape. New runs, overlays, maps and the arithmetic of a step need the original code."


class OwnProblemPanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.text = label(tone="muted", wrap=True)
        self.setLayout(column(self.text))

    def refresh(self) -> None:
        if result := self.document.result:
            how = result.problem.facts().get("gradient")
            parts = [
                _STORED if isinstance(result.problem, Stored) else "From Python.",
                f"Gradient: {how}." if how else "",
            ]
            show_text(self.text, " ".join(parts).strip())
