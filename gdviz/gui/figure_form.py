"""The controls of an exported figure. What they set is part of the scene."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from itertools import zip_longest
from string import ascii_lowercase
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QFormLayout, QGridLayout, QLayout, QWidget

from gdviz.errors import InputError
from gdviz.figures.paper import PRESETS, Paper, paper_of
from gdviz.figures.theme import LIGHT, THEMES
from gdviz.figures.views import views_for
from gdviz.formula.typesetting import function_latex
from gdviz.gui.document import Document
from gdviz.gui.look import icon
from gdviz.gui.widgets import Button, Combo, Field, row
from gdviz.options import DPI, FONT_SIZE, LEGEND_PLACES, MAX_PANELS, FigureOptions, spans_of, views_of
from gdviz.problems.formula import Symbolic
from gdviz.problems.settings import Setting, spell
from gdviz.scene.edits import with_run
from gdviz.scene.results import Result
from gdviz.scene.scene import MAX_RUNS, with_display

_STYLES = {"light": "Light", "dark": "Dark", "transparent": "Transparent", "print": "Print, without colour"}
_SIZES = {"": "Standard", **{name: preset.title for name, preset in PRESETS.items()}, "custom": "Custom"}
_LEGENDS = {place: place.replace("-", " ").capitalize() for place in LEGEND_PLACES} | {"auto": "Automatic"}
_OF_A_PANEL = {
    "xlabel": ("X label", "LaTeX between $ signs is typeset"),
    "xlim": ("X limits", "LOW:HIGH, of which one may be left out"),
    "ylabel": ("Y label", "LaTeX between $ signs is typeset"),
    "ylim": ("Y limits", "LOW:HIGH, of which one may be left out"),
}
_SWATCHES_A_ROW = 8


def page_of(*rows: tuple[str, QWidget | QLayout]) -> QWidget:
    fields = QFormLayout(page := QWidget())
    fields.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    fields.setContentsMargins(0, 10, 0, 0)
    for title, control in rows:
        fields.addRow(title, control)
    return page


def _grid(widgets: list[Any], columns: int) -> QGridLayout:
    grid = QGridLayout()
    grid.setSpacing(4)
    for index, widget in enumerate(widgets):
        grid.addWidget(widget, *divmod(index, columns))
    return grid


class FigureForm(QObject):
    """`figure_page` and `axes_page` are for the dialog to place."""

    changed = Signal()

    def __init__(self, document: Document, fault: Callable[[str], object], parent: QWidget) -> None:
        super().__init__(parent)
        self.document, self.view, self._panel = document, "landscape", 0
        self.views = [
            Combo(f"View ({letter})", partial(self._choose_view, index))
            for index, letter in enumerate(ascii_lowercase[:MAX_PANELS])
        ]
        self.combos = {
            "view": self.views[0],
            "size": Combo("Size", self._choose_size),
            "theme": Combo("Style", partial(self._set, "theme")),
            "panel": Combo("Panel", self._choose_panel, "The panel whose axes are set below"),
            "legend": Combo("Legend", partial(self._set, "legend")),
            "colour_bar": Combo("Colour bar", lambda word: self._set("colour_bar", word == "shown")),
        }
        self.fields = {
            "size": Field(
                "Width and height", self._type_size, fault, "Such as 3.3x2.4in, 8x6cm, or 1600x1200 in pixels"
            ),
            "font_size": Field("Text size", partial(self._type_number, FONT_SIZE), fault, "In points"),
            "dpi": Field("Resolution", partial(self._type_number, DPI), fault, "Pixels to the inch"),
            "title": Field("Title", partial(self._set, "title"), fault, "LaTeX between $ signs is typeset"),
            **{
                name: Field(title, partial(self._type_of_panel, name), fault, tip)
                for name, (title, tip) in _OF_A_PANEL.items()
            },
        }
        self.use_formula = Button("function-variant", "Use the formula as the title", self._title_from_formula)
        self.swatches = [
            Button("", f"Colour of run {index + 1}", partial(self._ask_colour, index)) for index in range(MAX_RUNS)
        ]
        combos, fields = self.combos, self.fields
        self.figure_page = page_of(
            ("Panels", _grid(self.views, 2)),
            ("Size", row((combos["size"], 1), (fields["size"], 1))),
            ("Text, pt", fields["font_size"]),
            ("DPI", fields["dpi"]),
            ("Style", combos["theme"]),
            ("Title", row(fields["title"], self.use_formula)),
        )
        self.axes_page = page_of(
            ("Panel", combos["panel"]),
            *((title, fields[name]) for name, (title, _) in _OF_A_PANEL.items()),
            ("Legend", combos["legend"]),
            ("Colour bar", combos["colour_bar"]),
            ("Run colours", row(_grid(self.swatches, _SWATCHES_A_ROW), None)),
        )

    @property
    def options(self) -> FigureOptions:
        kept = self.document.scene.display.figure
        return replace(kept, view=kept.view or self.view)

    @property
    def panels(self) -> list[str]:
        """Each view's name, with its own settings."""
        views = views_of(self.options.view or self.view)
        return [":".join([name, *(f"{key}={value}" for key, value in own.items())]) for name, own in views]

    def _texts(self, name: str) -> list[str]:
        """Of an option that each panel has."""
        given, count = getattr(self.options, name), len(self.panels)
        items = [given] if isinstance(given, str) else list(given)
        if not all(isinstance(each, str) for each in items):
            items = [":".join("" if each is None else spell(each) for each in items)]
        return (items * count if len(items) == 1 else items + [""] * count)[:count]

    def _keep(self, gesture: Hashable = None, **changes: Any) -> None:
        figure = replace(self.options, **changes)
        unset: dict[str, Any] = {name: () for name in _OF_A_PANEL if not any(getattr(figure, name))}
        figure = replace(figure, **unset)
        self.view = figure.view or self.view
        # A lone view with nothing of its own follows the window, and is no reason to save.
        if self.view.isalpha() and not any(getattr(figure, name) for name in _OF_A_PANEL):
            figure = replace(figure, view=None)
        self.document.edit(with_display(self.document.scene, figure=figure), gesture)
        self.changed.emit()

    def _set(self, name: str, value: object, gesture: Hashable = None) -> None:
        self._keep(gesture, **{name: value})

    def _choose_view(self, index: int, name: str) -> None:
        panels, texts = self.panels, {each: self._texts(each) for each in _OF_A_PANEL}
        if name != "".join(panels[index : index + 1]).partition(":")[0]:
            panels[index : index + 1] = [name] if name else []
            for own in texts.values():
                own[index : index + 1] = [""] if name else []
            self._keep(view=",".join(panels), **{each: tuple(own) for each, own in texts.items()})

    def _choose_panel(self, index: str) -> None:
        self._panel = int(index)
        self.changed.emit()

    def _choose_size(self, name: str) -> None:
        size = self.fields["size"].placeholderText() if name == "custom" else name
        self._keep(size=size or None, font_size=None, dpi=None)

    def _type_size(self, text: str, gesture: Hashable) -> None:
        paper_of(replace(self.options, size=text.strip() or None), len(self.panels))
        self._set("size", text.strip() or None, gesture)

    def _type_number(self, setting: Setting, text: str, gesture: Hashable) -> None:
        self._set(setting.name, setting.check(text) if text.strip() else None, gesture)

    def _type_of_panel(self, name: str, text: str, gesture: Hashable) -> None:
        if name.endswith("lim"):
            spans_of(text, 1, "a limit")
        texts = self._texts(name)
        texts[self._panel] = text
        self._set(name, tuple(texts), gesture)

    def _title_from_formula(self) -> None:
        if self.document.result and isinstance(problem := self.document.result.problem, Symbolic):
            self._set("title", f"${function_latex(problem.formula)}$")

    def _ask_colour(self, index: int) -> None:
        old = self.document.theme.pen(self.document.scene.runs[index].colour).colour
        colour = QColorDialog.getColor(QColor(old), self.axes_page, "Run colour")
        if colour.isValid() and index < len(self.document.scene.runs):
            self.document.edit(with_run(self.document.scene, index, colour=colour.name()))

    def refresh(self, result: Result, is_animation: bool) -> None:
        offered = {view.name: view.title for view in views_for(result.problem)}
        if self.view not in offered and self.view.isalpha():
            self.view = "overview"
        options, names = self.options, [each.partition(":")[0] for each in self.panels]
        for index, combo in enumerate(self.views):
            last = {"": "Add a panel…"} if index >= len(names) else {"": "Remove"} if len(names) > 1 else {}
            combo.show_options(offered | last, "".join(names[index : index + 1]))
            combo.setVisible(index <= len(names))
        self._panel = min(self._panel, len(names) - 1)
        if isinstance(rows := self.axes_page.layout(), QFormLayout):
            rows.setRowVisible(self.combos["panel"], len(names) > 1)
        lettered = {
            str(index): f"({ascii_lowercase[index]}) {offered.get(name, name)}" for index, name in enumerate(names)
        }
        size = options.size if isinstance(options.size, str | None) else "{}x{}".format(*options.size)
        for name, choices, current in (
            ("size", _SIZES, (size or "") if (size or "") in _SIZES else "custom"),
            ("theme", _STYLES, options.theme or "light"),
            ("panel", lettered, str(self._panel)),
            ("legend", _LEGENDS, options.legend or "auto"),
            (
                "colour_bar",
                {"shown": "Shown", "hidden": "Hidden"},
                "hidden" if options.colour_bar is False else "shown",
            ),
        ):
            self.combos[name].show_options(choices, current)
        texts = {name: self._texts(name)[self._panel] for name in _OF_A_PANEL} | {
            "size": "" if size in PRESETS else size or "",
            "font_size": spell(options.font_size or ""),
            "dpi": spell(options.dpi or ""),
            "title": result.scene.title if options.title is None else options.title,
        }
        for name, text in texts.items():
            self.fields[name].show_value(text)
        self.use_formula.setVisible(isinstance(result.problem, Symbolic))
        self._show_swatches(result, options)
        with suppress(InputError):
            self._show_defaults(paper_of(options, len(names), is_animation), size in PRESETS)

    def _show_defaults(self, paper: Paper, in_inches: bool) -> None:
        hints = dict.fromkeys(_OF_A_PANEL, "automatic") | {
            "size": "{:.4g}x{:.4g}in".format(*paper.inches) if in_inches else "{}x{}".format(*paper.pixels),
            "font_size": spell(paper.font_size or "grows with the picture"),
            "dpi": f"{paper.pixels[0] / paper.inches[0]:.0f}",
        }
        for name, hint in hints.items():
            self.fields[name].setPlaceholderText(hint)

    def _show_swatches(self, result: Result, options: FigureOptions) -> None:
        for swatch, run in zip_longest(self.swatches, result.runs):
            swatch.setVisible(run is not None)
            if run:
                swatch.setIcon(icon("circle", THEMES.get(options.theme or "", LIGHT).pen(run.run.colour).colour))
                swatch.setToolTip(f"Choose the colour of {escape(run.name)}")
