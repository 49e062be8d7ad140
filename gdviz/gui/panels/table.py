"""The settings of a table: its columns, its model, and the controls of a synthetic one."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace as changed
from functools import partial
from typing import Any

from msgspec.structs import asdict, replace
from PySide6.QtWidgets import QApplication, QGridLayout, QMenu, QWidget

from gdviz.errors import InputError
from gdviz.figures.tables.bounds import THEORY_RATE, with_theory_rate
from gdviz.figures.views import panes_of
from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.look import GAP, TIGHT
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Button, Combo, Field, Fold, column, label, row, show_text
from gdviz.notation import counted, listed
from gdviz.problems.problem import Defaults
from gdviz.problems.regression.curve import read_curve
from gdviz.problems.regression.model import KINDS, Model
from gdviz.problems.settings import Value, settings_of
from gdviz.problems.sums.predicting import Predicts
from gdviz.scene.edits import new_scene, with_other_model, with_source
from gdviz.scene.table_data import Embedded, Synthetic
from gdviz.scene.table_source import TableSource, read_model

_MOST_PASTED = 3_000_000
"""Characters. With more, the scene's file could be too large to open."""
_LONGEST_NAME = 22
_NO_TABLE = TableSource(Synthetic("line"))


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


class TablePanel(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.summary, self.fault = label(tone="muted", wrap=True), label(tone="error", wrap=True)
        self.fault.hide()
        self.kind = Combo("Model", self._choose_kind, "A line or plane, a classifier, or a curve that you type")
        tip = "Such as a*exp(b*x). The feature is x; several are x1, x2, … or their own names."
        self.formula = Field("The curve's formula", self._typed, partial(show_text, self.fault), tip)
        self.target = Combo("Target", lambda name: self._set(target=name), "The column to predict")
        self.features = Button("format-list-checks", "Features", text="choose", tip="The columns to predict it from")
        self.features.setMenu(menu := QMenu(self))
        menu.aboutToShow.connect(partial(self._fill_features, menu))
        self.settings, self.synthetic = Form(self._change_model), Form(self._change_synthetic)
        self.activation = Form(self._change_model)
        self.theory = Button(
            "target", THEORY_RATE, self._use_theory, THEORY_RATE, "Give the chosen run the rate with the lowest bound"
        )
        self.fold, self.data_fold = Fold("Columns and model", self._choices()), Fold("Size and noise", self.synthetic)
        top = row(label("Model", "heading"), self.kind, spacing=GAP)
        top.setStretch(1, 1)
        folds = self.fold, self.data_fold
        self.setLayout(column(top, self.activation, self.formula, self.fault, self.summary, *folds, self.theory))
        self._shown: object = None

    def _choices(self) -> QWidget:
        grid, widget = QGridLayout(), QWidget()
        grid.setSpacing(TIGHT)
        grid.setColumnStretch(1, 1)
        for line, (title, control) in enumerate({"Target": self.target, "Features": self.features}.items()):
            grid.addWidget(label(title, "muted"), line, 0)
            grid.addWidget(control, line, 1)
        widget.setLayout(column(grid, self.settings))
        return widget

    @property
    def _source(self) -> TableSource:
        """A click can arrive just after the scene has become another kind, and then changes nothing."""
        source = self.document.scene.source
        return source if isinstance(source, TableSource) else _NO_TABLE

    @property
    def _problem(self) -> Predicts | None:
        """The last that worked."""
        result = self.document.result
        return result.problem if result and isinstance(result.problem, Predicts) else None

    @property
    def _model(self) -> Model:
        with suppress(InputError):
            if self._source.model:
                return read_model(self._source.model)
        return read_model(self._problem.facts()["model"]) if self._problem else Model()

    def _propose(self, source: TableSource, gesture: Hashable = None, same_size: bool = False) -> None:
        scene = self.document.scene
        if isinstance(scene.source, TableSource) and source != scene.source:
            self.document.edit(with_source(scene, source, same_size), gesture)

    def _set(self, gesture: Hashable = None, same_size: bool = False, **options: Any) -> None:
        self._propose(self._source.with_options(options), gesture, same_size)

    def _choose_kind(self, kind: str) -> None:
        model, count = self._model, len(self._problem.data.feature_names) if self._problem else 1
        formula = "a*exp(b*x)" if count == 1 else "a*exp(b*x1) + c*x2"
        if kind != model.kind and isinstance((scene := self.document.scene).source, TableSource):
            source = self._source.with_options({"model": changed(model, kind=kind, formula=formula).spec()})
            self.document.edit(with_other_model(scene, source, self._problem.defaults if self._problem else Defaults()))

    def _typed(self, text: str, gesture: Hashable) -> None:
        model = read_model(text)
        if model.kind == "curve" and self._problem:
            read_curve(model.formula, self._problem.data.feature_names)
        self._set(
            gesture, model=(changed(self._model, formula=text) if model.spec() == model.formula else model).spec()
        )

    def _change_model(self, name: str, value: Any, gesture: Hashable) -> None:
        if name in self._source.values():
            self._propose(self._source.with_settings({name: value}), gesture, same_size=name != "standardize")
        else:
            model = changed(self._model, **{name: value})
            self._set(gesture, model.degree == self._model.degree, model=model.spec())

    def _change_synthetic(self, name: str, value: Value, gesture: Hashable) -> None:
        source = self._source
        if isinstance(old := source.data, Synthetic) and (data := replace(old, **{name: value})) != old:
            columns = {} if data.features == old.features else {"target": None, "features": None}
            self._propose(replace(source, data=data, edits=(), **columns), gesture, same_size=not columns)

    def _fill_features(self, menu: QMenu) -> None:
        menu.clear()
        if (problem := self._problem) is None:
            return
        data = problem.data
        chosen = [name for name in self._source.features or () if name in data.columns] or list(data.feature_columns)
        for name in data.columns:
            if name != data.target_name:
                toggled = [each for each in data.columns if (each in chosen) != (each == name)]
                item = menu.addAction(name.replace("&", "&&"), partial(self._set, features=toggled))
                item.setCheckable(True)
                item.setChecked(name in chosen)
                item.setEnabled(bool(toggled) and data.ignored.get(name) not in ("text", "dates"))

    def _use_theory(self) -> None:
        document = self.document
        if (result := document.result) and self._problem and not document.is_computing:
            document.attempt(lambda _: with_theory_rate(result))

    def refresh(self) -> None:
        source, problem, result = self.document.scene.source, self._problem, self.document.result
        if not isinstance(source, TableSource):
            return
        self.theory.setVisible(bool(result and "bounds" in panes_of(result)))
        has_batches = any(run.settings.get("batch", "all") != "all" for run in self.document.scene.runs)
        if (shown := (source, problem, has_batches)) == self._shown:
            return
        self._shown, model = shown, self._model
        self.kind.show_options({kind: "network (mlp)" if kind == "mlp" else kind for kind in KINDS}, model.kind)
        self.formula.setVisible(model.kind == "curve")
        self.formula.show_value(model.formula)
        own = [each for each in source.settings() if each.name != "standardize" or model.kind != "curve"]
        # With the layers, which the network view edits, this is what one changes most.
        in_sight = [each for each in model.settings if each.name == "activation"]
        self.activation.setVisible(bool(in_sight))
        self.activation.show_values(in_sight, vars(model))
        table = [*own, *(each for each in model.settings if each not in in_sight)]
        self.settings.show_values(table, {**source.values(), **vars(model)})
        self.data_fold.setVisible(isinstance(data := source.data, Synthetic))
        if isinstance(data, Synthetic):
            self.synthetic.show_values(settings_of(Synthetic), asdict(data))
        if problem:
            self._show_columns(problem, source, has_batches)

    def _show_columns(self, problem: Predicts, source: TableSource, has_batches: bool) -> None:
        data = problem.data
        target = source.target if source.target in data.columns else data.target_name
        self.target.show_options(dict(zip(data.columns, data.columns, strict=True)), target or "")
        self.features.setText(f"{len(data.feature_columns)} of {len(data.columns) - 1}")
        features = listed(map(_short, data.feature_columns), 3)
        held = f", {len(problem.held_out.target):,} held out" if problem.held_out else ""
        lines = [f"{_short(data.target_name)} from {features}; {counted(len(problem.split.whole.target), 'row')}{held}"]
        if data.skipped:
            lines.append(f"Skipped: {', '.join(data.skipped)}")
        if data.rows_left_out:
            lines.append(f"{counted(data.rows_left_out, 'row')} left out: missing cells")
        if unused := [f"{_short(name)} ({why})" for name, why in data.ignored.items() if why != "not chosen"]:
            lines.append(f"Not used: {listed(unused, 3)}")
        if problem.stride > 1 and has_batches:
            lines.append(
                f"On batches, J is {'estimated' if problem.is_estimated else 'measured'} every {problem.stride:,} steps"
            )
        if isinstance(source.data, Embedded) and source.data.credit:
            lines.append(source.data.credit)
        self.summary.setText("\n".join(lines))


def paste_table(document: Document) -> None:
    text = QApplication.clipboard().text()
    if not text.strip():
        document.tell("The clipboard holds no text. Copy a table's cells, and paste again.")
    elif len(text) > _MOST_PASTED:
        document.tell(f"The pasted text is past the limit of {_MOST_PASTED:,} characters. Save it as a file to open.")
    else:
        document.load(new_scene(TableSource(Embedded("The pasted table", text))))
