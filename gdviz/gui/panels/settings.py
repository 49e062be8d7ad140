"""Panels that are built from declared settings."""

from collections.abc import Hashable, Sequence

from msgspec.structs import asdict, replace

from gdviz.gui.document import Document
from gdviz.gui.form import Form
from gdviz.gui.panels.panel import Panel
from gdviz.gui.widgets import Fold, column, label
from gdviz.problems.graphs.classifier import ClassifiesNodes
from gdviz.problems.settings import Setting, Value, Values
from gdviz.problems.sums.predicting import Predicts
from gdviz.scene import edits
from gdviz.scene.scene import scene_settings


class SettingsPanel(Panel):
    """The minor settings are in a fold."""

    fold_title = "More"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.main, self.more = Form(self.change), Form(self.change)
        self.fold = Fold(self.fold_title, self.more)
        self.column = column(self.main, self.fold)
        self.setLayout(self.column)

    def change(self, name: str, value: Value, gesture: Hashable) -> None:
        raise NotImplementedError

    def show_values(self, settings: Sequence[Setting], values: Values) -> None:
        self.main.show_values([each for each in settings if not each.is_minor], values)
        self.more.show_values([each for each in settings if each.is_minor], values)
        self.main.setVisible(bool(self.main.rows))
        self.fold.setVisible(bool(self.more.rows))


class StopSettings(SettingsPanel):
    fold_title = "Stopping and seed"

    def change(self, name: str, value: Value, gesture: Hashable) -> None:
        scene = edits.with_scene_settings(before := self.document.scene, {name: value})
        self.document.edit(scene if scene.maximize == before.maximize else edits.with_fresh_tolerance(scene), gesture)

    def refresh(self) -> None:
        scene, result = self.document.scene, self.document.result
        # Nobody climbs a model's loss.
        is_loss = result and isinstance(result.problem, Predicts | ClassifiesNodes) and not scene.maximize
        offered = [each for each in scene_settings(scene.stop) if not (is_loss and each.name == "maximize")]
        self.show_values(offered, asdict(scene))


class SourcePanel(SettingsPanel):
    """Serves any source that has no panel of its own."""

    def change(self, name: str, value: Value, gesture: Hashable) -> None:
        scene = self.document.scene
        if (source := scene.source.with_settings({name: value})) != scene.source:
            self.document.edit(edits.with_source(scene, source), gesture)

    def refresh(self) -> None:
        self.show_values(self.document.scene.source.settings(), self.document.scene.source.values())


class FormulaSliders(SourcePanel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.heading = label("Sliders", "heading")
        self.column.insertWidget(0, self.heading)

    def change(self, name: str, value: Value, gesture: Hashable) -> None:
        """The start, the rates and the view stay, so that a slider moves one thing."""
        scene = edits.with_fresh_tolerance(self.document.scene)
        self.document.edit(replace(scene, source=scene.source.with_settings({name: value})), gesture)

    def refresh(self) -> None:
        if self.document.result:
            super().refresh()
        self.heading.setVisible(bool(self.main.rows))
