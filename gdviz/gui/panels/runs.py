"""The list of runs, and the settings of the one in focus."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from html import escape

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from gdviz.analysis.advice import stable_limit
from gdviz.errors import InputError
from gdviz.figures.overlays import HESSIAN
from gdviz.figures.probe import LENS, point_in_focus
from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.look import icon
from gdviz.gui.panels.panel import Panel
from gdviz.gui.panels.start import StartField
from gdviz.gui.widgets import Button, Combo, Fold, column, described, hand_back_keys, label, row, show_text
from gdviz.notation import rounded
from gdviz.optim.catalogue import built_in, find_optimizer
from gdviz.problems.problem import HasVariables
from gdviz.problems.settings import Value
from gdviz.scene import edits
from gdviz.scene.scene import Run, Scene, with_display
from gdviz.scene.solving import method_of

_MOST_ROWS = 8


def rule_titles(scene: Scene) -> dict[str, str]:
    return {name: find_optimizer(name, {}).title for name in built_in()} | {name: name for name in scene.rules}


def _name(document: Document, index: int) -> str:
    run, results = document.scene.runs[index], document.result.runs if document.result else []
    is_known = index < len(results) and (results[index].run.rule, results[index].run.name) == (run.rule, run.name)
    return results[index].name if is_known else run.name or rule_titles(document.scene).get(run.rule, run.rule)


class RunList(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.add = Button("plus", "Add a run")
        self.add.setMenu(menu := QMenu(self))
        menu.setToolTipsVisible(True)
        menu.aboutToShow.connect(partial(self._fill_rules, menu))
        self.duplicate = Button(
            "content-copy", "Duplicate this run", lambda: self._add(document.scene.runs[self._focus])
        )
        self.remove = Button(
            "trash-can-outline",
            "Remove this run",
            lambda: document.edit(edits.without_run(document.scene, self._focus)),
        )
        self.tree = described(
            QTreeWidget(), "Runs", "Untick a run to hide it. Double-click its name, or press F2, to rename it."
        )
        # A click must leave the keyboard with the playhead.
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tree.setColumnCount(2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setEditTriggers(QAbstractItemView.EditTrigger.EditKeyPressed)
        self.tree.itemDoubleClicked.connect(lambda item: self.tree.editItem(item, 0))
        self.tree.itemDelegate().closeEditor.connect(lambda: hand_back_keys(self.tree))
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.tree.itemChanged.connect(self._item_changed)
        self.tree.currentItemChanged.connect(self._selected)
        self.buttons = row(label("Runs", "heading"), None, self.add, self.duplicate, self.remove, spacing=0)
        self.setLayout(column(self.buttons, self.tree, spacing=2))
        self._shown: object = None

    @property
    def _focus(self) -> int:
        return edits.focus_of(self.document.scene)

    def _fill_rules(self, menu: QMenu) -> None:
        menu.clear()
        for name, title in rule_titles(self.document.scene).items():
            item = menu.addAction(title, partial(self._add, Run(name)))
            item.setToolTip(find_optimizer(name, {}).about if name in built_in() else "Your own rule")

    def _add(self, run: Run) -> None:
        self.document.attempt(lambda scene: with_display(edits.with_new_run(scene, run), focus=len(scene.runs)))

    def _item_changed(self, item: QTreeWidgetItem, place: int) -> None:
        scene, index = self.document.scene, self.tree.indexOfTopLevelItem(item)
        self._shown = None
        if index < len(scene.runs):
            name, visible = item.text(0).strip()[:200], item.checkState(0) == Qt.CheckState.Checked
            is_usual = not scene.runs[index].name and name == _name(self.document, index)
            self.document.edit(edits.with_run(scene, index, name="" if is_usual else name, visible=visible))
        self.refresh()

    def _selected(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self.document.edit(with_display(self.document.scene, focus=self.tree.indexOfTopLevelItem(item), phase=None))

    def refresh(self) -> None:
        scene, theme = self.document.scene, self.document.theme
        names = [_name(self.document, index) for index in range(len(scene.runs))]
        if (shown := (scene.runs, names, self._focus, theme)) == self._shown:
            return
        self._shown = shown
        with QSignalBlocker(self.tree):
            while self.tree.topLevelItemCount() > len(scene.runs):
                self.tree.takeTopLevelItem(len(scene.runs))
            for index, run in enumerate(scene.runs):
                item = self.tree.topLevelItem(index) or QTreeWidgetItem(self.tree)
                item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
                item.setIcon(0, icon("circle", theme.pen(run.colour).colour))
                item.setText(0, names[index])
                item.setText(1, f"η {rounded(rate, 3)}" if isinstance(rate := run.settings.get("lr"), float) else "")
                item.setToolTip(0, escape(item.text(0)).join(("<p>", "</p>")))
                item.setCheckState(0, Qt.CheckState.Checked if run.visible else Qt.CheckState.Unchecked)
                if index == self._focus:
                    self.tree.setCurrentItem(item)
        self.tree.setFixedHeight(min(max(len(scene.runs), 2), _MOST_ROWS) * max(self.tree.sizeHintForRow(0), 18) + 6)
        self.duplicate.setEnabled(bool(scene.runs))
        self.remove.setEnabled(bool(scene.runs))


class RunSettings(Panel):
    follows_playhead = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.rule = Combo(
            "Update rule",
            lambda name: document.attempt(lambda scene: edits.with_rule(scene, edits.focus_of(scene), name)),
        )
        self.equations = Button(
            "function-variant",
            "Show or edit the rule's equations",
            lambda: document.edit(with_display(document.scene, tab="rule")),
        )
        self.main, self.more = Form(self._change), Form(self._change)
        self.limit = label(tone="muted", wrap=True)
        self.start = StartField(document, own=True)
        folded = QWidget()
        folded.setLayout(column(self.more, self.start))
        self.fold = Fold("More for this run", folded)
        self.setLayout(column(row(self.rule, self.equations), self.main, self.limit, self.fold))
        self._shown: object = None

    def _change(self, name: str, value: Value, gesture: Hashable) -> None:
        document, focus = self.document, edits.focus_of(self.document.scene)
        scene = edits.with_setting(document.scene, focus, name, value)
        if document.result:
            scene = edits.with_run(
                scene, focus, settings=edits.applicable_settings(document.result.problem, scene.runs[focus])
            )
            method_of(scene, document.result.problem, scene.runs[focus])
        document.edit(scene, gesture if not isinstance(gesture, str) else f"{gesture} of run {focus}")

    def refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        self.setEnabled(bool(scene.runs))
        if not scene.runs or result is None:
            return
        run, limit = scene.runs[edits.focus_of(scene)], self._stable_limit()
        show_text(self.limit, f"▼ {limit[0]} = {rounded(limit[1], 4)} here: faster is unstable" if limit else "")
        if (shown := (run, scene.rules, scene.steps, result.problem.settings, limit)) == self._shown:
            return
        self._shown = shown
        self.rule.show_options(rule_titles(scene), run.rule)
        with suppress(InputError):
            method = method_of(scene, result.problem, run)
            usual = (*method.optimizer.settings, *result.problem.settings)
            table = method.table[not method.optimizer.uses_rate :]
            main = [each for each in table if each in usual and not each.is_minor]
            self.main.show_values(main, method.values, {"lr": limit[1]} if limit else None)
            self.more.show_values([each for each in table if each not in main], method.values)

    def _stable_limit(self) -> tuple[str, float] | None:
        result = self.document.result
        if not (
            result
            and result.focus
            and isinstance(result.problem, HasVariables)
            and {HESSIAN.name, LENS.name} & set(result.scene.display.overlays)
        ):
            return None
        return stable_limit(
            result.problem.subsampled(), result.focus.method, point_in_focus(result, self.document.playhead.step)
        )
