"""The equations of the run in focus. The user's own rules are edited here."""

from gdviz.errors import InputError
from gdviz.formula.tree import FormulaError
from gdviz.gui.document import Document
from gdviz.gui.editor import Editor
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Button, ElidedLabel, column, label, row, show_text
from gdviz.optim.catalogue import find_optimizer
from gdviz.scene import edits

_TYPING = "typing a rule"
_NAMES = "x is the point, g its gradient, and t the step, from 1"


class RulePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.heading, self.fault = ElidedLabel("muted"), label(tone="error", wrap=True)
        self.fault.hide()
        self.editor = Editor("Equations of the rule", _NAMES, self._typed)
        self.copy = Button(
            "pencil-outline",
            "Edit a copy",
            self._copy,
            "Edit a copy",
            "Add a run with your own copy of this rule",
        )
        self.setLayout(column(row((self.heading, 1), self.copy), self.editor, self.fault, margin=3, spacing=2))
        self._shown = ("", "")

    def _copy(self) -> None:
        self.document.attempt(lambda scene: edits.with_own_copy_of_rule(scene, edits.focus_of(scene)))
        self.refresh()
        self.editor.setFocus()

    def _typed(self, text: str) -> None:
        name = self._shown[0]
        try:
            scene = edits.with_rule_text(self.document.before(_TYPING), name, text)
        except FormulaError as error:
            self.editor.underline(error.span)
            show_text(self.fault, str(error))
            return
        self._shown = name, text
        self.editor.underline(None)
        self.fault.hide()
        self.document.edit(scene, _TYPING)

    def restore(self) -> None:
        self._shown = ("", "")
        self.refresh_if_shown()

    def refresh(self) -> None:
        scene = self.document.scene
        run = scene.runs[edits.focus_of(scene)] if scene.runs else None
        self.setEnabled(bool(run and not (run.path or run.factory)))
        self.editor.set_theme(self.document.theme)
        if run and (run.path or run.factory):
            self.heading.setText("This run comes from elsewhere, so gdviz does not have its equations.")
            self._shown = "", ""
            self.editor.show_text("")
            return
        try:
            rule = find_optimizer(scene.runs[edits.focus_of(scene)].rule, scene.rules)
        except (InputError, IndexError):
            return
        self.editor.setReadOnly(rule.is_built_in)
        self.heading.setText(f"{rule.title} is built in." if rule.is_built_in else f"{_NAMES}.")
        if (rule.name, rule.text) != self._shown:
            self._shown = rule.name, rule.text
            self.editor.show_text(rule.text)
            self.fault.hide()
