"""The top of the window: the formula, and the four ways onward."""

from collections.abc import Mapping

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from gdviz.gui.keys import PRESENT_KEYS, native
from gdviz.gui.look import GAP
from gdviz.gui.panels.formula import FormulaBar
from gdviz.gui.widgets import Button, row


class Header(QWidget):
    def __init__(self, formula: FormulaBar, actions: Mapping[str, QAction]) -> None:
        super().__init__()

        def button(text: str, item: str, tip: str, tone: str = "boxed") -> Button:
            return Button("", text, lambda: actions[item].trigger(), text, tip, tone)

        self.examples = button("Examples", "Examples…", "Ready-made functions, tables and graphs")
        self.lessons = button("Lessons", "Gallery…", "A course in short lessons: predict, run, see why, and try")
        self.present = button("Present", "Present", f"Fill the screen with the plots ({native(PRESENT_KEYS[0])})")
        self.export = button("Export", "Export…", "Save a figure, an animation or the numbers", "primary")
        buttons = self.examples, self.lessons, self.present, self.export
        self.setLayout(row((formula, 1), *buttons, margin=(GAP, 0, GAP, GAP), spacing=GAP))
