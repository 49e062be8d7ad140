"""How each partial derivative is found, with its values at the probe."""

from collections.abc import Iterator
from html import escape

from gdviz.analysis.derivation import Derivation, derive
from gdviz.errors import InputError
from gdviz.figures.probe import point_in_focus
from gdviz.figures.view import NotReady
from gdviz.gui.document import Document
from gdviz.gui.panels.panel import Panel
from gdviz.gui.store import WorkerStore
from gdviz.gui.widgets import Combo, ElidedLabel, HtmlView, column, label, row
from gdviz.notation import rounded_point, symbol
from gdviz.problems.formula import Symbolic


class DerivationPanel(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.variable = Combo("Variable to differentiate by", lambda _: self.refresh())
        self.place, self.html = ElidedLabel("muted"), HtmlView("Derivation")
        tools = row(label("With respect to"), self.variable, (self.place, 1), margin=3, spacing=8)
        self.setLayout(column(tools, self.html, spacing=0))
        self.store = WorkerStore(document, self.refresh_if_shown)

    def refresh(self) -> None:
        result, theme = self.document.result, self.document.theme
        if result is None or not isinstance(problem := result.problem, Symbolic):
            self.html.show_html("<p class=muted>A derivation needs a typed formula.</p>", theme)
            return
        name = self.variable.currentData() if self.variable.currentData() in problem.variables else problem.variables[0]
        self.variable.show_options({each: symbol(each) for each in problem.variables}, name)
        point, digits = point_in_focus(result, self.document.playhead.step), result.scene.display.digits
        self.place.setText(f"values at {rounded_point(point, digits)}")
        try:
            tree = self.store.need(
                "derivation", (problem.formula, name), lambda: [derive(problem.formula, name)], slow=True
            )
        except NotReady:
            return
        except InputError as error:
            self.html.show_html(f"<p class=muted>{escape(str(error))}</p>", theme)
            return
        values = dict(zip(problem.variables, point.tolist(), strict=True)) | problem.sliders
        self.html.show_html(
            f"<table width=100% cellspacing=0 cellpadding=2>{''.join(_rows(tree, values, digits))}</table>",
            theme,
        )


def _rows(tree: Derivation, values: dict[str, float], digits: int, depth: int = 0) -> Iterator[str]:
    yield (
        f"<tr><td style='padding-left:{2 + 18 * depth}px'>{escape(str(tree))} "
        f"<br><i class=muted>{escape(tree.rule)}</i></td>"
        f"<td align=right><nobr><b>{tree.shown_value(values, digits)}</b></nobr></td></tr>"
    )
    for part in tree.parts:
        yield from _rows(part, values, digits, depth + 1)
